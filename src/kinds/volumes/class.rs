//! StorageClass, and the classes of snapshots.

use super::{
    Class, forms, ignored, kms, mount_options, parameters, placement, plugin, policy, provisioner, secrets,
    sources::{GROUP_SNAPSHOT_CLASS, SNAPSHOT_CLASS},
};
use crate::{
    ceph::{CLASS, lookup, names::Provisioner},
    kinds::rook::admin_api,
    object::Document,
    policy::prelude::*,
};

pub static POLICY: Policy<Class> = Policy {
    rules: &[
        provisioner::RULES,
        placement::RULES,
        forms::RULES,
        parameters::RULES,
        ignored::RULES,
        mount_options::RULES,
        secrets::RULES,
        kms::RULES,
        admin_api::RULES,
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
        kms::check,
        buckets_store,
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
    rules: &[
        provisioner::RULES,
        placement::RULES,
        forms::RULES,
        parameters::RULES,
        ignored::RULES,
        secrets::RULES,
    ],
    root: Root::Object,
    checks: &[provisioner::check, placement::cluster, parameters::of_snapshots, secrets::of_snapshots],
    calls: Calls::only_if("object.driver.contains('ceph') || object.driver.contains('rook')"),
    ..policy(&SNAPSHOT_CLASS, |class, facts| {
        names_ceph(&class.text("driver")) && !is_odfs_own(class, "driver", facts)
    })
};

pub static GROUP_SNAPSHOT_POLICY: Policy<Class> = Policy {
    rules: &[forms::RULES, parameters::RULES, ignored::RULES],
    root: Root::Object,
    checks: &[parameters::of_group_snapshots],
    ..policy(&GROUP_SNAPSHOT_CLASS, |class, facts| {
        names_ceph(&class.text("driver")) && !is_odfs_own(class, "driver", facts)
    })
};

fn buckets_store(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    if cx.spec.served_by() == Some(Provisioner::Bucket) && cx.spec.get("endpoint").is_empty() {
        admin_api::check(cx.spec.get("objectStoreNamespace"), "parameters.objectStoreName", cx, findings);
    }
}

/// OpenShift Data Foundation makes its classes itself, and a file without parameters only annotates one.
fn is_odfs_own(class: &Document<'_>, driver: &str, facts: &Facts<'_>) -> bool {
    !facts.connected && class.text(driver).starts_with(secrets::ODF) && class.raw("parameters").is_none()
}

fn names_ceph(provisioner: &str) -> bool {
    provisioner.contains("ceph") || provisioner.contains("rook")
}
