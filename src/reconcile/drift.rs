//! Whether an object still holds what we applied.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::object::Stored;

/// A digest of where `object` departs from `manifest`, or `None` if it nowhere does.
///
/// Fields that the manifest does not name are not drift. Some drift outlasts an apply, since the
/// API server respells values and others add list entries; the digest lets the runner recognise
/// that and leave it be.
pub fn drift(manifest: &Value, object: &Stored) -> Option<u64> {
    let mut differences = Vec::new();
    for (name, wanted) in manifest.as_object().into_iter().flatten() {
        let found = match name.as_str() {
            "apiVersion" | "kind" => continue,
            "metadata" => metadata(object, wanted),
            _ => object.field(name).unwrap_or_default(),
        };
        compare(wanted, &found, &mut differences);
    }
    let mut digest = DefaultHasher::new();
    differences.hash(&mut digest);
    (!differences.is_empty()).then(|| digest.finish())
}

fn metadata(object: &Stored, wanted: &Value) -> Value {
    let meta = &object.meta;
    let wanted_owners = || wanted.get("ownerReferences").and_then(Value::as_array).into_iter().flatten();
    let is_wanted =
        |uid: &str| wanted_owners().any(|owner| owner.get("uid").is_some_and(|other| other == uid));
    json!({
        "name": meta.name,
        "namespace": meta.namespace,
        "labels": meta.labels,
        "annotations": meta.annotations,
        "ownerReferences": meta.owner_references.iter().filter(|owner| is_wanted(&owner.uid)).collect::<Vec<_>>(),
    })
}

fn compare(wanted: &Value, found: &Value, differences: &mut Vec<(Value, Value)>) {
    match (wanted, found) {
        (Value::Object(wanted), Value::Object(found)) => {
            for (name, wanted) in wanted {
                compare(wanted, found.get(name).unwrap_or(&Value::Null), differences);
            }
        }
        (Value::Array(wanted), Value::Array(found)) if wanted.len() == found.len() => {
            wanted.iter().zip(found).for_each(|(wanted, found)| compare(wanted, found, differences));
        }
        (Value::Array(wanted), Value::Null) if wanted.is_empty() => {}
        _ if wanted == found => {}
        _ => differences.push((wanted.clone(), found.clone())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::stored;

    fn drift_of(spec: Value) -> Option<u64> {
        let manifest = json!({
            "kind": "Thing",
            "metadata": {"name": "a", "ownerReferences": [{"uid": "1"}]},
            "spec": {"on": false, "ports": [{"port": 1}], "none": []},
        });
        let owner = |uid| json!({"apiVersion": "v1", "kind": "K", "name": "n", "uid": uid});
        let metadata =
            json!({"name": "a", "labels": {"x": "y"}, "ownerReferences": [owner("0"), owner("1")]});
        drift(&manifest, &stored(json!({"metadata": metadata, "spec": spec})))
    }

    #[test]
    fn what_others_add_is_not_drift() {
        assert_eq!(
            drift_of(json!({"on": false, "ports": [{"port": 1, "protocol": "TCP"}], "more": 1})),
            None
        );
    }

    #[test]
    fn each_edit_is_a_drift_of_its_own() {
        let drifts = [
            json!({"ports": [{"port": 1}]}),
            json!({"on": true, "ports": [{"port": 1}]}),
            json!({"on": false, "ports": [{"port": 2}]}),
            json!({"on": false, "ports": [{"port": 1}, {"port": 2}]}),
        ];
        let digests: std::collections::HashSet<_> = drifts.into_iter().filter_map(drift_of).collect();
        assert_eq!(digests.len(), 4);
    }
}
