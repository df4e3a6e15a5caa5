//! What a deletion will wait for, and what it will destroy. Deleting a parent first is valid, and
//! removing a namespace does so, which is why none of this denies.

use super::{
    block_pool, cluster, filesystem,
    sources::{self, RADOS_NAMESPACES, STORE_USERS, STORES, SUBVOLUME_GROUPS, ZONES},
    store,
    tolerant::RuleContext,
};
use crate::{
    object::{Stored, WatchSpec},
    policy::{Findings, rules},
    text::{list, quote},
};

rules! {
    /// Other objects depend on the one that is being deleted.
    ///
    /// Rook holds its finalizer until they are gone, and then goes ahead without asking again. It
    /// also waits for images, subvolumes and buckets, which only Ceph can see.
    WAITS = Warn "rook-deletion-waits" on Cluster;

    /// The deletion destroys data.
    ///
    /// A cluster with a cleanup confirmation has its disks wiped. A filesystem or a store goes with
    /// its data unless it is preserved. A pool goes even while a store keeps objects in it.
    DESTROYS = Warn "rook-deletion-destroys-data" on Cluster;
}

pub fn cluster(cx: &cluster::RuleContext<'_>, findings: &mut Findings) {
    if cx.spec.cleanup_policy.confirmation.is_empty() {
        waits_for(neighbours(cx, sources::dependents(), |_| true), findings);
    } else {
        let message = "is set, so Rook wipes this cluster's disks and host data, whatever still uses them";
        findings.add(&DESTROYS, "spec.cleanupPolicy.confirmation", message);
    }
}

pub fn block_pool(cx: &block_pool::RuleContext<'_>, findings: &mut Findings) {
    waits_for(referrers(cx, &RADOS_NAMESPACES, "spec.blockPoolName"), findings);
    let name = block_pool::name_in_ceph(cx.meta, cx.spec);
    let shares =
        |other: &Stored| other.spec::<store::Spec>().is_ok_and(|spec| spec.shared_pools.include(name));
    if let Some(stores) = neighbours(cx, &[&STORES, &ZONES], shares) {
        let message = format!("is a shared pool of {stores}; Rook deletes it with the objects that it holds");
        findings.add(&DESTROYS, "metadata.name", message);
    }
}

pub fn filesystem(cx: &filesystem::RuleContext<'_>, findings: &mut Findings) {
    waits_for(referrers(cx, &SUBVOLUME_GROUPS, "spec.filesystemName"), findings);
    if !cx.spec.data_pools.is_empty() && !cx.spec.preserve_filesystem_on_delete {
        let message = "is not true, so Rook removes the filesystem from Ceph";
        findings.add(&DESTROYS, "spec.preserveFilesystemOnDelete", message);
    }
}

pub fn store(cx: &store::RuleContext<'_>, findings: &mut Findings) {
    waits_for(referrers(cx, &STORE_USERS, "spec.store"), findings);
    if cx.spec.builds_pools() && !cx.spec.preserve_pools_on_delete {
        let message = "is not true, so Rook removes the store's pools from Ceph";
        findings.add(&DESTROYS, "spec.preservePoolsOnDelete", message);
    }
}

fn waits_for(dependents: Option<String>, findings: &mut Findings) {
    if let Some(dependents) = dependents {
        let message =
            format!("Rook holds the deletion for {dependents}; it goes ahead once they are deleted");
        findings.add(&WAITS, "metadata.name", message);
    }
}

fn referrers<S>(cx: &RuleContext<'_, S>, source: &WatchSpec, field: &str) -> Option<String> {
    neighbours(cx, &[source], |other| other.value(field) == cx.meta.name)
}

/// Lists the objects in the same namespace that `matter`, if there are any.
fn neighbours<S>(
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
    use crate::{kinds::rook::tables::*, testing::Fixture};

    const HELD: &str = "warn rook-deletion-waits metadata.name";

    fn beside(source: &'static WatchSpec, key: &str, spec: &str) -> Fixture {
        Fixture::cluster().with(source, [object(key, spec)])
    }

    #[test]
    fn a_cluster_waits_for_every_dependent_kind_unless_it_is_to_be_wiped() {
        let wiped = "warn rook-deletion-destroys-data spec.cleanupPolicy.confirmation";
        for source in sources::dependents() {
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
