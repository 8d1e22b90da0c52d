use super::*;
use crate::time::{DAY, HOUR, MINUTE};

#[test]
fn durations_are_read_in_prose_and_rounded_up() {
    assert_waits(&[
        ("Try again in 4.03s.", Some(4030)),
        ("Retry in 0.0004s", Some(1)),
        ("try again in 20ms", Some(20)),
        ("Resets in 1h2m3.5s.", Some(HOUR + 2 * MINUTE + 3500)),
        ("It refreshes in about 2 days, 3 hours and 1 minute", Some(2 * DAY + 3 * HOUR + MINUTE)),
        ("Please wait 1,500 more seconds", Some(25 * MINUTE)),
        ("Try again later in 9s", Some(9 * SECOND)),
        ("Please wait a minute.", Some(MINUTE)),
        ("Replenished in 01:00:30", Some(HOUR + 30 * SECOND)),
        ("请 30 秒后重试", Some(30 * SECOND)),
        ("1小时5分钟后恢复", Some(HOUR + 5 * MINUTE)),
    ]);
}

#[test]
fn fields_are_read_in_the_unit_that_their_name_or_size_gives() {
    assert_waits(&[
        (r#"{"retryDelay": "7.25s"}"#, Some(7250)),
        (r#"{'retry_after': 7}"#, Some(7 * SECOND)),
        (r#"{"retryAfterMs":700}"#, Some(700)),
        (r#"{"resets_at":1799053260}"#, Some(MINUTE)),
        (r#"{"X-RateLimit-Reset":"1799053260500"}"#, Some(MINUTE + 500)),
        (r#"{"resetAt":"2027-01-04T09:01:00.0001Z"}"#, Some(MINUTE + 1)),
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
        ("Resets at 8am (UTC)", Some(23 * HOUR)),
        ("Resets daily at midnight UTC", Some(15 * HOUR)),
        ("Resets 5am (America/Lima)", Some(HOUR)),
        ("Resets at 3:30pm (Asia/Kolkata)", Some(HOUR)),
        ("Resets at 9pm (Australia/Sydney)", Some(HOUR)),
        ("Resets Jul 4 at 11am (Europe/Berlin)", Some(181 * DAY)),
        ("Resets at 2am Pacific Time", Some(HOUR)),
        ("将于 18:00（北京时间）恢复", Some(HOUR)),
    ]);
}

#[test]
fn a_time_without_a_zone_is_chinas_unless_that_is_long_past() {
    assert_waits(&[
        ("Your limit will reset at 2027-01-04 19:00:00", Some(2 * HOUR)),
        ("将于2027年1月4日 19:00恢复", Some(2 * HOUR)),
        ("2027-01-04 19:00:00 后可继续使用", Some(2 * HOUR)),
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
        (r#"Retry in 2s. {"retry_after":40}"#, Some(40 * SECOND)),
        (r#"Retry in 5 minutes. {"retry_after":250}"#, Some(250 * SECOND)),
        (r#"Retry in 8.4s. {"retryDelay":"8s"}"#, Some(8400)),
        (r#"{"retry_after":9,"retry_after_raw":8.4}"#, Some(9000)),
        (r#"{"resets_at":1799053270,"resets_in_seconds":60}"#, Some(MINUTE)),
    ]);
}

#[test]
fn retry_headers_are_read_in_every_form() {
    let wait = |pairs: &[(&str, &str)]| judge_with(pairs, 429, "").stated_wait;
    assert_eq!(wait(&[("retry-after", "1.5")]), Some(1500));
    assert_eq!(wait(&[("retry-after", "2"), ("retry-after-ms", "1200")]), Some(1200));
    assert_eq!(wait(&[("retry-after", "Mon, 04 Jan 2027 09:02:00 GMT")]), Some(2 * MINUTE));
    assert_eq!(wait(&[("retry-after", "soon")]), None);
    assert_eq!(wait(&[("retry-after", "3\n7")]), Some(7000));
    assert_eq!(wait(&[("retry-after", "7, 7")]), Some(7000));
    assert_eq!(judge(Response { retry_after: Some(900), ..failure(429, "") }).stated_wait, Some(900));
}

#[test]
fn retry_after_outranks_prose_and_reset_headers() {
    let pairs = [("retry-after", "4"), ("x-ratelimit-remaining-tokens", "0"), ("x-ratelimit-reset-tokens", "50m")];
    for message in ["", "Try again in 2 hours.", "Retry in 1s.", "Weekly limit reached. It resets in 3 days."] {
        assert_eq!(judge_with(&pairs, 429, message).stated_wait, Some(4 * SECOND), "{message}");
    }
}

#[test]
fn the_date_header_corrects_a_skewed_clock() {
    let found = judge_with(&[("date", "Mon, 04 Jan 2027 12:00:00 GMT")], 429, "Resets at 2027-01-04T12:00:30Z");
    assert_eq!(found.stated_wait, Some(30 * SECOND));
}

#[test]
fn a_short_delay_on_a_daily_quota_is_dropped_unless_the_quota_refills_steadily() {
    assert_waits(&[
        ("Daily limit exceeded. Retry in 30s.", None),
        ("Daily limit exceeded. Resets in 30s.", Some(30 * SECOND)),
        ("Limit on tokens per day: Limit 900, Used 890, Requested 11. Retry in 30s.", Some(30 * SECOND)),
        ("Limit on requests per day. Limit: 2880 / day. Retry in 30s.", Some(30 * SECOND)),
    ]);
}

#[test]
fn an_ordinary_failure_gains_no_wait_that_would_make_the_host_give_up() {
    assert_eq!(judge_with(&[("retry-after", "2")], 503, "").stated_wait, Some(2 * SECOND));
    assert_eq!(judge_with(&[("retry-after", "60")], 503, "").stated_wait, None);
}
