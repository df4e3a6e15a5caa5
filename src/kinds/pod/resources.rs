//! Rules for a container's requests and limits.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::ResourceRequirements, apimachinery::pkg::api::resource::Quantity as Amount,
};

use crate::{
    policy::prelude::*,
    syntax::{names, quantity::Quantity},
};

rules! {
    /// A resource request or limit is malformed or negative.
    ///
    /// The API server would refuse the workload that carries it. Write a quantity such as `500m` or `512Mi`.
    RESOURCES_QUANTITY = Deny "resources-quantity";

    /// A resource limit is below its request.
    ///
    /// The API server would refuse the workload that carries it. Raise the limit or lower the request.
    RESOURCES_LIMIT_BELOW_REQUEST = Deny "resources-limit-below-request";

    /// A memory request or limit is below a mebibyte, so its unit is probably wrong.
    ///
    /// The suffix `m` means thousandths of a byte, and a bare number means bytes. No container starts under
    /// such a limit. Write it in `Mi` or `Gi`.
    RESOURCES_MEMORY = Warn "resources-memory-unit";

    /// A resource has a name that containers cannot use, or lacks the limit that it needs.
    ///
    /// Besides `cpu`, `memory`, `ephemeral-storage` and `hugepages-*`, a name needs a domain, as in
    /// `example.com/nic`. A request for such a resource or for huge pages needs an equal limit. Otherwise the
    /// API server would refuse the workload.
    RESOURCES_NAME = Deny "resources-name";

    /// A container's `resources` has `claims`.
    ///
    /// Its pod declares no resource claims, so the API server would refuse the workload. Remove them.
    RESOURCES_CLAIMS = Deny "resources-claims";
}

const STANDARD: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

/// Everything that the API server would refuse in a container.
pub fn check(resources: &ResourceRequirements, path: Path<'_>, findings: &mut Findings) {
    for (side, amounts) in [("requests", &resources.requests), ("limits", &resources.limits)] {
        let side = path.field(side);
        for (name, amount) in amounts.iter().flatten() {
            let path = side.key(name);
            check_amount(amount, path, findings);
            check_name(name, path, findings);
        }
    }
    check_limits(resources, path, |_, _| Severity::Deny, findings);
    check_exclusive(resources, path, findings);
    check_memory(resources, path, findings);
    if resources.claims.as_ref().is_some_and(|claims| !claims.is_empty()) {
        let message = fix("the pod declares no claims", "remove them");
        findings.add(&RESOURCES_CLAIMS, path.field("claims"), message);
    }
}

/// `severity` is asked with the resource's name and its limit.
pub fn check_limits(
    resources: &ResourceRequirements,
    path: Path<'_>,
    severity: impl Fn(&str, Quantity) -> Severity,
    findings: &mut Findings,
) {
    for shortfall in shortfalls(resources) {
        let (name, limit) = (shortfall.name, shortfall.limit);
        shortfall.report(severity(name, limit), path.field("limits").key(name), findings);
    }
}

pub fn check_memory(resources: &ResourceRequirements, path: Path<'_>, findings: &mut Findings) {
    for (field, amounts) in [("requests.memory", &resources.requests), ("limits.memory", &resources.limits)] {
        if let Some(memory) = amount(amounts, "memory").filter(|memory| is_below(*memory, "1Mi")) {
            let message = fix(format!("{memory} is less than a mebibyte"), "write it in Mi or Gi");
            findings.add(&RESOURCES_MEMORY, path.field(field), message);
        }
    }
}

/// Zero stands for no amount at all.
pub fn is_below(amount: Quantity, least: &str) -> bool {
    amount > Quantity::ZERO && Quantity::parse(least).is_ok_and(|least| amount < least)
}

/// A limit below its request.
pub struct Shortfall<'a> {
    pub name: &'a str,
    pub limit: Quantity,
    request: Quantity,
}

pub fn shortfalls(resources: &ResourceRequirements) -> impl Iterator<Item = Shortfall<'_>> {
    resources.requests.iter().flatten().filter_map(|(name, Amount(request))| {
        let (limit, request) = (amount(&resources.limits, name)?, Quantity::parse(request).ok()?);
        (limit < request).then_some(Shortfall { name, limit, request })
    })
}

impl Shortfall<'_> {
    /// The amounts are not quoted as written: an operator respells them as it adds its finalizer,
    /// and that may not make an old fault new.
    pub fn report(&self, severity: Severity, path: Path<'_>, findings: &mut Findings) {
        let Self { name, limit, request } = self;
        let message = fix(
            format!(
                "the {} limit of {limit} is below the request of {request}, so no pod can be made",
                quote(name)
            ),
            "raise the limit or lower the request",
        );
        findings.add_as(severity, &RESOURCES_LIMIT_BELOW_REQUEST, path, message);
    }
}

pub fn amount(amounts: &Option<BTreeMap<String, Amount>>, name: &str) -> Option<Quantity> {
    Quantity::parse(&amounts.as_ref()?.get(name)?.0).ok()
}

fn check_amount(Amount(amount): &Amount, path: Path<'_>, findings: &mut Findings) {
    let problem = match Quantity::parse(amount) {
        Ok(quantity) if quantity >= Quantity::ZERO => return,
        Ok(_) => fix("is negative", "write 0 or more"),
        Err(error) => fix(error.to_string(), "write one such as 500m or 512Mi"),
    };
    findings.add(&RESOURCES_QUANTITY, path, problem.after(quote(amount) + " "));
}

fn check_name(name: &str, path: Path<'_>, findings: &mut Findings) {
    let is_known = STANDARD.contains(&name) || name.starts_with("hugepages-") || name.contains('/');
    if !(is_known && names::is_qualified_name(name)) {
        let meant = closest(name, STANDARD).unwrap_or("cpu, memory or a name with a domain");
        let message = fix(format!("containers have no resource {}", quote(name)), format!("use {meant}"));
        findings.add(&RESOURCES_NAME, path, message);
    }
}

/// Devices and huge pages cannot be overcommitted.
fn check_exclusive(resources: &ResourceRequirements, path: Path<'_>, findings: &mut Findings) {
    for (name, Amount(request)) in resources.requests.iter().flatten() {
        let is_exclusive =
            name.starts_with("hugepages-") || (name.contains('/') && !name.contains("kubernetes.io/"));
        let limit = amount(&resources.limits, name);
        if is_exclusive
            && Quantity::parse(request).is_ok_and(|request| limit.is_none_or(|limit| limit > request))
        {
            let message = fix(
                format!("{} cannot be overcommitted", quote(name)),
                format!("set its limit to {}", quote(request)),
            );
            findings.add(&RESOURCES_NAME, path.field("limits").key(name), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::assert_table;

    #[test]
    fn refuses_what_a_container_cannot_have() {
        let table = [
            (
                json!({"requests": {"cpu": "1000m", "memory": "1G"}, "limits": {"cpu": 1, "memory": "1Gi"}}),
                "",
            ),
            (
                json!({"requests": {"cpu": 0, "a.io/nic": 1}, "limits": {"a.io/nic": "1", "hugepages-2Mi": "2Mi"}}),
                "",
            ),
            (
                json!({"requests": {"memory": "1Gi"}, "limits": {"memory": "1G"}}),
                "deny resources-limit-below-request r.limits.memory",
            ),
            (json!({"requests": {"cpu": "-1"}}), "deny resources-quantity r.requests.cpu"),
            (json!({"limits": {"memory": "1GB"}}), "deny resources-quantity r.limits.memory"),
            (json!({"limits": {"memroy": "1Gi"}}), "deny resources-name r.limits.memroy"),
            (json!({"requests": {"a.io/nic": 1}}), "deny resources-name r.limits[a.io/nic]"),
        ];
        assert_table(table, |resources, findings| check(resources, Path::new("r"), findings));
    }
}
