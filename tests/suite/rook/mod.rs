//! Rook's kinds on a real API server.

mod corpus;

use serde_json::{Value, json};

use crate::harness::*;

const CLUSTER: Type = Type("ceph.rook.io/v1", "CephCluster");
const POOL: Type = Type("ceph.rook.io/v1", "CephBlockPool");
const FILESYSTEM: Type = Type("ceph.rook.io/v1", "CephFilesystem");
const STORE: Type = Type("ceph.rook.io/v1", "CephObjectStore");
const USER: Type = Type("ceph.rook.io/v1", "CephObjectStoreUser");
const NODE: Type = Type("v1", "Node");
const GUARDED: [Type; 4] = [CLUSTER, POOL, FILESYSTEM, STORE];
const NOTHING: [&str; 0] = [];

fn with_rooks_crds() -> Cluster {
    let cluster = Cluster::start();
    cluster.install(&[CLUSTER, POOL, FILESYSTEM, STORE, USER].map(Type::namespaced));
    cluster
}

fn ceph_cluster(key: &str, changes: Value) -> Value {
    let mut spec = json!({
        "cephVersion": {"image": "quay.io/ceph/ceph:v20.2.0"},
        "dataDirHostPath": "/var/lib/rook",
        "storage": {"useAllNodes": true},
    });
    json_patch::merge(&mut spec, &changes);
    CLUSTER.object(key, json!({"spec": spec}))
}

fn copies(size: u8) -> Value {
    json!({"replicated": {"size": size}})
}

/// The findings that do not depend on what else the cluster holds, which a watch may learn late.
fn own_findings(reply: &Reply) -> Vec<String> {
    let of_others =
        ["rook-cluster-missing", "cluster-too-few-nodes", "cluster-node-unknown", "pool-too-few-hosts"];
    let mut findings = reply.findings();
    findings.retain(|finding| !of_others.iter().any(|rule| finding.contains(rule)));
    findings
}

#[test]
fn an_object_that_breaks_a_rule_can_still_be_managed() {
    let cluster = with_rooks_crds();
    let starved =
        |limit, request| json!({"mon": {"limits": {"memory": limit}, "requests": {"memory": request}}});
    let stuck = ceph_cluster("default/stuck", json!({"resources": starved("1024Mi", "2048Mi")}));
    cluster.create(&stuck).admitted();
    let chunks = |data| json!({"spec": {"erasureCoded": {"dataChunks": data, "codingChunks": 1}}});
    cluster.create(&POOL.object("default/bad", chunks(1))).admitted();
    let _server = cluster.serve(&[]);
    let edit = |patch| own_findings(&cluster.patch(POOL, "default/bad", patch));

    assert_eq!(edit(json!({"metadata": {"labels": {"team": "storage"}}})), NOTHING);

    // The operator adds its finalizer by writing back the whole object, as Go spells it.
    let finalized =
        |spec| json!({"metadata": {"finalizers": ["ceph.rook.io/disaster-protection"]}, "spec": spec});
    let zeroes =
        json!({"replicated": {"size": 0}, "mirroring": {}, "quotas": {}, "statusCheck": {"mirror": {}}});
    assert_eq!(edit(finalized(zeroes)), ["warn pool-chunks spec.erasureCoded.dataChunks"]);
    let respelt = finalized(json!({"resources": starved("1Gi", "2Gi"), "external": {}, "network": {}}));
    assert_eq!(
        own_findings(&cluster.patch(CLUSTER, "default/stuck", respelt)),
        ["warn resources-limit-below-request spec.resources.mon"]
    );

    let worse = edit(json!({"spec": {"mirroring": {"enabled": true}}}));
    assert_eq!(worse[0], "deny pool-mirroring-mode spec.mirroring.mode");
    assert_eq!(edit(chunks(2)), NOTHING);
    assert_eq!(edit(chunks(4)), ["deny pool-chunks-immutable spec.erasureCoded.dataChunks"]);
    let mut waived = chunks(4);
    waived["metadata"] = json!({"annotations": {"stowgate.dev/allow": "pool-chunks-immutable"}});
    assert_eq!(edit(waived), ["warn pool-chunks-immutable spec.erasureCoded.dataChunks"]);

    for (kind, key) in [(POOL, "default/bad"), (CLUSTER, "default/stuck")] {
        cluster.delete(kind, key).admitted();
        cluster.patch(kind, key, json!({"metadata": {"finalizers": null}})).admitted();
        cluster.await_gone(kind, key);
    }
    assert_eq!(cluster.writes(), NOTHING);
}

#[test]
fn other_objects_are_seen_under_the_shipped_rights() {
    let cluster = with_rooks_crds();
    let server = cluster.serve(&[]);
    let expect =
        |object: &Value, findings: &[&str]| eventually_eq(|| cluster.dry_run(object).findings(), findings);
    let pool = |size| POOL.object("default/pool", json!({"spec": copies(size)}));
    expect(&pool(3), &["warn rook-cluster-missing metadata.namespace"]);

    let listed = json!({"storage": {"useAllNodes": false, "nodes": [{"name": "host-0"}]}});
    let listed = ceph_cluster("default/ceph", listed);
    expect(
        &listed,
        &[
            "warn cluster-too-few-nodes spec.mon.count",
            "warn cluster-node-unknown spec.storage.nodes[0].name",
        ],
    );
    for number in 0..3 {
        let labels = json!({"kubernetes.io/hostname": format!("host-{number}")});
        cluster
            .create(&NODE.object(&format!("node-{number}"), json!({"metadata": {"labels": labels}})))
            .admitted();
    }
    expect(&listed, &[]);

    let zones = json!([{"name": "a", "arbiter": true}, {"name": "b"}, {"name": "c"}]);
    let stretched = json!({"mon": {"count": 3, "stretchCluster": {"zones": zones}}});
    cluster.create(&ceph_cluster("default/ceph", stretched)).admitted();
    cluster.namespace("other");
    expect(&ceph_cluster("default/second", json!({})), &["deny cluster-namespace-taken metadata.namespace"]);
    expect(&ceph_cluster("other/second", json!({})), &["warn cluster-data-dir-shared spec.dataDirHostPath"]);
    expect(&pool(3), &["deny pool-stretch-size spec.replicated.size"]);
    expect(&pool(4), &["warn pool-too-few-hosts spec.replicated.size"]);

    let store = json!({"gateway": {"port": 80}, "metadataPool": copies(4), "dataPool": copies(4)});
    cluster.create(&STORE.object("default/s3", json!({"spec": store}))).admitted();
    cluster.create(&USER.object("default/backup", json!({"spec": {"store": "s3"}}))).admitted();
    let rehearse = |kind: Type<'_>, key| {
        cluster
            .request("DELETE", &(kind.path(key) + "?dryRun=All"), "application/json", &Value::Null)
            .findings()
    };
    let waits = "warn rook-deletion-waits metadata.name";
    eventually_eq(
        || rehearse(STORE, "default/s3"),
        [waits, "warn rook-deletion-destroys-data spec.preservePoolsOnDelete"],
    );
    eventually_eq(|| rehearse(CLUSTER, "default/ceph"), [waits]);

    // A replacement is not refused for a cluster that has only just gone.
    cluster.delete(CLUSTER, "default/ceph").admitted();
    assert_eq!(cluster.create(&ceph_cluster("default/second", json!({}))).findings(), NOTHING);
    assert!(!server.daemon.log().contains("forbidden"), "{}", server.daemon.log());
}
