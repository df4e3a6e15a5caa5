//! What a real API server shows of age and use, and who is exempt.

use super::*;

const ROOK: &str = "rook-ceph";
const BUCKET_CLAIM: Type = Type("objectbucket.io/v1alpha1", "ObjectBucketClaim");
const CSI_DRIVER: Type = Type("csi.ceph.io/v1", "Driver");
const PROFILE: Type = Type("csi.ceph.io/v1", "ClientProfile");
const CONTENT: Type = Type("snapshot.storage.k8s.io/v1", "VolumeSnapshotContent");
const USED: &str = "deny rook-deletion-in-use metadata.name";
const HANDLE: &str = "0001-0009-rook-ceph-0000000000000002-0b9f6d1e-5a0c-4f5e-9d57-3c1f2a7e8b64";

fn serving() -> (Cluster, Server) {
    let cluster = with_rooks_crds();
    let others =
        [BUCKET_CLAIM.namespaced(), CSI_DRIVER.namespaced(), PROFILE.namespaced(), CONTENT.cluster_scoped()];
    cluster.install(&others.map(Foreign::stand_in));
    cluster.namespace(ROOK);
    let server = cluster.serve(&[]);
    (cluster, server)
}

/// `kubectl delete --dry-run=server` by a ServiceAccount that may do anything.
fn deletion_by(cluster: &Cluster, account: &str, object: &str) -> Finished {
    let user = format!("--as=system:serviceaccount:{account}");
    cluster
        .kubectl(&["-n", ROOK, "delete", "--dry-run=server", &user, "--as-group=system:masters", object], "")
}

#[test]
fn a_cluster_in_service_protects_what_nothing_is_seen_to_use() {
    let (cluster, server) = serving();
    let mut ceph = ceph_cluster("rook-ceph/ceph", json!({}));
    let history = json!({"uid": "u", "generation": 1, "creationTimestamp": "2020-01-01T00:00:00Z"});
    json_patch::merge(&mut ceph, &json!({"metadata": history, "status": {"phase": "Ready"}}));
    cluster.store(&ceph);
    cluster.await_object(ROOK_CLUSTER, "rook-ceph/ceph");
    let files =
        json!({"metadataPool": copies(3), "dataPools": [copies(3)], "metadataServer": {"activeCount": 1}});
    cluster.create(&FILESYSTEM.object("rook-ceph/files", json!({"spec": files}))).admitted();
    cluster.create(&POOL.object("rook-ceph/spare", json!({"spec": copies(3)}))).admitted();

    let destroys = "deny rook-deletion-destroys-data";
    assert_eq!(
        cluster.delete(FILESYSTEM, "rook-ceph/files").findings(),
        [format!("{destroys} spec.preserveFilesystemOnDelete")]
    );
    let (background, foreground) =
        ("deny rook-deletion-waits metadata.name", "deny rook-deletion-foreground metadata.name");
    for (policy, first) in [("Background", background), ("Foreground", foreground)] {
        let denied = cluster.delete_with(policy, ROOK_CLUSTER, "rook-ceph/ceph");
        assert_eq!(denied.findings(), [first, &format!("{destroys} metadata.name")]);
        assert!(!denied.body.to_string().contains("spare"), "{}", denied.body);
    }
    assert_eq!(cluster.delete(NAMESPACE, ROOK).findings(), ["deny namespace-deletion metadata.name"]);
    for (account, code) in
        [("rook-ceph:rook-ceph-system", 0), ("shop:rook-ceph-system", 1), ("shop:my-csi-provisioner", 1)]
    {
        assert_eq!(deletion_by(&cluster, account, "cephfilesystem/files").code, Some(code), "{account}");
    }

    assert_eq!(cluster.delete(POOL, "rook-ceph/spare").findings(), NOTHING);
    cluster
        .patch(FILESYSTEM, "rook-ceph/files", json!({"spec": {"preserveFilesystemOnDelete": true}}))
        .admitted();
    assert_eq!(
        cluster.delete(FILESYSTEM, "rook-ceph/files").findings(),
        ["warn rook-deletion-in-use metadata.name"]
    );
    assert!(!server.daemon.log().contains("forbidden"), "{}", server.daemon.log());
}

#[test]
fn what_volumes_and_osds_need_stays() {
    let (cluster, server) = serving();
    let mut volume = rbd_volume("pvc-1234", ROOK, "data");
    let made = json!({"persistentVolumeReclaimPolicy": "Delete", "claimRef": {"uid": "1234"}, "csi": {"volumeHandle": HANDLE}});
    json_patch::merge(&mut volume["spec"], &made);
    let snapshot =
        json!({"spec": {"driver": "rook-ceph.rbd.csi.ceph.com", "source": {"snapshotHandle": HANDLE}}});
    let driver = "rook-ceph/rook-ceph.rbd.csi.ceph.com";
    for object in [
        POOL.object("rook-ceph/data", json!({"spec": copies(3)})),
        CSI_DRIVER.object(driver, json!({})),
        PROFILE.object("rook-ceph/rook-ceph", json!({})),
        CONTENT.object("nightly", snapshot),
    ] {
        cluster.create(&object).admitted();
    }
    assert_eq!(cluster.delete(POOL, "rook-ceph/data").findings(), [USED]);
    assert_eq!(cluster.delete(CRD, &CONTENT.crd_name()).findings(), ["deny crd-deletion metadata.name"]);

    let calls = server.metric("stowgate_webhook_requests_total");
    cluster.create(&volume).admitted();
    assert_eq!(
        server.metric("stowgate_webhook_requests_total"),
        calls,
        "a provisioner's volume makes no call"
    );
    for (kind, key) in [(CSI_DRIVER, driver), (PROFILE, "rook-ceph/rook-ceph")] {
        assert_eq!(cluster.delete(kind, key).findings(), ["deny driver-deletion-in-use metadata.name"]);
    }
    let forced = json!({"metadata": {"annotations": {"rook.io/force-deletion": "true"}}});
    assert_eq!(
        own_findings(&cluster.patch(POOL, "rook-ceph/data", forced)),
        ["deny rook-force-deletion metadata.annotations[rook.io/force-deletion]"]
    );
    let (shared, policy) =
        (["deny volume-shared-delete spec.persistentVolumeReclaimPolicy"], "persistentVolumeReclaimPolicy");
    volume["metadata"]["name"] = json!("copy");
    eventually_eq(|| cluster.dry_run(&volume).findings(), shared);
    volume["spec"][policy] = json!("Retain");
    cluster.create(&volume).admitted();
    assert_eq!(cluster.patch(VOLUME, "copy", json!({"spec": {policy: "Delete"}})).findings(), shared);

    let mut claim = volume_claim("rook-ceph/set-data-0", "local", "ReadWriteOnce");
    claim["metadata"]["labels"] = json!({"ceph.rook.io/DeviceSet": "set"});
    let (labels, mounts) = (
        json!({"app": "rook-ceph-osd"}),
        json!([{"name": "a", "persistentVolumeClaim": {"claimName": "set-data-0"}}]),
    );
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "osd", "image": "ceph"}], "volumes": mounts}});
    let osd = json!({"metadata": {"labels": labels}, "spec": {"selector": {"matchLabels": labels}, "template": pod}});
    cluster.create(&claim).admitted();
    cluster.create(&DEPLOYMENT.object("rook-ceph/rook-ceph-osd-0", osd)).admitted();
    assert_eq!(
        cluster.delete(PVC, "rook-ceph/set-data-0").findings(),
        ["deny osd-claim-deletion metadata.name"]
    );
    deletion_by(&cluster, "rook-ceph:rook-ceph-purge-osd", "pvc/set-data-0").success();
    cluster.delete(DEPLOYMENT, "rook-ceph/rook-ceph-osd-0").admitted();
    assert_eq!(cluster.delete(PVC, "rook-ceph/set-data-0").findings(), NOTHING);
    assert!(!server.daemon.log().contains("forbidden"), "{}", server.daemon.log());
}

#[test]
fn no_tenant_takes_anothers_bucket() {
    let (cluster, _server) = serving();
    let parameters = json!({"objectStoreName": "s3", "objectStoreNamespace": ROOK});
    let class = json!({"provisioner": "rook-ceph.ceph.rook.io/bucket", "parameters": parameters});
    cluster.create(&CLASS.object("buckets", class)).admitted();
    let claim = |key| {
        BUCKET_CLAIM.object(key, json!({"spec": {"storageClassName": "buckets", "bucketName": "photos"}}))
    };
    cluster.namespace("blog");
    assert_eq!(cluster.create(&claim("default/photos")).findings(), NOTHING);

    let mut taker = claim("blog/photos");
    taker["metadata"]["annotations"] = json!({"stowgate.dev/allow": "bucket-name-taken"});
    eventually_eq(|| cluster.dry_run(&taker).findings(), ["deny bucket-name-taken spec.bucketName"]);
    let disguise = [
        "create",
        "--as=system:serviceaccount:blog:rook-ceph-system",
        "--as-group=system:masters",
        "-f",
        "-",
    ];
    assert!(cluster.kubectl(&disguise, taker.to_string()).stderr.contains("is invalid: spec.bucketName"));
    let sharing = json!({"metadata": {"annotations": {"stowgate.dev/share-with": "blog"}}});
    assert_eq!(cluster.patch(BUCKET_CLAIM, "default/photos", sharing).findings(), NOTHING);
    assert_eq!(cluster.create(&claim("blog/photos")).findings(), NOTHING);
}

#[test]
fn the_api_server_guards_rooks_secrets_by_itself() {
    let cluster = Cluster::start();
    let _controllers = cluster.start_controllers();
    let guard = |values| {
        let rendered =
            render_chart("stowgate-system", &["--set", values, "--show-only=templates/secrets-policy.yaml"]);
        parse_objects(&rendered.success()).iter().for_each(|object| drop(cluster.apply(object).admitted()));
    };
    guard("enforcement=deny");
    cluster.namespace(ROOK);
    let (monitors, key) = ("rook-ceph/rook-ceph-mon", "rook-ceph/rook-ceph-osd-encryption-key-set-data-0");
    for name in [monitors, key, "rook-ceph/rook-ceph-mons-keyring"] {
        cluster.create(&SECRET.object(name, json!({"stringData": {"mon-secret": "a key"}}))).admitted();
    }
    cluster
        .create(&SECRET.object("default/rook-ceph-mon", json!({"stringData": {"mon-secret": "mon-secret"}})))
        .admitted();
    let code = |name| cluster.rehearse_deletion(SECRET, name).code;
    eventually_eq(
        || [monitors, key, "rook-ceph/rook-ceph-mons-keyring", "default/rook-ceph-mon"].map(code),
        [403, 403, 200, 200],
    );
    for (account, code) in [
        ("rook-ceph:rook-ceph-system", 0),
        ("kube-system:generic-garbage-collector", 0),
        ("shop:rook-ceph-system", 1),
    ] {
        assert_eq!(deletion_by(&cluster, account, "secret/rook-ceph-mon").code, Some(code), "{account}");
    }
    let denied = cluster.delete(SECRET, key);
    assert!(denied.body["message"].as_str().unwrap().contains("[rook-secret-deletion]"), "{}", denied.body);
    cluster.run_waiver(&denied);
    cluster.delete(SECRET, key).admitted();

    let label = |value| {
        cluster
            .patch(NAMESPACE, ROOK, json!({"metadata": {"labels": {"stowgate.dev/disposable": value}}}))
            .admitted()
    };
    label("true");
    eventually_eq(|| code(monitors), 200);
    label("yes");
    eventually("the label to be named", || {
        cluster.rehearse_deletion(SECRET, monitors).body.to_string().contains("yes").then_some(())
    });
    guard("enforcement=warn");
    eventually_eq(|| cluster.rehearse_deletion(SECRET, monitors).warnings.len(), 1);
    guard("enforcement=warn,rules.rook-secret-deletion=deny");
    eventually_eq(|| code(monitors), 403);
    cluster.delete(NAMESPACE, ROOK).admitted();
    cluster.await_gone(NAMESPACE, ROOK);
}
