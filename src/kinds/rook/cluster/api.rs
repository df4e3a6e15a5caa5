//! The fields of a CephCluster that rules read.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ResourceRequirements;
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    kinds::{
        pod::placement::Placement,
        rook::{interval::Periodic, kms::Kms},
    },
    syntax::version::Version,
};

/// In some sections Rook's CRD keeps unknown keys, so a misspelt one is stored and ignored.
pub type OtherKeys = BTreeMap<String, IgnoredAny>;
pub type OsdConfig = BTreeMap<String, String>;
/// By type of daemon.
type PodMetadata = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub data_dir_host_path: String,
    pub ceph_version: CephVersion,
    pub external: External,
    pub cleanup_policy: Confirmed,
    pub mon: Mon,
    pub mgr: Mgr,
    pub network: Network,
    pub resources: BTreeMap<String, ResourceRequirements>,
    pub placement: BTreeMap<String, Placement>,
    pub labels: PodMetadata,
    pub annotations: PodMetadata,
    pub storage: Storage,
    pub security: Security,
    pub health_check: HealthCheck,
    pub monitoring: Monitoring,
    pub csi: Csi,
    pub skip_upgrade_checks: bool,
    pub priority_class_names: OtherKeys,
    /// By section, then by option.
    pub ceph_config: BTreeMap<String, OtherKeys>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Monitoring {
    pub enabled: bool,
    pub interval: Option<String>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Named {
    pub name: String,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Confirmed {
    pub confirmation: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CephVersion {
    pub image: String,
    pub allow_unsupported: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct External {
    pub enable: bool,
    #[serde(flatten)]
    pub other_keys: OtherKeys,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Mon {
    pub count: i64,
    pub allow_multiple_per_node: bool,
    #[serde(rename = "externalMonIDs")]
    pub external_mon_ids: Vec<IgnoredAny>,
    pub zones: Vec<Zone>,
    pub stretch_cluster: Stretch,
    pub floating_mon: Named,
    pub failure_domain_label: String,
    pub volume_claim_template: Option<ClaimTemplate>,
}

impl Mon {
    pub fn count(&self) -> u64 {
        u64::try_from(self.count).ok().filter(|count| *count > 0).unwrap_or(3)
    }

    pub fn is_stretch(&self) -> bool {
        !self.stretch_cluster.zones.is_empty()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Stretch {
    pub failure_domain_label: String,
    pub zones: Vec<Zone>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Zone {
    pub name: String,
    pub arbiter: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Mgr {
    pub count: i64,
    pub allow_multiple_per_node: bool,
    pub modules: Vec<Module>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Module {
    pub name: String,
    pub enabled: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Network {
    provider: String,
    host_network: bool,
    pub selectors: PerNetwork<String>,
    pub address_ranges: PerNetwork<Vec<String>>,
    pub connections: Connections,
    pub ip_family: String,
    pub dual_stack: bool,
    #[serde(flatten)]
    pub other_keys: OtherKeys,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NetworkMode {
    Pod,
    Host,
    Multus,
}

impl Network {
    pub fn mode(&self) -> NetworkMode {
        match (self.provider.as_str(), self.host_network) {
            ("host", _) | ("", true) => NetworkMode::Host,
            ("multus", _) => NetworkMode::Multus,
            _ => NetworkMode::Pod,
        }
    }
}

impl NetworkMode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pod => "pod",
            Self::Host => "host",
            Self::Multus => "Multus",
        }
    }
}

/// One value for each of Ceph's two networks.
#[derive(Default, Deserialize)]
pub struct PerNetwork<T> {
    #[serde(default)]
    pub public: T,
    #[serde(default)]
    cluster: T,
}

impl<T> PerNetwork<T> {
    pub fn each(&self) -> impl Iterator<Item = (&'static str, &T)> {
        [("public", &self.public), ("cluster", &self.cluster)].into_iter()
    }
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Storage {
    pub use_all_nodes: bool,
    pub use_all_devices: bool,
    #[serde(rename = "onlyApplyOSDPlacement")]
    pub only_apply_osd_placement: bool,
    pub config: OsdConfig,
    pub volume_claim_templates: Vec<IgnoredAny>,
    pub nodes: Vec<Node>,
    pub devices: Vec<Device>,
    pub device_filter: String,
    pub device_path_filter: String,
    pub storage_class_device_sets: Vec<DeviceSet>,
    pub migration: Confirmed,
    pub store: OsdStore,
    pub near_full_ratio: f64,
    pub backfill_full_ratio: f64,
    pub full_ratio: f64,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Node {
    pub name: String,
    /// Unset, the cluster's counts.
    pub use_all_devices: Option<bool>,
    pub config: OsdConfig,
    pub volume_claim_templates: Vec<IgnoredAny>,
    pub devices: Vec<Device>,
    pub device_filter: String,
    pub device_path_filter: String,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Device {
    pub name: String,
    fullpath: String,
    pub config: OsdConfig,
}

impl Device {
    /// Equal for the spellings that Rook takes for one disk.
    pub fn id(&self) -> &str {
        let path = if self.fullpath.is_empty() { &self.name } else { &self.fullpath };
        path.strip_prefix("/dev/").unwrap_or(path)
    }
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct OsdStore {
    pub update_store: String,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct DeviceSet {
    pub name: String,
    pub count: u64,
    pub encrypted: bool,
    pub placement: Placement,
    pub prepare_placement: Option<Placement>,
    pub resources: ResourceRequirements,
    pub volume_claim_templates: Vec<ClaimTemplate>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct ClaimTemplate {
    metadata: Named,
    pub spec: Claim,
}

impl ClaimTemplate {
    pub fn name(&self) -> &str {
        if self.metadata.name.is_empty() { "data" } else { &self.metadata.name }
    }
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Claim {
    pub volume_mode: String,
    pub storage_class_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Security {
    pub kms: Kms,
    pub cephx: Cephx,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cephx {
    pub allowed_ciphers: Vec<String>,
    pub daemon: Keys,
    pub csi: Keys,
    pub rbd_mirror_peer: Keys,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Keys {
    pub key_rotation_policy: String,
    pub key_generation: u64,
    pub key_type: String,
    pub keep_prior_key_count_max: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Csi {
    pub read_affinity: Switch,
    pub skip_user_creation: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Switch {
    pub enabled: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Connections {
    pub encryption: Switch,
    pub compression: Switch,
    pub require_msgr2: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HealthCheck {
    pub daemon_health: DaemonHealth,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DaemonHealth {
    pub mon: Periodic,
    pub osd: Periodic,
    pub status: Periodic,
}

/// What Rook reports of a cluster.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Status {
    ceph: CephStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CephStatus {
    health: String,
    /// By type of daemon, then by a line such as `ceph version 20.2.0 (...) tentacle (stable)`.
    versions: BTreeMap<String, BTreeMap<String, u64>>,
}

impl Status {
    pub fn is_in_error(&self) -> bool {
        self.ceph.health == "HEALTH_ERR"
    }

    /// The newest major version that a daemon runs. `status.version` does not tell, since Rook
    /// sets it before it starts any.
    pub fn newest_major(&self) -> Option<u32> {
        let running = self.ceph.versions.values().flatten().filter(|(_, daemons)| **daemons > 0);
        let version = |line: &String| Version::parse(line.strip_prefix("ceph version ")?.split(' ').next()?);
        running.filter_map(|(line, _)| Some(version(line)?.major)).max()
    }
}
