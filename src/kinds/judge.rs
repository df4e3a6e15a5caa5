//! The families and the settings that a run without the webhook judges by.

use super::Family;
use crate::{
    object::Resource,
    policy::{DynPolicy, Enforcement},
    settings::Settings,
};

/// What `stowgate serve` would have been told.
pub struct Judge {
    pub families: Vec<&'static Family>,
    pub enforcement: Enforcement,
    pub settings: Settings,
}

impl Judge {
    pub fn policies(&self) -> impl Iterator<Item = &'static dyn DynPolicy> {
        self.families.iter().flat_map(|family| family.all_policies())
    }

    /// Whether only `check` and `audit` judge this kind.
    pub fn surveys(&self, kind: &str) -> bool {
        self.families.iter().flat_map(|family| family.surveyed).any(|policy| policy.resource().kind == kind)
    }

    pub fn policy_of(&self, resource: &Resource) -> Option<&'static dyn DynPolicy> {
        self.policies().find(|policy| policy.resource() == resource)
    }

    /// The kinds that are judged, and those that their rules read.
    pub fn resources(&self) -> Vec<&'static Resource> {
        let read = self.policies().flat_map(|policy| policy.all_sources()).map(|source| source.resource);
        let mut resources: Vec<_> = self.policies().map(|policy| policy.resource()).chain(read).collect();
        resources.sort();
        resources.dedup();
        resources
    }
}
