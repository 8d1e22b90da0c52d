//! Turns a response into text to search. Nothing is parsed as JSON: bodies arrive cut off, behind a prefix, as a
//! Python repr, or escaped inside another gateway's body, and one flat pass reads them all at any depth.

use super::Response;

/// Bytes read of the message, and of the body. Real errors stay under 8 KB.
pub const SCAN_LIMIT: usize = 32 * 1024;

/// Begins a link's line in [`words`]. A link names a help page and not the fault, so most wordings exclude it.
pub const LINK: &str = "://";

/// Field names are dropped, since `"daily_limit": 100` says nothing about what failed. These give their value its
/// meaning, and stay.
const KEPT_FIELD_ENDINGS: &[&str] = &["code", "status", "type", "reason", "quotavalue", "quota_limit_value"];
/// Fields that echo the request. They follow the complaint, and a conversation may say anything, so reading stops.
const ECHO_FIELDS: &[&str] = &["input", "messages", "prompt", "instructions", "failed_generation", "flagged_input"];
const LONGEST_FIELD_NAME: usize = 64;
/// A word this long with several digits is an identifier, whose letters could spell anything.
const SHORTEST_IDENTIFIER: usize = 12;

/// The message and the body with their escapes undone.
pub fn decode(response: &Response) -> String {
    let message = clip(response.message);
    let body = clip(response.body.unwrap_or_default());
    let mut text = String::with_capacity(message.len() + body.len() + 1);
    let payload = message.find('{').map_or(message, |start| &message[start..]);
    if !body.contains(payload) {
        unescape(without_page(message), &mut text);
        text.push('\n');
    }
    unescape(without_page(body), &mut text);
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
/// `RateLimitExceeded`, `rate_limit_exceeded` and `Rate limit exceeded.` all come out alike.
pub fn words(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + text.len() / 4);
    out.push(' ');
    let mut rest = text;
    let mut in_link = false;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        match first {
            'a'..='z' | 'A'..='Z' | '0'..='9' => {
                if rest.starts_with("https://") || rest.starts_with("http://") {
                    in_link = true;
                    end_line(&mut out);
                    out.push_str(LINK);
                }
                length = word_length(rest.as_bytes());
                push_word(&rest[..length], &mut out);
            }
            ' ' | '"' | '\'' | '\n' if in_link => {
                in_link = false;
                end_line(&mut out);
            }
            '"' | '\'' => match field_name(&rest[1..], first) {
                Some(name) if ECHO_FIELDS.contains(&name) => break,
                Some(name) => {
                    end_line(&mut out);
                    length += if is_kept(name) { 0 } else { name.len() + 1 };
                }
                None => end_word(&mut out),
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
    let (name, rest) = text.split_at(text.bytes().take(LONGEST_FIELD_NAME).take_while(in_name).count());
    let rest = rest.strip_prefix(quote)?;
    (!name.is_empty() && (rest.starts_with(':') || rest.starts_with(" :"))).then_some(name)
}

fn is_kept(name: &str) -> bool {
    KEPT_FIELD_ENDINGS.iter().any(|ending| {
        name.len().checked_sub(ending.len()).is_some_and(|start| name[start..].eq_ignore_ascii_case(ending))
    })
}
