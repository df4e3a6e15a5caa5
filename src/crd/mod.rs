//! Stowgate's own CRDs, generated from the types that read them.

mod install;
mod schema;

pub use install::{Installed, install};
pub use schema::{any_json, borrowed, describe_fields, schema_of};
use serde_json::{Value, json};

use crate::{
    cluster::MARK,
    object::{Condition, Resource},
};

pub struct Crd {
    pub resource: &'static Resource,
    pub description: &'static str,
    pub short_names: &'static [&'static str],
    pub categories: &'static [&'static str],
    pub spec: fn() -> Value,
    pub spec_is_required: bool,
    /// The kind's own fields, besides `conditions` and `observedGeneration`.
    pub status: Option<fn() -> Value>,
    /// What `kubectl get` shows before the age.
    pub columns: &'static [Column],
}

pub struct Column {
    pub name: &'static str,
    pub kind: &'static str,
    pub path: &'static str,
}

impl Column {
    pub const READY: Self = Self::text("Ready", r#".status.conditions[?(@.type=="Ready")].status"#);
    pub const REASON: Self = Self::text("Reason", r#".status.conditions[?(@.type=="Ready")].reason"#);
    const AGE: Self = Self { name: "Age", kind: "date", path: ".metadata.creationTimestamp" };

    pub const fn text(name: &'static str, path: &'static str) -> Self {
        Self { name, kind: "string", path }
    }
}

impl Crd {
    pub fn manifest(&self) -> Value {
        let resource = self.resource;
        let columns = self.columns.iter().chain([&Column::AGE]);
        let columns =
            columns.map(|column| json!({"name": column.name, "type": column.kind, "jsonPath": column.path}));
        let mut manifest = json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": resource.to_string()},
            "spec": {
                "group": resource.group,
                "scope": if resource.namespaced { "Namespaced" } else { "Cluster" },
                "names": {
                    "kind": resource.kind,
                    "listKind": format!("{}List", resource.kind),
                    "plural": resource.plural,
                    "singular": resource.kind.to_lowercase(),
                },
                "versions": [{
                    "name": resource.version,
                    "served": true,
                    "storage": true,
                    "subresources": {"status": {}},
                    "additionalPrinterColumns": columns.collect::<Vec<_>>(),
                    "schema": {"openAPIV3Schema": self.schema()},
                }],
            },
        });
        for (field, names) in [("shortNames", self.short_names), ("categories", self.categories)] {
            json_patch::merge(
                &mut manifest,
                &json!({"spec": {"names": {field: (!names.is_empty()).then_some(names)}}}),
            );
        }
        manifest
    }

    pub fn schema(&self) -> Value {
        let mut status = self.status.map_or_else(|| json!({"type": "object"}), |status| status());
        let common = json!({
            "observedGeneration": {
                "description": "The generation that this status speaks of.",
                "type": "integer",
                "format": "int64",
            },
            "conditions": {
                "description": "Whether the object is ready, and what stands in the way.",
                "type": "array",
                "items": schema_of::<Condition>(),
                "x-kubernetes-list-type": "map",
                "x-kubernetes-list-map-keys": ["type"],
            },
        });
        json_patch::merge(
            &mut status,
            &json!({"description": "What Stowgate last saw.", "properties": common}),
        );
        let mut spec = (self.spec)();
        json_patch::merge(&mut spec, &json!({"description": "What you ask for."}));
        let mut schema = json!({
            "title": MARK,
            "description": self.description,
            "type": "object",
            "properties": {
                "apiVersion": {"description": "The group and version of this schema.", "type": "string"},
                "kind": {"description": "The name of this type.", "type": "string"},
                // The API server describes it itself, and refuses any other word.
                "metadata": {"type": "object"},
                "spec": spec,
                "status": status,
            },
        });
        json_patch::merge(&mut schema, &json!({"required": self.spec_is_required.then_some(["spec"])}));
        schema
    }
}
