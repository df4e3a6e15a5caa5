//! The Secrets that Rook's objects name, or that Rook looks for on their behalf.

use crate::{
    ceph::{
        secrets::{SECRETS, absence},
        *,
    },
    object::{FieldPath, Resource},
    policy::prelude::*,
};

rules! {
    /// One of Rook's objects needs a Secret that is not in its namespace.
    ///
    /// Rook waits or fails until it is there. This covers a gateway's certificates, a key service's token, Ceph's options, mirror
    /// peers, a user's own keys, the keys of a pulled realm, and what an external cluster or store is imported with.
    /// `audit --read-secrets` reports each. `check` reports one only where the files hold a near miss.
    SECRET_MISSING = Warn "rook-secret-missing" on Cluster, reads [&SECRETS];
}

/// A field, and the name of the Secret that Rook needs if it is set. In that, `*` stands for the field's value, and
/// `@` for the object's name.
static NEEDS: &[(&Resource, &str, &str)] = &[
    (&CLUSTER, "spec.security.kms.tokenSecretName", "*"),
    (&BLOCK_POOL, "spec.mirroring.peers.secretNames[]", "*"),
    (&FILESYSTEM, "spec.mirroring.peers.secretNames[]", "*"),
    (&STORE, "spec.gateway.sslCertificateRef", "*"),
    (&STORE, "spec.gateway.caBundleRef", "*"),
    (&STORE, "spec.auth.keystone.serviceUserSecretName", "*"),
    (&STORE, "spec.security.kms.tokenSecretName", "*"),
    (&STORE, "spec.security.s3.tokenSecretName", "*"),
    (&STORE, "spec.gateway.externalRgwEndpoints[].ip", "rgw-admin-ops-user"),
    (&STORE, "spec.gateway.externalRgwEndpoints[].hostname", "rgw-admin-ops-user"),
    (&STORE_USER, "spec.keys[].accessKeyRef.name", "*"),
    (&STORE_USER, "spec.keys[].secretKeyRef.name", "*"),
    (&REALM, "spec.pull.endpoint", "@-keys"),
    (&TOPIC, "spec.endpoint.kafka.userSecretRef.name", "*"),
    (&TOPIC, "spec.endpoint.kafka.passwordSecretRef.name", "*"),
];

/// `cephConfigFromSecret` has a map of options for each section.
fn options_from_secrets<S>(cx: &RuleContext<'_, S>) -> Vec<(FieldPath, String)> {
    const FIELD: &str = "spec.cephConfigFromSecret";
    let (sections, mut named) = (cx.object.value(FIELD), Vec::new());
    for (section, options) in sections.as_object().into_iter().flatten() {
        for (option, reference) in options.as_object().into_iter().flatten() {
            let name = reference.get("name").and_then(|name| name.as_str()).filter(|name| !name.is_empty());
            named.extend(name.map(|name| {
                (Path::new(FIELD).key(section).key(option).field("name").into(), name.to_owned())
            }));
        }
    }
    named
}

pub fn check<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    if cx.facts.objects.known(&SECRETS).is_none() {
        return;
    }
    let rows = NEEDS.iter().filter(|(resource, ..)| *resource == cx.resource);
    let named = rows.flat_map(|(_, path, name)| {
        cx.object
            .texts(path)
            .into_iter()
            .map(|(field, value)| (field, name.replace('@', &cx.meta.name).replace('*', &value)))
    });
    let is_imported =
        cx.resource == &CLUSTER && cx.facts.connected && cx.object.value("spec.external.enable") == true;
    let named = named.chain(options_from_secrets(cx));
    for (field, name) in
        named.chain(is_imported.then(|| ("spec.external.enable".into(), "rook-ceph-mon".to_owned()))).take(20)
    {
        if let Some(message) = absence(&cx.meta.namespace, &name, cx.facts) {
            findings.add(&SECRET_MISSING, field, message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        kinds::rook::CLUSTER_POLICY,
        testing::{Fixture, volumes::yaml},
    };

    #[test]
    fn an_option_needs_its_secret() {
        let cluster =
            "metadata: {namespace: a}, spec: {cephConfigFromSecret: {mgr: {password: {name: b, key: c}}}}";
        let finding = "warn rook-secret-missing spec.cephConfigFromSecret.mgr.password.name";
        for (secret, is_missed) in [("other", true), ("b", false)] {
            let secrets = [yaml(&format!("metadata: {{namespace: a, name: {secret}}}"))];
            let found = Fixture::cluster().with(&SECRETS, secrets).create(&CLUSTER_POLICY, yaml(cluster));
            assert_eq!(found.contains(finding), is_missed, "{found}");
        }
    }
}
