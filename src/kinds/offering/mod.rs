//! The Managed Fusion agent's offering: connects a cluster to a Data Foundation provider.

mod api;
mod children;
mod config;
mod consumer;
mod credentials;
mod defaults;
mod obstacles;
mod options;
mod plan;
mod readiness;
mod release;
mod rules;
mod teardown;
mod ticket;

pub use self::options::Options;
#[cfg(any(test, fuzzing))]
pub use self::{
    config::{Config, assert_both_readings_agree},
    ticket::Ticket,
};
use super::{Family, shared::upstream::FUSION_AGENT};
use crate::{
    policy::{Calls, Holding, Policy, Stake},
    reconcile::{Reconciler, Trigger, Watch},
};

pub static FAMILY: Family = Family {
    name: "offering",
    policies: &[&POLICY, &rules::client::POLICY],
    surveyed: &[],
    reconcilers: &[&RECONCILER],
    examples: include_str!("examples.md"),
    holdings: &[Holding {
        reads: |_| vec![&children::CLIENTS],
        // It has been connected if it made a StorageClient, whatever that reports now.
        at_stake: |_, offering, facts| {
            let children = children::Children { offering: &offering.meta, objects: &facts.objects };
            children.stored_client().map(|_| Stake::by_age(&offering.meta, facts))
        },
        ..Holding::of(&api::OFFERINGS)
    }],
    crds: &[&api::CRD],
};

static POLICY: Policy<api::Spec> = Policy {
    rules: &[rules::lifecycle::RULES, rules::connection::RULES],
    defaults: Some(defaults::apply),
    checks: &[rules::connection::config, rules::lifecycle::check],
    deletion_checks: &[rules::lifecycle::deletion],
    access: Some(rules::access::needed),
    linked: [|_| vec![FUSION_AGENT.deployments]; 2],
    calls: Calls::mutate_if(defaults::MAY_APPLY),
    ..Policy::of(&api::OFFERING)
};

static RECONCILER: Reconciler = Reconciler {
    subjects: &api::OFFERINGS,
    policy: &POLICY,
    upstream: &FUSION_AGENT,
    watches: &[
        Watch(&api::OFFERINGS, Trigger::All),
        Watch(&children::OPERATOR_GROUPS, Trigger::SameNamespace),
        Watch(&children::CATALOGS, Trigger::SameNamespace),
        Watch(&children::SUBSCRIPTIONS, Trigger::All),
        Watch(&children::CSVS, Trigger::SameNamespace),
        Watch(&children::CLIENTS, Trigger::All),
        Watch(&children::CLAIMS, Trigger::All),
        Watch(&children::KMS_CONFIGS, Trigger::SameNamespace),
        Watch(&credentials::TICKETS, Trigger::SameNamespace),
        Watch(&consumer::RECORDS, Trigger::SameNamespace),
        Watch(&children::ANCHORS, Trigger::SameNamespace),
        Watch(&crate::ceph::VOLUMES, Trigger::Where(|offering, _| offering.meta.is_deleting())),
    ],
    plan: plan::connect,
    teardown: Some(teardown::disconnect),
    singleton: None,
};
