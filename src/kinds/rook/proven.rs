//! The denials whose examples `make neighbours` applies to a real Rook. It fails if this list differs.

pub const PROVEN_ON: &str = "Rook 1.20.6 with Ceph 20.2.4";

pub const PROVEN: &[&str] = &[
    "pool-chunks",
    "pool-chunks-immutable",
    "pool-compression-mode",
    "pool-isa-chunks",
    "pool-mirroring-mode",
    "pool-name-immutable",
    "pool-needs-replication",
    "pool-replicas-per-domain",
    "pool-size-unsafe",
    "pool-snapshot-schedule",
    "pool-sub-failure-domain",
    "pool-type-conflict",
    "pool-type-immutable",
    "pool-type-missing",
];
