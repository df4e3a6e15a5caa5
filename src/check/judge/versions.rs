//! Which objects a change puts under another version of Rook.

use super::file_store::Scoped;
use crate::{
    ceph::{
        DEPLOYMENT,
        version::{Installer, RookVersion},
    },
    check::{compare::change::Change, render::manifest::Manifest},
    kinds::{
        Judge,
        rook::upgrade::{Plan, Upgrade},
        volumes::operator,
    },
};

pub fn is_operator(manifest: &Manifest<'_>) -> bool {
    manifest.resource == &DEPLOYMENT && manifest.stored.meta.name == operator::NAME
}

/// For each manifest, the Rook of its scope, or else of any.
pub fn of_each(judge: &Judge, manifests: &[Manifest<'_>]) -> Vec<Option<RookVersion>> {
    let stores = Scoped::of(judge, manifests);
    let version = |(manifest, own): (&Manifest<'_>, _)| {
        [Some(own), stores.whole.as_ref()]
            .into_iter()
            .flatten()
            .find_map(|store| store.rook(&manifest.stored.meta))
    };
    manifests.iter().zip(stores.each()).map(version).collect()
}

pub fn mark_upgrades(
    judge: &Judge,
    change: &Change,
    old: &[Manifest<'_>],
    new: &mut [Manifest<'_>],
    plan: Option<Plan>,
) {
    let images = |manifests: &[Manifest<'_>]| {
        let operators = manifests.iter().filter(|it| is_operator(it));
        Vec::from_iter(operators.flat_map(|it| it.stored.texts("spec.template.spec.containers[].image")))
    };
    if plan.is_none() && (old.is_empty() || images(old) == images(new)) {
        return;
    }
    let is_helms = |it: &Manifest<'_>| {
        it.operator_chart.is_some() || (is_operator(it) && Installer::of(&it.stored.meta) == Installer::Helm)
    };
    let installer = if old.iter().any(is_helms) { Installer::Helm } else { Installer::Manifests };
    let (before, after) = (of_each(judge, old), of_each(judge, new));
    for ((manifest, version), to) in new.iter_mut().zip(&change.versions).zip(after) {
        let versions = version.among(&before).copied().flatten().zip(to);
        let upgrade = versions.map(|(from, to)| Box::new(Upgrade { from, to, installer, plan }));
        manifest.upgrade = upgrade.filter(|it| it.from != it.to || plan.is_some());
    }
}
