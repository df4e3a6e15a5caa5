//! The objects that make up a cluster's monitors.
//!
//! Keyrings, claims and the monitors' Services have no owner reference: a store is of no use
//! without its keys, or at another address.

pub mod job;
pub mod keyring;
pub mod pod;

use std::net::{IpAddr, SocketAddr};

use serde_json::{Value, json};

use super::{
    api::{MON, MON_CLUSTER, V1_PORT, V2_PORT},
    names::{self, ADDRESS_ANNOTATION, CLUSTER_LABEL, FSID_ANNOTATION, ID_LABEL, MONITOR_LABEL},
    quorum::majority,
    selector::Selector,
    site::{Declared, Monitor, Site},
};
use crate::{
    object::{Keep, Meta, Resource, Source},
    reconcile::{Anchor, Child, Note},
};

const OURS: &str = "stowgate.dev/owner-kind in (CephCluster,CephMonCluster,CephMon)";

const fn ours(resource: &'static Resource) -> Source {
    Source::all(resource).with_labels(OURS)
}

pub static SECRETS: Source = ours(&Resource::built_in("", "v1", "Secret", "secrets")).keeping(Keep::Metadata);
pub static CONFIG_MAPS: Source = ours(&Resource::built_in("", "v1", "ConfigMap", "configmaps"));
pub static SERVICES: Source = ours(&Resource::built_in("", "v1", "Service", "services"));
pub static CLAIMS: Source =
    ours(&Resource::built_in("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims"))
        .keeping(Keep::Only(&["spec.volumeName"]));
pub static PODS: Source = ours(&Resource::built_in("", "v1", "Pod", "pods")).keeping(Keep::Only(&["status"]));
pub static JOBS: Source =
    ours(&Resource::built_in("batch", "v1", "Job", "jobs")).keeping(Keep::Only(&["status.conditions"]));
pub static BUDGETS: Source =
    ours(&Resource::built_in("policy", "v1", "PodDisruptionBudget", "poddisruptionbudgets"));

pub static ANCHOR: Anchor = Anchor { owner: &MON, source: &CONFIG_MAPS, name: names::anchor };

/// Selects the pods of all of a cluster's monitors.
pub fn all_pods(cluster: &str) -> Value {
    json!({CLUSTER_LABEL: cluster, MONITOR_LABEL: ""})
}

fn one_pod(site: &Site<'_>, id: &str) -> Value {
    json!({CLUSTER_LABEL: site.cluster.name, MONITOR_LABEL: "", ID_LABEL: id})
}

fn labels(site: &Site<'_>, id: &str) -> Value {
    json!({CLUSTER_LABEL: site.cluster.name, ID_LABEL: id})
}

pub fn ports() -> Value {
    json!([{"name": "ceph-mon", "port": V1_PORT}, {"name": "ceph-mon-v2", "port": V2_PORT}])
}

/// Asks for the recorded address, should it have to be made again.
pub fn service(site: &Site<'_>, monitor: &Monitor<'_>) -> Child {
    let body = json!({
        "metadata": {"labels": labels(site, &monitor.id)},
        "spec": {
            "clusterIP": monitor.seat.map(|seat| seat.address),
            "selector": one_pod(site, &monitor.id),
            // Readiness needs a quorum, and a quorum needs traffic.
            "publishNotReadyAddresses": true,
            "ports": ports(),
        },
    });
    Child::new(&SERVICES, site.key(names::service(&site.cluster.name, &monitor.id)), without_nulls(body))
}

pub fn claim(site: &Site<'_>, declared: &Declared<'_>, address: IpAddr) -> Result<Child, Note> {
    let spec = &declared.spec;
    let selector = Selector::parse(&spec.pv_selector_string).map_err(|problem| {
        Note::invalid_spec(format!("mon.{}: spec.pvSelectorString: {problem}", spec.id))
    })?;
    // A selector picks a volume that was prepared for upstream's fixed class and token size.
    let (class, size) = if selector.is_some() { (Some("local-storage"), "100k") } else { (None, "1Gi") };
    let body = json!({
        "metadata": {
            "labels": labels(site, &spec.id),
            "annotations": {FSID_ANNOTATION: site.fsid(), ADDRESS_ANNOTATION: address},
        },
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "volumeMode": "Filesystem",
            "storageClassName": spec.storage.storage_class_name.as_deref().or(class),
            "selector": selector.map(|selector| selector.to_json()),
            "resources": {"requests": {"storage": if spec.storage.size.is_empty() { size } else { &spec.storage.size }}},
        },
    });
    Ok(Child::new(&CLAIMS, site.key(&declared.object.meta.name), without_nulls(body)))
}

/// Pods read it when a container starts, so a change restarts none of them.
pub fn monmap(site: &Site<'_>, parent: &Meta, epoch: i64) -> Child {
    let entry = |monitor: &Monitor<'_>| {
        Some(json!({"id": monitor.id, "ip": monitor.seat?.address, "port": V1_PORT.to_string()}))
    };
    let line = |monitor: &Monitor<'_>| Some(format!("{} {}\n", monitor.id, addresses(monitor)?));
    let body = json!({
        "metadata": {"labels": {CLUSTER_LABEL: site.cluster.name}},
        "data": {
            "jsonMonMap": json!({"startEpoch": epoch, "monMap": Value::from_iter(site.members().filter_map(entry))}).to_string(),
            "members": site.seated().filter_map(line).collect::<String>(),
            "monHost": mon_host(site.seated()),
            "founder": site.founder.as_deref().unwrap_or_default(),
        },
    });
    Child::new(&CONFIG_MAPS, site.key(names::monmap(&site.cluster.name)), body)
        .controlled_by(&MON_CLUSTER, parent)
}

/// A number and not a share, which is all that Kubernetes takes for pods without a scalable owner.
pub fn budget(site: &Site<'_>, parent: &Meta) -> Child {
    let body = json!({
        "metadata": {"labels": {CLUSTER_LABEL: site.cluster.name}},
        "spec": {"minAvailable": majority(site.tally().seats), "selector": {"matchLabels": all_pods(&site.cluster.name)}},
    });
    Child::new(&BUDGETS, site.key(names::headless_service(&site.cluster.name)), body)
        .controlled_by(&MON_CLUSTER, parent)
}

fn mon_host<'a>(monitors: impl Iterator<Item = &'a Monitor<'a>>) -> String {
    monitors.filter_map(addresses).collect::<Vec<_>>().join(",")
}

fn addresses(monitor: &Monitor<'_>) -> Option<String> {
    let address = monitor.seat?.address;
    Some(format!("[v2:{},v1:{}]", SocketAddr::new(address, V2_PORT), SocketAddr::new(address, V1_PORT)))
}

fn without_nulls(body: Value) -> Value {
    let mut pruned = json!({});
    json_patch::merge(&mut pruned, &body);
    pruned
}
