//! The kinds of this family that Rook's rules do not read, and the little that is kept of each.

pub use crate::ceph::secrets::{CONFIG_MAP, CONFIG_MAPS, SECRETS};
use crate::{
    ceph::secrets::{names_of, settings},
    object::{Keep, Resource, WatchSpec},
};

const fn snapshot(kind: &'static str, plural: &'static str) -> Resource {
    Resource::custom("snapshot.storage.k8s.io", "v1", kind, plural)
}

const fn cosi(kind: &'static str, plural: &'static str) -> Resource {
    Resource::custom("objectstorage.k8s.io", "v1alpha1", kind, plural)
}

pub static SNAPSHOT_CLASS: Resource =
    snapshot("VolumeSnapshotClass", "volumesnapshotclasses").cluster_scoped();
pub static GROUP_SNAPSHOT_CLASS: Resource = Resource::custom(
    "groupsnapshot.storage.k8s.io",
    "v1beta1",
    "VolumeGroupSnapshotClass",
    "volumegroupsnapshotclasses",
)
.cluster_scoped();
pub static BUCKET_CLASS: Resource = cosi("BucketClass", "bucketclasses").cluster_scoped();
pub static BUCKET_ACCESS_CLASS: Resource = cosi("BucketAccessClass", "bucketaccessclasses").cluster_scoped();
pub static BUCKET_ACCESS: Resource = cosi("BucketAccess", "bucketaccesses");
pub static SNAPSHOT: Resource = snapshot("VolumeSnapshot", "volumesnapshots");
pub static DRIVER: Resource = Resource::custom("csi.ceph.io", "v1", "Driver", "drivers");
pub static OPERATOR_CONFIG: Resource =
    Resource::custom("csi.ceph.io", "v1", "OperatorConfig", "operatorconfigs");

pub static CSI_DRIVERS: WatchSpec =
    WatchSpec::all(&Resource::built_in("storage.k8s.io", "v1", "CSIDriver", "csidrivers").cluster_scoped())
        .keeping(Keep::Bare(&[]));
pub static DRIVERS: WatchSpec = WatchSpec::all(&DRIVER).keeping(Keep::Only(&["spec.snapshotPolicy"]));
pub const DEFAULT_SNAPSHOT_CLASS: &str = "snapshot.storage.kubernetes.io/is-default-class";
pub static SNAPSHOT_CLASSES: WatchSpec = WatchSpec::all(&SNAPSHOT_CLASS)
    .keeping(Keep::Only(&["driver", "parameters"]))
    .with_annotations(&[DEFAULT_SNAPSHOT_CLASS]);
/// Indexed by the content that they ask for by name.
pub static SNAPSHOTS: WatchSpec = WatchSpec::all(&SNAPSHOT)
    .keeping(Keep::Bare(&[
        "spec.source.persistentVolumeClaimName",
        "status.boundVolumeSnapshotContentName",
        "status.restoreSize",
    ]))
    .indexed_by(|snapshot| {
        let named = snapshot.texts("spec.source.volumeSnapshotContentName");
        named.into_iter().map(|(_, content)| content).collect()
    });

pub static OPERATOR_SETTINGS: WatchSpec = WatchSpec::all(&CONFIG_MAP)
    .with_fields("metadata.name=rook-ceph-operator-config")
    .keeping(Keep::Only(&[
        "data.ROOK_OBC_ALLOW_ADDITIONAL_CONFIG_FIELDS",
        "data.ROOK_OBC_PROVISIONER_NAME_PREFIX",
        "data.ROOK_OBC_WATCH_OPERATOR_NAMESPACE",
    ]));

pub static ACCOUNTS: WatchSpec = names_of(&Resource::built_in("", "v1", "ServiceAccount", "serviceaccounts"));
pub static COSI_CLAIMS: WatchSpec = names_of(&cosi("BucketClaim", "bucketclaims"));
pub static ACCESS_CLASSES: WatchSpec = names_of(&BUCKET_ACCESS_CLASS).keeping(Keep::Bare(&["driverName"]));
pub static OPERATOR_CONFIGS: WatchSpec =
    names_of(&OPERATOR_CONFIG).keeping(Keep::Bare(&["spec.driverSpecDefaults"]));

pub static ALL_OPERATOR_SETTINGS: WatchSpec = settings("metadata.name=rook-ceph-operator-config");
pub static WHOLE_DRIVERS: WatchSpec = names_of(&DRIVER).keeping(Keep::Bare(&["spec"]));
pub static CLUSTER_LISTS: WatchSpec = settings("metadata.name=ceph-csi-config");
/// Rook's name for the drivers' key management services, and ceph-csi's two.
pub static KMS_LISTS: [WatchSpec; 3] = [
    settings("metadata.name=rook-ceph-csi-kms-config"),
    settings("metadata.name=ceph-csi-encryption-kms-config"),
    settings("metadata.name=csi-kms-connection-details"),
];
