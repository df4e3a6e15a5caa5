//! Bucket topics, and the notifications that are sent to them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Linked, namespace, pause, pitfalls, policy, references};
use crate::{
    ceph::{self, lookup},
    policy::prelude::*,
    syntax::url,
};

rules! {
    /// A bucket topic has no endpoint, several, or a URI with the wrong scheme.
    ///
    /// Rook creates no topic. Set exactly one of `http`, `amqp` and `kafka`, with a URI of that protocol. One
    /// that does not parse, as with a `/` or a `%` in its password, only warns.
    TOPIC_ENDPOINT = Deny "topic-endpoint";
}

pub static NOTIFICATION_POLICY: Policy<Linked> = Policy {
    rules: &[pause::RULES, pitfalls::RULES],
    checks: &[pause::check, pitfalls::check, lookup::check],
    ..policy(&ceph::NOTIFICATION)
};
pub static TOPIC_POLICY: Policy<Topic> = Policy {
    rules: &[pause::RULES, RULES, references::RULES, namespace::RULES],
    checks: &[pause::check, topic, stores_cluster, references::check, lookup::check],
    ..policy(&ceph::TOPIC)
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Topic {
    endpoint: Option<BTreeMap<String, Endpoint>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Endpoint {
    uri: String,
}

fn stores_cluster(cx: &RuleContext<'_, Topic>, findings: &mut Findings) {
    for (_, home) in cx.object.texts("spec.objectStoreNamespace") {
        namespace::has_cluster_in(&home, "spec.objectStoreNamespace", cx, findings);
    }
}

/// No URI is quoted, since it may hold a password.
fn topic(cx: &RuleContext<'_, Topic>, findings: &mut Findings) {
    let (Some(endpoints), path) = (&cx.spec.endpoint, Path::new("spec.endpoint")) else { return };
    if endpoints.len() != 1 {
        let message =
            fix(format!("Rook rejects {} endpoints", endpoints.len()), "set one of http, amqp and kafka");
        findings.add(&TOPIC_ENDPOINT, path, message);
    }
    for (kind, schemes) in
        [("http", &["http", "https"][..]), ("amqp", &["amqp", "amqps"]), ("kafka", &["kafka"])]
    {
        let uri = endpoints.get(kind).map(|endpoint| &endpoint.uri);
        let has_scheme = |uri: &str| {
            uri.split_once(':').is_some_and(|(scheme, _)| schemes.contains(&&*scheme.to_lowercase()))
        };
        if let Some(uri) = uri.filter(|uri| !uri.is_empty() && !has_scheme(uri)) {
            let message = fix(
                "has a scheme that Rook rejects",
                format!("begin it with {}://", schemes.join(":// or ")),
            );
            findings.add_about(uri, &TOPIC_ENDPOINT, path.field(kind).field("uri"), message);
        } else if uri.is_some_and(|uri| url::host(uri).is_none()) {
            let help = "percent-encode its password, and give its port as a number";
            findings.warn(
                &TOPIC_ENDPOINT,
                path.field(kind).field("uri"),
                fix("is no URL that Rook can parse", help),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::rook::*;

    #[test]
    fn a_topic_has_one_endpoint_of_its_own_scheme() {
        Sample { policy: &TOPIC_POLICY, sound: "endpoint: {http: {uri: 'HTTPS://a'}}" }.creates(&[
            ("", ""),
            ("endpoint: {http: {uri: '${HOOK_URL}'}}", "deny topic-endpoint spec.endpoint.http.uri"),
            ("endpoint: {http: {uri: 'http://me:a/b@c'}}", "warn topic-endpoint spec.endpoint.http.uri"),
            ("endpoint: {http: null}", "deny topic-endpoint spec.endpoint"),
            ("endpoint: {kafka: {uri: 'kafka://a'}}", "deny topic-endpoint spec.endpoint"),
            ("endpoint: {http: {uri: 'a:80'}}", "deny topic-endpoint spec.endpoint.http.uri"),
        ]);
    }

    #[test]
    fn its_stores_namespace_has_a_cluster() {
        Sample { policy: &TOPIC_POLICY, sound: "objectStoreName: s3, objectStoreNamespace: rook" }
            .creates_in(
                &crate::testing::volumes::rook(),
                &[
                    ("", ""),
                    ("objectStoreNamespace: shop", "warn rook-cluster-missing spec.objectStoreNamespace"),
                ],
            );
    }
}
