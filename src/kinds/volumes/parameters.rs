//! What a class's parameters say by themselves.

use super::{
    Class, PARAMETERS,
    forms::{self, REFUSED},
    ignored::{self, IGNORED},
    misspelt_keys,
};
use crate::{ceph::names::Provisioner, policy::prelude::*};

rules! {
    /// A class lacks a parameter without which nothing can be provisioned.
    ///
    /// Set the parameter that the message names. This only warns, because a class that serves only
    /// hand-written PersistentVolumes provisions nothing.
    MISSING = Warn "class-parameter-missing";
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
    forms::check(provisioner, forms::Stage::Provisioning, &class.parameters, PARAMETERS, findings);
    if provisioner != Provisioner::Bucket {
        reserved(class, OF_VOLUMES, findings);
        spelt_twice(class, findings);
        ignored::check(provisioner, &class.parameters, findings);
    }
}

pub fn of_snapshots(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let Some(provisioner) = cx.spec.served_by() else { return };
    keys(cx.spec, &["clusterID"], findings);
    forms::check(provisioner, forms::Stage::Snapshotting, &cx.spec.parameters, PARAMETERS, findings);
    reserved(cx.spec, OF_SNAPSHOTS, findings);
}

pub fn of_group_snapshots(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let Some(provisioner) = cx.spec.served_by() else { return };
    keys(cx.spec, &["clusterID", if provisioner.makes_images() { "pool" } else { "fsName" }], findings);
    forms::check(provisioner, forms::Stage::GroupSnapshotting, &cx.spec.parameters, PARAMETERS, findings);
}

fn spelt_twice(class: &Class, findings: &mut Findings) {
    for (old, new) in [
        ("Provisioner", "provisioner"),
        ("ControllerPublish", "controller-publish"),
        ("NodeStage", "node-stage"),
        ("NodePublish", "node-publish"),
    ] {
        for part in ["Name", "Namespace"] {
            let (old, new) =
                (format!("csi{old}Secret{part}"), format!("{RESERVED}{new}-secret-{}", part.to_lowercase()));
            if class.parameters.contains_key(&old) && class.parameters.contains_key(&new) {
                let message = fix(format!("the CSI provisioner refuses it beside {new}"), "remove it");
                findings.warn(&REFUSED, PARAMETERS.key(&old), message);
            }
        }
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

#[cfg(test)]
mod tests {
    use crate::testing::{Fixture, volumes::*};

    #[test]
    fn only_what_the_driver_refuses_is_denied() {
        let refused = |key| format!("deny class-parameter-refused parameters.{key}");
        let doubted = |key| format!("warn class-parameter-refused parameters.{key}");
        BUCKETS.creates(
            &Fixture::offline(),
            &[
                ("parameters: {bucketName: a, endpoint: '[fd00::1]:80'}", ""),
                ("parameters: {bucketName: ''}", &doubted("bucketName")),
                ("parameters: {endpoint: 'http://a:80'}", &doubted("endpoint")),
                ("parameters: {endpoint: a}", &doubted("endpoint")),
            ],
        );
        let exports = |types| {
            format!(
                "provisioner: rook.nfs.csi.ceph.com, parameters: {{nfsCluster: a, server: a, secTypes: '{types}'}}"
            )
        };
        FILES.creates(
            &Fixture::offline(),
            &[(&exports("sys,krb5"), ""), (&exports("sys, krb5"), &doubted("secTypes"))],
        );
        let groups =
            Sample { policy: &crate::kinds::volumes::class::GROUP_SNAPSHOT_POLICY, ..SNAPSHOT_CLASS };
        groups.creates(
            &Fixture::offline(),
            &[
                ("parameters: {pool: a}", ""),
                ("", "warn class-parameter-missing parameters.pool"),
                ("driver: cephfs.csi.ceph.com, parameters: {fsName: ''}", &refused("fsName")),
            ],
        );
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
            ("parameters: {mkfsOptions: '-m0 -b 4096 -Enodiscard,lazy_itable_init=1'}", ""),
            ("parameters: {mkfsOptions: '-b size=4096'}", &doubted("mkfsOptions")),
            ("parameters: {mkfsOptions: '-K -b size=4096 -L 1', csi.storage.k8s.io/fstype: xfs}", ""),
            ("parameters: {mkfsOptions: '-m0', csi.storage.k8s.io/fstype: xfs}", &doubted("mkfsOptions")),
            ("parameters: {mkfsOptions: '-Enodiscard', fsType: xfs}", &doubted("mkfsOptions")),
            ("parameters: {clusterID: a.b}", &doubted("clusterID")),
            (&format!("parameters: {{clusterID: {}}}", "a".repeat(64)), ""),
            (&format!("parameters: {{clusterID: {}}}", "a".repeat(65)), &doubted("clusterID")),
            ("parameters: {csiNodeStageSecretName: a}", &doubted("csiNodeStageSecretName")),
            ("parameters: {encrypted: 'true', encryptionKMSID: a, encryptionCipher: aes}", &doubted("encryptionCipher")),
            ("parameters: {encrypted: 'true', encryptionKMSID: a, encryptionCipher: aes-xts-random, integrityMode: aead}", ""),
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
