//! Reads a time zone from the start of lower-case text.

use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};

/// Each place of the IANA database and its POSIX rule, a line each. `build.rs` writes it.
const PLACES: &str = include_str!(concat!(env!("OUT_DIR"), "/zones.txt"));

/// Other names, and the place that each stands for. `cst` is China's: no provider in the Americas writes it. People
/// write `pst` all year, and reading it as `pdt` in summer costs one early request at worst.
const ALIASES: &[(&str, &[&str])] = &[
    ("etc/utc", &["utc", "gmt", "z"]),
    ("asia/shanghai", &["cst", "北京时间", "beijing", "china", "中国标准时间", "东八区", "sgt", "hkt"]),
    ("asia/tokyo", &["jst", "kst"]),
    ("america/los_angeles", &["pst", "pdt", "pt", "pacific", "太平洋时间"]),
    ("america/new_york", &["est", "edt", "et", "eastern"]),
    ("europe/berlin", &["cet", "cest"]),
    ("europe/london", &["bst"]),
];

/// China's zone.
pub const CHINA: TimeZone = TimeZone::fixed(Offset::constant(8));

/// The zone in `z`, `+08:00`, `+0800 cst`, `(utc+8)`, `pacific time` or `(america/lima)`.
pub fn read(text: &str) -> Option<TimeZone> {
    let text = text.trim_start_matches([' ', '(', '（', '[']);
    let in_name = |c: char| c.is_ascii_alphanumeric() || "/_-+".contains(c);
    let alias = ALIASES.iter().find_map(|(place, names)| {
        let rest = names.iter().find_map(|name| super::times::strip_word(text, name))?;
        Some((*place, rest))
    });
    place(text.split(|c| !in_name(c)).next()?)
        .or_else(|| offset(alias.map_or(text, |(_, rest)| rest)))
        .or_else(|| place(alias?.0))
}

fn place(name: &str) -> Option<TimeZone> {
    let mut lines = name.contains('/').then(|| PLACES.lines())?;
    TimeZone::posix(lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))?).ok()
}

fn offset(text: &str) -> Option<TimeZone> {
    let (sign, digits) =
        [('+', 1), ('-', -1)].into_iter().find_map(|(mark, sign)| Some((sign, text.strip_prefix(mark)?)))?;
    let (parts, _) =
        ["%H:%M", "%H%M", "%H"].iter().find_map(|layout| BrokenDownTime::parse_prefix(layout, digits).ok())?;
    let minutes = i32::from(parts.hour()?) * 60 + i32::from(parts.minute().unwrap_or(0));
    Offset::from_seconds(sign * minutes * 60).ok().map(TimeZone::fixed)
}
