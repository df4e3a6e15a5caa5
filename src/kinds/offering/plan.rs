//! Connecting: the operator through OLM, then its CSV, the client, the claims and the KMS entry.

use super::{
    api::{FINALIZER, Role, Spec},
    children::{ANCHOR, CLAIM, CLIENT, Children, OPERATOR},
    config::{Config, ENDPOINT, TICKET},
    release::Release,
    rules::connection,
};
use crate::reconcile::{Plan, Reason, Step, Subject};

pub fn connect(subject: &Subject<'_>) -> Result<Plan, Reason> {
    if Role::of(subject.object) == Role::Provider {
        return Ok(Plan::skip());
    }
    let children = Children { offering: &subject.object.meta, objects: &subject.facts.objects };
    if let Some(yielding) = yield_to_rival(subject) {
        return Ok(Plan::new().then([yielding]));
    }
    let Children { offering, objects } = children;
    let safeguard = Plan::new()
        .needs_fresh_read(ANCHOR.is_detached(offering, objects))
        .then([Step::AddFinalizer(FINALIZER)])
        .then(ANCHOR.steps(offering))
        .then(children.adopt_dependents(subject.owner));
    match install(subject, children) {
        Ok((release, steps)) => Ok(safeguard
            .then(steps)
            .ready_with(Reason::new("Reconciled", format!("the client of release {release} is set up")))),
        // What was made before the spec broke still needs its protection.
        Err(note) if offering.has_finalizer(FINALIZER) => Ok(safeguard.then([Step::Halt(note)])),
        Err(note) => Err(note),
    }
}

fn install(subject: &Subject<'_>, children: Children<'_>) -> Result<(Release, Vec<Step>), Reason> {
    let spec: Spec = subject.object.spec()?;
    let release =
        Release::parse(&spec.release).ok_or_else(|| Reason::invalid_spec("spec.release is not a version"))?;
    let (endpoint, ticket) = connection_of(&spec, subject, children)?;
    let has_claims = children.is_namespaced_era();

    let mut steps = Vec::from(children.operator(release).map(Step::Apply));
    steps.push(Step::Require(&CLIENT));
    steps.extend(has_claims.then_some(Step::Require(&CLAIM)));
    if children.csvs().next().is_none() {
        steps.push(Step::Wait(Reason::new(
            "OperatorInstalling",
            format!("waiting for OLM to install {OPERATOR}"),
        )));
    }
    steps.push(Step::Apply(children.client(&endpoint, &ticket)));
    if has_claims {
        steps.extend(children.claims().map(Step::Apply));
    }
    steps.push(Step::Apply(children.kms_config()));
    Ok((release, steps))
}

/// Admission lets two through when their creates race. The older one keeps the names.
fn yield_to_rival(subject: &Subject<'_>) -> Option<Step> {
    let Subject { object: offering, facts, .. } = *subject;
    let rival = Role::Client.older_rival(&offering.meta, false, &facts.objects)?;
    let other = facts.mention("offering", rival, &offering.meta.namespace);
    Some(match rival.is_deleting() {
        true => Step::Wait(Reason::new("RivalDeleting", format!("waiting for {other} to go"))),
        false => Step::Halt(Reason::new("Duplicate", format!("{other} is older and in force; delete one"))),
    })
}

/// The endpoint and the ticket. Values that break a rule are never handed to the client, but a
/// client that already runs on them is still looked after.
fn connection_of(
    spec: &Spec,
    subject: &Subject<'_>,
    children: Children<'_>,
) -> Result<(String, String), Reason> {
    let config = Config::parse(&spec.config)
        .map_err(|error| Reason::invalid_spec(crate::text::Message::from(error).after("spec.config ")))?;
    let value = |key| {
        let value = config.get(key).ok().filter(|value| !value.is_empty());
        value.ok_or_else(|| Reason::invalid_spec(format!("spec.config has no {key}")))
    };
    let (endpoint, ticket) = (value(ENDPOINT)?, value(TICKET)?);
    let is_running = children.stored_client().is_some_and(|client| {
        let holds = |field, value: &str| client.value(field).as_str().map(str::trim) == Some(value);
        holds("spec.storageProviderEndpoint", &endpoint) && holds("spec.onboardingTicket", &ticket)
    });
    let mut denials = subject.denials();
    match denials.find(|finding| connection::RULES.iter().any(|rule| rule.id == finding.rule.id)) {
        Some(broken) if !is_running => Err(Reason::invalid_spec(broken)),
        _ => Ok((endpoint, ticket)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        kinds::offering::{
            RECONCILER,
            api::OFFERINGS,
            children::{CLIENTS, CSVS},
        },
        testing::{Fixture, outline},
    };

    fn offering(name: &str, endpoint: &str) -> Value {
        let config = format!("{ENDPOINT}: {endpoint}\n{TICKET}: e30=.c2ln");
        json!({"metadata": {"name": name, "namespace": "n", "uid": name}, "spec": {"config": config}})
    }

    fn csv(name: &str) -> Value {
        json!({"metadata": {"name": name, "namespace": "n"}})
    }

    #[test]
    fn the_steps_come_in_order_and_an_expired_ticket_stops_none() {
        let csvs =
            ["ocs-client-operator.v4.12.0", "ocs-client-operator.v4.12.1", "ocs-client-operator-ui.v1"];
        let plan = Fixture::cluster().with(&CSVS, csvs.map(csv)).plan(&RECONCILER, offering("a", "a:1"));
        assert_eq!(
            outline(&plan),
            [
                "add finalizer misf.ibm.com/finalizer",
                "apply ConfigMap n/managed-fusion-offering-anchor",
                "annotate stowgate.dev/anchored",
                "apply OperatorGroup n/managed-fusion-offering-og",
                "apply CatalogSource n/managed-fusion-offering-catalog",
                "apply Subscription n/managed-fusion-offering",
                "require StorageClient",
                "require StorageClassClaim",
                "apply StorageClient n/ocs-storageclient",
                "apply StorageClassClaim ocs-storagecluster-ceph-rbd",
                "apply StorageClassClaim ocs-storagecluster-cephfs",
                "apply ConfigMap n/csi-kms-connection-details",
            ]
        );
    }

    #[test]
    fn a_bad_config_creates_nothing_but_stops_no_repair() {
        let broken = || offering("a", "no-port");
        assert_eq!(outline(&Fixture::cluster().plan(&RECONCILER, broken())), ["halt InvalidSpec"]);

        let spec = json!({"storageProviderEndpoint": "no-port", "onboardingTicket": "e30=.c2ln"});
        let client = json!({"metadata": {"name": "ocs-storageclient", "namespace": "n"}, "spec": spec});
        let steps = outline(&Fixture::cluster().with(&CLIENTS, [client]).plan(&RECONCILER, broken()));
        assert!(steps.contains(&"apply StorageClient n/ocs-storageclient".to_owned()), "{steps:?}");
    }

    #[test]
    fn the_younger_of_two_halts() {
        let fixture = Fixture::cluster().with(&OFFERINGS, [offering("a", "a:1"), offering("b", "a:1")]);
        assert_eq!(outline(&fixture.plan(&RECONCILER, offering("b", "a:1"))), ["halt Duplicate"]);
    }
}
