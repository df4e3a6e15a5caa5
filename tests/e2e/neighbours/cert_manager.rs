use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::OUR_IMAGE;
use crate::{harness::*, real_node::*};

pub fn install(node: &Node) {
    node.load_images("cert-manager");
    node.apply_provided("cert-manager/cert-manager.yaml", |_| true);
    node.await_deployments("cert-manager");
    let probe = ISSUER.object("default/probe", json!({"spec": {"selfSigned": {}}}));
    eventually_eq(|| node.dry_run(&probe).code, 201);
}

/// As `cmctl renew` does it.
fn renew(node: &Node, name: &str) {
    let key = format!("{HOME}/{name}");
    let mut status = node.get(CERTIFICATE, &key)["status"].take();
    let issuing = json!({"type": "Issuing", "status": "True", "reason": "ManuallyTriggered"});
    status["conditions"].as_array_mut().unwrap().push(issuing);
    node.patch_status(CERTIFICATE, &key, json!({"conditions": status["conditions"]}));
    eventually_eq(
        || node.get(CERTIFICATE, &key)["status"]["revision"].take(),
        status["revision"].as_i64().unwrap() + 1,
    );
}

/// Runs a Helm command that replaces the pods, and waits until the old ones are gone.
fn roll(node: &Node, arguments: &str) {
    let pods = node.stowgate_pods();
    node.helm(HOME, arguments);
    pods.iter().for_each(|pod| node.await_gone(POD, pod));
}

#[test]
fn no_write_fails_through_the_life_of_a_release() {
    let node = &Node::connect();
    install(node);
    let upgrade = |values: &str| {
        roll(
            node,
            &format!("upgrade stowgate manifests/chart --wait --set {OUR_IMAGE},reconcile=offering,{values}"),
        )
    };

    node.helm(
        HOME,
        &format!(
            "install stowgate manifests/chart --create-namespace --wait --set {OUR_IMAGE},reconcile=offering"
        ),
    );
    node.assert_no_call_fails("the first moments, and renewals of the CA and the certificate", || {
        renew(node, "stowgate-ca");
        node.await_new_certificate(|| renew(node, "stowgate"));
    });
    node.assert_no_call_fails("the loss of both Secrets", || {
        node.await_new_certificate(|| {
            drop(node.kubectl_ok(&["-n", HOME, "delete", "secrets", "stowgate-ca", "stowgate-tls"]))
        });
    });
    node.assert_no_call_fails("an upgrade and a rollback", || {
        upgrade("logLevel=debug");
        roll(node, "rollback stowgate --wait");
    });

    let scratch = tempfile::tempdir().unwrap();
    let mut openssl = tool("openssl");
    let request = "req -x509 -newkey rsa:2048 -nodes -days 2 -keyout tls.key -out tls.crt -subj /CN=own \
        -addext subjectAltName=DNS:stowgate.stowgate-system.svc";
    run(openssl.current_dir(&scratch).args(request.split(' ')), "").success();
    let read = |name| BASE64_STANDARD.encode(fs::read(scratch.path().join(name)).unwrap());
    let secret = json!({"type": "kubernetes.io/tls", "data": {"tls.crt": read("tls.crt"), "tls.key": read("tls.key")}});
    node.create(&SECRET.object(&format!("{HOME}/own"), secret)).admitted();
    let own = format!(
        "certificates.existingSecret=own --set-file certificates.caBundle={}",
        scratch.path().join("tls.crt").display()
    );
    // For a moment there is no webhook, while the hook replaces the configurations.
    node.assert_no_write_fails("a switch to a certificate of one's own, and back", || {
        upgrade(&own);
        upgrade("logLevel=info");
        upgrade("logLevel=debug");
    });

    node.helm(HOME, "uninstall stowgate --wait");
    assert_eq!(node.kubectl_ok(&["-n", HOME, "get", "secrets", "-o", "name"]), "secret/own\n");
}

#[test]
fn the_kustomization_gets_its_certificate_and_takes_either_kind_of_apply() {
    let node = &Node::connect();
    install(node);
    node.install_ours(&[]);
    let overlay = in_repository("tests/e2e/overlay");
    node.kubectl_ok(&["apply", "-k", overlay.to_str().unwrap()]);
    node.await_rollout(HOME);
    node.assert_no_call_fails("a server-side apply and a renewal", || {
        node.kubectl_ok(&["apply", "--server-side", "-k", overlay.to_str().unwrap()]);
        node.await_new_certificate(|| renew(node, "stowgate"));
    });
}
