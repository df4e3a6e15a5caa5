//! Raw JSON to types, with errors that name the field and never repeat its value.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{FieldPath, Segment, raw};
use crate::text::{self, Message, fix};

/// Typed values take far more memory than their text, so their number is bounded too.
const MOST_VALUES: usize = 100_000;
/// Each costs another pass over the text.
const MOST_MISFITS: usize = 20;
/// No type of ours is deeper. A longer path leads into free-form content that nests too deep.
const DEEPEST_NAMED: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct Undecodable {
    pub field: FieldPath,
    pub cause: Message,
}

/// Decodes the value at the dotted path `root`. A null field counts as absent.
pub fn decode<T: DeserializeOwned>(root: &str, json: &RawValue) -> Result<T, Undecodable> {
    let at_root = |cause| Undecodable { field: root.into(), cause };
    if has_too_many_values(json.get()) {
        return Err(at_root(fix(format!("holds more than {MOST_VALUES} values"), "split the object")));
    }
    if let Ok(decoded) = serde_json::from_str(json.get()) {
        return Ok(decoded);
    }
    let json = raw::without_nulls(json);
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json.get())).map_err(|error| {
        let mut undecodable = at_root(explain(error.inner()));
        let path = error.path().iter().filter_map(|segment| match segment {
            serde_path_to_error::Segment::Seq { index } => Some(Segment::Index(*index)),
            serde_path_to_error::Segment::Map { key } => Some(Segment::Name(key.clone())),
            _ => None,
        });
        undecodable.field.0.extend(path.take(DEEPEST_NAMED));
        undecodable
    })
}

/// A value that was decoded around its fields of the wrong type.
pub struct Lenient<T> {
    /// `None` where too much is wrong, and the last of `misfits` is then about the whole.
    pub value: Option<T>,
    pub misfits: Vec<Undecodable>,
}

/// Decoding stops at the first wrong type. This takes each out and tries again.
pub fn decode_leniently<T: DeserializeOwned>(root: &str, json: &RawValue) -> Lenient<T> {
    let within =
        |field: &FieldPath| field.0.get(FieldPath::from(root).0.len()..).unwrap_or_default().to_vec();
    let (mut rest, mut removed, mut misfits) = (Cow::Borrowed(json), Vec::new(), Vec::new());
    loop {
        let Undecodable { field, cause } = match decode(root, &rest) {
            Ok(value) if misfits.is_empty() => return Lenient { value: Some(value), misfits },
            Ok(_) => break,
            Err(misfit) => misfit,
        };
        let remains = raw::without(&rest, &within(&field));
        let Some(remains) = remains.filter(|_| misfits.len() < MOST_MISFITS) else {
            let cause = if misfits.is_empty() {
                cause
            } else {
                "has too many fields of the wrong type to be read".into()
            };
            misfits.push(Undecodable { field: root.into(), cause });
            return Lenient { value: None, misfits };
        };
        misfits.push(Undecodable { field: removed.iter().rev().fold(field.clone(), before_removal), cause });
        removed.push(field);
        rest = Cow::Owned(remains);
    }
    // A list that lost an entry goes whole, so that no other is judged under the wrong index.
    let rest = misfits.iter().fold(Cow::Borrowed(json), |rest, misfit| {
        let mut path = within(&misfit.field);
        while path.pop_if(|last| matches!(last, Segment::Index(_))).is_some() {}
        raw::without(&rest, &path).map_or(rest, Cow::Owned)
    });
    Lenient { value: decode(root, &rest).ok(), misfits }
}

/// Taking an entry out of a list moved those after it up.
fn before_removal(mut field: FieldPath, removed: &FieldPath) -> FieldPath {
    if let Some((Segment::Index(gap), list)) = removed.0.split_last()
        && field.0.starts_with(list)
        && let Some(Segment::Index(index)) = field.0.get_mut(list.len())
        && *index >= *gap
    {
        *index += 1;
    }
    field
}

pub fn has_too_many_values(json: &str) -> bool {
    json.len() > MOST_VALUES && structure(json).filter(is_value_start).count() > MOST_VALUES
}

/// Rewords serde's error for someone who writes YAML, leaving out the value.
pub fn explain(error: &serde_json::Error) -> Message {
    let message = error.to_string();
    let message =
        message.rsplit_once(" at line ").filter(|_| error.line() > 0).map_or(&*message, |(cause, _)| cause);
    // That is all that serde_json says where the name of an enum's variant should be.
    if message == "expected value" {
        return "must be a string".into();
    }
    let Some((found, expected)) = message.rsplit_once(", expected ") else {
        return text::mask(&text::shorten(message, 200)).into();
    };
    let expected = match expected {
        "a sequence" => "a list",
        "a boolean" => "true or false",
        "i8" | "i16" | "i32" | "i64" | "isize" => "a whole number in range",
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "f32" | "f64" => "a number",
        "Quantity" => "a quantity, such as 512Mi",
        "a map" => "an object",
        name if name.starts_with("struct ") || name.starts_with(char::is_uppercase) => "an object",
        other => other,
    }
    .replace('`', "");
    let found = found.strip_prefix("invalid type: ").and_then(|found| found.split(' ').next());
    match found {
        Some("integer" | "floating" | "boolean") if expected == "a string" => {
            fix("must be a string", "put the value in quotes")
        }
        Some("string") => format!("must be {expected}, not a string").into(),
        Some("sequence") => format!("must be {expected}, not a list").into(),
        Some("map") => format!("must be {expected}, not an object").into(),
        _ => format!("must be {expected}").into(),
    }
}

/// Ten times as quick as [`nests_deeper_than`], because it takes brackets in strings at face value
/// and counts whole blocks, which the compiler vectorises.
pub fn seems_deeper_than(limit: usize, json: &str) -> bool {
    let mut depth = 0_usize;
    let (blocks, rest) = json.as_bytes().as_chunks::<64>();
    let is_deep = blocks.iter().any(|block| {
        let count = |either: [u8; 2]| {
            usize::from(
                block.iter().fold(0, |count, &byte| count + u8::from(byte == either[0] || byte == either[1])),
            )
        };
        let peak = depth + count(*b"{[");
        depth = peak.saturating_sub(count(*b"}]"));
        peak > limit
    });
    is_deep || depth + rest.len() > limit
}

pub fn nests_deeper_than(limit: usize, json: &str) -> bool {
    if memchr::memchr2_iter(b'{', b'[', json.as_bytes()).nth(limit).is_none() {
        return false;
    }
    let mut depth = 0_usize;
    structure(json).any(|byte| {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > limit
    })
}

fn is_value_start(byte: &u8) -> bool {
    matches!(byte, b'{' | b'[' | b',')
}

/// The bytes of `json` that stand outside its strings.
fn structure(json: &str) -> impl Iterator<Item = u8> {
    let mut bytes = json.bytes();
    std::iter::from_fn(move || {
        let byte = bytes.next()?;
        if byte == b'"' {
            loop {
                match bytes.next()? {
                    b'"' => break,
                    b'\\' => drop(bytes.next()),
                    _ => {}
                }
            }
        }
        Some(byte)
    })
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default)]
    struct Spec {
        name: String,
        sizes: Vec<u32>,
        mode: Option<Mode>,
        inner: Option<Box<Spec>>,
    }

    #[derive(Debug, Deserialize, PartialEq)]
    enum Mode {
        On,
        Off,
    }

    fn decode<T: DeserializeOwned>(root: &str, json: &str) -> Result<T, Undecodable> {
        super::decode(root, serde_json::from_str(json).unwrap())
    }

    #[test]
    fn every_wrong_type_is_found_where_it_was_written() {
        let json =
            serde_json::from_str(r#"{"inner":{"mode":7,"name":"kept"},"name":1,"sizes":["x",1,"x","x"]}"#)
                .unwrap();
        let Lenient { value, misfits } = decode_leniently::<Spec>("spec", json);
        let fields: Vec<_> = misfits.iter().map(|misfit| misfit.field.to_string()).collect();
        assert_eq!(
            fields,
            ["spec.inner.mode", "spec.name", "spec.sizes[0]", "spec.sizes[2]", "spec.sizes[3]"]
        );
        let inner = Some(Box::new(Spec { name: "kept".into(), ..Spec::default() }));
        assert_eq!(value, Some(Spec { inner, ..Spec::default() }));
    }

    #[test]
    fn null_fields_count_as_absent() {
        assert_eq!(decode("spec", r#"{"name":null,"sizes":null}"#), Ok(Spec::default()));
    }

    #[test]
    fn errors_name_the_field_and_not_the_value() {
        for (json, expected) in [
            (r#"{"name":4.12}"#, "spec.name: must be a string; put the value in quotes"),
            (r#"{"sizes":[1,-1]}"#, "spec.sizes[1]: must be a whole number, 0 or more"),
            (r#"{"sizes":"secret, expected x"}"#, "spec.sizes: must be a list, not a string"),
            (r#"{"mode":"secret"}"#, "spec.mode: must be On or Off"),
            (r#"{"inner":"secret"}"#, "spec.inner: must be an object, not a string"),
        ] {
            assert_eq!(decode::<Spec>("spec", json).unwrap_err().to_string(), expected);
        }
    }

    #[test]
    fn the_number_of_values_is_bounded() {
        let sizes = |count| format!(r#"{{"sizes":[{}0]}}"#, "0,".repeat(count));
        assert!(decode::<Spec>("spec", &sizes(MOST_VALUES - 2)).is_ok());
        let error = decode::<Spec>("spec", &sizes(MOST_VALUES)).unwrap_err();
        assert_eq!(error.to_string(), "spec: holds more than 100000 values; split the object");
    }

    #[test]
    fn brackets_in_strings_are_not_nesting() {
        assert!(!nests_deeper_than(2, r#"[["[[\"[[[\\"],[],{}]"#));
        assert!(nests_deeper_than(2, r#"["]]",[{}]]"#));
    }
}
