//! The settings by which a node's disks are laid out as OSDs, where they contradict each other.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    RuleContext, Storage,
    api::{Device, Node},
    hosts, running,
};
use crate::{
    ceph::{HOSTNAME, NODES, OPERATORS, version::RookVersion},
    policy::prelude::*,
};

rules! {
    /// Rook makes no OSD on a node, since two settings for its disks contradict each other.
    ///
    /// New disks that share a `metadataDevice` need the same `osdsPerDevice` and `databaseSizeMB`. From Rook 1.19.7
    /// and 1.20.1 on, a Node with the label `osd.rook.io/device-class` takes no `deviceClass` from the spec, not even
    /// the same one.
    CONFLICT = Warn "storage-config-conflict" on Cluster, reads [&NODES, &OPERATORS];
}

const CLASS_LABEL: &str = "osd.rook.io/device-class";
const MOST_HOSTS: usize = 200;
/// Rook ignores a smaller `databaseSizeMB`.
const SMALLEST_DATABASE: u32 = 1024;

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (storage, root) = (&cx.spec.storage, Path::new("spec.storage"));
    if storage.use_all_nodes {
        metadata_devices(None, root, cx, findings);
    }
    for (path, node) in root.field("nodes").entries(listed(storage)).take(MOST_HOSTS) {
        metadata_devices(Some(node), if node.devices.is_empty() { root } else { path }, cx, findings);
    }
    device_class(cx, findings);
}

/// Under `useAllNodes`, Rook drops the list.
fn listed(storage: &Storage) -> &[Node] {
    if storage.use_all_nodes { &[] } else { &storage.nodes }
}

fn setting<'a>(key: &str, node: Option<&'a Node>, storage: &'a Storage) -> &'a str {
    node.and_then(|it| it.config.get(key)).or(storage.config.get(key)).map_or("", String::as_str)
}

fn devices<'a>(node: Option<&'a Node>, storage: &'a Storage) -> &'a [Device] {
    node.map(|it| &it.devices).filter(|own| !own.is_empty()).unwrap_or(&storage.devices)
}

/// Rook compares only the disks that it prepares in one run.
fn metadata_devices(node: Option<&Node>, owner: Path<'_>, cx: &RuleContext<'_>, findings: &mut Findings) {
    let (storage, own) = (&cx.spec.storage, devices(node, &cx.spec.storage));
    if own.iter().all(|device| device.config.is_empty()) {
        return;
    }
    let prepared = running(cx).map(|old| &old.storage).and_then(|old| match node {
        Some(node) => Some(devices(Some(old.nodes.iter().find(|it| it.name == node.name)?), old)),
        None => Some(&old.devices),
    });
    let prepared = BTreeSet::from_iter(prepared.into_iter().flatten().map(Device::id));
    let (mut counts, mut sizes) = (BTreeMap::new(), BTreeMap::new());
    for (path, device) in owner.field("devices").entries(own).filter(|(_, it)| !prepared.contains(it.id())) {
        let written = |key| [device.config.get(key).map_or("", String::as_str), setting(key, node, storage)];
        let number =
            |key, unset| written(key).iter().filter_map(|it| it.parse::<u32>().ok()).find(|it| *it > unset);
        let shared = written("metadataDevice").into_iter().find(|it| !it.is_empty());
        let Some(shared) = shared.map(|it| it.trim_start_matches("/dev/")).filter(|it| *it != device.id())
        else {
            continue;
        };
        let count = Some(number("osdsPerDevice", 1).unwrap_or(1));
        let size = number("databaseSizeMB", 0).filter(|it| *it >= SMALLEST_DATABASE);
        for (key, value, first) in
            [("osdsPerDevice", count, &mut counts), ("databaseSizeMB", size, &mut sizes)]
        {
            if value.is_some_and(|value| *first.entry(shared).or_insert(value) != value) {
                let problem = format!(
                    "its {key} is not that of another disk on {}, so neither gets an OSD",
                    quote(shared)
                );
                return findings.add(&CONFLICT, path.field("config"), fix(problem, "give both the same"));
            }
        }
    }
}

fn device_class(cx: &RuleContext<'_>, findings: &mut Findings) {
    const KEY: &str = "deviceClass";
    let (storage, objects) = (&cx.spec.storage, &cx.facts.objects);
    if !storage.config.contains_key(KEY) && listed(storage).iter().all(|it| !it.config.contains_key(KEY)) {
        return;
    }
    let reads_label = RookVersion::running(&cx.meta.namespace, objects)
        .is_none_or(|it| it >= RookVersion(19, 7) && it != RookVersion(20, 0));
    let hosts = hosts::with_disks(cx.spec, objects.all(&NODES)).take(MOST_HOSTS);
    let mut labelled =
        hosts.map(|it| &it.meta).filter(|it| it.label(CLASS_LABEL).is_some_and(|it| !it.is_empty()));
    let host = labelled.find(|host| {
        let entry =
            listed(storage).iter().find(|it| it.name == host.name || host.label(HOSTNAME) == Some(&it.name));
        !setting(KEY, entry, storage).is_empty()
    });
    if let Some(host) = host.filter(|_| reads_label) {
        let host = cx.facts.names("Node", [host]);
        let problem =
            format!("gives a deviceClass to {host} with the label {CLASS_LABEL}, which Rook refuses");
        findings.add(&CONFLICT, "spec.storage", fix(problem, "keep one of the two"));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{Fixture, rook::*};

    #[test]
    fn new_disks_on_one_metadata_device_are_alike() {
        let disks = |configs: &[&str]| {
            let disks = configs
                .iter()
                .zip('b'..)
                .map(|(config, name)| format!("{{name: sd{name}, config: {{{config}}}}}"));
            let disks = Vec::from_iter(disks).join(", ");
            format!(
                "storage: {{deviceFilter: null, config: {{metadataDevice: nvme0n1}}, devices: [{disks}]}}"
            )
        };
        let conflict = "warn storage-config-conflict spec.storage.devices[1].config";
        CLUSTER.creates(&[
            (&disks(&["", "osdsPerDevice: '2'"]), conflict),
            (&disks(&["", "osdsPerDevice: '1'"]), ""),
            (&disks(&["", "osdsPerDevice: '2', metadataDevice: nvme1n1"]), ""),
            (&disks(&["databaseSizeMB: '2048'", "databaseSizeMB: '4096'"]), conflict),
            (&disks(&["", "databaseSizeMB: '4096'"]), ""),
        ]);
        CLUSTER.updates(&[(&disks(&[""]), &disks(&["", "osdsPerDevice: '2'"]), "")]);
    }

    #[test]
    fn a_device_class_comes_from_the_spec_or_from_the_node() {
        let mut nodes = Vec::from_iter(nodes(3));
        nodes[0]["metadata"]["labels"][CLASS_LABEL] = json!("ssd");
        let fixture = Fixture::cluster().with(&NODES, nodes);
        let on = |host| {
            format!(
                "storage: {{useAllNodes: false, nodes: [{{name: {host}, config: {{deviceClass: ssd}}}}]}}"
            )
        };
        let conflict = "warn storage-config-conflict spec.storage";
        let everywhere = "storage: {config: {deviceClass: ssd}}";
        CLUSTER.creates_in(
            &fixture,
            &[("", ""), (everywhere, conflict), (&on("host0"), conflict), (&on("host1"), "")],
        );
        CLUSTER
            .creates_in(&fixture.with(&OPERATORS, RookVersion(19, 6).operator("rook")), &[(everywhere, "")]);
    }
}
