//! The objects that make up a cluster's monitors.
//!
//! Keyrings, claims and the monitors' Services have no owner reference: a store is of no use
//! without its keys, or at another address.

pub mod job;
pub mod pod;

use std::net::{IpAddr, SocketAddr};

use serde_json::{Value, json};

use super::{
    api::{DEFAULT_REGISTRY, MON_CLUSTER, V1_PORT, V2_PORT},
    names::{
        self, ADDRESS_ANNOTATION, CLUSTER_LABEL, FSID_ANNOTATION, ID_LABEL, MONITOR_LABEL, TAG_ANNOTATION,
    },
    observed::{Declared, Monitor, Observed},
    quorum::majority,
    sources::{BUDGETS, CLAIMS, CONFIG_MAPS, SERVICES},
};
use crate::{
    object::Meta,
    reconcile::{Child, Reason},
    syntax::selector::Selector,
};

/// Selects the pods of all of a cluster's monitors.
pub fn all_pods(cluster: &str) -> Value {
    json!({CLUSTER_LABEL: cluster, MONITOR_LABEL: ""})
}

fn one_pod(observed: &Observed<'_>, id: &str) -> Value {
    json!({CLUSTER_LABEL: observed.cluster.name, MONITOR_LABEL: "", ID_LABEL: id})
}

fn labels(observed: &Observed<'_>, id: &str) -> Value {
    json!({CLUSTER_LABEL: observed.cluster.name, ID_LABEL: id})
}

pub fn ports() -> Value {
    json!([{"name": "ceph-mon", "port": V1_PORT}, {"name": "ceph-mon-v2", "port": V2_PORT}])
}

/// Asks for the recorded address, should it have to be made again.
pub fn service(observed: &Observed<'_>, monitor: &Monitor<'_>) -> Child {
    let body = json!({
        "metadata": {"labels": labels(observed, &monitor.id)},
        "spec": {
            "clusterIP": monitor.member.map(|member| member.address),
            "selector": one_pod(observed, &monitor.id),
            // Readiness needs a quorum, and a quorum needs traffic.
            "publishNotReadyAddresses": true,
            "ports": ports(),
        },
    });
    Child::new(
        &SERVICES,
        observed.key(names::service(&observed.cluster.name, &monitor.id)),
        without_nulls(body),
    )
}

pub fn claim(observed: &Observed<'_>, declared: &Declared<'_>, address: IpAddr) -> Result<Child, Reason> {
    let spec = &declared.spec;
    let selector = Selector::parse(&spec.pv_selector_string).map_err(|problem| {
        Reason::invalid_spec(format!("mon.{}: spec.pvSelectorString: {problem}", spec.id))
    })?;
    let image = observed.spec.as_ref().map(|cluster| cluster.mon_image.or_default());
    let tag = image.filter(|image| image.registry == DEFAULT_REGISTRY).map(|image| image.tag);
    // A selector picks a volume that was prepared for upstream's fixed class and token size.
    let (class, size) = if selector.is_some() { (Some("local-storage"), "100k") } else { (None, "1Gi") };
    let body = json!({
        "metadata": {
            "labels": labels(observed, &spec.id),
            "annotations": {FSID_ANNOTATION: observed.fsid(), ADDRESS_ANNOTATION: address, TAG_ANNOTATION: tag},
        },
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "volumeMode": "Filesystem",
            "storageClassName": spec.storage.storage_class_name.as_deref().or(class),
            "selector": selector.map(|selector| selector.to_json()),
            "resources": {"requests": {"storage": if spec.storage.size.is_empty() { size } else { &spec.storage.size }}},
        },
    });
    Ok(Child::new(&CLAIMS, observed.key(&declared.object.meta.name), without_nulls(body)))
}

/// Pods read it when a container starts, so a change restarts none of them.
pub fn monmap(observed: &Observed<'_>, parent: &Meta, epoch: i64) -> Child {
    let entry = |monitor: &Monitor<'_>| {
        Some(json!({"id": monitor.id, "ip": monitor.member?.address, "port": V1_PORT.to_string()}))
    };
    let line = |monitor: &Monitor<'_>| Some(format!("{} {}\n", monitor.id, addresses(monitor)?));
    let body = json!({
        "metadata": {"labels": {CLUSTER_LABEL: observed.cluster.name}},
        "data": {
            "jsonMonMap": json!({"startEpoch": epoch, "monMap": Value::from_iter(observed.members().filter_map(entry))}).to_string(),
            "members": observed.in_roster().filter_map(line).collect::<String>(),
            "monHost": mon_host(observed.in_roster()),
            "founder": observed.founder.as_deref().unwrap_or_default(),
        },
    });
    Child::new(&CONFIG_MAPS, observed.key(names::monmap(&observed.cluster.name)), body)
        .controlled_by(&MON_CLUSTER, parent)
}

/// A number and not a share, which is all that Kubernetes takes for pods without a scalable owner.
pub fn budget(observed: &Observed<'_>, parent: &Meta) -> Child {
    let body = json!({
        "metadata": {"labels": {CLUSTER_LABEL: observed.cluster.name}},
        "spec": {"minAvailable": majority(observed.tally().in_roster), "selector": {"matchLabels": all_pods(&observed.cluster.name)}},
    });
    Child::new(&BUDGETS, observed.key(names::headless_service(&observed.cluster.name)), body)
        .controlled_by(&MON_CLUSTER, parent)
}

fn mon_host<'a>(monitors: impl Iterator<Item = &'a Monitor<'a>>) -> String {
    monitors.filter_map(addresses).collect::<Vec<_>>().join(",")
}

fn addresses(monitor: &Monitor<'_>) -> Option<String> {
    let address = monitor.member?.address;
    Some(format!("[v2:{},v1:{}]", SocketAddr::new(address, V2_PORT), SocketAddr::new(address, V1_PORT)))
}

fn without_nulls(body: Value) -> Value {
    let mut pruned = json!({});
    json_patch::merge(&mut pruned, &body);
    pruned
}
