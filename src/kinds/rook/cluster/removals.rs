//! Edits that take from a running cluster what its OSDs need.

use std::collections::BTreeSet;

use super::{RuleContext, Spec, changed_storage, hosts, running, selection};
use crate::{
    ceph::NODES,
    kinds::rook::{loss::stake::AtStake, would_deny},
    policy::prelude::*,
};

rules! {
    /// An edit removes nodes or device sets from `storage`.
    ///
    /// Their OSDs keep their data, and Rook no longer updates or repairs them. Take them out of Ceph first.
    /// Dropping a node is denied while OSDs are down, in a cluster that is in use or over a day old. A node that
    /// Kubernetes does not have, or that stays under its other name, draws no finding.
    DROPPED = Deny "storage-dropped", guards OwnData, reads [&NODES];

    /// A cluster with encrypted OSDs loses its key management service, or gets one of another sort.
    ///
    /// The disks' keys stay in the old service, so no encrypted OSD starts again. Keep `security.kms`. This is
    /// denied in a cluster that is in use or over a day old.
    KMS_REMOVED = Deny "cluster-kms-removed", guards OwnData;
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(old) = running(cx) else { return };
    if changed_storage(cx).is_some() {
        nodes(old, cx, findings);
        device_sets(old, cx.spec, findings);
    }
    key_service(old, cx, findings);
}

fn nodes(old: &Spec, cx: &RuleContext<'_>, findings: &mut Findings) {
    const FIELD: &str = "spec.storage.nodes";
    let mut dropped = selection::dropped_nodes(&old.storage, &cx.spec.storage);
    if dropped.is_empty() {
        return;
    }
    let added = selection::dropped_nodes(&cx.spec.storage, &old.storage);
    let nodes = cx.facts.objects.known(&NODES);
    if let Some(nodes) = nodes {
        let resolve = |name: &str| hosts::named(name, nodes).map(|node| &node.meta.name);
        let kept = BTreeSet::from_iter(cx.spec.storage.nodes.iter().filter_map(|node| resolve(&node.name)));
        dropped.retain(|name| resolve(name).is_some_and(|node| !kept.contains(node)));
    }
    if dropped.is_empty() {
        return;
    }
    let names = list(dropped.iter().map(|name| quote(name)));
    let is_down =
        |check| cx.old.is_some_and(|old| old.object.raw_at(&["status", "ceph", "details", check]).is_some());
    if nodes.is_some() && ["OSD_DOWN", "OSD_HOST_DOWN"].into_iter().any(is_down) {
        let problem = format!("drops {names} while OSDs are down, and Rook will not bring back any there");
        let message = fix(problem, "bring them up, or purge them from Ceph first");
        return findings.add_as(AtStake::in_edit(cx).severity(), &DROPPED, FIELD, message);
    }
    let is_respelt = |name: &&str| closest(name, added.iter().take(100).copied()).is_some();
    let may_be_correction = nodes.is_none() && dropped.len() <= 100 && dropped.iter().all(is_respelt);
    let excuse = move |finding: &mut Finding| {
        if may_be_correction {
            finding.downgrade("unless that only corrects its name");
        }
    };
    let problem = format!("drops {names}, where any OSD keeps running but is no longer updated");
    findings.rewriting(excuse, |findings| {
        findings.warn(&DROPPED, FIELD, fix(problem, "take those out of Ceph first"))
    });
}

fn device_sets(old: &Spec, new: &Spec, findings: &mut Findings) {
    let kept = BTreeSet::from_iter(new.storage.storage_class_device_sets.iter().map(|set| &set.name));
    let dropped =
        old.storage.storage_class_device_sets.iter().filter(|set| set.count > 0 && !kept.contains(&set.name));
    let dropped = list(dropped.map(|set| quote(&set.name)));
    if !dropped.is_empty() {
        let message = fix(
            format!("drops {dropped}, whose OSDs keep running but are no longer updated"),
            "take those out of Ceph first",
        );
        findings.warn(&DROPPED, "spec.storage.storageClassDeviceSets", message);
    }
}

/// Rook asks the service only for the keys of OSDs on claims. The monitors keep those of the hosts' disks.
fn key_service(old: &Spec, cx: &RuleContext<'_>, findings: &mut Findings) {
    let is_encrypted = old.storage.storage_class_device_sets.iter().any(|set| set.encrypted && set.count > 0);
    let provider = old.security.kms.provider();
    let could_have_worked = || !would_deny(|findings| old.security.kms.check(Path::new(""), findings));
    if is_encrypted
        && !provider.is_empty()
        && provider != cx.spec.security.kms.provider()
        && could_have_worked()
    {
        let problem =
            format!("the keys of the encrypted OSDs are in {provider}, and Rook would no longer look there");
        let severity = AtStake::in_edit(cx).severity();
        findings.add_as(severity, &KMS_REMOVED, "spec.security.kms", fix(problem, "keep the service"));
    }
}
