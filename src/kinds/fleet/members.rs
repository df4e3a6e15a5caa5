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

static ATTACHED_CLUSTER: Resource =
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
struct AttachedSpec {
    kubeconfig: Option<Kubeconfig>,
}

/// A Secret in this namespace that holds the cluster's kubeconfig. Flux reads it; Stowgate does not.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("required" = ["key", "name"]))]
pub struct Kubeconfig {
    name: String,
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

/// The kubeconfig of a member that is ready, or else the step at which its lane stops.
pub fn kubeconfig(
    reference: &Reference,
    namespace: &str,
    objects: &Snapshot,
) -> Result<Kubeconfig, Box<Step>> {
    let kind = reference.kind();
    let invalid = |message: String| Box::new(Step::Halt(Reason::new("MemberInvalid", message)));
    let wait = |reason, state| Box::new(Step::Wait(Reason::new(reason, format!("the {kind} {state}"))));
    let source = source_of(kind)
        .ok_or_else(|| invalid(format!("its kind is {}; use AttachedCluster or Cluster", quote(kind))))?;
    let member = objects.all(source).get(&Key::new(namespace, reference.name()));
    let member = member.ok_or_else(|| wait("MemberMissing", "does not exist"))?;

    let (is_ready, kubeconfig) = if source == &CLUSTERS {
        let secret = member.value("status.kubeconfigSecretRef");
        let kubeconfig = secret.as_str().map(|name| Kubeconfig { name: name.into(), key: String::new() });
        (member.value("status.phase") == "Ready", kubeconfig)
    } else {
        let unreadable = |error| invalid(format!("the {kind} cannot be read: {error}"));
        let status: AttachedStatus = member.field("status").map_err(unreadable)?;
        (status.ready != Some(false), member.spec::<AttachedSpec>().map_err(unreadable)?.kubeconfig)
    };
    match kubeconfig.filter(|kubeconfig| !kubeconfig.name.is_empty()) {
        _ if !is_ready => Err(wait("MemberNotReady", "is not ready")),
        None => Err(wait("MemberNotReady", "names no kubeconfig Secret")),
        Some(Kubeconfig { name, key }) if key.is_empty() => Ok(Kubeconfig { name, key: DEFAULT_KEY.into() }),
        Some(kubeconfig) => Ok(kubeconfig),
    }
}
