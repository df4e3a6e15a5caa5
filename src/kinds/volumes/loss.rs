//! What volumes cannot do without: a driver, a client profile, and the CRDs of their snapshots.

use super::sources::{DRIVER, DRIVERS, SNAPSHOTS};
use crate::{
    ceph::{CLIENT_PROFILES, SNAPSHOT_CONTENTS, VOLUMES, VolumeKey, links::IDS},
    object::{Key, Meta, Resource, Stored, WatchSpec},
    policy::{Holding, Stake, prelude::*},
};

rules! {
    /// A ceph-csi Driver or ClientProfile that volumes use is being deleted.
    ///
    /// Those volumes can then no longer be mounted, resized or deleted. Move or delete them first.
    DRIVER_IN_USE = Deny "driver-deletion-in-use" on Cluster, guards OwnData, reads [&VOLUMES, &DRIVERS, &CLIENT_PROFILES];
}

pub static HOLDINGS: &[Holding] = &[
    serving(&DRIVERS),
    serving(&CLIENT_PROFILES),
    Holding { at_stake: |_, content, _| snapshot(content), ..Holding::of(&SNAPSHOT_CONTENTS) },
    Holding {
        reads: |_| vec![&SNAPSHOT_CONTENTS],
        at_stake: |_, it, facts| {
            let content = Key::cluster_scoped(it.text("status.boundVolumeSnapshotContentName"));
            snapshot(facts.objects.all(&SNAPSHOT_CONTENTS).get(&content)?)
        },
        is_applications: true,
        ..Holding::of(&SNAPSHOTS)
    },
];

const fn serving(source: &'static WatchSpec) -> Holding {
    Holding {
        reads: |_| vec![&VOLUMES],
        at_stake: |resource, it, facts| {
            Some(Stake { users: served_by(resource, &it.meta, facts)?, ..Stake::EVIDENT })
        },
        ..Holding::of(source)
    }
}

/// Only those of Ceph's drivers are indexed.
fn snapshot(content: &Stored) -> Option<Stake> {
    (!content.index_keys.is_empty()).then_some(Stake::EVIDENT)
}

/// The volumes that need a Driver or a ClientProfile, in words.
fn served_by(resource: &Resource, object: &Meta, facts: &Facts<'_>) -> Option<String> {
    let key = match resource == &DRIVER {
        true => VolumeKey::Driver(&object.name).to_string(),
        false => IDS[0].user_key("", &object.name),
    };
    let volumes = facts.objects.all(&VOLUMES).indexed(&key).count();
    (volumes > 0).then(|| count(volumes as u64, VOLUMES.resource.kind))
}

/// Files are not judged: a driver that leaves them may well have moved into a chart.
pub fn driver_deletion<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    if !cx.facts.connected {
        return;
    }
    let source = if cx.resource == &DRIVER { &DRIVERS } else { &CLIENT_PROFILES };
    let mut alike = cx.facts.objects.all(source).iter().map(|it| &it.meta);
    // One of the two is in the wrong place, and nothing here tells which.
    let has_twin =
        alike.any(|it| it.name == cx.meta.name && it.namespace != cx.meta.namespace && !it.is_deleting());
    let message = match (served_by(cx.resource, cx.meta, cx.facts), cx.facts.objects.unread([&VOLUMES])) {
        (Some(users), _) => fix(
            format!("it is in use by {users}, which could no longer be mounted"),
            "move or delete them first",
        ),
        (_, Some(unread)) => cannot_tell(unread, "what uses it"),
        _ => return,
    };
    findings.add_as(Severity::denying_if(!has_twin), &DRIVER_IN_USE, "metadata.name", message);
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::{
        ceph::OSDS,
        kinds::volumes::{claim, driver, static_volume},
        testing::{Fixture, volumes::yaml},
    };

    const UUID: &str = "0b9f6d1e-5a0c-4f5e-9d57-3c1f2a7e8b64";

    fn volume(name: &str, changes: &str) -> Value {
        let csi = format!(
            "driver: r.rbd.csi.ceph.com, volumeHandle: 0001-0004-rook-0000000000000002-{UUID}, volumeAttributes: {{clusterID: rook}}"
        );
        let mut volume = yaml(&format!(
            "metadata: {{name: {name}}}, spec: {{persistentVolumeReclaimPolicy: Delete, csi: {{{csi}}}}}"
        ));
        json_patch::merge(&mut volume, &yaml(changes));
        volume
    }

    #[test]
    fn only_one_live_volume_may_delete_an_image() {
        let (policy, denied) =
            (&static_volume::POLICY, "deny volume-shared-delete spec.persistentVolumeReclaimPolicy");
        let (retained, copied) = (
            "spec: {persistentVolumeReclaimPolicy: Retain}",
            "metadata: {annotations: {pv.kubernetes.io/provisioned-by: a}}",
        );
        for (first, second, expected) in [
            ("", "", denied),
            ("", copied, denied),
            (&*format!("spec: {{csi: {{volumeHandle: csi-vol-{UUID}}}}}"), "", denied),
            ("", retained, ""),
            ("status: {phase: Released}", "", ""),
            ("metadata: {name: b}", "", ""),
        ] {
            let fixture = Fixture::cluster().with(&VOLUMES, [volume("a", first)]);
            assert_eq!(fixture.create(policy, volume("b", second)), expected, "{first} {second}");
        }
        let fixture = Fixture::cluster().with(&VOLUMES, [volume("a", ""), volume("b", retained)]);
        assert_eq!(fixture.update(policy, volume("b", retained), volume("b", "")), denied);
        assert_eq!(fixture.update(policy, volume("a", ""), volume("a", "")), "");
    }

    #[test]
    fn a_driver_and_a_profile_stay_for_their_volumes() {
        let named = |name| yaml(&format!("metadata: {{namespace: rook, name: {name}}}"));
        let (fixture, denied) = (
            Fixture::cluster().with(&VOLUMES, [volume("a", "")]),
            "deny driver-deletion-in-use metadata.name",
        );
        for (policy, used, unused) in [
            (&driver::POLICY, "r.rbd.csi.ceph.com", "r.cephfs.csi.ceph.com"),
            (&driver::PROFILE_POLICY, "rook", "other"),
        ] {
            assert_eq!([used, unused].map(|name| fixture.delete(policy, named(name))), [denied, ""]);
            assert_eq!(Fixture::cluster().delete(policy, named(unused)), denied);
        }
    }

    #[test]
    fn a_claim_stays_while_an_osd_mounts_it() {
        let claim = |name| {
            yaml(&format!(
                "metadata: {{namespace: rook, name: {name}, labels: {{ceph.rook.io/DeviceSet: a}}}}"
            ))
        };
        let osd = yaml(
            "metadata: {namespace: rook}, spec: {template: {spec: {volumes: [{persistentVolumeClaim: {claimName: a}}]}}}",
        );
        let (fixture, denied) =
            (Fixture::cluster().with(&OSDS, [osd]), "deny osd-claim-deletion metadata.name");
        assert_eq!(["a", "b"].map(|name| fixture.delete(&claim::POLICY, claim(name))), [denied, ""]);
        assert_eq!(Fixture::cluster().delete(&claim::POLICY, claim("b")), denied);
    }
}
