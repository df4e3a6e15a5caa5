//! Which objects a rule or a plan wants to see.

use std::{panic::Location, ptr};

use super::{Meta, Resource, Stored, raw};
use crate::{settings::Settings, syntax::selector::Selector};

/// Anyone who may write a kind can have their objects cached, so no larger one is.
const LARGEST_CACHED: usize = 32 * 1024;
/// No sound object has a longer one.
const LONGEST_INDEX_KEY: usize = 1024;
const OURS: &str = "stowgate.dev/";
const OWNER_LABELS: [&str; 2] = ["stowgate.dev/owner", "stowgate.dev/owner-kind"];

/// A selection of objects. All who name the same declaration share a single watch.
#[derive(Clone, Copy, Debug)]
pub struct WatchSpec {
    pub resource: &'static Resource,
    pub labels: Option<&'static str>,
    pub fields: Option<&'static str>,
    pub namespace: Option<fn(&Settings) -> &str>,
    pub keep: Keep,
    /// Other projects' annotations that are kept, besides ours.
    pub annotations: &'static [&'static str],
    /// Admission has no right of its own to these, and sees them only beside their reconciler.
    pub is_privileged: bool,
    /// It is privileged, but `audit` reads it with the rights of whoever runs that.
    pub is_surveyed: bool,
    /// A cluster may have tens of thousands, each of them small.
    pub is_numerous: bool,
    /// The keys under which rules and triggers find an object without a scan.
    pub index: fn(&Stored) -> Vec<String>,
    /// Stands for `keep` and `index` in a comparison.
    declared_at: &'static Location<'static>,
}

/// How much of each object stays in memory.
#[derive(Clone, Copy, Debug)]
pub enum Keep {
    All,
    Metadata,
    /// The metadata and these dotted paths.
    Only(&'static [&'static str]),
    /// The name, the age and these paths, for a kind of which a cluster has tens of thousands.
    Bare(&'static [&'static str]),
    /// No object is even read. All that matters is whether their CRD is installed.
    Nothing,
}

impl WatchSpec {
    #[track_caller]
    pub const fn all(resource: &'static Resource) -> Self {
        Self {
            resource,
            labels: None,
            fields: None,
            namespace: None,
            keep: Keep::All,
            annotations: &[],
            is_privileged: false,
            is_surveyed: false,
            is_numerous: false,
            index: |_| Vec::new(),
            declared_at: Location::caller(),
        }
    }

    pub const fn with_labels(self, selector: &'static str) -> Self {
        Self { labels: Some(selector), ..self }
    }

    pub const fn with_fields(self, selector: &'static str) -> Self {
        Self { fields: Some(selector), ..self }
    }

    pub const fn in_namespace(self, namespace: fn(&Settings) -> &str) -> Self {
        Self { namespace: Some(namespace), ..self }
    }

    #[track_caller]
    pub const fn keeping(self, keep: Keep) -> Self {
        Self { keep, declared_at: Location::caller(), ..self }
    }

    pub const fn with_annotations(self, annotations: &'static [&'static str]) -> Self {
        Self { annotations, ..self }
    }

    pub const fn numerous(self) -> Self {
        Self { is_numerous: true, ..self }
    }

    pub const fn privileged(self) -> Self {
        Self { is_privileged: true, ..self }
    }

    pub const fn surveyed(self) -> Self {
        Self { is_surveyed: true, ..self.privileged() }
    }

    #[track_caller]
    pub const fn indexed_by(self, index: fn(&Stored) -> Vec<String>) -> Self {
        Self { index, declared_at: Location::caller(), ..self }
    }

    pub fn distinct(all: impl IntoIterator<Item = &'static Self>) -> Vec<&'static Self> {
        let mut distinct = Vec::new();
        for spec in all {
            if !distinct.contains(&spec) {
                distinct.push(spec);
            }
        }
        distinct
    }

    /// Empty for all.
    pub fn namespace<'a>(&self, settings: &'a Settings) -> &'a str {
        self.namespace.map_or("", |namespace| namespace(settings))
    }

    /// Tells whether an API server would send an object. A file may leave its namespace open.
    pub fn selector<'a>(&self, settings: &'a Settings) -> impl Fn(&Stored) -> bool + use<'a> {
        let namespace = self.namespace(settings);
        let [labels, fields] = [self.labels, self.fields].map(|text| Selector::parse(text?).ok()?);
        move |Stored { meta, .. }| {
            (namespace.is_empty() || ["", namespace].contains(&&*meta.namespace))
                && labels.iter().all(|it| it.matches(|key| meta.label(key)))
                && fields.iter().all(|it| it.matches(|key| (key == "metadata.name").then_some(&meta.name)))
        }
    }

    /// Whether `audit` and the other commands read it, with the rights of whoever runs them.
    pub fn is_read_by_commands(&self) -> bool {
        !self.is_privileged || self.is_surveyed
    }

    /// Indexes `object`, and drops what nothing reads.
    pub fn trim(&self, mut object: Stored) -> Stored {
        object.index_keys = (self.index)(&object);
        object.index_keys.retain(|key| key.len() <= LONGEST_INDEX_KEY);
        let is_kept = |key: &str| key.starts_with(OURS) || self.annotations.contains(&key);
        object.meta.annotations.iter_mut().for_each(|all| all.retain(|key, _| is_kept(key)));
        let paths = match self.keep {
            Keep::All => return object,
            Keep::Metadata | Keep::Nothing => &[],
            Keep::Only(paths) => paths,
            Keep::Bare(paths) => {
                let Meta { name, namespace, creation_timestamp, .. } = object.meta;
                object.meta = Meta { name, namespace, creation_timestamp, ..Meta::default() };
                paths
            }
        };
        let kept = raw::pick(&mut object.fields(), paths);
        object.fields = kept;
        object.fields.shrink_to_fit();
        object
    }

    /// Like `trim`, but a large object becomes a stub, which a pass reads in full if it is its own.
    pub fn trim_for_cache(&self, object: Stored) -> Stored {
        let mut object = self.trim(object);
        let content: usize = object.fields().map(|(name, raw)| name.len() + raw.get().len()).sum();
        if content + object.meta.weight() > LARGEST_CACHED {
            (object.fields, object.is_stub) = (Vec::new(), true);
        }
        if object.meta.weight() > LARGEST_CACHED / 4 && object.is_stub {
            let meta = &mut object.meta;
            meta.labels.iter_mut().for_each(|all| all.retain(|key, _| OWNER_LABELS.contains(&&**key)));
            (meta.annotations, meta.finalizers, meta.owner_references) = Default::default();
        }
        object
    }
}

impl PartialEq for WatchSpec {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let key = |it: &Self| (it.declared_at, it.resource, it.labels, it.fields);
        // Each review looks its sources up many times, and these two settle nearly every comparison.
        ptr::eq(self, other)
            || (self.declared_at.line() == other.declared_at.line() && key(self) == key(other))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use serde_json::Value;

    use super::*;
    use crate::testing::stored;

    const THINGS: WatchSpec = WatchSpec::all(&Resource::built_in("", "v1", "Thing", "things"));

    #[test]
    fn trimming_keeps_only_the_named_paths() {
        let volume =
            stored(json!({"spec": {"csi": {"driver": "d", "handle": "h"}, "size": 1}, "status": {}}));
        let volume = THINGS.keeping(Keep::Only(&["spec.csi.driver", "spec.absent"])).trim(volume);
        assert_eq!(volume.content().get(), r#"{"spec":{"csi":{"driver":"d"}}}"#);
    }

    #[test]
    fn no_part_of_an_object_can_make_it_large_in_the_cache() {
        let many = |entry: fn(usize) -> Value| Value::from_iter((0..5000).map(entry));
        let labels: Value = (0..5000).map(|number| (format!("stowgate.dev/{number}"), "")).collect();
        for object in [
            json!({"data": many(|number| json!(format!("entry {number}")))}),
            json!({"metadata": {"labels": labels}}),
            json!({"metadata": {"annotations": labels}}),
            json!({"metadata": {"finalizers": many(|_| json!("a"))}}),
            json!({"metadata": {"ownerReferences": many(|_| json!({"uid": "a"}))}}),
        ] {
            let cached = THINGS.trim_for_cache(stored(object));
            assert_eq!((cached.is_stub, cached.meta.weight(), cached.fields().count()), (true, 0, 0));
        }
    }

    #[test]
    fn selectors_are_honoured() {
        let object = stored(json!({"metadata": {"name": "n", "labels": {"a": "1"}}}));
        let selects = |labels| {
            THINGS.with_labels(labels).with_fields("metadata.name=n").selector(&Settings::default())(&object)
        };
        assert_eq!(["a", "a=1", "a==1,!b", "b!=1", "a in (1,2)"].map(selects), [true; 5]);
        assert_eq!(["b", "a=2", "a,!a", "a!=1", "a notin (1)"].map(selects), [false; 5]);
    }
}
