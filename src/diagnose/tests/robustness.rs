use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;

#[test]
fn oversized_deeply_nested_and_cut_off_bodies_get_a_verdict() {
    let oversized = format!("余额不足{}", "界".repeat(SCAN_LIMIT));
    let nested = format!("{}\"out of credits", r#"{"a":["#.repeat(4000));
    for body in [&oversized, &nested, r#"{"error":"out of credits \u4f"#] {
        assert_eq!(judge(Response { body: Some(body), ..failure(429, "429") }).class, Some(Class::Terminal));
    }
}

#[test]
fn nothing_past_the_scan_limit_is_read() {
    let body = format!("{}out of credits", " ".repeat(SCAN_LIMIT));
    assert_eq!(judge(Response { body: Some(&body), ..failure(429, "429") }).class, Some(Class::RateLimit));
}

#[test]
fn the_evidence_quotes_the_table_and_not_the_provider() {
    let found = judge(failure(401, "API key sk-abcd1234efgh\x1b[2J is INVALID"));
    assert_eq!(found.evidence, r#"wording "api key" + "invalid""#);
}

#[test]
fn any_jumble_of_fragments_at_any_time_gives_sane_figures() {
    const FRAGMENTS: &str = "retry in |resets at |\"reset\":|limit |used |tpm |daily |9999999999999999999999|0|1.5|-|\
        .|s|days|秒后|2027-01-04|9999-12-31 23:59|02-29|utc|+08|\\|\\u|\"|'| |\n|<title>|https://|é|code |429";
    let fragments: Vec<&str> = FRAGMENTS.split('|').collect();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for now in [Time(i64::MIN), Time(0), NOW, Time(i64::MAX)].into_iter().cycle().take(4000) {
        let text: String = (0..6).map(|_| fragments[random.random_range(0..fragments.len())]).collect();
        let headers = headers(&[("retry-after", &text), ("x-ratelimit-limit", &text), ("x-ratelimit-reset", &text)]);
        let found = diagnose(&Response { headers: Some(&headers), ..failure(429, &text) }, &Matching::default(), now);
        assert!(found.class.is_some() && found.stated_wait.is_none_or(|wait| wait > Millis::ZERO), "{text}");
        assert!(found.allowances.iter().filter_map(|it| it.limit).all(|it| it > 0.0 && it.is_finite()), "{text}");
    }
}
