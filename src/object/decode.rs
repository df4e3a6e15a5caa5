//! Raw JSON to types, with errors that name the field and never repeat its value.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{FieldPath, Segment};
use crate::text;

/// Typed values take far more memory than their text, so their number is bounded too.
const MOST_VALUES: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct Undecodable {
    pub field: FieldPath,
    pub cause: String,
}

/// Decodes `json`, the value at the path `root`. A null field counts as absent.
pub fn decode<T: DeserializeOwned>(root: &str, json: &str) -> Result<T, Undecodable> {
    let at_root = |cause| Undecodable { field: root.into(), cause };
    if json.len() > MOST_VALUES && structure(json).filter(is_value_start).count() > MOST_VALUES {
        return Err(at_root(format!("holds more than {MOST_VALUES} values; split the object")));
    }
    if let Ok(decoded) = serde_json::from_str(json) {
        return Ok(decoded);
    }
    let mut value = serde_json::from_str(json).map_err(|error| at_root(explain(&error)))?;
    drop_nulls(&mut value);
    serde_path_to_error::deserialize(value).map_err(|error| {
        let mut undecodable = at_root(explain(error.inner()));
        undecodable.field.0.extend(error.path().iter().filter_map(|segment| match segment {
            serde_path_to_error::Segment::Seq { index } => Some(Segment::Index(*index)),
            serde_path_to_error::Segment::Map { key } => Some(Segment::Name(key.clone())),
            _ => None,
        }));
        undecodable
    })
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(entries) => entries.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// Rewords serde's error for someone who writes YAML, leaving out the value.
pub fn explain(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let message =
        message.rsplit_once(" at line ").filter(|_| error.line() > 0).map_or(&*message, |(cause, _)| cause);
    let Some((found, expected)) = message.rsplit_once(", expected ") else {
        return text::mask(&text::shorten(message, 200));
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
            "must be a string; put the value in quotes".to_owned()
        }
        Some("string") => format!("must be {expected}, not a string"),
        Some("sequence") => format!("must be {expected}, not a list"),
        Some("map") => format!("must be {expected}, not an object"),
        _ => format!("must be {expected}"),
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
