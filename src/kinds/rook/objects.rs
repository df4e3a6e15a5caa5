//! The kinds around an object store: users, realms, zone groups, zones, topics and notifications.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};

use super::{
    namespace::{self, CLUSTER_MISSING},
    policy,
    pool::{ClusterInfo, Pool, check_pair, fit},
    sources::{self, CLUSTERS, STORES, links::A_STORE, lookup},
};
use crate::{
    object::Path,
    policy::{Findings, Policy, RuleContext, rules},
    text::{fix, is_placeholder, quote},
};

rules! {
    /// A CephObjectStoreUser is in a namespace where Rook does not serve it.
    ///
    /// The user never gets its Secret. Outside the CephCluster's namespace it needs `clusterNamespace`, and
    /// the store must list the user's namespace in `allowUsersInNamespaces`.
    USER_NAMESPACE = Warn "store-user-namespace" on Cluster, reads [&CLUSTERS, &STORES];

    /// A bucket topic has no endpoint, several, or a URI with the wrong scheme.
    ///
    /// Rook creates no topic. Set exactly one of `http`, `amqp` and `kafka`, with a URI of that protocol.
    TOPIC_ENDPOINT = Deny "topic-endpoint";
}

/// For a kind whose spec only its links read.
#[derive(Default, Deserialize)]
pub struct Linked {}

const fn linked_policy(resource: &'static crate::object::Resource) -> Policy<Linked> {
    Policy {
        cluster_rules: const { &[&CLUSTER_MISSING] },
        checks: &[namespace::has_cluster, lookup::check],
        ..policy(resource)
    }
}

pub static REALM_POLICY: Policy<Linked> = linked_policy(&sources::REALM);
pub static ZONE_GROUP_POLICY: Policy<Linked> = linked_policy(&sources::ZONE_GROUP);
pub static NOTIFICATION_POLICY: Policy<Linked> =
    Policy { checks: &[lookup::check], ..policy(&sources::NOTIFICATION) };
pub static USER_POLICY: Policy<User> = Policy {
    cluster_rules: &[&USER_NAMESPACE],
    checks: &[user, lookup::check],
    ..policy(&sources::STORE_USER)
};
pub static TOPIC_POLICY: Policy<Topic> =
    Policy { checks: &[topic, lookup::check], ..policy(&sources::TOPIC) };
pub static ZONE_POLICY: Policy<Zone> = Policy {
    cluster_rules: &[&fit::TOO_FEW_HOSTS, &fit::DEVICE_CLASS],
    checks: &[zone_pools, namespace::has_cluster, lookup::check],
    ..super::guarded(&sources::ZONE)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct User {
    store: String,
    cluster_namespace: String,
}

fn user(cx: &RuleContext<'_, User>, findings: &mut Findings) {
    let (objects, own) = (&cx.facts.objects, &cx.meta.namespace);
    let home = if cx.spec.cluster_namespace.is_empty() { own } else { &cx.spec.cluster_namespace };
    let Some(clusters) = objects.known(&CLUSTERS).filter(|_| !own.is_empty() && !is_placeholder(home)) else {
        return;
    };
    let is_allowed = |store: &crate::object::Stored| {
        store.is_stub
            || store
                .texts("spec.allowUsersInNamespaces[]")
                .iter()
                .any(|(_, allowed)| allowed == "*" || allowed == own)
    };
    let message = if clusters.in_namespace(home).chain(clusters.in_namespace("")).next().is_none() {
        fix(
            format!("{} has no CephCluster, so the user gets no Secret", quote(home)),
            "set this to the cluster's namespace",
        )
    } else if home != own
        && lookup::find(&A_STORE, home, &cx.spec.store, objects).is_some_and(|store| !is_allowed(store))
    {
        fix(
            format!("the store takes no users from {}", quote(own)),
            "list that in its allowUsersInNamespaces",
        )
    } else {
        return;
    };
    findings.add(&USER_NAMESPACE, "spec.clusterNamespace", message);
}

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

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Topic {
    endpoint: Option<BTreeMap<String, Endpoint>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Endpoint {
    uri: String,
}

/// No URI is quoted, since it may hold a password.
fn topic(cx: &RuleContext<'_, Topic>, findings: &mut Findings) {
    let (Some(endpoints), path) = (&cx.spec.endpoint, Path::new("spec.endpoint")) else { return };
    if endpoints.len() != 1 {
        findings.add(
            &TOPIC_ENDPOINT,
            path,
            fix(format!("Rook rejects {} endpoints", endpoints.len()), "set one of http, amqp and kafka"),
        );
    }
    for (kind, schemes) in
        [("http", &["http", "https"][..]), ("amqp", &["amqp", "amqps"]), ("kafka", &["kafka"])]
    {
        let uri = endpoints
            .get(kind)
            .map(|endpoint| &endpoint.uri)
            .filter(|uri| !is_placeholder(uri) && !uri.starts_with("ENC["));
        let has_scheme = |uri: &str| {
            uri.split_once(':').is_some_and(|(scheme, _)| schemes.contains(&&*scheme.to_lowercase()))
        };
        if let Some(uri) = uri.filter(|uri| !uri.is_empty() && !has_scheme(uri)) {
            let message = fix(
                "has a scheme that Rook rejects",
                format!("begin it with {}://", schemes.join(":// or ")),
            );
            findings.add_about(uri, &TOPIC_ENDPOINT, path.field(kind).field("uri"), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        kinds::rook::{
            sources::{REALMS, TOPICS, ZONE_GROUPS},
            tables::*,
        },
        testing::Fixture,
    };

    #[test]
    fn a_user_reaches_its_store_from_where_that_allows() {
        let fixture = Fixture::cluster()
            .with(&CLUSTERS, [object("rook/c", "")])
            .with(&STORES, [object("rook/s", "allowUsersInNamespaces: [shop]")]);
        let barred = "warn store-user-namespace spec.clusterNamespace";
        for (key, spec, expected) in [
            ("rook/u", "store: s", ""),
            ("shop/u", "store: s, clusterNamespace: rook", ""),
            ("rook/u", "store: t", "warn link-target-missing spec.store"),
            ("shop/u", "store: s", barred),
            ("mail/u", "store: s, clusterNamespace: rook", barred),
        ] {
            assert_eq!(fixture.create(&USER_POLICY, object(key, spec)), expected, "{key} {spec}");
        }
    }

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

    #[test]
    fn a_topic_has_one_endpoint_of_its_own_scheme() {
        Sample { policy: &TOPIC_POLICY, sound: "endpoint: {http: {uri: 'HTTPS://a'}}" }.creates(&[
            ("", ""),
            ("endpoint: {http: null}", "deny topic-endpoint spec.endpoint"),
            ("endpoint: {kafka: {uri: 'kafka://a'}}", "deny topic-endpoint spec.endpoint"),
            ("endpoint: {http: {uri: 'a:80'}}", "deny topic-endpoint spec.endpoint.http.uri"),
        ]);
    }
}
