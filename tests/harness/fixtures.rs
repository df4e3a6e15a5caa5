//! Objects and files that several tests need.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{CLASS, Foreign, PVC, Type, VOLUME};

pub const CERTIFICATE: Type = Type("cert-manager.io/v1", "Certificate");
pub const SERVICE_MONITOR: Type = Type("monitoring.coreos.com/v1", "ServiceMonitor");
pub const ISSUER: Type = Type("cert-manager.io/v1", "Issuer");
pub const DRIVER: Type = Type("ceph.rook.io/v1", "CephCOSIDriver");
pub const OFFERING: Type = Type("misf.ibm.com/v1alpha1", "ManagedFusionOffering");
pub const OPERATOR_GROUP: Type = Type("operators.coreos.com/v1", "OperatorGroup");
pub const CATALOG: Type = Type("operators.coreos.com/v1alpha1", "CatalogSource");
pub const SUBSCRIPTION: Type = Type("operators.coreos.com/v1alpha1", "Subscription");
pub const CSV: Type = Type("operators.coreos.com/v1alpha1", "ClusterServiceVersion");
pub const STORAGE_CLIENT: Type = Type("ocs.openshift.io/v1alpha1", "StorageClient");
pub const CLAIM: Type = Type("ocs.openshift.io/v1alpha1", "StorageClassClaim");

pub const FLEET: Type = Type("fleet.kurator.dev/v1alpha1", "Fleet");
pub const ATTACHED: Type = Type("cluster.kurator.dev/v1alpha1", "AttachedCluster");
pub const RELEASE: Type = Type("helm.toolkit.fluxcd.io/v2", "HelmRelease");
pub const REPOSITORY: Type = Type("source.toolkit.fluxcd.io/v1", "HelmRepository");
pub const ROOK_CLUSTER: Type = Type("ceph.rook.io/v1", "CephCluster");
pub const POOL: Type = Type("ceph.rook.io/v1", "CephBlockPool");
pub const FILESYSTEM: Type = Type("ceph.rook.io/v1", "CephFilesystem");
pub const OBJECT_STORE: Type = Type("ceph.rook.io/v1", "CephObjectStore");
pub const PGC_CLUSTER: Type = Type("ceph.k8s.pgc.umn.edu/v1alpha1", "CephCluster");
pub const MON_CLUSTER: Type = Type("ceph.k8s.pgc.umn.edu/v1alpha1", "CephMonCluster");
pub const MON: Type = Type("ceph.k8s.pgc.umn.edu/v1alpha1", "CephMon");

pub const BACKUP_REPO: Type = Type("dataprotection.kubeblocks.io/v1alpha1", "BackupRepo");

pub const FLUX_CRDS: [Foreign; 2] = [REPOSITORY.namespaced(), RELEASE.namespaced()];
pub const OLM_CRDS: [Foreign; 4] =
    [OPERATOR_GROUP.namespaced(), CATALOG.namespaced(), SUBSCRIPTION.namespaced(), CSV.namespaced()];
pub const CLIENT_CRDS: [Foreign; 2] = [STORAGE_CLIENT.namespaced(), CLAIM.cluster_scoped()];

const COSI: &str = "objectstorage.k8s.io/v1alpha1";
pub const COSI_CRDS: [Foreign; 5] = [
    Type(COSI, "Bucket").cluster_scoped(),
    Type(COSI, "BucketAccess").namespaced(),
    Type(COSI, "BucketAccessClass").cluster_scoped(),
    Type(COSI, "BucketClaim").namespaced(),
    Type(COSI, "BucketClass").cluster_scoped(),
];

pub fn parse_objects(yaml: &str) -> Vec<Value> {
    let documents: Vec<Value> = serde_saphyr::from_multiple(yaml).unwrap();
    documents.into_iter().filter(Value::is_object).collect()
}

pub fn read_objects(path: impl AsRef<Path>) -> Vec<Value> {
    let path = path.as_ref();
    parse_objects(&fs::read_to_string(path).unwrap_or_else(|error| panic!("{path:?}: {error}")))
}

pub fn yaml_files(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|extension| extension == "yaml")).collect();
    files.sort();
    assert!(!files.is_empty());
    files
}

/// A well-formed ticket with a made-up signature.
pub fn ticket(hours_left: i64) -> String {
    let now = i64::try_from(SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()).unwrap();
    let payload = json!({"id": "example", "expirationDate": (now + hours_left * 3600).to_string(), "subjectRole": "ocs-client"});
    format!("{}.{}", BASE64_STANDARD.encode(payload.to_string()), BASE64_STANDARD.encode("not a signature"))
}

pub fn offering(key: &str, endpoint: &str, ticket: &str) -> Value {
    let config = format!("providerEndpoint: {endpoint}\nonboardingTicket: {ticket}\n");
    OFFERING.object(key, json!({"spec": {"kind": "DFC", "release": "4.12", "config": config}}))
}

/// What OLM would install for the offering's Subscription.
pub fn client_operator(namespace: &str, version: &str) -> Value {
    let spec = json!({"displayName": "Client", "install": {"strategy": "deployment"}});
    CSV.object(&format!("{namespace}/ocs-client-operator.v{version}"), json!({"spec": spec}))
}

/// As ceph-csi makes one, for the pool with the number 2.
fn volume_handle(cluster_id: &str, name: &str) -> String {
    let id = &name[name.len().saturating_sub(36)..];
    format!("0001-{:04x}-{cluster_id}-{:016x}-{id:0>36}", cluster_id.len(), 2)
}

/// A volume of the offering in `namespace`.
pub fn client_volume(name: &str, namespace: &str) -> Value {
    let csi = json!({"driver": format!("{namespace}.rbd.csi.ceph.com"), "volumeHandle": volume_handle(namespace, name)});
    let spec = json!({"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "csi": csi});
    VOLUME.object(name, json!({"spec": spec}))
}

/// An AdmissionReview with the uid `u1`, which comes early as it does from an API server. A null
/// `object` makes it one of a deletion.
pub fn review(object: &Value, old: Option<&Value>) -> String {
    let Type(api_version, kind) = Type::of(old.unwrap_or(object));
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let request = json!({
        "kind": {"group": group, "version": version, "kind": kind},
        "operation": if object.is_null() { "DELETE" } else if old.is_some() { "UPDATE" } else { "CREATE" },
        "userInfo": {"username": "test", "groups": ["system:masters"]},
        "object": object,
        "oldObject": old,
    });
    let rest = &request.to_string()[1..];
    format!(
        r#"{{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{{"uid":"u1",{rest}}}"#
    )
}

/// A volume that Rook's driver made in `pool`, for the cluster in `namespace`.
pub fn rbd_volume(name: &str, namespace: &str, pool: &str) -> Value {
    let attributes = json!({"clusterID": namespace, "pool": pool, "imageName": name, "imageFeatures": "layering", "journalPool": pool});
    let csi = json!({"driver": "rook-ceph.rbd.csi.ceph.com", "volumeHandle": volume_handle(namespace, name), "volumeAttributes": attributes});
    let claim = json!({"namespace": "default", "name": name});
    let spec = json!({"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "csi": csi, "claimRef": claim});
    let annotations = json!({"pv.kubernetes.io/provisioned-by": "rook-ceph.rbd.csi.ceph.com"});
    VOLUME.object(name, json!({"metadata": {"annotations": annotations}, "spec": spec}))
}

/// A sound class for `pool` of the cluster in `namespace`.
pub fn rbd_class(name: &str, namespace: &str, pool: &str) -> Value {
    let mut parameters = json!({"clusterID": namespace, "pool": pool});
    for (operation, role) in [("provisioner", "provisioner"), ("node-stage", "node")] {
        parameters[format!("csi.storage.k8s.io/{operation}-secret-name")] =
            json!(format!("rook-csi-rbd-{role}"));
        parameters[format!("csi.storage.k8s.io/{operation}-secret-namespace")] = json!(namespace);
    }
    CLASS.object(name, json!({"provisioner": "rook-ceph.rbd.csi.ceph.com", "parameters": parameters}))
}

pub fn volume_claim(key: &str, class: &str, mode: &str) -> Value {
    PVC.object(key, json!({"spec": {"storageClassName": class, "accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}}}))
}

/// A release or repository without what the server and we add, and what we differ in by design.
pub fn comparable_to_kurators(object: &Value) -> Value {
    let mut labels = object["metadata"]["labels"].clone();
    labels.as_object_mut().unwrap().retain(|key, _| !key.starts_with("stowgate.dev/"));
    let mut spec = object["spec"].clone();
    spec.as_object_mut().unwrap().retain(|key, value| key != "provider" || value != "generic");
    let waiting = json!({"healthCheckExprs": null, "waitStrategy": null, "upgrade": null});
    json_patch::merge(&mut spec, &waiting);
    spec.get_mut("install").and_then(Value::as_object_mut).map(|install| install.remove("strategy"));
    if let Some(chart) = spec.pointer_mut("/chart/spec").and_then(Value::as_object_mut) {
        chart.retain(|key, value| key != "reconcileStrategy" || value != "ChartVersion");
    }
    json!({"labels": labels, "spec": spec})
}
