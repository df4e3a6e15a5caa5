//! Looks into JSON text in one pass, and builds nothing of what it passes over.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor},
};
use serde_json::value::RawValue;

/// A field's name, which is copied only if it is written with an escape.
#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

/// The values of an object's fields of these names. An absent one is null, as all are of what is no object.
pub fn values_of<'a>(raw: &'a RawValue, names: &[&str]) -> Vec<&'a RawValue> {
    let mut values = vec![RawValue::NULL; names.len()];
    if raw.get().starts_with('{') {
        drop(raw.deserialize_map(Selection { names, values: &mut values }));
    }
    values
}

struct Selection<'s, 'a> {
    names: &'s [&'s str],
    values: &'s mut [&'a RawValue],
}

impl<'a> Visitor<'a> for Selection<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(Name(name)) = fields.next_key()? {
            match self.names.iter().zip(&mut *self.values).find(|(wanted, _)| **wanted == name) {
                Some((_, value)) => *value = fields.next_value()?,
                None => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

/// The value below `names`. Below a null, everything is null.
pub fn lookup<'a>(raw: &'a RawValue, names: &[&str]) -> Option<&'a RawValue> {
    let mut found = None;
    // The descent stops at its goal, which to the parser is an object that was not read to its end.
    drop(Descent { names, found: &mut found }.deserialize(raw));
    found
}

struct Descent<'d, 'a> {
    names: &'d [&'d str],
    found: &'d mut Option<&'a RawValue>,
}

impl<'a> DeserializeSeed<'a> for Descent<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.names {
            [] => Deserialize::deserialize(deserializer).map(|value| *self.found = Some(value)),
            _ => deserializer.deserialize_any(self),
        }
    }
}

impl<'a> Visitor<'a> for Descent<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        *self.found = Some(RawValue::NULL);
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(Name(name)) = fields.next_key()? {
            match self.names {
                [first, names @ ..] if *first == name => {
                    return fields.next_value_seed(Self { names, ..self });
                }
                _ => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_found_at_its_own_place_alone() {
        let text = r#"{"x": {"b": 0}, "a": {"l": [{"b": 1}], "b": {"c": "d"}, "n": null}, "e\u0073c": 2}"#;
        let json: &RawValue = serde_json::from_str(text).unwrap();
        for (path, expected) in [
            ("a.b", Some(r#"{"c": "d"}"#)),
            ("a.b.c", Some(r#""d""#)),
            ("esc", Some("2")),
            ("a.n.b", Some("null")),
            ("a.l.b", None),
            ("a.b.c.d", None),
            ("b", None),
        ] {
            let names = Vec::from_iter(path.split('.'));
            assert_eq!(lookup(json, &names).map(RawValue::get), expected, "{path}");
        }
        assert_eq!(
            Vec::from_iter(values_of(json, &["esc", "b"]).into_iter().map(RawValue::get)),
            ["2", "null"]
        );
    }
}
