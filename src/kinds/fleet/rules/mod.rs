//! What a Fleet must be for its members to get a working Ceph, and to keep it.

pub mod attached;
pub mod chart;
pub mod cluster;
pub mod consent;
pub mod members;
mod origin;
pub mod overrides;
pub mod release;
mod upgrade;

use super::{
    api::{FLEET, Plugin, Spec},
    flux::{RELEASE, REPOSITORY},
};
use crate::{
    kinds::shared::{access, unreconciled, upstream::KURATOR},
    object::{Document, Meta},
    policy::{Access, Check, Facts, Findings, Operator, Right},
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

/// Dropping the plugin can uninstall, so that takes the rights too.
pub fn needed(fleet: &Document<'_>, old: Option<&Document<'_>>, facts: &Facts<'_>) -> Option<Access> {
    let has_storage = |it: &Document<'_>| it.raw_at(&["spec", "plugin", "distributedStorage"]).is_some();
    let is_ours = has_storage(fleet) || old.is_some_and(has_storage);
    (is_ours && access::asks_for_plan(&FLEET, fleet, old, facts)).then(|| to_install(&fleet.meta))
}

fn to_install(beside: &Meta) -> Access {
    access::for_plan(
        "have Flux install charts",
        [&REPOSITORY, &RELEASE].map(|it| Right::to_create(it, &beside.namespace)),
    )
}

fn is_beside_kurator(cx: &RuleContext<'_>) -> bool {
    cx.facts.operator_of(&FLEET) == Operator::Upstream
}

/// The plugin before this edit, unless it had no member to run on and so may change freely.
fn running_plugin<'a>(cx: &RuleContext<'a>) -> Option<&'a Plugin> {
    cx.old.filter(|old| !old.spec.references().is_empty())?.spec.storage_plugin()
}
