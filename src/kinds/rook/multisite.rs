//! Realms, zone groups and zones.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};

use super::{
    Linked,
    cluster::{self, hosts},
    namespace, pause, pitfalls, policy,
    pool::{self, ClusterInfo, Pool, check_pair},
    references,
};
use crate::{
    ceph::{self, BLOCK_POOLS, CLUSTERS, NODES, STORES, links::POOL, lookup, names::REALM_POOL},
    object::WatchSpec,
    policy::prelude::*,
};

rules! {
    /// A realm is to be made in a cluster whose OSDs are all on one host.
    ///
    /// Ceph then makes the pool `.rgw.root` with three copies on three hosts. That never becomes active, and the
    /// realm is never made. Make a CephBlockPool for `.rgw.root`, or set `osd_pool_default_size`. Only `check` and
    /// `audit` report this.
    ROOT_POOL = Warn "realm-root-pool" on Cluster, reads [&CLUSTERS, &NODES, &BLOCK_POOLS, &STORES, &OVERRIDES];
}

static OVERRIDES: WatchSpec = ceph::secrets::settings("metadata.name=rook-config-override");

pub static REALM_POLICY: Policy<Linked> = Policy {
    rules: &[pause::RULES, RULES, references::RULES, namespace::RULES],
    checks: &[pause::check, root_pool, references::check, namespace::has_cluster],
    ..policy(&ceph::REALM)
};
pub static ZONE_GROUP_POLICY: Policy<Linked> = Policy {
    rules: &[pause::RULES, pitfalls::RULES, namespace::RULES],
    checks: &[pause::check, pitfalls::check, namespace::has_cluster, lookup::check],
    ..policy(&ceph::ZONE_GROUP)
};
pub static ZONE_POLICY: Policy<Zone> = Policy {
    rules: &[
        pause::RULES,
        pool::layout::RULES,
        pool::settings::RULES,
        pool::changes::RULES,
        pool::capacity::RULES,
        pitfalls::RULES,
        namespace::RULES,
    ],
    checks: &[pause::check, zone_pools, pitfalls::check, namespace::has_cluster, lookup::check],
    ..super::guarded(&ceph::ZONE)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Zone {
    metadata_pool: Pool,
    data_pool: Pool,
    shared_pools: BTreeMap<String, IgnoredAny>,
}

impl Zone {
    fn builds_pools(&self) -> bool {
        !self.metadata_pool.is_unset()
            && !self.data_pool.is_unset()
            && !self.shared_pools.contains_key("poolPlacements")
    }
}

fn root_pool(cx: &RuleContext<'_, Linked>, findings: &mut Findings) {
    let (objects, namespace) = (&cx.facts.objects, &cx.meta.namespace);
    let Some((cluster, nodes)) = lookup::cluster_in(namespace, objects).zip(objects.known(&NODES)) else {
        return;
    };
    let is_seen_to = cx.facts.request.is_some()
        || cx.object.text("status.phase") == "Ready"
        || cluster.raw_at(&["spec", "cephConfig"]).is_some()
        || objects
            .all(&OVERRIDES)
            .in_namespace(namespace)
            .any(|it| !it.text("data.config").trim().is_empty())
        || lookup::find(&POOL, namespace, REALM_POOL, objects).is_some()
        || objects.all(&STORES).in_namespace(namespace).any(|it| it.text("spec.zone.name").is_empty());
    if !is_seen_to
        && cluster
            .spec::<cluster::Spec>()
            .is_ok_and(|spec| hosts::fewer_domains(&spec, "host", 2, nodes).is_some())
    {
        let message = fix(
            format!("Ceph gives {REALM_POOL} three copies, which one host cannot hold"),
            "make a CephBlockPool for it first",
        );
        findings.add(&ROOT_POOL, "metadata.name", message);
    }
}

fn zone_pools(cx: &RuleContext<'_, Zone>, findings: &mut Findings) {
    let old = cx.old.map(|old| &old.spec).filter(|old| old.builds_pools());
    check_pair(
        [&cx.spec.metadata_pool, &cx.spec.data_pool],
        old.map(|old| [&old.metadata_pool, &old.data_pool]),
        cx.spec.builds_pools(),
        &ClusterInfo::of(cx),
        findings,
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        ceph::{REALMS, TOPICS, ZONE_GROUPS},
        kinds::rook::topic::NOTIFICATION_POLICY,
        testing::{Fixture, rook::*},
    };

    #[test]
    fn a_zone_has_its_group_and_sound_pools() {
        let fixture =
            Fixture::cluster().with(&ZONE_GROUPS, [object("rook/g", "")]).with(&REALMS, []).with(&TOPICS, []);
        let zone = Sample {
            policy: &ZONE_POLICY,
            sound: "zoneGroup: g, metadataPool: {replicated: {size: 3}}, dataPool: {replicated: {size: 3}}",
        };
        let coded = "{replicated: null, erasureCoded: {dataChunks: 2, codingChunks: 1}}";
        zone.creates_in(
            &fixture,
            &[
                ("", ""),
                ("zoneGroup: h", "warn link-target-missing spec.zoneGroup"),
                (
                    &format!("metadataPool: {coded}"),
                    "deny pool-needs-replication spec.metadataPool.erasureCoded",
                ),
            ],
        );
        zone.updates(&[(
            "",
            &format!("dataPool: {coded}"),
            "deny pool-type-immutable spec.dataPool.erasureCoded",
        )]);
        assert_eq!(
            fixture.create(&ZONE_GROUP_POLICY, object("rook/g", "realm: r")),
            "warn link-target-missing spec.realm"
        );
        assert_eq!(
            fixture.create(&NOTIFICATION_POLICY, object("shop/n", "topic: t")),
            "warn link-target-missing spec.topic"
        );
    }
}
