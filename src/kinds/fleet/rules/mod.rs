//! What a Fleet must be for its members to get a working Ceph, and to keep it.

pub mod chart;
pub mod cluster;
pub mod consent;
pub mod members;
mod origin;
pub mod overrides;

use super::api::{FLEET, Plugin, Spec};
use crate::{
    kinds::shared::{unreconciled, upstream::KURATOR},
    policy::{Check, Findings, Operator},
};

type RuleContext<'a> = crate::policy::RuleContext<'a, Spec>;

pub const CHECKS: &[Check<Spec>] =
    &[members::check, consent::departures, chart::check, overrides::check, cluster::check, reconciled];

/// Stowgate would do nothing for a Fleet without the storage plugin, even if asked.
fn reconciled(cx: &RuleContext<'_>, findings: &mut Findings) {
    if cx.spec.storage_plugin().is_some() {
        unreconciled::check(&KURATOR, cx, findings);
    }
}

fn is_beside_kurator(cx: &RuleContext<'_>) -> bool {
    cx.facts.operator_of(&FLEET) == Operator::Upstream
}

/// The plugin before this edit, unless it had no member to run on and so may change freely.
fn running_plugin<'a>(cx: &RuleContext<'a>) -> Option<&'a Plugin> {
    cx.old.filter(|old| !old.spec.references().is_empty())?.spec.storage_plugin()
}
