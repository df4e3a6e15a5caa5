//! The rights that a write takes, besides the right to make it.

use super::Rule;
use crate::{
    object::{Path, Resource},
    text::{Message, fix},
};

pub struct Access {
    pub rule: &'static Rule,
    pub field: Path<'static>,
    /// What the write would bring about.
    pub effect: String,
    pub rights: Vec<Right>,
}

pub struct Right {
    pub verb: &'static str,
    pub resource: &'static Resource,
    /// Empty for the cluster as a whole.
    pub namespace: String,
    /// Empty for any object.
    pub name: &'static str,
}

impl Right {
    pub fn to_create(resource: &'static Resource, namespace: &str) -> Self {
        Self { verb: "create", resource, namespace: namespace.to_owned(), name: "" }
    }
}

impl Access {
    pub fn refusal(&self, lacking: &[&Right]) -> Message {
        let describe = |alike: &[&Right]| {
            let Right { verb, namespace, .. } = alike.first()?;
            let named = |right: &&Right| format!("{} {}", right.resource, right.name).trim_end().to_owned();
            let place = if namespace.is_empty() { "the cluster" } else { namespace };
            Some(format!("{verb} {} in {place}", Vec::from_iter(alike.iter().map(named)).join(", ")))
        };
        let groups = lacking.chunk_by(|one, next| (one.verb, &one.namespace) == (next.verb, &next.namespace));
        fix(
            format!(
                "{}, and you may not {}",
                self.effect,
                Vec::from_iter(groups.filter_map(describe)).join(", nor ")
            ),
            "ask an administrator to apply it, or to grant you that",
        )
    }
}
