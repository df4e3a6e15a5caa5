//! A release's findings, for a caller that has its values and no files: those that `check` gives a HelmRelease.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock, OnceLock},
};

use serde_json::{Value, json, value::RawValue};

use super::{CLUSTER_SPEC, Made, Release, Rendered, Rendering, RookVersion, values};
use crate::{
    kinds::{
        rook::{self, cluster, fields},
        volumes,
    },
    object::{FieldPath, Objects, Snapshot, Stored, WatchSpec, decode, raw},
    policy::{DynPolicy, prelude::*},
};

/// As a tree, values take up to a hundred times their text. Of larger ones, only what holds data is judged.
const LARGEST_TREE: usize = 128 << 10;

static SOURCES: LazyLock<Vec<&WatchSpec>> =
    LazyLock::new(|| WatchSpec::distinct(policies().flat_map(|policy| policy.sources())));

fn policies() -> impl Iterator<Item = &'static dyn DynPolicy> {
    [&rook::FAMILY, &volumes::FAMILY].into_iter().flat_map(|family| family.policies).copied()
}

pub struct Installation {
    version: RookVersion,
    namespace: &'static str,
    values: Box<RawValue>,
    rendering: Rendering,
    /// The classes and the like, by kind and name.
    others: OnceLock<BTreeMap<(&'static str, String), Rendered>>,
    /// Its objects are all that is known of the cluster that it is installed on.
    known: OnceLock<Snapshot>,
}

impl Installation {
    pub fn of(version: RookVersion, namespace: &'static str, values: Box<RawValue>) -> Self {
        let rendering = Rendering::of(version, namespace, &values);
        Self { version, namespace, values, rendering, others: OnceLock::new(), known: OnceLock::new() }
    }

    /// `None` where it cannot be read.
    pub fn storage(&self) -> Option<cluster::Storage> {
        decode("", self.rendering.cluster.object.raw_at(&["spec", "storage"])?).ok()
    }

    pub fn is_external(&self) -> bool {
        self.rendering.cluster.object.value("spec.external.enable") == true
    }

    pub fn values(&self) -> &RawValue {
        &self.values
    }

    /// A finding's field is its path in the values.
    pub fn validate(&self, old: Option<&Self>, facts: &Facts<'_>, findings: &mut Findings) {
        let objects = self.known.get_or_init(|| self.snapshot(facts)).clone();
        let facts = &Facts { now: facts.now, objects, ..Facts::offline(facts.settings) };
        let without_root = |finding: &mut Finding| finding.field.rebase(1, &FieldPath::default());
        findings.rewriting(without_root, |findings| {
            self.with_release(|release| values::check(release, findings))
        });
        // A change of image may come with the chart's version, so `upgrade` judges it.
        let image = json!({"spec": {"cephVersion": {"image": self.rendering.cluster.object.value("spec.cephVersion.image")}}});
        let old_cluster = old.map(|old| old.rendering.cluster.object.merged(&image));
        self.judge(&self.rendering.cluster, old_cluster.as_ref(), facts, findings);
        for (key, rendered) in &self.rendering.listed {
            self.judge(
                rendered,
                old.and_then(|old| Some(&old.rendering.listed.get(key)?.object)),
                facts,
                findings,
            );
        }
        // The chart's own classes are sound.
        let others = (!self.is_cluster_alone()).then(|| self.others()).into_iter().flatten();
        for (key, rendered) in others.filter(|(_, it)| self.is_written(it)) {
            self.judge(rendered, old.and_then(|old| Some(&old.others().get(key)?.object)), facts, findings);
        }
    }

    fn with_release<T>(&self, read: impl FnOnce(&Release<'_>) -> T) -> T {
        let values = if self.is_large() { Value::Null } else { decode("", &self.values).unwrap_or_default() };
        read(&Release { version: self.version, namespace: self.namespace, values: &values })
    }

    fn is_large(&self) -> bool {
        self.values.get().len() > LARGEST_TREE
    }

    /// Most values set the cluster alone, and then no finding can rest on the chart's other objects.
    fn is_cluster_alone(&self) -> bool {
        let sets_more =
            raw::fields(&self.values).is_some_and(|top| top.keys().any(|key| key != CLUSTER_SPEC));
        self.is_large() || !(sets_more || self.values.get().contains("storageClassName"))
    }

    fn is_written(&self, rendered: &Rendered) -> bool {
        let key = rendered.origins.last().and_then(|(_, origin)| origin.leading_names().first().copied());
        key.is_some_and(|key| !self.is_large() && raw::get(&self.values, &[key]).is_some())
    }

    fn others(&self) -> &BTreeMap<(&'static str, String), Rendered> {
        let rendered = |Made { object, origins }| {
            let policy = policies()
                .find(|policy| object.get("kind").is_some_and(|it| it == policy.resource().kind))?;
            let object = Stored::of(&object)?;
            Some(((policy.resource().kind, object.meta.name.clone()), Rendered { policy, object, origins }))
        };
        self.others.get_or_init(|| {
            self.with_release(|release| release.others()).into_iter().filter_map(rendered).collect()
        })
    }

    fn snapshot(&self, facts: &Facts<'_>) -> Snapshot {
        let mut snapshot = Snapshot::default();
        if self.is_large() {
            return snapshot;
        }
        let operator = self.version.operator(self.namespace).as_ref().and_then(Stored::of);
        let mut all = vec![&self.rendering.cluster];
        if !self.is_cluster_alone() {
            all.extend(self.rendering.listed.values().chain(self.others().values()));
        }
        for source in SOURCES.iter() {
            let of_kind =
                all.iter().filter(|it| it.policy.resource() == source.resource).map(|it| &it.object);
            let candidates = of_kind.chain(operator.iter().filter(|_| source.resource.kind == "Deployment"));
            let selects = source.selector(facts.settings);
            let selected = candidates.filter(|object| selects(object));
            let objects = Objects::from_iter(selected.map(|object| Arc::new(source.trim(object.clone()))));
            if !objects.is_empty() {
                snapshot.learn(source, objects);
            }
        }
        snapshot
    }

    fn judge(&self, new: &Rendered, old: Option<&Stored>, facts: &Facts<'_>, findings: &mut Findings) {
        let (object, old) = (new.object.document(), old.map(Stored::document));
        let mut found = Findings::of(|found| new.policy.validate(&object, old.as_ref(), facts, found));
        if self.is_written(new) {
            let minor = self.version.is_known().then_some(self.version.0);
            fields::add_to(&mut found, new.policy.resource(), &new.object.value("spec"), minor);
        }
        let unsaid = super::secrets_left_out(&object);
        for mut finding in found.iter().filter(|it| !unsaid.contains(&it.field)).cloned() {
            if let Some((field, origin)) =
                new.origins.iter().find(|(field, _)| finding.field.0.starts_with(&field.0))
            {
                finding.field.rebase(field.0.len(), origin);
            }
            finding.entries.insert(0, crate::text::shorten(&new.object.meta.name, 253).into_owned());
            findings.push(finding);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, assert_table};

    #[test]
    fn an_upgrade_from_the_defaults_is_judged_by_rooks_own_rules() {
        let store = |chunks| {
            let pools = json!({"erasureCoded": {"dataChunks": chunks, "codingChunks": 1}});
            let spec = json!({"gateway": {"port": 80}, "metadataPool": {"replicated": {"size": 3}}, "dataPool": pools, "preservePoolsOnDelete": true});
            json!({"cephObjectStores": [{"name": "ceph-objectstore", "spec": spec, "storageClass": {}}]})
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
        let of = |values: &Value| Installation::of(RookVersion::UNKNOWN, "rook", raw::of(values));
        let (fixture, defaults) = (Fixture::offline(), of(&Value::Null));
        assert_table(table, |values: &Value, findings| {
            of(values).validate(Some(&defaults), &fixture.facts(), findings);
        });
    }
}
