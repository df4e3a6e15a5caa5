//! What admission adds to a write on a real API server.

use std::{
    env, fs,
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{floor, harness::*, measure::percentile};

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
/// Each row's title, the namespace label that picks its guard, and whether the write needs a default.
const ROWS: [(&str, &str, bool); 6] = [
    ("nothing", "nothing", false),
    ("one empty webhook", "empty", false),
    ("an empty webhook behind Stowgate's match conditions", "conditions", false),
    ("a ValidatingAdmissionPolicy", "policy", false),
    ("Stowgate", "stowgate", false),
    ("Stowgate, with a default to fill in", "stowgate", true),
];
const ROUNDS: usize = 60;
const WRITES_A_ROUND: usize = 50;

pub fn run() {
    let (cluster, scratch) = (Cluster::start(), tempfile::tempdir().unwrap());
    cluster.install_ours(&["offering"]);
    let (server, port) =
        (cluster.replica(&["--reconcile=none", "--rule=object-unreconciled=off"]), free_port());
    let mut empty = Command::new(env::current_exe().unwrap());
    empty.args([floor::MODE, &port.to_string()]).arg(&cluster.certificates);
    let _empty = Daemon::start(empty, scratch.path().join("floor.log"), 10);
    register_guards(&cluster, &server, port);

    let ticket = ticket(48);
    let update = |endpoint: &str, lacks_default: bool| {
        let mut spec = offering("default/client", endpoint, &ticket)["spec"].take();
        if lacks_default {
            spec["kind"] = Value::Null;
        }
        cluster.request(
            "PATCH",
            &OFFERING.path("default/client"),
            "application/merge-patch+json",
            &json!({"spec": spec}),
        )
    };
    // A cluster takes one offering, so none is stored.
    let create = |endpoint: &str, lacks_default: bool| {
        let mut offering = offering("default/client", endpoint, &ticket);
        if lacks_default {
            offering["spec"]["kind"] = Value::Null;
        }
        cluster.dry_run(&offering)
    };
    measure(&cluster, &server, "create, as a dry run", create);
    println!();
    cluster.create(&offering("default/client", "provider:1", &ticket)).admitted();
    measure(&cluster, &server, "update", update);
}

fn measure(cluster: &Cluster, server: &Server, operation: &str, write: impl Fn(&str, bool) -> Reply) {
    let calls = || server.metric("stowgate_webhook_requests_total");
    let mut rows = ROWS.map(|_| (Vec::new(), 0.0));
    for _ in 0..ROUNDS {
        for ((_, guard, lacks_default), (milliseconds, called)) in ROWS.into_iter().zip(&mut rows) {
            cluster.patch(NAMESPACE, "default", json!({"metadata": {"labels": {"guard": guard}}})).admitted();
            sleep(Duration::from_millis(50));
            // The guard's name is no endpoint.
            eventually_eq(|| write(guard, false).code >= 400, ["policy", "stowgate"].contains(&guard));
            write("provider:65535", false).admitted();
            let before = calls();
            for port in 1..=WRITES_A_ROUND {
                let started = Instant::now();
                write(&format!("provider:{port}"), lacks_default).admitted();
                milliseconds.push(started.elapsed().as_secs_f64() * 1e3);
            }
            *called += calls() - before;
        }
    }

    println!(
        "| An offering's {operation}, guarded by | Calls to Stowgate | p50 | p99 | Added at p50 | Times an empty webhook's |"
    );
    println!("|---|---|---|---|---|---|");
    let [bare, empty] = [0, 1].map(|row| percentile(&rows[row].0, 50));
    for ((title, ..), (milliseconds, called)) in ROWS.iter().zip(&rows) {
        let [p50, p99] = [50, 99].map(|percent| percentile(milliseconds, percent));
        let (calls, added) = (called / milliseconds.len() as f64, p50 - bare);
        println!(
            "| {title} | {calls:.0} | {p50:.2} ms | {p99:.2} ms | {added:.2} ms | {:.2} |",
            added / (empty - bare)
        );
    }
}

/// The policy checks what CEL can: the shape of the two lines. It has no YAML, base64 or clock.
fn register_guards(cluster: &Cluster, server: &Server, empty_port: u16) {
    let selector = |guard| json!({"matchLabels": {"guard": guard}});
    let mut ours = shipped("webhooks");
    for webhook in ours.iter_mut().filter_map(|it| it["webhooks"].as_array_mut()).flatten() {
        webhook["namespaceSelector"] = selector("stowgate");
    }
    cluster.register_with(server, ours);

    let rule = json!({"apiGroups": ["misf.ibm.com"], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE", "UPDATE"]});
    let authority = BASE64_STANDARD.encode(fs::read(cluster.certificates.join("ca.crt")).unwrap());
    let client = json!({"url": format!("https://127.0.0.1:{empty_port}/admit"), "caBundle": authority});
    for mut configuration in shipped("webhooks") {
        configuration["metadata"]["name"] = json!("conditions");
        for webhook in configuration["webhooks"].as_array_mut().into_iter().flatten() {
            webhook["namespaceSelector"] = selector("conditions");
            webhook["clientConfig"] = client.clone();
        }
        cluster.create(&configuration).admitted();
    }
    let empty = json!({
        "name": "empty.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": client,
        "namespaceSelector": selector("empty"),
        "rules": [rule],
    });
    let lines = [r"providerEndpoint: [\w.-]+:\d{1,5}", r"onboardingTicket: [\w+/=]+\.[\w+/=]+"];
    let validations =
        lines.map(|line| json!({"expression": format!("object.spec.config.matches(r'(?m)^{line}$')")}));
    let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": validations});
    let binding = json!({"policyName": "offering", "validationActions": ["Deny"], "matchResources": {"namespaceSelector": selector("policy")}});
    let create =
        |kind, fields: Value| cluster.create(&Type(ADMISSION, kind).object("offering", fields)).admitted();
    create("ValidatingWebhookConfiguration", json!({"webhooks": [empty]}));
    create("ValidatingAdmissionPolicy", json!({"spec": policy}));
    create("ValidatingAdmissionPolicyBinding", json!({"spec": binding}));
}
