//! An object on its way through the defaults.

use std::cell::OnceCell;

use json_patch::Patch;
use serde_json::{Map, Value};

use super::Findings;
use crate::object::{Document, Meta, Path};

/// Untyped, because the mutator runs before schema validation and meets anything. It leaves a
/// value of the wrong type for the validation to report.
pub struct Draft<'a> {
    object: &'a Document<'a>,
    old: Option<&'a Document<'a>>,
    edited: Value,
    original: Option<Value>,
    previous: OnceCell<Value>,
    /// Warnings about defaults that a user might not expect.
    pub findings: Findings,
}

#[derive(Default)]
pub struct Defaulted {
    pub patch: Patch,
    pub findings: Findings,
}

impl<'a> Draft<'a> {
    /// `None` where the spec is too deep or too large to be read, and so must not be touched.
    pub(super) fn new(object: &'a Document<'a>, old: Option<&'a Document<'a>>) -> Option<Self> {
        let edited = editable(object)?;
        Some(Self {
            object,
            old,
            edited,
            original: None,
            previous: OnceCell::new(),
            findings: Findings::default(),
        })
    }

    /// The metadata as it arrived.
    pub fn meta(&self) -> &'a Meta {
        self.object.meta()
    }

    /// The stored version. `None` on create.
    pub fn old(&self) -> Option<&'a Document<'a>> {
        self.old
    }

    pub fn is_create(&self) -> bool {
        self.old.is_none()
    }

    /// The value at `path`, unless that is absent, null or the empty string.
    pub fn get<'p>(&self, path: impl Into<Path<'p>>) -> Option<&Value> {
        lookup(&self.edited, path.into())
    }

    /// Sets `path`, creating its parents. Returns false where a parent is not an object.
    pub fn set<'p>(&mut self, path: impl Into<Path<'p>>, value: impl Into<Value>) -> bool {
        self.original.get_or_insert_with(|| self.edited.clone());
        let mut slot = &mut self.edited;
        for name in path.into().names() {
            if slot.is_null() {
                *slot = Value::Object(Map::new());
            }
            let Some(parent) = slot.as_object_mut() else {
                return false;
            };
            slot = parent.entry(name).or_insert(Value::Null);
        }
        *slot = value.into();
        true
    }

    /// Sets `path` if it is unset. Returns whether it did.
    pub fn fill<'p>(&mut self, path: impl Into<Path<'p>>, value: impl Into<Value>) -> bool {
        let path = path.into();
        self.get(path).is_none() && self.set(path, value)
    }

    /// On an update that drops `path`, puts the stored value back.
    pub fn keep_stored<'p>(&mut self, path: impl Into<Path<'p>>) {
        let path = path.into();
        if self.get(path).is_none() {
            let previous = self.previous.get_or_init(|| self.old.and_then(editable).unwrap_or_default());
            if let Some(value) = lookup(previous, path).cloned() {
                self.set(path, value);
            }
        }
    }

    pub(super) fn finish(self) -> Defaulted {
        let patch = self.original.map(|original| json_patch::diff(&original, &self.edited));
        Defaulted { patch: patch.unwrap_or_default(), findings: self.findings }
    }
}

fn lookup<'v>(root: &'v Value, path: Path<'_>) -> Option<&'v Value> {
    let value = path.names().into_iter().try_fold(root, |parent, name| parent.get(name))?;
    (!value.is_null() && value != "").then_some(value)
}

/// The parts that defaults may touch. Each parent is here exactly if the real object has it, so
/// a patch against this copy applies to the real object too.
fn editable(object: &Document<'_>) -> Option<Value> {
    let mut root = Map::new();
    if let Some(meta) = &object.metadata {
        let mut fields = Map::new();
        for (name, value) in [("name", &meta.name), ("namespace", &meta.namespace)] {
            if !value.is_empty() {
                fields.insert(name.into(), value.as_str().into());
            }
        }
        for (name, map) in [("labels", &meta.labels), ("annotations", &meta.annotations)] {
            if let Some(map) = map {
                fields.insert(name.into(), map.clone().into_iter().collect());
            }
        }
        root.insert("metadata".into(), fields.into());
    }
    if object.spec.is_some() {
        root.insert("spec".into(), object.spec().ok()?);
    }
    Some(root.into())
}
