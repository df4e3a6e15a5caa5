//! Rules for moving a running cluster from one set of values to another.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{
    RuleContext,
    cluster::{EXTRA, EXTRA_SPEC, STORAGE},
    running_plugin,
};
use crate::{
    kinds::{
        fleet::{
            api::Plugin,
            flux::RELEASES,
            stage::Stage,
            values::{self, CLUSTER_SPEC, DEFAULT_DATA_DIR, lookup},
        },
        rook::cluster::{Storage, selection},
    },
    object::decode,
    policy::{Finding, Findings, Severity, rules},
    text::quote,
};

rules! {
    /// The data directory changed, in `storage` or through `extraArgs`.
    ///
    /// The monitors keep their data there. Rook refuses the change, so every upgrade would fail.
    DATA_DIR_IMMUTABLE = Deny "fleet-data-dir-immutable";

    /// An edit to `extraArgs` drops a pool, a filesystem or an object store.
    ///
    /// Helm deletes it from every member. A list replaces the chart's default list whole.
    POOL_REMOVED = Warn "fleet-pool-removed";
}

/// The chart's lists of what holds data, each with its one default entry.
const POOL_LISTS: [(&str, &str); 3] = [
    ("cephBlockPools", "ceph-blockpool"),
    ("cephFileSystems", "ceph-filesystem"),
    ("cephObjectStores", "ceph-objectstore"),
];

pub fn edit(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(plugin) = cx.spec.storage_plugin() else { return };
    if let Some(old) = running_plugin(cx) {
        return check(&values::cluster(old), plugin, findings);
    }
    // Releases outlive their Fleet and its plugin. Where it matters the reconciler halts, so this only warns.
    let release_of =
        |member| cx.facts.objects.all(&RELEASES).get(&Stage::Cluster.key(&cx.meta.namespace, member));
    if let Some(release) = cx.spec.storage_members().into_iter().find_map(release_of) {
        let warn = |finding: &mut Finding| finding.severity = Severity::Warn;
        findings.rewriting(warn, |findings| check(&release.value("spec.values"), plugin, findings));
    }
}

/// `running` are the values of the cluster's chart before `plugin` takes effect.
pub fn check(running: &Value, plugin: &Plugin, findings: &mut Findings) {
    let wanted = values::cluster(plugin);
    let origin = |key| match plugin.extra_args.get(CLUSTER_SPEC).and_then(|spec| lookup(spec, &[key])) {
        Some(_) => EXTRA_SPEC.key(key),
        None => STORAGE.key(key),
    };
    if let Some((from, to)) = data_dir(running).zip(data_dir(&wanted)).filter(|(from, to)| from != to) {
        let (from, to) = (quote(from), quote(to));
        let message =
            format!("cannot change from {from} to {to}, as the monitors' data is there; keep {from}");
        findings.add(&DATA_DIR_IMMUTABLE, origin("dataDirHostPath"), message);
    }
    if let Some((old, new)) = storage(running).zip(storage(&wanted)) {
        selection::check_change(&old, &new, origin("storage"), Severity::Deny, findings);
    }
    pools(running, &wanted, findings);
}

/// `None` where it is not a string, which no cluster can have been made with.
fn data_dir(values: &Value) -> Option<&str> {
    match lookup(values, &[CLUSTER_SPEC, "dataDirHostPath"]).filter(|_| !values.is_null()) {
        Some(Value::Null) => Some(""),
        Some(directory) => directory.as_str(),
        None => Some(DEFAULT_DATA_DIR),
    }
}

fn storage(values: &Value) -> Option<Storage> {
    let mut storage = json!({"useAllNodes": true, "useAllDevices": true});
    lookup(values, &[CLUSTER_SPEC, "storage"])
        .into_iter()
        .for_each(|own| json_patch::merge(&mut storage, own));
    decode("", &storage.to_string()).ok()
}

fn pools(old: &Value, new: &Value, findings: &mut Findings) {
    fn names<'a>(list: Option<&'a Value>, default: &'a str) -> BTreeSet<&'a str> {
        let Some(list) = list else { return [default].into() };
        list.as_array().into_iter().flatten().filter_map(|entry| entry.get("name")?.as_str()).collect()
    }
    for (list, default) in POOL_LISTS {
        for name in names(old.get(list), default).difference(&names(new.get(list), default)) {
            let message = format!("Helm deletes {} from every member; list it to keep its data", quote(name));
            findings.add(&POOL_REMOVED, EXTRA.field(list), message);
        }
    }
}
