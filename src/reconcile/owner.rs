//! The labels that mark an object as ours.
//!
//! Labels, because an owner reference cannot cross namespaces, and would let the garbage
//! collector take what holds data. They go by name, so they survive a restore from backup.

use crate::{
    object::{Meta, Resource, Stored},
    syntax::names,
};

/// Also a label selector for everything that is ours.
pub const OWNED: &str = "stowgate.dev/owner";
const KIND: &str = "stowgate.dev/owner-kind";

#[derive(Clone, Debug)]
pub struct Owner {
    pub kind: &'static str,
    pub id: String,
}

impl Owner {
    pub fn of(resource: &Resource, meta: &Meta) -> Self {
        // A namespace holds no dot, so no two objects share an id.
        let id = names::fit_label(&meta.key().to_string().replace('/', "."));
        Self { kind: resource.kind, id }
    }

    /// The kind as a whole.
    pub fn singleton(resource: &Resource) -> Self {
        Self { kind: resource.kind, id: "cluster".to_owned() }
    }

    /// What to do about an object that is in the way.
    pub fn way_on(&self) -> String {
        format!(
            "delete it if nothing needs it, or hand it over with the labels {KIND}={} {OWNED}={}",
            self.kind, self.id
        )
    }

    pub fn owns(&self, object: &Stored) -> bool {
        self.labels().iter().all(|(key, value)| object.meta.label(key) == Some(value))
    }

    /// Whether `object` is unmarked, or is marked for an owner of this name, of whichever kind.
    pub fn may_concern(&self, object: &Stored) -> bool {
        object.meta.label(KIND).is_none() || object.meta.label(OWNED) == Some(&self.id)
    }

    /// Describes the owner that `object` is marked with, if any.
    pub fn marked_on(object: &Stored) -> Option<String> {
        Some(format!("{} {}", object.meta.label(KIND)?, object.meta.label(OWNED)?))
    }

    pub fn labels(&self) -> [(&'static str, &str); 2] {
        [(KIND, self.kind), (OWNED, &self.id)]
    }
}
