//! Nobody gains a right by having Stowgate act for them.

use serde_json::value::RawValue;

use crate::{
    object::{Document, Resource},
    policy::{Access, Right, prelude::*},
};

rules! {
    /// The requester may not create what Stowgate would create for this object.
    ///
    /// Without this check, the right to write an offering, a Fleet or a monitor would be the right to install
    /// an operator or a chart, or to run a pod. Ask an administrator to apply it, or for the rights that the
    /// message lists. They are checked only where Stowgate reconciles the kind, on a create and when the
    /// spec changes.
    FORBIDDEN = Deny "reconcile-forbidden" on Authorisation;
}

pub fn is_spec_new(object: &Document<'_>, old: Option<&Document<'_>>) -> bool {
    old.is_none_or(|old| old.raw("spec").map(RawValue::get) != object.raw("spec").map(RawValue::get))
}

/// Whether this write gives Stowgate's reconciler of `resource` something new to do.
pub fn asks_for_plan(
    resource: &Resource,
    object: &Document<'_>,
    old: Option<&Document<'_>>,
    facts: &Facts<'_>,
) -> bool {
    facts.may_reconcile(resource) && is_spec_new(object, old)
}

/// `deed` is what Stowgate would do with `rights`.
pub fn for_plan(deed: &str, rights: impl IntoIterator<Item = Right>) -> Access {
    let effect = format!("Stowgate would {deed} for you");
    Access { rule: &FORBIDDEN, field: Path::new("spec"), effect, rights: Vec::from_iter(rights) }
}
