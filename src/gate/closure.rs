//! Times when the whole route is shut: stated waits, spent usage windows, and long runs of rejections.

use crate::signals::Class;
use crate::time::{HOUR, Millis, Time};

/// Added to a stated wait, which the provider may have rounded down to the millisecond.
pub const PADDING: Millis = Millis(2);
/// After this many hints have proved too short, a hint is only a lower bound.
pub const FALSE_HINTS: u32 = 2;
/// A longer wait closes the route even when it is always the same: it is too costly a claim to ignore.
const LONGEST_STOCK_ANSWER: Millis = Millis::secs(10);
/// The first pause in a usage window with no stated reset. It doubles with each probe that fails.
const FIRST_USAGE_PAUSE: Millis = Millis::minutes(10);
const LONGEST_USAGE_PAUSE: Millis = HOUR;
/// How long the probe of a usage window may stay unanswered before another follows it.
const USAGE_PROBE_TIMEOUT: Millis = Millis::secs(30);
/// A run of this many rejections is spaced out whatever the learner thinks.
const LONG_RUN: u32 = 12;
/// Its gaps are then at least its age over this, which keeps an endless run under 200 requests in 6 hours.
const AGE_PER_GAP: i64 = 8;
/// They start from this, however quickly the rejections come.
const SHORTEST_GAP: Millis = Millis(50);
/// No guessed gap grows beyond this.
pub const LONGEST_GAP: Millis = Millis::minutes(4);
/// A run is over when nothing has been tried for this long after the route might have opened.
const RUN_EXPIRES: Millis = Millis::minutes(10);

/// Rejections with no acceptance between them.
#[derive(Clone, Copy, Debug)]
struct Run {
    since: Time,
    length: u32,
}

/// The latest stated wait, until an attempt sent after it shows whether it was long enough.
#[derive(Clone, Copy, Debug)]
struct Hint {
    wait: Millis,
    probed: bool,
}

/// When a request was sent, and how many rejections had been heard by then.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    pub at: Time,
    rejections: u64,
    /// The stated wait that it is the first to follow.
    tests: Option<Millis>,
}

/// Why and until when nothing should be sent.
#[derive(Debug, Default)]
pub struct Closure {
    stated_until: Time,
    guessed_until: Time,
    /// Only an attempt sent since the latest of these can show that the route is open again.
    rejections: u64,
    /// Their count at the last one that was news. Attempts already on their way then add nothing to it.
    rejections_at_news: u64,
    pub rejected_at: Time,
    run: Option<Run>,
    hint: Option<Hint>,
    strikes: u32,
    /// The last hint that proved too short. A provider that always names the same wait is right only by luck.
    discredited: Millis,
    usage_pause: Millis,
}

impl Closure {
    pub fn stated_until(&self) -> Time {
        self.stated_until
    }

    pub fn until(&self) -> Time {
        self.stated_until.max(self.guessed_until)
    }

    /// When the current run of rejections began.
    pub fn run_since(&self) -> Option<Time> {
        self.run.map(|run| run.since)
    }

    /// Forgets the current run, which turns out to have been one request's own fault.
    pub fn end_run(&mut self) {
        self.run = None;
    }

    /// Whether the next request should go as soon as the stated wait ends, whatever else is believed.
    pub fn owes_probe(&self) -> bool {
        self.trusts_hints() && self.hint.is_some_and(|hint| !hint.probed)
    }

    /// Whether the provider names this short wait whatever the truth. It then says nothing about the route, and the
    /// engine keeps it only for the request that was told.
    pub fn is_stock_answer(&self, wait: Millis) -> bool {
        !self.trusts_hints() && wait == self.discredited && wait <= LONGEST_STOCK_ANSWER
    }

    fn trusts_hints(&self) -> bool {
        self.strikes < FALSE_HINTS
    }

    pub fn stamp(&self, now: Time) -> Stamp {
        let due = self.hint.filter(|hint| !hint.probed && now >= self.stated_until);
        Stamp { at: now, rejections: self.rejections, tests: due.map(|hint| hint.wait) }
    }

    pub fn sent(&mut self, now: Time) {
        if now < self.until() {
            return;
        }
        if let Some(hint) = &mut self.hint {
            hint.probed = true;
        }
        if self.usage_pause > Millis::ZERO {
            self.guessed_until = now + USAGE_PROBE_TIMEOUT;
        }
    }

    /// A probe that ended with no verdict leaves its job to the next request.
    pub fn abandoned(&mut self, now: Time, sent: Time) {
        if self.usage_pause > Millis::ZERO && self.guessed_until == sent + USAGE_PROBE_TIMEOUT {
            self.guessed_until = now;
        }
    }

    pub fn accepted(&mut self, now: Time, sent: Stamp) {
        if self.run.is_some_and(|run| sent.at >= run.since) {
            self.run = None;
        }
        if sent.rejections < self.rejections {
            return;
        }
        if self.hint.take().is_some_and(|hint| hint.wait != self.discredited) {
            self.strikes = 0;
        }
        (self.stated_until, self.guessed_until) = (self.stated_until.min(now), self.guessed_until.min(now));
        self.usage_pause = Millis::ZERO;
    }

    pub fn rejected(&mut self, now: Time, stamp: Stamp, class: Class, stated_wait: Millis) {
        let Stamp { at: sent, rejections, tests } = stamp;
        if sent - self.until().max(self.rejected_at) > RUN_EXPIRES {
            (self.run, self.hint, self.strikes) = (None, None, 0);
        }
        let is_news = rejections >= self.rejections_at_news;
        if let Some(wait) = tests {
            (self.strikes, self.discredited) = (self.strikes.saturating_add(1), wait);
            self.hint.take_if(|hint| hint.probed);
        }
        if stated_wait > Millis::ZERO {
            self.stated_until = self.stated_until.max(now + stated_wait + PADDING);
            self.hint = Some(Hint { wait: stated_wait, probed: false });
        }
        (self.rejections, self.rejected_at) = (self.rejections + 1, now);
        if is_news {
            self.rejections_at_news = self.rejections;
        }
        let run = self.run.get_or_insert(Run { since: sent, length: 0 });
        run.length = run.length.saturating_add(u32::from(is_news));
        let Run { since, length } = *run;

        if self.owes_probe() {
            (self.guessed_until, self.usage_pause) = (now, Millis::ZERO);
        } else if class == Class::UsageWindow {
            if is_news || self.usage_pause == Millis::ZERO {
                self.usage_pause = (self.usage_pause * 2).clamp(FIRST_USAGE_PAUSE, LONGEST_USAGE_PAUSE);
            }
            self.guessed_until = now + self.usage_pause;
        } else if is_news {
            let gap = if length >= LONG_RUN {
                ((now - since) / AGE_PER_GAP).clamp(SHORTEST_GAP, LONGEST_GAP)
            } else {
                Millis::ZERO
            };
            (self.guessed_until, self.usage_pause) = (now + gap, Millis::ZERO);
        }
    }
}
