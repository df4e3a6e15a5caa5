//! A claim against the snapshot or the claim that it is copied from.

use super::{
    claim_api::{Claim, REQUEST, is_block, request_of},
    go_bool,
    sources::SNAPSHOTS,
};
use crate::{
    ceph::{
        ALLOW_MODE_CHANGE, CLAIMS, CLASSES, SNAPSHOT_CONTENTS, VOLUMES, VolumeKey, backing::Backing,
        names::Provisioner,
    },
    object::{Key, Objects},
    policy::prelude::*,
    syntax::quantity::Quantity,
};

rules! {
    /// A new claim cannot be made from the snapshot or claim that it copies.
    ///
    /// The CSI provisioner refuses one that is smaller or has another `volumeMode`, in `getSnapshotSource` and
    /// `getPVCSource`. A VolumeSnapshotContent can allow a change of mode with the annotation
    /// `snapshot.storage.kubernetes.io/allow-volume-mode-change`.
    ///
    /// A copy also stays with its driver and its CephFS filesystem, is encrypted only if its source is, and cannot
    /// be of a static volume. A class with `backingSnapshot` serves only read-only views of snapshots. These only
    /// warn, since the source's class may have changed since it was made. So does a VolumeSnapshot under another
    /// `apiGroup`, and in an audit a source that is not there.
    SOURCE = Deny "claim-source" on Cluster, reads [&CLASSES, &VOLUMES, &SNAPSHOTS, &SNAPSHOT_CONTENTS, &CLAIMS];
}

const CLASS: &str = "spec.storageClassName";

pub enum Source<'a> {
    None,
    Snapshot(&'a str),
    Claim(&'a str),
    /// A populator, or another namespace's.
    Other,
}

impl<'a> Source<'a> {
    pub fn of(claim: &'a Claim) -> Self {
        let reference = claim
            .data_source_ref
            .as_ref()
            .map(|it| (&it.api_group, &it.kind, &it.name, it.namespace.is_some()));
        let source =
            reference.or(claim.data_source.as_ref().map(|it| (&it.api_group, &it.kind, &it.name, false)));
        match source
            .map(|(group, kind, name, is_far)| (group.as_deref().unwrap_or_default(), &**kind, name, is_far))
        {
            None => Self::None,
            Some(("snapshot.storage.k8s.io", "VolumeSnapshot", name, false)) => Self::Snapshot(name),
            Some(("", "PersistentVolumeClaim", name, false)) => Self::Claim(name),
            Some(_) => Self::Other,
        }
    }
}

/// For a claim on a Ceph class that has no volume yet.
pub fn check_source(cx: &RuleContext<'_, Claim>, findings: &mut Findings) {
    let (Facts { objects, connected, .. }, namespace) = (cx.facts, &*cx.meta.namespace);
    let field = if cx.spec.data_source_ref.is_some() { "spec.dataSourceRef" } else { "spec.dataSource" };
    let text = |name| cx.object.text(&format!("{field}.{name}"));
    // At the webhook, the source may be a moment behind its copy.
    let is_audit = *connected && cx.facts.request.is_none() && cx.old.is_some();
    let lacks = |source, is_there: &dyn Fn(&Objects) -> bool| {
        is_audit && objects.known(source).is_some_and(|it| !is_there(it))
    };
    let (name, message) = match Source::of(cx.spec) {
        Source::Other if text("kind") == "VolumeSnapshot" && text("apiGroup") != SNAPSHOTS.resource.group => {
            (
                "apiGroup",
                fix("is not that of a VolumeSnapshot, so nothing is restored", "use snapshot.storage.k8s.io"),
            )
        }
        Source::Snapshot(name) if lacks(&SNAPSHOTS, &|all| all.get(&Key::new(namespace, name)).is_some()) => {
            ("name", fix(format!("there is no VolumeSnapshot {}", quote(name)), "name one of this namespace"))
        }
        Source::Claim(name)
            if lacks(&VOLUMES, &|all| all.has_indexed(&VolumeKey::Claimed(namespace, name).to_string())) =>
        {
            ("name", fix(format!("there is no bound claim {}", quote(name)), "name one of this namespace"))
        }
        _ => return,
    };
    findings.warn(&SOURCE, Path::new(field).field(name), message);
}

pub fn check(own: &Backing<'_>, cx: &RuleContext<'_, Claim>, findings: &mut Findings) {
    let (objects, namespace, source) = (&cx.facts.objects, &*cx.meta.namespace, Source::of(cx.spec));
    let is_view =
        matches!(source, Source::Snapshot(_)) && own.access_modes.iter().any(|it| it == "ReadOnlyMany");
    let makes_views = own.parameter("backingSnapshot").and_then(|it| go_bool(&it)) == Some(true);
    if makes_views && !is_view && own.provisioner() == Some(Provisioner::CephFs) {
        let message = fix(
            "with backingSnapshot, this class serves only ReadOnlyMany claims on a snapshot",
            "use another class",
        );
        findings.warn(&SOURCE, CLASS, message);
    }
    let (name, original) = match source {
        Source::Snapshot(name) => {
            let Some(snapshot) = objects.all(&SNAPSHOTS).get(&Key::new(namespace, name)) else { return };
            let content = Key::cluster_scoped(snapshot.text("status.boundVolumeSnapshotContentName"));
            let content = objects.all(&SNAPSHOT_CONTENTS).get(&content);
            let fixed =
                content.filter(|it| it.meta.annotation(ALLOW_MODE_CHANGE).and_then(go_bool) != Some(true));
            let mode =
                fixed.map(|content| content.text("spec.sourceVolumeMode")).filter(|mode| !mode.is_empty());
            fits(name, request_of(cx.spec), &snapshot.text("status.restoreSize"), findings);
            same_mode(name, mode.map(|mode| mode == "Block"), cx.spec, findings);
            (
                name,
                Backing::named(namespace, &snapshot.text("spec.source.persistentVolumeClaimName"), cx.facts),
            )
        }
        Source::Claim(name) => {
            let original = Backing::named(namespace, name, cx.facts);
            let (claim, volume) = (
                objects.all(&CLAIMS).get(&Key::new(namespace, name)),
                original.as_ref().and_then(|it| it.volume),
            );
            // Only the claim tells whether its volume is a view.
            let is_of_view = claim.is_some_and(|it| {
                ["dataSource", "dataSourceRef"]
                    .iter()
                    .any(|field| it.text(&format!("spec.{field}.kind")) == "VolumeSnapshot")
            }) && original.as_ref().is_some_and(is_read_only_files);
            if is_of_view && is_read_only_files(own) {
                let problem = format!(
                    "{} is a view of a snapshot, of which ceph-csi makes no ReadOnlyMany clone",
                    quote(name)
                );
                findings.warn(&SOURCE, "spec.accessModes", fix(problem, "name the snapshot as the source"));
            }
            match (claim, volume) {
                (Some(claim), _) => fits(name, request_of(cx.spec), &claim.text(REQUEST), findings),
                // The source may have asked for less than it got.
                (_, Some(volume)) => {
                    fits(
                        name,
                        request_of(cx.spec).map(Quantity::in_whole_gibibytes),
                        &volume.text("spec.capacity.storage"),
                        findings,
                    );
                }
                _ => {}
            }
            same_mode(
                name,
                claim.map(|it| &**it).or(volume).map(|it| it.text("spec.volumeMode") == "Block"),
                cx.spec,
                findings,
            );
            (name, original)
        }
        Source::None | Source::Other => return,
    };
    // A claim that is restored in place has its source's name.
    if let Some(obstacle) =
        original.filter(|it| it.volume.is_some() || !cx.facts.connected).and_then(|it| obstacle(&it, own))
    {
        findings.warn(&SOURCE, CLASS, obstacle.after(format_args!("{} ", quote(name))));
    }
}

/// With a snapshot as its source, ceph-csi makes a view of that.
fn is_read_only_files(backing: &Backing<'_>) -> bool {
    backing.provisioner() == Some(Provisioner::CephFs)
        && backing.access_modes.iter().any(|it| it == "ReadOnlyMany")
        && backing.parameter("backingSnapshot").is_some_and(|it| go_bool(&it) != Some(false))
}

fn fits(name: &str, request: Option<Quantity>, size: &str, findings: &mut Findings) {
    if request.zip(Quantity::parse(size).ok()).is_some_and(|(request, size)| request < size) {
        let message =
            fix(format!("is less than the size of {}", quote(name)), format!("ask for {size} or more"));
        findings.add(&SOURCE, REQUEST, message);
    }
}

fn same_mode(name: &str, was_block: Option<bool>, claim: &Claim, findings: &mut Findings) {
    if let Some(was_block) = was_block.filter(|was_block| *was_block != is_block(claim)) {
        let mode = if was_block { "Block" } else { "Filesystem" };
        findings.add(
            &SOURCE,
            "spec.volumeMode",
            fix(format!("{} has the mode {mode}", quote(name)), "use the same"),
        );
    }
}

/// What keeps ceph-csi from making `copy` of `original`. The message lacks its subject.
pub fn obstacle(original: &Backing<'_>, copy: &Backing<'_>) -> Option<Message> {
    let differs = |key, read: fn(String) -> String| {
        original
            .parameter(key)
            .map(read)
            .zip(copy.parameter(key).map(read))
            .is_some_and(|(was, is)| was != is)
    };
    let problem = match copy.provisioner()? {
        _ if original.driver.is_empty() => return None,
        _ if original.driver != copy.driver => "is another driver's",
        _ if original.is_static() => {
            return Some(fix("is on a static volume, which ceph-csi cannot copy", "copy its files in a pod"));
        }
        Provisioner::Rbd if differs("encrypted", |it| go_bool(&it).unwrap_or_default().to_string()) => {
            "and this class differ in encryption"
        }
        Provisioner::CephFs if differs("fsName", |it| it) => "is in another filesystem",
        Provisioner::CephFs if differs("clusterID", |it| it) => "is under another clusterID",
        _ => return None,
    };
    Some(fix(format!("{problem}, so the copy stays pending"), "use its class, or copy its files in a pod"))
}
