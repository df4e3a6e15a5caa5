//! The monitors' kinds on a real API server. The tests play the kubelet and the Job controller.

mod admission;
mod quorum;
mod safety;

use serde_json::{Value, json};

use crate::harness::*;

const MAIN: &str = "default/main";
const MON_KEYRING: &str = "default/ceph-main-mon-keyring";
const ADMIN_KEYRING: &str = "default/ceph-main-client.admin-keyring";

/// Its default namespace enforces the strictest Pod Security level.
fn start() -> (Cluster, Server) {
    let cluster = Cluster::start();
    cluster.install_ours(&["monitors"]);
    let restricted = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    cluster.patch(NAMESPACE, "default", restricted).admitted();
    let server = cluster.serve(&["--log-level=trace"]);
    (cluster, server)
}

fn example(cluster: &Cluster, verb: &str) -> String {
    let file = in_repository("manifests/examples/monitors.yaml");
    let finished = cluster.kubectl(&[verb, "-f", file.to_str().unwrap()], "");
    let warnings = finished.stderr.clone();
    finished.success();
    warnings
}

/// Of a CephMon, and of its claim.
fn key(id: &str) -> String {
    format!("default/main-mon.{id}")
}

fn pod(id: &str) -> String {
    format!("default/ceph-main-mon.{id}")
}

fn service(id: &str) -> String {
    format!("default/ceph-main-mon-{id}")
}

fn monitor(id: &str) -> Value {
    MON.object(&key(id), json!({"spec": {"clusterName": "main", "id": id}}))
}

fn set_ready(cluster: &Cluster, id: &str, is_ready: bool) {
    cluster.await_object(POD, &pod(id));
    let ready = json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }});
    let status = json!({"phase": "Running", "podIP": "10.1.0.7", "podIPs": [{"ip": "10.1.0.7"}], "conditions": [ready]});
    cluster.patch_status(POD, &pod(id), status);
}

fn bring_up(cluster: &Cluster, ids: &[&str]) {
    ids.iter().for_each(|id| set_ready(cluster, id, true));
}

/// As in `In Quorum 3/3`.
#[track_caller]
fn await_quorum(cluster: &Cluster, expected: &str) {
    let state = || {
        let status = cluster.get(MON_CLUSTER, MAIN)["status"].take();
        format!("{} {}", status["monClusterState"], status["quorum"]).replace('"', "")
    };
    eventually_eq(state, expected);
}

#[track_caller]
fn await_state(cluster: &Cluster, id: &str, expected: &str) {
    eventually_eq(|| cluster.get(MON, &key(id))["status"]["monState"].take(), expected);
}

fn uid(cluster: &Cluster, kind: Type<'_>, key: &str) -> Value {
    cluster.get(kind, key)["metadata"]["uid"].take()
}

/// Does the work of volume protection, which keeps a deleted claim while a pod uses it.
fn release_claim(cluster: &Cluster, id: &str) {
    eventually("the claim's deletion", || {
        cluster.get(PVC, &key(id))["metadata"]["deletionTimestamp"].as_str().map(drop)
    });
    cluster.patch(PVC, &key(id), json!({"metadata": {"finalizers": null}})).admitted();
}
