//! Which Fleets an object concerns, found without a look at any other Fleet.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{
    api::{FLEET, Reference, Spec},
    stage::{FLEET_LABEL, Stage},
};
use crate::{
    object::{Meta, Snapshot, Stored, WatchSpec},
    reconcile::{OWNED, Owner},
};

/// Members share this many keys, so that no list of them can make the index large.
const MEMBER_KEYS: u64 = 512;

pub static FLEETS: WatchSpec = WatchSpec::all(&FLEET).indexed_by(|fleet| {
    let spec: Spec = fleet.spec().unwrap_or_default();
    let listed =
        spec.storage_plugin().map(|_| spec.references()).unwrap_or_default().iter().map(Reference::name);
    let mut keys = member_keys(&fleet.meta.namespace, listed.chain(spec.storage_members()));
    keys.extend([
        format!("name/{}", fleet.meta.name),
        format!("owner/{}", Owner::of(&FLEET, &fleet.meta).id),
    ]);
    keys
});

pub fn of_sibling(fleet: &Stored) -> Vec<String> {
    fleet.index_keys.clone()
}

pub fn of_member(member: &Stored) -> Vec<String> {
    member_keys(&member.meta.namespace, [&*member.meta.name])
}

/// For a release, a repository or an anchor: its Fleet, and any that could want its name.
pub fn of_child(child: &Stored) -> Vec<String> {
    let meta = &child.meta;
    let members = Stage::ALL.into_iter().filter_map(|stage| meta.name.strip_prefix(stage.prefix()));
    let mut keys = member_keys(&meta.namespace, members);
    keys.extend(meta.label(FLEET_LABEL).map(|name| format!("name/{name}")));
    keys.extend(meta.label(OWNED).map(|id| format!("owner/{id}")));
    keys
}

/// The other Fleets that install storage on any of `members`, each with those that it shares.
pub fn sharing<'a>(
    fleet: &Meta,
    members: &BTreeSet<&'a str>,
    objects: &'a Snapshot,
) -> impl Iterator<Item = (&'a Meta, Vec<&'a str>)> {
    let keys = member_keys(&fleet.namespace, members.iter().copied());
    let candidates = keys.iter().flat_map(|key| objects.all(&FLEETS).indexed(key));
    let candidates: BTreeMap<_, _> = candidates
        .filter(|other| other.meta.namespace == fleet.namespace && other.meta.name != fleet.name)
        .map(|other| (&other.meta.name, other))
        .collect();
    candidates.into_values().filter_map(|other| {
        let spec: Spec = other.spec().ok()?;
        let theirs = spec.storage_members();
        let shared: Vec<_> = members.iter().copied().filter(|name| theirs.contains(name)).collect();
        (!shared.is_empty()).then_some((&other.meta, shared))
    })
}

/// Whether a Fleet installs storage on `member`. One that is too large to be cached may.
pub fn is_listed(member: &Meta, objects: &Snapshot) -> bool {
    let keys = member_keys(&member.namespace, [&*member.name]);
    let candidates = keys.iter().flat_map(|key| objects.all(&FLEETS).indexed(key));
    let lists = |spec: Spec| spec.references().iter().any(|reference| reference.name() == member.name);
    candidates
        .filter(|it| it.meta.namespace == member.namespace)
        .any(|it| it.is_stub || it.spec().is_ok_and(lists))
}

fn member_keys<'a>(namespace: &str, members: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let bucket = |member| {
        let mut hasher = DefaultHasher::new();
        (namespace, member).hash(&mut hasher);
        hasher.finish() % MEMBER_KEYS
    };
    BTreeSet::from_iter(members.into_iter().map(bucket)).iter().map(u64::to_string).collect()
}
