//! The release of Ceph that a cluster is to run, against what is known of it.

use super::{RuleContext, api::Status, running};
use crate::{
    ceph::{
        OPERATORS, STORES,
        releases::{self, Trigger},
        version::{RookVersion, ceph_release},
    },
    policy::prelude::*,
};

rules! {
    /// This release of Ceph has a known fault that the cluster would meet.
    ///
    /// Ceph 20.2.0 corrupts data under read affinity, 19.2.1 loses S3 objects, 18.2.5, 18.2.6 and 17.2.8 can
    /// corrupt an OSD, and the managers of 20.2.2 to 20.2.4 fail with the module `rook`. Use the release that the
    /// message names. Only read affinity under a Rook before 1.18.9 is denied, since later ones turn it off for new
    /// mounts.
    FAULT = Deny "cluster-release-fault", reads [&OPERATORS, &STORES];

    /// The image changes while Ceph reports `HEALTH_ERR`.
    ///
    /// Rook then refuses the upgrade, and reconciles nothing else of the cluster until Ceph is healthier or the
    /// image is back. Repair Ceph first. `skipUpgradeChecks` lets the upgrade through.
    UNHEALTHY = Warn "cluster-upgrade-unhealthy";
}

const IMAGE: &str = "spec.cephVersion.image";
const TURNS_READ_AFFINITY_OFF: RookVersion = RookVersion(18, 9);

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (spec, objects) = (cx.spec, &cx.facts.objects);
    let is_upgrade = running(cx).is_some_and(|old| old.ceph_version.image != spec.ceph_version.image);
    if is_upgrade
        && !spec.skip_upgrade_checks
        && cx.old.and_then(|old| old.status::<Status>()).is_some_and(|it| it.is_in_error())
    {
        findings.add(
            &UNHEALTHY,
            IMAGE,
            fix(
                "Rook does not upgrade Ceph in HEALTH_ERR, and stops reconciling the cluster",
                "repair Ceph first",
            ),
        );
    }
    let Some(ceph) = ceph_release(&spec.ceph_version.image) else { return };
    for fault in releases::faults_of(ceph) {
        let rook = RookVersion::running(&cx.meta.namespace, objects);
        let (strikes, is_certain) = match fault.trigger {
            Trigger::Osds => (true, false),
            Trigger::ObjectStore => {
                (objects.all(&STORES).in_namespace(&cx.meta.namespace).next().is_some(), false)
            }
            Trigger::ReadAffinity => {
                (spec.csi.read_affinity.enabled, rook.is_some_and(|it| it < TURNS_READ_AFFINITY_OFF))
            }
            Trigger::RookModule => {
                let keeps_it_on = rook.is_some_and(|it| {
                    it < RookVersion(19, 10) || (RookVersion(20, 0)..RookVersion(20, 6)).contains(&it)
                });
                (keeps_it_on && spec.mgr.modules.iter().any(|it| it.name == "rook" && it.enabled), false)
            }
        };
        if strikes {
            findings.add_as(
                Severity::denying_if(is_certain),
                &FAULT,
                IMAGE,
                fix(format!("Ceph {ceph} {}", fault.harm), fault.help),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, rook::*};

    #[test]
    fn a_fault_is_told_only_where_it_strikes() {
        let under = |tag| Fixture::offline().with(&OPERATORS, RookVersion::pinned(tag).operator(""));
        let (affine, module) = (
            "csi: {readAffinity: {enabled: true}}",
            "cephVersion: {image: 'ceph:v20.2.3'}, mgr: {modules: [{name: rook, enabled: true}]}",
        );
        let [denied, warned] = ["deny", "warn"].map(|it| format!("{it} cluster-release-fault {IMAGE}"));
        CLUSTER.creates_in(
            &under("1.18.8"),
            &[("", ""), (affine, &denied), ("cephVersion: {image: 'ceph:v18.2.6'}", &warned)],
        );
        CLUSTER.creates_in(
            &under("1.20.5"),
            &[(affine, &warned), (module, &warned), ("cephVersion: {image: 'ceph:v19.2.1'}", "")],
        );
        CLUSTER.creates_in(
            &under("1.20"),
            &[(module, ""), (&format!("{affine}, cephVersion: {{image: 'ceph:v20.2'}}"), "")],
        );
    }
}
