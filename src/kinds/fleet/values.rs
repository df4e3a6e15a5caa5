//! From the plugin to Helm values.

use serde_json::{Map, Value, json, value::RawValue};

use super::{
    api::{Daemons, Layers, Override, Plugin, Storage},
    flux::ROOK_NAMESPACE,
};
use crate::{kinds::chart::CLUSTER_SPEC, object::raw};

pub const PLACEMENT_FIELDS: [&str; 5] =
    ["nodeAffinity", "podAffinity", "podAntiAffinity", "tolerations", "topologySpreadConstraints"];

/// Each override gets a copy of the Fleet's values, in a review as in a plan.
const MOST_BYTES: usize = 8 << 20;

pub fn are_too_large(plugin: &Plugin) -> bool {
    let copies = plugin.overrides.as_ref().map_or(0, |overrides| overrides.len());
    copies > 0 && copies.saturating_mul(cluster(plugin.layers()).get().len()) > MOST_BYTES
}

/// The values of the operator's release.
pub fn operator(layers: Layers<'_>) -> Option<Box<RawValue>> {
    let own = layers.member.and_then(|(_, own)| own.extra_args.as_deref());
    let extras = layers.plugin.extra_args.as_deref().into_iter().chain(own);
    extras.map(RawValue::to_owned).reduce(|below, extra| raw::overlay(&below, &extra))
}

/// The values of the cluster release.
pub fn cluster(Layers { plugin, member }: Layers<'_>) -> Box<RawValue> {
    let storage = plugin.storage.as_ref().map_or_else(|| raw::of(&json!({})), cluster_spec);
    let member = member.map(|(_, own)| own);
    let disks = member.and_then(own_disks);
    let layers =
        [plugin.extra_args.as_deref(), disks.as_deref(), member.and_then(|own| own.extra_args.as_deref())];
    let layers = layers.into_iter().flatten().filter(|layer| raw::is_object(layer));
    let values =
        layers.fold(raw::nested(&[CLUSTER_SPEC], &storage), |below, layer| raw::overlay(&below, layer));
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

fn own_disks(own: &Override) -> Option<Box<RawValue>> {
    let mut storage =
        json!({"nodes": own.nodes, "devices": own.devices, "useAllNodes": own.nodes.as_ref().map(|_| false)});
    drop_unset(&mut storage, 0);
    (storage != json!({})).then(|| raw::nested(&[CLUSTER_SPEC, "storage"], &raw::of(&storage)))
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
        let plugin: super::super::api::Plugin = serde_json::from_str(&plugin.to_string()).unwrap();
        json!(cluster(plugin.layers_for("a")))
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

    #[test]
    fn a_members_own_values_win_over_all_of_the_fleets() {
        let extra = json!({"toolbox": {"enabled": true}, "cephClusterSpec": {"storage": {"useAllNodes": true, "devices": [{"name": "sdb"}]}}});
        let own =
            json!({"nodes": [{"name": "n"}], "devices": [{"name": "vdb"}], "extraArgs": {"toolbox": null}});
        let storage = json!({"useAllNodes": false, "nodes": own["nodes"], "devices": own["devices"]});
        assert_eq!(
            values_of(
                json!({"storage": {}, "extraArgs": extra, "overrides": {"a": own, "b": {"nodes": []}}})
            ),
            json!({"toolbox": null, "cephClusterSpec": {"storage": storage}})
        );
    }
}
