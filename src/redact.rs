//! Makes a provider's text safe to print: no secrets, and nothing that a terminal would obey.

use std::sync::LazyLock;

use regex::{Captures, Regex};

const MASK: &str = "[redacted]";

/// Terminal sequences, raw or still escaped as JSON, then control, invisible and direction-changing characters.
/// A sequence never spans a space here, or a stray one would swallow the letter that marks the next word as a key.
const UNPRINTABLE: &[&str] = &[
    r"((\x1b|\\u001[bB])\[|\x{9b})[0-?]*[!-/]*[@-~]",
    r"(\x1b[\]PX^_]|[\x{90}\x{9d}-\x{9f}])[^\x07\x1b\x{9c}\n]*(\x07|\x1b\\|\x{9c})?",
    r"\x1b([!-/]+[0-Z]|[0-?cDEHM])",
    r"[\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{ad}\x{61c}\x{200b}-\x{200f}\x{2028}-\x{202e}\x{2060}-\x{2069}\x{feff}]",
];

/// In each, the first group stays and the second is the secret.
const LABELLED: &[&str] = &[
    r#"(?i-u:((?:authorization|cookie)[\\"']* ?[:=] ?[\\"']*))([^"'\\\n]+)"#,
    r"(?i-u:(\bbearer +))([A-Za-z0-9._~+/=*-]{8,})",
    concat!(
        r"(?i-u:((?:(?:api[-_])?key|token|secret|password|credential|signature|\bsig)(?: provided| is)?",
        r#"[\\"']*(?: ?[:=])? ?[\\"'`<\[(]*))([A-Za-z0-9._~+/=%*-]{8,})"#,
    ),
    r#"((?:密钥|秘钥|令牌)[ :：]*)([A-Za-z0-9._~+/=*-]{8,})"#,
    r"(://[^/ :@\n]*:)([^/ @\n]+@)",
];

/// How vendors begin their keys.
#[rustfmt::skip]
const KEY_PREFIXES: &[&str] = &[
    "sk-", "sk_", "ak-", "cak-", "ark-", "pk-", "rk-", "tp-", "ms-", "cr_", "gsk_", "csk-", "xai-", "hf_", "fw_", "r8_",
    "tgp_", "cpk_", "pplx-", "nvapi-", "ghp_", "gho_", "ghu_", "ghs_", "github_pat_", "bce-v3", "AIza", "AKIA", "ASIA",
    "ABSK", "ya29.", "eyJ",
];
/// Support asks for these, and they open nothing.
const PUBLIC_PREFIXES: &[&str] = &["req_", "msg_", "chatcmpl-", "org-", "org_", "proj_"];
const SHORTEST_PREFIXED_KEY: usize = 12;
/// A run of letters and digits this long is a key, or an id that cannot be told from one.
const SHORTEST_BARE_KEY: usize = 24;

struct Patterns {
    unprintable: Regex,
    labelled: Vec<Regex>,
    token: Regex,
}

/// `text` with keys and auth headers masked, and terminal escapes and control characters removed.
pub fn redact(text: &str) -> String {
    static PATTERNS: LazyLock<Result<Patterns, regex::Error>> = LazyLock::new(|| {
        Ok(Patterns {
            unprintable: Regex::new(&UNPRINTABLE.join("|"))?,
            labelled: LABELLED.iter().map(|source| Regex::new(source)).collect::<Result<_, _>>()?,
            token: Regex::new(r"(\\[nrt])?([A-Za-z0-9](?:[A-Za-z0-9_.*+-]*[A-Za-z0-9_*-])?)")?,
        })
    });
    let Ok(patterns) = &*PATTERNS else { return MASK.into() };
    // First, so that an invisible character cannot split a key.
    let mut text = patterns.unprintable.replace_all(text, "").into_owned();
    for labelled in &patterns.labelled {
        text = mask(labelled, &text, |label, value| is_assignment(label) || !is_prose(value));
    }
    mask(&patterns.token, &text, |_, token| is_key(token))
}

/// `text` redacted, on one line, and clipped to `max_chars`.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    let line = redact(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().nth(max_chars).is_none() {
        return line;
    }
    line.chars().take(max_chars.saturating_sub(1)).chain(['…']).take(max_chars).collect()
}

fn mask(pattern: &Regex, text: &str, is_secret: impl Fn(&str, &str) -> bool) -> String {
    let replacement = |found: &Captures| {
        let group = |index| found.get(index).map_or("", |group| group.as_str());
        let label = group(1);
        // Without a separator the label is only the start of a word, such as "tokens".
        let is_set_apart = !label.ends_with(|c: char| c.is_ascii_alphabetic()) || label.starts_with('\\');
        if !is_set_apart || !is_secret(label, group(2)) {
            return group(0).to_owned();
        }
        [label, MASK, if group(2).ends_with('@') { "@" } else { "" }].concat()
    };
    pattern.replace_all(text, replacement).into_owned()
}

/// Whether a label is a header, a field or a parameter, and not part of a sentence.
fn is_assignment(label: &str) -> bool {
    label.contains('=') || (label.contains(':') && label.contains(['"', '\'', '-', '_', '/']))
}

/// Whether what follows a word like "token" is just the next word, or a count.
fn is_prose(value: &str) -> bool {
    let word = value.trim_end_matches('.');
    let is_plain =
        word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) || word.bytes().all(|b| b.is_ascii_digit());
    is_plain && word.len() < SHORTEST_BARE_KEY
}

fn is_key(token: &str) -> bool {
    let starts_with_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| token.starts_with(prefix));
    let is_random = |run: &str| {
        let count = |class: fn(&u8) -> bool| run.bytes().filter(class).count();
        let (digits, capitals) = (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase));
        // Long names in camel case have few capitals and a digit at most.
        run.len() >= SHORTEST_BARE_KEY && digits < run.len() && (digits > 1 || capitals * 3 > run.len())
    };
    (starts_with_any(KEY_PREFIXES) && token.len() >= SHORTEST_PREFIXED_KEY)
        || (!starts_with_any(PUBLIC_PREFIXES) && token.split(['-', '_', '.']).any(is_random))
}

#[cfg(test)]
mod tests;
