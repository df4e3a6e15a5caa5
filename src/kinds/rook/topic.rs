//! Bucket topics, and the notifications that are sent to them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Linked, pitfalls, policy, references};
use crate::{
    ceph::{self, lookup},
    policy::prelude::*,
};

rules! {
    /// A bucket topic has no endpoint, several, or a URI with the wrong scheme.
    ///
    /// Rook creates no topic. Set exactly one of `http`, `amqp` and `kafka`, with a URI of that protocol.
    TOPIC_ENDPOINT = Deny "topic-endpoint";
}

pub static NOTIFICATION_POLICY: Policy<Linked> = Policy {
    rules: &[pitfalls::RULES],
    checks: &[pitfalls::check, lookup::check],
    ..policy(&ceph::NOTIFICATION)
};
pub static TOPIC_POLICY: Policy<Topic> = Policy {
    rules: &[RULES, references::RULES],
    checks: &[topic, references::check, lookup::check],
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
            ("endpoint: {http: null}", "deny topic-endpoint spec.endpoint"),
            ("endpoint: {kafka: {uri: 'kafka://a'}}", "deny topic-endpoint spec.endpoint"),
            ("endpoint: {http: {uri: 'a:80'}}", "deny topic-endpoint spec.endpoint.http.uri"),
        ]);
    }
}
