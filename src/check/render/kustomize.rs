//! What `kustomize build` makes of the objects that may concern us.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{
    origin::{Certainty, Source},
    patch,
    tree::{Object, Tree, first_in, folder_of, sources},
};
use crate::{
    check::read::{input::File, prefilter},
    object::{FieldPath, Resource, Segment},
    paths::normal,
};

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const DEEPEST: usize = 40;
/// Bases that include each other twice over would grow without end.
const MOST_OBJECTS: usize = 200_000;

/// Stands for an entry of `helmCharts`, so that it passes through overlays like an object.
pub const HELM_CHART: &str = "HelmChartInflationGenerator";

pub const RELEASE_KINDS: [&str; 6] =
    ["HelmRelease", "OCIRepository", "Application", "ApplicationSet", "HelmChart", HELM_CHART];

pub fn is_kustomization(file: &File) -> bool {
    file.path.file_name().is_some_and(|name| NAMES.iter().any(|known| name == *known))
}

pub struct Builder<'t, 'a> {
    pub tree: &'t Tree<'a>,
    resources: &'t [&'static Resource],
    /// The names by which a HelmRelease without a word of Rook refers to its chart.
    pub charts: Vec<String>,
    /// The files that some kustomization takes, and that so are nothing by themselves.
    pub used: HashSet<&'a Path>,
    /// The first kustomization that takes something which is there, but not among the files.
    pub outside: Option<(&'a File, PathBuf)>,
    built: HashMap<&'a Path, Vec<Object<'a>>>,
    budget: usize,
}

impl<'t, 'a> Builder<'t, 'a> {
    pub fn new(tree: &'t Tree<'a>, resources: &'t [&'static Resource]) -> Self {
        Self {
            tree,
            resources,
            charts: Vec::new(),
            used: HashSet::new(),
            outside: None,
            built: HashMap::new(),
            budget: MOST_OBJECTS,
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.budget == 0
    }

    fn kustomization_in(&self, folder: &Path) -> Option<&'a File> {
        NAMES.iter().find_map(|name| self.tree.get(&folder.join(name)))
    }

    pub fn objects_in(&self, file: &'a File) -> Vec<Object<'a>> {
        let may_concern = |source: &Source<'_>| {
            let refers = || {
                source.document.may_be(&["HelmRelease"])
                    && self.charts.iter().any(|it| source.document.text.contains(it))
            };
            prefilter::may_concern(file, source.document, self.resources) || refers()
        };
        let read = sources(file).filter(may_concern).filter_map(Object::read);
        let mut objects: Vec<_> = read
            .flat_map(|it| if it.kind().ends_with("List") { it.entries("items") } else { vec![it] })
            .collect();
        objects.retain(|it| {
            RELEASE_KINDS.contains(&it.kind()) || self.resources.iter().any(|known| known.kind == it.kind())
        });
        objects
    }

    /// As Flux reads a folder: by its kustomization, or else everything in it.
    pub fn folder(&mut self, folder: &Path) -> Vec<Object<'a>> {
        let (tree, mut objects, mut done) = (self.tree, Vec::new(), None::<&Path>);
        for (path, file) in tree.below(folder) {
            if done.is_some_and(|done| path.starts_with(done)) {
                continue;
            }
            let above = path.ancestors().skip(1).take_while(|above| above.starts_with(folder));
            match above.filter_map(|above| Some((above, self.kustomization_in(above)?))).last() {
                Some((above, kustomization)) => {
                    done = Some(above);
                    self.used.insert(&kustomization.path);
                    objects.extend(self.build(kustomization, 0));
                }
                None if !prefilter::is_in_chart(path) => {
                    self.used.insert(&file.path);
                    objects.extend(self.objects_in(file));
                }
                None => {}
            }
        }
        objects
    }

    pub fn build(&mut self, file: &'a File, depth: usize) -> Vec<Object<'a>> {
        if !self.built.contains_key(&*file.path) {
            // Empty while it is being built, which ends a cycle.
            self.built.insert(&file.path, Vec::new());
            let mut objects = Vec::new();
            self.add(file, &mut objects, depth);
            self.built.insert(&file.path, objects);
        }
        let objects = self.built.get(&*file.path).map_or(&[][..], Vec::as_slice);
        let objects: Vec<_> = objects.iter().take(self.budget).cloned().collect();
        self.budget -= objects.len();
        objects
    }

    /// A component works on what its parent has gathered, which a kustomization starts without.
    fn add(&mut self, file: &'a File, objects: &mut Vec<Object<'a>>, depth: usize) {
        let Some(kustomization) = first_in(file).filter(|_| depth < DEEPEST) else { return };
        let folder = folder_of(file);
        for entry in kustomization.texts("/resources").chain(kustomization.texts("/bases")) {
            let path = normal(&folder.join(entry));
            if let Some(resource) = self.tree.get(&path) {
                self.used.insert(&resource.path);
                objects.extend(self.objects_in(resource));
            } else if let Some(base) = self.kustomization_in(&path) {
                self.used.insert(&base.path);
                objects.extend(self.build(base, depth + 1));
            } else if entry.starts_with("..") && self.outside.is_none() && path.exists() {
                self.outside = Some((file, path));
            }
        }
        self.generate(&kustomization, objects);
        self.transform(&kustomization, &folder, objects, depth);
    }

    fn generate(&mut self, kustomization: &Object<'a>, objects: &mut Vec<Object<'a>>) {
        for (key, kind, data) in
            [("configMapGenerator", "ConfigMap", "data"), ("secretGenerator", "Secret", "stringData")]
        {
            for generator in kustomization.entries(key) {
                let mut made = Object {
                    value: json!({"kind": kind, "metadata": {"name": generator.text("/name")}}),
                    origin: generator.origin.clone(),
                };
                made.origin.sources.clear();
                for entry in generator.texts("/files") {
                    let (key, path) =
                        entry.split_once('=').unwrap_or((entry.rsplit('/').next().unwrap_or(entry), entry));
                    let Some(source) = self
                        .tree
                        .beside(kustomization.origin.home, path)
                        .and_then(|file| sources(file).next())
                    else {
                        continue;
                    };
                    json_patch::merge(&mut made.value, &json!({data: {key: source.document.text}}));
                    made.origin.sources.push(Source {
                        at: [data, key].map(|name| Segment::Name(name.into())).into(),
                        ..source
                    });
                }
                if made.origin.sources.is_empty() {
                    continue;
                }
                match objects.iter_mut().find(|it| (it.kind(), it.name()) == (kind, made.name())) {
                    Some(base) => {
                        json_patch::merge(&mut base.value, &made.value);
                        base.origin.cover_with(&made.origin);
                    }
                    None => objects.push(made),
                }
            }
        }
        for mut chart in kustomization
            .entries("helmCharts")
            .into_iter()
            .filter(|chart| chart.text("/name").contains("rook-ceph"))
        {
            let metadata =
                json!({"name": chart.text("/releaseName"), "namespace": chart.value.get("namespace")});
            json_patch::merge(&mut chart.value, &json!({"kind": HELM_CHART, "metadata": metadata}));
            objects.push(chart);
        }
    }

    /// What a kustomization, a Flux Kustomization and a post-renderer have in common.
    pub fn transform(
        &mut self,
        spec: &Object<'a>,
        folder: &Path,
        objects: &mut Vec<Object<'a>>,
        depth: usize,
    ) {
        let mut is_sure = spec.texts("/transformers").next().is_none();
        for component in spec.texts("/components") {
            match self.kustomization_in(&folder.join(component)) {
                Some(file) if self.budget > 0 => {
                    self.budget -= 1;
                    self.used.insert(&file.path);
                    self.add(file, objects, depth + 1);
                }
                _ => is_sure = false,
            }
        }
        let entries = ["patchesStrategicMerge", "patches", "patchesJson6902"]
            .into_iter()
            .flat_map(|key| spec.entries(key));
        for entry in entries {
            let file = self.tree.get(&folder.join(entry.value.as_str().unwrap_or(entry.text("/path"))));
            self.used.extend(file.map(|file| &*file.path));
            let inline = entry.get("patch").unwrap_or_else(|| entry.clone());
            let patches = match file {
                Some(file) if objects.is_empty() && !prefilter::has_keyword(&file.text) => continue,
                Some(file) => sources(file).filter_map(Object::read).collect(),
                None if inline.value.is_array() => vec![inline],
                None => inline.parsed(),
            };
            // It may be for one of a chart's objects, which are made only later.
            let kinds = patches.iter().map(Object::kind).chain([entry.text("/target/kind")]);
            if kinds.into_iter().any(|kind| kind.starts_with("Ceph")) {
                let charts = objects.iter_mut().filter(|object| object.kind() == HELM_CHART);
                charts.for_each(|chart| chart.origin.certainty = Certainty::Likely);
            }
            is_sure &= !patches.is_empty();
            patches.iter().for_each(|patch| patch::apply(objects, patch, entry.value.get("target")));
        }
        for replacement in spec.entries("replacements") {
            let file = self.tree.get(&folder.join(replacement.text("/path"))).and_then(first_in);
            let value = file.as_ref().map_or(&replacement.value, |file| &file.value);
            value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
                .iter()
                .for_each(|one| forget_replaced(one, objects));
        }
        let namespace =
            [spec.text("/namespace"), spec.text("/targetNamespace")].into_iter().find(|it| !it.is_empty());
        let annotations =
            spec.value.get("commonAnnotations").or(spec.value.pointer("/commonMetadata/annotations"));
        let (prefix, suffix) = (spec.text("/namePrefix"), spec.text("/nameSuffix"));
        for object in objects {
            let name = Some(object.name()).filter(|name| !name.is_empty());
            let fields = [
                ("name", name.map(|name| json!(format!("{prefix}{name}{suffix}")))),
                ("namespace", namespace.map(Value::from)),
                ("annotations", annotations.filter(|it| it.is_object()).cloned()),
            ];
            let metadata: Value = fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
            json_patch::merge(&mut object.value, &json!({"metadata": metadata}));
            if !is_sure {
                object.origin.certainty = object.origin.certainty.min(Certainty::Likely);
            }
        }
    }
}

/// The fields that a replacement writes are unknown.
fn forget_replaced(replacement: &Value, objects: &mut [Object<'_>]) {
    for target in replacement["targets"].as_array().into_iter().flatten() {
        let paths = target["fieldPaths"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let names = |path: &str| {
            path.split('.')
                .take_while(|name| name.starts_with(char::is_alphabetic))
                .map(|name| Segment::Name(name.into()))
                .collect()
        };
        let fields: Vec<_> = paths.map(|path| FieldPath(names(path))).collect();
        for object in objects.iter_mut().filter(|object| patch::selects(&target["select"], object)) {
            object.origin.unknown.extend_from_slice(&fields);
        }
    }
}
