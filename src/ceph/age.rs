//! Whether the data behind one of Rook's objects may be over a day old.
//!
//! No status says "empty", and a new object may name old data, as after a restore. So the evidence
//! is in the cluster's age and use as much as in the object's own.

use std::ops::Deref;

use serde_json::value::RawValue;

use super::{BLOCK_POOLS, CLUSTER, CLUSTERS, ClusterKey, FILESYSTEMS, STORES, users::Users};
use crate::{
    object::{Document, Object, Resource},
    policy::Facts,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Age {
    /// A trial, or a cluster that never came up.
    New,
    Old,
    /// Files do not say when they were applied.
    Unknown,
}

/// `phase` goes back and forth, and the rest stays once Ceph has answered.
pub fn came_up(cluster: &Object<impl Deref<Target = RawValue>>) -> bool {
    let reasons = cluster.texts("status.conditions[].reason");
    matches!(&*cluster.text("status.phase"), "Ready" | "Connected")
        || !cluster.text("status.ceph.fsid").is_empty()
        || reasons.iter().any(|(_, reason)| ["ClusterCreated", "ClusterConnected"].contains(&&**reason))
}

impl Age {
    pub fn of(resource: &Resource, object: &Document<'_>, facts: &Facts<'_>) -> Self {
        let (namespace, objects) = (&object.meta.namespace, &facts.objects);
        let mut stored = objects.all(&CLUSTERS).in_namespace(namespace);
        let stored = stored.find(|cluster| resource != &CLUSTER || cluster.meta.name == object.meta.name);
        let neighbour = stored.map(|cluster| cluster.document());
        let Some(cluster) = (resource == &CLUSTER).then_some(object).or(neighbour.as_ref()) else {
            // Without a cluster, Rook does nothing in Ceph.
            let is_absent = facts.connected && objects.known(&CLUSTERS).is_some();
            return if is_absent { Self::New } else { Self::Unknown };
        };
        let has_run = came_up(cluster)
            || stored.is_some_and(|it| it.index_keys.contains(&ClusterKey::CameUp.to_string()));
        if has_run && facts.is_established(&cluster.meta) {
            return Self::Old;
        }
        let users = Users::of(&CLUSTER, cluster, objects);
        let holders =
            [&BLOCK_POOLS, &FILESYSTEMS, &STORES].map(|source| objects.all(source).in_namespace(namespace));
        let mut built =
            holders.into_iter().flatten().filter(|it| it.raw_at(&["status", "observedGeneration"]).is_some());
        let is_old = (facts.is_established(&cluster.meta) && users.has_workloads())
            || users.oldest_workloads().any(|user| facts.is_established(user))
            || built.any(|holder| facts.is_established(&holder.meta));
        match cluster.meta.created() {
            _ if is_old => Self::Old,
            Some(_) => Self::New,
            None => Self::Unknown,
        }
    }
}
