//! Ceph monitors, from three small kinds to a quorum.
//!
//! A CephCluster's plan writes `ceph.conf` and a CephMonCluster. That one's plan does everything
//! that bears on the quorum, for all monitors at once, so that no two such decisions can race. A
//! CephMon's plan reports. What must outlive all three is in the `roster`.

mod api;
mod children;
mod config;
mod defaults;
mod keyring;
mod membership;
mod names;
mod observed;
mod plan;
mod quorum;
mod roster;
mod rules;
#[cfg(test)]
mod simulation;
mod sources;
mod states;

use super::{
    Family,
    shared::{unreconciled, upstream::PGC},
};
use crate::{
    policy::{Calls, Holding, Policy},
    reconcile::{Reconciler, Trigger::SameNamespace, Watch},
};

pub static FAMILY: Family = Family {
    name: "monitors",
    policies: &[&CLUSTER_POLICY, &MON_CLUSTER_POLICY, &MON_POLICY],
    surveyed: &[],
    reconcilers: &[&CLUSTER_RECONCILER, &MON_CLUSTER_RECONCILER, &MON_RECONCILER],
    examples: include_str!("examples.md"),
    holdings: &[Holding::of(&api::CLUSTERS), Holding::of(&api::MONS), Holding::of(&sources::CLAIMS)],
    crds: &[&api::CLUSTER_CRD, &api::MON_CLUSTER_CRD, &api::MON_CRD],
};

static CLUSTER_POLICY: Policy<api::ClusterSpec> = Policy {
    rules: &[rules::RULES, rules::cluster::RULES, defaults::RULES],
    defaults: Some(defaults::cluster),
    checks: rules::cluster::CHECKS,
    linked: [|_| vec![PGC.deployments], |_| Vec::new()],
    access: Some(|object, old, facts| rules::access(&api::CLUSTER, object, old, facts)),
    calls: Calls::mutate_if(defaults::MAY_APPLY_TO_CLUSTER),
    ..Policy::of(&api::CLUSTER)
};

static MON_CLUSTER_POLICY: Policy<api::MonClusterSpec> = Policy {
    rules: &[rules::RULES],
    defaults: Some(defaults::mon_cluster),
    checks: &[rules::cluster::mon_cluster, |cx, findings| unreconciled::check(&PGC, cx, findings)],
    linked: [|_| vec![PGC.deployments], |_| Vec::new()],
    access: Some(|object, old, facts| rules::access(&api::MON_CLUSTER, object, old, facts)),
    calls: Calls::mutate_if(defaults::MAY_APPLY_TO_MON_CLUSTER),
    ..Policy::of(&api::MON_CLUSTER)
};

static MON_POLICY: Policy<api::MonSpec> = Policy {
    rules: &[rules::RULES, rules::monitor::RULES],
    defaults: Some(defaults::monitor),
    checks: rules::monitor::CHECKS,
    deletion_checks: &[rules::monitor::deletion],
    linked: [|_| vec![PGC.deployments], |_| Vec::new()],
    deletion_rules: &[rules::monitor::RULES],
    access: Some(|object, old, facts| rules::access(&api::MON, object, old, facts)),
    calls: Calls::mutate_if(defaults::MAY_APPLY_TO_MONITOR),
    ..Policy::of(&api::MON)
};

static CLUSTER_RECONCILER: Reconciler = Reconciler {
    subjects: &api::CLUSTERS,
    policy: &CLUSTER_POLICY,
    upstream: &PGC,
    watches: &[
        Watch(&api::MON_CLUSTERS, SameNamespace),
        Watch(&sources::CONFIG_MAPS, SameNamespace),
        Watch(&sources::SERVICES, SameNamespace),
    ],
    plan: plan::cluster::plan,
    teardown: None,
    singleton: None,
};

static MON_CLUSTER_RECONCILER: Reconciler = Reconciler {
    subjects: &api::MON_CLUSTERS,
    policy: &MON_CLUSTER_POLICY,
    upstream: &PGC,
    watches: WATCHES,
    plan: plan::mon_cluster::plan,
    teardown: None,
    singleton: None,
};

static MON_RECONCILER: Reconciler = Reconciler {
    subjects: &api::MONS,
    policy: &MON_POLICY,
    upstream: &PGC,
    watches: WATCHES,
    plan: plan::monitor::plan,
    teardown: Some(plan::monitor::teardown),
    singleton: None,
};

/// All that a [`observed::Observed`] is made of.
static WATCHES: &[Watch] = &[
    Watch(&api::CLUSTERS, SameNamespace),
    Watch(&api::MON_CLUSTERS, SameNamespace),
    Watch(&api::MONS, SameNamespace),
    Watch(&sources::SECRETS, SameNamespace),
    Watch(&sources::CONFIG_MAPS, SameNamespace),
    Watch(&sources::BUDGETS, SameNamespace),
    Watch(&sources::SERVICES, SameNamespace),
    Watch(&sources::JOBS, SameNamespace),
    Watch(&sources::PODS, SameNamespace),
    Watch(&sources::CLAIMS, SameNamespace),
];
