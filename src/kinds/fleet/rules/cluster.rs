//! Rules for the Ceph cluster, judged on the values that its chart gets.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{RuleContext, is_beside_kurator};
use crate::{
    kinds::{
        fleet::{
            api::{Device, Storage},
            values::{self, CLUSTER_SPEC, DEFAULT_DATA_DIR, PLACEMENT_FIELDS, has_entries, lookup},
        },
        shared::{
            cluster::{NodeSelection, check_data_dir, check_mon_count},
            placement,
        },
    },
    object::{Location, Path, Undecodable, decode},
    policy::{Findings, Severity, general::FIELD_TYPE, rules},
    syntax::names::{is_label_value, is_qualified_name},
    text::quote,
};

rules! {
    /// `extraArgs` is not an object.
    ///
    /// It is the root of the Helm values.
    EXTRA_ARGS = Deny "fleet-extra-args";

    /// The data directory is not an absolute path, or holds whitespace.
    ///
    /// Rook mounts it from each host, and passes paths below it to Ceph.
    DATA_DIR_FORMAT = Deny "fleet-data-dir-format";

    /// The number of monitors or managers is one that Rook refuses.
    ///
    /// It takes up to 9 monitors and 5 managers.
    COUNT = Deny "fleet-daemon-count";

    /// A label or annotation for Ceph's pods is malformed.
    ///
    /// The API server would refuse the pods that carry it.
    METADATA = Deny "fleet-daemon-metadata";

    /// A node has no list of devices, of its own or inherited.
    ///
    /// Ceph takes every empty disk on it.
    NODE_ALL_DEVICES = Warn "fleet-node-all-devices";

    /// A node, a device or a placement holds a key that a Fleet does not have.
    ///
    /// It is stored, but never reaches Rook. Rook's other settings go under `extraArgs`.
    UNKNOWN_KEY = Warn "fleet-unknown-key";

    /// Kurator reconciles this Fleet, and loses `useAllNodes: false`.
    ///
    /// Rook then takes disks on every node. Put the whole selection, `nodes` included, under
    /// `extraArgs.cephClusterSpec.storage`, which Kurator passes on as it is.
    KURATOR_ALL_NODES = Warn "fleet-kurator-all-nodes";
}

pub(super) const STORAGE: Path<'_> = Path::new("spec.plugin.distributedStorage.storage");
pub(super) const EXTRA: Path<'_> = Path::new("spec.plugin.distributedStorage.extraArgs");
pub(super) const EXTRA_SPEC: Path<'_> = Path::new("spec.plugin.distributedStorage.extraArgs.cephClusterSpec");

pub fn values(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(plugin) = cx.spec.storage_plugin() else { return };
    if !(plugin.extra_args.is_object() || plugin.extra_args.is_null()) {
        findings.add_about(
            &plugin.extra_args.to_string(),
            &EXTRA_ARGS,
            EXTRA,
            "is not an object; write Helm values as keys",
        );
    }
    let values = values::cluster(plugin);
    let Some(spec) = values.get(CLUSTER_SPEC) else { return };
    let mut cluster = Cluster { spec, extra: plugin.extra_args.get(CLUSTER_SPEC), findings };
    cluster.sections();
    cluster.data_dir();
    cluster.counts();
    cluster.pod_metadata();
    cluster.placements();
    cluster.disks(is_beside_kurator(cx));
    plugin.storage.iter().for_each(|storage| unknown_keys(storage, findings));
}

/// The CephCluster's spec after the overlay. A finding points at the field that its value came from.
struct Cluster<'a> {
    spec: &'a Value,
    extra: Option<&'a Value>,
    findings: &'a mut Findings,
}

impl<'a> Cluster<'a> {
    fn is_from_extra_args(&self, keys: &[&str]) -> bool {
        self.extra.and_then(|extra| lookup(extra, keys)).is_some()
    }

    /// Where the user wrote the first `depth` of `keys`, in the half of the plugin that sets them all.
    fn origin<'k>(&self, keys: &'k [&'k str], depth: usize) -> Path<'k> {
        const DAEMONS: [[Path<'_>; 4]; 2] = {
            const fn of(daemon: &'static Path<'static>) -> [Path<'static>; 4] {
                [*daemon, daemon.field("labels"), daemon.field("annotations"), daemon.field("placement")]
            }
            [of(const { &STORAGE.field("monitor") }), of(const { &STORAGE.field("manager") })]
        };
        let shown = keys.get(..depth).unwrap_or(keys);
        let [monitor, manager] = &DAEMONS;
        let fields = |daemon| if daemon == "mon" { monitor } else { manager };
        let (start, rest) = match shown {
            _ if self.is_from_extra_args(keys) => (&EXTRA_SPEC, shown),
            [daemon @ ("mon" | "mgr"), rest @ ..] => (&fields(*daemon)[0], rest),
            ["labels", daemon, rest @ ..] => (&fields(*daemon)[1], rest),
            ["annotations", daemon, rest @ ..] => (&fields(*daemon)[2], rest),
            ["placement", daemon, rest @ ..] => (&fields(*daemon)[3], rest),
            _ => (&STORAGE, shown),
        };
        start.keys(rest)
    }

    fn path<'k>(&self, keys: &'k [&'k str]) -> Path<'k> {
        self.origin(keys, keys.len())
    }

    /// The value at `keys`, if it is set. One of another type is reported.
    fn get<T: DeserializeOwned>(&mut self, keys: &[&'a str]) -> Option<T> {
        let value = lookup(self.spec, keys).filter(|value| !value.is_null())?;
        T::deserialize(value).ok().or_else(|| self.decode(value, self.path(keys)))
    }

    fn decode<T: DeserializeOwned>(&mut self, value: &Value, path: Path<'_>) -> Option<T> {
        let report = |error: Undecodable| {
            let mut field = Location::from(path).field;
            field.0.extend(error.field.0.into_iter().skip(1));
            self.findings.add(&FIELD_TYPE, field, error.cause);
        };
        decode("", &value.to_string()).map_err(report).ok()
    }

    fn entries(&self, keys: &[&str]) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        lookup(self.spec, keys).and_then(Value::as_object).into_iter().flatten()
    }

    fn sections(&mut self) {
        let sections: [&[_]; 7] =
            [&[], &["mon"], &["mgr"], &["labels"], &["annotations"], &["placement"], &["storage"]];
        for keys in sections {
            if lookup(self.spec, keys).is_some_and(|section| !section.is_object() && !section.is_null()) {
                self.findings.add(&FIELD_TYPE, self.path(keys), "must be an object");
            }
        }
    }

    fn data_dir(&mut self) {
        const KEYS: &[&str] = &["dataDirHostPath"];
        let path = self.path(KEYS);
        if let Some(directory) = self.get::<String>(KEYS) {
            if !directory.starts_with('/') || directory == "/" || directory.contains(char::is_whitespace) {
                let message = format!(
                    "{} is not an absolute path without spaces; write one such as {DEFAULT_DATA_DIR}",
                    quote(&directory)
                );
                self.findings.add(&DATA_DIR_FORMAT, path, message);
            } else {
                check_data_dir(&directory, path, self.findings);
            }
        }
    }

    fn counts(&mut self) {
        for (daemon, most) in [("mon", 9), ("mgr", 5)] {
            let keys = [daemon, "count"];
            match self.get::<i64>(&keys) {
                Some(count) if !(0..=most).contains(&count) => {
                    self.findings.add(
                        &COUNT,
                        self.path(&keys),
                        format!("{count} is out of Rook's range; write 1 to {most}"),
                    );
                }
                Some(count) if daemon == "mon" => check_mon_count(count, self.path(&keys), self.findings),
                _ => {}
            }
        }
    }

    fn pod_metadata(&mut self) {
        for section in ["labels", "annotations"] {
            for (daemon, _) in self.entries(&[section]) {
                for (key, _) in self.entries(&[section, daemon]) {
                    let keys = [section, daemon, key];
                    let Some(value) = self.get::<String>(&keys) else { continue };
                    let is_label = section == "labels";
                    // Only an annotation's prefix may have capitals.
                    let message = if !(is_qualified_name(key)
                        || (!is_label && is_qualified_name(&key.to_lowercase())))
                    {
                        format!("{} is not a valid key; write one such as example.com/role", quote(key))
                    } else if is_label && !is_label_value(&value) {
                        format!(
                            "{} is not a label value; use up to 63 letters, digits, '-', '_' or '.'",
                            quote(&value)
                        )
                    } else {
                        continue;
                    };
                    self.findings.add(&METADATA, self.path(&keys), message);
                }
            }
        }
    }

    /// Field by field, since each may come from either half of the plugin.
    fn placements(&mut self) {
        for (daemon, _) in self.entries(&["placement"]) {
            for (field, value) in self.entries(&["placement", daemon]) {
                let keys = ["placement", daemon, field];
                let path = self.origin(&keys, 2);
                if let Some(placement) = self.decode(&Value::from_iter([(field, value.clone())]), path) {
                    placement::check(&placement, path, self.findings);
                }
            }
        }
    }

    fn disks(&mut self, is_beside_kurator: bool) {
        const ALL_NODES: &[&str] = &["storage", "useAllNodes"];
        const NODES: &[&str] = &["storage", "nodes"];
        let spec = self.spec;
        let storage = |key| lookup(spec, &["storage", key]);
        let use_all_nodes =
            self.get(ALL_NODES).unwrap_or(storage("useAllNodes").is_none_or(|set| !set.is_null()));
        let has_nodes = has_entries(storage("nodes"));
        let is_external = lookup(spec, &["external", "enable"]).is_some_and(|enable| enable == true);
        let has_device_sets = is_external || has_entries(storage("storageClassDeviceSets"));
        let section = self.origin(if has_nodes { NODES } else { ALL_NODES }, 1);
        NodeSelection { use_all_nodes, has_nodes, has_device_sets }.check(
            section,
            Severity::Deny,
            self.findings,
        );
        if use_all_nodes {
            return;
        }
        if is_beside_kurator && !self.is_from_extra_args(ALL_NODES) {
            let message = "Kurator loses false, so Rook takes every node; move this section to extraArgs.cephClusterSpec";
            self.findings.add(&KURATOR_ALL_NODES, self.path(ALL_NODES), message);
        }
        if spec.get("storage").is_some_and(limits_devices) {
            return;
        }
        let nodes = storage("nodes").and_then(Value::as_array).into_iter().flatten();
        for (path, node) in self.path(NODES).entries(nodes).filter(|(_, node)| !limits_devices(node)) {
            let name = quote(node.get("name").and_then(Value::as_str).unwrap_or_default());
            self.findings.add(
                &NODE_ALL_DEVICES,
                path,
                format!("Ceph takes every empty disk on {name}; list its devices"),
            );
        }
    }
}

fn limits_devices(selection: &Value) -> bool {
    let is_set = |filter| selection.get(filter).and_then(Value::as_str).is_some_and(|text| !text.is_empty());
    has_entries(selection.get("devices"))
        || is_set("deviceFilter")
        || is_set("devicePathFilter")
        || selection.get("useAllDevices").is_some_and(|all| all == false || all.is_null())
}

fn unknown_keys(storage: &Storage, findings: &mut Findings) {
    let mut report = |path: Path<'_>, key: &String| {
        findings.add(&UNKNOWN_KEY, path.key(key), "never reaches Rook; check its spelling, or use extraArgs");
    };
    for (field, daemons) in [("monitor.placement", &storage.monitor), ("manager.placement", &storage.manager)]
    {
        let keys =
            daemons.iter().flat_map(|daemons| &daemons.placement).flat_map(|placement| placement.keys());
        keys.filter(|key| !PLACEMENT_FIELDS.contains(&key.as_str()))
            .for_each(|key| report(STORAGE.field(field), key));
    }
    let Some(disks) = &storage.storage else { return };
    let nodes = || {
        let entries = const { &STORAGE.field("storage.nodes") }.entries(disks.nodes.iter().flatten());
        entries.filter_map(|(path, node)| Some((path, node.as_ref()?)))
    };
    nodes().for_each(|(path, node)| node.unknown.keys().for_each(|key| report(path, key)));
    let device_lists = nodes().map(|(path, node)| (path, &node.devices));
    for (path, devices) in device_lists.chain([(STORAGE.field("storage"), &disks.devices)]) {
        for (path, Device { unknown, .. }) in path.field("devices").entries(devices.iter().flatten()) {
            unknown.keys().for_each(|key| report(path, key));
        }
    }
}

#[cfg(test)]
mod tests;
