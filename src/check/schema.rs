//! The API server's part: types, required fields and unknown ones, by a CRD's structural schema.

use std::sync::LazyLock;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::{Map, Value, json};

use crate::{
    crd::{Crd, schema_of},
    object::{FieldPath, Resource, Segment},
    policy::{
        Findings, Root, Rule, Severity,
        general::{FIELD_REQUIRED, FIELD_TYPE, FIELD_UNKNOWN, FIELD_VALUE},
    },
    text::{self, Message, fix},
};

pub struct Schema {
    root: Value,
    /// It is the cluster's own, so nothing newer can excuse an unknown field.
    pub is_given: bool,
}

impl Schema {
    /// Of a whole object, but for its metadata and the status, which a write does not set. Without
    /// our CRD, only the top level is known.
    pub fn of(crd: Option<&Crd>, root: Root) -> Self {
        if root == Root::Object {
            return Self { root: json!({}), is_given: false };
        }
        Self::but_for_metadata(crd.map_or_else(|| json!({"properties": {"spec": {}}}), Crd::schema), false)
    }

    /// `None` unless `crd` defines `resource`.
    pub fn given(crd: &Value, resource: &Resource) -> Option<Self> {
        if crd.pointer("/spec/group")? != resource.group || crd.pointer("/spec/names/kind")? != resource.kind
        {
            return None;
        }
        let versions = crd.pointer("/spec/versions")?.as_array()?;
        let version = versions.iter().find(|version| version["name"] == resource.version)?;
        Some(Self::but_for_metadata(version.pointer("/schema/openAPIV3Schema")?.clone(), true))
    }

    fn but_for_metadata(mut schema: Value, is_given: bool) -> Self {
        if let Some(fields) = schema.get_mut("properties").and_then(Value::as_object_mut) {
            fields.extend(["apiVersion", "kind", "metadata", "status"].map(|name| (name.into(), json!({}))));
        }
        Self { root: schema, is_given }
    }

    pub fn faults(&self, object: &Value) -> Findings {
        Walk::over(object, &self.root, Vec::new(), self.is_given)
    }
}

pub fn metadata_faults(metadata: &Value) -> Findings {
    static METADATA: LazyLock<Value> = LazyLock::new(schema_of::<ObjectMeta>);
    Walk::over(metadata, &METADATA, vec![Part::Name("metadata")], false)
}

enum Part<'a> {
    Name(&'a str),
    Index(usize),
}

struct Walk<'a> {
    path: Vec<Part<'a>>,
    findings: Findings,
    is_strict: bool,
}

impl<'a> Walk<'a> {
    fn over(value: &'a Value, schema: &'a Value, path: Vec<Part<'a>>, is_strict: bool) -> Findings {
        let mut walk = Self { path, findings: Findings::default(), is_strict };
        walk.value(value, schema);
        walk.findings
    }

    fn value(&mut self, value: &'a Value, schema: &'a Value) {
        if let Some(message) = self.is_strict.then(|| out_of_bounds(value, schema)).flatten() {
            self.report(Severity::Deny, &FIELD_VALUE, message.into());
        }
        match (mismatch(value, schema), value) {
            (Some(message), _) => self.report(Severity::Deny, &FIELD_TYPE, message),
            (None, Value::Object(fields)) => self.object(fields, schema),
            (None, Value::Array(entries)) => {
                for (index, (entry, schema)) in
                    entries.iter().zip(schema.get("items").into_iter().cycle()).enumerate()
                {
                    self.within(Part::Index(index), |walk| walk.value(entry, schema));
                }
            }
            _ => {}
        }
    }

    fn object(&mut self, fields: &'a Map<String, Value>, schema: &'a Value) {
        let is_absent = |name: &str| fields.get(name).is_none_or(Value::is_null);
        let known = schema.get("properties").and_then(Value::as_object);
        let closed = known.filter(|_| !has_flag(schema, "x-kubernetes-preserve-unknown-fields"));
        let mut misspelt = Vec::new();
        // The API server prunes nulls.
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            let own = known.and_then(|known| known.get(name)).or_else(|| schema.get("additionalProperties"));
            self.within(Part::Name(name), |walk| match (own, closed) {
                (Some(schema), _) => walk.value(value, schema),
                (None, Some(known)) => {
                    let meant =
                        text::closest(name, known.keys().map(String::as_str).filter(|name| is_absent(name)));
                    walk.unknown(meant);
                    misspelt.extend(meant);
                }
                (None, None) => {}
            });
        }
        let required = schema.get("required").and_then(Value::as_array).into_iter().flatten();
        let is_defaulted = |name: &str| known.and_then(|known| known.get(name)?.get("default")).is_some();
        for name in required
            .filter_map(Value::as_str)
            .filter(|name| is_absent(name) && !misspelt.contains(name) && !is_defaulted(name))
        {
            self.within(Part::Name(name), |walk| {
                walk.report(Severity::Deny, &FIELD_REQUIRED, fix("is required", "add it"))
            });
        }
    }

    fn unknown(&mut self, meant: Option<&str>) {
        let (severity, advice) = match meant {
            Some(meant) => (Severity::Deny, format!("did you mean {meant}?")),
            None if self.is_strict => (Severity::Deny, "check its indentation, or remove it".into()),
            None => {
                (Severity::Warn, "check its indentation, or remove it unless the cluster's CRD has it".into())
            }
        };
        self.report(severity, &FIELD_UNKNOWN, fix("is not a known field", advice));
    }

    fn within(&mut self, step: Part<'a>, look: impl FnOnce(&mut Self)) {
        self.path.push(step);
        look(self);
        self.path.pop();
    }

    fn report(&mut self, severity: Severity, rule: &'static Rule, message: Message) {
        let segments = self.path.iter().map(|step| match *step {
            Part::Name(name) => Segment::Name(name.to_owned()),
            Part::Index(index) => Segment::Index(index),
        });
        self.findings.add_as(severity, rule, FieldPath(segments.collect()), message);
    }
}

fn out_of_bounds(value: &Value, schema: &Value) -> Option<String> {
    let (measure, [least, most], unit) = match value {
        Value::Number(number) => (number.as_f64()?, ["minimum", "maximum"], ""),
        Value::String(text) => (text.chars().count() as f64, ["minLength", "maxLength"], " characters long"),
        Value::Array(entries) => (entries.len() as f64, ["minItems", "maxItems"], " entries long"),
        _ => return None,
    };
    let bound = |keyword| schema.get(keyword).and_then(Value::as_f64);
    let too_small =
        bound(least).filter(|least| measure < *least).map(|least| format!("must be at least {least}{unit}"));
    let too_large =
        || bound(most).filter(|most| measure > *most).map(|most| format!("must be at most {most}{unit}"));
    let unmatched = || {
        let (text, pattern) = (value.as_str()?, schema.get("pattern")?.as_str()?);
        (!regex::Regex::new(pattern).ok()?.is_match(text))
            .then(|| format!("must match {}", text::shorten(pattern, 150)))
    };
    too_small.or_else(too_large).or_else(unmatched)
}

fn has_flag(schema: &Value, keyword: &str) -> bool {
    schema.get(keyword).is_some_and(|flag| flag == true)
}

fn mismatch(value: &Value, schema: &Value) -> Option<Message> {
    let is_whole = value.is_i64() || value.is_u64();
    let (fits, expected) = match schema.get("type").and_then(Value::as_str) {
        Some("string") => (value.is_string(), "a string"),
        Some("integer") => (is_whole, "a whole number"),
        Some("number") => (value.is_number(), "a number"),
        Some("boolean") => (value.is_boolean(), "true or false"),
        Some("array") => (value.is_array(), "a list"),
        Some("object") => (value.is_object(), "an object"),
        _ if has_flag(schema, "x-kubernetes-int-or-string") => {
            (is_whole || value.is_string(), "a string or a whole number")
        }
        _ => return None,
    };
    if fits {
        let choices = schema.get("enum")?.as_array().filter(|choices| !choices.contains(value))?;
        return Some(format!("must be one of {}", text::list(choices)).into());
    }
    Some(text::mistyped(expected, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_modelled_in_full_has_unknown_fields() {
        let closed =
            json!({"type": "object", "required": ["size"], "properties": {"size": {"type": "integer"}}});
        let schema = Schema::but_for_metadata(
            json!({"properties": {
                "open": {"x-kubernetes-preserve-unknown-fields": true, "properties": {"pool": closed}},
                "pools": {"type": "array", "items": closed},
                "byName": {"type": "object", "additionalProperties": closed},
            }}),
            false,
        );
        let object = json!({
            "open": {"pol": 1, "pool": {"szie": 1}},
            "pools": [{"size": 1, "sizes": 2, "gone": null}, {"size": null}, null],
            "byName": {"any": {"size": "1"}},
        });
        let faults = schema.faults(&object);
        let faults = faults.iter().map(|f| format!("{} {} {}", f.severity.as_str(), f.rule.id, f.field));
        assert_eq!(
            faults.collect::<Vec<_>>(),
            [
                "deny field-type byName.any.size",
                "deny field-unknown open.pool.szie",
                "warn field-unknown pools[0].sizes",
                "deny field-required pools[1].size",
                "deny field-type pools[2]",
            ]
        );
    }
}
