//! Edits to which disks of which nodes become OSDs.

use std::collections::{BTreeMap, BTreeSet};

use super::api::{Device, Storage};
use crate::{
    kinds::rook::{self, pitfalls},
    policy::prelude::*,
};

rules! {
    /// An edit widens the storage from listed nodes or disks to every node, or to every disk of a node.
    ///
    /// Ceph formats each empty disk that it is given, and narrowing the selection again frees none. List the
    /// new nodes and disks instead. A CephCluster is denied every disk if it is in use or over a day old, and is
    /// otherwise warned. A Fleet is always denied, because its chart takes every node or disk where a list is missing.
    WIDENED = Deny "storage-widened", guards OthersData;

    /// An edit removes devices from `storage`.
    ///
    /// That does not remove their OSDs, so take those out of Ceph first. The warning is harmless if the disk
    /// has already been replaced.
    DEVICE_DROPPED = Warn "storage-device-dropped";

    /// A list of devices names one twice.
    ///
    /// It gets its OSDs once. If another disk was meant, that one gets none. Correct the name, or remove the entry.
    DEVICE_REPEATED = Warn "storage-device-repeated";
}

/// Filters that any disk's name matches. Rook itself reads `all` so.
const MATCH_ALL: [&str; 6] = ["all", ".", ".*", ".+", "^.*", "^.*$"];

/// The disks that Rook takes on one node.
#[derive(Clone, Copy)]
enum Disks<'a> {
    None,
    /// With the node whose own list it is, which is `None` for the one that nodes inherit.
    Listed(&'a [Device], Option<&'a str>),
    Filtered,
    All,
}

impl<'a> Disks<'a> {
    /// The first of these that is set decides.
    fn of((devices, owner): (&'a [Device], Option<&'a str>), filters: [&str; 2], use_all: bool) -> Self {
        match filters.into_iter().find(|filter| !filter.is_empty()) {
            _ if !devices.is_empty() => Self::Listed(devices, owner),
            Some(filter) if MATCH_ALL.contains(&filter) => Self::All,
            Some(_) => Self::Filtered,
            None if use_all => Self::All,
            None => Self::None,
        }
    }

    /// The names that were listed, and that `new` no longer selects.
    fn dropped_in(self, new: Self) -> Vec<&'a str> {
        let (old, kept) = match (self, new) {
            (Self::Listed(old, _), Self::Listed(kept, _)) => (old, kept),
            (Self::Listed(old, _), Self::None) => (old, &[][..]),
            _ => return Vec::new(),
        };
        let kept: BTreeSet<_> = kept.iter().map(Device::id).collect();
        old.iter().map(Device::id).filter(|id| !kept.contains(id)).collect()
    }
}

/// A selection as Rook resolves it.
struct Selection<'a> {
    /// Set with `useAllNodes`, which makes Rook ignore the list.
    everywhere: Option<Disks<'a>>,
    nodes: BTreeMap<&'a str, Disks<'a>>,
}

impl<'a> Selection<'a> {
    fn of(storage: &'a Storage) -> Self {
        let use_all = storage.use_all_devices;
        if storage.use_all_nodes {
            let filters = [&*storage.device_filter, &storage.device_path_filter];
            return Self {
                everywhere: Some(Disks::of((&storage.devices, None), filters, use_all)),
                nodes: BTreeMap::new(),
            };
        }
        let or = |own: &'a str, inherited: &'a str| if own.is_empty() { inherited } else { own };
        // Of two entries with one name, the first counts.
        let nodes = storage.nodes.iter().rev().map(|node| {
            let devices = if node.devices.is_empty() {
                (&*storage.devices, None)
            } else {
                (&*node.devices, Some(&*node.name))
            };
            let filters = [
                or(&node.device_filter, &storage.device_filter),
                or(&node.device_path_filter, &storage.device_path_filter),
            ];
            (node.name.as_str(), Disks::of(devices, filters, node.use_all_devices.unwrap_or(use_all)))
        });
        Self { everywhere: None, nodes: nodes.collect() }
    }

    fn on(&self, node: &str) -> Option<Disks<'a>> {
        self.everywhere.or_else(|| self.nodes.get(node).copied())
    }

    fn takes_any(&self) -> bool {
        self.everywhere.iter().chain(self.nodes.values()).any(|disks| !matches!(disks, Disks::None))
    }
}

/// The listed nodes that are given no disk. `None` stands for all, under `useAllNodes`.
pub(super) fn without_disks(storage: &Storage) -> Vec<Option<&str>> {
    let selection = Selection::of(storage);
    let everywhere = selection.everywhere.map(|disks| (None, disks));
    let all = selection.nodes.into_iter().map(|(name, disks)| (Some(name), disks)).chain(everywhere);
    all.filter(|(_, disks)| matches!(disks, Disks::None)).map(|(name, _)| name).collect()
}

/// `path` is the `storage` section.
pub(super) fn check_change(old: &Storage, new: &Storage, path: Path<'_>, findings: &mut Findings) {
    let (before, after) = (Selection::of(old), Selection::of(new));
    if has_storage(old, &before) {
        widened(&before, &after).into_iter().for_each(|(_, message)| findings.add(&WIDENED, path, message));
    }
    dropped_devices(&before, &after, path, findings);
}

pub(super) fn repeats(cx: &super::RuleContext<'_>, findings: &mut Findings) {
    let (storage, root) = (&cx.spec.storage, Path::new("spec.storage"));
    let nodes = root.field("nodes");
    let names = storage.nodes.iter().map(|node| &*node.name);
    for (path, _) in rook::repeats(&nodes, names).filter(|(_, name)| !name.is_empty()) {
        let message = fix("is listed before, and Rook reads only the first entry", "merge the two");
        findings.add(&pitfalls::IGNORED, path.field("name"), message);
    }
    let lists = nodes.entries(&storage.nodes).map(|(path, node)| (path, &node.devices));
    for (owner, devices) in lists.chain([(root, &storage.devices)]) {
        let mut seen = BTreeSet::new();
        for (path, Device { name, .. }) in owner.field("devices").entries(devices) {
            if !name.is_empty() && !seen.insert(name.strip_prefix("/dev/").unwrap_or(name)) {
                let message =
                    fix(format!("{} is listed twice", quote(name)), "name the other disk, or remove this");
                findings.add(&DEVICE_REPEATED, path.field("name"), message);
            }
        }
    }
}

/// Giving a cluster its first storage widens nothing.
fn has_storage(storage: &Storage, selection: &Selection<'_>) -> bool {
    selection.takes_any() || !storage.storage_class_device_sets.is_empty()
}

pub(super) fn comes_to_take_every_disk(old: &Storage, new: &Storage) -> bool {
    let before = Selection::of(old);
    has_storage(old, &before)
        && widened(&before, &Selection::of(new)).is_some_and(|(is_every_disk, _)| is_every_disk)
}

/// The listed nodes that `new` no longer selects.
pub(super) fn dropped_nodes<'a>(old: &'a Storage, new: &Storage) -> Vec<&'a str> {
    let after = Selection::of(new);
    Selection::of(old).nodes.into_keys().filter(|name| after.on(name).is_none()).collect()
}

/// With whether it is to every disk of a node.
fn widened(before: &Selection<'_>, after: &Selection<'_>) -> Option<(bool, Message)> {
    let now_takes_all = |old: Option<Disks<'_>>, new| {
        matches!(new, Disks::All) && old.is_some_and(|old| !matches!(old, Disks::All))
    };
    let every_disk_on = |nodes: &str| {
        (true, fix(format!("Ceph would take every empty disk on {nodes}"), "keep the devices listed"))
    };
    match (before.everywhere, after.everywhere) {
        (_, Some(Disks::None)) => None,
        (None, Some(Disks::All)) => Some((
            true,
            fix(
                "Ceph would take every empty disk on every node",
                "keep the nodes and devices listed, with useAllNodes false",
            ),
        )),
        (None, Some(_)) => Some((
            false,
            fix("Ceph would take these disks on every node", "keep the nodes listed, with useAllNodes false"),
        )),
        (old, Some(new)) => now_takes_all(old, new).then(|| every_disk_on("every node")),
        (_, None) => {
            let nodes = after.nodes.iter().filter(|(name, disks)| now_takes_all(before.on(name), **disks));
            let nodes = list(nodes.map(|(name, _)| quote(name)));
            (!nodes.is_empty()).then(|| every_disk_on(&nodes))
        }
    }
}

fn dropped_devices(before: &Selection<'_>, after: &Selection<'_>, path: Path<'_>, findings: &mut Findings) {
    let named = before.nodes.keys().chain(after.nodes.keys());
    let pairs = named.filter_map(|name| before.on(name).zip(after.on(name)));
    // Nodes that inherit the same lists are compared once.
    let mut compared = BTreeSet::new();
    let list_of = |disks| if let Disks::Listed(_, owner) = disks { Some(owner) } else { None };
    let devices: BTreeSet<_> = pairs
        .chain(before.everywhere.zip(after.everywhere))
        .filter(|(old, new)| compared.insert((list_of(*old), list_of(*new), matches!(new, Disks::None))))
        .flat_map(|(old, new)| old.dropped_in(new))
        .collect();
    if !devices.is_empty() {
        let message = fix(
            format!(
                "drops the devices {}, which does not remove their OSDs",
                list(devices.into_iter().map(quote))
            ),
            "take those out of Ceph first",
        );
        findings.add(&DEVICE_DROPPED, path, message);
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    const WIDENED: &str = "warn storage-widened spec.storage";

    /// On a cluster that selects no disk unless a row does.
    fn updates(rows: &[(&str, &str, &str)]) {
        let cluster = Sample {
            sound: "dataDirHostPath: /a, cephVersion: {image: 'ceph:v20'}, storage: {useAllNodes: true}",
            ..CLUSTER
        };
        cluster.updates(rows);
    }

    fn listed(fields: &str) -> String {
        format!("storage: {{useAllNodes: false, {fields}}}")
    }

    #[test]
    fn a_listed_selection_that_comes_to_take_everything_warns() {
        let sdb = listed("nodes: [{name: a}], devices: [{name: sdb}], useAllDevices: true");
        let sets = listed("storageClassDeviceSets: [{volumeClaimTemplates: [{spec: {volumeMode: Block}}]}]");
        updates(&[
            (&sdb, "storage: {useAllDevices: true}", WIDENED),
            (&sdb, "storage: {devices: [{name: sdb}]}", WIDENED),
            (&sdb, &listed("nodes: [{name: a}], useAllDevices: true"), WIDENED),
            (&sdb, &listed("nodes: [{name: a, deviceFilter: '.*'}]"), WIDENED),
            ("storage: {deviceFilter: ^sdb, useAllDevices: true}", "storage: {useAllDevices: true}", WIDENED),
            (&sets, "storage: {useAllDevices: true}", WIDENED),
            (&sdb, &listed("nodes: [{name: a, useAllDevices: true}], devices: [{name: sdb}]"), ""),
            (&sdb, &listed("nodes: [{name: b}, {name: a}], devices: [{name: sdc}, {name: sdb}]"), ""),
            (&sdb, &listed("nodes: [{name: a}], deviceFilter: ^sd"), ""),
            ("storage: {useAllDevices: true}", &sdb, ""),
            ("storage: null", "storage: {useAllDevices: true}", ""),
        ]);
    }

    #[test]
    fn only_a_nodes_first_entry_counts() {
        let nodes =
            |second| listed(&format!("useAllDevices: true, nodes: [{{name: a}}, {{name: {second}}}]"));
        CLUSTER.creates(&[
            (&nodes("a"), "warn rook-value-ignored spec.storage.nodes[1].name"),
            (&nodes("b"), ""),
        ]);
    }

    #[test]
    fn dropping_a_node_or_a_device_warns() {
        let both = listed("nodes: [{name: a}, {name: b}], devices: [{name: sdb}, {name: sdc}]");
        let devices = "warn storage-device-dropped spec.storage";
        updates(&[
            (&both, &both.replace(", {name: b}", ""), "warn storage-dropped spec.storage.nodes"),
            (&both, &both.replace(", {name: sdc}", ""), devices),
            (&both, &both.replace("{name: b}", "{name: b, devices: [{name: sdb}]}"), devices),
            (
                "storage: {devices: [{name: sdb}]}",
                "",
                &format!("{devices}\nwarn storage-no-devices spec.storage.useAllDevices"),
            ),
            (&both, &both.replace("sdc", "/dev/sdc"), ""),
        ]);
    }
}
