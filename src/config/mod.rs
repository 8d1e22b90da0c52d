//! The plugin's settings: what each means, and its default.

mod keys;
mod limits;
mod read;
#[cfg(test)]
mod tests;

pub use limits::LimitsByName;
pub use read::ConfigError;

use crate::backoff::Backoff;
use crate::diagnose::{self, Diagnosis, Matching};
use crate::protocol::{Exchange, Failure};
use crate::time::{Millis, Time};

/// How throttles are ridden out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Retry in place, then follow up.
    Hybrid,
    /// Only retry in place.
    InLoop,
    /// Only follow up.
    Continue,
    /// Register nothing.
    Off,
}

/// Whether we act before or after the other retry listeners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Before them.
    First,
    /// After them.
    Last,
}

/// The treatment of rejected thinking blocks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ThinkingConfig {
    /// Resends and repairs per step.
    pub max_retries: u32,
    /// The waits between them.
    pub backoff: Backoff,
    /// The spread of those waits.
    pub jitter: f64,
    /// Whether earlier reasoning may be left out.
    pub repair: bool,
}

/// Valid settings.
#[derive(Clone, Debug)]
pub struct Config {
    /// How throttles are ridden out.
    pub mode: Mode,
    /// The longest time without progress.
    pub patience: Millis,
    /// The longest outage.
    pub outage_patience: Millis,
    /// The longest single wait in place.
    pub max_delay: Option<Millis>,
    /// The cap on in-place retries per step.
    pub max_retries: Option<u32>,
    /// The shortest wait after a throttle.
    pub floor: Millis,
    /// When set, guessed waits double from it in place of the gate's timing.
    pub initial_delay: Option<Millis>,
    /// The spread of those doubled waits.
    pub jitter: f64,
    /// Whether stated waits are used.
    pub respect_retry_after: bool,
    /// Our place among the retry listeners.
    pub order: Order,
    /// What counts as a throttle.
    pub matching: Matching,
    /// Whether the gate may hold requests that have not failed.
    pub pacing: bool,
    /// Known limits.
    pub limits: LimitsByName,
    /// The treatment of rejected thinking blocks.
    pub thinking: ThinkingConfig,
    /// The follow-up's text, if not the default in the user's language.
    pub continue_text: Option<String>,
    /// Whether a follow-up is sent as the user rather than as a notice.
    pub continue_as_user: bool,
    /// Follow-ups per agent within `reset_window`.
    pub max_continues: u32,
    /// The sliding window of `max_continues`.
    pub reset_window: Millis,
    /// Whether subagents are looked after.
    pub include_subagents: bool,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            mode: Mode::Hybrid,
            patience: Millis::hours(6),
            outage_patience: Millis::hours(1),
            max_delay: None,
            max_retries: None,
            floor: Millis::ZERO,
            initial_delay: None,
            jitter: 0.2,
            respect_retry_after: true,
            order: Order::First,
            matching: Matching::default(),
            pacing: true,
            limits: LimitsByName::default(),
            thinking: ThinkingConfig {
                max_retries: 5,
                backoff: Backoff::doubling(Millis(500), Millis::secs(8)),
                jitter: 0.25,
                repair: true,
            },
            continue_text: None,
            continue_as_user: false,
            max_continues: 8,
            reset_window: Millis::minutes(30),
            include_subagents: true,
        }
    }
}

impl Config {
    /// Reads the JSON of the two rows, `model-auto-retry` and `omp-rate-limit-retry`. `null` is an empty row.
    pub fn parse(main_row: &str, omp_row: &str) -> Result<Config, ConfigError> {
        keys::read_rows(&read::parse(main_row)?, &read::parse(omp_row)?)
    }

    /// Whether throttled steps are retried in place at all.
    pub fn retries_in_place(&self) -> bool {
        self.mode != Mode::Continue && self.max_retries != Some(0)
    }

    /// Whether a turn that a throttle ended may be followed up.
    pub fn follows_up(&self) -> bool {
        self.mode != Mode::InLoop
    }

    /// What a failure means under these settings.
    pub fn diagnose(&self, provider: &str, failure: &Failure, exchange: &Exchange, now: Time) -> Diagnosis {
        let http = exchange.response.as_ref();
        let response = diagnose::Response {
            provider,
            message: &failure.message,
            code: &failure.code,
            status: failure.status.or(http.map(|http| http.status)),
            retry_after: failure.provider_retry_after_ms.map(|wait| Millis::from_f64(wait.ceil())),
            headers: http.map(|http| &http.headers),
            body: http.and_then(|http| http.body.as_deref()),
            socket_error: exchange.socket_error.as_deref(),
        };
        let diagnosis = diagnose::diagnose(&response, &self.matching, now);
        Diagnosis { stated_wait: diagnosis.stated_wait.filter(|_| self.respect_retry_after), ..diagnosis }
    }

    /// Whether a request that has not failed may be held.
    pub fn holds(&self) -> bool {
        self.pacing && self.retries_in_place()
    }
}
