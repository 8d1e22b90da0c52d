//! Times diagnosis, header reading, redaction and users' patterns: `cargo bench --bench diagnose`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use rideout::diagnose::{Matching, Response, SCAN_LIMIT, allowances, diagnose};
use rideout::pattern::{Pattern, SEARCHED_BYTES};
use rideout::redact::redact;
use rideout::signals::Headers;
use rideout::time::Time;

const NOW: Time = Time(1_799_053_200_000);
const ERROR_BYTES: usize = 2048;
const BATCHES: usize = 201;
const BATCH_TIME: Duration = Duration::from_micros(200);

const HEADERS: &[(&str, &str)] = &[
    ("date", "Mon, 04 Jan 2027 09:00:00 GMT"),
    ("x-ratelimit-limit-requests", "500"),
    ("x-ratelimit-limit-tokens", "30000"),
    ("x-ratelimit-remaining-requests", "499"),
    ("x-ratelimit-remaining-tokens", "1200"),
    ("x-ratelimit-reset-requests", "120ms"),
    ("x-ratelimit-reset-tokens", "57.6s"),
];
const COMPLAINT: &str = concat!(
    r#"429 {"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"Quota exceeded on tokens per minute: "#,
    r#"Limit 30000, Used 28800, Requested 4000. Please retry in 5.6s.","details":["#,
);
const DETAIL: &str = concat!(
    r#"{"quotaId":"InputTokensPerModelPerMinute","help":"https://example.test/docs/limits","raw":"#,
    r#""{\"message\":\"The upstream provider refused this request. 请求过于频繁\",\"id\":\"a1b2c3d4e5f6a7b8\"}"},"#,
);

fn main() {
    let headers: Headers = HEADERS.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let error = filled(COMPLAINT, DETAIL, ERROR_BYTES);
    let matching = Matching::default();
    let judge = |message: &str| {
        let response = Response { message, status: Some(429), headers: Some(&headers), ..Response::default() };
        diagnose(&response, &matching, NOW)
    };
    once("first diagnosis", || judge(&error));
    once("first redaction", || redact(&error));

    for bytes in [ERROR_BYTES, SCAN_LIMIT / 4, SCAN_LIMIT, SCAN_LIMIT * 32] {
        let error = filled(COMPLAINT, DETAIL, bytes);
        warm(&format!("diagnose {} KB", bytes / 1024), || judge(&error));
    }
    let hostile = filled("", "daily limit 1x retry in resets at 9", SCAN_LIMIT);
    warm("diagnose 32 KB of nothing but cues", || judge(&hostile));
    warm("read a success's headers", || allowances(&headers, NOW));
    warm("redact 2 KB", || redact(&error));

    let text = filled("", "a", SEARCHED_BYTES - 1) + "!";
    for source in ["^(a+)+$", r"^(a|aa)+\1$", "(?:(?=.*!)a|a)*$(?<!!)"] {
        let pattern = Pattern::new(source).expect("a valid pattern");
        once(&format!("match {source} on 8 KB"), || pattern.is_match(&text));
    }
}

fn filled(start: &str, filler: &str, bytes: usize) -> String {
    let mut text = start.to_owned() + &filler.repeat(bytes / filler.len() + 1);
    text.truncate(text.floor_char_boundary(bytes));
    text
}

fn once<T>(name: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = black_box(work());
    report(name, start.elapsed());
    result
}

/// Reports the median of many short batches, which other load on the machine disturbs least.
fn warm<T>(name: &str, work: impl Fn() -> T) {
    let batch = |_| {
        let (start, mut calls) = (Instant::now(), 0);
        while calls == 0 || start.elapsed() < BATCH_TIME {
            black_box(work());
            calls += 1;
        }
        start.elapsed() / calls
    };
    let mut times: Vec<Duration> = (0..BATCHES).map(batch).collect();
    times.sort();
    report(name, times[BATCHES / 2]);
}

fn report(name: &str, time: Duration) {
    println!("{name:<44}{time:>10.1?}");
}
