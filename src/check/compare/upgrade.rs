//! What a change makes Helm do with each release of Rook's charts.

use super::{change::Change, history::OldVersion};
use crate::{
    ceph::{CLUSTER, version::Installer},
    check::render::manifest::Manifest,
    kinds::{
        chart::{
            upgrade::{self, Removals, UNINSTALL},
            values::ROOT,
        },
        rook::cluster::edits::MAJOR_UPGRADE,
        volumes::operator,
    },
    object::FieldPath,
    policy::Findings,
    text::fix,
};

const CHART_VERSION: &str = "chart.version";

/// Gives each release's CephCluster the faults of its upgrade, and each that is `removed` that of its uninstall.
pub fn add_faults(
    change: &Change,
    old: &mut [Manifest<'_>],
    new: &mut [Manifest<'_>],
    removed: &[usize],
    is_old_whole: bool,
) {
    let gone =
        Vec::from_iter(removed.iter().filter_map(|index| old.get(*index)).filter(|it| it.release.is_some()));
    let mut has_newcomer = false;
    for (cluster, version) in new.iter_mut().zip(&change.versions) {
        has_newcomer |= cluster.resource == &CLUSTER && version.among(old).is_none();
        if let Some((from, to)) =
            version.among(old).and_then(|was| was.operator_chart).zip(cluster.operator_chart)
        {
            operator::check_step(from, to, Installer::Helm, CHART_VERSION.into(), &mut cluster.faults);
        }
        let Some(release) = &cluster.release else { continue };
        // Under another name the CephCluster has no old version, but its release has.
        let renamed = gone.iter().filter(|was| {
            was.release.as_ref().is_some_and(|it| it.name == release.name)
                && was.stored.meta.namespace == cluster.stored.meta.namespace
                && was.origin.home.place() == cluster.origin.home.place()
        });
        let before = version.among(old).or(renamed.copied().next());
        let found = Findings::of(|found| match before.map(|was| &was.release) {
            Some(Some(running)) => {
                running.footprint.check_move(&release.footprint, Removals::Unnoticed, found)
            }
            // Many clusters run on the chart's default, and are not to be told so at every check.
            None if *version == OldVersion::Absent
                && release.takes_every_disk
                && (is_old_whole || release.has_empty_storage) =>
            {
                upgrade::warn_of_all_disks(found)
            }
            _ => {}
        });
        // The two CephClusters tell of that themselves.
        for mut fault in found.iter().filter(|it| it.rule.id != MAJOR_UPGRADE.id).cloned() {
            fault.field.rebase(0, &FieldPath::from(ROOT));
            cluster.faults.push(fault);
        }
    }
    // A release that came may be the one that went, in a place or a form that we could not follow.
    for index in removed.iter().filter(|_| !has_newcomer) {
        if let Some(cluster) =
            old.get_mut(*index).filter(|it| it.release.as_ref().is_some_and(|it| it.is_pruned))
        {
            let message =
                fix("Flux uninstalls Ceph with its HelmRelease", "keep the HelmRelease, or suspend it first");
            cluster.faults.add(&UNINSTALL, "metadata.name", message);
        }
    }
}
