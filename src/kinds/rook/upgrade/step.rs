//! An upgrade, and one object on its way through it.

use crate::{
    ceph::{
        releases::{MINORS, NEWEST_CEPH},
        version::{Installer, RookVersion, ceph_release},
    },
    object::Document,
    syntax::version::Version,
};

#[derive(Clone, Copy)]
pub struct Upgrade {
    pub from: RookVersion,
    pub to: RookVersion,
    pub installer: Installer,
    /// `None` for a change that has been written already.
    pub plan: Option<Plan>,
}

/// What `preflight` is asked, and what it is told of the present.
#[derive(Clone, Copy)]
pub struct Plan {
    pub rook: RookVersion,
    pub ceph: Option<Version>,
    pub from_rook: Option<RookVersion>,
    pub from_ceph: Option<Version>,
    /// The minor version of Kubernetes 1.
    pub kubernetes: Option<u32>,
}

impl Plan {
    /// `None` for an external cluster too, whose Ceph is not Rook's to upgrade.
    pub fn running_ceph(&self, cluster: &Document<'_>) -> Option<Version> {
        let reported = || Version::parse(&cluster.text("status.version.version")).filter(|it| it.major > 0);
        let written = || ceph_release(&cluster.text("spec.cephVersion.image"));
        self.from_ceph.or_else(reported).or_else(written).filter(|_| !is_external(cluster))
    }

    /// Why the plan cannot be judged for this CephCluster, whose operator is `found`.
    pub fn gap(&self, cluster: &Document<'_>, found: Option<RookVersion>) -> Option<String> {
        let [oldest, .., newest] = MINORS.each_ref().map(|minor| minor.newest.0);
        let of = format!("CephCluster {}", cluster.meta.key());
        Some(match (self.from_rook.or(found), self.running_ceph(cluster)) {
            (None, _) => format!("cannot tell which Rook runs {of}; give --from-rook"),
            (Some(rook), _) if !(oldest..=newest).contains(&rook.0) => {
                format!("Rook {rook} runs {of}, and Stowgate's tables hold only 1.{oldest} to 1.{newest}")
            }
            (_, None) if !is_external(cluster) => {
                format!("cannot tell which Ceph {of} runs; give --from-ceph")
            }
            (_, Some(ceph)) if ceph.major > NEWEST_CEPH => {
                format!("{of} runs Ceph {ceph}, which is newer than Stowgate's tables")
            }
            _ => return None,
        })
    }
}

pub fn is_external(cluster: &Document<'_>) -> bool {
    cluster.value("spec.external.enable") == true
}

pub struct Step<'a> {
    pub upgrade: &'a Upgrade,
    pub old: &'a Document<'a>,
    pub new: &'a Document<'a>,
    pub is_connected: bool,
}

impl Step<'_> {
    pub fn crosses(&self, minor: u32) -> bool {
        self.upgrade.from.0 < minor && minor <= self.upgrade.to.0
    }

    pub fn ends_at(&self, minor: u32, patch: u32) -> bool {
        self.upgrade.to == RookVersion(minor, patch)
    }

    pub fn is_by_helm(&self) -> bool {
        self.upgrade.installer == Installer::Helm
    }

    pub fn is_planned(&self) -> bool {
        self.upgrade.plan.is_some()
    }
}
