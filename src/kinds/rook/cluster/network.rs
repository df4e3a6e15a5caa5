//! The networks that a cluster's daemons speak on.

use super::{RuleContext, api::NetworkMode, running};
use crate::{
    policy::prelude::*,
    syntax::{attachment, cidr},
};

const RANGES: Path<'_> = Path::new("spec.network.addressRanges");

rules! {
    /// A Multus selector does not name exactly one network.
    ///
    /// Rook rejects the spec. It takes `namespace/name@interface`, where only the name is required,
    /// or one attachment in JSON.
    SELECTOR = Deny "cluster-network-selector";

    /// An address range is not a CIDR, or has no Multus network.
    ///
    /// Rook rejects the spec. Write a range such as `10.0.0.0/24`. With Multus, a `public` or `cluster` range
    /// also needs the entry of the same name in `selectors`.
    ADDRESS_RANGE = Deny "cluster-address-range";

    /// Address ranges are set on the pod network.
    ///
    /// Rook rejects them, unless its operator runs with `ROOK_ENFORCE_HOST_NETWORK`. Set `provider` to `host`
    /// or `multus`, or remove them.
    RANGES_UNUSABLE = Warn "cluster-address-ranges-unusable";

    /// A running cluster moves between the pod network, the host's and Multus.
    ///
    /// Every daemon restarts with another address. On a move to or from the host network, each monitor is
    /// also replaced. Do it only on a healthy cluster.
    MODE_CHANGE = Warn "cluster-network-change";
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    selectors(cx, findings);
    address_ranges(cx, findings);
    mode(cx, findings);
}

fn selectors(cx: &RuleContext<'_>, findings: &mut Findings) {
    if cx.spec.network.mode() != NetworkMode::Multus {
        return;
    }
    for (network, selector) in cx.spec.network.selectors.each().filter(|(_, selector)| !selector.is_empty()) {
        if let Err(error) = attachment::check(selector) {
            let message = fix(
                format!("{} {error}, so Rook rejects the spec", quote(selector)),
                "name one, as namespace/name",
            );
            findings.add(&SELECTOR, Path::new("spec.network.selectors").field(network), message);
        }
    }
}

fn address_ranges(cx: &RuleContext<'_>, findings: &mut Findings) {
    let network = &cx.spec.network;
    for ((name, ranges), (_, selector)) in network.address_ranges.each().zip(network.selectors.each()) {
        for (path, range) in RANGES.field(name).entries(ranges) {
            let problem = match cidr::parse(range) {
                Err(error) => {
                    fix(format!("{error}, so Rook rejects the spec"), "write one such as 10.0.0.0/24")
                }
                Ok(_) if network.mode() == NetworkMode::Multus && selector.is_empty() => fix(
                    "belongs to no Multus network, so Rook rejects the spec",
                    format!("set selectors.{name}"),
                ),
                Ok(_) => continue,
            };
            findings.add(&ADDRESS_RANGE, path, problem.after(quote(range) + " "));
        }
    }
    if network.mode() == NetworkMode::Pod
        && network.address_ranges.each().any(|(_, ranges)| !ranges.is_empty())
    {
        let message =
            fix("Rook rejects ranges on the pod network", "set provider to host or multus, or remove them");
        findings.add(&RANGES_UNUSABLE, RANGES, message);
    }
}

fn mode(cx: &RuleContext<'_>, findings: &mut Findings) {
    let to = cx.spec.network.mode();
    if let Some(from) = running(cx).map(|old| old.network.mode()).filter(|from| *from != to) {
        let message = fix(
            format!(
                "every daemon restarts to move from the {} to the {} network",
                from.as_str(),
                to.as_str()
            ),
            "do it only on a healthy cluster",
        );
        findings.add(&MODE_CHANGE, "spec.network.provider", message);
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    #[test]
    fn a_multus_selector_names_one_network() {
        CLUSTER.creates(&[
            ("network: {provider: multus, selectors: {public: ns/a, cluster: ''}}", ""),
            (
                "network: {provider: host, selectors: {cluster: 'a,b'}}",
                "warn rook-value-ignored spec.network.selectors",
            ),
            (
                "network: {provider: multus, selectors: {cluster: 'a,b'}}",
                "deny cluster-network-selector spec.network.selectors.cluster",
            ),
        ]);
    }

    #[test]
    fn a_range_is_a_cidr_on_a_network_that_can_have_one() {
        let ranged = |provider, range| {
            let selectors = if provider == "multus" { "public: a" } else { "" };
            format!(
                "network: {{provider: '{provider}', selectors: {{{selectors}}}, addressRanges: {{{range}}}}}"
            )
        };
        let denied = |network| format!("deny cluster-address-range spec.network.addressRanges.{network}[0]");
        CLUSTER.creates(&[
            (&ranged("host", "cluster: [10.0.0.1/24]"), ""),
            (&ranged("multus", "public: [10.0.0.0/24]"), ""),
            (&ranged("", "public: []"), ""),
            (&ranged("host", "public: [10.0.0.0/33]"), &denied("public")),
            (&ranged("multus", "cluster: [10.0.0.0/24]"), &denied("cluster")),
            (
                &ranged("", "public: [10.0.0.0/24]"),
                "warn cluster-address-ranges-unusable spec.network.addressRanges",
            ),
        ]);
    }

    #[test]
    fn only_a_change_of_mode_warns() {
        let warned = "warn cluster-network-change spec.network.provider";
        CLUSTER.updates(&[
            ("network: {hostNetwork: true}", "network: {provider: host}", ""),
            ("", "network: {hostNetwork: true}", warned),
            ("network: {provider: multus}", "", warned),
        ]);
    }
}
