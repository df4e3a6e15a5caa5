//! A pool's RADOS namespaces, and a filesystem's subvolume groups.

use serde::{Deserialize, de::IgnoredAny};

use super::{Linked, guarded, namespace, pause, pitfalls};
use crate::{
    ceph::{self, BLOCK_POOLS, links::POOL_OBJECT, lookup},
    policy::prelude::*,
};

rules! {
    /// A RADOS namespace is mirrored, and its pool is not.
    ///
    /// Rook fails to reconcile the namespace until you enable mirroring on its CephBlockPool.
    MIRRORING = Warn "rados-namespace-mirroring" on Cluster, reads [&BLOCK_POOLS];
}

pub static SUBVOLUME_GROUP_POLICY: Policy<Linked> = Policy {
    rules: &[pause::RULES, namespace::RULES],
    checks: &[pause::check, namespace::has_cluster, lookup::check],
    ..guarded(&ceph::SUBVOLUME_GROUP)
};
pub static RADOS_NAMESPACE_POLICY: Policy<RadosNamespace> = Policy {
    rules: &[pause::RULES, RULES, pitfalls::RULES, namespace::RULES],
    checks: &[pause::check, mirroring, pitfalls::check, namespace::has_cluster, lookup::check],
    ..guarded(&ceph::RADOS_NAMESPACE)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RadosNamespace {
    block_pool_name: String,
    mirroring: Option<IgnoredAny>,
}

fn mirroring(cx: &RuleContext<'_, RadosNamespace>, findings: &mut Findings) {
    let pool = lookup::find(&POOL_OBJECT, &cx.meta.namespace, &cx.spec.block_pool_name, &cx.facts.objects);
    if cx.spec.mirroring.is_some()
        && pool.is_some_and(|pool| !pool.is_stub && pool.value("spec.mirroring.enabled") != true)
    {
        let message = fix(
            format!("the pool {} is not mirrored", quote(&cx.spec.block_pool_name)),
            "enable its mirroring first",
        );
        findings.add(&MIRRORING, "spec.mirroring", message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        ceph::FILESYSTEMS,
        testing::{Fixture, rook::*},
    };

    #[test]
    fn a_part_of_a_pool_or_a_filesystem_fits_its_parent() {
        let fixture = Fixture::cluster()
            .with(&BLOCK_POOLS, [BLOCK_POOL.with("")])
            .with(&FILESYSTEMS, [FILESYSTEM.with("")]);
        Sample { policy: &RADOS_NAMESPACE_POLICY, sound: "blockPoolName: a" }.creates_in(
            &fixture,
            &[
                ("", ""),
                ("blockPoolName: b", "warn link-target-missing spec.blockPoolName"),
                ("mirroring: {mode: image}", "warn rados-namespace-mirroring spec.mirroring"),
            ],
        );
        Sample { policy: &SUBVOLUME_GROUP_POLICY, sound: "filesystemName: a" }.creates_in(
            &fixture,
            &[
                ("dataPoolName: a-data0", ""),
                ("dataPoolName: data0", "warn link-target-missing spec.dataPoolName"),
            ],
        );
    }
}
