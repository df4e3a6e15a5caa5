//! CephCluster.

mod api;
pub mod classes;
pub mod conflicts;
pub mod daemons;
pub mod device_sets;
pub mod edits;
pub mod hosts;
pub mod lifecycle;
pub mod network;
pub mod pods;
pub mod removals;
pub mod schedulable;
pub mod selection;
pub mod settings;
pub mod storage;

pub use api::{NetworkMode, Spec, Storage};

use super::loss::{self, stake::AtStake};
use crate::{
    ceph::CLUSTER,
    kinds::shared::STORAGE_NODES_IGNORED,
    policy::{Check, Finding, Findings, Policy, Severity},
};

pub type RuleContext<'a> = crate::policy::RuleContext<'a, Spec>;

/// For a cluster that a chart renders, whose defaults take every disk that the values leave open.
pub static CHART_POLICY: Policy<Spec> = Policy {
    cluster_rules: &[&lifecycle::IMAGE_VERSION],
    checks: CHECKS,
    guards: &[loss::edits::check],
    ..super::policy(&CLUSTER)
};

const CHECKS: &[Check<Spec>] = &[
    lifecycle::data_dir,
    lifecycle::data_dir_format,
    lifecycle::data_dir_change,
    lifecycle::cleanup,
    lifecycle::mode,
    lifecycle::unknown_fields,
    daemons::intervals,
    conflicts::alone_in_namespace,
    if_local,
];

/// For a cluster whose daemons Rook runs itself.
const LOCAL_CHECKS: &[Check<Spec>] = &[
    lifecycle::image,
    daemons::counts,
    daemons::mon_count,
    daemons::mons_on_host_network,
    daemons::mon_zones,
    daemons::stretch,
    daemons::mgr_modules,
    daemons::resources,
    pods::metadata,
    pods::placements,
    network::selectors,
    network::address_ranges,
    network::mode,
    storage::node_selection,
    storage::selection_change,
    storage::device_selection,
    storage::ratios,
    device_sets::each_set,
    device_sets::encryption,
    conflicts::own_data_dir,
    schedulable::check,
    classes::check,
    settings::check,
    edits::image,
    edits::check,
    removals::check,
    conflicts::storage_nodes,
];

/// Whoever writes `useAllNodes` or `useAllDevices` into a CephCluster may well mean it. But on the hosts of a
/// cluster in service, every disk is too much to take by accident.
pub(super) fn as_written_by_hand(cx: &RuleContext<'_>, findings: &mut Findings) {
    let takes_every_disk =
        running(cx).is_some_and(|old| selection::comes_to_take_every_disk(&old.storage, &cx.spec.storage));
    let widening = if takes_every_disk { AtStake::in_edit(cx).severity() } else { Severity::Warn };
    let soften = move |finding: &mut Finding| {
        if finding.rule.id == STORAGE_NODES_IGNORED.id {
            finding.severity = Severity::Warn;
        } else if finding.rule.id == selection::WIDENED.id {
            finding.severity = widening;
        }
    };
    findings.rewriting(soften, |findings| CHECKS.iter().for_each(|check| check(cx, findings)));
}

fn if_local(cx: &RuleContext<'_>, findings: &mut Findings) {
    if !cx.spec.external.enable {
        LOCAL_CHECKS.iter().for_each(|check| check(cx, findings));
    }
}

/// The former spec, if Rook ran daemons from it.
fn running<'a>(cx: &RuleContext<'a>) -> Option<&'a Spec> {
    cx.old.map(|old| &old.spec).filter(|old| !old.external.enable)
}
