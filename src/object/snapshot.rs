//! The other objects that a rule or a plan sees, frozen for as long as it runs.

use std::{collections::BTreeMap, sync::Arc};

use super::{Definition, Definitions, Key, Resource, Stored, WatchSpec};

/// The objects of one source, in the order of their keys. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct Objects(Option<Arc<BTreeMap<Key, Arc<Stored>>>>);

impl Objects {
    pub fn get(&self, key: &Key) -> Option<&Arc<Stored>> {
        self.0.as_ref()?.get(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Stored>> {
        self.0.iter().flat_map(|objects| objects.values())
    }

    pub fn in_namespace(&self, namespace: &str) -> impl Iterator<Item = &Arc<Stored>> {
        let from_first = self.0.iter().flat_map(|objects| objects.range(Key::new(&*namespace, "")..));
        from_first.take_while(move |(key, _)| key.namespace == namespace).map(|(_, object)| object)
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// Returns the version that `object` replaces.
    pub fn insert(&mut self, object: Arc<Stored>) -> Option<Arc<Stored>> {
        Arc::make_mut(self.0.get_or_insert_default()).insert(object.meta.key(), object)
    }

    pub fn remove(&mut self, key: &Key) {
        Arc::make_mut(self.0.get_or_insert_default()).remove(key);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    known: Vec<(&'static WatchSpec, Objects)>,
    definitions: Option<Arc<Definitions>>,
}

impl Snapshot {
    pub fn new(definitions: Option<Arc<Definitions>>) -> Self {
        Self { known: Vec::new(), definitions }
    }

    pub fn learn(&mut self, source: &'static WatchSpec, objects: Objects) {
        self.known.push((source, objects));
    }

    /// The objects of `source`, or `None` where they are unknown: not read yet, not readable, or
    /// offline. Unknown is not the same as none.
    pub fn known(&self, source: &WatchSpec) -> Option<&Objects> {
        self.known.iter().find(|(known, _)| *known == source).map(|(_, objects)| objects)
    }

    /// The objects of `source` that are known to exist.
    pub fn all(&self, source: &WatchSpec) -> &Objects {
        static NONE: Objects = Objects(None);
        self.known(source).unwrap_or(&NONE)
    }

    pub fn definition(&self, resource: &Resource) -> Option<&Definition> {
        self.definitions.as_ref()?.get(resource)
    }

    pub fn is_installed(&self, resource: &Resource) -> bool {
        !resource.custom || self.definition(resource).is_some()
    }
}
