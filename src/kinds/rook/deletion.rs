//! What a deletion will wait for, and what it will destroy. Deleting a parent first is valid, and
//! removing a namespace does so, which is why none of this denies.

use super::sources::{DEPENDENTS, STORES, ZONES};
use crate::{
    object::{Stored, WatchSpec},
    policy::{Findings, RuleContext, rules},
    text::{fix, list, quote},
};

rules! {
    /// Other objects depend on the one that is being deleted.
    ///
    /// Rook holds its finalizer until they are gone, and then goes ahead without asking again. It
    /// also waits for images, subvolumes and buckets, which only Ceph can see.
    WAITS = Warn "rook-deletion-waits" on Cluster, reads DEPENDENTS;

    /// The deletion destroys data.
    ///
    /// A cluster with a cleanup confirmation has its disks wiped. A filesystem or a store goes with
    /// its data unless it is preserved. A pool goes even while a store keeps objects in it.
    DESTROYS = Warn "rook-deletion-destroys-data" on Cluster, reads [&STORES, &ZONES];
}

pub fn waits_for(dependents: Option<String>, findings: &mut Findings) {
    if let Some(dependents) = dependents {
        let message =
            fix(format!("Rook holds the deletion for {dependents}"), "it goes ahead once they are deleted");
        findings.add(&WAITS, "metadata.name", message);
    }
}

pub fn referrers<S>(cx: &RuleContext<'_, S>, source: &WatchSpec, field: &str) -> Option<String> {
    neighbours(cx, &[source], |other| other.value(field) == cx.meta.name)
}

/// Lists the objects in the same namespace that `matter`, if there are any.
pub fn neighbours<S>(
    cx: &RuleContext<'_, S>,
    sources: &[&WatchSpec],
    matter: impl Fn(&Stored) -> bool,
) -> Option<String> {
    let described = sources.iter().flat_map(|source| {
        let others = cx.facts.objects.all(source).in_namespace(&cx.meta.namespace);
        let others = others.filter(|other| matter(other));
        others.map(|other| format!("{} {}", source.resource.kind, quote(&other.meta.name)))
    });
    Some(list(described)).filter(|listed| !listed.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        kinds::rook::{
            sources::{RADOS_NAMESPACES, STORE_USERS, SUBVOLUME_GROUPS},
            tables::*,
        },
        testing::Fixture,
    };

    const HELD: &str = "warn rook-deletion-waits metadata.name";

    fn beside(source: &'static WatchSpec, key: &str, spec: &str) -> Fixture {
        Fixture::cluster().with(source, [object(key, spec)])
    }

    #[test]
    fn a_cluster_waits_for_every_dependent_kind_even_if_it_is_to_be_wiped() {
        let wiped = &*format!("{HELD}\nwarn rook-deletion-destroys-data spec.cleanupPolicy.confirmation");
        for source in DEPENDENTS {
            CLUSTER.deletes_in(&beside(source, "other/b", ""), &[("", "")]);
            let rows = [("", HELD), ("cleanupPolicy: {confirmation: yes-really-destroy-data}", wiped)];
            CLUSTER.deletes_in(&beside(source, "rook/b", ""), &rows);
        }
    }

    #[test]
    fn an_object_waits_for_those_that_name_it() {
        for (subject, preserved, source, field) in [
            (BLOCK_POOL, "", &RADOS_NAMESPACES, "blockPoolName"),
            (FILESYSTEM, "preserveFilesystemOnDelete: true", &SUBVOLUME_GROUPS, "filesystemName"),
            (STORE, "preservePoolsOnDelete: true", &STORE_USERS, "store"),
        ] {
            subject.deletes_in(&beside(source, "rook/b", &format!("{field}: a")), &[(preserved, HELD)]);
            subject.deletes_in(&beside(source, "rook/b", &format!("{field}: z")), &[(preserved, "")]);
        }
    }

    #[test]
    fn a_shared_pool_goes_with_its_objects() {
        let destroyed = "warn rook-deletion-destroys-data metadata.name";
        for shared in ["dataPoolName: a", "poolPlacements: [{storageClasses: [{dataPoolName: a}]}]"] {
            let fixture = beside(&STORES, "rook/b", &format!("sharedPools: {{{shared}}}"));
            BLOCK_POOL.deletes_in(&fixture, &[("", destroyed), ("name: .rgw.root", "")]);
        }
    }

    #[test]
    fn only_what_rook_built_is_destroyed() {
        let destroyed = |field| format!("warn rook-deletion-destroys-data spec.{field}");
        let fixture = Fixture::offline();
        FILESYSTEM
            .deletes_in(&fixture, &[("", &destroyed("preserveFilesystemOnDelete")), ("dataPools: []", "")]);
        STORE.deletes_in(&fixture, &[("", &destroyed("preservePoolsOnDelete")), ("zone: {name: z}", "")]);
    }
}
