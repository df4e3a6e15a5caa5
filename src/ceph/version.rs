//! Which release of Ceph an image holds.

use crate::syntax::{image::Image, version::Version};

/// The release of Ceph that a tag such as `v19.2.3-20250717` hints at.
pub fn ceph_release(image: &str) -> Option<Version> {
    // Any other number is a date, or a vendor's own version.
    Version::parse(Image::parse(image).ok()?.tag?).filter(|version| (12..=99).contains(&version.major))
}
