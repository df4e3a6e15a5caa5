//! Rook's own rules, run on the objects that the cluster's chart makes of a Fleet's values.

use serde_json::value::RawValue;

use super::{
    RuleContext, is_beside_kurator,
    origin::{EXTRA, Origins, STORAGE},
    running_plugin,
};
use crate::{
    kinds::{
        fleet::{
            api::{Device, Plugin},
            flux::{self, RELEASES},
            stage::Stage,
            values::{self, PLACEMENT_FIELDS},
        },
        rook::{
            chart::{CLUSTER_SPEC, Rendering},
            cluster::{daemons, lifecycle, pods},
        },
    },
    object::{Path, raw},
    policy::{Facts, Finding, Findings, Rule, Severity, general::FIELD_TYPE, rules},
    text::{fix, quote},
};

rules! {
    /// `extraArgs` is not an object.
    ///
    /// It is the root of the Helm values.
    EXTRA_ARGS = Deny "fleet-extra-args";

    /// The data directory is not an absolute path, or holds whitespace.
    ///
    /// Rook mounts it from each host, and passes paths below it to Ceph.
    DATA_DIR_FORMAT = Deny "fleet-data-dir-format";

    /// The number of monitors or managers is one that Rook refuses.
    ///
    /// It takes up to 9 monitors and 5 managers.
    COUNT = Deny "fleet-daemon-count";

    /// A label or annotation for Ceph's pods is malformed.
    ///
    /// The API server would refuse the pods that carry it.
    METADATA = Deny "fleet-daemon-metadata";

    /// A node has no list of devices, of its own or inherited.
    ///
    /// Ceph takes every empty disk on it.
    NODE_ALL_DEVICES = Warn "fleet-node-all-devices";

    /// A node, a device or a placement holds a key that a Fleet does not have.
    ///
    /// It is stored, but never reaches Rook. Rook's other settings go under `extraArgs`.
    UNKNOWN_KEY = Warn "fleet-unknown-key";

    /// Kurator reconciles this Fleet, and loses `useAllNodes: false`.
    ///
    /// Rook then takes disks on every node. Put the whole selection, `nodes` included, under
    /// `extraArgs.cephClusterSpec.storage`, which Kurator passes on as it is.
    KURATOR_ALL_NODES = Warn "fleet-kurator-all-nodes";

    /// The data directory changed, in `storage` or through `extraArgs`.
    ///
    /// The monitors keep their data there. Rook refuses the change, so every upgrade would fail.
    DATA_DIR_IMMUTABLE = Deny "fleet-data-dir-immutable";

    /// An edit to `extraArgs` drops a pool, a filesystem or an object store.
    ///
    /// Helm deletes it from every member. A list replaces the chart's default list whole.
    POOL_REMOVED = Warn "fleet-pool-removed", reads [&RELEASES];
}

/// The rules of a CephCluster that have an id of their own on a Fleet.
static FLEET_IDS: [(&Rule, &Rule); 4] = [
    (&lifecycle::DATA_DIR_FORMAT, &DATA_DIR_FORMAT),
    (&lifecycle::DATA_DIR_IMMUTABLE, &DATA_DIR_IMMUTABLE),
    (&daemons::COUNT, &COUNT),
    (&pods::METADATA, &METADATA),
];

/// A plugin, and the objects that its values become.
pub struct Cluster<'a> {
    plugin: &'a Plugin,
    rendering: Rendering,
    facts: &'a Facts<'a>,
}

pub fn values(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(plugin) = cx.spec.storage_plugin() else { return };
    if let Some(extra) = plugin.extra_args.as_ref().filter(|extra| !raw::is_object(extra)) {
        findings.add_about(
            extra.get(),
            &EXTRA_ARGS,
            EXTRA,
            fix("is not an object", "write Helm values as keys"),
        );
    }
    let cluster = Cluster::of(plugin, cx.facts);
    let release_of = |member| {
        cx.facts
            .objects
            .all(&RELEASES)
            .get(&Stage::Cluster.key(&cx.meta.namespace, member))
            .filter(|release| !release.is_stub)
    };
    if let Some(old) = running_plugin(cx) {
        let changed = (!std::ptr::eq(old, plugin)).then(|| Rendering::of(&values::cluster(old)));
        cluster.check(Some(changed.as_ref().unwrap_or(&cluster.rendering)), findings);
    } else if let Some(release) = cx.spec.storage_members().into_iter().find_map(release_of) {
        // Releases outlive their Fleet and its plugin. Where it matters the reconciler halts, so a change only warns.
        let is_about_change = cluster.tell_changes_apart();
        let soften = move |finding: &mut Finding| {
            if is_about_change(finding) {
                finding.severity = Severity::Warn;
            }
        };
        findings.rewriting(soften, |findings| {
            cluster.check(Some(&Rendering::of(flux::values_of(release))), findings)
        });
    } else {
        cluster.check(None, findings);
    }
    cluster.in_fleet_terms(findings, |findings| cluster.listed_nodes(is_beside_kurator(cx), findings));
}

impl<'a> Cluster<'a> {
    pub fn of(plugin: &'a Plugin, facts: &'a Facts<'a>) -> Self {
        Self { plugin, rendering: Rendering::of(&values::cluster(plugin)), facts }
    }

    /// What forbids the move from the `running` values to these.
    pub fn denials_of_change(&self, running: &RawValue) -> Vec<Finding> {
        let findings = Findings::of(|findings| self.check(Some(&Rendering::of(running)), findings));
        if findings.denials().next().is_none() {
            return Vec::new();
        }
        let is_about_change = self.tell_changes_apart();
        findings.denials().filter(|denial| is_about_change(denial)).cloned().collect()
    }

    /// A finding is about a change unless the values are denied for it even when they stay as they are.
    fn tell_changes_apart(&self) -> impl Fn(&Finding) -> bool + use<> {
        let standing = Findings::of(|findings| self.check(Some(&self.rendering), findings));
        move |finding| !standing.denies_likewise(finding)
    }

    fn check(&self, running: Option<&Rendering>, findings: &mut Findings) {
        self.in_fleet_terms(findings, |findings| {
            self.rendering.validate(running, self.facts, findings);
            for (list, name) in running.into_iter().flat_map(|running| running.dropped_in(&self.rendering)) {
                let message = fix(
                    format!("Helm deletes {} from every member", quote(name)),
                    "list it to keep its data",
                );
                findings.add(&POOL_REMOVED, *list, message);
            }
        });
    }

    /// `checks` report paths in the values, and a CephCluster's rule ids.
    fn in_fleet_terms(&self, findings: &mut Findings, checks: impl FnOnce(&mut Findings)) {
        let origins = Origins::of(self.plugin);
        let rewrite = move |finding: &mut Finding| {
            if let Some((_, own)) = FLEET_IDS.iter().find(|(rooks, _)| rooks.id == finding.rule.id) {
                finding.rule = own;
            }
            if finding.rule.id == DATA_DIR_FORMAT.id
                || (finding.rule.id == FIELD_TYPE.id && has_fixed_type(&finding.field.leading_names()))
            {
                finding.severity = Severity::Deny;
            }
            origins.relocate(&mut finding.field);
        };
        findings.rewriting(rewrite, checks);
    }

    fn listed_nodes(&self, is_beside_kurator: bool, findings: &mut Findings) {
        const SECTION: Path<'_> = Path::new("cephClusterSpec.storage");
        let storage = self.rendering.storage().filter(|storage| !storage.use_all_nodes);
        let (Some(storage), false) = (storage, self.rendering.is_external()) else { return };
        let all_nodes = SECTION.field("useAllNodes");
        if is_beside_kurator && !Origins::of(self.plugin).is_from_extra_args(&all_nodes.names()) {
            let message = fix(
                "Kurator loses false, so Rook takes every node",
                "move this section to extraArgs.cephClusterSpec",
            );
            findings.add(&KURATOR_ALL_NODES, all_nodes, message);
        }
        let is_limited = |devices: &[_], filters: [&String; 2]| !devices.is_empty() || filters != ["", ""];
        if is_limited(&storage.devices, [&storage.device_filter, &storage.device_path_filter]) {
            return;
        }
        for (path, node) in SECTION.field("nodes").entries(&storage.nodes) {
            if node.use_all_devices.unwrap_or(storage.use_all_devices)
                && !is_limited(&node.devices, [&node.device_filter, &node.device_path_filter])
            {
                let message =
                    fix(format!("Ceph takes every empty disk on {}", quote(&node.name)), "list its devices");
                findings.add(&NODE_ALL_DEVICES, path, message);
            }
        }
    }
}

/// Whether every version of Rook wants the same type here.
fn has_fixed_type(names: &[&str]) -> bool {
    matches!(
        names,
        [CLUSTER_SPEC]
            | [CLUSTER_SPEC, "dataDirHostPath" | "mon" | "mgr" | "storage"]
            | [CLUSTER_SPEC, "mon" | "mgr", "count"]
            | [CLUSTER_SPEC, "storage", "useAllNodes"]
            | [CLUSTER_SPEC, "labels" | "annotations" | "placement", ..]
    )
}

pub fn unknown_keys(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(storage) = cx.spec.storage_plugin().and_then(|plugin| plugin.storage.as_ref()) else { return };
    let mut report = |path: Path<'_>, key: &String| {
        findings.add(
            &UNKNOWN_KEY,
            path.key(key),
            fix("never reaches Rook", "check its spelling, or use extraArgs"),
        );
    };
    for (field, daemons) in [("monitor.placement", &storage.monitor), ("manager.placement", &storage.manager)]
    {
        let keys =
            daemons.iter().flat_map(|daemons| &daemons.placement).flat_map(|placement| placement.keys());
        keys.filter(|key| !PLACEMENT_FIELDS.contains(&key.as_str()))
            .for_each(|key| report(STORAGE.field(field), key));
    }
    let Some(disks) = &storage.storage else { return };
    let nodes = || {
        let entries = const { &STORAGE.field("storage.nodes") }.entries(disks.nodes.iter().flatten());
        entries.filter_map(|(path, node)| Some((path, node.as_ref()?)))
    };
    nodes().for_each(|(path, node)| node.unknown.keys().for_each(|key| report(path, key)));
    let device_lists = nodes().map(|(path, node)| (path, &node.devices));
    for (path, devices) in device_lists.chain([(STORAGE.field("storage"), &disks.devices)]) {
        for (path, Device { unknown, .. }) in path.field("devices").entries(devices.iter().flatten()) {
            unknown.keys().for_each(|key| report(path, key));
        }
    }
}

#[cfg(test)]
mod tests;
