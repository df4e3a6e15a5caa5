//! The files by path, and their documents as values.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use parking_lot::Mutex;
use serde_json::Value;

use super::origin::{Origin, Source};
use crate::{
    check::read::{
        input::{File, Input},
        links::Links,
        yaml,
    },
    object::{FieldPath, Segment, has_too_many_values},
    paths::{normal, shared_length},
};

const MOST_SEARCHES: usize = 200;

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
        self.value.get("kind").and_then(Value::as_str).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.metadata("name")
    }

    pub fn namespace(&self) -> &str {
        self.metadata("namespace")
    }

    /// Without a pointer, since each of its steps is allocated.
    fn metadata(&self, field: &str) -> &str {
        self.value.get("metadata").and_then(|it| it.get(field)?.as_str()).unwrap_or_default()
    }

    /// Each name and namespace that it has had, from the first to the current.
    pub fn ids(&self) -> impl Iterator<Item = (&str, &str)> {
        let former = self.origin.former_ids.iter().map(|(name, namespace)| (&**name, &**namespace));
        former.chain([(self.name(), self.namespace())])
    }

    /// Before a step that may rename it.
    pub fn remember_id(&mut self) {
        let id = (self.name().to_owned(), self.namespace().to_owned());
        if self.origin.former_ids.last() != Some(&id) {
            self.origin.former_ids.push(id);
        }
    }

    /// About as many bytes as it takes in memory, over eight.
    pub fn size(&self) -> usize {
        fn size_of(value: &Value) -> usize {
            match value {
                Value::String(text) => 8 + text.len() / 4,
                Value::Array(entries) => 8 + entries.iter().map(size_of).sum::<usize>(),
                Value::Object(fields) => {
                    48 + fields.iter().map(|(name, field)| name.len() / 4 + size_of(field)).sum::<usize>()
                }
                _ => 8,
            }
        }
        size_of(&self.value)
            + self.origin.former_ids.iter().map(|(name, _)| 8 + name.len() / 4).sum::<usize>()
    }

    /// kustomize takes its keys in any letter case.
    fn key_like(&self, key: &str) -> Option<(&String, &Value)> {
        self.value.as_object()?.iter().find(|(own, _)| own.eq_ignore_ascii_case(key))
    }

    pub fn field(&self, key: &str) -> Option<Self> {
        self.at(&[Segment::Name(self.key_like(key)?.0.clone())])
    }

    pub fn text_of(&self, key: &str) -> &str {
        self.key_like(key).and_then(|(_, value)| value.as_str()).unwrap_or_default()
    }

    pub fn list(&self, key: &str) -> Vec<Self> {
        self.field(key).map(|list| list.items()).unwrap_or_default()
    }

    pub fn items(&self) -> Vec<Self> {
        let length = self.value.as_array().map_or(0, Vec::len);
        (0..length).filter_map(|index| self.at(&[Segment::Index(index)])).collect()
    }

    pub fn get(&self, dotted: &str) -> Option<Self> {
        self.at(&FieldPath::from(dotted).0)
    }

    /// A part of it, which remembers where it was written.
    pub fn at(&self, path: &[Segment]) -> Option<Self> {
        let value = value_at(&self.value, path)?;
        (!value.is_null()).then(|| Self {
            value: value.clone(),
            origin: self.origin.project(&[(FieldPath::default(), FieldPath(path.to_vec()))]),
        })
    }

    /// Itself, or the items of a List.
    pub fn unlisted(self) -> Vec<Self> {
        if self.kind().ends_with("List") { self.entries("items") } else { vec![self] }
    }

    pub fn entries(&self, dotted: &str) -> Vec<Self> {
        self.get(dotted).map(|list| list.items()).unwrap_or_default()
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
    links: &'a Links,
    /// By kind and name, what has been searched for.
    found: Mutex<HashMap<(String, String), Vec<Object<'a>>>>,
}

impl<'a> Tree<'a> {
    pub fn of(Input { files, links, .. }: &'a Input) -> Self {
        let files = files.iter().filter(|file| file.is_yaml()).map(|file| (normal(&file.path), file));
        Self { files: files.collect(), links, found: Mutex::default() }
    }

    pub fn files(&self) -> impl Iterator<Item = &'a File> {
        self.files.values().copied()
    }

    pub fn get(&self, path: &Path) -> Option<&'a File> {
        self.files.get(&self.links.resolve(path)).copied()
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
    pub fn in_repository(&self, from: &Path, path: &str) -> Option<PathBuf> {
        let file = normal(from);
        let roots = file.ancestors().skip(1);
        let mut candidates: Vec<_> =
            roots.map(|root| self.links.resolve(&root.join(path.trim_start_matches('/')))).collect();
        candidates.retain(|candidate| self.below(candidate).next().is_some());
        candidates.pop()
    }

    /// The objects of `kind` called `name`: those nearest to what deploys `from`, and then to where it is written.
    pub fn nearest(&self, from: &Origin<'_>, kind: &str, name: &str) -> Vec<Object<'a>> {
        let search = || {
            let finder = memchr::memmem::Finder::new(name);
            let has_name = |text: &str| finder.find(text.as_bytes()).is_some();
            let sources = self.files().filter(|file| has_name(&file.text)).flat_map(sources);
            let sources = sources.filter(|it| it.document.may_be(&[kind]) && has_name(it.document.text));
            sources.filter_map(Object::read).filter(|it| (it.kind(), it.name()) == (kind, name)).collect()
        };
        let mut all = self.found.lock();
        // Each search reads every file.
        if all.len() > MOST_SEARCHES && !all.contains_key(&(kind.into(), name.into())) {
            return Vec::new();
        }
        let found = all.entry((kind.into(), name.into())).or_insert_with(search);
        let places = [&*from.home.path, from.place().0].map(normal);
        let nearness = |object: &Object<'_>| {
            let own = normal(&object.origin.home.path);
            places.each_ref().map(|place| shared_length(&own, place))
        };
        let best = found.iter().map(nearness).max();
        found.iter().filter(|object| Some(nearness(object)) == best).take(8).cloned().collect()
    }
}

pub fn folder_of(file: &File) -> PathBuf {
    normal(file.path.parent().unwrap_or(Path::new("")))
}

pub fn sources(file: &File) -> impl Iterator<Item = Source<'_>> {
    yaml::documents(&file.text).into_iter().map(move |document| Source::whole(file, document))
}

pub fn objects_of<'a>(kinds: &[&str], file: &'a File) -> impl Iterator<Item = Object<'a>> {
    let may_hold = |Source { document, .. }: &Source<'_>| {
        document.may_be(kinds)
            || (document.kind().ends_with("List") && kinds.iter().any(|it| document.text.contains(it)))
    };
    let read = sources(file).filter(may_hold).filter_map(Object::read).flat_map(Object::unlisted);
    read.filter(|object| kinds.contains(&object.kind()))
}

pub fn value_at<'v>(value: &'v Value, path: &[Segment]) -> Option<&'v Value> {
    path.iter().try_fold(value, |value, segment| match segment {
        Segment::Name(name) => value.get(name),
        Segment::Index(index) => value.get(index),
    })
}

pub fn first_in(file: &File) -> Option<Object<'_>> {
    sources(file).find_map(Object::read)
}
