//! Whether each of a cluster's daemons has somewhere to run.

use super::{RuleContext, api::Zone, hosts};
use crate::{
    ceph::NODES,
    kinds::rook::scheduling::{NO_ROOM, Reach},
    object::Objects,
    policy::prelude::*,
};

rules! {
    /// There are more monitors than Nodes that they may run on.
    ///
    /// Without `allowMultiplePerNode` each monitor needs a Node of its own, which its affinity selects and
    /// whose taints it tolerates. Add Nodes, loosen the placement or lower `mon.count`.
    TOO_FEW_NODES = Warn "cluster-too-few-nodes" on Cluster, reads [&NODES];
}

const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
/// Each may take a look at every Node.
const MOST_ZONES: usize = 9;

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(nodes) = cx.facts.objects.known(&NODES) else { return };
    if monitors(cx, nodes, findings) {
        managers(cx, nodes, findings);
    }
    zones(cx, nodes, findings);
    osds(cx, nodes, findings);
    device_sets(cx, nodes, findings);
}

fn device_sets(cx: &RuleContext<'_>, nodes: &Objects, findings: &mut Findings) {
    let storage = &cx.spec.storage;
    let all = cx.spec.placement.get("all").filter(|_| !storage.only_apply_osd_placement);
    for (path, set) in Path::new("spec.storage.storageClassDeviceSets")
        .entries(&storage.storage_class_device_sets)
        .take(MOST_ZONES)
    {
        let placements =
            [("placement", Some(&set.placement)), ("preparePlacement", set.prepare_placement.as_ref())];
        let is_nowhere = |own| Reach::merged(all, Some(own)).fewer_than(1, nodes).is_some();
        if let Some((field, _)) = placements
            .into_iter()
            .find(|(_, own)| own.is_some_and(|it| it.node_affinity.is_some() && is_nowhere(it)))
        {
            let message = fix(
                format!("no OSD of the set {} may run on any Node", quote(&set.name)),
                "tolerate the taints, or widen the affinity",
            );
            findings.add(&NO_ROOM, path.field(field), message);
        }
    }
}

/// Returns whether they have room.
fn monitors(cx: &RuleContext<'_>, nodes: &Objects, findings: &mut Findings) -> bool {
    let mon = &cx.spec.mon;
    let has_own_place =
        !mon.floating_mon.name.is_empty() || (mon.is_stretch() && cx.spec.placement.contains_key("arbiter"));
    let needed = if mon.allow_multiple_per_node { 1 } else { mon.count() - u64::from(has_own_place) };
    let Some(present) = hosts::reach(cx.spec, "mon").fewer_than(needed, nodes) else { return true };
    let advice = match nodes.iter().count() as u64 == present {
        true => "add nodes, or lower the count",
        false => "tolerate the other Nodes' taints, or widen the affinity",
    };
    let problem = format!("Rook will not place {} on {}", count(needed, "monitor"), count(present, "Node"));
    findings.add(&TOO_FEW_NODES, "spec.mon.count", fix(problem, advice));
    false
}

fn managers(cx: &RuleContext<'_>, nodes: &Objects, findings: &mut Findings) {
    let mgr = &cx.spec.mgr;
    let needed = if mgr.allow_multiple_per_node { 1 } else { mgr.count.clamp(1, 5).unsigned_abs() };
    if let Some(present) = hosts::reach(cx.spec, "mgr").fewer_than(needed, nodes) {
        let problem = format!("the managers need {}, and may run on {present}", count(needed, "Node"));
        findings.add(&NO_ROOM, "spec.mgr.count", fix(problem, "lower the count, or loosen their placement"));
    }
}

fn zones(cx: &RuleContext<'_>, nodes: &Objects, findings: &mut Findings) {
    let (mon, stretch) = (&cx.spec.mon, &cx.spec.mon.stretch_cluster);
    for (field, zones, label) in [
        ("spec.mon.zones", &mon.zones, &mon.failure_domain_label),
        ("spec.mon.stretchCluster.zones", &stretch.zones, &stretch.failure_domain_label),
    ] {
        let label = if label.is_empty() { ZONE_LABEL } else { label };
        let is_empty = |zone: &Zone| nodes.iter().all(|node| node.meta.label(label) != Some(&zone.name));
        for (path, zone) in
            Path::new(field).entries(zones).take(MOST_ZONES).filter(|(_, zone)| is_empty(zone))
        {
            let problem = format!("no Node has {} as its {}", quote(&zone.name), quote(label));
            findings.add(&NO_ROOM, path.field("name"), fix(problem, "label the zone's Nodes"));
        }
    }
}

fn osds(cx: &RuleContext<'_>, nodes: &Objects, findings: &mut Findings) {
    let (spec, storage, reach) = (cx.spec, &cx.spec.storage, hosts::reach(cx.spec, "osd"));
    let listed = storage.nodes.iter().filter_map(|node| hosts::named(&node.name, nodes));
    let barred = match storage.use_all_nodes {
        true => reach.fewer_than(1, nodes).map(|_| "any Node".to_owned()).unwrap_or_default(),
        false => list(listed.filter(|node| !reach.admits(node)).map(|node| quote(&node.meta.name))),
    };
    if !barred.is_empty() {
        let message =
            fix(format!("no OSD may run on {barred}"), "tolerate the taints, or widen the affinity");
        findings.add(&NO_ROOM, "spec.placement.osd", message);
    }
    // With the same placement, a job runs wherever an OSD does.
    if !storage.only_apply_osd_placement
        && !["osd", "prepareosd"].iter().any(|key| spec.placement.contains_key(*key))
    {
        return;
    }
    let all = spec.placement.get("all").filter(|_| !storage.only_apply_osd_placement);
    let jobs = Reach::merged(all, spec.placement.get("prepareosd"));
    let unprepared = list(
        hosts::with_disks(spec, nodes)
            .filter(|node| !jobs.admits(node))
            .take(5)
            .map(|node| quote(&node.meta.name)),
    );
    if !unprepared.is_empty() {
        let message = fix(
            format!("the jobs that prepare disks may not run on {unprepared}"),
            "give them the OSDs' placement",
        );
        findings.add(&NO_ROOM, "spec.placement.prepareosd", message);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{Fixture, rook::*};

    /// Four Nodes, of which the first two are tainted for storage and lie in the zone `east`.
    fn fixture() -> Fixture {
        let nodes = nodes(4).enumerate().map(|(number, mut node)| {
            let key = if number < 2 { "storage" } else { "node.kubernetes.io/not-ready" };
            node["spec"] = json!({"taints": [{"key": key, "value": "yes", "effect": "NoSchedule"}]});
            node["metadata"]["labels"][ZONE_LABEL] = json!(if number < 2 { "east" } else { "west" });
            node
        });
        Fixture::cluster().with(&NODES, nodes)
    }

    #[test]
    fn taints_affinities_and_zones_leave_each_daemon_room() {
        let tolerant = "{tolerations: [{key: storage, value: 'yes'}]}";
        let in_zone = |zone| {
            let term =
                format!("{{matchExpressions: [{{key: {ZONE_LABEL}, operator: In, values: [{zone}]}}]}}");
            format!(
                "{{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{term}]}}}}}}"
            )
        };
        let (no_mon, stuck) = ("warn cluster-too-few-nodes spec.mon.count", |field| {
            format!("warn daemon-unschedulable spec.{field}")
        });
        CLUSTER.creates_in(
            &fixture(),
            &[
                ("", no_mon),
                ("placement: {mon: {tolerations: [{key: storage, value: 'no'}]}}", no_mon),
                (&format!("placement: {{all: {tolerant}}}"), ""),
                (&format!("placement: {{all: {tolerant}, mon: {}}}", in_zone("east")), no_mon),
                ("mon: {count: 1}, mgr: {count: 3}", &stuck("mgr.count")),
                ("mon: {count: 1, zones: [{name: north}]}", &stuck("mon.zones[0].name")),
                (
                    &format!("mon: {{count: 1}}, placement: {{osd: {}}}", in_zone("east")),
                    &stuck("placement.osd"),
                ),
                (
                    "mon: {count: 1}, storage: {useAllNodes: false, nodes: [{name: host0}]}",
                    &stuck("placement.osd"),
                ),
                (
                    &format!("mon: {{count: 1}}, placement: {{osd: {tolerant}}}"),
                    &stuck("placement.prepareosd"),
                ),
                (&format!("mon: {{count: 1}}, placement: {{osd: {tolerant}, prepareosd: {tolerant}}}"), ""),
            ],
        );
        let apart = "podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: rook-ceph-mds}}}]}";
        let servers = |active| format!("metadataServer: {{activeCount: {active}, placement: {{{apart}}}}}");
        FILESYSTEM
            .creates_in(&fixture(), &[(&servers(1), ""), (&servers(2), &stuck("metadataServer.placement"))]);
    }
}
