//! What Rook calls the things that it makes of its objects.

use serde::Deserialize;

use crate::{
    object::{Document, Meta},
    text,
};

/// Which of Ceph's provisioners a name belongs to, whatever its prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provisioner {
    Rbd,
    CephFs,
    Nfs,
    NvmeOf,
    Bucket,
}

impl Provisioner {
    pub const ALL: [Self; 5] = [Self::Rbd, Self::CephFs, Self::Nfs, Self::NvmeOf, Self::Bucket];

    pub fn of(name: &str) -> Option<Self> {
        let ends_in = |own: &Self| {
            name.strip_suffix(own.bare_name()).is_some_and(|it| it.is_empty() || it.ends_with('.'))
        };
        Self::ALL.into_iter().find(ends_in)
    }

    pub fn makes_images(self) -> bool {
        matches!(self, Self::Rbd | Self::NvmeOf)
    }

    pub fn bare_name(self) -> &'static str {
        match self {
            Self::Rbd => "rbd.csi.ceph.com",
            Self::CephFs => "cephfs.csi.ceph.com",
            Self::Nfs => "nfs.csi.ceph.com",
            Self::NvmeOf => "nvmeof.csi.ceph.com",
            Self::Bucket => "ceph.rook.io/bucket",
        }
    }
}

pub fn mentions_ceph(name: &str) -> bool {
    ["ceph", "rbd", "rook"].iter().any(|word| name.contains(word))
}

pub fn block_pool<'a>(object: &'a str, written: &'a str) -> &'a str {
    match written {
        "" => object,
        // Ceph 17 renamed this pool by itself, and manifests have to follow.
        "device_health_metrics" => ".mgr",
        name => name,
    }
}

/// `position` is among the data pools.
pub fn filesystem_pool(
    filesystem: &str,
    written: &str,
    position: Option<usize>,
    is_preserved: bool,
) -> String {
    match (written, position) {
        ("", None) => format!("{filesystem}-metadata"),
        ("", Some(position)) => format!("{filesystem}-data{position}"),
        (name, _) if is_preserved => name.to_owned(),
        (name, _) => format!("{filesystem}-{name}"),
    }
}

pub fn data_pools(filesystem: &Document<'_>) -> Vec<String> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Spec {
        data_pools: Vec<Named>,
        preserve_pool_names: bool,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Named {
        name: String,
    }
    let Spec { data_pools, preserve_pool_names } = filesystem.spec().unwrap_or_default();
    let name = |(at, pool): (usize, Named)| {
        filesystem_pool(&filesystem.meta.name, &pool.name, Some(at), preserve_pool_names)
    };
    data_pools.into_iter().enumerate().map(name).collect()
}

pub fn filesystem_pools(filesystem: &Document<'_>) -> Vec<String> {
    let is_preserved = filesystem.value("spec.preservePoolNames") == true;
    let metadata = filesystem_pool(
        &filesystem.meta.name,
        &filesystem.text("spec.metadataPool.name"),
        None,
        is_preserved,
    );
    [data_pools(filesystem), vec![metadata]].concat()
}

/// The cluster-scoped ObjectBucket of a bucket claim.
pub fn object_bucket(claim: &Meta) -> String {
    format!("obc-{}-{}", claim.namespace, claim.name)
}

/// Holds every realm, zone group and zone of a cluster.
pub const REALM_POOL: &str = ".rgw.root";
/// Holds the exports and the recovery state of every NFS server.
pub const NFS_POOL: &str = ".nfs";

pub fn is_external_store(store: &Document<'_>) -> bool {
    store.value("spec.gateway.externalRgwEndpoints").as_array().is_some_and(|all| !all.is_empty())
}

/// Whether a store or a zone keeps its buckets in pools that have their own objects.
pub fn is_on_shared_pools(holder: &Document<'_>) -> bool {
    let placements = holder.value("spec.sharedPools.poolPlacements");
    !holder.text("spec.sharedPools.dataPoolName").is_empty()
        || placements.as_array().is_some_and(|all| all.iter().any(|placement| placement["default"] == true))
}

/// The pools of a store or a zone, but for the shared ones.
pub fn gateway_pools(holder: &Document<'_>) -> Vec<String> {
    const OWN: [&str; 7] =
        ["control", "meta", "log", "otp", "buckets.index", "buckets.non-ec", "buckets.data"];
    if is_external_store(holder) {
        return Vec::new();
    }
    let has_own = holder.text("spec.zone.name").is_empty() && !is_on_shared_pools(holder);
    let own = if has_own { &OWN[..] } else { &[] };
    own.iter().map(|pool| format!("{}.rgw.{pool}", holder.meta.name)).chain([REALM_POOL.to_owned()]).collect()
}

/// The `clusterID` of a RADOS namespace or a subvolume group, whose parent is at `parent`.
pub fn cluster_id(object: &Document<'_>, parent: &str, sort: &str) -> String {
    let given = |field| Some(object.text(field)).filter(|text| !text.is_empty());
    given("spec.clusterID").unwrap_or_else(|| {
        let name = given("spec.name").unwrap_or_else(|| object.meta.name.clone()).replace("<implicit>", "");
        text::digest(&format!("{}-{}-{sort}-{name}", object.meta.namespace, object.text(parent)), 16)
    })
}
