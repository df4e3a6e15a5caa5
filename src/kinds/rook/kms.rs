//! The connection to a key management service, for encrypted OSDs and for gateways.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::shown;
use crate::policy::prelude::*;

rules! {
    /// The connection to a key management service is incomplete or unsupported.
    ///
    /// Rook needs a known `KMS_PROVIDER`, that provider's own details, and a token unless the
    /// method of authentication has none. Without them it builds no cluster with an encrypted
    /// device set, and starts no gateway.
    CONNECTION = Deny "rook-kms-connection";

    /// A gateway cannot use this Vault secret engine.
    ///
    /// `security.kms` takes `transit`, or version 2 of `kv`. `security.s3` takes only `transit`.
    ENGINE = Deny "rook-kms-engine";
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Kms {
    connection_details: BTreeMap<String, String>,
    token_secret_name: String,
}

/// What a gateway encrypts with the keys.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    SseKms,
    SseS3,
}

impl Kms {
    fn detail(&self, key: &str) -> &str {
        self.connection_details.get(key).map_or("", |value| value.trim())
    }

    pub fn provider(&self) -> &str {
        self.detail("KMS_PROVIDER")
    }

    pub fn check(&self, path: Path<'_>, findings: &mut Findings) {
        if self.connection_details.is_empty() {
            return;
        }
        let details = path.field("connectionDetails");
        let detail = |key| details.key(key);
        let provider = self.provider();
        let required: &[&str] = match provider {
            "vault" => &["VAULT_ADDR"],
            "ibmkeyprotect" => &["IBM_KP_SERVICE_INSTANCE_ID"],
            "kmip" => &["KMIP_ENDPOINT"],
            "azure-kv" => {
                &["AZURE_VAULT_URL", "AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CERT_SECRET_NAME"]
            }
            _ => {
                let message = fix(
                    format!("is {}, so Rook rejects the spec", shown(provider)),
                    "use vault, ibmkeyprotect, kmip or azure-kv",
                );
                return findings.add(&CONNECTION, detail("KMS_PROVIDER"), message);
            }
        };
        for key in required.iter().filter(|key| self.detail(key).is_empty()) {
            let message = fix(format!("Rook cannot reach {provider} without it"), "set it");
            findings.add(&CONNECTION, detail(key), message);
        }
        let needs_token =
            provider != "azure-kv" && !matches!(self.detail("VAULT_AUTH_METHOD"), "kubernetes" | "agent");
        if needs_token && self.token_secret_name.is_empty() {
            let message = fix(
                format!("Rook cannot log in to {provider} without it"),
                "name the Secret with the credentials",
            );
            findings.add(&CONNECTION, path.field("tokenSecretName"), message);
        }
        if provider == "vault" && !self.detail("VAULT_CAPATH").is_empty() {
            let message =
                fix("Rook rejects a directory of certificates", "name a Secret in VAULT_CACERT instead");
            findings.add(&CONNECTION, detail("VAULT_CAPATH"), message);
        }
    }

    pub fn check_for_gateway(&self, purpose: Purpose, path: Path<'_>, findings: &mut Findings) {
        if self.connection_details.is_empty() {
            return;
        }
        self.check(path, findings);
        let uses_agent = self.detail("VAULT_AUTH_METHOD") == "agent";
        if purpose == Purpose::SseS3 && uses_agent && !self.token_secret_name.is_empty() {
            let message = fix("Rook starts no gateway with both a token and Vault's agent", "remove one");
            findings.add(&CONNECTION, path.field("tokenSecretName"), message);
        }
        let (key, advice) = match (purpose, self.detail("VAULT_SECRET_ENGINE"), self.detail("VAULT_BACKEND"))
        {
            (_, "transit", _) | (Purpose::SseKms, "kv", "" | "v2") => return,
            (Purpose::SseKms, "kv", _) => ("VAULT_BACKEND", "v2"),
            (Purpose::SseKms, ..) => ("VAULT_SECRET_ENGINE", "transit or kv"),
            (Purpose::SseS3, ..) => ("VAULT_SECRET_ENGINE", "transit"),
        };
        let message = fix(
            format!("is {}, so Rook starts no gateway", shown(self.detail(key))),
            format!("use {advice}"),
        );
        findings.add(&ENGINE, path.field("connectionDetails").key(key), message);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::assert_table;

    fn vault(token: &str, changes: Value) -> Value {
        let mut details = json!({"KMS_PROVIDER": "vault", "VAULT_ADDR": "https://vault"});
        json_patch::merge(&mut details, &changes);
        json!({"connectionDetails": details, "tokenSecretName": token})
    }

    #[test]
    fn a_connection_needs_its_providers_details() {
        let bad = |key| format!("deny rook-kms-connection k.connectionDetails.{key}");
        let azure = json!({"KMS_PROVIDER": "azure-kv", "AZURE_VAULT_URL": "u", "AZURE_TENANT_ID": "t", "AZURE_CLIENT_ID": "c"});
        let table = [
            (json!({"tokenSecretName": "t"}), String::new()),
            (vault("t", json!({})), String::new()),
            (vault("", json!({"VAULT_AUTH_METHOD": "kubernetes"})), String::new()),
            (vault("", json!({})), "deny rook-kms-connection k.tokenSecretName".to_owned()),
            (vault("t", json!({"VAULT_ADDR": " "})), bad("VAULT_ADDR")),
            (vault("t", json!({"VAULT_CAPATH": "/ca"})), bad("VAULT_CAPATH")),
            (vault("t", json!({"KMS_PROVIDER": "aws"})), bad("KMS_PROVIDER")),
            (vault("t", json!({"KMS_PROVIDER": "kmip"})), bad("KMIP_ENDPOINT")),
            (vault("t", json!({"KMS_PROVIDER": "ibmkeyprotect"})), bad("IBM_KP_SERVICE_INSTANCE_ID")),
            (vault("", azure), bad("AZURE_CERT_SECRET_NAME")),
        ];
        assert_table(table, |kms: &Kms, findings| kms.check(Path::new("k"), findings));
    }

    #[test]
    fn a_gateway_needs_an_engine_that_suits_the_purpose() {
        let wrong_engine = "deny rook-kms-engine k.connectionDetails.VAULT_SECRET_ENGINE";
        let kv = |version| vault("t", json!({"VAULT_SECRET_ENGINE": "kv", "VAULT_BACKEND": version}));
        let agent =
            |token| vault(token, json!({"VAULT_SECRET_ENGINE": "transit", "VAULT_AUTH_METHOD": "agent"}));
        let check =
            |purpose| move |kms: &Kms, f: &mut Findings| kms.check_for_gateway(purpose, Path::new("k"), f);
        let table = [
            (kv(""), ""),
            (kv("v2"), ""),
            (agent("t"), ""),
            (kv("v1"), "deny rook-kms-engine k.connectionDetails.VAULT_BACKEND"),
            (vault("t", json!({})), wrong_engine),
        ];
        assert_table(table, check(Purpose::SseKms));
        let table = [
            (agent(""), ""),
            (agent("t"), "deny rook-kms-connection k.tokenSecretName"),
            (kv("v2"), wrong_engine),
        ];
        assert_table(table, check(Purpose::SseS3));
    }
}
