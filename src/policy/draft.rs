//! An object on its way through the defaults.

use std::borrow::Cow;

use json_patch::{AddOperation, Patch, PatchOperation, ReplaceOperation, jsonptr::PointerBuf};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json, value::RawValue};

use super::Findings;
use crate::object::{Document, Meta, Path, decode, raw};

/// Untyped, because the mutator runs before schema validation and meets anything. It leaves a
/// value of the wrong type for the validation to report.
pub struct Draft<'a> {
    object: &'a Document<'a>,
    old: Option<&'a Document<'a>>,
    defaulted: Defaulted,
    /// Warnings about defaults that a user might not expect.
    pub findings: Findings,
}

#[derive(Default)]
pub struct Defaulted {
    /// For the API server.
    pub patch: Patch,
    /// The same as a merge patch. Null where nothing changes.
    pub changes: Value,
    pub findings: Findings,
}

impl<'a> Draft<'a> {
    pub(super) fn new(object: &'a Document<'a>, old: Option<&'a Document<'a>>) -> Self {
        Self { object, old, defaulted: Defaulted::default(), findings: Findings::default() }
    }

    /// The metadata as it arrived.
    pub fn meta(&self) -> &'a Meta {
        &self.object.meta
    }

    /// The stored version. `None` on create.
    pub fn old(&self) -> Option<&'a Document<'a>> {
        self.old
    }

    pub fn is_create(&self) -> bool {
        self.old.is_none()
    }

    /// The value at `path`, unless that is absent, null or the empty string.
    pub fn raw<'p>(&self, path: impl Into<Path<'p>>) -> Option<Cow<'a, RawValue>> {
        self.current(&path.into().names()).filter(|value| is_set(value))
    }

    pub fn has<'p>(&self, path: impl Into<Path<'p>>) -> bool {
        self.raw(path).is_some()
    }

    /// Also `None` for a value of another type.
    pub fn get<'p, T: DeserializeOwned>(&self, path: impl Into<Path<'p>>) -> Option<T> {
        decode("", &self.raw(path)?).ok()
    }

    /// Sets `path`, creating its parents. Returns false where a parent is not an object.
    pub fn set<'p>(&mut self, path: impl Into<Path<'p>>, value: impl Into<Value>) -> bool {
        let (names, value) = (path.into().names(), value.into());
        // The patch is for the first name whose value is missing, or else for the last.
        for (parents, rest) in (1..=names.len()).filter_map(|length| names.split_at_checked(length)) {
            let found = self.current(parents);
            match &found {
                Some(found) if rest.is_empty() && found.get() == raw::of(&value).get() => break,
                Some(found) if !rest.is_empty() && raw::is_object(found) => continue,
                Some(found) if !rest.is_empty() && !raw::is_null(found) => return false,
                _ => {}
            }
            json_patch::merge(&mut self.defaulted.changes, &nested(&names, value.clone()));
            let (path, value) = (PointerBuf::from_tokens(parents.iter().copied()), nested(rest, value));
            self.defaulted.patch.0.push(match found {
                Some(_) => PatchOperation::Replace(ReplaceOperation { path, value }),
                None => PatchOperation::Add(AddOperation { path, value }),
            });
            break;
        }
        true
    }

    /// Sets `path` if it is unset. Returns whether it did.
    pub fn fill<'p>(&mut self, path: impl Into<Path<'p>>, value: impl Into<Value>) -> bool {
        let path = path.into();
        !self.has(path) && self.set(path, value)
    }

    /// On an update that drops the string at `path`, puts the stored one back.
    pub fn keep_stored<'p>(&mut self, path: impl Into<Path<'p>>) {
        let path = path.into();
        if !self.has(path)
            && let Some(stored) =
                self.old.and_then(|old| written(old, &path.names())).filter(|value| is_set(value))
            && let Ok(text) = decode::<String>("", &stored)
        {
            self.set(path, text);
        }
    }

    pub(super) fn finish(self) -> Defaulted {
        Defaulted { findings: self.findings, ..self.defaulted }
    }

    fn current(&self, names: &[&str]) -> Option<Cow<'a, RawValue>> {
        let changed = names.iter().try_fold(&self.defaulted.changes, |parent, name| parent.get(name));
        match (written(self.object, names), changed.map(raw::of)) {
            (Some(written), Some(changed)) => Some(Cow::Owned(raw::overlay(&written, &changed))),
            (written, changed) => changed.map(Cow::Owned).or(written),
        }
    }
}

fn is_set(value: &RawValue) -> bool {
    !matches!(value.get(), "null" | r#""""#)
}

fn nested(names: &[&str], value: Value) -> Value {
    names.iter().rev().fold(value, |inner, name| Map::from_iter([(name.to_string(), inner)]).into())
}

/// What `object` has at `names`. Of its metadata, only the parts that defaults may touch.
fn written<'a>(object: &'a Document<'a>, names: &[&str]) -> Option<Cow<'a, RawValue>> {
    let meta = &object.meta;
    let of_meta = match names {
        ["metadata"] => object.has_metadata.then(|| json!({})),
        ["metadata", "labels"] => meta.labels.as_ref().map(|_| json!({})),
        ["metadata", "annotations"] => meta.annotations.as_ref().map(|_| json!({})),
        ["metadata", "labels", key] => meta.label(key).map(Value::from),
        ["metadata", "annotations", key] => meta.annotation(key).map(Value::from),
        ["metadata", "name"] => (!meta.name.is_empty()).then(|| json!(meta.name)),
        ["metadata", "namespace"] => (!meta.namespace.is_empty()).then(|| json!(meta.namespace)),
        [top] => return object.fields().find(|(name, _)| name == top).map(|(_, raw)| Cow::Borrowed(raw)),
        [parents @ .., last] => {
            return raw::fields(object.raw_at(parents)?)?.remove(*last).map(Cow::Borrowed);
        }
        [] => None,
    };
    of_meta.map(|value| Cow::Owned(raw::of(&value)))
}
