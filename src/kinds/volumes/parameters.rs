//! What a class's parameters say by themselves.

use super::{
    Class, PARAMETERS,
    forms::{self, REFUSED},
    go_bool, misspelt_keys,
};
use crate::{ceph::names::Provisioner, policy::prelude::*};

rules! {
    /// A class lacks a parameter without which nothing can be provisioned.
    ///
    /// Set the parameter that the message names. This only warns, because a class that serves only
    /// hand-written PersistentVolumes provisions nothing.
    MISSING = Warn "class-parameter-missing";

    /// A class has a parameter that has no effect.
    ///
    /// Its name is misspelt, or ceph-csi takes it from its own configuration, or it is `encryptionKMSID` and
    /// `encrypted` is unset, which leaves the volumes unencrypted.
    IGNORED = Warn "class-parameter-ignored";
}

const KNOWN: &str = "clusterID pool dataPool fsName imageFormat imageFeatures mounter tryOtherMounters mapOptions \
    unmapOptions mkfsOptions volumeNamePrefix snapshotNamePrefix encrypted encryptionKMSID encryptionType stripeUnit \
    stripeCount objectSize topologyConstrainedPools kernelMountOptions fuseMountOptions backingSnapshot nfsCluster \
    objectStoreName objectStoreNamespace bucketName";
const RESERVED: &str = "csi.storage.k8s.io/";
/// The operations for which a sidecar takes a Secret.
const OF_VOLUMES: &str =
    "provisioner controller-publish controller-expand controller-modify node-stage node-publish node-expand";
const OF_SNAPSHOTS: &str = "snapshotter snapshotter-list group-snapshotter group-snapshotter-get";

/// What ceph-csi takes from the entry of the class's `clusterID` alone, each with Rook's kind that makes such an entry.
const PER_CLUSTER: [(&str, &str); 3] = [
    ("radosNamespace", "CephBlockPoolRadosNamespace"),
    ("subvolumeGroup", "CephFilesystemSubVolumeGroup"),
    ("monitors", "CephCluster"),
];

pub fn check(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let class = cx.spec;
    let Some(provisioner) = class.served_by() else { return };
    let required: &[&str] = match provisioner {
        Provisioner::Rbd if class.parameters.contains_key("topologyConstrainedPools") => &["clusterID"],
        Provisioner::Rbd | Provisioner::NvmeOf => &["clusterID", "pool"],
        Provisioner::CephFs => &["clusterID", "fsName"],
        Provisioner::Nfs => &["clusterID", "fsName", "nfsCluster", "server"],
        Provisioner::Bucket if class.parameters.contains_key("endpoint") => &["objectStoreName"],
        Provisioner::Bucket => &["objectStoreName", "objectStoreNamespace"],
    };
    keys(class, required, findings);
    if provisioner != Provisioner::Bucket {
        forms::check(provisioner, forms::Stage::Provisioning, &class.parameters, PARAMETERS, findings);
        reserved(class, OF_VOLUMES, findings);
        ignored(class, findings);
    }
}

pub fn of_snapshots(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let Some(provisioner) = cx.spec.served_by() else { return };
    keys(cx.spec, &["clusterID"], findings);
    forms::check(provisioner, forms::Stage::Snapshotting, &cx.spec.parameters, PARAMETERS, findings);
    reserved(cx.spec, OF_SNAPSHOTS, findings);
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

/// The keys that the sidecar reads itself.
fn reserved(class: &Class, operations: &str, findings: &mut Findings) {
    let keys_of = |operations: &str| {
        let secrets = operations
            .split(' ')
            .flat_map(|it| ["name", "namespace"].map(|part| format!("{it}-secret-{part}")));
        let others =
            ["fstype", "secret-name", "secret-namespace"].into_iter().filter(|_| operations == OF_VOLUMES);
        Vec::from_iter(secrets.chain(others.map(str::to_owned)))
    };
    let own = keys_of(operations);
    for (key, name) in
        class.parameters.keys().filter_map(|key| Some((key, key.strip_prefix(RESERVED)?))).take(40)
    {
        if own.iter().any(|own| own == name) {
            continue;
        }
        let is_misplaced =
            [OF_VOLUMES, OF_SNAPSHOTS].into_iter().flat_map(keys_of).any(|known| known == name);
        let meant = closest(name, own.iter().map(String::as_str)).filter(|_| !is_misplaced);
        let help = meant.map_or("remove it".to_owned(), |meant| format!("did you mean {RESERVED}{meant}?"));
        let message = fix("the CSI sidecar refuses this key in this kind of class", help);
        findings.add_as(
            Severity::denying_if(is_misplaced || meant.is_some()),
            &REFUSED,
            PARAMETERS.key(key),
            message,
        );
    }
    let mut types =
        class.parameters.keys().filter(|key| key.trim_start_matches(RESERVED).eq_ignore_ascii_case("fstype"));
    if let (Some(_), Some(second), true) = (types.next(), types.next(), operations == OF_VOLUMES) {
        let message = fix(
            "the CSI provisioner refuses a second key for the filesystem's type",
            format!("keep only {RESERVED}fstype"),
        );
        findings.add(&REFUSED, PARAMETERS.key(second), message);
    }
}

fn ignored(class: &Class, findings: &mut Findings) {
    for (key, kind) in PER_CLUSTER.into_iter().filter(|(key, _)| !class.get(key).is_empty()) {
        let help = format!("remove it, and use a clusterID that stands for it, such as that of a {kind}");
        findings.add(&IGNORED, PARAMETERS.key(key), fix("ceph-csi does not provision by it", help));
    }
    if !class.parameters.contains_key("encrypted") && !class.get("encryptionKMSID").is_empty() {
        let message = fix("volumes are not encrypted by this alone", r#"set encrypted: "true""#);
        findings.add(&IGNORED, PARAMETERS.key("encryptionKMSID"), message);
    }
    if class.served_by() == Some(Provisioner::CephFs) && go_bool(class.get("encrypted")) == Some(false) {
        let message = fix("for CephFS, ceph-csi encrypts whatever this says", "remove the key");
        findings.add(&IGNORED, PARAMETERS.key("encrypted"), message);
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
            ("parameters: {objectSize: '1024'}", &refused("objectSize")),
            ("parameters: {stripeUnit: '100000', stripeCount: '4'}", &refused("stripeUnit")),
            ("parameters: {stripeUnit: '8388608', stripeCount: '4', objectSize: '4194304'}", &refused("stripeUnit")),
            ("parameters: {stripeUnit: '8388608', stripeCount: '4'}", "warn class-parameter-refused parameters.stripeUnit"),
            ("parameters: {stripeUnit: '0', stripeCount: '0'}", ""),
            ("parameters: {mapOptions: 'KRBD:crush_location=host:a;nbd:try-netlink;', unmapOptions: force}", ""),
            ("parameters: {mapOptions: 'crush_location=host:a'}", &refused("mapOptions")),
            ("parameters: {encrypted: 'false', encryptionType: luks}", ""),
            ("parameters: {encrypted: 'true', encryptionKMSID: a, encryptionType: luks}", &refused("encryptionType")),
            ("parameters: {fsType: xfs, csi.storage.k8s.io/fstype: xfs}", &refused("fsType")),
            ("parameters: {csi.storage.k8s.io/fsType: xfs}", "deny class-parameter-refused parameters[csi.storage.k8s.io/fsType]"),
            ("parameters: {csi.storage.k8s.io/future: a}", "warn class-parameter-refused parameters[csi.storage.k8s.io/future]"),
            ("parameters: {encrypted: 'yes'}", &refused("encrypted")),
            ("parameters: {encrypted: 'True', encryptionKMSID: vault}", ""),
        ]);
        FILES.creates(
            &Fixture::offline(),
            &[
                ("parameters: {mounter: ceph-fuse}", &refused("mounter")),
                ("parameters: {kernelMountOptions: ''}", &refused("kernelMountOptions")),
                ("parameters: {backingSnapshot: 'yes'}", &refused("backingSnapshot")),
                ("parameters: {dataPool: '', mapOptions: 'a:b'}", ""),
            ],
        );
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
                ("parameters: {radosNamespace: a}", "warn class-parameter-ignored parameters.radosNamespace"),
                ("mountOptions: [discard, nobarrier]", ""),
                (
                    "mountOptions: [nobarrier], parameters: {csi.storage.k8s.io/fstype: xfs}",
                    "warn class-mount-option mountOptions[0]",
                ),
                ("mountOptions: ['noatime,nouuid']", "warn class-mount-option mountOptions[0]"),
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
