//! Rook's kinds, and the little that rules keep in memory of each.

use std::fmt;

use crate::{
    kinds::shared::cluster::clean_path,
    object::{Keep, Resource, Stored, WatchSpec},
};

pub const HOSTNAME: &str = "kubernetes.io/hostname";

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

pub static NODES: WatchSpec = metadata_of(&Resource::built_in("", "v1", "Node", "nodes").cluster_scoped())
    .indexed_by(|node| Vec::from_iter(node.meta.label(HOSTNAME).map(str::to_owned)));
pub static CLUSTERS: WatchSpec = fields_of(
    &CLUSTER,
    &[
        "spec.cephVersion.image",
        "spec.dataDirHostPath",
        "spec.external.enable",
        "spec.mon.stretchCluster.zones",
    ],
)
.indexed_by(ClusterKey::all_of);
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

/// The kinds that hold up a cluster's deletion.
pub static DEPENDENTS: [&WatchSpec; 15] = [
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

/// The index keys of [`CLUSTERS`].
pub enum ClusterKey<'a> {
    /// By namespace.
    Live(&'a str),
    Deleting(&'a str),
    DataDir(&'a str),
}

impl ClusterKey<'_> {
    fn all_of(cluster: &Stored) -> Vec<String> {
        let state = if cluster.meta.is_deleting() { ClusterKey::Deleting } else { ClusterKey::Live };
        let (directory, is_local) =
            (cluster.value("spec.dataDirHostPath"), cluster.value("spec.external.enable") != true);
        let directory = directory.as_str().filter(|directory| is_local && !directory.is_empty());
        [state(&cluster.meta.namespace)]
            .into_iter()
            .chain(directory.map(ClusterKey::DataDir))
            .map(|key| key.to_string())
            .collect()
    }
}

impl fmt::Display for ClusterKey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Live(namespace) => write!(f, "live/{namespace}"),
            Self::Deleting(namespace) => write!(f, "deleting/{namespace}"),
            Self::DataDir(directory) => f.write_str(&clean_path(directory)),
        }
    }
}
