//! What a template prints, against the Go type that KubeBlocks decodes it into.

use serde_json::Value;

use super::yaml;
use crate::{
    kinds::provider::template::{Outline, PLACEHOLDER, Sketch, Template},
    policy::prelude::*,
};

rules! {
    /// A template does not render to the YAML that KubeBlocks expects.
    ///
    /// `csiDriverSecretTemplate` must give a flat mapping, and `storageClassTemplate` a `provisioner`. The
    /// fields of a StorageClass or a claim must have their usual types. This only warns where the output
    /// depends on parameters, or uses YAML that parsers read differently.
    TEMPLATE_OUTPUT = Deny "provider-template-output";

    /// The `provisioner` in `storageClassTemplate` is not `csiDriverName`.
    ///
    /// The provider is ready when `csiDriverName` is installed, but its volumes need the other driver. Make
    /// the two the same.
    PROVISIONER_MISMATCH = Warn "provider-provisioner-mismatch";
}

/// What a template is rendered into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Secret,
    StorageClass,
    Claim,
    Datasafed,
}

impl Target {
    pub fn field(self) -> &'static str {
        match self {
            Self::Secret => "spec.csiDriverSecretTemplate",
            Self::StorageClass => "spec.storageClassTemplate",
            Self::Claim => "spec.persistentVolumeClaimTemplate",
            Self::Datasafed => "spec.datasafedConfigTemplate",
        }
    }
}

/// Go's decoder takes null for any of these, and ignores the fields that it does not know.
enum Shape {
    /// A string. Numbers and booleans are converted.
    Scalar,
    Flag,
    List(&'static Shape),
    Map(&'static Shape),
    Struct(&'static [(&'static str, Shape)]),
}

const FLAT_MAP: Shape = Shape::Map(&Shape::Scalar);
const METADATA: Shape = Shape::Struct(&[("labels", FLAT_MAP), ("annotations", FLAT_MAP)]);
const STORAGE_CLASS: Shape = Shape::Struct(&[
    ("metadata", METADATA),
    ("provisioner", Shape::Scalar),
    ("parameters", FLAT_MAP),
    ("reclaimPolicy", Shape::Scalar),
    ("mountOptions", Shape::List(&Shape::Scalar)),
    ("allowVolumeExpansion", Shape::Flag),
    ("volumeBindingMode", Shape::Scalar),
    ("allowedTopologies", Shape::List(&Shape::Struct(&[]))),
]);
const CLAIM_SPEC: Shape = Shape::Struct(&[
    ("accessModes", Shape::List(&Shape::Scalar)),
    ("selector", Shape::Struct(&[])),
    ("resources", Shape::Struct(&[])),
    ("storageClassName", Shape::Scalar),
    ("volumeMode", Shape::Scalar),
    ("volumeName", Shape::Scalar),
]);
const CLAIM: Shape = Shape::Struct(&[("metadata", METADATA), ("spec", CLAIM_SPEC)]);

struct Fault {
    message: Message,
    /// KubeBlocks fails on this text, if it is the output.
    is_certain: bool,
}

pub fn check(template: &Template<'_>, target: Target, driver: &str, findings: &mut Findings) {
    let shape = match target {
        Target::Secret => &FLAT_MAP,
        Target::StorageClass => &STORAGE_CLASS,
        Target::Claim => &CLAIM,
        Target::Datasafed => return,
    };
    let (sketches, is_exact) = match template.outline() {
        Outline::Exact(sketch) => (vec![sketch], true),
        Outline::Approximate(sketches) => (sketches, false),
        Outline::Unknown => return,
    };
    let documents: Result<Option<Vec<_>>, _> = sketches.iter().map(|sketch| read(sketch, shape)).collect();
    let fault = match documents {
        Err(fault) => Some(fault),
        Ok(None) => None,
        Ok(Some(documents)) => {
            if target == Target::StorageClass {
                check_provisioner(&documents, driver, findings);
            }
            omission(&documents, target)
        }
    };
    if let Some(Fault { message, is_certain }) = fault {
        let denies = is_exact && is_certain && sketches.iter().all(|sketch| yaml::is_portable(&sketch.text));
        let severity = if denies { Severity::Deny } else { Severity::Warn };
        findings.add_as(severity, &TEMPLATE_OUTPUT, target.field(), message);
    }
}

/// `None` where we cannot tell what Go would read.
fn read(sketch: &Sketch, shape: &Shape) -> Result<Option<Value>, Fault> {
    match yaml::parse(&sketch.text) {
        Ok(document) => match shape.misfit(&document, None) {
            Some(message) => Err(Fault { message, is_certain: true }),
            None => Ok(Some(document)),
        },
        Err(yaml::Error::Unreadable) => Ok(None),
        Err(yaml::Error::Syntax { line, is_certain }) => {
            let line = sketch.template_line(line);
            let message = fix("the output is not valid YAML", "check the indentation and quotes")
                .on_line(line as usize);
            Err(Fault { message, is_certain })
        }
    }
}

/// The field that matters most, if no sketch has it.
fn omission(documents: &[Value], target: Target) -> Option<Fault> {
    let (name, message, is_certain) = match target {
        Target::StorageClass => {
            ("provisioner", fix("has no provisioner", "set it to the CSI driver's name"), true)
        }
        Target::Claim => ("spec", fix("has no spec", "put the claim's fields under `spec:`"), false),
        Target::Secret | Target::Datasafed => return None,
    };
    let may_have_it = |document: &Value| {
        let mut keys = document.as_object().into_iter().flat_map(|fields| fields.keys());
        is_printed(document)
            || keys.any(|key| key.contains(PLACEHOLDER))
            || fields(document, name).any(|value| !is_certain || !(value.is_null() || value == ""))
    };
    (!documents.iter().any(may_have_it)).then(|| Fault { message: message.after("the output "), is_certain })
}

fn check_provisioner(classes: &[Value], driver: &str, findings: &mut Findings) {
    let provisioners = || classes.iter().flat_map(|class| fields(class, "provisioner"));
    if !driver.is_empty()
        && !provisioners().any(|provisioner| provisioner == driver || is_printed(provisioner))
        && let Some(other) = provisioners().filter_map(Value::as_str).find(|name| !name.is_empty())
    {
        let message =
            fix(format!("the provisioner {} is not csiDriverName", quote(other)), "make them the same");
        findings.add(&PROVISIONER_MISMATCH, Target::StorageClass.field(), message);
    }
}

impl Shape {
    /// Describes the first part of `value` that does not decode. `key` is the nearest one above it.
    fn misfit(&self, value: &Value, key: Option<&str>) -> Option<Message> {
        let expected = match (self, value) {
            _ if value.is_null() || is_printed(value) => return None,
            (Self::Scalar, Value::String(_) | Value::Number(_))
            | (Self::Scalar | Self::Flag, Value::Bool(_)) => {
                return None;
            }
            (Self::List(shape), Value::Array(entries)) => {
                return entries.iter().find_map(|entry| shape.misfit(entry, key));
            }
            (Self::Map(shape), Value::Object(entries)) => {
                return entries.iter().find_map(|(key, entry)| shape.misfit(entry, Some(key)));
            }
            (Self::Struct(known), Value::Object(_)) => {
                return known.iter().find_map(|(name, shape)| {
                    fields(value, name).find_map(|field| shape.misfit(field, Some(name)))
                });
            }
            (Self::Scalar, _) => fix("a single value", "flatten it, or put it in quotes"),
            (Self::Flag, _) => fix("a boolean", "write true or false, without quotes"),
            (Self::List(_), _) => fix("a list", "write it as [a, b]"),
            (Self::Map(_) | Self::Struct(_), _) => fix("a mapping", "write one `key: value` a line"),
        };
        Some(match key {
            Some(key) => expected.after(format!("under {} the output must have ", quote(key))),
            None => expected.after("the output must be "),
        })
    }
}

/// Go matches a struct's fields in any letter case.
fn fields<'a>(object: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> {
    let entries = object.as_object().into_iter().flatten();
    entries.filter(move |(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

/// Whether an action prints some of `value`, which may then be anything.
fn is_printed(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains(PLACEHOLDER))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::tests::{findings, messages};

    /// Each row is a template and the severity of its one finding, or "" for none.
    fn assert_outputs(field: &str, rows: &[(&str, &str)]) {
        for (text, severity) in rows {
            let finding = format!("{severity} provider-template-output spec.{field}");
            let expected = if severity.is_empty() { "" } else { &finding };
            assert_eq!(findings(json!({field: text})), expected, "{text}");
        }
    }

    #[test]
    fn the_secret_is_a_flat_mapping() {
        assert_outputs(
            "csiDriverSecretTemplate",
            &[
                ("port: 80\ntls: yes\nempty:\n7: 1.5", ""),
                ("# nothing", ""),
                ("a: [1]\na: last wins", ""),
                ("a: b\n---\n- ignored", ""),
                ("{{ .Parameters | toJson }}", ""),
                ("key=value", "deny"),
                ("- a", "deny"),
                ("kind: Secret\nstringData:\n  a: b", "deny"),
                ("stringData:\n  a: {{ .Parameters.a }}", "warn"),
                ("a: [unclosed", "deny"),
                ("a: 'unclosed", "deny"),
                ("a: b: c", "deny"),
                ("a: {{ .Parameters.a }}: c", "warn"),
            ],
        );
    }

    #[test]
    fn what_go_may_read_otherwise_is_not_denied() {
        assert_outputs(
            "csiDriverSecretTemplate",
            &[("  a: b\nc: d", ""), ("a:\n|\n  b", "warn"), ("a: [b]\n<<: {a: c}", "warn")],
        );
    }

    #[test]
    fn the_storage_class_has_a_provisioner_and_typed_fields() {
        assert_outputs(
            "storageClassTemplate",
            &[
                ("Provisioner: a\nunknown: [1]\nallowVolumeExpansion: on\nparameters: {size: 1}", ""),
                ("provisioner: {{ .Parameters.a }}\nmountOptions: {{ list 1 | toJson }}", ""),
                ("{{ if .Parameters.a }}provisioner: a{{ end }}", ""),
                ("{{ .Parameters.key }}: a", ""),
                (r#"{{ define "sc" }}provisioner: a{{ end }}"#, ""),
                ("parameters: {}", "deny"),
                ("provisioner: ''", "deny"),
                ("\n", "deny"),
                ("parameters:\n  a: {{ .Parameters.a }}", "warn"),
                ("provisioner: a\nmountOptions: ro", "deny"),
                ("provisioner: a\nallowVolumeExpansion: 'true'", "deny"),
                ("provisioner: a\nparameters: [a]", "deny"),
            ],
        );
    }

    #[test]
    fn the_claim_keeps_its_fields_under_spec() {
        assert_outputs(
            "persistentVolumeClaimTemplate",
            &[
                ("spec:\n  accessModes: [ReadWriteMany]", ""),
                ("spec:\n  accessModes: ReadWriteMany", "deny"),
                ("spec: [a]", "deny"),
                ("accessModes: [ReadWriteMany]", "warn"),
            ],
        );
    }

    #[test]
    fn a_yaml_error_gives_the_line_of_the_template() {
        let template = "{{- $a := 1 -}}\n{{- /* two */ -}}\na: b\nc: d: e\n";
        assert_eq!(
            messages(json!({"csiDriverSecretTemplate": template})),
            ["line 4: the output is not valid YAML; check the indentation and quotes"]
        );
    }

    #[test]
    fn the_provisioner_is_the_driver() {
        for (driver, provisioner, expected) in [
            ("a", "a", ""),
            ("", "b", ""),
            ("a", "{{ .Parameters.a }}", ""),
            ("a", "{{ if .Parameters.b }}b{{ else }}a{{ end }}", ""),
            ("a", "b", "warn provider-provisioner-mismatch spec.storageClassTemplate"),
        ] {
            let class = format!("provisioner: {provisioner}");
            assert_eq!(findings(json!({"csiDriverName": driver, "storageClassTemplate": class})), expected);
        }
    }
}
