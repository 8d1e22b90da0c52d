//! Durations and clock times.

use jiff::Timestamp;
use jiff::tz::Offset;

use super::{Locale, say};
use crate::time::{DAY, HOUR, MINUTE, Millis, SECOND};

impl Locale {
    /// The two largest units of a duration.
    pub fn duration(self, length: Millis) -> String {
        if length > Millis::ZERO && length < SECOND {
            let Millis(count) = length;
            return say!(self, "{count} ms", "{count} 毫秒");
        }
        let rounded = length.max(Millis::ZERO) + SECOND / 2;
        let count = |unit: Millis, within: Millis| rounded.0 % within.0 / unit.0;
        let (days, hours) = (rounded.0 / DAY.0, count(HOUR, DAY));
        let (minutes, seconds) = (count(MINUTE, HOUR), count(SECOND, MINUTE));
        let parts = [
            (days, say!(self, "{days} d", "{days} 天")),
            (hours, say!(self, "{hours} h", "{hours} 小时")),
            (minutes, say!(self, "{minutes} min", "{minutes} 分钟")),
            (seconds, say!(self, "{seconds} s", "{seconds} 秒")),
        ];
        let largest = parts.into_iter().skip_while(|(amount, _)| *amount == 0).take(2);
        let words: Vec<_> = largest.filter(|(amount, _)| *amount > 0).map(|(_, words)| words).collect();
        if words.is_empty() { say!(self, "0 s", "0 秒") } else { words.join(" ") }
    }

    /// The clock time after `delay`, with its date unless that is today. It names its offset from UTC, since the
    /// reader's browser may be in another zone.
    pub fn clock_time(self, delay: Millis) -> String {
        let offset = Offset::from_seconds(self.utc_offset_minutes.saturating_mul(60)).unwrap_or(Offset::UTC);
        let civil =
            |after| offset.to_datetime(Timestamp::from_millisecond((self.now + after).0).unwrap_or(Timestamp::MAX));
        let at = civil(delay);
        let layout = if at.date() == civil(Millis::ZERO).date() { "%H:%M:%S" } else { "%Y-%m-%d %H:%M" };
        if offset == Offset::UTC {
            format!("{} UTC", at.strftime(layout))
        } else {
            format!("{} UTC{offset}", at.strftime(layout))
        }
    }
}

#[cfg(test)]
mod tests;
