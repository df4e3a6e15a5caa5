//! What both a CephMonCluster and a CephMon have to say.

use crate::{
    kinds::{
        monitors::{
            observed::{Monitor, Observed, PodPhase},
            quorum::majority,
            roster::Membership,
        },
        pod::status,
    },
    reconcile::Reason,
    text,
};

pub fn cluster_missing(observed: &Observed<'_>) -> Reason {
    Reason::new(
        "ClusterMissing",
        format!("waiting for the CephCluster {}", text::quote(&observed.cluster.name)),
    )
}

pub fn cluster_disabled() -> Reason {
    Reason::new("Disabled", "the cluster is disabled")
}

pub fn quorum(reason: &'static str, observed: &Observed<'_>) -> Reason {
    let tally = observed.tally();
    let down =
        text::list(observed.members().filter(|monitor| !monitor.is_ready()).map(|monitor| &monitor.id));
    let down = if down.is_empty() { down } else { format!("; out: {down}") };
    Reason::new(
        reason,
        format!("{tally} monitors are in quorum, which takes {}{down}", majority(tally.members)),
    )
}

/// Why the monitor is not yet as its CephMon asks.
pub fn obstacle(observed: &Observed<'_>, monitor: &Monitor<'_>) -> Option<Reason> {
    let note = |reason, problem: &str| Some(Reason::new(reason, format!("mon.{} {problem}", monitor.id)));
    let is_under_way = monitor.membership().is_none_or(|membership| membership == Membership::Stopping)
        || !monitor.jobs.is_empty();
    match monitor.phase {
        _ if monitor.is_departing() && (is_under_way || observed.can_spare(monitor)) => {
            note("Removing", "is being removed from Ceph's map")
        }
        _ if monitor.is_departing() => note(
            "QuorumNeedsIt",
            "stays until the rest have a quorum without it; bring up more monitors, or delete the CephCluster too",
        ),
        _ if monitor.declared.is_none() => monitor.member.and(note(
            "MonitorMissing",
            "may be in Ceph's map but has no CephMon; create one with its id, and delete that to remove it",
        )),
        PodPhase::Absent if !observed.is_enabled() || !monitor.is_enabled() => None,
        _ if !observed.is_enabled() || !monitor.is_enabled() => note("Stopping", "is stopping"),
        _ if monitor.claim.is_some_and(|claim| claim.meta.is_deleting()) => note(
            "ClaimDeleted",
            "has a claim that is being deleted; delete its pod too, and it starts on a new one",
        ),
        PodPhase::Absent if monitor.member.is_none() && observed.founder.is_some() => note(
            "WaitingForFounder",
            &format!("starts once mon.{} has founded the cluster", observed.founder.as_ref()?),
        ),
        PodPhase::Absent if monitor.member.is_some() && observed.awaits_store(monitor) => note(
            "StoreMissing",
            "has no claim, and no other monitor runs to copy from; restore the claim with its labels, or bring another back",
        ),
        PodPhase::Absent => note("Launching", "has no pod yet"),
        PodPhase::Starting => match monitor.pod.and_then(|pod| status::obstacle(pod)) {
            Some(cause) => note("PodNotRunning", &format!("does not run: {cause}")),
            None => note("PodNotRunning", "is starting"),
        },
        PodPhase::Running => note("OutOfQuorum", "runs, but is not in quorum"),
        PodPhase::Ending => note("Restarting", "waits for its old pod to go"),
        PodPhase::Ready => None,
    }
}
