//! The three resources: upstream's fields, and a few of our own.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ResourceRequirements;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ceph::version::ceph_release,
    crd::{Column, Crd, borrowed, schema_of},
    kinds::pod::placement::Placement,
    object::{Resource, WatchSpec},
    syntax::version::Version,
};

const GROUP: &str = "ceph.k8s.pgc.umn.edu";

pub static CLUSTER: Resource = Resource::custom(GROUP, "v1alpha1", "CephCluster", "cephclusters");
pub static MON_CLUSTER: Resource = Resource::custom(GROUP, "v1alpha1", "CephMonCluster", "cephmonclusters");
pub static MON: Resource = Resource::custom(GROUP, "v1alpha1", "CephMon", "cephmons");

pub static CLUSTERS: WatchSpec = WatchSpec::all(&CLUSTER);
pub static MON_CLUSTERS: WatchSpec = WatchSpec::all(&MON_CLUSTER);
pub static MONS: WatchSpec = WatchSpec::all(&MON).indexed_by(|monitor| {
    let [cluster, id] = ["spec.clusterName", "spec.id"]
        .map(|field| monitor.value(field).as_str().unwrap_or_default().to_owned());
    let staying = (!monitor.meta.is_deleting()).then(|| cluster_key(&monitor.meta.namespace, &cluster));
    staying.into_iter().chain([id_key(&monitor.meta.namespace, &cluster, &id)]).collect()
});

/// The index key of a cluster's monitors, but for those on their way out.
pub fn cluster_key(namespace: &str, cluster: &str) -> String {
    format!("cluster/{namespace}/{cluster}")
}

pub fn id_key(namespace: &str, cluster: &str, id: &str) -> String {
    format!("id/{namespace}/{cluster}/{id}")
}

pub const DEFAULT_REGISTRY: &str = "quay.io/ceph/ceph";
/// Written into a new cluster.
pub const DEFAULT_TAG: &str = "v20.2.4";
/// What a stored cluster without a tag runs. Raising it would upgrade that cluster.
pub const IMPLIED_TAG: &str = "v19.2.3";
pub const V1_PORT: u16 = 6789;
pub const V2_PORT: u16 = 3300;

const QUORUM: Column = Column::text("Quorum", ".status.quorum");

pub static CLUSTER_CRD: Crd = Crd {
    resource: &CLUSTER,
    description: "A Ceph cluster's identity and configuration. Its monitors are CephMons.",
    short_names: &[],
    categories: &[],
    spec: schema_of::<ClusterSpec>,
    spec_is_required: false,
    status: Some(schema_of::<ClusterStatus>),
    columns: &[Column::text("State", ".status.state"), QUORUM, Column::READY, Column::REASON],
};

pub static MON_CLUSTER_CRD: Crd = Crd {
    resource: &MON_CLUSTER,
    description: "The quorum of a CephCluster's monitors. The CephCluster creates it.",
    short_names: &[],
    categories: &[],
    spec: schema_of::<MonClusterSpec>,
    spec_is_required: true,
    status: Some(schema_of::<MonClusterStatus>),
    columns: &[Column::text("State", ".status.monClusterState"), QUORUM, Column::READY, Column::REASON],
};

pub static MON_CRD: Crd = Crd {
    resource: &MON,
    description: "One Ceph monitor, with its address, its store and its pod.",
    short_names: &[],
    categories: &[],
    spec: schema_of::<MonSpec>,
    spec_is_required: true,
    status: Some(schema_of::<MonStatus>),
    columns: &[
        Column::text("Cluster", ".spec.clusterName"),
        Column::text("Id", ".spec.id"),
        Column::text("State", ".status.monState"),
        Column::text("Address", ".status.serviceIP"),
        Column::REASON,
    ],
};

/// Sections, then keys, then values.
pub type Config = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterSpec {
    /// Stops every monitor, and keeps their stores.
    pub disabled: bool,
    /// Settings for `ceph.conf`, by section and then by key.
    pub config: Config,
    /// The cluster's UUID. Generated if unset, and never changed.
    pub fsid: String,
    /// The headless Service that lists the monitors' pods.
    pub mon_service_name: String,
    /// A stock Ceph image.
    pub mon_image: Image,
    #[serde(flatten)]
    pub unused: Unused,
}

// Only in the schema, so that upstream's manifests apply.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Unused {
    /// Has no effect.
    cluster_domain: Option<String>,
    /// Has no effect: no OSD is run.
    pub osd_image: Option<Image>,
    /// Has no effect: no manager is run.
    pub mgr_image: Option<Image>,
    /// Has no effect: no metadata server is run.
    pub mds_image: Option<Image>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Image {
    /// The whole repository, such as `quay.io/ceph/ceph`.
    pub registry: String,
    /// A tag, which `@` and a digest may follow.
    pub tag: String,
}

impl Image {
    /// The default tag says nothing of another repository, so that one gets none.
    pub fn or_default(&self) -> Self {
        let registry = if self.registry.is_empty() { DEFAULT_REGISTRY } else { &self.registry };
        let tag = if self.tag.is_empty() && registry == DEFAULT_REGISTRY { IMPLIED_TAG } else { &self.tag };
        Self { registry: registry.to_owned(), tag: tag.to_owned() }
    }

    /// The release of Ceph that the tag names.
    pub fn version(&self) -> Option<Version> {
        ceph_release(&self.reference())
    }

    /// Whether the tag names a release with the `aes256k` key type. `None` where it does not tell.
    pub fn has_aes256k(&self) -> Option<bool> {
        let Version { major, minor, patch } = self.version()?;
        match major {
            ..=18 => Some(false),
            19 => Some((minor?, patch?) >= (2, 6)),
            20 => Some((minor?, patch?) >= (2, 4)),
            _ => Some(true),
        }
    }

    pub fn reference(&self) -> String {
        let Self { registry, tag } = self.or_default();
        format!("{registry}:{tag}")
    }
}

#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterStatus {
    /// `Idle`, `Start Mons`, `Running` or `Stop Mons`.
    pub state: String,
    /// The CephMonCluster that it has made.
    pub mon_cluster_name: String,
    /// How many monitors are in quorum, of how many members.
    pub quorum: String,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct MonClusterSpec {
    /// The CephCluster, whose name is also this object's.
    pub cluster_name: String,
    /// The ConfigMap that holds `ceph.conf`.
    pub ceph_conf_config_map_name: String,
    /// The Ceph image that the monitors run.
    pub image: Image,
}

#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct MonClusterStatus {
    /// `Idle`, `Launching`, `Establishing Quorum`, `In Quorum` or `Lost Quorum`.
    pub mon_cluster_state: String,
    /// How often the monitors have been started from `Idle`.
    pub mon_start_epoch: i64,
    /// How many monitors are in quorum, of how many members.
    pub quorum: String,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct MonSpec {
    /// The CephCluster, in the same namespace. Never changed.
    pub cluster_name: String,
    /// The monitor's name in Ceph, such as `a`. Never changed.
    pub id: String,
    /// Chooses the store's volume by its labels, as in `disk=ssd,rack=a`.
    pub pv_selector_string: String,
    /// Stops the monitor. It keeps its store, and still counts towards the majority.
    pub disabled: bool,
    /// Always 6789, beside which the monitor listens on 3300.
    pub port: i64,
    pub storage: Storage,
    pub placement: Placement,
    /// Requests and limits of the monitor's container.
    #[schemars(schema_with = "borrowed::<ResourceRequirements>")]
    pub resources: ResourceRequirements,
}

/// The claim for the monitor's store. Read once, when the claim is created.
#[derive(Debug, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Storage {
    /// If unset, the default class, or with a `pvSelectorString` the class `local-storage`.
    pub storage_class_name: Option<String>,
    /// If unset, 1Gi, or with a `pvSelectorString` any size.
    pub size: String,
}

#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct MonStatus {
    /// `Idle`, `Launch Pod`, `Wait for Pod Run`, `Wait for Pod Ready`, `In Quorum` or `Cleanup`.
    pub mon_state: String,
    /// The cluster's start epoch when the pod last ran.
    pub start_epoch: i64,
    /// The address of the monitor's pod.
    #[serde(rename = "podIP")]
    pub pod_ip: String,
    /// The monitor's address in Ceph's map.
    #[serde(rename = "serviceIP")]
    pub service_ip: String,
    /// Whether the monitor has ever been in quorum. The spelling is upstream's.
    #[serde(rename = "initalMember")]
    pub is_member: bool,
    /// The image with which it was last in quorum.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub image: String,
}
