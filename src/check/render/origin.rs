//! Where the fields of an object were written, and how sure we are of the whole.

use std::path::Path;

use crate::{
    check::read::{
        input::File,
        yaml::{Content, Document, Node},
    },
    object::{FieldPath, Segment},
};

/// A part of a document that went into an object.
#[derive(Clone)]
pub struct Source<'a> {
    pub file: &'a File,
    pub document: Document<'a>,
    /// Where the part is in the document.
    pub within: Vec<Segment>,
    /// Where it is in the object.
    pub at: Vec<Segment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Something that we cannot see lies under it, as under a patch. Only what it sets is judged.
    Partial,
    /// Something that we cannot follow may change any of it, so nothing is denied.
    Doubtful,
    /// Something that we cannot see may add to it. Only what it sets can be denied.
    Likely,
    Whole,
}

#[derive(Clone)]
pub struct Origin<'a> {
    /// Each overrides those after it.
    pub sources: Vec<Source<'a>>,
    /// The file that has it deployed, which for a plain manifest is its own.
    pub home: &'a File,
    /// The kustomizations and the deployers that it has passed, from the innermost.
    pub through: Vec<&'a File>,
    /// The names and namespaces that kustomize has changed, from the first.
    pub former_ids: Vec<(String, String)>,
    /// The prefixes and suffixes in its name.
    pub affixes: String,
    /// Nothing would delete it: its deployer does not prune, or the kustomization beside it does not list it.
    pub is_kept: bool,
    /// Nothing tells which other objects it is deployed with.
    pub is_apart: bool,
    pub certainty: Certainty,
    /// The fields whose value we do not know.
    pub unknown: Vec<FieldPath>,
    /// The fields that a variable filled in, whose type is a guess.
    pub substituted: Vec<FieldPath>,
    /// It is read by the rules, but is neither judged nor counted.
    pub is_fact: bool,
}

impl<'a> Source<'a> {
    pub fn whole(file: &'a File, document: Document<'a>) -> Self {
        Self { file, document, within: Vec::new(), at: Vec::new() }
    }

    /// Tells its document from all others.
    pub fn key(&self) -> (&'a Path, usize) {
        (&self.file.path, self.document.start.offset)
    }

    /// As a source of another object, which has at `to` what this one's has at `from`.
    pub fn project(&self, from: &[Segment], to: &[Segment]) -> Option<Self> {
        let (within, at) = match from.strip_prefix(&*self.at) {
            Some(deeper) => ([&self.within, deeper].concat(), to.to_vec()),
            None => (self.within.clone(), [to, self.at.strip_prefix(from)?].concat()),
        };
        Some(Self { within, at, ..*self })
    }

    /// The way to the object's `field` in the document.
    pub fn path_to(&self, field: &[Segment]) -> Option<Vec<Segment>> {
        Some([&self.within, field.strip_prefix(&*self.at)?].concat())
    }

    pub fn with_node<T>(&self, field: &[Segment], look: impl FnOnce(&Node<'a>) -> T) -> Option<T> {
        let (path, root) = (self.path_to(field)?, self.document.parse().ok()??);
        path.iter().try_fold(&root, |node, segment| Some(node.child(segment)?.1)).map(look)
    }

    /// The YAML in the `|` block at `field`, where it stands in the file.
    pub fn embedded(&self, field: &[Segment]) -> Option<Self> {
        if self.within.is_empty() && self.at == field {
            return Some(Self::whole(self.file, self.document));
        }
        let (path, root) = (self.path_to(field)?, self.document.parse().ok()??);
        let (key, node) =
            path.iter().try_fold((root.span, &root), |(_, node), segment| node.child(segment))?;
        let (header, text) = self.file.text.get(key.start.offset..node.span.end)?.split_once('\n')?;
        let start = key.start.after(header).after("\n");
        (matches!(node.content, Content::Text(_)) && header.contains('|'))
            .then(|| Self::whole(self.file, Document { text, start }))
    }
}

impl<'a> Origin<'a> {
    pub fn of(source: Source<'a>) -> Self {
        let (home, sources) = (source.file, vec![source]);
        Self {
            sources,
            home,
            through: Vec::new(),
            former_ids: Vec::new(),
            affixes: String::new(),
            is_kept: false,
            is_apart: false,
            certainty: Certainty::Whole,
            unknown: Vec::new(),
            substituted: Vec::new(),
            is_fact: false,
        }
    }

    /// For an object that has, at the first path of each pair, what this one has at the second.
    pub fn project(&self, pairs: &[(FieldPath, FieldPath)]) -> Self {
        let sources = pairs
            .iter()
            .flat_map(|(to, from)| self.sources.iter().filter_map(|source| source.project(&from.0, &to.0)));
        let moved = |fields: &[FieldPath]| {
            let moved =
                |(to, from): &(FieldPath, FieldPath), field: &FieldPath| match field.0.strip_prefix(&*from.0)
                {
                    Some(rest) => Some(FieldPath([&to.0, rest].concat())),
                    None => from.0.starts_with(&field.0).then(|| to.clone()),
                };
            pairs.iter().flat_map(|pair| fields.iter().filter_map(move |field| moved(pair, field))).collect()
        };
        Self {
            sources: sources.collect(),
            unknown: moved(&self.unknown),
            substituted: moved(&self.substituted),
            through: self.through.clone(),
            former_ids: Vec::new(),
            affixes: String::new(),
            ..*self
        }
    }

    /// Puts `over` on top.
    pub fn cover_with(&mut self, over: &Self) {
        self.sources.splice(0..0, over.sources.iter().cloned());
        self.unknown.extend_from_slice(&over.unknown);
        self.substituted.extend_from_slice(&over.substituted);
    }

    /// The file and the line at which the object begins.
    pub fn place(&self) -> (&'a Path, usize) {
        self.sources
            .last()
            .map_or((&self.home.path, 1), |source| (&source.file.path, source.document.start.line))
    }

    /// Whether a single value is written for `field`.
    pub fn sets(&self, field: &FieldPath) -> bool {
        let is_scalar =
            |node: &Node<'_>| !matches!(node.content, Content::Null | Content::List(_) | Content::Map(_));
        self.sources.iter().any(|source| source.with_node(&field.0, is_scalar) == Some(true))
    }
}
