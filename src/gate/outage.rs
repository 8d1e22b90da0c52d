//! While a route is down, one request now and then probes for all.

use std::collections::BTreeSet;

use super::constraint::{Block, Constraint, Flight, Opening, Query};
use super::history::History;
use super::observation::{AgentKey, Refusal, Seen, Ticket};
use crate::signals::Symptom;
use crate::time::{Millis, SECOND, Time};

/// The gap between probes is the outage's age over this, so being late adds at most that share to it.
const AGE_PER_GAP: i64 = 3;
/// Once this many agents have failed with no success between, the rest wait too. Fewer may be bad luck.
const QUORUM: usize = 3;

/// Failures with no answer between them.
#[derive(Debug)]
struct Run {
    since: Time,
    failed: BTreeSet<AgentKey>,
    symptom: Symptom,
    probed_at: Time,
    /// A probe that hangs is not waited for beyond the longest gap.
    is_probe_open: bool,
}

impl Run {
    fn probe_due(&self) -> Time {
        self.probed_at + self.symptom.longest_gap()
    }

    fn holds(&self, agent: AgentKey) -> bool {
        self.failed.len() >= QUORUM || self.failed.contains(&agent)
    }
}

/// The outage that is on, if one is.
#[derive(Debug, Default)]
pub struct Outage(Option<Run>);

impl Constraint for Outage {
    fn observe(&mut self, now: Time, flight: &Flight, seen: &Seen, _: &mut History) {
        let Some(agent) = flight.ticket.agent else { return };
        match (seen, &mut self.0) {
            (&Seen::Refused(Refusal { symptom: Some(symptom), .. }), run) => {
                let failed = BTreeSet::new();
                let run = run.get_or_insert(Run { since: now, failed, symptom, probed_at: now, is_probe_open: false });
                run.symptom = symptom;
                run.failed.insert(agent);
                run.is_probe_open &= flight.sent != run.probed_at;
            }
            (Seen::Accepted(_) | Seen::Refused(_), run) => *run = None,
            // Nobody has been waiting, so what comes next is a new outage.
            (Seen::Sent { .. }, Some(run)) if flight.ticket.since > run.probe_due() => self.0 = None,
            (Seen::Sent { .. }, Some(run)) if run.holds(agent) => (run.probed_at, run.is_probe_open) = (now, true),
            (Seen::Ended(_) | Seen::Withdrawn, Some(run)) => run.is_probe_open &= flight.sent != run.probed_at,
            _ => {}
        }
    }

    fn block(&self, ticket: &Ticket) -> Option<Block> {
        // What may be a limit is the learner's to pace.
        let run = self.0.as_ref().filter(|run| !run.symptom.may_be_limit())?;
        let gap = if run.is_probe_open { Millis::MAX } else { ((run.probed_at - run.since) / AGE_PER_GAP).max(SECOND) };
        run.holds(ticket.agent?).then(|| Block::until(run.probed_at + gap.min(run.symptom.longest_gap())))
    }

    fn allows(&self, _: &Query) -> Opening {
        self.0.as_ref().map_or(Opening::ANY_TIME, |run| Opening::by(run.probe_due()))
    }

    fn forget(&mut self, agent: AgentKey) {
        // A quorum that has been reached stays.
        self.0.as_mut().filter(|run| run.failed.len() > QUORUM).map(|run| run.failed.remove(&agent));
    }
}
