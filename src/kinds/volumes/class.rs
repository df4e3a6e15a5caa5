//! StorageClass and VolumeSnapshotClass.

use super::{Class, parameters, placement, policy, provisioner, secrets, sources::SNAPSHOT_CLASS};
use crate::{
    ceph::{CLASS, lookup},
    policy::{Policy, Root},
};

pub static POLICY: Policy<Class> = Policy {
    root: Root::Object,
    cluster_rules: &[
        &provisioner::UNKNOWN,
        &placement::CLUSTER_UNKNOWN,
        &placement::POOL_CODED,
        &placement::DATA_POOL,
        &secrets::UNKNOWN,
    ],
    checks: &[
        provisioner::check,
        placement::cluster,
        lookup::check,
        placement::pools,
        parameters::check,
        secrets::of_volumes,
        super::edits::check,
    ],
    ..policy(&CLASS, |class, _| mentions_ceph(&class.text("provisioner")))
};

pub static SNAPSHOT_POLICY: Policy<Class> = Policy {
    root: Root::Object,
    cluster_rules: &[&provisioner::UNKNOWN, &placement::CLUSTER_UNKNOWN, &secrets::UNKNOWN],
    checks: &[provisioner::check, placement::cluster, parameters::of_snapshots, secrets::of_snapshots],
    ..policy(&SNAPSHOT_CLASS, |class, _| mentions_ceph(&class.text("driver")))
};

/// The chart's match conditions ask the same.
fn mentions_ceph(provisioner: &str) -> bool {
    provisioner.contains("ceph") || provisioner.contains("rook")
}
