//! The steps for each monitor, given a roster that is recorded.

use std::{net::IpAddr, sync::Arc};

use serde_json::json;

use super::notes;
use crate::{
    kinds::monitors::{
        api::MON,
        children::{
            self, CLAIMS, JOBS, PODS, SERVICES,
            job::{self, Removal},
            pod::{self, Template},
        },
        names::FINALIZER,
        roster::Standing,
        site::{Declared, Monitor, PodPhase, Site},
    },
    object::{Meta, Source, Stored},
    reconcile::{Anchor, Child, Note, Step},
};

pub struct Lanes<'a> {
    site: &'a Site<'a>,
    parent: &'a Meta,
    template: Option<&'a Template>,
    /// The ids of monitors whose pod is not as it would be made now.
    outdated: Vec<&'a str>,
}

impl<'a> Lanes<'a> {
    pub fn new(site: &'a Site<'a>, parent: &'a Meta, template: Option<&'a Template>) -> Self {
        let lanes = Self { site, parent, template, outdated: Vec::new() };
        let is_outdated = |monitor: &&Monitor<'_>| {
            let differs =
                |pod: &Arc<Stored>| lanes.pod(monitor).is_some_and(|wanted| !wanted.is_revision_of(pod));
            monitor.pod.is_some_and(|pod| differs(pod) && !lanes.differs_in_owner_alone(monitor, pod))
        };
        let outdated =
            site.monitors.values().filter(is_outdated).map(|monitor| monitor.id.as_str()).collect();
        Self { outdated, ..lanes }
    }

    pub fn all(&self) -> Vec<Vec<Step>> {
        let restarting =
            self.site.next_restart(|monitor| self.is_outdated(monitor)).map(|monitor| &monitor.id);
        let monitors =
            self.site.monitors.values().map(|monitor| self.tend(monitor, restarting == Some(&monitor.id)));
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
                && monitor.seat.is_none()
                && monitor.service.is_none()
                && monitor.jobs.is_empty()
        };
        let gone = self
            .site
            .monitors
            .values()
            .filter(is_gone)
            .filter_map(|monitor| Some(monitor.declared.as_ref()?.object));
        let all: Vec<_> = gone.chain(self.site.rejected.iter().copied()).collect();
        all.into_iter().filter(|object| object.meta.is_deleting() && object.meta.has_finalizer(FINALIZER))
    }

    fn is_roster_whole(&self) -> bool {
        self.site.mon_keyring.is_some() || !self.site.has_begun()
    }

    fn removal(&self) -> Option<Step> {
        let (monitor, removal) = self.site.next_removal()?;
        let is_recorded = matches!(monitor.standing()?, Standing::Leaving | Standing::Stopping);
        let template = self.template.filter(|_| is_recorded)?;
        Some(Step::Create(removal.job(self.site, template, self.parent, monitor)))
    }

    fn tend(&self, monitor: &Monitor<'_>, restarts: bool) -> Vec<Step> {
        let mut steps = Vec::new();
        let wanted = monitor.declared.as_ref().filter(|_| !monitor.is_deleted());
        if let Some(declared) = wanted.filter(|declared| !declared.object.meta.has_finalizer(FINALIZER)) {
            steps.push(set_finalizer(declared.object, true));
        }
        steps.extend(self.reparent_pod(monitor));
        // First, so that no pod starts while a Job still vouches that the monitor is out.
        let spent = monitor.jobs.iter().filter(|(removal, job)| !self.is_needed(monitor, *removal, job));
        steps.extend(spent.flat_map(|(_, job)| delete(&JOBS, Some(job))));

        match (monitor.seat, &monitor.declared) {
            (None, _) if wanted.is_some() => steps.push(self.keep_service(monitor)),
            (None, _) => steps.extend(delete(&SERVICES, monitor.service.filter(|_| self.is_roster_whole()))),
            _ if monitor.is_dismissed(self.site.is_founded) => {
                let remains = [(&PODS, monitor.pod), (&CLAIMS, monitor.claim), (&SERVICES, monitor.service)];
                steps.extend(remains.into_iter().flat_map(|(source, object)| delete(source, object)));
            }
            (Some(seat), Some(declared)) if self.site.should_run(monitor) => {
                steps.push(self.keep_service(monitor));
                steps.extend(self.keep_running(monitor, declared, seat.address, restarts));
            }
            (Some(seat), None) if seat.standing != Standing::Stopping && self.site.is_enabled() => {}
            (Some(_), _) => {
                steps.extend(delete(&PODS, monitor.pod));
                steps.push(self.keep_service(monitor));
            }
        }
        steps.extend(notes::obstacle(self.site, monitor).map(Step::Wait));
        if self.is_outdated(monitor) {
            let message =
                format!("mon.{} restarts with the new settings when the quorum can spare it", monitor.id);
            steps.push(Step::Wait(Note::new("Updating", message)));
        }
        steps
    }

    fn is_needed(&self, monitor: &Monitor<'_>, removal: Removal, job: &Stored) -> bool {
        !job::has_failed(job)
            && match removal {
                Removal::Remove => monitor.standing() == Some(Standing::Leaving),
                Removal::Confirm => {
                    monitor.standing() == Some(Standing::Stopping)
                        && (monitor.has_completed(removal) || self.site.has_survivor())
                }
            }
    }

    fn keep_service(&self, monitor: &Monitor<'_>) -> Step {
        let is_misplaced = monitor.seat.is_some_and(|seat| monitor.service_address() != Some(seat.address));
        match monitor.service {
            None => Step::Create(children::service(self.site, monitor)),
            Some(service) if is_misplaced => Step::Delete(SERVICES.resource, Arc::clone(service)),
            Some(_) => Step::Apply(children::service(self.site, monitor)),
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
        if monitor.claim.is_none() && !self.site.awaits_store(monitor) {
            steps.push(children::claim(self.site, declared, address).map_or_else(Step::Halt, Step::Create));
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
        Some(self.unowned_pod(monitor)?.controlled_by(CLAIMS.resource, &monitor.claim?.meta))
    }

    fn unowned_pod(&self, monitor: &Monitor<'_>) -> Option<Child> {
        let (declared, claim) = (monitor.declared.as_ref()?, &monitor.claim?.meta.name);
        Some(pod::pod(self.site, self.template?, declared, claim, monitor.seat?.address))
    }

    /// Stowgate 0.1.0 made the CephMon the pod's owner, which counts in its revision.
    fn differs_in_owner_alone(&self, monitor: &Monitor<'_>, pod: &Stored) -> bool {
        let former = self.unowned_pod(monitor).zip(monitor.declared.as_ref());
        former.is_some_and(|(child, declared)| {
            child.controlled_by(&MON, &declared.object.meta).is_revision_of(pod)
        })
    }

    /// Moves such a pod to its claim without a restart. Until the CephMon has an anchor, the old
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

fn delete(source: &'static Source, object: Option<&Arc<Stored>>) -> Option<Step> {
    object.map(|object| Step::Delete(source.resource, Arc::clone(object)))
}

fn set_finalizer(monitor: &Arc<Stored>, is_wanted: bool) -> Step {
    let others = monitor.meta.finalizers.iter().map(String::as_str).filter(|other| *other != FINALIZER);
    let finalizers: Vec<_> = others.chain(is_wanted.then_some(FINALIZER)).collect();
    Step::Patch(&MON, Arc::clone(monitor), json!({"metadata": {"finalizers": finalizers}}))
}

fn config_missing() -> Step {
    Step::Wait(Note::new("ConfigMissing", "waiting for the CephCluster to write ceph.conf"))
}
