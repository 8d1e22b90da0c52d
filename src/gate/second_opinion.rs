//! One agent's refusals may be about that agent alone, so another soon tries for itself.

use super::LINGER;
use super::constraint::{Constraint, Flight, Opening, Query};
use super::history::{History, Outcome};
use super::observation::{AgentKey, Seen};
use crate::time::{Millis, Time};

/// Under a minute, with time to spare for those behind it in line.
const LONGEST_HOLD: Millis = Millis::secs(50);
/// The next waits this long for the answer to the one before.
const ANSWER_TIMEOUT: Millis = Millis::secs(2);

/// Who has been refused of late.
#[derive(Debug, Default)]
pub struct SecondOpinion {
    latest: Option<(AgentKey, Time)>,
    /// When an agent other than the latest was last refused.
    other_at: Option<Time>,
    sent_at: Time,
    hears_long_waits: bool,
}

impl SecondOpinion {
    /// For the learner, to which long waits are evidence too.
    pub fn on_all_evidence() -> SecondOpinion {
        SecondOpinion { hears_long_waits: true, ..SecondOpinion::default() }
    }
}

impl Constraint for SecondOpinion {
    fn observe(&mut self, now: Time, flight: &Flight, seen: &Seen, history: &mut History) {
        let is_long = matches!(history.outcome_mut(flight.serial), Some(Outcome::ShutOut { .. }));
        match (seen, flight.ticket.agent) {
            (Seen::Sent { .. }, _) => self.sent_at = now,
            (Seen::Accepted(_), _) if flight.sent == self.sent_at => self.sent_at = Time::PAST,
            (Seen::Refused(_), Some(agent))
                if history.is_rejected(flight.serial) || (is_long && self.hears_long_waits) =>
            {
                let other = self.latest.replace((agent, now)).filter(|&(other, _)| other != agent);
                self.other_at = other.map(|(_, at)| at).or(self.other_at);
            }
            _ => {}
        }
    }

    fn allows(&self, query @ &Query { ticket, .. }: &Query) -> Opening {
        let Some((_, at)) = self.latest.filter(|&(agent, _)| ticket.agent != Some(agent)) else {
            return Opening::ANY_TIME;
        };
        let held_since = match (self.other_at.filter(|&other| at - other <= LINGER), query.traffic().run_since()) {
            (None, _) => ticket.queued,
            // Several have met the limit, but this closure rests on one agent's word.
            (Some(other), Some(since)) if other < since => ticket.queued.max(since),
            _ => return Opening::ANY_TIME,
        };
        Opening::by((held_since + LONGEST_HOLD).max(self.sent_at + ANSWER_TIMEOUT))
    }
}
