//! A cluster's keys and its wire, against the volumes that are mounted and the kernels that mount them.

use super::{RuleContext, api::Keys, running};
use crate::{
    ceph::{
        KERNEL, NODES, OPERATORS,
        releases::ceph_has_key_types,
        version::{RookVersion, ceph_release},
    },
    policy::prelude::*,
};

rules! {
    /// A change of CephX keys locks out those who hold the old ones, or does not happen.
    ///
    /// Rook deletes the CSI drivers' old keys as it rotates them, unless `keepPriorKeyCountMax` keeps some, and
    /// mounted volumes go on using those. A new `keyType` starts a rotation too. `allowedCiphers` must hold the type
    /// of each key in use, `aes256k` needs Ceph 19.2.6 or 20.2.4, and nothing rotates without the policy
    /// `KeyGeneration`. An upgrade to one of those releases needs a rotation of the daemons' keys.
    ROTATION = Warn "cluster-key-rotation";

    /// A Node's kernel is too old to mount this cluster's volumes.
    ///
    /// A CSI key of the type `aes256k` needs Linux 7.0. From Rook 1.19.9 and 1.20.5 on, a new or rotated key has that
    /// type unless `csi.keyType` is `aes`. Encryption, compression and `requireMsgr2` need Linux 5.11. Waive this
    /// where a vendor has backported the feature, or those Nodes mount nothing with the kernel.
    OLD_KERNEL = Warn "cluster-kernel-too-old" on Cluster, reads [&NODES, &OPERATORS];
}

const CEPHX: &Path<'_> = &Path::new("spec.security.cephx");
const NEW_TYPE: &str = "aes256k";

impl Keys {
    fn may_rotate(&self) -> bool {
        self.key_rotation_policy == "KeyGeneration"
    }

    /// The first key is of generation 1.
    fn asks_for_rotation(&self, old: &Self) -> bool {
        let done = if old.may_rotate() || !self.may_rotate() { old.key_generation } else { 0 };
        self.key_generation > done.max(1)
            || (self.may_rotate() && !self.key_type.is_empty() && self.key_type != old.key_type)
    }
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (cephx, old) = (&cx.spec.security.cephx, running(cx).map(|old| &old.security.cephx));
    let has_types = ceph_release(&cx.spec.ceph_version.image).and_then(ceph_has_key_types);
    let lacks = |cipher: &str| {
        !cephx.allowed_ciphers.is_empty() && cephx.allowed_ciphers.iter().all(|it| it != cipher)
    };
    for (name, keys, was) in [
        ("daemon", &cephx.daemon, old.map(|it| &it.daemon)),
        ("csi", &cephx.csi, old.map(|it| &it.csi)),
        ("rbdMirrorPeer", &cephx.rbd_mirror_peer, old.map(|it| &it.rbd_mirror_peer)),
    ] {
        let mut report = |field, problem: &str, help: &str| {
            findings.add(&ROTATION, CEPHX.field(name).field(field), fix(problem, help))
        };
        let is_asked = was.is_some_and(|was| keys.asks_for_rotation(was));
        if keys.key_type == NEW_TYPE && has_types == Some(false) {
            report("keyType", "this release of Ceph has no such keys", "upgrade to 19.2.6 or 20.2.4 first");
        } else if !keys.key_type.is_empty() && lacks(&keys.key_type) {
            report("keyType", "is not among allowedCiphers, so Ceph refuses these keys", "allow it there");
        } else if is_asked && !keys.may_rotate() {
            report("keyRotationPolicy", "no key is rotated under this policy", "set it to KeyGeneration");
        } else if is_asked
            && name == "csi"
            && keys.keep_prior_key_count_max == 0
            && !cx.spec.csi.skip_user_creation
        {
            report(
                "keepPriorKeyCountMax",
                "Rook deletes the keys that mounted volumes use",
                "set it to 1 until every volume has been mounted anew",
            );
        }
    }
    // Rook applies the list before it rotates anything.
    let had_old_keys = cx.old.is_some_and(|old| {
        old.object.text("status.cephx.osd.keyType") == "aes"
            || cephx.daemon.asks_for_rotation(&old.spec.security.cephx.daemon)
    });
    if lacks("aes") && had_old_keys && old.is_some_and(|old| old.allowed_ciphers != cephx.allowed_ciphers) {
        let message = fix(
            "Ceph would refuse the keys that Rook and its daemons have now",
            "keep aes until their rotation has ended",
        );
        findings.add(&ROTATION, CEPHX.field("allowedCiphers"), message);
    }
    let had_types = running(cx).and_then(|old| ceph_has_key_types(ceph_release(&old.ceph_version.image)?));
    let rotates =
        cephx.daemon.may_rotate() && old.is_some_and(|old| cephx.daemon.asks_for_rotation(&old.daemon));
    if (had_types, has_types) == (Some(false), Some(true)) && !rotates {
        let message = fix(
            "this Ceph reports HEALTH_ERR until the daemons' keys are rotated",
            "set keyRotationPolicy to KeyGeneration, and raise keyGeneration",
        );
        findings.add(&ROTATION, CEPHX.field("daemon"), message);
    }
    kernels(has_types == Some(true), cx, findings);
}

fn kernels(has_types: bool, cx: &RuleContext<'_>, findings: &mut Findings) {
    let (spec, objects) = (cx.spec, &cx.facts.objects);
    let older_than = |least: (u32, u32)| {
        objects.all(&NODES).index_keys(KERNEL).filter_map(|key| key.strip_prefix(KERNEL)).find(|release| {
            let mut numbers = release.split(|c: char| !c.is_ascii_digit()).map(|it| it.parse().ok());
            // RHEL 8 has the second messenger.
            numbers.next().flatten().zip(numbers.next().flatten()).is_some_and(|it| it < least)
                && !(least.0 < 7 && release.contains(".el8"))
        })
    };
    let (cephx, wire) = (&spec.security.cephx, &spec.network.connections);
    let is_new_key = running(cx).map_or(cx.facts.connected, |old| {
        cephx.csi.may_rotate() && cephx.csi.asks_for_rotation(&old.security.cephx.csi)
    });
    let gets_new_type = cephx.csi.key_type == NEW_TYPE
        || (cephx.csi.key_type.is_empty()
            && cephx.daemon.key_type != "aes"
            && is_new_key
            && has_types
            && RookVersion::running(&cx.meta.namespace, objects).is_some_and(RookVersion::has_key_types));
    for (applies, field, least, help) in [
        (
            gets_new_type && !spec.csi.skip_user_creation,
            "spec.security.cephx.csi.keyType",
            (7, 0),
            "set it to aes",
        ),
        (
            wire.encryption.enabled || wire.compression.enabled || wire.require_msgr2,
            "spec.network.connections",
            (5, 11),
            "upgrade that Node first",
        ),
    ] {
        if applies && older_than(least).is_some() {
            let problem = format!(
                "needs Linux {}.{}, so a Node with an older kernel mounts no volume",
                least.0, least.1
            );
            findings.add(&OLD_KERNEL, field, fix(problem, help));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{Fixture, rook::*};

    fn cephx(fields: &str) -> String {
        format!("cephVersion: {{image: 'ceph:v20.2.4'}}, security: {{cephx: {{{fields}}}}}")
    }

    #[test]
    fn a_rotation_keeps_the_keys_that_are_in_use() {
        let (on, warned) = ("keyRotationPolicy: KeyGeneration", |field| {
            format!("warn cluster-key-rotation spec.security.cephx.{field}")
        });
        let [none, first, second] = [
            String::new(),
            format!("csi: {{{on}, keyGeneration: 1}}"),
            format!("csi: {{{on}, keyGeneration: 2}}"),
        ]
        .map(|it| cephx(&it));
        CLUSTER.updates(&[
            (&none, &first, ""),
            (&second, &second, ""),
            (&none, &cephx("csi: {keyType: aes}"), ""),
            (&first, &second, &warned("csi.keepPriorKeyCountMax")),
            (
                &first,
                &cephx(&format!("csi: {{{on}, keyGeneration: 1, keyType: aes}}")),
                &warned("csi.keepPriorKeyCountMax"),
            ),
            (&first, &cephx(&format!("csi: {{{on}, keyGeneration: 2, keepPriorKeyCountMax: 1}}")), ""),
            (&none, &cephx(&format!("daemon: {{{on}, keyGeneration: 2}}")), ""),
            (&none, &cephx("daemon: {keyGeneration: 2}"), &warned("daemon.keyRotationPolicy")),
            (
                &none,
                &cephx(&format!("allowedCiphers: [aes256k], daemon: {{{on}, keyGeneration: 2}}")),
                &warned("allowedCiphers"),
            ),
            (&none, &cephx("allowedCiphers: [aes256k], csi: {keyType: aes}"), &warned("csi.keyType")),
        ]);
    }

    #[test]
    fn each_kernel_can_mount() {
        let on = |kernel: &str| {
            let nodes = nodes(3).map(|mut node| {
                node["status"] = json!({"nodeInfo": {"kernelVersion": kernel}});
                node
            });
            Fixture::cluster().with(&NODES, nodes).with(&OPERATORS, RookVersion(20, 6).operator(""))
        };
        let (new, encrypted) = (cephx(""), "network: {connections: {encryption: {enabled: true}}}");
        let warned = "warn cluster-kernel-too-old spec.security.cephx.csi.keyType";
        CLUSTER.creates_in(
            &on("6.12.1-talos"),
            &[(&new, warned), (&cephx("csi: {keyType: aes}"), ""), (encrypted, "")],
        );
        CLUSTER.creates_in(&on("7.0.3"), &[(&new, "")]);
        CLUSTER.creates_in(
            &on("5.4.0-216-generic"),
            &[(encrypted, "warn cluster-kernel-too-old spec.network.connections")],
        );
        CLUSTER.creates_in(&on("4.18.0-553.el8_10.x86_64"), &[(encrypted, "")]);
    }
}
