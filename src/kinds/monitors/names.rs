//! Labels, and the names of what is made for a cluster. They are stored, so they may never change.

use crate::{
    syntax::names::{LONGEST_LABEL, is_dns_label, is_label_value},
    text,
};

pub const CLUSTER_LABEL: &str = "ceph.k8s.pgc.umn.edu/cluster";
pub const DAEMON_TYPE_LABEL: &str = "ceph.k8s.pgc.umn.edu/daemonType";
pub const MONITOR_LABEL: &str = "ceph.k8s.pgc.umn.edu/monitorService";
pub const ENTITY_LABEL: &str = "ceph.k8s.pgc.umn.edu/keyringEntity";
pub const ID_LABEL: &str = "stowgate.dev/monitor";

/// On a claim, so that a store says whose it is even when all else is gone.
pub const FSID_ANNOTATION: &str = "stowgate.dev/fsid";
pub const TAG_ANNOTATION: &str = "stowgate.dev/tag";
pub const ADDRESS_ANNOTATION: &str = "stowgate.dev/address";

/// On a CephCluster, its fsid once it has had a quorum. A restore may bring it back before its keys.
pub const FOUNDED_ANNOTATION: &str = "stowgate.dev/founded";

pub const FINALIZER: &str = "stowgate.dev/leave-quorum";

pub fn config_map(cluster: &str) -> String {
    format!("ceph-{cluster}-conf")
}

pub fn config_file(cluster: &str) -> String {
    format!("{cluster}.conf")
}

pub fn monmap(cluster: &str) -> String {
    format!("{cluster}-monmap")
}

pub fn headless_service(cluster: &str) -> String {
    dns_label(format!("ceph-{cluster}-mon"))
}

pub fn service(cluster: &str, id: &str) -> String {
    dns_label(format!("ceph-{cluster}-mon-{id}"))
}

pub fn job(cluster: &str, verb: &str, id: &str) -> String {
    dns_label(format!("ceph-{cluster}-{verb}-{id}"))
}

pub fn anchor(monitor: &str) -> String {
    dns_label(format!("ceph-{monitor}-anchor"))
}

pub fn pod(monitor: &str) -> String {
    format!("ceph-{monitor}")
}

/// Ceph calls a monitor `noname-…` until it learns its name, and renames such entries.
pub fn is_id(id: &str) -> bool {
    !id.is_empty() && is_label_value(id) && !id.starts_with("noname-")
}

pub fn is_fsid(text: &str) -> bool {
    let is_hex = |group: &str| group.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.split('-').all(is_hex)
        // Ceph reads the nil UUID as no fsid at all.
        && text.bytes().any(|byte| !matches!(byte, b'0' | b'-'))
}

/// A name that does not fit is made to, and gains a digest so that it stays distinct.
fn dns_label(name: String) -> String {
    if is_dns_label(&name) {
        return name;
    }
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
    let start: String = name.chars().map(plain).take(LONGEST_LABEL - 9).collect();
    format!("{start}-{}", text::digest(&name, 4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_cluster_and_id_give_a_service_name_of_their_own() {
        assert_eq!(service("main", "a"), "ceph-main-mon-a");
        let long = "c".repeat(63);
        let pairs = [("a.b", "x"), ("a-b", "x"), ("a-b", "X"), ("a-b", "x_y"), (&long, "a"), (&long, "b")];
        let names = std::collections::HashSet::from(pairs.map(|(cluster, id)| service(cluster, id)));
        assert_eq!(names.iter().filter(|name| is_dns_label(name)).count(), pairs.len(), "{names:?}");
    }
}
