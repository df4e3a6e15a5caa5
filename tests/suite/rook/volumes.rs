//! Classes, claims and volumes on a real API server.

use super::*;

fn with_a_class() -> (Cluster, Server) {
    let cluster = with_rooks_crds();
    let coded = json!({"erasureCoded": {"dataChunks": 2, "codingChunks": 1}});
    for object in [
        ceph_cluster("default/ceph", json!({})),
        POOL.object("default/copies", json!({"spec": copies(3)})),
        POOL.object("default/coded", json!({"spec": coded})),
        rbd_class("block", "default", "copies"),
    ] {
        cluster.create(&object).admitted();
    }
    let server = cluster.serve(&[]);
    eventually_eq(|| cluster.dry_run(&shared()).findings(), ["deny claim-mode spec.accessModes"]);
    (cluster, server)
}

fn shared() -> Value {
    volume_claim("default/shared", "block", "ReadWriteMany")
}

#[test]
fn a_class_and_a_claim_are_judged_by_what_they_lead_to() {
    let (cluster, server) = with_a_class();
    let class = |pool| cluster.dry_run(&rbd_class("other", "default", pool));
    eventually_eq(|| class("coded").findings(), ["deny class-pool-erasure-coded parameters.pool"]);
    let advice = |pool| class(pool).warnings.remove(0);
    assert!(advice("copie").contains("a similar name exists") && !advice("copie").contains("copies"));
    assert!(!advice("code").contains("similar"), "that one would be denied");

    // As a restore makes them: the volume, and its claim right after.
    cluster.create(&rbd_volume("shared", "default", "copies")).admitted();
    assert_eq!(cluster.create(&shared()).findings(), NOTHING);
    assert!(!server.daemon.log().contains("forbidden"), "{}", server.daemon.log());
}

#[test]
fn an_operator_is_never_denied() {
    let (cluster, _server) = with_a_class();
    let class = rbd_class("other", "default", "").to_string();
    let create =
        |user| cluster.kubectl(&["create", "--as", user, "--as-group=system:masters", "-f", "-"], &class);
    assert!(create("someone").stderr.contains("[class-parameter-refused]"));
    assert_eq!(create("system:serviceaccount:openshift-storage:ocs-operator").code, Some(0));
}

#[test]
fn ordinary_writes_never_call_and_none_waits_for_a_stowgate_that_is_down() {
    let (cluster, mut server) = with_a_class();
    let calls = |server: &Server| server.metric("stowgate_webhook_requests_total");
    let before = calls(&server);
    let mut bound = volume_claim("default/bound", "block", "ReadWriteMany");
    bound["spec"]["volumeName"] = json!("any");
    let local =
        json!({"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/a"}});
    for object in [
        volume_claim("default/once", "block", "ReadWriteOnce"),
        bound,
        CLASS.object("cloud", json!({"provisioner": "ebs.csi.aws.com"})),
        VOLUME.object("local", json!({"spec": local})),
        rbd_volume("provisioned", "default", "copies"),
        CONFIG_MAP.object("default/settings", json!({"data": {"config": "a"}})),
        CONFIG_MAP.object("default/", json!({"metadata": {"generateName": "a-"}})),
    ] {
        cluster.create(&object).admitted();
    }
    assert_eq!(calls(&server), before);

    let cut_short = CONFIG_MAP.object("default/rook-config-override", json!({"data": {"config": "[osd]"}}));
    assert_eq!(cluster.create(&cut_short).findings(), ["deny override-newline data.config"]);
    server.daemon.kill();
    for object in [cut_short, shared(), rbd_class("other", "default", "coded")] {
        cluster.create(&object).admitted();
    }
}
