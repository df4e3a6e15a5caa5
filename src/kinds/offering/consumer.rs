//! The client's identity at its provider, and what an onboarding that went wrong takes.
//!
//! A ticket works once, and the id that it buys is only in the client's status, which a backup drops. So it is
//! kept in a Secret too: whoever has it can ask the provider for the client's keys.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{
    children::{CLAIM, CLAIMS, CLIENT, Children},
    config::TICKET,
};
use crate::{
    object::{Key, Resource, Stored, WatchSpec},
    reconcile::{Child, Step},
};

pub static SECRET: Resource = Resource::built_in("", "v1", "Secret", "secrets");
/// Its name is fixed, so that our role needs no other Secret.
pub static RECORDS: WatchSpec =
    WatchSpec::all(&SECRET).with_fields("metadata.name=managed-fusion-offering-consumer");
const NAME: &str = "managed-fusion-offering-consumer";

pub fn entry(secret: &Stored, key: &str) -> String {
    let bytes = BASE64_STANDARD.decode(secret.text(&format!("data.{key}"))).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim().to_owned()
}

fn key(children: Children<'_>) -> Key {
    Key::new(&children.offering.namespace, NAME)
}

pub fn record(children: Children<'_>) -> Option<&Arc<Stored>> {
    children.own(&RECORDS, &key(children))
}

/// A client that was deleted has left its provider, so the record holds only for an offering that was restored.
pub fn restored(children: Children<'_>) -> Option<&Arc<Stored>> {
    record(children).filter(|record| entry(record, "offering") != children.offering.uid)
}

/// Follows the client's own step: records its id, or gives it back.
pub fn keep_identity(children: Children<'_>, ticket: &str) -> Option<Step> {
    if let Some(client) = children.onboarded_client() {
        let data =
            [("id", &*client.text("status.id")), (TICKET, ticket), ("offering", &children.offering.uid)]
                .map(|(key, value)| (key, BASE64_STANDARD.encode(value)));
        return Some(Step::Apply(Child::new(
            &RECORDS,
            key(children),
            json!({"data": Value::from_iter(data)}),
        )));
    }
    let client = children.stored_client().filter(|client| client.text("status.id").is_empty())?;
    let record = restored(children).filter(|record| entry(record, TICKET) == ticket)?;
    // From this phase, a client of any release goes on to Connected.
    let status = json!({"id": entry(record, "id"), "phase": "Onboarding"});
    Some(Step::Patch(&CLIENT, Arc::clone(client), json!({"status": status})))
}

/// The client operator never looks at a failed client again, and sends no ticket once it has an id. So a client
/// that has never been connected makes way for a new one when its ticket changes.
pub fn start_over(children: Children<'_>, endpoint: &str, ticket: &str) -> Vec<Step> {
    let Some(client) = children.stored_client().filter(|_| record(children).is_none()) else {
        return Vec::new();
    };
    let differs = |field, wanted: &str| client.text(field).trim() != wanted;
    let is_replaced = match (&*client.text("status.phase"), client.text("status.id").is_empty()) {
        ("Failed", true) => {
            differs("spec.onboardingTicket", ticket) || differs("spec.storageProviderEndpoint", endpoint)
        }
        ("Onboarding", false) => differs("spec.onboardingTicket", ticket),
        _ => false,
    };
    let claims = children.objects.all(&CLAIMS).iter().filter(|claim| children.owns(claim));
    let doomed = [(&CLIENT, client)].into_iter().chain(claims.map(|claim| (&CLAIM, claim)));
    Step::prune(doomed.filter(|_| is_replaced)).collect()
}
