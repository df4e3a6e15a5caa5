//! KubeBlocks' StorageProvider: a recipe from which a BackupRepo reaches its storage.
//!
//! Two API groups define the same kind. They are separate resources with one implementation.

mod api;
mod plan;
mod repo;
mod rules;
mod template;

use super::{
    Family,
    shared::{
        unreconciled,
        upstream::{KUBEBLOCKS, LEGACY_KUBEBLOCKS},
    },
};
use crate::{
    object::WatchSpec,
    policy::{Policy, Upstream},
    reconcile::{Reconciler, Trigger, Watch},
};

pub static FAMILY: Family = Family {
    name: "provider",
    policies: &[&POLICY, &LEGACY_POLICY, &repo::POLICY],
    surveyed: &[],
    reconcilers: &[&RECONCILER, &LEGACY_RECONCILER],
    examples: include_str!("examples.md"),
    holdings: &[],
    crds: &[&api::CRD, &api::LEGACY_CRD],
};

static POLICY: Policy<api::Spec> = Policy {
    rules: rules::ALL,
    checks: &[rules::check, |cx, findings| unreconciled::check(&KUBEBLOCKS, cx, findings)],
    deletion_checks: &[rules::users::deletion],
    deletion_rules: &[rules::users::RULES],
    linked: [|_| vec![KUBEBLOCKS.deployments], |_| Vec::new()],
    ..Policy::of(&api::PROVIDER)
};

static LEGACY_POLICY: Policy<api::Spec> = Policy {
    rules: rules::ALL,
    checks: &[rules::check, |cx, findings| unreconciled::check(&LEGACY_KUBEBLOCKS, cx, findings)],
    linked: [|_| vec![LEGACY_KUBEBLOCKS.deployments], |_| Vec::new()],
    ..Policy::of(&api::LEGACY_PROVIDER)
};

static RECONCILER: Reconciler = reconciler(&api::PROVIDERS, &POLICY, &KUBEBLOCKS);
static LEGACY_RECONCILER: Reconciler = reconciler(&api::LEGACY_PROVIDERS, &LEGACY_POLICY, &LEGACY_KUBEBLOCKS);

static WATCHES: [Watch; 1] = [Watch(&plan::CSI_DRIVERS, Trigger::Where(plan::names_driver))];

const fn reconciler(
    subjects: &'static WatchSpec,
    policy: &'static Policy<api::Spec>,
    upstream: &'static Upstream,
) -> Reconciler {
    Reconciler {
        subjects,
        policy,
        upstream,
        watches: &WATCHES,
        plan: |subject| Ok(plan::for_provider(subject)),
        teardown: Some(|_| plan::strip_finalizers()),
        singleton: None,
    }
}
