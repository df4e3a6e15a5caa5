//! The denials that are no change to one volume's chain.

use serde_json::json;

use super::{
    chain::{claim, writer},
    driver_name,
};
use crate::{
    harness::*,
    neighbours::rook::{ROOK, key},
    real_node::Node,
};

const BUCKET_CLAIM: Type = Type("objectbucket.io/v1alpha1", "ObjectBucketClaim");

pub fn a_bucket_claim_stays_pending(node: &Node) {
    let parameters = json!({"objectStoreName": "store", "objectStoreNamespace": ROOK});
    let class = json!({"provisioner": "rook-ceph.ceph.rook.io/bucket", "parameters": parameters});
    node.apply(&CLASS.object("buckets", class)).admitted();
    let claim = |name: &str, size| {
        let spec =
            json!({"storageClassName": "buckets", "bucketName": name, "additionalConfig": {"maxSize": size}});
        BUCKET_CLAIM.object(&format!("default/{name}"), json!({"spec": spec}))
    };
    let mut wrong = claim("wrong", "2GB");
    eventually_eq(|| node.dry_run(&wrong).findings(), ["deny bucket-config spec.additionalConfig.maxSize"]);
    wrong["metadata"]["annotations"] = json!({"stowgate.dev/allow": "bucket-config"});
    [wrong, claim("right", "2G")].iter().for_each(|claim| drop(node.create(claim).admitted()));
    node.await_field(BUCKET_CLAIM, "default/right", "/status/phase", "Bound");
    eventually("Rook to refuse the quota", || {
        node.kubectl_ok(&["-n", ROOK, "logs", "deployment/rook-ceph-operator"])
            .contains("failed to parse maxSize")
            .then_some(())
    });
    assert_ne!(node.get(BUCKET_CLAIM, "default/wrong")["status"]["phase"], "Bound");
    node.patch(BUCKET_CLAIM, "default/wrong", claim("wrong", "2G")).admitted();
    let fixed = json!({"metadata": {"annotations": {"stowgate.dev/allow": null}}});
    node.patch(BUCKET_CLAIM, "default/wrong", fixed).admitted();
}

pub fn ceph_refuses_an_override(node: &Node) {
    let (rule, config) = ("override-newline", "[global]\nosd_pool_default_size = 3");
    let denied = node.patch(CONFIG_MAP, &key("rook-config-override"), json!({"data": {"config": config}}));
    assert_eq!(denied.findings(), [format!("deny {rule} data.config")]);
    let read = |end| {
        node.in_ceph(&format!("printf '{config}{end}' >/tmp/a && ceph-conf -c /tmp/a osd_pool_default_size"))
    };
    assert!(read("").stderr.contains("parse error"));
    assert_eq!(read("\n").success(), "3\n");
}

/// Waived, a second volume that deletes takes the image from under the first.
pub fn an_image_in_use_is_guarded(node: &Node) {
    let class = node.list(CLASS).into_iter().find(|it| it["provisioner"] == driver_name("rbd")).unwrap();
    node.apply(&claim("first", &class["metadata"]["name"])).admitted();
    node.await_field(PVC, "default/first", "/status/phase", "Bound");
    let first = node.get(VOLUME, node.get(PVC, "default/first")["spec"]["volumeName"].as_str().unwrap());
    let image = format!(
        "rbd info copies/{}",
        first["spec"]["csi"]["volumeAttributes"]["imageName"].as_str().unwrap()
    );
    let mut second = VOLUME.object(
        "second",
        json!({"metadata": {"annotations": first["metadata"]["annotations"]}, "spec": first["spec"]}),
    );
    second["spec"]["claimRef"] = json!({"namespace": "default", "name": "second"});
    eventually_eq(
        || node.dry_run(&second).findings(),
        ["deny volume-shared-delete spec.persistentVolumeReclaimPolicy"],
    );

    second["metadata"]["annotations"]["stowgate.dev/allow"] = json!("volume-shared-delete");
    node.apply(&second).admitted();
    node.apply(&claim("second", &class["metadata"]["name"])).admitted();
    node.await_field(PVC, "default/second", "/status/phase", "Bound");
    node.in_ceph(&image).success();
    node.delete(PVC, "default/second").admitted();
    eventually("the image to go", || node.in_ceph(&image).stderr.contains("No such file").then_some(()));
    node.apply(&writer("first", "true")).admitted();
    node.await_event("first", "Warning FailedMount");
}
