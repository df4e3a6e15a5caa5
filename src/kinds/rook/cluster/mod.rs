//! CephCluster.

mod api;
pub mod daemons;
pub mod device_sets;
pub mod lifecycle;
pub mod neighbours;
pub mod network;
mod open_section;
pub mod selection;
pub mod storage;

pub use api::{Spec, Storage};

use super::{
    deletion,
    sources::{AROUND_A_CLUSTER, CLUSTER},
    tolerant::{self, Tolerant},
};
use crate::policy::{Check, Findings, Policy};

pub type RuleContext<'a> = tolerant::RuleContext<'a, Spec>;

pub static POLICY: Policy<Tolerant<Spec>> = Policy {
    sources: &AROUND_A_CLUSTER,
    checks: &[judge],
    deletion_checks: &[deletion::cluster],
    ..tolerant::policy(&CLUSTER)
};

const CHECKS: &[Check<Tolerant<Spec>>] = &[
    lifecycle::data_dir,
    lifecycle::cleanup,
    lifecycle::mode,
    lifecycle::unknown_fields,
    daemons::intervals,
    neighbours::alone_in_namespace,
    if_local,
];

/// For a cluster whose daemons Rook runs itself.
const LOCAL_CHECKS: &[Check<Tolerant<Spec>>] = &[
    lifecycle::image,
    daemons::mon_count,
    daemons::mons_on_host_network,
    daemons::mon_zones,
    daemons::stretch,
    daemons::mgr_modules,
    daemons::resources,
    network::selectors,
    network::address_ranges,
    network::mode,
    storage::node_selection,
    storage::selection_change,
    storage::device_selection,
    storage::ratios,
    device_sets::each_set,
    device_sets::encryption,
    neighbours::own_data_dir,
    neighbours::nodes_for_mons,
    neighbours::storage_nodes,
];

fn judge(cx: &RuleContext<'_>, findings: &mut Findings) {
    tolerant::judge(CHECKS, cx, findings);
}

fn if_local(cx: &RuleContext<'_>, findings: &mut Findings) {
    if !cx.spec.external.enable {
        LOCAL_CHECKS.iter().for_each(|check| check(cx, findings));
    }
}

/// The former spec, if Rook ran daemons from it.
fn running<'a>(cx: &RuleContext<'a>) -> Option<&'a Spec> {
    cx.old.map(|old| &*old.spec).filter(|old| !old.external.enable)
}
