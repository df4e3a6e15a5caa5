//! What Helm would destroy on its way from one version and set of values to another.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{CLUSTER_SPEC, Rendering, RookVersion, text_at};
use crate::{
    ceph::version::ceph_release,
    kinds::rook::cluster::{edits::MAJOR_UPGRADE, lifecycle::DOWNGRADE},
    object::{FieldPath, raw},
    policy::prelude::*,
    syntax::version::Version,
};

rules! {
    /// An edit changes `clusterName` in the values of Rook's cluster chart.
    ///
    /// Helm deletes the CephCluster of the old name, and creates another. Keep the name, which is that of the
    /// namespace if unset. This holds for a Fleet's `extraArgs`, and for a release in `stowgate check`.
    RENAMED = Deny "chart-cluster-renamed", guards OthersData;

    /// An edit to the values of Rook's cluster chart drops a pool, a filesystem or an object store.
    ///
    /// Helm deletes it, with its data. A list in the values replaces the chart's default list, so when you
    /// first write one, repeat the default entry, such as `ceph-blockpool`.
    ///
    /// Stowgate cannot see what uses it on a Fleet's members, so there every removal takes a waiver.
    /// `stowgate check` denies only the loss of a default entry to a first list, and judges any other
    /// removal by what uses it in the files.
    POOL_REMOVED = Deny "chart-pool-removed", guards OthersData;

    /// The values of Rook's cluster chart select no disks, so it takes every empty disk of every node.
    ///
    /// Ceph formats each, also on nodes that join later. List `nodes` and `devices`, or set a `deviceFilter`.
    /// If you mean it, set `cephClusterSpec.storage.useAllDevices` to true. The warning comes when a Fleet's
    /// member is new. A release draws it in the change that adds it, and wherever it says `storage: {}`.
    ALL_DISKS = Warn "chart-all-disks";

    /// The HelmRelease of a Ceph cluster is being deleted, and Flux would uninstall that Ceph.
    ///
    /// To take Ceph off a Fleet's member, name it in `stowgate.dev/uninstall` and remove it from the Fleet. To
    /// delete only the HelmRelease, suspend it first. `stowgate check` denies a change that removes any such
    /// HelmRelease.
    UNINSTALL = Deny "chart-uninstall", guards OthersData;
}

/// What a release has put on its cluster. Findings have the paths of the values.
pub struct Footprint {
    cluster_name: String,
    ceph: Option<Version>,
    /// Rook starts no daemon on an image that it does not support, so going back from one is the repair.
    is_ceph_refused: bool,
    image_field: FieldPath,
    /// By list and name, whether the entry is the chart's own.
    held: BTreeMap<(&'static str, String), bool>,
    pub is_external: bool,
    pub leaves_disks_open: bool,
}

/// Which of the entries that go are reported.
#[derive(Clone, Copy, PartialEq)]
pub enum Removals {
    All,
    /// Those that nobody wrote, and that a list of others pushes out.
    Unnoticed,
}

impl Footprint {
    pub fn of(version: RookVersion, namespace: &str, values: &RawValue) -> Self {
        let Rendering { cluster, listed } = Rendering::of(version, namespace, values);
        const IMAGE: &str = "spec.cephVersion.image";
        // Each lookup in the whole would read all of the values again.
        let top = raw::fields(values).unwrap_or_default();
        let is_written =
            top.get(CLUSTER_SPEC).is_some_and(|spec| raw::get(spec, &["cephVersion", "image"]).is_some());
        let ceph = ceph_release(&cluster.object.text(IMAGE));
        Self {
            cluster_name: text_at(values, "clusterName").unwrap_or_else(|| namespace.to_owned()),
            ceph,
            is_ceph_refused: ceph.is_some_and(|ceph| ceph.major > version.newest_ceph())
                && cluster.object.value("spec.cephVersion.allowUnsupported") != true,
            image_field: if is_written { "cephClusterSpec.cephVersion.image" } else { "cephImage" }.into(),
            held: listed.into_keys().map(|(list, name)| ((list, name), !top.contains_key(list))).collect(),
            is_external: cluster.object.value("spec.external.enable") == true,
            leaves_disks_open: leaves_disks_open(values),
        }
    }

    pub fn check_move(&self, to: &Self, removals: Removals, findings: &mut Findings) {
        // Whoever installs a release without a namespace picks it, and with it the default name.
        if self.cluster_name != to.cluster_name
            && !self.cluster_name.is_empty()
            && !to.cluster_name.is_empty()
        {
            let name = quote(&self.cluster_name);
            let message =
                fix(format!("Helm deletes the CephCluster {name} wherever it runs"), format!("keep {name}"));
            findings.add(&RENAMED, "clusterName", message.given([&*to.cluster_name]));
        }
        for (key @ (list, name), is_default) in &self.held {
            let is_unnoticed = *is_default && to.held.keys().any(|(other, _)| other == list);
            if !to.held.contains_key(key) && (removals == Removals::All || is_unnoticed) {
                let cause = if *is_default { "replaces the chart's own list, so " } else { "" };
                let problem = format!("{cause}Helm deletes {} wherever it runs", quote(name));
                findings.add(&POOL_REMOVED, *list, fix(problem, "list it to keep its data"));
            }
        }
        if let Some((from, next)) = self.ceph.zip(to.ceph)
            && !(self.is_ceph_refused && next.major <= from.major)
        {
            check_ceph(from, next, to.image_field.clone(), findings);
        }
    }
}

fn check_ceph(from: Version, to: Version, field: FieldPath, findings: &mut Findings) {
    let (was, is, exact) = (from.major, to.major, |it: Version| it.minor.zip(it.patch));
    if is > was {
        let message = fix(
            format!("upgrades Ceph from {was} to {is}, with no way back"),
            "read its release notes first",
        );
        findings.add(&MAJOR_UPGRADE, field, message);
    } else if is < was {
        let message = fix(
            format!("takes Ceph back from {was} to {is}, which a daemon that has run {was} does not survive"),
            format!("keep an image of {was}, or waive this if `ceph versions` shows none"),
        );
        findings.add(&DOWNGRADE, field, message);
    } else if let Some(((minor, patch), _)) = exact(from).zip(exact(to)).filter(|(from, to)| to < from) {
        let message = fix(
            "goes back to an older release of Ceph",
            format!("keep v{was}.{minor}.{patch}, or read the release notes"),
        );
        findings.warn(&DOWNGRADE, field, message);
    }
}

/// Whether the chart's defaults take every disk of every node, and nothing in the values asks for that.
pub fn leaves_disks_open(values: &RawValue) -> bool {
    let Some(spec) = raw::lookup(values, &[CLUSTER_SPEC]) else { return true };
    let storage = |key| raw::lookup(spec, &["storage", key]).map(RawValue::get);
    let selects = |key| storage(key).is_some_and(|it| !["null", "[]", r#""""#].contains(&it));
    raw::is_object(spec)
        && raw::lookup(spec, &["storage"]).is_none_or(raw::is_object)
        && raw::get(spec, &["external", "enable"]).is_none_or(|it| it.get() == "false")
        && storage("useAllDevices").is_none()
        && storage("useAllNodes").is_none_or(|it| it == "true")
        && !["nodes", "devices", "deviceFilter", "devicePathFilter"].into_iter().any(selects)
}

pub fn warn_of_all_disks(findings: &mut Findings) {
    let message = fix(
        "selects nothing, so Ceph takes every empty disk of every node",
        "list nodes and devices, or set cephClusterSpec.storage.useAllDevices in the values",
    );
    findings.add(&ALL_DISKS, "cephClusterSpec.storage", message);
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::assert_table;

    #[test]
    fn a_move_is_judged_by_what_helm_deletes_and_by_cephs_version() {
        let pools = |names: &[&str]| json!({"cephBlockPools": Value::from_iter(names.iter().map(|it| json!({"name": it})))});
        let (image, none) = (|tag| json!({"cephImage": {"tag": tag}}), json!({}));
        let (downgrade, removed) =
            ("deny cluster-ceph-downgrade cephImage", "deny chart-pool-removed cephBlockPools");
        let tentacle = json!({CLUSTER_SPEC: {"cephVersion": {"image": "quay.io/ceph/ceph:v20.2.1"}}});
        let table = [
            (json!(["1.20.6", none, "1.20.6", {"clusterName": "rook"}]), ""),
            (
                json!(["1.20.6", none, "1.20.6", {"clusterName": "b"}]),
                "deny chart-cluster-renamed clusterName",
            ),
            (
                json!(["1.20.6", {"clusterName": "b"}, "1.20.6", none]),
                "deny chart-cluster-renamed clusterName",
            ),
            (json!(["1.20.6", none, "1.20.6", pools(&["fast"])]), removed),
            (json!(["1.20.6", none, "1.20.6", pools(&["fast", "ceph-blockpool"])]), ""),
            (json!(["1.20.6", none, "1.20.6", pools(&[])]), ""),
            (json!(["1.20.6", pools(&["a", "b"]), "1.20.6", pools(&["a"])]), ""),
            (json!(["1.19.5", none, "1.20.6", none]), "warn cluster-major-upgrade cephImage"),
            (json!(["1.19.5", image("v19.2.3"), "1.20.6", image("v19.2.3")]), ""),
            (json!(["1.20.6", none, "1.19.5", none]), downgrade),
            (json!(["1.20.6", none, "1.20.6", image("v19.2.3")]), downgrade),
            (json!(["1.19.5", image("v20.2.4"), "1.18.8", image("v20.2.4")]), downgrade),
            (json!(["1.20.6", none, "1.20.6", image("v20.2.1")]), "warn cluster-ceph-downgrade cephImage"),
            (json!(["*", none, "1.19.5", none]), ""),
            (json!(["1.20.6", image("v21.1.0"), "1.20.6", none]), ""),
            (
                json!(["1.20.6", {"cephImage": {"tag": "v21.1.0", "allowUnsupported": true}}, "1.20.6", none]),
                downgrade,
            ),
            (json!(["1.17.9", tentacle, "1.17.9", none]), ""),
            (json!(["1.18.8", tentacle, "1.18.8", none]), downgrade),
        ];
        assert_table(table, |(was, before, is, after): &(String, Value, String, Value), findings| {
            let of = |version, values| Footprint::of(RookVersion::pinned(version), "rook", &raw::of(values));
            of(was, before).check_move(&of(is, after), Removals::Unnoticed, findings);
        });
    }

    #[test]
    fn disks_are_open_only_where_nothing_is_said_of_them() {
        for (spec, is_open) in [
            (json!({}), true),
            (json!({"storage": {"useAllNodes": true, "devices": [], "config": {}}}), true),
            (json!({"storage": {"useAllDevices": true}}), false),
            (json!({"storage": {"deviceFilter": "^sd"}}), false),
            (json!({"storage": {"useAllNodes": false}}), false),
            (json!({"storage": null}), false),
            (json!({"external": {"enable": true}}), false),
        ] {
            assert_eq!(leaves_disks_open(&raw::of(&json!({CLUSTER_SPEC: spec}))), is_open, "{spec}");
        }
    }
}
