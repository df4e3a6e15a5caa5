//! An encrypted class against the drivers' list of key management services.

use serde_json::{Map, Value};

use super::{
    Class, PARAMETERS, Parameters,
    csi_config::{KEY, data_of},
    forms,
    sources::KMS_LISTS,
};
use crate::{ceph::names::Provisioner, policy::prelude::*};

rules! {
    /// An encrypted class has an `encryptionKMSID` that the driver's configuration does not list.
    ///
    /// No volume is provisioned. Use one of the keys of `config.json` in the drivers' KMS ConfigMap, or add
    /// one. Only `check` and `audit` report this, where they find that ConfigMap under one of its usual names.
    UNKNOWN = Warn "class-kms-unknown" on Cluster, reads [&KMS_LISTS[0], &KMS_LISTS[1], &KMS_LISTS[2]];

    /// ceph-csi cannot use the key management service that an encrypted class names.
    ///
    /// The KMS ConfigMap is not JSON throughout, or the entry has no known type, lacks a key that its type needs,
    /// or has a value that is no string. AWS, IBM and KMIP cannot serve the encryption of files. No volume is
    /// provisioned or mounted. Only `check` and `audit` report this.
    UNFIT = Warn "class-kms-unfit" on Cluster, reads [&KMS_LISTS[0], &KMS_LISTS[1], &KMS_LISTS[2]];
}

/// Each type, whether it can serve the encryption of files, and the keys that it needs.
const TYPES: [(&str, bool, &[&str]); 10] = [
    ("default", true, &[]),
    ("metadata", true, &[]),
    ("vault", true, &["vaultAddress", "vaultAuthPath", "vaultRole", "vaultPassphrasePath"]),
    ("vaulttokens", true, &["vaultAddress"]),
    ("vaulttenantsa", true, &["vaultAddress"]),
    ("azure-kv", true, &["AZURE_VAULT_URL", "AZURE_CLIENT_ID", "AZURE_TENANT_ID"]),
    ("aws-metadata", false, &["AWS_REGION"]),
    ("aws-sts-metadata", false, &[]),
    ("ibmkeyprotect", false, &["IBM_KP_SERVICE_INSTANCE_ID"]),
    ("kmip", false, &["KMIP_ENDPOINT"]),
];

/// By id. The error is the key whose value is no JSON object, which keeps the driver from reading any.
fn entries(data: &Parameters) -> Result<Map<String, Value>, &str> {
    let object = |json: &str| serde_json::from_str::<Option<Map<_, _>>>(json).map(Option::unwrap_or_default);
    match data.get(KEY) {
        Some(json) => object(json).or(Err(KEY)),
        None => data.iter().map(|(id, json)| Ok((id.clone(), object(json).or(Err(&**id))?.into()))).collect(),
    }
}

pub fn check(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let (class, field) = (cx.spec, PARAMETERS.key("encryptionKMSID"));
    let id = class.get("encryptionKMSID");
    if !forms::is_encrypted(&class.parameters) || ["", "default"].contains(&id) {
        return;
    }
    let configs = KMS_LISTS.iter().flat_map(|source| cx.facts.objects.all(source).iter());
    let configs = Vec::from_iter(configs.map(|it| data_of(it)));
    let lists = Vec::from_iter(configs.iter().map(entries));
    let is_of_files =
        !class.served_by().is_some_and(Provisioner::makes_images) || class.get("encryptionType") == "file";
    let faults = lists.iter().zip(&configs).filter_map(|(list, data)| match list {
        Ok(entries) => entries.get(id).map(|entry| fault_of(entry, is_of_files)),
        Err(key) => {
            let problem = format!(
                "{} in the drivers' KMS ConfigMap is no JSON object, so no entry is read",
                quote(key)
            );
            Some(Some(fix(problem, "check its brackets, commas and quotes").given(data.get(*key))))
        }
    });
    // Nothing here tells which of several the driver reads, so one sound entry is enough.
    match faults.collect::<Option<Vec<_>>>().map(|faults| faults.into_iter().next()) {
        Some(Some(fault)) => findings.add(&UNFIT, field, fault),
        Some(None) if !lists.is_empty() => {
            let known = Vec::from_iter(lists.iter().flatten().flat_map(Map::keys).map(String::as_str));
            let problem = format!("the drivers' KMS ConfigMap has no {}", quote(id));
            findings.add(
                &UNKNOWN,
                field,
                fix(problem, cx.facts.advice(id, &known, "add it there")).given(known),
            );
        }
        _ => {}
    }
}

fn fault_of(entry: &Value, is_of_files: bool) -> Option<Message> {
    let provider = entry.get("KMS_PROVIDER");
    let written = entry.get("encryptionKMSType").or(provider).and_then(Value::as_str).unwrap_or_default();
    let Some((name, serves_files, needed)) = TYPES.into_iter().find(|(name, ..)| *name == written) else {
        let help =
            suggest(written, TYPES.map(|(name, ..)| name), "set encryptionKMSType to one such as vault");
        return Some(fix("its entry has no type that ceph-csi 3.17 knows", help).given([written]));
    };
    if is_of_files && !serves_files {
        return Some(fix(
            format!("ceph-csi 3.17 encrypts no files by {name}"),
            "use a service such as vault or metadata",
        ));
    }
    // With `KMS_PROVIDER` these two have other keys, and a tenant may give the address.
    if provider.is_some() && name.starts_with("vaultt") {
        return None;
    }
    let vaults = entry
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
        .filter(|key| name.starts_with("vault") && key.starts_with("vault"));
    let key = needed.iter().copied().chain(vaults.map(String::as_str)).find(|key| !entry[key].is_string())?;
    Some(fix(format!("its entry needs {} as a string", quote(key)), "set it there, in quotes"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{Fixture, volumes::*};

    #[test]
    fn the_entry_that_a_class_names_is_one_that_the_driver_can_use() {
        let (unknown, unfit) = ("class-kms-unknown", "class-kms-unfit");
        let listed = |entry: &str| json!({KEY: json!({"a": yaml(entry), "unused": 1}).to_string()});
        for (class, data, rule) in [
            (BLOCK, listed("encryptionKMSType: metadata"), ""),
            (BLOCK, json!({KEY: "{}"}), unknown),
            (BLOCK, json!({KEY: "{a}"}), unfit),
            (BLOCK, json!({"a": r#"{"KMS_PROVIDER": "vaulttokens"}"#}), ""),
            (BLOCK, json!({"a": r#"{"KMS_PROVIDER": "vaulttokens"}"#, "b": "text"}), unfit),
            (BLOCK, listed("encryptionKMSType: Vault"), unfit),
            (BLOCK, listed("encryptionKMSType: vaulttokens"), unfit),
            (
                BLOCK,
                listed(
                    "encryptionKMSType: vaulttokens, vaultAddress: a, vaultCAVerify: 'false', tenants: {}",
                ),
                "",
            ),
            (BLOCK, listed("encryptionKMSType: vaulttokens, vaultAddress: a, vaultCAVerify: false"), unfit),
            (BLOCK, listed("KMS_PROVIDER: kmip, KMIP_ENDPOINT: a, READ_TIMEOUT: 10"), ""),
            (FILES, listed("KMS_PROVIDER: kmip, KMIP_ENDPOINT: a"), unfit),
        ] {
            let fixture = Fixture::offline().with(&KMS_LISTS[0], [json!({"data": data})]);
            let expected = if rule.is_empty() {
                String::new()
            } else {
                format!("warn {rule} parameters.encryptionKMSID")
            };
            let sealed = class.with("parameters: {encrypted: 'true', encryptionKMSID: a}");
            assert_eq!(fixture.create(class.policy, sealed), expected, "{data}");
        }
    }
}
