//! Object metadata, without the bulky parts that nothing here reads.

use std::{collections::BTreeMap, fmt};

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::OwnerReference, jiff::Timestamp};
use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};

use super::{Resource, map_only::MapOnly};

/// A second copy of the whole object, credentials included.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

type StringMap = BTreeMap<String, String>;

/// Where an object is. A cluster-scoped one has the empty namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(namespace: impl Into<String>, name: impl Into<String>) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    pub fn cluster_scoped(name: impl Into<String>) -> Self {
        Self::new("", name)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => f.write_str(&self.name),
            namespace => write!(f, "{namespace}/{}", self.name),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(remote = "Self", default, rename_all = "camelCase", expecting = "an object")]
pub struct Meta {
    #[serde(deserialize_with = "or_default")]
    pub name: String,
    #[serde(deserialize_with = "or_default")]
    pub generate_name: String,
    #[serde(deserialize_with = "or_default")]
    pub namespace: String,
    #[serde(deserialize_with = "or_default")]
    pub uid: String,
    #[serde(deserialize_with = "or_default")]
    pub resource_version: String,
    #[serde(deserialize_with = "or_default")]
    pub generation: i64,
    /// RFC 3339 in UTC, so it sorts as text.
    pub creation_timestamp: Option<String>,
    pub deletion_timestamp: Option<String>,
    #[serde(deserialize_with = "string_map")]
    pub labels: Option<StringMap>,
    #[serde(deserialize_with = "string_map")]
    pub annotations: Option<StringMap>,
    #[serde(deserialize_with = "or_default")]
    pub finalizers: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub owner_references: Vec<OwnerReference>,
}

impl<'de> Deserialize<'de> for Meta {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize(MapOnly(deserializer))
    }
}

impl Meta {
    pub fn key(&self) -> Key {
        Key::new(&self.namespace, &self.name)
    }

    pub fn is_same_object(&self, other: &Self) -> bool {
        self.name == other.name && self.namespace == other.namespace
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.as_ref()?.get(key).map(String::as_str)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.as_ref()?.get(key).map(String::as_str)
    }

    /// The entries of an annotation that holds a comma-separated list.
    pub fn annotation_list(&self, key: &str) -> impl Iterator<Item = &str> {
        let entries = self.annotation(key).unwrap_or_default().split(',');
        entries.map(str::trim).filter(|entry| !entry.is_empty())
    }

    pub fn is_deleting(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    pub fn created(&self) -> Option<Timestamp> {
        self.creation_timestamp.as_deref()?.parse().ok()
    }

    pub fn has_finalizer(&self, finalizer: &str) -> bool {
        self.finalizers.iter().any(|held| held == finalizer)
    }

    pub fn is_owned_by(&self, owner: &Self) -> bool {
        self.owner_references.iter().any(|reference| reference.uid == owner.uid)
    }

    /// A reference to this object, for those that it owns.
    pub fn owner_reference(&self, resource: &Resource, controller: bool) -> OwnerReference {
        OwnerReference {
            api_version: resource.api_version(),
            kind: resource.kind.to_owned(),
            name: self.name.clone(),
            uid: self.uid.clone(),
            controller: Some(controller),
            block_owner_deletion: None,
        }
    }

    /// Takes over the name, the namespace, the labels and the annotations that `changes` has.
    pub(super) fn merge(&mut self, changes: Self) {
        for (own, new) in [(&mut self.name, changes.name), (&mut self.namespace, changes.namespace)] {
            if !new.is_empty() {
                *own = new;
            }
        }
        for (own, new) in [(&mut self.labels, changes.labels), (&mut self.annotations, changes.annotations)] {
            new.into_iter().for_each(|new| own.get_or_insert_default().extend(new));
        }
    }

    /// Roughly the bytes that its lists and maps take.
    pub(super) fn weight(&self) -> usize {
        const PER_STRING: usize = 48;
        let maps =
            self.labels.iter().chain(&self.annotations).flatten().flat_map(|(key, value)| [key, value]);
        let owners =
            self.owner_references.iter().flat_map(|it| [&it.api_version, &it.kind, &it.name, &it.uid]);
        maps.chain(&self.finalizers).chain(owners).map(|text| text.len() + PER_STRING).sum()
    }

    /// Orders objects from the oldest on, the same way on every replica.
    pub fn seniority(&self) -> (Option<&str>, &str, &str) {
        (self.creation_timestamp.as_deref(), &self.namespace, &self.name)
    }
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn string_map<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<StringMap>, D::Error> {
    struct Entries;

    impl<'de> Visitor<'de> for Entries {
        type Value = Option<StringMap>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a map")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
            let mut map = StringMap::new();
            while let Some(key) = entries.next_key::<String>()? {
                if key == LAST_APPLIED {
                    entries.next_value::<IgnoredAny>()?;
                } else {
                    map.insert(key, entries.next_value::<Option<_>>()?.unwrap_or_default());
                }
            }
            Ok(Some(map))
        }
    }

    deserializer.deserialize_any(Entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn null_reads_as_absent() {
        let nulls = r#"{"name":null,"creationTimestamp":null,"labels":null,"finalizers":null}"#;
        assert_eq!(serde_json::from_str::<Meta>(nulls).unwrap(), Meta::default());
    }

    #[test]
    fn the_last_applied_copy_is_not_kept() {
        let text = format!(r#"{{"annotations":{{"{LAST_APPLIED}":"secret","list":" a,,b "}}}}"#);
        let meta: Meta = serde_json::from_str(&text).unwrap();
        assert_eq!(meta.annotation(LAST_APPLIED), None);
        assert_eq!(meta.annotation_list("list").collect::<Vec<_>>(), ["a", "b"]);
    }
}
