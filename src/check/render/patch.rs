//! kustomize's patches, as they work on kinds of which it has no schema: maps merge, and lists are replaced.

use serde_json::Value;

use super::{origin::Certainty, tree::Object};
use crate::{
    object::{FieldPath, Segment},
    syntax::selector::Selector,
};

/// Applies `patch` to the objects that `target`, or else the patch itself, names. A patch that
/// finds none is kept as a partial object, since its base may be out of our sight.
pub fn apply<'a>(objects: &mut Vec<Object<'a>>, patch: &Object<'a>, target: Option<&Value>) {
    let is_namesake = |object: &Object<'_>| (object.kind(), object.name()) == (patch.kind(), patch.name());
    let is_exact = |object: &Object<'_>| {
        is_namesake(object) && object.text("/metadata/namespace") == patch.text("/metadata/namespace")
    };
    // A patch may know its object by the namespace that it had before a kustomization changed that.
    let has_exact = objects.iter().any(is_exact);
    let is_target = |object: &Object<'_>| {
        target
            .map_or(if has_exact { is_exact(object) } else { is_namesake(object) }, |it| selects(it, object))
    };
    if patch.text("/$patch") == "delete" {
        return objects.retain(|object| !is_target(object));
    }
    let mut is_applied = false;
    for object in objects.iter_mut().filter(|object| is_target(object)) {
        is_applied = true;
        match &patch.value {
            Value::Array(_) => by_operations(object, patch),
            changes => {
                let identity = ["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"]
                    .map(|it| (it, object.value.pointer(it).cloned()));
                merge(&mut object.value, changes);
                for (pointer, kept) in identity {
                    object
                        .value
                        .pointer_mut(pointer)
                        .into_iter()
                        .for_each(|field| *field = kept.clone().unwrap_or_default());
                }
                object.origin.cover_with(&patch.origin);
            }
        }
    }
    if !is_applied && !patch.kind().is_empty() {
        let mut partial = Object { value: Value::Null, origin: patch.origin.clone() };
        merge(&mut partial.value, &patch.value);
        partial.origin.certainty = Certainty::Partial;
        objects.push(partial);
    }
}

pub fn selects(target: &Value, object: &Object<'_>) -> bool {
    let (group, version) =
        object.text("/apiVersion").rsplit_once('/').unwrap_or(("", object.text("/apiVersion")));
    let wanted = |key: &str| target.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
    let fields = [
        ("kind", object.kind()),
        ("group", group),
        ("version", version),
        ("name", object.name()),
        ("namespace", object.text("/metadata/namespace")),
    ];
    let matches = |pattern: &str, text: &str| {
        let is_pattern = pattern.contains(['*', '|', '[', '(', '+', '?', '^']);
        pattern == text
            || (is_pattern
                && regex::Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|it| it.is_match(text)))
    };
    let is_selected = |(key, map): (&str, &str)| {
        let value_of = |name: &str| object.value.pointer(map)?.get(name)?.as_str();
        wanted(key).is_none_or(|selector| {
            Selector::parse(selector).is_ok_and(|it| it.is_none_or(|it| it.matches(value_of)))
        })
    };
    fields.iter().all(|(key, text)| wanted(key).is_none_or(|pattern| matches(pattern, text)))
        && [("labelSelector", "/metadata/labels"), ("annotationSelector", "/metadata/annotations")]
            .into_iter()
            .all(is_selected)
}

fn merge(base: &mut Value, changes: &Value) {
    let directive = |value: &Value| value.get("$patch").and_then(Value::as_str).map(str::to_owned);
    let Value::Object(fields) = changes else {
        base.clone_from(changes);
        return base
            .as_array_mut()
            .into_iter()
            .for_each(|entries| entries.retain(|entry| directive(entry).is_none()));
    };
    if !base.is_object() || directive(changes).as_deref() == Some("replace") {
        *base = Value::Object(serde_json::Map::new());
    }
    let Value::Object(base) = base else { return };
    for (name, change) in fields.iter().filter(|(name, _)| !name.starts_with('$')) {
        match change.is_null() || directive(change).as_deref() == Some("delete") {
            true => drop(base.remove(name)),
            false => merge(base.entry(name).or_insert(Value::Null), change),
        }
    }
}

/// Where we cannot follow, we no longer know the whole.
fn by_operations<'a>(object: &mut Object<'a>, patch: &Object<'a>) {
    for (index, operation) in patch.value.as_array().into_iter().flatten().enumerate() {
        let mut apply = |operation: Value| {
            // A copy can double the object each time.
            let operation = serde_json::from_value(operation)
                .ok()
                .filter(|it| !matches!(it, json_patch::PatchOperation::Copy(_)));
            operation.is_some_and(|operation| json_patch::patch(&mut object.value, &[operation]).is_ok())
        };
        let mut as_addition = operation.clone();
        json_patch::merge(&mut as_addition, &serde_json::json!({"op": "add"}));
        // kustomize replaces a key that is not there.
        if !(apply(operation.clone()) || (operation["op"] == "replace" && apply(as_addition))) {
            object.origin.certainty = Certainty::Partial;
        } else if let Some(written) = patch.at(&[Segment::Index(index), Segment::Name("value".into())]) {
            let field = field_of(&object.value, operation["path"].as_str().unwrap_or_default());
            object.origin.cover_with(&written.origin.project(&[(field, FieldPath::default())]));
        }
    }
}

fn field_of(object: &Value, pointer: &str) -> FieldPath {
    let steps = pointer.split('/').skip(1).scan(Some(object), |value, step| {
        let (segment, child) = match value.and_then(Value::as_array) {
            Some(entries) => {
                let index = step.parse().unwrap_or(entries.len().saturating_sub(1));
                (Segment::Index(index), entries.get(index))
            }
            None => {
                let name = step.replace("~1", "/").replace("~0", "~");
                let child = value.and_then(|value| value.get(&name));
                (Segment::Name(name), child)
            }
        };
        *value = child;
        Some(segment)
    });
    FieldPath(steps.collect())
}
