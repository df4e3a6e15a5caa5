//! Rules for a Rook cluster's settings, whether a CephCluster holds them or a Fleet.

use super::{DATA_DIR_RESERVED, MON_COUNT_EVEN, STORAGE_NO_NODES, STORAGE_NODES_IGNORED};
use crate::{
    object::Path,
    policy::{Findings, Severity},
    text::quote,
};

/// Rook mounts these in its own containers.
const RESERVED_DIRECTORIES: [&str; 3] = ["/etc/ceph", "/rook", "/var/log/ceph"];

/// An absolute path without `.`, `..` and repeated or trailing slashes.
pub fn clean_path(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}

pub fn check_data_dir(directory: &str, path: Path<'_>, findings: &mut Findings) {
    let cleaned = clean_path(directory);
    for reserved in RESERVED_DIRECTORIES {
        let (severity, effect) = match cleaned.strip_prefix(reserved) {
            Some("") => (Severity::Deny, "is one of Rook's own directories, so it builds nothing".to_owned()),
            Some(rest) if rest.starts_with('/') => {
                (Severity::Warn, format!("is inside Rook's own {reserved}"))
            }
            _ => continue,
        };
        let message = format!("{} {effect}; use one such as /var/lib/rook", quote(directory));
        findings.add_as(severity, &DATA_DIR_RESERVED, path, message);
    }
}

pub fn check_mon_count(count: i64, path: Path<'_>, findings: &mut Findings) {
    if count > 0 && count % 2 == 0 {
        let message =
            format!("{count} monitors survive no more failures than {}; use an odd number", count - 1);
        findings.add(&MON_COUNT_EVEN, path, message);
    }
}

/// Which nodes give their disks to Ceph.
pub struct NodeSelection {
    pub use_all_nodes: bool,
    pub has_nodes: bool,
    pub has_device_sets: bool,
}

impl NodeSelection {
    /// `path` is the section that holds `nodes`, and `ignored` is how to report a list without effect.
    pub fn check(&self, path: Path<'_>, ignored: Severity, findings: &mut Findings) {
        if self.use_all_nodes && self.has_nodes {
            let message = "Rook ignores this list and takes disks on every node; set useAllNodes to false";
            findings.add_as(ignored, &STORAGE_NODES_IGNORED, path.field("nodes"), message);
        } else if !(self.use_all_nodes || self.has_nodes || self.has_device_sets) {
            findings.add(
                &STORAGE_NO_NODES,
                path,
                "selects no storage, so no OSD appears; list nodes, or set useAllNodes",
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::assert_table;

    #[test]
    fn rooks_own_directories_are_reserved() {
        let table = [
            (json!("/var/lib/rook"), ""),
            (json!("/rookery"), ""),
            (json!("/rook"), "deny data-dir-reserved d"),
            (json!("/etc/x/..//./ceph/"), "deny data-dir-reserved d"),
            (json!("/var/log/ceph/a"), "warn data-dir-reserved d"),
        ];
        assert_table(table, |directory: &String, findings| {
            check_data_dir(directory, Path::new("d"), findings)
        });
    }

    #[test]
    fn an_even_number_of_monitors_warns() {
        let table = [(json!(0), ""), (json!(1), ""), (json!(2), "warn mon-count-even c"), (json!(3), "")];
        assert_table(table, |count, findings| check_mon_count(*count, Path::new("c"), findings));
    }

    #[test]
    fn exactly_one_way_selects_the_nodes() {
        let table = [
            (json!([true, false, false]), ""),
            (json!([false, true, false]), ""),
            (json!([false, false, true]), ""),
            (json!([true, true, false]), "deny storage-nodes-ignored s.nodes"),
            (json!([false, false, false]), "warn storage-no-nodes s"),
        ];
        assert_table(table, |&(use_all_nodes, has_nodes, has_device_sets), findings| {
            NodeSelection { use_all_nodes, has_nodes, has_device_sets }.check(
                Path::new("s"),
                Severity::Deny,
                findings,
            );
        });
    }
}
