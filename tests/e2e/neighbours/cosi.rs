//! From a bare CephCOSIDriver to an object in a bucket.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::rook::{self, ROOK};
use crate::{harness::*, real_node::*};

const USER: Type = Type("ceph.rook.io/v1", "CephObjectStoreUser");
/// The newest that the driver's repository has a tag for.
const DRIVER_IMAGE: &str = "quay.io/ceph/cosi:v0.1.2";

const SIDECAR: &str = "objectstorage-sidecar:v0.2.2";

#[test]
fn the_guide_leads_from_rook_to_a_bucket() {
    let node = Node::with_chart("").and_rook(|_| true).and_store();
    node.load_images("cosi");
    // Rook takes it from a staging registry.
    let [released, staged] =
        ["registry.k8s.io/sig-storage", "gcr.io/k8s-staging-sig-storage"].map(|it| format!("{it}/{SIDECAR}"));
    node.control(&["tag", &released, &staged]);
    node.apply_provided("cosi/install.yaml", |_| true);

    let example = in_repository("manifests/examples/cosi-driver.yaml");
    let applied = node.kubectl(&["-n", ROOK, "apply", "-f", example.to_str().unwrap()], "");
    let guide = std::fs::read_to_string(in_repository("docs/cosi.md")).unwrap();
    let said = applied.stderr + &applied.stdout;
    assert!(guide.replace("\n   ", "\n").contains(&format!("cosi-driver.yaml\n{said}")), "{said}");
    node.kubectl_ok(&["-n", ROOK, "wait", "--for=create", "deployment/ceph-cosi-driver"]);
    node.kubectl_ok(&["-n", ROOK, "rollout", "status", "--timeout=5m", "deployment/ceph-cosi-driver"]);
    a_claim_gets_a_bucket(&node);
    assert_eq!(node.get(DEPLOYMENT, &format!("{HOME}/ceph-cosi-driver")), Value::Null);
}

/// Where Stowgate runs the driver.
pub fn a_bare_driver_serves_a_bucket(node: &Node) {
    node.load_images("cosi");
    let driver = &format!("{HOME}/ceph-cosi-driver");
    node.apply(&DRIVER.object(driver, json!({"spec": {"image": DRIVER_IMAGE}}))).admitted();
    node.await_ready(DRIVER, driver, "False CRDMissing");
    node.apply_provided("cosi/install.yaml", |_| true);
    node.await_ready(DRIVER, driver, "True Deployed");
    a_claim_gets_a_bucket(node);
    let log = node.kubectl_ok(&["-n", HOME, "logs", "--all-containers", "deployment/ceph-cosi-driver"]);
    assert_eq!(log.lines().find(|line| line.contains("is forbidden")), None);
}

/// The example names the store `store`.
fn a_claim_gets_a_bucket(node: &Node) {
    node.kubectl_ok(&["apply", "-f", in_repository("manifests/examples/bucket").to_str().unwrap()]);
    node.await_field(SECRET, "default/photos-keys", "/kind", SECRET.1);
    let info = BASE64_STANDARD
        .decode(node.await_object(SECRET, "default/photos-keys")["data"]["BucketInfo"].as_str().unwrap());
    let bucket = serde_json::from_slice::<Value>(&info.unwrap()).unwrap()["spec"].take();
    let gateway = node.get(SERVICE, &rook::key("rook-ceph-rgw-store"))["spec"]["clusterIP"].take();
    let call = |method, body| s3(gateway.as_str().unwrap(), &bucket, method, body);
    assert!(call("PUT", "kept").starts_with("HTTP/1.1 200"));
    assert!(call("GET", "").ends_with("\r\n\r\nkept"));
    assert!(call("DELETE", "").starts_with("HTTP/1.1 204"));

    for kind in ["bucketaccess", "bucketclaim"] {
        node.kubectl_ok(&["-n", "default", "delete", kind, "photos", "--timeout=90s"]);
    }
    node.delete(USER, &rook::key("cosi")).admitted();
}

/// One request about one object, signed in version 2 of S3's scheme.
pub fn s3(address: &str, bucket: &Value, method: &str, body: &str) -> String {
    let text = |pointer| bucket.pointer(pointer).unwrap().as_str().unwrap();
    let (path, date) = (
        format!("/{}/object", text("/bucketName")),
        Timestamp::now().strftime("%a, %d %b %Y %T GMT").to_string(),
    );
    let key =
        hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, text("/secretS3/accessSecretKey").as_bytes());
    let signature =
        BASE64_STANDARD.encode(hmac::sign(&key, format!("{method}\n\n\n{date}\n{path}").as_bytes()));
    let mut stream = TcpStream::connect((address, 80)).unwrap();
    let headers = format!(
        "Host: {address}\r\nDate: {date}\r\nAuthorization: AWS {}:{signature}\r\nConnection: close",
        text("/secretS3/accessKeyID")
    );
    write!(stream, "{method} {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
        .unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}
