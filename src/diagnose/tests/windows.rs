//! Of several limits in one response, only the spent one counts.

use super::*;
use crate::signals::Class::{RateLimit, UsageWindow};
use crate::time::{DAY, HOUR};

fn bare_429(pairs: &[(&str, &str)]) -> (Option<Class>, Option<Millis>) {
    let found = judge_with(pairs, 429, "");
    (found.class, found.stated_wait)
}

#[test]
fn a_reset_header_counts_only_for_the_spent_limit_and_when_no_wait_is_stated() {
    let pairs = [
        ("x-ratelimit-remaining-requests", "0"),
        ("x-ratelimit-reset-requests", "12s"),
        ("x-ratelimit-remaining-tokens", "5000"),
        ("x-ratelimit-reset-tokens", "6m0s"),
    ];
    assert_eq!(judge_with(&pairs, 429, "").stated_wait, Some(Millis::secs(12)));
    assert_eq!(judge_with(&pairs, 429, "Retry in 1s").stated_wait, Some(SECOND));
    assert_eq!(judge_with(&pairs, 200, "Too many requests").stated_wait, None);
}

#[test]
fn a_counter_that_is_only_low_states_no_wait() {
    let pairs = [
        ("x-ratelimit-limit-requests-day", "1000"),
        ("x-ratelimit-remaining-requests-day", "2"),
        ("x-ratelimit-reset-requests-day", "9h"),
    ];
    assert_eq!(bare_429(&pairs), (Some(RateLimit), None));
}

#[test]
fn a_subscription_waits_for_the_last_of_its_spent_windows_unless_credits_cover_them() {
    let windows = |secondary, has_credits| {
        bare_429(&[
            ("x-codex-primary-used-percent", "100"),
            ("x-codex-primary-reset-after-seconds", "600"),
            ("x-codex-secondary-used-percent", secondary),
            ("x-codex-secondary-reset-after-seconds", "86400"),
            ("x-codex-credits-has-credits", has_credits),
        ])
    };
    assert_eq!(windows("99", "False"), (Some(UsageWindow), Some(Millis::minutes(10))));
    assert_eq!(windows("100.0", "False"), (Some(UsageWindow), Some(DAY)));
    assert_eq!(windows("100.0", "True"), (Some(RateLimit), None));
}

#[test]
fn overage_lifts_a_spent_window_and_is_never_one_itself() {
    let windows = |five_hours, overage| {
        bare_429(&[
            ("anthropic-ratelimit-unified-5h-status", five_hours),
            ("anthropic-ratelimit-unified-5h-reset", "1799056800"),
            ("anthropic-ratelimit-unified-7d-status", "allowed_warning"),
            ("anthropic-ratelimit-unified-7d-reset", "1799400000"),
            ("anthropic-ratelimit-unified-overage-status", overage),
            ("anthropic-ratelimit-unified-overage-reset", "1799900000"),
        ])
    };
    assert_eq!(windows("rejected", "rejected"), (Some(UsageWindow), Some(HOUR)));
    assert_eq!(windows("rejected", "allowed"), (Some(RateLimit), None));
    assert_eq!(windows("allowed", "rejected"), (Some(RateLimit), None));
}

#[test]
fn of_the_windows_in_a_relayed_body_the_spent_one_counts() {
    assert_waits(&[
        (
            r#"{"a":{"used_percent":100,"resets_in":600},"b":{"used_percent":40,"resets_in":9000}}"#,
            Some(Millis::minutes(10)),
        ),
        (r#"{"a":{"remaining":7,"resets_in":600},"b":{"remaining":0,"resets_in":7200}}"#, Some(Millis::hours(2))),
        (r#"{"day_used":3,"day_limit":9,"day_reset":7200}"#, None),
        (r#"{"a":{"resets_in":600},"b":{"resets_in":7200}}"#, Some(Millis::minutes(10))),
    ]);
}

#[test]
fn an_aside_about_another_limit_counts_for_nothing() {
    for (message, class, wait) in [
        ("Over 20 requests per minute. Your daily quota resets in 9 hours.", RateLimit, None),
        ("Rate limited, retry in 5s. The monthly quota resets in 12 days.", RateLimit, Some(Millis::secs(5))),
        ("5-hour limit reached, resets in 2h. The weekly limit resets in 4 days.", UsageWindow, Some(Millis::hours(2))),
        ("The 5-hour limit resets in 2h. Weekly limit reached, resets in 4 days.", UsageWindow, Some(DAY * 4)),
    ] {
        let found = judge(failure(429, message));
        assert_eq!((found.class, found.stated_wait), (Some(class), wait), "{message}");
    }
}
