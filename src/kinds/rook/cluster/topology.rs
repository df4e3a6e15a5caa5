//! The Nodes' labels and addresses, as Rook builds a CRUSH map and binds its monitors by them.

use std::collections::BTreeMap;

use super::{
    NetworkMode, RuleContext,
    hosts::{self, LEVELS},
};
use crate::{
    ceph::{IP_FAMILY, NODES, TOPOLOGY},
    object::{Objects, Stored},
    policy::prelude::*,
};

rules! {
    /// `network.ipFamily` is not that of the pods' first address.
    ///
    /// Rook has each monitor bind that address, with only the other family enabled, so none starts. Set `ipFamily`
    /// to the family of the Nodes' `podCIDR`.
    IP_FAMILY_OTHER = Warn "cluster-ip-family" on Cluster, reads [&NODES];

    /// The topology labels of the Nodes with disks make no CRUSH map.
    ///
    /// Each name stands once in that map. So a zone cannot be called like its region or like the root, `default`, and
    /// a rack lies in one zone. Relabel the Nodes before the first OSD is made.
    LABELS = Warn "cluster-topology-labels" on Cluster, reads [&NODES];
}

/// Each is looked at for each level.
const MOST_HOSTS: usize = 200;

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(nodes) = cx.facts.objects.known(&NODES) else { return };
    ip_family(cx, nodes, findings);
    if cx.object.raw_at(&["status", "storage", "osd"]).is_none() {
        labels(cx, nodes, findings);
    }
}

fn labels(cx: &RuleContext<'_>, nodes: &Objects, findings: &mut Findings) {
    let root = cx.spec.storage.config.get("crushRoot").map_or("default", String::as_str);
    // Thousands of Nodes lie in a few places, and if those make a map, so do the hosts among them.
    let one_of_each = nodes.index_keys(TOPOLOGY).filter_map(|key| nodes.indexed(key).next()).map(|it| &**it);
    if let Some(problem) =
        clash(root, one_of_each).and_then(|_| clash(root, hosts::with_disks(cx.spec, nodes)))
    {
        let message =
            fix(format!("by the Nodes' labels {problem}, so their OSDs do not start"), "relabel them");
        findings.add(&LABELS, "spec.storage", message);
    }
}

fn clash<'a>(root: &'a str, nodes: impl Iterator<Item = &'a Stored>) -> Option<String> {
    // By name, its level and its parent.
    let mut buckets = BTreeMap::from([(root, ("root", ""))]);
    for node in nodes.take(MOST_HOSTS) {
        let mut parent = root;
        for (level, name) in
            LEVELS.into_iter().filter_map(|(level, label)| Some((level, node.meta.label(label)?)))
        {
            match *buckets.entry(name).or_insert((level, parent)) {
                (other, _) if other != level => return Some(format!("a {level} has the name of a {other}")),
                (_, other) if other != parent && ![other, parent].contains(&root) => {
                    return Some(format!("one {level} lies in two places"));
                }
                _ => parent = name,
            }
        }
    }
    None
}

fn ip_family(cx: &RuleContext<'_>, nodes: &Objects, findings: &mut Findings) {
    let network = &cx.spec.network;
    let own = if network.ip_family.is_empty() { "IPv4" } else { &network.ip_family };
    let families = Vec::from_iter(nodes.index_keys(IP_FAMILY).filter_map(|key| key.strip_prefix(IP_FAMILY)));
    if let [family] = families[..]
        && family != own
        && !network.dual_stack
        && network.mode() == NetworkMode::Pod
    {
        let message = fix(
            format!("the monitors bind {own}, and their pods' first address is {family}"),
            format!("use {family}"),
        );
        findings.add(&IP_FAMILY_OTHER, "spec.network.ipFamily", message);
    }
}
