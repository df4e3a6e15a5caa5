//! Rules for a field that names a container image.

use crate::{policy::prelude::*, syntax::image::Image};

rules! {
    /// An image reference cannot be parsed.
    ///
    /// The kubelet would leave the pod in `InvalidImageName`. Write it as `registry/repository:tag`.
    IMAGE_FORMAT = Deny "image-format";

    /// An image has no tag, or the tag `latest`.
    ///
    /// Any restart may then pull a different version. Pin a version or a digest.
    IMAGE_UNPINNED = Warn "image-unpinned";
}

pub fn check(reference: &str, path: Path<'_>, findings: &mut Findings) {
    match Image::parse(reference) {
        Err(error) => {
            let message = fix(format!("{} {error}", quote(reference)), "write it as registry/repository:tag");
            findings.add(&IMAGE_FORMAT, path, message);
        }
        Ok(image) if image.floats() => {
            let message =
                fix(format!("{} may change on any restart", quote(reference)), "pin a version or a digest");
            findings.add(&IMAGE_UNPINNED, path, message);
        }
        Ok(_) => {}
    }
}
