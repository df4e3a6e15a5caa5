//! What admission adds to a write on a real API server.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::{harness::*, measure::percentile};

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
const GUARDS: [&str; 3] = ["nothing", "policy", "stowgate"];
const ROUNDS: usize = 10;
const WRITES_A_ROUND: usize = 200;

pub fn run() {
    let cluster = Cluster::start();
    cluster.install_ours(&["offering"]);
    let _server = cluster.serve(&["--reconcile=none"]);
    choose_guard_by_namespace_label(&cluster);
    let ticket = ticket(48);
    let write = |endpoint: &str| cluster.apply(&offering("default/client", endpoint, &ticket));

    let mut milliseconds = GUARDS.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for (guard, samples) in GUARDS.iter().zip(&mut milliseconds) {
            cluster.patch(NAMESPACE, "default", json!({"metadata": {"labels": {"guard": guard}}})).admitted();
            sleep(Duration::from_millis(200));
            eventually_eq(|| write(guard).code == 422, *guard != "nothing");
            for port in 1..=WRITES_A_ROUND {
                let started = Instant::now();
                write(&format!("provider:{port}")).admitted();
                samples.push(started.elapsed().as_secs_f64() * 1e3);
            }
        }
    }

    println!(
        "| An offering's update, guarded by | p50 | p99 | Added at p50 | Added at p99 |\n|---|---|---|---|---|"
    );
    let figures = milliseconds.map(|samples| [50, 99].map(|percent| percentile(&samples, percent)));
    for (guard, [p50, p99]) in GUARDS.iter().zip(figures) {
        println!(
            "| {guard} | {p50:.2} ms | {p99:.2} ms | {:.2} ms | {:.2} ms |",
            p50 - figures[0][0],
            p99 - figures[0][1]
        );
    }
}

/// The policy checks what CEL can: the shape of the two lines. It has no YAML, base64 or clock.
fn choose_guard_by_namespace_label(cluster: &Cluster) {
    let selector = |guard| json!({"matchLabels": {"guard": guard}});
    for kind in WEBHOOK_CONFIGURATIONS {
        let patch =
            json!([{"op": "add", "path": "/webhooks/0/namespaceSelector", "value": selector("stowgate")}]);
        cluster.request("PATCH", &kind.path("stowgate"), "application/json-patch+json", &patch).admitted();
    }
    let lines = [r"providerEndpoint: [\w.-]+:\d{1,5}", r"onboardingTicket: [\w+/=]+\.[\w+/=]+"];
    let validations =
        lines.map(|line| json!({"expression": format!("object.spec.config.matches(r'(?m)^{line}$')")}));
    let rule = json!({"apiGroups": ["misf.ibm.com"], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE", "UPDATE"]});
    let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": validations});
    let binding = json!({"policyName": "offering", "validationActions": ["Deny"], "matchResources": {"namespaceSelector": selector("policy")}});
    for (kind, spec) in [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)]
    {
        cluster.create(&Type(ADMISSION, kind).object("offering", json!({"spec": spec}))).admitted();
    }
}
