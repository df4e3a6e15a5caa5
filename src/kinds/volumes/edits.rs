//! Edits that the API server refuses by itself, and that `check` can foresee.

use serde_json::Value;

use super::claim_api::REQUEST;
use crate::{ceph::CLASS, policy::prelude::*, syntax::quantity::Quantity};

rules! {
    /// An edit changes an immutable field of a StorageClass, a claim or a volume, or shrinks a claim.
    ///
    /// The API server refuses the edit, so a GitOps sync fails until the object is deleted. Deleting a class
    /// is harmless, since its volumes keep the settings that they were made with. Deleting a claim loses its
    /// data, so make a new one and copy the data. Only `stowgate check` reports this, since in a cluster the
    /// API server refuses the edit first.
    FIXED = Warn "field-fixed";
}

/// Each with what the API server puts in its absence.
const OF_CLASS: [(&str, &str); 4] = [
    ("provisioner", ""),
    ("parameters", ""),
    ("reclaimPolicy", "Delete"),
    ("volumeBindingMode", "Immediate"),
];
const OF_VOLUME: [(&str, &str); 4] = [
    ("spec.volumeMode", "Filesystem"),
    ("spec.csi.driver", ""),
    ("spec.csi.volumeHandle", ""),
    ("spec.csi.volumeAttributes", ""),
];
const OF_CLAIM: [(&str, &str); 3] =
    [("spec.volumeMode", "Filesystem"), ("spec.accessModes", ""), ("spec.storageClassName", "")];

pub fn check<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let Some(old) = cx.old.map(|old| old.object).filter(|old| *old != cx.object) else { return };
    let (fields, help) = match cx.resource.namespaced {
        true => (&OF_CLAIM[..], "make a new claim, and copy the data"),
        false if cx.resource == &CLASS => (&OF_CLASS[..], "delete the class first, which harms no volume"),
        false => (&OF_VOLUME[..], "make a new volume"),
    };
    for (field, default) in fields {
        let [was, is] = [old, cx.object].map(|object| match object.value(field) {
            Value::Null => Value::from(*default),
            Value::Object(map) if map.is_empty() => Value::from(""),
            value => value,
        });
        // A claim without a class gets the default one, which may be the one that is now named.
        if was != is && (*field != "spec.storageClassName" || (was != "" && is != "")) {
            findings.add(&FIXED, *field, fix("cannot change, so the API server refuses this edit", help));
        }
    }
    if let [Ok(was), Ok(is)] = [old, cx.object].map(|object| Quantity::parse(&object.text(REQUEST)))
        && is < was
    {
        findings.add(&FIXED, REQUEST, fix("a bound claim cannot shrink", help));
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Fixture, volumes::*};

    #[test]
    fn a_class_keeps_its_parameters() {
        for (change, expected) in [
            ("parameters: {imageFeatures: layering}", "warn field-fixed parameters"),
            ("reclaimPolicy: Retain", "warn field-fixed reclaimPolicy"),
            ("reclaimPolicy: Delete, mountOptions: [discard]", ""),
        ] {
            assert_eq!(Fixture::offline().update(BLOCK.policy, BLOCK.with(""), BLOCK.with(change)), expected);
        }
    }
}
