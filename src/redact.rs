//! Makes a provider's text safe to print.

/// `text` without control characters.
pub fn redact(text: &str) -> String {
    text.chars().filter(|&c| c == '\n' || !c.is_control()).collect()
}

/// `text` redacted, on one line, and clipped to `max_chars`.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    redact(text).replace('\n', " ").chars().take(max_chars).collect()
}
