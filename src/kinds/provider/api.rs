//! The resource, as KubeBlocks defines it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    crd::{Column, Crd, any_json, schema_of},
    object::{Keep, Resource, WatchSpec},
};

/// KubeBlocks 0.9 and later.
pub static PROVIDER: Resource = in_group("dataprotection.kubeblocks.io");
pub static PROVIDERS: WatchSpec = WatchSpec::all(&PROVIDER);
pub static CRD: Crd = crd(&PROVIDER);

/// KubeBlocks 0.6 to 0.9.
pub static LEGACY_PROVIDER: Resource = in_group("storage.kubeblocks.io");
pub static LEGACY_PROVIDERS: WatchSpec = WatchSpec::all(&LEGACY_PROVIDER);
pub static LEGACY_CRD: Crd = crd(&LEGACY_PROVIDER);

pub static REPO: Resource =
    Resource::custom("dataprotection.kubeblocks.io", "v1alpha1", "BackupRepo", "backuprepos")
        .cluster_scoped();
/// Indexed by their provider.
pub static REPOS: WatchSpec = WatchSpec::all(&REPO)
    .keeping(Keep::Only(&["spec.accessMethod"]))
    .indexed_by(|repo| vec![repo.text("spec.storageProviderRef")]);

const COLUMNS: &[Column] = &[
    Column::text("Status", ".status.phase"),
    Column::text("CSIDriver", ".spec.csiDriverName"),
    Column::REASON,
];

const fn in_group(group: &'static str) -> Resource {
    Resource::custom(group, "v1alpha1", "StorageProvider", "storageproviders").cluster_scoped()
}

const fn crd(resource: &'static Resource) -> Crd {
    Crd {
        resource,
        description: "Tells a KubeBlocks BackupRepo how to reach one type of storage.",
        short_names: &[],
        categories: &["kubeblocks"],
        spec: schema_of::<Spec>,
        spec_is_required: false,
        status: Some(schema_of::<Status>),
        columns: COLUMNS,
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    /// The CSIDriver that must exist for the provider to be ready. Empty if it needs none.
    pub csi_driver_name: String,
    /// A Go template for the data of the driver's Secret: a flat YAML mapping.
    pub csi_driver_secret_template: String,
    /// A Go template for a StorageClass, in YAML.
    pub storage_class_template: String,
    /// A Go template for a PersistentVolumeClaim, in YAML.
    pub persistent_volume_claim_template: String,
    /// A Go template for the INI file that configures datasafed.
    pub datasafed_config_template: String,
    /// The parameters that a BackupRepo passes to the templates.
    pub parameters_schema: ParametersSchema,
}

/// How a BackupRepo reaches its storage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Mount,
    Tool,
}

impl Method {
    pub const ALL: [Self; 2] = [Self::Mount, Self::Tool];

    pub fn named(access_method: &str) -> Self {
        if access_method == "Tool" { Self::Tool } else { Self::Mount }
    }
}

impl Spec {
    pub fn offers(&self, method: Method) -> bool {
        match method {
            Method::Mount => {
                !(self.storage_class_template.is_empty() && self.persistent_volume_claim_template.is_empty())
            }
            Method::Tool => !self.datasafed_config_template.is_empty(),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ParametersSchema {
    /// An OpenAPI v3 schema with one property for each parameter.
    // Raw, so that a malformed one hides no other finding.
    #[serde(rename = "openAPIV3Schema")]
    #[schemars(schema_with = "any_json", extend("type" = "object"))]
    pub open_api: Option<Box<RawValue>>,
    /// The parameters that are secret.
    pub credential_fields: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Status {
    /// `Ready` if the CSIDriver exists, or none is needed.
    pub phase: Option<Phase>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub enum Phase {
    NotReady,
    Ready,
}
