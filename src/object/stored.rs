//! Objects with typed metadata and everything else left raw until someone asks.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor},
};
use serde_json::{Map, Value, value::RawValue};

use super::{Condition, Keep, Meta, Undecodable, decode};

/// What rules judge of an object. The spec and the status are borrowed from the text that they came in.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub struct Document<'a> {
    pub metadata: Option<Meta>,
    #[serde(borrow)]
    pub spec: Option<&'a RawValue>,
    #[serde(borrow)]
    pub status: Option<&'a RawValue>,
}

impl Document<'_> {
    pub fn meta(&self) -> &Meta {
        static ABSENT: std::sync::LazyLock<Meta> = std::sync::LazyLock::new(Meta::default);
        self.metadata.as_ref().unwrap_or(&ABSENT)
    }

    pub fn spec<T: DeserializeOwned + Default>(&self) -> Result<T, Undecodable> {
        decode_or_default("spec", self.spec)
    }
}

/// An object of the cluster. Reading one cannot fail on its content, so a single bad object
/// never breaks the list or the watch that it arrives in.
#[derive(Clone, Default)]
pub struct Stored {
    pub meta: Meta,
    fields: Vec<(String, Box<RawValue>)>,
}

impl Stored {
    /// Decodes a top-level field; an absent one is its default.
    pub fn field<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T, Undecodable> {
        decode_or_default(name, self.raw(name))
    }

    pub fn spec<T: DeserializeOwned + Default>(&self) -> Result<T, Undecodable> {
        self.field("spec")
    }

    /// The value at a dotted path, or null.
    pub fn value(&self, dotted: &str) -> Value {
        let mut names = dotted.split('.');
        let top = names.next().and_then(|name| self.field(name).ok()).unwrap_or_default();
        names.fold(top, |mut parent: Value, name| parent.get_mut(name).map(Value::take).unwrap_or_default())
    }

    pub fn condition(&self, kind: &str) -> Option<Condition> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Status {
            conditions: Vec<Condition>,
        }
        let status: Status = self.field("status").ok()?;
        status.conditions.into_iter().find(|condition| condition.kind == kind)
    }

    pub fn document(&self) -> Document<'_> {
        Document { metadata: Some(self.meta.clone()), spec: self.raw("spec"), status: self.raw("status") }
    }

    pub fn trimmed(mut self, keep: Keep) -> Self {
        match keep {
            Keep::All => {}
            Keep::Metadata => self.fields = Vec::new(),
            Keep::Only(paths) => {
                let mut kept = Value::Object(Map::new());
                for path in paths {
                    let value = self.value(path);
                    let nest = |inner, name: &str| Value::from_iter([(name, inner)]);
                    json_patch::merge(&mut kept, &path.rsplit('.').fold(value, nest));
                }
                let raw = |(name, value): (&String, &Value)| {
                    Some((name.clone(), serde_json::value::to_raw_value(value).ok()?))
                };
                self.fields = kept.as_object().into_iter().flatten().filter_map(raw).collect();
            }
        }
        self
    }

    fn raw(&self, name: &str) -> Option<&RawValue> {
        let (_, raw) = self.fields.iter().find(|(field, _)| field == name)?;
        Some(&**raw).filter(|raw| raw.get() != "null")
    }
}

fn decode_or_default<T: DeserializeOwned + Default>(
    name: &str,
    raw: Option<&RawValue>,
) -> Result<T, Undecodable> {
    raw.map_or_else(|| Ok(T::default()), |raw| decode(name, raw.get()))
}

/// Shows no content, which may be a credential.
impl fmt::Debug for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stored({})", self.meta.key())
    }
}

impl<'de> Deserialize<'de> for Stored {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;

        impl<'de> Visitor<'de> for Fields {
            type Value = Stored;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Stored, A::Error> {
                let mut stored = Stored::default();
                while let Some(name) = fields.next_key::<String>()? {
                    match name.as_str() {
                        "metadata" => stored.meta = fields.next_value()?,
                        "apiVersion" | "kind" => drop(fields.next_value::<IgnoredAny>()?),
                        _ => stored.fields.push((name, fields.next_value()?)),
                    }
                }
                Ok(stored)
            }
        }

        deserializer.deserialize_map(Fields)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::stored;

    #[test]
    fn content_too_deep_to_decode_still_reads() {
        let text = format!(r#"{{"metadata":{{"name":"a"}},"spec":{}{}}}"#, "[".repeat(999), "]".repeat(999));
        let object: Stored = serde_json::from_str(&text).unwrap();
        assert_eq!(object.meta.name, "a");
        assert_eq!(object.spec::<Value>().unwrap_err().to_string(), "spec: recursion limit exceeded");
    }

    #[test]
    fn trimming_keeps_only_the_named_paths() {
        let volume =
            stored(json!({"spec": {"csi": {"driver": "d", "handle": "h"}, "size": 1}, "status": {}}));
        let volume = volume.trimmed(Keep::Only(&["spec.csi.driver", "spec.absent"]));
        assert_eq!(volume.value("spec"), json!({"csi": {"driver": "d"}}));
        assert_eq!(volume.value("status"), Value::Null);
    }
}
