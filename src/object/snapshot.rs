//! The other objects that a rule or a plan sees, frozen for as long as it runs.

use std::{
    cmp::Ordering,
    ops::Bound,
    sync::{Arc, LazyLock},
};

use immutable_chunkmap::{map::Map, set::Set};

use super::{Definition, Definitions, Key, Meta, Resource, Stored, WatchSpec};

/// How many entries a change copies while an older version is still being read.
const CHUNK: usize = 32;

/// The objects of one watch, in the order of their keys. Clones share all that they do not change,
/// so no number of readers makes the watch copy a cluster's volumes.
#[derive(Clone, Debug, Default)]
pub struct Objects {
    by_key: Map<Key, Arc<Stored>, CHUNK>,
    by_index: Map<String, Members, CHUNK>,
}

/// Most keys have one object, for which a set would take several times the room.
#[derive(Clone, Debug)]
enum Members {
    One(ByAge),
    Many(Set<ByAge, CHUNK>),
}

#[derive(Clone, Debug)]
struct ByAge(Arc<Stored>);

impl Ord for ByAge {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.meta.seniority().cmp(&other.0.meta.seniority())
    }
}

impl PartialOrd for ByAge {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ByAge {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for ByAge {}

impl Objects {
    pub fn get(&self, key: &Key) -> Option<&Arc<Stored>> {
        self.by_key.get(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Stored>> {
        self.by_key.into_iter().map(|(_, object)| object)
    }

    pub fn in_namespace(&self, namespace: &str) -> impl Iterator<Item = &Arc<Stored>> {
        let from_first = self.by_key.range(Key::new(namespace, "")..);
        from_first.take_while(move |(key, _)| key.namespace == namespace).map(|(_, object)| object)
    }

    /// The objects under a key of the watch's index, from the oldest on.
    pub fn indexed(&self, key: &str) -> impl Iterator<Item = &Arc<Stored>> + use<'_> {
        let (one, many) = match self.by_index.get(key) {
            Some(Members::One(one)) => (Some(one), None),
            Some(Members::Many(many)) => (None, Some(many)),
            None => (None, None),
        };
        one.into_iter().chain(many.into_iter().flatten()).map(|entry| &entry.0)
    }

    pub fn has_indexed(&self, key: &str) -> bool {
        self.by_index.get(key).is_some()
    }

    /// The keys of the index that begin with `prefix`.
    pub fn index_keys<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let from_first = self.by_index.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from_first.map(|(key, _)| key.as_str()).take_while(move |key| key.starts_with(prefix))
    }

    /// Where only one object may have `key`, the older wins. These beat `object`, and all others
    /// beat one that `is_new`.
    pub fn older<'a>(
        &'a self,
        key: &str,
        object: &'a Meta,
        is_new: bool,
    ) -> impl Iterator<Item = &'a Stored> + use<'a> {
        let others =
            self.indexed(key).map(|other| &**other).filter(|other| !other.meta.is_same_object(object));
        others.take_while(move |other| is_new || other.meta.seniority() < object.seniority())
    }

    pub fn len(&self) -> usize {
        self.by_key.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the version that `object` replaces.
    pub fn insert(&mut self, object: Arc<Stored>) -> Option<Arc<Stored>> {
        let replaced = self.remove(&object.meta.key());
        for key in &object.index_keys {
            let entry = ByAge(Arc::clone(&object));
            match self.by_index.get_mut_cow(key) {
                Some(members) => members.insert(entry),
                None => drop(self.by_index.insert_cow(key.clone(), Members::One(entry))),
            }
        }
        self.by_key.insert_cow(object.meta.key(), object);
        replaced
    }

    pub fn remove(&mut self, key: &Key) -> Option<Arc<Stored>> {
        let removed = ByAge(Arc::clone(self.by_key.get(key)?));
        for key in &removed.0.index_keys {
            if self.by_index.get_mut_cow(key).is_some_and(|members| members.remove(&removed)) {
                self.by_index.remove_cow(key);
            }
        }
        self.by_key.remove_cow(key)
    }
}

impl Members {
    fn insert(&mut self, entry: ByAge) {
        match self {
            Self::One(one) => *self = Self::Many(Set::from_iter([one.clone(), entry])),
            Self::Many(many) => _ = many.insert_cow(entry),
        }
    }

    /// Returns whether that was the last.
    fn remove(&mut self, entry: &ByAge) -> bool {
        match self {
            Self::One(one) => one == entry,
            Self::Many(many) => many.remove_cow(entry) && many.len() == 0,
        }
    }
}

impl FromIterator<Arc<Stored>> for Objects {
    fn from_iter<I: IntoIterator<Item = Arc<Stored>>>(objects: I) -> Self {
        let mut all = Self::default();
        objects.into_iter().for_each(|object| drop(all.insert(object)));
        all
    }
}

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    known: Vec<(&'static WatchSpec, Objects)>,
    definitions: Option<Arc<Definitions>>,
    /// In production an undeclared watch is silently unknown. In a test, reading one panics.
    #[cfg(test)]
    pub declared: Option<Vec<&'static WatchSpec>>,
}

impl Snapshot {
    pub fn new(definitions: Option<Arc<Definitions>>) -> Self {
        Self { definitions, ..Self::default() }
    }

    /// No source may be in `known` twice.
    pub fn of(definitions: Option<Arc<Definitions>>, known: Vec<(&'static WatchSpec, Objects)>) -> Self {
        Self { known, ..Self::new(definitions) }
    }

    pub fn learn(&mut self, source: &'static WatchSpec, objects: Objects) {
        self.forget(source);
        self.known.push((source, objects));
    }

    pub fn forget(&mut self, source: &WatchSpec) {
        self.known.retain(|(known, _)| *known != source);
    }

    /// The objects of `source`, or `None` where they are unknown: not read yet, not readable, or
    /// offline. Unknown is not the same as none.
    pub fn known(&self, source: &WatchSpec) -> Option<&Objects> {
        #[cfg(test)]
        assert!(
            self.declared.as_ref().is_none_or(|declared| declared.contains(&source)),
            "{} are read, but no rule of the policy declares them",
            source.resource
        );
        self.known.iter().find(|(known, _)| *known == source).map(|(_, objects)| objects)
    }

    /// The objects of `source` that are known to exist.
    pub fn all(&self, source: &WatchSpec) -> &Objects {
        static NONE: LazyLock<Objects> = LazyLock::new(Objects::default);
        self.known(source).unwrap_or(&NONE)
    }

    /// The first of `sources` that admission may read, and that is unknown all the same.
    pub fn unread(&self, sources: impl IntoIterator<Item = &'static WatchSpec>) -> Option<&'static Resource> {
        let mut readable = sources.into_iter().filter(|source| !source.is_privileged);
        readable.find(|source| self.known(source).is_none()).map(|source| source.resource)
    }

    pub fn definition(&self, resource: &Resource) -> Option<&Definition> {
        self.definitions.as_ref()?.get(resource)
    }

    pub fn is_installed(&self, resource: &Resource) -> bool {
        !resource.custom || self.definition(resource).is_some()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde_json::json;

    use super::*;
    use crate::testing::stored;

    #[test]
    fn the_index_follows_every_change_and_a_clone_sees_none() {
        let (mut objects, mut model) = (Objects::default(), BTreeMap::new());
        let mut frozen = (objects.clone(), model.clone());
        for step in 0..3000_usize {
            let (name, group) = (format!("{:03}", step * 37 % 211), format!("group/{}", step * 7 % 90 / 4));
            if step % 5 == 0 {
                assert_eq!(
                    objects.remove(&Key::cluster_scoped(&name)).is_some(),
                    model.remove(&name).is_some()
                );
            } else {
                let mut object = stored(json!({"metadata": {"name": name}}));
                object.index_keys = vec![group.clone(), format!("own/{name}"), group.clone()];
                objects.insert(Arc::new(object));
                model.insert(name, group);
            }
            if step == 1000 {
                frozen = (objects.clone(), model.clone());
            }
        }
        for (objects, model) in [frozen, (objects, model)] {
            let members = |key| objects.indexed(key).map(move |it| (it.meta.name.clone(), key.to_owned()));
            assert_eq!(BTreeMap::from_iter(objects.index_keys("group/").flat_map(members)), model);
            assert_eq!((objects.len(), objects.index_keys("own/").count()), (model.len(), model.len()));
        }
    }
}
