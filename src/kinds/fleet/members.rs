//! The clusters that a Fleet names, and how Flux reaches them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::api::Reference;
use crate::{
    crd::{Column, Crd, schema_of},
    object::{Keep, Key, Resource, Snapshot, WatchSpec},
    reconcile::{Reason, Step},
    text::quote,
};

const GROUP: &str = "cluster.kurator.dev";
const DEFAULT_KEY: &str = "value";

pub static ATTACHED_CLUSTER: Resource =
    Resource::custom(GROUP, "v1alpha1", "AttachedCluster", "attachedclusters");
static CLUSTER: Resource = Resource::custom(GROUP, "v1alpha1", "Cluster", "clusters");

pub static ATTACHED_CLUSTERS: WatchSpec = WatchSpec::all(&ATTACHED_CLUSTER);
pub static CLUSTERS: WatchSpec =
    WatchSpec::all(&CLUSTER).keeping(Keep::Only(&["status.phase", "status.kubeconfigSecretRef"]));

pub static CRD: Crd = Crd {
    resource: &ATTACHED_CLUSTER,
    description: "An existing cluster that a Fleet may name as a member.",
    short_names: &[],
    categories: &["kurator-dev"],
    spec: spec_schema,
    spec_is_required: false,
    status: Some(schema_of::<AttachedStatus>),
    columns: &[
        Column::text("Secret", ".spec.kubeconfig.name"),
        Column { name: "Ready", kind: "boolean", path: ".status.ready" },
    ],
};

#[derive(Default, Deserialize, JsonSchema)]
pub struct AttachedSpec {
    pub kubeconfig: Option<Kubeconfig>,
}

/// A Secret in this namespace that holds the cluster's kubeconfig. Flux reads it; Stowgate does not.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("required" = ["key", "name"]))]
pub struct Kubeconfig {
    /// The Secret's name.
    name: String,
    /// The key under which it holds the kubeconfig.
    #[serde(default)]
    key: String,
}

#[derive(Default, Deserialize, JsonSchema)]
struct AttachedStatus {
    /// Set by whoever probes the cluster. While it is false, the member's releases are left as they are.
    ready: Option<bool>,
}

fn spec_schema() -> Value {
    let mut schema = schema_of::<AttachedSpec>();
    let default = json!({"properties": {"kubeconfig": {"properties": {"key": {"default": DEFAULT_KEY}}}}});
    json_patch::merge(&mut schema, &default);
    schema
}

pub fn source_of(kind: &str) -> Option<&'static WatchSpec> {
    [&ATTACHED_CLUSTERS, &CLUSTERS].into_iter().find(|source| source.resource.kind == kind)
}

impl Kubeconfig {
    /// The same for all who reach a cluster through this Secret and key.
    pub fn identity(&self, namespace: &str) -> String {
        format!("{namespace}/{}/{}", self.name, if self.key.is_empty() { DEFAULT_KEY } else { &self.key })
    }
}

/// What a member's own object says.
pub struct Access {
    pub kubeconfig: Option<Kubeconfig>,
    is_ready: bool,
    kind: &'static str,
}

impl Access {
    /// The error is the step at which the member's lane stops, here and in `usable`.
    pub fn of(reference: &Reference, namespace: &str, objects: &Snapshot) -> Result<Self, Box<Step>> {
        let invalid = |message: String| Box::new(Step::Halt(Reason::new("MemberInvalid", message)));
        let source = source_of(reference.kind()).ok_or_else(|| {
            invalid(format!("its kind is {}; use AttachedCluster or Cluster", quote(reference.kind())))
        })?;
        let kind = source.resource.kind;
        let member = objects.all(source).get(&Key::new(namespace, reference.name()));
        let member = member
            .ok_or_else(|| Step::Wait(Reason::new("MemberMissing", format!("the {kind} does not exist"))))?;

        let (is_ready, kubeconfig) = if source == &CLUSTERS {
            let name = member.text("status.kubeconfigSecretRef");
            (member.value("status.phase") == "Ready", Some(Kubeconfig { name, key: String::new() }))
        } else {
            let unreadable = |error| invalid(format!("the {kind} cannot be read: {error}"));
            let status: AttachedStatus = member.field("status").map_err(unreadable)?;
            (status.ready != Some(false), member.spec::<AttachedSpec>().map_err(unreadable)?.kubeconfig)
        };
        let kubeconfig =
            kubeconfig.filter(|kubeconfig| !kubeconfig.name.is_empty()).map(|Kubeconfig { name, key }| {
                Kubeconfig { name, key: if key.is_empty() { DEFAULT_KEY.into() } else { key } }
            });
        Ok(Self { kubeconfig, is_ready, kind })
    }

    pub fn usable(self) -> Result<Kubeconfig, Box<Step>> {
        let wait =
            |state| Box::new(Step::Wait(Reason::new("MemberNotReady", format!("the {} {state}", self.kind))));
        match self.kubeconfig {
            _ if !self.is_ready => Err(wait("is not ready")),
            None => Err(wait("names no kubeconfig Secret")),
            Some(kubeconfig) => Ok(kubeconfig),
        }
    }
}
