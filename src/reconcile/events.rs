//! Events: the news of a pass, each told once.

use k8s_openapi::{
    api::{core::v1::ObjectReference, events},
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
    jiff::Timestamp,
};
use tracing::{debug, info, warn};

use super::{Progress, Reason, outcome::in_lane, plan::Event, status::Report};
use crate::{
    cluster::{Api, Client},
    object::{Meta, Resource, raw},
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
    let regarding = ObjectReference {
        api_version: Some(resource.api_version()),
        kind: Some(resource.kind.to_owned()),
        namespace: namespace.map(str::to_owned),
        name: Some(object.name.clone()),
        uid: Some(object.uid.clone()),
        ..ObjectReference::default()
    };
    let event = raw::of(&events::v1::Event {
        metadata: ObjectMeta {
            generate_name: Some(resource.kind.to_lowercase() + "-"),
            ..ObjectMeta::default()
        },
        regarding: Some(regarding),
        type_: Some(if *is_warning { "Warning" } else { "Normal" }.to_owned()),
        action: Some("Reconcile".to_owned()),
        reason: Some((*reason).to_owned()),
        note: Some(message.clone()),
        event_time: Some(MicroTime(Timestamp::now())),
        reporting_controller: Some("stowgate".to_owned()),
        reporting_instance: Some(crate::text::shorten(reporter, 128).into_owned()),
        ..Default::default()
    });
    if let Err(error) = api.create(&EVENT, namespace.unwrap_or("default"), &event).await {
        debug!(%error, "cannot record an Event");
    }
}
