//! Where in an object a value is.

use std::fmt;

use serde_json::Value;

use crate::text;

const DEEPEST: usize = 10;

/// A path under construction. It allocates nothing, so rules pass one down for free and pay only
/// when they report.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    steps: [Step<'a>; DEEPEST],
    len: usize,
}

#[derive(Clone, Copy, Debug)]
enum Step<'a> {
    Dotted(&'a str),
    Key(&'a str),
    Index(usize),
}

impl<'a> Path<'a> {
    /// Starts at the object's root, as in `Path::new("spec.mon.count")`.
    pub const fn new(dotted: &'a str) -> Self {
        Self { steps: [Step::Dotted(dotted); DEEPEST], len: 1 }
    }

    pub fn annotation(key: &'a str) -> Self {
        Self::new("metadata.annotations").key(key)
    }

    /// Descends through one or more field names, joined by dots.
    pub fn field(self, dotted: &'a str) -> Self {
        self.then(Step::Dotted(dotted))
    }

    /// Descends through a map key, which may hold dots of its own.
    pub fn key(self, key: &'a str) -> Self {
        self.then(Step::Key(key))
    }

    pub fn index(self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    /// Pairs each entry of the list at this path with its own path.
    pub fn entries<T>(self, list: impl IntoIterator<Item = T>) -> impl Iterator<Item = (Self, T)> {
        list.into_iter().enumerate().map(move |(index, entry)| (self.index(index), entry))
    }

    /// The field names and keys on the way, without the indexes.
    pub fn names(self) -> impl Iterator<Item = &'a str> {
        self.steps.into_iter().take(self.len).flat_map(|step| {
            let (text, most_names) = match step {
                Step::Dotted(dotted) => (dotted, usize::MAX),
                Step::Key(key) => (key, 1),
                Step::Index(_) => ("", 0),
            };
            text.splitn(most_names, '.')
        })
    }

    /// A path that outgrows its room keeps pointing at the last ancestor that fits.
    fn then(mut self, step: Step<'a>) -> Self {
        if let Some(slot) = self.steps.get_mut(self.len) {
            *slot = step;
            self.len += 1;
        }
        self
    }
}

impl<'a> From<&'a str> for Path<'a> {
    fn from(dotted: &'a str) -> Self {
        Self::new(dotted)
    }
}

/// A finished path, printed as Kubernetes prints it: `spec.nodes[0].labels[example.com/rack]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldPath(pub Vec<Segment>);

impl FieldPath {
    /// Takes the value at this path out of `root`.
    pub fn remove_from(&self, root: &mut Value) -> Option<Value> {
        let (last, parents) = self.0.split_last()?;
        let parent = parents.iter().try_fold(root, |value, segment| match segment {
            Segment::Name(name) => value.get_mut(name),
            Segment::Index(index) => value.get_mut(index),
        })?;
        match (parent, last) {
            (Value::Object(fields), Segment::Name(name)) => fields.remove(name),
            (Value::Array(entries), Segment::Index(index)) if *index < entries.len() => {
                Some(entries.remove(*index))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Name(String),
    Index(usize),
}

impl From<Path<'_>> for FieldPath {
    fn from(path: Path<'_>) -> Self {
        let name = |name: &str| Segment::Name(name.to_owned());
        let mut segments = Vec::new();
        for step in path.steps.into_iter().take(path.len) {
            match step {
                Step::Dotted(dotted) => segments.extend(dotted.split('.').map(name)),
                Step::Key(key) => segments.push(name(key)),
                Step::Index(index) => segments.push(Segment::Index(index)),
            }
        }
        Self(segments)
    }
}

impl From<&str> for FieldPath {
    fn from(dotted: &str) -> Self {
        Path::new(dotted).into()
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Index(index) => write!(f, "[{index}]")?,
                Segment::Name(name) => {
                    let name = text::one_line(text::mask(&text::shorten(name, 320)));
                    if name.is_empty() || !name.chars().all(is_plain) {
                        write!(f, "[{name}]")?;
                    } else {
                        write!(f, "{}{name}", if position == 0 { "" } else { "." })?;
                    }
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_as_kubernetes_does() {
        let path = Path::new("spec.nodes").index(2).field("labels").key("example.com/a\n");
        assert_eq!(FieldPath::from(path).to_string(), r"spec.nodes[2].labels[example.com/a\n]");
        assert_eq!(path.names().collect::<Vec<_>>(), ["spec", "nodes", "labels", "example.com/a\n"]);
    }
}
