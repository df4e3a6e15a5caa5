//! Takes a spec through its kind's rows in one walk, which opens only what a row lies below.

use std::{
    cell::LazyCell,
    collections::{BTreeMap, BTreeSet},
    ops::Deref,
    sync::LazyLock,
};

use serde_json::{Value, value::RawValue};

use super::{ENTRIES, Place, Row, edits, is_set, steps, values};
use crate::{
    ceph::{CLUSTER, lookup},
    object::{Meta, Stored, decode, raw},
    policy::prelude::*,
};

/// The rows of one field, and the fields below it that have any.
#[derive(Default)]
struct Node {
    of_values: Vec<&'static Row<values::When>>,
    of_absence: Vec<&'static Row<values::When>>,
    of_edits: Vec<&'static Row<edits::When>>,
    steps: Vec<&'static str>,
    /// One for each step.
    below: Vec<Node>,
    /// How many of the steps lead to a row about an edit. They come first.
    edited: usize,
    /// Whether a row below is about a field's absence.
    is_needed_unset: bool,
    /// The names of the fields below that rows about values end at.
    leaves: BTreeSet<&'static str>,
}

impl Node {
    /// Makes the nodes on the way. `mark` gets each but the last, which `fill` gets.
    fn add(&mut self, path: &'static str, mark: impl Fn(&mut Self), fill: impl FnOnce(&mut Self)) {
        let last = steps(path).try_fold(self, |node, step| {
            if !node.steps.contains(&step) {
                node.steps.push(step);
                node.below.push(Self::default());
            }
            mark(node);
            node.steps.iter().zip(&mut node.below).find_map(|(own, below)| (*own == step).then_some(below))
        });
        if let Some(last) = last {
            fill(last);
        }
    }
}

static ROOTS: LazyLock<BTreeMap<&str, Node>> = LazyLock::new(|| {
    let mut roots = BTreeMap::<_, Node>::new();
    for row in edits::ROWS {
        let root = roots.entry(row.resource.kind).or_default();
        for path in row.paths.split(' ') {
            root.add(path, |node| node.edited = node.steps.len(), |node| node.of_edits.push(row));
        }
    }
    for row in values::ROWS {
        let root = roots.entry(row.resource.kind).or_default();
        for path in row.paths.split(' ') {
            match path.strip_suffix('?').or(path.is_empty().then_some(path)) {
                Some(path) => {
                    root.add(path, |node| node.is_needed_unset = true, |node| node.of_absence.push(row))
                }
                None => root.add(
                    path,
                    |node| node.leaves.extend(steps(path).last()),
                    |node| node.of_values.push(row),
                ),
            }
        }
    }
    roots
});

pub fn check<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let Some(root) = ROOTS.get(cx.resource.kind) else { return };
    let cluster = (cx.resource != &CLUSTER)
        .then(|| lookup::cluster_in(&cx.meta.namespace, &cx.facts.objects))
        .flatten();
    let mut walk =
        Walk { spec: &LazyCell::new(|| cx.object.value("spec")), meta: cx.meta, cluster, findings };
    let is = cx.object.raw("spec").unwrap_or(RawValue::NULL);
    let was = cx.old.map(|old| old.object.raw("spec").unwrap_or(RawValue::NULL));
    walk.judge(root, Path::new("metadata.name"), (RawValue::NULL, None), is);
    walk.descend(root, Path::new("spec"), (is, was));
}

/// A value, and its former one where the object, and each list entry on the way, was there before.
type Versions<'a> = (&'a RawValue, Option<&'a RawValue>);

struct Walk<'a> {
    spec: &'a dyn Deref<Target = Value>,
    meta: &'a Meta,
    cluster: Option<&'a Stored>,
    findings: &'a mut Findings,
}

impl Walk<'_> {
    fn descend(&mut self, node: &Node, path: Path<'_>, (is, was): Versions<'_>) {
        let was = was.filter(|was| node.edited > 0 && was.get() != is.get());
        if node.steps.is_empty() || (raw::is_null(is) && was.is_none() && !node.is_needed_unset) {
            return;
        }
        let former = was.zip(node.steps.get(..node.edited)).map(|(was, steps)| raw::values_of(was, steps));
        let mut former = former.into_iter().flatten();
        for ((step, below), value) in node.steps.iter().zip(&node.below).zip(raw::values_of(is, &node.steps))
        {
            let versions = (value, former.next());
            if *step == ENTRIES {
                self.descend_list(below, path, (is, was));
            } else {
                self.judge(below, path.key(step), versions, is);
                self.descend(below, path.key(step), versions);
            }
        }
    }

    fn descend_list(&mut self, node: &Node, path: Path<'_>, (is, was): Versions<'_>) {
        if was.is_none() && !node.is_needed_unset && !node.leaves.iter().any(|leaf| raw::may_hold(is, leaf)) {
            return;
        }
        let old_entries = was.and_then(raw::entries).into_iter().flatten().rev();
        let old_entries = BTreeMap::from_iter(old_entries.map(|entry| (name_of(entry), entry)));
        for (path, entry) in path.entries(raw::entries(is).into_iter().flatten()) {
            let versions = (entry, was.and_then(|_| old_entries.get(name_of(entry)).copied()));
            self.judge(node, path, versions, is);
            self.descend(node, path, versions);
        }
    }

    fn judge(&mut self, node: &Node, path: Path<'_>, (is, was): Versions<'_>, parent: &RawValue) {
        let was = was.filter(|was| !node.of_edits.is_empty() && was.get() != is.get());
        if node.of_absence.is_empty() && was.is_none() && (node.of_values.is_empty() || raw::is_null(is)) {
            return;
        }
        let parse = |raw| decode::<Value>("", raw).unwrap_or_default();
        let value = &parse(is);
        let place = Place { value, parent, spec: self.spec, meta: self.meta, cluster: self.cluster };
        let rows = node.of_values.iter().filter(|_| is_set(value)).chain(&node.of_absence);
        for row in rows.filter(|row| (row.when)(&place)) {
            self.findings.add(row.rule, path, fix(row.problem, row.help));
        }
        if let Some(was) = was.map(parse).filter(|was| was != value && (is_set(was) || is_set(value))) {
            for row in node.of_edits.iter().filter(|row| (row.when)(&was, &place)) {
                self.findings.add(row.rule, path, fix(row.problem, row.help));
            }
        }
    }
}

/// As it is written.
fn name_of(entry: &RawValue) -> &str {
    raw::get(entry, &["name"]).or_else(|| raw::get(entry, &["metadata", "name"])).map_or("", RawValue::get)
}
