//! The families of kinds that Stowgate serves. A new one is a folder and a line in [`FAMILIES`].

pub mod chart;
mod cosi;
mod flags;
pub mod fleet;
mod judge;
mod monitors;
mod offering;
mod pod;
mod provider;
pub mod rook;
mod shared;
pub mod volumes;

pub use flags::{Flags, Selection};
pub use judge::Judge;
#[cfg(test)]
pub use offering::Options as OfferingOptions;
#[cfg(any(test, fuzzing))]
pub use offering::{Config, Ticket, assert_both_readings_agree};
pub use rook::{fields::check as check_fields, proven::evidence};
pub use shared::{UNRECONCILED, unreconciled::left_running};

use crate::{
    cluster::CRD,
    crd::Crd,
    policy::{self, Container, DynPolicy, Holding, NAMESPACE, Rule},
    reconcile::Reconciler,
};

pub static FAMILIES: &[&Family] = &[
    &cosi::FAMILY,
    &offering::FAMILY,
    &fleet::FAMILY,
    &provider::FAMILY,
    &monitors::FAMILY,
    &rook::FAMILY,
    &volumes::FAMILY,
];

/// Kinds that are enabled, installed and documented together.
pub struct Family {
    pub name: &'static str,
    pub policies: &'static [&'static dyn DynPolicy],
    pub reconcilers: &'static [&'static Reconciler],
    pub crds: &'static [&'static Crd],
    pub rules: &'static [&'static [&'static Rule]],
    /// Markdown with a section for each rule: a wrong and a right example, as a diff.
    pub examples: &'static str,
    /// What deleting a Namespace or a CRD would lose.
    pub holdings: &'static [Holding],
}

impl Family {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        FAMILIES.iter().copied().find(|family| family.name == name).ok_or_else(|| {
            let names: Vec<_> = FAMILIES.iter().map(|family| family.name).collect();
            format!("{} is none of {}", crate::text::quote(name), names.join(", "))
        })
    }

    /// The `chosen` families, each once, or all of them if none is chosen.
    pub fn among(chosen: &[&'static Self]) -> impl Iterator<Item = &'static Self> {
        let is_chosen =
            |family: &&Self| chosen.is_empty() || chosen.iter().any(|one| one.name == family.name);
        FAMILIES.iter().copied().filter(is_chosen)
    }
}

/// The policies for Namespaces and CRDs. They last as long as the process.
pub fn containers(families: &[&'static Family]) -> Vec<&'static dyn DynPolicy> {
    let holdings: Vec<_> = families.iter().flat_map(|family| family.holdings).collect();
    let policy = |resource| &*Box::leak(Box::new(Container { resource, holdings: holdings.clone() })) as _;
    [&NAMESPACE, &CRD].into_iter().filter(|_| !holdings.is_empty()).map(policy).collect()
}

/// Every rule, under the name of its family.
pub fn catalogue() -> impl Iterator<Item = (&'static str, &'static Rule)> {
    let common = [
        ("general", policy::general::RULES),
        ("shared", shared::RULES),
        ("shared", pod::image::RULES),
        ("shared", pod::resources::RULES),
        ("shared", pod::placement::RULES),
        ("rook", chart::values::RULES),
    ];
    let own = FAMILIES.iter().flat_map(|family| family.rules.iter().map(|rules| (family.name, *rules)));
    common.into_iter().chain(own).flat_map(|(family, rules)| rules.iter().map(move |rule| (family, *rule)))
}

/// The section of its family's examples that is about `rule`.
pub fn example(rule: &Rule) -> Option<&'static str> {
    let common = [include_str!("../policy/examples.md"), include_str!("shared/examples.md")];
    let mut pages = common.into_iter().chain(FAMILIES.iter().map(|family| family.examples));
    pages.find_map(|page| section_of(page, rule))
}

pub fn section_of<'a>(examples: &'a str, rule: &Rule) -> Option<&'a str> {
    examples
        .split("\n## ")
        .find_map(|section| section.strip_prefix(rule.id)?.strip_prefix('\n'))
        .map(str::trim)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::Value;

    use super::*;
    use crate::syntax::names::is_dns_label;

    /// Any other kind fails open.
    const FAIL_CLOSED: &str = "CephBlockPool CephCluster CephCOSIDriver CephFilesystem CephMon CephMonCluster CephObjectStore Fleet ManagedFusionOffering StorageProvider";

    #[test]
    fn the_shipped_webhooks_match_exactly_what_is_served() {
        let shipped: Vec<Value> =
            serde_saphyr::from_multiple(include_str!("../../manifests/install/webhooks.yaml")).unwrap();
        let mut matched = BTreeSet::new();
        for webhook in shipped.iter().flat_map(|configuration| configuration["webhooks"].as_array().unwrap())
        {
            for rule in webhook["rules"].as_array().unwrap() {
                let fields = ["resources", "apiGroups", "apiVersions", "scope", "operations"]
                    .map(|field| rule[field].to_string());
                let call =
                    format!("{} {}", webhook["clientConfig"]["service"]["path"], webhook["failurePolicy"]);
                matched.insert(format!("{} {call}", fields.join(" ")).replace(['"', '[', ']'], ""));
            }
        }
        let mut served = BTreeSet::new();
        for policy in FAMILIES.iter().flat_map(|family| family.policies) {
            let resource = policy.resource();
            let scope = if resource.namespaced { "Namespaced" } else { "Cluster" };
            let fails_open = FAIL_CLOSED.split(' ').all(|kind| kind != resource.kind);
            let (is_fixed, is_only_deleted) =
                (resource.kind == "PersistentVolumeClaim", resource.kind == "ClientProfile");
            let holds_data = policy.judges_deletion() && resource.group == "ceph.rook.io";
            let calls = [
                (!fails_open, "CREATE,UPDATE /validate Fail"),
                (fails_open && !is_fixed && !is_only_deleted, "CREATE,UPDATE /validate Ignore"),
                (is_fixed, "CREATE /validate Ignore"),
                (policy.has_defaults(), "CREATE,UPDATE /mutate Ignore"),
                (holds_data, "DELETE /validate Fail"),
                (policy.judges_deletion() && !holds_data, "DELETE /validate Ignore"),
            ];
            for (_, call) in calls.into_iter().filter(|(is_needed, _)| *is_needed) {
                served.insert(format!(
                    "{} {} {} {scope} {call}",
                    resource.plural, resource.group, resource.version
                ));
            }
        }
        served.insert("cephcosidrivers ceph.rook.io v1 Namespaced CREATE,UPDATE /authorise Fail".to_owned());
        for resource in containers(FAMILIES).iter().map(|policy| policy.resource()) {
            let call =
                |mode| format!("{} {} v1 Cluster DELETE /validate {mode}", resource.plural, resource.group);
            served.extend(["Ignore", "Fail"].map(call));
        }
        served.insert("namespaces  v1 Cluster CREATE,UPDATE /validate Ignore".to_owned());
        assert_eq!(matched, served);
    }

    #[test]
    fn every_rule_has_an_id_of_its_own_and_an_explanation() {
        let mut ids = std::collections::HashSet::new();
        for (_, rule) in catalogue() {
            assert!(is_dns_label(rule.id) && ids.insert(rule.id), "{}", rule.id);
            assert!(rule.paragraphs().count() >= 2, "{} needs a summary and an explanation", rule.id);
        }
    }
}
