//! StorageClass and VolumeSnapshotClass.

use super::{
    Class, csi_config, forms, mount_options, parameters, placement, plugin, policy, provisioner, secrets,
    sources::SNAPSHOT_CLASS,
};
use crate::{
    ceph::{CLASS, lookup},
    object::Document,
    policy::prelude::*,
};

pub static POLICY: Policy<Class> = Policy {
    rules: &[
        provisioner::RULES,
        placement::RULES,
        forms::RULES,
        parameters::RULES,
        mount_options::RULES,
        secrets::RULES,
        csi_config::RULES,
        plugin::RULES,
        super::edits::RULES,
    ],
    root: Root::Object,
    checks: &[
        provisioner::check,
        placement::cluster,
        lookup::check,
        placement::pools,
        parameters::check,
        mount_options::of_class,
        csi_config::kms,
        plugin::of_class,
        secrets::of_volumes,
        super::edits::check,
    ],
    calls: Calls::only_if("object.provisioner.contains('ceph') || object.provisioner.contains('rook')"),
    ..policy(&CLASS, |class, facts| {
        names_ceph(&class.text("provisioner")) && !is_odfs_own(class, "provisioner", facts)
    })
};

pub static SNAPSHOT_POLICY: Policy<Class> = Policy {
    rules: &[provisioner::RULES, placement::RULES, forms::RULES, parameters::RULES, secrets::RULES],
    root: Root::Object,
    checks: &[provisioner::check, placement::cluster, parameters::of_snapshots, secrets::of_snapshots],
    calls: Calls::only_if("object.driver.contains('ceph') || object.driver.contains('rook')"),
    ..policy(&SNAPSHOT_CLASS, |class, facts| {
        names_ceph(&class.text("driver")) && !is_odfs_own(class, "driver", facts)
    })
};

/// OpenShift Data Foundation makes its classes itself, and a file without parameters only annotates one.
fn is_odfs_own(class: &Document<'_>, driver: &str, facts: &Facts<'_>) -> bool {
    !facts.connected && class.text(driver).starts_with(secrets::ODF) && class.raw("parameters").is_none()
}

fn names_ceph(provisioner: &str) -> bool {
    provisioner.contains("ceph") || provisioner.contains("rook")
}
