//! CephObjectStore.

mod api;
pub mod gateway;
pub mod host_ports;
pub mod pools;

pub use api::Spec;

use super::{namespace, pause, pitfalls, pool, references, scheduling};
use crate::{
    ceph::{STORE, links, lookup},
    policy::{Findings, Policy},
};

pub type RuleContext<'a> = crate::policy::RuleContext<'a, Spec>;

pub static POLICY: Policy<Spec> = Policy {
    rules: &[
        pause::RULES,
        gateway::RULES,
        pools::RULES,
        host_ports::RULES,
        links::RULES,
        pool::layout::RULES,
        pool::settings::RULES,
        pool::changes::RULES,
        pool::capacity::RULES,
        namespace::RULES,
        pitfalls::RULES,
        references::RULES,
        scheduling::RULES,
    ],
    checks: &[
        pause::check,
        gateway::check,
        pools::check,
        namespace::has_cluster,
        pitfalls::check,
        references::check,
        if_local,
    ],
    calls: super::CLOSED,
    ..super::guarded(&STORE)
};

fn if_local(cx: &RuleContext<'_>, findings: &mut Findings) {
    if !cx.spec.is_external() {
        lookup::check(cx, findings);
        host_ports::host_port(cx, findings);
    }
}
