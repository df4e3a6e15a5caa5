//! PersistentVolumeClaim: what it asks of its class, and of what it is copied from.

use k8s_openapi::api::core::v1::PersistentVolumeClaimSpec as Claim;

use super::{go_bool, osd_claim, policy, sources::SNAPSHOTS};
use crate::{
    ceph::{
        ALLOW_MODE_CHANGE, CLAIM, CLAIMS, CLASSES, DEFAULT_CLASS, SNAPSHOT_CONTENTS, VOLUMES, VolumeKey,
        names::Provisioner,
    },
    object::{Document, Key, Stored},
    policy::prelude::*,
    syntax::quantity::Quantity,
};

pub static POLICY: Policy<Claim> = Policy {
    rules: &[RULES],
    checks: &[check, super::edits::check],
    deletion_checks: &[osd_claim::deletion],
    // The garbage collector comes only after a deletion that has been judged.
    operators: &[
        ":rook-ceph-system",
        ":rook-ceph-purge-osd",
        ":ocs-operator",
        ":kube-system:generic-garbage-collector",
        "system:kube-controller-manager",
    ],
    deletion_rules: &[osd_claim::RULES],
    calls: Calls {
        operations: &["CREATE"],
        deletion_label: Some("ceph.rook.io/DeviceSet"),
        ..Calls::only_if(
            "object.spec.?volumeName.orValue('') == '' && !has(object.spec.selector) && \
         (has(object.spec.dataSource) || object.spec.accessModes.exists(mode, mode.endsWith('Many')))",
        )
    },
    ..policy(&CLAIM, |claim, facts| !matches!(class_of(claim, facts), Class::Other))
};

rules! {
    /// A new claim asks for an access mode or a volume mode that its Ceph class cannot give.
    ///
    /// The claim would stay pending. ceph-csi refuses `ReadWriteMany` for a filesystem on RBD
    /// (`parseVolCreateRequest`), `volumeMode: Block` on CephFS (`validateCreateVolumeRequest`), and
    /// `ReadOnlyMany` without a data source (`CheckReadOnlyManyIsSupported`). Change the mode or the class. A
    /// claim that may bind to an existing volume is not reported. In a dry run, `ReadOnlyMany` only warns, since
    /// the claim's static volume may be part of the same run.
    MODE = Deny "claim-mode" on Cluster, reads [&CLASSES, &VOLUMES];

    /// A new claim is smaller than the snapshot or claim that it copies, or has a different `volumeMode`.
    ///
    /// The CSI provisioner refuses both, in `getSnapshotSource` and `getPVCSource`. Ask for at least the
    /// source's size, in the same mode. A VolumeSnapshotContent can allow a change of mode with the
    /// annotation `snapshot.storage.kubernetes.io/allow-volume-mode-change`.
    SOURCE = Deny "claim-source" on Cluster, reads [&CLASSES, &VOLUMES, &SNAPSHOTS, &SNAPSHOT_CONTENTS, &CLAIMS];

    /// A claim names a Ceph StorageClass that does not exist, or one of the wrong sort.
    ///
    /// The claim stays pending. A class for buckets serves no volumes, and a class for volumes no buckets.
    /// For a PersistentVolumeClaim, a missing class counts as Ceph's if its name contains `ceph`, `rbd` or
    /// `rook`, or is close to that of a Ceph class.
    CLASS_UNFIT = Warn "claim-class" on Cluster, reads [&CLASSES, &VOLUMES];
}

/// The classes of Rook's chart, which files may well use without holding them.
pub const CHART_CLASSES: [&str; 3] = ["ceph-block", "ceph-filesystem", "ceph-bucket"];

enum Class {
    Ceph(String, Provisioner),
    Missing(String),
    Other,
}

fn class_of(claim: &Document<'_>, facts: &Facts<'_>) -> Class {
    let classes = facts.objects.all(&CLASSES);
    let provisioner = |class: &Stored| Provisioner::of(&class.text("provisioner"));
    // The API server has filled in the default by now, which a file has yet to get.
    let default = || {
        let mut defaults =
            classes.iter().filter(|class| class.meta.annotation(DEFAULT_CLASS) == Some("true"));
        defaults
            .next()
            .filter(|_| !facts.connected && defaults.next().is_none())
            .map(|class| class.meta.name.clone())
    };
    let legacy = claim.meta.annotation("volume.beta.kubernetes.io/storage-class").map(str::to_owned);
    let written = legacy.or_else(|| claim.value("spec.storageClassName").as_str().map(str::to_owned));
    let Some(name) = written.or_else(default).filter(|name| !name.is_empty()) else {
        return Class::Other;
    };
    if let Some(class) = classes.get(&Key::cluster_scoped(&*name)) {
        return provisioner(class).map_or(Class::Other, |provisioner| Class::Ceph(name, provisioner));
    }
    let cephs: Vec<_> =
        classes.iter().filter(|class| provisioner(class).is_some()).map(|class| &*class.meta.name).collect();
    let seems_cephs = ["ceph", "rbd", "rook"].iter().any(|word| name.contains(word))
        || closest(&name, cephs.iter().copied()).is_some();
    let is_missing =
        seems_cephs && !cephs.is_empty() && (facts.connected || !CHART_CLASSES.contains(&&*name));
    if is_missing { Class::Missing(name) } else { Class::Other }
}

/// The names of the classes of these provisioners.
pub fn classes_of<'a>(provisioners: &[Provisioner], facts: &'a Facts<'_>) -> Vec<&'a str> {
    let is_served = |class: &Stored| {
        Provisioner::of(&class.text("provisioner")).is_some_and(|it| provisioners.contains(&it))
    };
    facts
        .objects
        .all(&CLASSES)
        .iter()
        .filter(|class| is_served(class))
        .map(|class| &*class.meta.name)
        .collect()
}

enum Source<'a> {
    None,
    Snapshot(&'a str),
    Claim(&'a str),
    /// A populator, or another namespace's.
    Other,
}

fn source_of(claim: &Claim) -> Source<'_> {
    let reference =
        claim.data_source_ref.as_ref().map(|it| (&it.api_group, &it.kind, &it.name, it.namespace.is_some()));
    let source =
        reference.or(claim.data_source.as_ref().map(|it| (&it.api_group, &it.kind, &it.name, false)));
    match source
        .map(|(group, kind, name, is_far)| (group.as_deref().unwrap_or_default(), &**kind, name, is_far))
    {
        None => Source::None,
        Some(("snapshot.storage.k8s.io", "VolumeSnapshot", name, false)) => Source::Snapshot(name),
        Some(("", "PersistentVolumeClaim", name, false)) => Source::Claim(name),
        Some(_) => Source::Other,
    }
}

fn is_block(claim: &Claim) -> bool {
    claim.volume_mode.as_deref() == Some("Block")
}

fn check(cx: &RuleContext<'_, Claim>, findings: &mut Findings) {
    let (claim, volumes) = (cx.spec, cx.facts.objects.all(&VOLUMES));
    let class = class_of(cx.object, cx.facts);
    let (Class::Ceph(name, _) | Class::Missing(name)) = &class else { return };
    let keys =
        [VolumeKey::Claimed(&cx.meta.namespace, &cx.meta.name), VolumeKey::Free(name, is_block(claim))];
    let may_bind = claim.volume_name.as_ref().is_some_and(|name| !name.is_empty())
        || claim.selector.is_some()
        || keys.iter().any(|key| volumes.has_indexed(&key.to_string()))
        || (cx.facts.connected && cx.facts.objects.known(&VOLUMES).is_none());
    if may_bind || matches!(source_of(claim), Source::Other) {
        return;
    }
    let known = || classes_of(&[Provisioner::Rbd, Provisioner::CephFs, Provisioner::Nfs], cx.facts);
    let unfit = |problem| fix(problem, cx.facts.advice(name, &known(), "create one"));
    let is_new = cx.old.is_none();
    let only_new = move |finding: &mut crate::policy::Finding| {
        if !is_new && finding.denies() {
            finding.downgrade("already stored");
        }
    };
    findings.rewriting(only_new, |findings| match class {
        Class::Ceph(_, Provisioner::Bucket) => {
            findings.add(
                &CLASS_UNFIT,
                "spec.storageClassName",
                unfit(format!("{} serves buckets, not volumes", quote(name))),
            );
        }
        Class::Ceph(_, provisioner @ (Provisioner::Rbd | Provisioner::CephFs)) => {
            modes(provisioner, name, cx, findings);
            against_source(cx, findings);
        }
        Class::Missing(_) => {
            findings.add(
                &CLASS_UNFIT,
                "spec.storageClassName",
                unfit(format!("there is no StorageClass {}", quote(name))),
            );
        }
        _ => {}
    });
}

fn modes(provisioner: Provisioner, class: &str, cx: &RuleContext<'_, Claim>, findings: &mut Findings) {
    let (claim, modes) = (cx.spec, cx.spec.access_modes.as_deref().unwrap_or_default());
    let has = |wanted| modes.iter().any(|mode| mode == wanted);
    let other_class = |provisioner, sort| match classes_of(&[provisioner], cx.facts).first() {
        Some(name) if cx.facts.may_name() => format!("the class {}", quote(name)),
        _ => format!("a class of {sort}"),
    };
    if provisioner == Provisioner::CephFs && is_block(claim) {
        let help = format!("use Filesystem, or {}", other_class(Provisioner::Rbd, "RBD"));
        let message = fix(format!("{} is CephFS, which has no raw blocks", quote(class)), help);
        findings.add(&MODE, "spec.volumeMode", message);
    } else if has("ReadOnlyMany") && matches!(source_of(claim), Source::None) {
        let message = fix(
            "ceph-csi makes no empty volume that is ReadOnlyMany",
            "remove that mode, or give a dataSource",
        );
        // Flux tries a claim and its static volume in dry runs, before either is stored.
        if cx.facts.request.is_some_and(|request| request.is_dry_run) {
            let message = message.after("unless its volume is applied with it, this stays pending: ");
            findings.warn(&MODE, "spec.accessModes", message);
        } else {
            findings.add(&MODE, "spec.accessModes", message);
        }
    } else if provisioner == Provisioner::Rbd && has("ReadWriteMany") && !is_block(claim) {
        let message = fix(
            format!("{} makes block images, whose filesystem only one node can write", quote(class)),
            format!("use ReadWriteOnce, or {}", other_class(Provisioner::CephFs, "CephFS")),
        );
        // Beside another mode it is provisioned, and fails only where it is mounted.
        match modes {
            [_] => findings.add(&MODE, "spec.accessModes", message),
            _ => findings.warn(&MODE, "spec.accessModes", message),
        }
    }
}

fn against_source(cx: &RuleContext<'_, Claim>, findings: &mut Findings) {
    let (objects, namespace) = (&cx.facts.objects, &*cx.meta.namespace);
    let requests = cx.spec.resources.as_ref().and_then(|resources| resources.requests.as_ref());
    let request = requests.and_then(|requests| Quantity::parse(&requests.get("storage")?.0).ok());
    let mode_of = |object: &Stored| object.text("spec.volumeMode") == "Block";
    let (name, size, request, was_block): (_, String, _, _) = match source_of(cx.spec) {
        Source::Snapshot(name) => {
            let Some(snapshot) = objects.all(&SNAPSHOTS).get(&Key::new(namespace, name)) else { return };
            let content = Key::cluster_scoped(snapshot.text("status.boundVolumeSnapshotContentName"));
            let content = objects.all(&SNAPSHOT_CONTENTS).get(&content);
            let fixed =
                content.filter(|it| it.meta.annotation(ALLOW_MODE_CHANGE).and_then(go_bool) != Some(true));
            let mode =
                fixed.map(|content| content.text("spec.sourceVolumeMode")).filter(|mode| !mode.is_empty());
            (name, snapshot.text("status.restoreSize"), request, mode.map(|mode| mode == "Block"))
        }
        Source::Claim(name) => {
            let key = VolumeKey::Claimed(namespace, name).to_string();
            let volumes: Vec<_> = objects.all(&VOLUMES).indexed(&key).collect();
            match (objects.all(&CLAIMS).get(&Key::new(namespace, name)), &*volumes) {
                (Some(claim), _) => {
                    (name, claim.text("spec.resources.requests.storage"), request, Some(mode_of(claim)))
                }
                // The source may have asked for less than it got.
                (_, [volume]) => (
                    name,
                    volume.text("spec.capacity.storage"),
                    request.map(Quantity::in_whole_gibibytes),
                    Some(mode_of(volume)),
                ),
                _ => return,
            }
        }
        Source::None | Source::Other => return,
    };
    if request.zip(Quantity::parse(&size).ok()).is_some_and(|(request, size)| request < size) {
        let message =
            fix(format!("is less than the size of {}", quote(name)), format!("ask for {size} or more"));
        findings.add(&SOURCE, "spec.resources.requests.storage", message);
    }
    if let Some(was_block) = was_block.filter(|was_block| *was_block != is_block(cx.spec)) {
        let mode = if was_block { "Block" } else { "Filesystem" };
        let message = fix(format!("{} has the mode {mode}", quote(name)), "use the same");
        findings.add(&SOURCE, "spec.volumeMode", message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, volumes::*};

    const ONCE: Sample = Sample {
        policy: &POLICY,
        sound: "metadata: {namespace: shop, name: a}, spec: {storageClassName: block, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}",
    };
    const SHARED: &str = "deny claim-mode spec.accessModes";

    fn beside(volumes: &[&str]) -> Fixture {
        with_classes().with(&VOLUMES, volumes.iter().map(|volume| yaml(volume)))
    }

    #[test]
    fn the_modes_fit_the_driver() {
        ONCE.creates(
            &beside(&[]),
            &[
                ("", ""),
                ("spec: {accessModes: [ReadWriteMany]}", SHARED),
                ("spec: {accessModes: [ReadWriteMany], volumeMode: Block}", ""),
                ("spec: {accessModes: [ReadWriteMany], storageClassName: files}", ""),
                ("spec: {accessModes: [ReadWriteMany, ReadWriteOnce]}", "warn claim-mode spec.accessModes"),
                ("spec: {accessModes: [ReadOnlyMany]}", SHARED),
                (
                    "spec: {accessModes: [ReadOnlyMany], dataSource: {kind: PersistentVolumeClaim, name: b}}",
                    "",
                ),
                ("spec: {volumeMode: Block, storageClassName: files}", "deny claim-mode spec.volumeMode"),
                ("spec: {storageClassName: buckets}", "warn claim-class spec.storageClassName"),
                ("spec: {storageClassName: csi-cephfs}", "warn claim-class spec.storageClassName"),
                ("spec: {storageClassName: nfs, accessModes: [ReadOnlyMany]}", ""),
            ],
        );
    }

    #[test]
    fn a_claim_that_the_driver_may_never_see_draws_nothing() {
        let shared = |more| format!("spec: {{accessModes: [ReadWriteMany], {more}}}");
        for more in [
            "volumeName: v",
            "selector: {}",
            "dataSourceRef: {apiGroup: volsync.backube, kind: ReplicationDestination, name: a}",
        ] {
            ONCE.creates(&beside(&[]), &[(&shared(more), "")]);
        }
        for fixture in [
            beside(&["spec: {claimRef: {namespace: shop, name: a}}"]),
            beside(&["spec: {storageClassName: block}"]),
            with_classes(),
        ] {
            ONCE.creates(&fixture, &[(&shared(""), "")]);
        }
        assert_eq!(
            beside(&[]).update(&POLICY, ONCE.with(""), ONCE.with(&shared(""))),
            "warn claim-mode spec.accessModes\nwarn field-fixed spec.accessModes"
        );
    }

    #[test]
    fn a_copy_fits_its_source() {
        let (small, mode) =
            ("deny claim-source spec.resources.requests.storage", "deny claim-source spec.volumeMode");
        let restore =
            "spec: {dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: s}}";
        for (size, source_mode, allowed, expected) in [
            ("2Gi", "Filesystem", false, ""),
            ("3Gi", "Filesystem", false, small),
            ("2Gi", "Block", false, mode),
            ("2Gi", "Block", true, ""),
        ] {
            let snapshot = format!(
                "metadata: {{namespace: shop, name: s}}, status: {{restoreSize: {size}, boundVolumeSnapshotContentName: c}}"
            );
            let content = format!(
                "metadata: {{name: c, annotations: {{{ALLOW_MODE_CHANGE}: '{allowed}'}}}}, spec: {{sourceVolumeMode: {source_mode}}}"
            );
            ONCE.creates(
                &beside(&[]).with(&SNAPSHOTS, [yaml(&snapshot)]).with(&SNAPSHOT_CONTENTS, [yaml(&content)]),
                &[(restore, expected)],
            );
        }
        let clone = |size| {
            format!(
                "spec: {{dataSource: {{kind: PersistentVolumeClaim, name: b}}, resources: {{requests: {{storage: {size}}}}}}}"
            )
        };
        let fixture = beside(&["spec: {claimRef: {namespace: shop, name: b}, capacity: {storage: 2Gi}}"]);
        ONCE.creates(&fixture, &[(&clone("1500Mi"), ""), (&clone("1Gi"), small)]);
        let released = "spec: {claimRef: {namespace: shop, name: b}, capacity: {storage: 2Gi}}, status: {phase: Released}";
        ONCE.creates(&beside(&[released]), &[(&clone("1Gi"), "")]);
    }

    #[test]
    fn a_dry_run_may_hold_the_static_volume_of_a_read_only_claim() {
        let mut fixture = beside(&[]);
        fixture.request = Some(crate::policy::Request { is_dry_run: true, is_foreground: false });
        let modes = |mode| format!("spec: {{accessModes: [{mode}]}}");
        ONCE.creates(
            &fixture,
            &[
                (&modes("ReadOnlyMany"), "warn claim-mode spec.accessModes"),
                (&modes("ReadWriteMany"), SHARED),
            ],
        );
    }
}
