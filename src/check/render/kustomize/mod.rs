//! What `kustomize build` makes of the objects that may concern us.
//!
//! What this model does not know makes the fields that it could touch unknown.

mod fields;
mod generate;
mod patch;
mod target;
mod transform;

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use self::fields::FieldSpec;
use super::{
    budget::Budget,
    origin::{Certainty, Source},
    tree::{Object, Tree, first_in, folder_of, sources},
};
use crate::{
    check::read::{input::File, prefilter},
    object::Resource,
    paths::normal,
    report::InputError,
};

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const DEEPEST: usize = 100;

/// Stands for an entry of `helmCharts`, so that it passes through overlays like an object.
pub const HELM_CHART: &str = "HelmChartInflationGenerator";

pub const RELEASE_KINDS: [&str; 7] = [
    "HelmRelease",
    "OCIRepository",
    "Application",
    "ApplicationSet",
    "HelmChart",
    "HelmChartProxy",
    HELM_CHART,
];

pub fn is_kustomization(file: &File) -> bool {
    file.path.file_name().is_some_and(|name| NAMES.iter().any(|known| name == *known))
}

/// What has been gathered so far.
#[derive(Clone, Default)]
pub struct Build<'a> {
    pub objects: Vec<Object<'a>>,
    /// From `configurations`, which also hold for the overlays above.
    field_specs: Vec<FieldSpec>,
    /// It also takes objects that are not among the files, as from a remote base.
    has_unseen: bool,
}

pub struct Builder<'t, 'a> {
    pub tree: &'t Tree<'a>,
    resources: &'t [&'static Resource],
    /// The names of the charts' sources, by which a HelmRelease may concern us without a word of Ceph.
    pub charts: Vec<String>,
    /// The names of the ConfigMaps and Secrets that hold Flux's variables.
    pub settings: HashSet<String>,
    /// Also those without a word of Ceph.
    pub reads_config_maps: bool,
    /// The files that some kustomization takes, and that so are nothing by themselves.
    pub used: HashSet<&'a Path>,
    /// The first kustomization that takes something which is there, but not among the files.
    pub outside: Option<(&'a File, PathBuf)>,
    /// Each entry that leads to nothing we can read, with its kustomization.
    pub unseen: Vec<(&'a File, String)>,
    pub errors: Vec<InputError>,
    pub budget: Budget,
    read: HashMap<&'a Path, Vec<Object<'a>>>,
    built: HashMap<&'a Path, Build<'a>>,
    /// The kustomizations that are being built, from the outermost.
    open: Vec<&'a File>,
}

impl<'t, 'a> Builder<'t, 'a> {
    pub fn new(tree: &'t Tree<'a>, resources: &'t [&'static Resource], budget: Budget) -> Self {
        Self {
            tree,
            resources,
            charts: Vec::new(),
            settings: HashSet::new(),
            reads_config_maps: true,
            used: HashSet::new(),
            outside: None,
            unseen: Vec::new(),
            errors: Vec::new(),
            budget,
            read: HashMap::new(),
            built: HashMap::new(),
            open: Vec::new(),
        }
    }

    pub fn kustomization_in(&self, folder: &Path) -> Option<&'a File> {
        NAMES.iter().find_map(|name| self.tree.get(&folder.join(name)))
    }

    fn follows(&self, kind: &str) -> bool {
        kind == "Kustomization"
            || RELEASE_KINDS.contains(&kind)
            || self.resources.iter().any(|known| known.kind == kind)
    }

    fn objects_in(&mut self, file: &'a File) -> Vec<Object<'a>> {
        self.used.insert(&file.path);
        if !self.read.contains_key(&*file.path) {
            let may_concern = |Source { document, .. }: &Source<'_>| {
                let is_setting = || {
                    let mut words = document.text.split(|c: char| c.is_whitespace() || "\"',{}".contains(c));
                    words.any(|word| self.settings.contains(word))
                };
                prefilter::may_concern(file, *document, self.resources, self.reads_config_maps)
                    || document.may_be(&["Kustomization"])
                    || (document.may_be(&["HelmRelease"])
                        && self.charts.iter().any(|it| document.text.contains(it)))
                    || (!self.settings.is_empty()
                        && document.may_be(&["ConfigMap", "Secret"])
                        && is_setting())
            };
            let read = sources(file).filter(may_concern).filter_map(Object::read);
            let read = read.flat_map(Object::unlisted);
            let objects = read.filter(|it| self.follows(it.kind())).collect();
            self.read.insert(&file.path, objects);
        }
        let objects = self.read.get(&*file.path).into_iter().flatten();
        objects.take_while(|object| self.budget.spend_on(object)).cloned().collect()
    }

    /// What Flux takes from a folder without a kustomization: its files, and the kustomizations below it.
    fn contents_of(&self, folder: &Path) -> Vec<&'a File> {
        let (mut files, mut done) = (Vec::new(), None::<&Path>);
        for (path, file) in self.tree.below(folder) {
            if done.is_some_and(|done| path.starts_with(done)) {
                continue;
            }
            let above = path.ancestors().skip(1).take_while(|above| above.starts_with(folder));
            match above.filter_map(|above| Some((above, self.kustomization_in(above)?))).last() {
                Some((above, kustomization)) => {
                    done = Some(above);
                    files.push(kustomization);
                }
                None => files.extend((!prefilter::is_in_chart(path)).then_some(file)),
            }
        }
        files
    }

    pub fn mark_used(&mut self, folder: &Path) {
        let files = self.kustomization_in(folder).map_or_else(|| self.contents_of(folder), |it| vec![it]);
        self.budget.spend(64 * files.len());
        self.used.extend(files.into_iter().map(|file| &*file.path));
    }

    /// Flux and Argo CD write their own `settings` into the folder's kustomization, and then build that.
    pub fn folder(&mut self, folder: &Path, settings: &Object<'a>) -> Vec<Object<'a>> {
        let mut build = Build::default();
        if let Some(file) = self.kustomization_in(folder) {
            self.used.insert(&file.path);
            self.add(file, Some(settings), &mut build);
        } else {
            for file in self.contents_of(folder) {
                self.budget.spend(64);
                self.take(file, &mut build);
            }
            self.transform(&[settings], folder, &mut build);
        }
        build.finish()
    }

    /// What `kustomize build` prints for it.
    pub fn output_of(&mut self, file: &'a File) -> Vec<Object<'a>> {
        let mut build = Build::default();
        self.add_base(file, &mut build);
        build.finish()
    }

    pub fn post_render(&mut self, renderer: &Object<'a>, objects: Vec<Object<'a>>) -> Vec<Object<'a>> {
        let mut build = Build { objects, ..Build::default() };
        self.transform(&[renderer], Path::new(""), &mut build);
        build.objects
    }

    fn take(&mut self, file: &'a File, build: &mut Build<'a>) {
        if is_kustomization(file) {
            self.used.insert(&file.path);
            self.add_base(file, build);
        } else {
            build.objects.extend(self.objects_in(file));
        }
    }

    /// Builds it once, which marks what it takes as used.
    pub fn prepare(&mut self, file: &'a File) {
        if !self.built.contains_key(&*file.path) {
            let mut build = Build::default();
            self.add(file, None, &mut build);
            self.built.insert(&file.path, build);
        }
    }

    fn add_base(&mut self, file: &'a File, build: &mut Build<'a>) {
        self.prepare(file);
        let Some(base) = self.built.get(&*file.path) else { return };
        build.objects.extend(base.objects.iter().take_while(|object| self.budget.spend_on(object)).cloned());
        if self.budget.spend(256 * base.field_specs.len()) {
            build.field_specs.extend_from_slice(&base.field_specs);
        }
        build.has_unseen |= base.has_unseen;
    }

    /// A component works on what its parent has gathered, which a kustomization starts without.
    fn add(&mut self, file: &'a File, settings: Option<&Object<'a>>, build: &mut Build<'a>) {
        if self.open.len() == DEEPEST || self.open.iter().any(|open| open.path == file.path) {
            let cause = match self.open.last() {
                _ if self.open.len() == DEEPEST => format!("is included through {DEEPEST} others"),
                Some(last) if last.path != file.path => {
                    format!("includes itself through {}", last.path.display())
                }
                _ => "includes itself".to_owned(),
            };
            let error = InputError::about(
                &file.path,
                None,
                format!("{cause}, so it cannot be built; take that entry out"),
            );
            self.errors.push(error);
            // Each way round would find it again.
            self.budget.spend(usize::MAX);
        }
        let Some(kustomization) = self.budget.spend(64 + file.text.len()).then(|| first_in(file)).flatten()
        else {
            return;
        };
        self.open.push(file);
        let folder = folder_of(file);
        // A component that nothing here takes has its objects from elsewhere.
        build.has_unseen |= kustomization.kind() == "Component" && self.open.len() == 1;
        let entries = ["resources", "bases"].into_iter().flat_map(|key| kustomization.list(key));
        for entry in entries.filter_map(|entry| entry.value.as_str().map(str::to_owned)) {
            let path = normal(&folder.join(&entry));
            if let Some(taken) = self.tree.get(&path).or_else(|| self.kustomization_in(&path)) {
                self.take(taken, build);
                continue;
            }
            if entry.starts_with("..") && self.outside.is_none() && path.exists() {
                self.outside = Some((file, path));
            }
            build.has_unseen = true;
            self.unseen.push((file, entry));
        }
        for path in kustomization.list("configurations") {
            let read = self.tree.beside(file, path.text("")).and_then(first_in);
            build.field_specs.extend(read.iter().flat_map(|it| FieldSpec::all_in(&it.value)));
        }
        self.generate(&kustomization, build);
        self.transform(
            &Vec::from_iter([Some(&kustomization), settings].into_iter().flatten()),
            &folder,
            build,
        );
        self.budget.spend(16 * build.objects.len());
        build.objects.iter_mut().for_each(|object| object.origin.through.push(file));
        self.open.pop();
    }
}

impl<'a> Build<'a> {
    fn finish(mut self) -> Vec<Object<'a>> {
        fields::follow_renames(&self.field_specs, &mut self.objects);
        let is_local = |object: &Object<'_>| {
            let mark = object.value.pointer("/metadata/annotations/config.kubernetes.io~1local-config");
            mark.is_some_and(|mark| mark != "false" && mark != false)
        };
        self.objects.retain(|object| !is_local(object));
        self.objects
    }

    /// Something that we cannot follow may change any field.
    fn doubt(&mut self) {
        for object in &mut self.objects {
            object.origin.certainty = object.origin.certainty.min(Certainty::Doubtful);
        }
    }
}

#[cfg(test)]
mod against_kustomize;
