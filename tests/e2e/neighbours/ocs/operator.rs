//! The client operator, run from its own CSV, and what it expects of OpenShift.

use serde_json::json;

use super::CLIENT_HOME;
use crate::{harness::*, neighbours::provided, real_node::*};

const MANAGER: &str = "ocs-client-operator-controller-manager";
const CLUSTER_VERSION: Type = Type("config.openshift.io/v1", "ClusterVersion");

pub fn make_administrator(node: &Node, namespace: &str, account: &str) {
    node.kubectl_ok(&["-n", namespace, "create", "serviceaccount", account]);
    let subject = format!("--serviceaccount={namespace}:{account}");
    node.kubectl_ok(&["create", "clusterrolebinding", account, "--clusterrole=cluster-admin", &subject]);
}

pub fn prepare(node: &Node) {
    node.namespace(CLIENT_HOME);
    let csi = ["CephConnection", "ClientProfile", "ClientProfileMapping", "OperatorConfig", "Driver"];
    node.install(&csi.map(|kind| Type("csi.ceph.io/v1", kind).namespaced().stand_in()));
    let watched = [
        CLUSTER_VERSION,
        Type("quota.openshift.io/v1", "ClusterResourceQuota"),
        Type("snapshot.storage.k8s.io/v1", "VolumeSnapshotClass"),
        Type("snapshot.storage.k8s.io/v1", "VolumeSnapshotContent"),
        Type("replication.storage.openshift.io/v1alpha1", "VolumeReplicationClass"),
    ];
    node.install(&watched.map(|kind| kind.cluster_scoped().stand_in()));
    node.install(&OLM_CRDS.map(Foreign::stand_in));
    node.install(&[Type(CSV.0, "InstallPlan").namespaced().stand_in()]);
    let dns = Type(CLUSTER_VERSION.0, "DNS");
    node.install(&[dns.cluster_scoped().stand_in()]);

    node.apply(&dns.object("cluster", json!({"spec": {"baseDomain": "example.com"}}))).admitted();
    let spec = json!({"clusterID": "11111111-2222-4333-8444-555555555555"});
    node.apply(&CLUSTER_VERSION.object("version", json!({"spec": spec}))).admitted();
    node.patch_status(
        CLUSTER_VERSION,
        "version",
        json!({"history": [{"state": "Completed", "version": "4.22.0"}]}),
    );
    node.kubectl_ok(&["create", "priorityclass", "openshift-user-critical", "--value=1000"]);
}

/// As OLM would, once the offering has subscribed.
pub fn install(node: &Node) {
    node.await_object(SUBSCRIPTION, &format!("{CLIENT_HOME}/managed-fusion-offering"));
    node.apply_provided("ocs/storageclients.yaml", |_| true);
    make_administrator(node, CLIENT_HOME, MANAGER);
    node.provide_certificate(&format!("{CLIENT_HOME}/webhook-cert-secret"));
    let mut csv = read_objects(provided("ocs/client-csv.yaml")).remove(0);
    csv["metadata"]["namespace"] = json!(CLIENT_HOME);
    let csv = node.create(&csv).admitted();
    let owner = json!({"apiVersion": CSV.0, "kind": CSV.1, "name": csv["metadata"]["name"], "uid": csv["metadata"]["uid"]});
    let spec = &csv["spec"]["install"]["spec"]["deployments"][0]["spec"];
    let deployment = json!({"metadata": {"ownerReferences": [owner]}, "spec": spec});
    node.create(&DEPLOYMENT.object(&format!("{CLIENT_HOME}/{MANAGER}"), deployment)).admitted();
    node.await_deployments(CLIENT_HOME);
    node.patch_status(CSV, &key_of(&csv), json!({"phase": "Succeeded"}));
}

pub fn while_stopped(node: &Node, action: impl FnOnce()) {
    let scale = |replicas: u8| {
        node.patch(DEPLOYMENT, &format!("{CLIENT_HOME}/{MANAGER}"), json!({"spec": {"replicas": replicas}}))
            .admitted();
    };
    scale(0);
    eventually("the operator to stop", || (!node.keys(POD).concat().contains(MANAGER)).then_some(()));
    action();
    scale(1);
    node.kubectl_ok(&["-n", CLIENT_HOME, "rollout", "status", "--timeout=3m", "deployment", MANAGER]);
}

/// The operator reports a failure only in its log.
#[track_caller]
pub fn await_error(node: &Node, client: &str, error: &str) {
    let last_error = || {
        let log = node.log_of(CLIENT_HOME, MANAGER);
        let about =
            |line: &&str| line.contains("Reconciler error") && line.contains(&format!("\"{client}\""));
        log.lines().rfind(about).unwrap_or_default().to_owned()
    };
    eventually_eq(|| Some(last_error()).filter(|line| !line.contains(error)), None);
}
