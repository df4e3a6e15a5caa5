//! From the parser's events to a tree, with aliases and merges expanded within limits.

use std::{borrow::Cow, collections::HashMap};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_saphyr::granit_parser::{self as granit, Event, Marker, Parser, ScalarStyle, StrInput, Tag};

use super::{Content, Document, Field, Node, Position, Span, scalar};
use crate::text;

/// The most that serde_json reads.
const DEEPEST: usize = 127;
/// How many times its own length a document may grow to.
const MOST_EXPANSION: usize = 100;
/// In one document, merged fields included. Each takes over a hundred bytes in the tree.
const MOST_VALUES: usize = 1_000_000;

/// It never quotes the text, which may be a Secret's.
#[derive(Debug)]
pub struct Error {
    pub at: Position,
    pub cause: String,
}

fn fail<T>(at: Position, cause: impl Into<String>) -> Result<T, Error> {
    Err(Error { at, cause: cause.into() })
}

impl<'a> Document<'a> {
    /// `None` where it holds only comments.
    pub fn parse(self) -> Result<Option<Node<'a>>, Error> {
        if self.text.starts_with("---") {
            return fail(self.start, "has text after ---, which kubectl refuses; move it to the next line");
        }
        if let Some(at) = self.text.bytes().position(|byte| byte < b' ' && !matches!(byte, b'\t' | b'\n')) {
            let at = self.start.after(self.text.get(..at).unwrap_or_default());
            return fail(at, "holds a control character; remove it, or save the file as UTF-8");
        }
        let mut options = granit::Options::default();
        options.set_emit_comments(false);
        let events = Parser::new_from_str_with_options(self.text, options);
        let mut builder =
            Builder { document: self, events, anchors: HashMap::new(), size: 0, values: 0, deepest: 0 };
        builder.root().map_err(|error| self.blame(error))
    }

    /// Names the cause where the parser's own words would hide it. It stumbles on that line, or the next.
    fn blame(self, error: Error) -> Error {
        let lines = self.text.lines().zip(self.start.line..);
        let mut near = lines.filter(|(_, line)| (*line..=line + 1).contains(&error.at.line));
        match near.find_map(|(text, line)| Some((usual_suspect(text)?, line))) {
            Some((cause, line)) => Error { at: Position { line, ..error.at }, cause: cause.into() },
            None if self.text.contains("{{") => {
                Error { cause: format!("{}; if this is a template, render it first", error.cause), ..error }
            }
            None => error,
        }
    }
}

fn usual_suspect(line: &str) -> Option<&'static str> {
    if line.contains("{{") || line.contains("{%") {
        Some(
            "looks like an unrendered template; render it first, as in `helm template CHART | stowgate check -`",
        )
    } else if line.starts_with("```") {
        Some("holds a Markdown code fence; remove that line")
    } else if line.contains(":\u{a0}") || line.trim_start_matches(' ').starts_with('\u{a0}') {
        Some("holds a no-break space, which YAML takes for a letter; replace it with a plain space")
    } else {
        None
    }
}

struct Builder<'a> {
    document: Document<'a>,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchored<'a>>,
    /// Of the tree so far, roughly in bytes of JSON.
    size: usize,
    values: usize,
    /// The greatest depth reached within the node that is being built.
    deepest: usize,
}

struct Anchored<'a> {
    node: Node<'a>,
    size: usize,
    height: usize,
}

impl<'a> Builder<'a> {
    fn root(&mut self) -> Result<Option<Node<'a>>, Error> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => return Ok(root),
                (event, _) if !event.is_node() => {}
                (event, span) if root.is_none() => root = Some(self.node(event, span, 0)?),
                (_, span) => {
                    return fail(
                        span.start,
                        "goes on after `...`, where kubectl stops reading; write --- there",
                    );
                }
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Error> {
        match self.events.next_event() {
            Some(Ok((event, span))) => {
                Ok((event, Span { start: self.position(span.start), end: self.position(span.end).offset }))
            }
            Some(Err(error)) => fail(
                self.position(*error.marker()),
                format!("is not valid YAML: {}", text::mask(&error.info())),
            ),
            None => fail(self.document.start, "ends too early"),
        }
    }

    fn position(&self, marker: Marker) -> Position {
        let start = self.document.start;
        Position {
            offset: start.offset + marker.byte_offset().unwrap_or_default(),
            line: start.line + marker.line().saturating_sub(1),
            column: marker.col() + if marker.line() <= 1 { start.column } else { 1 },
        }
    }

    fn node(&mut self, event: Event<'a>, mut span: Span, depth: usize) -> Result<Node<'a>, Error> {
        self.count(1, span)?;
        let (anchor, size_before) = (event.anchor_id(), self.size);
        let deepest_outside = std::mem::replace(&mut self.deepest, depth);
        let content = match event {
            Event::Scalar(text, style, _, tag) => {
                self.grow(text.len() + 1, depth, span)?;
                scalar_of(text, style, tag.as_deref()).or_else(|cause| fail(span.start, cause))?
            }
            Event::SequenceStart(..) => self.list(&mut span, depth + 1)?,
            Event::MappingStart(..) => self.map(&mut span, depth + 1)?,
            other => {
                let Some(anchored) = other.alias_id().and_then(|id| self.anchors.get(&id)) else {
                    return fail(span.start, "has an alias inside its own anchor; write the value out");
                };
                let content = anchored.node.content.clone();
                self.grow(anchored.size, depth + anchored.height, span)?;
                content
            }
        };
        let node = Node { span, content };
        if let Some(id) = anchor {
            let (size, height) = (self.size - size_before, self.deepest - depth);
            self.anchors.insert(id, Anchored { node: node.clone(), size, height });
        }
        self.deepest = self.deepest.max(deepest_outside);
        Ok(node)
    }

    fn grow(&mut self, size: usize, depth: usize, span: Span) -> Result<(), Error> {
        self.size += size;
        self.deepest = self.deepest.max(depth);
        if depth > DEEPEST {
            return fail(span.start, format!("nests more than {DEEPEST} deep; flatten it"));
        }
        if self.size > self.document.text.len().saturating_mul(MOST_EXPANSION) {
            return fail(
                span.start,
                format!("has aliases that make it over {MOST_EXPANSION} times as long; use fewer"),
            );
        }
        Ok(())
    }

    fn count(&mut self, values: usize, span: Span) -> Result<(), Error> {
        self.values += values;
        if self.values > MOST_VALUES {
            return fail(
                span.start,
                format!("holds more than {MOST_VALUES} values in one document; split it"),
            );
        }
        Ok(())
    }

    fn list(&mut self, whole: &mut Span, depth: usize) -> Result<Content<'a>, Error> {
        self.grow(2, depth, *whole)?;
        let mut entries = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, span) => {
                    whole.end = span.end;
                    return Ok(Content::List(entries.into()));
                }
                (event, span) => entries.push(self.node(event, span, depth)?),
            }
        }
    }

    fn map(&mut self, whole: &mut Span, depth: usize) -> Result<Content<'a>, Error> {
        self.grow(2, depth, *whole)?;
        let mut fields = Vec::new();
        loop {
            let (event, key) = self.next()?;
            if matches!(event, Event::MappingEnd) {
                whole.end = key.end;
                return Ok(Content::Map(last_of_each(fields).into()));
            }
            let is_merge = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain)));
            let name = match self.node(event, key, depth)?.content {
                Content::Text(name) => name,
                Content::Bool(name) => name.to_string().into(),
                Content::Number(name) => name.to_string().into(),
                _ => {
                    return fail(key.start, "has a key that is empty, a list or a mapping; put it in quotes");
                }
            };
            let (event, span) = self.next()?;
            let value = self.node(event, span, depth)?;
            if is_merge {
                let mappings = value.entries().iter().chain([&value]);
                self.count(mappings.map(|mapping| mapping.fields().len()).sum(), span)?;
                merge(&value, &mut fields)?;
            } else {
                fields.push(Field { name, key, value, is_repeated: false, is_merged: false });
            }
        }
    }
}

/// In a list the first mapping wins. Unlike in the standard, a merge also beats the keys above it.
fn merge<'a>(value: &Node<'a>, fields: &mut Vec<Field<'a>>) -> Result<(), Error> {
    let is_list = matches!(value.content, Content::List(_));
    for mapping in if is_list { value.entries() } else { std::slice::from_ref(value) }.iter().rev() {
        let Content::Map(merged) = &mapping.content else {
            return fail(
                mapping.span.start,
                "merges something that is not a mapping; give << a mapping's alias",
            );
        };
        fields.extend(merged.iter().map(|field| Field { is_merged: true, ..field.clone() }));
    }
    Ok(())
}

fn last_of_each(mut fields: Vec<Field<'_>>) -> Vec<Field<'_>> {
    fields.sort_by(|left, right| left.name.cmp(&right.name));
    fields.dedup_by(|later, kept| {
        let is_same = later.name == kept.name;
        if is_same {
            later.is_repeated |= !later.is_merged && !kept.is_merged;
            std::mem::swap(later, kept);
        }
        is_same
    });
    fields
}

fn scalar_of<'a>(
    text: Cow<'a, str>,
    style: ScalarStyle,
    tag: Option<&Tag>,
) -> Result<Content<'a>, &'static str> {
    let is_typed = match tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:")) {
        None => style == ScalarStyle::Plain,
        Some(Some(name)) if name == "binary" => {
            let bytes = BASE64_STANDARD.decode(text.replace('\n', ""));
            let bytes = bytes.or(Err("has a !!binary value that is not base64; encode it again"))?;
            return Ok(Content::Text(String::from_utf8_lossy(&bytes).into_owned().into()));
        }
        Some(name) => matches!(name.as_deref(), Some("int" | "float" | "bool" | "null")),
    };
    let typed = if is_typed { scalar::resolve(&text)? } else { None };
    Ok(typed.unwrap_or(Content::Text(text)))
}
