//! A StorageClient that is written by hand, which gets the checks of an offering's endpoint and ticket.

use serde::Deserialize;

use super::connection::{
    self, ENDPOINT_CHANGE, ENDPOINT_MISSING, TICKET_FORMAT, TICKET_MISSING, TicketContext,
};
use crate::{
    kinds::offering::{api::OFFERING, children::CLIENT},
    object::Document,
    policy::{Decoding, Foreign, prelude::*},
    reconcile::OWNED,
};

pub static POLICY: Policy<Spec> = Policy {
    rules: &[connection::RULES],
    decoding: Decoding::Lenient { pivotal: &[] },
    checks: &[endpoint, ticket],
    // A provider's operator makes the client of its own cluster.
    operators: &[":ocs-operator"],
    foreign: Some(Foreign { names: &[], concerns: |client, _| !is_an_offerings(client) }),
    calls: Calls { scope: Some("*"), ..Calls::OPEN },
    ..Policy::of(&CLIENT)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    storage_provider_endpoint: String,
    onboarding_ticket: String,
}

/// That one has been judged as the offering, with its waivers.
fn is_an_offerings(client: &Document<'_>) -> bool {
    client.meta.label(OWNED).is_some()
        || client.meta.owner_references.iter().any(|it| it.kind == OFFERING.kind)
}

fn has_id(cx: &RuleContext<'_, Spec>) -> bool {
    cx.old.is_some_and(|old| !old.object.text("status.id").is_empty())
}

fn endpoint(cx: &RuleContext<'_, Spec>, findings: &mut Findings) {
    let (path, endpoint) = (Path::new("spec.storageProviderEndpoint"), &cx.spec.storage_provider_endpoint);
    if endpoint.is_empty() {
        return findings.add(
            &ENDPOINT_MISSING,
            path,
            fix("is missing", "add it as host:port, such as 10.0.0.5:31659"),
        );
    }
    connection::endpoint(endpoint, path, findings);
    let before = cx.old.map(|old| &old.spec.storage_provider_endpoint);
    if let Some(before) = before.filter(|before| *before != endpoint && has_id(cx)) {
        findings.add(&ENDPOINT_CHANGE, path, connection::moved_from(before));
    }
}

/// A client that has its id never sends its ticket again. A restore may bring that id after the object.
fn ticket(cx: &RuleContext<'_, Spec>, findings: &mut Findings) {
    let (path, ticket) = (Path::new("spec.onboardingTicket"), &cx.spec.onboarding_ticket);
    if has_id(cx) || cx.meta.is_deleting() || (cx.old.is_none() && Facts::is_restored(cx.meta)) {
        return;
    }
    if ticket.is_empty() {
        return findings.add(&TICKET_MISSING, path, fix("is missing", "ask the provider for one"));
    }
    let is_new = cx.old.is_none_or(|old| old.spec.onboarding_ticket != *ticket);
    TicketContext { is_new, release: None, facts: cx.facts }.check(ticket, path, findings);
    if ticket.contains(['\r', '\n']) {
        let message =
            fix("has a line break, which providers from 4.19 refuse", "write it on one line, or with |-");
        let lower = |finding: &mut Finding| finding.severity = Severity::Warn;
        findings.rewriting(lower, |findings| findings.add_withholding(&TICKET_FORMAT, path, message));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        kinds::offering::ticket::tests::signed,
        testing::{Fixture, NOW, fleet::patched},
    };

    fn ticket(seconds_left: i64, role: &str) -> String {
        signed(&json!({"expirationDate": (NOW + seconds_left).to_string(), "subjectRole": role}).to_string())
    }

    fn client(endpoint: &str, ticket: &str) -> Value {
        json!({"spec": {"storageProviderEndpoint": endpoint, "onboardingTicket": ticket}})
    }

    #[test]
    fn a_new_client_gets_an_offerings_checks_on_its_untrimmed_values() {
        let fresh = &ticket(1, "ocs-client");
        for (client, expected) in [
            (client("a:1", fresh), ""),
            (client("", fresh), "deny endpoint-missing spec.storageProviderEndpoint"),
            (client("https://a:1", fresh), "deny endpoint-format spec.storageProviderEndpoint"),
            (client("a:1\n", fresh), "deny endpoint-format spec.storageProviderEndpoint"),
            (client("a:1", ""), "deny ticket-missing spec.onboardingTicket"),
            (client("a:1", "garbage"), "deny ticket-format spec.onboardingTicket"),
            (client("a:1", &format!("{fresh}\n")), "warn ticket-format spec.onboardingTicket"),
            (client("a:1", &ticket(-1, "ocs-client")), "deny ticket-expired spec.onboardingTicket"),
            (client("a:1", &ticket(1, "ocs-peer")), "deny ticket-role spec.onboardingTicket"),
        ] {
            assert_eq!(Fixture::cluster().create(&POLICY, client), expected);
        }
    }

    #[test]
    fn a_ticket_is_not_judged_once_it_has_been_used_or_by_its_offering() {
        let spent = client("a:1", &ticket(-1, "ocs-client"));
        let connected = patched(spent.clone(), json!({"status": {"id": "1"}}));
        assert_eq!(Fixture::cluster().update(&POLICY, connected.clone(), client("a:1", "")), "");
        assert_eq!(
            Fixture::cluster().update(&POLICY, connected, client("b:1", "")),
            "warn endpoint-change spec.storageProviderEndpoint"
        );
        for label in [OWNED, "velero.io/restore-name"] {
            let marked = patched(spent.clone(), json!({"metadata": {"labels": {label: "a"}}}));
            assert_eq!(Fixture::cluster().create(&POLICY, marked), "");
        }
    }
}
