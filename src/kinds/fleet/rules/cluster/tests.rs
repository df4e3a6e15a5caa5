use serde_json::{Value, json};

use crate::{
    kinds::fleet::{POLICY, api::FLEET},
    testing::{Fixture, fleet::*},
};

/// A Fleet with this `storage`, and this `cephClusterSpec` in its `extraArgs` unless it is null. Where neither
/// selects disks, it takes those of `disks`.
fn configured(mut storage: Value, spec: Value) -> Value {
    if storage.get("storage").or(spec.get("storage")).is_none() {
        json_patch::merge(&mut storage, &disks());
    }
    let extra = (!spec.is_null()).then(|| json!({"cephClusterSpec": spec}));
    with_plugin(json!({"storage": storage, "extraArgs": extra}))
}

fn short(findings: String) -> String {
    findings.replace("spec.plugin.distributedStorage.", "").replace("extraArgs.cephClusterSpec", "EXTRA")
}

#[test]
fn the_fields_of_storage_are_judged() {
    let node = json!({"name": "a", "devices": [{"name": "sdb"}]});
    for (storage, expected) in [
        (json!({}), ""),
        (
            json!({"dataDirHostPath": "/var/lib/my rook"}),
            "deny cluster-data-dir-format storage.dataDirHostPath",
        ),
        (json!({"dataDirHostPath": "/etc/ceph/"}), "deny data-dir-reserved storage.dataDirHostPath"),
        (
            json!({"monitor": {"count": 4}, "manager": {"count": 2}}),
            "warn mon-count-even storage.monitor.count",
        ),
        (
            json!({"monitor": {"labels": {"a b": "c"}}}),
            "deny cluster-daemon-metadata storage.monitor.labels[a b]",
        ),
        (
            json!({"manager": {"labels": {"a": "b c"}}}),
            "deny cluster-daemon-metadata storage.manager.labels.a",
        ),
        (json!({"manager": {"annotations": {"Example.com/a": "b c"}}}), ""),
        (
            json!({"manager": {"annotations": {"/": ""}}}),
            "deny cluster-daemon-metadata storage.manager.annotations[/]",
        ),
        (
            json!({"monitor": {"placement": {"tolerations": [{}]}}}),
            "deny placement-toleration storage.monitor.placement.tolerations[0].operator",
        ),
        (
            json!({"monitor": {"placement": {"tolerations": 1}}}),
            "deny field-type storage.monitor.placement.tolerations",
        ),
        (
            json!({"monitor": {"placement": {"nodeSelector": {}}}}),
            "warn fleet-unknown-key storage.monitor.placement.nodeSelector",
        ),
        (json!({"storage": {"nodes": [node]}}), ""),
        (
            json!({"storage": {"nodes": [node], "useAllNodes": true}}),
            "deny storage-nodes-ignored storage.storage.nodes",
        ),
        (json!({"storage": {"useAllNodes": false}}), "warn storage-no-nodes storage.storage"),
        (
            json!({"storage": {"nodes": [node, {"name": "b"}]}}),
            "warn fleet-node-all-devices storage.storage.nodes[1]",
        ),
        (
            json!({"storage": {"nodes": [{"name": "b", "deviceFilter": "^sd"}], "devices": [{"name": "sdb"}]}}),
            "warn fleet-unknown-key storage.storage.nodes[0].deviceFilter",
        ),
    ] {
        let found = Fixture::offline().create(&POLICY, configured(storage.clone(), Value::Null));
        assert_eq!(short(found), expected, "{storage}");
    }
}

#[test]
fn extra_args_can_break_or_mend_any_of_them() {
    let nodes = json!({"storage": {"nodes": [{"name": "a"}]}});
    let bad_toleration = json!({"monitor": {"placement": {"tolerations": [{}]}}});
    for (storage, spec, expected) in [
        (json!({"dataDirHostPath": "/rook"}), json!({"dataDirHostPath": "/data"}), ""),
        (json!({}), json!({"dataDirHostPath": "data"}), "deny cluster-data-dir-format EXTRA.dataDirHostPath"),
        (json!({}), json!({"mon": {"count": 2}}), "warn mon-count-even EXTRA.mon.count"),
        (json!({}), json!({"mon": {"count": 11}}), "deny cluster-daemon-count EXTRA.mon.count"),
        (json!({}), json!({"mgr": {"count": "2"}}), "deny field-type EXTRA.mgr.count"),
        (json!({}), json!({"labels": {"osd": {"a": true}}}), "deny field-type EXTRA.labels.osd.a"),
        (json!({}), json!([]), "deny field-type EXTRA"),
        (json!({}), json!({"mon": []}), "deny field-type EXTRA.mon"),
        (json!({"monitor": {"labels": {"a b": ""}}}), json!({"labels": {"mon": {"a b": null}}}), ""),
        (bad_toleration.clone(), json!({"placement": {"mon": {"tolerations": null}}}), ""),
        (
            bad_toleration,
            json!({"placement": {"mon": {"podAffinity": {}}}}),
            "deny placement-toleration storage.monitor.placement.tolerations[0].operator",
        ),
        (nodes.clone(), json!({"storage": {"deviceFilter": "^sd"}}), ""),
        (
            nodes.clone(),
            json!({"storage": {"useAllNodes": true}}),
            "deny storage-nodes-ignored storage.storage.nodes",
        ),
        (json!({}), nodes, "warn fleet-node-all-devices EXTRA.storage.nodes[0]"),
        (
            json!({"storage": {"useAllNodes": false}}),
            json!({"storage": {"storageClassDeviceSets": [{"volumeClaimTemplates": [{"spec": {"volumeMode": "Block"}}]}]}}),
            "",
        ),
    ] {
        let found = Fixture::offline().create(&POLICY, configured(storage.clone(), spec.clone()));
        assert_eq!(short(found), expected, "{storage} under {spec}");
    }
    let found =
        Fixture::offline().create(&POLICY, with_plugin(json!({"storage": disks(), "extraArgs": "a=b"})));
    assert_eq!(short(found), "deny fleet-extra-args extraArgs");
}

#[test]
fn the_data_directory_in_effect_cannot_change() {
    let own = |directory| configured(json!({"dataDirHostPath": directory}), Value::Null);
    let extra = |directory| configured(json!({}), json!({"dataDirHostPath": directory}));
    let update = |old, new| short(Fixture::offline().update(&POLICY, old, new));
    assert_eq!(update(fleet(&["a"]), own("/var/lib/rook")), "");
    assert_eq!(update(own("/data"), extra("/data")), "");
    assert_eq!(update(fleet(&[]), own("/data")), "");
    assert_eq!(
        update(own("/data"), fleet(&["a"])),
        "deny cluster-data-dir-immutable storage.dataDirHostPath"
    );
    assert_eq!(
        update(own("/data"), extra("/other")),
        "deny cluster-data-dir-immutable EXTRA.dataDirHostPath"
    );
}

#[test]
fn a_list_that_drops_the_default_pool_is_denied() {
    let spec = json!({"replicated": {"size": 3}});
    let pools = |pools| with_plugin(json!({"storage": disks(), "extraArgs": {"cephBlockPools": pools}}));
    let update = |new| short(Fixture::offline().update(&POLICY, fleet(&["a"]), pools(new)));
    assert_eq!(
        update(json!([{"name": "fast", "spec": spec, "storageClass": {}}])),
        "deny chart-pool-removed extraArgs.cephBlockPools"
    );
    assert_eq!(
        update(
            json!([{"name": "fast", "spec": spec, "storageClass": {}}, {"name": "ceph-blockpool", "spec": spec, "storageClass": {}}])
        ),
        ""
    );
}

#[test]
fn beside_kurator_a_node_list_needs_extra_args() {
    let disks =
        json!({"storage": {"useAllNodes": false, "nodes": [{"name": "a", "devices": [{"name": "sdb"}]}]}});
    let create = |fleet| short(Fixture::cluster().beside_upstream(&FLEET).create(&POLICY, fleet));
    assert_eq!(
        create(configured(disks.clone(), Value::Null)),
        "warn fleet-kurator-all-nodes storage.storage.useAllNodes"
    );
    assert_eq!(create(configured(json!({}), disks)), "");
}

#[test]
fn a_listed_selection_may_not_come_to_take_every_disk() {
    let disks = |disks| configured(json!({"storage": disks}), Value::Null);
    let (a, b, sdb) = (json!({"name": "a"}), json!({"name": "b"}), json!([{"name": "sdb"}]));
    let listed = || disks(json!({"nodes": [a, b], "devices": sdb}));
    let widened = "deny storage-widened storage.storage";
    for (new, expected) in [
        (fleet(&["a"]), widened.to_owned()),
        (disks(json!({"devices": sdb})), widened.to_owned()),
        (
            disks(json!({"nodes": [a]})),
            format!(
                "{widened}\nwarn storage-dropped storage.storage.nodes\nwarn fleet-node-all-devices storage.storage.nodes[0]"
            ),
        ),
        (
            disks(json!({"nodes": [a], "devices": sdb})),
            "warn storage-dropped storage.storage.nodes".to_owned(),
        ),
        (configured(json!({}), json!({"storage": {"nodes": [b, a], "devices": sdb}})), String::new()),
    ] {
        assert_eq!(short(Fixture::offline().update(&POLICY, listed(), new.clone())), expected, "{new}");
    }
    assert_eq!(Fixture::offline().update(&POLICY, fleet(&["a"]), listed()), "");
}

#[test]
fn rooks_own_rules_hold_under_extra_args() {
    let extra = |extra| with_plugin(json!({"storage": disks(), "extraArgs": extra}));
    let coded = |chunks| {
        let spec = json!({"erasureCoded": {"dataChunks": chunks, "codingChunks": 1}});
        extra(json!({"cephBlockPools": [{"name": "cold", "spec": spec, "storageClass": {}}]}))
    };
    let update = |old, new| short(Fixture::offline().update(&POLICY, old, new));
    assert_eq!(
        update(coded(2), coded(4)),
        "deny pool-chunks-immutable extraArgs.cephBlockPools[0].spec.erasureCoded.dataChunks"
    );
    let armed = configured(json!({}), json!({"cleanupPolicy": {"confirmation": "yes-really-destroy-data"}}));
    assert_eq!(update(fleet(&["a"]), armed), "warn cluster-cleanup-armed EXTRA.cleanupPolicy.confirmation");
}

#[test]
fn a_waiver_under_a_former_id_holds_and_is_told_the_new_one() {
    let waiver = json!({"metadata": {"annotations": {"stowgate.dev/allow": "fleet-daemon-count"}}});
    let fleet = patched(configured(json!({}), json!({"mon": {"count": 11}})), waiver);
    assert_eq!(
        short(Fixture::offline().create(&POLICY, fleet)),
        "warn cluster-daemon-count EXTRA.mon.count\nwarn waiver-renamed metadata.annotations[stowgate.dev/allow]"
    );
}

#[test]
fn the_operators_own_values_are_not_misplaced() {
    let extra =
        json!({"resources": {}, "annotations": {}, "csi": {}, "crds": {}, "logLevel": "INFO", "image": {}});
    assert_eq!(
        Fixture::offline().create(&POLICY, with_plugin(json!({"storage": disks(), "extraArgs": extra}))),
        ""
    );
}
