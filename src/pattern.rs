//! A pattern from the user's config. It has JavaScript's syntax and meaning under the `i` flag, so it is translated
//! for Rust's engines: `regex` runs it in linear time if it can, and `fancy-regex` within a budget if it cannot.

use std::iter::Peekable;
use std::str::Chars;
use std::sync::OnceLock;

/// The longest pattern, in characters.
pub const LONGEST_PATTERN: usize = 1000;
/// Bytes of a text that are searched.
pub const SEARCHED_BYTES: usize = 8 * 1024;
/// Bounds the cost of each byte searched, which counted repeats multiply.
const COMPILED_BYTES: usize = 256 * 1024;
/// Enough to try a few branches at every position of the longest text. Past it the pattern does not match.
const MOST_BACKTRACKS: usize = 100_000;

const DIGIT: &str = "0-9";
const WORD: &str = "0-9a-zA-Z_";
const SPACE: &str = r"\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}";
const LINE_BREAK: &str = r"\n\r\x{2028}\x{2029}";
const EVERYTHING: &str = r"\x00-\x{10ffff}";

/// A compiled `messagePattern` or `rules[].match`.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    engine: OnceLock<Option<Engine>>,
}

#[derive(Clone, Debug)]
enum Engine {
    Linear(regex::Regex),
    Backtracking(Box<fancy_regex::Regex>),
}

impl Engine {
    fn compile(source: &str) -> Result<Engine, String> {
        Ok(match regex::RegexBuilder::new(&translate(source, false)?).size_limit(COMPILED_BYTES).build() {
            Ok(regex) => Engine::Linear(regex),
            Err(regex::Error::CompiledTooBig(_)) => return Err("its repeats are too large".into()),
            Err(_) => fancy_regex::RegexBuilder::new(&translate(source, true)?)
                .backtrack_limit(MOST_BACKTRACKS)
                .delegate_size_limit(COMPILED_BYTES)
                .build()
                .map(|regex| Engine::Backtracking(Box::new(regex)))
                .map_err(|error| match error {
                    // Its position is in the translation, and would mislead.
                    fancy_regex::Error::ParseError(_, cause) => cause.to_string(),
                    other => other.to_string(),
                })?,
        })
    }
}

impl Pattern {
    /// Compiles `source`, or says what is wrong with it.
    pub fn new(source: &str) -> Result<Pattern, String> {
        if source.chars().nth(LONGEST_PATTERN).is_some() {
            return Err(format!("it is longer than {LONGEST_PATTERN} characters"));
        }
        Ok(Pattern { source: source.to_owned(), engine: Some(Engine::compile(source)?).into() })
    }

    /// A pattern known to be valid, compiled on first use: in WebAssembly that would take half of activation's time.
    pub fn built_in(source: &'static str) -> Pattern {
        Pattern { source: source.to_owned(), engine: OnceLock::new() }
    }

    /// Whether the pattern occurs in the first [`SEARCHED_BYTES`] of `text`.
    pub fn is_match(&self, text: &str) -> bool {
        let text = &text[..text.floor_char_boundary(SEARCHED_BYTES)];
        self.engine.get_or_init(|| Engine::compile(&self.source).ok()).as_ref().is_some_and(|engine| match engine {
            Engine::Linear(regex) => regex.is_match(text),
            Engine::Backtracking(regex) => regex.is_match(text).unwrap_or(false),
        })
    }

    /// The pattern as the user wrote it.
    pub fn source(&self) -> &str {
        &self.source
    }
}

type Source<'a> = Peekable<Chars<'a>>;

/// What an escape or a member of a class stands for.
enum Atom {
    Char(char),
    Class(String),
}

impl Atom {
    fn written(self) -> String {
        match self {
            Atom::Char(c) => regex::escape(c.encode_utf8(&mut [0; 4])),
            Atom::Class(class) => class,
        }
    }
}

/// Rewrites what the two dialects read differently: escapes, classes, `.` and literal braces.
fn translate(source: &str, backtracking: bool) -> Result<String, String> {
    let mut out = String::from("(?i)");
    let mut rest = source.chars().peekable();
    while let Some(c) = rest.next() {
        match c {
            '\\' => match rest.next_if(|next| matches!(next, 'b' | 'B' | 'k' | '1'..='9')) {
                Some(edge @ ('b' | 'B')) => out += &word_edge(edge, backtracking),
                Some(reference) => out.extend(['\\', reference]),
                None => out += &escape(&mut rest)?.written(),
            },
            '[' => out += &class(&mut rest)?,
            '.' => out += &format!("[^{LINE_BREAK}]"),
            '{' if !starts_count(rest.clone()) => out += r"\{",
            _ => out.push(c),
        }
    }
    Ok(out)
}

/// `\b` or `\B`, for which only ASCII makes words.
fn word_edge(edge: char, backtracking: bool) -> String {
    if !backtracking {
        return format!(r"(?-u:\{edge})");
    }
    let (after_word, after_other) = if edge == 'b' { ('!', '=') } else { ('=', '!') };
    format!("(?:(?<=[{WORD}])(?{after_word}[{WORD}])|(?<![{WORD}])(?{after_other}[{WORD}]))")
}

/// Whether the text after a `{` makes it a repeat count.
fn starts_count(mut rest: Source) -> bool {
    let mut digits = || std::iter::from_fn(|| rest.next_if(char::is_ascii_digit)).count();
    digits() > 0 && {
        rest.next_if_eq(&',');
        rest.find(|c| !c.is_ascii_digit()) == Some('}')
    }
}

/// Reads what follows a backslash.
fn escape(rest: &mut Source) -> Result<Atom, String> {
    let letter = rest.next().ok_or("it ends with a backslash")?;
    let set = |members: &str| Atom::Class(format!("[{}{members}]", if letter.is_uppercase() { "^" } else { "" }));
    Ok(Atom::Char(match letter {
        'd' | 'D' => return Ok(set(DIGIT)),
        'w' | 'W' => return Ok(set(WORD)),
        's' | 'S' => return Ok(set(SPACE)),
        'p' | 'P' if rest.peek() == Some(&'{') => return Err(r"\p{…} needs a flag that is not set".into()),
        '0' => '\0',
        'b' => '\u{8}',
        't' => '\t',
        'n' => '\n',
        'v' => '\u{b}',
        'f' => '\u{c}',
        'r' => '\r',
        'c' => rest.next_if(char::is_ascii_alphabetic).map_or(letter, |control| char::from(control as u8 % 32)),
        'x' => code_unit(rest, 2).and_then(|unit| char::from_u32(unit.into())).unwrap_or(letter),
        'u' => code_point(rest).unwrap_or(letter),
        other => other,
    }))
}

/// The character after `\u`, which may take a second `\u` to complete.
fn code_point(rest: &mut Source) -> Option<char> {
    let first = code_unit(rest, 4)?;
    let second = std::iter::once_with(|| {
        rest.next_if_eq(&'\\').and_then(|_| rest.next_if_eq(&'u')).and_then(|_| code_unit(rest, 4)).unwrap_or(0)
    });
    Some(char::decode_utf16(std::iter::once(first).chain(second)).next()?.unwrap_or(char::REPLACEMENT_CHARACTER))
}

fn code_unit(rest: &mut Source, digits: usize) -> Option<u16> {
    let hex: String = rest.clone().take(digits).filter(char::is_ascii_hexdigit).collect();
    let unit = u16::from_str_radix(&hex, 16).ok().filter(|_| hex.len() == digits)?;
    rest.nth(digits - 1);
    Some(unit)
}

/// Reads what follows a `[`. In JavaScript a class holds no classes or operators, and may be empty.
fn class(rest: &mut Source) -> Result<String, String> {
    let negated = rest.next_if_eq(&'^').is_some();
    let member = |rest: &mut Source| match rest.next().ok_or("a [ is never closed")? {
        '\\' => escape(rest),
        c => Ok(Atom::Char(c)),
    };
    let mut members = String::new();
    while rest.next_if_eq(&']').is_none() {
        let low = member(rest)?;
        if rest.clone().nth(1) == Some(']') || rest.next_if_eq(&'-').is_none() {
            members += &low.written();
            continue;
        }
        let high = member(rest)?;
        let dash = match (&low, &high) {
            (Atom::Char(low), Atom::Char(high)) if low > high => return Err(format!("{low}-{high} is out of order")),
            (Atom::Char(_), Atom::Char(_)) => "-",
            _ => r"\-",
        };
        members += &[&low.written(), dash, &high.written()].concat();
    }
    let (negated, members) = if members.is_empty() { (!negated, EVERYTHING) } else { (negated, &*members) };
    Ok(format!("[{}{members}]", if negated { "^" } else { "" }))
}

#[cfg(test)]
mod tests;
