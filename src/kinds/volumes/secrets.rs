//! The Secrets that a class names. Rook's follow from its objects, so none is read.

use super::{
    Class, PARAMETERS, Parameters,
    forms::{self, REFUSED},
    given,
    placement::home,
    sources::SECRETS,
};
use crate::{
    ceph::{CLIENTS, CLUSTERS, RADOS_NAMESPACES, SUBVOLUME_GROUPS, names::Provisioner, secrets::absence},
    object::{Key, Snapshot},
    policy::prelude::*,
};

rules! {
    /// A class does not name the Secret that the driver needs for an operation.
    ///
    /// Provisioning, mounting, expanding or taking a snapshot then fails. Set both the Secret's name and its
    /// namespace. A volume keeps the names that its class had when it was made, so correcting the class later
    /// does not help existing volumes.
    MISSING = Warn "class-secret-missing";

    /// A class names a Secret that is not there, or that cannot serve it.
    ///
    /// Rook makes two for each driver in the CephCluster's namespace, such as `rook-csi-rbd-provisioner` and
    /// `rook-csi-rbd-node`, and one for each CephClient. None holds a passphrase for encryption. The webhook
    /// cannot see a cluster's Secrets, so waive this for one that you made yourself. `check` goes by the Secrets
    /// among its files too, and `audit --read-secrets` by the cluster's.
    UNKNOWN = Warn "class-secret-unknown" on Cluster, reads [&CLUSTERS, &RADOS_NAMESPACES, &SUBVOLUME_GROUPS, &CLIENTS, &SECRETS];
}

/// What the drivers of OpenShift Data Foundation begin with.
pub const ODF: &str = "openshift-storage.";
const PREFIX: &str = "csi.storage.k8s.io/";

struct Operation {
    name: &'static str,
    /// The key that the sidecars took before `PREFIX`.
    legacy_key: &'static str,
    /// What fails without a Secret. Empty where none is needed.
    purpose: &'static str,
}

pub fn of_volumes(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let expansion = if cx.spec.allow_volume_expansion { "expanded" } else { "" };
    let mounting = if cx.spec.served_by() == Some(Provisioner::Nfs) { "" } else { "mounted" };
    for (name, legacy_key, purpose) in [
        ("provisioner", "csiProvisionerSecretName", "provisioned"),
        ("node-stage", "csiNodeStageSecretName", mounting),
        ("controller-expand", "", expansion),
        ("controller-publish", "", ""),
        ("node-expand", "", ""),
    ] {
        check(&Operation { name, legacy_key, purpose }, cx, findings);
    }
}

pub fn of_snapshots(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    check(
        &Operation { name: "snapshotter", legacy_key: "csiSnapshotterSecretName", purpose: "snapshotted" },
        cx,
        findings,
    );
}

fn check(operation: &Operation, cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let (class, objects) = (cx.spec, &cx.facts.objects);
    let sort = match class.served_by() {
        Some(Provisioner::Rbd) => "rbd",
        Some(Provisioner::CephFs | Provisioner::Nfs) => "cephfs",
        _ => return,
    };
    let keys = ["name", "namespace"].map(|part| format!("{PREFIX}{}-secret-{part}", operation.name));
    let ([name_key, namespace_key], [name, namespace]) = (&keys, keys.each_ref().map(|key| class.get(key)));
    let home = home(class.get("clusterID"), objects);
    // The id of a RADOS namespace or a group does not give the namespace away.
    let shown = |home: &str| match cx.facts.may_name() || home == class.get("clusterID") {
        true => quote(home),
        false => "its CephCluster's namespace".to_owned(),
    };
    let rooks = ["provisioner", "node"].map(|role| format!("rook-csi-{sort}-{role}"));
    let meant = if operation.name.starts_with("node") { &rooks[1] } else { &rooks[0] };

    if name.is_empty() || namespace.is_empty() {
        let has_other = [operation.legacy_key, "csi.storage.k8s.io/secret-name"]
            .iter()
            .any(|key| !class.get(key).is_empty());
        let problem = match operation.purpose {
            _ if name != namespace => "a Secret needs both its name and its namespace".to_owned(),
            purpose if purpose.is_empty() || has_other => return,
            purpose => format!("no volume can be {purpose} without a Secret"),
        };
        let help = home.map_or("give its name and its namespace".to_owned(), |home| {
            format!("name {meant} in {}", shown(home))
        });
        let key = if name.is_empty() { name_key } else { namespace_key };
        return findings.add(&MISSING, PARAMETERS.key(key), fix(problem, help));
    }
    if [name, namespace].iter().any(|text| variables(text).next().is_some()) {
        return templates(&keys, class, findings);
    }
    let Some(home) = home else {
        let message = absence(namespace, name, cx.facts);
        return message
            .into_iter()
            .for_each(|message| findings.add(&UNKNOWN, PARAMETERS.key(name_key), message));
    };
    // It makes further Secrets, some with a digest in their name.
    let is_odfs = cx.object.text("provisioner").starts_with(ODF) || cx.object.text("driver").starts_with(ODF);
    if (is_odfs && namespace == home)
        || is_among_files(namespace, name, objects)
        || is_of_client(namespace, name, objects)
    {
        return;
    }
    if !rooks.iter().any(|own| own == name) {
        let message = fix(
            format!("Rook makes no Secret {} for this driver", quote(name)),
            format!("use {meant}, unless you made it"),
        );
        findings.add(&UNKNOWN, PARAMETERS.key(name_key), message.given([namespace]));
    } else if namespace != home {
        let message = fix(
            format!("this cluster's Secrets are not in {}", quote(namespace)),
            format!("use {}", shown(home)),
        );
        findings.add(&UNKNOWN, PARAMETERS.key(namespace_key), message);
    } else if operation.name == "node-stage" && needs_passphrase(&class.parameters) {
        let message = fix("Rook's Secret has no encryptionPassphrase for the volumes", "set encryptionKMSID");
        findings.add(&UNKNOWN, PARAMETERS.key(name_key), message);
    }
}

/// Without a key management service, ceph-csi takes the passphrase from the class's Secrets.
pub fn needs_passphrase(parameters: &Parameters) -> bool {
    forms::is_encrypted(parameters) && ["", "default"].contains(&given(parameters, "encryptionKMSID"))
}

/// Those that the sidecars fill in for each volume. Others are Flux's, or a shell's.
fn variables(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    names.filter(|name| ["pv.", "pvc.", "volumesnapshot"].iter().any(|start| name.starts_with(start)))
}

/// What a claim's author chooses may be part of a Secret's name, but not of its namespace.
fn templates([_, namespace_key]: &[String; 2], class: &Class, findings: &mut Findings) {
    let allowed = ["pv.name", "pvc.namespace", "volumesnapshotcontent.name", "volumesnapshot.namespace"];
    if let Some(name) = variables(class.get(namespace_key)).find(|name| !allowed.contains(name)) {
        let message = fix(
            format!("the CSI sidecar does not fill in {} here", quote(name)),
            "use a fixed namespace, or that of the claim",
        );
        findings.add(&REFUSED, PARAMETERS.key(namespace_key), message);
    }
}

/// One of Rook's names counts for nothing here, since another cluster has it too.
pub fn is_among_files(namespace: &str, name: &str, objects: &Snapshot) -> bool {
    !name.starts_with("rook-csi-")
        && [namespace, ""].iter().any(|it| objects.all(&SECRETS).get(&Key::new(*it, name)).is_some())
}

fn is_of_client(namespace: &str, name: &str, objects: &Snapshot) -> bool {
    let mut clients = objects.all(&CLIENTS).in_namespace(namespace);
    clients.any(|client| {
        name.strip_prefix("rook-ceph-client-") == Some(&client.meta.name)
            || client.text("spec.secretName") == name
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::volumes::*;

    #[test]
    fn each_operation_has_a_secret_that_exists() {
        let fixture = rook()
            .with(&CLIENTS, [yaml("metadata: {namespace: rook, name: shop}")])
            .with(&SECRETS, [yaml("metadata: {namespace: rook, name: own}")]);
        let set = |key, value| format!("parameters: {{{PREFIX}{key}: {value}}}");
        let found = |rule, key| format!("warn class-secret-{rule} parameters[{PREFIX}{key}]");
        BLOCK.creates(
            &fixture,
            &[
                (&set("node-stage-secret-name", "rook-ceph-client-shop"), ""),
                (&set("node-stage-secret-name", "own"), ""),
                (&set("node-stage-secret-name", "'${pvc.name}'"), ""),
                (
                    &set("node-stage-secret-name", "rook-csi-cephfs-node"),
                    &found("unknown", "node-stage-secret-name"),
                ),
                (
                    &set("provisioner-secret-namespace", "default"),
                    &found("unknown", "provisioner-secret-namespace"),
                ),
                (
                    &set("provisioner-secret-namespace", "null"),
                    &found("missing", "provisioner-secret-namespace"),
                ),
                (
                    &set("node-stage-secret-namespace", "'${pvc.name}'"),
                    &format!("deny class-parameter-refused parameters[{PREFIX}node-stage-secret-namespace]"),
                ),
                ("parameters: {encrypted: 'true'}", &found("unknown", "node-stage-secret-name")),
                ("allowVolumeExpansion: true", &found("missing", "controller-expand-secret-name")),
            ],
        );
        SNAPSHOT_CLASS.creates(&fixture, &[("", &found("missing", "snapshotter-secret-name"))]);
    }
}
