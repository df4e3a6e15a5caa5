//! Rook's own rules, run on the objects that the cluster's chart makes of a Fleet's values.

use std::collections::HashSet;

use serde_json::value::RawValue;

use super::{
    RuleContext, is_beside_kurator,
    origin::{EXTRA, OVERRIDES, Origins, STORAGE},
    running_plugin, upgrade,
};
use crate::{
    kinds::{
        chart::{CLUSTER_SPEC, Installation, RookVersion},
        fleet::{
            api::{Device, Layers, Node, Plugin, Spec},
            flux::{self, RELEASES, ROOK_NAMESPACE},
            stage::Stage,
            values::{self, PLACEMENT_FIELDS},
        },
        rook::cluster::{lifecycle, selection},
    },
    object::{Stored, raw},
    policy::{general::FIELD_TYPE, prelude::*},
};

rules! {
    /// `extraArgs` is not a mapping.
    ///
    /// It holds Helm values for Rook's charts, written as in a `values.yaml`. It takes no command-line
    /// arguments.
    EXTRA_ARGS = Deny "fleet-extra-args";

    /// A listed node has no devices or device filter, and inherits none.
    ///
    /// Ceph takes every empty disk on that node. List `devices` on the node, or beside `nodes` for all of
    /// them.
    NODE_ALL_DEVICES = Warn "fleet-node-all-devices";

    /// A node, a device or a placement holds a key that a Fleet does not have.
    ///
    /// The key is stored, but never reaches Rook. Check its spelling and its level. Rook's other settings go
    /// under `extraArgs.cephClusterSpec`.
    UNKNOWN_KEY = Warn "fleet-unknown-key";

    /// Kurator reconciles this Fleet, and does not pass `useAllNodes: false` on to Rook.
    ///
    /// Rook then takes disks on every node. Move the whole of `storage.storage`, `nodes` included, to
    /// `extraArgs.cephClusterSpec.storage`, which Kurator passes on as it is.
    KURATOR_ALL_NODES = Warn "fleet-kurator-all-nodes";
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    values(cx, findings);
    unknown_keys(cx, findings);
}

/// The operator's chart gets `extraArgs` too, and reads these, which look misplaced to the cluster's.
const OPERATOR_KEYS: [&str; 4] = ["annotations", "csi", "resources", "crds"];

/// A member's values, and the objects that they become.
pub struct Cluster<'a> {
    layers: Layers<'a>,
    installation: Installation,
    facts: &'a Facts<'a>,
}

fn values(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(plugin) = cx.spec.storage_plugin() else { return };
    is_object(plugin.extra_args.as_deref(), EXTRA, findings);
    let (members, own) = (cx.spec.storage_members(), cx.spec.overridden_members());
    let old = cx.old.map(|old| &old.spec).filter(|_| running_plugin(cx).is_some());
    let old_members = old.map(Spec::storage_members).unwrap_or_default();
    let old_own = old.map(Spec::overridden_members).unwrap_or_default();
    let (apart, alike): (Vec<_>, Vec<_>) =
        members.iter().copied().partition(|member| own.contains_key(member) || old_own.contains_key(member));
    if apart.is_empty() || !alike.is_empty() {
        Cluster::of(plugin.layers(), cx.facts).judge(
            cx,
            running_plugin(cx).map(Plugin::layers),
            &alike,
            findings,
        );
    }
    if apart.is_empty()
        || values::are_too_large(plugin)
        || running_plugin(cx).is_some_and(values::are_too_large)
    {
        return;
    }
    // A fault in the Fleet's own values is told once, and not again for each member.
    let mut told: HashSet<_> =
        findings.iter().map(|finding| (finding.field.clone(), finding.message.clone())).collect();
    for member in apart {
        let before = running_plugin(cx).filter(|_| old_members.contains(member));
        let before = before.map(|old| old_own.get(member).copied().unwrap_or(old.layers()));
        let cluster = Cluster::of(own.get(member).copied().unwrap_or(plugin.layers()), cx.facts);
        for finding in Findings::of(|findings| cluster.judge(cx, before, &[member], findings)).iter() {
            if told.insert((finding.field.clone(), finding.message.clone())) {
                let mut finding = finding.clone();
                if !own.contains_key(member) && finding.rule.id == selection::WIDENED.id {
                    finding.message = finding.message.after(format!("without the override of {member}, "));
                }
                findings.push(finding);
            }
        }
    }
}

pub(super) fn is_object(extra: Option<&RawValue>, path: Path<'_>, findings: &mut Findings) {
    if let Some(extra) = extra.filter(|extra| !raw::is_object(extra)) {
        let message = fix("is not an object", "write Helm values as keys");
        findings.add_about(extra.get(), &EXTRA_ARGS, path, message);
    }
}

impl<'a> Cluster<'a> {
    pub fn of(layers: Layers<'a>, facts: &'a Facts<'a>) -> Self {
        Self { layers, installation: installation(layers.plugin, &values::cluster(layers)), facts }
    }

    /// As the values of `members`, which ran on those `before`.
    fn judge(
        &self,
        cx: &RuleContext<'_>,
        before: Option<Layers<'_>>,
        members: &[&str],
        findings: &mut Findings,
    ) {
        let release_of = |member: &&str| {
            let release =
                cx.facts.objects.all(&RELEASES).get(&Stage::Cluster.key(&cx.meta.namespace, member));
            release.filter(|release| !release.is_stub)
        };
        if let Some(old) = before {
            let changed = cx
                .old
                .is_some_and(|it| it.object != cx.object)
                .then(|| installation(self.layers.plugin, &values::cluster(old)));
            self.check(Some(changed.as_ref().unwrap_or(&self.installation)), findings);
        } else if let Some(release) = members.iter().find_map(release_of) {
            // Releases outlive their Fleet and its plugin. Where it matters the reconciler halts, so a change only warns.
            let is_about_change = self.tell_changes_apart();
            let soften = move |finding: &mut Finding| {
                if is_about_change(finding) {
                    finding.severity = Severity::Warn;
                }
            };
            findings.rewriting(soften, |findings| {
                self.check(Some(&installation(self.layers.plugin, flux::values_of(release))), findings)
            });
        } else {
            self.check(None, findings);
        }
        self.in_fleet_terms(findings, |findings| {
            self.listed_nodes(is_beside_kurator(cx), findings);
            upgrade::check(cx, (self.layers.plugin, self.installation.values()), before, members, findings);
        });
    }

    /// What forbids the move from what `release` runs to these values, at `version`.
    pub fn denials_of_change(&self, release: &Stored, version: &str) -> Vec<Finding> {
        let in_fields = Findings::of(|findings| {
            self.check(Some(&installation(self.layers.plugin, flux::values_of(release))), findings)
        });
        let is_about_change = in_fields.denials().next().map(|_| self.tell_changes_apart());
        let in_fields =
            in_fields.denials().filter(|it| is_about_change.as_ref().is_some_and(|test| test(it)));
        let by_helm = Findings::of(|findings| {
            self.in_fleet_terms(findings, |it| {
                upgrade::from_release(release, version, self.installation.values(), it)
            })
        });
        in_fields.chain(by_helm.denials()).cloned().collect()
    }

    /// A finding is about a change unless the values are denied for it even when they stay as they are.
    fn tell_changes_apart(&self) -> impl Fn(&Finding) -> bool + use<> {
        let standing = Findings::of(|findings| self.check(Some(&self.installation), findings));
        move |finding| !standing.denies_likewise(finding)
    }

    fn check(&self, running: Option<&Installation>, findings: &mut Findings) {
        self.in_fleet_terms(findings, |findings| self.installation.validate(running, self.facts, findings));
    }

    /// `checks` report paths in the values.
    fn in_fleet_terms(&self, findings: &mut Findings, checks: impl FnOnce(&mut Findings)) {
        let origins = Origins::of(self.layers);
        let rewrite = move |finding: &mut Finding| {
            if finding.rule.id == lifecycle::DATA_DIR_FORMAT.id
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
        let storage = self.installation.storage().filter(|storage| !storage.use_all_nodes);
        let (Some(storage), false) = (storage, self.installation.is_external()) else { return };
        let all_nodes = SECTION.field("useAllNodes");
        if is_beside_kurator && !Origins::of(self.layers).is_from_extra_args(&all_nodes.names()) {
            let message = fix(
                "Kurator drops the value false, so Rook takes every node",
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

/// Earlier values are rendered by the same version. What a change of version does is for `upgrade` to say.
fn installation(plugin: &Plugin, values: &RawValue) -> Installation {
    let mut top = raw::fields(values).unwrap_or_default();
    top.retain(|key, _| !OPERATOR_KEYS.contains(&key.as_str()));
    Installation::of(RookVersion::pinned(plugin.version().unwrap_or_default()), ROOK_NAMESPACE, raw::of(&top))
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

fn unknown_keys(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(storage) = cx.spec.storage_plugin().and_then(|plugin| plugin.storage.as_ref()) else { return };
    let mut report = |path: Path<'_>, key: &String| {
        let message = fix("never reaches Rook", "check its spelling, or use extraArgs");
        findings.add(&UNKNOWN_KEY, path.key(key), message);
    };
    for (field, daemons) in [("monitor.placement", &storage.monitor), ("manager.placement", &storage.manager)]
    {
        let keys =
            daemons.iter().flat_map(|daemons| &daemons.placement).flat_map(|placement| placement.keys());
        keys.filter(|key| !PLACEMENT_FIELDS.contains(&key.as_str()))
            .for_each(|key| report(STORAGE.field(field), key));
    }
    let mut in_disks = |owner: Path<'_>, nodes: &Option<Vec<Option<Node>>>, devices: &Option<Vec<Device>>| {
        let list = owner.field("nodes");
        let nodes =
            || list.entries(nodes.iter().flatten()).filter_map(|(path, node)| Some((path, node.as_ref()?)));
        nodes().for_each(|(path, node)| node.unknown.keys().for_each(|key| report(path, key)));
        for (path, devices) in nodes().map(|(path, node)| (path, &node.devices)).chain([(owner, devices)]) {
            for (path, Device { unknown, .. }) in path.field("devices").entries(devices.iter().flatten()) {
                unknown.keys().for_each(|key| report(path, key));
            }
        }
    };
    storage.storage.iter().for_each(|disks| in_disks(STORAGE.field("storage"), &disks.nodes, &disks.devices));
    for (name, own) in
        cx.spec.storage_plugin().and_then(|plugin| plugin.overrides.as_ref()).into_iter().flatten()
    {
        in_disks(OVERRIDES.key(name), &own.nodes, &own.devices);
    }
}

#[cfg(test)]
mod tests;
