//! A BackupRepo, against the provider that it names. KubeBlocks reconciles it, so we only warn.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::api::{self, LEGACY_PROVIDERS, Method, PROVIDERS, REPO};
use crate::{
    object::{Key, Stored, decode},
    policy::{Decoding, Foreign, prelude::*},
    text,
};

pub static POLICY: Policy<Spec> = Policy {
    rules: &[RULES],
    decoding: Decoding::Lenient { pivotal: &[] },
    foreign: Some(Foreign { names: &[], concerns: |_, _| true }),
    checks: &[check],
    calls: Calls::OPEN,
    ..Policy::of(&REPO)
};

rules! {
    /// A BackupRepo names a provider that does not exist, or is not ready.
    ///
    /// The BackupRepo stays `Failed` until that changes. Correct the name, create the provider, or install
    /// its CSI driver. The provider need be ready only for `accessMethod: Mount`.
    PROVIDER = Warn "repo-provider" on Cluster, reads [&PROVIDERS, &LEGACY_PROVIDERS];

    /// The provider has no template for a BackupRepo's `accessMethod`.
    ///
    /// `Mount`, the default, needs `storageClassTemplate` or `persistentVolumeClaimTemplate`. `Tool` needs
    /// `datasafedConfigTemplate`. Use the other method, or another provider.
    ACCESS_METHOD = Warn "repo-access-method" on Cluster, reads [&PROVIDERS, &LEGACY_PROVIDERS];

    /// A BackupRepo's `config` does not fit the provider's parameter schema.
    ///
    /// A key is unknown, a value is not of its `type` or in its `enum`, or a required key is missing.
    /// KubeBlocks checks none of this: it ignores an unknown key, and a wrong value fails later. A missing
    /// key is reported only if the BackupRepo has no `credential` Secret, which could hold it.
    PARAMETER = Warn "repo-parameter" on Cluster, reads [&PROVIDERS, &LEGACY_PROVIDERS];

    /// A BackupRepo has a credential in its `config`.
    ///
    /// Whoever may read BackupRepos, or the repository that holds this one, can read it. Move it to a Secret,
    /// and name that in `credential`. A credential is a key in the provider's `credentialFields`, or one with
    /// a name such as `secretAccessKey` or `password`.
    CREDENTIAL = Warn "repo-credential-exposed", reads [&PROVIDERS, &LEGACY_PROVIDERS];
}

const CONFIG: Path<'_> = Path::new("spec.config");
/// Each is compared with every declared name.
const MOST_JUDGED: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    storage_provider_ref: String,
    access_method: String,
    config: BTreeMap<String, String>,
    credential: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Schema {
    properties: BTreeMap<String, Parameter>,
    required: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameter {
    #[serde(rename = "type")]
    kind: String,
    #[serde(rename = "enum")]
    choices: Vec<Value>,
    default: Option<IgnoredAny>,
}

fn check(cx: &RuleContext<'_, Spec>, findings: &mut Findings) {
    let (name, objects) = (&cx.spec.storage_provider_ref, &cx.facts.objects);
    let groups = [&PROVIDERS, &LEGACY_PROVIDERS].map(|source| objects.all(source));
    let provider = groups.iter().find_map(|providers| providers.get(&Key::cluster_scoped(name)));
    credentials(cx.spec, provider.and_then(|provider| provider.spec().ok()).unwrap_or_default(), findings);
    match provider {
        Some(provider) if provider.is_stub => {}
        Some(provider) => {
            let Ok(spec) = provider.spec() else { return };
            access(cx.spec, provider, &spec, findings);
            parameters(cx.spec, &spec, findings);
        }
        // Files rarely hold the providers that come with KubeBlocks.
        None if cx.facts.connected
            && objects.known(&PROVIDERS).and(objects.known(&LEGACY_PROVIDERS)).is_some() =>
        {
            let known =
                groups.iter().flat_map(|providers| providers.iter()).map(|provider| &*provider.meta.name);
            let message = fix(
                format!("there is no StorageProvider {}", quote(name)),
                cx.facts.advice(name, &Vec::from_iter(known), "create it"),
            );
            findings.add(&PROVIDER, "spec.storageProviderRef", message);
        }
        None => {}
    }
}

fn access(repo: &Spec, provider: &Stored, spec: &api::Spec, findings: &mut Findings) {
    let (method, name) = (Method::named(&repo.access_method), &provider.meta.name);
    if !spec.offers(method) {
        let other = Method::ALL.into_iter().find(|other| spec.offers(*other));
        let advice = other.map_or("choose another provider".to_owned(), |other| format!("use {other:?}"));
        let message = fix(format!("the provider {name} has no template for {method:?}"), advice);
        findings.add(&ACCESS_METHOD, "spec.accessMethod", message);
    } else if method == Method::Mount && provider.text("status.phase") == "NotReady" {
        let advice = format!("install its CSI driver {}", quote(&spec.csi_driver_name));
        let message = fix(format!("the provider {name} is not ready"), advice);
        findings.add(&PROVIDER, "spec.storageProviderRef", message);
    }
}

fn credentials(repo: &Spec, provider: api::Spec, findings: &mut Findings) {
    const ENDINGS: [&str; 7] =
        ["secretaccesskey", "accesskeysecret", "secretkey", "accountkey", "password", "passphrase", "token"];
    let is_secret = |name: &String| {
        let plain = name.replace(['_', '-'], "").to_lowercase();
        provider.parameters_schema.credential_fields.contains(name)
            || ENDINGS.iter().any(|it| plain.ends_with(it))
    };
    for (name, _) in
        repo.config.iter().take(MOST_JUDGED).filter(|(name, value)| !value.is_empty() && is_secret(name))
    {
        let message =
            fix("is a credential, in plain text", "move it to the Secret that spec.credential names");
        findings.add_withholding(&CREDENTIAL, CONFIG.key(name), message);
    }
}

/// No value is quoted, since people put credentials here too.
fn parameters(repo: &Spec, provider: &api::Spec, findings: &mut Findings) {
    let schema =
        provider.parameters_schema.open_api.as_deref().and_then(|raw| decode::<Schema>("", raw).ok());
    let Some(Schema { properties, required }) = schema.filter(|schema| !schema.properties.is_empty()) else {
        return;
    };
    let templates = [
        &provider.csi_driver_secret_template,
        &provider.storage_class_template,
        &provider.persistent_volume_claim_template,
        &provider.datasafed_config_template,
    ];
    for (name, value) in repo.config.iter().take(MOST_JUDGED) {
        let message = match properties.get(name) {
            Some(parameter) => parameter.misfit(value),
            // A template may read what the schema does not declare.
            None if templates.iter().any(|template| mentions(template, name)) => None,
            None => Some(fix(
                "is not a parameter of the provider",
                suggest(name, properties.keys().map(String::as_str), "remove it"),
            )),
        };
        message
            .into_iter()
            .for_each(|message| findings.add_withholding(&PARAMETER, CONFIG.key(name), message));
    }
    let has_default = |name| properties.get(name).is_some_and(|parameter| parameter.default.is_some());
    let missing =
        text::list(required.iter().filter(|name| !repo.config.contains_key(*name) && !has_default(*name)));
    if repo.credential.is_none() && !missing.is_empty() {
        let message = fix(
            format!("lacks {missing}, which the provider requires"),
            "set them here, or in a credential Secret",
        );
        findings.add_withholding(&PARAMETER, CONFIG, message);
    }
}

fn mentions(template: &str, parameter: &str) -> bool {
    let field = format!(".Parameters.{parameter}");
    template.contains(&format!("\"{parameter}\""))
        || template
            .split(&field)
            .skip(1)
            .any(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
}

impl Parameter {
    fn misfit(&self, value: &str) -> Option<text::Message> {
        let as_text = |choice: &Value| choice.as_str().map_or_else(|| choice.to_string(), str::to_owned);
        let choices: Vec<_> = self.choices.iter().map(as_text).collect();
        let expected = match self.kind.as_str() {
            _ if value.is_empty() || choices.iter().any(|choice| choice == value) => return None,
            _ if !choices.is_empty() => {
                format!("one of {}", text::list(choices.iter().map(|choice| quote(choice))))
            }
            "boolean" if !["true", "false"].contains(&value) => "true or false".to_owned(),
            "integer" if value.parse::<i64>().is_err() => "a whole number".to_owned(),
            "number" if value.parse::<f64>().is_err() => "a number".to_owned(),
            _ => return None,
        };
        Some(fix("does not fit the provider's schema", format!("write {expected}")))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::Fixture;

    #[test]
    fn a_credential_belongs_in_the_secret() {
        let schema = json!({"credentialFields": ["pin"]});
        let spec = json!({"storageClassTemplate": "provisioner: a", "parametersSchema": schema});
        let known = Fixture::cluster().with(&PROVIDERS, [json!({"metadata": {"name": "s3"}, "spec": spec})]);
        for (fixture, key, is_exposed) in [
            (&known, "pin", true),
            (&known, "bucket", false),
            (&Fixture::offline(), "secret_access_key", true),
            (&Fixture::offline(), "secretName", false),
        ] {
            let repo = json!({"spec": {"storageProviderRef": "s3", "config": {key: "hunter2"}}});
            let expected = is_exposed.then(|| format!("warn repo-credential-exposed spec.config.{key}"));
            assert_eq!(fixture.create(&POLICY, repo.clone()), expected.unwrap_or_default());
            assert!(!fixture.messages(&POLICY, repo).concat().contains("hunter2"));
        }
    }

    #[test]
    fn a_repo_is_held_to_its_provider() {
        let properties = json!({"bucket": {}, "port": {"type": "integer", "default": 1}, "tls": {"type": "boolean"}, "acl": {"enum": ["private"]}});
        let schema = json!({"openAPIV3Schema": {"properties": properties, "required": ["bucket", "port"]}});
        let spec = json!({"storageClassTemplate": "{{ .Parameters.extra }}", "parametersSchema": schema});
        let provider =
            |name, phase| json!({"metadata": {"name": name}, "spec": spec, "status": {"phase": phase}});
        let fixture = Fixture::cluster()
            .with(&PROVIDERS, [provider("s3", "Ready")])
            .with(&LEGACY_PROVIDERS, [provider("old", "NotReady")]);
        let wrong = |field| format!("warn repo-parameter spec.config{field}");
        for (changes, expected) in [
            (
                json!({"config": {"port": "80", "tls": "false", "acl": "private", "extra": "1"}}),
                String::new(),
            ),
            (json!({"storageProviderRef": "s4"}), "warn repo-provider spec.storageProviderRef".into()),
            (json!({"storageProviderRef": "old"}), "warn repo-provider spec.storageProviderRef".into()),
            (json!({"accessMethod": "Tool"}), "warn repo-access-method spec.accessMethod".into()),
            (json!({"config": {"ext": "1"}}), wrong(".ext")),
            (json!({"config": {"port": "http"}}), wrong(".port")),
            (json!({"config": {"tls": "yes"}}), wrong(".tls")),
            (json!({"config": {"acl": "open"}}), wrong(".acl")),
            (json!({"config": null}), wrong("")),
            (json!({"config": null, "credential": {"name": "keys"}}), String::new()),
        ] {
            let mut spec = json!({"storageProviderRef": "s3", "config": {"bucket": "a"}});
            json_patch::merge(&mut spec, &changes);
            assert_eq!(fixture.create(&POLICY, json!({"spec": spec})), expected, "{changes}");
        }
        assert_eq!(Fixture::cluster().create(&POLICY, json!({"spec": {"storageProviderRef": "s4"}})), "");
    }
}
