//! The parameters that the schema declares, against every place that names one.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::{schema::ROOT, suggest};
use crate::{kinds::provider::template::ParameterUse, policy::prelude::*};

rules! {
    /// A parameter is named, but the schema's `properties` do not declare it.
    ///
    /// KubeBlocks passes it on all the same, but it is often a typo, which leaves the real parameter optional
    /// or not marked as secret. Correct the name, or declare it. A name that is both in `credentialFields` and
    /// in a template needs no declaration.
    PARAMETER_UNDECLARED = Warn "provider-parameter-undeclared";

    /// A template prints a parameter that is not required and has no default.
    ///
    /// For a BackupRepo that leaves it out, `.Parameters.name` prints the text `<no value>`. Require the
    /// parameter, give it a default, or print it inside an `if`. `storageClassTemplate` is exempt, since the
    /// providers that come with KubeBlocks do this there.
    PARAMETER_OPTIONAL = Warn "provider-parameter-optional";

    /// A parameter in `credentialFields` has a default.
    ///
    /// A provider is not a Secret: whoever may list providers can read the value. Remove the default, and
    /// pass the value in the BackupRepo's credential Secret.
    CREDENTIAL_DEFAULT = Warn "provider-credential-default";
}

/// A suggestion compares a name with every declared one, so a huge schema gets none.
const MOST_NAME_BYTES: usize = 2000;
/// For each list and template. No answer has room for more.
const MOST_UNDECLARED: usize = 100;

pub struct Parameters<'a> {
    properties: &'a Map<String, Value>,
    required: &'a [Value],
    credentials: &'a [String],
}

impl<'a> Parameters<'a> {
    /// `None` without `properties`: such a schema says nothing of which names are right.
    pub fn declared_by(schema: &'a Value, credentials: &'a [String]) -> Option<Self> {
        Some(Self {
            properties: schema.get("properties")?.as_object()?,
            required: schema.get("required").and_then(Value::as_array).map_or(&[], Vec::as_slice),
            credentials,
        })
    }

    /// Checks `required` and `credentialFields`. `read` are the parameters that the templates read.
    pub fn check_lists(&self, read: &HashSet<String>, findings: &mut Findings) {
        let credentials = self.credentials;
        let required = const { &ROOT.field("required") }.entries(self.required);
        let required = required.filter_map(|(path, name)| Some((path, name.as_str()?)));
        let secret = const { &Path::new("spec.parametersSchema.credentialFields") }
            .entries(credentials.iter().map(String::as_str));
        let named = required.chain(secret.filter(|(_, name)| !read.contains(*name)));
        let undeclared = named.filter(|(_, name)| !self.properties.contains_key(*name));
        for (path, name) in undeclared.take(MOST_UNDECLARED) {
            findings.add(&PARAMETER_UNDECLARED, path, self.undeclared(name));
        }

        for name in credentials.iter().filter(|name| self.default_of(name).is_some_and(|value| value != "")) {
            let property = const { &ROOT.field("properties") }.key(name);
            let path = property.field("default");
            let message = fix("exposes a credential", "pass it in the BackupRepo's Secret");
            findings.add_withholding(&CREDENTIAL_DEFAULT, path, message);
        }
    }

    /// Warns of the parameters that the template at `field` reads and the schema lacks.
    pub fn check_declared(&self, uses: &[ParameterUse], field: &str, findings: &mut Findings) {
        let secret = HashSet::<_>::from_iter(self.credentials);
        let is_declared = |name| self.properties.contains_key(name) || secret.contains(name);
        let undeclared = uses.iter().filter(|used| !is_declared(&used.name));
        for ParameterUse { name, line, .. } in undeclared.take(MOST_UNDECLARED) {
            findings.add(&PARAMETER_UNDECLARED, field, self.undeclared(name).on_line(*line as usize));
        }
    }

    /// Warns of the parameters that the template at `field` prints and a BackupRepo may leave out.
    pub fn check_printed(&self, uses: &[ParameterUse], field: &str, findings: &mut Findings) {
        let required: HashSet<_> = self.required.iter().filter_map(Value::as_str).collect();
        let is_optional = |name: &str| {
            self.properties.contains_key(name) && !required.contains(name) && self.default_of(name).is_none()
        };
        for ParameterUse { name, printed_unguarded, .. } in uses {
            if let Some(line) = *printed_unguarded
                && is_optional(name)
            {
                let message =
                    fix(format!("{} prints junk when unset", quote(name)), "require it or give it a default");
                findings.add(&PARAMETER_OPTIONAL, field, message.on_line(line as usize));
            }
        }
    }

    fn default_of(&self, name: &str) -> Option<&Value> {
        self.properties.get(name)?.get("default").filter(|default| !default.is_null())
    }

    fn undeclared(&self, name: &str) -> Message {
        let names = || self.properties.keys().map(String::as_str);
        let is_small = names().map(str::len).sum::<usize>() <= MOST_NAME_BYTES;
        let advice = suggest(name, names().take_while(|_| is_small), "add it to the schema's properties");
        fix(format!("the parameter {} is not declared", quote(name)), advice)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::tests::{findings, messages};

    fn with_schema(schema: Value, credentials: &[&str]) -> Value {
        json!({"parametersSchema": {"openAPIV3Schema": schema, "credentialFields": credentials}})
    }

    #[test]
    fn lists_name_declared_parameters_where_any_are_declared() {
        let lists = |mut schema: Value| {
            schema["required"] = json!(["key", "bukcet"]);
            with_schema(schema, &["token"])
        };
        let declaring = || json!({"properties": {"key": {}, "bucket": {}}});
        assert_eq!(findings(lists(json!({}))), "");
        assert_eq!(
            findings(lists(declaring())),
            "warn provider-parameter-undeclared spec.parametersSchema.openAPIV3Schema.required[1]\n\
             warn provider-parameter-undeclared spec.parametersSchema.credentialFields[0]"
        );
        assert_eq!(
            messages(lists(declaring())),
            [
                r#"the parameter "bukcet" is not declared; did you mean "bucket"?"#,
                r#"the parameter "token" is not declared; add it to the schema's properties"#,
            ]
        );
    }

    #[test]
    fn a_credential_that_a_template_reads_needs_no_declaration() {
        let mut spec = with_schema(json!({"properties": {"bucket": {}}}), &["key"]);
        spec["datasafedConfigTemplate"] = json!("[storage]\nkey = {{ .Parameters.key }}");
        assert_eq!(findings(spec), "");
    }

    #[test]
    fn a_credential_has_no_default_and_no_message_repeats_one() {
        let key = |default| with_schema(json!({"properties": {"key": {"default": default}}}), &["key"]);
        assert_eq!(findings(key("")), "");
        assert_eq!(
            findings(key("hunter2")),
            "warn provider-credential-default spec.parametersSchema.openAPIV3Schema.properties.key.default"
        );
        assert!(!messages(key("hunter2")).concat().contains("hunter2"));
    }

    #[test]
    fn templates_use_what_is_declared_and_print_what_is_certain() {
        let properties = json!({"needed": {}, "preset": {"default": false}, "optional": {}});
        let provider = |field: &str, action: &str| {
            let mut spec = with_schema(json!({"properties": properties, "required": ["needed"]}), &[]);
            spec[field] = json!(format!("provisioner: a\nkey: {action}"));
            findings(spec)
        };
        let field = "csiDriverSecretTemplate";
        for (action, rule) in [
            ("{{ .Parameters.needed }}{{ .Parameters.preset }}", None),
            (r#"{{ index .Parameters "optional" }}"#, None),
            ("{{ if .Parameters.optional }}{{ .Parameters.optional }}{{ end }}", None),
            ("{{ .Parameters.optional }}", Some("optional")),
            ("{{ .Parameters.other }}", Some("undeclared")),
        ] {
            let expected = rule.map(|rule| format!("warn provider-parameter-{rule} spec.{field}"));
            assert_eq!(provider(field, action), expected.unwrap_or_default(), "{action}");
        }
        assert_eq!(provider("storageClassTemplate", "{{ .Parameters.optional }}"), "");
    }
}
