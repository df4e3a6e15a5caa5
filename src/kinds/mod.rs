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

use std::collections::HashSet;

pub use flags::{Flags, Selection};
pub use judge::Judge;
#[cfg(test)]
pub use offering::Options as OfferingOptions;
#[cfg(any(test, fuzzing))]
pub use offering::{Config, Ticket, assert_both_readings_agree};
pub use rook::fields::add_to as add_field_faults;
pub use shared::unreconciled::{UNRECONCILED, left_running};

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
    /// For kinds that only `check` and `audit` judge. No webhook gets them, and no role of ours reads them.
    pub surveyed: &'static [&'static dyn DynPolicy],
    pub reconcilers: &'static [&'static Reconciler],
    pub crds: &'static [&'static Crd],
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

    /// Where a kind has both, the surveyed policy says more.
    pub fn all_policies(&self) -> impl Iterator<Item = &'static dyn DynPolicy> {
        let is_replaced =
            |policy: &dyn DynPolicy| self.surveyed.iter().any(|it| it.resource() == policy.resource());
        self.policies.iter().filter(move |it| !is_replaced(**it)).chain(self.surveyed).copied()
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

/// Every rule, under the name of the first family whose policies list it.
pub fn catalogue() -> impl Iterator<Item = (&'static str, &'static Rule)> {
    use pod::{image, placement, resources};
    let shared = [
        shared::unreconciled::RULES,
        shared::access::RULES,
        image::RULES,
        resources::RULES,
        placement::RULES,
        shared::cluster::RULES,
    ];
    let common = [("general", policy::general::RULES.to_vec()), ("shared", shared.concat())];
    let own = FAMILIES.iter().map(|family| {
        let is_rooks = family.name == rook::FAMILY.name;
        let unattached = [chart::values::RULES].into_iter().chain(rook::upgrade::RULES).filter(|_| is_rooks);
        let listed = family.all_policies().flat_map(|policy| policy.rules());
        (family.name, Vec::from_iter(listed.chain(unattached.flatten().copied())))
    });
    let mut seen = HashSet::new();
    let all = common
        .into_iter()
        .chain(own)
        .flat_map(|(family, rules)| rules.into_iter().map(move |rule| (family, rule)));
    all.filter(move |(_, rule)| seen.insert(rule.id))
}

/// The section of its family's `examples.md` that is about a rule.
pub struct Example {
    /// What was seen to go wrong on a real cluster, or what the rule rests on instead.
    pub evidence: Option<&'static str>,
    /// One or two fenced blocks, each under a label.
    pub blocks: &'static str,
}

pub fn example(rule: &Rule) -> Option<Example> {
    let common = [include_str!("../policy/examples.md"), include_str!("shared/examples.md")];
    let pages = common.into_iter().chain(FAMILIES.iter().map(|family| family.examples));
    let mut sections = pages.flat_map(|page| page.split("\n## "));
    let section = sections.find_map(|section| section.strip_prefix(rule.id)?.strip_prefix('\n'))?.trim();
    Some(match section.split_once("\n\n") {
        Some((evidence, blocks)) if evidence.ends_with('.') => Example { evidence: Some(evidence), blocks },
        _ => Example { evidence: None, blocks: section },
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::names::is_dns_label;

    #[test]
    fn every_field_of_our_crds_has_a_description() {
        fn assert_described(schema: &serde_json::Value, path: &str) {
            for (name, field) in schema["properties"].as_object().into_iter().flatten() {
                assert!(field["description"].is_string() || name == "metadata", "{path}.{name}");
                assert_described(field, &format!("{path}.{name}"));
            }
            let inner = ["items", "additionalProperties"].into_iter().filter_map(|it| schema.get(it));
            inner.for_each(|inner| assert_described(inner, path));
        }
        for crd in FAMILIES.iter().flat_map(|family| family.crds) {
            assert_described(&crd.schema(), crd.resource.kind);
        }
    }

    #[test]
    fn every_rule_has_an_id_of_its_own_and_an_explanation() {
        let docs =
            std::collections::HashMap::<_, _>::from_iter(catalogue().map(|(_, rule)| (rule.id, rule.doc)));
        let listed = FAMILIES.iter().flat_map(|family| family.policies).flat_map(|policy| policy.rules());
        for rule in listed.chain(catalogue().map(|(_, rule)| rule)) {
            assert!(is_dns_label(rule.id) && docs[rule.id] == rule.doc, "{}", rule.id);
            assert!(rule.paragraphs().count() >= 2, "{} needs a summary and an explanation", rule.id);
        }
    }
}
