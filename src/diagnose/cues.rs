//! Finds the rows of the wording table in a text, in one pass.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::wording::{Cue, Row, TABLES};

/// For each cue that the text gives, the phrases of the first row that matched.
#[derive(Debug, Default)]
pub struct Cues(BTreeMap<Cue, Vec<&'static str>>);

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

    /// What gave the cue. These are the table's phrases, not the provider's text, so they hold no secret.
    pub fn quote(&self, cue: Cue) -> Option<String> {
        Some(format!("wording \"{}\"", self.0.get(&cue)?.join("\" + \"")))
    }
}

/// A row, with its phrase lists numbered.
struct Condition {
    cue: Cue,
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
            .map(|&Row { cue, all, unless }| Condition {
                cue,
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
        let automaton = AhoCorasick::new(phrases.iter().map(|(phrase, _)| with_word_edges(phrase))).ok()?;
        Some(Index { automaton, phrases, conditions })
    }

    fn search(&self, words: &str) -> Cues {
        let mut cues = Cues::default();
        // The lists that the sentence has a phrase from, and that phrase.
        let mut heard: Vec<(usize, &'static str)> = Vec::new();
        for sentence in words.split('\n') {
            heard.clear();
            for hit in self.automaton.find_overlapping_iter(sentence) {
                let (phrase, list) = self.phrases[hit.pattern()];
                if heard.iter().all(|&(known, _)| known != list) {
                    heard.push((list, phrase.trim_end_matches('*')));
                }
            }
            let phrase_from = |list: &usize| heard.iter().find(|(known, _)| known == list).map(|&(_, phrase)| phrase);
            for row in heard.iter().flat_map(|&(list, _)| &self.conditions[list]) {
                if row.all.iter().all(|list| phrase_from(list).is_some())
                    && row.unless.iter().all(|list| phrase_from(list).is_none())
                {
                    cues.0.entry(row.cue).or_insert_with(|| row.all.iter().filter_map(phrase_from).collect());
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
