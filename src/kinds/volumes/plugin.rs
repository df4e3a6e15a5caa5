//! How a driver's node plugin is set up, whether by a Driver or by the settings of Rook's operator.

use serde_json::{Value, json};

use super::{
    Class, ConfigMap, Parameters, given, go_bool, operator_settings,
    sources::{ALL_OPERATOR_SETTINGS, OPERATOR_CONFIGS, WHOLE_DRIVERS},
};
use crate::{
    ceph::{
        CLUSTERS, KUBELET, NODES, OPERATORS, lookup, names::Provisioner, releases::WITHOUT_DRIVERS,
        version::RookVersion,
    },
    kinds::{pod::placement::Placement, rook::scheduling::Reach},
    object::{Document, Snapshot, Stored},
    policy::prelude::*,
};

rules! {
    /// A CSI driver's node plugin is set up so that volumes do not mount.
    ///
    /// It must know the kubelet's directory, which k0s and MicroK8s have elsewhere. It must run on
    /// the Nodes that mount its volumes. Off the host's network, its mounts hang once its pod restarts. Where the
    /// monitors speak only msgr2, CephFS needs the mount option `ms_mode`. Each of its Nodes needs every
    /// domain label, and a fenced Node is let back in only through CSI-Addons. Rook's operator must also
    /// have the class's driver turned on. Only `check` and `audit` report most of this.
    UNFIT = Warn "driver-plugin" on Cluster, reads [&NODES, &CLUSTERS, &OPERATORS, &WHOLE_DRIVERS, &OPERATOR_CONFIGS, &ALL_OPERATOR_SETTINGS];
}

const USUAL_DIRECTORY: &str = "/var/lib/kubelet";

/// The settings of a Rook that still runs the drivers, if there is one such.
fn rooks_settings(objects: &Snapshot) -> Option<Parameters> {
    let [settings] = Vec::from_iter(objects.all(&ALL_OPERATOR_SETTINGS).iter())[..] else { return None };
    let data: Parameters = settings.field("data").ok()?;
    runs_drivers(&settings.meta.namespace, &data, objects).then_some(data)
}

fn runs_drivers(namespace: &str, settings: &Parameters, objects: &Snapshot) -> bool {
    RookVersion::running(namespace, objects).is_some_and(|it| it < WITHOUT_DRIVERS)
        && go_bool(given(settings, "ROOK_CSI_DISABLE_DRIVER")) != Some(true)
}

/// A Driver's own value, or else the default of its namespace.
fn setting(driver: &Document<'_>, field: &str, objects: &Snapshot) -> Value {
    let defaults = objects
        .all(&OPERATOR_CONFIGS)
        .in_namespace(&driver.meta.namespace)
        .map(|it| it.value(&format!("spec.driverSpecDefaults.{field}")));
    [driver.value(&format!("spec.{field}"))]
        .into_iter()
        .chain(defaults)
        .find(|it| !it.is_null())
        .unwrap_or_default()
}

fn driver_named<'a>(name: &str, objects: &'a Snapshot) -> Option<Document<'a>> {
    objects.all(&WHOLE_DRIVERS).iter().find(|it| it.meta.name == name).map(|it| it.document())
}

/// Whether the kubelet leaves the owner of this driver's files alone, whatever a pod's `fsGroup` is.
pub fn ignores_groups(driver: &str, objects: &Snapshot) -> bool {
    driver_named(driver, objects).is_some_and(|it| setting(&it, "fsGroupPolicy", objects) == "None")
}

/// Which Nodes get the plugin. `None` where that cannot be told.
fn placement_of(driver: &str, objects: &Snapshot) -> Option<Placement> {
    let (tolerations, affinity) = match driver_named(driver, objects) {
        Some(it) => (
            setting(&it, "nodePlugin.tolerations", objects),
            setting(&it, "nodePlugin.affinity.nodeAffinity", objects),
        ),
        None => {
            let settings = rooks_settings(objects)
                .filter(|_| Provisioner::of(driver).is_some_and(|it| it.bare_name() != driver))?;
            let set = |suffix| {
                settings.iter().filter(move |(key, text)| key.ends_with(suffix) && !text.trim().is_empty())
            };
            let lists: Option<Vec<Vec<Value>>> =
                set("PLUGIN_TOLERATIONS").map(|(_, text)| serde_saphyr::from_str(text).ok()).collect();
            // One for a single driver would replace the general one.
            let affinity = match Vec::from_iter(set("PLUGIN_NODE_AFFINITY"))[..] {
                [(key, labels)] if key == "CSI_PLUGIN_NODE_AFFINITY" && !labels.contains([':', '$']) => {
                    affinity_to(labels)
                }
                _ => Value::Null,
            };
            (lists?.concat().into(), affinity)
        }
    };
    placement(tolerations, affinity)
}

fn placement(tolerations: Value, affinity: Value) -> Option<Placement> {
    serde_json::from_value(
        json!({"tolerations": tolerations.as_array().unwrap_or(&Vec::new()), "nodeAffinity": affinity}),
    )
    .ok()
}

/// From Rook's short form, `role=storage,worker; disk`.
fn affinity_to(labels: &str) -> Value {
    let terms = labels.split(';').filter(|it| !it.trim().is_empty()).map(|label| match label.split_once('=') {
        Some((key, values)) => json!({"key": key.trim(), "operator": "In", "values": Vec::from_iter(values.split(',').map(str::trim))}),
        None => json!({"key": label.trim(), "operator": "Exists"}),
    });
    json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": Value::from_iter(terms)}]}})
}

/// Whether `pod` may run only on Nodes that have no plugin of `driver`.
pub fn is_out_of_reach(driver: &str, pod: &Document<'_>, path: &str, objects: &Snapshot) -> bool {
    let value = |field| pod.value(&format!("{path}.{field}"));
    let (own, selector) =
        (placement(value("tolerations"), value("affinity.nodeAffinity")), value("nodeSelector"));
    let Some((own, plugin)) = own.zip(placement_of(driver, objects)) else { return false };
    let (own, plugin) = (Reach::of([&own]), Reach::of([&plugin]));
    let is_selected = |node: &Stored| {
        selector.as_object().into_iter().flatten().all(|(key, value)| node.meta.label(key) == value.as_str())
    };
    let mut nodes =
        objects.all(&NODES).iter().filter(|node| is_selected(node) && own.admits(node)).peekable();
    nodes.peek().is_some() && nodes.all(|node| !plugin.admits(node))
}

pub fn of_driver<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let objects = &cx.facts.objects;
    // The webhook cannot see the defaults.
    if cx.facts.request.is_some() {
        return;
    }
    let value = |field| setting(cx.object, field, objects);
    directory(
        value("nodePlugin.kubeletDirPath").as_str().unwrap_or_default(),
        "spec.nodePlugin.kubeletDirPath",
        objects,
        findings,
    );
    let labels = value("nodePlugin.topology.domainLabels");
    let labels = labels.as_array().into_iter().flatten().filter_map(Value::as_str);
    domain_labels(&cx.meta.name, labels, "spec.nodePlugin.topology.domainLabels", objects, findings);
    if value("enableFencing") == true && value("deployCsiAddons") != true {
        let message = fix(
            "without CSI-Addons, a Node that has been fenced stays so",
            "set deployCsiAddons, and install its controller",
        );
        findings.add(&UNFIT, "spec.enableFencing", message);
    }
    if value("controllerPlugin.hostNetwork") == true && value("liveness.metricsPort").is_number() {
        let message = fix(
            "on the host's network, both plugins want the port of liveness, and one of them crashes",
            "turn one of the two off",
        );
        findings.add(&UNFIT, "spec.controllerPlugin.hostNetwork", message);
    }
}

pub fn of_settings(cx: &RuleContext<'_, ConfigMap>, findings: &mut Findings) {
    let (data, objects) = (&cx.spec.data, &cx.facts.objects);
    if cx.meta.name != operator_settings::NAME || !runs_drivers(&cx.meta.namespace, data, objects) {
        return;
    }
    directory(given(data, "ROOK_CSI_KUBELET_DIR_PATH"), "data.ROOK_CSI_KUBELET_DIR_PATH", objects, findings);
    if go_bool(given(data, "CSI_ENABLE_TOPOLOGY")) == Some(true) {
        let (driver, labels) =
            (format!("{}.rbd.csi.ceph.com", cx.meta.namespace), given(data, "CSI_TOPOLOGY_DOMAIN_LABELS"));
        domain_labels(
            &driver,
            labels.split_terminator(','),
            "data.CSI_TOPOLOGY_DOMAIN_LABELS",
            objects,
            findings,
        );
    }
    if go_bool(given(data, "CSI_ENABLE_HOST_NETWORK")) == Some(false) {
        let message =
            fix("off the host's network, mounted volumes hang once the plugin's pod restarts", "turn it on");
        findings.add(&UNFIT, "data.CSI_ENABLE_HOST_NETWORK", message);
    }
}

fn domain_labels<'a>(
    driver: &str,
    labels: impl Iterator<Item = &'a str>,
    field: &str,
    objects: &Snapshot,
    findings: &mut Findings,
) {
    let is_rbd = Provisioner::of(driver) == Some(Provisioner::Rbd);
    let Some(plugin) = is_rbd.then(|| placement_of(driver, objects)).flatten() else { return };
    let plugin = Reach::of([&plugin]);
    for label in labels.take(20) {
        let lacking = objects
            .all(&NODES)
            .iter()
            .filter(|it| it.meta.label(label).is_none() && plugin.admits(it))
            .count();
        if lacking > 0 {
            let problem = format!(
                "the plugin does not start on {} without the label {}",
                count(lacking as u64, "Node"),
                quote(label)
            );
            findings.add(&UNFIT, field, fix(problem, "label every Node that it runs on"));
        }
    }
}

fn directory(written: &str, field: &str, objects: &Snapshot, findings: &mut Findings) {
    let nodes = objects.all(&NODES);
    let real = match nodes.iter().next() {
        _ if nodes.index_keys(KUBELET).any(|version| version.ends_with("+k0s")) => "/var/lib/k0s/kubelet",
        Some(node) if node.meta.label("microk8s.io/cluster").is_some() => {
            "/var/snap/microk8s/common/var/lib/kubelet"
        }
        _ => return,
    };
    if ["", USUAL_DIRECTORY].contains(&written.trim_end_matches('/')) {
        let message = fix(
            format!("this distribution's kubelets are not in {USUAL_DIRECTORY}, unless you moved them"),
            format!("use {real}"),
        );
        findings.add(&UNFIT, field, message);
    }
}

pub fn of_class(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let (class, objects) = (cx.spec, &cx.facts.objects);
    let is_rooks = class.served_by().is_some_and(|it| it.bare_name() != class.provisioner);
    let Some(cluster) = lookup::cluster_in(class.get("clusterID"), objects).filter(|_| is_rooks) else {
        return;
    };
    let (settings, driver) = (rooks_settings(objects), driver_named(&class.provisioner, objects));
    let (switch, by_default) = match class.served_by() {
        Some(Provisioner::Rbd) => ("ROOK_CSI_ENABLE_RBD", true),
        Some(Provisioner::CephFs) => ("ROOK_CSI_ENABLE_CEPHFS", true),
        Some(Provisioner::Nfs) => ("ROOK_CSI_ENABLE_NFS", false),
        _ => return,
    };
    let written = settings.as_ref().filter(|_| driver.is_none()).map(|it| given(it, switch));
    if written.is_some_and(|it| !go_bool(it).unwrap_or(by_default)) {
        let message = fix(
            "Rook's operator has this driver turned off",
            format!("set {switch}, or the chart's value for it"),
        );
        findings.add(&UNFIT, "provisioner", message.given(written));
    } else if class.served_by() == Some(Provisioner::CephFs) && class.get("mounter") != "fuse" {
        let of_rook = settings.map(|it| given(&it, "CSI_CEPHFS_KERNEL_MOUNT_OPTIONS").to_owned());
        let of_driver = driver.map(|it| setting(&it, "kernelMountOptions", objects).to_string());
        if let Some(options) = of_rook.into_iter().chain(of_driver).reduce(|one, other| one + &other) {
            messenger_mode(
                cluster,
                options + class.get("kernelMountOptions") + &class.mount_options.concat(),
                objects,
                findings,
            );
        }
    }
}

/// Rook tells RBD how to reach monitors that speak only the second protocol, and CephFS only in part.
fn messenger_mode(cluster: &Stored, options: String, objects: &Snapshot, findings: &mut Findings) {
    let is_on = |field| cluster.value(&format!("spec.network.connections.{field}")) == true;
    let mode = match RookVersion::running(&cluster.meta.namespace, objects) {
        rook if is_on("encryption.enabled") => rook.filter(|it| it.0 < 18).map(|_| "secure"),
        _ => (is_on("requireMsgr2") || is_on("compression.enabled")).then_some("prefer-crc"),
    };
    let options = options + &cluster.text("spec.csi.cephfs.kernelMountOptions");
    if let Some(mode) = mode.filter(|_| !options.contains("ms_mode") && !lookup::is_external(cluster)) {
        let help = format!("add ms_mode={mode} here, or to the CephCluster's csi.cephfs.kernelMountOptions");
        findings.add(
            &UNFIT,
            "mountOptions",
            fix("the monitors speak only msgr2, which the kernel's client is not told", help)
                .given([options]),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        kinds::volumes::{CONFIG_MAP_POLICY, driver},
        testing::{Fixture, rook::nodes, volumes::*},
    };

    #[test]
    fn a_plugin_has_what_its_topology_and_its_fencing_need() {
        let domain = |label| format!("spec: {{nodePlugin: {{topology: {{domainLabels: [{label}]}}}}}}");
        let driver = Sample { policy: &driver::POLICY, sound: "metadata: {name: rook.rbd.csi.ceph.com}" };
        for (spec, expected) in [
            (&*domain("kubernetes.io/hostname"), ""),
            (&domain("zone"), "warn driver-plugin spec.nodePlugin.topology.domainLabels"),
            ("spec: {enableFencing: true, deployCsiAddons: true}", ""),
            ("spec: {enableFencing: true}", "warn driver-plugin spec.enableFencing"),
        ] {
            let fixture = Fixture::offline().with(&NODES, nodes(2)).with(&WHOLE_DRIVERS, [driver.with(spec)]);
            driver.creates(&fixture, &[(spec, expected)]);
        }
        let settings = Sample {
            policy: &CONFIG_MAP_POLICY,
            sound: "metadata: {namespace: rook, name: rook-ceph-operator-config}, data: {CSI_TOPOLOGY_DOMAIN_LABELS: zone}",
        };
        let fixture = Fixture::offline()
            .with(&NODES, nodes(2))
            .with(&OPERATORS, RookVersion(17, 0).operator("rook"))
            .with(&ALL_OPERATOR_SETTINGS, [settings.with("")]);
        let lacking = "warn driver-plugin data.CSI_TOPOLOGY_DOMAIN_LABELS";
        settings.creates(&fixture, &[("", ""), ("data: {CSI_ENABLE_TOPOLOGY: 'true'}", lacking)]);
    }
}
