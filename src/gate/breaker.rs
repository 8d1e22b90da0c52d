//! Spaces out a long run of rejections, whatever the learner thinks.

use super::LINGER;
use super::constraint::{Constraint, Flight, Opening, Query};
use super::history::{History, Serial};
use super::observation::Seen;
use crate::backoff::Backoff;
use crate::time::{Millis, Time};

/// No guessed gap grows beyond this.
pub const LONGEST_GAP: Millis = Millis::minutes(4);
/// A shorter run may be bad luck.
const LONG_RUN: u32 = 12;
/// One that takes longer has spanned an answer or a sleep, and does not show that the route was closed all that time.
pub const SLOWEST_REJECTION: Millis = Millis::secs(5);
/// They keep an endless run under 200 requests in 6 hours.
const GAPS: Backoff = Backoff { first: Millis::secs(1), growth: 1.15, longest: LONGEST_GAP };

/// Rejections with no acceptance between them.
#[derive(Debug, Default)]
pub struct Breaker {
    length: u32,
    /// The first attempt sent since the last rejection that counted. Those already on their way add nothing to it.
    first_news: Serial,
    until: Time,
}

impl Constraint for Breaker {
    fn observe(&mut self, now: Time, flight: &Flight, seen: &Seen, history: &mut History) {
        let model = flight.ticket.model;
        let run_since = history.notes(model).run_since.filter(|_| flight.sent - self.until <= LINGER);
        match seen {
            Seen::Accepted(_) if flight.ticket.agent.is_some() && run_since <= Some(flight.sent) => {
                history.notes_mut(model).run_since = None;
            }
            Seen::Refused(_) if history.is_rejected(flight.serial) => {
                if run_since.is_none() {
                    (history.notes_mut(model).run_since, self.length, self.until) =
                        (Some(flight.sent.max(now - SLOWEST_REJECTION)), 0, now);
                }
                if flight.serial >= self.first_news {
                    (self.length, self.first_news) = (self.length.saturating_add(1), history.next_serial());
                    self.until = now + self.length.checked_sub(LONG_RUN).map_or(Millis::ZERO, |over| GAPS.after(over));
                }
            }
            _ => {}
        }
    }

    fn allows(&self, query: &Query) -> Opening {
        if query.traffic().run_since().is_some() { Opening::from(self.until) } else { Opening::ANY_TIME }
    }
}
