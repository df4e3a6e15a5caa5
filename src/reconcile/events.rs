//! Events: the news of a pass, each told once.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::MicroTime, jiff::Timestamp};
use serde_json::json;
use tracing::{debug, info, warn};

use super::{Progress, Reason, outcome::in_lane, plan::Event, status::Report};
use crate::{
    cluster::Api,
    object::{Meta, Resource},
};

static EVENT: Resource = Resource::built_in("events.k8s.io", "v1", "Event", "events");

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

/// A lost Event fails nothing, and the log has it too.
pub async fn publish(api: &Api, reporter: &str, resource: &Resource, object: &Meta, event: &Event) {
    let Event { is_warning, note: Reason { reason, message } } = event;
    // The Events of cluster-scoped objects live in `default`.
    let namespace = Some(object.namespace.as_str()).filter(|namespace| !namespace.is_empty());
    let event = json!({
        "apiVersion": EVENT.api_version(),
        "kind": EVENT.kind,
        "metadata": {"generateName": format!("{}-", resource.kind.to_lowercase())},
        "regarding": {
            "apiVersion": resource.api_version(),
            "kind": resource.kind,
            "namespace": namespace,
            "name": object.name,
            "uid": object.uid,
        },
        "type": if *is_warning { "Warning" } else { "Normal" },
        "action": "Reconcile",
        "reason": reason,
        "note": message,
        "eventTime": MicroTime(Timestamp::now()),
        "reportingController": "stowgate",
        "reportingInstance": crate::text::shorten(reporter, 128),
    });
    if let Err(error) = api.create(&EVENT, namespace.unwrap_or("default"), &event).await {
        debug!(%error, "cannot record an Event");
    }
}
