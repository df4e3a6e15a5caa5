//! Which releases of Ceph and Rook run.

use std::{fmt, ops::RangeInclusive};

use serde_json::{Value, json};

use super::OPERATORS;
use crate::{
    object::{Meta, Objects, Snapshot},
    syntax::{image::Image, version::Version},
};

/// The minor versions of Rook 1 that the rules hold for.
pub const SUPPORTED: RangeInclusive<u32> = 15..=20;
const LATEST: u32 = u32::MAX;

/// The minor and the patch number of a Rook 1, or of its charts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RookVersion(pub u32, pub u32);

impl RookVersion {
    /// It has the newest defaults, and nothing that depends on the version is said of it.
    pub const UNKNOWN: Self = Self(LATEST, LATEST);

    pub const fn last_of(minor: u32) -> Self {
        Self(minor, LATEST)
    }

    /// A range within one minor version stands for its last patch.
    pub fn pinned(constraint: &str) -> Self {
        let (exact, is_range) =
            constraint.trim().strip_prefix('~').map_or((constraint.trim(), false), |rest| (rest, true));
        match Version::parse(exact.trim_start_matches('=').split('@').next().unwrap_or_default()) {
            Some(Version { major: 1, minor: Some(minor), patch }) => {
                Self(minor, patch.filter(|_| !is_range).unwrap_or(LATEST))
            }
            _ => Self::UNKNOWN,
        }
    }

    pub fn of_image(image: &str) -> Option<Self> {
        Some(Self::pinned(image.split('@').next()?.rsplit_once(':')?.1)).filter(|it| it.is_known())
    }

    /// That of the operator in `namespace`, or else the oldest of any other.
    pub fn running(namespace: &str, objects: &Snapshot) -> Option<Self> {
        Self::among(objects.all(&OPERATORS), namespace)
    }

    pub fn among(operators: &Objects, namespace: &str) -> Option<Self> {
        let versions = operators
            .iter()
            .filter_map(|it| Some((it.meta.namespace != namespace, Self::of_image(it.index_keys.first()?)?)));
        versions.min().map(|(_, version)| version)
    }

    /// The operator that goes with it, as far as a rule reads that.
    pub fn operator(self, namespace: &str) -> Option<Value> {
        let containers = json!([{"image": format!("rook/ceph:v{self}")}]);
        let metadata = json!({"name": "rook-ceph-operator", "namespace": namespace});
        let spec = json!({"template": {"spec": {"containers": containers}}});
        self.is_known().then(
            || json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}),
        )
    }

    pub fn is_known(self) -> bool {
        self != Self::UNKNOWN
    }

    pub fn is_exact(self) -> bool {
        self.1 != LATEST
    }
}

impl fmt::Display for RookVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_exact() { write!(f, "1.{}.{}", self.0, self.1) } else { write!(f, "1.{}", self.0) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Installer {
    Manifests,
    Helm,
}

impl Installer {
    /// The chart writes this label itself, so it is there under Argo CD too.
    pub fn of(object: &Meta) -> Self {
        if object.label("app.kubernetes.io/managed-by") == Some("Helm") {
            Self::Helm
        } else {
            Self::Manifests
        }
    }
}

/// The release of Ceph that a tag such as `v19.2.3-20250717` hints at.
pub fn ceph_release(image: &str) -> Option<Version> {
    // Any other number is a date, or a vendor's own version.
    Version::parse(Image::parse(image).ok()?.tag?).filter(|version| (12..=99).contains(&version.major))
}

pub fn rook_minor(namespace: &str, objects: &Snapshot) -> Option<u32> {
    RookVersion::running(namespace, objects).map(|version| version.0)
}
