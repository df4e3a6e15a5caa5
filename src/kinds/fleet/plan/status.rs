//! The Fleet's own fields of `status`, whose size does not grow with the Fleet's.

use std::collections::HashMap;

use serde_json::json;

use crate::{
    kinds::fleet::api::{MemberStatus, Status},
    reconcile::{Outcome, Plan, Progress},
    text,
};

const MOST_LISTED: usize = 50;
const HELM_ONLY: &str = "Helm has finished; Flux did not wait for its CephCluster";

/// What is known of the members before the plan runs.
#[derive(Default)]
pub struct MemberCounts {
    ready: Option<usize>,
    unready: Option<usize>,
    is_terminating: bool,
    /// The members whose cluster release is ready only once their CephCluster is, and whether that takes in its health.
    pub awaiting_ceph: HashMap<String, bool>,
}

impl MemberCounts {
    pub fn of(ready: usize, listed: usize) -> Self {
        Self { ready: Some(ready), unready: Some(listed - ready), ..Self::default() }
    }

    pub fn terminating() -> Self {
        Self { is_terminating: true, ..Self::default() }
    }

    /// What `Ready` says once all is done.
    pub fn summary(&self) -> String {
        let listed = self.ready.unwrap_or_default() + self.unready.unwrap_or_default();
        let installed = format!("Rook is installed on {}", text::count(listed as u64, "member"));
        match listed.saturating_sub(self.awaiting_ceph.len()) {
            0 => installed,
            unchecked => format!("{installed}; on {unchecked}, only Helm is known to have finished"),
        }
    }

    pub fn report_in(self, plan: Plan) -> Plan {
        plan.with_status(move |outcome| json!(self.status(outcome)))
    }

    fn status(&self, outcome: &Outcome) -> Status {
        let overall = outcome.overall();
        let mut lanes: Vec<_> = outcome.0.iter().filter(|(member, _)| !member.is_empty()).collect();
        lanes.sort_by_key(|(_, progress)| (!progress.is_trouble(), *progress == Progress::Done));
        let describe = |(name, progress): &&(String, Progress)| {
            let done = match self.awaiting_ceph.get(name) {
                Some(true) => "its Ceph was ready and able to serve when Helm last ran",
                Some(false) => "its CephCluster became ready; Flux did not look at Ceph's health",
                None => HELM_ONLY,
            };
            let (reason, message) =
                progress.note().map_or(("Installed", done), |note| (note.reason, &note.message));
            MemberStatus { name: name.clone(), reason, message: message.to_owned() }
        };
        Status {
            phase: Some(match &overall {
                _ if self.is_terminating => "Terminating",
                Progress::Done => "Ready",
                progress if progress.is_trouble() => "Failed",
                _ => "Running",
            }),
            reason: overall.note().map(|note| note.message.clone()),
            ready_clusters: self.ready,
            un_ready_clusters: self.unready,
            installed_clusters: self
                .ready
                .map(|_| lanes.iter().filter(|(_, progress)| *progress == Progress::Done).count()),
            members: (!lanes.is_empty()).then(|| lanes.iter().take(MOST_LISTED).map(describe).collect()),
        }
    }
}
