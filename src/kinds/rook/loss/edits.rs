//! Edits that take away what would have kept a deletion from destroying data.

use super::{
    deletion::{CONFIRMED, can_be_forced, is_forced},
    stake::AtStake,
};
use crate::{
    ceph::{CLUSTER, FILESYSTEM, FORCE_DELETION, STORE, ZONE},
    object::Document,
    policy::prelude::*,
};

rules! {
    /// An edit drops `preserveFilesystemOnDelete` or `preservePoolsOnDelete`.
    ///
    /// Deleting the object would then destroy its data in Ceph. Keep the field true. The deletion has its own
    /// rules, so this only warns.
    PRESERVE_DROPPED = Warn "rook-preserve-dropped", guards OwnData;

    /// `cleanupPolicy.confirmation` is newly set to `yes-really-destroy-data`.
    ///
    /// Rook stops reconciling the cluster, and wipes its disks when it is deleted. Set it only just before
    /// you delete the cluster for good. The edit is denied while volumes, snapshots or bucket claims use the
    /// cluster.
    CLEANUP_ARMED = Deny "cluster-cleanup-armed", guards OwnData;

    /// `cleanupPolicy.allowUninstallWithVolumes` is turned on in a cluster that is in use.
    ///
    /// Rook then no longer holds the cluster's deletion for its volumes. Delete the volumes first.
    UNINSTALL_ALLOWED = Deny "cluster-uninstall-with-volumes", guards OwnData;

    /// `cleanupPolicy.wipeDevicesFromOtherClusters` is turned on.
    ///
    /// Rook wipes each disk of its nodes that holds an OSD of another fsid. After a restore without the monitors'
    /// Secret, that is each disk with your data. This is denied where this cluster or another is in use or over
    /// a day old. Wipe the disks that you mean by hand instead.
    WIPES_OTHERS = Deny "cluster-wipes-other-clusters", guards OthersData;

    /// `rook.io/force-deletion` is set on something that is in use.
    ///
    /// When the object is deleted, or at once if it has been, Rook destroys the images or subvolumes in it.
    /// Delete the volumes first.
    FORCED = Deny "rook-force-deletion", guards OwnData;
}

pub fn check<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    if cx.resource == &CLUSTER {
        cleanup_policy(cx, findings);
    } else if [&FILESYSTEM, &STORE, &ZONE].contains(&cx.resource) {
        stays_preserved(cx, findings);
    } else if can_be_forced(cx.resource)
        && is_forced(cx.meta)
        && cx.old.is_some_and(|old| !is_forced(old.meta))
    {
        let field = Path::annotation(FORCE_DELETION);
        while_in_use(&FORCED, field, "has Rook destroy the data of", cx, findings);
    }
}

fn cleanup_policy<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    const CONFIRMATION: &str = "spec.cleanupPolicy.confirmation";
    const UNINSTALL: &str = "spec.cleanupPolicy.allowUninstallWithVolumes";
    const WIPE: &str = "spec.cleanupPolicy.wipeDevicesFromOtherClusters";
    if cx.object.raw_at(&["spec", "cleanupPolicy"]).is_none() {
        return;
    }
    let is_local = |cluster: &Document<'_>| cluster.value("spec.external.enable") != true;
    let is_new = |holds: &dyn Fn(&Document<'_>) -> bool| {
        holds(cx.object) && !cx.old.is_some_and(|old| holds(old.object))
    };
    if is_new(&|cluster| cluster.text(CONFIRMATION) == CONFIRMED && is_local(cluster)) {
        let stake = AtStake::in_edit(cx);
        let problem = "Rook stops reconciling, and a deletion now wipes the disks";
        if cx.old.is_some() && stake.is_used() {
            let problem = format!("{problem} under {}", stake.used_by());
            findings.add(&CLEANUP_ARMED, CONFIRMATION, fix(problem, "move or delete those first"));
        } else {
            findings.warn(&CLEANUP_ARMED, CONFIRMATION, fix(problem, "remove it unless that is the plan"));
        }
    }
    if cx.old.is_some() && is_new(&|cluster| cluster.value(UNINSTALL) == true) {
        while_in_use(
            &UNINSTALL_ALLOWED,
            Path::new(UNINSTALL),
            "lets a deletion take the cluster from",
            cx,
            findings,
        );
    }
    // Files do not show that a cluster is being made, so it may have had this all along.
    if (cx.old.is_some() || cx.facts.connected)
        && is_new(&|cluster| cluster.value(WIPE) == true && is_local(cluster))
    {
        let stake = AtStake::in_edit(cx);
        let is_evident = stake.is_evident() || AtStake::is_in_another_cluster(&cx.meta.namespace, cx.facts);
        // A first cluster on disks that an earlier one left is what the field is for.
        if is_evident || cx.old.is_some() || stake.users.unread.is_some() {
            let problem = "Rook wipes each disk of its nodes that holds an OSD of another fsid";
            let message = fix(problem, "remove it, and wipe the disks that you mean by hand");
            findings.add_as(Severity::denying_if(is_evident), &WIPES_OTHERS, WIPE, message);
        }
    }
}

/// For a setting that is harmless on what nothing uses.
fn while_in_use<S>(
    rule: &'static Rule,
    field: Path<'_>,
    effect: &str,
    cx: &RuleContext<'_, S>,
    findings: &mut Findings,
) {
    let stake = AtStake::in_edit(cx);
    if stake.is_used() {
        findings.add(rule, field, fix(format!("{effect} {}", stake.used_by()), "move or delete those first"));
    } else if cx.facts.connected && stake.users.unread.is_some() {
        findings.warn(rule, field, fix(format!("{effect} whatever uses it"), "make sure that nothing does"));
    }
}

fn stays_preserved<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let Some(old) = cx.old else { return };
    // In a zone, it is the zone that keeps the pools.
    if cx.object.value("spec.preserveFilesystemOnDelete") == true
        || !cx.object.text("spec.zone.name").is_empty()
    {
        return;
    }
    // A zone's CRD defaults it to true.
    let is_set = |value: serde_json::Value| value.as_bool().unwrap_or(cx.resource == &ZONE);
    let fields = ["spec.preserveFilesystemOnDelete", "spec.preservePoolsOnDelete"];
    if let Some(field) =
        fields.into_iter().find(|field| is_set(old.object.value(field)) && !is_set(cx.object.value(field)))
    {
        let message = fix("a deletion now destroys the data", "keep it true");
        findings.add(&PRESERVE_DROPPED, Path::new(field), message);
    }
}
