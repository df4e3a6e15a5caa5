//! Everything that a rule, a default or a plan may know besides its own object.

use k8s_openapi::jiff::Timestamp;

use crate::{
    object::{Meta, Snapshot},
    settings::Settings,
};

#[derive(Clone)]
pub struct Facts<'a> {
    pub now: Timestamp,
    pub settings: &'a Settings,
    pub objects: Snapshot,
    /// False where there is no cluster to ask.
    pub connected: bool,
}

impl<'a> Facts<'a> {
    pub fn offline(settings: &'a Settings) -> Self {
        Self { now: Timestamp::now(), settings, objects: Snapshot::default(), connected: false }
    }

    pub fn in_cluster(settings: &'a Settings, objects: Snapshot) -> Self {
        Self { objects, connected: true, ..Self::offline(settings) }
    }

    /// How a message about an object in `namespace` refers to `other`. Its reader may have no right
    /// to know what another namespace holds.
    pub fn mention(&self, noun: &str, other: &Meta, namespace: &str) -> String {
        if self.connected && other.namespace != namespace {
            format!("one {noun} in another namespace")
        } else {
            format!("the {noun} {}", other.key())
        }
    }
}
