//! Tells the spent window from the others, among a subscription's headers or the fields of a relayed body.

use std::collections::BTreeMap;

use super::times;
use crate::signals::Headers;
use crate::time::{Millis, Time};

/// How the names end, and the values begin, that show requests being served past a spent window.
const STILL_SERVED: &[(&str, &str)] = &[
    ("overagestatus", "allowed"),
    ("overageinuse", "true"),
    ("unifiedstatus", "allowed"),
    ("hascredits", "true"),
    ("creditsunlimited", "true"),
];

/// What a window's gauge may be called.
const GAUGES: &[&str] =
    &["status", "usedpercent", "percentused", "remainingfraction", "remaining", "utilization", "used"];

/// A fraction runs a little past 1 when its window is spent. From here on a utilization is a percentage.
const LEAST_PERCENTAGE: f64 = 2.0;

/// Values that stand side by side, by names that have only their lower-case letters and digits.
pub struct Fields(BTreeMap<String, String>);

impl Fields {
    /// The headers that describe a subscription.
    pub fn of_plan(headers: &Headers) -> Fields {
        let plan = headers.iter().filter(|(name, _)| is_plan_header(name));
        Fields(plan.map(|(name, value)| (bare(name), value.to_ascii_lowercase())).collect())
    }

    /// The fields of the innermost object around the byte `at` of lower-case `text`.
    pub fn around(text: &str, at: usize) -> Fields {
        let start = text[..at].rfind(['{', '}']).unwrap_or(0);
        let end = text[at..].find(['{', '}']).map_or(text.len(), |length| at + length);
        let pairs = text[start..end].split(',').filter_map(|field| field.split_once(':'));
        Fields(pairs.map(|(name, value)| (bare(name), value.trim_matches([' ', '\n', '"', '\'']).into())).collect())
    }

    /// Whether the window whose reset is in the field `name` is what stops requests, if its gauge tells.
    pub fn is_spent(&self, name: &str) -> Option<bool> {
        let name = bare(name);
        let (window, unit) = name.split_once("reset")?;
        [unit, ""].iter().find_map(|unit| GAUGES.iter().find_map(|gauge| self.reads_spent(window, gauge, unit)))
    }

    /// Whether any window stops requests.
    pub fn any_is_spent(&self) -> bool {
        let is_spent = |name: &str, gauge| self.reads_spent(name.strip_suffix(gauge)?, gauge, "");
        self.0.keys().any(|name| GAUGES.iter().any(|gauge| is_spent(name, gauge) == Some(true)))
    }

    /// The time until the last of the spent windows resets. Anthropic's summary of them may name the overage's reset.
    pub fn last_reset(&self, now: Time) -> Option<Millis> {
        let resets = self.0.iter().filter(|(name, _)| self.is_spent(name) == Some(true));
        let delays = resets.filter_map(|(name, value)| {
            let delay = times::field(name, value, now).filter(|delay| delay.ms > Millis::ZERO)?;
            Some((!name.ends_with("unifiedreset"), delay.ms))
        });
        delays.max().map(|(_, ms)| ms)
    }

    fn reads_spent(&self, window: &str, gauge: &str, unit: &str) -> Option<bool> {
        let field = |role: &str| self.0.get(&[window, role, unit].concat());
        let value = field(gauge)?;
        let number = |value: &str| times::number(value).map(|(number, _)| number);
        let is_full = match gauge {
            "status" if ["allowed", "ok"].iter().any(|open| value.starts_with(open)) => false,
            "status" => ["rejected", "exhausted", "exceeded"].iter().any(|it| value.starts_with(it)).then_some(true)?,
            "remaining" | "remainingfraction" => number(value)? == 0.0,
            "used" => number(value)? >= number(field("limit")?)?,
            "utilization" if number(value)? < LEAST_PERCENTAGE => number(value)? >= 1.0,
            _ => number(value)? >= 100.0,
        };
        // Overage that is refused says only that there is none to fall back on.
        Some(is_full && !window.contains("overage") && !self.is_still_served())
    }

    fn is_still_served(&self) -> bool {
        let says = |&(ending, start): &(&str, &str)| {
            self.0.iter().any(|(name, value)| name.ends_with(ending) && value.starts_with(start))
        };
        STILL_SERVED.iter().any(says)
    }
}

/// Whether a header belongs to Anthropic's or Codex's subscriptions.
pub fn is_plan_header(name: &str) -> bool {
    name.contains("-unified-") || name.contains("x-codex-")
}

fn bare(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect()
}
