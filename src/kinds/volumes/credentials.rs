//! The Secrets with which ceph-csi logs in to Ceph. No value is ever quoted.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{ByPath, Parameters, mentions_ceph, policy, secrets, sources::SNAPSHOT_CLASSES};
use crate::{
    ceph::{CLASSES, SECRET, VOLUMES, VolumeKey, names::Provisioner},
    object::{Document, Meta, Stored},
    policy::{general::FIELD_TYPE, prelude::*},
};

pub static POLICY: Policy<ByPath> = Policy {
    rules: &[RULES],
    checks: &[check],
    ..policy(&SECRET, |secret, facts| {
        let has_key =
            || SECTIONS.iter().any(|it| PAIRS.iter().any(|[_, key]| secret.raw_at(&[it, key]).is_some()));
        let name = secret.meta.key().to_string();
        ((mentions_ceph(&name) || name.contains("csi")) && has_key())
            || !uses_of(&secret.meta, facts).is_empty()
    })
};

rules! {
    /// A Secret that a class or a volume names lacks a key that the driver needs.
    ///
    /// RBD and static CephFS volumes need `userID` and `userKey`. Other CephFS volumes take `adminID` and
    /// `adminKey`, or from ceph-csi 3.14 on either pair. An encrypted class without an `encryptionKMSID` also
    /// needs `encryptionPassphrase`. Only `check` and `audit --read-secrets` report this.
    KEY_MISSING = Warn "secret-key-missing" on Cluster, reads [&CLASSES, &SNAPSHOT_CLASSES, &VOLUMES];

    /// A driver's Secret has a user or a key that Ceph cannot accept.
    ///
    /// The driver uses each value as it is. A user's name must not end in the line break that `echo` adds, or
    /// begin with `client.`. A key is base64 already, so under `data` it is encoded once more, and under
    /// `stringData` it is not. Only `check` and `audit --read-secrets` report this.
    VALUE = Warn "secret-value";
}

/// The later one wins.
const SECTIONS: [&str; 2] = ["data", "stringData"];
const USER: [&str; 2] = ["userID", "userKey"];
const PAIRS: [[&str; 2]; 2] = [USER, ["adminID", "adminKey"]];

/// What a class or a volume asks of its Secret.
struct Use {
    by: String,
    takes_admin_pair: bool,
    needs_passphrase: bool,
}

fn uses_of(secret: &Meta, facts: &Facts<'_>) -> Vec<Use> {
    let objects = &facts.objects;
    let of_class = |class: &Stored, driver| {
        let provisioner = Provisioner::of(&class.text(driver)).filter(|it| *it != Provisioner::Bucket)?;
        let parameters: Parameters = class.field("parameters").ok()?;
        let names_it = |operation: &&str| {
            let part =
                |part| super::given(&parameters, &format!("csi.storage.k8s.io/{operation}-secret-{part}"));
            part("name") == secret.name && ["", part("namespace")].contains(&&*secret.namespace)
        };
        let operation =
            ["provisioner", "node-stage", "controller-expand", "snapshotter"].into_iter().find(names_it)?;
        Some(Use {
            by: format!("the class {}", quote(&class.meta.name)),
            takes_admin_pair: !provisioner.makes_images(),
            needs_passphrase: operation != "controller-expand" && secrets::needs_passphrase(&parameters),
        })
    };
    let classes = objects.all(&CLASSES).iter().filter_map(|it| of_class(it, "provisioner"));
    let snapshot_classes = objects.all(&SNAPSHOT_CLASSES).iter().filter_map(|it| of_class(it, "driver"));
    let volumes =
        objects.all(&VOLUMES).indexed(&VolumeKey::Secret(&secret.namespace, &secret.name).to_string());
    let volumes = volumes.take(1).map(|it| Use {
        by: format!("the volume {}", quote(&it.meta.name)),
        takes_admin_pair: false,
        needs_passphrase: false,
    });
    classes.chain(snapshot_classes).chain(volumes).collect()
}

/// By key, its section and its bytes, if they can be told.
type Values = BTreeMap<String, (&'static str, Option<Vec<u8>>)>;

fn values_of(secret: &Document<'_>, findings: &mut Findings) -> Option<Values> {
    let mut values = Values::new();
    for section in SECTIONS {
        let written = secret.field::<BTreeMap<String, Option<String>>>(section);
        let written = written.map_err(|error| findings.warn(&FIELD_TYPE, error.field, error.cause)).ok()?;
        for (key, text) in written {
            let text = text.unwrap_or_default();
            let bytes =
                if section == "data" { from_base64(text.as_bytes()) } else { Some(text.into_bytes()) };
            values.insert(key, (section, bytes));
        }
    }
    Some(values)
}

fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(Vec::from_iter(text.iter().copied().filter(|it| !b"\r\n".contains(it)))).ok()
}

fn check(cx: &RuleContext<'_, ByPath>, findings: &mut Findings) {
    // An empty one is filled in by something else.
    let Some(values) = values_of(cx.object, findings).filter(|values| !values.is_empty()) else { return };
    keys(&values, &uses_of(cx.meta, cx.facts), findings);
    let faults = [user_fault, key_fault];
    for (key, fault_of) in PAIRS.into_iter().flat_map(|pair| pair.into_iter().zip(faults)) {
        let Some((section, bytes)) = values.get(key) else { continue };
        match bytes.as_deref().map(fault_of) {
            Some(Some(message)) => findings.add(&VALUE, Path::new(section).key(key), message),
            Some(None) => {}
            None => findings.warn(&FIELD_TYPE, Path::new(section).key(key), "is not base64"),
        }
    }
}

fn keys(values: &Values, uses: &[Use], findings: &mut Findings) {
    let has = |key: &&str| values.contains_key(*key);
    // The in-tree plugin's Secret has `key` alone, which RBD still takes.
    let logs_in = |it: &&Use| {
        has(&"key") || PAIRS.iter().any(|pair| pair.iter().all(has) && (it.takes_admin_pair || *pair == USER))
    };
    let for_login = uses.iter().find(|it| !logs_in(it)).zip(USER.into_iter().find(|key| !has(key)));
    let for_encryption =
        uses.iter().find(|it| it.needs_passphrase).zip(Some("encryptionPassphrase").filter(|key| !has(key)));
    let section = values.values().next().map_or("data", |(section, _)| section);
    for (Use { by, .. }, key) in for_login.into_iter().chain(for_encryption) {
        let help = match closest(key, values.keys().map(String::as_str).filter(|it| !USER.contains(it))) {
            Some(written) => format!("rename {}", quote(written)),
            None if USER.contains(&key) => "set userID and userKey".to_owned(),
            None => "set it".to_owned(),
        };
        findings.add(
            &KEY_MISSING,
            Path::new(section).key(key),
            fix(format!("ceph-csi needs it for {by}"), help),
        );
    }
}

fn user_fault(name: &[u8]) -> Option<Message> {
    if name.trim_ascii() != name {
        Some(fix(
            "has a line break or a space around it, so Ceph knows no such user",
            "write it without, as `echo -n` does",
        ))
    } else if name.starts_with(b"client.") {
        Some(fix("begins with `client.`, which the driver adds once more", "leave that out"))
    } else {
        str::from_utf8(name)
            .is_err()
            .then(|| fix("is not text once it is decoded", "encode it in base64, or put it under stringData"))
    }
}

fn key_fault(key: &[u8]) -> Option<Message> {
    // Type, time and length come first, and the type is a small number.
    let is_decoded_key = |bytes: &[u8]| matches!(bytes, [1..=3, 0, ..]) && bytes.len() >= 28;
    let decoded = from_base64(key.trim_ascii()).unwrap_or_default();
    if is_decoded_key(key) {
        Some(fix(
            "is Ceph's key as it stands, which Kubernetes decodes",
            "encode it once more, or put it under stringData",
        ))
    } else if from_base64(&decoded).is_some_and(|again| is_decoded_key(&again)) {
        Some(fix("is encoded once too often, so it is no key of Ceph's", "decode it once"))
    } else {
        key.trim_ascii()
            .starts_with(b"[client.")
            .then(|| fix("is a whole keyring", "give only what `ceph auth get-key` prints"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::volumes::*;

    const KEY: &str = "AQAA8VNl0gQAABAAyMnKy8zNzs/Q0dLT1NXW1w==";

    #[test]
    fn a_secret_has_what_its_driver_reads() {
        let secret = Sample {
            policy: &POLICY,
            sound: "metadata: {namespace: rook, name: rook-csi-rbd-node}, stringData: {userID: a, userKey: b}",
        };
        let (admin, encoded) = (
            "stringData: {userID: null, userKey: null, adminID: a, adminKey: b}",
            BASE64_STANDARD.encode(KEY),
        );
        secret.creates(
            &with_classes(),
            &[
                (&format!(r#"stringData: {{userKey: "{KEY}\n"}}"#), ""),
                (&format!("stringData: null, data: {{userID: YQ==, userKey: {encoded}}}"), ""),
                (admin, "warn secret-key-missing stringData.userID"),
                (&format!("metadata: {{name: rook-csi-cephfs-node}}, {admin}"), ""),
                ("stringData: null", ""),
                ("stringData: {userID: null}, data: {userID: YQo=}", "warn secret-value data.userID"),
                ("stringData: {userID: client.a}", "warn secret-value stringData.userID"),
                (
                    &format!("stringData: {{userKey: null}}, data: {{userKey: {KEY}}}"),
                    "warn secret-value data.userKey",
                ),
                (&format!("stringData: {{userKey: {encoded}}}"), "warn secret-value stringData.userKey"),
                ("metadata: {namespace: shop, name: login}, stringData: {userID: client.a}", ""),
            ],
        );
    }
}
