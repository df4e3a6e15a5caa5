//! Everything that a rule, a default or a plan may know besides its own object.

use k8s_openapi::jiff::Timestamp;

use crate::{
    kinds::Settings,
    object::{Resource, Snapshot},
};

#[derive(Clone)]
pub struct Facts<'a> {
    pub now: Timestamp,
    pub settings: &'a Settings,
    pub objects: Snapshot,
    /// False where there is no cluster to ask.
    pub connected: bool,
}

/// Who reconciles a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Stowgate,
    Upstream,
    /// The CRD has not been read yet.
    Unknown,
}

impl<'a> Facts<'a> {
    pub fn offline(settings: &'a Settings) -> Self {
        Self { now: Timestamp::now(), settings, objects: Snapshot::default(), connected: false }
    }

    pub fn in_cluster(settings: &'a Settings, objects: Snapshot) -> Self {
        Self { objects, connected: true, ..Self::offline(settings) }
    }

    pub fn operator_of(&self, resource: &Resource) -> Operator {
        if !self.connected || self.settings.reconcile.is_forced(resource) {
            return Operator::Stowgate;
        }
        match self.objects.definition(resource) {
            Some(definition) if definition.ours => Operator::Stowgate,
            Some(_) => Operator::Upstream,
            None => Operator::Unknown,
        }
    }
}
