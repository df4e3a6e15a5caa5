//! Sections in which Rook's CRD keeps unknown keys, so that a misspelt one is stored and ignored.

use std::{fmt, marker::PhantomData, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};

pub trait Section: Default {
    /// Every key that Rook knows.
    const KEYS: &[&str];

    /// Consumes the value of one of them.
    fn read<'de, A: MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error>;
}

/// Does what `#[serde(flatten)]` would, without buffering the values.
#[derive(Default)]
pub struct Open<S> {
    known: S,
    pub unknown_keys: Vec<String>,
}

impl<S> Deref for Open<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.known
    }
}

impl<'de, S: Section> Deserialize<'de> for Open<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Keys<S>(PhantomData<S>);

        impl<'de, S: Section> Visitor<'de> for Keys<S> {
            type Value = Open<S>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Open<S>, A::Error> {
                let mut section = Open::<S>::default();
                while let Some(key) = map.next_key::<String>()? {
                    if S::KEYS.contains(&key.as_str()) {
                        section.known.read(&key, &mut map)?;
                    } else {
                        map.next_value::<IgnoredAny>()?;
                        section.unknown_keys.push(key);
                    }
                }
                Ok(section)
            }
        }

        deserializer.deserialize_map(Keys(PhantomData))
    }
}
