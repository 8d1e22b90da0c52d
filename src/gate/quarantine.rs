//! Spots a request that fails while the others get through, so that it stops holding them up.

use std::collections::BTreeMap;

use super::breaker::LONGEST_GAP;
use super::constraint::{Block, Constraint, Flight};
use super::history::{History, Outcome, Traffic};
use super::observation::{AgentKey, Scope, Seen, Ticket};
use crate::backoff::Backoff;
use crate::time::{Millis, Time};

/// How often others must have been accepted between a request's rejections before it is blamed.
const TIMES_PASSED: u32 = 2;
/// It is blamed once its run of misses would be this unlikely at the others' rate of rejection.
const BAD_LUCK: f64 = 5e-4;
/// How many of the latest attempts give that rate.
const SAMPLE: usize = 100;
/// Slow to grow, since a request that is blamed may only be unlucky.
const PAUSES: Backoff = Backoff { first: Millis(250), growth: 1.25, longest: LONGEST_GAP };

/// An agent whose latest attempt was rejected.
#[derive(Clone, Copy, Debug)]
struct Missing {
    /// The route's count of accepted requests at that rejection.
    accepts: u64,
    passed: u32,
    /// Zero until it is blamed.
    pauses: u32,
    resumes_at: Time,
}

/// The agents that are missing, and which of them are to blame for it.
#[derive(Debug, Default)]
pub struct Quarantine {
    missing: BTreeMap<AgentKey, Missing>,
    accepts: u64,
}

impl Constraint for Quarantine {
    fn observe(&mut self, now: Time, flight: &Flight, seen: &Seen, history: &mut History) {
        let Flight { ticket: Ticket { agent: Some(agent), model, misses, since, .. }, serial, .. } = *flight else {
            return;
        };
        match seen {
            Seen::Accepted(_) => {
                self.accepts += 1;
                self.forget(agent);
            }
            Seen::Refused(_)
                if history.is_rejected(serial) && self.blames(now, agent, misses, history.of(Scope::Model(model))) =>
            {
                history.excuse(model, Some(agent), since.min(flight.sent));
            }
            _ => {}
        }
    }

    fn block(&self, ticket: &Ticket) -> Option<Block> {
        let missing = self.missing.get(&ticket.agent?).filter(|missing| ticket.misses > 0 && missing.pauses > 0)?;
        Some(Block::until(missing.resumes_at))
    }

    fn forget(&mut self, agent: AgentKey) {
        self.missing.remove(&agent);
    }
}

impl Quarantine {
    /// Notes a rejection, and tells whether the request is to blame.
    fn blames(&mut self, now: Time, agent: AgentKey, misses: u32, traffic: Traffic) -> bool {
        let first = Missing { accepts: self.accepts, passed: 0, pauses: 0, resumes_at: now };
        let mut missing = self.missing.remove(&agent).filter(|_| misses > 0).unwrap_or(first);
        missing.passed += u32::from(missing.accepts < self.accepts);
        missing.accepts = self.accepts;
        let is_unlikely = || self.chance_of_run(agent, misses, missing.passed, traffic) < BAD_LUCK;
        let is_blamed = missing.pauses > 0 || (missing.passed >= TIMES_PASSED && is_unlikely());
        if is_blamed {
            missing.resumes_at = now + PAUSES.after(missing.pauses);
            missing.pauses += 1;
        }
        self.missing.insert(agent, missing);
        is_blamed
    }

    /// The chance of the agent's rejections, this one included, if it fared like the others. Those that have been
    /// passed about as often are left out, or several such requests would vouch for each other.
    fn chance_of_run(&self, agent: AgentKey, misses: u32, passed: u32, traffic: Traffic) -> f64 {
        let is_alike = |other| other == agent || self.missing.get(&other).is_some_and(|it| it.passed + 1 >= passed);
        let (mut rejected, mut answered) = (1.0, 3.0);
        for attempt in traffic.attempts().rev().take(SAMPLE).filter(|attempt| !is_alike(attempt.agent)) {
            match attempt.outcome {
                Outcome::Accepted => answered += 1.0,
                Outcome::Rejected { .. } => (rejected, answered) = (rejected + 1.0, answered + 1.0),
                _ => {}
            }
        }
        // Each miss makes a high rate more credible, so the chance falls more slowly than a power would.
        let misses = (0..=misses.min(SAMPLE as u32)).map(f64::from);
        misses.map(|earlier| (rejected + earlier) / (answered + earlier)).product()
    }
}
