//! Events: the news of a pass, each told once.

use tracing::{info, warn};

use super::{Progress, Reason, outcome::in_lane, plan::Event, status::Report};
use crate::{
    cluster::{self, Api},
    object::{Meta, Resource},
};

/// All that is worth saying of the subject now. What was so after the last pass too is not news.
pub fn state_of(report: &Report<'_>, has_subject: bool) -> Vec<Event> {
    let mut events = report.plan.events.clone();
    events.extend(report.broken_rules.clone().map(|note| Event { is_warning: true, note }));
    let ready = Reason::new("Reconciled", "ready");
    for (lane, progress) in &report.outcome.0 {
        let note = progress.note().or((!lane.is_empty()).then_some(&ready));
        events
            .extend(note.map(|note| Event { is_warning: progress.is_trouble(), note: in_lane(lane, note) }));
    }
    if has_subject && report.outcome.overall() == Progress::Done {
        events.push(Event { is_warning: false, note: report.plan.ready_reason() });
    }
    events
}

pub fn log(Event { is_warning, note: Reason { reason, message } }: &Event) {
    if *is_warning {
        warn!(reason, "{message}");
    } else {
        info!(reason, "{message}");
    }
}

pub async fn publish(api: &Api, reporter: &str, resource: &Resource, object: &Meta, event: &Event) {
    let Event { is_warning, note: Reason { reason, message } } = event;
    let event =
        cluster::Event { reporter, action: "Reconcile", is_warning: *is_warning, reason, note: message };
    event.record(api, resource, object).await;
}
