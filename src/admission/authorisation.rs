//! Asks the API server whether the requester holds a right.

use std::time::Duration;

use k8s_openapi::api::authentication::v1::UserInfo;
use serde_json::{json, value::RawValue};

use crate::{
    cluster::Api,
    object::Resource,
    policy::{Access, Findings},
};

/// For one call made on behalf of a review. Two of them fit within the review's own deadline.
pub const DEADLINE: Duration = Duration::from_millis(1800);

static REVIEW: Resource =
    Resource::built_in("authorization.k8s.io", "v1", "SubjectAccessReview", "subjectaccessreviews")
        .cluster_scoped();

/// Fails closed: without a clear yes there is a denial.
pub async fn check(api: &Api, access: &Access, user: Option<&RawValue>) -> Findings {
    let user: UserInfo = user.and_then(|user| serde_json::from_str(user.get()).ok()).unwrap_or_default();
    let review = json!({
        "apiVersion": REVIEW.api_version(),
        "kind": REVIEW.kind,
        "spec": {
            "user": user.username,
            "uid": user.uid,
            "groups": user.groups,
            "extra": user.extra,
            "resourceAttributes": {
                "verb": access.verb,
                "group": access.resource.group,
                "resource": access.resource.plural,
                "namespace": access.namespace,
            },
        },
    });
    let mut findings = Findings::default();
    let mut deny = |message: &str| findings.add(access.rule, access.field, message);
    match tokio::time::timeout(DEADLINE, api.create(&REVIEW, "", &review)).await {
        Ok(Ok(review)) if review.value("status.allowed") == true => {}
        Ok(Ok(_)) => deny(&access.refusal),
        Ok(Err(error)) => deny(&format!("your rights could not be checked ({error}); try again")),
        Err(_) => deny("your rights could not be checked in time; try again"),
    }
    findings
}
