//! What would make Helm destroy a member's Ceph, or send it elsewhere.

use super::*;

const PLUGIN: &str = "spec.plugin.distributedStorage";

fn running() -> (Cluster, Server) {
    let cluster = cluster_with(&["a"]);
    let server = cluster.serve(&[]);
    assert_eq!(cluster.create(&sound_fleet(&["a"])).findings(), [""; 0]);
    finish_member(&cluster, "a");
    cluster.await_ready(FLEET, KEY, "True Reconciled");
    (cluster, server)
}

#[test]
fn a_destructive_edit_is_denied_and_halts_if_it_gets_in() {
    let (cluster, mut server) = running();
    let pools =
        json!([{"name": "fast", "spec": {"replicated": {"size": 3}}, "storageClass": {"enabled": false}}]);
    let edits = [
        (json!({"extraArgs": {"clusterName": "b"}}), "chart-cluster-renamed", "extraArgs.clusterName"),
        (json!({"extraArgs": {"cephBlockPools": pools}}), "chart-pool-removed", "extraArgs.cephBlockPools"),
        (
            json!({"extraArgs": {"cephImage": {"tag": "v19.2.3"}}}),
            "cluster-ceph-downgrade",
            "extraArgs.cephImage",
        ),
        (json!({"chart": {"version": "1.19.5"}}), "cluster-ceph-downgrade", "chart.version"),
    ];
    for (edit, rule, field) in &edits {
        let findings = edit_plugin(&cluster, edit.clone()).findings();
        assert!(findings.contains(&format!("deny {rule} {PLUGIN}.{field}")), "{findings:?}");
    }

    server.daemon.kill();
    let _server = cluster.serve(&["--enforcement=warn"]);
    let before = cluster.list(RELEASE);
    for (edit, rule, _) in edits {
        edit_plugin(&cluster, edit).admitted();
        assert!(await_member(&cluster, "a", "UnsafeChange").to_string().contains(rule));
        edit_plugin(&cluster, json!({"extraArgs": null, "chart": null})).admitted();
        await_member(&cluster, "a", "Installed");
    }
    assert_eq!(cluster.list(RELEASE), before);
}

#[test]
fn a_members_ceph_is_not_uninstalled_or_moved_behind_its_fleet() {
    let (cluster, _server) = running();
    let ceph = "default/rook-ceph-a";
    assert_eq!(cluster.delete(RELEASE, ceph).findings(), ["deny chart-uninstall metadata.name"]);
    assert_eq!(cluster.rehearse_deletion(REPOSITORY, ceph).findings(), [""; 0]);

    let before = cluster.list(RELEASE);
    let moved = cluster.patch(ATTACHED, "default/a", json!({"spec": {"kubeconfig": {"name": "other"}}}));
    assert_eq!(moved.findings(), ["warn fleet-member-moved spec.kubeconfig"]);
    let halt = await_member(&cluster, "a", "MemberMoved");
    assert_eq!(cluster.list(RELEASE), before);
    assert!(halt.as_str().unwrap().contains("stowgate.dev/allow: fleet-member-moved"), "{halt}");
    let waiver = json!({"metadata": {"annotations": {"stowgate.dev/allow": "fleet-member-moved"}}});
    cluster.patch(FLEET, KEY, waiver).admitted();
    finish_member(&cluster, "a");
    eventually_eq(|| release(&cluster, "rook-a")["spec"]["kubeConfig"]["secretRef"]["name"].take(), "other");

    cluster.patch(RELEASE, ceph, json!({"spec": {"suspend": true}})).admitted();
    assert_eq!(cluster.rehearse_deletion(RELEASE, ceph).findings(), [""; 0]);
}
