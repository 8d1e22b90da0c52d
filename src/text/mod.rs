//! Everything that the core says to people, in English and Chinese.

mod limits;
mod phrases;
mod times;

pub use phrases::{Patience, Stop};

use crate::protocol::Route;
use crate::redact::excerpt;
use crate::time::Time;

/// How much of a route's name is shown.
const ROUTE_CHARS: usize = 120;

/// A language that we speak.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// For every text that is not Chinese.
    English,
    /// Simplified Chinese.
    Chinese,
}

impl Language {
    /// The language to answer `text` in, if it has any words. A few Chinese characters decide it, since people paste
    /// English code and logs around them; kana show that the characters are Japanese.
    pub fn of(text: &str) -> Option<Language> {
        let has = |range: std::ops::RangeInclusive<char>| text.chars().any(|c| range.contains(&c));
        if has('\u{4e00}'..='\u{9fff}') && !has('\u{3041}'..='\u{30fa}') {
            return Some(Language::Chinese);
        }
        text.chars().any(char::is_alphabetic).then_some(Language::English)
    }
}

/// A language, and the clock that its times refer to.
#[derive(Clone, Copy, Debug)]
pub struct Locale {
    /// The listener's language.
    pub language: Language,
    /// The wall-clock time.
    pub now: Time,
    /// The listener's zone.
    pub utc_offset_minutes: i32,
}

impl Locale {
    /// A route's name, safe to print.
    pub fn route(route: &Route) -> String {
        excerpt(&route.to_string(), ROUTE_CHARS)
    }
}

/// Formats the English or the Chinese template, as the locale asks.
macro_rules! say {
    ($locale:expr, $english:literal, $chinese:literal) => {
        match $locale.language {
            $crate::text::Language::English => std::fmt::format(format_args!($english)),
            $crate::text::Language::Chinese => std::fmt::format(format_args!($chinese)),
        }
    };
}
pub(crate) use say;

#[cfg(test)]
mod tests;
