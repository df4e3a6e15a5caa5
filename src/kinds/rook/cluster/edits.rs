//! Edits to a running cluster that are hard or impossible to take back, and images that invite one.

use super::{RuleContext, Spec};
use crate::{
    ceph::{releases::NEWEST_CEPH, version::ceph_release},
    kinds::pod::image::IMAGE_UNPINNED,
    policy::prelude::*,
    syntax::image::Image,
};

rules! {
    /// The number of monitors goes down.
    ///
    /// Rook removes the extra ones with their stores. Below three, losing one stops the cluster.
    FEWER_MONS = Warn "cluster-fewer-mons";

    /// Stretch mode is turned on or off in a running cluster.
    ///
    /// Monitors that were placed without a zone keep Rook from adding or replacing any monitor, and Rook
    /// never takes Ceph out of stretch mode. Build a new cluster instead.
    STRETCH_CHANGE = Warn "cluster-stretch-change";

    /// The public network of a running cluster changes.
    ///
    /// The monitors keep their addresses, and mounted volumes go on using the old ones. Keep the old network
    /// reachable until each monitor has been replaced.
    PUBLIC_NETWORK = Warn "cluster-public-network-change";

    /// The image moves to a later major release of Ceph.
    ///
    /// There is no way back, so read the release notes first. Upgrading Rook's chart can make this edit
    /// unnoticed, through a new default image.
    MAJOR_UPGRADE = Warn "cluster-major-upgrade";

    /// The image is not a stable release of Ceph.
    ///
    /// Ceph numbers its development builds x.0 and its release candidates x.1. Rook's own image and the CSI
    /// driver's are not meant for Ceph's daemons. Use an x.2 release of `quay.io/ceph/ceph`.
    IMAGE_UNSUITABLE = Warn "cluster-image-unsuitable";
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    image(cx, findings);
    changes(cx, findings);
}

const IMAGE: &str = "spec.cephVersion.image";

fn image(cx: &RuleContext<'_>, findings: &mut Findings) {
    let written = &cx.spec.ceph_version.image;
    let Ok(image) = Image::parse(written) else { return };
    if image.repository.ends_with("rook/ceph") || image.repository.ends_with("/cephcsi") {
        let message = fix(format!("{} is not Ceph's own image", quote(written)), "use quay.io/ceph/ceph");
        findings.add(&IMAGE_UNSUITABLE, IMAGE, message);
    } else if image.floats() {
        let message =
            fix(format!("{} may bring a new major release on any restart", quote(written)), "pin a version");
        findings.add(&IMAGE_UNPINNED, IMAGE, message);
    } else if let Some(ceph) = ceph_release(written)
        .filter(|ceph| ceph.major == NEWEST_CEPH && ceph.minor.is_some_and(|minor| minor < 2))
        && !cx.spec.ceph_version.allow_unsupported
    {
        let message = fix(
            format!("{} is not a stable release", quote(written)),
            format!("use {}.2 or later", ceph.major),
        );
        findings.add(&IMAGE_UNSUITABLE, IMAGE, message);
    }
}

fn changes(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(old) = super::running(cx) else { return };
    let (was, is) = (old.mon.count(), cx.spec.mon.count());
    if is < was {
        let left = is + cx.spec.mon.external_mon_ids.len() as u64;
        let help = match left.saturating_sub(1) / 2 {
            0 => "keep at least 3, since with fewer, losing one stops the cluster".to_owned(),
            spare => format!("make sure that all are in quorum first, since the rest can spare only {spare}"),
        };
        let message =
            fix(format!("Rook removes {} and deletes the data of each", count(was - is, "monitor")), help);
        findings.add(&FEWER_MONS, "spec.mon.count", message);
    }
    if old.mon.is_stretch() != cx.spec.mon.is_stretch() {
        let message = fix(
            "Rook cannot move a running cluster into or out of stretch mode",
            "build a new cluster, unless this one never ran",
        );
        findings.add(&STRETCH_CHANGE, "spec.mon.stretchCluster", message);
    }
    public_network(old, cx.spec, findings);
    let major = |spec: &Spec| ceph_release(&spec.ceph_version.image).map(|ceph| ceph.major);
    if let Some((from, to)) = major(old).zip(major(cx.spec)).filter(|(from, to)| from < to) {
        let message = fix(
            format!("upgrades Ceph from {from} to {to}, with no way back"),
            "read its release notes first",
        );
        findings.add(&MAJOR_UPGRADE, IMAGE, message);
    }
}

fn public_network(old: &Spec, new: &Spec, findings: &mut Findings) {
    let (was, is) = (&old.network, &new.network);
    let field = if was.mode() != is.mode() {
        return;
    } else if was.selectors.public != is.selectors.public {
        "spec.network.selectors.public"
    } else if was.address_ranges.public.iter().any(|range| !is.address_ranges.public.contains(range))
        || (was.address_ranges.public.is_empty() && !is.address_ranges.public.is_empty())
    {
        "spec.network.addressRanges.public"
    } else {
        return;
    };
    let message = fix(
        "the monitors and mounted volumes stay on the old network",
        "keep it reachable until each monitor is replaced",
    );
    findings.add(&PUBLIC_NETWORK, field, message);
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    #[test]
    fn an_edit_with_no_way_back_warns() {
        let on_host = |ranges| format!("network: {{provider: host, addressRanges: {{public: [{ranges}]}}}}");
        let set = |name| {
            format!(
                "storage: {{storageClassDeviceSets: [{{name: {name}, count: 1, volumeClaimTemplates: [{{spec: {{volumeMode: Block}}}}]}}]}}"
            )
        };
        CLUSTER.updates(&[
            ("", "mon: {count: 5}", ""),
            ("", "mon: {count: 1}", "warn cluster-fewer-mons spec.mon.count"),
            (
                "",
                "mon: {stretchCluster: {zones: [{name: a, arbiter: true}, {name: b}, {name: c}]}}",
                "warn cluster-stretch-change spec.mon.stretchCluster",
            ),
            (&on_host("10.0.0.0/24"), &on_host("10.0.0.0/24, 10.0.1.0/24"), ""),
            (
                &on_host("10.0.0.0/24"),
                &on_host("10.0.1.0/24"),
                "warn cluster-public-network-change spec.network.addressRanges.public",
            ),
            ("cephVersion: {image: 'ceph:v19.2.3'}", "", "warn cluster-major-upgrade spec.cephVersion.image"),
            (&set("a"), &set("b"), "warn storage-dropped spec.storage.storageClassDeviceSets"),
        ]);
    }

    #[test]
    fn the_image_is_a_pinned_and_stable_ceph() {
        for (image, rule) in [
            ("rook/ceph:v1.20.6", "cluster-image-unsuitable"),
            ("ceph:v20.1.0", "cluster-image-unsuitable"),
            ("ceph", "image-unpinned"),
        ] {
            CLUSTER.creates(&[(
                &format!("cephVersion: {{image: '{image}'}}"),
                &format!("warn {rule} spec.cephVersion.image"),
            )]);
        }
    }
}
