use super::*;
use crate::signals::Unit;
use crate::time::{DAY, MINUTE};

fn limit(unit: Unit, limit: f64, window: Option<Millis>) -> Allowance {
    Allowance { unit, limit: Some(limit), window, remaining: None, resets_in: None }
}

#[test]
fn the_headers_of_one_limit_are_joined_in_any_word_order() {
    let pairs = [
        ("anthropic-ratelimit-input-tokens-limit", "9000"),
        ("anthropic-ratelimit-input-tokens-remaining", "100"),
        ("anthropic-ratelimit-input-tokens-reset", "2027-01-04T09:00:20Z"),
        ("x-ratelimit-limit-requests", "60"),
        ("x-ratelimit-limit-requests-day", "1000"),
        ("x-ratelimit-reset-requests", "1.5s"),
    ];
    let expected = [
        Allowance {
            remaining: Some(100.0),
            resets_in: Some(Millis::secs(20)),
            ..limit(Unit::InputTokens, 9000.0, Some(MINUTE))
        },
        Allowance { resets_in: Some(Millis(1500)), ..limit(Unit::Requests, 60.0, None) },
        limit(Unit::Requests, 1000.0, Some(DAY)),
    ];
    assert_eq!(allowances(&headers(&pairs), NOW), expected);
    assert!(pairs.iter().all(|(name, _)| WANTED_HEADERS.iter().any(|part| name.contains(part))));
}

#[test]
fn each_item_of_a_structured_header_finds_its_policy() {
    let pairs = [("ratelimit", r#""a";r=5;t=2, "b";r=0;t=9"#), ("ratelimit-policy", r#""b";q=50;w=60"#)];
    assert_eq!(
        allowances(&headers(&pairs), NOW)[1..],
        [spent(limit(Unit::Requests, 50.0, Some(MINUTE)), Millis::secs(9))]
    );
}

fn spent(limit: Allowance, resets_in: Millis) -> Allowance {
    Allowance { remaining: Some(0.0), resets_in: Some(resets_in), ..limit }
}

#[test]
fn the_seventh_draft_is_one_limit() {
    let pairs = [("ratelimit", "limit=40, remaining=0, reset=17"), ("ratelimit-policy", "900;w=3600, 40;w=60")];
    assert_eq!(allowances(&headers(&pairs), NOW), [spent(limit(Unit::Requests, 40.0, Some(MINUTE)), Millis::secs(17))]);
    assert_eq!(judge_with(&pairs, 429, "").stated_wait, Some(Millis::secs(17)));
}

#[test]
fn of_repeated_headers_the_tightest_counter_counts() {
    for separator in ["\n", ", "] {
        let [limits, left, resets] = [["500", "20"], ["499", "0"], ["50", "8"]].map(|values| values.join(separator));
        let pairs = [("x-ratelimit-limit", &*limits), ("x-ratelimit-remaining", &left), ("x-ratelimit-reset", &resets)];
        assert_eq!(allowances(&headers(&pairs), NOW), [spent(limit(Unit::Requests, 20.0, None), Millis::secs(8))]);
    }
}

#[test]
fn togethers_counters_are_per_second() {
    let pairs = [("x-ratelimit-limit", "10"), ("x-tokenlimit-limit", "3000")];
    let expected = [limit(Unit::Requests, 10.0, Some(SECOND)), limit(Unit::Tokens, 3000.0, Some(SECOND))];
    assert_eq!(allowances(&headers(&pairs), NOW), expected);
}

#[test]
fn a_cap_on_parallel_requests_stays_apart_from_the_rate() {
    let pairs =
        [("x-ratelimit-api_key-limit-max_parallel_requests", "1"), ("x-ratelimit-api_key-limit-requests", "600")];
    let expected = [limit(Unit::Concurrency, 1.0, None), limit(Unit::Requests, 600.0, None)];
    assert_eq!(allowances(&headers(&pairs), NOW), expected);
}

#[test]
fn placeholder_limits_are_dropped() {
    let pairs = [
        ("anthropic-ratelimit-unified-reset", "1799053260"),
        ("x-ratelimit-limit-requests", "0"),
        ("x-ratelimit-remaining-requests", "0"),
        ("x-ratelimit-limit-tokens", "-1"),
        ("x-ratelimit-reset-tokens", "5"),
    ];
    assert_eq!(allowances(&headers(&pairs), NOW), []);
}

#[test]
fn limits_quoted_in_the_text_are_read() {
    let used = Allowance { remaining: Some(400.0), ..limit(Unit::Tokens, 1000.0, Some(MINUTE)) };
    for (message, expected) in [
        ("On tokens per minute: Limit 1,000, Used 600, Requested 500", used),
        ("Over your limit of 800 output tokens per minute", limit(Unit::OutputTokens, 800.0, Some(MINUTE))),
        ("tpm: 7, rpm limit: 3", limit(Unit::Requests, 3.0, Some(MINUTE))),
        ("reached max concurrency: 2", limit(Unit::Concurrency, 2.0, None)),
        ("1分钟内最多请求5次", limit(Unit::Requests, 5.0, Some(MINUTE))),
    ] {
        assert_eq!(judge(failure(429, message)).allowances, [expected], "{message}");
    }
    assert_eq!(judge(failure(429, "Limit 5 reached")).allowances, []);
}
