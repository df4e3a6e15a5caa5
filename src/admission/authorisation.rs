//! Asks the API server whether the requester holds the rights that a write takes.

use std::time::Duration;

use futures::future::try_join_all;
use k8s_openapi::api::{
    authentication::v1::UserInfo,
    authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
};
use serde_json::value::RawValue;

use crate::{
    cluster::{Api, Client, Error},
    object::{Resource, raw},
    policy::{Access, Findings, Right},
    text::fix,
};

/// Within the review's own.
const DEADLINE: Duration = Duration::from_secs(3);

static REVIEW: Resource =
    Resource::built_in("authorization.k8s.io", "v1", "SubjectAccessReview", "subjectaccessreviews")
        .cluster_scoped();

/// Fails closed: without a clear yes there is a denial.
pub async fn check(api: &Api, access: &Access, user: Option<&RawValue>) -> Findings {
    let user: UserInfo = user.and_then(|user| serde_json::from_str(user.get()).ok()).unwrap_or_default();
    let answers = try_join_all(access.rights.iter().map(|right| is_held(api, right, user.clone())));
    let refusal = match tokio::time::timeout(DEADLINE, answers).await {
        Ok(Ok(answers)) => {
            let lacking = access.rights.iter().zip(answers).filter(|(_, is_held)| !is_held);
            let lacking = Vec::from_iter(lacking.map(|(right, _)| right));
            (!lacking.is_empty()).then(|| access.refusal(&lacking))
        }
        Ok(Err(error)) => Some(fix(format!("your rights could not be checked ({error})"), "try again")),
        Err(_) => Some(fix("your rights could not be checked in time", "try again")),
    };
    Findings::of(|findings| refusal.into_iter().for_each(|it| findings.add(access.rule, access.field, it)))
}

async fn is_held(api: &Api, right: &Right, user: UserInfo) -> Result<bool, Error> {
    let attributes = ResourceAttributes {
        verb: Some(right.verb.to_owned()),
        group: Some(right.resource.group.to_owned()),
        resource: Some(right.resource.plural.to_owned()),
        namespace: Some(right.namespace.clone()),
        name: Some(right.name.to_owned()),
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
    Ok(api.create(&REVIEW, "", &review).await?.value("status.allowed") == true)
}
