//! A PersistentVolume that was written by hand.

use k8s_openapi::api::core::v1::{CSIPersistentVolumeSource as Csi, PersistentVolumeSpec as Volume};

use super::{
    Parameters, forms, given, go_bool, ignored, mount_options, placement, policy, provisioner, second_volume,
    secrets,
};
use crate::{
    ceph::{VOLUME, VOLUMES, VolumeKey, handle, links::POOL, lookup, names::Provisioner, secrets::absence},
    policy::prelude::*,
};

pub static POLICY: Policy<Volume> = Policy {
    rules: &[
        RULES,
        provisioner::RULES,
        placement::RULES,
        forms::RULES,
        ignored::RULES,
        mount_options::RULES,
        secrets::RULES,
        second_volume::RULES,
    ],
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
    /// It needs a `nodeStageSecretRef`. Its `volumeAttributes` need a `clusterID`, and a `pool` for RBD. CephFS
    /// needs a `rootPath`, and from ceph-csi 3.14 on an `fsName`. NFS needs a `server` and a `share`.
    INCOMPLETE = Warn "volume-static-incomplete";

    /// A static PersistentVolume has a slash in its `volumeHandle`.
    ///
    /// From 3.16.1 on, ceph-csi refuses to mount it. For CephFS the handle is only a name, and the path belongs in
    /// `rootPath`. For RBD it is the image's name, without its pool.
    SLASH = Warn "volume-handle-slash";

    /// A hand-written PersistentVolume has a value that ceph-csi cannot follow.
    ///
    /// The handle of a static RBD volume is its image's name, and not a handle that ceph-csi made. A filesystem
    /// on RBD is not `ReadWriteMany`. A `rootPath` begins with a slash. A static volume cannot be deleted, and one
    /// on CephFS cannot be encrypted. Beside a handle that ceph-csi made, CephFS ignores `rootPath`. ceph-csi 3.17.0
    /// attaches no static volume that has a `controllerPublishSecretRef`.
    UNFIT = Warn "volume-static-unfit";

    /// Two PersistentVolumes for different data have the same `volumeHandle`.
    ///
    /// Kubernetes tells volumes apart by their driver and handle, so one of the two does not attach, or shows
    /// the other's files. Give a CephFS volume another handle, and rename an image.
    HANDLE_TAKEN = Warn "volume-handle-taken" on Cluster, reads [&VOLUMES];
}

const ATTRIBUTES: &Path<'_> = &Path::new("spec.csi.volumeAttributes");

const HANDLE: &str = "spec.csi.volumeHandle";

fn check(cx: &RuleContext<'_, Volume>, findings: &mut Findings) {
    let (Some(csi), none) = (&cx.spec.csi, Parameters::new()) else { return };
    let attributes = csi.volume_attributes.as_ref().unwrap_or(&none);
    if let Some(message) = provisioner::driver(&csi.driver, cx) {
        findings.add(&provisioner::UNKNOWN, "spec.csi.driver", message);
    }
    if let Some(message) = placement::unknown_cluster(&csi.driver, given(attributes, "clusterID"), cx.facts) {
        findings.add(&placement::CLUSTER_UNKNOWN, ATTRIBUTES.key("clusterID"), message);
    }
    if Provisioner::of(&csi.driver) == Some(Provisioner::Nfs) {
        // With that Secret, the driver may find a server that an attributes class has stored.
        let needed = ["share"].into_iter().chain(csi.node_publish_secret_ref.is_none().then_some("server"));
        for key in needed.filter(|key| given(attributes, key).is_empty()) {
            findings.add(
                &INCOMPLETE,
                ATTRIBUTES.key(key),
                fix("the volume cannot be mounted without it", "set it"),
            );
        }
    }
    let Some(provisioner @ (Provisioner::Rbd | Provisioner::CephFs)) = Provisioner::of(&csi.driver) else {
        return;
    };
    let options = const { &Path::new("spec.mountOptions") }.entries(cx.spec.mount_options.iter().flatten());
    mount_options::check(
        Some(provisioner),
        csi.fs_type.as_deref().unwrap_or_default(),
        attributes,
        options,
        findings,
    );
    let secret =
        csi.node_stage_secret_ref.as_ref().and_then(|it| it.namespace.as_ref().zip(it.name.as_ref()));
    if let Some(message) = secret.and_then(|(namespace, name)| absence(namespace, name, cx.facts)) {
        findings.add(&secrets::UNKNOWN, "spec.csi.nodeStageSecretRef.name", message);
    }
    // The kubelet mounts a volume in its first mode.
    let is_shared = cx.spec.access_modes.iter().flatten().next().is_some_and(|it| it == "ReadWriteMany");
    if provisioner == Provisioner::Rbd && is_shared && cx.spec.volume_mode.as_deref() != Some("Block") {
        let message = fix(super::claim::ONE_WRITER, "use ReadWriteOnce");
        findings.add(&UNFIT, "spec.accessModes", message);
    }

    let (handle, has) = (&csi.volume_handle, |key| attributes.contains_key(key));
    let is_marked = go_bool(given(attributes, "staticVolume")) == Some(true);
    // For CephFS, a handle that ceph-csi can decode beats the mark.
    if handle.starts_with("mig_")
        || has("migration")
        || (handle::is_made(handle) && !(is_marked && provisioner == Provisioner::Rbd))
    {
        let [root, whole] =
            ["rootPath", "subvolumePath"].map(|key| given(attributes, key).trim_end_matches('/'));
        if is_marked
            && provisioner == Provisioner::CephFs
            && handle::Handle::parse(handle).is_some()
            && handle::is_made(handle)
            && !whole.is_empty()
            && !root.is_empty()
            && root != whole
        {
            let problem = "beside a handle that ceph-csi made, it mounts that whole subvolume instead";
            findings.add(
                &UNFIT,
                ATTRIBUTES.key("rootPath"),
                fix(problem, "add a suffix to the volumeHandle"),
            );
        }
        return;
    }
    if is_marked {
        as_static(provisioner, csi, attributes, cx.facts, findings);
        alone(csi, attributes, cx, findings);
        if cx.spec.persistent_volume_reclaim_policy.as_deref() == Some("Delete") {
            let message = fix(
                "ceph-csi deletes no static volume, so this one is left behind when its claim goes",
                "use Retain",
            );
            findings.add(&UNFIT, "spec.persistentVolumeReclaimPolicy", message);
        }
    } else if !has("monitors") && !has("monValueFromSecret") {
        let message =
            fix("ceph-csi did not make this volumeHandle, so every mount fails", r#"set this to "true""#);
        findings.add(&NOT_STATIC, ATTRIBUTES.key("staticVolume"), message.given([handle]));
    } else if !has("provisionVolume") {
        let message = fix(
            "ceph-csi does not mount it by its monitors alone",
            r#"set this to "true", and give a clusterID"#,
        );
        findings.add(&INCOMPLETE, ATTRIBUTES.key("staticVolume"), message);
    }
}

fn as_static(
    provisioner: Provisioner,
    csi: &Csi,
    attributes: &Parameters,
    facts: &Facts<'_>,
    findings: &mut Findings,
) {
    let place = if provisioner == Provisioner::Rbd { "pool" } else { "rootPath" };
    if csi.volume_handle.contains('/') {
        let message = fix(
            "ceph-csi 3.16.1 and later refuse a handle with a slash",
            format!("use a plain name, beside {place}"),
        );
        findings.add(&SLASH, HANDLE, message);
    }
    let absent = ["clusterID", place].into_iter().filter(|key| given(attributes, key).is_empty());
    let secret = csi.node_stage_secret_ref.is_none().then_some(Path::new("spec.csi.nodeStageSecretRef"));
    for field in absent.map(|key| ATTRIBUTES.key(key)).chain(secret) {
        findings.add(&INCOMPLETE, field, fix("the volume cannot be mounted without it", "set it"));
    }
    if provisioner == Provisioner::CephFs && given(attributes, "fsName").is_empty() {
        findings.add(
            &INCOMPLETE,
            ATTRIBUTES.key("fsName"),
            fix("from ceph-csi 3.14 on, the volume cannot be mounted without it", "set it"),
        );
    }
    if csi.controller_publish_secret_ref.is_some() && !handle::is_made(&csi.volume_handle) {
        let message = fix("with it, ceph-csi 3.17.0 cannot attach a static volume", "remove it");
        findings.add(&UNFIT, "spec.csi.controllerPublishSecretRef", message);
    }
    if provisioner == Provisioner::CephFs && go_bool(given(attributes, "encrypted")).is_some() {
        let message = fix(
            "whatever this says, ceph-csi tries to unlock the volume, and cannot for a static one",
            "remove the key",
        );
        findings.add(&UNFIT, ATTRIBUTES.key("encrypted"), message);
    }
    forms::check(provisioner, forms::Stage::Mounting, attributes, ATTRIBUTES, findings);
    if provisioner == Provisioner::Rbd {
        placement::coded_pool(attributes, ATTRIBUTES, &facts.objects, findings);
        if handle::is_made(&csi.volume_handle) {
            let message = fix(
                "beside staticVolume, ceph-csi takes this for an image's name",
                "use the image's name, or remove staticVolume",
            );
            findings.add(&UNFIT, HANDLE, message);
        }
    } else if given(attributes, place).starts_with(|first| first != '/') {
        findings.add(
            &UNFIT,
            ATTRIBUTES.key(place),
            fix("is not an absolute path, so the mount fails", "begin it with a slash"),
        );
    }
}

fn alone(csi: &Csi, attributes: &Parameters, cx: &RuleContext<'_, Volume>, findings: &mut Findings) {
    let (path, pool) = (given(attributes, "rootPath"), given(attributes, "pool"));
    let in_this_pool = POOL.user_key(given(attributes, "clusterID"), pool);
    let mut alike = cx
        .facts
        .objects
        .all(&VOLUMES)
        .indexed(&VolumeKey::Live(handle::id_in(&csi.volume_handle)).to_string());
    let other = alike.find(|other| {
        let is_same_data = match Provisioner::of(&csi.driver) {
            Some(Provisioner::Rbd) => other.index_keys.contains(&in_this_pool),
            _ => {
                other.text("spec.csi.volumeAttributes.rootPath").trim_end_matches('/')
                    == path.trim_end_matches('/')
            }
        };
        other.meta.name != cx.meta.name
            && other.text("spec.csi.driver") == csi.driver
            && other.text(HANDLE) == csi.volume_handle
            && !is_same_data
    });
    if let Some(other) = other {
        let problem = format!(
            "{} has this handle for other data, and Kubernetes takes the two for one",
            cx.facts.name(VOLUME.kind, &other.meta)
        );
        let help = if path.is_empty() { "rename one of the images" } else { "use another" };
        findings.add(&HANDLE_TAKEN, HANDLE, fix(problem, help).given([path, pool]));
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
        let made = |suffix, attributes| {
            let handle =
                format!("0001-0004-rook-0000000000000002-0b9f6d1e-5a0c-4f5e-9d57-3c1f2a7e8b64{suffix}");
            format!("spec: {{csi: {{volumeHandle: {handle}, volumeAttributes: {{{attributes}}}}}}}")
        };
        volume.creates(
            &rook().with(&VOLUMES, [volume.with("metadata: {name: first}")]),
            &[("", ""), (&set("rootPath: /blog"), "warn volume-handle-taken spec.csi.volumeHandle")],
        );
        volume.creates(
            &rook(),
            &[
                ("", ""),
                (&set("staticVolume: null"), "deny volume-not-static spec.csi.volumeAttributes.staticVolume"),
                (&set("staticVolume: null, monitors: a, provisionVolume: 'false'"), ""),
                (
                    &set("staticVolume: null, monitors: a"),
                    "warn volume-static-incomplete spec.csi.volumeAttributes.staticVolume",
                ),
                (&made("", "staticVolume: null"), ""),
                (&made("", "rootPath: null"), ""),
                (&made("", "subvolumePath: /site/"), ""),
                (
                    &made("", "subvolumePath: /volumes/a"),
                    "warn volume-static-unfit spec.csi.volumeAttributes.rootPath",
                ),
                (&made("-shared", "subvolumePath: /volumes/a"), ""),
                (&set("encrypted: 'false'"), "warn volume-static-unfit spec.csi.volumeAttributes.encrypted"),
                (
                    "spec: {csi: {controllerPublishSecretRef: {name: a}}}",
                    "warn volume-static-unfit spec.csi.controllerPublishSecretRef",
                ),
                (
                    "spec: {csi: {driver: rook.nfs.csi.ceph.com, volumeAttributes: {server: a, share: /a}}}",
                    "",
                ),
                (
                    "spec: {csi: {driver: rook.nfs.csi.ceph.com, volumeAttributes: {server: a}}}",
                    "warn volume-static-incomplete spec.csi.volumeAttributes.share",
                ),
                (
                    &made("-shared", "staticVolume: null"),
                    "deny volume-not-static spec.csi.volumeAttributes.staticVolume",
                ),
                (&set("fsName: null"), "warn volume-static-incomplete spec.csi.volumeAttributes.fsName"),
                (&set("rootPath: site"), "warn volume-static-unfit spec.csi.volumeAttributes.rootPath"),
                (&set("rootPath: null"), "warn volume-static-incomplete spec.csi.volumeAttributes.rootPath"),
                (&set("fsName: file"), "warn link-target-missing spec.csi.volumeAttributes.fsName"),
                (&set("clusterID: ceph"), "warn class-cluster-unknown spec.csi.volumeAttributes.clusterID"),
            ],
        );
    }
}
