//! The rules that every reply must keep, checked from outside the core.

use std::collections::BTreeMap;

use rideout::config::Config;
use rideout::protocol::RetryRecord;
use rideout::time::{HOUR, MINUTE, Millis, Time};

/// The retries that the host would give, which a step is owed before a long wait whatever its patience.
const QUICK_TRIES: u32 = 5;
/// The most requests that an agent may send to a route that refuses them all: in any minute, and in any hour.
const SEND_RATES: [(Millis, usize); 2] = [(MINUTE, 45), (HOUR, 300)];

/// One agent's spending, by the test's own count.
#[derive(Default)]
pub struct Account {
    /// The first throttle since its last answer, human message or fresh start.
    pub throttled_since: Option<Millis>,
    pub last_failed: Millis,
    retries: u32,
    thinking_retries: u32,
    follow_ups: Vec<Millis>,
}

impl Account {
    pub fn begin_step(&mut self) {
        (self.retries, self.thinking_retries) = (0, 0);
    }

    pub fn spend_retry(&mut self, record: &RetryRecord, config: &Config) {
        if record.policy_key.ends_with(":wait") {
            self.retries += 1;
            assert!(config.retries_in_place() && record.delay_ms <= config.max_delay.unwrap_or(config.patience));
            if self.retries > QUICK_TRIES {
                self.assert_patient(config, self.last_failed);
            }
        } else {
            self.thinking_retries += 1;
            assert!(self.thinking_retries <= config.thinking.max_retries);
        }
    }

    pub fn spend_follow_up(&mut self, config: &Config, elapsed: Millis) {
        self.follow_ups.retain(|&at| at > elapsed - config.reset_window);
        self.follow_ups.push(elapsed);
        assert!(config.follows_up() && self.follow_ups.len() <= config.max_continues as usize);
    }

    /// Their window runs on while the machine sleeps.
    pub fn age_follow_ups(&mut self, slept: Millis) {
        self.follow_ups.iter_mut().for_each(|at| *at = *at - slept);
    }

    pub fn assert_patient(&self, config: &Config, until: Millis) {
        let since = self.throttled_since.expect("only a throttle is waited out");
        assert!(until - since <= config.patience, "waits {:?} after its first throttle", until - since);
    }
}

/// Session, turn, step, provider and policy key.
type ChainKey = (usize, u64, u64, String, String);

/// The host's rules for `llm/retry` events, over all sessions and activations.
#[derive(Default)]
pub struct Chains {
    /// Each chain's latest number, and its id.
    last: BTreeMap<ChainKey, (u32, String)>,
    owners: BTreeMap<String, usize>,
}

impl Chains {
    pub fn append(&mut self, session: usize, record: &RetryRecord) {
        let key = (session, record.turn, record.step, record.provider.clone(), record.policy_key.clone());
        match self.last.insert(key, (record.retry, record.retry_id.clone())) {
            Some(last) => assert_eq!(last, (record.retry - 1, record.retry_id.clone())),
            None => assert_eq!((record.retry, self.owners.insert(record.retry_id.clone(), session)), (1, None)),
        }
        assert_eq!(record.mode, if record.max_retries.is_some() { "normal" } else { "always" });
        assert!(record.retry <= record.max_retries.unwrap_or(u32::MAX));
        assert!((Millis::ZERO..=Millis(i32::MAX.into())).contains(&record.delay_ms));
        assert!(!record.failure.message.is_empty() && !record.failure.code.is_empty());
        assert!(record.failure.provider_retry_after_ms.is_none_or(|wait| wait > 0.0));
    }
}

/// `sent` are the times of one agent's requests.
pub fn assert_bounded_rate(sent: &[Millis]) {
    for (span, most) in SEND_RATES {
        assert!(sent.windows(most + 1).all(|run| run[most] - run[0] >= span), "over {most} in {span:?}: {sent:?}");
    }
}

/// A timer is always in the future, or the host would spin.
pub fn assert_sound_timer(now: Time, wake_at: Option<Time>) {
    assert!(wake_at.is_none_or(|at| at > now), "{wake_at:?} is not after {now:?}");
}
