//! A second PersistentVolume for data that is in use.

use crate::{
    ceph::{
        VOLUMES, VolumeKey,
        handle::{self, Handle},
        names::Provisioner,
    },
    policy::prelude::*,
};

rules! {
    /// A second PersistentVolume for an image or a subvolume in use has the reclaim policy `Delete`.
    ///
    /// When its claim goes, ceph-csi destroys the data under the other volume too. Use `Retain`. A volume
    /// whose claim is gone does not count, so its data can be bound anew.
    SECOND_DELETES = Deny "volume-shared-delete" on Cluster, guards OthersData, reads [&VOLUMES];
}

pub fn check<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    const POLICY: &str = "spec.persistentVolumeReclaimPolicy";
    let handle = cx.object.text("spec.csi.volumeHandle");
    let newly_deletes =
        cx.object.text(POLICY) == "Delete" && cx.old.is_none_or(|old| old.object.text(POLICY) != "Delete");
    // ceph-csi deletes nothing by a handle that it did not make.
    if !newly_deletes
        || Provisioner::of(&cx.object.text("spec.csi.driver")).is_none()
        || Handle::parse(&handle).is_none()
    {
        return;
    }
    let mut alike =
        cx.facts.objects.all(&VOLUMES).indexed(&VolumeKey::Live(handle::id_in(&handle)).to_string());
    if let Some(other) = alike.find(|other| other.meta.name != cx.meta.name) {
        let other = cx.facts.name(VOLUMES.resource.kind, &other.meta);
        let problem =
            format!("{other} has the same data, which ceph-csi would destroy when this one's claim goes");
        findings.add(&SECOND_DELETES, POLICY, fix(problem, "use Retain"));
    }
}
