//! What each release of Rook and Ceph accepts, and what is known to be wrong with some.
//!
//! The facts are from Rook's upgrade guides, its prerequisites and its `version.go` at each tag, and from Ceph's
//! release notes.

use std::ops::RangeInclusive;

use super::version::RookVersion;
use crate::syntax::version::Version;

/// One minor version of Rook 1.
pub struct Minor {
    pub newest: RookVersion,
    /// The minor versions of Kubernetes 1 that its manual names. Rook does not enforce them.
    pub kubernetes: RangeInclusive<u32>,
    /// It refuses any Ceph before the first stable release of this major version.
    pub oldest_ceph: u32,
}

const fn minor(newest: RookVersion, kubernetes: RangeInclusive<u32>, oldest_ceph: u32) -> Minor {
    Minor { newest, kubernetes, oldest_ceph }
}

pub static MINORS: [Minor; 9] = [
    minor(RookVersion(12, 11), 22..=u32::MAX, 16),
    minor(RookVersion(13, 10), 23..=29, 17),
    minor(RookVersion(14, 12), 25..=30, 17),
    minor(RookVersion(15, 9), 26..=31, 17),
    minor(RookVersion(16, 9), 27..=32, 18),
    minor(RookVersion(17, 9), 28..=33, 18),
    minor(RookVersion(18, 11), 29..=34, 18),
    minor(RookVersion(19, 10), 30..=35, 19),
    minor(RookVersion(20, 6), 31..=36, 19),
];

/// Each major version of Ceph, with the first Rook that runs it without `allowUnsupported`.
pub static CEPH_MAJORS: [(u32, RookVersion); 4] =
    [(17, RookVersion(0, 0)), (18, RookVersion(12, 0)), (19, RookVersion(15, 0)), (20, RookVersion(18, 8))];
pub const NEWEST_CEPH: u32 = 20;
/// Ceph upgrades from this many major versions before.
pub const LONGEST_CEPH_STEP: u32 = 2;

/// From this one on, Rook runs no CSI driver by itself.
pub const WITHOUT_DRIVERS: RookVersion = RookVersion(20, 0);
/// The first that marks its Drivers so that the chart ceph-csi-drivers can adopt them.
pub const HANDS_DRIVERS_OVER: RookVersion = RookVersion(19, 5);

impl RookVersion {
    /// One that is newer than the table is taken for its last row.
    pub fn minor(self) -> Option<&'static Minor> {
        MINORS.iter().rfind(|minor| minor.newest.0 <= self.0)
    }

    pub fn newest_ceph(self) -> u32 {
        CEPH_MAJORS.iter().rfind(|(_, first)| self >= *first).map_or(0, |(major, _)| *major)
    }

    pub fn oldest_ceph(self) -> u32 {
        self.minor().map_or(0, |minor| minor.oldest_ceph)
    }

    /// Whether it knows `keyType`, and so gives a new key the type `aes256k` where Ceph has that.
    pub fn has_key_types(self) -> bool {
        self >= Self(20, 5) || (Self(19, 9)..Self(20, 0)).contains(&self)
    }
}

/// `None` where the tag leaves the patch open.
pub fn exact(ceph: Version) -> Option<(u32, u32, u32)> {
    Some((ceph.major, ceph.minor?, ceph.patch?))
}

pub fn ceph_has_key_types(ceph: Version) -> Option<bool> {
    exact(ceph).map(|it| it >= (20, 2, 4) || ((19, 2, 6)..(20, 0, 0)).contains(&it))
}

/// What a cluster must have for a fault to strike.
#[derive(Clone, Copy)]
pub enum Trigger {
    Osds,
    ReadAffinity,
    ObjectStore,
    /// The manager's module `rook`, under a Rook that does not yet turn it off by itself.
    RookModule,
}

pub struct Fault {
    pub major: u32,
    /// Of its x.2 releases.
    pub patches: RangeInclusive<u32>,
    pub trigger: Trigger,
    pub harm: &'static str,
    pub help: &'static str,
}

const BLUESTORE: &str = "has a fault in BlueStore that can corrupt an OSD";

pub static FAULTS: [Fault; 5] = [
    Fault { major: 17, patches: 8..=8, trigger: Trigger::Osds, harm: BLUESTORE, help: "use v17.2.9" },
    Fault {
        major: 18,
        patches: 5..=6,
        trigger: Trigger::Osds,
        harm: BLUESTORE,
        help: "use v18.2.7 or later",
    },
    Fault {
        major: 19,
        patches: 1..=1,
        trigger: Trigger::ObjectStore,
        harm: "loses an S3 object that is copied onto itself",
        help: "use v19.2.2 or later",
    },
    Fault {
        major: 20,
        patches: 0..=0,
        trigger: Trigger::ReadAffinity,
        harm: "corrupts data where volumes are mounted with csi.readAffinity",
        help: "use v20.2.2 or later",
    },
    Fault {
        major: 20,
        patches: 2..=4,
        trigger: Trigger::RookModule,
        harm: "has managers that leak memory or crash with the module rook",
        help: "disable that in mgr.modules",
    },
];

pub fn faults_of(ceph: Version) -> impl Iterator<Item = &'static Fault> {
    FAULTS.iter().filter(move |it| {
        exact(ceph).is_some_and(|(major, minor, patch)| {
            (major, minor) == (it.major, 2) && it.patches.contains(&patch)
        })
    })
}
