//! The spec of a PersistentVolumeClaim, and of an ObjectBucketClaim.

pub use k8s_openapi::api::core::v1::PersistentVolumeClaimSpec as Claim;
use serde::Deserialize;

use super::Parameters;
use crate::syntax::quantity::Quantity;

pub const REQUEST: &str = "spec.resources.requests.storage";

pub fn request_of(claim: &Claim) -> Option<Quantity> {
    Quantity::parse(&claim.resources.as_ref()?.requests.as_ref()?.get("storage")?.0).ok()
}

pub fn is_block(claim: &Claim) -> bool {
    claim.volume_mode.as_deref() == Some("Block")
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BucketClaim {
    pub storage_class_name: String,
    pub bucket_name: String,
    pub generate_bucket_name: String,
    pub object_bucket_name: String,
    pub additional_config: Parameters,
}
