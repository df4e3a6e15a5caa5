//! The endpoint and the ticket that the client gets.
//!
//! Values that break a rule are never handed to it, but a client that already runs on them is still
//! looked after.

use super::{
    api::Spec,
    children::Children,
    config::{Config, ENDPOINT, TICKET, TICKET_SECRET},
    consumer::{self, SECRET},
    release::Release,
    rules::connection::{self, TicketContext},
};
use crate::{
    object::{Keep, Key, WatchSpec},
    policy::prelude::*,
    reconcile::{Reason, Subject},
};

pub static TICKETS: WatchSpec = WatchSpec::all(&SECRET)
    .with_fields("metadata.name=managed-fusion-offering-ticket")
    .keeping(Keep::Only(&["data.onboardingTicket"]));

pub struct Credentials {
    pub endpoint: String,
    pub ticket: String,
}

impl Credentials {
    /// `None` until the ticket's Secret is there.
    pub fn of(spec: &Spec, subject: &Subject<'_>, children: Children<'_>) -> Result<Option<Self>, Reason> {
        let config = Config::parse(&spec.config)
            .map_err(|error| Reason::invalid_spec(Message::from(error).after("spec.config ")))?;
        let value = |key| {
            let value = config.get(key).ok().filter(|value| !value.is_empty());
            value.ok_or_else(|| Reason::invalid_spec(format!("spec.config has no {key}")))
        };
        let in_use = children.stored_client().map(|client| Self {
            endpoint: client.text("spec.storageProviderEndpoint").trim().to_owned(),
            ticket: client.text("spec.onboardingTicket").trim().to_owned(),
        });
        let endpoint = value(ENDPOINT)?;
        let ticket = match spec.ticket_from_secret {
            true => {
                let spent = || consumer::restored(children).map(|record| consumer::entry(record, TICKET));
                from_secret(
                    spec,
                    subject,
                    children,
                    in_use.as_ref().map(|used| used.ticket.clone()).or_else(spent),
                )?
            }
            false => Some(value(TICKET)?),
        };
        let is_running =
            in_use.is_some_and(|used| used.endpoint == endpoint && Some(&used.ticket) == ticket.as_ref());
        match subject
            .denials()
            .find(|finding| connection::RULES.iter().any(|rule| rule.id == finding.rule.id))
        {
            Some(broken) if !is_running => Err(Reason::invalid_spec(broken)),
            _ => Ok(ticket.map(|ticket| Self { endpoint, ticket })),
        }
    }

    pub fn awaited(namespace: &str) -> Reason {
        Reason::new(
            "TicketMissing",
            format!("waiting for the Secret {namespace}/{TICKET_SECRET}, with the key {TICKET}"),
        )
    }
}

/// Admission reads no Secret, so its rules for a ticket run here. A ticket is used once, and its
/// Secret may then go.
fn from_secret(
    spec: &Spec,
    subject: &Subject<'_>,
    children: Children<'_>,
    in_use: Option<String>,
) -> Result<Option<String>, Reason> {
    let secret = children.objects.all(&TICKETS).get(&Key::new(&children.offering.namespace, TICKET_SECRET));
    let ticket = secret.map(|secret| consumer::entry(secret, TICKET)).unwrap_or_default();
    if ticket.is_empty() || in_use.as_ref() == Some(&ticket) || children.onboarded_client().is_some() {
        return Ok(in_use);
    }
    let context =
        TicketContext { is_new: true, release: Release::parse(&spec.release), facts: subject.facts };
    let findings = Findings::of(|findings| context.check(&ticket, Path::new(TICKET), findings));
    match findings.denials().find(|denial| !denial.rule.is_waived_on(children.offering)) {
        Some(denial) => Err(Reason::new("InvalidTicket", format!("the Secret {TICKET_SECRET}: {denial}"))),
        None => Ok(Some(ticket)),
    }
}
