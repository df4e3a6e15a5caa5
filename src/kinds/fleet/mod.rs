//! Kurator's Fleet: installs Rook on each member cluster, through Flux.

mod api;
mod defaults;
mod flux;
mod index;
mod members;
mod plan;
mod rules;
pub mod stage;
mod values;
mod version;

use super::{Family, shared::upstream::KURATOR};
use crate::{
    policy::{Calls, Holding, Policy, Stake},
    reconcile::{Reconciler, Trigger, Watch},
};

pub static FAMILY: Family = Family {
    name: "fleet",
    policies: &[&POLICY, &rules::attached::POLICY, &rules::release::POLICY],
    surveyed: &[],
    reconcilers: &[&RECONCILER],
    examples: include_str!("examples.md"),
    holdings: &[
        Holding::of(&flux::RELEASES),
        Holding {
            reads: |_| vec![&flux::RELEASES],
            at_stake: |_, fleet, facts| {
                let has_storage = fleet.raw_at(&["spec", "plugin", "distributedStorage"]).is_some();
                let mut releases = facts.objects.all(&flux::RELEASES).in_namespace(&fleet.meta.namespace);
                (has_storage && releases.next().is_some()).then(|| Stake::by_age(&fleet.meta, facts))
            },
            ..Holding::of(&index::FLEETS)
        },
    ],
    crds: &[&api::CRD, &members::CRD],
};

static POLICY: Policy<api::Spec> = Policy {
    rules: &[
        rules::members::RULES,
        rules::consent::RULES,
        rules::chart::RULES,
        rules::cluster::RULES,
        rules::overrides::RULES,
        super::chart::upgrade::RULES,
    ],
    defaults: Some(defaults::apply),
    checks: rules::CHECKS,
    deletion_checks: &[rules::consent::deletion],
    access: Some(rules::needed),
    linked: [|_| vec![KURATOR.deployments, &flux::RELEASES]; 2],
    calls: Calls::mutate_if(defaults::MAY_APPLY),
    ..Policy::of(&api::FLEET)
};

static RECONCILER: Reconciler = Reconciler {
    subjects: &index::FLEETS,
    policy: &POLICY,
    upstream: &KURATOR,
    watches: &[
        Watch(&index::FLEETS, Trigger::Indexed(index::of_sibling)),
        Watch(&members::ATTACHED_CLUSTERS, Trigger::Indexed(index::of_member)),
        Watch(&members::CLUSTERS, Trigger::Indexed(index::of_member)),
        Watch(&flux::REPOSITORIES, Trigger::Indexed(index::of_child)),
        Watch(&flux::RELEASES, Trigger::Indexed(index::of_child)),
        Watch(&plan::ANCHORS, Trigger::Indexed(index::of_child)),
    ],
    plan: |subject| Ok(plan::converge(subject)),
    teardown: Some(plan::disband),
    singleton: None,
};
