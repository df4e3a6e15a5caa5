//! What is wrong with a field as it stands.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{FAILS, IGNORED, Place, QUOTA, Row, is_set};
use crate::{
    ceph::*,
    syntax::{duration, names::is_dns_subdomain, quantity::Quantity, regexp},
};

pub(super) type When = fn(&Place<'_>) -> bool;

const ENCRYPTED_SETS: &str = "storage.storageClassDeviceSets[].encrypted";

pub(super) static ROWS: &[Row<When>] = &[
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "storage.deviceFilter storage.nodes[].deviceFilter",
        when: |it| it.beside("devices"),
        problem: "Rook takes the listed devices, and ignores a filter beside them",
        help: "keep one of the two",
    },
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "storage.devicePathFilter storage.nodes[].devicePathFilter",
        when: |it| it.beside("devices") || it.beside("deviceFilter"),
        problem: "Rook ignores it beside devices or deviceFilter",
        help: "keep one of them",
    },
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "storage.config.encryptedDevice storage.nodes[].config.encryptedDevice",
        when: |it| ["True", "TRUE", "yes", "on", "1"].contains(&it.text()),
        problem: "Rook takes this for false, and writes the disks in the clear",
        help: r#"write "true""#,
    },
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "storage.config.osdsPerDevice storage.nodes[].config.osdsPerDevice storage.devices[].config.osdsPerDevice storage.nodes[].devices[].config.osdsPerDevice storage.config.databaseSizeMB storage.nodes[].config.databaseSizeMB storage.devices[].config.databaseSizeMB storage.nodes[].devices[].config.databaseSizeMB",
        when: |it| it.value.is_string() && it.text().parse::<u32>().is_err(),
        problem: "is not a whole number, so Rook uses its default",
        help: "write digits alone",
    },
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "storage.volumeClaimTemplates storage.nodes[].volumeClaimTemplates",
        when: |_| true,
        problem: "Rook makes no OSD of it",
        help: "use storageClassDeviceSets",
    },
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "storage.storageClassDeviceSets[].config",
        when: |_| true,
        problem: "Rook does not read it in a device set",
        help: "use encrypted, or the template's annotation crushDeviceClass",
    },
    Row {
        rule: &FAILS,
        resource: &CLUSTER,
        paths: "storage.storageClassDeviceSets[].name",
        when: |it| !is_dns_subdomain(it.text()) || it.text().len() > 56,
        problem: "makes no valid name for the set's claims",
        help: "use up to 50 lower-case letters, digits and hyphens",
    },
    Row {
        rule: &FAILS,
        resource: &CLUSTER,
        paths: "storage.storageClassDeviceSets[].volumeClaimTemplates[].spec.accessModes? storage.storageClassDeviceSets[].volumeClaimTemplates[].spec.resources?",
        when: |it| !is_set(it.value) && it.beside("storageClassName"),
        problem: "the API server refuses a claim without it",
        help: "set it",
    },
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "security.keyRotation.enabled",
        when: |it| !it.has(ENCRYPTED_SETS),
        problem: "Rook rotates only the keys of an encrypted device set's disks",
        help: "remove it",
    },
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "security.kms.connectionDetails",
        when: |it| !it.has(ENCRYPTED_SETS) && it.all("storage.config.encryptedDevice").any(|it| it == "true"),
        problem: "only device sets keep their keys there, and these disks' keys stay in Ceph",
        help: "use a device set, or remove it",
    },
    Row {
        rule: &FAILS,
        resource: &CLUSTER,
        paths: "security.keyRotation.schedule",
        when: |it| !it.text().contains(['@', '=']) && it.text().split_whitespace().count() != 5,
        problem: "is no schedule for a CronJob",
        help: "write five fields, or one such as @weekly",
    },
    Row {
        rule: &FAILS,
        resource: &CLUSTER,
        paths: "security.kms.connectionDetails.KMS_PROVIDER",
        when: |it| {
            it.has("security.keyRotation.enabled")
                && ["ibmkeyprotect", "kmip", "azure-kv"].contains(&it.text())
        },
        problem: "Rook cannot replace a key in this service, so each rotation fails",
        help: "turn keyRotation off",
    },
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "network.selectors",
        when: |it| it.sibling("provider") != "multus",
        problem: "Rook reads selectors only for Multus",
        help: "set provider to multus, or use addressRanges",
    },
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "network.selectors",
        when: |it| has_other_key(it.value, &["public", "cluster"]),
        problem: "Rook knows only the networks public and cluster",
        help: "use those keys",
    },
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "healthCheck.livenessProbe healthCheck.startupProbe",
        when: |it| has_other_key(it.value, &["mon", "mgr", "osd"]),
        problem: "Rook reads only mon, mgr and osd here",
        help: "set another daemon's probe in its own object",
    },
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "healthCheck.daemonHealth.mon.timeout",
        when: |it| it.value.is_string() && duration::parse(it.text()).is_err(),
        problem: "is no duration, so Rook uses its default",
        help: "write one such as 600s",
    },
    Row {
        rule: &FAILS,
        resource: &CLUSTER,
        paths: "disruptionManagement.pgHealthyRegex",
        when: |it| regexp::check(it.text()).is_err(),
        problem: "is no Go regular expression, so Rook never finds Ceph clean",
        help: "correct it",
    },
    Row {
        rule: &QUOTA,
        resource: &BLOCK_POOL,
        paths: "quotas.maxSize quotas.maxBytes",
        when: |it| is_tiny(it.value),
        problem: "is under 1Mi, so the pool is full at once",
        help: "give a unit such as Gi",
    },
    Row {
        rule: &QUOTA,
        resource: &BLOCK_POOL,
        paths: "quotas.maxSize quotas.maxBytes",
        when: is_vast,
        problem: "is over ten times the cluster's raw capacity, and so limits nothing",
        help: "check the unit",
    },
    Row {
        rule: &QUOTA,
        resource: &STORE_USER,
        paths: "quotas.maxSize",
        when: |it| is_tiny(it.value),
        problem: "is under 1Mi, so the user can store next to nothing",
        help: "give a unit such as Gi",
    },
    Row {
        rule: &FAILS,
        resource: &BLOCK_POOL,
        paths: "mirroring.snapshotSchedules[].interval",
        when: |it| !is_interval(it.text()),
        problem: "RBD takes no such interval",
        help: "write a number with m, h or d",
    },
    Row {
        rule: &FAILS,
        resource: &RADOS_NAMESPACE,
        paths: "mirroring",
        when: |it| it.runs_ceph_before(20),
        problem: "Rook mirrors a RADOS namespace only from Ceph 20 on",
        help: "upgrade Ceph first",
    },
    Row {
        rule: &IGNORED,
        resource: &FILESYSTEM,
        paths: "mirroring.snapshotRetention",
        when: |it| !it.beside("snapshotSchedules"),
        problem: "Rook applies it only to a schedule",
        help: "add snapshotSchedules",
    },
    Row {
        rule: &FAILS,
        resource: &FILESYSTEM,
        paths: "mirroring.snapshotSchedules[].path? mirroring.snapshotSchedules[].interval?",
        when: |it| !is_set(it.value) && it.has("mirroring.enabled"),
        problem: "Ceph takes no schedule without it",
        help: "set it",
    },
    Row {
        rule: &IGNORED,
        resource: &STORE,
        paths: "gateway.readAffinity",
        when: |it| it.runs_ceph_before(20),
        problem: "Rook applies it only from Ceph 20 on",
        help: "upgrade Ceph, or remove it",
    },
    Row {
        rule: &IGNORED,
        resource: &STORE,
        paths: "protocols.s3.enabled",
        when: |it| it.all("protocols.swift.urlPrefix").any(|it| it == "/") && !it.has("protocols.enableAPIs"),
        problem: "Rook turns S3 off while Swift has the prefix /",
        help: "give Swift another urlPrefix",
    },
    Row {
        rule: &FAILS,
        resource: &STORE,
        paths: "gateway.port",
        when: |it| it.value == 443 && it.beside("externalRgwEndpoints") && !it.beside("securePort"),
        problem: "Rook speaks plain HTTP to this port",
        help: "use securePort, with sslCertificateRef",
    },
    Row {
        rule: &FAILS,
        resource: &STORE,
        paths: "hosting.advertiseEndpoint.port",
        when: is_not_served,
        problem: "the store's Service does not have this port for this scheme, so Rook's own calls fail",
        help: "use the gateway's port, or its securePort with useTls",
    },
    Row {
        rule: &FAILS,
        resource: &STORE_USER,
        paths: "store?",
        when: |it| !is_set(it.value),
        problem: "Rook makes no user without a store",
        help: "name a CephObjectStore",
    },
    Row {
        rule: &FAILS,
        resource: &STORE_USER,
        paths: "keys[].accessKeyRef.name? keys[].secretKeyRef.name?",
        when: |it| !is_set(it.value),
        problem: "Rook needs both halves of a key",
        help: "name a Secret",
    },
    Row {
        rule: &FAILS,
        resource: &STORE_USER,
        paths: "",
        when: |it| it.meta.name.len() > 63,
        problem: "is too long for a label of the user's Secret",
        help: "use at most 63 characters",
    },
    Row {
        rule: &FAILS,
        resource: &NFS,
        paths: "",
        when: |it| it.meta.name.len() > 47 || it.meta.name.contains('.'),
        problem: "makes no valid name for the server's Service",
        help: "use at most 47 characters, and no dot",
    },
    Row {
        rule: &FAILS,
        resource: &NFS,
        paths: "server.active?",
        when: |it| it.value == 0,
        problem: "Rook refuses to run no server",
        help: "set it to 1",
    },
    Row {
        rule: &FAILS,
        resource: &NFS,
        paths: "security.sssd?",
        when: |it| it.value.is_object() && it.value.get("sidecar").is_none(),
        problem: "Rook refuses SSSD without a sidecar",
        help: "add one",
    },
    Row {
        rule: &IGNORED,
        resource: &NOTIFICATION,
        paths: "filter.metadataFilters filter.tagFilters",
        when: |_| true,
        problem: "Rook passes on only keyFilters, so more events are sent",
        help: "filter in the receiver",
    },
    Row {
        rule: &FAILS,
        resource: &ZONE,
        paths: "metadataPool? dataPool?",
        when: |it| {
            !is_set(it.value)
                && !it.beside("sharedPools")
                && (it.beside("metadataPool") || it.beside("dataPool"))
        },
        problem: "without it Rook creates none of the zone's pools",
        help: "set it, or use sharedPools",
    },
    Row {
        rule: &FAILS,
        resource: &ZONE,
        paths: "sharedPools.dataPoolName",
        when: |it| it.has("dataPool"),
        problem: "Rook refuses it beside dataPool",
        help: "remove one",
    },
    Row {
        rule: &FAILS,
        resource: &ZONE,
        paths: "sharedPools.metadataPoolName",
        when: |it| it.has("metadataPool"),
        problem: "Rook refuses it beside metadataPool",
        help: "remove one",
    },
    Row {
        rule: &IGNORED,
        resource: &CLUSTER,
        paths: "storage.config.databaseSizeMB storage.nodes[].config.databaseSizeMB storage.devices[].config.databaseSizeMB storage.nodes[].devices[].config.databaseSizeMB",
        when: |it| it.text().parse().is_ok_and(|size: u32| (1..1024).contains(&size)),
        problem: "Rook ignores a size under 1024",
        help: "raise it, or remove it",
    },
    Row {
        rule: &IGNORED,
        resource: &STORE,
        paths: "sharedPools.metadataPoolName sharedPools.dataPoolName sharedPools.poolPlacements",
        when: |it| it.has("zone.name"),
        problem: "in a zone, Rook uses the zone's pools alone",
        help: "remove it here",
    },
    Row {
        rule: &FAILS,
        resource: &STORE_USER,
        paths: "displayName",
        when: |it| {
            it.has("accountRef.name")
                && it.text().contains(|c: char| !c.is_ascii_alphanumeric() && !"_+=,.@-".contains(c))
        },
        problem: "Rook refuses it for an account's user",
        help: "use only letters, digits and _+=,.@-",
    },
    Row {
        rule: &FAILS,
        resource: &ZONE_GROUP,
        paths: "realm?",
        when: |it| it.value == "",
        problem: "Rook refuses an empty name",
        help: "name a CephObjectRealm",
    },
    Row {
        rule: &FAILS,
        resource: &ZONE,
        paths: "zoneGroup?",
        when: |it| it.value == "",
        problem: "Rook refuses an empty name",
        help: "name a CephObjectZoneGroup",
    },
    Row {
        rule: &FAILS,
        resource: &NVMEOF_GATEWAY,
        paths: "",
        when: |it| it.meta.name.len() > 44 || it.meta.name.contains('.'),
        problem: "makes no valid name for the gateway's Service",
        help: "use at most 44 characters, and no dot",
    },
    Row {
        rule: &FAILS,
        resource: &NVMEOF_GATEWAY,
        paths: "ports",
        when: shares_port,
        problem: "has one number twice, counting the defaults, so the API server refuses the gateway's Service",
        help: "give each its own",
    },
];

fn shares_port(ports: &Place<'_>) -> bool {
    let defaults = [("ioPort", 4420), ("gatewayPort", 5500), ("monitorPort", 5499), ("discoveryPort", 8009)];
    let used =
        defaults.map(|(name, default)| ports.value[name].as_u64().filter(|it| *it > 0).unwrap_or(default));
    BTreeSet::from(used).len() < used.len()
}

fn has_other_key(map: &Value, known: &[&str]) -> bool {
    map.as_object().into_iter().flatten().any(|(key, _)| !known.contains(&&**key))
}

pub(super) fn bytes(size: &Value) -> Option<u64> {
    size.as_u64().or_else(|| Some(Quantity::parse(size.as_str()?).ok()?.in_bytes()))
}

fn is_tiny(size: &Value) -> bool {
    bytes(size).is_some_and(|bytes| (1..1 << 20).contains(&bytes))
}

fn is_vast(size: &Place<'_>) -> bool {
    bytes(size.value).zip(size.cluster).is_some_and(|(bytes, cluster)| lookup::dwarfs(bytes, cluster))
}

fn is_interval(text: &str) -> bool {
    text.strip_suffix(['m', 'h', 'd']).unwrap_or(text).parse::<u32>().is_ok()
}

/// Any name but the Service's may be a proxy's.
fn is_not_served(port: &Place<'_>) -> bool {
    let service = format!("rook-ceph-rgw-{}.{}.svc", port.meta.name, port.meta.namespace);
    let served = if port.beside("useTls") { "gateway.securePort" } else { "gateway.port" };
    port.sibling("dnsName") == service && port.all(served).all(|it| it != port.value)
}
