//! A pattern from the user's config.

/// A compiled `messagePattern` or `rules[].match`.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    regex: fancy_regex::Regex,
}

impl Pattern {
    /// Compiles `source`, or says what is wrong with it.
    pub fn new(source: &str) -> Result<Pattern, String> {
        let regex = fancy_regex::Regex::new(&format!("(?i){source}")).map_err(|error| error.to_string())?;
        Ok(Pattern { source: source.to_owned(), regex })
    }

    /// Whether the pattern occurs in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text).unwrap_or(false)
    }

    /// The pattern as the user wrote it.
    pub fn source(&self) -> &str {
        &self.source
    }
}
