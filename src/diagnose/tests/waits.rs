use super::*;
use crate::time::{DAY, HOUR, MINUTE};

#[test]
fn durations_are_read_in_prose_and_rounded_up() {
    assert_waits(&[
        ("Try again in 4.03s.", Some(Millis(4030))),
        ("Retry in 0.0004s", Some(Millis(1))),
        ("try again in 20ms", Some(Millis(20))),
        ("Resets in 1h2m3.5s.", Some(HOUR + Millis::minutes(2) + Millis(3500))),
        ("It refreshes in about 2 days, 3 hours and 1 minute", Some(DAY * 2 + Millis::hours(3) + MINUTE)),
        ("Please wait 1,500 more seconds", Some(Millis::minutes(25))),
        ("Try again later in 9s", Some(Millis::secs(9))),
        ("Please wait a minute.", Some(MINUTE)),
        ("Replenished in 01:00:30", Some(HOUR + Millis::secs(30))),
        ("请 30 秒后重试", Some(Millis::secs(30))),
        ("1小时5分钟后恢复", Some(HOUR + Millis::minutes(5))),
    ]);
}

#[test]
fn fields_are_read_in_the_unit_that_their_name_or_size_gives() {
    assert_waits(&[
        (r#"{"retryDelay": "7.25s"}"#, Some(Millis(7250))),
        (r#"{'retry_after': 7}"#, Some(Millis::secs(7))),
        (r#"{"retryAfterMs":700}"#, Some(Millis(700))),
        (r#"{"resets_at":1799053260}"#, Some(MINUTE)),
        (r#"{"X-RateLimit-Reset":"1799053260500"}"#, Some(MINUTE + Millis(500))),
        (r#"{"resetAt":"2027-01-04T09:01:00.0001Z"}"#, Some(MINUTE + Millis(1))),
    ]);
}

#[test]
fn times_are_read_in_their_zone() {
    assert_waits(&[
        ("Resets at 2027-01-04T12:00:00+02:00", Some(HOUR)),
        ("Resets at 2027-01-04 18:00:00 +0800 CST.", Some(HOUR)),
        ("将在 2027-01-04 18:00:00 UTC+8 重置", Some(HOUR)),
        ("Available again on 2027-01-05 at 09:00 UTC", Some(DAY)),
        ("Blocked until January 4, 2027 at 2:00 AM PST", Some(HOUR)),
        ("Try again at Jan 4th, 2027 10:00 AM UTC", Some(HOUR)),
        ("Reset time: 1799056800", Some(HOUR)),
        ("Resets at 01-05 09:00:00 UTC", Some(DAY)),
        ("Resets at 8am (UTC)", Some(Millis::hours(23))),
        ("Resets daily at midnight UTC", Some(Millis::hours(15))),
        ("Resets 5am (America/Lima)", Some(HOUR)),
        ("Resets at 3:30pm (Asia/Kolkata)", Some(HOUR)),
        ("Resets at 9pm (Australia/Sydney)", Some(HOUR)),
        ("Resets Jul 4 at 11am (Europe/Berlin)", Some(DAY * 181)),
        ("Resets at 2am Pacific Time", Some(HOUR)),
        ("将于 18:00（北京时间）恢复", Some(HOUR)),
    ]);
}

#[test]
fn a_time_without_a_zone_is_chinas_unless_that_is_long_past() {
    assert_waits(&[
        ("Your limit will reset at 2027-01-04 19:00:00", Some(Millis::hours(2))),
        ("将于2027年1月4日 19:00恢复", Some(Millis::hours(2))),
        ("2027-01-04 19:00:00 后可继续使用", Some(Millis::hours(2))),
        ("Your limit will reset at 2027-01-04 16:59:58", None),
        ("Resets at 2027-01-04T10:00:00", Some(HOUR)),
    ]);
}

#[test]
fn figures_that_are_not_waits_are_ignored() {
    assert_waits(&[
        ("At most 10 requests in 5 minutes", None),
        ("1分钟内最多 10 次", None),
        ("Retry in 3 steps", None),
        ("Retry in -5s", None),
        ("Try again in 0s", None),
        ("Resets at 2020-01-01T00:00:00Z", None),
        ("Resets at 2027-13-45", None),
        ("Resets Jan 9 at 7am (Mars/Olympus)", None),
    ]);
}

#[test]
fn of_several_figures_the_longest_is_taken_in_its_most_exact_form() {
    assert_waits(&[
        (r#"Retry in 2s. {"retry_after":40}"#, Some(Millis::secs(40))),
        (r#"Retry in 5 minutes. {"retry_after":250}"#, Some(Millis::secs(250))),
        (r#"Retry in 8.4s. {"retryDelay":"8s"}"#, Some(Millis(8400))),
        (r#"{"retry_after":9,"retry_after_raw":8.4}"#, Some(Millis::secs(9))),
        (r#"{"resets_at":1799053270,"resets_in_seconds":60}"#, Some(MINUTE)),
    ]);
}

#[test]
fn retry_headers_are_read_in_every_form() {
    let wait = |pairs: &[(&str, &str)]| judge_with(pairs, 429, "").stated_wait;
    assert_eq!(wait(&[("retry-after", "1.5")]), Some(Millis(1500)));
    assert_eq!(wait(&[("retry-after", "2"), ("retry-after-ms", "1200")]), Some(Millis(1200)));
    assert_eq!(wait(&[("retry-after", "Mon, 04 Jan 2027 09:02:00 GMT")]), Some(Millis::minutes(2)));
    assert_eq!(wait(&[("retry-after", "soon")]), None);
    assert_eq!(wait(&[("retry-after", "3\n7")]), Some(Millis::secs(7)));
    assert_eq!(wait(&[("retry-after", "7, 7")]), Some(Millis::secs(7)));
    assert_eq!(judge(Response { retry_after: Some(Millis(900)), ..failure(429, "") }).stated_wait, Some(Millis(900)));
}

#[test]
fn retry_after_outranks_prose_and_reset_headers() {
    let pairs = [("retry-after", "4"), ("x-ratelimit-remaining-tokens", "0"), ("x-ratelimit-reset-tokens", "50m")];
    for message in ["", "Try again in 2 hours.", "Retry in 1s.", "Weekly limit reached. It resets in 3 days."] {
        assert_eq!(judge_with(&pairs, 429, message).stated_wait, Some(Millis::secs(4)), "{message}");
    }
}

#[test]
fn the_date_header_corrects_a_skewed_clock() {
    let found = judge_with(&[("date", "Mon, 04 Jan 2027 12:00:00 GMT")], 429, "Resets at 2027-01-04T12:00:30Z");
    assert_eq!(found.stated_wait, Some(Millis::secs(30)));
}

#[test]
fn a_short_delay_on_a_daily_quota_is_dropped_unless_the_quota_refills_steadily() {
    assert_waits(&[
        ("Daily limit exceeded. Retry in 30s.", None),
        ("Daily limit exceeded. Resets in 30s.", Some(Millis::secs(30))),
        ("Limit on tokens per day: Limit 900, Used 890, Requested 11. Retry in 30s.", Some(Millis::secs(30))),
        ("Limit on requests per day. Limit: 2880 / day. Retry in 30s.", Some(Millis::secs(30))),
    ]);
}

#[test]
fn an_ordinary_failure_gains_no_wait_that_would_make_the_host_give_up() {
    assert_eq!(judge_with(&[("retry-after", "2")], 409, "").stated_wait, Some(Millis::secs(2)));
    assert_eq!(judge_with(&[("retry-after", "60")], 409, "").stated_wait, None);
}
