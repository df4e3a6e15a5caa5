//! On which Nodes a daemon can run.

use k8s_openapi::api::core::v1::{NodeSelector, NodeSelectorRequirement, Toleration};

use crate::{
    ceph::{HOSTNAME, NODES, TAINT},
    kinds::pod::placement::Placement,
    object::{Objects, Stored},
    policy::prelude::*,
};

rules! {
    /// A daemon has nowhere to run.
    ///
    /// Its affinity, its zones or the Nodes' taints leave too few Nodes, so a pod stays pending or a disk
    /// gets no OSD. Add or label Nodes, tolerate the taints, or widen the affinity. Temporary taints that
    /// Kubernetes sets itself, such as `node.kubernetes.io/not-ready`, are ignored. Nodes may yet join, so
    /// this only warns.
    NO_ROOM = Warn "daemon-unschedulable" on Cluster, reads [&NODES];
}

/// What some placements ask of a Node together.
#[derive(Default)]
pub struct Reach<'a> {
    selectors: Vec<&'a NodeSelector>,
    tolerations: Vec<&'a Toleration>,
}

fn required(placement: &Placement) -> Option<&NodeSelector> {
    placement.node_affinity.as_ref()?.required_during_scheduling_ignored_during_execution.as_ref()
}

impl<'a> Reach<'a> {
    /// Every affinity holds, and every toleration counts.
    pub fn of(placements: impl IntoIterator<Item = &'a Placement>) -> Self {
        let mut reach = Self::default();
        for placement in placements {
            reach.selectors.extend(required(placement));
            reach.tolerations.extend(&placement.tolerations);
        }
        reach
    }

    /// As Rook merges `all` with a daemon's own, whose affinity replaces the other's.
    pub fn merged(all: Option<&'a Placement>, own: Option<&'a Placement>) -> Self {
        let mut reach = Self::of(all.into_iter().chain(own));
        if let Some(own) = own.filter(|own| own.node_affinity.is_some()) {
            reach.selectors = Vec::from_iter(required(own));
        }
        reach
    }

    pub fn admits(&self, node: &Stored) -> bool {
        let matches = |selector: &&NodeSelector| {
            let mut terms = selector.node_selector_terms.iter();
            terms.len() == 0
                || terms.any(|term| {
                    term.match_expressions.iter().flatten().all(|it| holds(it, node.meta.label(&it.key)))
                        && term.match_fields.iter().flatten().all(|it| holds(it, Some(&node.meta.name)))
                })
        };
        let mut taints = node.index_keys.iter().filter_map(|key| key.strip_prefix(TAINT));
        taints.all(|taint| self.tolerations.iter().any(|it| tolerates(it, taint)))
            && self.selectors.iter().all(matches)
    }

    /// How many of `nodes` it admits, if that is below `needed`. Never counts further.
    pub fn fewer_than(&self, needed: u64, nodes: &Objects) -> Option<u64> {
        let present = (0..needed).zip(nodes.iter().filter(|node| self.admits(node))).count() as u64;
        (present < needed).then_some(present)
    }
}

/// For a daemon that takes nothing from the cluster's placement.
pub fn somewhere(placement: &Placement, path: Path<'_>, facts: &Facts<'_>, findings: &mut Findings) {
    let nodes = facts.objects.known(&NODES).filter(|nodes| !nodes.is_empty());
    if nodes.and_then(|nodes| Reach::of([placement]).fewer_than(1, nodes)).is_some() {
        findings.add(
            &NO_ROOM,
            path,
            fix("the daemon may run on no Node", "tolerate the taints, or widen the affinity"),
        );
    }
}

fn holds(requirement: &NodeSelectorRequirement, value: Option<&str>) -> bool {
    let is_listed = || requirement.values.iter().flatten().any(|listed| Some(&**listed) == value);
    match requirement.operator.as_str() {
        "In" => is_listed(),
        "NotIn" => !is_listed(),
        "DoesNotExist" => value.is_none(),
        // `Gt` and `Lt` get the benefit of the doubt.
        _ => value.is_some(),
    }
}

/// `taint` is `key=value:Effect`.
fn tolerates(toleration: &Toleration, taint: &str) -> bool {
    let ((key, value), effect) = taint
        .rsplit_once(':')
        .and_then(|(pair, effect)| Some((pair.split_once('=')?, effect)))
        .unwrap_or_default();
    let fits = |field: &Option<String>, actual| {
        field.as_deref().is_none_or(|field| field.is_empty() || field == actual)
    };
    fits(&toleration.key, key)
        && fits(&toleration.effect, effect)
        && (!matches!(toleration.operator.as_deref(), None | Some("" | "Equal"))
            || toleration.value.as_deref().unwrap_or_default() == value)
}

/// Whether two pods labelled `app` may not share a Node.
pub fn keeps_apart(placement: &Placement, app: &str) -> bool {
    let terms = placement
        .pod_anti_affinity
        .iter()
        .flat_map(|it| &it.required_during_scheduling_ignored_during_execution);
    terms.flatten().filter(|term| term.topology_key == HOSTNAME).flat_map(|term| &term.label_selector).any(
        |selector| {
            let mut expressions = selector.match_expressions.iter().flatten();
            selector
                .match_labels
                .as_ref()
                .and_then(|labels| labels.get("app"))
                .is_some_and(|named| named == app)
                || expressions
                    .any(|it| it.key == "app" && it.operator == "In" && holds_value(&it.values, app))
        },
    )
}

fn holds_value(values: &Option<Vec<String>>, wanted: &str) -> bool {
    values.iter().flatten().any(|value| value == wanted)
}
