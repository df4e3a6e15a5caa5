//! ceph-csi-operator's Driver and OperatorConfig.

use serde::Deserialize;

use super::{
    driver_pods, loss, plugin, policy,
    sources::{DRIVER, DRIVERS, OPERATOR_CONFIG, SNAPSHOT_CLASSES},
};
use crate::{
    ceph::{CLASSES, CLIENT_PROFILE, names::Provisioner},
    policy::prelude::*,
};

pub static POLICY: Policy<Driver> = Policy {
    rules: &[RULES, driver_pods::RULES, plugin::RULES],
    checks: &[name, snapshots, driver_pods::of_driver, plugin::of_driver],
    deletion_checks: &[loss::driver_deletion],
    deletion_rules: &[loss::RULES],
    ..policy(&DRIVER, |_, _| true)
};
/// Only its deletion is judged.
pub static PROFILE_POLICY: Policy<Driver> = Policy {
    deletion_checks: &[loss::driver_deletion],
    deletion_rules: &[loss::RULES],
    calls: Calls { operations: &[], ..Calls::OPEN },
    ..policy(&CLIENT_PROFILE, |_, _| false)
};
pub static DEFAULTS_POLICY: Policy<Config> =
    Policy { rules: &[RULES], checks: &[defaults], ..policy(&OPERATOR_CONFIG, |_, _| true) };

rules! {
    /// A ceph-csi Driver or OperatorConfig has a name under which nothing uses it.
    ///
    /// A Driver's name must equal the provisioner of its classes and the driver of its volumes, so after a
    /// rename no volume mounts. An OperatorConfig must be called `ceph-csi-operator-config`, since the
    /// operator reads no other.
    NAME = Warn "driver-name" on Cluster, reads [&CLASSES, &DRIVERS];

    /// `snapshotPolicy` is `none` for a driver that a VolumeSnapshotClass names.
    ///
    /// The driver runs without its snapshotter, so snapshots never become ready, and nothing reports an
    /// error. Set it to `volumeSnapshot`.
    SNAPSHOTS_OFF = Warn "driver-snapshots-off" on Cluster, reads [&SNAPSHOT_CLASSES, &DRIVERS];
}

const CONFIG_NAME: &str = "ceph-csi-operator-config";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Driver {
    snapshot_policy: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    driver_spec_defaults: Driver,
}

fn name(cx: &RuleContext<'_, Driver>, findings: &mut Findings) {
    let (name, objects) = (&cx.meta.name, &cx.facts.objects);
    let used = objects.all(&CLASSES).iter().map(|class| class.text("provisioner"));
    let used: Vec<_> = used.filter(|used| Provisioner::of(used) == Provisioner::of(name)).collect();
    let is_unserved = |used: &&String| objects.all(&DRIVERS).iter().all(|driver| driver.meta.name != **used);
    let message = match used.iter().find(is_unserved) {
        _ if Provisioner::of(name).is_none() => fix(
            "the operator cannot tell the driver's sort from it",
            "end it in rbd.csi.ceph.com, cephfs.csi.ceph.com or nfs.csi.ceph.com",
        ),
        Some(wanted) if !used.contains(name) && cx.facts.may_name() => fix(
            format!("no class uses this name, and no Driver serves {}", quote(wanted)),
            "did you mean that?",
        ),
        Some(_) if !used.contains(name) => {
            fix("no class uses this name, and one of its sort has no Driver", "use that class's provisioner")
        }
        _ => return,
    };
    findings.add(&NAME, "metadata.name", message.given(used));
}

fn snapshots(cx: &RuleContext<'_, Driver>, findings: &mut Findings) {
    snapshots_off(cx.spec, "spec.snapshotPolicy", |driver| driver == cx.meta.name, cx, findings);
}

fn defaults(cx: &RuleContext<'_, Config>, findings: &mut Findings) {
    if cx.meta.name != CONFIG_NAME {
        let message = fix("the operator does not read it", format!("call it {CONFIG_NAME}"));
        return findings.add(&NAME, "metadata.name", message);
    }
    let inherits = |name: &str| {
        let mut drivers = cx.facts.objects.all(&DRIVERS).in_namespace(&cx.meta.namespace);
        drivers.any(|driver| driver.meta.name == name && driver.text("spec.snapshotPolicy").is_empty())
    };
    snapshots_off(
        &cx.spec.driver_spec_defaults,
        "spec.driverSpecDefaults.snapshotPolicy",
        inherits,
        cx,
        findings,
    );
}

fn snapshots_off<S>(
    driver: &Driver,
    field: &str,
    applies_to: impl Fn(&str) -> bool,
    cx: &RuleContext<'_, S>,
    findings: &mut Findings,
) {
    let mut classes = cx.facts.objects.all(&SNAPSHOT_CLASSES).iter();
    if driver.snapshot_policy == "none"
        && let Some(class) = classes.find(|class| applies_to(&class.text("driver")))
    {
        let problem = format!(
            "the snapshots of {} never become ready",
            cx.facts.names("VolumeSnapshotClass", [&class.meta])
        );
        findings.add(&SNAPSHOTS_OFF, field, fix(problem, "use volumeSnapshot"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::volumes::*;

    #[test]
    fn a_driver_serves_the_classes_that_there_are() {
        let driver =
            Sample { policy: &POLICY, sound: "metadata: {namespace: rook, name: rook.rbd.csi.ceph.com}" };
        let fixture = || with_classes().with(&SNAPSHOT_CLASSES, [SNAPSHOT_CLASS.with("")]);
        let (misnamed, second) = ("warn driver-name metadata.name", "metadata: {name: rbd.csi.ceph.com}");
        driver.creates(
            &fixture(),
            &[
                ("", ""),
                (second, misnamed),
                ("metadata: {name: rbd}", misnamed),
                ("spec: {snapshotPolicy: none}", "warn driver-snapshots-off spec.snapshotPolicy"),
                ("metadata: {name: rook.cephfs.csi.ceph.com}, spec: {snapshotPolicy: none}", ""),
            ],
        );
        let fixture = fixture().with(&DRIVERS, [driver.with("")]);
        driver.creates(&fixture, &[(second, "")]);
        Sample {
            policy: &DEFAULTS_POLICY,
            sound: "metadata: {namespace: rook, name: ceph-csi-operator-config}",
        }
        .creates(
            &fixture,
            &[
                ("", ""),
                ("metadata: {name: config}", misnamed),
                (
                    "spec: {driverSpecDefaults: {snapshotPolicy: none}}",
                    "warn driver-snapshots-off spec.driverSpecDefaults.snapshotPolicy",
                ),
            ],
        );
    }
}
