//! Fields that Rook accepts, and then ignores or fails on. Each is a row of a table.

mod edits;
mod values;

use std::cell::LazyCell;

use serde_json::Value;

use crate::{
    ceph::{CLUSTER, CLUSTERS, lookup, version::ceph_release},
    object::{FieldPath, Meta, Resource, Segment, Stored, raw},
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
    parent: &'a Value,
    spec: &'a Value,
    meta: &'a Meta,
    /// The CephCluster of the object's namespace.
    cluster: Option<&'a Stored>,
}

impl Place<'_> {
    fn text(&self) -> &str {
        self.value.as_str().unwrap_or_default()
    }

    fn beside(&self, field: &str) -> bool {
        self.parent.get(field).is_some_and(is_set)
    }

    /// The values at a dotted path from the spec.
    fn all(&self, path: &str) -> impl Iterator<Item = &Value> {
        places(self.spec, path).into_iter().map(|it| it.value).filter(|it| is_set(it))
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
    paths: &'static str,
    when: When,
    problem: &'static str,
    help: &'static str,
}

struct Found<'a> {
    field: Vec<Segment>,
    /// The names of the list entries on the way.
    entries: Vec<&'a str>,
    value: &'a Value,
    parent: &'a Value,
}

/// Rook writes zero values back, so they all mean "unset".
fn is_set(value: &Value) -> bool {
    match value {
        Value::Array(entries) => !entries.is_empty(),
        Value::Object(fields) => fields.values().any(is_set),
        other => !(other.is_null() || other == "" || other == false || other == 0),
    }
}

/// An absent field is found as null, and an absent list has no entries.
fn places<'a>(spec: &'a Value, path: &str) -> Vec<Found<'a>> {
    let mut found = vec![Found {
        field: vec![Segment::Name("spec".into())],
        entries: Vec::new(),
        value: spec,
        parent: spec,
    }];
    for step in path.split_terminator('.') {
        let name = step.trim_end_matches("[]");
        let below = |above: Found<'a>| {
            let field = [above.field, vec![Segment::Name(name.into())]].concat();
            let value = above.value.get(name).unwrap_or(&Value::Null);
            if name == step {
                return vec![Found { field, entries: above.entries, value, parent: above.value }];
            }
            let entry = |(index, entry): (usize, &'a Value)| {
                let name = entry.get("name").or(entry.pointer("/metadata/name")).and_then(Value::as_str);
                let entries = [&above.entries[..], &[name.unwrap_or_default()]].concat();
                Found {
                    field: [field.clone(), vec![Segment::Index(index)]].concat(),
                    entries,
                    value: entry,
                    parent: value,
                }
            };
            value.as_array().into_iter().flatten().take(MOST_ENTRIES).enumerate().map(entry).collect()
        };
        found = found.into_iter().flat_map(below).take(MOST_ENTRIES).collect();
    }
    found
}

const MOST_ENTRIES: usize = 1000;

/// Most rows are about fields that a spec does not have, which shows without the allocations of [`places`].
fn reaches(value: &Value, path: &str) -> bool {
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    match value.get(step.trim_end_matches("[]")) {
        _ if path.is_empty() => true,
        Some(Value::Array(entries)) if step.ends_with("[]") => entries.iter().any(|it| reaches(it, rest)),
        below => below.is_some_and(|it| reaches(it, rest)),
    }
}

pub fn check<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let spec = cx.object.value("spec");
    let cluster = (cx.resource != &CLUSTER)
        .then(|| lookup::cluster_in(&cx.meta.namespace, &cx.facts.objects))
        .flatten();
    let mut report = |rule, path: &str, field, problem, help| {
        let field = if path.is_empty() { "metadata.name".into() } else { FieldPath(field) };
        findings.add(rule, field, fix(problem, help));
    };
    for row in values::ROWS.iter().filter(|row| row.resource == cx.resource) {
        // A row that ends in `?` is about a field's absence.
        for (path, is_optional) in
            row.paths.split(' ').map(|it| (it.trim_end_matches('?'), it.ends_with('?')))
        {
            let written = if is_optional { path.rsplit_once("[].").unwrap_or_default().0 } else { path };
            let found = reaches(&spec, written).then(|| places(&spec, path)).into_iter().flatten();
            for Found { field, value, parent, .. } in
                found.filter(|it| is_optional || path.is_empty() || is_set(it.value))
            {
                if (row.when)(&Place { value, parent, spec: &spec, meta: cx.meta, cluster }) {
                    report(row.rule, path, field, row.problem, row.help);
                }
            }
        }
    }

    let Some(old) = cx.old.map(|old| old.object).filter(|old| *old != cx.object) else { return };
    let old_spec = LazyCell::new(|| old.value("spec"));
    let [before, after] = [old, cx.object].map(|it| it.raw("spec").and_then(raw::fields).unwrap_or_default());
    // The old spec is parsed only for a section that has changed, and has the field on either side.
    let may_differ = |path: &&str| {
        let [section, field] =
            [path.split(['.', '[']).next(), path.rsplit('.').next()].map(Option::unwrap_or_default);
        let [was, is] = [&before, &after].map(|all| all.get(section).map_or("", |it| it.get()));
        was != is
            && (field.starts_with(section)
                || [was, is].iter().any(|it| it.contains(field.trim_end_matches("[]"))))
    };
    for row in edits::ROWS.iter().filter(|row| row.resource == cx.resource) {
        for path in row.paths.split(' ').filter(may_differ) {
            let before = places(&old_spec, path);
            for Found { field, entries, value, parent } in places(&spec, path) {
                let was = before.iter().find(|it| it.entries == entries).map(|it| it.value);
                let was = was.filter(|was| *was != value && (is_set(was) || is_set(value)));
                if was.is_some_and(|was| {
                    (row.when)(was, &Place { value, parent, spec: &spec, meta: cx.meta, cluster })
                }) {
                    report(row.rule, path, field, row.problem, row.help);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests;
