//! From the plugin to Helm values.

use serde_json::{Map, Value, json, value::RawValue};

use super::{
    api::{Daemons, Plugin, Storage},
    flux::ROOK_NAMESPACE,
};
use crate::{kinds::rook::chart::CLUSTER_SPEC, object::raw};

pub const PLACEMENT_FIELDS: [&str; 5] =
    ["nodeAffinity", "podAffinity", "podAntiAffinity", "tolerations", "topologySpreadConstraints"];

/// The values of the cluster release. Those of the operator's are `extraArgs` alone.
pub fn cluster(plugin: &Plugin) -> Box<RawValue> {
    let own = plugin.storage.as_ref().map_or_else(|| raw::of(&json!({})), cluster_spec);
    let extra = plugin.extra_args.iter().filter(|extra| raw::is_object(extra));
    let values = extra.fold(raw::nested(&[CLUSTER_SPEC], &own), |own, extra| raw::overlay(&own, extra));
    if !has_entries(raw::get(&values, &[CLUSTER_SPEC, "storage", "nodes"])) {
        return values;
    }
    // The chart's default is true, with which Rook ignores the list and takes every node.
    raw::overlay(&raw::nested(&[CLUSTER_SPEC, "storage", "useAllNodes"], RawValue::FALSE), &values)
}

/// What the driver chart must be told to work with Rook. The cluster chart's StorageClasses expect
/// drivers named after the operator's namespace, and the operator chart supplies the images.
pub fn csi_drivers() -> Value {
    let driver = |(kind, enabled)| {
        (kind, json!({"name": format!("{ROOK_NAMESPACE}.{kind}.csi.ceph.com"), "enabled": enabled}))
    };
    let drivers = [("rbd", true), ("cephfs", true), ("nfs", false), ("nvmeof", false)].map(driver);
    let priority = |scope| json!({"priorityClassName": format!("system-{scope}-critical")});
    let defaults = json!({
        "imageSet": {"name": "rook-csi-operator-image-set-configmap"},
        "nodePlugin": priority("node"),
        "controllerPlugin": priority("cluster"),
    });
    json!({
        "drivers": Value::from_iter(drivers),
        "operatorConfig": {"namespace": ROOK_NAMESPACE, "driverSpecDefaults": defaults},
    })
}

pub fn has_entries(list: Option<&RawValue>) -> bool {
    list.and_then(raw::entries).is_some_and(|list| !list.is_empty())
}

fn cluster_spec(storage: &Storage) -> Box<RawValue> {
    let daemons = [("mon", &storage.monitor), ("mgr", &storage.manager)];
    let both = |field: fn(&Daemons) -> Value| {
        Value::from_iter(daemons.map(|(name, daemons)| (name, daemons.as_ref().map_or(Value::Null, field))))
    };
    let count = |daemons: &Option<Daemons>| json!({"count": daemons.as_ref().and_then(|d| d.count)});
    let mut spec = Value::from_iter([
        ("dataDirHostPath", json!(storage.data_dir_host_path)),
        ("mon", count(&storage.monitor)),
        ("mgr", count(&storage.manager)),
        ("labels", both(|daemons| json!(daemons.labels))),
        ("annotations", both(|daemons| json!(daemons.annotations))),
        ("storage", json!(storage.storage)),
    ]);
    drop_unset(&mut spec, 2);
    let mut spec = raw::of(&spec);
    for (name, daemons) in daemons {
        for (field, value) in daemons.iter().flat_map(|daemons| &daemons.placement).flatten() {
            if PLACEMENT_FIELDS.contains(&field.as_str()) && !raw::is_null(value) {
                spec = raw::overlay(
                    &spec,
                    &raw::nested(&["placement", name, field], &raw::without_nulls(value)),
                );
            }
        }
    }
    spec
}

/// Drops nulls, and empty objects in the top `levels`.
fn drop_unset(value: &mut Value, levels: u8) {
    match value {
        Value::Object(fields) => fields.retain(|_, field| {
            drop_unset(field, levels.saturating_sub(1));
            !(field.is_null() || (levels > 0 && field.as_object().is_some_and(Map::is_empty)))
        }),
        Value::Array(entries) => entries.retain_mut(|entry| {
            drop_unset(entry, 0);
            !entry.is_null()
        }),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values_of(plugin: Value) -> Value {
        json!(cluster(&serde_json::from_str(&plugin.to_string()).unwrap()))
    }

    #[test]
    fn what_is_unset_gives_no_value() {
        let storage = json!({"monitor": {"labels": null, "placement": {}}, "manager": null, "storage": {}});
        assert_eq!(values_of(json!({"storage": storage})), json!({"cephClusterSpec": {}}));
    }

    #[test]
    fn use_all_nodes_false_is_spelt_out() {
        let nodes = json!([{"name": "a"}]);
        let expected = json!({"cephClusterSpec": {"storage": {"useAllNodes": false, "nodes": nodes}}});
        for plugin in [
            json!({"storage": {"storage": {"useAllNodes": false, "nodes": nodes}}}),
            json!({"storage": {"storage": {"nodes": [{"name": "a", "unknown": 1}, null]}}}),
            json!({"storage": {}, "extraArgs": {"cephClusterSpec": {"storage": {"nodes": nodes}}}}),
        ] {
            assert_eq!(values_of(plugin), expected);
        }
    }

    #[test]
    fn extra_args_merge_at_every_depth_and_keep_their_nulls() {
        let storage = json!({
            "monitor": {"count": 3, "labels": {"a": "1", "b": "2"}},
            "storage": {"nodes": [{"name": "n"}], "devices": [{"name": "sdb"}]},
        });
        let extra = json!({
            "mon": null,
            "labels": {"mon": {"b": "3"}},
            "storage": {"deviceFilter": "^sd", "devices": []},
        });
        let expected = json!({
            "mon": null,
            "labels": {"mon": {"a": "1", "b": "3"}},
            "storage": {"useAllNodes": false, "nodes": [{"name": "n"}], "deviceFilter": "^sd", "devices": []},
        });
        assert_eq!(
            values_of(json!({"storage": storage, "extraArgs": {"cephClusterSpec": extra, "toolbox": null}})),
            json!({"cephClusterSpec": expected, "toolbox": null})
        );
    }

    #[test]
    fn an_empty_selector_still_selects_everything() {
        let placement = json!({"topologySpreadConstraints": [{"labelSelector": {}}]});
        let values = values_of(json!({"storage": {"manager": {"placement": placement}}}));
        assert_eq!(values[CLUSTER_SPEC]["placement"], json!({"mgr": placement}));
    }
}
