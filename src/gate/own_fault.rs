//! Spots a request that meets an outage again and again while others are answered: the fault is its own.

use std::collections::BTreeMap;

use super::LINGER;
use super::constraint::{Block, Constraint, Flight};
use super::history::{History, Serial};
use super::observation::{AgentKey, Refusal, Seen, Ticket};
use crate::time::Time;

/// A request is blamed once others have been answered between its failures this often.
const PASSES: u32 = 2;
/// The same, where failures come and go for others too, or may be a limiter's.
const PASSES_IF_FLAKY: u32 = 20;

/// An agent whose latest attempt met an outage.
#[derive(Debug, Default)]
struct Failing {
    /// The first attempt sent after its first failure. An older one may only be draining from a server that is going.
    first_later: Serial,
    is_passed: bool,
    passes: u32,
    is_blamed: bool,
}

/// Who is failing, and whether anyone has stopped failing of late.
#[derive(Debug, Default)]
pub struct OwnFault {
    failing: BTreeMap<AgentKey, Failing>,
    flaky_until: Option<Time>,
}

impl Constraint for OwnFault {
    fn observe(&mut self, now: Time, flight: &Flight, seen: &Seen, history: &mut History) {
        let Some(agent) = flight.ticket.agent else { return };
        match seen {
            Seen::Refused(Refusal { symptom: Some(symptom), .. }) => {
                let first = Failing { first_later: history.next_serial(), ..Failing::default() };
                let mut failing = self.failing.remove(&agent).filter(|_| flight.ticket.misses > 0).unwrap_or(first);
                let is_flaky = symptom.may_be_limit() || self.flaky_until > Some(now);
                let is_passed = std::mem::take(&mut failing.is_passed);
                failing.passes += u32::from(is_passed);
                failing.is_blamed = is_passed && failing.passes >= if is_flaky { PASSES_IF_FLAKY } else { PASSES };
                self.failing.insert(agent, failing);
            }
            Seen::Accepted(_) if self.failing.contains_key(&agent) => self.flaky_until = Some(now + LINGER),
            Seen::Refused(_) => self.forget(agent),
            Seen::Ended(_) => {
                self.forget(agent);
                let passed = self.failing.values_mut().filter(|failing| flight.serial >= failing.first_later);
                passed.for_each(|failing| failing.is_passed |= flight.is_accepted);
            }
            _ => {}
        }
    }

    fn block(&self, ticket: &Ticket) -> Option<Block> {
        let is_blamed = self.failing.get(&ticket.agent?)?.is_blamed;
        Some(Block { is_blamed, ..Block::until(Time::PAST) })
    }

    fn forget(&mut self, agent: AgentKey) {
        self.failing.remove(&agent);
    }
}
