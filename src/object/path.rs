//! Where in an object a value is.

use std::fmt;

use crate::text;

/// A name is cut to this in a finding, since each finding below it holds a copy.
const LONGEST_NAME: usize = 320;

/// A path under construction. Each step borrows its parent, so rules pass one down without
/// allocating, and pay only when they report.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    parent: Option<&'a Path<'a>>,
    last: Part<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Part<'a> {
    Dotted(&'a str),
    Key(&'a str),
    /// A list entry's position, and its name if it has one.
    Entry(usize, &'a str),
}

impl<'a> Path<'a> {
    /// Starts at the object's root, as in `Path::new("spec.mon.count")`.
    pub const fn new(dotted: &'a str) -> Self {
        Self { parent: None, last: Part::Dotted(dotted) }
    }

    pub const fn annotation(key: &'a str) -> Self {
        const { &Path::new("metadata.annotations") }.key(key)
    }

    pub const fn label(key: &'a str) -> Self {
        const { &Path::new("metadata.labels") }.key(key)
    }

    /// Descends through one or more field names, joined by dots.
    pub const fn field(&'a self, dotted: &'a str) -> Self {
        self.then(Part::Dotted(dotted))
    }

    /// Descends through a map key, which may hold dots of its own.
    pub const fn key(&'a self, key: &'a str) -> Self {
        self.then(Part::Key(key))
    }

    /// Descends to the list entry that is known by `name`, wherever it stands.
    pub const fn entry(&'a self, index: usize, name: &'a str) -> Self {
        self.then(Part::Entry(index, name))
    }

    /// Pairs each entry of the list at this path with its own path.
    pub fn entries<T>(&'a self, list: impl IntoIterator<Item = T>) -> impl Iterator<Item = (Self, T)> {
        self.named_entries(list, |_| "")
    }

    /// Like `entries`, where each has a name. One entry's old fault then excuses no other's new one.
    pub fn named_entries<T>(
        &'a self,
        list: impl IntoIterator<Item = T>,
        name_of: impl Fn(&T) -> &'a str,
    ) -> impl Iterator<Item = (Self, T)> {
        list.into_iter().enumerate().map(move |(index, entry)| (self.entry(index, name_of(&entry)), entry))
    }

    /// The field names and keys on the way, without the indexes.
    pub fn names(&self) -> Vec<&'a str> {
        let mut names = Vec::with_capacity(8);
        self.walk(&mut |part| match part {
            Part::Dotted(dotted) => names.extend(dotted.split('.')),
            Part::Key(key) => names.push(key),
            Part::Entry(..) => {}
        });
        names
    }

    fn walk(&self, visit: &mut impl FnMut(Part<'a>)) {
        if let Some(parent) = self.parent {
            parent.walk(visit);
        }
        visit(self.last);
    }

    const fn then(&'a self, last: Part<'a>) -> Self {
        Self { parent: Some(self), last }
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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Name(String),
    Index(usize),
}

impl FieldPath {
    /// The names that it begins with, up to the first index.
    pub fn leading_names(&self) -> Vec<&str> {
        self.0
            .iter()
            .map_while(|segment| if let Segment::Name(name) = segment { Some(&**name) } else { None })
            .collect()
    }

    /// Replaces the first `length` segments.
    pub fn rebase(&mut self, length: usize, base: &Self) {
        self.0.splice(..length.min(self.0.len()), base.0.iter().cloned());
    }
}

/// What a finding is about.
#[derive(Clone, Debug, Default)]
pub struct Location {
    pub field: FieldPath,
    /// The names of the list entries on the way to the field.
    pub entries: Vec<String>,
}

impl From<Path<'_>> for Location {
    fn from(path: Path<'_>) -> Self {
        let short = |name| text::shorten(name, LONGEST_NAME).into_owned();
        let (mut segments, mut entries) = (Vec::new(), Vec::new());
        path.walk(&mut |part| match part {
            Part::Dotted(dotted) => segments.extend(dotted.split('.').map(short).map(Segment::Name)),
            Part::Key(key) => segments.push(Segment::Name(short(key))),
            Part::Entry(index, name) => {
                segments.push(Segment::Index(index));
                entries.extend((!name.is_empty()).then(|| short(name)));
            }
        });
        Self { field: FieldPath(segments), entries }
    }
}

impl From<FieldPath> for Location {
    fn from(field: FieldPath) -> Self {
        Self { field, entries: Vec::new() }
    }
}

impl From<&str> for Location {
    fn from(dotted: &str) -> Self {
        Path::new(dotted).into()
    }
}

impl From<Path<'_>> for FieldPath {
    fn from(path: Path<'_>) -> Self {
        Location::from(path).field
    }
}

impl From<&str> for FieldPath {
    fn from(dotted: &str) -> Self {
        if dotted.is_empty() { Self::default() } else { Location::from(dotted).field }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Index(index) => write!(f, "[{index}]")?,
                Segment::Name(name) => {
                    let name = text::one_line(text::mask(&text::shorten(name, LONGEST_NAME)));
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
        let node = const { &Path::new("spec.nodes") }.entry(2, "east");
        let labels = node.field("labels");
        let path = labels.key("example.com/a\n");
        let Location { field, entries } = path.into();
        assert_eq!(field.to_string(), r"spec.nodes[2].labels[example.com/a\n]");
        assert_eq!(entries, ["east"]);
        assert_eq!(path.names(), ["spec", "nodes", "labels", "example.com/a\n"]);
    }

    #[test]
    fn no_step_is_dropped_however_deep() {
        fn descend(path: Path<'_>, steps: usize) -> Location {
            if steps == 0 { path.into() } else { descend(path.field("a"), steps - 1) }
        }
        assert_eq!(descend(Path::new("spec"), 40).field.0.len(), 41);
    }
}
