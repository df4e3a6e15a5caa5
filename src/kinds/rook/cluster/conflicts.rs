//! A cluster among other clusters, and on the Nodes that there are.

use super::{RuleContext, hosts};
use crate::{
    ceph::{CLUSTERS, ClusterKey, HOSTNAME, NODES, secrets::names_of},
    object::{Key, WatchSpec},
    policy::{NAMESPACE, prelude::*},
};

rules! {
    /// The namespace already holds a CephCluster.
    ///
    /// With two, Rook ignores changes to both. Use another namespace. Rook also counts a cluster that is
    /// being deleted, but that case only warns, since it may be gone at any moment.
    SINGLETON = Deny "cluster-namespace-taken" on Cluster, reads [&CLUSTERS];

    /// A cluster in another namespace has the same `dataDirHostPath`.
    ///
    /// Their monitors' directories collide on any node that they share. Give each cluster its own.
    DATA_DIR_SHARED = Warn "cluster-data-dir-shared" on Cluster, reads [&CLUSTERS];

    /// An entry of `storage.nodes` matches no Node.
    ///
    /// Rook makes no OSD for it. Use a Node's `kubernetes.io/hostname` label, or its name.
    NODE_UNKNOWN = Warn "cluster-node-unknown" on Cluster, reads [&NODES];

    /// The cluster's namespace enforces a Pod Security level that Ceph's pods do not meet.
    ///
    /// Monitors and OSDs need host paths, and OSDs privileges, so none of their pods is created. Set the label
    /// `pod-security.kubernetes.io/enforce` to `privileged`. Only `check` and `audit` report this.
    POD_SECURITY = Warn "cluster-pod-security" on Cluster, reads [&CONFINED];
}

static CONFINED: WatchSpec =
    names_of(&NAMESPACE).with_labels("pod-security.kubernetes.io/enforce in (baseline,restricted)");

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    if !cx.spec.external.enable
        && cx.facts.objects.all(&CONFINED).get(&Key::cluster_scoped(&cx.meta.namespace)).is_some()
    {
        let message = fix(
            "its Pod Security level lets no monitor or OSD start",
            "label it pod-security.kubernetes.io/enforce=privileged",
        );
        findings.add(&POD_SECURITY, "metadata.namespace", message);
    }
    alone_in_namespace(cx, findings);
    if !cx.spec.external.enable {
        own_data_dir(cx, findings);
        storage_nodes(cx, findings);
    }
}

fn alone_in_namespace(cx: &RuleContext<'_>, findings: &mut Findings) {
    if let Some(rival) = cx.older(&CLUSTERS, &ClusterKey::Live(&cx.meta.namespace).to_string()).next() {
        let message = fix(
            format!(
                "already holds {}, and Rook would ignore changes to both",
                cx.facts.name(CLUSTERS.resource.kind, &rival.meta)
            ),
            "use another namespace",
        );
        return findings.add(&SINGLETON, "metadata.namespace", message);
    }
    let mut deleting =
        cx.facts.objects.all(&CLUSTERS).indexed(&ClusterKey::Deleting(&cx.meta.namespace).to_string());
    if let Some(other) = deleting.find(|other| other.meta.name != cx.meta.name) {
        let message = fix(
            format!(
                "still holds {}, which is being deleted, and Rook ignores both meanwhile",
                cx.facts.name(CLUSTERS.resource.kind, &other.meta)
            ),
            "once it is gone, restart Rook's operator",
        );
        findings.warn(&SINGLETON, "metadata.namespace", message);
    }
}

fn own_data_dir(cx: &RuleContext<'_>, findings: &mut Findings) {
    let directory = &cx.spec.data_dir_host_path;
    let mut sharing = cx.older(&CLUSTERS, &ClusterKey::DataDir(directory).to_string());
    if !directory.is_empty()
        && let Some(other) = sharing.find(|other| other.meta.namespace != cx.meta.namespace)
    {
        let other = cx.facts.mention("CephCluster", &other.meta, &cx.meta.namespace);
        let message = match cx.spec.mon.volume_claim_template {
            None => {
                fix(format!("{other} uses it too, so monitors collide on shared nodes"), "choose another")
            }
            Some(_) => fix(
                format!("{other} uses it too, and Rook asks for a directory for each cluster"),
                "choose another",
            ),
        };
        findings.add(&DATA_DIR_SHARED, "spec.dataDirHostPath", message);
    }
}

fn storage_nodes(cx: &RuleContext<'_>, findings: &mut Findings) {
    let storage = &cx.spec.storage;
    let (false, Some(nodes)) = (storage.use_all_nodes, cx.facts.objects.known(&NODES)) else { return };
    for (path, node) in Path::new("spec.storage.nodes").entries(&storage.nodes) {
        if hosts::named(&node.name, nodes).is_none() {
            let message = fix(
                format!("no Node is {}, so it gets no OSD", quote(&node.name)),
                format!("use a Node's {HOSTNAME} label"),
            );
            findings.add(&NODE_UNKNOWN, path.field("name"), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{Fixture, rook::*};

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

    #[test]
    fn no_message_names_an_object_of_another_namespace() {
        let messages = beside(object("secret-team/b", "dataDirHostPath: /var/lib/rook"))
            .messages(CLUSTER.policy, CLUSTER.with(""));
        assert_eq!(
            messages,
            [
                "one CephCluster in another namespace uses it too, so monitors collide on shared nodes; choose another"
            ]
        );
    }
}
