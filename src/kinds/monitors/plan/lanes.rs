//! The steps for each monitor, given a roster that is recorded.

use std::{net::IpAddr, sync::Arc};

use serde_json::json;

use super::reasons;
use crate::{
    kinds::monitors::{
        api::MON,
        children::{
            self, job,
            pod::{self, Template},
        },
        names::FINALIZER,
        observed::{Declared, Monitor, Observed, PodPhase},
        roster::{Membership, Removal},
        sources::{CLAIMS, JOBS, PODS, SERVICES},
    },
    object::{Meta, Stored, WatchSpec},
    reconcile::{Anchor, Child, Reason, Step},
};

pub struct Lanes<'a> {
    observed: &'a Observed<'a>,
    parent: &'a Meta,
    template: Option<&'a Template>,
    /// The ids of monitors whose pod is not as it would be made now.
    outdated: Vec<&'a str>,
}

impl<'a> Lanes<'a> {
    pub fn new(observed: &'a Observed<'a>, parent: &'a Meta, template: Option<&'a Template>) -> Self {
        let lanes = Self { observed, parent, template, outdated: Vec::new() };
        let is_outdated = |monitor: &&Monitor<'_>| {
            let differs =
                |pod: &Arc<Stored>| lanes.pod(monitor).is_some_and(|wanted| !wanted.is_revision_of(pod));
            monitor.pod.is_some_and(differs)
        };
        let outdated =
            observed.monitors.values().filter(is_outdated).map(|monitor| monitor.id.as_str()).collect();
        Self { outdated, ..lanes }
    }

    pub fn all(&self) -> Vec<Vec<Step>> {
        let restarting =
            self.observed.next_restart(|monitor| self.is_outdated(monitor)).map(|monitor| &monitor.id);
        let monitors = self
            .observed
            .monitors
            .values()
            .map(|monitor| self.reconcile_monitor(monitor, restarting == Some(&monitor.id)));
        let releases = self.released().map(|object| vec![set_finalizer(object, false)]);
        monitors.chain(releases).chain(self.removal().map(|step| vec![step])).collect()
    }

    pub fn releases_any(&self) -> bool {
        self.released().next().is_some()
    }

    /// Deleted CephMons of which nothing is left. Without its Secret, the roster cannot tell.
    fn released(&self) -> impl Iterator<Item = &'a Arc<Stored>> {
        let is_gone = |monitor: &&Monitor<'_>| {
            self.is_roster_whole()
                && monitor.member.is_none()
                && monitor.service.is_none()
                && monitor.jobs.is_empty()
        };
        let gone = self
            .observed
            .monitors
            .values()
            .filter(is_gone)
            .filter_map(|monitor| Some(monitor.declared.as_ref()?.object));
        let all: Vec<_> = gone.chain(self.observed.rejected.iter().copied()).collect();
        all.into_iter().filter(|object| object.meta.is_deleting() && object.meta.has_finalizer(FINALIZER))
    }

    fn is_roster_whole(&self) -> bool {
        self.observed.mon_keyring.is_some() || !self.observed.has_begun()
    }

    fn removal(&self) -> Option<Step> {
        let (monitor, removal) = self.observed.next_removal()?;
        let is_recorded = matches!(monitor.membership()?, Membership::Leaving | Membership::Stopping);
        let template = if is_recorded { self.template? } else { return None };
        Some(Step::Create(removal.job(self.observed, template, self.parent, monitor)))
    }

    fn reconcile_monitor(&self, monitor: &Monitor<'_>, restarts: bool) -> Vec<Step> {
        let mut steps = Vec::new();
        let wanted = monitor.declared.as_ref().filter(|_| !monitor.is_deleted());
        if let Some(declared) = wanted.filter(|declared| !declared.object.meta.has_finalizer(FINALIZER)) {
            steps.push(set_finalizer(declared.object, true));
        }
        steps.extend(self.reparent_pod(monitor));
        // First, so that no pod starts while a Job still vouches that the monitor is out.
        let spent = monitor.jobs.iter().filter(|(removal, job)| !self.is_needed(monitor, *removal, job));
        steps.extend(spent.flat_map(|(_, job)| delete(&JOBS, Some(job))));

        match (monitor.member, &monitor.declared) {
            (None, _) if wanted.is_some() => steps.push(self.keep_service(monitor)),
            (None, _) => steps.extend(delete(&SERVICES, monitor.service.filter(|_| self.is_roster_whole()))),
            _ if monitor.is_removed(self.observed.is_founded) => {
                let remains = [(&PODS, monitor.pod), (&CLAIMS, monitor.claim), (&SERVICES, monitor.service)];
                steps.extend(remains.into_iter().flat_map(|(source, object)| delete(source, object)));
            }
            (Some(member), Some(declared)) if self.observed.should_run(monitor) => {
                steps.push(self.keep_service(monitor));
                steps.extend(self.keep_running(monitor, declared, member.address, restarts));
            }
            (Some(member), None)
                if member.membership != Membership::Stopping && self.observed.is_enabled() => {}
            (Some(_), _) => {
                steps.extend(delete(&PODS, monitor.pod));
                steps.push(self.keep_service(monitor));
            }
        }
        steps.extend(reasons::obstacle(self.observed, monitor).map(Step::Wait));
        if self.is_outdated(monitor) {
            let message =
                format!("mon.{} restarts with the new settings when the quorum can spare it", monitor.id);
            steps.push(Step::Wait(Reason::new("Updating", message)));
        }
        steps
    }

    fn is_needed(&self, monitor: &Monitor<'_>, removal: Removal, job: &Stored) -> bool {
        !job::has_failed(job)
            && match removal {
                Removal::Remove => monitor.membership() == Some(Membership::Leaving),
                Removal::Confirm => {
                    monitor.membership() == Some(Membership::Stopping)
                        && (monitor.has_completed(removal) || self.observed.has_survivor())
                }
            }
    }

    fn keep_service(&self, monitor: &Monitor<'_>) -> Step {
        let is_misplaced =
            monitor.member.is_some_and(|member| monitor.service_address() != Some(member.address));
        match monitor.service {
            None => Step::Create(children::service(self.observed, monitor)),
            Some(service) if is_misplaced => Step::Delete(SERVICES.resource, Arc::clone(service)),
            Some(_) => Step::Apply(children::service(self.observed, monitor)),
        }
    }

    fn keep_running(
        &self,
        monitor: &Monitor<'_>,
        declared: &Declared<'_>,
        address: IpAddr,
        restarts: bool,
    ) -> Vec<Step> {
        let mut steps = Vec::new();
        if monitor.claim.is_none() && !self.observed.awaits_store(monitor) {
            steps.push(
                children::claim(self.observed, declared, address).map_or_else(Step::Halt, Step::Create),
            );
        }
        match monitor.phase {
            PodPhase::Absent if monitor.claim.is_none_or(|claim| claim.meta.is_deleting()) => {}
            PodPhase::Absent => steps.push(self.pod(monitor).map_or_else(config_missing, Step::Create)),
            // It waits for a claim that is not its owner.
            PodPhase::Starting if monitor.claim.is_none() => steps.extend(delete(&PODS, monitor.pod)),
            PodPhase::Ending => steps.extend(delete(&PODS, monitor.pod)),
            // No daemon runs, so nothing is lost, and the change may be what mends it.
            PodPhase::Starting if self.is_outdated(monitor) => steps.extend(delete(&PODS, monitor.pod)),
            _ => steps.extend(delete(&PODS, monitor.pod.filter(|_| restarts))),
        }
        steps
    }

    /// `kubectl drain` refuses a pod that has no controller. That is its claim, since deleting its
    /// CephMon in the foreground would have the garbage collector stop it, quorum or not.
    fn pod(&self, monitor: &Monitor<'_>) -> Option<Child> {
        let (declared, claim) = (monitor.declared.as_ref()?, &monitor.claim?.meta);
        let pod = pod::pod(self.observed, self.template?, declared, &claim.name, monitor.member?.address);
        Some(pod.controlled_by(CLAIMS.resource, claim))
    }

    /// Format 1 has the CephMon own the pod, which this moves to its claim. Until the CephMon has an anchor, the old
    /// reference stands in for one.
    fn reparent_pod(&self, monitor: &Monitor<'_>) -> Option<Step> {
        let (pod, declared) = (monitor.pod?, &monitor.declared.as_ref()?.object.meta);
        (pod.meta.is_owned_by(declared) && Anchor::is_recorded_on(declared)).then(|| {
            let owner = monitor.claim.map(|claim| claim.meta.owner_reference(CLAIMS.resource, true));
            let others = pod.meta.owner_references.iter().filter(|other| other.uid != declared.uid);
            let owners: Vec<_> = others.chain(&owner).collect();
            Step::Patch(PODS.resource, Arc::clone(pod), json!({"metadata": {"ownerReferences": owners}}))
        })
    }

    fn is_outdated(&self, monitor: &Monitor<'_>) -> bool {
        self.outdated.contains(&monitor.id.as_str())
    }
}

fn delete(source: &'static WatchSpec, object: Option<&Arc<Stored>>) -> Option<Step> {
    object.map(|object| Step::Delete(source.resource, Arc::clone(object)))
}

fn set_finalizer(monitor: &Arc<Stored>, is_wanted: bool) -> Step {
    let others = monitor.meta.finalizers.iter().map(String::as_str).filter(|other| *other != FINALIZER);
    let finalizers: Vec<_> = others.chain(is_wanted.then_some(FINALIZER)).collect();
    Step::Patch(&MON, Arc::clone(monitor), json!({"metadata": {"finalizers": finalizers}}))
}

fn config_missing() -> Step {
    Step::Wait(Reason::new("ConfigMissing", "waiting for the CephCluster to write ceph.conf"))
}
