//! Users' text in our messages: bounded, on one line, and free of credentials.

use std::{
    borrow::Cow,
    fmt::{self, Display},
};

const LONGEST_QUOTE: usize = 100;
const LONGEST_LIST: usize = 5;
/// A cephx key, the shortest credential that we meet, has 38 base64 digits.
const SHORTEST_CREDENTIAL: usize = 38;

/// What is wrong, and how to put it right.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message {
    pub problem: String,
    pub help: Option<String>,
    /// The line that it speaks of, in a string that holds a document of its own.
    pub line: Option<usize>,
    /// The values that it follows from, besides that of its own field. They are never shown.
    pub premises: Vec<String>,
}

pub fn fix(problem: impl Into<String>, help: impl Into<String>) -> Message {
    Message { help: Some(help.into()), ..Message::from(problem.into()) }
}

/// For a deletion that waits because `unread` would tell `what`.
pub fn cannot_tell(unread: impl Display, what: &str) -> Message {
    fix(format!("Stowgate cannot read {unread}, and so cannot tell {what}"), "try again, or see its log")
}

impl Message {
    /// Puts `context` in front of the problem.
    pub fn after(self, context: impl Display) -> Self {
        Self { problem: format!("{context}{}", self.problem), ..self }
    }

    pub fn given<T: Into<String>>(mut self, premises: impl IntoIterator<Item = T>) -> Self {
        self.premises.extend(premises.into_iter().map(Into::into));
        self
    }

    pub fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self.after(format_args!("line {line}: ")) }
    }

    pub fn map(self, edit: impl Fn(&str) -> String) -> Self {
        Self { problem: edit(&self.problem), help: self.help.as_deref().map(edit), ..self }
    }
}

impl From<String> for Message {
    fn from(problem: String) -> Self {
        Self { problem, help: None, line: None, premises: Vec::new() }
    }
}

impl From<&str> for Message {
    fn from(problem: &str) -> Self {
        problem.to_owned().into()
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem)?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

/// A user's value in double quotes, fit to stand in a message.
pub fn quote(value: &str) -> String {
    format!("{:?}", shorten(&mask(&shorten(value, 4 * LONGEST_QUOTE)), LONGEST_QUOTE))
}

/// Cuts `text` to at most `limit` bytes, the ellipsis included.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let (kept, _) = text.split_at(text.floor_char_boundary(limit.saturating_sub(3)));
    format!("{kept}...").into()
}

/// Hides whatever looks like a ticket or a key, since people paste them into the wrong field.
pub fn mask(text: &str) -> String {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=');
    let mut masked = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c| !is_base64(c)) {
        let (run, separator) = piece.split_at(piece.trim_end_matches(|c| !is_base64(c)).len());
        masked.push_str(if looks_random(run) { "***" } else { run });
        masked.push_str(separator);
    }
    masked
}

/// Half of base64's letters are capitals; in camelCase names and paths, few are.
fn looks_random(run: &str) -> bool {
    let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
    run.len() >= SHORTEST_CREDENTIAL && capitals * 5 > run.len()
}

/// Whether `c` could forge a log line, drive a terminal or reorder the text around it.
pub fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes what [`is_unsafe`].
pub fn one_line(text: String) -> String {
    if !text.contains(is_unsafe) {
        return text;
    }
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// The first few of `items`, then how many more there are.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let first: Vec<_> = items.by_ref().take(LONGEST_LIST).map(|item| item.to_string()).collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// The rest of a list of what is not so, after its first. Empty for none.
pub fn nor(others: impl IntoIterator<Item = impl Display>) -> String {
    Some(list(others)).filter(|it| !it.is_empty()).map(|it| format!(", nor {it}")).unwrap_or_default()
}

/// `1 day`, `3 days`.
pub fn count(number: u64, noun: &str) -> String {
    let plural = if noun.ends_with(['s', 'S']) { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { plural })
}

/// The candidate that `word` is most likely a misspelling of. The first one wins a tie.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = shorten(word, LONGEST_QUOTE).to_lowercase();
    let tolerance = (word.len() / 4).clamp(1, 3);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// A spelling suggestion for `word`, or else `advice`.
pub fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>, advice: &str) -> String {
    closest(word, candidates)
        .map_or_else(|| advice.to_owned(), |meant| format!("did you mean {}?", quote(meant)))
}

/// The rows of a table that a script under `scripts/tables` has written.
pub fn table(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.lines().skip(1)
}

/// In the words of a spec that does not decode, and like them without the value.
pub fn mistyped(expected: &str, value: &serde_json::Value) -> Message {
    use serde_json::Value;
    match value {
        Value::Bool(_) | Value::Number(_) if expected.starts_with("a string") => {
            fix(format!("must be {expected}"), "put the value in quotes")
        }
        Value::Bool(_) | Value::Number(_) => format!("must be {expected}").into(),
        Value::Null => format!("must be {expected}, not empty").into(),
        Value::String(_) => format!("must be {expected}, not a string").into(),
        Value::Array(_) => format!("must be {expected}, not a list").into(),
        Value::Object(_) => format!("must be {expected}, not an object").into(),
    }
}

/// A digest in hex that is the same in every release, so it may be stored.
pub fn digest(text: &str, bytes: usize) -> String {
    let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, text.as_bytes());
    digest.as_ref().iter().take(bytes).map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_stay_short_and_on_one_line() {
        assert_eq!(quote("a\n\u{1b}[2J\"b"), r#""a\n\u{1b}[2J\"b""#);
        assert_eq!(quote(&"é".repeat(500)), format!("\"{}...\"", "é".repeat(48)));
    }

    #[test]
    fn credentials_are_masked_and_long_names_are_not() {
        assert_eq!(mask("key = AQCthi5cZicBABAAIo+6fedJ7TSzOKoAw6Ivmg==;"), "key = ***;");
        for plain in [
            "requiredDuringSchedulingIgnoredDuringExecution",
            "sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
            "/var/lib/rook/clusters/production/east/monitors é",
        ] {
            assert_eq!(mask(plain), plain);
        }
    }

    #[test]
    fn long_lists_are_counted() {
        assert_eq!(list(1..=5), "1, 2, 3, 4, 5");
        assert_eq!(list(1..=7), "1, 2, 3, 4, 5 and 2 more");
    }

    #[test]
    fn only_near_misses_get_a_suggestion() {
        assert_eq!(closest("imgae", ["name", "image"]), Some("image"));
        assert_eq!(closest("colour", ["name", "image"]), None);
    }

    #[test]
    fn the_digest_is_sha256() {
        assert_eq!(digest("test", 4), "9f86d081");
    }

    #[test]
    fn bidirectional_and_line_separator_characters_are_escaped() {
        let (text, escaped) = ("é\u{202e}\u{2066}\u{2028}", r"é\u{202e}\u{2066}\u{2028}");
        assert_eq!([one_line(text.into()), quote(text)], [escaped.to_owned(), format!("\"{escaped}\"")]);
    }
}
