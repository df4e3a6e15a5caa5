//! Which releases of Ceph and Rook run.

use std::ops::RangeInclusive;

use super::OPERATORS;
use crate::{
    object::Snapshot,
    syntax::{image::Image, version::Version},
};

/// The minor versions of Rook 1 that the rules hold for.
pub const SUPPORTED: RangeInclusive<u32> = 15..=20;

/// The release of Ceph that a tag such as `v19.2.3-20250717` hints at.
pub fn ceph_release(image: &str) -> Option<Version> {
    // Any other number is a date, or a vendor's own version.
    Version::parse(Image::parse(image).ok()?.tag?).filter(|version| (12..=99).contains(&version.major))
}

/// That of the operator in `namespace`, or else the oldest of any other.
pub fn rook_minor(namespace: &str, objects: &Snapshot) -> Option<u32> {
    let minors = objects.all(&OPERATORS).iter().filter_map(|operator| {
        let (_, tag) = operator.index_keys.first()?.split('@').next()?.rsplit_once(':')?;
        let minor = Version::parse(tag).filter(|version| version.major == 1)?.minor?;
        Some((operator.meta.namespace != namespace, minor))
    });
    minors.min().map(|(_, minor)| minor)
}
