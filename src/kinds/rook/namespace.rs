//! What a pool, a filesystem or a store expects to find in its namespace.

use super::sources::{CLUSTERS, ZONES};
use crate::{
    object::Key,
    policy::{Findings, RuleContext, rules},
    text::{fix, quote},
};

rules! {
    /// The namespace holds no CephCluster.
    ///
    /// Rook leaves the object alone until there is one. Objects may be applied in any order, so
    /// this only warns.
    CLUSTER_MISSING = Warn "rook-cluster-missing" on Cluster, reads [&CLUSTERS];

    /// A store names a CephObjectZone that its namespace does not hold.
    ///
    /// Rook starts no gateway until the zone is there.
    ZONE_MISSING = Warn "store-zone-missing" on Cluster, reads [&ZONES];
}

pub fn has_cluster<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let (namespace, clusters) = (&cx.meta.namespace, cx.facts.objects.known(&CLUSTERS));
    if clusters.is_some_and(|clusters| clusters.in_namespace(namespace).next().is_none()) {
        let message = fix(
            format!("{} has no CephCluster, so Rook waits", quote(namespace)),
            "create one, or use its namespace",
        );
        findings.add(&CLUSTER_MISSING, "metadata.namespace", message);
    }
}

pub fn has_zone<S>(cx: &RuleContext<'_, S>, zone: &str, findings: &mut Findings) {
    let zones = cx.facts.objects.known(&ZONES);
    if !zone.is_empty() && zones.is_some_and(|zones| zones.get(&Key::new(&cx.meta.namespace, zone)).is_none())
    {
        let message =
            fix(format!("this namespace has no CephObjectZone {}, so Rook waits", quote(zone)), "create it");
        findings.add(&ZONE_MISSING, "spec.zone.name", message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{kinds::rook::tables::*, testing::Fixture};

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
