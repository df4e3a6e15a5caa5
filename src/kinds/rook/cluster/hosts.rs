//! The hosts that will really have OSDs.

use std::collections::BTreeSet;

use super::{Spec, selection};
use crate::{
    kinds::rook::scheduling::Reach,
    object::{Key, Objects, Stored},
};

/// The types of CRUSH bucket that a label can stand for, from the largest on, each with that label.
pub const LEVELS: [(&str, &str); 9] = [
    ("region", "topology.kubernetes.io/region"),
    ("zone", "topology.kubernetes.io/zone"),
    ("datacenter", "topology.rook.io/datacenter"),
    ("room", "topology.rook.io/room"),
    ("pod", "topology.rook.io/pod"),
    ("pdu", "topology.rook.io/pdu"),
    ("row", "topology.rook.io/row"),
    ("rack", "topology.rook.io/rack"),
    ("chassis", "topology.rook.io/chassis"),
];

/// `None` for a type of bucket that no label stands for.
pub fn label_of(level: &str) -> Option<&'static str> {
    LEVELS.into_iter().find_map(|(own, label)| (own == level).then_some(label))
}

/// Rook takes a Node's hostname label or its name.
pub fn named<'a>(name: &str, nodes: &'a Objects) -> Option<&'a Stored> {
    nodes.indexed(name).next().or_else(|| nodes.get(&Key::cluster_scoped(name))).map(|node| &**node)
}

pub fn reach<'a>(spec: &'a Spec, daemon: &str) -> Reach<'a> {
    Reach::merged(spec.placement.get("all"), spec.placement.get(daemon))
}

/// The Nodes on whose own disks Rook sets out to make OSDs.
pub fn with_disks<'a>(spec: &'a Spec, nodes: &'a Objects) -> impl Iterator<Item = &'a Stored> {
    let (storage, reach) = (&spec.storage, reach(spec, "osd"));
    let bare: BTreeSet<_> = selection::without_disks(storage).into_iter().collect();
    let all = (storage.use_all_nodes && bare.is_empty()).then(|| nodes.iter().map(|node| &**node));
    let listed = storage.nodes.iter().filter(|_| !storage.use_all_nodes).map(|node| &*node.name);
    let listed: BTreeSet<_> = listed.filter(|name| !bare.contains(&Some(*name))).collect();
    let listed = listed.into_iter().filter_map(|name| named(name, nodes));
    all.into_iter().flatten().chain(listed).filter(move |node| reach.admits(node))
}

/// How many failure domains of this type hold OSDs, if that is below `needed`. `None` also where it
/// cannot be told, and where there is no OSD at all, which other rules report.
pub fn fewer_domains(spec: &Spec, domain: &str, needed: u64, nodes: &Objects) -> Option<u64> {
    let label = if domain == "host" { "" } else { label_of(domain)? };
    let count = |hosts: &mut dyn Iterator<Item = &Stored>| {
        let (mut domains, mut has_any) = (BTreeSet::new(), false);
        for host in hosts {
            has_any = true;
            domains.extend(if label.is_empty() { Some(&*host.meta.name) } else { host.meta.label(label) });
            if domains.len() as u64 >= needed {
                break;
            }
        }
        has_any.then_some(domains.len() as u64)
    };
    let on_disks = count(&mut with_disks(spec, nodes));
    // An OSD on a volume may land on any Node.
    let on_volumes =
        spec.storage.storage_class_device_sets.iter().fold(0, |sum, set| set.count.saturating_add(sum));
    let present = match on_volumes {
        0 => on_disks?,
        _ => count(&mut nodes.iter().map(|node| &**node))?
            .min(on_disks.unwrap_or(0).saturating_add(on_volumes)),
    };
    (present < needed).then_some(present)
}
