//! Which disks become OSDs, and how full they may get.

use super::{RuleContext, api::Device, changed_storage, selection};
use crate::{
    kinds::{
        rook::pitfalls,
        shared::cluster::{STORAGE_NO_NODES, STORAGE_NODES_IGNORED},
    },
    policy::prelude::*,
    syntax::regexp,
};

const STORAGE: Path<'_> = Path::new("spec.storage");

rules! {
    /// A device's name looks like a pattern.
    ///
    /// Rook takes names literally, so no OSD appears. Patterns belong in `deviceFilter` or
    /// `devicePathFilter`.
    DEVICE_NAME = Warn "cluster-device-name";

    /// A device filter is not a Go regular expression.
    ///
    /// It then matches no disk. Shell patterns, back-references and lookaround are the usual causes.
    DEVICE_FILTER = Warn "cluster-device-filter";

    /// The near-full, backfill-full and full ratios are out of order.
    ///
    /// Ceph reports `HEALTH_ERR`, and Rook then reconciles no pool, filesystem or store. Keep them in that
    /// order, lowest first. One that is unset counts with its default: 0.85, 0.9 and 0.95.
    FULL_RATIOS = Warn "cluster-full-ratios";
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    node_selection(cx, findings);
    selection_change(cx, findings);
    device_selection(cx, findings);
    ratios(cx, findings);
}

fn node_selection(cx: &RuleContext<'_>, findings: &mut Findings) {
    let storage = &cx.spec.storage;
    if storage.use_all_nodes && !storage.nodes.is_empty() {
        let message = fix("Rook ignores this list and takes disks on every node", "set useAllNodes to false");
        findings.add(&STORAGE_NODES_IGNORED, STORAGE.field("nodes"), message);
    } else if !storage.use_all_nodes
        && storage.nodes.is_empty()
        && storage.storage_class_device_sets.is_empty()
    {
        let message = fix("selects no storage, so no OSD appears", "list nodes, or set useAllNodes");
        findings.add(&STORAGE_NO_NODES, STORAGE, message);
    }
}

fn selection_change(cx: &RuleContext<'_>, findings: &mut Findings) {
    if let Some(old) = changed_storage(cx) {
        selection::check_change(old, &cx.spec.storage, STORAGE, findings);
    }
}

fn device_selection(cx: &RuleContext<'_>, findings: &mut Findings) {
    let storage = &cx.spec.storage;
    let is_encrypted = storage.config.get("encryptedDevice").is_some_and(|it| it == "true");
    device_names(&storage.devices, is_encrypted, STORAGE, findings);
    filters(&storage.device_filter, &storage.device_path_filter, STORAGE, findings);
    for (path, node) in STORAGE.field("nodes").entries(&storage.nodes) {
        device_names(&node.devices, is_encrypted, path, findings);
        filters(&node.device_filter, &node.device_path_filter, path, findings);
    }
}

fn device_names(devices: &[Device], is_encrypted: bool, owner: Path<'_>, findings: &mut Findings) {
    for (path, Device { name, .. }) in owner.field("devices").entries(devices) {
        if name.contains(['^', '*', '[']) {
            let message = fix(
                format!("Rook takes {} literally and finds no such disk", quote(name)),
                "use deviceFilter",
            );
            findings.add(&DEVICE_NAME, path.field("name"), message);
        } else if name.trim() != name {
            let message = fix(format!("Rook finds no disk {}", quote(name)), "remove the space around it");
            findings.add(&DEVICE_NAME, path.field("name"), message);
        } else if is_encrypted && is_partition(name) {
            let message = fix("is a partition, of which Rook makes no encrypted OSD", "use a whole disk");
            findings.add(&pitfalls::FAILS, path.field("name"), message);
        }
    }
}

/// As in `sda3`, `nvme0n1p5` or `…-part2`.
fn is_partition(device: &str) -> bool {
    let name = device.strip_prefix("/dev/").unwrap_or(device);
    let disk = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_lettered = ["sd", "vd", "xvd"].iter().any(|it| disk.starts_with(it)) && disk.len() <= 4;
    name.starts_with("disk/by-part")
        || (disk != name
            && (is_lettered || disk.ends_with("-part") || (disk.starts_with("nvme") && disk.ends_with('p'))))
}

fn filters(by_name: &str, by_path: &str, owner: Path<'_>, findings: &mut Findings) {
    for (field, pattern) in [("deviceFilter", by_name), ("devicePathFilter", by_path)] {
        if let Err(error) = regexp::check(pattern) {
            let message = fix(
                format!("{} {error}, so no disk matches", quote(pattern)),
                "write a Go regular expression",
            );
            findings.add(&DEVICE_FILTER, owner.field(field), message);
        }
    }
}

fn ratios(cx: &RuleContext<'_>, findings: &mut Findings) {
    let storage = &cx.spec.storage;
    let [near, backfill, full] = [
        ("nearFullRatio", storage.near_full_ratio, 0.85),
        ("backfillFullRatio", storage.backfill_full_ratio, 0.9),
        ("fullRatio", storage.full_ratio, 0.95),
    ]
    .map(|(field, set, default)| (field, if set > 0.0 { set } else { default }, set > 0.0));
    for ((lower, low, lower_is_set), (upper, high, _)) in [(near, backfill), (backfill, full)] {
        if low > high {
            let message = fix(
                format!("{lower} {low} is above {upper} {high}, which is HEALTH_ERR"),
                "put them in order",
            );
            findings.add(&FULL_RATIOS, STORAGE.field(if lower_is_set { lower } else { upper }), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    #[test]
    fn only_a_whole_disk_is_encrypted() {
        let on = |disk, is_encrypted| {
            format!(
                "storage: {{deviceFilter: null, config: {{encryptedDevice: '{is_encrypted}'}}, devices: [{{name: {disk}}}]}}"
            )
        };
        let fails = "warn rook-value-fails spec.storage.devices[0].name";
        CLUSTER.creates(&[
            (&on("nvme0n1p5", true), fails),
            (&on("/dev/disk/by-partlabel/a", true), fails),
            (&on("nvme0n1", true), ""),
            (&on("nvme0n1p5", false), ""),
        ]);
    }

    #[test]
    fn a_selection_without_effect_warns() {
        let on_node = |fields| format!("storage: {{useAllNodes: false, nodes: [{{{fields}}}]}}");
        CLUSTER.creates(&[
            ("storage: {nodes: [{name: a}]}", "warn storage-nodes-ignored spec.storage.nodes"),
            ("storage: null", "warn storage-no-nodes spec.storage"),
            ("storage: {deviceFilter: '^sd[b-d]'}", ""),
            ("storage: {deviceFilter: null, devices: [{name: /dev/disk/by-id/a-1}]}", ""),
            (
                "storage: {deviceFilter: null, devices: [{name: ' sdb'}]}",
                "warn cluster-device-name spec.storage.devices[0].name",
            ),
            (
                "storage: {deviceFilter: null, devices: [{name: 'sd*'}]}",
                "warn cluster-device-name spec.storage.devices[0].name",
            ),
            ("storage: {deviceFilter: '*'}", "warn cluster-device-filter spec.storage.deviceFilter"),
            (
                &on_node("devices: [{name: '^sd'}]"),
                "warn cluster-device-name spec.storage.nodes[0].devices[0].name",
            ),
            (
                &on_node("devicePathFilter: '(a'"),
                "warn cluster-device-filter spec.storage.nodes[0].devicePathFilter",
            ),
        ]);
    }

    #[test]
    fn the_full_ratios_ascend() {
        let warned = |field| format!("warn cluster-full-ratios spec.storage.{field}");
        CLUSTER.creates(&[
            ("storage: {nearFullRatio: 0.9, fullRatio: 1}", ""),
            ("storage: {nearFullRatio: 0.91}", &warned("nearFullRatio")),
            ("storage: {backfillFullRatio: 0.96}", &warned("backfillFullRatio")),
            ("storage: {fullRatio: 0.89}", &warned("fullRatio")),
        ]);
    }
}
