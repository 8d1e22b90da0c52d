//! Stated waits of a few minutes at most. One binds the request that was told, and holds the others too unless the
//! route's waits have proved to be boilerplate.

use std::collections::BTreeMap;

use super::LINGER;
use super::constraint::{Block, Constraint, Flight, Opening, Query};
use super::history::{History, Outcome, Serial};
use super::observation::{AgentKey, Refusal, Scope, Seen, Ticket};
use crate::time::{Millis, SECOND, Time};

/// Added to a stated wait, which the provider may have rounded down to the millisecond.
pub const PADDING: Millis = Millis(2);
/// After this many waits have proved too short, a wait is only a lower bound.
const TOO_SHORT: u32 = 2;
/// Probes at the end of another request are useless once this many in a row have failed: at first, and after a success.
const SLOT_PROBES: (u32, u32) = (2, 8);
/// How far a true wait may be off: it is rounded up to the second, and the trip to the provider varies.
const ERROR: Millis = Millis(1500);
/// A gateway may free a slot a moment after its response has ended.
const SLOT_LAG: Millis = Millis(100);

/// A route that opens late is tried again within this, and then at growing gaps.
pub const AFTER_MISSED_RESET: Millis = Millis::secs(2);

/// A wait, as one request was told it.
#[derive(Clone, Copy, Debug)]
struct Told {
    wait: Millis,
    until: Time,
    /// If it is true, nothing sent before this can pass.
    surely_until: Time,
    /// The first attempt sent after it was heard. Only such an attempt can show that it is over.
    first_later: Serial,
    /// Another request was open, so the limit may be on open requests.
    overlapped: bool,
    /// It is the time until a whole allowance is back, and a counter may know of room sooner.
    is_refill: bool,
}

/// What the route's waits have been worth.
#[derive(Debug, Default)]
struct Record {
    /// The first wait's length, and whether any other has had the same and another.
    first: Option<Millis>,
    has_repeated: bool,
    has_varied: bool,
    /// Waits that proved too short, and the last of them. A provider that always names it is right only by luck.
    too_short: (u32, Millis),
    /// A request got through during a wait, and no two waits have since counted down to the same moment.
    too_long: bool,
    slot_probe_has_passed: bool,
    failed_slot_probes: u32,
}

impl Record {
    fn is_constant(&self) -> bool {
        self.has_repeated && !self.has_varied
    }

    fn is_long_enough(&self) -> bool {
        self.too_short.0 < TOO_SHORT
    }

    fn says_nothing_of_the_route(&self, wait: Millis) -> bool {
        self.too_long || (!self.is_long_enough() && wait == self.too_short.1)
    }

    fn allows_slot_probes(&self) -> bool {
        self.failed_slot_probes < if self.slot_probe_has_passed { SLOT_PROBES.1 } else { SLOT_PROBES.0 }
    }
}

/// The waits in force, and how far they are believed.
#[derive(Debug, Default)]
pub struct StatedWaits {
    told: BTreeMap<AgentKey, Told>,
    /// The route's latest wait, until a request is sent after it.
    latest: Option<Told>,
    latest_is_shared: bool,
    /// The open attempts that were the first to follow a wait, and that wait.
    on_trial: BTreeMap<Serial, Millis>,
    /// The latest request to give up a slot, if none has been sent since.
    freed: Option<(Option<AgentKey>, Time)>,
    /// When a wait passed without opening the route, and the latest time for the next try.
    missed: Option<(Time, Time)>,
    record: Record,
    heard_until: Time,
}

impl Constraint for StatedWaits {
    fn observe(&mut self, now: Time, flight: &Flight, seen: &Seen, history: &mut History) {
        let agent = flight.ticket.agent;
        match (seen, agent) {
            (Seen::Sent { .. }, _) => {
                self.freed = None;
                self.missed = self.missed.map(|(at, _)| (at, now + ((now - at) * 2).max(AFTER_MISSED_RESET)));
                let ended = self.latest.take_if(|latest| agent.is_some() && latest.until - PADDING <= now);
                self.on_trial.extend(ended.map(|latest| (flight.serial, latest.wait)));
            }
            (Seen::Accepted(_), Some(agent)) => self.accepted(agent, flight),
            (Seen::Refused(refusal), Some(agent)) => self.refused(now, agent, flight, refusal, history),
            (Seen::Ended(_), _) => self.freed = Some((agent, now)),
            _ => {}
        }
        if !matches!(seen, Seen::Sent { .. } | Seen::Departed) {
            self.on_trial.remove(&flight.serial);
        }
    }

    fn block(&self, ticket: &Ticket) -> Option<Block> {
        let told = self.told.get(&ticket.agent?).filter(|_| ticket.misses > 0)?;
        let until = told.until.min(self.slot_probe_at(ticket));
        Some(Block {
            believed_end: self.record.is_long_enough().then_some(told.until - PADDING),
            ..Block::until(until)
        })
    }

    fn allows(&self, query: &Query) -> Opening {
        let second_try = self.missed.map_or(Time::NEVER, |(_, next)| next);
        let probe = Opening::by(self.slot_probe_at(query.ticket).min(second_try));
        let latest = self
            .latest
            .filter(|latest| !(latest.is_refill && query.history.notes(query.ticket.model).follows_counters));
        latest.map_or(probe, |Told { until, .. }| {
            // If the limit is the account's, another model may have taken the room that the wait promised.
            let mut rivals = query.history.of(Scope::Account).after(until - ERROR);
            let is_promised = self.record.is_long_enough() && rivals.all(|it| it.model == query.ticket.model);
            probe.narrowed(Opening {
                earliest: if self.latest_is_shared { until } else { Time::PAST },
                ..Opening::by(if is_promised { until } else { Time::NEVER })
            })
        })
    }

    fn forget(&mut self, agent: AgentKey) {
        self.told.remove(&agent);
    }
}

impl StatedWaits {
    /// When the end of another request lets this one go before its wait is over.
    fn slot_probe_at(&self, ticket: &Ticket) -> Time {
        let Some((told, (_, freed_at))) = ticket.agent.and_then(|agent| self.told.get(&agent)).zip(self.freed) else {
            return Time::NEVER;
        };
        let at = freed_at + SLOT_LAG * (1 + i64::from(self.record.failed_slot_probes));
        let is_worthwhile = told.overlapped && at < told.surely_until && self.record.allows_slot_probes();
        if is_worthwhile && ticket.misses > 0 { at } else { Time::NEVER }
    }

    fn accepted(&mut self, agent: AgentKey, flight: &Flight) {
        self.missed.take_if(|&mut (at, _)| flight.sent >= at);
        let is_early = |told: &Told| flight.serial >= told.first_later && flight.left < told.surely_until;
        if self.told.remove(&agent).as_ref().is_some_and(is_early) {
            // It was told no less than the others.
            self.told.clear();
            (self.record.slot_probe_has_passed, self.record.failed_slot_probes) = (true, 0);
            self.record.too_long = true;
        }
        let lifted = self.latest.take_if(|latest| flight.serial >= latest.first_later);
        self.record.too_long |= lifted.as_ref().is_some_and(is_early);
        if self.on_trial.get(&flight.serial).is_some_and(|&wait| wait != self.record.too_short.1) {
            self.record.too_short.0 = 0;
        }
    }

    fn refused(&mut self, now: Time, agent: AgentKey, flight: &Flight, refusal: &Refusal, history: &mut History) {
        let wait = refusal.stated_wait.filter(|&wait| wait > Millis::ZERO && !refusal.is_long());
        if flight.sent - self.heard_until > LINGER {
            self.record = Record::default();
        }
        self.heard_until = self.heard_until.max(now + wait.unwrap_or_default());
        let record = &mut self.record;
        if let Some(&missed) = self.on_trial.get(&flight.serial) {
            record.too_short = (record.too_short.0.saturating_add(1), missed);
            self.missed = Some((now, now + AFTER_MISSED_RESET));
        }
        let was_probe = self.told.remove(&agent).is_some_and(|told| told.overlapped && flight.sent < told.until);
        record.failed_slot_probes += u32::from(was_probe);
        let concurrent = self.latest.filter(|latest| flight.serial < latest.first_later);
        let earlier = std::mem::replace(&mut self.latest, concurrent);
        let Some(wait) = wait else { return };
        self.missed = None;

        let just_freed = self.freed.is_some_and(|(by, at)| by != Some(agent) && flight.sent - at < SECOND);
        let overlapped = history.of(Scope::Model(flight.ticket.model)).open() > 0 || just_freed || was_probe;
        let told = Told {
            wait,
            until: now + wait + PADDING,
            surely_until: flight.left + wait - ERROR,
            first_later: history.next_serial(),
            overlapped,
            is_refill: refusal.allowances.iter().any(|allowance| allowance.resets_in == Some(wait)),
        };
        self.told.insert(agent, told);
        record.has_repeated |= record.first == Some(wait);
        record.has_varied |= *record.first.get_or_insert(wait) != wait;
        record.too_long &= !earlier.is_some_and(|earlier| counts_down(earlier, told));
        if !record.says_nothing_of_the_route(wait)
            && let Some(Outcome::Rejected { closed_for, .. }) = history.outcome_mut(flight.serial)
        {
            *closed_for = surely_closed_for(wait);
        }
        self.latest = [concurrent, Some(told)].into_iter().flatten().max_by_key(|told| told.until);
        self.latest_is_shared =
            history.is_rejected(flight.serial) && !record.is_constant() && !record.says_nothing_of_the_route(wait);
    }
}

/// Whether two waits of different lengths end together, as those that are worked out do.
fn counts_down(one: Told, other: Told) -> bool {
    one.wait != other.wait && (one.until - other.until).max(other.until - one.until) <= ERROR
}

/// A stated wait may have been rounded up, to the second if it is a whole number of them.
fn surely_closed_for(wait: Millis) -> Millis {
    (wait - if wait.0 % SECOND.0 == 0 { SECOND } else { SECOND / 10 }).max(Millis::ZERO)
}
