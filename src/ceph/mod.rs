//! What Ceph's objects mean: their names, their links and who uses them.
//!
//! This file lists the kinds, and the little that rules keep in memory of each.

pub mod age;
pub mod backing;
pub mod handle;
pub mod links;
pub mod lookup;
pub mod names;
pub mod releases;
pub mod secrets;
pub mod users;
pub mod version;
pub mod workloads;

use std::fmt;

use k8s_openapi::api::core::v1::Taint;

use self::{handle::Handle, names::Provisioner};
use crate::{
    object::{Keep, Key, Resource, Stored, WatchSpec, decode},
    paths::clean_path,
    text,
};

pub const FORCE_DELETION: &str = "rook.io/force-deletion";
pub const HOSTNAME: &str = "kubernetes.io/hostname";

const fn rook(kind: &'static str, plural: &'static str) -> Resource {
    Resource::custom("ceph.rook.io", "v1", kind, plural)
}

const fn metadata_of(resource: &'static Resource) -> WatchSpec {
    WatchSpec::all(resource).keeping(Keep::Metadata)
}

/// A watch that keeps these fields, and is indexed by the names that its objects have and use.
macro_rules! linked {
    ($resource:ident $(, $field:literal)*) => {
        WatchSpec::all(&$resource).keeping(Keep::Only(&[$($field),*])).indexed_by(|object| links::index(&$resource, object))
    };
}

pub static CLUSTER: Resource = rook("CephCluster", "cephclusters");
pub static BLOCK_POOL: Resource = rook("CephBlockPool", "cephblockpools");
pub static FILESYSTEM: Resource = rook("CephFilesystem", "cephfilesystems");
pub static STORE: Resource = rook("CephObjectStore", "cephobjectstores");
pub static STORE_USER: Resource = rook("CephObjectStoreUser", "cephobjectstoreusers");
pub static ZONE: Resource = rook("CephObjectZone", "cephobjectzones");
pub static ZONE_GROUP: Resource = rook("CephObjectZoneGroup", "cephobjectzonegroups");
pub static REALM: Resource = rook("CephObjectRealm", "cephobjectrealms");
pub static RADOS_NAMESPACE: Resource = rook("CephBlockPoolRadosNamespace", "cephblockpoolradosnamespaces");
pub static SUBVOLUME_GROUP: Resource = rook("CephFilesystemSubVolumeGroup", "cephfilesystemsubvolumegroups");
pub static NOTIFICATION: Resource = rook("CephBucketNotification", "cephbucketnotifications");
pub static TOPIC: Resource = rook("CephBucketTopic", "cephbuckettopics");
pub static CLIENT: Resource = rook("CephClient", "cephclients");
pub static NFS: Resource = rook("CephNFS", "cephnfses");
pub static RBD_MIRROR: Resource = rook("CephRBDMirror", "cephrbdmirrors");
pub static FILESYSTEM_MIRROR: Resource = rook("CephFilesystemMirror", "cephfilesystemmirrors");
pub static ACCOUNT: Resource = rook("CephObjectStoreAccount", "cephobjectstoreaccounts");
pub static NVMEOF_GATEWAY: Resource = rook("CephNVMeOFGateway", "cephnvmeofgateways");

pub static CLASS: Resource =
    Resource::built_in("storage.k8s.io", "v1", "StorageClass", "storageclasses").cluster_scoped();
pub static VOLUME: Resource =
    Resource::built_in("", "v1", "PersistentVolume", "persistentvolumes").cluster_scoped();
pub static CLAIM: Resource = Resource::built_in("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims");
pub static SNAPSHOT_CONTENT: Resource =
    Resource::custom("snapshot.storage.k8s.io", "v1", "VolumeSnapshotContent", "volumesnapshotcontents")
        .cluster_scoped();
pub static CLIENT_PROFILE: Resource =
    Resource::custom("csi.ceph.io", "v1", "ClientProfile", "clientprofiles");
pub static SECRET: Resource = Resource::built_in("", "v1", "Secret", "secrets");
pub static DEPLOYMENT: Resource = Resource::built_in("apps", "v1", "Deployment", "deployments");
pub static BUCKET_CLAIM: Resource =
    Resource::custom("objectbucket.io", "v1alpha1", "ObjectBucketClaim", "objectbucketclaims");

pub static NODES: WatchSpec = WatchSpec::all(&Resource::built_in("", "v1", "Node", "nodes").cluster_scoped())
    .keeping(Keep::Only(&[]))
    .indexed_by(node_keys);
pub static CLUSTERS: WatchSpec = linked!(
    CLUSTER,
    "spec.cephVersion.image",
    "spec.cephConfig.global.osd_pool_default_size",
    "spec.cleanupPolicy",
    "spec.csi.cephfs.kernelMountOptions",
    "spec.csi.skipUserCreation",
    "spec.dataDirHostPath",
    "spec.external.enable",
    "spec.mon.stretchCluster.zones",
    "spec.network.connections",
    "spec.network.hostNetwork",
    "spec.network.provider",
    "spec.placement",
    "spec.storage",
    "status.ceph.capacity.bytesTotal",
    "status.ceph.fsid",
    "status.storage.deviceClasses"
)
.indexed_by(|cluster| [ClusterKey::all_of(cluster), links::index(&CLUSTER, cluster)].concat());
pub static BLOCK_POOLS: WatchSpec = linked!(
    BLOCK_POOL,
    "spec.application",
    "spec.deviceClass",
    "spec.erasureCoded",
    "spec.failureDomain",
    "spec.mirroring.enabled",
    "spec.name",
    "spec.replicated",
    "status.mirroringStatus.summary",
    "status.observedGeneration",
    "status.poolID"
)
.with_annotations(&[FORCE_DELETION]);
pub static FILESYSTEMS: WatchSpec = linked!(
    FILESYSTEM,
    "spec.dataPools",
    "spec.metadataPool",
    "spec.preserveFilesystemOnDelete",
    "spec.preservePoolNames",
    "status.observedGeneration"
);
pub static STORES: WatchSpec = linked!(
    STORE,
    "spec.allowUsersInNamespaces",
    "spec.dataPool",
    "spec.gateway.externalRgwEndpoints",
    "spec.gateway.port",
    "spec.gateway.rgwCommandFlags",
    "spec.gateway.securePort",
    "spec.hosting",
    "spec.metadataPool",
    "spec.preservePoolsOnDelete",
    "spec.protocols.enableAPIs",
    "spec.sharedPools",
    "spec.zone",
    "status.observedGeneration"
);
pub static ZONES: WatchSpec = linked!(
    ZONE,
    "spec.customEndpoints",
    "spec.dataPool",
    "spec.metadataPool",
    "spec.preservePoolsOnDelete",
    "spec.sharedPools"
);
pub static ZONE_GROUPS: WatchSpec = linked!(ZONE_GROUP);
pub static REALMS: WatchSpec = linked!(REALM);
pub static STORE_USERS: WatchSpec = linked!(STORE_USER, "spec.clusterNamespace", "spec.store");
pub static RADOS_NAMESPACES: WatchSpec = linked!(
    RADOS_NAMESPACE,
    "spec.blockPoolName",
    "spec.clusterID",
    "spec.name",
    "status.mirroringStatus.summary"
)
.with_annotations(&[FORCE_DELETION]);
pub static SUBVOLUME_GROUPS: WatchSpec =
    linked!(SUBVOLUME_GROUP, "spec.clusterID", "spec.filesystemName", "spec.name")
        .with_annotations(&[FORCE_DELETION]);
pub static NFSES: WatchSpec = linked!(NFS);
pub static NOTIFICATIONS: WatchSpec = linked!(NOTIFICATION);
pub static TOPICS: WatchSpec = linked!(TOPIC);
pub static CLIENTS: WatchSpec = linked!(CLIENT, "spec.name", "spec.removeSecret", "spec.secretName");

pub const DEFAULT_CLASS: &str = "storageclass.kubernetes.io/is-default-class";
pub static CLASSES: WatchSpec =
    linked!(CLASS, "allowVolumeExpansion", "provisioner", "parameters").with_annotations(&[DEFAULT_CLASS]);
pub static BUCKET_CLAIMS: WatchSpec = linked!(BUCKET_CLAIM, "spec.storageClassName").indexed_by(|claim| {
    [
        vec![bucket_key(&claim.text("spec.bucketName")), names::object_bucket(&claim.meta)],
        links::index(&BUCKET_CLAIM, claim),
    ]
    .concat()
});
pub static VOLUMES: WatchSpec = WatchSpec::all(&VOLUME)
    .numerous()
    .keeping(Keep::Bare(&[
        "spec.accessModes",
        "spec.capacity.storage",
        "spec.csi.driver",
        "spec.csi.volumeAttributes.rootPath",
        "spec.csi.volumeHandle",
        "spec.storageClassName",
        "spec.volumeMode",
    ]))
    .indexed_by(|volume| [VolumeKey::all_of(volume), links::index(&VOLUME, volume)].concat());
/// No role of ours reads all claims, so they are known only among files.
pub static CLAIMS: WatchSpec = WatchSpec::all(&CLAIM)
    .numerous()
    .keeping(Keep::Bare(&[
        "spec.accessModes",
        "spec.dataSource.kind",
        "spec.dataSourceRef.kind",
        "spec.resources.requests.storage",
        "spec.storageClassName",
        "spec.volumeMode",
        "spec.volumeName",
    ]))
    .indexed_by(|claim| links::index(&CLAIM, claim))
    .privileged();

pub const ALLOW_MODE_CHANGE: &str = "snapshot.storage.kubernetes.io/allow-volume-mode-change";
pub static SNAPSHOT_CONTENTS: WatchSpec = WatchSpec::all(&SNAPSHOT_CONTENT)
    .keeping(Keep::Only(&["spec.sourceVolumeMode"]))
    .with_annotations(&[ALLOW_MODE_CHANGE])
    .indexed_by(snapshot_keys);
pub static CLIENT_PROFILES: WatchSpec = WatchSpec::all(&CLIENT_PROFILE).keeping(Keep::Only(&[
    "spec.cephConnectionRef.name",
    "spec.cephFs.subVolumeGroup",
    "spec.rbd.radosNamespace",
]));

/// Indexed by the claims that they mount, as `namespace/name`.
pub static OSDS: WatchSpec =
    WatchSpec::all(&DEPLOYMENT).with_labels("app=rook-ceph-osd").keeping(Keep::Only(&[])).indexed_by(|osd| {
        let claims = osd.texts("spec.template.spec.volumes[].persistentVolumeClaim.claimName");
        claims.into_iter().map(|(_, claim)| Key::new(&osd.meta.namespace, claim).to_string()).collect()
    });

/// For its version, which is its image's tag.
pub static OPERATORS: WatchSpec = WatchSpec::all(&DEPLOYMENT)
    .with_fields("metadata.name=rook-ceph-operator")
    .keeping(Keep::Bare(&[]))
    .indexed_by(|operator| {
        Vec::from_iter(operator.texts("spec.template.spec.containers[].image").pop().map(|(_, image)| image))
    });
pub static SERVICE_MONITORS: WatchSpec =
    WatchSpec::all(&Resource::custom("monitoring.coreos.com", "v1", "ServiceMonitor", "servicemonitors"))
        .keeping(Keep::Nothing);
/// No role of ours reads workloads, so these are known only among files.
pub static DAEMON_SETS: WatchSpec =
    WatchSpec::all(&workloads::DAEMON_SET).keeping(Keep::Only(&["spec.template.spec"])).privileged();

/// The kinds that hold up a cluster's deletion.
pub static DEPENDENTS: [&WatchSpec; 15] = [
    &BLOCK_POOLS,
    &FILESYSTEMS,
    &STORES,
    &ZONES,
    &STORE_USERS,
    &RADOS_NAMESPACES,
    &SUBVOLUME_GROUPS,
    &NOTIFICATIONS,
    &TOPICS,
    &CLIENTS,
    &metadata_of(&FILESYSTEM_MIRROR),
    &NFSES,
    &REALMS,
    &ZONE_GROUPS,
    &metadata_of(&RBD_MIRROR),
];

/// The prefix of an index key of [`NODES`], which `key=value:Effect` follows.
pub const TAINT: &str = "taint/";
/// The same, which the release of the kernel follows.
pub const KERNEL: &str = "kernel/";
/// The same, which the kubelet's version follows.
pub const KUBELET: &str = "kubelet/";
/// The same, which `IPv4` or `IPv6` follows for its pods' first address.
pub const IP_FAMILY: &str = "family/";
/// The same, which a digest of its topology labels follows.
pub const TOPOLOGY: &str = "topology/";

/// Its hostname, and the taints that keep pods away for good. Those of Kubernetes' own come and go.
fn node_keys(node: &Stored) -> Vec<String> {
    let taints = node.raw_at(&["spec", "taints"]).and_then(|taints| decode::<Vec<Taint>>("", taints).ok());
    let is_lasting = |taint: &Taint| {
        taint.effect != "PreferNoSchedule"
            && !["node.kubernetes.io/", "node.cloudprovider.kubernetes.io/"]
                .iter()
                .any(|own| taint.key.starts_with(own))
    };
    let lasting = taints.into_iter().flatten().filter(is_lasting);
    let keys = lasting
        .map(|taint| format!("{TAINT}{}={}:{}", taint.key, taint.value.unwrap_or_default(), taint.effect));
    let (info, pods) = (node.value("status.nodeInfo"), node.text("spec.podCIDR"));
    let versions = [(KERNEL, "kernelVersion"), (KUBELET, "kubeletVersion")].into_iter();
    let versions =
        versions.filter_map(|(prefix, field)| Some(format!("{prefix}{}", info.get(field)?.as_str()?)));
    let family =
        (!pods.is_empty()).then(|| format!("{IP_FAMILY}IPv{}", if pods.contains(':') { 6 } else { 4 }));
    let is_topology =
        |key: &str| key.starts_with("topology.kubernetes.io/") || key.starts_with("topology.rook.io/");
    let domains = node.meta.labels.iter().flatten().filter(|(key, _)| is_topology(key));
    let domains = String::from_iter(domains.map(|(key, value)| format!("{key}={value},")));
    let keys = keys.chain((!domains.is_empty()).then(|| format!("{TOPOLOGY}{}", text::digest(&domains, 8))));
    keys.chain(node.meta.label(HOSTNAME).map(str::to_owned)).chain(versions).chain(family).collect()
}

pub fn bucket_key(name: &str) -> String {
    format!("bucket/{name}")
}

/// The index keys of [`VOLUMES`], besides those of its links.
pub enum VolumeKey<'a> {
    /// By the namespace and name of the claim that it is bound to or kept for.
    Claimed(&'a str, &'a str),
    /// By its class, and whether it is a raw block.
    Free(&'a str, bool),
    /// By the name of its driver, if that is Ceph's. Snapshots have this key too.
    Driver(&'a str),
    /// By the id of its image or subvolume, unless its claim is gone.
    Live(&'a str),
    /// Of the in-tree plugins, which name no cluster: by its pool for RBD, and without one for CephFS.
    InTree(Option<&'a str>),
    /// Written by hand, by the namespace and name of the Secret with which it is mounted.
    Secret(&'a str, &'a str),
    /// Of Ceph's, and without a Secret for its expansion.
    Unexpandable,
}

impl VolumeKey<'_> {
    /// The namespace and name of the claim of a volume that has been indexed.
    pub fn claim_of(volume: &Stored) -> Option<(&str, &str)> {
        volume.index_keys.iter().find_map(|key| key.strip_prefix("claim/")?.split_once('/'))
    }

    fn all_of(volume: &Stored) -> Vec<String> {
        let [claim, namespace, class, driver, handle, pool] = [
            "claimRef.name",
            "claimRef.namespace",
            "storageClassName",
            "csi.driver",
            "csi.volumeHandle",
            "rbd.pool",
        ]
        .map(|field| volume.text(&format!("spec.{field}")));
        // Its `claimRef` then names a claim that is gone, whatever has that name now.
        let is_released = matches!(&*volume.text("status.phase"), "Released" | "Failed");
        let (is_cephs, has) =
            (Provisioner::of(&driver).is_some(), |plugin| volume.raw_at(&["spec", plugin]).is_some());
        let [secret, secrets_namespace] = match is_cephs && !handle::is_made(&handle) {
            true => ["name", "namespace"].map(|it| volume.text(&format!("spec.csi.nodeStageSecretRef.{it}"))),
            false => Default::default(),
        };
        let keys = [
            (!secret.is_empty(), VolumeKey::Secret(&secrets_namespace, &secret)),
            (
                is_cephs && volume.raw_at(&["spec", "csi", "controllerExpandSecretRef"]).is_none(),
                VolumeKey::Unexpandable,
            ),
            (claim.is_empty(), VolumeKey::Free(&class, volume.text("spec.volumeMode") == "Block")),
            (!claim.is_empty() && !is_released, VolumeKey::Claimed(&namespace, &claim)),
            (is_cephs, VolumeKey::Driver(&driver)),
            (is_cephs && !is_released, VolumeKey::Live(handle::id_in(&handle))),
            (has("rbd"), VolumeKey::InTree(Some(if pool.is_empty() { "rbd" } else { &pool }))),
            (has("cephfs"), VolumeKey::InTree(None)),
        ];
        keys.into_iter().filter(|(applies, _)| *applies).map(|(_, key)| key.to_string()).collect()
    }
}

impl fmt::Display for VolumeKey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Claimed(namespace, name) => write!(f, "claim/{namespace}/{name}"),
            Self::Free(class, is_block) => write!(f, "free/{class}/{is_block}"),
            Self::Driver(name) => write!(f, "driver/{name}"),
            Self::Live(id) => write!(f, "live/{id}"),
            Self::InTree(pool) => write!(f, "in-tree/{}", pool.unwrap_or_default()),
            Self::Secret(namespace, name) => write!(f, "secret/{namespace}/{name}"),
            Self::Unexpandable => f.write_str("unexpandable"),
        }
    }
}

/// The start of the index keys of the snapshots under a `clusterID`. Their location follows.
pub fn snapshots_of(cluster_id: &str, are_images: bool) -> String {
    format!("at/{cluster_id}/{}/", if are_images { "pool" } else { "filesystem" })
}

fn snapshot_keys(content: &Stored) -> Vec<String> {
    let driver = content.text("spec.driver");
    let Some(provisioner) = Provisioner::of(&driver) else { return Vec::new() };
    let handles = ["status.snapshotHandle", "spec.source.snapshotHandle", "spec.source.volumeHandle"];
    let place = handles.map(|field| content.text(field)).iter().find_map(|written| {
        let Handle { cluster_id, location } = Handle::parse(written)?;
        Some(format!("{}{location}", snapshots_of(cluster_id, provisioner.makes_images())))
    });
    place.into_iter().chain([VolumeKey::Driver(&driver).to_string()]).collect()
}

/// The index keys of [`CLUSTERS`].
pub enum ClusterKey<'a> {
    /// By namespace.
    Live(&'a str),
    Deleting(&'a str),
    DataDir(&'a str),
    /// Rook has run its daemons. As a key, this is known of a cluster too large to cache too.
    CameUp,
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
            .chain(age::came_up(cluster).then_some(ClusterKey::CameUp))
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
            Self::CameUp => f.write_str("came-up"),
        }
    }
}
