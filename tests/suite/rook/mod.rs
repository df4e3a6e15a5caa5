//! Rook's kinds on a real API server.

mod corpus;
mod evidence;
mod faults;
mod protection;
mod reports;
mod strictness;
mod volumes;

use serde_json::{Value, json};

use crate::harness::*;

const USER: Type = Type("ceph.rook.io/v1", "CephObjectStoreUser");
const GUARDED: [Type; 4] = [ROOK_CLUSTER, POOL, FILESYSTEM, OBJECT_STORE];
const NOTHING: [&str; 0] = [];

fn with_rooks_crds() -> Cluster {
    let cluster = Cluster::start();
    cluster.install(&[ROOK_CLUSTER, POOL, FILESYSTEM, OBJECT_STORE, USER].map(Type::namespaced));
    cluster
}

fn ceph_cluster(key: &str, changes: Value) -> Value {
    let mut spec = json!({
        "cephVersion": {"image": "quay.io/ceph/ceph:v20.2.0"},
        "dataDirHostPath": "/var/lib/rook",
        "storage": {"useAllNodes": true, "deviceFilter": "^vd"},
    });
    json_patch::merge(&mut spec, &changes);
    ROOK_CLUSTER.object(key, json!({"spec": spec}))
}

fn copies(size: u8) -> Value {
    json!({"replicated": {"size": size}})
}

/// The findings that do not depend on what else the cluster holds, which a watch may learn late.
fn own_findings(reply: &Reply) -> Vec<String> {
    let of_others = [
        "daemon-unschedulable",
        "rook-cluster-missing",
        "cluster-too-few-nodes",
        "cluster-node-unknown",
        "pool-too-few-hosts",
    ];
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
        own_findings(&cluster.patch(ROOK_CLUSTER, "default/stuck", respelt)),
        ["warn resources-limit-below-request spec.resources.mon"]
    );

    let worse = edit(json!({"spec": {"mirroring": {"enabled": true}}}));
    assert_eq!(worse[0], "deny pool-mirroring-mode spec.mirroring.mode");
    assert_eq!(edit(chunks(2)), NOTHING);
    assert_eq!(edit(chunks(4)), ["deny pool-chunks-immutable spec.erasureCoded.dataChunks"]);
    let mut waived = chunks(4);
    waived["metadata"] = json!({"annotations": {"stowgate.dev/allow": "pool-chunks-immutable"}});
    assert_eq!(edit(waived), ["warn pool-chunks-immutable spec.erasureCoded.dataChunks"]);

    for (kind, key) in [(POOL, "default/bad"), (ROOK_CLUSTER, "default/stuck")] {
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
            "warn cluster-node-unknown spec.storage.nodes[0].name",
            "warn cluster-too-few-nodes spec.mon.count",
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
    expect(&pool(4), &[]);

    let store = json!({"gateway": {"port": 80}, "metadataPool": copies(4), "dataPool": copies(4)});
    cluster.create(&OBJECT_STORE.object("default/s3", json!({"spec": store}))).admitted();
    cluster.create(&USER.object("default/backup", json!({"spec": {"store": "s3"}}))).admitted();
    let rehearse = |kind, key| cluster.rehearse_deletion(kind, key).findings();
    let waits = "warn rook-deletion-waits metadata.name";
    eventually_eq(
        || rehearse(OBJECT_STORE, "default/s3"),
        [waits, "warn rook-deletion-destroys-data spec.preservePoolsOnDelete"],
    );
    eventually_eq(|| rehearse(ROOK_CLUSTER, "default/ceph"), [waits]);

    // A replacement is not refused for a cluster that has only just gone.
    let hold = |finalizers: Value| {
        cluster
            .patch(ROOK_CLUSTER, "default/ceph", json!({"metadata": {"finalizers": finalizers}}))
            .admitted()
    };
    hold(json!(["cephcluster.ceph.rook.io/hold"]));
    cluster.delete(ROOK_CLUSTER, "default/ceph").admitted();
    expect(&ceph_cluster("default/second", json!({})), &["warn cluster-namespace-taken metadata.namespace"]);
    hold(Value::Null);
    expect(&ceph_cluster("default/second", json!({})), &[]);
    cluster.create(&ceph_cluster("default/ceph", json!({}))).admitted();
    cluster.delete(ROOK_CLUSTER, "default/ceph").admitted();
    assert_eq!(cluster.create(&ceph_cluster("default/second", json!({}))).findings(), NOTHING);
    assert!(!server.daemon.log().contains("forbidden"), "{}", server.daemon.log());
}

#[test]
fn a_helm_rollback_cannot_take_running_daemons_back_a_release() {
    let cluster = with_rooks_crds();
    let _server = cluster.serve(&[]);
    let image = |tag| json!({"cephVersion": {"image": format!("quay.io/ceph/ceph:{tag}")}});
    let helm = Helm { api: &cluster, namespace: "default" };
    helm.run(&["install"], Some(&ceph_cluster("default/ceph", image("v19.2.3")))).success();
    let upgrade = || helm.run(&["upgrade"], Some(&ceph_cluster("default/ceph", image("v20.2.4")))).success();
    let tag = || cluster.get(ROOK_CLUSTER, "default/ceph")["spec"]["cephVersion"]["image"].take();

    upgrade();
    helm.run(&["rollback"], None).success();
    assert_eq!(tag(), "quay.io/ceph/ceph:v19.2.3");

    upgrade();
    let versions = json!({"mon": {"ceph version 20.2.4 (0) tentacle (stable)": 1}, "osd": {"ceph version 19.2.3 (0) squid (stable)": 3}});
    cluster.patch_status(ROOK_CLUSTER, "default/ceph", json!({"ceph": {"versions": versions}}));
    let refused = helm.run(&["rollback"], None).stderr;
    assert!(
        refused.contains("* spec.cephVersion.image: ") && refused.contains("[cluster-ceph-downgrade]"),
        "{refused}"
    );
    assert_eq!(tag(), "quay.io/ceph/ceph:v20.2.4");
}

#[test]
fn a_denied_update_is_nothing_that_flux_or_kubectl_would_delete_for() {
    let cluster = with_rooks_crds();
    let _server = cluster.serve(&[]);
    let spec = |mode| json!({"spec": {"replicated": {"size": 3}, "parameters": {"compression_mode": mode}}});
    let refused = cluster.create(&POOL.object("default/pool", spec("lz4")));
    assert_eq!((refused.code, &refused.body["reason"]), (422, &json!("Invalid")));
    cluster.create(&POOL.object("default/pool", spec("none"))).admitted();

    let mut edit = spec("this is immutable field");
    edit["spec"]["mirroring"] = json!({"enabled": true});
    let refused = cluster.patch(POOL, "default/pool", edit);
    assert_eq!((refused.code, &refused.body["reason"]), (403, &json!("Forbidden")));
    let message = refused.body["message"].as_str().unwrap();
    assert!(!message.contains("is immutable") && !message.contains("immutable field"), "{message}");
    let lines: Vec<_> = message.lines().skip(1).collect();
    assert!(
        lines[0].starts_with("* spec.parameters.compression_mode: ")
            && lines[0].ends_with("[pool-compression-mode]")
    );
    assert_eq!(
        lines[1..],
        [
            "* spec.mirroring.mode: Rook rejects a mirrored pool without a mode; set it to image or pool [pool-mirroring-mode]"
        ]
    );
}
