//! Strategic merge patches and JSON patches. kustomize has no schema for a custom kind, so its lists are replaced.

use serde_json::{Value, json};

use super::target::{Target, api_of};
use crate::{
    check::render::{budget::Budget, origin::Certainty, tree::Object},
    object::{FieldPath, Segment},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    /// Only a JSON patch can rename, and the former name still counts.
    Usual,
    /// With the option `allowNameChange`.
    MayRename,
    /// Under `patchesJson6902`, kustomize forgets the former name.
    Forgetful,
}

/// Applies `patch` to the objects that `target`, or else the patch itself, names. Returns whether there were any.
pub fn apply<'a>(
    objects: &mut Vec<Object<'a>>,
    patch: &Object<'a>,
    target: Option<&Target>,
    naming: Naming,
    budget: &mut Budget,
) -> bool {
    let answers_to = |object: &Object<'_>, namespace: Option<&str>| {
        (object.kind(), api_of(object).0) == (patch.kind(), api_of(patch).0)
            && object.ids().any(|(name, own)| name == patch.name() && namespace.is_none_or(|it| it == own))
    };
    // A patch may leave the namespace out, or name the default one.
    let namespace = Some(patch.namespace());
    let namespace = namespace.filter(|_| objects.iter().any(|object| answers_to(object, namespace)));
    let is_target =
        |object: &Object<'_>| target.map_or(answers_to(object, namespace), |it| it.selects(object));
    budget.spend(16 * objects.len());
    if patch.text("/$patch") == "delete" {
        objects.retain(|object| !is_target(object));
        return true;
    }
    let mut is_applied = false;
    for object in objects.iter_mut().filter(|object| is_target(object)).take_while(|_| budget.spend_on(patch))
    {
        is_applied = true;
        if naming == Naming::MayRename || (naming == Naming::Usual && patch.value.is_array()) {
            object.remember_id();
        }
        if patch.value.is_array() {
            by_operations(object, patch);
            continue;
        }
        let kept = |pointer| object.value.pointer(pointer).cloned();
        let name =
            if naming == Naming::MayRename { Some(patch.name().into()) } else { kept("/metadata/name") };
        let metadata = json!({"name": name, "namespace": kept("/metadata/namespace")});
        let identity =
            json!({"apiVersion": kept("/apiVersion"), "kind": kept("/kind"), "metadata": metadata});
        let has_pods = api_of(object).0 == "apps";
        merge(&mut object.value, &patch.value, has_pods);
        json_patch::merge(&mut object.value, &identity);
        object.origin.cover_with(&patch.origin);
    }
    is_applied
}

/// What a patch says of an object that we do not have.
pub fn by_itself<'a>(patch: &Object<'a>) -> Option<Object<'a>> {
    let mut partial = Object { value: Value::Null, origin: patch.origin.clone() };
    merge(&mut partial.value, &patch.value, false);
    partial.origin.certainty = Certainty::Partial;
    patch.value.is_object().then_some(partial)
}

fn directive(value: &Value) -> Option<&str> {
    value.get("$patch")?.as_str()
}

/// In a workload, the lists that we read are merged by the names of their entries.
fn merge(base: &mut Value, changes: &Value, has_pods: bool) {
    match (base, changes) {
        (Value::Array(base), Value::Array(changes))
            if has_pods
                && base.len() * changes.len() < 1 << 16
                && base.iter().chain(changes).all(|it| it.get("name").is_some()) =>
        {
            let mut merged = Vec::new();
            for change in changes {
                let place = base.iter().position(|entry| entry.get("name") == change.get("name"));
                let mut entry = place.map(|place| base.remove(place)).unwrap_or_default();
                merge(&mut entry, change, has_pods);
                merged.extend((directive(change) != Some("delete")).then_some(entry));
            }
            base.splice(0..0, merged);
        }
        (base, Value::Array(changes)) => {
            *base = changes.iter().filter(|entry| directive(entry).is_none()).cloned().collect();
        }
        (base, Value::Object(fields)) => {
            if !base.is_object() || directive(changes) == Some("replace") {
                *base = json!({});
            }
            let Value::Object(base) = base else { return };
            for (name, change) in fields.iter().filter(|(name, _)| !name.starts_with('$')) {
                match change.is_null() || directive(change) == Some("delete") {
                    true => drop(base.remove(name)),
                    false => merge(base.entry(name).or_insert(Value::Null), change, has_pods),
                }
            }
        }
        (base, changes) => base.clone_from(changes),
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
        json_patch::merge(&mut as_addition, &json!({"op": "add"}));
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
