//! The commands that read files or a cluster: `check`, `audit`, `tree` and `preflight`.

mod agreement;
mod audit;
mod chain;
mod files;
mod history;
mod install;
mod limits;
mod pipeline;
mod preflight;
mod removals;
mod reports;
mod repository;
mod strangers;
mod tree;

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::*;

/// Many of these files hold a ticket, as the subject of other rules.
const ALLOW_TICKETS: &str = "--rule=ticket-exposed=off";

/// A folder in which commands run.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, content)| folder.write(name, content));
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn check(&self, arguments: &[&str]) -> Finished {
        run(stowgate().current_dir(&self.0).args(["check", ALLOW_TICKETS]).args(arguments), "")
    }

    /// The exit status, and each finding as `file:line severity rule field`.
    fn findings(&self, arguments: &[&str]) -> (i32, Vec<String>) {
        let finished = self.check(&[arguments, &["-o", "json"]].concat());
        let place =
            |finding: &Value| format!("{}:{} {}", text(&finding["file"]), finding["line"], brief(finding));
        (finished.code.unwrap(), findings_in(&finished).iter().map(place).collect())
    }
}

#[track_caller]
fn report_in(finished: &Finished) -> Value {
    serde_json::from_str(&finished.stdout).unwrap_or_else(|_| panic!("{finished:?}"))
}

#[track_caller]
fn findings_in(finished: &Finished) -> Vec<Value> {
    report_in(finished)["findings"].as_array().unwrap().clone()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn brief(finding: &Value) -> String {
    ["severity", "rule", "field"].map(|name| text(&finding[name])).join(" ")
}

fn expect(code: i32, findings: &[&str]) -> (i32, Vec<String>) {
    (code, findings.iter().map(|finding| finding.to_string()).collect())
}

/// The endpoint is on line 9, and the ticket on line 10.
fn client(name: &str, endpoint: &str, ticket: &str) -> String {
    format!(
        "\
apiVersion: misf.ibm.com/v1alpha1
kind: ManagedFusionOffering
metadata:
  name: {name}
spec:
  kind: DFC
  release: \"4.12\"
  config: |
    providerEndpoint: {endpoint}
    onboardingTicket: {ticket}
"
    )
}

/// The data chunks are on line 5.
fn coded_pool(name: &str, data_chunks: u8) -> String {
    format!(
        "apiVersion: ceph.rook.io/v1\nkind: CephBlockPool\nmetadata: {{name: {name}, namespace: rook-ceph}}\n\
         spec:\n  erasureCoded: {{dataChunks: {data_chunks}, codingChunks: 2}}\n"
    )
}

const DRIVER_HEAD: &str = "apiVersion: ceph.rook.io/v1\nkind: CephCOSIDriver\n";

/// A sound CephCluster in `rook-ceph`.
fn ceph_cluster(ceph: &str) -> Value {
    let storage = json!({"useAllNodes": true, "deviceFilter": "^sd"});
    let version = json!({"image": format!("quay.io/ceph/ceph:v{ceph}")});
    let spec = json!({"cephVersion": version, "dataDirHostPath": "/var/lib/rook", "mon": {"count": 3}, "storage": storage});
    ROOK_CLUSTER.object("rook-ceph/main", json!({"spec": spec}))
}

/// With three Nodes, that cluster, its pool `copies` and the class `block`.
fn with_storage(ceph: &str) -> Cluster {
    let cluster = Cluster::start();
    cluster.install(&[ROOK_CLUSTER, POOL, FILESYSTEM].map(Type::namespaced));
    cluster.namespace("rook-ceph");
    let nodes = ["a", "b", "c"].map(|name| NODE.object(name, json!({})));
    let pool = POOL.object("rook-ceph/copies", json!({"spec": {"replicated": {"size": 3}}}));
    let driver =
        Type("storage.k8s.io/v1", "CSIDriver").object("rook-ceph.rbd.csi.ceph.com", json!({"spec": {}}));
    for object in
        nodes.into_iter().chain([ceph_cluster(ceph), pool, driver, rbd_class("block", "rook-ceph", "copies")])
    {
        cluster.create(&object).admitted();
    }
    cluster
}

/// A user who may list only these.
fn lister_of(cluster: &Cluster, resources: &str) -> Api {
    let role = ["create", "clusterrole", "lister", "--verb=get,list", &format!("--resource={resources}")];
    cluster.kubectl(&role, "").success();
    cluster
        .kubectl(&["create", "clusterrolebinding", "lister", "--clusterrole=lister", "--user=tenant"], "")
        .success();
    let (tenant, first) = (cluster.tenant(), resources.split(',').next().unwrap());
    eventually("the role", || (tenant.kubectl(&["get", first, "-A"], "").code == Some(0)).then_some(()));
    tenant
}

fn deployment(key: &str, replicas: u32, pod: Value) -> Value {
    let template = json!({"metadata": {"labels": {"app": "a"}}, "spec": pod});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": "a"}}, "template": template});
    DEPLOYMENT.object(key, json!({"spec": spec}))
}

/// A Deployment on the claim of this name.
fn mounting(claim: &str, replicas: u32) -> Value {
    let container =
        json!({"name": "a", "image": "a", "volumeMounts": [{"name": "data", "mountPath": "/data"}]});
    let volume = json!({"name": "data", "persistentVolumeClaim": {"claimName": claim}});
    deployment("default/web", replicas, json!({"containers": [container], "volumes": [volume]}))
}
