//! A kustomization's transformers, in kustomize's order.

use std::path::Path;

use serde_json::{Value, json};

use super::{
    Build, Builder, HELM_CHART,
    fields::{self, FieldSpec, Role},
    patch::{self, Naming},
    target::{Target, is_cluster_scoped},
};
use crate::check::{
    read::prefilter,
    render::{
        origin::Certainty,
        tree::{Object, first_in, sources},
    },
};

/// A kustomization, and then what Flux or Argo CD adds to it.
struct Specs<'s, 'a>(&'s [&'s Object<'a>]);

impl<'a> Specs<'_, 'a> {
    fn list(&self, key: &str) -> Vec<Object<'a>> {
        self.0.iter().flat_map(|spec| spec.list(key)).collect()
    }

    /// The last one that is set.
    fn text(&self, keys: &[&str]) -> &str {
        let mut texts = self.0.iter().rev().flat_map(|spec| keys.iter().map(|key| spec.text_of(key)));
        texts.find(|text| !text.is_empty()).unwrap_or_default()
    }

    fn maps(&self, key: &str) -> impl Iterator<Item = Value> {
        self.0.iter().filter_map(move |spec| spec.field(key)).map(|map| map.value)
    }
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn transform(&mut self, specs: &[&Object<'a>], folder: &Path, build: &mut Build<'a>) {
        let specs = Specs(specs);
        for component in specs.list("components") {
            match self.kustomization_in(&folder.join(component.text(""))) {
                Some(file) => {
                    self.used.insert(&file.path);
                    self.add(file, None, build);
                }
                None => build.doubt(),
            }
        }
        let patches = [specs.list("patchesStrategicMerge"), specs.list("patches")].concat();
        // With a schema, the lists of custom kinds are merged by keys.
        if !patches.is_empty() && specs.maps("openapi").next().is_some() {
            build.doubt();
        }
        patches.iter().for_each(|entry| self.patch(entry, Naming::Usual, folder, build));
        set_namespace(specs.text(&["targetNamespace", "namespace"]), false, build);
        add_affixes(specs.text(&["namePrefix"]), specs.text(&["nameSuffix"]), build);
        self.add_metadata(&specs, build);
        for spec in &build.field_specs {
            if matches!(&spec.role, Role::Other(key) if is_written_by(key, &specs))
                && self.budget.spend(64 * build.objects.len())
            {
                build.objects.iter_mut().for_each(|object| spec.forget(object));
            }
        }
        specs
            .list("patchesJson6902")
            .iter()
            .for_each(|entry| self.patch(entry, Naming::Forgetful, folder, build));
        for image in specs.list("images") {
            if self.budget.spend(16 * build.objects.len() * (1 + build.field_specs.len())) {
                set_image(&image, build);
            }
        }
        for entry in specs.list("replacements") {
            let file = self.tree.get(&folder.join(entry.text_of("path"))).and_then(first_in);
            match file.unwrap_or(entry) {
                list if list.value.is_array() => list.items().iter().for_each(|it| self.replace(it, build)),
                one if one.field("targets").is_some() => self.replace(&one, build),
                _ => build.doubt(),
            }
        }
        specs.list("transformers").iter().for_each(|entry| self.run_plugins(entry, folder, build));
    }

    /// The documents of an entry that names a file, or holds them as text.
    fn documents(&mut self, entry: &Object<'a>, path: &str, folder: &Path) -> Vec<Object<'a>> {
        match self.tree.get(&folder.join(path)) {
            Some(file) => {
                self.used.insert(&file.path);
                let read = self.budget.spend(file.text.len()).then(|| sources(file).filter_map(Object::read));
                read.into_iter().flatten().collect()
            }
            None if entry.value.is_array() => vec![entry.clone()],
            None => entry.parsed().into_iter().filter(|it| !it.value.is_string()).collect(),
        }
    }

    fn patch(&mut self, entry: &Object<'a>, naming: Naming, folder: &Path, build: &mut Build<'a>) {
        let path = entry.value.as_str().unwrap_or(entry.text_of("path"));
        if let Some(file) = self.tree.get(&folder.join(path)).filter(|_| build.objects.is_empty())
            && !prefilter::has_keyword(&file.text)
        {
            self.used.insert(&file.path);
            return;
        }
        let written_target = entry.field("target");
        let target = written_target.as_ref().map(Target::of);
        let mut selected =
            build.objects.iter().filter(|it| target.as_ref().is_none_or(|target| target.selects(it)));
        let kind = written_target.as_ref().map_or("", |it| it.text_of("kind"));
        // Most patches that are handed to every application are for something else.
        let is_idle =
            target.is_some() && !kind.starts_with("Ceph") && !build.has_unseen && selected.next().is_none();
        if !self.budget.spend(256 + 16 * build.objects.len()) || (is_idle && path.is_empty()) {
            return;
        }
        let patches = self.documents(&entry.field("patch").unwrap_or_else(|| entry.clone()), path, folder);
        // It may be for one of a chart's objects, which are made only later.
        let is_of_chart = |kind: &str| kind.starts_with("Ceph") || kind == "StorageClass";
        let charts = build.objects.iter_mut().filter(|object| object.kind() == HELM_CHART);
        for chart in charts.filter(|_| patches.iter().map(Object::kind).chain([kind]).any(is_of_chart)) {
            chart.origin.certainty = chart.origin.certainty.min(Certainty::Doubtful);
            build.has_unseen = true;
        }
        if patches.is_empty() && !is_idle {
            build.doubt();
        }
        let may_rename = entry.value.pointer("/options/allowNameChange") == Some(&Value::Bool(true));
        let naming = if may_rename { Naming::MayRename } else { naming };
        for patch in &patches {
            let is_applied =
                patch::apply(&mut build.objects, patch, target.as_ref(), naming, &mut self.budget);
            // Its object may be out of our sight.
            if !is_applied && self.follows(patch.kind()) && (target.is_none() || build.has_unseen) {
                build.objects.extend(patch::by_itself(patch));
            }
        }
    }

    fn add_metadata(&mut self, specs: &Specs<'_, 'a>, build: &mut Build<'a>) {
        let labels = specs.list("labels");
        let pairs = labels.iter().filter_map(|it| it.field("pairs")).map(|it| it.value);
        let additions = (pairs.chain(specs.maps("commonLabels")).map(|it| json!({"labels": it})))
            .chain(specs.maps("commonAnnotations").map(|it| json!({"annotations": it})))
            .chain(specs.maps("commonMetadata"));
        for metadata in
            additions.filter(|it| it.as_object().is_some_and(|maps| maps.values().all(Value::is_object)))
        {
            if self.budget.spend(metadata.to_string().len() * build.objects.len()) {
                let addition = json!({"metadata": metadata});
                build.objects.iter_mut().for_each(|object| json_patch::merge(&mut object.value, &addition));
            }
        }
        labels.iter().for_each(|it| self.forget_listed(it.value.get("fields"), build));
    }

    fn forget_listed(&mut self, field_specs: Option<&Value>, build: &mut Build<'a>) {
        for spec in FieldSpec::listed(&Role::Image, field_specs) {
            if self.budget.spend(64 * build.objects.len()) {
                build.objects.iter_mut().for_each(|object| spec.forget(object));
            }
        }
    }

    /// The fields that a replacement writes are unknown.
    fn replace(&mut self, replacement: &Object<'a>, build: &mut Build<'a>) {
        for target in replacement.list("targets") {
            let Some(selected) = target.field("select").map(|it| Target::of(&it)) else { continue };
            let rejected = Vec::from_iter(target.list("reject").iter().map(Target::of));
            let listed = target.list("fieldPaths");
            let paths =
                listed.iter().map(|it| it.text("")).chain(listed.is_empty().then_some("metadata.name"));
            for path in paths
                .take_while(|_| self.budget.spend(256 + 64 * build.objects.len() * (1 + rejected.len())))
                .collect::<Vec<_>>()
            {
                let is_meant =
                    |it: &&mut Object<'_>| selected.selects(it) && !rejected.iter().any(|no| no.selects(it));
                for object in build.objects.iter_mut().filter(is_meant) {
                    // An index, a wildcard or a key in brackets ends the part that we follow.
                    let names = path.split('.').skip_while(|it| it.is_empty());
                    fields::forget(
                        object,
                        names.take_while(|it| it.starts_with(char::is_alphabetic) && !it.contains('\\')),
                    );
                }
            }
        }
    }

    /// Only kustomize's own are known.
    fn run_plugins(&mut self, entry: &Object<'a>, folder: &Path, build: &mut Build<'a>) {
        let plugins = self.documents(entry, entry.text(""), folder);
        if plugins.is_empty() {
            build.doubt();
        }
        for plugin in plugins {
            match plugin.kind() {
                _ if plugin.text("/apiVersion") != "builtin" => build.doubt(),
                "PatchTransformer" => self.patch(&plugin, Naming::Usual, folder, build),
                "ReplacementTransformer"
                    if plugin.list("replacements").iter().all(|it| it.field("path").is_none()) =>
                {
                    plugin.list("replacements").iter().for_each(|it| self.replace(it, build));
                }
                "NamespaceTransformer" if plugin.field("fieldSpecs").is_none() => {
                    let keeps_own = plugin.value.get("unsetOnly") == Some(&Value::Bool(true));
                    set_namespace(plugin.namespace(), keeps_own, build);
                }
                "LabelTransformer"
                | "AnnotationsTransformer"
                | "PrefixSuffixTransformer"
                | "PrefixTransformer"
                | "SuffixTransformer" => self.forget_listed(plugin.value.get("fieldSpecs"), build),
                _ => build.doubt(),
            }
        }
    }
}

/// Whether the transformer of this section of a configuration has anything to do.
fn is_written_by(section: &str, specs: &Specs<'_, '_>) -> bool {
    let keys: &[&str] = match section {
        "namespace" => &["namespace", "targetNamespace"],
        "commonLabels" | "labels" | "templateLabels" => &["commonLabels", "labels"],
        _ => &[section],
    };
    keys.iter().any(|key| specs.maps(key).next().is_some())
}

fn set_namespace(namespace: &str, keeps_own: bool, build: &mut Build<'_>) {
    for object in build.objects.iter_mut().filter(|_| !namespace.is_empty()) {
        let field = if object.kind() == "Namespace" { "name" } else { "namespace" };
        let is_set = !object.text(&format!("/metadata/{field}")).is_empty();
        if (field == "name" || !is_cluster_scoped(object)) && !(keeps_own && is_set) {
            object.remember_id();
            json_patch::merge(&mut object.value, &json!({"metadata": {field: namespace}}));
        }
    }
}

fn add_affixes(prefix: &str, suffix: &str, build: &mut Build<'_>) {
    let is_renamed = |it: &&mut Object<'_>| !it.name().is_empty() && it.kind() != "Namespace";
    for object in build.objects.iter_mut().filter(|_| (prefix, suffix) != ("", "")).filter(is_renamed) {
        for (prefix, suffix) in [(prefix, ""), ("", suffix)] {
            object.remember_id();
            let name = format!("{prefix}{}{suffix}", object.name());
            json_patch::merge(&mut object.value, &json!({"metadata": {"name": name}}));
        }
        object.origin.affixes = format!("{prefix}{}{suffix}", object.origin.affixes);
    }
}

/// Its name, and its tag or digest with the mark before it.
fn split_image(image: &str) -> (&str, &str) {
    let last = image.split('@').next().and_then(|it| it.rfind('/')).unwrap_or(0);
    let end = image.get(last..).and_then(|it| it.find([':', '@'])).map_or(image.len(), |at| last + at);
    image.split_at_checked(end).unwrap_or((image, ""))
}

fn set_image(entry: &Object<'_>, build: &mut Build<'_>) {
    let marked = |mark: &str, key| {
        Some(entry.text_of(key)).filter(|it| !it.is_empty()).map(|it| format!("{mark}{it}"))
    };
    let (name, new_name, version) = match entry.value.as_str() {
        // As Argo CD takes it: `old=new:tag`, or `name:tag`.
        Some(text) => {
            let (old, new) = text.split_once('=').unwrap_or((text, text));
            (split_image(old).0, split_image(new).0, split_image(new).1.to_owned())
        }
        None => {
            let version =
                String::from_iter([marked(":", "newTag"), marked("@", "digest")].into_iter().flatten());
            (entry.text_of("name"), entry.text_of("newName"), version)
        }
    };
    let mut edit = |image: &mut Value| {
        let Some((own, own_version)) = image.as_str().map(split_image).filter(|(own, _)| *own == name) else {
            return;
        };
        let parts = [(new_name, own), (&version, own_version)];
        *image = String::from_iter(parts.map(|(new, own)| if new.is_empty() { own } else { new })).into();
    };
    let built_in = ["containers", "initContainers"]
        .map(|list| FieldSpec::new(Role::Image, "", &format!("spec/template/spec/{list}/image")));
    for spec in built_in.iter().chain(&build.field_specs).filter(|spec| spec.role == Role::Image) {
        build.objects.iter_mut().for_each(|object| spec.edit(object, &mut edit));
    }
}
