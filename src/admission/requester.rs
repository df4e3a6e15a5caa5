//! Which requesters are never denied, since they would only retry with nobody to read the message.

use crate::{object::Meta, policy::DynPolicy, settings::Settings};

pub const NAMESPACE_CONTROLLER: &str = "system:serviceaccount:kube-system:namespace-controller";
/// Where only an administrator makes a ServiceAccount: Kubernetes' own, and those of OpenShift's storage.
const TRUSTED_NAMESPACES: [&str; 3] = ["kube-system", "openshift-storage", "openshift-storage-client"];

pub fn is_stowgate(username: &str, settings: &Settings) -> bool {
    let account = username.strip_prefix("system:serviceaccount:").and_then(|it| it.split_once(':'));
    account == Some((settings.namespace(), "stowgate"))
}

/// Anyone can give a ServiceAccount an operator's name, so its namespace must vouch for it.
pub fn is_operator(
    username: &str,
    policy: &dyn DynPolicy,
    object: &Meta,
    is_deletion: bool,
    settings: &Settings,
) -> bool {
    let is_named = policy.operators().iter().any(|name| username.ends_with(name));
    let Some((namespace, _)) =
        username.strip_prefix("system:serviceaccount:").and_then(|it| it.split_once(':'))
    else {
        return policy.operators().contains(&username) && username.starts_with("system:");
    };
    // Beside the object it gains nothing that a waiver would not give. A tenant's claim is another matter.
    let is_beside = namespace == object.namespace && (is_deletion || policy.foreign().is_none());
    is_named && (is_beside || settings.is_protected(namespace) || TRUSTED_NAMESPACES.contains(&namespace))
}
