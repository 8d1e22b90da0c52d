//! Where a limit's ceiling is likely to lie, before the evidence is heard.

use std::ops::Range;

use super::models::{Candidate, Present};
use crate::gate::history::Quote;
use crate::signals::Unit;
use crate::time::MINUTE;

/// Ceilings are about this many requests high, with a long tail.
const TYPICAL_CEILING: f64 = 8.0;
/// A limit that admits one request in this many milliseconds is half as common as a generous one.
const CRAWL: f64 = 12_000.0;
/// The share of a model's ceilings that lie where it says that they usually do.
const USUAL_SHARE: f64 = 0.5;
/// The prior of a limit that the provider has quoted, beside a prior of about one for all others together.
const QUOTED_PRIOR: f64 = 10.0;
/// How far token counts may be from the provider's own.
const QUOTE_TOLERANCE: f64 = 1.02;
/// The share of limits on requests that are whole numbers; a bucket's burst need not be.
const WHOLE_SHARE: f64 = 0.85;

/// Prior belief about the ceilings on one series.
pub struct Ceilings<'a> {
    pub unit: Unit,
    /// The mean cost of a request in that unit.
    pub typical_cost: f64,
    pub quotes: &'a [Quote],
}

impl Ceilings<'_> {
    /// Few people run agents on a limit that admits next to nothing.
    pub fn usability(&self, candidate: &Candidate, ceiling: f64) -> f64 {
        1.0 / (1.0 + self.typical_cost * candidate.model().pace(ceiling, &Present::TYPICAL) / CRAWL)
    }

    /// The prior probability that a ceiling lies in `range`.
    pub fn prior_of(&self, range: Range<f64>) -> f64 {
        let above = |ceiling: f64| (TYPICAL_CEILING / (TYPICAL_CEILING + ceiling / self.typical_cost)).sqrt();
        above(range.start) - above(range.end)
    }

    /// The parts of `range` where the model's ceiling may lie, with the prior probability of each.
    pub fn within(&self, candidate: &Candidate, range: Range<f64>) -> impl Iterator<Item = (Range<f64>, f64)> {
        let whole = range.start.ceil()..range.end.ceil();
        let whole_share = if self.unit == Unit::Requests && whole != range { WHOLE_SHARE } else { 0.0 };
        let anywhere = (range.clone(), (1.0 - whole_share) * self.prior_of(range.clone()));
        let whole = (whole.start..whole.end - 1.0, whole_share * self.prior_of(whole));
        let part_in = |likely: Range<f64>, weight: f64| {
            let part = range.start.max(likely.start)..range.end.min(likely.end);
            (part.clone(), weight * (part.end - part.start) / (likely.end - likely.start))
        };
        let usual = candidate.model().usual_ceiling().map(|usual| part_in(usual, USUAL_SHARE));
        let quoted = self.quote_for(candidate).map(|limit| part_in(limit..limit * QUOTE_TOLERANCE, QUOTED_PRIOR));
        [Some(anywhere), Some(whole), usual, quoted].into_iter().flatten().filter(|&(_, prior)| prior > 0.0)
    }

    fn quote_for(&self, candidate: &Candidate) -> Option<f64> {
        let unit = if matches!(candidate, Candidate::Concurrency(_)) { Unit::Concurrency } else { self.unit };
        let mut quotes = self
            .quotes
            .iter()
            .filter(|quote| quote.unit == unit || (quote.unit, unit) == (Unit::InputTokens, Unit::Tokens));
        let suits = |quote: &&Quote| candidate.model().suits(quote.window.unwrap_or(MINUTE).as_f64(), quote.limit);
        quotes.find(suits).map(|quote| quote.limit)
    }
}
