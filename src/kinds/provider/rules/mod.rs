//! What KubeBlocks would store and call ready, and a BackupRepo would then fail on.

mod output;
mod parameters;
mod schema;
mod templates;
pub mod users;
mod yaml;

use self::parameters::Parameters;
use super::api::{Method, Spec};
use crate::{policy::prelude::*, syntax::names};

pub static ALL: &[&[&Rule]] =
    &[RULES, templates::RULES, output::RULES, schema::RULES, parameters::RULES, users::RULES];

rules! {
    /// `csiDriverName` is not a valid name for a CSIDriver.
    ///
    /// It must be a DNS subdomain in lower case. The provider would never become ready, so no BackupRepo could
    /// mount it. `kubectl get csidrivers` lists the installed ones. This only warns if the provider has nothing
    /// to mount, since access by datasafed needs no driver.
    DRIVER_NAME = Deny "provider-driver-name";

    /// The provider has no template that gives a BackupRepo access to storage.
    ///
    /// A BackupRepo with `accessMethod: Mount` needs `storageClassTemplate` or
    /// `persistentVolumeClaimTemplate`. One with `accessMethod: Tool` needs `datasafedConfigTemplate`. Add at
    /// least one.
    NO_ACCESS = Warn "provider-no-access";

    /// An edit to `storageClassTemplate` does not reach existing BackupRepos.
    ///
    /// KubeBlocks renders a BackupRepo's StorageClass once. Delete those StorageClasses to have them rendered
    /// again, or put the new template in a provider of its own.
    STORAGE_CLASS_EDITED = Warn "provider-storage-class-edited";
}

type RuleContext<'a> = crate::policy::RuleContext<'a, Spec>;

pub fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    const CHECKS: [Check<Spec>; 5] =
        [driver_name, access, schema_and_templates, storage_class_edit, users::edit];
    CHECKS.iter().for_each(|check| check(cx, findings));
}

fn driver_name(cx: &RuleContext<'_>, findings: &mut Findings) {
    let name = &cx.spec.csi_driver_name;
    if !name.is_empty() && !names::is_dns_subdomain(name) {
        let message = fix(
            format!("no CSIDriver can be named {}", quote(name)),
            "use a lower-case DNS name, such as rbd.csi.ceph.com",
        );
        let severity = Severity::denying_if(cx.spec.offers(Method::Mount));
        findings.add_as(severity, &DRIVER_NAME, "spec.csiDriverName", message);
    }
}

fn access(RuleContext { spec, .. }: &RuleContext<'_>, findings: &mut Findings) {
    if !Method::ALL.iter().any(|method| spec.offers(*method)) {
        let message = fix(
            "no BackupRepo can use this provider",
            "add a template for a StorageClass, a claim or datasafed",
        );
        findings.add(&NO_ACCESS, "spec", message);
    }
}

fn schema_and_templates(RuleContext { spec, .. }: &RuleContext<'_>, findings: &mut Findings) {
    let schema = spec.parameters_schema.open_api.as_deref().and_then(|raw| schema::read(raw, findings));
    let credentials = &spec.parameters_schema.credential_fields;
    let parameters = schema.as_ref().and_then(|schema| Parameters::declared_by(schema, credentials));
    let read = templates::check(spec, parameters.as_ref(), findings);
    parameters.iter().for_each(|parameters| parameters.check_lists(&read, findings));
}

fn storage_class_edit(cx: &RuleContext<'_>, findings: &mut Findings) {
    let old = cx.old.map_or("", |old| &old.spec.storage_class_template);
    if !old.is_empty() && old != cx.spec.storage_class_template {
        let message =
            fix("existing StorageClasses keep the old text", "delete them to have them rendered again");
        findings.add(&STORAGE_CLASS_EDITED, "spec.storageClassTemplate", message);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::{
        kinds::provider::{LEGACY_POLICY, POLICY},
        testing::Fixture,
    };

    /// A provider that draws no finding, with `fields` merged into its spec.
    fn provider(fields: Value) -> Value {
        let mut spec = json!({"datasafedConfigTemplate": "[storage]"});
        json_patch::merge(&mut spec, &fields);
        json!({"spec": spec})
    }

    pub fn findings(fields: Value) -> String {
        let [current, legacy] = [&POLICY, &LEGACY_POLICY]
            .map(|policy| Fixture::offline().create(policy, provider(fields.clone())));
        assert_eq!(current, legacy);
        current
    }

    pub fn messages(fields: Value) -> Vec<String> {
        Fixture::offline().messages(&POLICY, provider(fields))
    }

    #[test]
    fn the_driver_name_is_empty_or_a_subdomain() {
        let denied = "deny provider-driver-name spec.csiDriverName";
        for (name, expected) in [("", ""), ("rbd.csi.ceph.com", ""), ("Rbd", denied), ("a/b", denied)] {
            let mountable = json!({"csiDriverName": name, "persistentVolumeClaimTemplate": "spec:"});
            assert_eq!(findings(mountable), expected, "{name}");
        }
        assert_eq!(findings(json!({"csiDriverName": "Rbd"})), denied.replace("deny", "warn"));
    }

    #[test]
    fn a_secret_alone_reaches_no_storage() {
        let only = |field: &str| findings(json!({"datasafedConfigTemplate": null, field: "spec:"}));
        assert_eq!(only("csiDriverSecretTemplate"), "warn provider-no-access spec");
        assert_eq!(only("persistentVolumeClaimTemplate"), "");
    }

    #[test]
    fn only_an_edit_to_an_existing_storage_class_warns() {
        let class = |text: &str| provider(json!({"storageClassTemplate": text}));
        let edit = |old, new| Fixture::offline().update(&POLICY, class(old), class(new));
        assert_eq!(edit("", "provisioner: a"), "");
        assert_eq!(edit("provisioner: a", "provisioner: a"), "");
        assert_eq!(
            edit("provisioner: a", "provisioner: b"),
            "warn provider-storage-class-edited spec.storageClassTemplate"
        );
    }

    #[test]
    fn a_malformed_schema_hides_no_other_finding() {
        let schema = json!({"openAPIV3Schema": {"required": "a"}});
        assert_eq!(
            findings(json!({"parametersSchema": schema, "datasafedConfigTemplate": "{{"})),
            "deny provider-schema-shape spec.parametersSchema.openAPIV3Schema.required\n\
             deny provider-template-syntax spec.datasafedConfigTemplate"
        );
    }
}
