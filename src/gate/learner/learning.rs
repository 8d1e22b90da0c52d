//! The learner as a constraint. It exists only while the route throttles.

use super::Learner;
use crate::gate::LINGER;
use crate::gate::constraint::{Constraint, Flight, Opening, Query};
use crate::gate::history::{History, Outcome};
use crate::gate::learned::Learned;
use crate::gate::observation::Seen;
use crate::time::Time;

/// A learner that is made at a rejection, and dropped when the route has been calm for a while.
#[derive(Debug, Default)]
pub struct Learning {
    learner: Option<Box<Learner>>,
    sleeps_at: Time,
    revision: u32,
}

impl Constraint for Learning {
    fn observe(&mut self, now: Time, flight: &Flight, seen: &Seen, history: &mut History) {
        if let Seen::Refused(_) = seen
            && let Some(&mut Outcome::Rejected { closed_for, .. }) = history.outcome_mut(flight.serial)
        {
            self.learner.take_if(|_| now > self.sleeps_at);
            let learner = self.learner.get_or_insert_with(|| Box::new(Learner::new(now)));
            learner.rejected(now, flight.left, flight.p_reject);
            learner.refit(now, history);
            self.sleeps_at = self.sleeps_at.max(now + closed_for + LINGER);
        } else if let Some(learner) = &mut self.learner {
            match *seen {
                Seen::Sent { .. } => learner.sent(now, flight.size),
                Seen::Departed => learner.departed(),
                Seen::Accepted(_) => learner.accepted(flight.serial, flight.p_reject),
                Seen::Refused(_) | Seen::Withdrawn => learner.reconsider(),
                Seen::Ended(_) if flight.ticket.agent.is_none() => {}
                Seen::Ended(usage) => learner.finished(now - flight.sent, flight.size, usage.unwrap_or(flight.size)),
            }
        }
    }

    fn allows(&self, query: &Query) -> Opening {
        let learner = self.learner.as_ref().filter(|_| query.so_far.earliest < query.so_far.latest);
        learner.map_or(Opening::ANY_TIME, |learner| Opening::from(learner.estimate(query)))
    }

    fn decide(&mut self, query: &Query) -> Opening {
        match &mut self.learner {
            Some(learner) if query.so_far.earliest <= query.now => learner.judge(query),
            _ => Opening::ANY_TIME,
        }
    }

    fn describe(&self, now: Time) -> Vec<Learned> {
        self.learner.iter().filter(|_| now <= self.sleeps_at).flat_map(|learner| learner.describe()).collect()
    }

    fn work(&mut self, now: Time, history: &History) -> Option<Time> {
        self.learner.take_if(|_| now > self.sleeps_at);
        let is_revised = std::mem::replace(&mut self.revision, history.notes.revision) != history.notes.revision;
        let learner = self.learner.as_mut()?;
        if is_revised {
            learner.start_afresh();
        }
        learner.refit(now, history)
    }
}
