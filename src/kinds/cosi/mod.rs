//! Rook's CephCOSIDriver: one Deployment of the Ceph COSI driver per cluster.

mod api;
mod defaults;
mod deployment;
mod options;
mod plan;
mod readiness;
mod rules;

pub use options::Options;

use super::{Family, shared::upstream::ROOK};
use crate::{
    policy::{Calls, Policy},
    reconcile::{Reconciler, Trigger, Watch},
};

pub static FAMILY: Family = Family {
    name: "cosi",
    policies: &[&POLICY],
    surveyed: &[],
    reconcilers: &[&RECONCILER],
    examples: include_str!("examples.md"),
    holdings: &[],
    crds: &[&api::CRD],
};

static POLICY: Policy<api::Spec> = Policy {
    rules: &[rules::RULES],
    defaults: Some(defaults::apply),
    checks: rules::CHECKS,
    access: Some(rules::access),
    deletion_checks: &[rules::deletion],
    linked: [|_| vec![ROOK.deployments]; 2],
    calls: Calls { always_authorised: true, ..Calls::mutate_if(defaults::MAY_APPLY) },
    ..Policy::of(&api::DRIVER)
};

static RECONCILER: Reconciler = Reconciler {
    subjects: &api::DRIVERS,
    policy: &POLICY,
    upstream: &ROOK,
    watches: &[
        Watch(&api::DRIVERS, Trigger::All),
        Watch(&plan::STORES, Trigger::All),
        Watch(&deployment::DEPLOYMENTS, Trigger::All),
        Watch(&readiness::PODS, Trigger::All),
        Watch(&readiness::COSI_CRDS[0], Trigger::All),
        Watch(&readiness::COSI_CRDS[1], Trigger::All),
        Watch(&readiness::COSI_CRDS[2], Trigger::All),
        Watch(&readiness::COSI_CRDS[3], Trigger::All),
        Watch(&readiness::COSI_CRDS[4], Trigger::All),
    ],
    plan: plan::for_driver,
    teardown: None,
    singleton: Some(plan::without_driver),
};
