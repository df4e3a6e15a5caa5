//! The resource, as Rook defines it.

use k8s_openapi::api::core::v1::ResourceRequirements;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    crd::{Column, Crd, borrowed, schema_of},
    kinds::pod::placement::Placement,
    object::{Resource, WatchSpec},
};

pub static DRIVER: Resource = Resource::custom("ceph.rook.io", "v1", "CephCOSIDriver", "cephcosidrivers");
pub static DRIVERS: WatchSpec = WatchSpec::all(&DRIVER)
    .indexed_by(|driver| Vec::from_iter((!driver.meta.is_deleting()).then(|| LIVE.to_owned())));
/// The index key of every driver that is not being deleted.
pub const LIVE: &str = "live";

pub const DEFAULT_NAME: &str = "ceph-cosi-driver";
/// On a driver outside `--cosi-namespace`: that namespace, where its Deployment runs.
pub const DRIVER_NAMESPACE: &str = "stowgate.dev/driver-namespace";

pub static CRD: Crd = Crd {
    resource: &DRIVER,
    description: "Says whether and how the cluster's Ceph COSI driver runs.",
    short_names: &["cephcosi"],
    categories: &[],
    spec: schema_of::<Spec>,
    spec_is_required: true,
    status: None,
    columns: &[Column::text("Strategy", ".spec.deploymentStrategy"), Column::READY, Column::REASON],
};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    /// `Always` runs the driver, `Auto` does so once there is a CephObjectStore, and `Never`
    /// removes it.
    pub deployment_strategy: Option<Strategy>,
    /// Replaces the driver's image.
    pub image: String,
    /// Replaces the image of the provisioner sidecar.
    pub object_provisioner_image: String,
    pub placement: Placement,
    /// Requests and limits of the driver's container.
    #[schemars(schema_with = "borrowed::<ResourceRequirements>")]
    pub resources: ResourceRequirements,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "PascalCase")]
pub enum Strategy {
    Never,
    #[default]
    Auto,
    Always,
}

impl Strategy {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Never => "Never",
            Self::Auto => "Auto",
            Self::Always => "Always",
        }
    }
}
