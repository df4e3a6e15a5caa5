//! What a Fleet must be for its members to get a working Ceph, and to keep it.

pub mod changes;
pub mod chart;
pub mod cluster;
pub mod consent;
pub mod members;

use super::api::{FLEET, Plugin, Spec};
use crate::policy::{Check, Operator};

type Case<'a> = crate::policy::Case<'a, Spec>;

pub const CHECKS: &[Check<Spec>] = &[
    members::name,
    members::references,
    members::rivals,
    consent::departures,
    chart::source,
    chart::version,
    cluster::values,
    changes::edit,
];

fn is_beside_kurator(case: &Case<'_>) -> bool {
    case.facts.operator_of(&FLEET) == Operator::Upstream
}

/// The plugin before this edit, unless it had no member to run on and so may change freely.
fn running_plugin<'a>(case: &Case<'a>) -> Option<&'a Plugin> {
    case.old.filter(|old| !old.spec.references().is_empty())?.spec.storage_plugin()
}
