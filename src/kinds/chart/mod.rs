//! Rook's cluster chart: the objects that its values become, and where each field came from.

#[cfg(test)]
mod against_helm;
pub mod companions;
mod defaults;
mod judge;
mod release;
pub mod upgrade;
pub mod values;

use std::collections::BTreeMap;

use serde_json::{json, value::RawValue};

pub use self::{
    judge::Installation,
    release::{Made, Release},
};
use super::rook::{block_pool, cluster, filesystem, store};
pub use crate::ceph::version::RookVersion;
use crate::{
    object::{Document, FieldPath, Path, Stored, decode, raw},
    policy::DynPolicy,
};

/// The chart ignores the CephCluster's settings anywhere but under this key.
pub const CLUSTER_SPEC: &str = "cephClusterSpec";
pub use defaults::DATA_DIR as DEFAULT_DATA_DIR;

/// A list in the values, of which each entry becomes objects that hold data.
struct List {
    key: &'static str,
    policy: &'static dyn DynPolicy,
    /// For each object, what follows the entry's name in its own, and where its spec is in the entry.
    objects: &'static [(&'static str, &'static str)],
}

static LISTS: [List; 4] = [
    List { key: "cephBlockPools", policy: &block_pool::POLICY, objects: &[("", "spec")] },
    List {
        key: "cephECBlockPools",
        policy: &block_pool::POLICY,
        objects: &[("", "spec.dataPool"), ("-metadata", "spec.metadataPool")],
    },
    List { key: "cephFileSystems", policy: &filesystem::POLICY, objects: &[("", "spec")] },
    List { key: "cephObjectStores", policy: &store::POLICY, objects: &[("", "spec")] },
];

/// The objects of a release that hold data.
struct Rendering {
    cluster: Rendered,
    /// By the key of their list, and their name.
    listed: BTreeMap<(&'static str, String), Rendered>,
}

struct Rendered {
    policy: &'static dyn DynPolicy,
    object: Stored,
    /// The start of a field's path in the object, and what it is in the values. The first match counts.
    origins: Vec<(FieldPath, FieldPath)>,
}

impl Rendering {
    fn of(version: RookVersion, namespace: &str, values: &RawValue) -> Self {
        let top = raw::fields(values).unwrap_or_default();
        let mut listed = BTreeMap::new();
        for List { key, policy, objects } in &LISTS {
            let default = (!top.contains_key(*key)).then(|| raw::of(&version.list(key)));
            let list = top.get(*key).copied().or(default.as_deref());
            for (index, entry) in list.and_then(raw::entries).into_iter().flatten().enumerate() {
                let Some(name) = text_at(entry, "name") else { continue };
                let origin = |field| FieldPath::from(Path::new(key).entry(index, "").field(field));
                let is_single = *key == "cephECBlockPools" && !version.pairs_coded_pools();
                for (suffix, spec) in if is_single { &[("", "spec")] } else { *objects } {
                    let (name, origins) = (
                        format!("{name}{suffix}"),
                        vec![("spec".into(), origin(spec)), ("metadata.name".into(), origin("name"))],
                    );
                    let object = object(namespace, &name, raw::get(entry, &Vec::from_iter(spec.split('.'))));
                    listed.insert((*key, name), Rendered { policy: *policy, object, origins });
                }
            }
        }
        Self { cluster: render_cluster(version, namespace, &top), listed }
    }
}

fn render_cluster(version: RookVersion, namespace: &str, top: &BTreeMap<String, &RawValue>) -> Rendered {
    let defaults = raw::of(&version.cluster_spec());
    let mut spec = top.get(CLUSTER_SPEC).map_or_else(|| defaults.clone(), |own| raw::overlay(&defaults, own));
    // Serde reads a list as a struct, but the API server refuses it like any other wrong type.
    for names in [&[][..], &["mon"], &["mgr"], &["storage"]] {
        if raw::get(&spec, names).and_then(raw::entries).is_some() {
            spec = raw::overlay(&spec, &raw::nested(names, RawValue::FALSE));
        }
    }
    let mut origins = Vec::new();

    let is_external = raw::get(&spec, &["external", "enable"]).is_some_and(|enable| enable.get() == "true");
    let own_image = top.get("cephImage").filter(|_| version.reads_ceph_image());
    let image = [("repository", "quay.io/ceph/ceph"), ("tag", version.ceph_tag())]
        .map(|(key, default)| own_image.and_then(|image| text_at(image, key)).unwrap_or(default.into()));
    let image = (!is_external).then(|| raw::of(&image.join(":")));
    let interval = top.get("monitoring").and_then(|monitoring| text_at(monitoring, "interval"));
    let nested = |parent: Option<&&RawValue>, key| raw::get(parent?, &[key]).map(RawValue::to_owned);
    for (field, origin, value) in [
        ("spec.cephVersion.image", "cephImage", image),
        (
            "spec.cephVersion.allowUnsupported",
            "cephImage.allowUnsupported",
            nested(own_image, "allowUnsupported"),
        ),
        ("spec.monitoring.enabled", "monitoring.enabled", nested(top.get("monitoring"), "enabled")),
        ("spec.monitoring.interval", "monitoring.interval", interval.map(|interval| raw::of(&interval))),
    ] {
        let names = Vec::from_iter(field.split('.').skip(1));
        if let Some(value) = value
            && raw::is_object(&spec)
            && raw::get(&spec, &names).is_none()
        {
            spec = raw::overlay(&raw::nested(&names, &value), &raw::without_nulls(&spec));
            origins.push((field.into(), origin.into()));
        }
    }
    origins.push(("spec".into(), CLUSTER_SPEC.into()));
    Rendered { policy: &cluster::CHART_POLICY, object: object(namespace, "rook-ceph", Some(&spec)), origins }
}

/// The fields of a class that names no Secret at all. `chart-incomplete` says that once.
pub fn secrets_left_out(class: &Document<'_>) -> Vec<FieldPath> {
    let names_one = class.raw("parameters").is_some_and(|parameters| parameters.get().contains("secret"));
    if names_one || !class.text("provisioner").ends_with("csi.ceph.com") {
        return Vec::new();
    }
    let key = |operation| {
        Path::new("parameters").key(&format!("csi.storage.k8s.io/{operation}-secret-name")).into()
    };
    ["provisioner", "node-stage", "controller-expand"].map(key).into()
}

fn text_at(parent: &RawValue, key: &str) -> Option<String> {
    decode("", raw::get(parent, &[key])?).ok().filter(|text: &String| !text.is_empty())
}

fn object(namespace: &str, name: &str, spec: Option<&RawValue>) -> Stored {
    let metadata = raw::of(&json!({"name": name, "namespace": namespace}));
    let fields = BTreeMap::from([("metadata", Some(&*metadata)), ("spec", spec)]);
    Stored::of(&fields).unwrap_or_default()
}
