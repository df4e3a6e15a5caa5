//! The driver's Deployment.

use serde_json::{Value, json};

use super::{
    api::{DEFAULT_NAME, Spec},
    options::driver_namespace,
};
use crate::{
    ceph::DEPLOYMENT,
    object::{Key, WatchSpec},
    reconcile::{Child, OWNED},
};

pub static DEPLOYMENTS: WatchSpec =
    WatchSpec::all(&DEPLOYMENT).with_labels(OWNED).in_namespace(driver_namespace);

/// The uid of the CephCOSIDriver that it was made for. Absent on the default driver.
pub const REQUESTED_BY: &str = "stowgate.dev/requested-by";

const DRIVER_IMAGE: &str = "quay.io/ceph/cosi:v0.1.4";
const SIDECAR_IMAGE: &str = "registry.k8s.io/sig-storage/objectstorage-sidecar:v0.2.2";
/// The sidecar's own user. The driver shares a socket with it, and so must be the same.
const USER: u32 = 65532;

pub fn deployment(key: Key, spec: &Spec, requested_by: Option<&str>) -> Child {
    // A selector is immutable, so only with Rook's exact labels can its Deployment be handed over.
    let selector = json!({
        "app": key.name,
        "rook_cluster": key.namespace,
        "app.kubernetes.io/name": DEFAULT_NAME,
        "app.kubernetes.io/component": DEFAULT_NAME,
        "app.kubernetes.io/part-of": DEFAULT_NAME,
    });
    let mut labels = selector.clone();
    json_patch::merge(&mut labels, &json!({REQUESTED_BY: requested_by}));
    let body = json!({
        "metadata": {"labels": labels},
        "spec": {
            "replicas": 1,
            // The null clears what an edit to RollingUpdate leaves behind, which Recreate forbids.
            "strategy": {"type": "Recreate", "rollingUpdate": null},
            "minReadySeconds": 30,
            "progressDeadlineSeconds": 600,
            "selector": {"matchLabels": selector},
            "template": {"metadata": {"name": DEFAULT_NAME, "labels": selector}, "spec": pod(spec)},
        },
    });
    Child::new(&DEPLOYMENTS, key, body)
}

fn pod(spec: &Spec) -> Value {
    let mut driver = container(DEFAULT_NAME, &spec.image, DRIVER_IMAGE, "--driver-prefix=rook-ceph");
    json_patch::merge(&mut driver, &json!({"resources": spec.resources}));
    let sidecar = container(
        "objectstorage-provisioner-sidecar",
        &spec.object_provisioner_image,
        SIDECAR_IMAGE,
        "--v=5",
    );
    let mut pod = json!({
        "serviceAccountName": "objectstorage-provisioner",
        "securityContext": {
            "runAsNonRoot": true,
            "runAsUser": USER,
            "runAsGroup": USER,
            "fsGroup": USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [driver, sidecar],
        "volumes": [{"name": "socket", "emptyDir": {}}],
        "tolerations": spec.placement.tolerations,
        "topologySpreadConstraints": spec.placement.topology_spread_constraints,
    });
    let affinity = json!({
        "nodeAffinity": spec.placement.node_affinity,
        "podAffinity": spec.placement.pod_affinity,
        "podAntiAffinity": spec.placement.pod_anti_affinity,
    });
    json_patch::merge(&mut pod, &json!({"affinity": affinity}));
    pod
}

fn container(name: &str, image: &str, default_image: &str, argument: &str) -> Value {
    json!({
        "name": name,
        "image": if image.is_empty() { default_image } else { image },
        "args": [argument],
        "env": [{"name": "POD_NAMESPACE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}}],
        "volumeMounts": [{"name": "socket", "mountPath": "/var/lib/cosi"}],
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
    })
}
