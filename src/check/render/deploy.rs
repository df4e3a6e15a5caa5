//! Who deploys what: Flux's Kustomizations, Argo CD's Applications, and the kustomizations that nothing else takes.
//!
//! A Kustomization is itself deployed, and patched on the way, so they are followed from the outermost in.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{
    kustomize::{Builder, is_kustomization},
    origin::{Certainty, Source},
    tree::{Object, Tree, objects_of},
    variables::Variables,
};
use crate::{check::read::input::File, paths::normal};

const FLUX: &str = "kustomize.toolkit.fluxcd.io/";

struct Deployment<'a> {
    /// `None` for a kustomization that someone applies by hand.
    deployer: Option<Object<'a>>,
    /// The deployment that the deployer is part of.
    parent: Option<usize>,
    /// The outermost one above it, which stands for a cluster.
    root: usize,
    /// Where that one is written.
    home: &'a File,
    objects: Vec<Object<'a>>,
}

struct Graph<'b, 't, 'a> {
    builder: &'b mut Builder<'t, 'a>,
    usual_source: &'b str,
    deployments: Vec<Deployment<'a>>,
    /// The deployers that have been followed, by where they are written.
    followed: HashSet<(&'a Path, usize)>,
}

/// The objects of each deployment, with the file that it goes back to.
pub fn all<'a>(builder: &mut Builder<'_, 'a>) -> Vec<(&'a File, Vec<Object<'a>>)> {
    let tree = builder.tree;
    let mut deployers = written_in(tree);
    builder.settings = deployers.iter().flat_map(settings_named_by).collect();
    let usual_source = usual_source(&deployers);
    let folders =
        deployers.iter().flat_map(|it| folders_of(it, &usual_source, tree)).map(|(folder, _)| folder);
    HashSet::<PathBuf>::from_iter(folders).iter().for_each(|folder| builder.mark_used(folder));
    let kustomizations = Vec::from_iter(tree.files().filter(|file| is_kustomization(file)));
    kustomizations.iter().for_each(|file| builder.prepare(file));

    let mut graph =
        Graph { builder, usual_source: &usual_source, deployments: Vec::new(), followed: HashSet::new() };
    let mut by_hand = Vec::new();
    for file in kustomizations {
        if !graph.builder.used.contains(&*file.path) {
            by_hand.push((graph.deployments.len(), file));
            let objects = graph.builder.output_of(file);
            graph.add(None, None, file, objects);
        }
    }
    // What nothing deploys comes first, then Flux's own, which deploys itself, and last what only a cycle reaches.
    deployers.sort_by_cached_key(|it| {
        let file = it.origin.home;
        let deploys_itself = folders_of(it, &usual_source, tree)
            .iter()
            .any(|(folder, _)| normal(&file.path).starts_with(folder));
        (graph.builder.used.contains(&*file.path), !deploys_itself)
    });
    for deployer in deployers {
        if key_of(&deployer).is_some_and(|key| !graph.followed.contains(&key)) {
            graph.follow(deployer, None);
        }
    }
    graph.fill_variables();
    // A patch may have led a deployer there after all.
    for (index, _) in by_hand.iter().filter(|(_, file)| graph.builder.used.contains(&*file.path)) {
        graph.deployments.get_mut(*index).into_iter().for_each(|it| it.objects.clear());
    }
    graph.deployments.into_iter().map(|it| (it.home, it.objects)).collect()
}

fn written_in<'a>(tree: &Tree<'a>) -> Vec<Object<'a>> {
    let [flux, argo] = [FLUX, "argoproj.io/"].map(memchr::memmem::Finder::new);
    let of_file = |file: &'a File| {
        let kinds: &[&str] = match [&flux, &argo].map(|it| it.find(file.text.as_bytes()).is_some()) {
            [_, true] if file.text.contains("kustomize") => {
                &["Kustomization", "Application", "ApplicationSet"]
            }
            [true, _] => &["Kustomization"],
            _ => return Vec::new(),
        };
        objects_of(kinds, file).filter(is_deployer).collect()
    };
    crate::parallel::map(tree.files(), of_file).concat()
}

/// The name under which most of the Kustomizations know this repository.
fn usual_source(deployers: &[Object<'_>]) -> String {
    let mut names = Vec::from_iter(deployers.iter().map(|it| it.text("/spec/sourceRef/name")));
    names.sort_unstable();
    let most =
        names.chunk_by(|one, next| one == next).filter(|same| same.len() > 1).max_by_key(|same| same.len());
    most.and_then(<[_]>::first).copied().unwrap_or_default().to_owned()
}

fn is_deployer(object: &Object<'_>) -> bool {
    match object.kind() {
        "Kustomization" => object.text("/apiVersion").starts_with(FLUX),
        kind => kind.starts_with("Application") && object.text("/apiVersion").starts_with("argoproj.io/"),
    }
}

fn key_of<'a>(object: &Object<'a>) -> Option<(&'a Path, usize)> {
    object.origin.sources.last().map(Source::key)
}

/// It is common for one Kustomization to patch the cluster's settings into all that it deploys.
fn settings_named_by(deployer: &Object<'_>) -> Vec<String> {
    let patches = deployer.entries("spec.patches").into_iter().filter_map(|it| it.get("patch"));
    let patches = patches.filter(|it| it.text("").contains("substituteFrom")).flat_map(|it| it.parsed());
    let references =
        patches.chain([deployer.clone()]).flat_map(|it| it.entries("spec.postBuild.substituteFrom"));
    references.map(|it| it.text("/name").to_owned()).collect()
}

/// Each folder that it builds, with what it adds to that folder's kustomization.
fn folders_of<'a>(deployer: &Object<'a>, usual_source: &str, tree: &Tree<'a>) -> Vec<(PathBuf, Object<'a>)> {
    let folder = |path: &str| tree.in_repository(deployer.origin.place().0, path);
    if deployer.kind() == "Kustomization" {
        // Another repository may have a folder at the top with the name of one of ours.
        let is_own = ["flux-system", usual_source].contains(&deployer.text("/spec/sourceRef/name"));
        let folder = folder(deployer.text("/spec/path"));
        let folder = folder.filter(|it| is_own || !normal(deployer.origin.place().0).starts_with(it));
        return Vec::from_iter(folder.zip(deployer.get("spec")));
    }
    let application = deployer.get("spec.template").unwrap_or_else(|| deployer.clone());
    let sources = application.get("spec.source").into_iter().chain(application.entries("spec.sources"));
    sources
        .filter_map(|source| Some((folder(source.value.get("path")?.as_str()?)?, source.get("kustomize")?)))
        .collect()
}

impl<'a> Graph<'_, '_, 'a> {
    fn follow(&mut self, deployer: Object<'a>, parent: Option<usize>) {
        let above = std::iter::successors(parent, |index| self.deployments.get(*index)?.parent);
        let above = Vec::from_iter(above.filter_map(|index| self.deployments.get(index)?.deployer.as_ref()));
        if above.len() > 32 || above.iter().any(|it| key_of(it) == key_of(&deployer)) {
            return;
        }
        self.followed.extend(key_of(&deployer));
        for (folder, settings) in folders_of(&deployer, self.usual_source, self.builder.tree) {
            if !self.builder.budget.spend_on(&deployer) {
                return;
            }
            let mut objects = self.builder.folder(&folder, &settings);
            let written = deployer.origin.sources.last().map(|source| source.file);
            for object in &mut objects {
                object.origin.through.extend(written.iter().chain(&deployer.origin.through));
                object.origin.is_kept |= deployer.value.pointer("/spec/prune") == Some(&Value::Bool(false));
                object.origin.certainty =
                    object.origin.certainty.min(deployer.origin.certainty.max(Certainty::Doubtful));
            }
            let namespace = ["/spec/destination/namespace", "/spec/template/spec/destination/namespace"]
                .map(|it| deployer.text(it))
                .concat();
            for object in objects.iter_mut().filter(|it| !namespace.is_empty() && it.namespace().is_empty()) {
                json_patch::merge(&mut object.value, &json!({"metadata": {"namespace": namespace}}));
            }
            self.add(Some(deployer.clone()), parent, deployer.origin.home, objects);
        }
    }

    fn add(
        &mut self,
        deployer: Option<Object<'a>>,
        parent: Option<usize>,
        home: &'a File,
        mut objects: Vec<Object<'a>>,
    ) {
        objects.iter_mut().for_each(|object| object.origin.home = home);
        let index = self.deployments.len();
        let root = parent.and_then(|it| self.deployments.get(it)).map_or(index, |parent| parent.root);
        let children = Vec::from_iter(objects.iter().filter(|it| is_deployer(it)).cloned());
        self.deployments.push(Deployment { deployer, parent, root, home, objects });
        children.into_iter().for_each(|child| self.follow(child, Some(index)));
    }

    fn fill_variables(&mut self) {
        let mut holders = HashMap::<_, Vec<_>>::new();
        for Deployment { root, objects, .. } in &self.deployments {
            for holder in objects.iter().filter(|it| self.builder.settings.contains(it.name())) {
                let copies =
                    holders.entry((*root, holder.kind().to_owned(), holder.name().to_owned())).or_default();
                // A component may put one into every namespace.
                if !copies.iter().any(|copy: &Object<'_>| {
                    ["data", "stringData"].iter().all(|map| copy.value.get(map) == holder.value.get(map))
                }) && copies.len() < 8
                {
                    copies.push(holder.clone());
                }
            }
        }
        let Builder { tree, budget, .. } = &mut *self.builder;
        let mut all: Vec<Option<Variables>> = Vec::new();
        for Deployment { deployer, parent, root, objects, .. } in &mut self.deployments {
            let has_variables =
                |it: &Object<'_>| it.origin.sources.iter().any(|it| it.document.text.contains("${"));
            let deployer = deployer.as_mut().filter(|it| it.value.pointer("/spec/postBuild").is_some());
            let Some(deployer) = deployer.filter(|it| has_variables(it) || objects.iter().any(has_variables))
            else {
                all.push(None);
                continue;
            };
            if let Some(Some(outer)) = parent.and_then(|index| all.get(index)) {
                outer.fill(deployer, budget);
            }
            let mut variables = Variables::default();
            variables.has_unseen = deployer.origin.certainty < Certainty::Whole;
            for reference in deployer.entries("spec.postBuild.substituteFrom") {
                let (kind, name) = (reference.text("/kind"), reference.text("/name"));
                let key = (*root, kind.to_owned(), name.to_owned());
                let found = holders.entry(key).or_insert_with(|| tree.nearest(&deployer.origin, kind, name));
                if found.iter().all(|holder| budget.spend(holder.size() / 4)) {
                    variables.learn(found);
                }
            }
            variables.set(deployer.value.pointer("/spec/postBuild/substitute"));
            // With no variable at all, Flux leaves even the defaults as they are.
            if variables.len() > 0 {
                objects.iter_mut().filter(|it| !is_deployer(it)).for_each(|it| variables.fill(it, budget));
            }
            all.push(Some(variables));
        }
    }
}
