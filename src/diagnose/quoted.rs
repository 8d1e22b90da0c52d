//! Reads the limit that an error's text quotes: "tokens per min (TPM): Limit 6000, Used 5034, Requested 1443".

use super::times;
use crate::signals::{Allowance, Unit};
use crate::time::{DAY, HOUR, MINUTE, Millis, SECOND};

/// Phrases, as `text::words` leaves them, that come just before the ceiling.
const CEILING_LEADS: &[&str] =
    &[" limit ", " limit of ", " id of ", " limited to ", " quota value ", " max rpm ", " concurrency ", "最多请求 "];

/// What the ceiling counts. The phrase nearest to it decides.
const MEASURES: &[(&str, Unit, Option<Millis>)] = &[
    (" input tokens per minute ", Unit::InputTokens, Some(MINUTE)),
    (" input tokens per model per minute ", Unit::InputTokens, Some(MINUTE)),
    (" output tokens per minute ", Unit::OutputTokens, Some(MINUTE)),
    (" tokens per min", Unit::Tokens, Some(MINUTE)),
    (" tpm ", Unit::Tokens, Some(MINUTE)),
    (" tokens per day ", Unit::Tokens, Some(DAY)),
    (" tpd ", Unit::Tokens, Some(DAY)),
    (" requests per second ", Unit::Requests, Some(SECOND)),
    (" requests per min", Unit::Requests, Some(MINUTE)),
    (" calls minute ", Unit::Requests, Some(MINUTE)),
    (" rpm ", Unit::Requests, Some(MINUTE)),
    (" 1 分钟内最多请求", Unit::Requests, Some(MINUTE)),
    (" requests per hour ", Unit::Requests, Some(HOUR)),
    (" requests per day ", Unit::Requests, Some(DAY)),
    (" rpd ", Unit::Requests, Some(DAY)),
    (" concurren", Unit::Concurrency, None),
    (" parallel requests ", Unit::Concurrency, None),
];

/// Bytes on each side of the ceiling in which its measure and its companions are sought.
const REACH: usize = 160;

/// A limit quoted in an error.
#[derive(Clone, Copy, Debug)]
pub struct Quoted {
    /// The limit. `remaining` is known when the provider says how much was used.
    pub allowance: Allowance,
    /// What the refused request would have cost.
    pub requested: Option<f64>,
}

impl Quoted {
    /// Finds the first in the output of [`super::text::words`].
    pub fn find(words: &str) -> Option<Quoted> {
        let (at, limit) =
            CEILING_LEADS.iter().filter_map(|lead| figure_after(lead, words)).min_by_key(|&(at, _)| at)?;
        let start = words.floor_char_boundary(at.saturating_sub(REACH));
        let near = &words[start..words.floor_char_boundary(at + REACH)];
        let at = at - start;
        let distance = |phrase: &str| {
            let gap = |found: usize| found.saturating_sub(at).max(at.saturating_sub(found + phrase.len()));
            near.match_indices(phrase).map(|(found, _)| gap(found)).min()
        };
        let measures = MEASURES.iter().filter_map(|&(phrase, unit, window)| Some((distance(phrase)?, unit, window)));
        let (_, unit, window) = measures.min_by_key(|&(distance, ..)| distance).filter(|_| limit > 0.0)?;
        let figure = |lead| figure_after(lead, near).map(|(_, figure)| figure);
        let remaining = figure(" used ").map(|used| (limit - used).max(0.0));
        let allowance = Allowance { unit, limit: Some(limit), window, remaining, resets_in: None };
        Some(Quoted { allowance, requested: figure(" requested ") })
    }

    /// Whether the limit refills by the second, as OpenAI's and Groq's daily limits do, so that a short `wait` is true.
    /// They quote what was used, or ask for just the time that one request takes to return.
    pub fn refills_within(&self, wait: Millis) -> bool {
        let Allowance { limit, window, remaining, .. } = self.allowance;
        let one_request = window.zip(limit).map(|(window, limit)| Millis::from_f64((window.as_f64() / limit).round()));
        remaining.is_some() || one_request == Some(wait)
    }

    /// Whether the request alone is over the limit, so that it can never be accepted.
    pub fn never_fits(&self) -> bool {
        self.requested.zip(self.allowance.limit).is_some_and(|(requested, limit)| requested > limit)
    }
}

/// The first number that follows `lead` as a word of its own, with its position.
fn figure_after(lead: &str, words: &str) -> Option<(usize, f64)> {
    // `contains` is many times faster than `match_indices`, and most leads are absent.
    words.contains(lead).then_some(())?;
    words.match_indices(lead).find_map(|(at, _)| {
        let (figure, rest) = times::number(&words[at + lead.len()..])?;
        rest.starts_with(' ').then_some((at + lead.len(), figure))
    })
}
