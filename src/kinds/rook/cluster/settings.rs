//! Settings that Rook stores, and then ignores or fails on.

use super::{
    RuleContext,
    api::{Device, OsdConfig},
    selection,
};
use crate::{
    ceph::SERVICE_MONITORS,
    kinds::{
        pod::resources::{amount, check_memory, is_below},
        rook::ceph_options,
    },
    policy::prelude::*,
    text,
};

rules! {
    /// A map in a CephCluster has a key that Rook does not read there.
    ///
    /// The CRD accepts any key in `placement`, `resources`, `labels`, `annotations`, `priorityClassNames` and
    /// the `config` of storage, so a misspelt or misplaced one has no effect. Rook also ignores
    /// `encryptedDevice` on a single device, and leaves that disk unencrypted: set it in the `config` of the
    /// node or of `storage`.
    IGNORED = Warn "cluster-setting-ignored";

    /// `storage` selects nodes, but no disks on them.
    ///
    /// No OSD appears there. List `devices`, or set a device filter or `useAllDevices`.
    NO_DEVICES = Warn "storage-no-devices";

    /// The job that prepares disks, `prepareosd`, has a memory limit below 1Gi.
    ///
    /// It may be killed halfway through a disk, which leaves an OSD that never starts. Remove the limit.
    PREPARE_LIMIT = Warn "cluster-prepare-limit";

    /// Monitoring is enabled without the Prometheus operator's CRDs.
    ///
    /// Rook then keeps failing to create its ServiceMonitors. Install the CRDs, or turn `monitoring.enabled`
    /// off.
    MONITORING = Warn "cluster-monitoring-crd-missing" on Cluster, reads [&SERVICE_MONITORS];
}

const PLACED: &[&str] = &[
    "all",
    "mon",
    "arbiter",
    "mgr",
    "osd",
    "prepareosd",
    "cleanup",
    "keyrotation",
    "monitoring",
    "cmdreporter",
];
const SIZED: &[&str] = &[
    "mon",
    "mgr",
    "mgr-sidecar",
    "osd",
    "prepareosd",
    "cmd-reporter",
    "crashcollector",
    "logcollector",
    "cleanup",
    "exporter",
    "floating-mon-shutdown",
];
const MARKED: &[&str] = &[
    "all",
    "mon",
    "mgr",
    "osd",
    "prepareosd",
    "cleanup",
    "keyrotation",
    "monitoring",
    "crashcollector",
    "clusterMetadata",
    "exporter",
    "cmdreporter",
    "dashboard",
    "arbiter",
    "mds",
    "rgw",
];
const OF_OSDS: &[&str] = &[
    "osdsPerDevice",
    "encryptedDevice",
    "metadataDevice",
    "deviceClass",
    "databaseSizeMB",
    "walSizeMB",
    "initialWeight",
    "primaryAffinity",
    "crushRoot",
];
const MOST_JUDGED: usize = 50;

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    for rule in [daemon_keys, osd_config, disks, memory, ceph_config, monitoring] {
        rule(cx, findings);
    }
}

fn daemon_keys(cx: &RuleContext<'_>, findings: &mut Findings) {
    let spec = cx.spec;
    let mut judge = |section, keys: &mut dyn Iterator<Item = &String>, known: &[&str]| {
        for key in keys.filter(|key| !known.contains(&key.as_str())).take(MOST_JUDGED) {
            let advice = match (key.as_str(), closest(key, known.iter().copied())) {
                ("mds", _) => "set it in the CephFilesystem".to_owned(),
                ("rgw", _) => "set it in the CephObjectStore".to_owned(),
                ("all", _) => "set it for each daemon".to_owned(),
                (_, Some(meant)) => format!("did you mean {meant}?"),
                _ => "remove it, unless your Rook is newer than Stowgate".to_owned(),
            };
            findings.add(&IGNORED, Path::new(section).key(key), fix("Rook ignores this key", advice));
        }
    };
    judge("spec.placement", &mut spec.placement.keys(), PLACED);
    // `osd-ssd` is for the OSDs of that class.
    judge("spec.resources", &mut spec.resources.keys().filter(|key| !key.starts_with("osd-")), SIZED);
    judge("spec.labels", &mut spec.labels.keys(), MARKED);
    judge("spec.annotations", &mut spec.annotations.keys(), MARKED);
    judge("spec.priorityClassNames", &mut spec.priority_class_names.keys(), MARKED);
}

fn osd_config(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (storage, root) = (&cx.spec.storage, Path::new("spec.storage"));
    let is_encrypted =
        |config: &OsdConfig| config.get("encryptedDevice").is_some_and(|value| value == "true");
    let mut judge = |path: Path<'_>, config: &OsdConfig, devices: &[Device]| {
        misspelt(path, config, findings);
        for (path, device) in path.field("devices").entries(devices) {
            misspelt(path, &device.config, findings);
            if is_encrypted(&device.config) && !is_encrypted(config) && !is_encrypted(&storage.config) {
                let message = fix(
                    "Rook ignores it on a device, and writes the disk in the clear",
                    "set it in the config of the node or of storage",
                );
                findings.add(&IGNORED, path.field("config.encryptedDevice"), message);
            }
        }
    };
    judge(root, &storage.config, &storage.devices);
    root.field("nodes")
        .entries(&storage.nodes)
        .for_each(|(path, node)| judge(path, &node.config, &node.devices));
}

/// Keys that older releases of Rook read are harmless, so only a near miss counts.
fn misspelt(owner: Path<'_>, config: &OsdConfig, findings: &mut Findings) {
    for key in config.keys().filter(|key| !OF_OSDS.contains(&key.as_str())).take(MOST_JUDGED) {
        let meant =
            closest(key, OF_OSDS.iter().copied()).or(key.starts_with("encrypt").then_some("encryptedDevice"));
        if let Some(meant) = meant {
            let message = fix("Rook ignores this key", format!("did you mean {meant}?"));
            findings.add(&IGNORED, owner.field("config").key(key), message);
        }
    }
}

fn disks(cx: &RuleContext<'_>, findings: &mut Findings) {
    let storage = &cx.spec.storage;
    let has_claims = !storage.volume_claim_templates.is_empty()
        || storage.nodes.iter().any(|node| !node.volume_claim_templates.is_empty());
    let advice = "list devices, or set a filter or useAllDevices";
    match selection::without_disks(storage).as_slice() {
        _ if has_claims => {}
        [] => {}
        [None] if storage.storage_class_device_sets.is_empty() && storage.nodes.is_empty() => {
            let message = fix("no disk is selected, so no OSD appears", advice);
            findings.add(&NO_DEVICES, "spec.storage.useAllDevices", message);
        }
        [None] => {}
        names => {
            let names = text::list(names.iter().flatten().map(|name| quote(name)));
            let message = fix(format!("no disk is selected on {names}"), advice);
            findings.add(&NO_DEVICES, "spec.storage.nodes", message);
        }
    }
}

fn memory(cx: &RuleContext<'_>, findings: &mut Findings) {
    let section = Path::new("spec.resources");
    cx.spec
        .resources
        .iter()
        .for_each(|(daemon, resources)| check_memory(resources, section.key(daemon), findings));
    let limit = cx.spec.resources.get("prepareosd").and_then(|resources| amount(&resources.limits, "memory"));
    if let Some(limit) = limit.filter(|limit| is_below(*limit, "1Gi") && !is_below(*limit, "1Mi")) {
        let message = fix(
            format!("{limit} is under 1Gi, so the job may be killed halfway through a disk"),
            "remove the limit",
        );
        findings.add(&PREPARE_LIMIT, section.field("prepareosd.limits.memory"), message);
    }
}

fn ceph_config(cx: &RuleContext<'_>, findings: &mut Findings) {
    let options = cx
        .spec
        .ceph_config
        .iter()
        .flat_map(|(section, options)| options.keys().map(move |name| (section, name)));
    for ((section, name), meant) in ceph_options::misspelt(options, |(_, name)| name) {
        let message =
            fix("Ceph has no such option, so Rook stops reconciling", format!("did you mean {meant}?"));
        findings.add_withholding(
            &ceph_options::MISSPELT,
            Path::new("spec.cephConfig").key(section).key(name),
            message,
        );
    }
}

fn monitoring(cx: &RuleContext<'_>, findings: &mut Findings) {
    let objects = &cx.facts.objects;
    let is_known = cx.facts.connected && objects.known(&SERVICE_MONITORS).is_some();
    if cx.spec.monitoring.enabled && is_known && !objects.is_installed(SERVICE_MONITORS.resource) {
        let message = fix(
            "the cluster has no ServiceMonitor CRD",
            "install the Prometheus operator's CRDs, or turn this off",
        );
        findings.add(&MONITORING, "spec.monitoring.enabled", message);
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    #[test]
    fn what_rook_would_ignore_is_named() {
        let ignored = |field| format!("warn cluster-setting-ignored spec.{field}");
        let on_device = |config| {
            format!("storage: {{deviceFilter: null, devices: [{{name: sdb, config: {{{config}}}}}]}}")
        };
        CLUSTER.creates(&[
            ("placement: {prepareosd: {}}, resources: {osd-nvme: {}}, storage: {config: {storeType: a}}", ""),
            ("placement: {prepareOSD: {}}", &ignored("placement.prepareOSD")),
            ("resources: {all: {}}", &ignored("resources.all")),
            ("priorityClassNames: {mons: a}", &ignored("priorityClassNames.mons")),
            ("storage: {config: {encrypted: 'true'}}", &ignored("storage.config.encrypted")),
            (&on_device("osdPerDevice: '2'"), &ignored("storage.devices[0].config.osdPerDevice")),
            (&on_device("encryptedDevice: 'true'"), &ignored("storage.devices[0].config.encryptedDevice")),
            ("storage: {deviceFilter: null}", "warn storage-no-devices spec.storage.useAllDevices"),
            (
                "storage: {useAllNodes: false, deviceFilter: null, nodes: [{name: a}]}",
                "warn storage-no-devices spec.storage.nodes",
            ),
            (
                "resources: {osd: {limits: {memory: 8m}}}",
                "warn resources-memory-unit spec.resources.osd.limits.memory",
            ),
            (
                "resources: {prepareosd: {limits: {memory: 400Mi}}}",
                "warn cluster-prepare-limit spec.resources.prepareosd.limits.memory",
            ),
            (
                "mgr: {modules: [{name: pg_autoscaler}]}",
                "warn cluster-mgr-module spec.mgr.modules[0].enabled",
            ),
            ("cephConfig: {osd: {osd max backfills: '1', mgr/a/b: '1', from_the_future: '1'}}", ""),
            (
                "cephConfig: {osd: {osd_max_backfill: '1'}}",
                "warn ceph-option-misspelt spec.cephConfig.osd.osd_max_backfill",
            ),
        ]);
    }
}
