//! The webhook's verdicts without the webhook: on files, and on what a cluster stores.
//!
//! Files are read ([`input`], [`yaml`]) and rendered ([`repository`]) into [`manifest`]s, paired with their old
//! versions ([`history`]) and judged ([`admission`]) with those of their [`scope`] as facts. Only then are the
//! findings traced back to their lines ([`locate`]).

mod admission;
mod audit;
mod change;
mod contents;
mod doubt;
#[cfg(test)]
mod examples;
mod excerpt;
mod file_store;
mod git;
mod history;
mod input;
mod locate;
mod manifest;
mod offline;
mod origin;
mod parallel;
mod paths;
mod report;
mod repository;
mod schema;
mod scope;
mod sift;
mod stored;
mod survey;
pub mod yaml;

pub use audit::{Audit, Scope};
pub use offline::{Request, check_files};
pub use paths::STDIN;
pub use report::{Format, Report, Style};
pub use survey::survey;

use crate::{
    kinds::Family,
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
    fn policies(&self) -> impl Iterator<Item = &'static dyn DynPolicy> {
        self.families.iter().flat_map(|family| family.policies).copied()
    }

    fn policy_of(&self, resource: &Resource) -> Option<&'static dyn DynPolicy> {
        self.policies().find(|policy| policy.resource() == resource)
    }

    /// The kinds that are judged, and those that their rules read.
    fn resources(&self) -> Vec<&'static Resource> {
        let read = self.policies().flat_map(|policy| policy.all_sources()).map(|source| source.resource);
        let mut resources: Vec<_> = self.policies().map(|policy| policy.resource()).chain(read).collect();
        resources.sort();
        resources.dedup();
        resources
    }
}
