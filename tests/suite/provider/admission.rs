//! What is admitted, on our CRDs and beside KubeBlocks.

use super::*;

/// Our example in both groups, and the providers that come with KubeBlocks where they are at hand.
fn examples() -> Vec<Value> {
    let ours = read_objects(in_repository("manifests/examples/provider.yaml")).remove(0);
    let mut examples = GROUPS.map(|kind| kind.object("ceph-rgw", json!({"spec": ours["spec"]}))).to_vec();
    if let Some(upstream) = upstream() {
        examples.extend(yaml_files(upstream.join("examples/storage-provider")).iter().flat_map(read_objects));
        assert_eq!(examples.len(), 2 + 20);
    }
    examples
}

fn assert_admission(cluster: &Cluster) {
    for example in examples() {
        let reply = cluster.create(&example);
        assert_eq!(reply.findings(), [""; 0], "{}", key_of(&example));
        assert_eq!(reply.admitted()["spec"], example["spec"]);
    }
    for kind in GROUPS {
        let faults = json!({
            "csiDriverName": "Not A Driver",
            "storageClassTemplate": "parameters: {}",
            "datasafedConfigTemplate": "[storage]\nroot = {{ toYaml . }}",
            "parametersSchema": {"openAPIV3Schema": {"required": "bucket"}},
        });
        let reply = cluster.create(&provider(kind, "bad", faults));
        assert_eq!(
            reply.findings(),
            [
                "deny provider-driver-name spec.csiDriverName",
                "deny provider-schema-shape spec.parametersSchema.openAPIV3Schema.required",
                "deny provider-template-output spec.storageClassTemplate",
                "deny provider-template-syntax spec.datasafedConfigTemplate",
            ]
        );
        assert!(reply.body["message"].as_str().unwrap().contains("line 2: function `toYaml`"));

        let bare = cluster.create(&kind.object("bare", json!({})));
        assert_eq!(bare.findings(), ["warn provider-no-access spec"]);
        let edit = json!({"spec": {"storageClassTemplate": "provisioner: ru.yandex.s3.csi"}});
        assert_eq!(
            cluster.patch(kind, "ceph-rgw", edit).findings(),
            ["warn provider-storage-class-edited spec.storageClassTemplate"]
        );
    }
}

#[test]
fn on_our_crds_examples_pass_and_every_fault_is_named() {
    let cluster = Cluster::start();
    cluster.install_ours(&["provider"]);
    let _server = cluster.serve(&[]);
    assert_admission(&cluster);
}

#[test]
fn beside_kubeblocks_providers_are_only_admitted() {
    let cluster = Cluster::start();
    install_foreign_crds(&cluster);
    let _server = cluster.serve(&[]);
    assert_eq!(cluster.writes_during(|| assert_admission(&cluster)), [""; 0]);
}

#[test]
fn a_backup_repo_is_warned_of_and_never_held_up() {
    let cluster = Cluster::start();
    cluster.install_ours(&["provider"]);
    cluster.install(&[BACKUP_REPO.cluster_scoped().stand_in()]);
    let mut server = cluster.serve(&[]);
    cluster.create(&examples()[0]).admitted();
    cluster.await_ready(PROVIDER, "ceph-rgw", "False CSIDriverMissing");
    let repo = |provider: &str, method: &str| {
        let spec = json!({"storageProviderRef": provider, "accessMethod": method, "config": {"bukcet": "a"}, "credential": {"name": "keys"}});
        BACKUP_REPO.object("backups", json!({"spec": spec}))
    };
    let (unusable, misspelt) =
        ("warn repo-provider spec.storageProviderRef", "warn repo-parameter spec.config.bukcet");
    eventually_eq(|| cluster.dry_run(&repo("ceph-rgw", "Mount")).findings(), [unusable, misspelt]);
    assert_eq!(cluster.dry_run(&repo("ceph-rgw", "Tool")).findings(), [misspelt]);
    let unknown = cluster.dry_run(&repo("ceph-rwg", "Tool"));
    assert_eq!(unknown.findings(), [unusable]);
    assert!(unknown.warnings[0].contains("one with a similar name exists"));
    server.daemon.kill();
    cluster.create(&repo("ceph-rwg", "Tool")).admitted();
}
