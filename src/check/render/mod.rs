//! From a repository's files to the objects that they deploy, with no other program.
//!
//! Plain manifests stand for themselves. Those that a kustomization takes are replaced by what it builds
//! ([`kustomize`], [`deploy`]), and each [`release`] of Rook's cluster chart adds what the chart renders.

mod budget;
pub mod contents;
mod deploy;
mod kustomize;
pub mod manifest;
pub mod origin;
mod release;
mod tree;
pub mod unknown;
mod variables;

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use serde_json::{Value, json};

use self::{
    budget::Budget,
    contents::Contents,
    kustomize::{Builder, RELEASE_KINDS, is_kustomization},
    manifest::Manifest,
    origin::Certainty,
    release::Release,
    tree::{Object, Tree, objects_of},
};
use super::read::{
    input::{File, Input},
    prefilter,
};
use crate::{
    kinds::{Judge, chart},
    object::{FieldPath, Resource, Segment, Stored, raw},
    policy::{ALLOW, Findings, general::FIELD_REPEATED},
    report::InputError,
};

pub fn read<'a>(judge: &Judge, input: &'a Input) -> Contents<'a> {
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
    let charts = with_keyword.iter().flat_map(|file| objects_of(&["OCIRepository", "HelmChart"], file));
    builder.charts = charts
        .filter(|it| it.value.to_string().contains("rook-ceph"))
        .map(|it| it.name().to_owned())
        .collect();

    let (roots, deployed): (Vec<_>, Vec<_>) = deploy::all(&mut builder).into_iter().unzip();
    contents.roots = roots.into_iter().map(File::place).collect();
    if builder.budget.is_spent() {
        return refusal(builder);
    }
    let is_loose = |file: &File| !builder.used.contains(&*file.path);
    let (plain, taken): (Vec<_>, Vec<_>) =
        std::mem::take(&mut contents.manifests).into_iter().partition(|it| is_loose(it.origin.home));
    contents.manifests = plain;

    let mut releases = Vec::new();
    for objects in &deployed {
        releases.extend(objects.iter().flat_map(|object| release::declared_by(object, objects, &tree)));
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
        releases.extend(
            objects_of(&RELEASE_KINDS, file).flat_map(|object| release::declared_by(&object, &[], &tree)),
        );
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
            && (is_loose(file) || !file.text.contains("op:"))
    });
    contents
        .unread
        .extend(contents.manifests.iter().filter(|it| has_shell_variable(it)).map(|it| it.origin.home));

    let mut rendered = Rendered { resources: &resources, manifests: Vec::new(), notes: Vec::new() };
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
    releases.iter().for_each(|release| rendered.add_release(release, &mut builder));
    if builder.budget.is_spent() {
        return refusal(builder);
    }
    contents.unseen = std::mem::take(&mut builder.unseen);
    contents.manifests.extend(rendered.manifests);
    contents.notes = rendered.notes;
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

/// Such a file is meant for `envsubst`. Flux's own variables have braces.
fn has_shell_variable(manifest: &Manifest<'_>) -> bool {
    let text = manifest.origin.sources.last().map_or("", |source| source.document.text);
    let is_shell = |rest: &str| rest.starts_with(|c: char| c.is_ascii_uppercase());
    !manifest.origin.unknown.is_empty()
        && prefilter::names_rook(text)
        && text.split(": $").skip(1).any(is_shell)
}

struct Rendered<'r, 'a> {
    resources: &'r [&'static Resource],
    manifests: Vec<Manifest<'a>>,
    notes: Vec<InputError>,
}

impl<'a> Rendered<'_, 'a> {
    fn add(&mut self, object: Object<'a>, faults: Findings) {
        let is_it = |resource: &&&Resource| {
            resource.kind == object.kind() && resource.api_version() == object.text("/apiVersion")
        };
        let Some(resource) = self.resources.iter().find(is_it) else { return };
        // One that cannot be read has been reported as it is written.
        if let Ok(mut manifest) = Manifest::new(resource, raw::of(&object.value), None, object.origin) {
            faults.iter().for_each(|fault| manifest.faults.push(fault.clone()));
            self.manifests.push(manifest);
        }
    }

    fn add_release(&mut self, release: &Release<'a>, builder: &mut Builder<'_, 'a>) {
        if !release.layers.iter().flatten().chain([&release.anchor]).all(|it| builder.budget.spend_on(it)) {
            return;
        }
        if let Some(value) = release.version.operator(&release.namespace) {
            let mut operator = Object { value, origin: release.anchor.origin.project(&[]) };
            (operator.origin.is_fact, operator.origin.certainty) = (true, Certainty::Whole);
            self.add(operator, Findings::default());
        }
        if !release.is_cluster {
            return;
        }
        let (path, line) = release.anchor.origin.place();
        let mut note =
            |message: &str| self.notes.push(InputError::about(path, Some(line), message.to_owned()));
        if release.layers.iter().any(Option::is_none) {
            note(
                "some of this release's values are not among the files, so only what the others set is judged",
            );
        }
        let values = release.values();
        let chart =
            chart::Release { version: release.version, namespace: &release.namespace, values: &values.value };
        let mut objects: Vec<_> =
            chart.objects().into_iter().filter_map(|made| from_values(made, &values)).collect();
        // The chart cannot annotate most of its objects, so a waiver on the release holds for them all.
        let annotations = release.anchor.value.pointer("/metadata/annotations").and_then(Value::as_object);
        for (key, value) in annotations.into_iter().flatten().filter(|(key, _)| key.starts_with(ALLOW)) {
            let waiver = json!({"metadata": {"annotations": {key: value}}});
            objects.iter_mut().for_each(|object| json_patch::merge(&mut object.value, &waiver));
        }
        for renderer in &release.post_renderers {
            objects = builder.post_render(renderer, objects);
        }
        let mut faults = Some(Findings::of(|findings| chart::values::check(&chart, findings)));
        for mut object in objects.into_iter().take_while(|object| builder.budget.spend_on(object)) {
            let stored = Stored::of(&object.value).unwrap_or_default();
            let left_out = chart::secrets_left_out(&stored.document());
            if !left_out.is_empty() {
                let message = format!(
                    "the class {} names no Secret, since a list in the values replaces the chart's; ceph-csi needs them",
                    crate::text::quote(object.name())
                );
                self.notes.push(InputError::about(path, Some(line), message));
                object.origin.unknown.extend(left_out);
            }
            let (is_cluster, place) = (object.kind() == "CephCluster", self.manifests.len());
            self.add(object, faults.take().unwrap_or_default());
            if let Some(cluster) = self.manifests.get_mut(place).filter(|_| is_cluster) {
                cluster.release = release.installed(&values).map(Box::new);
            }
        }
    }
}

/// `None` for one of the chart's default entries, where values that we cannot see may replace it.
fn from_values<'a>(mut made: chart::Made, values: &Object<'a>) -> Option<Object<'a>> {
    let mut origin = values.origin.clone();
    if let Some([list @ Segment::Name(key), Segment::Index(_), ..]) =
        made.origins.last().map(|(_, from)| &*from.0)
    {
        // A list comes whole from one layer, so its entries are certain and are nowhere else.
        let setter = origin
            .sources
            .iter()
            .position(|source| source.with_node(std::slice::from_ref(list), |_| ()).is_some());
        origin.sources.truncate(setter.map_or(usize::MAX, |position| position + 1));
        match (values.value.get(key), origin.certainty) {
            (None, Certainty::Partial) => return None,
            (Some(_), Certainty::Partial) => origin.certainty = Certainty::Likely,
            _ => {}
        }
    } else if made.object.get("kind").is_some_and(|kind| kind == "CephCluster") {
        made.origins.push((chart::values::ROOT.into(), FieldPath::default()));
    }
    Some(Object { origin: origin.project(&made.origins), value: made.object })
}
