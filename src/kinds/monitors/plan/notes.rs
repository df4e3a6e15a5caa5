//! What both a CephMonCluster and a CephMon have to say.

use crate::{
    kinds::monitors::{
        children::pod,
        quorum::majority,
        roster::Standing,
        site::{Monitor, PodPhase, Site},
    },
    reconcile::Note,
    text,
};

pub fn cluster_missing(site: &Site<'_>) -> Note {
    Note::new("ClusterMissing", format!("waiting for the CephCluster {}", text::quote(&site.cluster.name)))
}

pub fn cluster_disabled() -> Note {
    Note::new("Disabled", "the cluster is disabled")
}

pub fn quorum(reason: &'static str, site: &Site<'_>) -> Note {
    let tally = site.tally();
    let down = text::list(site.members().filter(|monitor| !monitor.is_ready()).map(|monitor| &monitor.id));
    let down = if down.is_empty() { down } else { format!("; out: {down}") };
    Note::new(
        reason,
        format!("{tally} monitors are in quorum, which takes {}{down}", majority(tally.members)),
    )
}

/// Why the monitor is not yet as its CephMon asks.
pub fn obstacle(site: &Site<'_>, monitor: &Monitor<'_>) -> Option<Note> {
    let note = |reason, problem: &str| Some(Note::new(reason, format!("mon.{} {problem}", monitor.id)));
    let is_under_way =
        monitor.standing().is_none_or(|standing| standing == Standing::Stopping) || !monitor.jobs.is_empty();
    match monitor.phase {
        _ if monitor.is_departing() && (is_under_way || site.can_spare(monitor)) => {
            note("Removing", "is being removed from Ceph's map")
        }
        _ if monitor.is_departing() => note(
            "QuorumNeedsIt",
            "stays until the rest have a quorum without it; bring up more monitors, or delete the CephCluster too",
        ),
        _ if monitor.declared.is_none() => monitor.seat.and(note(
            "MonitorMissing",
            "may be in Ceph's map but has no CephMon; create one with its id, and delete that to remove it",
        )),
        PodPhase::Absent if !site.is_enabled() || !monitor.is_enabled() => None,
        _ if !site.is_enabled() || !monitor.is_enabled() => note("Stopping", "is stopping"),
        _ if monitor.claim.is_some_and(|claim| claim.meta.is_deleting()) => note(
            "ClaimDeleted",
            "has a claim that is being deleted; delete its pod too, and it starts on a new one",
        ),
        PodPhase::Absent if monitor.seat.is_none() && site.founder.is_some() => note(
            "WaitingForFounder",
            &format!("starts once mon.{} has founded the cluster", site.founder.as_ref()?),
        ),
        PodPhase::Absent if monitor.seat.is_some() && site.awaits_store(monitor) => note(
            "StoreMissing",
            "has no claim, and no other monitor runs to copy from; restore the claim with its labels, or bring another back",
        ),
        PodPhase::Absent => note("Launching", "has no pod yet"),
        PodPhase::Starting => match monitor.pod.and_then(|pod| pod::obstacle(pod)) {
            Some(cause) => note("PodNotRunning", &format!("does not run: {cause}")),
            None => note("PodNotRunning", "is starting"),
        },
        PodPhase::Running => note("OutOfQuorum", "runs, but is not in quorum"),
        PodPhase::Ending => note("Restarting", "waits for its old pod to go"),
        PodPhase::Ready => None,
    }
}
