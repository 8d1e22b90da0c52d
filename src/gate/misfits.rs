//! Spots a request that fails while the others get through, so that it stops holding them up.

use std::collections::BTreeMap;

use super::api::Ticket;
use super::closure::LONGEST_GAP;
use super::history::{History, Outcome};
use super::observation::AgentKey;
use crate::time::{Millis, Time};

/// How often others must have been accepted between a request's rejections before it is blamed.
const TIMES_PASSED: u32 = 2;
/// It is blamed once its run of misses would be this unlikely at the others' rate of rejection.
const BAD_LUCK: f64 = 5e-4;
/// How many of the latest attempts give that rate.
const SAMPLE: usize = 100;
/// A misfit's first pause, and its growth with each further miss: slow, since it may only be unlucky.
const FIRST_PAUSE: Millis = Millis(250);
const PAUSE_GROWTH: f64 = 1.25;

/// An agent whose latest attempt was rejected.
#[derive(Clone, Copy, Debug)]
struct Missing {
    /// The route's count of accepted requests at that rejection.
    accepts: u64,
    passed: u32,
    /// Zero until it is blamed.
    pause: Millis,
    resumes_at: Time,
}

/// The agents that are missing, and which of them are to blame for it.
#[derive(Debug, Default)]
pub struct Misfits {
    missing: BTreeMap<AgentKey, Missing>,
    accepts: u64,
}

impl Misfits {
    /// When a misfit may try again; `None` for any other agent.
    pub fn resumes_at(&self, agent: AgentKey) -> Option<Time> {
        self.missing.get(&agent).filter(|missing| missing.pause > Millis::ZERO).map(|missing| missing.resumes_at)
    }

    /// Whether the agent has missed again after others got through. A wait that it is told may then be its alone.
    pub fn is_suspect(&self, agent: AgentKey) -> bool {
        self.missing.get(&agent).is_some_and(|missing| missing.passed > 0)
    }

    pub fn accepted(&mut self, agent: AgentKey) {
        self.accepts += 1;
        self.forget(agent);
    }

    /// Notes a rejection, and tells whether the request is to blame.
    pub fn rejected(&mut self, now: Time, ticket: &Ticket, stated_wait: Millis, history: &History) -> bool {
        let first = Missing { accepts: self.accepts, passed: 0, pause: Millis::ZERO, resumes_at: now };
        let missing = self.missing.entry(ticket.agent).or_insert(first);
        if ticket.misses == 0 {
            *missing = first;
        }
        missing.passed += u32::from(missing.accepts < self.accepts);
        missing.accepts = self.accepts;
        let Missing { passed, pause, .. } = *missing;
        let blamed =
            pause > Millis::ZERO || (passed >= TIMES_PASSED && self.chance_of_run(ticket, passed, history) < BAD_LUCK);
        if blamed {
            let pause = pause.scale(PAUSE_GROWTH).clamp(FIRST_PAUSE, LONGEST_GAP);
            let resumes_at = now + pause.max(stated_wait);
            self.missing.insert(ticket.agent, Missing { accepts: self.accepts, passed, pause, resumes_at });
        }
        blamed
    }

    pub fn forget(&mut self, agent: AgentKey) {
        self.missing.remove(&agent);
    }

    /// The chance of the ticket's rejections, this one included, if it fared like the other agents. Those that have
    /// been passed about as often are left out, or several misfits would vouch for each other.
    fn chance_of_run(&self, ticket: &Ticket, passed: u32, history: &History) -> f64 {
        let is_alike = |agent| self.missing.get(&agent).is_some_and(|missing| missing.passed + 1 >= passed);
        let (mut rejected, mut answered) = (1.0, 3.0);
        for attempt in history.attempts().iter().rev().take(SAMPLE).filter(|attempt| !is_alike(attempt.agent)) {
            match attempt.outcome {
                Outcome::Accepted => answered += 1.0,
                Outcome::Rejected { .. } => (rejected, answered) = (rejected + 1.0, answered + 1.0),
                _ => {}
            }
        }
        // Each miss makes a high rate more credible, so the chance falls more slowly than a power would.
        let misses = (0..=ticket.misses.min(SAMPLE as u32)).map(f64::from);
        misses.map(|earlier| (rejected + earlier) / (answered + earlier)).product()
    }
}
