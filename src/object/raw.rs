//! JSON kept as text, and opened one level at a time.
//!
//! A `Value` can take a hundred times the memory of its text, so users' free-form parts stay raw.

use std::{borrow::Cow, collections::BTreeMap};

use serde::Serialize;
use serde_json::value::RawValue;

use super::Segment;
pub use super::scan::{lookup, values_of};

pub fn of(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).unwrap_or_default()
}

pub fn is_null(raw: &RawValue) -> bool {
    raw.get() == "null"
}

pub fn is_object(raw: &RawValue) -> bool {
    raw.get().starts_with('{')
}

/// `None` for anything but an object.
pub fn fields(raw: &RawValue) -> Option<BTreeMap<String, &RawValue>> {
    is_object(raw).then(|| serde_json::from_str(raw.get()).ok())?
}

/// `None` for anything but a list.
pub fn entries(raw: &RawValue) -> Option<Vec<&RawValue>> {
    raw.get().starts_with('[').then(|| serde_json::from_str(raw.get()).ok())?
}

/// The value below `names`, unless that is null.
pub fn get<'a>(raw: &'a RawValue, names: &[&str]) -> Option<&'a RawValue> {
    names.last().is_none_or(|last| may_hold(raw, last)).then(|| lookup(raw, names))?.filter(|it| !is_null(it))
}

/// Most fields that rules ask for are absent, which a search shows sooner than a parse.
pub fn may_hold(raw: &RawValue, name: &str) -> bool {
    raw.get().contains(name) || raw.get().contains('\\')
}

/// `value` inside objects with these names, from the outside in.
pub fn nested(names: &[&str], value: &RawValue) -> Box<RawValue> {
    names.iter().rev().fold(value.to_owned(), |inner, name| of(&BTreeMap::from([(name, inner)])))
}

/// Objects merge at every depth. Anything else replaces, null included.
pub fn overlay(base: &RawValue, over: &RawValue) -> Box<RawValue> {
    let Some((base, over)) = fields(base).zip(fields(over)) else { return over.to_owned() };
    let mut merged: BTreeMap<_, _> =
        base.into_iter().map(|(name, value)| (name, Cow::Borrowed(value))).collect();
    for (name, value) in over {
        let value = merged.get(&name).map_or(Cow::Borrowed(value), |below| Cow::Owned(overlay(below, value)));
        merged.insert(name, value);
    }
    of(&merged)
}

/// `None` where there is nothing at `path`.
pub fn without(raw: &RawValue, path: &[Segment]) -> Option<Box<RawValue>> {
    let (first, rest) = path.split_first()?;
    let remains = |child| if rest.is_empty() { Some(None) } else { without(child, rest).map(Some) };
    match first {
        Segment::Name(name) => {
            let mut fields = fields(raw)?;
            let remains = remains(fields.remove(name)?)?;
            fields.extend(remains.as_deref().map(|remains| (name.clone(), remains)));
            Some(of(&fields))
        }
        Segment::Index(index) => {
            let mut entries = entries(raw)?;
            let remains = remains(entries.get(*index)?)?;
            entries.splice(*index..=*index, remains.as_deref());
            Some(of(&entries))
        }
    }
}

/// Drops every field whose value is null, at any depth, in one pass.
pub fn without_nulls(raw: &RawValue) -> Box<RawValue> {
    let (mut kept, mut last_string) = (String::with_capacity(raw.get().len()), 0);
    let mut chars = raw.get().chars();
    while let Some(c) = chars.next() {
        match c {
            '"' => {
                last_string = kept.len();
                let mut is_escaped = false;
                kept.push(c);
                for c in chars.by_ref() {
                    kept.push(c);
                    if c == '"' && !is_escaped {
                        break;
                    }
                    is_escaped = c == '\\' && !is_escaped;
                }
            }
            'n' if kept.ends_with(':') => {
                chars.nth("ull".len() - 1);
                kept.truncate(
                    last_string - usize::from(kept.get(..last_string).is_some_and(|it| it.ends_with(','))),
                );
            }
            ',' if kept.ends_with('{') => {}
            ' ' | '\t' | '\r' | '\n' => {}
            _ => kept.push(c),
        }
    }
    RawValue::from_string(kept).unwrap_or_default()
}

/// Of an object's fields, what lies at these dotted paths and is not null.
pub fn pick<'a>(
    all: &mut dyn Iterator<Item = (&'a str, &'a RawValue)>,
    paths: &[&str],
) -> Vec<(String, Box<RawValue>)> {
    let kept = all.filter(|(_, value)| !is_null(value)).filter_map(|(name, value)| {
        if paths.contains(&name) {
            return Some((name.to_owned(), value.to_owned()));
        }
        let below =
            Vec::from_iter(paths.iter().filter_map(|path| path.strip_prefix(name)?.strip_prefix('.')));
        let inner = (!below.is_empty()).then(|| fields(value))??;
        let picked =
            BTreeMap::from_iter(pick(&mut inner.iter().map(|(name, value)| (&**name, *value)), &below));
        (!picked.is_empty()).then(|| (name.to_owned(), of(&picked)))
    });
    kept.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn raw(text: &str) -> &RawValue {
        serde_json::from_str(text).unwrap()
    }

    #[test]
    fn only_null_fields_are_dropped() {
        let json = r#"{"a": null, "b":null, "c": [null, {"d": null}], "e\":": ": null\\", "f": {"g": 1, "h": null}, "i": null}"#;
        assert_eq!(without_nulls(raw(json)).get(), r#"{"c":[null,{}],"e\":":": null\\","f":{"g":1}}"#);
    }

    #[test]
    fn a_field_is_got_however_its_name_is_written_unless_it_is_null() {
        let json = raw(r#"{"a":{"\u0062":1,"c":null}}"#);
        assert_eq!(
            ["b", "c", "d"].map(|name| get(json, &["a", name]).map(RawValue::get)),
            [Some("1"), None, None]
        );
    }

    #[test]
    fn an_overlay_merges_objects_and_replaces_the_rest() {
        let merged = overlay(raw(r#"{"a":{"b":1,"c":[1]},"d":{"e":1}}"#), raw(r#"{"a":{"c":[2]},"d":null}"#));
        assert_eq!(merged.get(), r#"{"a":{"b":1,"c":[2]},"d":null}"#);
    }
}
