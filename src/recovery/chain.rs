//! Numbers retries for the session log. The host refuses to open a session whose chain skips or repeats a number.

use crate::protocol::{Failure, RetryRecord, StepRef};
use crate::time::Millis;

/// The longest delay that the host's validator admits.
const MAX_LOGGED_DELAY: Millis = Millis(i32::MAX as i64);

/// What a chain's retries do. Its name ends the policy key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    Wait,
    Resend,
    Repair,
}

impl Remedy {
    /// Stored sessions hold these names, and past repairs are found by them.
    const NAMES: [(Remedy, &str); 3] = [(Remedy::Wait, "wait"), (Remedy::Resend, "resend"), (Remedy::Repair, "repair")];

    /// The remedy in a policy key, if that is one of ours.
    pub fn of(policy_key: &str) -> Option<Remedy> {
        let (_, name) = policy_key.strip_prefix("rideout:")?.rsplit_once(':')?;
        Remedy::NAMES.iter().find(|(_, known)| *known == name).map(|&(remedy, _)| remedy)
    }
}

/// What the retries of one chain share.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub at: StepRef,
    pub provider: String,
    pub remedy: Remedy,
}

#[derive(Debug)]
pub struct Chain {
    link: Link,
    key: String,
    cap: Option<u32>,
    length: u32,
}

/// Gives each chain a key of its own, so that forgetting a chain, for whatever reason, can never break one.
pub struct Chains {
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
                let (remedy, cap) = (Remedy::NAMES[link.remedy as usize].1, left.map(|left| left.max(1)));
                Chain { key: format!("rideout:{}:{}:{remedy}", self.activation, self.made), link, cap, length: 0 }
            });
        chain.length += 1;
        chain
    }
}

impl Chain {
    /// The record of its latest retry.
    pub fn record(&self, delay: Millis, failure: &Failure, preface: Option<String>) -> RetryRecord {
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
            failure: loggable(failure, preface),
        }
    }
}

/// The failure in the form that the host's validator demands, whoever made it.
fn loggable(failure: &Failure, preface: Option<String>) -> Failure {
    let or = |text: &str, fallback: &str| if text.is_empty() { fallback } else { text }.to_owned();
    let code = or(&failure.code, "RATE_LIMIT");
    let words = or(&failure.message, &code);
    Failure {
        message: preface.map_or_else(|| words.clone(), |preface| format!("{preface} {words}")),
        code,
        status: failure.status,
        provider_retry_after_ms: failure.provider_retry_after_ms.filter(|&wait| wait > 0.0),
    }
}
