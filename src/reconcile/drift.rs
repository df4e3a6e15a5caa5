//! Whether an object still holds what we applied.

use std::hash::{DefaultHasher, Hash, Hasher};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use serde_json::{json, value::RawValue};

use crate::object::{Meta, Stored, raw};

/// A digest of where `object` departs from `manifest`, or `None` if it nowhere does.
///
/// Fields that the manifest does not name are not drift. Some drift outlasts an apply, since the
/// API server respells values and others add list entries; the digest lets the runner recognise
/// that and leave it be.
pub fn drift(manifest: &RawValue, object: &Stored) -> Option<u64> {
    let mut differences = None;
    for (name, wanted) in raw::fields(manifest).into_iter().flatten() {
        match name.as_str() {
            "apiVersion" | "kind" => {}
            "metadata" => compare(wanted, &metadata(&object.meta, wanted), &mut differences),
            _ => compare(wanted, object.raw(&name).unwrap_or(RawValue::NULL), &mut differences),
        }
    }
    differences.as_ref().map(DefaultHasher::finish)
}

fn metadata(meta: &Meta, wanted: &RawValue) -> Box<RawValue> {
    let wanted: Meta = serde_json::from_str(wanted.get()).unwrap_or_default();
    let is_wanted =
        |owner: &&OwnerReference| wanted.owner_references.iter().any(|other| other.uid == owner.uid);
    raw::of(&json!({
        "name": meta.name,
        "namespace": meta.namespace,
        "labels": meta.labels,
        "annotations": meta.annotations,
        "ownerReferences": Vec::from_iter(meta.owner_references.iter().filter(is_wanted)),
    }))
}

fn compare(wanted: &RawValue, found: &RawValue, differences: &mut Option<DefaultHasher>) {
    if wanted.get() == found.get() || (wanted.get() == "[]" && raw::is_null(found)) {
        return;
    }
    let text = |raw: &RawValue| serde_json::from_str::<String>(raw.get()).ok();
    if let Some((wanted, found)) = raw::fields(wanted).zip(raw::fields(found)) {
        for (name, wanted) in wanted {
            compare(wanted, found.get(&name).unwrap_or(&RawValue::NULL), differences);
        }
    } else if let Some((wanted, found)) = raw::entries(wanted).zip(raw::entries(found))
        && wanted.len() == found.len()
    {
        wanted.into_iter().zip(found).for_each(|(wanted, found)| compare(wanted, found, differences));
    } else if text(wanted).is_none_or(|wanted| text(found) != Some(wanted)) {
        // Go escapes more characters than we do, so strings are compared by what they mean.
        (wanted.get(), found.get()).hash(differences.get_or_insert_default());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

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
        drift(&raw::of(&manifest), &stored(json!({"metadata": metadata, "spec": spec})))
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
