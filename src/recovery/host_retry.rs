//! What the host's built-in retry would do, which is the least that a step is owed.

use crate::backoff::Backoff;
use crate::protocol::{Failure, HostRetry};
use crate::time::{MINUTE, Millis};

impl Default for HostRetry {
    /// The host's own defaults, for one that does not tell.
    fn default() -> HostRetry {
        HostRetry {
            mode: "normal".into(),
            max_retries: 5,
            retryable_codes: ["EMPTY_RESPONSE", "RATE_LIMIT", "SERVER", "TIMEOUT", "TRANSPORT"].map(Into::into).into(),
            initial_delay_ms: 500.0,
            max_delay_ms: 10_000.0,
            jitter_ratio: 0.1,
        }
    }
}

impl HostRetry {
    /// How many retries it gives this failure. An endless policy counts as the default one.
    pub(super) fn retries_for(&self, failure: &Failure) -> u32 {
        let is_soon = failure.provider_retry_after_ms.is_none_or(|wait| wait <= self.max_delay_ms);
        let is_retried = self.mode == "always" || (is_soon && self.retryable_codes.contains(&failure.code));
        if is_retried { self.max_retries.try_into().unwrap_or(u32::MAX) } else { 0 }
    }

    /// The longest that it would wait after `earlier` retries, so that ours span no less time.
    pub(super) fn wait(&self, earlier: u32) -> Millis {
        let first = Millis::from_f64(self.initial_delay_ms * (1.0 + self.jitter_ratio));
        Backoff::doubling(first, Millis::from_f64(self.max_delay_ms)).after(earlier)
    }

    /// The failure with a wait too long for the built-in retry, which then passes it to the listeners behind it.
    pub(super) fn bypassed_by(&self, failure: Failure) -> Failure {
        let provider_retry_after_ms = Some(MINUTE.as_f64().max(self.max_delay_ms + 1.0));
        let slow = Failure { provider_retry_after_ms, ..failure.clone() };
        if self.retries_for(&slow) < self.retries_for(&failure) { slow } else { failure }
    }
}
