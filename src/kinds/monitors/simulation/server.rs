//! An API server for one namespace: versions, finalizers, addresses and garbage collection.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::{Value, json};

use super::client::Verb;
use crate::{
    cluster::Error,
    object::{Objects, Stored, WatchSpec},
    testing::stored,
};

pub const NAMESPACE: &str = "ceph";
/// Stands for whatever keeps a deleted pod or claim for a while.
const LINGERING: &str = "lingering";

#[derive(Default)]
pub struct Server {
    objects: BTreeMap<(&'static str, String), (Value, Arc<Stored>)>,
    pub version: u64,
}

impl Server {
    pub fn get(&self, source: &WatchSpec, name: &str) -> Option<&Value> {
        self.objects.get(&(source.resource.kind, name.to_owned())).map(|(object, _)| object)
    }

    pub fn all(&self, source: &'static WatchSpec) -> impl Iterator<Item = &Value> {
        self.entries(source).map(|(object, _)| object)
    }

    pub fn names(&self, source: &'static WatchSpec) -> Vec<String> {
        self.all(source).map(|object| name_of(object).to_owned()).collect()
    }

    pub fn list(&self, source: &'static WatchSpec) -> Objects {
        let mut objects = Objects::default();
        self.entries(source).for_each(|(_, object)| drop(objects.insert(Arc::clone(object))));
        objects
    }

    pub fn serve(&mut self, source: &WatchSpec, name: &str, verb: Verb) -> Result<Option<Stored>, Error> {
        let live = self.get(source, name).cloned();
        let holds =
            |field: &str, value: &str| live.as_ref().is_some_and(|live| live["metadata"][field] == value);
        match (verb, &live) {
            (Verb::Get, _) | (Verb::Patch { .. } | Verb::Delete { .. }, None) => {}
            (Verb::Create(body) | Verb::Apply(body), None) if body["metadata"]["uid"].is_null() => {
                _ = self.create(source, body)
            }
            (Verb::Apply(body), Some(_))
                if body["metadata"]["uid"].as_str().is_none_or(|uid| holds("uid", uid)) =>
            {
                self.patch(source, name, &body)
            }
            (Verb::Patch { resource_version, patch }, _) if holds("resourceVersion", &resource_version) => {
                self.patch(source, name, &patch)
            }
            (Verb::Delete { uid }, _) if holds("uid", &uid) => self.delete(source, name),
            _ => return Err(Error::new(409, "conflict")),
        }
        Ok(self.get(source, name).cloned().or(live).map(stored))
    }

    /// False if the name is taken.
    pub fn create(&mut self, source: &WatchSpec, mut object: Value) -> bool {
        if self.get(source, name_of(&object)).is_some() {
            return false;
        }
        let serial = self.version + 1;
        let finalizers =
            ["Pod", "PersistentVolumeClaim"].contains(&source.resource.kind).then_some([LINGERING]);
        let meta = json!({
            "namespace": NAMESPACE,
            "uid": serial.to_string(),
            "creationTimestamp": format!("{serial:08}"),
            "deletionTimestamp": null,
            "finalizers": finalizers,
        });
        json_patch::merge(&mut object["metadata"], &meta);
        if source.resource.kind == "Service" && object["spec"]["clusterIP"].is_null() {
            object["spec"]["clusterIP"] = json!(format!("10.96.{}.{}", serial / 256, serial % 256));
        }
        self.put(source, object);
        true
    }

    pub fn patch(&mut self, source: &WatchSpec, name: &str, patch: &Value) {
        let Some(old) = self.get(source, name) else { return };
        let mut new = old.clone();
        json_patch::merge(&mut new, patch);
        let address = &old["spec"]["clusterIP"];
        if new != *old && new["spec"]["clusterIP"] == *address {
            self.put(source, new);
        }
    }

    pub fn delete(&mut self, source: &WatchSpec, name: &str) {
        self.patch(source, name, &json!({"metadata": {"deletionTimestamp": "now"}}));
    }

    /// Lets a deleted pod or claim go.
    pub fn release(&mut self, source: &WatchSpec, name: &str) {
        self.patch(source, name, &json!({"metadata": {"finalizers": null}}));
    }

    pub fn collect_garbage(&mut self, source: &'static WatchSpec) {
        let is_there = |uid: &str| self.objects.values().any(|(_, object)| object.meta.uid == uid);
        let metas = self.entries(source).map(|(_, object)| &object.meta);
        let orphans = metas.filter(|meta| meta.owner_references.iter().any(|owner| !is_there(&owner.uid)));
        for name in orphans.map(|meta| meta.name.clone()).collect::<Vec<_>>() {
            self.delete(source, &name);
        }
    }

    fn entries(&self, source: &'static WatchSpec) -> impl Iterator<Item = &(Value, Arc<Stored>)> {
        self.objects.iter().filter(|((kind, _), _)| *kind == source.resource.kind).map(|(_, entry)| entry)
    }

    fn put(&mut self, source: &WatchSpec, mut object: Value) {
        self.version += 1;
        object["metadata"]["resourceVersion"] = json!(self.version.to_string());
        let watched = source.trim(stored(object.clone()));
        let key = (source.resource.kind, watched.meta.name.clone());
        if watched.meta.is_deleting() && watched.meta.finalizers.is_empty() {
            self.objects.remove(&key);
        } else {
            self.objects.insert(key, (object, Arc::new(watched)));
        }
    }
}

pub fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub fn is_deleting(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
