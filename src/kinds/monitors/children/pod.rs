//! A monitor's pod, on a stock Ceph image and within the `restricted` Pod Security level.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::{all_pods, one_pod, without_nulls};
use crate::{
    kinds::monitors::{
        api::{V1_PORT, V2_PORT},
        keyring, names,
        observed::{Declared, Observed},
        sources::PODS,
    },
    reconcile::Child,
};

/// RocksDB's statistics would push the cause of a failed start out of the log's tail, which status quotes.
const QUIET_ROCKSDB: &str = "--default-debug-rocksdb=1/5";

/// The `ceph` user of the Ceph project's images.
const USER: u32 = 167;
const IS_IN_QUORUM: &str =
    r#"ceph --admin-daemon /run/ceph/mon.asok mon_status | grep -Eq '"state": *"(leader|peon)"'"#;

/// What all pods of a cluster share.
pub struct Template {
    pub image: String,
    pub config_map: String,
    pub config_digest: String,
}

/// Any change to what this returns restarts every monitor, one by one. It has no owner yet.
pub fn pod(
    observed: &Observed<'_>,
    template: &Template,
    declared: &Declared<'_>,
    claim: &str,
    address: IpAddr,
) -> Child {
    let Declared { object, spec } = declared;
    let monmap = names::monmap(&observed.cluster.name);
    let published =
        |name, key| json!({"name": name, "valueFrom": {"configMapKeyRef": {"name": monmap, "key": key}}});
    let (id, public_ip) =
        (json!({"name": "MON_ID", "value": spec.id}), json!({"name": "PUBLIC_IP", "value": address}));

    let make_store = template.container(
        "make-store",
        &[DATA, MON_KEYRING],
        json!({
            "command": ["sh", "-c", include_str!("make-store.sh")],
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "env": [
                id,
                public_ip,
                {"name": "FSID", "value": observed.fsid().to_ascii_lowercase()},
                published("MEMBERS", "members"),
                published("FOUNDER", "founder"),
            ],
            "resources": spec.resources,
        }),
    );
    let daemon = template.container(
        "ceph-mon",
        &[DATA],
        json!({
            "command": [
                "ceph-mon", "-d",
                "--id", "$(MON_ID)",
                "--mon-data", "/mon/data",
                "--public-addr", "$(PUBLIC_IP)",
                "--public-bind-addr", "$(POD_IP)",
                "--mon-host", "$(MON_HOST)",
                "--admin-socket", "/run/ceph/mon.asok",
                "--mon-cluster-log-to-file=false",
                QUIET_ROCKSDB,
            ],
            "env": [
                id,
                public_ip,
                {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
                published("MON_HOST", "monHost"),
            ],
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "ports": [{"containerPort": V1_PORT}, {"containerPort": V2_PORT}],
            // No liveness probe: a monitor out of quorum is waiting for the others, and must go on doing so.
            "readinessProbe": {
                "exec": {"command": ["sh", "-c", IS_IN_QUORUM]},
                "periodSeconds": 5,
                "timeoutSeconds": 10,
                // An election takes five seconds, and one may follow another. That is not a lost quorum.
                "failureThreshold": 4,
            },
            "resources": spec.resources,
        }),
    );

    let apart = json!({"labelSelector": {"matchLabels": all_pods(&observed.cluster.name)}, "topologyKey": "kubernetes.io/hostname"});
    let apart = json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": apart}]});
    let placement = &spec.placement;
    let volumes = [
        json!({"name": DATA.0, "persistentVolumeClaim": {"claimName": claim}}),
        keyring_volume(observed, MON_KEYRING, &keyring::MON),
    ];
    let body = json!({
        "metadata": {
            "labels": one_pod(observed, &spec.id),
            "annotations": {"stowgate.dev/config": template.config_digest},
        },
        "spec": template.pod_spec(observed, volumes, json!({
            "initContainers": [make_store],
            "containers": [daemon],
            "affinity": {
                "nodeAffinity": placement.node_affinity,
                "podAffinity": placement.pod_affinity,
                "podAntiAffinity": placement.pod_anti_affinity.as_ref().map_or(apart, |own| json!(own)),
            },
            "tolerations": placement.tolerations,
            "topologySpreadConstraints": placement.topology_spread_constraints,
        })),
    });
    Child::new(&PODS, observed.key(names::pod(&object.meta.name)), body)
}

/// A volume's name, and where it is mounted.
type Mount = (&'static str, &'static str);

const DATA: Mount = ("ceph-mon-data", "/mon");
const RUN: Mount = ("run", "/run/ceph");
const CONFIG: Mount = ("ceph-conf", "/etc/ceph");
const MON_KEYRING: Mount = ("mon-keyring", "/keyrings/mon");
const ADMIN_KEYRING: Mount = ("client-admin-keyring", "/keyrings/client.admin");

impl Template {
    pub(super) fn container(&self, name: &str, mounts: &[Mount], mut fields: Value) -> Value {
        let mounts = [RUN, CONFIG, ADMIN_KEYRING].iter().chain(mounts);
        let common = json!({
            "name": name,
            "image": self.image,
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"]},
            },
            "volumeMounts": Value::from_iter(mounts.map(|(name, path)| json!({"name": name, "mountPath": path}))),
        });
        json_patch::merge(&mut fields, &common);
        fields
    }

    pub(super) fn pod_spec(
        &self,
        observed: &Observed<'_>,
        volumes: impl IntoIterator<Item = Value>,
        mut fields: Value,
    ) -> Value {
        let file = json!({"key": names::config_file(&observed.cluster.name), "path": "ceph.conf"});
        let shared = [
            json!({"name": RUN.0, "emptyDir": {"medium": "Memory"}}),
            json!({"name": CONFIG.0, "configMap": {"name": self.config_map, "items": [file]}}),
            keyring_volume(observed, ADMIN_KEYRING, &keyring::ADMIN),
        ];
        let common = json!({
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            "securityContext": {
                "runAsNonRoot": true,
                "runAsUser": USER,
                "runAsGroup": USER,
                "fsGroup": USER,
                "fsGroupChangePolicy": "OnRootMismatch",
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "volumes": Value::from_iter(shared.into_iter().chain(volumes)),
        });
        json_patch::merge(&mut fields, &common);
        without_nulls(fields)
    }
}

/// Optional, because a monitor that has its store starts without it.
fn keyring_volume(observed: &Observed<'_>, (name, _): Mount, entity: &keyring::Entity) -> Value {
    let secret = entity.secret_key(&observed.cluster).name;
    json!({"name": name, "secret": {"secretName": secret, "defaultMode": 0o440, "optional": true}})
}
