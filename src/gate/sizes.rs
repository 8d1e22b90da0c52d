//! Predicts a request's tokens before it is sent.

use std::collections::BTreeMap;

use super::demand::sane;
use super::observation::{AgentKey, Ticket, Usage};

/// The weight of the newest step in the running estimate of how much a conversation grows.
const GROWTH_GAIN: f64 = 0.25;

/// A finished request, and the hint that it came with.
#[derive(Clone, Copy, Debug, Default)]
struct Sample {
    usage: Usage,
    hint: Option<f64>,
}

impl Sample {
    /// The size of a request like this one, but with another hint and `growth` more input than the hints show.
    fn scaled(&self, hint: Option<f64>, growth: f64) -> Usage {
        let change = growth + hint.zip(self.hint).map_or(0.0, |(new, old)| new - old);
        let Usage { input, cached, output } = self.usage;
        let prompt = (input + cached + change).max(0.0);
        // What a cached conversation adds is cached by the next step, so its fresh part stays about the same.
        let input = if cached > 0.0 { input.min(prompt) } else { prompt };
        Usage { input, cached: prompt - input, output }
    }
}

/// A conversation's next request is its last one and a little more. A new one starts like the last new one.
#[derive(Debug, Default)]
pub struct Sizes {
    latest: BTreeMap<AgentKey, Sample>,
    opening: Option<Sample>,
    growth: Option<f64>,
}

impl Sizes {
    /// Whether any usage has been seen.
    pub fn is_informed(&self) -> bool {
        self.opening.is_some()
    }

    pub fn predict(&self, ticket: &Ticket) -> Usage {
        let hint = ticket.size_hint.map(sane);
        let by_hint = Usage { input: hint.unwrap_or(0.0), ..Usage::default() };
        let Some(agent) = ticket.agent else { return by_hint };
        match (self.latest.get(&agent), self.opening) {
            (Some(latest), _) => latest.scaled(hint, self.growth.unwrap_or(0.0)),
            (None, Some(opening)) if opening.hint.is_some() || hint.is_none() => opening.scaled(hint, 0.0),
            (None, Some(opening)) if opening.usage.total() > by_hint.total() => opening.usage,
            (None, _) => by_hint,
        }
    }

    pub fn learn(&mut self, agent: AgentKey, hint: Option<f64>, usage: Usage) {
        let sample = Sample { usage, hint: hint.map(sane) };
        let Some(previous) = self.latest.insert(agent, sample) else {
            self.opening = Some(sample);
            return;
        };
        let expected = previous.scaled(sample.hint, 0.0);
        // A conversation that shrank was compacted, which says nothing of its growth.
        let grown = (usage.input + usage.cached - expected.input - expected.cached).max(0.0);
        self.growth = Some(self.growth.map_or(grown, |growth| growth + GROWTH_GAIN * (grown - growth)));
    }

    pub fn forget(&mut self, agent: AgentKey) {
        self.latest.remove(&agent);
    }
}
