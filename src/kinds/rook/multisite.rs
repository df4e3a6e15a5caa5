//! Realms, zone groups and zones.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};

use super::{
    Linked, namespace, policy,
    pool::{self, ClusterInfo, Pool, check_pair},
};
use crate::{
    ceph::{self, lookup},
    policy::prelude::*,
};

const fn linked_policy(resource: &'static crate::object::Resource) -> Policy<Linked> {
    Policy {
        rules: const { &[namespace::RULES] },
        checks: &[namespace::has_cluster, lookup::check],
        ..policy(resource)
    }
}

pub static REALM_POLICY: Policy<Linked> = linked_policy(&ceph::REALM);
pub static ZONE_GROUP_POLICY: Policy<Linked> = linked_policy(&ceph::ZONE_GROUP);
pub static ZONE_POLICY: Policy<Zone> = Policy {
    rules: &[
        pool::layout::RULES,
        pool::settings::RULES,
        pool::changes::RULES,
        pool::capacity::RULES,
        namespace::RULES,
    ],
    checks: &[zone_pools, namespace::has_cluster, lookup::check],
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
