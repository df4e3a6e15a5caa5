//! Fleets and their surroundings, for the unit tests.

use serde_json::{Value, json};

use crate::kinds::fleet::stage::{FLEET_LABEL, PLUGIN_LABEL, Stage};

/// A `storage` that takes one disk of every node.
pub fn disks() -> Value {
    json!({"storage": {"devices": [{"name": "sdb"}]}})
}

/// The Fleet `n/f`, with storage.
pub fn fleet(members: &[&str]) -> Value {
    let clusters: Vec<_> =
        members.iter().map(|name| json!({"kind": "AttachedCluster", "name": name})).collect();
    json!({
        "metadata": {"namespace": "n", "name": "f", "uid": "f", "creationTimestamp": "2026-01-02T00:00:00Z"},
        "spec": {"clusters": clusters, "plugin": {"distributedStorage": {"storage": disks()}}},
    })
}

/// A Fleet of the one member `a`.
pub fn with_plugin(plugin: Value) -> Value {
    let mut fleet = fleet(&["a"]);
    fleet["spec"]["plugin"]["distributedStorage"] = plugin;
    fleet
}

pub fn with_chart(chart: Value) -> Value {
    with_plugin(json!({"storage": disks(), "chart": chart}))
}

pub fn older_fleet(members: &[&str]) -> Value {
    patched(fleet(members), json!({"metadata": {"name": "old", "creationTimestamp": "2026-01-01T00:00:00Z"}}))
}

pub fn patched(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

pub fn consenting(fleet: Value, members: &str) -> Value {
    patched(fleet, json!({"metadata": {"annotations": {"stowgate.dev/uninstall": members}}}))
}

pub fn deleting(object: Value) -> Value {
    patched(object, json!({"metadata": {"deletionTimestamp": "2026-01-03T00:00:00Z"}}))
}

pub fn attached(name: &str) -> Value {
    json!({"metadata": {"namespace": "n", "name": name}, "spec": {"kubeconfig": {"name": name}}})
}

/// A ready release of the Fleet `n/f`. It also serves as the repository of that name.
pub fn release(stage: Stage, member: &str, version: &str) -> Value {
    let labels = json!({
        FLEET_LABEL: "f",
        PLUGIN_LABEL: stage.plugin(),
        "stowgate.dev/owner": "n.f",
        "stowgate.dev/owner-kind": "Fleet",
    });
    json!({
        "metadata": {"namespace": "n", "name": stage.key("n", member).name, "generation": 1, "labels": labels},
        "spec": {"chart": {"spec": {"chart": stage.default_chart(), "version": version}}, "kubeConfig": {"secretRef": {"name": member}}},
        "status": {"observedGeneration": 1, "conditions": [{"type": "Ready", "status": "True"}]},
    })
}
