//! Follows one `remaining` header: what it last said, less what has been sent since, plus what has come back.

use super::Response;
use super::refill::{Errors, Refill};
use crate::backoff::Backoff;
use crate::gate::breaker::LONGEST_GAP;
use crate::gate::demand::{Demand, sane};
use crate::gate::history::{JITTER, Outcome, Serial, Traffic};
use crate::gate::learned::Learned;
use crate::gate::observation::Usage;
use crate::gate::stated_wait::PADDING;
use crate::signals::{Allowance, Unit};
use crate::time::{MINUTE, Millis, Time};

/// Token estimates are rough, so a request waits for this much more room than it seems to need.
const TOKEN_MARGIN: f64 = 1.03;
/// A counter that is always obeyed is never disproved, so requests are sent against it, this far apart.
const TESTS: Backoff = Backoff { first: Millis::secs(20), growth: 4.0, longest: Millis::minutes(30) };
/// It loses its credit when this many have passed. One may only have found room that came back sooner than expected.
const PASSES_TO_DISPROVE: u32 = 3;
/// A request that passes only this much too early disproves nothing.
const TOLERANCE: Millis = Millis(500);
/// After a rejection that the counter did not foresee, this many requests wait for each other's readings.
const WARY_FOR: u32 = 8;
/// The longest wait for such a reading.
const READING_TIMEOUT: Millis = Millis::secs(2);

/// What one response said of a counter.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub sent: Time,
    pub heard: Time,
    pub limit: Option<f64>,
    pub remaining: f64,
    pub resets_in: Option<Millis>,
}

impl Reading {
    /// `None` if the allowance has no count, or one that cannot be true.
    pub fn new(Response { sent, heard, .. }: Response, allowance: &Allowance) -> Option<Reading> {
        let remaining = allowance.remaining.filter(|&remaining| remaining >= 0.0).map(sane)?;
        let limit = allowance.limit.map(sane);
        let resets_in = allowance.resets_in.filter(|&wait| wait >= Millis::ZERO);
        let makes_sense = allowance.unit != Unit::Concurrency && limit.is_none_or(|limit| limit >= remaining.max(1.0));
        makes_sense.then_some(Reading { sent, heard, limit, remaining, resets_in })
    }
}

/// How far a counter has earned belief.
#[derive(Clone, Copy, Debug, Default)]
struct Credit {
    is_borne_out: bool,
    /// Requests that passed against it, less the rejections that bore it out.
    passes: u32,
    failed_tests: u32,
    test_at: Time,
    latest_test: Option<Serial>,
}

/// One limit that the provider counts down for us.
#[derive(Debug)]
pub struct Counter {
    unit: Unit,
    window: Option<Millis>,
    latest: Reading,
    limit: f64,
    /// The longest reset seen, which is the window's length or close to it.
    span: Millis,
    /// The most seen used, and the time to refill it: the reading that rounding distorts least.
    deepest: (f64, Millis),
    errors: Errors,
    credit: Credit,
    cache_is_free: bool,
    wary_for: u32,
}

impl Counter {
    pub fn new(allowance: &Allowance, reading: Reading, size: Usage) -> Counter {
        let mut counter = Counter {
            unit: allowance.unit,
            window: allowance.window,
            latest: reading,
            limit: 0.0,
            span: Millis::ZERO,
            deepest: (0.0, Millis::ZERO),
            errors: Errors::default(),
            credit: Credit::default(),
            cache_is_free: false,
            wary_for: 0,
        };
        counter.measure(&reading, size);
        counter
    }

    /// When the request behind the latest reading was sent.
    pub fn sent(&self) -> Time {
        self.latest.sent
    }

    pub fn follows(&self, allowance: &Allowance) -> bool {
        (allowance.unit, allowance.window) == (self.unit, self.window) && allowance.remaining.is_some()
    }

    pub fn accepted(&mut self, reading: Reading, size: Usage) {
        self.wary_for = self.wary_for.saturating_sub(1);
        self.measure(&reading, size);
        if self.is_news(&reading) {
            self.errors.compare(&self.latest, &reading, self.limit);
            self.latest = reading;
        }
    }

    /// Takes in a rejection's reading, and tells whether it accounts for the rejection.
    pub fn rejected(&mut self, reading: Reading, size: Usage) -> bool {
        let is_spent = reading.remaining < self.padded_cost(size).max(1.0);
        if is_spent {
            (self.credit.is_borne_out, self.credit.passes) = (true, self.credit.passes.saturating_sub(1));
            self.wary_for = WARY_FOR;
            if self.is_news(&reading) {
                self.latest = reading;
            }
        }
        is_spent
    }

    /// Takes in the true size of the request behind the latest reading.
    pub fn sized(&mut self, size: Usage) {
        // Had its cached tokens been charged, at least about that many would have been in use.
        self.cache_is_free |= size.cached > 2.0 * (self.limit - self.latest.remaining);
    }

    pub fn is_believed(&self) -> bool {
        self.credit.is_borne_out && self.credit.passes < PASSES_TO_DISPROVE
    }

    /// When it lets `demand` go: when there is room, or else to be tested.
    pub fn opens_at(&self, now: Time, traffic: Traffic, demand: &Demand) -> Time {
        let ((might, should), test_at) = (self.has_room_at(now, traffic, demand), self.credit.test_at.max(now));
        if demand.count == 1.0 && test_at + TOLERANCE < might { test_at } else { should }
    }

    /// Hears of a request before it is in the history.
    pub fn sending(&mut self, now: Time, serial: Serial, traffic: Traffic, demand: &Demand) {
        if now >= self.credit.test_at && now + TOLERANCE < self.has_room_at(now, traffic, demand).0 {
            self.credit.latest_test = Some(serial);
            if self.is_believed() {
                self.credit.test_at = now + TESTS.after(self.credit.failed_tests);
                self.credit.failed_tests += 1;
            }
        }
    }

    /// Hears that a request has been accepted, with or without a reading.
    pub fn passed(&mut self, serial: Serial) {
        if self.credit.latest_test == Some(serial) {
            let passes = (self.credit.passes + 1).min(2 * PASSES_TO_DISPROVE);
            self.credit = Credit { is_borne_out: self.credit.is_borne_out, passes, ..Credit::default() };
        }
    }

    /// When there might be room, if it comes back steadily, and when there should be.
    fn has_room_at(&self, now: Time, traffic: Traffic, demand: &Demand) -> (Time, Time) {
        let Reading { sent, heard, remaining, .. } = self.latest;
        // Where room comes back all the time, a later request that found more of it is not in the reading either.
        let flows = self.errors.best() != Refill::AtReset;
        let mut unread = traffic.after(sent - JITTER - Millis(1)).filter(|attempt| {
            attempt.outcome == Outcome::Pending || (flows && attempt.at > sent && attempt.outcome.takes_room())
        });
        let in_flight: f64 = unread.clone().map(|attempt| self.padded_cost(attempt.size)).sum();
        let (room, later) = demand.split(self.padded_cost(demand.size), self.limit);
        let shortfall = room + in_flight - remaining;
        if shortfall <= 0.0 && later == 0.0 {
            return (now, now);
        }
        let mut opens = self.refilled_at(shortfall, traffic);
        if let Some(newest) = unread.next_back() {
            // Nothing comes back beyond the limit, however long ago the reading was.
            let overdraft = room + in_flight - self.limit;
            if overdraft > 0.0 {
                opens = opens.max(newest.at + self.time_to_refill(overdraft));
            } else if self.wary_for > 0 {
                opens = opens.max(newest.at + READING_TIMEOUT);
            }
        }
        let last_news = traffic.attempts().next_back().map_or(heard, |attempt| attempt.at.max(heard));
        let opens = opens.min(last_news + LONGEST_GAP).max(now);
        (opens.min(sent + Millis::from_f64(shortfall * self.millis_per_unit())), opens + self.time_to_refill(later))
    }

    pub fn describe(&self) -> Option<Learned> {
        let Counter { unit, limit, .. } = *self;
        self.is_believed().then(|| match self.errors.best() {
            Refill::Steady => Learned::Rate { unit, per_minute: MINUTE.as_f64() / self.millis_per_unit().max(1e-6) },
            _ => Learned::Window { unit, limit, window: self.span() },
        })
    }

    /// When `amount` will have come back since the latest reading.
    fn refilled_at(&self, amount: f64, traffic: Traffic) -> Time {
        let Reading { sent, heard, resets_in, .. } = self.latest;
        let full_at = heard + resets_in.unwrap_or(self.span());
        let refill = if resets_in.is_some() { self.errors.best() } else { Refill::Sliding };
        match refill {
            _ if amount <= 0.0 => heard,
            Refill::AtReset => full_at + PADDING,
            Refill::Steady => heard + self.time_to_refill(amount) + PADDING,
            Refill::Sliding => {
                let counted = traffic.after(sent - self.span()).filter(|attempt| attempt.outcome.takes_room());
                let ours: f64 = counted.map(|attempt| self.cost(attempt.size)).sum();
                let last_to_go = traffic.sheds_to(ours - amount, sent - self.span(), |size| self.cost(size));
                let expiry = last_to_go.filter(|_| ours >= amount).map(|sent| sent + self.span() + JITTER);
                expiry.map_or(full_at, |expiry| expiry.min(full_at)) + PADDING
            }
        }
    }

    fn time_to_refill(&self, amount: f64) -> Millis {
        let pace = match self.errors.best() {
            Refill::Steady => self.millis_per_unit(),
            _ => self.span().as_f64() / self.limit.max(1.0),
        };
        Millis::from_f64((amount * pace).ceil())
    }

    fn millis_per_unit(&self) -> f64 {
        let (used, refill) = if self.latest.resets_in.is_some() { self.deepest } else { (self.limit, self.span()) };
        refill.as_f64() / used.max(1.0)
    }

    fn span(&self) -> Millis {
        self.window.unwrap_or(if self.latest.resets_in.is_some() { self.span } else { MINUTE })
    }

    /// Of two requests sent together, the one that found less left arrived last.
    fn is_news(&self, reading: &Reading) -> bool {
        let later_by = reading.sent - self.latest.sent;
        later_by > JITTER || (later_by >= Millis::ZERO - JITTER && reading.remaining <= self.latest.remaining)
    }

    /// Learns the limit's size, pace and way of counting from the reading of an accepted request.
    fn measure(&mut self, reading: &Reading, size: Usage) {
        let limit = reading.limit.unwrap_or(self.limit.max(reading.remaining + self.cost(size)));
        if limit != self.limit {
            (self.limit, self.deepest) = (limit, (0.0, Millis::ZERO));
        }
        let used = limit - reading.remaining;
        if let Some(resets_in) = reading.resets_in {
            self.span = self.span.max(resets_in);
            if used >= self.deepest.0 {
                self.deepest = (used, resets_in);
            }
        }
    }

    fn cost(&self, size: Usage) -> f64 {
        let cached = if self.cache_is_free { 0.0 } else { size.cached };
        match self.unit {
            Unit::Requests | Unit::Concurrency => 1.0,
            Unit::Tokens => size.fresh() + cached,
            Unit::InputTokens => size.input + cached,
            Unit::OutputTokens => size.output,
        }
    }

    fn padded_cost(&self, size: Usage) -> f64 {
        if self.unit == Unit::Requests { 1.0 } else { TOKEN_MARGIN * self.cost(size) }
    }
}
