//! Numbers retries for the session log. The host refuses to open a session whose chain skips or repeats a number.

use crate::protocol::{Failure, RetryRecord, StepRef};
use crate::time::Millis;

/// The longest delay that the host's validator admits.
const MAX_LOGGED_DELAY: Millis = Millis(i32::MAX as i64);

/// What a chain's retries do. Its name ends the policy key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Remedy {
    Wait,
    Resend,
    /// Stored sessions hold this name, and `host/reasoning.js` finds past repairs by it.
    Repair,
}

/// What the retries of one chain share.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Link {
    pub at: StepRef,
    pub provider: String,
    pub remedy: Remedy,
}

#[derive(Debug)]
pub(super) struct Chain {
    link: Link,
    key: String,
    cap: Option<u32>,
    length: u32,
}

/// Gives each chain a key of its own, so that forgetting a chain, for whatever reason, can never break one.
pub(super) struct Chains {
    activation: String,
    made: u64,
}

impl Chains {
    pub fn new(activation: &str) -> Chains {
        Chains { activation: activation.to_owned(), made: 0 }
    }

    /// Extends `chain` if the retry belongs to it, else starts one that may take the `left` retries of the budget.
    pub fn extend(&mut self, chain: Option<Chain>, link: Link, left: Option<u32>) -> Chain {
        let mut chain =
            chain.filter(|chain| chain.link == link && Some(chain.length) != chain.cap).unwrap_or_else(|| {
                self.made += 1;
                let remedy = match link.remedy {
                    Remedy::Wait => "wait",
                    Remedy::Resend => "resend",
                    Remedy::Repair => "repair",
                };
                Chain { key: format!("rideout:{}:{}:{remedy}", self.activation, self.made), link, cap: left, length: 0 }
            });
        chain.length += 1;
        chain
    }
}

impl Chain {
    /// The record of its latest retry.
    pub fn record(&self, delay: Millis, failure: Failure) -> RetryRecord {
        RetryRecord {
            retry_id: self.key.clone(),
            turn: self.link.at.turn,
            step: self.link.at.step,
            provider: self.link.provider.clone(),
            mode: if self.cap.is_some() { "normal" } else { "always" }.to_owned(),
            policy_key: self.key.clone(),
            retry: self.length,
            max_retries: self.cap,
            delay_ms: delay.clamp(Millis::ZERO, MAX_LOGGED_DELAY),
            failure,
        }
    }
}
