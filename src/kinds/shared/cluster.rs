//! Rules for a Ceph cluster's data directory and its number of monitors.

use crate::{paths::clean_path, policy::prelude::*};

rules! {
    /// `dataDirHostPath` is a directory that Rook uses itself.
    ///
    /// Rook refuses `/etc/ceph`, `/rook` and `/var/log/ceph`, says so only in its log, and builds nothing. A
    /// directory below one of them only warns. Use one such as `/var/lib/rook`.
    DATA_DIR_RESERVED = Deny "data-dir-reserved";

    /// The number of monitors is even.
    ///
    /// A quorum is a majority, so four monitors survive only one failure, as three do. Use an odd number.
    MON_COUNT_EVEN = Warn "mon-count-even";

    /// Nodes are listed while `useAllNodes` is true.
    ///
    /// Rook ignores the list and takes disks on every node. Set `useAllNodes` to false. On a CephCluster this
    /// is a warning. A Fleet is denied, because its chart would then take every empty disk on every node.
    STORAGE_NODES_IGNORED = Deny "storage-nodes-ignored";

    /// A cluster's `storage` selects no node and has no device set.
    ///
    /// The cluster comes up without OSDs, so it can store nothing. List `nodes`, set `useAllNodes`, or add
    /// `storageClassDeviceSets`.
    STORAGE_NO_NODES = Warn "storage-no-nodes";
}

/// Rook mounts these in its own containers.
const RESERVED_DIRECTORIES: [&str; 3] = ["/etc/ceph", "/rook", "/var/log/ceph"];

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
        let message = fix(format!("{} {effect}", quote(directory)), "use one such as /var/lib/rook");
        findings.add_as(severity, &DATA_DIR_RESERVED, path, message);
    }
}

pub fn check_mon_count(count: i64, path: Path<'_>, findings: &mut Findings) {
    if count > 0 && count % 2 == 0 {
        let message =
            fix(format!("{count} monitors survive no more failures than {}", count - 1), "use an odd number");
        findings.add(&MON_COUNT_EVEN, path, message);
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
}
