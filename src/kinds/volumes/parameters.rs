//! What a class's parameters and mount options say by themselves.

use super::{Class, PARAMETERS, go_bool, misspelt_keys};
use crate::{ceph::names::Provisioner, policy::prelude::*};

rules! {
    /// A class has a parameter that makes ceph-csi refuse every volume.
    ///
    /// Examples are an empty `pool`, an image feature without the one that it depends on, and an `encrypted`
    /// that is neither true nor false. An image feature that resembles no known one only warns, since a newer
    /// driver may have it. So does `journaling` without the mounter `rbd-nbd`.
    ///
    /// In ceph-csi, the checks are `validateVolumeReq`, `validateStriping` and `validateImageFeatures` for
    /// RBD, `validateMounter` for CephFS, and `FetchEncryptionType` for both.
    REFUSED = Deny "class-parameter-refused";

    /// A class lacks a parameter without which nothing can be provisioned.
    ///
    /// Set the parameter that the message names. This only warns, because a class that serves only
    /// hand-written PersistentVolumes provisions nothing.
    MISSING = Warn "class-parameter-missing";

    /// A class has a parameter that has no effect.
    ///
    /// Either its name is misspelt, or it is `encryptionKMSID` and `encrypted` is unset, which leaves the
    /// volumes unencrypted.
    IGNORED = Warn "class-parameter-ignored";

    /// A CephFS class has a mount option that the kernel's client does not know.
    ///
    /// Claims bind, but every mount fails. Remove the option.
    MOUNT_OPTION = Warn "class-mount-option";
}

const KNOWN: &str = "clusterID pool dataPool fsName imageFormat imageFeatures mounter tryOtherMounters mapOptions \
    unmapOptions mkfsOptions volumeNamePrefix snapshotNamePrefix encrypted encryptionKMSID encryptionType stripeUnit \
    stripeCount objectSize topologyConstrainedPools kernelMountOptions fuseMountOptions backingSnapshot nfsCluster \
    objectStoreName objectStoreNamespace bucketName csi.storage.k8s.io/fstype";

/// Each with the one that it needs.
const FEATURES: [(&str, &str); 6] = [
    ("layering", ""),
    ("exclusive-lock", ""),
    ("deep-flatten", ""),
    ("object-map", "exclusive-lock"),
    ("fast-diff", "object-map"),
    ("journaling", "exclusive-lock"),
];

pub fn check(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let class = cx.spec;
    let Some(provisioner) = class.served_by() else { return };
    let required: &[&str] = match provisioner {
        Provisioner::Rbd if class.parameters.contains_key("topologyConstrainedPools") => &["clusterID"],
        Provisioner::Rbd | Provisioner::NvmeOf => &["clusterID", "pool"],
        Provisioner::CephFs => &["clusterID", "fsName"],
        Provisioner::Nfs => &["clusterID", "fsName", "nfsCluster", "server"],
        Provisioner::Bucket if class.parameters.contains_key("endpoint") => &[],
        Provisioner::Bucket => &["objectStoreName", "objectStoreNamespace"],
    };
    keys(class, required, findings);
    match provisioner {
        Provisioner::Rbd => [image, features, encryption].iter().for_each(|check| check(class, findings)),
        Provisioner::CephFs => [mounting, encryption].iter().for_each(|check| check(class, findings)),
        _ => {}
    }
}

pub fn of_snapshots(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    if cx.spec.served_by().is_some() {
        keys(cx.spec, &["clusterID"], findings);
    }
}

fn keys(class: &Class, required: &[&str], findings: &mut Findings) {
    let misspelt = misspelt_keys(&class.parameters, KNOWN.split(' '));
    for (key, meant) in &misspelt {
        findings.add(&IGNORED, PARAMETERS.key(key), fix("is no parameter", format!("did you mean {meant}?")));
    }
    let is_absent = |key: &&&str| {
        !class.parameters.contains_key(**key) && misspelt.iter().all(|(_, meant)| meant != *key)
    };
    for key in required.iter().filter(is_absent) {
        findings.add(&MISSING, PARAMETERS.key(key), fix("nothing is provisioned without it", "set it"));
    }
}

fn value_of<'a>(class: &'a Class, key: &str) -> Option<&'a str> {
    class.parameters.get(key).map(String::as_str)
}

fn image(class: &Class, findings: &mut Findings) {
    let mut refuse =
        |key, problem: String, help: &str| findings.add(&REFUSED, PARAMETERS.key(key), fix(problem, help));
    for key in ["clusterID", "pool", "dataPool", "imageFeatures", "radosNamespace", "volumeNamePrefix"] {
        if value_of(class, key) == Some("") {
            let help =
                if ["clusterID", "pool"].contains(&key) { "set it" } else { "set it, or remove the key" };
            refuse(key, "ceph-csi refuses an empty value".to_owned(), help);
        }
    }
    for (key, other) in [("stripeUnit", "stripeCount"), ("stripeCount", "stripeUnit")] {
        if value_of(class, key).is_some_and(|it| !it.is_empty()) && class.get(other).is_empty() {
            refuse(key, format!("ceph-csi refuses it without {other}"), "set both or neither");
        }
    }
    if let Some(size) = value_of(class, "objectSize")
        .filter(|it| !it.is_empty() && !it.parse().is_ok_and(u64::is_power_of_two))
    {
        refuse(
            "objectSize",
            format!("{} is not a power of two in bytes", quote(size)),
            "use one such as 4194304",
        );
    }
}

fn features(class: &Class, findings: &mut Findings) {
    let Some(listed) = value_of(class, "imageFeatures").filter(|listed| !listed.is_empty()) else { return };
    let (field, names) = (PARAMETERS.key("imageFeatures"), FEATURES.map(|(name, _)| name));
    let has = |name: &str| listed.split(',').any(|feature| feature.trim() == name);
    for feature in listed.split(',').take(20) {
        let unknown = || format!("ceph-csi knows no feature {}", quote(feature));
        match (FEATURES.iter().find(|(name, _)| *name == feature), closest(feature, names)) {
            (Some((_, needed)), _) if !needed.is_empty() && !has(needed) => {
                let message = fix(format!("ceph-csi refuses {feature} without {needed}"), "add that");
                findings.add(&REFUSED, field, message);
            }
            (Some(("journaling", _)), _) if class.get("mounter") != "rbd-nbd" => {
                let message = fix("the kernel cannot map an image with journaling", "set mounter to rbd-nbd");
                findings.warn(&REFUSED, field, message);
            }
            (Some(_), _) => {}
            (None, Some(meant)) => findings.add(
                &REFUSED,
                field,
                fix(unknown(), format!("write {meant}, with no space around it")),
            ),
            (None, None) => findings.warn(&REFUSED, field, fix(unknown(), "remove it")),
        }
    }
}

fn encryption(class: &Class, findings: &mut Findings) {
    let written = class.get("encrypted");
    match go_bool(written) {
        None if class.parameters.contains_key("encrypted") => {
            let message = fix(format!("ceph-csi refuses {}", quote(written)), r#"use "true" or "false""#);
            findings.add(&REFUSED, PARAMETERS.key("encrypted"), message);
        }
        None if !class.get("encryptionKMSID").is_empty() => {
            let message = fix("volumes are not encrypted by this alone", r#"set encrypted: "true""#);
            findings.add(&IGNORED, PARAMETERS.key("encryptionKMSID"), message);
        }
        _ => {}
    }
}

fn mounting(class: &Class, findings: &mut Findings) {
    if value_of(class, "pool") == Some("") {
        findings.add(
            &REFUSED,
            PARAMETERS.key("pool"),
            fix("ceph-csi refuses an empty value", "set it, or remove the key"),
        );
    }
    if let Some(mounter) = value_of(class, "mounter").filter(|it| !["", "fuse", "kernel"].contains(it)) {
        let message = fix(format!("ceph-csi refuses {}", quote(mounter)), "use kernel or fuse");
        findings.add(&REFUSED, PARAMETERS.key("mounter"), message);
    }
    for (path, option) in Path::new("mountOptions").entries(&class.mount_options) {
        let name = option.split('=').next().unwrap_or_default();
        if class.get("mounter") != "fuse"
            && ["debug", "discard", "nouuid", "nfsvers", "vers", "hard", "soft", "nolock", "uid", "gid"]
                .contains(&name)
        {
            let message = fix(format!("CephFS knows no option {name}, so every mount fails"), "remove it");
            findings.add(&MOUNT_OPTION, path, message);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Fixture, volumes::*};

    #[test]
    fn only_what_the_driver_refuses_is_denied() {
        let refused = |key| format!("deny class-parameter-refused parameters.{key}");
        BLOCK.creates(&Fixture::offline(), &[
            ("parameters: {imageFeatures: 'layering,fast-diff,object-map,deep-flatten,exclusive-lock'}", ""),
            ("parameters: {imageFeatures: 'layering, exclusive-lock'}", &refused("imageFeatures")),
            ("parameters: {imageFeatures: 'layering,fast-diff'}", &refused("imageFeatures")),
            ("parameters: {imageFeatures: future}", "warn class-parameter-refused parameters.imageFeatures"),

            ("parameters: {dataPool: ''}", &refused("dataPool")),
            ("parameters: {stripeUnit: '4096'}", &refused("stripeUnit")),
            ("parameters: {stripeUnit: '4096', stripeCount: '2', objectSize: '131072'}", ""),
            ("parameters: {objectSize: 4M}", &refused("objectSize")),
            ("parameters: {encrypted: 'yes'}", &refused("encrypted")),
            ("parameters: {encrypted: 'True', encryptionKMSID: vault}", ""),
        ]);
        FILES.creates(&Fixture::offline(), &[("parameters: {mounter: ceph-fuse}", &refused("mounter"))]);
    }

    #[test]
    fn what_is_missing_or_has_no_effect_warns() {
        BLOCK.creates(
            &Fixture::offline(),
            &[
                ("parameters: {pool: null}", "warn class-parameter-missing parameters.pool"),
                ("parameters: {pool: null, topologyConstrainedPools: '[]'}", ""),
                (
                    "parameters: {clusterID: null, clusterId: rook}",
                    "warn class-parameter-ignored parameters.clusterId",
                ),
                (
                    "parameters: {encryptionKMSID: vault}",
                    "warn class-parameter-ignored parameters.encryptionKMSID",
                ),
                ("mountOptions: [discard]", ""),
            ],
        );
        FILES.creates(
            &Fixture::offline(),
            &[
                ("mountOptions: [noatime, discard]", "warn class-mount-option mountOptions[1]"),
                ("mountOptions: [debug], parameters: {mounter: fuse}", ""),
            ],
        );
    }
}
