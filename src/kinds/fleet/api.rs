//! The Fleet, as Kurator defines it, and the status that we add.
//!
//! Every field of the spec takes null. Were one to refuse it, decoding would start over without any
//! nulls, and those in `extraArgs` have a meaning.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::{
    crd::{Column, Crd, any_json, schema_of},
    kinds::pod::placement::Placement,
    object::Resource,
    syntax::names::is_dns_subdomain,
};

pub static FLEET: Resource = Resource::custom("fleet.kurator.dev", "v1alpha1", "Fleet", "fleets");

pub const FINALIZER: &str = "stowgate.dev/releases";
pub const KURATORS_FINALIZER: &str = "fleet.kurator.dev";
/// The annotation that names the members from which Ceph may be uninstalled.
pub const UNINSTALL: &str = "stowgate.dev/uninstall";

pub static CRD: Crd = Crd {
    resource: &FLEET,
    description: "A group of clusters, on each of which Rook is installed.",
    short_names: &[],
    categories: &["kurator-dev"],
    spec: schema_of::<Spec>,
    spec_is_required: false,
    status: Some(schema_of::<Status>),
    columns: &[
        Column { name: "Installed", kind: "integer", path: ".status.installedClusters" },
        Column::READY,
        Column::REASON,
    ],
};

#[derive(Default, Deserialize, JsonSchema)]
pub struct Spec {
    /// The members, which live in the Fleet's namespace.
    clusters: Option<Vec<Reference>>,
    plugin: Option<Plugins>,
}

impl Spec {
    pub fn references(&self) -> &[Reference] {
        self.clusters.as_deref().unwrap_or_default()
    }

    pub fn storage_plugin(&self) -> Option<&Plugin> {
        self.plugin.as_ref()?.distributed_storage.as_ref()
    }

    /// The members that are to run Ceph, whatever their kind or state, by the name that their releases have.
    pub fn storage_members(&self) -> BTreeSet<&str> {
        let Some(plugin) = self.storage_plugin() else { return BTreeSet::new() };
        let names = self.references().iter().map(|reference| plugin.release_name(reference.name()));
        names.filter(|name| is_dns_subdomain(name)).collect()
    }

    /// Those of them that have values of their own.
    pub fn overridden_members(&self) -> BTreeMap<&str, Layers<'_>> {
        let Some(plugin) = self.storage_plugin() else { return BTreeMap::new() };
        let all =
            self.references().iter().map(|it| (plugin.release_name(it.name()), plugin.layers_for(it.name())));
        all.filter(|(_, layers)| layers.member.is_some()).collect()
    }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-map-type" = "atomic", "x-kubernetes-preserve-unknown-fields" = true))]
pub struct Reference {
    /// `AttachedCluster`, or `Cluster` if left out.
    kind: Option<String>,
    /// The name of that object.
    name: Option<String>,
    /// Has no effect.
    pub namespace: Option<String>,
}

impl Reference {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    pub fn kind(&self) -> &str {
        given(&self.kind).unwrap_or("Cluster")
    }
}

/// Stowgate acts on `distributedStorage`, and stores any other plugin as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-preserve-unknown-fields" = true))]
struct Plugins {
    distributed_storage: Option<Plugin>,
}

/// Installs Rook and a Ceph cluster on every member.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("required" = ["storage"]))]
pub struct Plugin {
    /// Which of Rook's charts are installed.
    chart: Option<Chart>,
    pub storage: Option<Storage>,
    /// Helm values for the operator's chart and the cluster's. They win over `storage`.
    #[serde(default)]
    #[schemars(schema_with = "any_json")]
    pub extra_args: Option<Box<RawValue>>,
    /// By a member's name, what differs on it.
    pub overrides: Option<BTreeMap<String, Override>>,
    /// How many members take a change of version or values at once. If left out, all do.
    #[schemars(range(min = 1))]
    pub max_concurrent_upgrades: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Override {
    /// Replaces the Fleet's list, and turns `useAllNodes` off.
    pub nodes: Option<Vec<Option<Node>>>,
    /// Replaces the Fleet's list, for every node that lists none of its own.
    pub devices: Option<Vec<Device>>,
    /// Helm values for both of Rook's charts. They win over all others.
    #[serde(default)]
    #[schemars(schema_with = "any_json")]
    pub extra_args: Option<Box<RawValue>>,
    /// The name under which this cluster was installed. It keeps the releases of that name.
    pub former_name: Option<String>,
}

/// What a member's values are made of.
#[derive(Clone, Copy)]
pub struct Layers<'a> {
    pub plugin: &'a Plugin,
    /// The member's name and its override, if that holds any values.
    pub member: Option<(&'a str, &'a Override)>,
}

#[derive(Deserialize, JsonSchema)]
struct Chart {
    /// Where both of Rook's charts come from. Begins with https://, http:// or oci://.
    repository: Option<String>,
    /// The operator's chart. Cannot change.
    name: Option<String>,
    /// Of both of Rook's charts. If left out, each member keeps the version that it has.
    version: Option<String>,
}

impl Plugin {
    pub fn repository(&self) -> Option<&str> {
        given(&self.chart.as_ref()?.repository)
    }

    pub fn chart_name(&self) -> Option<&str> {
        given(&self.chart.as_ref()?.name)
    }

    pub fn version(&self) -> Option<&str> {
        given(&self.chart.as_ref()?.version)
    }

    /// For a member without values of its own.
    pub fn layers(&self) -> Layers<'_> {
        Layers { plugin: self, member: None }
    }

    pub fn layers_for(&self, member: &str) -> Layers<'_> {
        let has_values =
            |own: &Override| own.nodes.is_some() || own.devices.is_some() || own.extra_args.is_some();
        let member = self.overrides.as_ref().and_then(|overrides| overrides.get_key_value(member));
        Layers {
            plugin: self,
            member: member.filter(|(_, own)| has_values(own)).map(|(name, own)| (&**name, own)),
        }
    }

    /// What a member's releases are named after.
    pub fn release_name<'a>(&'a self, member: &'a str) -> &'a str {
        self.overrides
            .as_ref()
            .and_then(|overrides| given(&overrides.get(member)?.former_name))
            .unwrap_or(member)
    }

    pub fn has_chart(&self) -> bool {
        self.chart.is_some()
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

/// The Ceph cluster that each member gets.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Storage {
    /// Where each node keeps Ceph's configuration and the monitors' data. Cannot change.
    #[schemars(extend("pattern" = r"^/(\S+)"))]
    pub data_dir_host_path: Option<String>,
    /// Ceph's monitors, 3 by default.
    #[schemars(schema_with = "daemons::<9>")]
    #[serde(default)]
    pub monitor: Option<Daemons>,
    /// Ceph's managers, 2 by default.
    #[schemars(schema_with = "daemons::<2>")]
    #[serde(default)]
    pub manager: Option<Daemons>,
    pub storage: Option<Disks>,
}

type StringMap = BTreeMap<String, String>;

#[derive(Deserialize, JsonSchema)]
pub struct Daemons {
    /// How many run.
    pub count: Option<i64>,
    /// Further labels of their pods.
    pub labels: Option<StringMap>,
    /// Further annotations of their pods.
    pub annotations: Option<StringMap>,
    #[schemars(with = "Option<Placement>", extend("x-kubernetes-preserve-unknown-fields" = true))]
    pub placement: Option<BTreeMap<String, Box<RawValue>>>,
}

fn daemons<const MOST: u8>(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let mut schema = generator.subschema_for::<Daemons>();
    if let Some(count) = schema.pointer_mut("/properties/count") {
        json_patch::merge(count, &serde_json::json!({"minimum": 1, "maximum": MOST}));
    }
    schema
}

/// Which disks become OSDs. If left out, every empty disk of every node does.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Disks {
    /// False by default where `nodes` is given, else true.
    pub use_all_nodes: Option<bool>,
    /// For every node that lists none of its own.
    pub devices: Option<Vec<Device>>,
    /// The storage nodes.
    pub nodes: Option<Vec<Option<Node>>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[schemars(extend("x-kubernetes-preserve-unknown-fields" = true))]
pub struct Node {
    /// The node's `kubernetes.io/hostname` label.
    pub name: Option<String>,
    /// Its disks, in place of those for every node.
    pub devices: Option<Vec<Device>>,
    #[serde(flatten, skip_serializing)]
    #[schemars(skip)]
    pub unknown: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[schemars(extend("x-kubernetes-preserve-unknown-fields" = true))]
pub struct Device {
    /// Such as `sdb`, or a path below /dev/disk.
    pub name: Option<String>,
    /// Rook's settings for this OSD.
    pub config: Option<StringMap>,
    #[serde(flatten, skip_serializing)]
    #[schemars(skip)]
    pub unknown: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-preserve-unknown-fields" = true))]
pub struct Status {
    /// `Running`, `Ready`, `Failed` or `Terminating`.
    pub phase: Option<&'static str>,
    /// Why the phase is not `Ready`.
    pub reason: Option<String>,
    /// How many members can be installed on.
    pub ready_clusters: Option<usize>,
    /// How many members are missing or not ready.
    pub un_ready_clusters: Option<usize>,
    /// How many members have all their releases ready.
    pub installed_clusters: Option<usize>,
    /// The progress of up to 50 members, those in trouble first.
    pub members: Option<Vec<MemberStatus>>,
}

#[derive(Serialize, JsonSchema)]
pub struct MemberStatus {
    /// As the Fleet lists it.
    pub name: String,
    /// One word for where it stands, such as `Installed`.
    pub reason: &'static str,
    /// The same in full, with any error of Flux's.
    pub message: String,
}
