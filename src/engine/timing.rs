//! The span in which the next try after a throttle must fall.

use super::Engine;
use super::agent::Caller;
use super::setback::Setback;
use super::waits::Span;
use crate::backoff::Backoff;
use crate::gate::FALSE_HINTS;
use crate::protocol::WaitKind;
use crate::signals::Class;
use crate::time::{Millis, Time};

/// Where doubled waits stop growing, unless `maxDelayMs` says otherwise.
const LONGEST_GUESS: Millis = Millis::minutes(5);
/// The gate probes as if tries were free. Counted ones are spread out, so that ten retries or eight follow-ups
/// outlast an outage of several minutes.
const COUNTED_RETRIES: Backoff = Backoff { first: Millis(500), longest: LONGEST_GUESS, jitter: 0.0 };
const COUNTED_FOLLOW_UPS: Backoff = Backoff { first: Millis::secs(2), ..COUNTED_RETRIES };

impl Engine {
    /// The latest that a wait in place may end, if it begins now.
    pub(super) fn latest_in_place(&mut self, caller: &Caller) -> Time {
        let (now, ends) = (self.clock.now, self.patience_ends(caller));
        self.config.max_delay.map_or(ends, |most| ends.min(now + most)).max(now)
    }

    pub(super) fn span_after_throttle(&mut self, caller: &Caller, setback: &Setback, kind: WaitKind) -> Span {
        let now = self.clock.now;
        let (retries, follow_ups, hints) =
            self.effort(caller).map_or((0, 0, 0), |effort| (effort.retries, effort.follow_ups, effort.hints));
        let (latest, earlier, counted) = match kind {
            WaitKind::FollowUp => (self.patience_ends(caller).max(now), follow_ups, Some(COUNTED_FOLLOW_UPS)),
            _ => (self.latest_in_place(caller), retries, self.config.max_retries.map(|_| COUNTED_RETRIES)),
        };
        let floor = now + self.config.floor;
        let stated = setback.resets.map_or(floor, |at| at.max(floor));
        let trusted = setback.resets.is_some() && hints <= FALSE_HINTS;
        let by_the_user = self.config.initial_delay.filter(|_| setback.cause.class != Class::UsageWindow);

        if trusted && (by_the_user.is_some() || !self.config.pacing) {
            return Span::exactly(stated.min(latest));
        }
        if let Some(first) = by_the_user {
            let longest = self.config.max_delay.unwrap_or(LONGEST_GUESS.max(first));
            let guess = Backoff { first: first.max(Millis(1)), longest, jitter: self.config.jitter }
                .wait(earlier, &mut self.rng);
            return Span::exactly(stated.max(now + guess).min(latest));
        }
        // A stated wait that has closed the route is left to the gate, which lifts it for all once a probe is accepted.
        let gate_keeps_it = self.config.pacing && self.route(&setback.route).gate.closed_until(now) >= setback.resets;
        let mut earliest = if gate_keeps_it { floor } else { stated };
        let backed_off = now + counted.unwrap_or(COUNTED_RETRIES).wait(earlier, &mut self.rng);
        if !trusted && (counted.is_some() || !setback.gate_knows) {
            earliest = earliest.max(backed_off);
        }
        Span { earliest: earliest.min(latest), owed: backed_off.max(stated).min(latest), latest }
    }
}
