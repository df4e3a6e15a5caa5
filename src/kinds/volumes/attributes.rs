//! VolumeAttributesClass, by which ceph-csi limits an image's I/O, and the claims that name one.

use super::{Class, PARAMETERS, claim_api::Claim, forms::may_be_nbd, misspelt_keys, policy};
use crate::{
    ceph::{CLASSES, VOLUMES, backing::Backing, names::Provisioner, secrets::names_of},
    object::{Keep, Key, Resource, WatchSpec},
    policy::prelude::*,
};

rules! {
    /// The limits of a VolumeAttributesClass are refused, or do not reach a claim that names it.
    ///
    /// As of ceph-csi 3.17, each limit is a whole number. One per GiB needs its base and `baseVolSizeBytes`, and a
    /// maximum needs all three. They hold only for RBD under the mounter `rbd-nbd`, and the class must name the
    /// claim's driver. Only `check` and `audit` report most of this.
    UNFIT = Warn "attributes-class" on Cluster, reads [&ATTRIBUTES_CLASSES, &CLASSES, &VOLUMES];
}

static ATTRIBUTES_CLASS: Resource =
    Resource::built_in("storage.k8s.io", "v1", "VolumeAttributesClass", "volumeattributesclasses")
        .cluster_scoped();
static ATTRIBUTES_CLASSES: WatchSpec = names_of(&ATTRIBUTES_CLASS).keeping(Keep::Bare(&["driverName"]));

pub static POLICY: Policy<Class> = Policy {
    rules: &[RULES],
    root: Root::Object,
    checks: &[limits],
    ..policy(&ATTRIBUTES_CLASS, |class, _| {
        Provisioner::of(&class.text("driverName")) == Some(Provisioner::Rbd)
    })
};

pub const USE_NBD: &str = "use a StorageClass with the mounter rbd-nbd";
pub const BASE_KEYS: &str = "baseIops baseReadIops baseWriteIops baseBps baseReadBps baseWriteBps";
/// In the same order.
const PER_GIB_KEYS: &str = "iopsPerGiB readIopsPerGiB writeIopsPerGiB bpsPerGiB readBpsPerGiB writeBpsPerGiB";
const MAX_KEYS: &str = "maxIops maxReadIops maxWriteIops maxBps maxReadBps maxWriteBps";
const SIZE: &str = "baseVolSizeBytes";

fn limits(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let (class, [bases, rates, maxima]) =
        (cx.spec, [BASE_KEYS, PER_GIB_KEYS, MAX_KEYS].map(|it| it.split(' ')));
    let mut report = |key, message| findings.add(&UNFIT, PARAMETERS.key(key), message);
    let known = bases.clone().chain(rates.clone()).chain(maxima.clone()).chain([SIZE]);
    for (key, meant) in misspelt_keys(&class.parameters, known.clone()) {
        report(key, fix("is no parameter", format!("did you mean {meant}?")));
    }
    let is_set = |key: &&str| !class.get(key).is_empty();
    for key in known.filter(is_set).filter(|key| class.get(key).parse::<i64>().is_err()) {
        report(
            key,
            fix(
                format!("ceph-csi cannot read {} as a whole number", quote(class.get(key))),
                "write digits alone",
            ),
        );
    }
    for ((base, rate), max) in bases.zip(rates).zip(maxima) {
        for (key, needs) in [(rate, &[base, SIZE][..]), (max, &[base, rate, SIZE])] {
            if let Some(needed) = needs.iter().find(|it| !is_set(it)).filter(|_| is_set(&key)) {
                report(key, fix(format!("ceph-csi 3.17 ignores it without {needed}"), "set that too"));
            }
        }
    }
}

pub fn of_claim(cx: &RuleContext<'_, Claim>, findings: &mut Findings) {
    let Some(name) = cx.spec.volume_attributes_class_name.as_ref().filter(|it| !it.is_empty()) else {
        return;
    };
    let Some(own) = Backing::of(cx.object, cx.facts) else { return };
    let class = cx.facts.objects.all(&ATTRIBUTES_CLASSES).get(&Key::cluster_scoped(name));
    let other_driver = class.map(|it| it.text("driverName")).filter(|it| *it != own.driver);
    let maps_by_kernel =
        own.class.and_then(|it| it.field("parameters").ok()).is_some_and(|it| !may_be_nbd(&it));
    let message = match (own.provisioner(), other_driver) {
        (Some(Provisioner::CephFs), _) => {
            fix("as of 3.17, ceph-csi has no attributes for CephFS", "remove it")
        }
        (Some(_), Some(other)) => fix(
            format!("{} is for {}", quote(name), quote(&other)),
            format!("name one for {}", quote(&own.driver)),
        ),
        (Some(Provisioner::Rbd), _) if maps_by_kernel && !own.is_static() => {
            fix("as of ceph-csi 3.17, no limit holds for an image that the kernel maps", USE_NBD)
        }
        _ => return,
    };
    findings.add(&UNFIT, "spec.volumeAttributesClassName", message);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{kinds::volumes::claim, testing::volumes::*};

    #[test]
    fn a_limit_is_a_number_beside_those_that_it_needs() {
        Sample { policy: &POLICY, sound: "driverName: rbd.csi.ceph.com, parameters: {baseBps: '1000'}" }
            .creates(
                &rook(),
                &[
                    ("parameters: {bpsPerGiB: '1', maxBps: '2000', baseVolSizeBytes: '1', future: a}", ""),
                    ("parameters: {baseBps: 100Mi}", "warn attributes-class parameters.baseBps"),
                    ("parameters: {maxBps: '2000'}", "warn attributes-class parameters.maxBps"),
                    ("parameters: {baseIOPS: '1'}", "warn attributes-class parameters.baseIOPS"),
                ],
            );
    }

    #[test]
    fn limits_reach_only_an_image_that_their_driver_maps_by_nbd() {
        let nbd = BLOCK.with("metadata: {name: nbd}, parameters: {mounter: rbd-nbd}");
        let limits = [("gold", "rook.rbd.csi.ceph.com"), ("far", "rbd.csi.ceph.com")]
            .map(|(name, driver)| yaml(&format!("metadata: {{name: {name}}}, driverName: {driver}")));
        let fixture =
            rook().with(&CLASSES, [BLOCK.with(""), FILES.with(""), nbd]).with(&ATTRIBUTES_CLASSES, limits);
        let unfit = "warn attributes-class spec.volumeAttributesClassName";
        Sample {
            policy: &claim::POLICY,
            sound: "spec: {storageClassName: nbd, volumeAttributesClassName: gold}",
        }
        .creates(
            &fixture,
            &[
                ("", ""),
                ("spec: {volumeAttributesClassName: far}", unfit),
                ("spec: {storageClassName: block}", unfit),
                ("spec: {storageClassName: files}", unfit),
            ],
        );
    }
}
