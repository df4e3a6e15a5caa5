//! CephBlockPool: one pool, and its name.

use super::{
    deletion, namespace,
    pool::{ClusterInfo, Pool, PoolContext, Role},
    sources::{BLOCK_POOL, CLUSTERS, NODES, RADOS_NAMESPACES, STORES, ZONES},
    tolerant::{self, Tolerant},
};
use crate::{
    object::{Meta, Path},
    policy::{Findings, Policy, rules},
    text::quote,
};

pub type RuleContext<'a> = tolerant::RuleContext<'a, Pool>;

pub static POLICY: Policy<Tolerant<Pool>> = Policy {
    sources: &[&CLUSTERS, &NODES, &RADOS_NAMESPACES, &STORES, &ZONES],
    checks: &[|cx, findings| tolerant::judge(&[pool, namespace::has_cluster], cx, findings)],
    deletion_checks: &[deletion::block_pool],
    ..tolerant::policy(&BLOCK_POOL)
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
    let old = cx.old.map(|old| &*old.spec);
    let name = |pool| name_in_ceph(cx.meta, pool);
    let renamed = old.filter(|old| name(old) != name(context.pool));
    context.check(old.filter(|_| renamed.is_none()), findings);
    if let Some(old) = renamed.filter(|old| context.could_have_existed(old)) {
        let message = format!(
            "Rook would abandon pool {} with its data and take over {}; keep the name, and create another CephBlockPool",
            quote(name(old)),
            quote(name(context.pool))
        );
        findings.add(&NAME_IMMUTABLE, "spec.name", message);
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
