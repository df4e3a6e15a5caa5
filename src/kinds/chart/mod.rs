//! Rook's cluster chart: the objects that its values become, and where each field came from.

#[cfg(test)]
mod against_helm;
mod defaults;
mod release;
pub mod values;

use std::collections::BTreeMap;

use serde_json::{json, value::RawValue};

pub use self::{
    defaults::ChartVersion,
    release::{Made, Release},
};
use super::rook::{block_pool, cluster, filesystem, store};
use crate::{
    object::{FieldPath, Path, Stored, decode, raw},
    policy::{DynPolicy, Facts, Finding, Findings},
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

/// What Helm would apply.
pub struct Rendering {
    cluster: Rendered,
    /// By the key of their list, and their name.
    listed: BTreeMap<(&'static str, String), Rendered>,
}

struct Rendered {
    policy: &'static dyn DynPolicy,
    object: Stored,
    /// The start of a field's path in the object, and what it is in the values. The first match counts.
    origins: Vec<(&'static str, FieldPath)>,
}

impl Rendering {
    pub fn of(values: &RawValue) -> Self {
        Self::by(ChartVersion::UNKNOWN, values)
    }

    fn by(version: ChartVersion, values: &RawValue) -> Self {
        let top = raw::fields(values).unwrap_or_default();
        let mut listed = BTreeMap::new();
        for List { key, policy, objects } in &LISTS {
            let default = (!top.contains_key(*key)).then(|| raw::of(&version.list(key)));
            let list = top.get(*key).copied().or(default.as_deref());
            for (index, entry) in list.and_then(raw::entries).into_iter().flatten().enumerate() {
                let Some(name) = text_at(entry, "name") else { continue };
                let origin = |field| FieldPath::from(Path::new(key).entry(index, "").field(field));
                for (suffix, spec) in *objects {
                    let (name, origins) = (
                        format!("{name}{suffix}"),
                        vec![("spec", origin(spec)), ("metadata.name", origin("name"))],
                    );
                    let object = object(&name, raw::get(entry, &Vec::from_iter(spec.split('.'))));
                    listed.insert((*key, name), Rendered { policy: *policy, object, origins });
                }
            }
        }
        Self { cluster: render_cluster(version, &top), listed }
    }

    /// `None` where it cannot be read.
    pub fn storage(&self) -> Option<cluster::Storage> {
        decode("", self.cluster.object.raw_at(&["spec", "storage"])?).ok()
    }

    pub fn is_external(&self) -> bool {
        self.cluster.object.value("spec.external.enable") == true
    }

    /// The list and the name of each pool, filesystem or store that Helm deletes on the way to `new`.
    pub fn dropped_in<'a>(&'a self, new: &'a Self) -> impl Iterator<Item = &'a (&'static str, String)> {
        self.listed.keys().filter(|key| !new.listed.contains_key(key))
    }

    /// Runs each object's own rules. A finding's field is its path in the values.
    pub fn validate(&self, old: Option<&Self>, facts: &Facts<'_>, findings: &mut Findings) {
        // The chart may be installed on another cluster, of which nothing is known.
        let facts = &Facts { now: facts.now, ..Facts::offline(facts.settings) };
        self.cluster.validate(old.map(|old| &old.cluster), facts, findings);
        for (key, rendered) in &self.listed {
            rendered.validate(old.and_then(|old| old.listed.get(key)), facts, findings);
        }
    }
}

impl Rendered {
    fn validate(&self, old: Option<&Self>, facts: &Facts<'_>, findings: &mut Findings) {
        let origins: Vec<_> =
            self.origins.iter().map(|(field, origin)| (FieldPath::from(*field), origin.clone())).collect();
        let name = crate::text::shorten(&self.object.meta.name, 253).into_owned();
        let relocate = move |finding: &mut Finding| {
            if let Some((field, origin)) =
                origins.iter().find(|(field, _)| finding.field.0.starts_with(&field.0))
            {
                finding.field.rebase(field.0.len(), origin);
            }
            finding.entries.insert(0, name.clone());
        };
        let (new, old) = (self.object.document(), old.map(|old| old.object.document()));
        findings.rewriting(relocate, |findings| self.policy.validate(&new, old.as_ref(), facts, findings));
    }
}

fn render_cluster(version: ChartVersion, top: &BTreeMap<String, &RawValue>) -> Rendered {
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
            origins.push((field, origin.into()));
        }
    }
    origins.push(("spec", CLUSTER_SPEC.into()));
    Rendered { policy: &cluster::CHART_POLICY, object: object("rook-ceph", Some(&spec)), origins }
}

fn text_at(parent: &RawValue, key: &str) -> Option<String> {
    decode("", raw::get(parent, &[key])?).ok().filter(|text: &String| !text.is_empty())
}

fn object(name: &str, spec: Option<&RawValue>) -> Stored {
    let metadata = raw::of(&json!({"name": name}));
    let fields = BTreeMap::from([("metadata", Some(&*metadata)), ("spec", spec)]);
    serde_json::from_str(raw::of(&fields).get()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::testing::{Fixture, assert_table};

    #[test]
    fn an_upgrade_from_the_defaults_is_judged_by_rooks_own_rules() {
        let store = |chunks| {
            let pools = json!({"erasureCoded": {"dataChunks": chunks, "codingChunks": 1}});
            let spec = json!({"gateway": {"port": 80}, "metadataPool": {"replicated": {"size": 3}}, "dataPool": pools, "preservePoolsOnDelete": true});
            json!({"cephObjectStores": [{"name": "ceph-objectstore", "spec": spec}]})
        };
        let cluster = |spec| json!({"cephClusterSpec": spec});
        let table = [
            (json!({}), ""),
            (store(2), ""),
            (
                store(4),
                "deny pool-chunks-immutable cephObjectStores[0].spec.dataPool.erasureCoded.dataChunks",
            ),
            (json!({"cephImage": {"tag": ":v20"}}), "deny image-format cephImage"),
            (json!({"monitoring": {"interval": "1d"}}), "deny rook-interval-format monitoring.interval"),
            (cluster(json!({"cephVersion": {"allowUnsupported": true}})), ""),
            (
                cluster(json!({"cephVersion": {"image": "ceph::v20"}})),
                "deny image-format cephClusterSpec.cephVersion.image",
            ),
            (
                cluster(json!({"cleanupPolicy": {"confirmation": "yes-really-destroy-data"}})),
                "warn cluster-cleanup-armed cephClusterSpec.cleanupPolicy.confirmation",
            ),
            (
                cluster(json!({"resources": {"osd": {"requests": {"memory": "8Gi"}}}})),
                "deny resources-limit-below-request cephClusterSpec.resources.osd",
            ),
            (cluster(json!({"resources": {"osd": {"requests": {"memory": "8Gi"}, "limits": null}}})), ""),
        ];
        let (fixture, defaults) = (Fixture::offline(), Rendering::of(RawValue::NULL));
        assert_table(table, |values: &Value, findings| {
            Rendering::of(&raw::of(values)).validate(Some(&defaults), &fixture.facts(), findings);
        });
    }
}
