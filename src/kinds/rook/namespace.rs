//! What an object of Rook's expects to find in its namespace.

use crate::{ceph::CLUSTERS, policy::prelude::*};

rules! {
    /// The namespace holds no CephCluster.
    ///
    /// Rook leaves the object alone until there is one. Create a cluster, or put the object in the cluster's
    /// namespace. Objects may be applied in any order, so this only warns.
    CLUSTER_MISSING = Warn "rook-cluster-missing" on Cluster, reads [&CLUSTERS];
}

pub fn has_cluster<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    has_cluster_in(&cx.meta.namespace, "metadata.namespace", cx, findings);
}

/// A file may leave its cluster's namespace open.
pub fn has_cluster_in<S>(namespace: &str, field: &str, cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let clusters = cx.facts.objects.known(&CLUSTERS);
    if clusters.is_some_and(|all| all.in_namespace(namespace).chain(all.in_namespace("")).next().is_none()) {
        let message = fix(
            format!("{} has no CephCluster, so Rook waits", quote(namespace)),
            "create one, or use its namespace",
        );
        findings.add(&CLUSTER_MISSING, field, message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        ceph::ZONES,
        testing::{Fixture, rook::*},
    };

    #[test]
    fn a_missing_cluster_warns_only_where_that_is_known() {
        let cluster_at = |key| Fixture::cluster().with(&CLUSTERS, [object(key, "")]);
        for subject in [BLOCK_POOL, FILESYSTEM, STORE] {
            subject.creates_in(&Fixture::cluster(), &[("", "")]);
            subject.creates_in(&cluster_at("rook/c"), &[("", "")]);
            subject
                .creates_in(&cluster_at("other/c"), &[("", "warn rook-cluster-missing metadata.namespace")]);
        }
    }

    #[test]
    fn a_zone_is_sought_in_the_stores_namespace() {
        let fixture = Fixture::cluster().with(&ZONES, [object("rook/east", ""), object("other/west", "")]);
        let missing = "warn store-zone-missing spec.zone.name";
        STORE.creates_in(&fixture, &[("", ""), ("zone: {name: east}", ""), ("zone: {name: west}", missing)]);
    }
}
