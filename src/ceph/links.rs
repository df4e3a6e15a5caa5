//! Which field of which kind names what. Each link is declared here once, and from it come the
//! check of a write, the dependents of a deletion, and the watches.

use super::{names::Provisioner, *};
use crate::{
    object::{Document, FieldPath, Stored},
    policy::{Rule, rules},
};

rules! {
    /// An object names another that does not exist.
    ///
    /// For example, a StorageClass names a pool, a filesystem or an object store, a user names its store, and
    /// a zone names its zone group. Correct the name, or create the object. It may be applied a moment later,
    /// or have been made in Ceph by hand, so this only warns. Names in an external cluster are not checked.
    TARGET_MISSING = Warn "link-target-missing" on Cluster;

    /// A store or a zone shares an erasure-coded pool for something other than its objects' data.
    ///
    /// Metadata, bucket indexes and multipart uploads need omap, which such a pool lacks. Rook checks only that the
    /// pool exists. Name a replicated pool.
    POOL_CODED = Warn "store-shared-pool-coded" on Cluster;

    /// A store names a CephObjectZone that its namespace does not hold.
    ///
    /// Rook starts no gateway until the zone is there.
    ZONE_MISSING = Warn "store-zone-missing" on Cluster;
}

/// A sort of name, and the objects that have such names.
pub struct Target {
    /// Unique, and fit for a message.
    pub noun: &'static str,
    pub source: &'static WatchSpec,
    pub names: fn(&Document<'_>) -> Vec<String>,
    /// The name holds across namespaces.
    pub is_global: bool,
}

const fn by_name(noun: &'static str, source: &'static WatchSpec) -> Target {
    Target { noun, source, names: |object| vec![object.meta.name.clone()], is_global: false }
}

const fn cluster_id(source: &'static WatchSpec, names: fn(&Document<'_>) -> Vec<String>) -> Target {
    Target { noun: CLUSTER_ID, source, names, is_global: true }
}

pub const CLUSTER_ID: &str = "clusterID";

pub static POOL: Target = Target {
    names: |pool| vec![names::block_pool(&pool.meta.name, &pool.text("spec.name")).to_owned()],
    ..by_name("block pool", &BLOCK_POOLS)
};
pub static DATA_POOL: Target =
    Target { names: names::data_pools, ..by_name("CephFS data pool", &FILESYSTEMS) };
pub static POOL_OBJECT: Target = by_name("CephBlockPool", &BLOCK_POOLS);
pub static A_FILESYSTEM: Target = by_name("CephFilesystem", &FILESYSTEMS);
pub static A_STORE: Target = by_name("CephObjectStore", &STORES);
static A_ZONE: Target = by_name("CephObjectZone", &ZONES);
static A_ZONE_GROUP: Target = by_name("CephObjectZoneGroup", &ZONE_GROUPS);
static A_REALM: Target = by_name("CephObjectRealm", &REALMS);
static A_TOPIC: Target = by_name("CephBucketTopic", &TOPICS);
pub static A_CLASS: Target = Target { is_global: true, ..by_name("StorageClass", &CLASSES) };
/// What a driver's `clusterID` may stand for.
pub static IDS: [Target; 3] = [
    cluster_id(&CLUSTERS, |cluster| vec![cluster.meta.namespace.clone()]),
    cluster_id(&RADOS_NAMESPACES, |object| vec![names::cluster_id(object, "spec.blockPoolName", "block")]),
    cluster_id(&SUBVOLUME_GROUPS, |object| vec![names::cluster_id(object, "spec.filesystemName", "file")]),
];

pub static TARGETS: [&Target; 13] = [
    &POOL,
    &DATA_POOL,
    &POOL_OBJECT,
    &A_FILESYSTEM,
    &A_STORE,
    &A_ZONE,
    &A_ZONE_GROUP,
    &A_REALM,
    &A_TOPIC,
    &A_CLASS,
    &IDS[0],
    &IDS[1],
    &IDS[2],
];

/// Where the named object is.
#[derive(Clone, Copy)]
pub enum Place {
    /// In the namespace at this path, or else in the object's own.
    Namespace(&'static str),
    /// With the cluster that the `clusterID` at this path stands for.
    ClusterId(&'static str),
}

pub struct Link {
    pub from: &'static WatchSpec,
    pub field: &'static str,
    pub to: &'static Target,
    pub place: Place,
    /// Only where the provisioner at this path is one of these.
    pub only: Option<(&'static str, &'static [Provisioner])>,
    /// `None` where a rule of its own says more of a missing target.
    pub rule: Option<&'static Rule>,
    /// The names that an object uses without writing them.
    implied: fn(&Document<'_>) -> Vec<String>,
}

pub const fn link(from: &'static WatchSpec, field: &'static str, to: &'static Target) -> Link {
    Link {
        from,
        field,
        to,
        place: Place::Namespace(""),
        only: None,
        rule: Some(&TARGET_MISSING),
        implied: |_| Vec::new(),
    }
}

/// Rook makes these pools by itself, and a CephBlockPool may manage one of them too.
const fn own_pools(from: &'static WatchSpec, implied: fn(&Document<'_>) -> Vec<String>) -> Link {
    Link { rule: None, implied, ..link(from, "", &POOL) }
}

/// Stands for the default class, which a claim in a file has yet to get.
pub const THE_DEFAULT: &str = "(default)";

fn default_class(claim: &Document<'_>) -> Vec<String> {
    let is_open =
        ["storageClassName", "volumeName"].iter().all(|field| claim.raw_at(&["spec", field]).is_none());
    Vec::from_iter(is_open.then(|| THE_DEFAULT.to_owned()))
}

const fn of_class(field: &'static str, to: &'static Target, only: &'static [Provisioner]) -> Link {
    Link {
        place: Place::ClusterId("parameters.clusterID"),
        only: Some(("provisioner", only)),
        ..link(&CLASSES, field, to)
    }
}

const fn of_volume(field: &'static str, to: &'static Target, only: &'static [Provisioner]) -> Link {
    let place = Place::ClusterId("spec.csi.volumeAttributes.clusterID");
    Link { place, only: Some(("spec.csi.driver", only)), ..link(&VOLUMES, field, to) }
}

const IMAGES: &[Provisioner] = &[Provisioner::Rbd, Provisioner::NvmeOf];
const SUBVOLUMES: &[Provisioner] = &[Provisioner::CephFs, Provisioner::Nfs];

pub static LINKS: &[Link] = &[
    of_class("parameters.pool", &POOL, IMAGES),
    of_class("parameters.dataPool", &POOL, IMAGES),
    of_class("parameters.fsName", &A_FILESYSTEM, SUBVOLUMES),
    Link {
        place: Place::Namespace("parameters.objectStoreNamespace"),
        ..of_class("parameters.objectStoreName", &A_STORE, &[Provisioner::Bucket])
    },
    of_volume("spec.csi.volumeAttributes.pool", &POOL, IMAGES),
    of_volume("spec.csi.volumeAttributes.dataPool", &POOL, IMAGES),
    Link { rule: None, ..of_volume("spec.csi.volumeAttributes.journalPool", &POOL, IMAGES) },
    of_volume("spec.csi.volumeAttributes.fsName", &A_FILESYSTEM, SUBVOLUMES),
    Link { rule: None, ..of_volume("spec.csi.volumeAttributes.clusterID", &IDS[0], &Provisioner::ALL) },
    Link { rule: None, ..link(&BUCKET_CLAIMS, "spec.storageClassName", &A_CLASS) },
    Link { rule: None, implied: default_class, ..link(&CLAIMS, "spec.storageClassName", &A_CLASS) },
    Link { rule: None, ..of_class("parameters.clusterID", &IDS[0], &Provisioner::ALL) },
    own_pools(&FILESYSTEMS, names::filesystem_pools),
    own_pools(&STORES, names::gateway_pools),
    own_pools(&ZONES, names::gateway_pools),
    own_pools(&ZONE_GROUPS, |_| vec![names::REALM_POOL.to_owned()]),
    own_pools(&REALMS, |_| vec![names::REALM_POOL.to_owned()]),
    own_pools(&NFSES, |_| vec![names::NFS_POOL.to_owned()]),
    Link { rule: Some(&ZONE_MISSING), ..link(&STORES, "spec.zone.name", &A_ZONE) },
    link(&STORES, "spec.sharedPools.metadataPoolName", &POOL),
    link(&STORES, "spec.sharedPools.dataPoolName", &POOL),
    link(&STORES, "spec.sharedPools.poolPlacements[].metadataPoolName", &POOL),
    link(&STORES, "spec.sharedPools.poolPlacements[].dataPoolName", &POOL),
    link(&STORES, "spec.sharedPools.poolPlacements[].dataNonECPoolName", &POOL),
    link(&STORES, "spec.sharedPools.poolPlacements[].storageClasses[].dataPoolName", &POOL),
    link(&ZONES, "spec.zoneGroup", &A_ZONE_GROUP),
    link(&ZONES, "spec.sharedPools.metadataPoolName", &POOL),
    link(&ZONES, "spec.sharedPools.dataPoolName", &POOL),
    link(&ZONES, "spec.sharedPools.poolPlacements[].metadataPoolName", &POOL),
    link(&ZONES, "spec.sharedPools.poolPlacements[].dataPoolName", &POOL),
    link(&ZONES, "spec.sharedPools.poolPlacements[].dataNonECPoolName", &POOL),
    link(&ZONES, "spec.sharedPools.poolPlacements[].storageClasses[].dataPoolName", &POOL),
    link(&ZONE_GROUPS, "spec.realm", &A_REALM),
    Link { place: Place::Namespace("spec.clusterNamespace"), ..link(&STORE_USERS, "spec.store", &A_STORE) },
    link(&RADOS_NAMESPACES, "spec.blockPoolName", &POOL_OBJECT),
    link(&SUBVOLUME_GROUPS, "spec.filesystemName", &A_FILESYSTEM),
    link(&SUBVOLUME_GROUPS, "spec.dataPoolName", &DATA_POOL),
    Link {
        place: Place::Namespace("spec.objectStoreNamespace"),
        ..link(&TOPICS, "spec.objectStoreName", &A_STORE)
    },
    link(&NOTIFICATIONS, "spec.topic", &A_TOPIC),
];

impl Target {
    /// The index key of the objects that have `name`.
    pub fn key(&self, namespace: &str, name: &str) -> String {
        format!("is/{}/{}/{name}", self.noun, if self.is_global { "" } else { namespace })
    }

    /// The index key of the objects that use it. `place` is a namespace or a `clusterID`.
    pub fn user_key(&self, place: &str, name: &str) -> String {
        format!("uses/{}/{}/{name}", self.noun, if self.is_global { "" } else { place })
    }
}

impl Link {
    pub fn from(resource: &Resource) -> impl Iterator<Item = &'static Self> {
        LINKS.iter().filter(move |link| link.from.resource == resource)
    }

    /// The names that `object` gives here, each with its field.
    pub fn names(&self, object: &Document<'_>) -> Vec<(FieldPath, String)> {
        let applies = |(field, provisioners): (_, &[_])| {
            Provisioner::of(&object.text(field))
                .is_some_and(|provisioner| provisioners.contains(&provisioner))
        };
        let names = object.texts(self.field);
        if names.is_empty() || self.only.is_none_or(applies) { names } else { Vec::new() }
    }

    /// Whether `target` may be suggested here. Only the fields for bulk data take an erasure-coded pool.
    pub fn suits(&self, target: &Stored) -> bool {
        let is_for_data = [".dataPool", ".dataPoolName"].iter().any(|name| self.field.ends_with(name));
        let chunks = target.value("spec.erasureCoded.dataChunks").as_u64().unwrap_or_default();
        self.to.noun != POOL.noun || is_for_data || chunks == 0
    }

    /// The namespace or the `clusterID`.
    pub fn place(&self, object: &Document<'_>) -> String {
        let (Place::Namespace(field) | Place::ClusterId(field)) = self.place;
        Some(object.text(field))
            .filter(|place| !place.is_empty())
            .unwrap_or_else(|| object.meta.namespace.clone())
    }
}

/// The names that `object` has, and those that it uses.
pub fn index(resource: &Resource, object: &Stored) -> Vec<String> {
    let object = &object.document();
    let mut keys = Vec::new();
    for target in TARGETS.iter().filter(|target| target.source.resource == resource) {
        keys.extend((target.names)(object).iter().map(|name| target.key(&object.meta.namespace, name)));
    }
    for link in Link::from(resource) {
        let written = link.names(object).into_iter().map(|(_, name)| name);
        keys.extend(
            written.chain((link.implied)(object)).map(|name| link.to.user_key(&link.place(object), &name)),
        );
    }
    keys.truncate(MOST_KEYS);
    keys.dedup();
    keys
}

/// What [`index`] has said that `object` uses: each target with its place and its name.
pub fn used_by(object: &Stored) -> impl Iterator<Item = (&'static Target, &str, &str)> {
    object.index_keys.iter().filter_map(|key| {
        let (noun, rest) = key.strip_prefix("uses/")?.split_once('/')?;
        let (place, name) = rest.split_once('/')?;
        Some((*TARGETS.iter().find(|target| target.noun == noun)?, place, name))
    })
}

/// No sound object has or uses more names.
const MOST_KEYS: usize = 200;
