//! Reads values as people type them, and names the key when it cannot.

use serde_json::Value;

use crate::redact::excerpt;
use crate::time::Millis;

/// The most JSON that one row may hold.
const MAX_BYTES: usize = 256 * 1024;
/// The most entries in one list or section.
const MAX_ENTRIES: usize = 256;
/// How much of a bad key or value a message quotes.
const QUOTED_CHARS: usize = 60;
/// JavaScript's largest safe integer.
const MAX_NUMBER: f64 = 9_007_199_254_740_991.0;

/// Why the config was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError(pub String);

impl std::fmt::Display for ConfigError {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for ConfigError {}

pub(super) type Read<T> = Result<T, ConfigError>;

pub(super) fn parse(json: &str) -> Read<Value> {
    if json.len() > MAX_BYTES {
        return Err(ConfigError(format!("config: expected at most {MAX_BYTES} bytes, found {}", json.len())));
    }
    serde_json::from_str(json).map_err(|error| ConfigError(format!("config: {error}")))
}

/// Editors leave spaces, carriage returns and byte-order marks around words.
fn tidy(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// A value, and the path that leads to it.
#[derive(Clone)]
pub(super) struct Field {
    path: String,
    value: Value,
}

impl Field {
    pub fn new(path: &str, value: &Value) -> Field {
        Field { path: path.to_owned(), value: value.clone() }
    }

    pub fn error(&self, problem: &str) -> ConfigError {
        ConfigError(format!("{}: {problem}", self.path))
    }

    pub fn expected(&self, what: &str) -> ConfigError {
        self.error(&format!("expected {what}, found {}", excerpt(&self.value.to_string(), QUOTED_CHARS)))
    }

    /// A key with nothing after it.
    pub fn is_blank(&self) -> bool {
        self.value.is_null() || self.value.as_str().is_some_and(|text| tidy(text).is_empty())
    }

    /// A scalar, exactly as typed.
    pub fn text(&self) -> Read<String> {
        match &self.value {
            Value::String(text) => Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(self.value.to_string()),
            _ => Err(self.expected("text")),
        }
    }

    pub fn word(&self) -> Read<String> {
        Ok(tidy(&self.text()?).to_owned())
    }

    pub fn number(&self, what: &str, allowed: impl Fn(f64) -> bool) -> Read<f64> {
        let number = self.word().ok().and_then(|word| word.parse::<f64>().ok());
        number.filter(|&n| (0.0..=MAX_NUMBER).contains(&n) && allowed(n)).ok_or_else(|| self.expected(what))
    }

    pub fn millis(&self) -> Read<Millis> {
        Ok(Millis::from_f64(self.number("a number of milliseconds, 0 or more", |_| true)?.ceil()))
    }

    pub fn count(&self) -> Read<u32> {
        Ok(self.number("a whole number, 0 or more", |n| n.fract() == 0.0)? as u32)
    }

    pub fn ratio(&self) -> Read<f64> {
        self.number("a number from 0 to 1", |n| n <= 1.0)
    }

    pub fn flag(&self) -> Read<bool> {
        match self.word().map(|word| word.to_lowercase()).as_deref() {
            Ok("true" | "yes" | "on") => Ok(true),
            Ok("false" | "no" | "off") => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    /// One of the named options, in any letter case and with any separator.
    pub fn choice<T: Copy>(&self, options: &[(&str, T)]) -> Read<T> {
        let plain = |word: &str| word.to_lowercase().replace(['-', '_', ' '], "");
        let typed = plain(&self.word().unwrap_or_default());
        options.iter().find(|(name, _)| plain(name) == typed).map(|&(_, option)| option).ok_or_else(|| {
            let names: Vec<_> = options.iter().map(|&(name, _)| name).collect();
            self.expected(&format!("one of {}", names.join(", ")))
        })
    }

    /// A list, or one value in place of a list. Blank items are skipped.
    pub fn items(&self) -> Read<Vec<Field>> {
        let Value::Array(items) = &self.value else { return Ok(vec![self.clone()]) };
        self.bound(items.len())?;
        let fields = items.iter().enumerate().map(|(i, item)| Field::new(&format!("{}[{i}]", self.path), item));
        Ok(fields.filter(|field| !field.is_blank()).collect())
    }

    /// A list of single words, which may also be typed on one line with commas between them.
    pub fn words(&self) -> Read<Vec<Field>> {
        let mut words = Vec::new();
        for item in self.items()? {
            let line = item.text()?;
            let parts = line.split([',', '，', '、']).map(|part| Field::new(&item.path, &tidy(part).into()));
            words.extend(parts.filter(|part| !part.is_blank()));
            self.bound(words.len())?;
        }
        Ok(words)
    }

    /// A section's entries, whatever their keys. Keys that differ only in letter case are refused.
    pub fn entries(&self) -> Read<Vec<(String, Field)>> {
        let entries = match &self.value {
            Value::Object(entries) => entries,
            Value::Array(items) if items.is_empty() => return Ok(Vec::new()),
            _ if self.is_blank() => return Ok(Vec::new()),
            _ => return Err(self.expected("a section of keys and values")),
        };
        self.bound(entries.len())?;
        let mut fields: Vec<(String, Field)> = Vec::new();
        for (key, value) in entries {
            let field = Field::new(&format!("{}.{}", self.path, excerpt(tidy(key), QUOTED_CHARS)), value);
            let key = tidy(key).to_lowercase();
            if fields.iter().any(|(seen, _)| *seen == key) {
                return Err(field.error("set twice, in different letter case"));
            }
            fields.push((key, field));
        }
        Ok(fields)
    }

    /// A section that may hold only `keys`, in any letter case.
    pub fn section(&self, keys: &[&'static str]) -> Read<Section> {
        let named = |(typed, field): (String, Field)| match keys.iter().find(|key| key.eq_ignore_ascii_case(&typed)) {
            Some(&key) => Ok((key, field)),
            None => Err(field.error(&format!(
                "unknown key; the nearest valid key is {} (expected one of {})",
                nearest(&typed, keys),
                keys.join(", ")
            ))),
        };
        Ok(Section(self.entries()?.into_iter().map(named).collect::<Read<_>>()?))
    }

    fn bound(&self, entries: usize) -> Read<()> {
        if entries > MAX_ENTRIES {
            return Err(self.error(&format!("expected at most {MAX_ENTRIES} entries, found {entries}")));
        }
        Ok(())
    }
}

fn nearest(typed: &str, keys: &[&'static str]) -> &'static str {
    let typed: String = typed.chars().take(QUOTED_CHARS).collect();
    let likeness = |key: &str| strsim::jaro_winkler(&typed, &key.to_lowercase());
    keys.iter().copied().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

/// The fields of a section, by their proper keys.
#[derive(Default)]
pub(super) struct Section(Vec<(&'static str, Field)>);

impl Section {
    /// The field, even if blank.
    pub fn mention(&self, key: &str) -> Option<&Field> {
        self.0.iter().find(|(name, _)| *name == key).map(|(_, field)| field)
    }

    /// The field, unless it is missing or blank.
    pub fn field(&self, key: &str) -> Option<&Field> {
        self.mention(key).filter(|field| !field.is_blank())
    }

    pub fn get<T>(&self, key: &str, read: impl Fn(&Field) -> Read<T>) -> Read<Option<T>> {
        self.field(key).map(read).transpose()
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|(_, field)| field.is_blank())
    }
}

/// Reads a setting that several places may give. The first that does wins, with a warning if another differs.
pub(super) fn first_of<T: PartialEq>(places: &[Option<&Field>], read: impl Fn(&Field) -> Read<T>) -> Read<Option<T>> {
    let mut given = places.iter().flatten();
    let Some(winner) = given.next() else { return Ok(None) };
    let value = read(winner)?;
    for other in given {
        if read(other)? != value {
            tracing::warn!("{} overrides {}, which differs", winner.path, other.path);
        }
    }
    Ok(Some(value))
}
