//! Flux's Kustomizations: the folder that each deploys, and the variables that it fills in.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::{
    kustomize::Builder,
    tree::{Object, folder_of, objects_of},
    unknown,
};
use crate::{check::read::yaml, object::FieldPath, paths::normal};

#[derive(Default)]
struct Variables {
    values: BTreeMap<String, String>,
    /// Nothing that we cannot read sets any, so a default counts.
    is_complete: bool,
}

/// The objects that Flux deploys, for each Kustomization.
pub fn deploy<'a>(builder: &mut Builder<'_, 'a>) -> Vec<Vec<Object<'a>>> {
    const GROUP: &str = "kustomize.toolkit.fluxcd.io/";
    let (tree, finder) = (builder.tree, memchr::memmem::Finder::new(GROUP));
    let files = tree.files().filter(|file| finder.find(file.text.as_bytes()).is_some());
    let all = files.flat_map(|file| objects_of(&["Kustomization"], file));
    let all: Vec<_> = all.filter(|object| object.text("/apiVersion").starts_with(GROUP)).collect();
    // It is common for one Kustomization to patch the cluster's settings into all that it deploys.
    let patches = all
        .iter()
        .filter(|one| one.value.pointer("/spec/patches").is_some())
        .flat_map(|one| one.entries("spec.patches"));
    let mut inherited: Vec<_> = patches
        .flat_map(|it| it.get("patch"))
        .flat_map(|it| it.parsed())
        .flat_map(|it| it.entries("spec.postBuild.substituteFrom"))
        .collect();
    inherited.dedup_by(|left, right| left.value == right.value);

    let (mut deployed, mut looked_up) = (Vec::new(), HashMap::new());
    for kustomization in &all {
        let (home, path) = (kustomization.origin.home, kustomization.text("/spec/path"));
        // The root of another repository is no folder of ours.
        let is_foreign = normal(path.as_ref()).as_os_str().is_empty()
            && kustomization.text("/spec/sourceRef/name") != "flux-system";
        let Some((folder, spec)) =
            tree.in_repository(home, path).filter(|_| !is_foreign).zip(kustomization.get("spec"))
        else {
            continue;
        };
        let mut objects = builder.folder(&folder);
        let is_there = !objects.is_empty();
        builder.transform(&spec, &folder, &mut objects, 0);
        // Patches that are handed to every application find nothing in most.
        objects.retain(|object| is_there || object.origin.certainty != super::origin::Certainty::Partial);
        if objects
            .iter()
            .any(|object| object.origin.sources.iter().any(|source| source.document.text.contains("${")))
        {
            let mut variables =
                Variables { is_complete: spec.value.get("postBuild").is_some(), ..Variables::default() };
            for reference in inherited.iter().cloned().chain(spec.entries("postBuild.substituteFrom")) {
                let (kind, name) = (reference.text("/kind"), reference.text("/name"));
                // Only the first folders tell one cluster from another.
                let key = (
                    kind.to_owned(),
                    name.to_owned(),
                    folder_of(home).iter().take(home.root_length + 2).collect::<std::path::PathBuf>(),
                );
                variables.learn(looked_up.entry(key).or_insert_with(|| tree.nearest(home, kind, name)));
            }
            variables.values.extend(strings(spec.value.pointer("/postBuild/substitute")));
            objects.iter_mut().for_each(|object| variables.fill(object));
        }
        objects.iter_mut().for_each(|object| object.origin.home = home);
        deployed.push(objects);
    }
    deployed
}

fn strings(map: Option<&Value>) -> impl Iterator<Item = (String, String)> {
    let fields = map.and_then(Value::as_object).into_iter().flatten();
    fields
        .map(|(name, value)| (name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
}

impl Variables {
    /// Where the `candidates` disagree, the value is unknown.
    fn learn(&mut self, candidates: &[Object<'_>]) {
        let values_of = |it: &Object<'_>| {
            BTreeMap::from_iter(strings(it.value.get(if it.kind() == "Secret" {
                "stringData"
            } else {
                "data"
            })))
        };
        let all: Vec<_> = candidates.iter().map(values_of).collect();
        self.is_complete &= !all.is_empty() && all.iter().all(|values| !values.is_empty());
        for (name, value) in all.iter().flatten() {
            let is_known =
                all.iter().all(|other| other.get(name) == Some(value)) && !unknown::is_unknown(value);
            self.values.insert(name.clone(), if is_known { value.clone() } else { format!("${{{name}}}") });
        }
    }

    fn fill(&self, object: &mut Object<'_>) {
        let switch = |map| object.value.pointer(map)?.get("kustomize.toolkit.fluxcd.io/substitute")?.as_str();
        if [switch("/metadata/annotations"), switch("/metadata/labels")].contains(&Some("disabled")) {
            return;
        }
        unknown::each_text(&mut object.value, &mut Vec::new(), &mut |path, value| {
            let Some(text) = value.as_str().filter(|text| text.contains("${")) else { return };
            let (filled, is_whole) =
                (self.fill_text(text), text.starts_with("${") && text.find('}') == Some(text.len() - 1));
            // Flux fills in the text of the YAML, so a lone variable can become a number or a list.
            let typed = yaml::documents(&filled)
                .first()
                .filter(|_| is_whole)
                .and_then(|it| serde_json::to_value(it.parse().ok()??).ok());
            *value = typed.filter(|typed| !typed.is_string()).unwrap_or(Value::String(filled));
            object.origin.substituted.push(FieldPath(path.to_vec()));
        });
    }

    fn fill_text(&self, text: &str) -> String {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let value = part
                .split_once('}')
                .filter(|_| !filled.ends_with('$') && filled.len() < 1 << 20)
                .and_then(|(inside, rest)| {
                    let (name, default) = [":=", ":-", "="]
                        .iter()
                        .find_map(|it| inside.split_once(it))
                        .map_or((inside, None), |(name, it)| (name, Some(it)));
                    Some([
                        self.values.get(name).map(String::as_str).or(default.filter(|_| self.is_complete))?,
                        rest,
                    ])
                });
            filled.extend(value.unwrap_or(["${", part]));
        }
        filled
    }
}
