//! What each denial of Rook's kinds rests on. `make neighbours` applies the proven ones to a real Rook.

use crate::policy::Rule;

const PROVEN_ON: &str = "Rook 1.20.6 with Ceph 20.2.4";

const PROVEN: &[&str] = &[
    "client-refused",
    "cluster-address-range",
    "cluster-ceph-downgrade",
    "cluster-cleanup-armed",
    "cluster-cleanup-value",
    "cluster-daemon-count",
    "cluster-daemon-metadata",
    "cluster-data-dir-format",
    "cluster-data-dir-immutable",
    "cluster-data-dir-missing",
    "cluster-image-missing",
    "cluster-mon-zones",
    "cluster-mons-share-host",
    "cluster-namespace-taken",
    "cluster-network-selector",
    "cluster-stretch",
    "cluster-uninstall-with-volumes",
    "cluster-wipes-other-clusters",
    "data-dir-reserved",
    "device-set-encryption-immutable",
    "device-set-name-repeated",
    "device-set-templates",
    "filesystem-name",
    "filesystem-pool-name-repeated",
    "image-format",
    "placement-affinity",
    "placement-spread",
    "placement-toleration",
    "pool-chunks",
    "pool-chunks-immutable",
    "pool-compression-mode",
    "pool-isa-chunks",
    "pool-mirroring-erasure-coded",
    "pool-mirroring-mode",
    "pool-name-immutable",
    "pool-needs-replication",
    "pool-redundancy-lost",
    "pool-replicas-per-domain",
    "pool-size-unsafe",
    "pool-snapshot-schedule",
    "pool-stretch-size",
    "pool-sub-failure-domain",
    "pool-type-conflict",
    "pool-type-immutable",
    "pool-type-missing",
    "resources-limit-below-request",
    "rook-deletion-destroys-data",
    "rook-deletion-foreground",
    "rook-deletion-in-use",
    "rook-deletion-waits",
    "rook-force-deletion",
    "rook-interval-format",
    "rook-kms-connection",
    "rook-kms-engine",
    "rook-secret-deletion",
    "storage-dropped",
    "storage-widened",
    "store-certificate-missing",
    "store-ciphers",
    "store-dns-name",
    "store-implicit-tenants",
    "store-name",
    "store-placement",
    "store-pool-conflict",
    "store-port",
    "topic-endpoint",
];

/// The rest, each with what it rests on instead.
const READ: &[(&str, &str)] = &[
    ("chart-values", "`helm template` of Rook's charts from 1.15 to 1.20, which fails on each"),
    (
        "cluster-kms-removed",
        "Rook's source: an OSD's Deployment fetches its key from the service only while `security.kms` names one",
    ),
];

pub fn evidence(rule: &Rule) -> Option<String> {
    let seen = PROVEN.contains(&rule.id).then(|| format!("Seen on {PROVEN_ON}."));
    let read = || READ.iter().find(|(id, _)| *id == rule.id);
    seen.or_else(|| read().map(|(_, source)| format!("Not seen on a real cluster. It rests on {source}.")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{kinds::rook::FAMILY, policy::Severity};

    #[test]
    fn every_denial_has_its_evidence_and_every_claim_its_proof() {
        for rule in FAMILY.rules.iter().copied().flatten().filter(|rule| rule.severity == Severity::Deny) {
            assert!(evidence(rule).is_some(), "{} needs a proof; see docs/testing.md", rule.id);
        }
        let rows = include_str!("../../../tests/e2e/neighbours/rook/proofs.yaml");
        let edits = concat!(
            include_str!("../../../tests/e2e/neighbours/rook/proofs.rs"),
            include_str!("../../../tests/e2e/neighbours/rook/disks.rs"),
            include_str!("../../../tests/e2e/neighbours/rook/loss.rs")
        );
        for id in PROVEN {
            let has_row = rows.split("rule: ").any(|row| row.split([',', '\n']).next() == Some(id));
            assert!(has_row || edits.contains(&format!("{id:?}")), "{id}");
        }
    }
}
