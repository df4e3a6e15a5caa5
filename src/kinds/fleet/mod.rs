//! Kurator's Fleet: installs Rook on each member cluster, through Flux.

mod api;
mod defaults;
#[cfg(test)]
mod fixtures;
mod flux;
mod members;
mod plan;
mod rules;
mod stage;
mod values;
mod version;

use super::Family;
use crate::{
    policy::Policy,
    reconcile::{Reconciler, Wakes, Watch},
};

pub static FAMILY: Family = Family {
    name: "fleet",
    guards: &[&POLICY],
    reconcilers: &[&RECONCILER],
    crds: &[&api::CRD, &members::CRD],
    rules: &[
        rules::members::RULES,
        rules::consent::RULES,
        rules::chart::RULES,
        rules::cluster::RULES,
        rules::changes::RULES,
    ],
};

static POLICY: Policy<api::Spec> = Policy {
    sources: &[&api::FLEETS, &flux::RELEASES],
    defaults: Some(defaults::apply),
    checks: rules::CHECKS,
    deletion_checks: &[rules::consent::deletion],
    ..Policy::of(&api::FLEET)
};

static RECONCILER: Reconciler = Reconciler {
    subjects: &api::FLEETS,
    guard: &POLICY,
    watches: &[
        Watch(&api::FLEETS, Wakes::SameNamespace),
        Watch(&members::ATTACHED_CLUSTERS, Wakes::SameNamespace),
        Watch(&members::CLUSTERS, Wakes::SameNamespace),
        Watch(&flux::REPOSITORIES, Wakes::SameNamespace),
        Watch(&flux::RELEASES, Wakes::SameNamespace),
        Watch(&plan::ANCHORS, Wakes::SameNamespace),
    ],
    plan: |subject| Ok(plan::converge(subject)),
    teardown: Some(plan::disband),
    singleton: None,
};
