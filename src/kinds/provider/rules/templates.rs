//! The four templates: whether they parse, and what they read.

use std::collections::HashSet;

use super::{
    output::{self, Target},
    parameters::Parameters,
    suggest,
};
use crate::{
    kinds::provider::{
        api::Spec,
        template::{self, ContextField, Error, FieldUse, Problem, Template},
    },
    policy::prelude::*,
    text,
};

rules! {
    /// A template does not parse.
    ///
    /// Templates are Go's `text/template` with the functions of Sprig 3.2.3. Helm's additions, such
    /// as `toYaml` and `required`, are not there. Every BackupRepo that needs the template fails.
    TEMPLATE_SYNTAX = Deny "provider-template-syntax";

    /// A template is too large or too deeply nested to be checked.
    ///
    /// Stowgate checks up to 256 KiB, and up to 100 levels of blocks and parentheses. The template may well
    /// be valid. Simplify it, or try it with a BackupRepo.
    TEMPLATE_UNCHECKED = Warn "provider-template-unchecked";

    /// A template reads a field that KubeBlocks does not pass to it.
    ///
    /// A template gets `.Parameters`, `.CSIDriverSecretRef.Name`, `.CSIDriverSecretRef.Namespace` and
    /// `.GeneratedStorageClassName`. Rendering fails when it reaches any other field. Inside an `if`, a
    /// `with` or a `range`, and after `and` or `or`, it may never get there, so that only warns.
    CONTEXT_UNKNOWN = Deny "provider-context-unknown";

    /// A template reads a field that KubeBlocks will leave empty.
    ///
    /// `.CSIDriverSecretRef` is set only if the provider has a `csiDriverSecretTemplate`.
    /// `.GeneratedStorageClassName` is set only in `persistentVolumeClaimTemplate`, and only if the provider
    /// has a `storageClassTemplate`.
    CONTEXT_EMPTY = Warn "provider-context-empty";
}

/// Analysing a template can take some 30 times its size in memory. Real ones have about 1 KiB.
const LONGEST: usize = 256 * 1024;

/// Returns the parameters that they read.
pub fn check(spec: &Spec, parameters: Option<&Parameters<'_>>, findings: &mut Findings) -> HashSet<String> {
    let mut read = HashSet::new();
    let sources = [
        (Target::Secret, &spec.csi_driver_secret_template),
        (Target::StorageClass, &spec.storage_class_template),
        (Target::Claim, &spec.persistent_volume_claim_template),
        (Target::Datasafed, &spec.datasafed_config_template),
    ];
    for (target, source) in sources.into_iter().filter(|(_, source)| !source.is_empty()) {
        let Some(template) = parse(source, target.field(), findings) else { continue };
        let usage = template.usage();
        usage.fields.iter().for_each(|used| check_context(used, target, spec, findings));
        if let Some(parameters) = parameters {
            parameters.check_declared(&usage.parameters, target.field(), findings);
            if target != Target::StorageClass {
                parameters.check_printed(&usage.parameters, target.field(), findings);
            }
        }
        output::check(&template, target, &spec.csi_driver_name, findings);
        read.extend(usage.parameters.into_iter().map(|used| used.name));
    }
    read
}

fn parse<'a>(source: &'a str, field: &str, findings: &mut Findings) -> Option<Template<'a>> {
    if source.len() > LONGEST {
        let message =
            fix(format!("is over {} KiB and was not checked", LONGEST / 1024), "try it with a BackupRepo");
        findings.add(&TEMPLATE_UNCHECKED, field, message);
        return None;
    }
    let report = |error: Error| match &error {
        Error::TooDeep { line } => {
            let message = Message { line: Some(*line as usize), ..fix(error.to_string(), "flatten it") };
            findings.add(&TEMPLATE_UNCHECKED, field, message);
        }
        Error::Syntax { line, problem } => {
            let help = match problem {
                Problem::UnknownFunction(name) => {
                    Some(suggest(name, template::function_names(), "use one of Go's or Sprig's"))
                }
                _ => problem.help(),
            };
            let message = Message { help, ..problem.to_string().into() };
            findings.add(&TEMPLATE_SYNTAX, field, message.on_line(*line as usize).map(text::mask));
        }
    };
    template::parse(source).map_err(report).ok()
}

fn check_context(used: &FieldUse<'_>, target: Target, spec: &Spec, findings: &mut Findings) {
    let mut empty =
        |why: Message| findings.add(&CONTEXT_EMPTY, target.field(), why.on_line(used.line as usize));
    match used.field {
        ContextField::CsiDriverSecretRef if spec.csi_driver_secret_template.is_empty() => {
            empty(fix(".CSIDriverSecretRef will be empty", "add csiDriverSecretTemplate"));
        }
        ContextField::GeneratedStorageClassName if target != Target::Claim => {
            empty(fix(".GeneratedStorageClassName will be empty", "only the claim's template gets it"));
        }
        ContextField::GeneratedStorageClassName if spec.storage_class_template.is_empty() => {
            empty(fix(".GeneratedStorageClassName will be empty", "add storageClassTemplate"));
        }
        ContextField::CsiDriverSecretRef | ContextField::GeneratedStorageClassName => {}
        ContextField::Unknown { name, expected } => {
            let advice = match expected {
                [] => "a string has no fields".to_owned(),
                _ => format!("use one of {}", text::list(expected)),
            };
            let message =
                fix(format!("there is no field {}", quote(name)), advice).on_line(used.line as usize);
            findings.add_as(
                Severity::denying_if(used.is_always_read),
                &CONTEXT_UNKNOWN,
                target.field(),
                message,
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{
        super::tests::{findings, messages},
        LONGEST,
    };

    const SECRET: &str = "csiDriverSecretTemplate";
    const CLASS: &str = "storageClassTemplate";
    const CLAIM: &str = "persistentVolumeClaimTemplate";
    const DATASAFED: &str = "datasafedConfigTemplate";

    #[test]
    fn all_four_are_parsed() {
        for field in [SECRET, CLASS, CLAIM, DATASAFED] {
            assert_eq!(
                findings(json!({field: "{{ ) }}"})),
                format!("deny provider-template-syntax spec.{field}")
            );
        }
    }

    #[test]
    fn a_fault_comes_with_its_line_and_a_fix() {
        for (action, expected) in [
            ("{{ qoute 1 }}", r#"unknown function `qoute`; did you mean "quote"?"#),
            ("{{ frobnicate }}", "unknown function `frobnicate`; use one of Go's or Sprig's"),
            ("{{ .CSIDriverSecretRef.name }}", r#"there is no field "name"; use one of Name, Namespace"#),
            (
                "{{ AQCthi5cZicBABAAIo6fedJ7TSzOKoAw6IvmgAB }}",
                "unknown function `***`; use one of Go's or Sprig's",
            ),
        ] {
            let spec = json!({SECRET: "a: b", DATASAFED: format!("[storage]\nkey = {action}")});
            assert_eq!(messages(spec), [format!("line 2: {expected}")]);
        }
    }

    #[test]
    fn what_is_too_much_to_check_only_warns() {
        let unchecked = format!("warn provider-template-unchecked spec.{DATASAFED}");
        let broken = |length: usize| findings(json!({DATASAFED: " ".repeat(length - 2) + "{{"}));
        assert_eq!(broken(LONGEST), format!("deny provider-template-syntax spec.{DATASAFED}"));
        assert_eq!(broken(LONGEST + 1), unchecked);
        assert_eq!(findings(json!({DATASAFED: "{{if 1}}".repeat(101) + &"{{end}}".repeat(101)})), unchecked);
    }

    #[test]
    fn context_fields_exist_and_are_filled() {
        let (secret, class) = ("{{ .CSIDriverSecretRef.Name }}", "spec: {{ .GeneratedStorageClassName }}");
        let empty = |field| format!("warn provider-context-empty spec.{field}");
        for (spec, expected) in [
            (
                json!({DATASAFED: "{{ .Params.a }}"}),
                format!("deny provider-context-unknown spec.{DATASAFED}"),
            ),
            (
                json!({DATASAFED: "{{ if .X }}{{ end }}"}),
                format!("deny provider-context-unknown spec.{DATASAFED}"),
            ),
            (
                json!({DATASAFED: "{{ if 0 }}{{ .X }}{{ end }}{{ .X }}"}),
                format!("deny provider-context-unknown spec.{DATASAFED}"),
            ),
            (
                json!({DATASAFED: "{{ if 0 }}{{ .X }}{{ end }}"}),
                format!("warn provider-context-unknown spec.{DATASAFED}"),
            ),
            (json!({DATASAFED: "{{ or 1 .X }}"}), format!("warn provider-context-unknown spec.{DATASAFED}")),
            (json!({DATASAFED: "{{ with .Parameters }}{{ .Params }}{{ end }}"}), String::new()),
            (json!({DATASAFED: secret}), empty(DATASAFED)),
            (json!({DATASAFED: secret, SECRET: "a: b"}), String::new()),
            (json!({CLAIM: class}), empty(CLAIM)),
            (json!({CLAIM: class, CLASS: "provisioner: a"}), String::new()),
            (json!({DATASAFED: class, CLASS: "provisioner: a"}), empty(DATASAFED)),
        ] {
            assert_eq!(findings(spec.clone()), expected, "{spec}");
        }
    }
}
