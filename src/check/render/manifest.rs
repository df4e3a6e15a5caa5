//! An object from files that Stowgate judges or reads.

use std::{collections::HashSet, sync::Arc};

use serde_json::{Value, json, value::RawValue};

use super::{origin::Origin, tree::value_at, unknown};
use crate::{
    check::{read::yaml::Node, schema},
    kinds::{
        chart::{RookVersion, upgrade::Footprint},
        rook::upgrade::Upgrade,
    },
    object::{FieldPath, Resource, Segment, Stored, has_too_many_values, raw},
    policy::{
        Findings,
        general::{FIELD_REPEATED, FIELD_TYPE},
    },
};

/// The most that the webhook takes.
const LARGEST_MIB: usize = 7;

pub struct Manifest<'a> {
    pub resource: &'static Resource,
    pub origin: Origin<'a>,
    /// The whole object. As text it takes a fraction of a tree's memory.
    json: Box<RawValue>,
    pub stored: Arc<Stored>,
    /// What is wrong with how it is written, which reading it has smoothed over.
    pub faults: Findings,
    /// For a CephCluster that the chart renders from values that are all in sight.
    pub release: Option<Box<Installed>>,
    /// For the settings that Rook's own chart renders, that chart's version.
    pub operator_chart: Option<RookVersion>,
    /// Where its old version was under another Rook.
    pub upgrade: Option<Box<Upgrade>>,
}

/// A release of Rook's cluster chart.
pub struct Installed {
    /// Of what declares it.
    pub name: String,
    pub footprint: Footprint,
    /// Only because of the chart's defaults, which nothing out of sight can override.
    pub takes_every_disk: bool,
    /// `storage: {}` looks like no disks.
    pub has_empty_storage: bool,
    /// Taking it out of the files has Flux uninstall a Ceph.
    pub is_pruned: bool,
}

impl<'a> Manifest<'a> {
    /// `node` is what was written, for an object that nothing has been laid over.
    pub fn new(
        resource: &'static Resource,
        mut json: Box<RawValue>,
        node: Option<&Node<'_>>,
        mut origin: Origin<'a>,
    ) -> Result<Self, String> {
        if json.get().len() > LARGEST_MIB << 20 {
            return Err(format!(
                "holds an object of over {LARGEST_MIB} MiB, which no API server takes; split it"
            ));
        }
        let metadata = raw::get(&json, &["metadata"])
            .map_or(Ok(Value::Null), |it| crate::object::decode("metadata", it));
        let metadata =
            metadata.map_err(|error| format!("has metadata that cannot be read: {}", error.cause))?;
        let mut faults =
            if metadata.is_null() { Findings::default() } else { schema::metadata_faults(&metadata) };
        let mut unusable: Vec<_> =
            faults.iter().filter(|f| f.rule.id == FIELD_TYPE.id).map(|f| f.field.clone()).collect();
        if !resource.namespaced && metadata.get("namespace").is_some() {
            unusable.push("metadata.namespace".into());
        }
        node.into_iter().for_each(|node| find_repeats(node, &mut Vec::new(), &mut faults));
        // SOPS takes its own key away, and a provider's templates are the very thing to judge.
        unusable.extend(raw::get(&json, &["sops"]).map(|_| "sops".into()));
        if resource.kind != "StorageProvider"
            && unknown::may_hold_unknown(json.get())
            && !has_too_many_values(json.get())
        {
            let mut value = serde_json::from_str(json.get()).unwrap_or_default();
            origin.unknown.extend(unknown::unknown_in(&mut value));
        }

        for field in unusable.iter().rev() {
            json = raw::without(&json, &field.0).unwrap_or(json);
        }
        // An API server gives every object metadata, and the defaults count on it.
        if !metadata.is_object() {
            json = raw::overlay(&json, &raw::of(&json!({"metadata": {}})));
        }
        let stored = serde_json::from_str(json.get()).map_err(|error| {
            format!("has metadata that cannot be read: {}", crate::object::explain(&error))
        })?;
        Ok(Self {
            resource,
            origin,
            json,
            stored: Arc::new(stored),
            faults,
            release: None,
            operator_chart: None,
            upgrade: None,
        })
    }

    /// `None` for an object too large to be held as a tree.
    pub fn value(&self) -> Option<Value> {
        serde_json::from_str(Some(self.json.get()).filter(|json| !has_too_many_values(json))?).ok()
    }

    /// The names with a variable in the storage's selection. `None` if anything else there is unknown.
    pub fn unknown_names(&self) -> Option<HashSet<String>> {
        let value = self.value().unwrap_or_default();
        let of_storage =
            self.origin.unknown.iter().filter(|it| {
                it.leading_names().iter().zip(["spec", "storage"]).all(|(own, name)| *own == name)
            });
        let text = |field: &FieldPath| {
            let name = value_at(&value, &field.0).and_then(Value::as_str).filter(|it| {
                *it != unknown::STAND_IN && field.0.last() == Some(&Segment::Name("name".into()))
            });
            name.map(str::to_owned)
        };
        of_storage.map(text).collect()
    }

    pub fn merge(&mut self, changes: &Value) {
        if !changes.is_null() {
            self.json = raw::overlay(&self.json, &raw::of(changes));
            self.stored = Arc::new(self.stored.merged(changes));
        }
    }

    /// A file may leave its namespace to whoever applies it.
    pub fn assume_namespace_of(&mut self, candidate: &Stored) {
        if self.stored.meta.namespace.is_empty() {
            self.set_metadata("namespace", &candidate.meta.namespace);
        }
    }

    /// An empty value changes nothing.
    pub fn set_metadata(&mut self, field: &str, value: &str) {
        if !value.is_empty() {
            self.merge(&json!({"metadata": {field: value}}));
        }
    }

    pub fn into_json(self) -> String {
        self.json.get().to_owned()
    }
}

fn find_repeats<'n>(node: &'n Node<'_>, path: &mut Vec<Result<&'n str, usize>>, faults: &mut Findings) {
    let fields = node.fields().iter().map(|field| (Ok(&*field.name), &field.value, field.is_repeated));
    let entries = node.entries().iter().enumerate().map(|(index, entry)| (Err(index), entry, false));
    for (step, child, is_repeated) in fields.chain(entries) {
        path.push(step);
        if is_repeated {
            let segments =
                path.iter().map(|step| step.map_or_else(Segment::Index, |name| Segment::Name(name.into())));
            let message = "is set more than once, and only this value counts; remove the others";
            faults.add(&FIELD_REPEATED, FieldPath(segments.collect()), message);
        }
        find_repeats(child, path, faults);
        path.pop();
    }
}
