//! The kinds through which Ceph is used: classes, claims, volumes, buckets, and the drivers' settings.
//!
//! None of them is Ceph's own, so each policy says which objects concern it, and its webhook fails open.

mod attributes;
mod backup;
mod binding;
mod bucket_claim;
mod bucket_name;
mod ceph_conf;
mod claim;
mod claim_api;
pub mod class;
mod copy;
mod cosi_access;
mod cosi_class;
mod credentials;
mod csi_config;
mod driver;
mod driver_pods;
mod edits;
mod forms;
mod ignored;
mod kms;
mod loss;
mod mount_options;
mod notifications;
pub mod operator;
mod operator_settings;
mod osd_claim;
mod parameters;
mod placement;
mod plugin;
mod provisioner;
mod second_volume;
mod secrets;
mod snapshot;
mod snapshot_content;
mod sources;
mod static_volume;
mod workload;

use std::collections::BTreeMap;

use serde::{Deserialize, de::DeserializeOwned};

use super::{Family, rook};
use crate::{
    ceph::names::{Provisioner, mentions_ceph},
    object::{Document, Resource},
    policy::{Decoding, Foreign, prelude::*},
};

pub static FAMILY: Family = Family {
    name: "volumes",
    policies: &[
        &class::POLICY,
        &class::SNAPSHOT_POLICY,
        &claim::POLICY,
        &static_volume::POLICY,
        &bucket_claim::POLICY,
        &cosi_class::BUCKET_POLICY,
        &cosi_class::ACCESS_POLICY,
        &driver::POLICY,
        &driver::DEFAULTS_POLICY,
        &driver::PROFILE_POLICY,
        &CONFIG_MAP_POLICY,
        &operator::POLICY,
    ],
    surveyed: &[
        &credentials::POLICY,
        &snapshot::POLICY,
        &snapshot_content::POLICY,
        &class::GROUP_SNAPSHOT_POLICY,
        &attributes::POLICY,
        &workload::POLICIES[0],
        &workload::POLICIES[1],
        &workload::POLICIES[2],
        &workload::POLICIES[3],
        &workload::POLICIES[4],
        &workload::POLICIES[5],
        &backup::SOURCE_POLICY,
        &backup::DESTINATION_POLICY,
        &backup::LOCATION_POLICY,
        &backup::REPOSITORY_POLICY,
        &cosi_access::POLICY,
    ],
    reconcilers: &[],
    examples: include_str!("examples.md"),
    holdings: loss::HOLDINGS,
    crds: &[],
};

type Parameters = BTreeMap<String, String>;

/// A StorageClass, or a class of snapshots or of attributes.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Class {
    #[serde(alias = "driver", alias = "driverName")]
    provisioner: String,
    parameters: Parameters,
    mount_options: Vec<String>,
    allow_volume_expansion: bool,
}

impl Class {
    fn served_by(&self) -> Option<Provisioner> {
        Provisioner::of(&self.provisioner)
    }

    fn get(&self, key: &str) -> &str {
        given(&self.parameters, key)
    }
}

const PARAMETERS: &Path<'_> = &Path::new("parameters");

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConfigMap {
    data: Parameters,
}

static CONFIG_MAP_POLICY: Policy<ConfigMap> = Policy {
    rules: &[
        ceph_conf::RULES,
        operator_settings::RULES,
        csi_config::RULES,
        driver_pods::RULES,
        plugin::RULES,
    ],
    root: Root::Object,
    checks: &[
        ceph_conf::check,
        operator_settings::check,
        csi_config::check,
        driver_pods::of_settings,
        plugin::of_settings,
    ],
    foreign: Some(Foreign {
        names: &[ceph_conf::NAME, operator_settings::NAME, csi_config::NAME],
        concerns: |_, _| true,
    }),
    calls: Calls::only_if(
        "request.?name.orValue('') in ['rook-config-override', 'rook-ceph-operator-config']",
    ),
    ..policy(&sources::CONFIG_MAP, |_, _| true)
};

const fn policy<S: DeserializeOwned + Default>(
    resource: &'static Resource,
    concerns: fn(&Document<'_>, &Facts<'_>) -> bool,
) -> Policy<S> {
    Policy {
        decoding: Decoding::Lenient {
            pivotal: &["volumeName", "volumeMode", "selector", "dataSource", "dataSourceRef"],
        },
        linked: [crate::ceph::lookup::targets_of, |_| Vec::new()],
        operators: rook::OPERATORS,
        foreign: Some(Foreign { names: &[], concerns }),
        calls: Calls::OPEN,
        ..Policy::of(resource)
    }
}

/// For a kind that is read by path.
#[derive(Default, Deserialize)]
pub struct ByPath {}

/// The value of `key`, or the empty string.
fn given<'a>(parameters: &'a Parameters, key: &str) -> &'a str {
    parameters.get(key).map_or("", String::as_str)
}

/// As Go's `strconv.ParseBool` reads it.
fn go_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

/// The keys that are not `known` but one slip away from one that is and that is absent, each with that one.
fn misspelt_keys<'a>(
    parameters: &'a Parameters,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Vec<(&'a str, &'a str)> {
    let unknown =
        parameters.keys().filter(|key| key.len() < 100 && known.clone().all(|name| name != *key)).take(20);
    let meant = |key: &'a String| {
        let is_near = |name: &&str| {
            name.len().abs_diff(key.len()) <= 1
                && strsim::osa_distance(&name.to_lowercase(), &key.to_lowercase()) <= 1
        };
        Some((&**key, known.clone().filter(|name| !parameters.contains_key(*name)).find(is_near)?))
    };
    unknown.filter_map(meant).collect()
}
