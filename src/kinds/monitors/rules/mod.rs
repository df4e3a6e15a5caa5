//! What would never reach a quorum, or would lose one.

pub mod cluster;
pub mod monitor;

use super::sources::{BUDGETS, CLAIMS, CONFIG_MAPS, JOBS, PODS, SECRETS, SERVICES};
use crate::{
    kinds::shared::access,
    object::{Document, Resource},
    policy::{Access, Right, prelude::*},
};

crate::policy::rules! {
    /// An edit changes `fsid`, a monitor's `id` or its `clusterName`.
    ///
    /// Each is written into the monitors' stores, so put the old value back. To replace a monitor, add a new
    /// CephMon and delete the old one.
    IMMUTABLE = Deny "monitor-immutable";

    /// A name is missing, too long, or not valid where it is used.
    ///
    /// A CephCluster's name, which a CephMon gives in `clusterName`, becomes a label value and so has up to
    /// 63 characters. A CephMon's name goes into its pod's, and has up to 248. `monServiceName` must be a
    /// valid name for a Service. A CephMonCluster must have the name of its CephCluster.
    NAME = Deny "monitor-name";
}

/// A stored value that could never have worked may be corrected, so pass only one that could.
fn forbid_change(field: &str, old: Option<&str>, new: &str, findings: &mut Findings) {
    if let Some(old) = old.filter(|old| *old != new) {
        let message =
            fix(format!("cannot change from {} to {}", quote(old), quote(new)), "put the old value back");
        findings.add(&IMMUTABLE, field, message);
    }
}

/// Each of the three kinds has a say in the pods' image, settings or volumes, so all take the same rights.
pub fn access(
    resource: &Resource,
    object: &Document<'_>,
    old: Option<&Document<'_>>,
    facts: &Facts<'_>,
) -> Option<Access> {
    let created = [&CONFIG_MAPS, &SECRETS, &SERVICES, &CLAIMS, &PODS, &JOBS, &BUDGETS];
    let rights = created.into_iter().map(|source| Right::to_create(source.resource, &object.meta.namespace));
    access::asks_for_plan(resource, object, old, facts).then(|| access::for_plan("run monitors", rights))
}
