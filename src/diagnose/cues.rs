//! Finds the rows of the wording table in a text, in one pass.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::text::FIELD;
use super::wording::{Cue, Row, TABLES};

/// How much a wording weighs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// It names a limit, and does not say that the limit was met.
    Mention,
    /// It stands in a field for machines. Providers reuse a few types and codes for many causes.
    Field,
    /// A sentence says so.
    Sentence,
}

/// For each cue that the text gives, its strongest wording.
#[derive(Debug, Default)]
pub struct Cues(BTreeMap<Cue, (Strength, Vec<&'static str>)>);

impl Cues {
    /// Reads the output of [`super::text::words`].
    pub fn find(words: &str) -> Cues {
        static INDEX: LazyLock<Option<Index>> = LazyLock::new(Index::build);
        INDEX.as_ref().map(|index| index.search(words)).unwrap_or_default()
    }

    /// Whether the text gives this cue.
    pub fn has(&self, cue: Cue) -> bool {
        self.0.contains_key(&cue)
    }

    /// Whether it does so at least this strongly.
    pub fn reaches(&self, cue: Cue, strength: Strength) -> bool {
        self.0.get(&cue).is_some_and(|found| found.0 >= strength)
    }

    /// Forgets the cues that `is_void` picks.
    pub fn discard(&mut self, is_void: impl Fn(Cue, Strength) -> bool) {
        self.0.retain(|&cue, &mut (strength, _)| !is_void(cue, strength));
    }

    /// What gave the cue. These are the table's phrases, not the provider's text, so they hold no secret.
    pub fn quote(&self, cue: Cue) -> Option<String> {
        Some(format!("wording \"{}\"", self.0.get(&cue)?.1.join("\" + \"")))
    }
}

/// A row, with its phrase lists numbered.
struct Condition {
    cue: Cue,
    is_mention: bool,
    all: Vec<usize>,
    unless: Vec<usize>,
}

struct Index {
    automaton: AhoCorasick,
    /// By the automaton's pattern number: the phrase and the list that holds it.
    phrases: Vec<(&'static str, usize)>,
    /// By list: the rows that begin with it.
    conditions: Vec<Vec<Condition>>,
}

impl Index {
    fn build() -> Option<Index> {
        let mut lists = BTreeMap::new();
        let mut number = |list: &&'static str| {
            let next = lists.len();
            *lists.entry(*list).or_insert(next)
        };
        let rows: Vec<Condition> = (TABLES.iter().copied().flatten())
            .map(|&Row { cue, is_mention, all, unless }| Condition {
                cue,
                is_mention,
                all: all.iter().map(&mut number).collect(),
                unless: unless.iter().map(&mut number).collect(),
            })
            .collect();
        let mut conditions: Vec<Vec<Condition>> = lists.iter().map(|_| Vec::new()).collect();
        for row in rows {
            conditions[*row.all.first()?].push(row);
        }
        let phrases: Vec<_> =
            lists.iter().flat_map(|(list, &number)| list.split('|').map(move |phrase| (phrase, number))).collect();
        let patterns = phrases.iter().map(|(phrase, _)| with_word_edges(phrase));
        let automaton = AhoCorasick::builder().ascii_case_insensitive(true).dense_depth(4).build(patterns).ok()?;
        Some(Index { automaton, phrases, conditions })
    }

    fn search(&self, words: &str) -> Cues {
        let mut cues = Cues::default();
        // The lists that the sentence has a phrase from, that phrase, and whether it stands in a quoted name.
        let mut heard: Vec<(usize, &'static str, bool)> = Vec::new();
        for sentence in words.split('\n') {
            heard.clear();
            for hit in self.automaton.find_overlapping_iter(sentence) {
                let (phrase, list) = self.phrases[hit.pattern()];
                let in_name = sentence.as_bytes()[hit.range()].iter().any(u8::is_ascii_uppercase);
                if heard.iter().all(|&(known, _, named)| (known, named) != (list, in_name)) {
                    heard.push((list, phrase.trim_end_matches('*'), in_name));
                }
            }
            let place = if sentence.trim_start().starts_with(FIELD) { Strength::Field } else { Strength::Sentence };
            for row in heard.iter().flat_map(|&(list, ..)| &self.conditions[list]) {
                let phrase_from = |list: &usize| {
                    let mut usable = heard.iter().filter(|&&(.., in_name)| !in_name || row.cue.reads_names());
                    usable.find(|(known, ..)| known == list).map(|&(_, phrase, _)| phrase)
                };
                let strength = if row.is_mention { Strength::Mention } else { place };
                if !cues.reaches(row.cue, strength)
                    && row.all.iter().all(|list| phrase_from(list).is_some())
                    && row.unless.iter().all(|list| phrase_from(list).is_none())
                {
                    cues.0.insert(row.cue, (strength, row.all.iter().filter_map(phrase_from).collect()));
                }
            }
        }
        cues
    }
}

/// English matches whole words, or the start of one after `*`. Chinese has no spaces to match.
fn with_word_edges(phrase: &str) -> String {
    let edge = |letter: Option<char>| if letter.is_some_and(|c| c.is_ascii_alphanumeric()) { " " } else { "" };
    [edge(phrase.chars().next()), phrase.trim_end_matches('*'), edge(phrase.chars().next_back())].concat()
}
