//! Any text in every place that may hold a wait or a limit, at any time.
#![no_main]

use std::sync::LazyLock;

use rideout::diagnose::{Matching, Response, diagnose};
use rideout::time::{Millis, Time};

static MATCHING: LazyLock<Matching> = LazyLock::new(Matching::default);
const HEADERS: &[&str] =
    &["date", "retry-after", "ratelimit", "ratelimit-policy", "x-ratelimit-limit", "x-ratelimit-reset"];

libfuzzer_sys::fuzz_target!(|input: (i64, u8, &str)| {
    // Shifting spreads the clock over every magnitude, the real one among them.
    let (bits, shift, hint) = input;
    let now = Time(bits >> (shift % 64));
    let headers = HEADERS.iter().map(|&name| (name.to_owned(), hint.to_owned())).collect();
    let message = format!("resets in {hint}\n\"retry_after_ms\":{hint}\ntpm limit {hint}");
    let response = Response { message: &message, status: Some(429), headers: Some(&headers), ..Response::default() };
    let found = diagnose(&response, &MATCHING, now);
    assert!(found.stated_wait.is_none_or(|wait| wait > Millis::ZERO));
    for allowance in found.allowances {
        assert!(allowance.limit.is_none_or(|limit| limit > 0.0 && limit.is_finite()));
        assert!(allowance.remaining.is_none_or(|left| left >= 0.0 && left.is_finite()));
        assert!(allowance.window.into_iter().chain(allowance.resets_in).all(|ms| ms > Millis::ZERO));
    }
});
