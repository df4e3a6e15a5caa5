//! One lane for each member: those listed get their releases, and those that left lose them by consent.

mod holdings;
mod install;
mod status;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};

use self::{holdings::Holdings, install::Installer, status::Census};
use super::{
    api::{FINALIZER, Spec, UNINSTALL},
    flux::{RELEASE, REPOSITORY},
};
use crate::{
    reconcile::{Lane, Note, Plan, Step, Subject},
    text,
};

pub fn converge(subject: &Subject<'_>) -> Plan {
    let spec: Spec = match subject.object.spec() {
        Ok(spec) => spec,
        Err(error) => return Census::default().report_in(Plan::halted(error.into())),
    };
    let holdings = Holdings::of(subject);
    let members = spec.storage_members();
    let Departures { mut lanes, left_running } = Departures::of(subject, &holdings, &members);

    let (mut plan, census, summary) = if let Some(plugin) = spec.storage_plugin() {
        let installer = Installer::new(subject, &spec, plugin, &holdings);
        let census = installer.add_lanes(&mut lanes);
        let prerequisites =
            [Step::Require(&REPOSITORY), Step::Require(&RELEASE), Step::AddFinalizer(FINALIZER)];
        let summary = format!("Rook is installed on {}", text::count(members.len() as u64, "member"));
        (Plan::new().then(prerequisites).then_each(lanes), census, summary)
    } else {
        let finalizer = if holdings.is_empty() { Step::RemoveFinalizer } else { Step::AddFinalizer };
        let has_our_status = !subject.object.value("status.observedGeneration").is_null();
        if holdings.is_empty() && !subject.object.meta.has_finalizer(FINALIZER) && !has_our_status {
            return Plan::hands_off();
        }
        let plan = Plan::new().then([finalizer(FINALIZER)]).then_each(lanes);
        (plan, Census::default(), "the Fleet asks for no storage".to_owned())
    };
    plan = plan.settles_as(Note::new("Reconciled", &summary));
    if let Some(note) = left_running {
        plan = plan.settles_as(Note::new("Reconciled", format!("{summary}; {}", note.message))).warn(note);
    }
    census.report_in(plan)
}

/// Every member leaves. Reads no spec, so that a broken one cannot strand the Fleet.
pub fn disband(subject: &Subject<'_>) -> Plan {
    let holdings = Holdings::of(subject);
    if holdings.is_empty() && !subject.object.meta.has_finalizer(FINALIZER) {
        return Plan::hands_off();
    }
    let Departures { lanes, left_running } = Departures::of(subject, &holdings, &BTreeSet::new());
    let plan = Plan::new().then_each(lanes).then([Step::RemoveFinalizer(FINALIZER)]);
    Census::terminating().report_in(left_running.into_iter().fold(plan, Plan::warn))
}

/// What becomes of the releases of members that are no longer listed.
struct Departures {
    lanes: Vec<Lane>,
    left_running: Option<Note>,
}

impl Departures {
    fn of(subject: &Subject<'_>, holdings: &Holdings<'_>, members: &BTreeSet<&str>) -> Self {
        let consented: HashSet<_> = subject.object.meta.annotation_list(UNINSTALL).collect();
        let (mut lanes, mut kept) = (Vec::new(), Vec::new());
        for member in holdings.members().filter(|member| !members.contains(member)) {
            let mut steps = holdings.adopt(member);
            if consented.contains(member) {
                steps.extend(holdings.uninstall(member));
            } else {
                kept.push(member);
            }
            if !steps.is_empty() {
                lanes.push(Lane { name: member.to_owned(), steps });
            }
        }
        let left_running = (!kept.is_empty()).then(|| {
            let names = text::list(kept);
            Note::new(
                "LeftRunning",
                format!("the releases of {names} are left running, as {UNINSTALL} does not name them"),
            )
        });
        Self { lanes, left_running }
    }
}
