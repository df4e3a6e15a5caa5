//! What OLM and the client operator report, as the step at which an offering stops.

use super::{
    children::{CLAIM_TYPES, CLAIMS, CLIENT_NAME, Children, OPERATOR, OPERATOR_GROUPS},
    release::Release,
};
use crate::{
    object::{Key, Stored},
    reconcile::{Reason, Step},
    text,
};

/// Conditions of a Subscription, from the most telling on. OLM retries all but the first.
const TROUBLES: [&str; 5] = [
    "InstallPlanFailed",
    "BundleUnpackFailed",
    "ResolutionFailed",
    "CatalogSourcesUnhealthy",
    "InstallPlanMissing",
];

/// `None` once the operator of `release` runs.
pub fn of_operator(children: Children<'_>, release: Release) -> Option<Step> {
    let groups: Vec<_> = children.in_namespace(&OPERATOR_GROUPS).map(|group| &group.meta.name).collect();
    if groups.len() > 1 {
        let message = format!(
            "OLM takes one OperatorGroup, and the namespace has {}; delete all but one",
            text::list(groups)
        );
        return Some(Step::Halt(Reason::new("OperatorGroupConflict", message)));
    }
    let wanted = || children.releases().filter(|(own, _)| *own == release).map(|(_, csv)| &**csv);
    let in_phase = |phase| wanted().find(|csv| csv.text("status.phase") == phase);
    if in_phase("Succeeded").is_some() {
        return None;
    }
    // An upgrade cannot replace a CSV that has failed, whatever its release.
    let failed = children.csvs().find(|csv| csv.text("status.phase") == "Failed");
    let step = if let Some(failed) = in_phase("Failed").or(failed.map(|csv| &**csv)) {
        Step::Halt(Reason::new("OperatorFailed", describe(failed)))
    } else if let Some(csv) = wanted().find(|csv| csv.text("status.phase") != "Replacing") {
        Step::Wait(Reason::new("OperatorInstalling", describe(csv)))
    } else if let Some(step) = of_subscription(children) {
        step
    } else {
        Step::Wait(Reason::new(
            "OperatorInstalling",
            format!("waiting for OLM to install {OPERATOR} {release}"),
        ))
    };
    Some(step)
}

fn describe(csv: &Stored) -> String {
    let (name, phase, message) = (&csv.meta.name, csv.text("status.phase"), csv.text("status.message"));
    match (phase.is_empty(), message.is_empty()) {
        (true, _) => format!("waiting for OLM to start {name}"),
        (false, true) => format!("{name} is {phase}"),
        (false, false) => format!("{name} is {phase}: {}", text::mask(&message)),
    }
}

/// What keeps OLM from installing or upgrading.
pub fn of_subscription(children: Children<'_>) -> Option<Step> {
    let subscription = children.stored_subscription()?;
    let holding = |kind| subscription.condition(kind).filter(|condition| condition.is_true());
    if let Some(trouble) = TROUBLES.into_iter().find_map(holding) {
        let cause = text::mask(if trouble.message.is_empty() { &trouble.reason } else { &trouble.message });
        let note =
            Reason::new("SubscriptionFailed", format!("the Subscription reports {}: {cause}", trouble.kind));
        return Some(if trouble.kind == TROUBLES[0] { Step::Halt(note) } else { Step::Wait(note) });
    }
    holding("InstallPlanPending").filter(|pending| pending.reason == "RequiresApproval")?;
    let (namespace, plan) = (&subscription.meta.namespace, subscription.text("status.installPlanRef.name"));
    let command = format!(
        r#"kubectl -n {namespace} patch installplan {plan} --type=merge -p '{{"spec":{{"approved":true}}}}'"#
    );
    Some(Step::Wait(Reason::new("ApprovalNeeded", format!("OLM waits for your approval: {command}"))))
}

/// `None` once the client is connected, and any claims have their StorageClasses.
pub fn of_storage(children: Children<'_>) -> Option<Step> {
    let phase =
        |object: Option<&Stored>| object.map(|object| object.text("status.phase")).unwrap_or_default();
    // Neither kind has a place for its error.
    let stop = |object: String, phase: String, hint: &str, [waiting, failed]: [&'static str; 2]| {
        let state = if phase.is_empty() { "has no phase yet".to_owned() } else { format!("is {phase}") };
        let message = format!("{object} {state}; the client operator's log has any error{hint}");
        if phase == "Failed" {
            Step::Halt(Reason::new(failed, message))
        } else {
            Step::Wait(Reason::new(waiting, message))
        }
    };
    let client = phase(children.stored_client().map(|client| &**client));
    if client != "Connected" {
        let has_id = children.stored_client().is_some_and(|client| !client.text("status.id").is_empty());
        let hint = match (client == "Failed", has_id) {
            (true, true) => ". The operator never retries it: clear its status.phase once the cause is gone",
            (true, false) => ". A new ticket or endpoint starts it over",
            (false, true) => "",
            (false, false) => ". A provider takes only a client of its own release, and a ticket only once",
        };
        return Some(stop(
            format!("StorageClient {CLIENT_NAME}"),
            client,
            hint,
            ["ClientConnecting", "ClientFailed"],
        ));
    }
    let claims = CLAIM_TYPES.iter().filter(|_| children.is_namespaced_era()).map(|(name, _)| {
        (name, phase(children.objects.all(&CLAIMS).get(&Key::cluster_scoped(*name)).map(|claim| &**claim)))
    });
    let (name, phase) =
        claims.filter(|(_, phase)| phase != "Ready").min_by_key(|(_, phase)| phase != "Failed")?;
    Some(stop(format!("StorageClassClaim {name}"), phase, "", ["ClaimPending", "ClaimFailed"]))
}
