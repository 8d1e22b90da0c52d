use super::*;
use crate::text::Language;
use crate::time::Time;

const LATE_IN_BEIJING: Locale =
    Locale { language: Language::English, now: Time(Millis::hours(15).0), utc_offset_minutes: 480 };

#[test]
fn a_duration_shows_its_two_largest_units() {
    for (length, words) in [
        (Millis::ZERO, "0 s"),
        (Millis(250), "250 ms"),
        (Millis(59_600), "1 min"),
        (Millis::hours(3) + Millis::secs(125), "3 h 2 min"),
    ] {
        assert_eq!(LATE_IN_BEIJING.duration(length), words);
    }
}

#[test]
fn a_clock_time_gains_its_date_after_local_midnight() {
    assert_eq!(LATE_IN_BEIJING.clock_time(Millis::secs(90)), "23:01:30 UTC+08");
    assert_eq!(LATE_IN_BEIJING.clock_time(Millis::hours(2)), "1970-01-02 01:00 UTC+08");
    assert!(LATE_IN_BEIJING.clock_time(Millis::MAX).starts_with("9999-"));
}
