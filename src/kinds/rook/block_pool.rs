//! CephBlockPool: one pool, and its name.

use serde::Deserialize;

use super::{
    collisions, namespace, pause, pitfalls,
    pool::{
        self, ClusterInfo, Pool, PoolContext, Role,
        changes::{CHUNKS_IMMUTABLE, TYPE_IMMUTABLE},
    },
    references,
};
use crate::{
    ceph::{BLOCK_POOL, BLOCK_POOLS, FILESYSTEMS, links, names},
    object::{Meta, Stored},
    policy::prelude::*,
};

pub type RuleContext<'a> = crate::policy::RuleContext<'a, Pool>;

pub static POLICY: Policy<Pool> = Policy {
    rules: &[
        pause::RULES,
        pool::layout::RULES,
        pool::settings::RULES,
        pool::changes::RULES,
        pool::capacity::RULES,
        RULES,
        namespace::RULES,
        pitfalls::RULES,
        references::RULES,
        collisions::RULES,
    ],
    checks: &[
        pause::check,
        pool,
        alone,
        pitfalls::check,
        references::check,
        collisions::of_block_pool,
        namespace::has_cluster,
    ],
    calls: super::CLOSED,
    ..super::guarded(&BLOCK_POOL)
};

rules! {
    /// A block pool's `spec.name` is set, changed or removed.
    ///
    /// Rook would leave the old pool behind with its data, and a later deletion would remove the pool of the
    /// new name. Keep the name, and create another CephBlockPool.
    NAME_IMMUTABLE = Deny "pool-name-immutable";

    /// Another CephBlockPool or a CephFilesystem already manages a Ceph pool of this name.
    ///
    /// Each overwrites the other's settings, and deleting either deletes the pool. Use another name.
    NAME_TAKEN = Warn "pool-name-taken" on Cluster, reads [&BLOCK_POOLS, &FILESYSTEMS];
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: String,
    #[serde(rename = "poolID")]
    pool_id: i64,
    observed_generation: i64,
}

impl Status {
    /// A pool with data can be in `Failure` too, but Rook sets the other two when it first succeeds.
    /// One whose CRUSH type it rejects stays `Progressing`.
    fn says_never_built(&self, pool: &Pool) -> bool {
        let has_failed =
            self.phase == "Failure" || (self.phase == "Progressing" && pool.has_unknown_domain());
        has_failed && self.pool_id == 0 && self.observed_generation == 0
    }
}

pub fn name_in_ceph<'a>(meta: &'a Meta, pool: &'a Pool) -> &'a str {
    names::block_pool(&meta.name, &pool.name)
}

fn pool(cx: &RuleContext<'_>, findings: &mut Findings) {
    let cluster = &ClusterInfo::of(cx);
    let context =
        PoolContext { pool: cx.spec, path: Path::new("spec"), role: Role::Block, built: true, cluster };
    let old = cx.old.map(|old| &old.spec);
    let name = |pool| name_in_ceph(cx.meta, pool);
    let renamed = old.filter(|old| name(old) != name(context.pool));
    let was_never_built = cx
        .old
        .is_some_and(|old| old.status::<Status>().is_some_and(|status| status.says_never_built(&old.spec)));
    let soften = move |finding: &mut Finding| {
        if was_never_built && [TYPE_IMMUTABLE.id, CHUNKS_IMMUTABLE.id].contains(&finding.rule.id) {
            finding.downgrade("Rook reports that it never built the pool");
        }
    };
    findings
        .rewriting(soften, |findings| context.check(if renamed.is_some() { None } else { old }, findings));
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

fn alone(cx: &RuleContext<'_>, findings: &mut Findings) {
    let name = name_in_ceph(cx.meta, cx.spec);
    for target in [&links::POOL, &links::DATA_POOL] {
        let mut holders = cx.facts.objects.all(target.source).indexed(&target.key(&cx.meta.namespace, name));
        let is_other = |other: &Stored| target.source != &BLOCK_POOLS || other.meta.name != cx.meta.name;
        if let Some(other) = holders.find(|other| is_other(other)) {
            let other = cx.facts.name(target.source.resource.kind, &other.meta);
            let field = if cx.spec.name.is_empty() { "metadata.name" } else { "spec.name" };
            let message = fix(format!("{other} also manages the pool {}", quote(name)), "use another name");
            findings.add(&NAME_TAKEN, field, message);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::{Fixture, rook::*};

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

    #[test]
    fn only_a_pool_that_rook_never_built_may_get_other_chunks() {
        for (status, severity) in [
            (json!({"phase": "Failure"}), "warn"),
            (json!({"phase": "Failure", "poolID": 3}), "deny"),
            (json!({"phase": "Failure", "observedGeneration": 1}), "deny"),
            (json!({"phase": "Progressing"}), "deny"),
            (json!(null), "deny"),
        ] {
            let mut stored = CODED_POOL.with("erasureCoded: {dataChunks: 4}");
            stored["status"] = status.clone();
            let found = Fixture::offline().update(CODED_POOL.policy, stored, CODED_POOL.with(""));
            assert_eq!(
                found,
                format!("{severity} pool-chunks-immutable spec.erasureCoded.dataChunks"),
                "{status}"
            );
        }
        let mut rejected = CODED_POOL.with("erasureCoded: {dataChunks: 4}, failureDomain: node");
        rejected["status"] = json!({"phase": "Progressing"});
        let found = Fixture::offline().update(CODED_POOL.policy, rejected, CODED_POOL.with(""));
        assert!(found.starts_with("warn pool-chunks-immutable") && !found.contains("deny"), "{found}");
    }
}
