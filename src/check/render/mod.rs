//! From a repository's files to the objects that they deploy, with no other program.
//!
//! Plain manifests stand for themselves. Those that a kustomization takes are replaced by what it builds
//! ([`kustomize`], [`deploy`]), and each [`release`] of a chart that we know adds what the chart renders.

mod budget;
pub mod contents;
mod deploy;
mod kustomize;
pub mod manifest;
pub mod origin;
mod release;
mod rendered;
mod tree;
pub mod unknown;
mod variables;

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use self::{
    budget::Budget,
    contents::Contents,
    kustomize::{Builder, RELEASE_KINDS, is_kustomization},
    manifest::Manifest,
    release::Release,
    rendered::{Rendered, needs_drivers},
    tree::{Object, Tree, first_in, folder_of, objects_of},
};
use super::read::{
    input::{File, Input},
    prefilter,
};
use crate::{
    kinds::{
        Judge,
        chart::{RookVersion, companions::Chart},
    },
    policy::{Findings, general::FIELD_REPEATED},
    report::InputError,
};

/// With `rook`, Rook's charts are taken to be of that version.
pub fn read<'a>(judge: &Judge, input: &'a Input, rook: Option<RookVersion>) -> Contents<'a> {
    let resources = judge.resources();
    let judged: Vec<_> = judge
        .policies()
        .filter(|policy| policy.foreign().is_none())
        .map(|policy| policy.resource())
        .collect();
    let mut contents = Contents::of(&input.files, &resources, &judged);
    let tree = Tree::of(input);
    let with_keyword: Vec<_> = tree.files().filter(|file| prefilter::has_keyword(&file.text)).collect();
    let mut builder = Builder::new(&tree, &resources, Budget::for_files(&input.files));
    builder.reads_config_maps = contents.has_config_maps;
    let charts = with_keyword.iter().flat_map(|file| objects_of(&["OCIRepository", "HelmChart"], file));
    builder.charts =
        charts.filter(|it| it.value.to_string().contains("ceph")).map(|it| it.name().to_owned()).collect();

    let (roots, deployed): (Vec<_>, Vec<_>) = deploy::all(&mut builder).into_iter().unzip();
    contents.roots = roots.into_iter().map(File::place).collect();
    if builder.budget.is_spent() {
        return refusal(builder);
    }
    let is_loose = |file: &File| !builder.used.contains(&*file.path);
    let (plain, taken): (Vec<_>, Vec<_>) =
        std::mem::take(&mut contents.manifests).into_iter().partition(|it| is_loose(it.origin.home));
    contents.manifests = plain;

    let (mut releases, mut unknown_charts) = (Vec::new(), Vec::new());
    let mut declared_by = |object: &Object<'a>, siblings: &[Object<'a>]| {
        let found = release::declared_by(object, siblings, &tree);
        // A slip in its chart's name does not uninstall a release.
        if found.is_empty() && object.kind() == "HelmRelease" {
            unknown_charts.extend(object.origin.sources.last().map(|it| (it.file, object.name().to_owned())));
        }
        found
    };
    for objects in &deployed {
        releases.extend(objects.iter().flat_map(|object| declared_by(object, objects)));
    }
    let may_declare = |file: &&File| {
        is_loose(file)
            && (builder.charts.iter().any(|it| file.text.contains(it)) || prefilter::has_keyword(&file.text))
    };
    for file in tree
        .files()
        .filter(may_declare)
        .filter(|file| !(prefilter::is_in_chart(&file.path) && file.text.contains("{{")))
    {
        releases.extend(objects_of(&RELEASE_KINDS, file).flat_map(|object| declared_by(&object, &[])));
    }
    releases.extend(with_keyword.iter().flat_map(|file| release::declared_in(file, &tree)));
    let files_of = |releases: &[Release<'a>]| -> HashSet<&'a Path> {
        let objects =
            releases.iter().flat_map(|release| release.layers.iter().flatten().chain([&release.anchor]));
        objects.flat_map(|object| &object.origin.sources).map(|source| &*source.file.path).collect()
    };
    let understood = files_of(&releases);
    let unclaimed = contents.unread.iter().filter(|file| file.is_yaml() && !understood.contains(&*file.path));
    releases.extend(unclaimed.filter_map(|file| release::bare(file)));
    let understood = files_of(&releases);
    contents.unread.retain(|file| {
        !understood.contains(&*file.path)
            && !is_kustomization(file)
            && !is_of_known_chart(file, &tree)
            && (is_loose(file) || !file.text.contains("op:"))
    });
    contents
        .unread
        .extend(contents.manifests.iter().filter(|it| has_shell_variable(it)).map(|it| it.origin.home));

    for release in releases.iter_mut().filter(|it| it.chart.is_rooks()) {
        release.version = rook.unwrap_or(release.version);
    }

    let texts = || input.files.iter().map(|file| &*file.text);
    let lacks_drivers = releases.iter().any(needs_drivers)
        && texts().any(|text| text.contains("rook-ceph-cluster") || text.contains("CephCluster"))
        && !texts().any(prefilter::may_install_drivers);
    let mut rendered =
        Rendered { resources: &resources, manifests: Vec::new(), notes: Vec::new(), lacks_drivers };
    // What is wrong with how an object is written is known from reading it by itself.
    let written: HashMap<_, _> =
        taken.iter().filter_map(|it| Some((it.origin.sources.last()?.key(), &it.faults))).collect();
    for object in deployed.into_iter().flatten() {
        let faults = object.origin.sources.last().and_then(|source| written.get(&source.key()));
        let repeats =
            faults.into_iter().flat_map(|faults| faults.iter()).filter(|it| it.rule.id == FIELD_REPEATED.id);
        rendered
            .add(object, Findings::of(|findings| repeats.for_each(|repeat| findings.push(repeat.clone()))));
    }
    // Both of Rook's charts hint at the operator's version, and the later one counts.
    releases.sort_by_key(|release| release.chart == Chart::Operator);
    releases.iter().for_each(|release| rendered.add_release(release, &mut builder));
    if builder.budget.is_spent() {
        return refusal(builder);
    }
    contents.unseen = [std::mem::take(&mut builder.unseen), unknown_charts].concat();
    contents.manifests.extend(rendered.manifests);
    for Manifest { origin, .. } in &mut contents.manifests {
        let is_unlisted = |file: &File| {
            !is_kustomization(file)
                && !builder.used.contains(&*file.path)
                && builder.kustomization_in(&folder_of(file)).is_some()
        };
        origin.is_kept |= is_unlisted(origin.home);
    }
    contents.notes.extend(rendered.notes);
    contents.notes.extend(builder.outside.map(|(file, base)| {
        let message = format!("takes {}, which is not among the files; name that too", base.display());
        InputError::about(&file.path, None, message)
    }));
    contents.notes.dedup_by(|left, right| left.to_string() == right.to_string());
    contents.unread.sort_by_key(|file| &file.path);
    contents.unread.dedup_by_key(|file| &file.path);
    contents
}

/// What has been built so far is only a part, so nothing is judged.
fn refusal<'a>(builder: Builder<'_, 'a>) -> Contents<'a> {
    let too_much = "the kustomizations, variables and charts expand to too much, so nothing is checked; check one cluster's folder at a time";
    let cause = builder.errors.into_iter().next().unwrap_or_else(|| InputError::general(too_much));
    Contents { errors: vec![cause], ..Contents::default() }
}

/// A vendored copy of a chart that we model says nothing new.
fn is_of_known_chart(file: &File, tree: &Tree<'_>) -> bool {
    let is_copy = |folder: &Path| {
        let chart = tree.get(&folder.join("Chart.yaml")).and_then(first_in);
        chart.is_some_and(|chart| Chart::named(chart.text("/name")).is_some())
    };
    let mut vendored =
        file.path.ancestors().filter(|it| it.parent().is_some_and(|it| it.ends_with("charts")));
    prefilter::is_in_chart(&file.path) && vendored.any(is_copy)
}

/// Such a file is meant for `envsubst`. Flux's own variables have braces.
fn has_shell_variable(manifest: &Manifest<'_>) -> bool {
    let text = manifest.origin.sources.last().map_or("", |source| source.document.text);
    let is_shell = |rest: &str| rest.starts_with(|c: char| c.is_ascii_uppercase());
    !manifest.origin.unknown.is_empty()
        && prefilter::names_rook(text)
        && text.split(": $").skip(1).any(is_shell)
}
