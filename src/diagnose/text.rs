//! Turns a response into text to search. Nothing is parsed as JSON: bodies arrive cut off, behind a prefix, as a
//! Python repr, or escaped inside another gateway's body, and one flat pass reads them all at any depth.

use super::Response;

/// Bytes read of the message, and of the body. Real errors stay under 8 KB.
pub const SCAN_LIMIT: usize = 32 * 1024;

/// Begins a link's line in [`words`]. A link names a help page and not the fault, so most wordings exclude it.
pub const LINK: &str = "://";

/// Begins the line of a field that is meant for machines, such as `type` or `code`.
pub const FIELD: &str = "=";

/// Field names are dropped, since `"daily_limit": 100` says nothing about what failed. These give their value its
/// meaning, and stay.
const KEPT_FIELD_ENDINGS: &[&str] = &["code", "status", "type", "reason", "param", "quotavalue", "quota_limit_value"];
/// Fields that echo the request. They follow the complaint, and a conversation may say anything, so reading stops.
const ECHO_FIELDS: &[&str] = &["input", "messages", "prompt", "instructions", "failed_generation", "flagged_input"];
/// How the names of fields end whose values are names too: of a parameter, a tool or a model.
const NAMING_FIELD_ENDINGS: &[&str] = &["param", "parameter", "field", "loc", "path", "tool", "function", "model"];
/// A quoted word after one of these is the provider's own term for what failed.
const LABELS: &[&str] = &["limit", "metric", "quota", "code", "type", "reason", "status", "error", "message"];
const LONGEST_NAME: usize = 64;
/// A word this long with several digits is an identifier, whose letters could spell anything.
const SHORTEST_IDENTIFIER: usize = 12;

/// The body with its escapes undone, or without one the message. Adapters shorten the body, and pi-ai even rewrites
/// every 429 from Codex as a usage limit.
pub fn decode(response: &Response) -> String {
    let raw = clip(response.spoken_body().unwrap_or(response.message));
    let mut text = String::with_capacity(raw.len());
    unescape(without_page(raw), &mut text);
    text
}

/// The status that an adapter put before the body: `429 …`, `429: …` or `… API error (429): …`.
pub fn leading_status(message: &str) -> Option<u16> {
    let message = clip(message).trim_start();
    let bracketed = || message.split_once("): ").filter(|(name, _)| !name.contains('{'))?.0.rsplit_once('(');
    error_status(message).or_else(|| error_status(bracketed()?.1))
}

/// The first status that `words` names as one.
pub fn named_status(words: &str) -> Option<u16> {
    [" code ", " status ", " http "]
        .iter()
        .find_map(|label| words.match_indices(label).find_map(|(at, _)| error_status(&words[at + label.len()..])))
}

fn error_status(text: &str) -> Option<u16> {
    let (digits, rest) = text.split_at_checked(3)?;
    let continues =
        matches!(rest.as_bytes(), [b'.' | b',' | b'-', next, ..] | [next, ..] if next.is_ascii_alphanumeric());
    digits.parse().ok().filter(|status| (400..600).contains(status) && !continues)
}

fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(SCAN_LIMIT)]
}

/// An HTML page's title. The rest is boilerplate that guesses at causes, overload among them.
fn without_page(text: &str) -> &str {
    match text.split_once("<title>") {
        Some((before, rest)) if !before.contains("{\"") => rest.split('<').next().unwrap_or(rest),
        _ => text,
    }
}

/// Undoes JSON's escapes, however many times they were applied.
fn unescape(mut text: &str, out: &mut String) {
    while let Some((plain, rest)) = text.split_once('\\') {
        out.push_str(plain);
        text = rest.trim_start_matches('\\');
        let (decoded, length) = match text.as_bytes().first() {
            Some(b'n') => ('\n', 1),
            Some(b'r' | b't') => (' ', 1),
            Some(b'u') => match text.get(1..5).and_then(|hex| u32::from_str_radix(hex, 16).ok()) {
                Some(unit) => (char::from_u32(unit).unwrap_or(' '), 5),
                None => continue,
            },
            _ => continue,
        };
        out.push(decoded);
        text = &text[length..];
    }
    out.push_str(text);
}

/// `text` as lower-case words with a space on each side, one sentence, field or link to a line.
/// `RateLimitExceeded`, `rate_limit_exceeded` and `Rate limit exceeded.` all come out alike. A quoted name, which
/// could be anything that a user chose, comes out in upper case.
pub fn words(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + text.len() / 4);
    out.push(' ');
    let mut rest = text;
    let mut in_link = false;
    let mut name_ends = 0;
    while let Some(first) = rest.chars().next() {
        let (at, start) = (text.len() - rest.len(), out.len());
        let mut length = first.len_utf8();
        match first {
            'a'..='z' | 'A'..='Z' | '0'..='9' => {
                if rest.starts_with("https://") || rest.starts_with("http://") {
                    in_link = true;
                    end_line(&mut out);
                    out.push_str(LINK);
                }
                length = word_length(rest.as_bytes());
                // A model's suffix, as in `sonnet-4-thinking`, says nothing about thinking blocks.
                if !(text[..at].ends_with('-') && rest[..length].eq_ignore_ascii_case("thinking")) {
                    push_word(&rest[..length], &mut out);
                }
                if at < name_ends {
                    out[start..].make_ascii_uppercase();
                }
            }
            '(' if is_trailing_code(&rest[1..]) => push_word("code", &mut out),
            ' ' | '"' | '\'' | '\n' if in_link => {
                in_link = false;
                end_line(&mut out);
            }
            '"' | '\'' | '`' if at >= name_ends => match field_name(&rest[1..], first) {
                Some(name) if ECHO_FIELDS.contains(&name) => break,
                Some(name) if ends_with_any(name, KEPT_FIELD_ENDINGS) => {
                    end_line(&mut out);
                    out.push_str(FIELD);
                }
                Some(name) => {
                    end_line(&mut out);
                    length += name.len() + 1;
                }
                None => {
                    name_ends = quoted_name(&text[..at], &rest[1..], first).map_or(0, |name| at + name.len() + 2);
                    end_word(&mut out);
                }
            },
            '.' | '?' if !rest[1..].starts_with(' ') => end_word(&mut out),
            '.' | '?' | '!' | ';' | '\n' | '{' | '}' | '。' | '？' | '！' | '；' => end_line(&mut out),
            '\u{4e00}'..='\u{9fff}' => out.push(first),
            _ => end_word(&mut out),
        }
        rest = &rest[length..];
    }
    end_word(&mut out);
    out
}

fn end_word(out: &mut String) {
    if !out.ends_with(' ') {
        out.push(' ');
    }
}

fn end_line(out: &mut String) {
    end_word(out);
    if !out.ends_with("\n ") {
        out.push_str("\n ");
    }
}

/// The length of the letters and digits that `text` starts with. `1.5` and `20,000` are one word each.
fn word_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        match text[length - 1..] {
            [_, next, ..] if next.is_ascii_alphanumeric() => length += 1,
            [b'0'..=b'9', b'.', b'0'..=b'9', ..] => length += 2,
            [b'0'..=b'9', b',', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', ..] => length += 2,
            _ => return length,
        }
    }
}

fn push_word(word: &str, out: &mut String) {
    end_word(out);
    let bytes = word.as_bytes();
    let is_identifier = bytes.len() >= SHORTEST_IDENTIFIER
        && bytes.iter().filter(|byte| byte.is_ascii_digit()).count() > 1
        && bytes.iter().any(u8::is_ascii_alphabetic);
    if is_identifier {
        return out.push_str("id ");
    }
    for (at, &byte) in bytes.iter().enumerate() {
        let starts_part = byte.is_ascii_uppercase()
            && at > 0
            && (bytes[at - 1].is_ascii_lowercase() || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase));
        if starts_part {
            out.push(' ');
        }
        if byte != b',' {
            out.push(char::from(byte.to_ascii_lowercase()));
        }
    }
    out.push(' ');
}

/// The name in `name":`, given the text after an opening quote.
fn field_name(text: &str, quote: char) -> Option<&str> {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-@".contains(byte);
    let (name, rest) = text.split_at(text.bytes().take(LONGEST_NAME).take_while(in_name).count());
    let rest = rest.strip_prefix(quote)?;
    (!name.is_empty() && (rest.starts_with(':') || rest.starts_with(" :"))).then_some(name)
}

/// The name in `'name'`, given the text before and after an opening quote. A field's value is not one, as a rule.
fn quoted_name<'a>(before: &str, text: &'a str, quote: char) -> Option<&'a str> {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.[]/:$".contains(byte);
    let (name, rest) = text.split_at(text.bytes().take(LONGEST_NAME).take_while(in_name).count());
    if name.is_empty() || name == ":" || !rest.starts_with(quote) {
        return None;
    }
    let label = before.trim_end_matches([' ', ':', '=', '[']);
    let is_name = match label.strip_suffix(['"', '\'']).filter(|_| before[label.len()..].contains(':')) {
        Some(field) => ends_with_any(field, NAMING_FIELD_ENDINGS),
        None => !label.is_empty() && !ends_with_any(label, LABELS),
    };
    is_name.then_some(name)
}

/// Whether `text`, which follows a bracket, ends a message with a business code as MiniMax does: `conn limit (1041)`.
fn is_trailing_code(text: &str) -> bool {
    let Some((digits, rest)) = text.split_at_checked(4) else { return false };
    let ends = |rest: &str| rest.is_empty() || rest.starts_with(['"', '\'', '\n']) || rest.starts_with(" (");
    digits.bytes().all(|byte| byte.is_ascii_digit()) && rest.strip_prefix(')').is_some_and(ends)
}

fn ends_with_any(name: &str, endings: &[&str]) -> bool {
    let ends_with =
        |ending: &str| name.get(name.len().checked_sub(ending.len())?..).map(|it| it.eq_ignore_ascii_case(ending));
    endings.iter().any(|ending| ends_with(ending) == Some(true))
}
