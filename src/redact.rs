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
mod tests {
    use super::*;

    #[test]
    fn keys_are_masked_wherever_they_stand() {
        for (text, expected) in [
            ("bad sk-test-abcdefgh.", "bad [redacted]."),
            ("用户sk-abcd1234efgh无效", "用户[redacted]无效"),
            (r"line\nsk-abcd1234efgh", r"line\n[redacted]"),
            ("got 0123456789abcdef0123456789abcdef.AbCdEfGh here", "got [redacted] here"),
            ("Authorization: Basic dXNlcjpwYXNz\nnext", "Authorization: [redacted]\nnext"),
            ("x-api-key: opensesame", "x-api-key: [redacted]"),
            ("sent Bearer abc.def-123", "sent Bearer [redacted]"),
            (r#"{\"x-api-key\":\"my-own-key\"}"#, r#"{\"x-api-key\":\"[redacted]\"}"#),
            ("API key provided: 11111111-2222-3333-4444-555555555555", "API key provided: [redacted]"),
            ("https://example.test/v1?key=abc123xyz&alt=sse", "https://example.test/v1?key=[redacted]&alt=sse"),
            ("https://me:hunter2@example.test/", "https://me:[redacted]@example.test/"),
            ("\x1b sk-abcd1234efgh \x1b[ sk-abcd1234efgh", " [redacted] [ [redacted]"),
            ("令牌：abcd1234 已过期", "令牌：[redacted] 已过期"),
            ("sk-abc\u{200b}d1234\x1b[0mefgh", "[redacted]"),
        ] {
            assert_eq!(redact(text), expected);
        }
    }

    #[test]
    fn the_providers_words_survive() {
        for text in [
            "Token limit exceeded: tokens_per_minute 30000000, the key provided is disabled.\n请稍后再试",
            "GenerateContentInputTokensPerModelPerMinute-FreeTier for claude-sonnet-4-5-20250929",
            "request req_011Cabcdefgh12345678ABCDEFGH, see https://example.test/docs/rate-limits#token-limit",
            "Invalid `signature` in `thinking` block; token exhausted",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn nothing_that_a_terminal_obeys_is_left() {
        let text = "\x1b[2J\x1b[31mred\x1b]0;title\x07 \x1b]8;;http://x\x1b\\link\r\u{9b}1m \u{202e}end\x1bc\x08\x1b";
        assert_eq!(redact(text), "red link end");
    }

    #[test]
    fn an_excerpt_is_one_line_and_never_shows_the_start_of_a_clipped_key() {
        assert_eq!(excerpt(" too\n\tbusy ", 8), "too busy");
        assert_eq!(excerpt("限流了请稍后", 4), "限流了…");
        assert_eq!(excerpt("a sk-abcd1234efgh", 8), "a [reda…");
        assert_eq!(excerpt("busy", 0), "");
    }
}
