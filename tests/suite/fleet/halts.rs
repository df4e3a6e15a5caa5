//! Values that Ceph could not come back from never reach a release, unless the Fleet itself waives the rule.

use super::*;

fn waive(api: &Api, rules: &str) {
    api.patch(FLEET, KEY, json!({"metadata": {"annotations": {"stowgate.dev/allow": rules}}})).admitted();
}

#[test]
fn no_flag_and_no_number_of_other_faults_lifts_a_halt() {
    let cluster = cluster_with(&["a"]);
    let labels: Value = (0..2500).map(|number| (format!("not a key {number}"), "")).collect();
    let disks = json!({"useAllNodes": true, "nodes": [{"name": "n"}]});
    cluster
        .create(&fleet(KEY, &["a"], json!({"storage": {"storage": disks, "monitor": {"labels": labels}}})))
        .admitted();
    let _server = cluster.serve(&["--enforcement=warn", "--rule=storage-nodes-ignored=off"]);
    ["rook-a", "ceph-csi-a"].iter().for_each(|name| finish(&cluster, name));
    assert!(await_member(&cluster, "a", "InvalidSpec").to_string().contains("[storage-nodes-ignored]"));
    assert_eq!(release(&cluster, "rook-ceph-a"), Value::Null);

    waive(&cluster, "storage-nodes-ignored");
    await_member(&cluster, "a", "ClusterInstalling");
}

#[test]
fn a_new_fleet_is_held_to_the_releases_that_it_finds() {
    let cluster = cluster_with(&["a"]);
    let _server = cluster.serve(&[]);
    let disks = json!({"nodes": [{"name": "n"}], "devices": [{"name": "sdb"}]});
    cluster.create(&fleet(KEY, &["a"], json!({"storage": {"storage": disks}}))).admitted();
    finish_member(&cluster, "a");
    cluster.await_ready(FLEET, KEY, "True Reconciled");
    let values = || release(&cluster, "rook-ceph-a")["spec"]["values"].take();
    let installed = values();
    let widened = cluster.patch(
        FLEET,
        KEY,
        json!({"spec": {"plugin": {"distributedStorage": {"storage": {"storage": null}}}}}),
    );
    assert_eq!(widened.findings(), ["deny storage-widened spec.plugin.distributedStorage.storage.storage"]);

    for (storage, rule, field) in [
        (
            json!({"storage": disks, "dataDirHostPath": "/data"}),
            "cluster-data-dir-immutable",
            "dataDirHostPath",
        ),
        (json!({}), "storage-widened", "storage"),
    ] {
        cluster.delete(FLEET, KEY).admitted();
        cluster.await_gone(FLEET, KEY);
        let created = cluster.create(&fleet(KEY, &["a"], json!({"storage": storage})));
        assert_eq!(
            created.findings()[..1],
            [format!("warn {rule} spec.plugin.distributedStorage.storage.{field}")]
        );
        assert!(await_member(&cluster, "a", "UnsafeChange").to_string().contains(rule));
        assert_eq!(values(), installed);
    }
    waive(&cluster, "storage-widened");
    eventually_eq(|| values()["cephClusterSpec"]["storage"].take(), Value::Null);
}
