//! Spent usage windows, and stated waits too long to take on trust. They bind only those who were refused, one of which
//! now and then checks for all.

use std::collections::BTreeMap;

use super::constraint::{Block, Constraint, Flight};
use super::history::{History, Serial};
use super::observation::{AgentKey, Refusal, Seen, Ticket};
use super::stated_wait::{AFTER_MISSED_RESET, PADDING};
use crate::backoff::Backoff;
use crate::signals::{Class, Unit};
use crate::time::{HOUR, MINUTE, Millis, Time};

/// The gaps between checks. They start from the bottom only when a long wait has proved wrong.
const CHECKS: Backoff = Backoff { first: AFTER_MISSED_RESET, growth: 3.0, longest: Millis::minutes(20) };
/// How long a check may stay unanswered before another follows it.
const CHECK_TIMEOUT: Millis = Millis::secs(30);
/// How long it is remembered that a long wait was false.
const DOUBT_LASTS: Millis = HOUR;

/// An agent that has been refused for long, and not accepted since.
#[derive(Clone, Copy, Debug)]
struct Refused {
    since: Time,
    /// The first of the resets that it was told and that had yet to come.
    reset: Option<Time>,
    /// False once a later answer has replaced the long wait.
    is_bound: bool,
    checks: i64,
}

/// Who is bound, and when the next check is due.
#[derive(Debug, Default)]
pub struct LongWaits {
    refused: BTreeMap<AgentKey, Refused>,
    check_at: Time,
    /// Whether that is a whole gap after the last.
    is_believed: bool,
    checking: Option<(Serial, Time)>,
    /// The checks made since the wait came into doubt.
    doubted: Option<u32>,
    /// The first attempt that can show a change of key or upstream; none once that has earned its one early check.
    first_news: Option<Serial>,
    disproved_at: Option<Time>,
}

impl Constraint for LongWaits {
    fn observe(&mut self, now: Time, flight: &Flight, seen: &Seen, history: &mut History) {
        let Some(agent) = flight.ticket.agent else { return };
        match seen {
            Seen::Sent { .. } => {
                if let Some(refused) = self.refused.get_mut(&agent).filter(|refused| refused.is_bound) {
                    refused.checks += 1;
                    self.checking = Some((flight.serial, now + CHECK_TIMEOUT));
                }
                return;
            }
            Seen::Departed => return,
            Seen::Accepted(_) => self.accepted(now, agent, flight),
            Seen::Refused(refusal) => self.refused(now, agent, flight, refusal, history.next_serial()),
            // Whatever else ended it is newer than the wait, and the host may have a retry for that.
            Seen::Ended(_) => _ = self.refused.entry(agent).and_modify(|refused| refused.is_bound = false),
            Seen::Withdrawn => {}
        }
        self.checking.take_if(|(serial, _)| *serial == flight.serial);
    }

    fn block(&self, ticket: &Ticket) -> Option<Block> {
        let refused = self.refused.get(&ticket.agent?).filter(|refused| refused.is_bound && ticket.misses > 0)?;
        // Accounts may differ behind a gateway, so the one that has checked least goes first.
        let turn = self.check_at + Millis(refused.checks);
        let until = refused.reset.map_or(turn, |reset| turn.min(reset + PADDING));
        let until = self.checking.map_or(until, |(_, timeout)| until.max(timeout));
        Some(Block { believed_end: refused.reset.filter(|_| self.is_believed), ..Block::until(until) })
    }

    fn forget(&mut self, agent: AgentKey) {
        self.refused.remove(&agent);
    }
}

impl LongWaits {
    fn accepted(&mut self, now: Time, agent: AgentKey, flight: &Flight) {
        if let Some(Refused { since, reset, .. }) = self.refused.get(&agent).copied() {
            let was_false = reset.map_or(now - since < MINUTE, |reset| reset - now > MINUTE);
            *self = LongWaits { disproved_at: was_false.then_some(now).or(self.disproved_at), ..LongWaits::default() };
        } else if self.first_news.take_if(|first| flight.serial >= *first).is_some() {
            self.check_at = now;
        }
    }

    fn refused(&mut self, now: Time, agent: AgentKey, flight: &Flight, refusal: &Refusal, next_serial: Serial) {
        let (before, is_bound) = (self.refused.get(&agent).copied(), refusal.is_long());
        if before.is_none() && !is_bound && refusal.class != Class::UsageWindow {
            return;
        }
        let is_first = self.refused.is_empty();
        if is_first {
            self.doubted = self.disproved_at.filter(|&at| now - at < DOUBT_LASTS).map(|_| 0);
            (self.check_at, self.first_news) = (now, Some(next_serial));
        }
        let old_reset = before.and_then(|before| before.reset);
        let resets = [old_reset.filter(|&at| at > flight.sent), refusal.stated_wait.map(|wait| now + wait)];
        let (since, checks) = before.map_or((now, 0), |before| (before.since, before.checks));
        self.refused.insert(agent, Refused { since, reset: resets.into_iter().flatten().min(), is_bound, checks });
        if !is_bound {
            return;
        }
        if self.doubted.is_none() && old_reset.is_some_and(|at| at <= flight.sent) {
            (self.doubted, self.check_at) = (Some(0), now);
        }
        if self.check_at <= now {
            let gap = CHECKS.after(self.doubted.unwrap_or(u32::MAX));
            let gap = time_to_refill(refusal, flight).filter(|_| is_first).map_or(gap, |refill| gap.min(refill));
            self.doubted = self.doubted.map(|checks| checks.saturating_add(1));
            (self.check_at, self.is_believed) = (now + gap, gap == CHECKS.longest);
        }
    }
}

/// A reset header tells when the whole allowance is back. If that refills steadily, one request fits much sooner.
fn time_to_refill(refusal: &Refusal, flight: &Flight) -> Option<Millis> {
    let refills = refusal.allowances.iter().filter_map(|allowance| {
        let cost = if allowance.unit == Unit::Requests { 1.0 } else { flight.size.total().max(1.0) };
        let (limit, remaining) = allowance.limit.zip(allowance.remaining).filter(|&(_, left)| left < cost)?;
        Some(allowance.resets_in?.scale((cost - remaining) / (limit - remaining)) + PADDING)
    });
    refills.max()
}
