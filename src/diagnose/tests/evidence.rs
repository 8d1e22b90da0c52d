//! Which of several things that a response says is believed.

use super::*;
use crate::signals::Class::{Overloaded, RateLimit, Terminal, UsageWindow};

#[test]
fn a_sentence_that_names_a_window_outranks_a_machine_type() {
    let cases = [
        (403, r#"{"message":"You have hit your 5-hour usage limit.","type":"access_terminated_error"}"#),
        (401, r#"{"type":"authentication_error","message":"Weekly quota used up"}"#),
        (402, r#"{"type":"billing_error","message":"今日额度已用完"}"#),
        (429, r#"{"code":"insufficient_quota","message":"Daily limit exceeded"}"#),
    ];
    assert_all(Some(UsageWindow), "RATE_LIMIT", &cases);
    assert_all(Some(Terminal), "AUTH", &[(403, r#"{"message":"No.","type":"access_terminated_error"}"#)]);
}

#[test]
fn a_hopeless_cause_outranks_a_429_and_keeps_the_hosts_own_tries() {
    for message in [
        r#"{"type":"rate_limit_error","message":"upstream returned 403"}"#,
        r#"{"message":"upstream failed","upstream":{"status":401}}"#,
        r#"{"message":"上游负载已饱和","code":"model_not_found"}"#,
        r#"{"type":"rate_limit_error","message":"Unsupported parameter: 'top_k'"}"#,
        r#"{"message":"上游负载已饱和","param":"404"}"#,
        "This key does not have access to big-1",
        "该令牌无权使用此模型",
        "Your country is not supported",
        "Your account has temporary limits after suspicious activity",
        r#"{"code":"resource_exhausted","message":"Update to the latest version of the app"}"#,
        "Unknown model big-9",
        "This user was restricted for abuse",
        "<html><title>Just a moment...</title></html>",
    ] {
        let found = judge(Response { code: "RATE_LIMIT", ..failure(429, message) });
        assert_eq!((found.class, &*found.code), (Some(Terminal), "RATE_LIMIT"), "{message}");
    }
    assert_eq!(judge_with(&[("cf-mitigated", "challenge")], 429, "<html>").class, Some(Terminal));
}

#[test]
fn a_block_that_passes_is_still_a_throttle() {
    let cases = [
        (429, "This account is temporarily blocked"),
        (429, "Not allowed to exceed 5 requests per minute"),
        (403, r#"{"code":"permission_denied","message":"Rate limit reached. It resets in 4 minutes."}"#),
    ];
    assert_all(Some(RateLimit), "RATE_LIMIT", &cases);
}

#[test]
fn a_servers_error_keeps_the_hosts_own_tries_whatever_it_says() {
    assert_all(Some(Terminal), "PI_AI_ERROR", &[(503, "balance exhausted"), (502, "Incorrect API key")]);
}

#[test]
fn names_and_words_about_something_else_are_no_evidence() {
    let cases = [
        (400, "Bad schema for function 'spawn': 'concurrency_limit' is required"),
        (400, "Tool `check_daily_limit_exceeded` is defined twice"),
        (400, r#"{"message":"Must be a number","param":"rate_limit_exceeded"}"#),
        (400, "The concurrency limit must be positive"),
        (404, "No route for the per minute limit page"),
        (500, "No matching overload for call"),
        (500, "TypeError: rateLimitExceeded is not defined"),
        (403, "Signature expired for model big-4-thinking"),
        (400, "big-4-thinking: invalid request signature"),
    ];
    assert_no_evidence(&cases);
    assert_all(Some(RateLimit), "RATE_LIMIT", &[(403, "Exceeded the limit 'requests_per_minute'")]);
}

#[test]
fn the_raw_body_outranks_what_the_adapter_made_of_it() {
    let rewritten = failure(429, "You have hit your ChatGPT usage limit (plus plan).");
    let class = |body| judge(Response { body, ..rewritten }).class;
    assert_eq!(class(Some(r#"{"detail":"Rate limit exceeded"}"#)), Some(RateLimit));
    assert_eq!(class(Some(r#"{"error":{"type":"usage_limit_reached"}}"#)), Some(UsageWindow));
    assert_eq!(class(None), Some(RateLimit));
}

#[test]
fn x_should_retry_decides_where_the_words_do_not() {
    let verdict = |advice, status, message| {
        let found = judge_with(&[("x-should-retry", advice)], status, message);
        (found.class, found.code)
    };
    assert_eq!(verdict("false", 429, "Error").0, Some(Terminal));
    assert_eq!(verdict("false", 429, "Too many requests").0, Some(RateLimit));
    assert_eq!(verdict("false", 529, "Overloaded").0, Some(Overloaded));
    assert_eq!(verdict("True", 429, "Quota exceeded").0, Some(RateLimit));
    assert_eq!(verdict("true", 429, "Out of credits").0, Some(Terminal));
    assert_eq!(verdict("true", 409, "Conflict"), (None, "SERVER".into()));
}
