//! The three state machines. A pass takes one step, and writing it brings the next pass.
//!
//! States report and never decide: what is safe follows from the roster and the pods, so a status
//! that is lost or late harms nothing.

use super::observed::PodPhase;

pub trait State: Copy + Default + PartialEq + 'static {
    const NAMES: &[(Self, &str)];

    /// An empty or unknown state is `Idle`.
    fn parse(name: &str) -> Self {
        Self::NAMES.iter().find(|(_, known)| *known == name).map_or_else(Self::default, |(state, _)| *state)
    }

    fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(state, _)| *state == self).map_or("", |(_, name)| name)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClusterState {
    #[default]
    Idle,
    StartMons,
    Running,
    StopMons,
}

impl State for ClusterState {
    const NAMES: &[(Self, &str)] = &[
        (Self::Idle, "Idle"),
        (Self::StartMons, "Start Mons"),
        (Self::Running, "Running"),
        (Self::StopMons, "Stop Mons"),
    ];
}

impl ClusterState {
    pub fn next(self, is_enabled: bool, monitors: QuorumState) -> Self {
        match (self, is_enabled) {
            (Self::Idle | Self::StopMons, true) => Self::StartMons,
            (Self::StartMons, true) if monitors == QuorumState::InQuorum => Self::Running,
            (Self::StartMons | Self::Running, true) => self,
            (Self::Idle | Self::StopMons, false) if monitors == QuorumState::Idle => Self::Idle,
            (_, false) => Self::StopMons,
        }
    }
}

/// The state of a CephMonCluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum QuorumState {
    #[default]
    Idle,
    Launching,
    Establishing,
    InQuorum,
    Lost,
}

impl State for QuorumState {
    const NAMES: &[(Self, &str)] = &[
        (Self::Idle, "Idle"),
        (Self::Launching, "Launching"),
        (Self::Establishing, "Establishing Quorum"),
        (Self::InQuorum, "In Quorum"),
        (Self::Lost, "Lost Quorum"),
    ];
}

/// How far a cluster's monitors are. Each implies those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum QuorumProgress {
    Nothing,
    /// Some monitor has its address.
    Addressed,
    /// A majority's pods run.
    Running,
    Quorum,
}

impl QuorumState {
    pub fn next(self, is_enabled: bool, progress: QuorumProgress, has_pods: bool) -> Self {
        match self {
            Self::Idle | Self::Lost if !is_enabled && !has_pods => Self::Idle,
            _ if !is_enabled => Self::Lost,
            Self::Idle if progress >= QuorumProgress::Addressed => Self::Launching,
            Self::Launching if progress >= QuorumProgress::Running => Self::Establishing,
            Self::Establishing | Self::Lost if progress == QuorumProgress::Quorum => Self::InQuorum,
            Self::InQuorum if progress < QuorumProgress::Quorum => Self::Lost,
            _ => self,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MonState {
    #[default]
    Idle,
    LaunchPod,
    WaitForRun,
    WaitForReady,
    InQuorum,
    Cleanup,
}

impl State for MonState {
    const NAMES: &[(Self, &str)] = &[
        (Self::Idle, "Idle"),
        (Self::LaunchPod, "Launch Pod"),
        (Self::WaitForRun, "Wait for Pod Run"),
        (Self::WaitForReady, "Wait for Pod Ready"),
        (Self::InQuorum, "In Quorum"),
        (Self::Cleanup, "Cleanup"),
    ];
}

impl MonState {
    pub fn next(self, should_run: bool, pod: PodPhase) -> Self {
        match (self, pod) {
            (Self::Idle | Self::LaunchPod, PodPhase::Absent) if should_run => Self::LaunchPod,
            (Self::Idle | Self::Cleanup, PodPhase::Absent) => Self::Idle,
            (_, PodPhase::Absent | PodPhase::Ending) => Self::Cleanup,
            _ if !should_run => Self::Cleanup,
            (_, PodPhase::Starting) => Self::WaitForRun,
            (_, PodPhase::Running) => Self::WaitForReady,
            (_, PodPhase::Ready) => Self::InQuorum,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The states that follow `from` while nothing else changes.
    fn path<S: State>(from: &str, next: impl Fn(S) -> S) -> String {
        let states = std::iter::successors(Some(S::parse(from)), |state| {
            Some(next(*state)).filter(|new| new != state)
        });
        states.skip(1).take(9).map(S::name).collect::<Vec<_>>().join(" > ")
    }

    #[test]
    fn the_cluster_follows_its_monitors() {
        use QuorumState::*;
        for (from, is_enabled, monitors, expected) in [
            ("", false, Idle, ""),
            ("", true, Idle, "Start Mons"),
            ("Start Osds", true, InQuorum, "Start Mons > Running"),
            ("Running", true, Lost, ""),
            ("Running", false, Lost, "Stop Mons"),
            ("Running", false, Idle, "Stop Mons > Idle"),
            ("Stop Mons", true, Lost, "Start Mons"),
        ] {
            assert_eq!(
                path(from, |state: ClusterState| state.next(is_enabled, monitors)),
                expected,
                "{from}"
            );
        }
    }

    #[test]
    fn a_quorum_is_established_lost_and_regained() {
        use QuorumProgress::*;
        for (from, is_enabled, progress, has_pods, expected) in [
            ("", true, Nothing, false, ""),
            ("", false, Addressed, false, ""),
            ("Idle", true, Addressed, false, "Launching"),
            ("Idle", true, Quorum, true, "Launching > Establishing Quorum > In Quorum"),
            ("Establishing Quorum", true, Addressed, false, ""),
            ("In Quorum", true, Running, true, "Lost Quorum"),
            ("Lost Quorum", true, Addressed, false, ""),
            ("Lost Quorum", true, Quorum, true, "In Quorum"),
            ("In Quorum", false, Quorum, true, "Lost Quorum"),
            ("Launching", false, Addressed, false, "Lost Quorum > Idle"),
        ] {
            let next = |state: QuorumState| state.next(is_enabled, progress, has_pods);
            assert_eq!(path(from, next), expected, "{from}");
        }
    }

    #[test]
    fn a_monitor_is_idle_only_without_a_pod() {
        use PodPhase::*;
        for (from, should_run, pod, expected) in [
            ("", false, Absent, ""),
            ("Error", true, Absent, "Launch Pod"),
            ("Launch Pod", true, Starting, "Wait for Pod Run"),
            ("Wait for Pod Run", true, Running, "Wait for Pod Ready"),
            ("Wait for Pod Ready", true, Ready, "In Quorum"),
            ("In Quorum", true, Running, "Wait for Pod Ready"),
            ("In Quorum", true, Ending, "Cleanup"),
            ("In Quorum", true, Absent, "Cleanup > Idle > Launch Pod"),
            ("In Quorum", false, Ready, "Cleanup"),
            ("Cleanup", false, Ending, ""),
            ("Launch Pod", false, Absent, "Cleanup > Idle"),
        ] {
            assert_eq!(path(from, |state: MonState| state.next(should_run, pod)), expected, "{from}");
        }
    }
}
