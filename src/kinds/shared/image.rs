//! Rules for a field that names a container image.

use super::{IMAGE_FORMAT, IMAGE_UNPINNED};
use crate::{object::Path, policy::Findings, syntax::image::Image, text::quote};

pub fn check(reference: &str, path: Path<'_>, findings: &mut Findings) {
    match Image::parse(reference) {
        Err(error) => {
            let message = format!("{} {error}; write it as registry/repository:tag", quote(reference));
            findings.add(&IMAGE_FORMAT, path, message);
        }
        Ok(image) if image.floats() => {
            let message =
                format!("{} may change on any restart; pin a version or a digest", quote(reference));
            findings.add(&IMAGE_UNPINNED, path, message);
        }
        Ok(_) => {}
    }
}
