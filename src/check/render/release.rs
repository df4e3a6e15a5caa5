//! The ways in which a repository installs the charts that we know, each reduced to a version and layers of values.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{
    kustomize::HELM_CHART,
    manifest::Installed,
    origin::Certainty,
    tree::{Object, Tree, first_in, folder_of, sources},
    unknown,
};
use crate::{
    check::read::input::File,
    kinds::chart::{RookVersion, companions::Chart, upgrade::Footprint, values::are_values},
    object::{FieldPath, Segment, raw},
};

const CLUSTER_CHART: &str = "rook-ceph-cluster";

#[derive(Clone)]
pub struct Release<'a> {
    pub chart: Chart,
    pub version: RookVersion,
    pub namespace: String,
    /// What declares it.
    pub anchor: Object<'a>,
    /// Each overrides those before it. `None` for one that we cannot read.
    pub layers: Vec<Option<Object<'a>>>,
    pub post_renderers: Vec<Object<'a>>,
}

impl<'a> Release<'a> {
    fn of(chart: &str, version: &str, namespace: &str, anchor: &Object<'a>) -> Option<Self> {
        Some(Self {
            chart: Chart::named(chart.trim_end_matches('/').rsplit('/').next()?)?,
            version: RookVersion::pinned(version),
            namespace: namespace.to_owned(),
            anchor: anchor.clone(),
            layers: Vec::new(),
            post_renderers: Vec::new(),
        })
    }

    /// Values as a map, or as a string of YAML.
    fn inline(&mut self, values: Option<Object<'a>>) {
        self.layers.extend(
            values.map(|values| if values.value.is_string() { values.parsed().pop() } else { Some(values) }),
        );
    }

    fn file(&mut self, file: Option<&'a File>) {
        let is_empty = |file: &File| sources(file).all(|source| matches!(source.document.parse(), Ok(None)));
        if !file.is_some_and(is_empty) {
            self.layers.push(file.and_then(first_in));
        }
    }
}

/// Those that `object` declares. `siblings` are deployed with it.
pub fn declared_by<'a>(object: &Object<'a>, siblings: &[Object<'a>], tree: &Tree<'a>) -> Vec<Release<'a>> {
    match object.kind() {
        "HelmRelease" => Vec::from_iter(flux(object, siblings, tree)),
        "Application" => argo(object, tree),
        "ApplicationSet" => {
            object.get("spec.template").map(|template| argo(&template, tree)).unwrap_or_default()
        }
        "HelmChart" => Vec::from_iter(k3s(object)),
        "HelmChartProxy" => Vec::from_iter(cluster_api(object)),
        HELM_CHART => Vec::from_iter(kustomize(object, tree)),
        _ => Vec::new(),
    }
}

fn flux<'a>(release: &Object<'a>, siblings: &[Object<'a>], tree: &Tree<'a>) -> Option<Release<'a>> {
    let find = |reference: &Object<'_>| {
        let (kind, name) = (reference.text("/kind"), reference.text("/name"));
        let sibling = siblings.iter().find(|object| (object.kind(), object.name()) == (kind, name)).cloned();
        sibling
            .or_else(|| <[_; 1]>::try_from(tree.nearest(&release.origin, kind, name)).ok().map(|[only]| only))
    };
    let (spec, source) = (release.get("spec")?, release.get("spec.chartRef").and_then(|it| find(&it)));
    let (chart, version) = match &source {
        Some(source) if source.kind() == "HelmChart" => {
            (source.text("/spec/chart"), source.text("/spec/version"))
        }
        Some(source) => {
            (source.text("/spec/url"), first([source.text("/spec/ref/semver"), source.text("/spec/ref/tag")]))
        }
        None => (spec.text("/chart/spec/chart"), spec.text("/chart/spec/version")),
    };
    let by_values =
        (chart.is_empty() && spec.value.get("values").is_some_and(are_values)).then_some(CLUSTER_CHART);
    let namespace = first([spec.text("/targetNamespace"), release.namespace()]);
    let mut made = Release::of(by_values.unwrap_or(chart), version, namespace, release)?;
    let mut targeted = Vec::new();
    for reference in spec.entries("valuesFrom") {
        let key = Segment::Name(first([reference.text("/valuesKey"), "values.yaml"]).into());
        let text = find(&reference).and_then(|holder| {
            let [plain, data] =
                ["stringData", "data"].map(|map| holder.at(&[Segment::Name(map.into()), key.clone()]));
            plain.or_else(|| if holder.kind() == "Secret" { decoded(data?) } else { data })
        });
        match reference.text("/targetPath") {
            "" => made.layers.push(
                text.filter(|it| !it.text("").starts_with("ENC[")).and_then(|text| text.parsed().pop()),
            ),
            path => targeted.push(unknown_at(path, &reference)),
        }
    }
    made.inline(spec.get("values"));
    made.layers.extend(targeted);
    made.post_renderers =
        spec.entries("postRenderers").iter().filter_map(|renderer| renderer.get("kustomize")).collect();
    Some(made)
}

/// It points at the reference, since the line of a Secret must not be shown.
fn decoded(mut text: Object<'_>) -> Option<Object<'_>> {
    text.value = String::from_utf8(BASE64_STANDARD.decode(text.text("")).ok()?).ok()?.into();
    text.origin.sources.clear();
    Some(text)
}

/// A layer that sets one value, as `--set` does, which we do not follow.
fn unknown_at<'a>(path: &str, reference: &Object<'a>) -> Option<Object<'a>> {
    let names = path.split('[').next().unwrap_or_default().split('.').map(|name| Segment::Name(name.into()));
    let mut origin = reference.origin.clone();
    (origin.sources, origin.unknown) = (Vec::new(), vec![FieldPath(names.collect())]);
    Some(Object { value: json!({}), origin })
}

fn first<const N: usize>(texts: [&str; N]) -> &str {
    texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default()
}

fn argo<'a>(application: &Object<'a>, tree: &Tree<'a>) -> Vec<Release<'a>> {
    let sources = application.get("spec.source").into_iter().chain(application.entries("spec.sources"));
    let release = |source: Object<'a>| {
        let chart =
            first([source.text("/chart"), source.text("/path").trim_matches('.'), source.text("/repoURL")]);
        // A path of that name in one's own repository is an umbrella chart, or plain manifests.
        let is_rooks = !source.text("/chart").is_empty()
            || ["rook/rook", "ceph/ceph-csi"].iter().any(|it| source.text("/repoURL").contains(it));
        let namespace = application.text("/spec/destination/namespace");
        let mut made = Release::of(chart, source.text("/targetRevision"), namespace, application)
            .filter(|_| is_rooks)?;
        for path in source.texts("/helm/valueFiles").filter(|path| *path != "values.yaml") {
            let path = path.strip_prefix('$').and_then(|path| path.split_once('/')).map(|(_, path)| path);
            made.file(
                path.and_then(|path| tree.get(&tree.in_repository(application.origin.place().0, path)?)),
            );
        }
        made.inline(source.get("helm.valuesObject").or_else(|| source.get("helm.values")));
        made.layers
            .extend(source.entries("helm.parameters").iter().map(|it| unknown_at(it.text("/name"), it)));
        Some(made)
    };
    sources.filter_map(release).collect()
}

fn k3s<'a>(chart: &Object<'a>) -> Option<Release<'a>> {
    let spec = chart.get("spec").filter(|_| chart.text("/apiVersion").starts_with("helm.cattle.io/"))?;
    let mut made =
        Release::of(spec.text("/chart"), spec.text("/version"), spec.text("/targetNamespace"), chart)?;
    made.inline(spec.get("valuesContent"));
    made.layers
        .extend(["set", "valuesSecrets"].iter().filter(|key| spec.value.get(key).is_some()).map(|_| None));
    Some(made)
}

/// Its values are a Go template, so they are read only where they are YAML all the same.
fn cluster_api<'a>(proxy: &Object<'a>) -> Option<Release<'a>> {
    let spec = proxy.get("spec")?;
    let mut made =
        Release::of(spec.text("/chartName"), spec.text("/version"), spec.text("/namespace"), proxy)?;
    made.inline(spec.get("valuesTemplate"));
    made.layers.extend(spec.text("/valuesTemplate").contains("{{").then_some(None));
    Some(made)
}

fn kustomize<'a>(chart: &Object<'a>, tree: &Tree<'a>) -> Option<Release<'a>> {
    let mut made = Release::of(chart.text("/name"), chart.text("/version"), chart.namespace(), chart)?;
    let file = |path| tree.beside(chart.origin.sources.last()?.file, path);
    if !chart.text("/valuesFile").is_empty() && chart.text("/valuesMerge") != "replace" {
        made.file(file(chart.text("/valuesFile")));
    }
    made.inline(chart.get("valuesInline"));
    if chart.text("/valuesMerge") == "merge" {
        made.layers.reverse();
    }
    chart.texts("/additionalValuesFiles").for_each(|path| made.file(file(path)));
    Some(made)
}

/// Those of a `Chart.yaml` or a `fleet.yaml`, which have no kind.
pub fn declared_in<'a>(file: &'a File, tree: &Tree<'a>) -> Vec<Release<'a>> {
    let declare = match file.path.file_name().and_then(|name| name.to_str()) {
        Some("Chart.yaml") => umbrella,
        Some("fleet.yaml" | "fleet.yml") => bundle,
        _ => return Vec::new(),
    };
    Some(file)
        .filter(|file| file.text.contains("ceph"))
        .and_then(first_in)
        .map(|it| declare(&it, tree))
        .unwrap_or_default()
}

/// Whoever installs it may add values, and each other file of values beside it is taken as one such.
fn umbrella<'a>(chart: &Object<'a>, tree: &Tree<'a>) -> Vec<Release<'a>> {
    let (folder, mut all) = (folder_of(chart.origin.home), Vec::new());
    let own = tree.get(&folder.join("values.yaml")).and_then(first_in);
    for dependency in chart.entries("dependencies") {
        let Some(mut made) =
            Release::of(dependency.text("/name"), dependency.text("/version"), "", &dependency)
        else {
            continue;
        };
        let key = [Segment::Name(first([dependency.text("/alias"), dependency.text("/name")]).into())];
        let is_off = own
            .as_ref()
            .and_then(|own| own.get(dependency.text("/condition")))
            .is_some_and(|it| it.value == false);
        made.anchor.origin.certainty = Certainty::Likely;
        made.inline(own.as_ref().and_then(|own| own.at(&key)));
        let others = tree.below(&folder).filter(|(path, file)| {
            !path.ends_with("values.yaml")
                && path.parent() == Some(&folder)
                && file.text.contains(dependency.text("/name"))
        });
        for values in others.filter_map(|(_, file)| first_in(file)?.at(&key)) {
            let mut variant = made.clone();
            variant.anchor.origin.home = values.origin.home;
            variant.inline(Some(values));
            all.push(variant);
        }
        all.extend((!is_off).then_some(made));
    }
    all
}

/// Rancher Fleet's: a release for each customization, and one for the clusters that match none.
fn bundle<'a>(bundle: &Object<'a>, tree: &Tree<'a>) -> Vec<Release<'a>> {
    let add = |made: &mut Release<'a>, options: &Object<'a>| {
        made.inline(options.get("helm.values"));
        options.texts("/helm/valuesFiles").for_each(|path| made.file(tree.beside(bundle.origin.home, path)));
        made.layers.extend(options.value.pointer("/helm/valuesFrom").map(|_| None));
    };
    let namespace = first([bundle.text("/namespace"), bundle.text("/defaultNamespace")]);
    let Some(mut base) =
        Release::of(bundle.text("/helm/chart"), bundle.text("/helm/version"), namespace, bundle)
    else {
        return Vec::new();
    };
    add(&mut base, bundle);
    let customize = |customization: &Object<'a>| {
        let mut made = base.clone();
        add(&mut made, customization);
        if !customization.text("/helm/version").is_empty() {
            made.version = RookVersion::pinned(customization.text("/helm/version"));
        }
        // Each is a cluster of its own, and is known by its own values.
        made.anchor.origin.home =
            made.layers.iter().flatten().next_back().map_or(bundle.origin.home, |it| it.origin.home);
        made
    };
    let mut all: Vec<_> = bundle.entries("targetCustomizations").iter().map(customize).collect();
    if !all.is_empty() {
        base.anchor.origin.certainty = Certainty::Partial;
    }
    all.push(base);
    all
}

/// A file of values that nothing here refers to. It may be one of several.
pub fn bare(file: &File) -> Option<Release<'_>> {
    let whole = first_in(file).filter(|it| it.kind().is_empty())?;
    let values = whole.at(&[Segment::Name(CLUSTER_CHART.into())]).unwrap_or(whole);
    let mut made = Release::of(CLUSTER_CHART, "", "", &values).filter(|_| are_values(&values.value))?;
    (made.anchor.origin.certainty, made.anchor.origin.is_apart) = (Certainty::Likely, true);
    made.inline(Some(values));
    Some(made)
}

impl<'a> Release<'a> {
    /// `None` where values that we cannot see, or a post-renderer, may change what Helm applies.
    pub fn installed(&self, values: &Object<'_>) -> Option<Installed> {
        let (certainty, anchor) = (values.origin.certainty, &self.anchor);
        if certainty <= Certainty::Doubtful || !self.post_renderers.is_empty() {
            return None;
        }
        let footprint = Footprint::of(self.version, &self.namespace, &raw::of(&values.value));
        let is_kept = anchor.value.pointer("/spec/suspend").is_some_and(|it| it != false)
            || ["labels", "annotations"].iter().any(|map| {
                anchor.text(&format!("/metadata/{map}/kustomize.toolkit.fluxcd.io~1prune")) == "disabled"
            });
        Some(Installed {
            name: anchor.name().to_owned(),
            takes_every_disk: footprint.leaves_disks_open
                && certainty == Certainty::Whole
                && values.origin.unknown.is_empty(),
            has_empty_storage: values.value.pointer("/cephClusterSpec/storage") == Some(&json!({})),
            is_pruned: anchor.kind() == "HelmRelease" && !is_kept && !footprint.is_external,
            footprint,
        })
    }

    /// The values as Helm merges them.
    pub fn values(&self) -> Object<'a> {
        let mut merged = Object { value: json!({}), origin: self.anchor.origin.clone() };
        (merged.origin.unknown, merged.origin.substituted) = (Vec::new(), Vec::new());
        // It is pointed at only for what no layer has.
        merged.origin.sources.iter_mut().for_each(|source| source.within.push(Segment::Name(String::new())));
        for layer in self.layers.iter().flatten().filter(|layer| layer.value.is_object()) {
            overlay(&mut merged.value, &layer.value);
            merged.origin.cover_with(&layer.origin);
        }
        if self.layers.iter().any(Option::is_none) {
            merged.origin.certainty = Certainty::Partial;
        }
        // What stands in a list's place hides all that it would be made of.
        let hides = |value: &Value| value.as_str().is_some_and(unknown::is_unknown);
        if merged
            .value
            .as_object()
            .into_iter()
            .flatten()
            .any(|(key, value)| key.starts_with("ceph") && hides(value))
        {
            merged.origin.certainty = Certainty::Partial;
        }
        merged
    }
}

/// A null stays, since it also removes the chart's default.
fn overlay(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.iter().for_each(|(key, value)| overlay(base.entry(key).or_insert(Value::Null), value))
        }
        (base, over) => base.clone_from(over),
    }
}
