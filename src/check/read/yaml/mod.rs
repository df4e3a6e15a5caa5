//! YAML and JSON as kubectl reads them, into a tree that remembers where each value was written.

mod parse;
mod scalar;
mod split;

use std::{borrow::Cow, rc::Rc};

use serde::{Serialize, Serializer};
use serde_json::Number;
pub use split::{Document, documents};

use crate::object::Segment;

/// A place in a file. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub offset: usize,
    pub line: usize,
    pub column: usize,
}

impl Position {
    /// Where `text` ends if it starts here.
    pub fn after(self, text: &str) -> Self {
        let (column, last_line) = text.rsplit_once('\n').map_or((self.column, text), |(_, last)| (1, last));
        Self {
            offset: self.offset + text.len(),
            line: self.line + memchr::memchr_iter(b'\n', text.as_bytes()).count(),
            column: column + last_line.chars().count(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: Position,
    pub end: usize,
}

#[derive(Clone)]
pub struct Node<'a> {
    pub span: Span,
    pub content: Content<'a>,
}

#[derive(Clone)]
pub enum Content<'a> {
    Null,
    Bool(bool),
    Number(Number),
    Text(Cow<'a, str>),
    List(Rc<[Node<'a>]>),
    /// In the order of their names, each name once.
    Map(Rc<[Field<'a>]>),
}

#[derive(Clone)]
pub struct Field<'a> {
    pub name: Cow<'a, str>,
    pub key: Span,
    pub value: Node<'a>,
    /// It replaced an earlier one of the same name, and neither came from a merge.
    pub is_repeated: bool,
    is_merged: bool,
}

impl<'a> Node<'a> {
    pub fn fields(&self) -> &[Field<'a>] {
        if let Content::Map(fields) = &self.content { fields } else { &[] }
    }

    pub fn field(&self, name: &str) -> Option<&Field<'a>> {
        let fields = self.fields();
        fields.get(fields.binary_search_by(|field| (*field.name).cmp(name)).ok()?)
    }

    pub fn entries(&self) -> &[Self] {
        if let Content::List(entries) = &self.content { entries } else { &[] }
    }

    /// The child's key, and the child.
    pub fn child(&self, segment: &Segment) -> Option<(Span, &Self)> {
        match segment {
            Segment::Name(name) => self.field(name).map(|field| (field.key, &field.value)),
            Segment::Index(index) => self.entries().get(*index).map(|entry| (entry.span, entry)),
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        if let Content::Text(text) = &self.field(name)?.value.content { Some(text) } else { None }
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.content {
            Content::Null => serializer.serialize_unit(),
            Content::Bool(value) => value.serialize(serializer),
            Content::Number(value) => value.serialize(serializer),
            Content::Text(value) => value.serialize(serializer),
            Content::List(entries) => serializer.collect_seq(entries.iter()),
            Content::Map(fields) => {
                serializer.collect_map(fields.iter().map(|field| (&field.name, &field.value)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(text: &str) -> Value {
        let read = |document: Document<'_>| match document.parse() {
            Ok(node) => json!(node),
            Err(error) => json!(format!("{}: {}", error.at.line, error.cause)),
        };
        documents(text).into_iter().map(read).collect()
    }

    #[test]
    fn documents_are_cut_where_kubectl_cuts_them() {
        for (text, expected) in [
            ("---\na: 1\n--- # one\n---\n# none\n---#two\na: 2\n...\n", json!([{"a": 1}, null, {"a": 2}])),
            ("a: |\n  ---\n---\n\u{feff}a: 2", json!([{"a": "---\n"}, {"a": 2}])),
            (
                "{\"a\":1}{\"a\":2}\n{\n\t\"a\":3}\n---\n{a: 4}",
                json!([{"a": 1}, {"a": 2}, {"a": 3}, {"a": 4}]),
            ),
            (r#"{"a":"\/\ud83d\ude00"}"#, json!([{"a": "/😀"}])),
        ] {
            assert_eq!(read(text), expected, "{text}");
        }
    }

    #[test]
    fn an_error_names_its_line_and_spares_the_other_documents() {
        let laughs: String = (1..30).map(|n| format!("k{n}: &a{n} [*a{m}, *a{m}]\n", m = n - 1)).collect();
        let deep = |inner| format!("{}{inner}{}", "[".repeat(100), "]".repeat(100));
        for (text, expected) in [
            ("a: b\n c: d".to_owned(), "4: is not valid YAML: "),
            ("a: *earlier".to_owned(), "3: is not valid YAML: "),
            ("a: b\nc: {{ .Values.c }}".to_owned(), "4: looks like an unrendered template; "),
            ("{{- if .Values.c }}\na: b\n{{- end }}".to_owned(), "3: looks like an unrendered template; "),
            ("```yaml\na: b".to_owned(), "3: holds a Markdown code fence"),
            ("a:\u{a0}b\nc: d".to_owned(), "3: holds a no-break space"),
            ("--- {a: b}".to_owned(), "3: has text after ---"),
            ("a: b\n...\nc: d".to_owned(), "5: goes on after"),
            ("a: b\nc: \u{1b}[2J".to_owned(), "4: holds a control character"),
            ("a: -.inf".to_owned(), "3: has a number that JSON cannot hold"),
            ("~: a".to_owned(), "3: has a key that is"),
            ("<<: a".to_owned(), "3: merges something"),
            ("[".repeat(200) + &"]".repeat(200), "3: nests more than 127 deep"),
            (format!("a: &a {}\nb: {}", deep(""), deep("*a")), "4: nests more than 127 deep"),
            (format!("k0: &a0 x\n{laughs}"), "16: has aliases that"),
        ] {
            let documents = read(&format!("&earlier 1\n---\n{text}\n---\n2"));
            assert!(documents[1].as_str().is_some_and(|error| error.starts_with(expected)), "{documents}");
            assert_eq!([&documents[0], &documents[2]], [1, 2]);
        }
    }
}
