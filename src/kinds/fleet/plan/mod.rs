//! One lane for each member: those listed get their releases, and those that left lose them by consent.

mod install;
mod membership;
mod releases;
mod rollout;
mod status;
#[cfg(test)]
mod tests;
mod uninstall;
mod versions;

use std::collections::{BTreeSet, HashSet};

use self::{
    install::Installer, membership::RollCall, releases::OwnedReleases, status::MemberCounts,
    uninstall::Uninstalls,
};
use super::{
    api::{FINALIZER, FLEET, KURATORS_FINALIZER, Spec, UNINSTALL},
    flux::{RELEASE, REPOSITORY},
};
use crate::{
    object::{Keep, Resource, WatchSpec},
    reconcile::{Anchor, Cascade, Lane, Plan, Reason, Step, Subject},
    syntax::names::fit_label,
    text,
};

pub static ANCHORS: WatchSpec = WatchSpec::all(&Resource::built_in("", "v1", "ConfigMap", "configmaps"))
    .with_labels("stowgate.dev/owner-kind=Fleet")
    .keeping(Keep::Metadata);

static ANCHOR: Anchor =
    Anchor { owner: &FLEET, source: &ANCHORS, name: |fleet| format!("{}-fleet-anchor", fit_label(fleet)) };

pub fn converge(subject: &Subject<'_>) -> Plan {
    let spec: Spec = match subject.object.spec() {
        Ok(spec) => spec,
        Err(error) => return MemberCounts::default().report_in(Plan::halted(error.into())),
    };
    let releases = OwnedReleases::of(subject);
    let members = spec.storage_members();
    let fleet = &subject.object.meta;
    let roll_call = spec
        .storage_plugin()
        .map(|plugin| RollCall::of(subject, &spec, plugin, &releases))
        .unwrap_or_default();
    let Departures { record, mut lanes, left_running } =
        Departures::of(subject, &releases, &members, &roll_call, true);

    let (mut plan, counts, summary) = if let Some(plugin) = spec.storage_plugin() {
        let installer = Installer::new(subject, plugin, &releases, roll_call.members);
        let record_versions = installer.record_versions();
        let counts = installer.add_lanes(&mut lanes);
        let prerequisites =
            [Step::Require(&REPOSITORY), Step::Require(&RELEASE), Step::AddFinalizer(FINALIZER)];
        let summary = counts.summary();
        let plan = Plan::new()
            .needs_fresh_read(ANCHOR.is_detached(fleet, &subject.facts.objects))
            .then(prerequisites)
            .then(ANCHOR.steps(fleet))
            .then([record_versions, record]);
        (plan.then_each(lanes), counts, summary)
    } else {
        let finalizer = if releases.is_empty() { Step::RemoveFinalizer } else { Step::AddFinalizer };
        let has_our_status = !subject.object.value("status.observedGeneration").is_null();
        if releases.is_empty() && !subject.object.meta.has_finalizer(FINALIZER) && !has_our_status {
            return Plan::skip();
        }
        let plan = Plan::new().then([finalizer(FINALIZER), record]).then_each(lanes);
        (plan, MemberCounts::default(), "the Fleet asks for no storage".to_owned())
    };
    plan = plan.ready_with(Reason::new("Reconciled", &summary));
    if let Some(note) = left_running {
        plan = plan.ready_with(Reason::new("Reconciled", format!("{summary}; {}", note.message))).warn(note);
    }
    counts.report_in(plan)
}

/// Every member leaves. Reads no spec, so that a broken one cannot strand the Fleet.
pub fn disband(subject: &Subject<'_>) -> Plan {
    let releases = OwnedReleases::of(subject);
    if releases.is_empty() && !subject.object.meta.has_finalizer(FINALIZER) {
        return Plan::skip();
    }
    // Consent is explicit, so it stands unless the deletion is known to orphan.
    let cascades = ANCHOR.cascade(&subject.object.meta, &subject.facts.objects) != Cascade::Orphan;
    let Departures { record, lanes, left_running } =
        Departures::of(subject, &releases, &BTreeSet::new(), &RollCall::default(), cascades);
    let plan = Plan::new().then([record]).then_each(lanes).then([Step::RemoveFinalizer(FINALIZER)]);
    MemberCounts::terminating().report_in(left_running.into_iter().fold(plan, Plan::warn))
}

/// What becomes of the releases of members that are no longer listed.
struct Departures {
    record: Step,
    lanes: Vec<Lane>,
    left_running: Option<Reason>,
}

impl Departures {
    fn of(
        subject: &Subject<'_>,
        releases: &OwnedReleases<'_>,
        members: &BTreeSet<&str>,
        roll_call: &RollCall<'_>,
        cascades: bool,
    ) -> Self {
        let mut uninstalls = Uninstalls::of(&subject.object.meta, releases, subject.facts.now);
        let consented: HashSet<_> = subject.object.meta.annotation_list(UNINSTALL).collect();
        let (mut lanes, mut kept) = (Vec::new(), Vec::new());
        for member in releases.members().filter(|member| !members.contains(member)) {
            let mut steps = releases.adopt(member);
            let has_consent = cascades && consented.contains(member);
            let objection = roll_call.objection(member, releases).filter(|_| has_consent);
            steps.extend(uninstalls.advance(member, has_consent, objection));
            kept.extend((!has_consent).then_some(member));
            if !steps.is_empty() {
                lanes.push(Lane { name: member.to_owned(), steps });
            }
        }
        let left_running = (!kept.is_empty()).then(|| {
            let names = text::list(kept);
            let why = if cascades {
                format!("{UNINSTALL} does not name them")
            } else {
                "the deletion orphans them".to_owned()
            };
            let is_held = subject.object.meta.has_finalizer(KURATORS_FINALIZER);
            let unless = if is_held { ", unless Kurator removes them" } else { "" };
            Reason::new("LeftRunning", format!("the releases of {names} are left running, as {why}{unless}"))
        });
        Self { record: uninstalls.record(), lanes, left_running }
    }
}
