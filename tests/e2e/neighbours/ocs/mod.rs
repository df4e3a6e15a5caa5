//! The real client operator and the real provider's server. The test plays OLM, OpenShift and the provider's operator.

mod operator;
mod provider;

use serde_json::{Value, json};

use self::provider::{ENDPOINT, Provider};
use crate::{harness::*, real_node::*};

const CLIENT_HOME: &str = "client";
const KEY: &str = "client/client";
const CLIENT: &str = "ocs-storageclient";

#[test]
fn a_signed_ticket_connects_and_each_denial_fails() {
    let provider = Provider::new();
    let scratch = tempfile::tempdir().unwrap();
    let key_file = scratch.path().join("key.pem");
    std::fs::write(&key_file, provider.public_key()).unwrap();
    let flags =
        format!("--set reconcile={{offering}} --set-file offering.ticketPublicKey={}", key_file.display());
    let node = &Node::with_chart(&flags);
    node.load_images("ocs");
    provider.start(node);
    operator::prepare(node);

    an_offering_connects_with_its_second_ticket(node, &provider);
    a_restored_offering_reconnects(node);
    what_is_admitted_connects(node, &provider);
    each_denial_fails(node, &provider);

    node.delete(OFFERING, KEY).admitted();
    node.await_gone(OFFERING, KEY);
    assert_eq!(provider.client_of(node, "first"), Value::Null, "it has offboarded");
}

fn store_ticket(node: &Node, ticket: &str) {
    let secret = json!({"stringData": {"onboardingTicket": ticket}});
    node.apply(&SECRET.object("client/managed-fusion-offering-ticket", secret)).admitted();
}

fn create_offering(node: &Node) {
    let spec = json!({"config": format!("providerEndpoint: {ENDPOINT}"), "ticketFromSecret": true});
    let created = node.create(&OFFERING.object(KEY, json!({"spec": spec})));
    assert_eq!((created.findings(), &created.body["spec"]["release"]), (Vec::new(), &json!("4.22")));
}

fn an_offering_connects_with_its_second_ticket(node: &Node, provider: &Provider) {
    // Well signed, but for a consumer that the provider does not have.
    store_ticket(node, &provider.sign(&provider::payload("withdrawn")));
    create_offering(node);
    operator::install(node);
    operator::await_error(node, CLIENT, "failed to get storageconsumer");
    node.await_ready(OFFERING, KEY, "False ClientConnecting");

    // As `kubectl create secret --from-file` stores it.
    store_ticket(node, &(provider.invite(node, "first", json!({})) + "\n"));
    node.await_ready(OFFERING, KEY, "True Reconciled");
    assert_eq!(provider.client_of(node, "first"), CLIENT);
}

/// The offering and its client come back with new uids and no status, and the provider hears nothing of it.
fn a_restored_offering_reconnects(node: &Node) {
    let id = node.get(STORAGE_CLIENT, CLIENT)["status"]["id"].take();
    node.await_object(SECRET, "client/managed-fusion-offering-consumer");
    node.delete_with("Orphan", OFFERING, KEY).admitted();
    node.await_gone(OFFERING, KEY);
    operator::while_stopped(node, || discard(node, CLIENT));

    create_offering(node);
    node.await_ready(OFFERING, KEY, "True Reconciled");
    let status = node.get(STORAGE_CLIENT, CLIENT)["status"].take();
    assert_eq!((&status["id"], &status["phase"]), (&id, &json!("Connected")));
}

fn discard(node: &Node, client: &str) {
    node.delete(STORAGE_CLIENT, client);
    node.patch(STORAGE_CLIENT, client, json!({"metadata": {"finalizers": null}}));
    node.await_gone(STORAGE_CLIENT, client);
}

fn client(name: &str, endpoint: &str, ticket: &str) -> Value {
    STORAGE_CLIENT
        .object(name, json!({"spec": {"storageProviderEndpoint": endpoint, "onboardingTicket": ticket}}))
}

fn what_is_admitted_connects(node: &Node, provider: &Provider) {
    for (name, prefix) in [("plain", ""), ("dns", "dns:///"), ("passthrough", "passthrough:///")] {
        let written = client(name, &format!("{prefix}{ENDPOINT}"), &provider.invite(node, name, json!({})));
        assert_eq!(node.create(&written).findings(), [""; 0]);
        node.await_field(STORAGE_CLIENT, name, "/status/phase", "Connected");
        node.delete(STORAGE_CLIENT, name).admitted();
        node.await_gone(STORAGE_CLIENT, name);
    }
}

fn each_denial_fails(node: &Node, provider: &Provider) {
    let invite = |name, changes| provider.invite(node, name, changes);
    let good = invite("good", json!({}));
    let (payload, _) = good.split_once('.').unwrap();
    let tickets = [
        ("deny ticket-missing", String::new(), "invalid ticket"),
        ("deny ticket-format", payload.to_owned(), "invalid ticket"),
        ("deny ticket-format", good[..good.len() - 3].to_owned(), "failed to decode"),
        ("warn ticket-format", format!("{good}\n"), "does not match mapped secret"),
        (
            "deny ticket-payload",
            invite("numeric", json!({"expirationDate": 4_102_444_800_u64})),
            "failed to unmarshal",
        ),
        (
            "deny ticket-role",
            invite("peer", json!({"subjectRole": "ocs-peer"})),
            "invalid onboarding ticket role",
        ),
        ("deny ticket-expired", invite("late", json!({"expirationDate": "1700000000"})), "is expired"),
        ("deny ticket-signature", Provider::new().sign(&provider::payload("good")), "failed to verify"),
    ];
    let endpoints = [
        ("deny endpoint-missing", String::new()),
        ("deny endpoint-format", format!("https://{ENDPOINT}")),
        ("deny endpoint-format", ENDPOINT.split_once(':').unwrap().0.to_owned()),
    ];
    let tickets = tickets.map(|(found, ticket, error)| {
        (format!("{found} spec.onboardingTicket"), ENDPOINT.to_owned(), ticket, error)
    });
    let endpoints = endpoints.map(|(found, endpoint)| {
        (format!("{found} spec.storageProviderEndpoint"), endpoint, good.clone(), "failed to dial")
    });
    for (number, (finding, endpoint, ticket, error)) in tickets.into_iter().chain(endpoints).enumerate() {
        let name = &format!("case-{number}");
        let mut written = client(name, &endpoint, &ticket);
        assert_eq!(node.dry_run(&written).findings(), [&*finding]);
        written["metadata"]["annotations"] = json!({"stowgate.dev/allow": finding.split(' ').nth(1)});
        node.create(&written).admitted();
        operator::await_error(node, name, error);
        assert_eq!(node.get(STORAGE_CLIENT, name)["status"]["id"], Value::Null);
        discard(node, name);
    }
}
