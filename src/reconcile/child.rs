//! An object that a plan wants to exist.

use std::sync::Arc;

use serde_json::{Value, json, value::RawValue};

use super::{Owner, Reason};
use crate::{
    object::{Key, Meta, Resource, Stored, WatchSpec, raw},
    text,
};

/// A digest of what we applied. It shows a field that we no longer want, which comparing the
/// fields that we do want cannot.
const REVISION: &str = "stowgate.dev/revision";

type Test<T> = Box<dyn Fn(&Stored) -> T + Send + Sync>;

/// Secure random bytes. The runner draws them, so that a plan stays pure and holds no key.
pub type Entropy = [u8; 32];
type Generator = Box<dyn Fn(Entropy) -> Value + Send + Sync>;

pub struct Child {
    pub source: &'static WatchSpec,
    pub key: Key,
    /// The fields that we manage, besides type, name and our labels.
    pub body: Value,
    /// A large part that many children share, and the names of its place.
    shared: Option<(&'static [&'static str], Arc<RawValue>)>,
    adopts: Option<Test<bool>>,
    gate: Option<Test<Result<(), Reason>>>,
    generator: Option<Generator>,
}

impl Child {
    pub fn new(source: &'static WatchSpec, key: Key, body: Value) -> Self {
        Self { source, key, body, shared: None, adopts: None, gate: None, generator: None }
    }

    /// Lets the garbage collector delete it with `parent`. Never for an object that holds data.
    pub fn controlled_by(mut self, resource: &Resource, parent: &Meta) -> Self {
        let references = [parent.owner_reference(resource, true)];
        json_patch::merge(&mut self.body, &json!({"metadata": {"ownerReferences": references}}));
        self
    }

    /// Adds a field that stays text, and is copied only while the child is being sent or compared.
    pub fn with_raw(self, names: &'static [&'static str], value: Arc<RawValue>) -> Self {
        Self { shared: Some((names, value)), ..self }
    }

    /// Takes over an unmarked object of this name if it passes `test`. Without this, one is in
    /// the way.
    pub fn adopting(self, test: impl Fn(&Stored) -> bool + Send + Sync + 'static) -> Self {
        Self { adopts: Some(Box::new(test)), ..self }
    }

    /// Holds the following steps until `gate` passes. It sees the object as our write left it,
    /// so it cannot be fooled by a readiness that speaks of the previous spec.
    pub fn until(self, gate: impl Fn(&Stored) -> Result<(), Reason> + Send + Sync + 'static) -> Self {
        Self { gate: Some(Box::new(gate)), ..self }
    }

    /// Further fields, made up when `Step::Create` runs.
    pub fn generating(self, fields: impl Fn(Entropy) -> Value + Send + Sync + 'static) -> Self {
        Self { generator: Some(Box::new(fields)), ..self }
    }

    /// Whether `existing` was made from this very body.
    pub fn is_revision_of(&self, existing: &Stored) -> bool {
        existing.meta.label(REVISION) == Some(&self.revision())
    }

    /// Whether we made `existing`, and from another body.
    pub fn is_later_revision_of(&self, existing: &Stored) -> bool {
        existing.meta.label(REVISION).is_some_and(|revision| revision != self.revision())
    }

    pub fn check_gate(&self, object: &Stored) -> Result<(), Reason> {
        self.gate.as_ref().map_or(Ok(()), |gate| gate(object))
    }

    /// Refuses to write over `existing` unless it is `owner`'s, or free and fit to adopt.
    pub fn check_claim(&self, owner: &Owner, existing: &Stored) -> Result<(), Reason> {
        let holder = match Owner::marked_on(existing) {
            _ if owner.owns(existing) => return Ok(()),
            None if self.adopts.as_ref().is_some_and(|adopts| adopts(existing)) => return Ok(()),
            None => "was not made by Stowgate".to_owned(),
            // A cluster-scoped object's owner may be in a namespace that the reader cannot see.
            Some(_) if self.key.namespace.is_empty() => format!("belongs to another {}", owner.kind),
            Some(other) => format!("belongs to {other}"),
        };
        Err(Reason::new("NameTaken", format!("{self} {holder}, so it is left alone; {}", owner.way_on())))
    }

    /// The whole object, as it is sent.
    pub fn manifest(&self, owner: &Owner) -> Box<RawValue> {
        let resource = self.source.resource;
        let mut labels = Value::from_iter(owner.labels());
        json_patch::merge(&mut labels, &json!({REVISION: self.revision()}));
        let identity = json!({
            "apiVersion": resource.api_version(),
            "kind": resource.kind,
            "metadata": {
                "name": self.key.name,
                "namespace": Some(&self.key.namespace).filter(|namespace| !namespace.is_empty()),
                "labels": labels,
            },
        });
        let mut manifest = self.body.clone();
        json_patch::merge(&mut manifest, &identity);
        self.with_shared(&manifest)
    }

    /// The whole object, as it is created.
    pub fn first_manifest(&self, owner: &Owner, entropy: Entropy) -> Box<RawValue> {
        let generated = self.generator.iter().map(|generate| raw::of(&generate(entropy)));
        generated.fold(self.manifest(owner), |manifest, fields| raw::overlay(&manifest, &fields))
    }

    pub(super) fn revision(&self) -> String {
        text::digest(self.with_shared(&self.body).get(), 8)
    }

    fn with_shared(&self, body: &Value) -> Box<RawValue> {
        self.shared
            .iter()
            .fold(raw::of(body), |body, (names, value)| raw::overlay(&body, &raw::nested(names, value)))
    }
}

impl std::fmt::Display for Child {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.source.resource.kind, self.key)
    }
}
