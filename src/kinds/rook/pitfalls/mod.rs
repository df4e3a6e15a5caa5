//! Fields that Rook accepts, and then ignores or fails on. Each is a row of a table.

mod edits;
mod values;
mod walk;

use std::ops::Deref;

use serde_json::{Value, value::RawValue};
pub use walk::check;

use crate::{
    ceph::{CLUSTERS, lookup, version::ceph_release},
    object::{Meta, Resource, Stored, decode, raw},
    policy::prelude::*,
};

rules! {
    /// A field has no effect as it is written.
    ///
    /// Rook stores it and reports nothing. Examples are a device filter beside a list of devices, an
    /// `encryptedDevice` other than `"true"`, and network selectors without Multus. The message says what Rook reads
    /// instead.
    IGNORED = Warn "rook-value-ignored" on Cluster, reads [&CLUSTERS];

    /// A field has a value on which Rook, Ceph or the API server fails later.
    ///
    /// The object never becomes ready, or a part of it is never made. Examples are a name too long for what Rook
    /// makes of it, a schedule that does not parse, and a feature that the cluster's Ceph lacks.
    FAILS = Warn "rook-value-fails" on Cluster, reads [&CLUSTERS];

    /// A quota is out of all proportion.
    ///
    /// A size without a unit is in bytes, and `m` stands for thousandths, so such a pool or user is full at once. A
    /// quota of ten times the cluster's raw capacity limits nothing.
    QUOTA = Warn "rook-quota-size" on Cluster, reads [&CLUSTERS];

    /// An edit does not reach what exists already, or harms it.
    ///
    /// Rook never removes, shrinks or lays out anew an OSD that it has made, and moves no bucket to another pool.
    /// The warning is harmless where the edit is meant for new OSDs, or is the first step of a removal.
    EDIT = Warn "rook-edit-incomplete";
}

/// One place in a spec, and what a row may look at besides.
struct Place<'a> {
    value: &'a Value,
    parent: &'a RawValue,
    /// It is parsed only for a row that asks.
    spec: &'a dyn Deref<Target = Value>,
    meta: &'a Meta,
    /// The CephCluster of the object's namespace.
    cluster: Option<&'a Stored>,
}

impl Place<'_> {
    fn text(&self) -> &str {
        self.value.as_str().unwrap_or_default()
    }

    fn sibling(&self, field: &str) -> Value {
        raw::get(self.parent, &[field]).and_then(|it| decode("", it).ok()).unwrap_or_default()
    }

    fn beside(&self, field: &str) -> bool {
        is_set(&self.sibling(field))
    }

    /// The values at a dotted path from the spec.
    fn all(&self, path: &str) -> impl Iterator<Item = &Value> {
        let found = steps(path).fold(vec![&**self.spec], |above, step| match step {
            ENTRIES => above.into_iter().filter_map(Value::as_array).flatten().collect(),
            name => above.into_iter().filter_map(|it| it.get(name)).collect(),
        });
        found.into_iter().filter(|it| is_set(it))
    }

    fn has(&self, path: &str) -> bool {
        self.all(path).next().is_some()
    }

    fn runs_ceph_before(&self, major: u32) -> bool {
        let local = self.cluster.filter(|it| !lookup::is_external(it));
        local
            .and_then(|it| ceph_release(&it.text("spec.cephVersion.image")))
            .is_some_and(|it| it.major < major)
    }
}

struct Row<When> {
    rule: &'static Rule,
    resource: &'static Resource,
    /// Dotted from the spec, and apart by spaces. In `a[].b`, `a` is a list. The empty one stands for the name.
    /// One that ends in `?` is looked at even where it is unset.
    paths: &'static str,
    when: When,
    problem: &'static str,
    help: &'static str,
}

/// The step from a list to each of its entries.
const ENTRIES: &str = "[]";

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split_terminator('.')
        .flat_map(|step| match step.strip_suffix(ENTRIES) {
            Some(name) => [Some(name), Some(ENTRIES)],
            None => [Some(step), None],
        })
        .flatten()
}

/// Rook writes zero values back, so they all mean "unset".
fn is_set(value: &Value) -> bool {
    match value {
        Value::Array(entries) => !entries.is_empty(),
        Value::Object(fields) => fields.values().any(is_set),
        other => !(other.is_null() || other == "" || other == false || other == 0),
    }
}

#[cfg(test)]
mod tests;
