//! Models of stock DSH and of the two plugins that this one replaces, written from their documented defaults.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};
use rideout::protocol::Failure;

use super::client::{Agent, Client, News, Orders};
use crate::clock::{MINUTE, Millis, SECOND};
use crate::limiter::Random;

/// A doubling wait with jitter, for a number of retries.
pub(super) struct Ladder {
    retries: u32,
    first: Millis,
    longest: Millis,
    jitter: f64,
}

pub(super) const BUILT_IN: Ladder = Ladder { retries: 5, first: SECOND / 2, longest: 10 * SECOND, jitter: 0.1 };
const OMP_RETRY: Ladder = Ladder { retries: 10, first: 30 * SECOND, longest: 5 * MINUTE, jitter: 0.0 };
const AUTO_RETRY: Ladder = Ladder { retries: 6, first: 5 * SECOND, longest: 5 * MINUTE, jitter: 0.2 };
/// dsh-model-auto-retry then starts a new turn, this many times in this long.
const FOLLOW_UPS: (usize, Millis) = (8, 30 * MINUTE);

impl Ladder {
    /// Spends one retry, if any is left, and gives its wait.
    pub fn climb(&self, spent: &mut u32, stated: Option<Millis>, random: &mut Random) -> Option<Millis> {
        (*spent < self.retries).then(|| {
            let doubled = (self.first << *spent).min(self.longest) as f64;
            *spent += 1;
            stated
                .unwrap_or((doubled * (1.0 + self.jitter * random.random_range(-1.0..1.0))) as Millis)
                .min(self.longest)
        })
    }
}

/// A policy in which each agent backs off on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rival {
    /// The host's built-in retry alone.
    Stock,
    /// dsh-omp-retry.
    OmpRetry,
    /// dsh-model-auto-retry.
    ModelAutoRetry,
}

#[derive(Default)]
struct Budget {
    built_in: u32,
    plugin: u32,
    follow_ups: Vec<Millis>,
}

pub(super) struct Backoff {
    rival: Rival,
    random: Random,
    budgets: BTreeMap<Agent, Budget>,
    due: BTreeSet<(Millis, Agent)>,
}

impl Backoff {
    pub fn new(rival: Rival, seed: u64) -> Backoff {
        Backoff { rival, random: Random::seed_from_u64(seed), budgets: BTreeMap::new(), due: BTreeSet::new() }
    }

    /// The wait before the next try, or `None` if the task is given up.
    fn wait(&mut self, now: Millis, agent: Agent, failure: &Failure) -> Option<Millis> {
        // None of them reads a wait out of an error's text, and both plugins leave a server's error to the host.
        let stated = failure.provider_retry_after_ms.map(|wait| wait as Millis);
        let rival = if failure.code == "RATE_LIMIT" { self.rival } else { Rival::Stock };
        let (budget, random) = (self.budgets.entry(agent).or_default(), &mut self.random);
        if rival == Rival::OmpRetry {
            let wait = stated.unwrap_or(0).max(OMP_RETRY.first);
            return OMP_RETRY.climb(&mut budget.plugin, Some(wait), random).filter(|_| wait <= OMP_RETRY.longest);
        }
        let is_short = stated.is_none_or(|wait| wait <= BUILT_IN.longest);
        let built_in = is_short.then(|| BUILT_IN.climb(&mut budget.built_in, stated, random)).flatten();
        if rival == Rival::Stock {
            return built_in;
        }
        built_in.or_else(|| AUTO_RETRY.climb(&mut budget.plugin, stated, random)).or_else(|| {
            budget.follow_ups.retain(|&at| now - at < FOLLOW_UPS.1);
            budget.follow_ups.push(now);
            (budget.built_in, budget.plugin) = (0, 0);
            (budget.follow_ups.len() <= FOLLOW_UPS.0).then_some(0)
        })
    }
}

impl Client for Backoff {
    fn handle(&mut self, now: Millis, news: Option<(Agent, News)>) -> Orders {
        match news {
            Some((agent, News::Ready { .. })) => {
                let budget = self.budgets.entry(agent).or_default();
                (budget.built_in, budget.plugin) = (0, 0);
                self.due.insert((now, agent));
            }
            Some((agent, News::Rejected(failure, _))) => {
                let wait = self.wait(now, agent, &failure);
                self.due.extend(wait.map(|wait| (now + wait, agent)));
            }
            _ => {}
        }
        let send = self.due.extract_if(..=(now, Agent::MAX), |_| true).map(|(_, agent)| agent).collect();
        Orders { send, wake_at: self.due.first().map(|&(at, _)| at) }
    }
}
