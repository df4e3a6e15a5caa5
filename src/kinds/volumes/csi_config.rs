//! ceph-csi's ConfigMap of the clusters that a `clusterID` stands for.

use serde::Deserialize;
use serde_json::Value;

use super::{ConfigMap, Parameters, given, sources::CLUSTER_LISTS};
use crate::{
    object::{Snapshot, Stored},
    policy::prelude::*,
};

pub const NAME: &str = "ceph-csi-config";
pub const KEY: &str = "config.json";

rules! {
    /// The ConfigMap `ceph-csi-config` does not tell the driver where a cluster is.
    ///
    /// Its `config.json` must be a JSON list, and each entry needs a `clusterID` of its own and `monitors`.
    /// Otherwise no volume is provisioned or mounted. An entry that volumes use also keeps its RADOS namespace
    /// and its subvolume group, since the driver looks them up there. Only `check` and `audit` report this.
    BROKEN = Warn "driver-config";
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cluster {
    #[serde(rename = "clusterID", alias = "clusterId", alias = "clusterid")]
    id: String,
    monitors: Option<Vec<String>>,
    rbd: Value,
    #[serde(rename = "cephFS")]
    cephfs: Value,
}

impl Cluster {
    /// Where its volumes are.
    fn place(&self) -> [&str; 2] {
        [(&self.rbd, "radosNamespace", ""), (&self.cephfs, "subvolumeGroup", "csi")].map(
            |(section, key, default)| {
                section.get(key).and_then(Value::as_str).filter(|it| !it.is_empty()).unwrap_or(default)
            },
        )
    }
}

fn clusters_in(data: &Parameters) -> Option<Vec<Cluster>> {
    serde_json::from_str::<Option<_>>(given(data, KEY)).ok().map(Option::unwrap_or_default)
}

pub fn data_of(config: &Stored) -> Parameters {
    config.field("data").unwrap_or_default()
}

/// `None` where no list is known, or one cannot be read. An operator fills in an empty one.
pub fn cluster_ids(objects: &Snapshot) -> Option<Vec<String>> {
    let lists: Option<Vec<_>> =
        objects.all(&CLUSTER_LISTS).iter().map(|it| clusters_in(&data_of(it))).collect();
    Some(Vec::from_iter(lists?.into_iter().flatten().map(|cluster| cluster.id))).filter(|ids| !ids.is_empty())
}

pub fn check(cx: &RuleContext<'_, ConfigMap>, findings: &mut Findings) {
    if cx.meta.name != NAME || !cx.spec.data.contains_key(KEY) {
        return;
    }
    let mut report =
        |problem: String, help| findings.add(&BROKEN, Path::new("data").key(KEY), fix(problem, help));
    let Some(clusters) = clusters_in(&cx.spec.data) else {
        return report(
            "is not a JSON list of clusters, so ceph-csi finds none".into(),
            "check its brackets, commas and quotes",
        );
    };
    for was in cx.old.and_then(|old| clusters_in(&old.spec.data)).into_iter().flatten().take(100) {
        let change = match clusters.iter().find(|it| it.id == was.id) {
            None => "goes",
            Some(is) if is.place() != was.place() => "leads to another namespace or group",
            Some(_) => continue,
        };
        report(
            format!("{} {change}, so the driver no longer finds its volumes", quote(&was.id)),
            "keep the entry while any exist, and add another",
        );
    }
    for (at, Cluster { id, monitors, .. }) in clusters.iter().enumerate().take(100) {
        if monitors.as_ref().is_none_or(Vec::is_empty) {
            report(format!("the cluster {} has no monitors", quote(id)), "list their addresses");
        } else if clusters.iter().take(at).any(|earlier| earlier.id == *id) {
            report(
                format!("ceph-csi reads only the first entry for {}", quote(id)),
                "give each its own clusterID",
            );
        }
    }
}
