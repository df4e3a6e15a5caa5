//! The claim on which an OSD keeps its data.

use crate::{ceph::OSDS, policy::prelude::*};

rules! {
    /// The claim that an OSD's Deployment mounts is being deleted.
    ///
    /// The claim stays terminating while the OSD runs, and goes with its data when the pod next stops. Remove
    /// the OSD as Rook's manual says: its purge job may delete the claim, and so may you once the Deployment is
    /// gone.
    OSD_CLAIM = Deny "osd-claim-deletion" on Cluster, guards OwnData, reads [&OSDS];
}

pub fn deletion<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let is_osds = cx.meta.label("ceph.rook.io/DeviceSet").is_some();
    let message = match cx.facts.objects.known(&OSDS) {
        Some(osds) if osds.indexed(&cx.meta.key().to_string()).any(|osd| !osd.meta.is_deleting()) => fix(
            "an OSD's Deployment mounts it, and it goes with the OSD's data when that pod next stops",
            "purge the OSD first, as Rook's manual says",
        ),
        None if is_osds && cx.facts.connected => cannot_tell(OSDS.resource, "whether an OSD mounts it"),
        _ => return,
    };
    findings.add(&OSD_CLAIM, "metadata.name", message);
}
