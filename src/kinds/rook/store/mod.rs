//! CephObjectStore.

mod api;
pub mod gateway;
pub mod host_ports;
pub mod pools;

pub use api::Spec;

use super::{namespace, pool::capacity};
use crate::{
    ceph::{STORE, lookup},
    policy::{Check, Findings, Policy},
};

pub type RuleContext<'a> = crate::policy::RuleContext<'a, Spec>;

pub static POLICY: Policy<Spec> = Policy {
    cluster_rules: &[
        &capacity::STRETCH,
        &capacity::TOO_FEW_HOSTS,
        &namespace::CLUSTER_MISSING,
        &host_ports::HOST_PORT,
        &pools::POOL_MISSING,
        &capacity::DEVICE_CLASS,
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
    host_ports::host_port,
];

fn if_local(cx: &RuleContext<'_>, findings: &mut Findings) {
    if !cx.spec.is_external() {
        LOCAL_CHECKS.iter().for_each(|check| check(cx, findings));
    }
}
