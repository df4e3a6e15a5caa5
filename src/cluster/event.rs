//! Records an Event.

use k8s_openapi::{
    api::{core::v1::ObjectReference, events},
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
    jiff::Timestamp,
};
use tracing::debug;

use super::{Api, Client};
use crate::{
    object::{Meta, Resource, raw},
    text::shorten,
};

static EVENT: Resource = Resource::built_in("events.k8s.io", "v1", "Event", "events");

pub struct Event<'a> {
    /// The replica that speaks.
    pub reporter: &'a str,
    pub action: &'static str,
    pub is_warning: bool,
    pub reason: &'static str,
    pub note: &'a str,
}

impl Event<'_> {
    /// A lost Event fails nothing, and the log has it too.
    pub async fn record(&self, api: &Api, resource: &Resource, object: &Meta) {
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
            type_: Some(if self.is_warning { "Warning" } else { "Normal" }.to_owned()),
            action: Some(self.action.to_owned()),
            reason: Some(self.reason.to_owned()),
            note: Some(shorten(self.note, 1024).into_owned()),
            event_time: Some(MicroTime(Timestamp::now())),
            reporting_controller: Some("stowgate".to_owned()),
            reporting_instance: Some(shorten(self.reporter, 128).into_owned()),
            ..Default::default()
        });
        if let Err(error) = api.create(&EVENT, namespace.unwrap_or("default"), &event).await {
            debug!(%error, "cannot record an Event");
        }
    }
}
