//! CephObjectStore.

mod api;
pub mod gateway;
pub mod pools;

pub use api::Spec;

use super::{
    deletion, namespace,
    sources::{CLUSTERS, NODES, STORE, STORE_USERS, ZONES},
    tolerant::{self, Tolerant},
};
use crate::policy::{Check, Findings, Policy};

pub type RuleContext<'a> = tolerant::RuleContext<'a, Spec>;

pub static POLICY: Policy<Tolerant<Spec>> = Policy {
    sources: &[&CLUSTERS, &NODES, &ZONES, &STORE_USERS],
    checks: &[judge],
    deletion_checks: &[deletion::store],
    ..tolerant::policy(&STORE)
};

const CHECKS: &[Check<Tolerant<Spec>>] = &[
    gateway::ports,
    gateway::certificate,
    gateway::dns_names,
    gateway::ciphers,
    pools::each_pool,
    namespace::has_cluster,
    if_local,
];

/// For a store whose gateways Rook runs itself.
const LOCAL_CHECKS: &[Check<Tolerant<Spec>>] = &[
    gateway::name,
    gateway::keystone,
    gateway::encryption,
    pools::one_source,
    pools::placements,
    pools::redirection,
    namespace::has_zone,
];

fn judge(cx: &RuleContext<'_>, findings: &mut Findings) {
    tolerant::judge(CHECKS, cx, findings);
}

fn if_local(cx: &RuleContext<'_>, findings: &mut Findings) {
    if !cx.spec.is_external() {
        LOCAL_CHECKS.iter().for_each(|check| check(cx, findings));
    }
}
