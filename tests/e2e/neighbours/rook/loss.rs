//! With no values, beside Rook: each denial keeps real data, and its waiver shows what it kept it from.
//!
//! No CSI driver runs, so the volumes are written by hand for images and subvolumes that Ceph really holds.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{
    ROOK,
    disks::{Disk, allow_loop_devices, await_osds, device_set},
    key,
    trial::{changed, sound},
};
use crate::{
    harness::*,
    neighbours::{cosi, provided},
    real_node::*,
};

const BUCKET_CLAIM: Type = Type("objectbucket.io/v1alpha1", "ObjectBucketClaim");
const GROUP: Type = Type("ceph.rook.io/v1", "CephFilesystemSubVolumeGroup");
const PROFILE: Type = Type("csi.ceph.io/v1", "ClientProfile");
const KEPT: &str = "kept\n";

fn with_defaults() -> Node {
    let node = Node::with_chart("").and_rook(|_| true);
    allow_loop_devices(&node);
    node
}

fn start_cluster(node: &Node, mut changes: Value, osds: usize) -> Value {
    changes["healthCheck"] = json!({"daemonHealth": {"status": {"interval": "10s"}}});
    // The job of a forced deletion works only with this one.
    changes["dataDirHostPath"] = json!("/var/lib/rook");
    // On one host, no OSD is ever safe to stop.
    changes["skipUpgradeChecks"] = json!(true);
    // The node's Ceph looks for them relative to the folder that it runs in.
    let classes = format!("/usr/lib/{}-linux-gnu/rados-classes", std::env::consts::ARCH);
    changes["cephConfig"] = json!({"global": {"osd_class_dir": classes}});
    let cluster = changed(&sound(ROOK_CLUSTER.1, &key("main")), &changes);
    node.apply(&cluster).admitted();
    node.await_phase(ROOK_CLUSTER, "main", "Ready");
    node.start_toolbox("sleep infinity");
    await_osds(node, &format!("{osds} osds: {osds} up"));
    cluster
}

fn start_on_claims<const OSDS: usize>(node: &Node) -> [Disk; OSDS] {
    let disks = [(); OSDS].map(|()| Disk::add(node));
    disks.iter().for_each(|disk| disk.offer_as_volume(node));
    let mut changes = device_set(false);
    changes["storage"]["storageClassDeviceSets"][0]["count"] = json!(OSDS);
    start_cluster(node, changes, OSDS);
    disks
}

/// A day cannot pass here, and what was restored counts as old too.
fn age(node: &Node) {
    let restored = json!({"metadata": {"labels": {"velero.io/restore-name": "nightly"}}});
    node.patch(ROOK_CLUSTER, &key("main"), restored).admitted();
}

fn two_copies() -> Value {
    json!({"failureDomain": "osd", "replicated": {"size": 2}})
}

impl Node {
    /// Asserts that `request` is denied by `rule`, and returns the denial.
    #[track_caller]
    fn denied(&self, rule: &str, request: impl Fn() -> Reply) -> Reply {
        let reply = request();
        let message = reply.body["message"].as_str().unwrap_or_default();
        assert!(reply.code >= 400 && message.contains(&format!("[{rule}]")), "{} {message}", reply.code);
        println!("{message}\n");
        reply
    }

    /// The same, and then lets it through with the command that the denial gives.
    #[track_caller]
    fn waived(&self, rule: &str, request: impl Fn() -> Reply) {
        self.run_waiver(&self.denied(rule, &request));
        request().admitted();
    }

    fn is_terminating(&self, kind: Type<'_>, key: &str) -> bool {
        self.get(kind, key)["metadata"]["deletionTimestamp"].is_string()
    }

    fn await_held(&self, kind: Type<'_>, name: &str, reason: &str) {
        eventually(reason, || {
            self.get(kind, &key(name))["status"]["conditions"].to_string().contains(reason).then_some(())
        });
    }

    fn await_pool_gone(&self, name: &str) {
        eventually(&format!("the pool {name} to go"), || {
            (!self.in_ceph("ceph osd pool ls").success().lines().any(|pool| pool == name)).then_some(())
        });
    }

    /// One request about one object in the bucket of a claim.
    fn s3(&self, claim: &str, method: &str, body: &str) -> String {
        let secret = self.await_object(SECRET, claim);
        let decoded = |key: &str| {
            String::from_utf8(BASE64_STANDARD.decode(secret["data"][key].as_str().unwrap()).unwrap())
        };
        let keys = json!({"accessKeyID": decoded("AWS_ACCESS_KEY_ID").unwrap(), "accessSecretKey": decoded("AWS_SECRET_ACCESS_KEY").unwrap()});
        let gateway = self.get(SERVICE, &key("rook-ceph-rgw-s3"))["spec"]["clusterIP"].take();
        cosi::s3(gateway.as_str().unwrap(), &json!({"bucketName": "photos", "secretS3": keys}), method, body)
    }
}

fn bucket_claim(key: &str) -> Value {
    BUCKET_CLAIM.object(key, json!({"spec": {"storageClassName": "buckets", "bucketName": "photos"}}))
}

fn write_data(node: &Node) {
    for (name, spec) in [
        ("images", json!({})),
        ("journal", json!({})),
        ("meta", json!({"application": "rgw"})),
        ("objects", json!({"application": "rgw"})),
        ("root", json!({"name": ".rgw.root", "application": "rgw"})),
    ] {
        node.apply(&changed(&POOL.object(&key(name), json!({"spec": two_copies()})), &spec)).admitted();
        node.await_phase(POOL, name, "Ready");
    }
    let shared = json!({"metadataPool": null, "dataPool": null, "preservePoolsOnDelete": true, "sharedPools": {"metadataPoolName": "meta", "dataPoolName": "objects"}});
    let parameters = json!({"objectStoreName": "s3", "objectStoreNamespace": ROOK});
    let mut image = rbd_volume("ledger", ROOK, "images");
    image["spec"]["csi"]["volumeAttributes"]["journalPool"] = json!("journal");
    for object in [
        changed(&sound(OBJECT_STORE.1, &key("s3")), &shared),
        changed(
            &sound(FILESYSTEM.1, &key("files")),
            &json!({"metadataPool": two_copies(), "dataPools": [two_copies()]}),
        ),
        CLASS.object(
            "buckets",
            json!({"provisioner": "rook-ceph.ceph.rook.io/bucket", "parameters": parameters}),
        ),
        image,
    ] {
        node.apply(&object).admitted();
    }
    node.await_phase(FILESYSTEM, "files", "Ready");
    node.apply(&GROUP.object(&key("csi"), json!({"spec": {"filesystemName": "files"}}))).admitted();
    node.await_phase(OBJECT_STORE, "s3", "Ready");
    node.apply(&bucket_claim("default/photos")).admitted();
    node.await_field(BUCKET_CLAIM, "default/photos", "/status/phase", "Bound");
    assert!(node.s3("default/photos", "PUT", KEPT).starts_with("HTTP/1.1 200"));
    node.in_ceph("echo kept | rbd import - images/ledger").success();
    node.in_ceph("echo kept | rados -p journal put csi.volumes.default -").success();
    node.in_ceph("echo kept | rados -p files-data0 put loose -").success();
}

#[track_caller]
fn assert_data_reads_back(node: &Node) {
    for read in [
        "rbd export images/ledger - | head -c 5",
        "rados -p journal get csi.volumes.default -",
        "rados -p files-data0 get loose -",
    ] {
        assert_eq!(node.in_ceph(read).success(), KEPT, "{read}");
    }
    assert!(node.s3("default/photos", "GET", "").ends_with(KEPT));
}

#[test]
fn data_outlives_each_accident_and_not_its_waiver() {
    let node = &with_defaults();
    start_on_claims::<2>(node);
    write_data(node);
    age(node);

    every_deletion_is_stopped(node);
    assert_data_reads_back(node);
    a_bucket_is_taken(node);
    a_store_takes_its_realm_along(node);
    pools_are_held_or_destroyed(node);
    the_cluster_goes_despite_its_volume(node);
}

#[test]
fn a_hosts_disk_outlives_each_edit_and_not_its_waiver() {
    let node = &with_defaults();
    let disk = Disk::add(node);
    let on_host = json!({"storage": {"nodes": [{"name": "node1", "devices": [{"name": disk.device}]}]}});
    let cluster = start_cluster(node, on_host, 1);
    age(node);

    a_dropped_nodes_osd_stays_down(node, &cluster);
    node.waived("rook-deletion-destroys-data", || node.delete(ROOK_CLUSTER, &key("main")));
    node.await_gone(SECRET, &key("rook-ceph-mon"));
    node.await_gone(DEPLOYMENT, &key("rook-ceph-osd-0"));
    a_new_fsid_wipes_the_old_disk(node, &cluster, &disk);
}

fn osd_claims(node: &Node) -> Vec<String> {
    let is_osds = |claim: &&Value| claim["metadata"]["labels"]["ceph.rook.io/DeviceSet"].is_string();
    node.list(PVC).iter().filter(is_osds).map(key_of).collect()
}

fn every_deletion_is_stopped(node: &Node) {
    let (in_use, destroys) = ("rook-deletion-in-use", "rook-deletion-destroys-data");
    for (rule, kind, key) in [
        (in_use, POOL, key("images")),
        (in_use, POOL, key("journal")),
        (destroys, POOL, key("objects")),
        (destroys, POOL, key("root")),
        (destroys, OBJECT_STORE, key("s3")),
        (destroys, FILESYSTEM, key("files")),
        (in_use, ROOK_CLUSTER, key("main")),
        ("driver-deletion-in-use", PROFILE, key(ROOK)),
        ("osd-claim-deletion", PVC, osd_claims(node).remove(0)),
        ("rook-secret-deletion", SECRET, key("rook-ceph-mon")),
        ("namespace-deletion", NAMESPACE, ROOK.to_owned()),
        ("crd-deletion", CRD, POOL.crd_name()),
        ("crd-deletion", CRD, BUCKET_CLAIM.crd_name()),
    ] {
        for policy in ["Background", "Foreground"] {
            node.denied(rule, || node.delete_with(policy, kind, &key));
        }
    }
    let armed = json!({"spec": {"cleanupPolicy": {"confirmation": "yes-really-destroy-data"}}});
    node.denied("cluster-cleanup-armed", || node.patch(ROOK_CLUSTER, &key("main"), armed.clone()));
}

fn a_dropped_nodes_osd_stays_down(node: &Node, cluster: &Value) {
    let osd = key("rook-ceph-osd-0");
    node.patch(DEPLOYMENT, &osd, json!({"spec": {"replicas": 0}})).admitted();
    node.await_field(ROOK_CLUSTER, &key("main"), "/status/ceph/details/OSD_DOWN/severity", "HEALTH_WARN");
    let set_nodes = |nodes: &Value| {
        node.patch(ROOK_CLUSTER, &key("main"), json!({"spec": {"storage": {"nodes": nodes}}}))
    };
    node.waived("storage-dropped", || set_nodes(&Value::Null));
    eventually("Rook to pass the OSD over", || {
        node.kubectl_ok(&["-n", ROOK, "logs", super::OPERATOR])
            .contains("node no longer exists in the storage spec")
            .then_some(())
    });
    assert_eq!(node.get(DEPLOYMENT, &osd)["spec"]["replicas"], 0);
    set_nodes(&cluster["spec"]["storage"]["nodes"]).admitted();
    await_osds(node, "1 osds: 1 up");
}

fn a_bucket_is_taken(node: &Node) {
    node.namespace("blog");
    node.denied("bucket-name-taken", || node.create(&bucket_claim("blog/photos")));
    let sharing = json!({"metadata": {"annotations": {"stowgate.dev/share-with": "blog"}}});
    node.patch(BUCKET_CLAIM, "default/photos", sharing).admitted();
    node.create(&bucket_claim("blog/photos")).admitted();
    node.await_field(BUCKET_CLAIM, "blog/photos", "/status/phase", "Bound");
    eventually("the owner to be locked out", || {
        node.s3("default/photos", "PUT", KEPT).starts_with("HTTP/1.1 403").then_some(())
    });
}

fn a_store_takes_its_realm_along(node: &Node) {
    assert!(node.in_ceph("radosgw-admin realm list").success().contains("\"s3\""));
    node.waived("rook-deletion-destroys-data", || node.delete(OBJECT_STORE, &key("s3")));
    node.await_gone(OBJECT_STORE, &key("s3"));
    assert!(!node.in_ceph("radosgw-admin realm list").success().contains("\"s3\""));
    for pool in ["objects", "root"] {
        node.waived("rook-deletion-destroys-data", || node.delete(POOL, &key(pool)));
    }
    ["objects", ".rgw.root"].iter().for_each(|pool| node.await_pool_gone(pool));
}

fn pools_are_held_or_destroyed(node: &Node) {
    node.waived("rook-deletion-in-use", || node.delete(POOL, &key("journal")));
    node.await_pool_gone("journal");

    node.waived("rook-deletion-waits", || node.delete(FILESYSTEM, &key("files")));
    node.await_held(FILESYSTEM, "files", "ObjectHasDependents");
    node.delete(GROUP, &key("csi")).admitted();
    node.await_pool_gone("files-data0");

    let one_copy = json!({"spec": {"replicated": {"size": 1, "requireSafeReplicaSize": false}}});
    node.waived("pool-redundancy-lost", || node.patch(POOL, &key("images"), one_copy.clone()));
    eventually_eq(|| node.in_ceph("ceph osd pool get images size").stdout, "size: 1\n");

    node.waived("rook-deletion-in-use", || node.delete(POOL, &key("images")));
    node.await_held(POOL, "images", "PoolNotEmpty");
    assert_eq!(node.in_ceph("rbd ls images").success(), "ledger\n");
    let forced = json!({"metadata": {"annotations": {"rook.io/force-deletion": "true"}}});
    node.waived("rook-force-deletion", || node.patch(POOL, &key("images"), forced.clone()));
    node.await_pool_gone("images");
    node.await_gone(POOL, &key("images"));
}

fn the_cluster_goes_despite_its_volume(node: &Node) {
    let (claims, main) = (osd_claims(node), key("main"));
    node.waived("osd-claim-deletion", || node.delete(PVC, &claims[0]));
    node.waived("rook-secret-deletion", || node.delete(SECRET, &key("rook-ceph-mon")));
    assert!(node.is_terminating(PVC, &claims[0]) && node.is_terminating(SECRET, &key("rook-ceph-mon")));

    node.waived("rook-deletion-foreground", || node.delete_with("Foreground", ROOK_CLUSTER, &main));
    eventually_eq(|| osd_claims(node), [""; 0]);
    assert!(node.is_terminating(ROOK_CLUSTER, &main), "Rook holds it for a pool all the while");

    node.run_waiver(&node.delete(POOL, &key("meta")));
    node.delete(POOL, &key("meta")).admitted();
    node.patch(POOL, &key("meta"), json!({"metadata": {"finalizers": null}}));
    eventually("Rook to wait for the volume", || {
        node.kubectl_ok(&["-n", ROOK, "logs", super::OPERATOR])
            .contains("waiting for csi volume attachments")
            .then_some(())
    });
    let allowing = json!({"spec": {"cleanupPolicy": {"allowUninstallWithVolumes": true}}});
    node.waived("cluster-uninstall-with-volumes", || node.patch(ROOK_CLUSTER, &main, allowing.clone()));
    node.await_gone(ROOK_CLUSTER, &main);
}

/// As a restore without the monitors' Secret does.
fn a_new_fsid_wipes_the_old_disk(node: &Node, cluster: &Value, disk: &Disk) {
    let label = || disk.first_block()[..60].to_vec();
    let before = label();
    assert!(disk.starts_with("bluestore block device"));
    let wiping = json!({"dataDirHostPath": "/var/lib/restored", "cleanupPolicy": {"wipeDevicesFromOtherClusters": true}});
    let mut restored = changed(cluster, &wiping);
    node.apply(&rbd_volume("ledger", ROOK, "images")).admitted();
    eventually_eq(|| node.dry_run(&restored).code, 422);
    node.denied("cluster-wipes-other-clusters", || node.create(&restored));
    restored["metadata"]["annotations"] = json!({"stowgate.dev/allow": "cluster-wipes-other-clusters"});
    node.create(&restored).admitted();
    node.await_phase(ROOK_CLUSTER, "main", "Ready");
    assert_ne!(label(), before);
}

#[test]
fn rooks_manual_removes_an_osd_and_a_new_cluster_with_no_waiver() {
    let node = &with_defaults();
    let disks = start_on_claims::<3>(node);
    node.apply(&POOL.object(&key("replicapool"), json!({"spec": two_copies()}))).admitted();
    node.apply(&rbd_class("block", ROOK, "replicapool")).admitted();
    node.await_phase(POOL, "replicapool", "Ready");

    let fewer =
        json!([{"op": "replace", "path": "/spec/storage/storageClassDeviceSets/0/count", "value": 2}]);
    node.request("PATCH", &ROOK_CLUSTER.path(&key("main")), "application/json-patch+json", &fewer).admitted();
    eventually_eq(
        || node.get(ROOK_CLUSTER, &key("main"))["status"]["observedGeneration"].take(),
        node.get(ROOK_CLUSTER, &key("main"))["metadata"]["generation"].take(),
    );
    let osds = node.list(DEPLOYMENT);
    let osd = osds.iter().find(|osd| osd["metadata"]["labels"]["ceph.rook.io/pvc"].is_string()).unwrap();
    node.patch(DEPLOYMENT, &key_of(osd), json!({"spec": {"replicas": 0}})).admitted();
    await_osds(node, "3 osds: 2 up");
    let id = osd["metadata"]["labels"]["ceph-osd-id"].as_str().unwrap();
    let purge = std::fs::read_to_string(provided("rook/osd-purge.yaml")).unwrap().replace("<OSD-IDs>", id);
    // On one host, Ceph never calls an OSD safe to destroy.
    let purge = purge.replace("removal\"\n            - \"false\"", "removal\"\n            - \"true\"");
    node.kubectl(&["create", "-f", "-"], purge).success();
    await_osds(node, "2 osds: 2 up");
    eventually_eq(|| osd_claims(node).len(), 2);

    let kubectl = |line: &str| node.kubectl_ok(&Vec::from_iter(line.split(' ').chain(["--timeout=5m"])));
    kubectl("-n rook-ceph delete cephblockpool replicapool");
    kubectl("delete storageclass block");
    let armed = json!({"spec": {"cleanupPolicy": {"confirmation": "yes-really-destroy-data"}}});
    node.patch(ROOK_CLUSTER, &key("main"), armed).admitted();
    kubectl("-n rook-ceph delete pod toolbox --now");
    kubectl("-n rook-ceph delete cephcluster main");
    eventually_eq(|| disks.iter().filter(|disk| disk.starts_with("bluestore block device")).count(), 0);
    for kind in ["operatorconfigs", "drivers", "clientprofiles", "cephconnections"] {
        kubectl(&format!("-n rook-ceph delete {kind}.csi.ceph.io --all"));
    }
    for manifest in ["operator", "csi-operator", "common", "crds"] {
        kubectl(&format!(
            "delete --ignore-not-found -f {}",
            provided(&format!("rook/{manifest}.yaml")).display()
        ));
    }
    node.await_gone(NAMESPACE, ROOK);
    let mut denials = node.metrics("stowgate_webhook_requests_total");
    denials.retain(|line| {
        (line.contains("denied") || line.contains("refused")) && !line.contains("StorageClass")
    });
    assert_eq!(denials, [""; 0]);
}
