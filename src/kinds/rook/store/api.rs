//! The fields of a CephObjectStore that rules read.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ResourceRequirements;
use serde::{Deserialize, de::IgnoredAny};

use crate::kinds::rook::{kms::Kms, pool::Pool};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub metadata_pool: Pool,
    pub data_pool: Pool,
    pub shared_pools: SharedPools,
    pub zone: Named,
    pub gateway: Gateway,
    pub hosting: Hosting,
    pub security: Security,
    pub auth: Auth,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Named {
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SharedPools {
    pub metadata_pool_name: String,
    pub data_pool_name: String,
    pub pool_placements: Vec<Placement>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Placement {
    pub name: String,
    pub default: bool,
    pub storage_classes: Vec<StorageClass>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StorageClass {
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Gateway {
    pub port: i64,
    pub secure_port: i64,
    pub ssl_certificate_ref: String,
    pub host_network: Option<bool>,
    pub service: Service,
    pub placement: crate::kinds::pod::placement::Placement,
    pub rgw_config: BTreeMap<String, IgnoredAny>,
    pub rgw_command_flags: BTreeMap<String, IgnoredAny>,
    pub resources: ResourceRequirements,
    external_rgw_endpoints: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Service {
    pub annotations: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Hosting {
    pub dns_names: Vec<String>,
    pub advertise_endpoint: Option<Endpoint>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Endpoint {
    pub dns_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Security {
    pub kms: Kms,
    pub s3: Kms,
    pub ciphers: Vec<IgnoredAny>,
    pub ssl_options: SslOptions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SslOptions {
    pub tlsv1_0: bool,
    pub tlsv1_1: bool,
    /// On unless it is turned off.
    pub tlsv1_2: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Auth {
    pub keystone: Keystone,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Keystone {
    pub implicit_tenants: String,
}

impl Spec {
    pub fn is_external(&self) -> bool {
        !self.gateway.external_rgw_endpoints.is_empty()
    }

    /// Whether the data has nowhere to go but `metadataPool` and `dataPool`.
    pub fn needs_own_pools(&self) -> bool {
        let shared = &self.shared_pools;
        !self.is_external()
            && self.zone.name.is_empty()
            && !shared.pool_placements.iter().any(|placement| placement.default)
            && (shared.metadata_pool_name.is_empty() || shared.data_pool_name.is_empty())
    }

    pub fn builds_pools(&self) -> bool {
        self.needs_own_pools() && !self.metadata_pool.is_unset() && !self.data_pool.is_unset()
    }
}
