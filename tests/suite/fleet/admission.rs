//! What gets in, under our CRDs and under Kurator's.

use super::*;

const STORAGE: &str = "spec.plugin.distributedStorage.storage";

/// Ours, and Kurator's own where they are at hand.
fn examples() -> Vec<Value> {
    let mut files = vec![in_repository("manifests/examples/fleet.yaml")];
    files.extend(upstream().into_iter().flat_map(|upstream| yaml_files(upstream.join("examples/fleet"))));
    let mut objects: Vec<_> = files.into_iter().flat_map(read_objects).collect();
    objects.retain(|object| object["kind"] == "Fleet" || object["kind"] == "AttachedCluster");
    for object in &mut objects {
        object["metadata"]["namespace"] = json!("default");
    }
    objects
}

fn assert_examples_pass_untouched(cluster: &Cluster) {
    let mut with_sibling = sound_fleet(&["a"]);
    with_sibling["spec"]["plugin"]["policy"] = json!({"kyverno": {"podSecurity": {"standard": "baseline"}}});
    for example in examples().iter().chain([&with_sibling]) {
        let reply = cluster.dry_run(example);
        let mut findings = reply.findings();
        // Kurator's own examples do take every disk.
        let all_disks = format!("warn chart-all-disks {STORAGE}.storage");
        let takes_all = example["spec"]["plugin"]["distributedStorage"]["storage"]["storage"].is_null();
        findings
            .retain(|it| !(it.starts_with("warn fleet-kurator-all-nodes") || takes_all && *it == all_disks));
        assert_eq!(findings, [""; 0], "{example}");
        // Kurator's CRD adds defaults of its own, so nothing may be lost or changed.
        let admitted = reply.admitted();
        let mut overlaid = admitted.clone();
        json_patch::merge(&mut overlaid, example);
        assert_eq!(overlaid, admitted);
    }
}

#[test]
fn examples_are_admitted_and_faults_are_named_under_either_crd() {
    let cluster = cluster_with(&["a"]);
    let _server = cluster.serve(&[]);
    assert_eq!(cluster.get(ATTACHED, "default/a")["spec"]["kubeconfig"]["key"], "value");
    assert_examples_pass_untouched(&cluster);

    let disks = json!({"nodes": [{"name": "n", "devices": [{"name": "sdb"}]}]});
    let listed = fleet(KEY, &["a"], json!({"storage": {"storage": disks}}));
    let defaulted =
        cluster.dry_run(&listed).admitted()["spec"]["plugin"]["distributedStorage"]["storage"].take();
    assert_eq!(
        defaulted,
        json!({
            "dataDirHostPath": "/var/lib/rook",
            "monitor": {"count": 3},
            "manager": {"count": 2},
            "storage": {"useAllNodes": false, "nodes": disks["nodes"]},
        })
    );
    let three_managers = cluster.dry_run(&fleet(KEY, &[], json!({"storage": {"manager": {"count": 3}}})));
    assert_eq!(three_managers.body["details"]["causes"][0]["field"], format!("{STORAGE}.manager.count"));

    let bad = fleet(
        KEY,
        &["a", "ceph-a"],
        json!({"storage": {"dataDirHostPath": "/rook", "storage": {"devices": [{"name": "sdb"}]}}}),
    );
    let faults = [
        "deny fleet-member-collision spec.clusters[1].name".to_owned(),
        format!("deny data-dir-reserved {STORAGE}.dataDirHostPath"),
    ];
    assert_eq!(cluster.create(&bad).findings(), faults);

    cluster.install(&[FLEET.namespaced(), ATTACHED.namespaced()]);
    eventually_eq(
        || cluster.dry_run(&listed).findings(),
        [format!("warn fleet-kurator-all-nodes {STORAGE}.storage.useAllNodes")],
    );
    assert_examples_pass_untouched(&cluster);
    assert_eq!(cluster.create(&bad).findings(), faults);
    assert_eq!(cluster.writes_during(|| drop(cluster.create(&listed).admitted())), [""; 0]);
}
