//! The provider's side of each algorithm.

use std::collections::VecDeque;

use rand::RngExt;

use super::Random;
use super::spec::Kind;
use crate::clock::Millis;

/// A concurrency cap cannot know when a slot will free, so it names a short wait.
const SLOT_RETRY: Millis = 50;

/// What a limit would tell a client about itself.
pub(super) struct Reading {
    pub limit: f64,
    pub remaining: f64,
    /// Time to a full refill.
    pub resets_in: Millis,
}

/// A running limit. Times never go backwards.
pub(super) trait Model: Send {
    /// Zero if a request of this cost may enter, else the time until it may.
    fn wait(&mut self, now: Millis, cost: f64, random: &mut Random) -> Millis;

    fn take(&mut self, _now: Millis, _cost: f64) {}

    fn release(&mut self) {}

    fn reading(&mut self, _now: Millis) -> Option<Reading> {
        None
    }
}

pub(super) fn start(kind: Kind, random: &mut Random) -> Box<dyn Model> {
    match kind {
        Kind::FixedWindow { limit, window_ms } => {
            let length = window_ms.max(1);
            Box::new(FixedWindow { limit, length, ends: random.random_range(1..=length), used: 0.0 })
        }
        Kind::SlidingWindow { limit, window_ms } => {
            Box::new(SlidingWindow { limit, length: window_ms.max(1), log: VecDeque::new(), used: 0.0 })
        }
        Kind::TokenBucket { limit, burst, window_ms } => {
            let burst = burst.unwrap_or(limit);
            Box::new(TokenBucket { burst, per_ms: limit / window_ms as f64, level: burst, filled_at: 0 })
        }
        Kind::Concurrency { limit } => Box::new(Concurrency { limit, open: 0 }),
        Kind::Outage { from_ms, for_ms } => {
            let length = for_ms as f64 * random.random_range(0.75..1.25);
            Box::new(Outage { from: from_ms, until: from_ms.saturating_add(length as Millis) })
        }
        Kind::Crowded { reject_ratio } => Box::new(Crowded { reject_ratio }),
    }
}

struct FixedWindow {
    limit: f64,
    length: Millis,
    ends: Millis,
    used: f64,
}

impl FixedWindow {
    fn roll(&mut self, now: Millis) {
        if now >= self.ends {
            self.ends += ((now - self.ends) / self.length + 1) * self.length;
            self.used = 0.0;
        }
    }
}

impl Model for FixedWindow {
    fn wait(&mut self, now: Millis, cost: f64, _: &mut Random) -> Millis {
        self.roll(now);
        if self.used + cost <= self.limit { 0 } else { self.ends - now }
    }

    fn take(&mut self, now: Millis, cost: f64) {
        self.roll(now);
        self.used += cost;
    }

    fn reading(&mut self, now: Millis) -> Option<Reading> {
        self.roll(now);
        Some(Reading { limit: self.limit, remaining: self.limit - self.used, resets_in: self.ends - now })
    }
}

struct SlidingWindow {
    limit: f64,
    length: Millis,
    /// When each booking expires, and its cost.
    log: VecDeque<(Millis, f64)>,
    used: f64,
}

impl SlidingWindow {
    fn expire(&mut self, now: Millis) {
        while let Some((_, cost)) = self.log.pop_front_if(|(expires, _)| *expires <= now) {
            self.used -= cost;
        }
    }
}

impl Model for SlidingWindow {
    fn wait(&mut self, now: Millis, cost: f64, _: &mut Random) -> Millis {
        self.expire(now);
        let mut excess = self.used + cost - self.limit;
        if excess <= 0.0 {
            return 0;
        }
        let makes_room = self.log.iter().find(|(_, freed)| {
            excess -= freed;
            excess <= 0.0
        });
        makes_room.map_or(self.length, |(expires, _)| expires - now)
    }

    fn take(&mut self, now: Millis, cost: f64) {
        self.log.push_back((now + self.length, cost));
        self.used += cost;
    }

    fn reading(&mut self, now: Millis) -> Option<Reading> {
        self.expire(now);
        let resets_in = self.log.back().map_or(0, |(expires, _)| expires - now);
        Some(Reading { limit: self.limit, remaining: self.limit - self.used, resets_in })
    }
}

struct TokenBucket {
    burst: f64,
    per_ms: f64,
    level: f64,
    filled_at: Millis,
}

impl TokenBucket {
    fn refill(&mut self, now: Millis) {
        self.level = self.burst.min(self.level + (now - self.filled_at) as f64 * self.per_ms);
        self.filled_at = now;
    }

    fn time_to_hold(&self, amount: f64) -> Millis {
        ((amount - self.level).max(0.0) / self.per_ms).ceil() as Millis
    }
}

impl Model for TokenBucket {
    fn wait(&mut self, now: Millis, cost: f64, _: &mut Random) -> Millis {
        self.refill(now);
        self.time_to_hold(cost)
    }

    fn take(&mut self, now: Millis, cost: f64) {
        self.refill(now);
        self.level -= cost;
    }

    fn reading(&mut self, now: Millis) -> Option<Reading> {
        self.refill(now);
        Some(Reading { limit: self.burst, remaining: self.level, resets_in: self.time_to_hold(self.burst) })
    }
}

struct Concurrency {
    limit: u32,
    open: u32,
}

impl Model for Concurrency {
    fn wait(&mut self, _: Millis, _: f64, _: &mut Random) -> Millis {
        if self.open < self.limit { 0 } else { SLOT_RETRY }
    }

    fn take(&mut self, _: Millis, _: f64) {
        self.open += 1;
    }

    fn release(&mut self) {
        self.open = self.open.saturating_sub(1);
    }
}

struct Outage {
    from: Millis,
    until: Millis,
}

impl Model for Outage {
    fn wait(&mut self, now: Millis, _: f64, _: &mut Random) -> Millis {
        if (self.from..self.until).contains(&now) { self.until - now } else { 0 }
    }
}

struct Crowded {
    reject_ratio: f64,
}

impl Model for Crowded {
    fn wait(&mut self, _: Millis, _: f64, random: &mut Random) -> Millis {
        Millis::from(random.random::<f64>() < self.reject_ratio)
    }
}
