//! The files by path, and their documents as values.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::origin::{Origin, Source};
use crate::{
    check::read::{input::File, yaml},
    object::{FieldPath, Segment, has_too_many_values},
    paths::{normal, shared_length},
};

/// An object, or a set of values, on its way through kustomize, Flux and Helm.
#[derive(Clone)]
pub struct Object<'a> {
    pub value: Value,
    pub origin: Origin<'a>,
}

impl<'a> Object<'a> {
    pub fn read(source: Source<'a>) -> Option<Self> {
        let value = serde_json::to_value(source.document.parse().ok()??)
            .ok()
            .filter(|_| !has_too_many_values(source.document.text))?;
        Some(Self { value, origin: Origin::of(source) })
    }

    /// The string at a JSON pointer, or the empty one.
    pub fn text(&self, pointer: &str) -> &str {
        self.value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn kind(&self) -> &str {
        self.text("/kind")
    }

    pub fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    pub fn get(&self, dotted: &str) -> Option<Self> {
        self.at(&FieldPath::from(dotted).0)
    }

    /// A part of it, which remembers where it was written.
    pub fn at(&self, path: &[Segment]) -> Option<Self> {
        let step = |value: &'_ Value, segment: &Segment| match segment {
            Segment::Name(name) => value.get(name).cloned(),
            Segment::Index(index) => value.get(index).cloned(),
        };
        let (first, rest) = path.split_first()?;
        let value =
            rest.iter().try_fold(step(&self.value, first)?, |value, segment| step(&value, segment))?;
        (!value.is_null()).then(|| Self {
            value,
            origin: self.origin.project(&[(FieldPath::default(), FieldPath(path.to_vec()))]),
        })
    }

    pub fn entries(&self, dotted: &str) -> Vec<Self> {
        let Some(list) = self.get(dotted) else { return Vec::new() };
        (0..list.value.as_array().map_or(0, Vec::len))
            .filter_map(|index| list.at(&[Segment::Index(index)]))
            .collect()
    }

    pub fn texts(&self, pointer: &str) -> impl Iterator<Item = &str> {
        self.value.pointer(pointer).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    /// The YAML documents that this string holds.
    pub fn parsed(&self) -> Vec<Self> {
        let text = self.value.as_str().unwrap_or_default();
        let documents = yaml::documents(text);
        // One document in a `|` block can be pointed into. Otherwise we point at the string.
        let block = self
            .origin
            .sources
            .iter()
            .find_map(|source| source.embedded(&[]))
            .filter(|_| documents.len() == 1);
        let sources = block.map_or_else(|| self.origin.sources.clone(), |block| vec![block]);
        let values =
            documents.into_iter().filter_map(|document| serde_json::to_value(document.parse().ok()??).ok());
        values
            .map(|value| Self {
                value,
                origin: Origin { sources: sources.clone(), unknown: Vec::new(), ..self.origin.clone() },
            })
            .collect()
    }
}

pub struct Tree<'a> {
    files: BTreeMap<PathBuf, &'a File>,
}

impl<'a> Tree<'a> {
    pub fn of(files: &'a [File]) -> Self {
        Self {
            files: files
                .iter()
                .filter(|file| file.is_yaml())
                .map(|file| (normal(&file.path), file))
                .collect(),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &'a File> {
        self.files.values().copied()
    }

    pub fn get(&self, path: &Path) -> Option<&'a File> {
        self.files.get(&normal(path)).copied()
    }

    /// The file at `relative`, seen from the folder of `from`.
    pub fn beside(&self, from: &File, relative: &str) -> Option<&'a File> {
        self.get(&folder_of(from).join(relative))
    }

    pub fn below<'t>(&'t self, folder: &'t Path) -> impl Iterator<Item = (&'t PathBuf, &'a File)> {
        self.files
            .range(folder.to_owned()..)
            .take_while(move |(path, _)| path.starts_with(folder))
            .map(|(path, file)| (path, *file))
    }

    /// A path that counts from the root of the repository, which is some folder above `from`.
    pub fn in_repository(&self, from: &File, path: &str) -> Option<PathBuf> {
        let folder = folder_of(from);
        let mut candidates: Vec<_> =
            folder.ancestors().map(|root| normal(&root.join(path.trim_start_matches('/')))).collect();
        candidates.retain(|candidate| self.below(candidate).next().is_some());
        candidates.pop()
    }

    /// The objects of `kind` called `name`, of those that are nearest to `from`.
    pub fn nearest(&self, from: &File, kind: &str, name: &str) -> Vec<Object<'a>> {
        let finder = memchr::memmem::Finder::new(name);
        let has_name = |text: &str| finder.find(text.as_bytes()).is_some();
        let files = self.files().filter(|file| has_name(&file.text));
        let sources = files
            .flat_map(sources)
            .filter(|source| source.document.may_be(&[kind]) && has_name(source.document.text));
        let mut found: Vec<_> =
            sources.filter_map(Object::read).filter(|it| (it.kind(), it.name()) == (kind, name)).collect();
        let nearness =
            |object: &Object<'_>| shared_length(&normal(&object.origin.home.path), &normal(&from.path));
        let best = found.iter().map(nearness).max();
        found.retain(|object| Some(nearness(object)) == best);
        found
    }
}

pub fn folder_of(file: &File) -> PathBuf {
    normal(file.path.parent().unwrap_or(Path::new("")))
}

pub fn sources(file: &File) -> impl Iterator<Item = Source<'_>> {
    yaml::documents(&file.text).into_iter().map(move |document| Source::whole(file, document))
}

pub fn objects_of<'a>(kinds: &[&str], file: &'a File) -> impl Iterator<Item = Object<'a>> {
    let read = sources(file).filter(|source| source.document.may_be(kinds)).filter_map(Object::read);
    read.filter(|object| kinds.contains(&object.kind()))
}

pub fn first_in(file: &File) -> Option<Object<'_>> {
    sources(file).find_map(Object::read)
}
