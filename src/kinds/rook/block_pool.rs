//! CephBlockPool: one pool, and its name.

use super::{
    deletion, namespace,
    pool::{Host, Pool, Role, Site},
    sources::{BLOCK_POOL, CLUSTERS, NODES, RADOS_NAMESPACES, STORES, ZONES},
    tolerant::{self, Tolerant},
};
use crate::{
    object::{Meta, Path},
    policy::{Findings, Policy, rules},
    text::quote,
};

pub type Case<'a> = tolerant::Case<'a, Pool>;

pub static POLICY: Policy<Tolerant<Pool>> = Policy {
    sources: &[&CLUSTERS, &NODES, &RADOS_NAMESPACES, &STORES, &ZONES],
    checks: &[|case, findings| tolerant::judge(&[pool, namespace::has_cluster], case, findings)],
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

fn pool(case: &Case<'_>, findings: &mut Findings) {
    let host = &Host::of(case);
    let site = Site { pool: case.spec, path: Path::new("spec"), role: Role::Block, built: true, host };
    let old = case.old.map(|old| &*old.spec);
    let name = |pool| name_in_ceph(case.meta, pool);
    let renamed = old.filter(|old| name(old) != name(site.pool));
    site.check(old.filter(|_| renamed.is_none()), findings);
    if let Some(old) = renamed.filter(|old| site.could_have_been(old)) {
        let message = format!(
            "Rook would abandon pool {} with its data and take over {}; keep the name, and create another CephBlockPool",
            quote(name(old)),
            quote(name(site.pool))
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
