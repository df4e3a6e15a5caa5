//! PersistentVolumeClaim: what it asks of its class.

use super::{
    attributes, binding,
    claim_api::{Claim, REQUEST, is_block, request_of},
    copy::{self, Source},
    mentions_ceph, osd_claim, policy,
};
use crate::{
    ceph::{
        CLAIM, CLASSES, CLUSTERS, VOLUMES, VolumeKey,
        backing::{self, Backing},
        lookup,
        names::Provisioner,
    },
    object::{Document, Stored},
    policy::prelude::*,
    syntax::quantity::Quantity,
};

pub static POLICY: Policy<Claim> = Policy {
    rules: &[RULES, copy::RULES, binding::RULES, attributes::RULES],
    checks: &[check, binding::check, attributes::of_claim, super::edits::check],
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
    ..policy(&CLAIM, |claim, facts| {
        !matches!(class_of(claim, facts), Class::Other)
            || Backing::of(claim, facts).is_some_and(|it| it.provisioner().is_some())
    })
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

    /// A claim's size is out of all proportion.
    ///
    /// A size without a unit is in bytes, and `m` stands for thousandths. XFS needs 300Mi. An image may be larger
    /// than its cluster, since it takes only what is written, but at ten times the raw capacity the unit is
    /// probably wrong, and a claim cannot shrink.
    SIZE = Warn "claim-size" on Cluster, reads [&CLASSES, &CLUSTERS];

    /// A claim names a Ceph StorageClass that does not exist, or one of the wrong sort.
    ///
    /// The claim stays pending. A class for buckets serves no volumes, and a class for volumes no buckets.
    /// For a PersistentVolumeClaim, a missing class counts as Ceph's if its name contains `ceph`, `rbd` or
    /// `rook`, or is close to that of a Ceph class.
    CLASS_UNFIT = Warn "claim-class" on Cluster, reads [&CLASSES, &VOLUMES];
}

pub const ONE_WRITER: &str = "ceph-csi mounts no filesystem on RBD for several writers";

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
    let Some(name) = backing::class_name(claim, facts).filter(|name| !name.is_empty()) else {
        return Class::Other;
    };
    if let Some(class) = backing::class_named(&name, &facts.objects) {
        return provisioner(class).map_or(Class::Other, |provisioner| Class::Ceph(name, provisioner));
    }
    let cephs: Vec<_> =
        classes.iter().filter(|class| provisioner(class).is_some()).map(|class| &*class.meta.name).collect();
    let seems_cephs = mentions_ceph(&name) || closest(&name, cephs.iter().copied()).is_some();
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

/// For a claim that a controller will make.
pub fn check_template(object: &Document<'_>, facts: &Facts<'_>, findings: &mut Findings) {
    if let Ok(spec) = &object.spec() {
        check(
            &RuleContext { resource: &CLAIM, meta: &object.meta, spec, object, old: None, facts },
            findings,
        );
    }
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
    if !may_bind && matches!(class, Class::Ceph(..)) {
        copy::check_source(cx, findings);
    }
    if may_bind || matches!(Source::of(claim), Source::Other) {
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
            if let Some(own) = Backing::of(cx.object, cx.facts) {
                copy::check(&own, cx, findings);
                size(&own, cx, findings);
            }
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
    } else if has("ReadOnlyMany") && matches!(Source::of(claim), Source::None) {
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

fn size(own: &Backing<'_>, cx: &RuleContext<'_, Claim>, findings: &mut Findings) {
    let Some(bytes) = request_of(cx.spec).map(Quantity::in_bytes) else { return };
    let is_image = own.provisioner() == Some(Provisioner::Rbd);
    let parameter = |key| own.parameter(key).unwrap_or_default();
    let message = if bytes < 1 << 20 {
        fix(format!("is only {}", count(bytes, "byte")), "give a unit such as Gi")
    } else if is_image
        && !own.is_block
        && bytes < 300 << 20
        && parameter("csi.storage.k8s.io/fstype") == "xfs"
    {
        fix("is too small for XFS, so the volume never mounts", "ask for 300Mi or more")
    } else if is_image
        && lookup::cluster_in(&parameter("clusterID"), &cx.facts.objects)
            .is_some_and(|it| lookup::dwarfs(bytes, it))
    {
        fix(
            "is over ten times the raw capacity of the whole cluster, and cannot shrink later",
            "check the unit",
        )
    } else {
        return;
    };
    findings.add(&SIZE, REQUEST, message);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        ceph::{ALLOW_MODE_CHANGE, SNAPSHOT_CONTENTS},
        kinds::volumes::sources::SNAPSHOTS,
        testing::{Fixture, volumes::*},
    };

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
                (
                    "spec: {resources: {requests: {storage: 500m}}}",
                    "warn claim-size spec.resources.requests.storage",
                ),
                ("spec: {resources: {requests: {storage: 1Mi}}}", ""),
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
    fn a_copy_needs_its_source() {
        let copy = |source| format!("spec: {{dataSource: {{{source}, name: b}}}}");
        let (clone, restore) = (
            copy("kind: PersistentVolumeClaim"),
            copy("kind: VolumeSnapshot, apiGroup: snapshot.storage.k8s.io"),
        );
        ONCE.creates(
            &beside(&[]),
            &[(&copy("kind: VolumeSnapshot"), "warn claim-source spec.dataSource.apiGroup")],
        );
        let audited =
            |fixture: Fixture, copy: &str| fixture.update(&POLICY, ONCE.with(copy), ONCE.with(copy));
        assert_eq!(audited(beside(&[]), &clone), "warn claim-source spec.dataSource.name");
        assert_eq!(audited(beside(&["spec: {claimRef: {namespace: shop, name: b}}"]), &clone), "");
        assert_eq!(
            audited(beside(&[]).with(&SNAPSHOTS, []), &restore),
            "warn claim-source spec.dataSource.name"
        );
    }

    #[test]
    fn a_view_of_a_snapshot_is_cloned_only_to_be_written() {
        let of = |kind, mode| {
            format!("storageClassName: files, accessModes: [{mode}], dataSource: {{kind: {kind}, name: b}}")
        };
        let clone = |mode| format!("spec: {{{}}}", of("PersistentVolumeClaim", mode));
        for (kind, expected) in
            [("VolumeSnapshot", "warn claim-source spec.accessModes"), ("PersistentVolumeClaim", "")]
        {
            let source = ONCE.with(&format!("metadata: {{name: b}}, spec: {{{}}}", of(kind, "ReadOnlyMany")));
            let fixture = beside(&[]).with(&crate::ceph::CLAIMS, [source]);
            ONCE.creates(&fixture, &[(&clone("ReadOnlyMany"), expected), (&clone("ReadWriteMany"), "")]);
        }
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
