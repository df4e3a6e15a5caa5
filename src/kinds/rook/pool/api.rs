//! A pool's settings, as block pools, filesystems and stores all hold them.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde::Deserialize;

use crate::kinds::rook::interval::StatusCheck;

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Pool {
    /// A store's pools have none.
    pub name: String,
    pub failure_domain: String,
    pub crush_root: String,
    pub device_class: String,
    pub enable_crush_updates: bool,
    pub replicated: Replicated,
    pub erasure_coded: ErasureCoded,
    pub parameters: BTreeMap<String, String>,
    pub mirroring: Mirroring,
    pub status_check: StatusCheck,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Replicated {
    pub size: u64,
    pub target_size_ratio: f64,
    pub require_safe_replica_size: bool,
    pub replicas_per_failure_domain: u64,
    pub sub_failure_domain: String,
    pub hybrid_storage: Option<HybridStorage>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct HybridStorage {
    pub primary_device_class: String,
    pub secondary_device_class: String,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct ErasureCoded {
    pub data_chunks: u64,
    pub coding_chunks: u64,
    pub algorithm: String,
    pub stripe_unit: Option<Quantity>,
    pub crush_num_failure_domains: i64,
    #[serde(rename = "crushOSDsPerFailureDomain")]
    pub crush_osds_per_failure_domain: i64,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Mirroring {
    pub enabled: bool,
    pub mode: String,
    pub snapshot_schedules: Vec<Schedule>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Schedule {
    pub interval: String,
    pub start_time: String,
}

/// How a pool protects its data.
#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    Neither,
    Replicated,
    ErasureCoded,
    Both,
}

impl Pool {
    pub fn is_unset(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_erasure_coded(&self) -> bool {
        self.erasure_coded.data_chunks > 0 || self.erasure_coded.coding_chunks > 0
    }

    pub fn scheme(&self) -> Scheme {
        match (self.replicated.size > 0, self.is_erasure_coded()) {
            (false, false) => Scheme::Neither,
            (true, false) => Scheme::Replicated,
            (false, true) => Scheme::ErasureCoded,
            (true, true) => Scheme::Both,
        }
    }

    pub fn domain(&self) -> &str {
        or_host(&self.failure_domain)
    }

    pub fn sub_domain(&self) -> &str {
        or_host(&self.replicated.sub_failure_domain)
    }
}

fn or_host(domain: &str) -> &str {
    if domain.is_empty() { "host" } else { domain }
}
