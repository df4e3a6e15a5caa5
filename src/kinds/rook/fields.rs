//! The names of the fields of Rook's kinds, to tell one that is misspelt or at the wrong level.

use std::{collections::BTreeMap, sync::LazyLock};

use serde_json::Value;

use crate::{
    object::Resource,
    policy::{general::FIELD_MISPLACED, prelude::*},
    text::table,
};

/// By level, as in `CephCluster.storage.nodes`, every name that Rook has had there.
/// A level with `*` takes other names too.
static LEVELS: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
    let lines = table(include_str!("fields.txt")).filter_map(|line| line.split_once(": "));
    lines.flat_map(|(levels, names)| levels.split(' ').map(move |level| (level, names))).collect()
});
/// In steps up and down. A name from further away is more likely a coincidence.
const FURTHEST: usize = 3;
/// Many sections have these, so another's says nothing.
const GENERIC: [&str; 3] = ["enabled", "name", "type"];
const MOST_UNKNOWN: usize = 50;

/// A name that resembles none draws nothing, since the cluster's Rook may be newer.
pub fn check(resource: &Resource, spec: &Value, findings: &mut Findings) {
    if resource.group == "ceph.rook.io" {
        walk(resource.kind, spec, Path::new("spec"), &mut { MOST_UNKNOWN }, findings);
    }
}

pub fn is_in_cluster_spec(name: &str) -> bool {
    LEVELS.get("CephCluster").is_some_and(|names| names.split(' ').any(|known| known == name))
}

fn walk(level: &str, value: &Value, path: Path<'_>, budget: &mut usize, findings: &mut Findings) {
    let Some(known) = LEVELS.get(level).filter(|known| !known.starts_with('*')) else { return };
    for (path, entry) in path.entries(value.as_array().into_iter().flatten()) {
        walk(level, entry, path, budget, findings);
    }
    for (name, child) in value.as_object().into_iter().flatten().filter(|(_, child)| !child.is_null()) {
        if known.split(' ').any(|known| known == name) {
            if child.is_object() || child.is_array() {
                walk(&format!("{level}.{name}"), child, path.key(name), budget, findings);
            }
        } else if let Some(left) = budget.checked_sub(1) {
            *budget = left;
            let absent = known.split(' ').filter(|known| value.get(known).is_none());
            let misspelt = || {
                closest(name, absent)
                    .map(|meant| fix("is not a field of Rook's", format!("did you mean {meant}?")))
            };
            if let Some(message) = elsewhere(level, name).or_else(misspelt) {
                findings.add(&FIELD_MISPLACED, path.key(name), message);
            }
        }
    }
}

fn elsewhere(level: &str, name: &str) -> Option<Message> {
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    let (wanted, depth) = (plain(name), |level: &str| level.split('.').count());
    let places = LEVELS.iter().filter_map(|(other, names)| {
        let shared = other.split('.').zip(level.split('.')).take_while(|(left, right)| left == right).count();
        let (up, down) = (depth(level) - shared, depth(other) - shared);
        let is_related = shared > 0
            && up + down <= FURTHEST
            && !GENERIC.contains(&name)
            && (up == 0 || down == 0 || name.len() > 9 || names.starts_with('*'));
        let known = is_related.then(|| names.split(' ').find(|known| plain(known) == wanted))??;
        Some((up + down, up, *other, known))
    });
    let (distance, _, other, known) = places.min()?;
    let place = other.split_once('.').map_or("spec".to_owned(), |(_, below)| format!("spec.{below}"));
    (distance > 0).then(|| {
        fix("is not a field at this level, so it has no effect", format!("did you mean {place}.{known}?"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        ceph::{BLOCK_POOL, CLUSTER},
        testing::rook::object,
    };

    #[test]
    fn a_known_name_is_sent_to_its_place_and_a_new_one_left_alone() {
        for (resource, spec, expected) in [
            (&CLUSTER, "storage: {encryptedDevice: true}", "spec.storage.config.encryptedDevice"),
            (&CLUSTER, "provider: host", "spec.network.provider"),
            (&CLUSTER, "storage: {nodes: [{name: a, dashboard: {}}]}", "spec.dashboard"),
            (&CLUSTER, "mon: {allowMultiplePerNodes: true}", "allowMultiplePerNode"),
            (&CLUSTER, "storage: {config: {anything: a}}, fromTheFuture: 1, type: a, mon: {cuont: null}", ""),
            (&BLOCK_POOL, "replicated: {minSize: 2}", "spec.parameters.min_size"),
            (&BLOCK_POOL, "failuredomain: host", "failureDomain"),
        ] {
            let findings = Findings::of(|findings| check(resource, &object("a/a", spec)["spec"], findings));
            let help = findings.iter().flat_map(|finding| finding.message.help.clone()).collect::<String>();
            assert_eq!(help.trim_start_matches("did you mean ").trim_end_matches('?'), expected, "{spec}");
        }
    }
}
