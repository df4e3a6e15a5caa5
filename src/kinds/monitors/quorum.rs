//! Counting votes: whether there is a quorum, and which monitor it can spare.

use std::fmt;

use super::{
    observed::{Monitor, Observed, PodPhase},
    roster::{Membership, Removal},
    states::QuorumProgress,
};

/// At least one, so that a cluster without monitors has no quorum.
pub fn majority(monitors: usize) -> usize {
    monitors / 2 + 1
}

pub struct Tally {
    pub ready: usize,
    /// Those known to be in Ceph's map, whether or not they run.
    pub members: usize,
    /// Those that may be in it. Whatever stops a monitor goes by this.
    pub in_roster: usize,
}

impl Tally {
    pub fn holds(&self) -> bool {
        self.ready >= majority(self.members)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.ready, self.members)
    }
}

impl<'a> Observed<'a> {
    /// The monitors that may be in Ceph's map.
    pub fn in_roster(&self) -> impl Iterator<Item = &Monitor<'a>> {
        self.monitors
            .values()
            .filter(|monitor| monitor.membership().is_some_and(|now| now != Membership::Stopping))
    }

    /// The founder counts from the start. One that is leaving and silent may be out already.
    pub fn members(&self) -> impl Iterator<Item = &Monitor<'a>> {
        self.in_roster().filter(|monitor| {
            !self.is_founded || monitor.is_ready() || monitor.membership() == Some(Membership::Member)
        })
    }

    pub fn tally(&self) -> Tally {
        Tally {
            ready: self.members().filter(|monitor| monitor.is_ready()).count(),
            members: self.members().count(),
            in_roster: self.in_roster().count(),
        }
    }

    pub fn progress(&self) -> QuorumProgress {
        let tally = self.tally();
        let running =
            self.members().filter(|monitor| matches!(monitor.phase, PodPhase::Running | PodPhase::Ready));
        if tally.holds() {
            QuorumProgress::Quorum
        } else if running.count() >= majority(tally.members) {
            QuorumProgress::Running
        } else if tally.in_roster > 0 {
            QuorumProgress::Addressed
        } else {
            QuorumProgress::Nothing
        }
    }

    pub fn should_run(&self, monitor: &Monitor<'_>) -> bool {
        self.is_enabled()
            && monitor.is_enabled()
            && monitor.membership().is_some_and(|membership| membership != Membership::Stopping)
            && !monitor.is_removed(self.is_founded)
    }

    /// Whether a new claim for it would stay empty, as no other monitor runs to copy from. It would
    /// also take the name of the real claim, which a restore may be about to bring back.
    pub fn awaits_store(&self, monitor: &Monitor<'_>) -> bool {
        let runs = |other: &Monitor<'_>| matches!(other.phase, PodPhase::Running | PodPhase::Ready);
        self.is_founded && monitor.claim.is_none() && !self.in_roster().any(runs)
    }

    /// Whether a monitor that is going to stay is in quorum, and so holds all the data.
    pub fn has_survivor(&self) -> bool {
        self.in_roster()
            .any(|monitor| monitor.is_ready() && self.should_run(monitor) && !monitor.is_departing())
    }

    /// Whether the rest would have a quorum without it. Removing one that is down never costs any.
    pub fn can_spare(&self, monitor: &Monitor<'_>) -> bool {
        let Tally { ready, in_roster, .. } = self.tally();
        self.has_survivor() && (!monitor.is_ready() || ready > majority(in_roster.saturating_sub(1)))
    }

    /// The Job to start now. One runs at a time, and monitors that are down go first.
    pub fn next_removal(&self) -> Option<(&Monitor<'a>, Removal)> {
        let is_busy =
            |monitor: &Monitor<'_>| monitor.jobs.iter().any(|(job, _)| !monitor.has_completed(*job));
        if !self.has_survivor() || self.monitors.values().any(is_busy) {
            return None;
        }
        let due = self.monitors.values().filter(|monitor| monitor.jobs.is_empty()).filter_map(|monitor| {
            match monitor.membership()? {
                Membership::Stopping => monitor.pod.is_none().then_some((monitor, Removal::Confirm)),
                _ => {
                    (monitor.is_departing() && self.can_spare(monitor)).then_some((monitor, Removal::Remove))
                }
            }
        });
        due.min_by_key(|(monitor, _)| monitor.is_ready())
    }

    /// The running monitor to restart now, of those whose pod is outdated.
    pub fn next_restart(&self, is_outdated: impl Fn(&Monitor<'_>) -> bool) -> Option<&Monitor<'a>> {
        let is_in_flux = |monitor: &Monitor<'_>| match monitor.phase {
            _ if matches!(monitor.membership(), Some(Membership::Leaving | Membership::Stopping)) => true,
            _ if !self.should_run(monitor) => monitor.declared.is_some() && monitor.pod.is_some(),
            PodPhase::Ready => false,
            PodPhase::Running => !is_outdated(monitor),
            PodPhase::Absent | PodPhase::Starting | PodPhase::Ending => true,
        };
        let tally = self.tally();
        if !tally.holds() || self.monitors.values().any(is_in_flux) {
            return None;
        }
        let outdated = self.in_roster().filter(|monitor| self.should_run(monitor) && is_outdated(monitor));
        // One or two monitors can never spare one, and would otherwise never be upgraded.
        let has_margin = tally.ready > majority(tally.in_roster) || tally.ready == tally.in_roster;
        outdated.min_by_key(|monitor| monitor.is_ready()).filter(|monitor| has_margin || !monitor.is_ready())
    }
}

impl Monitor<'_> {
    /// A removal that has begun is seen through, even if the CephMon has since been made anew.
    pub fn is_departing(&self) -> bool {
        self.is_deleted() || matches!(self.membership(), Some(Membership::Leaving | Membership::Stopping))
    }
}
