//! A cluster among other clusters, and on the Nodes that there are.

use std::{cell::LazyCell, collections::HashSet};

use super::{RuleContext, Spec};
use crate::{
    kinds::{
        rook::sources::{CLUSTERS, NODES},
        shared::cluster::clean_path,
    },
    object::{Key, Objects, Path, Stored},
    policy::{Findings, rules},
    text::{count, quote},
};

const HOSTNAME: &str = "kubernetes.io/hostname";

rules! {
    /// The namespace already holds a CephCluster.
    ///
    /// With two, Rook ignores changes to both. It counts one that is being deleted too, but since that
    /// may go at any moment, it only warns.
    SINGLETON = Deny "cluster-namespace-taken" on Cluster;

    /// A cluster in another namespace has the same data directory.
    ///
    /// Their monitors' directories collide on any node that they share.
    DATA_DIR_SHARED = Warn "cluster-data-dir-shared" on Cluster;

    /// There are more monitors than Nodes.
    ///
    /// Without `allowMultiplePerNode`, Rook rejects the spec until enough nodes have joined.
    TOO_FEW_NODES = Warn "cluster-too-few-nodes" on Cluster;

    /// A storage node matches no Node.
    ///
    /// Rook looks for the `kubernetes.io/hostname` label or the name, and makes no OSD there.
    NODE_UNKNOWN = Warn "cluster-node-unknown" on Cluster;
}

/// The number of `nodes`, if that is below `needed`. Never counts further.
pub fn fewer_than(needed: u64, nodes: &Objects) -> Option<u64> {
    let present = (0..needed).zip(nodes.iter()).count() as u64;
    (present < needed).then_some(present)
}

pub(super) fn alone_in_namespace(cx: &RuleContext<'_>, findings: &mut Findings) {
    let is_rival = |other: &&Stored| other.meta.namespace == cx.meta.namespace && !other.meta.is_deleting();
    if let Some(rival) = cx.seniors(&CLUSTERS).find(is_rival) {
        let message = format!(
            "already holds CephCluster {}, and Rook would ignore changes to both; use another namespace",
            quote(&rival.meta.name)
        );
        return findings.add(&SINGLETON, "metadata.namespace", message);
    }
    let mut neighbours = cx.facts.objects.all(&CLUSTERS).in_namespace(&cx.meta.namespace);
    if let Some(other) = neighbours.find(|other| other.meta.is_deleting() && other.meta.name != cx.meta.name)
    {
        let message = format!(
            "still holds CephCluster {}, which is being deleted, and Rook ignores both meanwhile; once it is gone, restart Rook's operator",
            quote(&other.meta.name)
        );
        findings.warn(&SINGLETON, "metadata.namespace", message);
    }
}

pub(super) fn own_data_dir(cx: &RuleContext<'_>, findings: &mut Findings) {
    let directory = &cx.spec.data_dir_host_path;
    let collides = |other: Spec| {
        let theirs = &other.data_dir_host_path;
        !other.external.enable && !directory.is_empty() && clean_path(theirs) == clean_path(directory)
    };
    let mut elsewhere = cx.seniors(&CLUSTERS).filter(|other| other.meta.namespace != cx.meta.namespace);
    if let Some(other) = elsewhere.find(|other| other.spec().is_ok_and(collides)) {
        let message = format!(
            "CephCluster {} uses it too, so monitors collide on shared nodes; choose another",
            quote(&other.meta.key().to_string())
        );
        findings.add(&DATA_DIR_SHARED, "spec.dataDirHostPath", message);
    }
}

pub(super) fn nodes_for_mons(cx: &RuleContext<'_>, findings: &mut Findings) {
    let mon = &cx.spec.mon;
    let needed = u64::from(mon.count()) - u64::from(!mon.floating_mon.name.is_empty());
    let nodes = cx.facts.objects.known(&NODES).filter(|_| !mon.allow_multiple_per_node);
    if let Some(present) = nodes.and_then(|nodes| fewer_than(needed, nodes)) {
        let message = format!(
            "Rook will not place {} on {}; add nodes, or lower the count",
            count(needed, "monitor"),
            count(present, "Node")
        );
        findings.add(&TOO_FEW_NODES, "spec.mon.count", message);
    }
}

pub(super) fn storage_nodes(cx: &RuleContext<'_>, findings: &mut Findings) {
    let storage = &cx.spec.storage;
    let Some(nodes) = cx.facts.objects.known(&NODES).filter(|_| !storage.use_all_nodes) else { return };
    let hostnames =
        LazyCell::new(|| nodes.iter().filter_map(|node| node.meta.label(HOSTNAME)).collect::<HashSet<_>>());
    for (path, node) in Path::new("spec.storage.nodes").entries(&storage.nodes) {
        if nodes.get(&Key::cluster_scoped(&node.name)).is_none() && !hostnames.contains(node.name.as_str()) {
            let message =
                format!("no Node is {}, so it gets no OSD; use a Node's {HOSTNAME} label", quote(&node.name));
            findings.add(&NODE_UNKNOWN, path.field("name"), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{kinds::rook::tables::*, testing::Fixture};

    fn beside(other: serde_json::Value) -> Fixture {
        Fixture::cluster().with(&CLUSTERS, [other])
    }

    #[test]
    fn a_namespace_holds_one_live_cluster() {
        let (denied, mut rival) = ("deny cluster-namespace-taken metadata.namespace", object("rook/0", ""));
        CLUSTER.creates_in(&beside(rival.clone()), &[("", denied), ("external: {enable: true}", denied)]);
        CLUSTER.creates_in(&beside(object("other/0", "")), &[("", "")]);
        let edited =
            beside(rival.clone()).update(CLUSTER.policy, CLUSTER.with(""), CLUSTER.with("mon: {count: 5}"));
        assert_eq!(edited, "warn cluster-namespace-taken metadata.namespace");
        rival["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
        CLUSTER
            .creates_in(&beside(rival.clone()), &[("", "warn cluster-namespace-taken metadata.namespace")]);
        assert!(beside(rival).messages(CLUSTER.policy, CLUSTER.with(""))[0].contains("CephCluster \"0\""));
    }

    #[test]
    fn local_clusters_keep_their_directories_apart() {
        let same = "dataDirHostPath: /var/lib/rook/";
        let rows =
            [("", "warn cluster-data-dir-shared spec.dataDirHostPath"), ("dataDirHostPath: /var/lib/b", "")];
        CLUSTER.creates_in(&beside(object("other/b", same)), &rows);
        CLUSTER.creates_in(
            &beside(object("other/b", &format!("{same}, external: {{enable: true}}"))),
            &[("", "")],
        );
    }

    #[test]
    fn each_monitor_needs_a_node() {
        CLUSTER.creates_in(&Fixture::cluster().with(&NODES, nodes(3)), &[("", "")]);
        CLUSTER.creates_in(
            &Fixture::cluster().with(&NODES, nodes(2)),
            &[
                ("", "warn cluster-too-few-nodes spec.mon.count"),
                ("mon: {allowMultiplePerNode: true}", ""),
                ("mon: {floatingMon: {name: c}}", ""),
            ],
        );
    }

    #[test]
    fn a_storage_node_is_known_by_name_or_by_label() {
        let listed = "storage: {useAllNodes: false, nodes: [{name: node0}, {name: host1}, {name: node3}]}";
        let unknown = "warn cluster-node-unknown spec.storage.nodes[2].name";
        CLUSTER.creates_in(&Fixture::cluster().with(&NODES, nodes(3)), &[(listed, unknown)]);
        CLUSTER.creates_in(&Fixture::cluster(), &[(listed, "")]);
    }
}
