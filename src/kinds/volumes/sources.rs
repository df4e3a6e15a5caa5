//! The kinds of this family that Rook's rules do not read, and the little that is kept of each.

use crate::object::{Keep, Resource, WatchSpec};

const fn snapshot(kind: &'static str, plural: &'static str) -> Resource {
    Resource::custom("snapshot.storage.k8s.io", "v1", kind, plural)
}

const fn cosi(kind: &'static str, plural: &'static str) -> Resource {
    Resource::custom("objectstorage.k8s.io", "v1alpha1", kind, plural).cluster_scoped()
}

pub static CONFIG_MAP: Resource = Resource::built_in("", "v1", "ConfigMap", "configmaps");
pub static SNAPSHOT_CLASS: Resource =
    snapshot("VolumeSnapshotClass", "volumesnapshotclasses").cluster_scoped();
pub static BUCKET_CLASS: Resource = cosi("BucketClass", "bucketclasses");
pub static BUCKET_ACCESS_CLASS: Resource = cosi("BucketAccessClass", "bucketaccessclasses");
pub static DRIVER: Resource = Resource::custom("csi.ceph.io", "v1", "Driver", "drivers");
pub static OPERATOR_CONFIG: Resource =
    Resource::custom("csi.ceph.io", "v1", "OperatorConfig", "operatorconfigs");

pub static CSI_DRIVERS: WatchSpec =
    WatchSpec::all(&Resource::built_in("storage.k8s.io", "v1", "CSIDriver", "csidrivers").cluster_scoped())
        .keeping(Keep::Bare(&[]));
pub static DRIVERS: WatchSpec = WatchSpec::all(&DRIVER).keeping(Keep::Only(&["spec.snapshotPolicy"]));
pub static SNAPSHOT_CLASSES: WatchSpec = WatchSpec::all(&SNAPSHOT_CLASS).keeping(Keep::Bare(&["driver"]));
pub static SNAPSHOTS: WatchSpec = WatchSpec::all(&snapshot("VolumeSnapshot", "volumesnapshots"))
    .keeping(Keep::Bare(&["status.boundVolumeSnapshotContentName", "status.restoreSize"]));

pub static OPERATOR_SETTINGS: WatchSpec = WatchSpec::all(&CONFIG_MAP)
    .with_fields("metadata.name=rook-ceph-operator-config")
    .keeping(Keep::Only(&[
        "data.ROOK_OBC_ALLOW_ADDITIONAL_CONFIG_FIELDS",
        "data.ROOK_OBC_PROVISIONER_NAME_PREFIX",
        "data.ROOK_OBC_WATCH_OPERATOR_NAMESPACE",
    ]));

/// No role of ours reads these, so they are known only among files.
pub static SECRETS: WatchSpec =
    WatchSpec::all(&Resource::built_in("", "v1", "Secret", "secrets")).keeping(Keep::Bare(&[])).privileged();
