//! The generators. A name gets no hash, since whatever refers to it would get the same.

use serde_json::{Value, json};

use super::{Build, Builder, HELM_CHART};
use crate::{
    check::render::{
        origin::Source,
        tree::{Object, first_in, sources},
    },
    kinds::chart::companions::Chart,
    object::Segment,
};

impl<'a> Builder<'_, 'a> {
    pub(super) fn generate(&mut self, kustomization: &Object<'a>, build: &mut Build<'a>) {
        for (key, kind, data) in
            [("configMapGenerator", "ConfigMap", "data"), ("secretGenerator", "Secret", "stringData")]
        {
            for generator in kustomization.list(key) {
                let made = self.holder(&generator, kind, data);
                let is_base =
                    |it: &&mut Object<'_>| it.kind() == kind && it.ids().any(|(name, _)| name == made.name());
                self.budget.spend(build.objects.len());
                match build.objects.iter_mut().find(is_base).filter(|_| generator.field("behavior").is_some())
                {
                    Some(base) => {
                        if generator.text_of("behavior") == "replace" {
                            json_patch::merge(&mut base.value, &json!({data: null}));
                        }
                        json_patch::merge(&mut base.value, &json!({data: made.value.get(data)}));
                        base.origin.cover_with(&made.origin);
                    }
                    None if self.budget.spend_on(&made) => build.objects.push(made),
                    None => {}
                }
            }
        }
        for mut chart in kustomization.list("helmCharts") {
            if Chart::named(chart.text("/name")).is_none() {
                build.has_unseen = true;
                continue;
            }
            let metadata =
                json!({"name": chart.text("/releaseName"), "namespace": chart.value.get("namespace")});
            let mut additions = json!({"kind": HELM_CHART, "metadata": metadata});
            if chart.value.get("version").is_none() {
                let home = Some(kustomization.text("/helmGlobals/chartHome")).filter(|it| !it.is_empty());
                let vendored = format!("{}/{}/Chart.yaml", home.unwrap_or("charts"), chart.text("/name"));
                let vendored = self.tree.beside(kustomization.origin.home, &vendored).and_then(first_in);
                json_patch::merge(
                    &mut additions,
                    &json!({"version": vendored.as_ref().map(|it| it.text("/version"))}),
                );
            }
            json_patch::merge(&mut chart.value, &additions);
            build.objects.push(chart);
        }
        for plugin in kustomization.list("generators") {
            build.has_unseen = true;
            self.unseen.push((kustomization.origin.home, plugin.text("").to_owned()));
        }
    }

    /// A ConfigMap or a Secret. It has no `apiVersion`, since it is only ever read for values and variables.
    fn holder(&mut self, generator: &Object<'a>, kind: &str, data: &str) -> Object<'a> {
        let metadata =
            json!({"name": generator.text_of("name"), "namespace": generator.value.get("namespace")});
        let mut made = Object { value: Value::Null, origin: generator.origin.clone() };
        json_patch::merge(&mut made.value, &json!({"kind": kind, "metadata": metadata, data: {}}));
        made.origin.sources.clear();
        let mut set = |key: &str, text: &str| json_patch::merge(&mut made.value, &json!({data: {key: text}}));
        for literal in generator.list("literals") {
            let (key, text) = literal.text("").split_once('=').unwrap_or_default();
            let unquoted = ['"', '\''].iter().find_map(|it| text.strip_prefix(*it)?.strip_suffix(*it));
            set(key, unquoted.unwrap_or(text));
        }
        let mut is_whole = generator.field("envs").or(generator.field("env")).is_none();
        for entry in generator.list("files") {
            let entry = entry.text("");
            let (key, path) =
                entry.split_once('=').unwrap_or((entry.rsplit('/').next().unwrap_or(entry), entry));
            let file = self.tree.beside(generator.origin.home, path);
            match file
                .and_then(|file| sources(file).next())
                .filter(|it| self.budget.spend(it.document.text.len()))
            {
                Some(source) => {
                    set(key, source.document.text);
                    let at = [data, key].map(|name| Segment::Name(name.into())).into();
                    made.origin.sources.push(Source { at, ..source });
                }
                None => is_whole = false,
            }
        }
        // Only files of YAML are read, so others may add any key.
        made.origin.unknown.extend((!is_whole).then(|| data.into()));
        made
    }
}
