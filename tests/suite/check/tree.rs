//! `stowgate tree` on a real API server.

use std::os::unix::fs::symlink;

use expect_test::expect;

use super::*;

fn bind(cluster: &Cluster, namespace: &str, name: &str) {
    let mut volume = rbd_volume(&format!("pvc-{namespace}-{name}"), "rook-ceph", "copies");
    let claim = json!({"namespace": namespace, "name": name});
    json_patch::merge(&mut volume["spec"], &json!({"storageClassName": "block", "claimRef": claim}));
    let mut claim = volume_claim(&format!("{namespace}/{name}"), "block", "ReadWriteOnce");
    claim["spec"]["volumeName"] = volume["metadata"]["name"].clone();
    [&volume, &claim].iter().for_each(|object| drop(cluster.create(object).admitted()));
    cluster.patch_status(PVC, &key_of(&claim), json!({"phase": "Bound"}));
}

#[test]
fn it_shows_what_the_webhook_would_say_and_what_it_could_not_list() {
    let cluster = with_storage("19.2.3");
    cluster.namespace("shop");
    cluster.create(&rbd_class("fast", "rook-ceph", "fast")).admitted();
    cluster.create(&volume_claim("shop/stuck", "fast", "ReadWriteOnce")).admitted();
    cluster.create(&mounting("data", 1)).admitted();
    bind(&cluster, "default", "data");
    (0..110).for_each(|number| bind(&cluster, "shop", &number.to_string()));
    let tree = |arguments: &[&str]| cluster.stowgate(&[&["tree"], arguments].concat()).success();

    expect![[r#"
        PersistentVolumeClaim shop/stuck (1 GiB, Pending)
        └── StorageClass fast
            │ warning[link-target-missing]: parameters.pool: there is no block pool "fast" in "rook-ceph"; use "copies", or create it
            └── block pool rook-ceph/fast (does not exist)
                └── CephCluster rook-ceph/main (Ceph 19.2.3)
    "#]].assert_eq(&tree(&["pvc/stuck", "-n", "shop"]));
    expect![[r#"
        CephCluster rook-ceph/main (Ceph 19.2.3)
        ├── CephBlockPool rook-ceph/copies (3 copies by host)
        │   └── StorageClass block
        │       └── 111 PersistentVolumeClaims (111 GiB, 110 in shop, 1 in default)
        └── block pool rook-ceph/fast (does not exist)
            └── StorageClass fast
                │ warning[link-target-missing]: parameters.pool: there is no block pool "fast" in "rook-ceph"; use "copies", or create it
                └── PersistentVolumeClaim shop/stuck (1 GiB, Pending)
    "#]].assert_eq(&tree(&[]));
    expect![[r#"
        CephCluster rook-ceph/main (Ceph 19.2.3)
        └── CephBlockPool rook-ceph/copies (3 copies by host)
            └── StorageClass block
                └── PersistentVolumeClaim default/data (1 GiB)
                    └── Deployment default/web
                          warning[workload-shares-claim]: spec.strategy: only one Node can mount "data", so a rollout to another Node never ends; use the type Recreate
    "#]].assert_eq(&tree(&["-n", "default"]));
    let unfolded: Value =
        serde_json::from_str(&tree(&["cephblockpool/copies", "--unfold", "-o", "json"])).unwrap();
    let pool = &unfolded["trees"][0]["roots"][0];
    assert_eq!(pool["children"][0]["children"].as_array().unwrap().len(), 111);

    // The denial names a command, and that shows the same verdict.
    let _server = cluster.serve(&[]);
    let denial = eventually("the denial", || {
        let reply = cluster.rehearse_deletion(POOL, "rook-ceph/copies");
        reply.body["message"].as_str().filter(|it| it.contains("111")).map(str::to_owned)
    });
    assert!(denial.contains(text(&pool["deletion"][0]["message"])), "{denial}");
    let command = denial.split_once("`stowgate tree ").unwrap().1.split('`').next().unwrap();
    expect![[r#"
        CephBlockPool rook-ceph/copies (3 copies by host)
        └── StorageClass block
            └── 111 PersistentVolumeClaims (111 GiB, 110 in shop, 1 in default)

        Its deletion would be denied.
        error[rook-deletion-in-use]: metadata.name: it is in use by 111 PersistentVolumes, and a deletion cannot be taken back, even while Rook holds it
    "#]].assert_eq(&tree(&Vec::from_iter(command.split(' '))));

    let tenant = lister_of(&cluster, "cephblockpools,cephclusters,cephfilesystems,storageclasses");
    let partial = tenant.stowgate(&["tree", "cephbp/copies"]);
    assert_eq!(partial.code, Some(2));
    assert!(partial.stdout.contains("PersistentVolume (unknown, since the kind could not be listed)"));
    assert!(
        partial.stdout.contains("would be denied") && partial.stderr.contains("forbidden"),
        "{partial:?}"
    );
    let unlisted = tenant.stowgate(&["tree", "pvc/stuck"]);
    assert!(unlisted.stderr.contains("cannot list persistentvolumeclaims"), "{unlisted:?}");

    let plugins = tempfile::tempdir().unwrap();
    symlink(env!("CARGO_BIN_EXE_stowgate"), plugins.path().join("kubectl-stowgate")).unwrap();
    let mut kubectl = tool("kubectl");
    kubectl.env("PATH", format!("{}:{}", plugins.path().display(), std::env::var("PATH").unwrap()));
    kubectl.args(["stowgate", "tree", "sc/block", "--kubeconfig"]).arg(&cluster.kubeconfig);
    assert_eq!(run(&mut kubectl, "").success(), tree(&["sc/block"]));
}
