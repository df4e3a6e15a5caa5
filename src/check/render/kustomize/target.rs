//! Which objects a patch or a replacement is for.

use regex::{Regex, RegexBuilder};

use crate::{check::render::tree::Object, syntax::selector::Selector};

pub struct Target {
    /// For the group, the version, the kind, the name and the namespace.
    patterns: [Pattern; 5],
    labels: String,
    annotations: String,
}

enum Pattern {
    Any,
    Exactly(String),
    Like(Regex),
}

impl Pattern {
    fn of(text: &str) -> Self {
        let compiled = || RegexBuilder::new(&format!("^(?:{text})$")).size_limit(1 << 16).build().ok();
        match text.contains(['*', '|', '[', '(', '+', '?', '^', '$', '\\', '{']).then(compiled).flatten() {
            Some(regex) => Self::Like(regex),
            None if text.is_empty() => Self::Any,
            None => Self::Exactly(text.to_owned()),
        }
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(wanted) => wanted == text,
            Self::Like(regex) => regex.is_match(text),
        }
    }
}

/// Its group and version.
pub fn api_of<'o>(object: &'o Object<'_>) -> (&'o str, &'o str) {
    object.text("/apiVersion").rsplit_once('/').unwrap_or(("", object.text("/apiVersion")))
}

/// As far as kustomize knows. It takes any custom kind to have a namespace.
pub fn is_cluster_scoped(object: &Object<'_>) -> bool {
    ["StorageClass", "PersistentVolume", "Node", "Namespace", "CSIDriver"].contains(&object.kind())
}

impl Target {
    pub fn of(target: &Object<'_>) -> Self {
        Self {
            patterns: ["group", "version", "kind", "name", "namespace"]
                .map(|key| Pattern::of(target.text_of(key))),
            labels: target.text_of("labelSelector").to_owned(),
            annotations: target.text_of("annotationSelector").to_owned(),
        }
    }

    /// An object answers to its first name and namespace as well as its current ones.
    pub fn selects(&self, object: &Object<'_>) -> bool {
        let ([group, version, kind, name, namespace], api) = (&self.patterns, api_of(object));
        let ids = || object.ids().next().into_iter().chain(object.ids().last());
        let is_in = |own: &str| {
            namespace.matches(if own.is_empty() && !is_cluster_scoped(object) { "default" } else { own })
        };
        let has = |selector: &str, map: &str| {
            let value_of = |name: &str| object.value.pointer(map)?.get(name)?.as_str();
            Selector::parse(selector).is_ok_and(|it| it.is_none_or(|it| it.matches(value_of)))
        };
        kind.matches(object.kind())
            && group.matches(api.0)
            && version.matches(api.1)
            && ids().any(|(own, _)| name.matches(own))
            && ids().any(|(_, own)| is_in(own))
            && has(&self.labels, "/metadata/labels")
            && has(&self.annotations, "/metadata/annotations")
    }
}
