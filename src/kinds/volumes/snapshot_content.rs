//! A VolumeSnapshotContent against its class, and against the snapshots that ask for it by name.

use super::{
    ByPath, policy,
    sources::{SNAPSHOT_CLASSES, SNAPSHOTS},
};
use crate::{
    ceph::{SNAPSHOT_CONTENT, names::Provisioner},
    object::Key,
    policy::prelude::*,
};

rules! {
    /// A VolumeSnapshotContent of Ceph's does not bind to the snapshot that names it, or no driver serves it.
    ///
    /// The snapshot never becomes ready. A content that is named needs a `source.snapshotHandle`, and a
    /// `volumeSnapshotRef` to that very snapshot. Its class, if it has one, must be its driver's. Only `check` and
    /// `audit` report this.
    UNFIT = Warn "snapshot-content" on Cluster, reads [&SNAPSHOTS, &SNAPSHOT_CLASSES];
}

pub static POLICY: Policy<ByPath> = Policy {
    rules: &[RULES],
    checks: &[check],
    ..policy(&SNAPSHOT_CONTENT, |content, _| Provisioner::of(&content.text("spec.driver")).is_some())
};

fn check(cx: &RuleContext<'_, ByPath>, findings: &mut Findings) {
    let (objects, text) = (&cx.facts.objects, |field| cx.object.text(&format!("spec.{field}")));
    let class = objects.all(&SNAPSHOT_CLASSES).get(&Key::cluster_scoped(text("volumeSnapshotClassName")));
    if let Some(other) = class.map(|it| it.text("driver")).filter(|it| *it != text("driver")) {
        let message = fix(
            format!("is a class of {}, so no driver serves this", quote(&other)),
            "name one of its driver",
        );
        findings.add(&UNFIT, "spec.volumeSnapshotClassName", message.given([text("driver")]));
    }
    let askers = objects.all(&SNAPSHOTS).indexed(&cx.meta.name);
    let waiting = askers.filter(|it| it.text("status.boundVolumeSnapshotContentName") != cx.meta.name);
    for snapshot in waiting.map(|it| &it.meta).take(20) {
        let asker = cx.facts.name(SNAPSHOTS.resource.kind, snapshot);
        let is_meant = snapshot.name == text("volumeSnapshotRef.name")
            && ["", &text("volumeSnapshotRef.namespace")].contains(&&*snapshot.namespace);
        let (field, problem) = match (text("source.snapshotHandle").is_empty(), is_meant) {
            (true, _) => ("spec.source", "it has no snapshotHandle"),
            (_, false) => ("spec.volumeSnapshotRef", "it is kept for another"),
            _ => continue,
        };
        let help = "give that a content of its own, with the snapshot's handle and the policy Retain";
        findings.add(
            &UNFIT,
            field,
            fix(format!("{asker} names this content, and {problem}"), help).given([&snapshot.namespace]),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{rook::object, volumes::*};

    #[test]
    fn a_content_that_is_named_is_kept_for_that_snapshot() {
        let fixture = rook()
            .with(&SNAPSHOTS, [object("shop/nightly", "source: {volumeSnapshotContentName: a}")])
            .with(&SNAPSHOT_CLASSES, [SNAPSHOT_CLASS.with("metadata: {name: block}")]);
        let content = Sample {
            policy: &POLICY,
            sound: "metadata: {name: a}, spec: {driver: rook.rbd.csi.ceph.com, volumeSnapshotClassName: block, \
                source: {snapshotHandle: a}, volumeSnapshotRef: {namespace: shop, name: nightly}}",
        };
        content.creates(
            &fixture,
            &[
                ("", ""),
                (
                    "spec: {source: {snapshotHandle: null, volumeHandle: a}}",
                    "warn snapshot-content spec.source",
                ),
                ("metadata: {name: b}, spec: {source: {snapshotHandle: null, volumeHandle: a}}", ""),
                (
                    "spec: {volumeSnapshotRef: {namespace: blog}}",
                    "warn snapshot-content spec.volumeSnapshotRef",
                ),
                (
                    "spec: {driver: rook.cephfs.csi.ceph.com}",
                    "warn snapshot-content spec.volumeSnapshotClassName",
                ),
            ],
        );
    }
}
