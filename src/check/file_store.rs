//! The files as each other's facts.

use std::{collections::BTreeSet, sync::Arc};

use super::{Judge, manifest::Manifest, parallel};
use crate::{
    object::{Keep, Key, Meta, Objects, Resource, Snapshot, Stored, WatchSpec},
    policy::DynPolicy,
};

/// Rules compare an object with every other of its kind, and with those of other kinds in its
/// namespace. Beyond this many it sees only some, so that the work grows no faster than the input.
pub const MOST_COMPARED: usize = 300;
const SMALLEST_WARD: usize = 4;

pub struct FileStore(Vec<Store>);

struct Store {
    source: &'static WatchSpec,
    /// Up to the limit in each namespace.
    objects: Objects,
    is_cut_short: bool,
    /// Where there are too many to see each other: from each of these keys on, the neighbours.
    wards: Vec<(Key, Objects)>,
}

impl FileStore {
    /// Of several objects with one name, the last counts.
    pub fn of<'a>(judge: &Judge, manifests: impl IntoIterator<Item = &'a Manifest<'a>>) -> Self {
        let manifests = Vec::from_iter(manifests);
        let is_needed =
            |policy: &&dyn DynPolicy| manifests.iter().any(|one| one.resource == policy.resource());
        let mut stores: Vec<Store> = Vec::new();
        for source in judge.policies().filter(is_needed).flat_map(|policy| policy.sources()) {
            if stores.iter().all(|store| store.source != *source) {
                stores.push(Store::of(source, judge, &manifests));
            }
        }
        Self(stores)
    }

    pub fn snapshot(&self, policy: &dyn DynPolicy, subject: &Meta) -> Snapshot {
        let mut snapshot = Snapshot::default();
        for store in self.read_by(policy).filter(|store| store.is_known_to(policy, subject)) {
            let ward = store.ward_of(subject).filter(|_| store.source.resource == policy.resource());
            snapshot.learn(store.source, ward.unwrap_or(&store.objects).clone());
        }
        snapshot
    }

    /// The kinds of which rules are not shown every object.
    pub fn crowded(&self, judge: &Judge) -> BTreeSet<&'static Resource> {
        let crowded = judge.policies().flat_map(|policy| {
            self.read_by(policy).filter(move |store| {
                store.is_cut_short || (store.source.resource == policy.resource() && !store.wards.is_empty())
            })
        });
        crowded.map(|store| store.source.resource).collect()
    }

    fn read_by(&self, policy: &dyn DynPolicy) -> impl Iterator<Item = &Store> {
        let sources = policy.sources();
        self.0.iter().filter(move |store| sources.contains(&store.source))
    }
}

impl Store {
    fn of(source: &'static WatchSpec, judge: &Judge, manifests: &[&Manifest<'_>]) -> Self {
        let namespace = source.namespace.map(|namespace| namespace(&judge.settings));
        let of_kind = manifests.iter().filter(|manifest| manifest.resource == source.resource);
        let selected = of_kind.map(|manifest| &manifest.stored).filter(|object| {
            namespace.is_none_or(|namespace| ["", namespace].contains(&&*object.meta.namespace))
                && selects(source.labels, |label| object.meta.label(label).map(str::to_owned))
                && selects(source.fields, |field| field_of(object, field))
        });
        let all = gather(&parallel::map(selected, |object| match source.keep {
            Keep::All => Arc::clone(object),
            keep => Arc::new(Stored::clone(object).trimmed(keep)),
        }));
        let sorted: Vec<_> = all.iter().collect();
        let namespaces = || sorted.chunk_by(|left, right| left.meta.namespace == right.meta.namespace);
        let is_cut_short = source.resource.namespaced && namespaces().any(|one| one.len() > MOST_COMPARED);
        let objects = match is_cut_short {
            true => gather(namespaces().flat_map(|one| one.iter().take(MOST_COMPARED)).copied()),
            false => all.clone(),
        };
        let mut wards = Vec::new();
        if sorted.len() > MOST_COMPARED {
            let size = (MOST_COMPARED.pow(2) / 2 / sorted.len()).max(SMALLEST_WARD);
            for (start, first) in sorted.iter().enumerate().step_by(size) {
                // Wards overlap, so that no two objects in a row are kept apart.
                let neighbours = sorted.iter().skip(start.saturating_sub(size)).take(2 * size);
                wards.push((first.meta.key(), gather(neighbours.copied())));
            }
        }
        Self { source, objects, is_cut_short, wards }
    }

    /// If no file holds an object of a source, the cluster may well. And a namespace that one side
    /// leaves out may turn out to be the other's.
    fn is_known_to(&self, policy: &dyn DynPolicy, subject: &Meta) -> bool {
        let has_any_in = |namespace| self.objects.in_namespace(namespace).next().is_some();
        let is_namespace_open = self.source.resource.namespaced
            && policy.resource().namespaced
            && !has_any_in(&subject.namespace)
            && (subject.namespace.is_empty() || has_any_in(""));
        !self.objects.is_empty() && !is_namespace_open
    }

    fn ward_of(&self, subject: &Meta) -> Option<&Objects> {
        let key = subject.key();
        let after = self.wards.partition_point(|(first, _)| *first <= key);
        self.wards.get(after.saturating_sub(1)).map(|(_, objects)| objects)
    }
}

fn gather<'a>(objects: impl IntoIterator<Item = &'a Arc<Stored>>) -> Objects {
    let mut gathered = Objects::default();
    objects.into_iter().for_each(|object| drop(gathered.insert(Arc::clone(object))));
    gathered
}

fn field_of(object: &Stored, field: &str) -> Option<String> {
    match field {
        "metadata.name" => Some(object.meta.name.clone()),
        "metadata.namespace" => Some(object.meta.namespace.clone()),
        _ => object.value(field).as_str().map(str::to_owned),
    }
}

/// Knows equality and existence. Any other selector matches nothing, which leaves its source unknown.
fn selects(selector: Option<&str>, value_of: impl Fn(&str) -> Option<String>) -> bool {
    selector.into_iter().flat_map(|selector| selector.split(',')).all(|term| {
        if let Some((key, value)) = term.split_once("!=") {
            value_of(key).as_deref() != Some(value)
        } else if let Some((key, value)) = term.split_once('=') {
            value_of(key).as_deref() == Some(value.trim_start_matches('='))
        } else {
            term.strip_prefix('!').map_or_else(|| value_of(term).is_some(), |key| value_of(key).is_none())
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_are_honoured() {
        let matches = |selector| selects(Some(selector), |key| (key == "a").then(|| "1".to_owned()));
        assert_eq!(["a", "a=1", "a==1,!b", "b!=1"].map(matches), [true; 4]);
        assert_eq!(["b", "a=2", "a,!a", "a!=1", "a in (1)"].map(matches), [false; 5]);
    }
}
