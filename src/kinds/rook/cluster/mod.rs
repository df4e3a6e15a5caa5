//! CephCluster.

mod api;
pub mod cephx;
pub mod classes;
pub mod conflicts;
pub mod daemons;
pub mod device_sets;
pub mod edits;
pub mod hosts;
pub mod layouts;
pub mod lifecycle;
pub mod network;
pub mod pods;
pub mod release;
pub mod removals;
pub mod schedulable;
pub mod selection;
pub mod settings;
pub mod storage;
pub mod topology;

pub use api::{NetworkMode, Spec, Storage};

use super::{ceph_options, interval, kms, loss::stake::AtStake, pause, pitfalls, prerequisites, references};
use crate::{ceph::CLUSTER, kinds::shared::cluster::STORAGE_NODES_IGNORED, policy::prelude::*};

pub type RuleContext<'a> = crate::policy::RuleContext<'a, Spec>;

/// For a cluster that a chart renders, whose defaults take every disk that the values leave open.
pub static CHART_POLICY: Policy<Spec> = Policy { rules: RULES, checks: &[all], ..super::guarded(&CLUSTER) };

static RULES: &[&[&Rule]] = &[
    lifecycle::RULES,
    daemons::RULES,
    pods::RULES,
    network::RULES,
    storage::RULES,
    selection::RULES,
    device_sets::RULES,
    conflicts::RULES,
    schedulable::RULES,
    classes::RULES,
    settings::RULES,
    edits::RULES,
    removals::RULES,
    topology::RULES,
    cephx::RULES,
    release::RULES,
    layouts::RULES,
    pitfalls::RULES,
    pause::RULES,
    prerequisites::RULES,
    ceph_options::RULES,
    kms::RULES,
    references::RULES,
    interval::RULES,
];

const CHECKS: &[Check<Spec>] =
    &[lifecycle::check, daemons::check, conflicts::check, references::check, pause::check, if_local];

/// For a cluster whose daemons Rook runs itself.
const LOCAL_CHECKS: &[Check<Spec>] = &[
    pods::check,
    network::check,
    storage::check,
    selection::repeats,
    device_sets::check,
    schedulable::check,
    classes::check,
    settings::check,
    edits::check,
    removals::check,
    topology::check,
    cephx::check,
    release::check,
    layouts::check,
    pitfalls::check,
    prerequisites::check,
];

/// Whoever writes `useAllNodes` or `useAllDevices` into a CephCluster may well mean it. But on the hosts of a
/// cluster in service, every disk is too much to take by accident.
pub(super) fn as_written_by_hand(cx: &RuleContext<'_>, findings: &mut Findings) {
    let takes_every_disk =
        changed_storage(cx).is_some_and(|old| selection::comes_to_take_every_disk(old, &cx.spec.storage));
    let widening = if takes_every_disk { AtStake::in_edit(cx).severity() } else { Severity::Warn };
    let soften = move |finding: &mut Finding| {
        if finding.rule.id == STORAGE_NODES_IGNORED.id {
            finding.severity = Severity::Warn;
        } else if finding.rule.id == selection::WIDENED.id {
            finding.severity = widening;
        }
    };
    findings.rewriting(soften, |findings| all(cx, findings));
}

fn all(cx: &RuleContext<'_>, findings: &mut Findings) {
    CHECKS.iter().for_each(|check| check(cx, findings));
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

/// The former storage, if Rook ran on it and the edit changes it.
fn changed_storage<'a>(cx: &RuleContext<'a>) -> Option<&'a Storage> {
    running(cx).map(|old| &old.storage).filter(|old| **old != cx.spec.storage)
}
