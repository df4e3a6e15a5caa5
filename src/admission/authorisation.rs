//! Asks the API server whether the requester holds a right.

use std::time::Duration;

use k8s_openapi::api::{
    authentication::v1::UserInfo,
    authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
};
use serde_json::value::RawValue;

use crate::{
    cluster::{Api, Client},
    object::{Resource, raw},
    policy::{Access, Findings},
    text::{Message, fix},
};

/// Within the review's own.
const DEADLINE: Duration = Duration::from_secs(3);

static REVIEW: Resource =
    Resource::built_in("authorization.k8s.io", "v1", "SubjectAccessReview", "subjectaccessreviews")
        .cluster_scoped();

/// Fails closed: without a clear yes there is a denial.
pub async fn check(api: &Api, access: &Access, user: Option<&RawValue>) -> Findings {
    let user: UserInfo = user.and_then(|user| serde_json::from_str(user.get()).ok()).unwrap_or_default();
    let attributes = ResourceAttributes {
        verb: Some(access.verb.to_owned()),
        group: Some(access.resource.group.to_owned()),
        resource: Some(access.resource.plural.to_owned()),
        namespace: Some(access.namespace.clone()),
        ..ResourceAttributes::default()
    };
    let spec = SubjectAccessReviewSpec {
        user: user.username,
        uid: user.uid,
        groups: user.groups,
        extra: user.extra,
        resource_attributes: Some(attributes),
        non_resource_attributes: None,
    };
    let review = raw::of(&SubjectAccessReview { spec, ..SubjectAccessReview::default() });
    let mut findings = Findings::default();
    let mut deny = |message: Message| findings.add(access.rule, access.field, message);
    match tokio::time::timeout(DEADLINE, api.create(&REVIEW, "", &review)).await {
        Ok(Ok(review)) if review.value("status.allowed") == true => {}
        Ok(Ok(_)) => deny(access.refusal.clone()),
        Ok(Err(error)) => deny(fix(format!("your rights could not be checked ({error})"), "try again")),
        Err(_) => deny(fix("your rights could not be checked in time", "try again")),
    }
    findings
}
