//! Connecting: the operator through OLM, then its CSV, the client, the claims and the KMS entry.

use super::{
    api::{FINALIZER, Role, Spec},
    children::{ANCHOR, CLAIM, CLIENT, Children, OPERATOR_GROUPS},
    consumer,
    credentials::Credentials,
    obstacles, readiness,
    release::Release,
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
    let stop = match install(subject, children) {
        Ok(Some((steps, summary))) => {
            // Nothing is installed on a cache's word that nobody else has.
            let is_first = children.in_namespace(&OPERATOR_GROUPS).next().is_none()
                || children.stored_subscription().is_none();
            let plan = safeguard.needs_fresh_read(is_first).then(steps);
            return Ok(plan.ready_with(Reason::new("Reconciled", summary)));
        }
        Ok(None) => Step::Wait(Credentials::awaited(&offering.namespace)),
        Err(note) => Step::Halt(note),
    };
    // What was made before the spec broke still needs its protection.
    Ok(if offering.has_finalizer(FINALIZER) { safeguard } else { Plan::new() }.then([stop]))
}

/// The steps, and what `Ready` says after them. `None` until the ticket's Secret is there.
fn install(subject: &Subject<'_>, children: Children<'_>) -> Result<Option<(Vec<Step>, String)>, Reason> {
    let spec: Spec = subject.object.spec()?;
    let written =
        Release::parse(&spec.release).ok_or_else(|| Reason::invalid_spec("spec.release is not a version"))?;
    let Some(Credentials { endpoint, ticket }) = Credentials::of(&spec, subject, children)? else {
        return Ok(None);
    };
    let release = children.providers_release().unwrap_or(written);
    // A catalog also has the channel before its own.
    let operator =
        children.operator(release.max(written), spec.install_plan_approval, subject.facts.settings);
    let (client, has_claims) = (children.client(&endpoint, &ticket), children.is_namespaced_era());
    let claims = Vec::from_iter(children.claims().into_iter().filter(|_| has_claims));
    obstacles::check(children, operator.iter().chain([&client]).chain(&claims))?;

    let mut steps: Vec<_> = operator.into_iter().map(Step::Apply).collect();
    // Once there is a CSV the rest is kept in repair, whatever ails the operator.
    let mut obstacle = readiness::of_operator(children, release);
    let is_installed = children.csvs().next().is_some() && children.objects.is_installed(&CLIENT);
    steps.extend(obstacle.take_if(|_| !is_installed));

    steps.push(Step::Require(&CLIENT));
    steps.extend(has_claims.then_some(Step::Require(&CLAIM)));
    steps.extend(consumer::start_over(children, &endpoint, &ticket));
    steps.push(Step::Apply(client));
    steps.extend(claims.into_iter().chain(children.kms_config()).map(Step::Apply));
    steps.extend(consumer::keep_identity(children, &ticket));
    steps.extend(obstacle.or_else(|| readiness::of_storage(children)));

    let mut summary = format!("the client of release {release} is connected");
    if release != written {
        summary += &format!("; the provider asks for that release, and not for {written}");
    }
    // The storage works, and only its updates are held up.
    if let Some(Step::Wait(note) | Step::Halt(note)) = readiness::of_subscription(children) {
        summary += &format!("; {}", note.message);
    }
    Ok(Some((steps, summary)))
}

/// Admission lets two through when their creates race. The one in force keeps the names.
fn yield_to_rival(subject: &Subject<'_>) -> Option<Step> {
    let Subject { object: offering, facts, .. } = *subject;
    let rival = Role::Client.rival(&offering.meta, false, &facts.objects)?;
    let other = facts.mention("offering", rival, &offering.meta.namespace);
    Some(match rival.is_deleting() {
        true => Step::Wait(Reason::new("RivalDeleting", format!("waiting for {other} to go"))),
        false => Step::Halt(Reason::new("Duplicate", format!("{other} is in force; delete one"))),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        kinds::offering::{
            RECONCILER,
            api::OFFERINGS,
            children::{CLAIMS, CLIENTS, CSVS, KMS_CONFIGS, SUBSCRIPTIONS},
            config::{ENDPOINT, TICKET},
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
        let plan = Fixture::cluster()
            .installed(&CLIENT)
            .with(&CSVS, csvs.map(csv))
            .plan(&RECONCILER, offering("a", "a:1"));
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
                "wait OperatorInstalling",
            ]
        );
    }

    #[test]
    fn a_bad_config_creates_nothing_but_stops_no_repair() {
        let broken = || offering("a", "no-port");
        assert_eq!(outline(&Fixture::cluster().plan(&RECONCILER, broken())), ["halt InvalidSpec"]);

        let spec = json!({"storageProviderEndpoint": "no-port", "onboardingTicket": "e30=.c2ln"});
        let client = json!({"metadata": ours("ocs-storageclient"), "spec": spec});
        let steps = outline(&Fixture::cluster().with(&CLIENTS, [client]).plan(&RECONCILER, broken()));
        assert!(steps.contains(&"apply StorageClient n/ocs-storageclient".to_owned()), "{steps:?}");
    }

    fn ours(name: &str) -> Value {
        let labels = json!({"stowgate.dev/owner": "n.a", "stowgate.dev/owner-kind": "ManagedFusionOffering"});
        json!({"name": name, "namespace": "n", "labels": labels})
    }

    fn steps(fixture: Fixture) -> Vec<String> {
        outline(
            &fixture
                .with(&CSVS, [csv("ocs-client-operator.v4.12.0")])
                .plan(&RECONCILER, offering("a", "a:1")),
        )
    }

    #[test]
    fn what_is_anothers_halts_it_before_any_write() {
        let theirs =
            |namespace, name, spec| json!({"metadata": {"namespace": namespace, "name": name}, "spec": spec});
        let claim = json!({"storageClient": {"name": "ocs-storageclient", "namespace": "n"}});
        for (source, object, reason) in [
            (&SUBSCRIPTIONS, theirs("n", "theirs", json!({"name": "ocs-client-operator"})), "OperatorTaken"),
            (
                &SUBSCRIPTIONS,
                theirs("far", "theirs", json!({"name": "ocs-client-operator"})),
                "OperatorTaken",
            ),
            (&SUBSCRIPTIONS, theirs("n", "managed-fusion-offering", json!({"name": "other"})), "NameTaken"),
            (
                &CLIENTS,
                theirs("n", "ocs-storageclient", json!({"onboardingTicket": "e30=.c2ln"})),
                "OperatorTaken",
            ),
            (&CLAIMS, theirs("", "ocs-storagecluster-cephfs", claim), "NameTaken"),
        ] {
            assert_eq!(steps(Fixture::cluster().with(source, [object])), [format!("halt {reason}")]);
        }
        let config = theirs("n", "csi-kms-connection-details", Value::Null);
        let unrelated = theirs("n", "theirs", json!({"name": "other"}));
        let steps =
            steps(Fixture::cluster().with(&KMS_CONFIGS, [config]).with(&SUBSCRIPTIONS, [unrelated])).concat();
        assert!(steps.contains("apply StorageClient") && !steps.contains("csi-kms"), "{steps}");
    }

    #[test]
    fn only_a_client_that_gave_up_makes_way_for_a_new_ticket() {
        for (phase, id, ticket, is_replaced) in [
            ("Failed", "", "old", true),
            ("Onboarding", "1", "old", true),
            ("Failed", "", "e30=.c2ln", false),
            ("Onboarding", "1", "e30=.c2ln", false),
            ("Failed", "1", "old", false),
            ("Initializing", "", "old", false),
            ("Initializing", "1", "old", false),
            ("Connected", "1", "old", false),
        ] {
            let spec = json!({"storageProviderEndpoint": "a:1", "onboardingTicket": ticket});
            let client = json!({"metadata": ours("ocs-storageclient"), "spec": spec, "status": {"phase": phase, "id": id}});
            let steps = steps(Fixture::cluster().with(&CLIENTS, [client])).concat();
            assert_eq!(steps.contains("delete StorageClient"), is_replaced, "{phase} {id} {ticket}");
        }
    }

    #[test]
    fn the_younger_of_two_halts() {
        let fixture = Fixture::cluster().with(&OFFERINGS, [offering("a", "a:1"), offering("b", "a:1")]);
        assert_eq!(outline(&fixture.plan(&RECONCILER, offering("b", "a:1"))), ["halt Duplicate"]);
    }
}
