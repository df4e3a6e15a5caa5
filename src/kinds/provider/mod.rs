//! KubeBlocks' StorageProvider: a recipe from which a BackupRepo reaches its storage.
//!
//! Two API groups define the same kind. They are separate resources with one implementation.

mod api;
mod plan;
mod rules;
mod template;

use super::Family;
use crate::{
    object::Source,
    policy::Policy,
    reconcile::{Reconciler, Wakes, Watch},
};

pub static FAMILY: Family = Family {
    name: "provider",
    guards: &[&POLICY, &LEGACY_POLICY],
    reconcilers: &[&RECONCILER, &LEGACY_RECONCILER],
    crds: &[&api::CRD, &api::LEGACY_CRD],
    rules: &[rules::RULES],
};

static POLICY: Policy<api::Spec> = Policy { checks: rules::CHECKS, ..Policy::of(&api::PROVIDER) };
static LEGACY_POLICY: Policy<api::Spec> =
    Policy { checks: rules::CHECKS, ..Policy::of(&api::LEGACY_PROVIDER) };

static RECONCILER: Reconciler = reconciler(&api::PROVIDERS, &POLICY);
static LEGACY_RECONCILER: Reconciler = reconciler(&api::LEGACY_PROVIDERS, &LEGACY_POLICY);

static WATCHES: [Watch; 1] = [Watch(&plan::CSI_DRIVERS, Wakes::Where(plan::names_driver))];

const fn reconciler(subjects: &'static Source, guard: &'static Policy<api::Spec>) -> Reconciler {
    Reconciler {
        subjects,
        guard,
        watches: &WATCHES,
        plan: |subject| Ok(plan::for_provider(subject)),
        teardown: Some(|_| plan::strip_finalizers()),
        singleton: None,
    }
}
