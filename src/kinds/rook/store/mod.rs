//! CephObjectStore.

mod api;
pub mod crowding;
pub mod gateway;
pub mod pools;

pub use api::Spec;

use super::{
    namespace,
    pool::fit,
    sources::{STORE, lookup},
};
use crate::policy::{Check, Findings, Policy};

pub type RuleContext<'a> = crate::policy::RuleContext<'a, Spec>;

pub static POLICY: Policy<Spec> = Policy {
    cluster_rules: &[
        &fit::STRETCH,
        &fit::TOO_FEW_HOSTS,
        &namespace::CLUSTER_MISSING,
        &crowding::HOST_PORT,
        &pools::POOL_MISSING,
        &fit::DEVICE_CLASS,
    ],
    checks: CHECKS,
    ..super::guarded(&STORE)
};

const CHECKS: &[Check<Spec>] = &[
    gateway::ports,
    gateway::certificate,
    gateway::dns_names,
    gateway::ciphers,
    pools::each_pool,
    namespace::has_cluster,
    if_local,
];

/// For a store whose gateways Rook runs itself.
const LOCAL_CHECKS: &[Check<Spec>] = &[
    gateway::name,
    gateway::resources,
    gateway::keystone,
    gateway::encryption,
    pools::one_source,
    pools::placements,
    pools::redirection,
    lookup::check,
    crowding::host_port,
];

fn if_local(cx: &RuleContext<'_>, findings: &mut Findings) {
    if !cx.spec.is_external() {
        LOCAL_CHECKS.iter().for_each(|check| check(cx, findings));
    }
}
