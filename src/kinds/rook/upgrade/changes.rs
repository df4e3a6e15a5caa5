//! What a release of Rook reads differently, or gets wrong. The facts are from its upgrade guide and its source.

use super::step::Step;
use crate::{
    ceph::{names::Provisioner, version::Installer},
    object::Resource,
    policy::prelude::*,
};

rules! {
    /// The Rook that is to be installed treats this object differently, or has a fault that it would meet.
    ///
    /// The message says what to do before the upgrade. `stowgate preflight` applies this rule, and so does `stowgate
    /// check` to a change of the chart's version or the operator's image. Fields, values and settings that a release
    /// drops have their own rules.
    CHANGE = Warn "upgrade-change";
}

struct Change {
    kind: &'static str,
    field: &'static str,
    strikes: fn(&Step<'_>) -> bool,
    problem: &'static str,
    help: &'static str,
}

/// A row that sound set-ups meet too is only for a plan. One that the files tell better is only for a cluster.
static CHANGES: &[Change] = &[
    Change {
        kind: "ConfigMap",
        field: "data.CSI_DISABLE_HOLDER_PODS",
        strikes: |it| it.crosses(16) && it.old.text("data.CSI_DISABLE_HOLDER_PODS") == "false",
        problem: "Rook 1.16 has no holder pods, through which volumes on Multus are mounted",
        help: "move off them under 1.15 first, by its upgrade guide",
    },
    Change {
        kind: "CephObjectStoreUser",
        field: "spec.keys",
        strikes: |it| it.crosses(17) && it.is_planned() && it.new.value("spec.keys").is_null(),
        problem: "from 1.17 on, Rook deletes all but one of a user's S3 keys",
        help: "if you gave it more by hand, list them here as you upgrade",
    },
    Change {
        kind: "CephBucketTopic",
        field: "spec.opaqueData",
        strikes: |it| it.crosses(17) && it.new.text("spec.opaqueData").contains("mechanism="),
        problem: "from 1.17 on, Kafka's mechanism is PLAIN whatever this says",
        help: "set endpoint.kafka.mechanism",
    },
    Change {
        kind: "CephCluster",
        field: "metadata.name",
        strikes: |it| it.ends_at(17, 0) && it.is_by_helm(),
        problem: "the operator's chart 1.17.0 runs the image `master`",
        help: "go to 1.17.1 or later",
    },
    Change {
        kind: "StorageClass",
        field: "parameters",
        strikes: |it| {
            it.crosses(18)
                && it.is_connected
                && ["ceph-block", "ceph-filesystem"].contains(&&*it.old.meta.name)
                && Installer::of(&it.old.meta) == Installer::Helm
                && it
                    .old
                    .value("parameters")
                    .get("csi.storage.k8s.io/controller-publish-secret-name")
                    .is_none()
        },
        problem: "if this is the chart's default class, 1.18 adds parameters to it, on which Helm's upgrade fails",
        help: "delete the class just before, which its volumes survive",
    },
    Change {
        kind: "CephCluster",
        field: "metadata.name",
        strikes: |it| it.crosses(18) && it.is_planned() && !it.is_by_helm(),
        problem: "from 1.18 on, the CSI operator runs the drivers",
        help: "apply Rook's csi-operator.yaml with the upgrade",
    },
    Change {
        kind: "CephCluster",
        field: "spec.csi.readAffinity",
        strikes: |it| {
            it.ends_at(18, 0)
                && it.new.value("spec.csi.readAffinity.enabled") == true
                && it.new.texts("spec.csi.readAffinity.crushLocationLabels[]").is_empty()
        },
        problem: "Rook 1.18.0 hands read affinity to the drivers without its default labels",
        help: "go to 1.18.1 or later",
    },
    Change {
        kind: "CephFilesystem",
        field: "spec.metadataServer.activeStandby",
        strikes: |it| it.crosses(19) && it.new.value("spec.metadataServer.activeStandby") != true,
        problem: "from 1.19 on, Rook runs no standby metadata server without it",
        help: "set it to true to keep one",
    },
    Change {
        kind: "CephCluster",
        field: "metadata.name",
        strikes: |it| it.crosses(20) && it.is_by_helm() && it.is_connected,
        problem: "from 1.20 on, Rook's chart runs no CSI driver, and deletes the accounts of those that run",
        help: "save the Drivers and the OperatorConfig, and install ceph-csi-drivers with Rook's values right after it",
    },
    Change {
        kind: "VolumeSnapshotClass",
        field: "driver",
        strikes: |it| {
            let is_rbd = Provisioner::of(&it.new.text("driver")) == Some(Provisioner::Rbd);
            it.crosses(20) && it.is_by_helm() && it.is_planned() && is_rbd
        },
        problem: "by default, the chart ceph-csi-drivers takes no snapshots of RBD",
        help: "set drivers.rbd.snapshotPolicy to volumeSnapshot there",
    },
    Change {
        kind: "CephCluster",
        field: "spec.security.cephx",
        strikes: |it| it.crosses(20) && it.upgrade.from.has_key_types() && !it.upgrade.to.has_key_types(),
        problem: "Rook 1.20.0 to 1.20.4 know no key types, which 1.19.9 and later do",
        help: "go to 1.20.5 or later",
    },
];

pub fn concern(resource: &Resource) -> bool {
    CHANGES.iter().any(|change| change.kind == resource.kind)
}

pub fn check(resource: &Resource, step: &Step<'_>, findings: &mut Findings) {
    for change in CHANGES.iter().filter(|change| change.kind == resource.kind && (change.strikes)(step)) {
        findings.add(&CHANGE, change.field, fix(change.problem, change.help));
    }
}
