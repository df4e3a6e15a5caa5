//! The webhook's verdicts without the webhook: on files, and on what a cluster stores.
//!
//! Files are read ([`input`], [`yaml`]) into [`manifest`]s, paired with their old versions
//! ([`history`]) and judged ([`admission`]) with each other as facts ([`library`]). Only then are the
//! findings traced back to their lines ([`locate`]).

mod admission;
mod audit;
mod excerpt;
mod history;
mod input;
mod library;
mod locate;
mod manifest;
mod offline;
mod parallel;
mod report;
mod schema;
mod wrong_types;
mod yaml;

pub use audit::{Audit, Scope};
pub use input::STDIN;
pub use offline::files;
pub use report::{Format, Report, Style};

use crate::{
    kinds::{Family, Settings},
    object::Resource,
    policy::{Enforcement, Guard},
};

/// What `stowgate serve` would have been told.
pub struct Judge {
    pub families: Vec<&'static Family>,
    pub enforcement: Enforcement,
    pub settings: Settings,
}

impl Judge {
    fn guards(&self) -> impl Iterator<Item = &'static dyn Guard> {
        self.families.iter().flat_map(|family| family.guards).copied()
    }

    fn guard_of(&self, resource: &Resource) -> Option<&'static dyn Guard> {
        self.guards().find(|guard| guard.resource() == resource)
    }

    /// The kinds that are judged, and those that their rules read.
    fn resources(&self) -> Vec<&'static Resource> {
        let read = self.guards().flat_map(|guard| guard.sources()).map(|source| source.resource);
        let mut resources: Vec<_> = self.guards().map(|guard| guard.resource()).chain(read).collect();
        resources.sort();
        resources.dedup();
        resources
    }
}
