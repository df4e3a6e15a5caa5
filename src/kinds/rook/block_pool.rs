//! CephBlockPool: one pool, and its name.

use super::{
    deletion::{DESTROYS, WAITS, neighbours, referrers, waits_for},
    namespace,
    pool::{self, ClusterInfo, Pool, PoolContext, Role},
    sources::{BLOCK_POOL, RADOS_NAMESPACES, STORES, ZONES},
    store,
};
use crate::{
    object::{Meta, Path, Stored},
    policy::{Findings, Policy, rules},
    text::{fix, quote},
};

pub type RuleContext<'a> = crate::policy::RuleContext<'a, Pool>;

pub static POLICY: Policy<Pool> = Policy {
    cluster_rules: pool::CLUSTER_RULES,
    checks: &[pool, namespace::has_cluster],
    deletion_checks: &[deletion],
    deletion_rules: &[&WAITS, &DESTROYS],
    ..super::policy(&BLOCK_POOL)
};

rules! {
    /// A block pool's `spec.name` is set, changed or removed.
    ///
    /// Rook would leave the old pool behind with its data, and a later deletion would remove the
    /// pool of the new name.
    NAME_IMMUTABLE = Deny "pool-name-immutable";
}

pub fn name_in_ceph<'a>(meta: &'a Meta, pool: &'a Pool) -> &'a str {
    match pool.name.as_str() {
        "" => &meta.name,
        // Ceph 17 renamed this pool by itself, and manifests have to follow.
        "device_health_metrics" => ".mgr",
        name => name,
    }
}

fn pool(cx: &RuleContext<'_>, findings: &mut Findings) {
    let cluster = &ClusterInfo::of(cx);
    let context =
        PoolContext { pool: cx.spec, path: Path::new("spec"), role: Role::Block, built: true, cluster };
    let old = cx.old.map(|old| &old.spec);
    let name = |pool| name_in_ceph(cx.meta, pool);
    let renamed = old.filter(|old| name(old) != name(context.pool));
    context.check(old.filter(|_| renamed.is_none()), findings);
    if let Some(old) = renamed.filter(|old| context.could_have_existed(old)) {
        let message = fix(
            format!(
                "Rook would abandon pool {} with its data and take over {}",
                quote(name(old)),
                quote(name(context.pool))
            ),
            "keep the name, and create another CephBlockPool",
        );
        findings.add(&NAME_IMMUTABLE, "spec.name", message);
    }
}

fn deletion(cx: &RuleContext<'_>, findings: &mut Findings) {
    waits_for(referrers(cx, &RADOS_NAMESPACES, "spec.blockPoolName"), findings);
    let name = name_in_ceph(cx.meta, cx.spec);
    let shares =
        |other: &Stored| other.spec::<store::Spec>().is_ok_and(|spec| spec.shared_pools.include(name));
    if let Some(stores) = neighbours(cx, &[&STORES, &ZONES], shares) {
        let message =
            fix(format!("is a shared pool of {stores}"), "Rook deletes it with the objects that it holds");
        findings.add(&DESTROYS, "metadata.name", message);
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::rook::tables::*;

    #[test]
    fn the_name_in_ceph_is_fixed() {
        let denied = "deny pool-name-immutable spec.name";
        BLOCK_POOL.updates(&[
            ("name: .mgr", "name: .mgr", ""),
            ("", "name: ''", ""),
            ("name: device_health_metrics", "name: .mgr", ""),
            ("", "name: .mgr", denied),
            ("name: .mgr", "name: .nfs", denied),
            ("name: .mgr", "", denied),
        ]);
        CODED_POOL.updates(&[("name: .mgr", "", "")]);
    }
}
