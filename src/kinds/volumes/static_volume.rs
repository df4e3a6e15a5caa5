//! A PersistentVolume that was written by hand.

use k8s_openapi::api::core::v1::PersistentVolumeSpec as Volume;

use super::{Parameters, given, go_bool, placement, policy, provisioner, second_volume};
use crate::{
    ceph::{VOLUME, lookup, names::Provisioner},
    policy::prelude::*,
};

pub static POLICY: Policy<Volume> = Policy {
    rules: &[RULES, provisioner::RULES, placement::RULES, second_volume::RULES],
    guards: &[second_volume::check],
    checks: &[check, lookup::check, super::edits::check],
    // A provisioner names a volume after its claim's uid, which a copy under another name is not.
    calls: Calls::only_if(
        "object.spec.?csi.?driver.orValue('').endsWith('.csi.ceph.com') && (request.operation == 'UPDATE' ? \
         object.spec.persistentVolumeReclaimPolicy == 'Delete' && \
         oldObject.spec.persistentVolumeReclaimPolicy != 'Delete' : !('pv.kubernetes.io/provisioned-by' in \
         object.metadata.?annotations.orValue({})) || object.spec.persistentVolumeReclaimPolicy == 'Delete' \
         && !object.metadata.name.endsWith(object.spec.?claimRef.?uid.orValue('/')))",
    ),
    ..policy(&VOLUME, |volume, _| {
        Provisioner::of(&volume.text("spec.csi.driver")).is_some()
            && volume.meta.annotation("pv.kubernetes.io/provisioned-by").is_none()
    })
};

rules! {
    /// A hand-written PersistentVolume is not marked `staticVolume`.
    ///
    /// ceph-csi's `NodeStageVolume` then tries to decode the `volumeHandle` as one of its own, and every
    /// mount fails. For CephFS the error is about monitors. Set `staticVolume: "true"` in `volumeAttributes`.
    /// A volume that has a handle made by ceph-csi, was migrated from the in-tree driver, or lists its
    /// monitors is not reported.
    NOT_STATIC = Deny "volume-not-static";

    /// A static PersistentVolume lacks a field that the driver needs to mount it.
    ///
    /// It needs a `nodeStageSecretRef`. Its `volumeAttributes` need a `clusterID`, and a `rootPath` for
    /// CephFS or a `pool` for RBD.
    INCOMPLETE = Warn "volume-static-incomplete";

    /// A static PersistentVolume has a slash in its `volumeHandle`.
    ///
    /// ceph-csi 3.16.1 refuses to mount it. For CephFS the handle is only a name, and the path belongs in
    /// `rootPath`. For RBD it is the image's name, without its pool.
    SLASH = Warn "volume-handle-slash";
}

const ATTRIBUTES: &Path<'_> = &Path::new("spec.csi.volumeAttributes");

/// As in `0001-0009-rook-ceph-…`: a version, and the length of the `clusterID`.
fn is_encoded(handle: &str) -> bool {
    handle.len() > 10
        && handle
            .split('-')
            .take(2)
            .all(|part| part.len() == 4 && part.chars().all(|c| c.is_ascii_hexdigit()))
}

fn check(cx: &RuleContext<'_, Volume>, findings: &mut Findings) {
    let (Some(csi), none) = (&cx.spec.csi, Parameters::new()) else { return };
    let attributes = csi.volume_attributes.as_ref().unwrap_or(&none);
    if let Some(message) = provisioner::driver(&csi.driver, cx) {
        findings.add(&provisioner::UNKNOWN, "spec.csi.driver", message);
    }
    if let Some(message) = placement::unknown_cluster(&csi.driver, given(attributes, "clusterID"), cx.facts) {
        findings.add(&placement::CLUSTER_UNKNOWN, ATTRIBUTES.key("clusterID"), message);
    }
    let place = match Provisioner::of(&csi.driver) {
        Some(Provisioner::Rbd) => "pool",
        Some(Provisioner::CephFs) => "rootPath",
        _ => return,
    };
    let (handle, marked) = (&csi.volume_handle, given(attributes, "staticVolume"));
    let is_legacy = handle.starts_with("mig_")
        || ["monitors", "monValueFromSecret", "migration"].iter().any(|key| attributes.contains_key(*key));
    if is_legacy {
        return;
    }
    if go_bool(marked) == Some(true) {
        if handle.contains('/') {
            let message = fix(
                "ceph-csi 3.16.1 refuses a handle with a slash",
                format!("use a plain name, beside {place}"),
            );
            findings.add(&SLASH, "spec.csi.volumeHandle", message);
        }
        let absent = ["clusterID", place].into_iter().filter(|key| given(attributes, key).is_empty());
        let secret = csi.node_stage_secret_ref.is_none().then_some(Path::new("spec.csi.nodeStageSecretRef"));
        for field in absent.map(|key| ATTRIBUTES.key(key)).chain(secret) {
            findings.add(&INCOMPLETE, field, fix("the volume cannot be mounted without it", "set it"));
        }
    } else if !is_encoded(handle) {
        let message =
            fix("ceph-csi did not make this volumeHandle, so every mount fails", r#"set this to "true""#);
        findings.add(&NOT_STATIC, ATTRIBUTES.key("staticVolume"), message.given([handle]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::volumes::*;

    #[test]
    fn a_volume_by_hand_says_so_and_says_where_it_is() {
        let volume = Sample {
            policy: &POLICY,
            sound: "spec: {csi: {driver: rook.cephfs.csi.ceph.com, volumeHandle: site, nodeStageSecretRef: {name: a}, \
                volumeAttributes: {clusterID: rook, fsName: files, rootPath: /site, staticVolume: 'true'}}}",
        };
        let set = |attributes| format!("spec: {{csi: {{volumeAttributes: {{{attributes}}}}}}}");
        volume.creates(&rook(), &[
            ("", ""),
            (&set("staticVolume: null"), "deny volume-not-static spec.csi.volumeAttributes.staticVolume"),
            (&set("staticVolume: null, monitors: a"), ""),
            ("spec: {csi: {volumeHandle: 0001-0004-rook-0000000000000002-a, volumeAttributes: {staticVolume: null}}}", ""),
            (&set("rootPath: null"), "warn volume-static-incomplete spec.csi.volumeAttributes.rootPath"),
            (&set("fsName: file"), "warn link-target-missing spec.csi.volumeAttributes.fsName"),
            (&set("clusterID: ceph"), "warn class-cluster-unknown spec.csi.volumeAttributes.clusterID"),
        ]);
    }
}
