//! CephObjectStoreUser.

use serde::Deserialize;

use super::{account, admin_api, collisions, pause, pitfalls, policy, references};
use crate::{
    ceph::{self, CLUSTERS, STORES, links::A_STORE, lookup},
    policy::prelude::*,
};

rules! {
    /// A CephObjectStoreUser is in a namespace where Rook does not serve it.
    ///
    /// The user never gets its Secret. Outside the CephCluster's namespace it needs `clusterNamespace`, and
    /// the store must list the user's namespace in `allowUsersInNamespaces`.
    USER_NAMESPACE = Warn "store-user-namespace" on Cluster, reads [&CLUSTERS, &STORES];
}

pub static USER_POLICY: Policy<User> = Policy {
    rules: &[
        pause::RULES,
        RULES,
        pitfalls::RULES,
        references::RULES,
        collisions::RULES,
        account::RULES,
        admin_api::RULES,
    ],
    checks: &[
        pause::check,
        user,
        pitfalls::check,
        references::check,
        collisions::of_store_user,
        account::of_user,
        lookup::check,
    ],
    ..policy(&ceph::STORE_USER)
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
    admin_api::check(home, "spec.store", cx, findings);
    let Some(clusters) = objects.known(&CLUSTERS).filter(|_| !own.is_empty()) else {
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
    findings.add(&USER_NAMESPACE, "spec.clusterNamespace", message.given([home]));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, rook::*};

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
}
