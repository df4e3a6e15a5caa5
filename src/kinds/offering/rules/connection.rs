//! Rules for `spec.config`: the provider's endpoint and the onboarding ticket.

use super::RuleContext;
use crate::{
    kinds::offering::{
        Options,
        api::{OFFERING, Role},
        children::{CLIENTS, Children},
        config::{Config, ENDPOINT, TICKET},
        release::Release,
        ticket::{self, Ticket},
    },
    policy::prelude::*,
    reconcile::ANCHORED,
    syntax::endpoint::{self, Endpoint},
    text,
};

rules! {
    /// `spec.config` is not a YAML mapping of single values.
    ///
    /// Write one `key: value` a line, and quote a value that starts with `[`, such as an IPv6 endpoint. The
    /// text may be up to 64 KiB long and nest 32 levels deep. Only its first YAML document is read.
    CONFIG_FORMAT = Deny "config-format";

    /// `spec.config` sets the endpoint or the ticket twice.
    ///
    /// Keys match in any letter case, so `ProviderEndpoint` repeats `providerEndpoint`. The value that takes
    /// effect is not always the last. Keep one.
    CONFIG_KEY_REPEATED = Deny "config-key-repeated";

    /// `spec.config` has no `providerEndpoint`, or a StorageClient no `storageProviderEndpoint`.
    ///
    /// The client needs the provider's address, as `host:port`. The key's former name,
    /// `dataFoundationProviderEndpoint`, is ignored.
    ENDPOINT_MISSING = Deny "endpoint-missing";

    /// The provider's endpoint is not of the form `host:port`.
    ///
    /// The client could not connect. The host is a DNS name, an IPv4 address or an IPv6 address in brackets.
    /// There is no default port, and no scheme such as `https://`. gRPC's own `dns:///` and `passthrough:///`
    /// prefixes work.
    ENDPOINT_FORMAT = Deny "endpoint-format";

    /// The provider's endpoint is a loopback address.
    ///
    /// The client operator would connect to its own pod. Use an address at which this cluster reaches the
    /// provider.
    ENDPOINT_LOOPBACK = Warn "endpoint-loopback";

    /// An edit changes the provider's endpoint after the client has onboarded.
    ///
    /// A client onboards once, so no other provider knows it. Change the endpoint only if the same provider
    /// has a new address. Any other change cuts the cluster off from its storage.
    ENDPOINT_CHANGE = Warn "endpoint-change" on Cluster, reads [&CLIENTS];

    /// `spec.config`, or a new StorageClient, has no `onboardingTicket`.
    ///
    /// The provider issues one for each client, which cannot onboard without it. Add it. In an offering you can also set
    /// `spec.ticketFromSecret` and put it in the Secret `managed-fusion-offering-ticket`.
    TICKET_MISSING = Deny "ticket-missing";

    /// `spec.config` has a ticket, though `spec.ticketFromSecret` is set.
    ///
    /// Only the Secret's ticket is used. The one in `spec.config` does nothing, and whoever can read the
    /// offering can read it. Remove it.
    TICKET_IGNORED = Warn "ticket-ignored";

    /// An offering has an unused ticket in `spec.config`.
    ///
    /// Until the client has onboarded, whoever can read the offering or its manifest can take that ticket and
    /// become the provider's client. Set `spec.ticketFromSecret`, and put the ticket in the Secret
    /// `managed-fusion-offering-ticket`. The upstream agent's CRD has no such field, so it draws no warning.
    TICKET_EXPOSED = Warn "ticket-exposed";

    /// The ticket is not two base64 parts joined by a dot.
    ///
    /// It was probably cut short or rewrapped when it was copied. Copy it again from the provider. A ticket
    /// is a payload and a signature, and not a JWT. In a StorageClient a line break warns, since providers from
    /// 4.19 on compare the ticket byte for byte.
    TICKET_FORMAT = Deny "ticket-format";

    /// The ticket's payload is not what a provider issues.
    ///
    /// The part before the dot must decode to a JSON object whose `expirationDate` is a string of Unix
    /// seconds. Copy the ticket again from the provider, unchanged.
    TICKET_PAYLOAD = Deny "ticket-payload";

    /// The ticket was issued for something other than a client.
    ///
    /// Its `subjectRole` must be `ocs-client`, so ask the provider for a client's ticket. Providers before
    /// 4.18 set no role. A ticket without one is accepted, with a warning if `spec.release` is 4.18 or later.
    TICKET_ROLE = Deny "ticket-role";

    /// The ticket has expired.
    ///
    /// A ticket lasts 48 hours, so ask the provider for a new one. It is not used again after onboarding, so
    /// expiry is checked only on create and when the ticket changes. It is not checked in what a backup
    /// restores.
    TICKET_EXPIRED = Deny "ticket-expired" on Clock;

    /// The ticket was not signed by the provider.
    ///
    /// It comes from another provider, or was altered. Ask this provider for a new one. The signature is
    /// checked only with `--ticket-public-key`, on create and when the ticket changes.
    TICKET_SIGNATURE = Deny "ticket-signature";
}

const CONFIG: Path<'_> = Path::new("spec.config");

pub fn config(cx: &RuleContext<'_>, findings: &mut Findings) {
    if cx.spec.kind != Role::Client {
        return;
    }
    let config = match Config::parse(&cx.spec.config) {
        Ok(config) => config,
        Err(error) => {
            return findings.add_about(&cx.spec.config, &CONFIG_FORMAT, CONFIG, error);
        }
    };
    let example = "add it as host:port, such as 10.0.0.5:31659";
    if let Some(value) = required(&config, ENDPOINT, &ENDPOINT_MISSING, example, findings) {
        endpoint(&value, CONFIG.field(ENDPOINT), findings);
        endpoint_change(&value, cx, findings);
    }
    let path = CONFIG.field(TICKET);
    // Nothing may hold up a deletion, and the ticket plays no part in one.
    if cx.meta.is_deleting() {
        return;
    }
    if cx.spec.ticket_from_secret {
        if config.get(TICKET) != Ok(String::new()) {
            let message = fix("is ignored beside ticketFromSecret", "remove it");
            findings.add_withholding(&TICKET_IGNORED, path, message);
        }
    } else if let Some(value) =
        required(&config, TICKET, &TICKET_MISSING, "ask the provider for one", findings)
    {
        let (is_new, told) = (is_new(&value, cx), findings.iter().count());
        TicketContext { is_new, release: Release::parse(&cx.spec.release), facts: cx.facts }
            .check(&value, path, findings);
        if is_new && findings.iter().count() == told && may_use_secret(cx.facts) {
            let message =
                fix("is a credential, in plain text", "set ticketFromSecret, and keep it in a Secret");
            findings.add_withholding(&TICKET_EXPOSED, path, message);
        }
    }
}

fn may_use_secret(facts: &Facts<'_>) -> bool {
    !facts.connected
        || (facts.may_reconcile(&OFFERING) && facts.objects.definition(&OFFERING).is_some_and(|crd| crd.ours))
}

fn required(
    config: &Config,
    key: &str,
    missing: &'static Rule,
    help: &str,
    findings: &mut Findings,
) -> Option<String> {
    let path = CONFIG.field(key);
    if config.is_repeated(key) {
        findings.add(&CONFIG_KEY_REPEATED, path, fix("is set more than once, letter case aside", "keep one"));
    }
    let value = config.get(key).map_err(|error| findings.add(&CONFIG_FORMAT, path, error)).ok()?;
    if value.is_empty() {
        let is_meant = |other: &&str| {
            other.len() < 40
                && (text::closest(other, [key]).is_some()
                    || other.to_lowercase().ends_with(&key.to_lowercase()))
        };
        let help = config
            .unknown_keys()
            .find(is_meant)
            .map_or(help.to_owned(), |other| format!("rename {} to {key}", quote(other)));
        findings.add(missing, path, fix("is missing", help));
        return None;
    }
    Some(value)
}

pub(super) fn endpoint(value: &str, path: Path<'_>, findings: &mut Findings) {
    match Endpoint::parse(value) {
        Err(error) => {
            let help = match error {
                endpoint::Error::BareIpv6 => r#"write it in quotes, such as "[fd00::5]:31659""#,
                _ => "write host:port, such as 10.0.0.5:31659",
            };
            findings.add(&ENDPOINT_FORMAT, path, fix(format!("{} {error}", quote(value)), help));
        }
        Ok(endpoint) if endpoint.is_local() => {
            let message =
                fix(format!("{} is the client's own pod", quote(value)), "use the provider's address");
            findings.add(&ENDPOINT_LOOPBACK, path, message);
        }
        Ok(_) => {}
    }
}

fn endpoint_change(value: &str, cx: &RuleContext<'_>, findings: &mut Findings) {
    let children = Children { offering: cx.meta, objects: &cx.facts.objects };
    let Some((old, client)) =
        cx.old.filter(|old| old.spec.config != cx.spec.config).zip(children.onboarded_client())
    else {
        return;
    };
    let before = Config::parse(&old.spec.config).and_then(|config| config.get(ENDPOINT)).unwrap_or_default();
    let onboarded_at = client.text("spec.storageProviderEndpoint");
    if value != before && value != onboarded_at.trim() {
        findings.add(&ENDPOINT_CHANGE, CONFIG.field(ENDPOINT), moved_from(&onboarded_at));
    }
}

pub(super) fn moved_from(endpoint: &str) -> Message {
    fix(
        format!("only the provider at {} knows this client", quote(endpoint)),
        "keep it, unless that provider has moved",
    )
}

/// What a ticket is judged by, wherever it comes from.
pub struct TicketContext<'a> {
    /// Nobody has used it yet, as far as we know.
    pub is_new: bool,
    pub release: Option<Release>,
    pub facts: &'a Facts<'a>,
}

impl TicketContext<'_> {
    pub fn check(&self, value: &str, path: Path<'_>, findings: &mut Findings) {
        let mut deny = |rule, message| findings.add_about(value, rule, path, message);
        let ticket = match Ticket::parse(value) {
            Ok(ticket) => ticket,
            Err(error) => {
                let is_payload = matches!(error, ticket::Error::Payload | ticket::Error::Field(..));
                let rule = if is_payload { &TICKET_PAYLOAD } else { &TICKET_FORMAT };
                return deny(
                    rule,
                    fix(error.to_string(), "copy it again from the provider, whole and unchanged"),
                );
            }
        };
        if !["", "ocs-client"].contains(&ticket.role.as_str()) {
            let purpose = if ticket.role == "ocs-peer" { "a peer" } else { "another role" };
            deny(
                &TICKET_ROLE,
                fix(format!("was issued for {purpose}"), "ask the provider for a client's ticket"),
            );
        }
        if self.is_new {
            self.expiry(&ticket).into_iter().for_each(|message| deny(&TICKET_EXPIRED, message));
            let key =
                self.facts.settings.get::<Options>().and_then(|options| options.ticket_public_key.as_ref());
            if key.is_some_and(|key| !ticket.is_signed_by(key)) {
                deny(
                    &TICKET_SIGNATURE,
                    fix("is not signed with the provider's key", "ask that provider for a new ticket"),
                );
            }
        }
        if ticket.role.is_empty() && self.release >= Some(Release::NEEDS_ROLE) {
            findings.warn(&TICKET_ROLE, path, "has no role, which providers from 4.18 need for onboarding");
        }
    }

    fn expiry(&self, ticket: &Ticket) -> Option<Message> {
        let overdue = self.facts.now.as_second().saturating_sub(ticket.expires);
        let when = match ticket.expires {
            _ if overdue <= 0 => return None,
            0 => "has no expiration date, which counts as expired".to_owned(),
            _ => format!("expired {} ago", roughly(overdue.unsigned_abs())),
        };
        Some(fix(when, "ask the provider for a new ticket"))
    }
}

fn is_new(ticket: &str, cx: &RuleContext<'_>) -> bool {
    let Some(old) = cx.old else {
        return !Facts::is_restored(cx.meta) && cx.meta.annotation(ANCHORED).is_none();
    };
    let stored = || Config::parse(&old.spec.config).ok()?.get(TICKET).ok();
    old.spec.config != cx.spec.config && stored().as_deref() != Some(ticket)
}

fn roughly(seconds: u64) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds >= *length).unwrap_or((1, "second"));
    text::count(seconds / length, unit)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        kinds::offering::{
            POLICY,
            ticket::tests::{provider_key, signed},
        },
        testing::{Fixture, NOW},
    };

    fn expiring(seconds_from_now: i64) -> String {
        signed(&json!({"expirationDate": (NOW + seconds_from_now).to_string()}).to_string())
    }

    fn offering(endpoint: &str, ticket: &str) -> Value {
        json!({"spec": {"config": format!("{ENDPOINT}: {endpoint}\n{TICKET}: {ticket}\n")}})
    }

    #[test]
    fn the_endpoint_must_be_dialable() {
        for (endpoint, expected) in [
            ("10.0.0.5:31659", ""),
            ("|\n  10.0.0.5:31659", ""),
            ("''", "deny endpoint-missing spec.config.providerEndpoint"),
            ("https://10.0.0.5", "deny endpoint-format spec.config.providerEndpoint"),
            ("localhost:50051", "warn endpoint-loopback spec.config.providerEndpoint"),
            ("[a, b]", "deny config-format spec.config.providerEndpoint"),
            ("[::1]:50051", "deny config-format spec.config"),
            ("a:1\nProviderEndpoint: b:2", "deny config-key-repeated spec.config.providerEndpoint"),
            ("a:1\nproviderEndpoint: a:1", "deny config-key-repeated spec.config.providerEndpoint"),
        ] {
            assert_eq!(
                Fixture::cluster().create(&POLICY, offering(endpoint, &expiring(1))),
                expected,
                "{endpoint}"
            );
        }
    }

    #[test]
    fn the_ticket_must_be_one_that_the_provider_takes() {
        let with_role =
            |role| signed(&json!({"expirationDate": "9999999999", "subjectRole": role}).to_string());
        for (ticket, rule) in [
            (expiring(0), ""),
            (with_role("ocs-client"), ""),
            (expiring(-1), "ticket-expired"),
            (signed("{}"), "ticket-expired"),
            (signed(r#"{"expirationDate":"-9223372036854775808"}"#), "ticket-expired"),
            (with_role("ocs-peer"), "ticket-role"),
            (signed(r#"{"expirationDate":9999999999}"#), "ticket-payload"),
            ("garbage".to_owned(), "ticket-format"),
            (String::new(), "ticket-missing"),
        ] {
            let expected = if rule.is_empty() {
                String::new()
            } else {
                format!("deny {rule} spec.config.onboardingTicket")
            };
            assert_eq!(Fixture::cluster().create(&POLICY, offering("a:1", &ticket)), expected);
        }
    }

    #[test]
    fn a_ticket_is_judged_again_only_when_it_changes() {
        let (stale, fixture) = (expiring(-100), Fixture::cluster());
        let update =
            |old: &str, new: &str| fixture.update(&POLICY, offering("a:1", old), offering("b:2", new));
        assert_eq!(update(&stale, &stale), "");
        assert_eq!(update(&stale, &format!("' {stale} '")), "");
        assert_eq!(update(&stale, &expiring(-101)), "deny ticket-expired spec.config.onboardingTicket");
        assert_eq!(update("garbage", "garbage"), "warn ticket-format spec.config.onboardingTicket");
        assert_eq!(update("garbage", "rubbish"), "deny ticket-format spec.config.onboardingTicket");

        let mut deleting = offering("a:1", "garbage");
        deleting["metadata"] = json!({"deletionTimestamp": "2026-01-01T00:00:00Z"});
        assert_eq!(fixture.update(&POLICY, offering("a:1", &stale), deleting), "");
    }

    #[test]
    fn a_restored_offering_may_hold_its_spent_ticket() {
        for metadata in
            [json!({"labels": {"velero.io/restore-name": "a"}}), json!({"annotations": {ANCHORED: "a"}})]
        {
            let mut restored = offering("a:1", &expiring(-100));
            restored["metadata"] = metadata;
            assert_eq!(Fixture::reconciling(&OFFERING).create(&POLICY, restored), "");
        }
    }

    #[test]
    fn a_fresh_ticket_is_better_kept_in_the_secret_where_that_works() {
        let (fresh, ours) = (offering("a:1", &expiring(1)), || Fixture::reconciling(&OFFERING));
        let exposed = "warn ticket-exposed spec.config.onboardingTicket";
        assert_eq!([ours(), Fixture::offline()].map(|it| it.create(&POLICY, fresh.clone())), [exposed; 2]);
        assert_eq!(ours().update(&POLICY, fresh.clone(), fresh.clone()), "");
        assert_eq!(ours().beside_upstream(&OFFERING).create(&POLICY, fresh), "");
    }

    #[test]
    fn the_signature_counts_only_with_a_key() {
        let genuine = expiring(1);
        let forged = format!("{}.c2ln", genuine.split_once('.').unwrap().0);
        let mut fixture = Fixture::cluster();
        assert_eq!(fixture.create(&POLICY, offering("a:1", &forged)), "");
        fixture.settings =
            fixture.settings.with(Options { ticket_public_key: Some(provider_key()), ..Options::default() });
        assert_eq!(fixture.create(&POLICY, offering("a:1", &genuine)), "");
        assert_eq!(
            fixture.create(&POLICY, offering("a:1", &forged)),
            "deny ticket-signature spec.config.onboardingTicket"
        );
    }

    #[test]
    fn messages_say_how_to_fix_it_and_never_show_the_ticket() {
        let ticket = expiring(-3 * 86_400);
        let messages = |offering| Fixture::cluster().messages(&POLICY, offering);
        assert_eq!(
            messages(offering("https://10.0.0.5", &ticket)),
            [
                r#""https://10.0.0.5" has a scheme and no port; write host:port, such as 10.0.0.5:31659"#,
                "expired 3 days ago; ask the provider for a new ticket"
            ]
        );
        let renamed = json!({"spec": {"config": format!("dataFoundationProviderEndpoint: a:1\nonboarding_ticket: {ticket}")}});
        assert_eq!(
            messages(renamed),
            [
                r#"is missing; rename "dataFoundationProviderEndpoint" to providerEndpoint"#,
                r#"is missing; rename "onboarding_ticket" to onboardingTicket"#
            ]
        );
        for misplaced in
            [offering(&ticket, "a:1"), offering("a:1", &format!("{ticket}: [")), json!({"spec": ticket})]
        {
            let messages = messages(misplaced).concat();
            assert!(!messages.is_empty() && !messages.contains(&ticket[..12]), "{messages}");
        }
    }
}
