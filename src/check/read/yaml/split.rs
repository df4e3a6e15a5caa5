//! Cuts a file into documents before any is parsed, as kubectl does. A broken one then hides no other.

use serde::de::IgnoredAny;

use super::Position;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Document<'a> {
    pub text: &'a str,
    pub start: Position,
}

impl<'a> Document<'a> {
    /// Takes the first `length` bytes off as a document of their own.
    fn take(&mut self, length: usize) -> Self {
        let (text, rest) = self.text.split_at_checked(length).unwrap_or((self.text, ""));
        let taken = Self { text, start: self.start };
        *self = Self { text: rest, start: self.start.after(text) };
        taken
    }

    /// Its `kind`, if that can be told without parsing it.
    pub fn kind(&self) -> &'a str {
        static LINE: std::sync::LazyLock<memchr::memmem::Finder<'_>> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new("\nkind:"));
        let rest = self
            .text
            .strip_prefix("kind:")
            .or_else(|| self.text.get(LINE.find(self.text.as_bytes())? + "\nkind:".len()..));
        let word = rest
            .and_then(|rest| rest.split(['\n', '#']).next())
            .unwrap_or_default()
            .trim()
            .trim_matches(['"', '\'']);
        if word.bytes().all(|byte| byte.is_ascii_alphanumeric()) { word } else { "" }
    }

    /// In JSON, in flow style or indented, the kind shows only once it is parsed.
    pub fn may_be(&self, kinds: &[&str]) -> bool {
        match self.kind() {
            "" => kinds.iter().any(|kind| self.text.contains(kind)),
            kind => kinds.contains(&kind),
        }
    }

    /// The length of the JSON object that it begins with.
    fn leading_json(&self) -> Option<usize> {
        self.text.trim_start().strip_prefix('{')?;
        let mut values = serde_json::Deserializer::from_str(self.text).into_iter::<IgnoredAny>();
        values.next()?.ok().map(|_| values.byte_offset())
    }
}

/// A separator with anything but a comment after it stays at the head of its document.
pub fn documents(text: &str) -> Vec<Document<'_>> {
    let mut documents = Vec::new();
    let mut file = Document { text, start: Position { offset: 0, line: 1, column: 1 } };
    while !file.text.is_empty() {
        let end = memchr::memmem::find(file.text.as_bytes(), b"\n---").map_or(file.text.len(), |at| at + 1);
        let mut rest = file.take(end);
        let first_line = rest.text.split_inclusive('\n').next().unwrap_or_default();
        let after_dashes = first_line.strip_prefix("---").map(str::trim);
        if after_dashes.is_some_and(|after| after.is_empty() || after.starts_with('#')) {
            rest.take(first_line.len());
        }
        // Files that were joined by `cat` keep their byte order marks.
        if rest.text.starts_with('\u{feff}') {
            rest.take('\u{feff}'.len_utf8());
            rest.start.column = 1;
            if rest.text.starts_with("---") {
                rest.take(rest.text.find('\n').map_or(rest.text.len(), |at| at + 1));
            }
        }
        while let Some(length) = rest.leading_json() {
            documents.push(rest.take(length));
        }
        if !rest.text.trim().is_empty() {
            documents.push(rest);
        }
    }
    documents
}
