//! Rook's own kinds. Rook reconciles them; we only admit.
//!
//! Rook writes zero values back when it adds its finalizer, so throughout this family zero, the
//! empty string, null and absent all mean "unset".

mod account;
pub mod admin_api;
pub mod block_pool;
pub mod ceph_options;
mod client;
pub mod cluster;
mod collisions;
mod daemon;
pub mod fields;
pub mod filesystem;
mod interval;
mod kms;
mod loss;
mod multisite;
mod namespace;
mod pause;
mod pitfalls;
mod pool;
mod prerequisites;
mod references;
pub mod scheduling;
pub mod store;
mod subdivisions;
mod topic;
pub mod upgrade;
mod user;

use std::collections::BTreeSet;

use serde::{Deserialize, de::DeserializeOwned};

use super::Family;
use crate::{
    ceph,
    object::Resource,
    policy::{Decoding, Foreign, prelude::*},
};

pub static FAMILY: Family = Family {
    name: "rook",
    policies: &[
        &CLUSTER_POLICY,
        &block_pool::POLICY,
        &filesystem::POLICY,
        &store::POLICY,
        &user::USER_POLICY,
        &multisite::ZONE_POLICY,
        &multisite::ZONE_GROUP_POLICY,
        &multisite::REALM_POLICY,
        &topic::TOPIC_POLICY,
        &topic::NOTIFICATION_POLICY,
        &subdivisions::RADOS_NAMESPACE_POLICY,
        &subdivisions::SUBVOLUME_GROUP_POLICY,
        &client::CLIENT_POLICY,
        &daemon::NFS_POLICY,
        &daemon::RBD_MIRROR_POLICY,
        &daemon::FILESYSTEM_MIRROR_POLICY,
    ],
    surveyed: &[&account::POLICY, &daemon::NVMEOF_POLICY],
    reconcilers: &[],
    examples: include_str!("examples.md"),
    holdings: loss::deletion::HOLDINGS,
    crds: &[],
};

pub static CLUSTER_POLICY: Policy<cluster::Spec> = Policy {
    checks: &[cluster::as_written_by_hand, pool::capacity::room_after_edit],
    calls: CLOSED,
    ..cluster::CHART_POLICY
};

/// Rook, ocs-operator and its client, and the CSI provisioners of Rook, ceph-csi and its operator.
pub const OPERATORS: &[&str] = &[
    ":rook-ceph-system",
    ":ocs-operator",
    ":ocs-provider-server",
    ":ocs-client-operator-controller-manager",
    "-provisioner-sa",
    "-ctrlplugin-sa",
    "csi-provisioner",
    "csi-rbd-provisioner",
    "csi-cephfs-provisioner",
];

/// For a kind whose spec only its links read.
#[derive(Default, Deserialize)]
pub struct Linked {}

/// The installed CRD may be older or newer than our types, so a field of another type only warns.
const fn policy<S: DeserializeOwned + Default>(resource: &'static Resource) -> Policy<S> {
    let pivotal =
        &["external", "replicated", "erasureCoded", "zone", "sharedPools", "gateway", "preservePoolNames"];
    Policy {
        decoding: Decoding::Lenient { pivotal },
        linked: [ceph::lookup::targets_of, ceph::users::sources],
        operators: OPERATORS,
        calls: Calls::OPEN,
        ..Policy::of(resource)
    }
}

/// For a kind that Rook calls experimental. Whoever audits need not be allowed to list it.
const fn surveyed<S: DeserializeOwned + Default>(resource: &'static Resource) -> Policy<S> {
    Policy { foreign: Some(Foreign { names: &[], concerns: |_, _| true }), ..policy(resource) }
}

/// For the kinds that Rook builds a cluster from.
const CLOSED: Calls = Calls { deletions_fail_closed: true, ..Calls::CLOSED };

/// For a kind whose objects stand for data.
const fn guarded<S: DeserializeOwned + Default>(resource: &'static Resource) -> Policy<S> {
    Policy {
        guards: &[loss::edits::check],
        deletion_checks: &[loss::deletion::check],
        deletion_rules: const { &[loss::deletion::RULES, loss::edits::RULES] },
        calls: Calls { deletions_fail_closed: true, ..Calls::OPEN },
        ..policy(resource)
    }
}

/// The entries of the list at `path` that repeat an earlier one.
fn repeats<'a>(
    path: &'a Path<'a>,
    names: impl IntoIterator<Item = &'a str>,
) -> impl Iterator<Item = (Path<'a>, &'a str)> {
    let mut seen = BTreeSet::new();
    path.entries(names).filter(move |(_, name)| !seen.insert(*name))
}

/// Whether `check` denies anything. Asked of a former value, to tell one that Rook never acted on.
fn would_deny(check: impl FnOnce(&mut Findings)) -> bool {
    Findings::of(check).denials().next().is_some()
}

/// A value for a message, where the empty string means that there is none.
fn shown(value: &str) -> String {
    if value.is_empty() { "unset".to_owned() } else { crate::text::quote(value) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::{Fixture, rook::*};

    #[test]
    fn an_odd_field_leaves_the_other_rules_at_work() {
        CLUSTER.creates(&[
            ("future: {a: [1]}, mon: {count: 3, future: 1}", ""),
            (
                "mgr: {modules: [rook]}, mon: {count: three}, dataDirHostPath: /rook",
                "deny data-dir-reserved spec.dataDirHostPath\n\
                 warn field-type spec.mgr.modules[0]\n\
                 warn field-type spec.mon.count",
            ),
        ]);
    }

    #[test]
    fn nothing_is_denied_for_what_could_not_be_read() {
        CLUSTER.creates(&[
            ("cephVersion: {image: {name: ceph}}", "warn field-type spec.cephVersion.image"),
            (
                "external: {enable: 'true'}, cephVersion: null",
                "warn field-type spec.external.enable\nwarn cluster-image-missing spec.cephVersion.image",
            ),
        ]);
        BLOCK_POOL.updates(&[("name: [.mgr]", "name: .mgr", "warn pool-name-immutable spec.name")]);
    }

    #[test]
    fn a_spec_beyond_reading_only_warns() {
        let create = |spec| Fixture::offline().create(FILESYSTEM.policy, json!({"spec": spec}));
        assert_eq!(create(json!("text")), "warn field-type spec");
        let found = create(json!({"dataPools": vec![json!({"name": 1}); 21]}));
        assert!(found.lines().all(|line| line.starts_with("warn field-type spec")), "{found}");
    }

    #[test]
    fn null_is_unset() {
        let mut pool = BLOCK_POOL.with("");
        pool["spec"]["parameters"] = json!(null);
        pool["spec"]["statusCheck"] = json!({"mirror": null});
        assert_eq!(Fixture::offline().create(BLOCK_POOL.policy, pool), "");
    }
}
