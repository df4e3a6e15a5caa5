//! Objects with typed metadata and everything else left raw until someone asks.

use std::{collections::BTreeMap, fmt, marker::PhantomData, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use super::{Condition, FieldPath, Meta, Segment, Undecodable, decode, raw};

/// Reading one cannot fail on its content, so a single bad object never breaks the list or the
/// watch that it arrives in.
#[derive(Clone, Default)]
pub struct Object<Raw> {
    pub meta: Meta,
    /// A patch has to create `metadata` where there is none.
    pub has_metadata: bool,
    /// The keys under which its watch indexes it.
    pub index_keys: Vec<String>,
    /// It was too large to cache, and only its identity is left.
    pub is_stub: bool,
    pub(super) fields: Vec<(String, Raw)>,
}

/// An object that owns its text.
pub type Stored = Object<Box<RawValue>>;
/// An object that borrows its text, from a review or from a [`Stored`] one.
pub type Document<'a> = Object<&'a RawValue>;

impl PartialEq for Document<'_> {
    fn eq(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|it| it.fields().map(|(name, raw)| (name, raw.get())));
        self.meta == other.meta && own.eq(others)
    }
}

impl<Raw: Deref<Target = RawValue>> Object<Raw> {
    /// A top-level field, unless it is null.
    pub fn raw(&self, name: &str) -> Option<&RawValue> {
        self.fields().find(|(field, _)| *field == name).map(|(_, raw)| raw).filter(|raw| !raw::is_null(raw))
    }

    pub fn raw_at(&self, names: &[&str]) -> Option<&RawValue> {
        let (top, rest) = names.split_first()?;
        raw::get(self.raw(top)?, rest)
    }

    /// Everything but its type and its metadata.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &RawValue)> {
        self.fields.iter().map(|(name, raw)| (&**name, &**raw))
    }

    pub fn content(&self) -> Box<RawValue> {
        raw::of(&BTreeMap::from_iter(self.fields()))
    }

    /// Decodes a top-level field; an absent one is its default.
    pub fn field<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T, Undecodable> {
        self.raw(name).map_or_else(|| Ok(T::default()), |raw| decode(name, raw))
    }

    pub fn spec<T: DeserializeOwned + Default>(&self) -> Result<T, Undecodable> {
        self.field("spec")
    }

    /// The value at a dotted path, or null.
    pub fn value(&self, dotted: &str) -> Value {
        self.raw_at(&Vec::from_iter(dotted.split('.')))
            .and_then(|raw| decode("", raw).ok())
            .unwrap_or_default()
    }

    /// The string at a dotted path, or the empty one.
    pub fn text(&self, dotted: &str) -> String {
        self.raw_at(&Vec::from_iter(dotted.split('.')))
            .and_then(|raw| decode("", raw).ok())
            .unwrap_or_default()
    }

    /// Every string at a dotted path that is not empty. In `a[].b`, `a` is a list.
    pub fn texts(&self, dotted: &str) -> Vec<(FieldPath, String)> {
        if !dotted.contains('[') {
            let text = Some(self.text(dotted)).filter(|text| !text.is_empty());
            return Vec::from_iter(text.map(|text| (dotted.into(), text)));
        }
        let mut steps = dotted.split('.');
        let top = steps.next().unwrap_or_default();
        let mut found = Vec::from_iter(self.raw(top).map(|raw| (vec![Segment::Name(top.into())], raw)));
        for step in steps {
            let name = step.trim_end_matches("[]");
            let below = found.into_iter().filter_map(|(path, parent)| {
                Some(([path, vec![Segment::Name(name.into())]].concat(), raw::get(parent, &[name])?))
            });
            let entries = |(path, list): (Vec<Segment>, _)| {
                let entries = raw::entries(list).into_iter().flatten().enumerate();
                entries
                    .map(move |(index, entry)| ([path.clone(), vec![Segment::Index(index)]].concat(), entry))
            };
            found = if name == step { below.collect() } else { below.flat_map(entries).collect() };
        }
        let text = |(path, raw)| {
            Some((FieldPath(path), decode("", raw).ok().filter(|text: &String| !text.is_empty())?))
        };
        found.into_iter().filter_map(text).collect()
    }

    pub fn condition(&self, kind: &str) -> Option<Condition> {
        let conditions: Vec<Condition> = decode("", self.raw_at(&["status", "conditions"])?).ok()?;
        conditions.into_iter().find(|condition| condition.kind == kind)
    }
}

impl Stored {
    /// `None` where its metadata cannot be read.
    pub fn of(object: &impl serde::Serialize) -> Option<Self> {
        serde_json::from_str(raw::of(object).get()).ok()
    }

    pub fn document(&self) -> Document<'_> {
        let fields = self.fields().map(|(name, raw)| (name.to_owned(), raw)).collect();
        Document {
            meta: self.meta.clone(),
            has_metadata: true,
            index_keys: Vec::new(),
            is_stub: false,
            fields,
        }
    }

    /// A copy with `changes` laid over it. Of the metadata they may set what defaults do.
    pub fn merged(&self, changes: &Value) -> Self {
        let Some(changes) = Self::of(changes) else { return self.clone() };
        let mut merged = self.with_content(&raw::overlay(&self.content(), &changes.content()));
        merged.meta.merge(changes.meta);
        merged
    }

    pub(super) fn with_content(&self, content: &RawValue) -> Self {
        let fields =
            raw::fields(content).into_iter().flatten().map(|(name, raw)| (name, raw.to_owned())).collect();
        Self { meta: self.meta.clone(), index_keys: self.index_keys.clone(), fields, ..*self }
    }
}

/// Shows no content, which may be a credential.
impl<Raw> fmt::Debug for Object<Raw> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Object({})", self.meta.key())
    }
}

impl<'de, Raw: Deserialize<'de>> Deserialize<'de> for Object<Raw> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields<Raw>(PhantomData<Raw>);

        impl<'de, Raw: Deserialize<'de>> Visitor<'de> for Fields<Raw> {
            type Value = Object<Raw>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let (mut meta, mut fields) = (None, Vec::new());
                while let Some(name) = map.next_key::<String>()? {
                    match name.as_str() {
                        "metadata" => meta = map.next_value()?,
                        "apiVersion" | "kind" => drop(map.next_value::<IgnoredAny>()?),
                        _ => fields.push((name, map.next_value()?)),
                    }
                }
                let (has_metadata, meta) = (meta.is_some(), meta.unwrap_or_default());
                Ok(Object { meta, has_metadata, index_keys: Vec::new(), is_stub: false, fields })
            }
        }

        deserializer.deserialize_map(Fields(PhantomData))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_too_deep_to_decode_still_reads() {
        let text = format!(r#"{{"metadata":{{"name":"a"}},"spec":{}{}}}"#, "[".repeat(999), "]".repeat(999));
        let object: Stored = serde_json::from_str(&text).unwrap();
        assert_eq!(object.meta.name, "a");
        assert_eq!(object.spec::<Value>().unwrap_err().cause.problem, "recursion limit exceeded");
    }
}
