use super::*;

#[test]
fn an_edit_is_denied_by_what_it_endangers() {
    let cleanup = |field| format!("spec: {{cleanupPolicy: {{{field}}}}}");
    let vault =
        "security: {kms: {tokenSecretName: t, connectionDetails: {KMS_PROVIDER: vault, VAULT_ADDR: a}}}";
    let encrypted =
        format!("spec: {{{vault}, storage: {{storageClassDeviceSets: [{{count: 1, encrypted: true}}]}}}}");
    let down = "status: {ceph: {details: {OSD_DOWN: {severity: HEALTH_WARN}}}}";
    let one_node = "spec: {storage: {nodes: [{name: host0}]}}";
    // The severities are in a new and unused cluster, an old one, and one in use.
    for (subject, stored, edit, finding, severities) in [
        (
            CLUSTER,
            "",
            &*cleanup("confirmation: yes-really-destroy-data"),
            "cluster-cleanup-armed spec.cleanupPolicy.confirmation",
            ["warn", "warn", "deny"],
        ),
        (
            CLUSTER,
            "",
            &cleanup("allowUninstallWithVolumes: true"),
            "cluster-uninstall-with-volumes spec.cleanupPolicy.allowUninstallWithVolumes",
            ["", "", "deny"],
        ),
        (
            CLUSTER,
            "",
            &cleanup("wipeDevicesFromOtherClusters: true"),
            "cluster-wipes-other-clusters spec.cleanupPolicy.wipeDevicesFromOtherClusters",
            ["warn", "deny", "deny"],
        ),
        (
            CLUSTER,
            &cleanup("wipeDevicesFromOtherClusters: true"),
            "spec: {mon: {count: 5}}",
            "",
            ["", "", ""],
        ),
        (
            CLUSTER,
            "",
            "spec: {storage: {devices: null, useAllDevices: true}}",
            "storage-widened spec.storage",
            ["warn", "deny", "deny"],
        ),
        (
            CLUSTER,
            "",
            "spec: {storage: {useAllNodes: true}}",
            "storage-widened spec.storage",
            ["warn", "warn", "warn"],
        ),
        (
            CLUSTER,
            &encrypted,
            "spec: {security: null}",
            "cluster-kms-removed spec.security.kms",
            ["warn", "deny", "deny"],
        ),
        (CLUSTER, &format!("spec: {{{vault}}}"), "spec: {security: null}", "", ["", "", ""]),
        (CLUSTER, "", one_node, "storage-dropped spec.storage.nodes", ["warn", "warn", "warn"]),
        (CLUSTER, down, one_node, "storage-dropped spec.storage.nodes", ["warn", "deny", "deny"]),
        (CLUSTER, down, "spec: {storage: {nodes: [{name: host1}]}}", "", ["", "", ""]),
        (CLUSTER, down, "spec: {storage: {nodes: [{name: host0}, {name: node1}]}}", "", ["", "", ""]),
        (
            POOL,
            "",
            "spec: {replicated: {size: 1}}",
            "pool-redundancy-lost spec.replicated.size",
            ["warn", "deny", "deny"],
        ),
        (
            POOL,
            "",
            "metadata: {annotations: {rook.io/force-deletion: 'true'}}",
            "rook-force-deletion metadata.annotations[rook.io/force-deletion]",
            ["", "", "deny"],
        ),
        (
            STORE,
            "spec: {preservePoolsOnDelete: true}",
            "spec: {preservePoolsOnDelete: null}",
            "rook-preserve-dropped spec.preservePoolsOnDelete",
            ["warn"; 3],
        ),
        (
            FILES,
            "spec: {preserveFilesystemOnDelete: true, preservePoolsOnDelete: true}",
            "spec: {preservePoolsOnDelete: null}",
            "",
            [""; 3],
        ),
    ] {
        // Kubernetes does not have host0.
        let node = "Node node1 metadata: {labels: {kubernetes.io/hostname: host1}}";
        let scenes = [(new(&[node]), NEW), (old(&[node]), OLD), (new(&[node, &image()]), NEW)];
        for ((fixture, created), severity) in scenes.into_iter().zip(severities) {
            let mut stored = object(subject, stored);
            stored["metadata"]["creationTimestamp"] = json!(created);
            let expected = if severity.is_empty() { String::new() } else { format!("{severity} {finding}") };
            assert_eq!(editing(&fixture, stored, edit), expected, "{edit}");
        }
    }
}

#[test]
fn a_new_cluster_may_wipe_old_disks_unless_data_is_in_sight() {
    let wiping = object(CLUSTER, "spec: {cleanupPolicy: {wipeDevicesFromOtherClusters: true}}, status: null");
    let mut elsewhere = aged(CLUSTER);
    elsewhere["metadata"]["namespace"] = json!("other");
    for (objects, is_denied) in [(vec![], false), (vec![object(&image(), "")], true), (vec![elsewhere], true)]
    {
        let found = scene_of(objects).create(policy_of(&wiping), wiping.clone());
        assert_eq!(found.contains("cluster-wipes-other-clusters"), is_denied, "{found}");
        assert_eq!(
            found.contains("deny cluster-wipes-other-clusters spec.cleanupPolicy"),
            is_denied,
            "{found}"
        );
    }
}
