//! The reconciler when the cluster changes under it, or fails.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{Router, routing::post};
use axum_server::tls_rustls::RustlsConfig;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::harness::*;

const DRIVER_KEY: &str = "stowgate-system/cosi";
const CLIENT: &str = "default/client";

fn driver() -> Value {
    DRIVER.object(DRIVER_KEY, json!({"spec": {"deploymentStrategy": "Always"}}))
}

fn ready_for_a_client() -> Cluster {
    let cluster = Cluster::start();
    cluster.install_ours(&["offering"]);
    cluster.install(&[OLM_CRDS.as_slice(), &CLIENT_CRDS].concat());
    cluster
}

fn assert_nothing_deleted(cluster: &Cluster) {
    assert_eq!(cluster.writes().iter().find(|write| write.starts_with("delete")), None);
}

#[test]
fn a_crd_may_come_go_and_be_taken_over_without_a_restart() {
    let cluster = Cluster::start();
    let server = cluster.serve(&[]);
    let await_stops =
        |count| eventually_eq(|| server.daemon.log().matches("stopped reconciling").count(), count);

    for round in 1..=2 {
        cluster.install_ours(&["cosi"]);
        cluster.create(&driver()).admitted();
        cluster.await_ready(DRIVER, DRIVER_KEY, "False CRDMissing");
        if round == 1 {
            cluster.delete(CRD, &DRIVER.crd_name()).admitted();
            cluster.await_gone(CRD, &DRIVER.crd_name());
        } else {
            cluster.install(&[DRIVER.namespaced()]);
        }
        await_stops(round);
    }
    assert_eq!(cluster.writes_during(|| drop(cluster.delete(DEPLOYMENT, DRIVER_KEY).admitted())), [""; 0]);
}

#[test]
fn an_undecodable_object_is_reported_and_stalls_no_other() {
    let cluster = Cluster::start();
    cluster.install_ours(&["offering"]);
    let spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";
    let lax =
        json!([{"op": "replace", "path": spec, "value": {"x-kubernetes-preserve-unknown-fields": true}}]);
    cluster.request("PATCH", &CRD.path(&OFFERING.crd_name()), "application/json-patch+json", &lax).admitted();
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    for (key, spec) in
        [("default/a", json!({"config": 7})), ("stowgate-system/deep", json!({"kind": "DF", "x": deep}))]
    {
        eventually_eq(|| cluster.create(&OFFERING.object(key, json!({"spec": spec}))).code, 201);
    }
    let _server = cluster.serve(&[]);

    assert!(cluster.await_event("a", "Warning InvalidSpec").contains("spec.config: must be a string"));
    cluster
        .patch(OFFERING, "default/a", json!({"spec": offering(CLIENT, "provider:1", &ticket(1))["spec"]}))
        .admitted();
    cluster.await_ready(OFFERING, "default/a", "False CRDMissing");
}

#[test]
fn admission_outlasts_the_api_server_and_watches_resume() {
    let mut cluster = ready_for_a_client();
    let server = cluster.serve(&[]);
    cluster.create(&offering(CLIENT, "provider:1", &ticket(1))).admitted();
    cluster.connect_offering(CLIENT);
    let restores_a_child = |cluster: &Cluster| {
        eventually_eq(|| cluster.delete(SUBSCRIPTION, "default/managed-fusion-offering").code, 200);
        cluster.await_object(SUBSCRIPTION, "default/managed-fusion-offering");
    };

    cluster.api_server.kill();
    eventually("the outage to be seen", || server.daemon.log().contains("cannot watch").then_some(()));
    let denials = |object: &Value| {
        let body = server.post("/validate", review(object, None)).1["status"].take();
        Reply { code: 422, body, warnings: Vec::new() }.findings()
    };
    // The rival is now an unknown fact, and so no finding. Nor can the writer's rights be confirmed.
    assert_eq!(
        denials(&offering("other/b", "provider", &ticket(1))),
        ["deny reconcile-forbidden spec", "deny endpoint-format spec.config.providerEndpoint"]
    );
    assert_eq!(server.probe("/readyz").unwrap().0, 200);
    let redirected = DRIVER.object("default/a", json!({"spec": {}}));
    assert_eq!(denials(&redirected), ["deny cosi-namespace-forbidden metadata.namespace"]);

    cluster.api_server.restart();
    cluster.await_api_server();
    restores_a_child(&cluster);

    // A changed CRD restarts the API server's cache, which then no longer has our version.
    eventually("a watch to expire", || {
        server.daemon.signal("STOP");
        let names = json!({"spec": {"names": {"shortNames": [format!("s{}", free_port())]}}});
        cluster.patch(CRD, &SUBSCRIPTION.crd_name(), names).admitted();
        std::thread::sleep(std::time::Duration::from_secs(1));
        cluster.keys(SUBSCRIPTION);
        server.daemon.signal("CONT");
        restores_a_child(&cluster);
        server.daemon.log().contains("too old resource version").then_some(())
    });
    assert_nothing_deleted(&cluster);
}

/// A webhook through which the API server fails two in three of Stowgate's writes.
fn sabotage(cluster: &Cluster, runtime: &tokio::runtime::Runtime) -> Arc<AtomicUsize> {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&calls);
    let answer = async move |body: String| {
        let uid = serde_json::from_str::<Value>(&body).unwrap()["request"]["uid"].take();
        let code = [409, 429, 200, 500, 429, 200][counter.fetch_add(1, Ordering::Relaxed) % 6];
        let response =
            json!({"uid": uid, "allowed": code == 200, "status": {"code": code, "message": "sabotaged"}});
        let review =
            json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
        ([("Content-Type", "application/json")], review.to_string())
    };
    let (port, file) = (free_port(), |name| cluster.certificates.join(name));
    let tls = runtime.block_on(RustlsConfig::from_pem_file(file("tls.crt"), file("tls.key"))).unwrap();
    let server = axum_server::bind_rustls(std::net::SocketAddr::from(([127, 0, 0, 1], port)), tls);
    runtime.spawn(server.serve(Router::new().route("/", post(answer)).into_make_service()));

    let rule = |group, resource| json!({"apiGroups": [group], "apiVersions": ["*"], "resources": [resource], "operations": ["*"]});
    let rules = [
        rule("", "configmaps"),
        rule("misf.ibm.com", "*/*"),
        rule("operators.coreos.com", "*"),
        rule("ocs.openshift.io", "*"),
    ];
    let webhook = json!({
        "name": "sabotage.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": format!("https://127.0.0.1:{port}/"), "caBundle": BASE64_STANDARD.encode(std::fs::read(file("ca.crt")).unwrap())},
        "matchConditions": [{"name": "stowgate", "expression": "request.userInfo.username.endsWith(':stowgate')"}],
        "rules": rules,
    });
    cluster.create(&WEBHOOK_CONFIGURATIONS[1].object("sabotage", json!({"webhooks": [webhook]}))).admitted();
    calls
}

#[test]
fn throttling_conflicts_and_errors_only_delay() {
    let cluster = ready_for_a_client();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let calls = sabotage(&cluster, &runtime);
    let server = cluster.serve(&[]);

    cluster.create(&offering(CLIENT, "provider:1", &ticket(1))).admitted();
    cluster.connect_offering(CLIENT);
    assert!(calls.load(Ordering::Relaxed) >= 27);
    assert!(server.metric("stowgate_reconcile_errors_total") > 0.0);
    assert!(server.metric(r#"stowgate_reconcile_total{kind="ManagedFusionOffering",result="raced"}"#) > 0.0);
    assert_eq!(cluster.keys(CLAIM).len(), 2);
    assert_nothing_deleted(&cluster);
}
