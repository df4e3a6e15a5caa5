//! The parameter schema on its own: whether KubeBlocks can decode it, and whether it adds up.

use serde_json::{Map, Value, value::RawValue};

use super::suggest;
use crate::{
    object::{explain, nests_deeper_than},
    policy::prelude::*,
};

rules! {
    /// A keyword in the parameter schema has a value of the wrong type.
    ///
    /// Examples are a string for `required`, or a list for `properties`. The CRD stores any object there, but
    /// KubeBlocks then cannot decode the provider.
    SCHEMA_SHAPE = Deny "provider-schema-shape";

    /// The parameter schema names a type that does not exist.
    ///
    /// The types are `string`, `integer`, `number`, `boolean`, `array` and `object`. KubeBlocks' controller ignores
    /// the type, but the parameter is then checked by nothing.
    SCHEMA_TYPE = Warn "provider-schema-type";

    /// A parameter's `default` is not of its `type`, or not in its `enum`.
    ///
    /// KubeBlocks passes it to the templates all the same. Correct the default, or the `type` or `enum`.
    SCHEMA_DEFAULT = Warn "provider-schema-default";
}

pub const ROOT: Path<'static> = Path::new("spec.parametersSchema.openAPIV3Schema");
/// As deep as serde_json goes. This also bounds the recursion here.
const DEEPEST: usize = 127;
const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "array", "object", "null"];

/// What a keyword must hold to decode as Kubernetes' `JSONSchemaProps`.
#[derive(Clone, Copy)]
enum Shape {
    Text,
    Flag,
    Number,
    Count,
    Object,
    List,
    Names,
    Schema,
    SchemaOrFlag,
    Schemas,
    SchemasByName,
}

impl Shape {
    /// `None` where anything decodes.
    fn of(keyword: &str, value: &Value) -> Option<Self> {
        Some(match keyword {
            "type" | "format" | "title" | "description" | "pattern" | "id" | "$schema" | "$ref" => Self::Text,
            "x-kubernetes-list-type" | "x-kubernetes-map-type" => Self::Text,
            "nullable" | "uniqueItems" | "exclusiveMinimum" | "exclusiveMaximum" => Self::Flag,
            "x-kubernetes-preserve-unknown-fields" | "x-kubernetes-embedded-resource" => Self::Flag,
            "x-kubernetes-int-or-string" => Self::Flag,
            "minimum" | "maximum" | "multipleOf" => Self::Number,
            "minLength" | "maxLength" | "minItems" | "maxItems" => Self::Count,
            "minProperties" | "maxProperties" => Self::Count,
            "externalDocs" | "dependencies" => Self::Object,
            "enum" | "x-kubernetes-validations" => Self::List,
            "required" | "x-kubernetes-list-map-keys" => Self::Names,
            "items" if value.is_object() => Self::Schema,
            "items" if value.is_array() => Self::Schemas,
            "not" => Self::Schema,
            "additionalProperties" | "additionalItems" => Self::SchemaOrFlag,
            "allOf" | "anyOf" | "oneOf" => Self::Schemas,
            "properties" | "patternProperties" | "definitions" => Self::SchemasByName,
            _ => return None,
        })
    }

    fn expectation(self) -> Message {
        match self {
            Self::Text => fix("a string", "write one value, in quotes"),
            Self::Flag => fix("a boolean", "write true or false, without quotes"),
            Self::Number => fix("a number", "write one without quotes"),
            Self::Count => fix("a whole number", "write one without quotes"),
            Self::Object => fix("an object", "write its fields as `key: value`"),
            Self::List | Self::Names => fix("a list", "write it as [a, b]"),
            Self::Schema => fix("a schema", "write an object, such as {type: string}"),
            Self::SchemaOrFlag => fix("a schema or a boolean", "write true, false or an object"),
            Self::Schemas => fix("a list of schemas", "write it as [{type: string}]"),
            Self::SchemasByName => fix("an object of schemas", "write it as {bucket: {type: string}}"),
        }
    }
}

/// Reports the schema's faults, and returns it unless it cannot be read at all.
pub fn read(raw: &RawValue, findings: &mut Findings) -> Option<Value> {
    let schema = match nests_deeper_than(DEEPEST, raw.get()) {
        true => Err(fix("is nested too deeply to be read", "flatten it")),
        false => serde_json::from_str(raw.get()).map_err(|error| explain(&error)),
    };
    let schema = schema.map_err(|cause| findings.add(&SCHEMA_SHAPE, ROOT, cause)).ok()?;
    check(Shape::Schema, &schema, ROOT, findings);
    Some(schema)
}

fn check<'a>(shape: Shape, value: &'a Value, path: Path<'a>, findings: &mut Findings) {
    match (shape, value) {
        (_, Value::Null)
        | (Shape::Text, Value::String(_))
        | (Shape::Flag | Shape::SchemaOrFlag, Value::Bool(_))
        | (Shape::Number, Value::Number(_))
        | (Shape::Object, Value::Object(_))
        | (Shape::List, Value::Array(_)) => {}
        (Shape::Count, number) if is_whole(number) => {}
        (Shape::Schema | Shape::SchemaOrFlag, Value::Object(schema)) => check_schema(schema, path, findings),
        (Shape::Names, Value::Array(names)) => {
            path.entries(names).for_each(|(path, name)| check(Shape::Text, name, path, findings));
        }
        (Shape::Schemas, Value::Array(schemas)) => {
            path.entries(schemas).for_each(|(path, schema)| check(Shape::Schema, schema, path, findings));
        }
        (Shape::SchemasByName, Value::Object(schemas)) => {
            schemas.iter().for_each(|(name, schema)| check(Shape::Schema, schema, path.key(name), findings));
        }
        _ => findings.add(&SCHEMA_SHAPE, path, shape.expectation().after("must be ")),
    }
}

fn check_schema<'a>(schema: &'a Map<String, Value>, path: Path<'a>, findings: &mut Findings) {
    for (keyword, value) in schema {
        if let Some(shape) = Shape::of(keyword, value) {
            check(shape, value, path.key(keyword), findings);
        }
    }
    let kind = schema.get("type").and_then(Value::as_str).unwrap_or_default();
    if !kind.is_empty() && !TYPES.contains(&kind) {
        let advice = suggest(kind, TYPES, "use string, integer, number, boolean, array or object");
        findings.add(&SCHEMA_TYPE, path.field("type"), fix(format!("{} is not a type", quote(kind)), advice));
    }

    // A default may be a credential, so no message repeats it.
    let Some(default) = schema.get("default").filter(|default| !default.is_null()) else { return };
    let choices = schema.get("enum").and_then(Value::as_array).filter(|choices| !choices.is_empty());
    if contradicts(kind, default) {
        let message = fix(format!("is not of the type {kind}"), "correct either");
        findings.add_withholding(&SCHEMA_DEFAULT, path.field("default"), message);
    } else if choices.is_some_and(|choices| !choices.contains(default)) {
        let message = fix("is not in enum", "add it, or pick one that is");
        findings.add_withholding(&SCHEMA_DEFAULT, path.field("default"), message);
    }
}

fn contradicts(kind: &str, value: &Value) -> bool {
    match kind {
        "string" => !value.is_string(),
        "integer" => !is_whole(value),
        "number" => !value.is_number(),
        "boolean" => !value.is_boolean(),
        "array" => !value.is_array(),
        "object" => !value.is_object(),
        _ => false,
    }
}

/// The API server stores `1.0` as `1`.
fn is_whole(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number.fract() == 0.0)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{super::tests::findings, DEEPEST};

    /// The findings, with paths from the schema's root.
    fn of(schema: Value) -> String {
        findings(json!({"parametersSchema": {"openAPIV3Schema": schema}}))
            .replace("spec.parametersSchema.openAPIV3Schema", "")
    }

    #[test]
    fn keywords_need_the_shape_that_go_decodes() {
        for (good, bad, field) in [
            (json!({"required": ["a", null]}), json!({"required": "a"}), ".required"),
            (json!({"required": []}), json!({"required": ["a", 1]}), ".required[1]"),
            (json!({"properties": {}}), json!({"properties": []}), ".properties"),
            (json!({"properties": {"a": {}}}), json!({"properties": {"a": "string"}}), ".properties.a"),
            (json!({"type": ""}), json!({"type": ["string"]}), ".type"),
            (json!({"enum": [1, "a"]}), json!({"enum": "a"}), ".enum"),
            (json!({"maxLength": 1.0}), json!({"maxLength": 1.5}), ".maxLength"),
            (json!({"minimum": 1.5}), json!({"minimum": "1"}), ".minimum"),
            (json!({"exclusiveMinimum": true}), json!({"exclusiveMinimum": 1}), ".exclusiveMinimum"),
            (
                json!({"additionalProperties": false}),
                json!({"additionalProperties": 1}),
                ".additionalProperties",
            ),
            (json!({"items": "ignored"}), json!({"items": [{"title": 1}]}), ".items[0].title"),
            (json!({"unknown": 1}), json!({"anyOf": [{"not": true}]}), ".anyOf[0].not"),
            (json!({}), json!("object"), ""),
        ] {
            assert_eq!(of(good.clone()), "", "{good}");
            assert_eq!(of(bad), format!("deny provider-schema-shape {field}"));
        }
    }

    #[test]
    fn types_exist_and_defaults_fit_them() {
        let contradiction = "warn provider-schema-default .properties.a.default";
        for (property, expected) in [
            (json!({"type": "str", "default": 1}), "warn provider-schema-type .properties.a.type"),
            (json!({"items": {"type": "Integer"}}), "warn provider-schema-type .properties.a.items.type"),
            (json!({"type": "number", "default": 1, "enum": [1, 2]}), ""),
            (json!({"type": "integer", "default": 1.5}), contradiction),
            (json!({"type": "boolean", "default": "false"}), contradiction),
            (json!({"type": "string", "default": "c", "enum": ["a", "b"]}), contradiction),
        ] {
            assert_eq!(of(json!({"properties": {"a": property}})), expected, "{property}");
        }
    }

    #[test]
    fn depth_is_bounded() {
        let nested = |depth| (1..depth).fold(json!({}), |inner, _| json!({"not": inner}));
        assert_eq!([of(nested(DEEPEST)), of(nested(DEEPEST + 1))], ["", "deny provider-schema-shape "]);
    }
}
