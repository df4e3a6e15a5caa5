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
    reconcile::{Reconciler, Trigger, Watch},
};

pub static FAMILY: Family = Family {
    name: "fleet",
    policies: &[&POLICY],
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
    policy: &POLICY,
    watches: &[
        Watch(&api::FLEETS, Trigger::SameNamespace),
        Watch(&members::ATTACHED_CLUSTERS, Trigger::SameNamespace),
        Watch(&members::CLUSTERS, Trigger::SameNamespace),
        Watch(&flux::REPOSITORIES, Trigger::SameNamespace),
        Watch(&flux::RELEASES, Trigger::SameNamespace),
        Watch(&plan::ANCHORS, Trigger::SameNamespace),
    ],
    plan: |subject| Ok(plan::converge(subject)),
    teardown: Some(plan::disband),
    singleton: None,
};
