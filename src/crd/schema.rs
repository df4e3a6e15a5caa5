//! From a Rust type to the structural schema that a CRD needs.

use schemars::{
    JsonSchema, Schema, SchemaGenerator,
    generate::SchemaSettings,
    json_schema,
    transform::{RecursiveTransform, Transform},
};
use serde_json::Value;

use crate::text;

pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    RecursiveTransform(make_structural).transform(&mut schema);
    schema.to_value()
}

/// For `#[schemars(schema_with)]`: a type of Kubernetes' own, with short descriptions in place of its long ones.
pub fn borrowed<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    let mut schema = generator.subschema_for::<T>();
    RecursiveTransform(|schema: &mut Schema| drop(schema.remove("description"))).transform(&mut schema);
    RecursiveTransform(describe_fields).transform(&mut schema);
    schema
}

/// For `#[schemars(transform)]`: a struct whose fields have the names and meanings of Kubernetes' own.
pub fn describe_fields(schema: &mut Schema) {
    let table = text::table(include_str!("descriptions.txt")).filter_map(|line| line.split_once(' '));
    for (name, description) in table {
        if let Some(Value::Object(field)) = schema.pointer_mut(&format!("/properties/{name}")) {
            field.insert("description".into(), description.into());
        }
    }
}

/// For `#[schemars(schema_with)]`: anything at all, stored as it is.
pub fn any_json(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"x-kubernetes-preserve-unknown-fields": true})
}

/// An `Option` becomes a field that may be absent but not null, so that the API server prunes
/// nulls as it does under upstream's CRDs. Serde's defaults stay out: the API server would write
/// them into every object.
fn make_structural(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    if let Some(Value::Array(choices)) = schema.remove("anyOf") {
        let some = choices.into_iter().find(|choice| choice.get("type").is_none_or(|kind| kind != "null"));
        for (keyword, value) in some.as_ref().and_then(Value::as_object).into_iter().flatten() {
            schema.entry(keyword).or_insert_with(|| value.clone());
        }
    }
    if let Some(Value::Array(kinds)) = schema.get("type") {
        let kind = kinds.iter().find(|kind| *kind != "null").cloned();
        schema.insert("type".into(), kind.unwrap_or_default());
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    schema.retain(|keyword, value| match keyword.as_str() {
        "title" | "default" => false,
        "format" => ["int32", "int64", "date-time"].iter().any(|known| value == known),
        _ => true,
    });
}
