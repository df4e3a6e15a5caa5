//! A claim against the volume that it names or has.

use super::claim_api::{Claim, REQUEST, is_block, request_of};
use crate::{
    ceph::{
        CLASSES, VOLUMES, VolumeKey,
        backing::{self, Backing},
        names::Provisioner,
    },
    object::Stored,
    policy::prelude::*,
    syntax::quantity::Quantity,
};

rules! {
    /// A claim can never bind to the Ceph volume that it names.
    ///
    /// The two need the same class and volume mode, and the volume must have each access mode and the size that
    /// the claim asks for. A claim that names no class gets the default one, so for a volume without a class
    /// write `storageClassName: ""`. Only `check` and `audit` report this.
    MISMATCH = Warn "claim-volume-mismatch" on Cluster, reads [&CLASSES, &VOLUMES];

    /// A claim asks for more, and its volume cannot grow.
    ///
    /// Its class must have `allowVolumeExpansion`, and its PersistentVolume a `controllerExpandSecretRef`, which
    /// it gets from the class only when it is made. ceph-csi does not resize a static volume. Only `check` and
    /// `audit` report this.
    CANNOT_GROW = Warn "claim-cannot-grow" on Cluster, reads [&CLASSES, &VOLUMES];
}

pub fn check(cx: &RuleContext<'_, Claim>, findings: &mut Findings) {
    let Some(backing) = Backing::of(cx.object, cx.facts).filter(|it| it.provisioner().is_some()) else {
        return;
    };
    let granted = Quantity::parse(&cx.object.text("status.capacity.storage")).ok();
    let before = granted.or_else(|| request_of(&cx.old?.spec));
    if before.zip(request_of(cx.spec)).is_some_and(|(before, now)| now > before) {
        growth(&backing, findings);
    } else if let Some(volume) = backing.volume.filter(|_| granted.is_none()) {
        against(volume, &backing, cx, findings);
    }
}

fn growth(backing: &Backing<'_>, findings: &mut Findings) {
    let lacks_secret = |volume: &&Stored| volume.index_keys.contains(&VolumeKey::Unexpandable.to_string());
    let message = if backing.is_static() {
        fix("ceph-csi does not resize a static volume", "keep the size here, and resize it in Ceph")
    } else if let Some(class) = backing.class.filter(|it| it.value("allowVolumeExpansion") != true) {
        fix(
            format!("the class {} allows no expansion", quote(&class.meta.name)),
            "set its allowVolumeExpansion first",
        )
    } else if let Some(volume) =
        backing.volume.filter(lacks_secret).filter(|_| backing.provisioner() != Some(Provisioner::Nfs))
    {
        let problem = format!(
            "the volume {} names no Secret for its expansion, which so never ends",
            quote(&volume.meta.name)
        );
        fix(problem, "add spec.csi.controllerExpandSecretRef to it")
    } else {
        return;
    };
    findings.add(&CANNOT_GROW, REQUEST, message);
}

fn against(volume: &Stored, backing: &Backing<'_>, cx: &RuleContext<'_, Claim>, findings: &mut Findings) {
    let (class, capacity) = (volume.text("spec.storageClassName"), volume.text("spec.capacity.storage"));
    let mut report = |field: &str, problem: String, help: String| {
        let problem =
            format!("the volume {} {problem}, so the claim stays pending", quote(&volume.meta.name));
        findings.add(&MISMATCH, field, fix(problem, help).given([&class, &capacity]));
    };
    if is_block(cx.spec) != backing.is_block {
        report("spec.volumeMode", "has the other mode".into(), "use the same".into());
    }
    // Kubernetes compares no more of two that name each other.
    if !volume.index_keys.contains(&VolumeKey::Free(&class, backing.is_block).to_string()) {
        return;
    }
    if let Some(own) = backing::class_name(cx.object, cx.facts).filter(|own| *own != class) {
        report(
            "spec.storageClassName",
            format!("is not of the class {}", quote(&own)),
            format!("write {} here", quote(&class)),
        );
    }
    if let Some(mode) =
        cx.spec.access_modes.iter().flatten().find(|mode| !backing.access_modes.contains(mode))
    {
        report("spec.accessModes", format!("lacks the mode {}", quote(mode)), "use the same modes".into());
    }
    if request_of(cx.spec).zip(Quantity::parse(&capacity).ok()).is_some_and(|(request, size)| request > size)
    {
        report(REQUEST, "is smaller".into(), format!("ask for {capacity}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{kinds::volumes::claim::POLICY, testing::volumes::*};

    const CLAIM: Sample = Sample {
        policy: &POLICY,
        sound: "metadata: {namespace: shop, name: a}, spec: {volumeName: v, storageClassName: '', accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}",
    };
    const VOLUME: Sample = Sample {
        sound: "metadata: {name: v}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: rook.rbd.csi.ceph.com, volumeHandle: a}}",
        ..CLAIM
    };
    const LARGER: &str = "spec: {resources: {requests: {storage: 2Gi}}}";

    #[test]
    fn a_claim_fits_the_volume_that_it_names() {
        let warned = |field| format!("warn claim-volume-mismatch spec.{field}");
        let rows = [
            ("spec: {storageClassName: block}", &*warned("storageClassName")),
            ("spec: {accessModes: [ReadWriteOncePod]}", &warned("accessModes")),
            (LARGER, &warned("resources.requests.storage")),
        ];
        let beside = |changes| with_classes().with(&VOLUMES, [VOLUME.with(changes)]);
        CLAIM.creates(&beside(""), &[&rows[..], &[("", "")]].concat());
        for other in
            ["spec: {claimRef: {namespace: shop, name: a}}", "spec: {csi: {driver: ebs.csi.aws.com}}"]
        {
            CLAIM.creates(&beside(other), &rows.map(|(changes, _)| (changes, "")));
        }
    }

    #[test]
    fn a_claim_grows_only_where_its_volume_can() {
        let made = "volumeHandle: 0001-0004-rook-0000000000000002-0b9f6d1e-5a0c-4f5e-9d57-3c1f2a7e8b64";
        let (whole, warned) = (
            format!("{made}, controllerExpandSecretRef: {{name: a}}"),
            "warn claim-cannot-grow spec.resources.requests.storage",
        );
        for (class, csi, expected) in
            [("", &*whole, ""), ("block", &whole, warned), ("", made, warned), ("", "", warned)]
        {
            let volume = VOLUME.with(&format!("spec: {{storageClassName: '{class}', csi: {{{csi}}}}}"));
            assert_eq!(
                with_classes().with(&VOLUMES, [volume]).update(&POLICY, CLAIM.with(""), CLAIM.with(LARGER)),
                expected,
                "{class} {csi}"
            );
        }
    }
}
