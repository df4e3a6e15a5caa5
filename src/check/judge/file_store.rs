//! The files as each other's facts.

use std::{collections::HashMap, sync::Arc};

use crate::{
    ceph::{OPERATORS, version::RookVersion},
    check::{
        compare::{change::Change, history::OldVersion, scope},
        render::{manifest::Manifest, origin::Certainty},
    },
    kinds::Judge,
    object::{Meta, Objects, Resource, Snapshot, Stored, WatchSpec},
    parallel,
    policy::DynPolicy,
};

/// What the watches would hold in a cluster of just these files. If no file holds an object of a kind, the
/// cluster may well, so that kind is left out as unknown.
pub struct FileStore(Vec<(&'static WatchSpec, Objects)>);

impl FileStore {
    /// Of several objects with one name, the last counts.
    pub fn of(judge: &Judge, manifests: &[&Manifest<'_>]) -> Self {
        let is_needed =
            |policy: &&dyn DynPolicy| manifests.iter().any(|one| one.resource == policy.resource());
        Self::with(
            judge,
            judge.policies().filter(is_needed).flat_map(|policy| policy.all_sources()).chain([&OPERATORS]),
            manifests,
        )
    }

    pub fn with(
        judge: &Judge,
        sources: impl Iterator<Item = &'static WatchSpec>,
        manifests: &[&Manifest<'_>],
    ) -> Self {
        let sources = WatchSpec::distinct(sources);
        let objects_of = |source: &'static WatchSpec| {
            let of_kind = manifests
                .iter()
                .filter(|it| it.resource == source.resource && it.origin.certainty != Certainty::Partial);
            let selects = source.selector(&judge.settings);
            let selected = of_kind.map(|manifest| &manifest.stored).filter(|it| selects(it));
            let trimmed = parallel::map(selected, |object| Arc::new(source.trim(Stored::clone(object))));
            (source, Objects::from_iter(trimmed))
        };
        Self(sources.into_iter().map(objects_of).filter(|(_, objects)| !objects.is_empty()).collect())
    }

    pub fn whole(&self) -> Snapshot {
        let mut snapshot = Snapshot::default();
        self.0.iter().for_each(|(source, all)| snapshot.learn(source, all.clone()));
        snapshot
    }

    /// The version of the operator that serves `object`.
    pub fn rook(&self, object: &Meta) -> Option<RookVersion> {
        let (_, operators) = self.0.iter().find(|(source, _)| *source == &OPERATORS)?;
        RookVersion::among(operators, &object.namespace)
    }

    /// Of `sources`, what is known to an object of this `resource`.
    pub fn snapshot(&self, sources: &[&WatchSpec], resource: &Resource, object: &Meta) -> Snapshot {
        let mut snapshot = Snapshot::default();
        for (source, objects) in self.0.iter().filter(|(source, _)| sources.contains(source)) {
            // A namespace that one side leaves out may turn out to be the other's.
            let has_any_in = |namespace| objects.in_namespace(namespace).next().is_some();
            let is_namespace_open = source.resource.namespaced
                && resource.namespaced
                // Claims count from any namespace, and the absence of one proves nothing.
                && source.resource.kind != "PersistentVolumeClaim"
                && source.resource.kind != "ObjectBucketClaim"
                && !has_any_in(&object.namespace)
                && (object.namespace.is_empty() || has_any_in(""));
            if !is_namespace_open {
                snapshot.learn(source, objects.clone());
            }
        }
        snapshot
    }
}

/// A store for each scope.
pub struct Scoped {
    scope_of: Vec<usize>,
    stores: Vec<FileStore>,
    /// Of all files, where there are several scopes.
    pub whole: Option<FileStore>,
}

impl Scoped {
    pub fn of(judge: &Judge, manifests: &[Manifest<'_>]) -> Self {
        let scope_of = scope::of(manifests);
        let mut members = vec![Vec::new(); scope_of.iter().max().map_or(0, |last| last + 1)];
        for (manifest, scope) in manifests.iter().zip(&scope_of) {
            members.get_mut(*scope).into_iter().for_each(|members| members.push(manifest));
        }
        let whole = (members.len() > 1).then(|| FileStore::of(judge, &Vec::from_iter(manifests)));
        Self {
            stores: members.iter().map(|members| FileStore::of(judge, members)).collect(),
            scope_of,
            whole,
        }
    }

    /// For each manifest in turn, the store of its scope.
    pub fn each(&self) -> impl Iterator<Item = &FileStore> {
        self.scope_of.iter().filter_map(|scope| self.stores.get(*scope))
    }
}

/// What would go on using the objects that a change removes, for each of `removed` in turn.
///
/// That is the old version of their scope, with the edits made and the removed objects gone. The classes
/// stay as they were, since a volume keeps the pool that it was made in.
pub fn left_behind(
    judge: &Judge,
    change: &Change,
    (old, new): (&[Manifest<'_>], &[Manifest<'_>]),
    removed: &[usize],
) -> Vec<Arc<FileStore>> {
    if removed.is_empty() {
        return Vec::new();
    }
    let scope_of = scope::of(old);
    // Of several clusters, nothing tells to which a new object goes.
    let is_one_cluster = scope_of.iter().all(|scope| *scope == 0);
    let added =
        new.iter().zip(&change.versions).filter(|(_, it)| is_one_cluster && **it == OldVersion::Absent);
    let store_of = |scope: usize| {
        let members = old.iter().zip(&change.successors).zip(&scope_of).filter(|(_, own)| **own == scope);
        let left = members.filter_map(|((was, successor), _)| match was.resource.kind {
            "StorageClass" => Some(was),
            "CephCluster" | "Namespace" => successor.and_then(|index| new.get(index)).or(Some(was)),
            _ => new.get((*successor)?),
        });
        let manifests = Vec::from_iter(added.clone().map(|(it, _)| it).chain(left));
        Arc::new(FileStore::with(
            judge,
            judge.policies().flat_map(|policy| policy.deletion_sources()),
            &manifests,
        ))
    };
    let mut stores = HashMap::new();
    let scopes = removed.iter().filter_map(|index| scope_of.get(*index));
    scopes.map(|scope| Arc::clone(stores.entry(*scope).or_insert_with(|| store_of(*scope)))).collect()
}
