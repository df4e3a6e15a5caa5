//! What is wrong with a change of a field. The entries of a list are paired by their names.

use serde_json::Value;

use super::{EDIT, Place, Row, is_set, values::bytes};
use crate::ceph::{CLUSTER, STORE, STORE_USER, ZONE};

/// Of the former value, and the new one in its place.
pub(super) type When = fn(&Value, &Place<'_>) -> bool;

const DEVICE_CLASSES: &str = "storage.config.deviceClass storage.nodes[].config.deviceClass storage.devices[].config.deviceClass storage.nodes[].devices[].config.deviceClass storage.storageClassDeviceSets[].volumeClaimTemplates[].metadata.annotations.crushDeviceClass";
const PLACEMENT_POOLS: &str = "sharedPools.poolPlacements[].metadataPoolName sharedPools.poolPlacements[].dataPoolName sharedPools.poolPlacements[].dataNonECPoolName sharedPools.poolPlacements[].storageClasses[].dataPoolName";

pub(super) static ROWS: &[Row<When>] = &[
    Row {
        rule: &EDIT,
        resource: &CLUSTER,
        paths: "storage.storageClassDeviceSets[].count",
        when: |was, it| is_set(it.value) && it.value.as_u64() < was.as_u64(),
        problem: "Rook removes no OSD for a lower count",
        help: "purge the OSDs that are to go, as its manual says",
    },
    Row {
        rule: &EDIT,
        resource: &CLUSTER,
        paths: "storage.storageClassDeviceSets[].volumeClaimTemplates[].spec.resources.requests.storage",
        when: |was, it| bytes(it.value).zip(bytes(was)).is_some_and(|(is, was)| is < was),
        problem: "an OSD's claim does not shrink, so only new ones are smaller",
        help: "replace the OSDs one by one",
    },
    Row {
        rule: &EDIT,
        resource: &CLUSTER,
        paths: "storage.storageClassDeviceSets[].volumeClaimTemplates[].spec.storageClassName",
        when: |was, _| is_set(was),
        problem: "the OSDs that exist stay on their class",
        help: "add a new set, and purge the old one",
    },
    Row {
        rule: &EDIT,
        resource: &CLUSTER,
        paths: "storage.config.encryptedDevice storage.nodes[].config.encryptedDevice",
        when: |was, it| was == "true" || it.value == "true",
        problem: "the OSDs that exist stay as they are, encrypted or not",
        help: "replace them one by one",
    },
    Row {
        rule: &EDIT,
        resource: &CLUSTER,
        paths: "storage.config.osdsPerDevice storage.nodes[].config.osdsPerDevice storage.devices[].config.osdsPerDevice storage.nodes[].devices[].config.osdsPerDevice",
        when: |was, it| [was, it.value].iter().any(|it| is_set(it) && *it != "1"),
        problem: "the OSDs that exist keep their layout",
        help: "replace them one by one",
    },
    Row {
        rule: &EDIT,
        resource: &CLUSTER,
        paths: "storage.config.metadataDevice storage.nodes[].config.metadataDevice storage.devices[].config.metadataDevice storage.nodes[].devices[].config.metadataDevice storage.config.databaseSizeMB storage.nodes[].config.databaseSizeMB storage.devices[].config.databaseSizeMB storage.nodes[].devices[].config.databaseSizeMB",
        when: |_, it| is_set(it.value),
        problem: "the OSDs that exist keep their layout",
        help: "replace them one by one",
    },
    Row {
        rule: &EDIT,
        resource: &CLUSTER,
        paths: DEVICE_CLASSES,
        when: |was, it| is_set(was) && is_set(it.value) && !it.has("storage.allowDeviceClassUpdate"),
        problem: "the OSDs that exist keep their class",
        help: "set storage.allowDeviceClassUpdate",
    },
    Row {
        rule: &EDIT,
        resource: &CLUSTER,
        paths: DEVICE_CLASSES,
        when: |was, it| is_set(was) && is_set(it.value) && it.has("storage.allowDeviceClassUpdate"),
        problem: "the data of each pool on the old class moves off these OSDs",
        help: "make sure that it has room elsewhere",
    },
    Row {
        rule: &EDIT,
        resource: &CLUSTER,
        paths: "mon.zones",
        when: |was, _| !is_set(was),
        problem: "the monitors that exist have no zone, so Rook can add no other",
        help: "build a new cluster, unless this one never ran",
    },
    Row {
        rule: &EDIT,
        resource: &CLUSTER,
        paths: "network.ipFamily",
        when: |was, it| was == "IPv6" || it.value == "IPv6",
        problem: "the monitors keep their addresses in the other family",
        help: "undo this, unless the cluster never ran",
    },
    Row {
        rule: &EDIT,
        resource: &STORE_USER,
        paths: "keys",
        when: |was, it| !is_set(it.value) && was.as_array().is_some_and(|keys| keys.len() > 1),
        problem: "Rook keeps one of the keys, which the gateway picks, and revokes the others",
        help: "list only the one to keep first",
    },
    Row {
        rule: &EDIT,
        resource: &STORE,
        paths: PLACEMENT_POOLS,
        when: |was, _| is_set(was),
        problem: "what is stored in the old pool does not follow",
        help: "add another placement instead",
    },
    Row {
        rule: &EDIT,
        resource: &ZONE,
        paths: PLACEMENT_POOLS,
        when: |was, _| is_set(was),
        problem: "what is stored in the old pool does not follow",
        help: "add another placement instead",
    },
];
