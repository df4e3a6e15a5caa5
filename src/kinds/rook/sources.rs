//! Rook's kinds, and the little that rules keep in memory of each.

use crate::object::{Keep, Resource, WatchSpec};

const fn rook(kind: &'static str, plural: &'static str) -> Resource {
    Resource::custom("ceph.rook.io", "v1", kind, plural)
}

const fn metadata_of(resource: &'static Resource) -> WatchSpec {
    WatchSpec::all(resource).keeping(Keep::Metadata)
}

const fn fields_of(resource: &'static Resource, fields: &'static [&'static str]) -> WatchSpec {
    WatchSpec::all(resource).keeping(Keep::Only(fields))
}

pub static CLUSTER: Resource = rook("CephCluster", "cephclusters");
pub static BLOCK_POOL: Resource = rook("CephBlockPool", "cephblockpools");
pub static FILESYSTEM: Resource = rook("CephFilesystem", "cephfilesystems");
pub static STORE: Resource = rook("CephObjectStore", "cephobjectstores");

pub static NODES: WatchSpec = metadata_of(&Resource::built_in("", "v1", "Node", "nodes").cluster_scoped());
pub static CLUSTERS: WatchSpec =
    fields_of(&CLUSTER, &["spec.dataDirHostPath", "spec.external.enable", "spec.mon.stretchCluster.zones"]);
pub static BLOCK_POOLS: WatchSpec = metadata_of(&BLOCK_POOL);
pub static STORES: WatchSpec = fields_of(&STORE, &["spec.sharedPools"]);
pub static ZONES: WatchSpec = fields_of(&rook("CephObjectZone", "cephobjectzones"), &["spec.sharedPools"]);
pub static STORE_USERS: WatchSpec =
    fields_of(&rook("CephObjectStoreUser", "cephobjectstoreusers"), &["spec.store"]);
pub static RADOS_NAMESPACES: WatchSpec =
    fields_of(&rook("CephBlockPoolRadosNamespace", "cephblockpoolradosnamespaces"), &["spec.blockPoolName"]);
pub static SUBVOLUME_GROUPS: WatchSpec = fields_of(
    &rook("CephFilesystemSubVolumeGroup", "cephfilesystemsubvolumegroups"),
    &["spec.filesystemName"],
);

/// What a CephCluster's rules read: its peers, the Nodes, and then its [`dependents`].
pub static AROUND_A_CLUSTER: [&WatchSpec; 17] = [
    &CLUSTERS,
    &NODES,
    &BLOCK_POOLS,
    &metadata_of(&FILESYSTEM),
    &STORES,
    &ZONES,
    &STORE_USERS,
    &RADOS_NAMESPACES,
    &SUBVOLUME_GROUPS,
    &metadata_of(&rook("CephBucketNotification", "cephbucketnotifications")),
    &metadata_of(&rook("CephBucketTopic", "cephbuckettopics")),
    &metadata_of(&rook("CephClient", "cephclients")),
    &metadata_of(&rook("CephFilesystemMirror", "cephfilesystemmirrors")),
    &metadata_of(&rook("CephNFS", "cephnfses")),
    &metadata_of(&rook("CephObjectRealm", "cephobjectrealms")),
    &metadata_of(&rook("CephObjectZoneGroup", "cephobjectzonegroups")),
    &metadata_of(&rook("CephRBDMirror", "cephrbdmirrors")),
];

/// The kinds that hold up a cluster's deletion.
pub fn dependents() -> &'static [&'static WatchSpec] {
    let [_peers, _nodes, dependents @ ..] = &AROUND_A_CLUSTER;
    dependents
}
