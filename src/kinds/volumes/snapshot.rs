//! VolumeSnapshot, and what else takes one of a Ceph volume.

use super::{
    ByPath, mentions_ceph, policy,
    sources::{DEFAULT_SNAPSHOT_CLASS, SNAPSHOT, SNAPSHOT_CLASSES},
};
use crate::{
    ceph::{CLAIMS, CLASSES, VOLUMES, VolumeKey, backing::Backing, names::Provisioner},
    object::{Document, Key},
    policy::prelude::*,
};

pub static POLICY: Policy<ByPath> = Policy {
    rules: &[RULES],
    checks: &[check],
    ..policy(&SNAPSHOT, |snapshot, facts| {
        source_of(snapshot, facts).is_some() || lacks_source(snapshot, facts)
    })
};

rules! {
    /// A snapshot of a Ceph volume has no VolumeSnapshotClass that can take it.
    ///
    /// The class must exist, and have the volume's driver, and for CephFS its `clusterID`. Where none is named, exactly one of that driver's must
    /// be the default. The snapshot never becomes ready, and a backup that waits for it never ends. Only `check`
    /// and `audit` report this, of a VolumeSnapshot and of VolSync's objects.
    CLASS_UNFIT = Warn "snapshot-class" on Cluster, reads [&SNAPSHOT_CLASSES, &CLASSES, &CLAIMS, &VOLUMES];

    /// ceph-csi cannot take a snapshot of this volume.
    ///
    /// The volume is static, or its class has `imageFeatures` without `layering`. Back its files up from a pod
    /// instead. Only `check` and `audit` report this. `audit` also reports a snapshot that waits for a claim that has
    /// no volume.
    SOURCE_UNFIT = Warn "snapshot-source" on Cluster, reads [&CLASSES, &CLAIMS, &VOLUMES];
}

const SOURCE: &str = "spec.source.persistentVolumeClaimName";

fn source_of<'a>(snapshot: &Document<'_>, facts: &'a Facts<'_>) -> Option<Backing<'a>> {
    Backing::named(&snapshot.meta.namespace, &snapshot.text(SOURCE), facts)
        .filter(|it| it.provisioner().is_some())
}

/// Only its class tells that such a snapshot is Ceph's.
fn lacks_source(snapshot: &Document<'_>, facts: &Facts<'_>) -> bool {
    let (objects, claim) = (&facts.objects, snapshot.text(SOURCE));
    let class = objects
        .all(&SNAPSHOT_CLASSES)
        .get(&Key::cluster_scoped(snapshot.text("spec.volumeSnapshotClassName")));
    let key = VolumeKey::Claimed(&snapshot.meta.namespace, &claim).to_string();
    facts.connected
        && !claim.is_empty()
        && snapshot.text("status.boundVolumeSnapshotContentName").is_empty()
        && class.is_some_and(|it| Provisioner::of(&it.text("driver")).is_some())
        && objects.known(&VOLUMES).is_some_and(|all| !all.has_indexed(&key))
}

fn check(cx: &RuleContext<'_, ByPath>, findings: &mut Findings) {
    if lacks_source(cx.object, cx.facts) {
        let message = fix(
            "is no bound claim, so the snapshot waits, and is taken whenever one binds",
            "delete it, or bind the claim",
        );
        findings.add(&SOURCE_UNFIT, SOURCE, message);
    } else if let Some(source) =
        source_of(cx.object, cx.facts).filter(|_| cx.object.value("status.readyToUse") != true)
    {
        of(&source, [SOURCE, "spec.volumeSnapshotClassName"], cx, findings);
    }
}

/// For an object that has a snapshot taken of `source`, with the class at `class_field`.
pub fn of(
    source: &Backing<'_>,
    [source_field, class_field]: [&str; 2],
    cx: &RuleContext<'_, ByPath>,
    findings: &mut Findings,
) {
    let features = source
        .parameter("imageFeatures")
        .filter(|it| !it.is_empty() && source.provisioner() == Some(Provisioner::Rbd));
    let problem = match features {
        _ if source.is_static() => Some("ceph-csi takes no snapshot of a static volume"),
        Some(features) if !features.contains("layering") => {
            Some("ceph-csi takes no snapshot of an image without the feature layering")
        }
        _ => None,
    };
    if let Some(problem) = problem {
        findings.add(&SOURCE_UNFIT, source_field, fix(problem, "copy its files from a pod instead"));
    } else if let Some(message) = class_fault(&source.driver, &cx.object.text(class_field), cx.facts) {
        findings.add(&CLASS_UNFIT, class_field, message.given([&source.driver]));
    } else if let Some(message) = other_cluster_id(source, &cx.object.text(class_field), cx.facts) {
        findings.add(&CLASS_UNFIT, class_field, message);
    }
}

fn other_cluster_id(source: &Backing<'_>, class: &str, facts: &Facts<'_>) -> Option<Message> {
    let class = facts.objects.all(&SNAPSHOT_CLASSES).get(&Key::cluster_scoped(class))?;
    let (own, other) = (source.parameter("clusterID")?, class.text("parameters.clusterID"));
    let differs = !own.is_empty() && !other.is_empty() && own != other;
    (source.provisioner() == Some(Provisioner::CephFs) && differs).then(|| {
        let help = format!("use a class with {}", quote(&own));
        fix("its clusterID is not the volume's, which CephFS asks for", help).given([own, other])
    })
}

fn class_fault(driver: &str, name: &str, facts: &Facts<'_>) -> Option<Message> {
    let classes = facts.objects.known(&SNAPSHOT_CLASSES)?;
    let own = Vec::from_iter(classes.iter().filter(|class| class.text("driver") == driver));
    let names = Vec::from_iter(own.iter().map(|class| &*class.meta.name));
    // Files may hold the classes of some drivers and not of others.
    let are_all_known = facts.connected || !own.is_empty();
    let problem = match classes.get(&Key::cluster_scoped(name)) {
        _ if names.contains(&name) => return None,
        Some(_) => format!("{} is a class of another driver than {}", quote(name), quote(driver)),
        None if !are_all_known => return None,
        None if name.is_empty() => {
            match own.iter().filter(|it| it.meta.annotation(DEFAULT_SNAPSHOT_CLASS) == Some("true")).count() {
                0 => format!("is unset, and {} has no default VolumeSnapshotClass", quote(driver)),
                1 => return None,
                _ => format!("is unset, and {} has several default VolumeSnapshotClasses", quote(driver)),
            }
        }
        None if facts.connected || mentions_ceph(name) || closest(name, names.iter().copied()).is_some() => {
            format!("there is no VolumeSnapshotClass {}", quote(name))
        }
        None => return None,
    };
    let premises = classes.iter().flat_map(|class| [class.meta.name.clone(), class.text("driver")]);
    Some(fix(problem, facts.advice(name, &names, "create one")).given(premises))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::volumes::*;

    #[test]
    fn an_audit_finds_a_snapshot_that_waits_for_its_claim() {
        let fixture = rook()
            .with(&VOLUMES, [])
            .with(&SNAPSHOT_CLASSES, [SNAPSHOT_CLASS.with("metadata: {name: block}")]);
        Sample {
            policy: &POLICY,
            sound: "spec: {volumeSnapshotClassName: block, source: {persistentVolumeClaimName: a}}",
        }
        .creates(
            &fixture,
            &[
                ("", "warn snapshot-source spec.source.persistentVolumeClaimName"),
                ("status: {boundVolumeSnapshotContentName: a}", ""),
                ("spec: {volumeSnapshotClassName: other}", ""),
            ],
        );
    }
}
