//! The Fleet's own fields of `status`, whose size does not grow with the Fleet's.

use serde_json::json;

use crate::{
    kinds::fleet::api::{MemberStatus, Status},
    reconcile::{Outcome, Plan, Progress},
};

const MOST_LISTED: usize = 50;

/// What is known of the members before the plan runs.
#[derive(Default)]
pub struct MemberCounts {
    ready: Option<usize>,
    unready: Option<usize>,
    is_terminating: bool,
}

impl MemberCounts {
    pub fn of(ready: usize, listed: usize) -> Self {
        Self { ready: Some(ready), unready: Some(listed - ready), is_terminating: false }
    }

    pub fn terminating() -> Self {
        Self { is_terminating: true, ..Self::default() }
    }

    pub fn report_in(self, plan: Plan) -> Plan {
        plan.with_status(move |outcome| json!(self.status(outcome)))
    }

    fn status(&self, outcome: &Outcome) -> Status {
        let overall = outcome.overall();
        let mut lanes: Vec<_> = outcome.0.iter().filter(|(member, _)| !member.is_empty()).collect();
        lanes.sort_by_key(|(_, progress)| (!progress.is_trouble(), *progress == Progress::Done));
        let describe = |(name, progress): &&(String, Progress)| {
            let (reason, message) = progress
                .note()
                .map_or(("Installed", "every release is ready"), |note| (note.reason, &note.message));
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
