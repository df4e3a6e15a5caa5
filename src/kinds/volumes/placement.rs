//! The cluster and the pools in which a class puts its volumes.

use super::{Class, PARAMETERS, Parameters, csi_config, given, sources::CLUSTER_LISTS};
use crate::{
    ceph::{
        BLOCK_POOLS, CLIENT_PROFILES, CLUSTERS, FILESYSTEMS, RADOS_NAMESPACES, SUBVOLUME_GROUPS,
        links::{self, A_FILESYSTEM, POOL},
        lookup,
        names::Provisioner,
    },
    object::Snapshot,
    policy::prelude::*,
};

rules! {
    /// The `clusterID` of a class or a volume matches no Ceph cluster.
    ///
    /// The driver cannot find the monitors. Under Rook, use the CephCluster's namespace, or the id of a RADOS
    /// namespace or a subvolume group. An id that looks like an fsid is not checked. Nor is that of a driver
    /// whose name has no prefix, such as `rbd.csi.ceph.com`, which is how ceph-csi runs without Rook. `check`
    /// and `audit` look for those in the ConfigMap `ceph-csi-config`.
    CLUSTER_UNKNOWN = Warn "class-cluster-unknown" on Cluster, reads [&CLUSTERS, &RADOS_NAMESPACES, &SUBVOLUME_GROUPS, &CLIENT_PROFILES, &CLUSTER_LISTS];

    /// An RBD class or volume has an erasure-coded pool as its `pool`.
    ///
    /// An image's header needs omap, which such a pool lacks, so no volume is ever made. Name that pool as
    /// `dataPool`, and a replicated one as `pool`, as Rook's guide to block storage says.
    POOL_CODED = Deny "class-pool-erasure-coded" on Cluster, reads [&CLUSTERS, &RADOS_NAMESPACES, &SUBVOLUME_GROUPS, &BLOCK_POOLS];

    /// A CephFS class names a pool that its filesystem does not have.
    ///
    /// Ceph cannot make a volume there. Use the pool's full name, or leave `pool` out. Rook calls a data pool
    /// `<filesystem>-<name>`, or `<filesystem>-data<position>` if it has no name.
    DATA_POOL = Warn "class-data-pool" on Cluster, reads [&CLUSTERS, &RADOS_NAMESPACES, &SUBVOLUME_GROUPS, &FILESYSTEMS];
}

/// The namespace of the cluster that `cluster_id` stands for, if Rook runs that cluster itself.
pub fn home<'a>(cluster_id: &str, objects: &'a Snapshot) -> Option<&'a str> {
    let namespace = lookup::namespace_of(cluster_id, objects)?;
    lookup::cluster_in(namespace, objects).filter(|cluster| !lookup::is_external(cluster)).map(|_| namespace)
}

pub fn cluster(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    if let Some(message) = unknown_cluster(&cx.spec.provisioner, cx.spec.get("clusterID"), cx.facts) {
        findings.add(&CLUSTER_UNKNOWN, PARAMETERS.key("clusterID"), message);
    }
}

pub fn unknown_cluster(driver: &str, id: &str, facts: &Facts<'_>) -> Option<Message> {
    let objects = &facts.objects;
    let own = Provisioner::of(driver).filter(|own| *own != Provisioner::Bucket)?;
    let listed = csi_config::cluster_ids(objects);
    if id.is_empty()
        || lookup::namespace_of(id, objects).is_some()
        || objects.all(&CLIENT_PROFILES).iter().any(|profile| profile.meta.name == id)
        || listed.iter().flatten().any(|known| known == id)
    {
        return None;
    }
    if let Some(listed) = listed {
        let advice = facts.advice(id, &Vec::from_iter(listed.iter().map(String::as_str)), "add it there");
        return Some(
            fix(format!("{} lists no cluster {}", csi_config::NAME, quote(id)), advice).given(listed),
        );
    }
    let namespaces: Vec<_> = objects.all(&CLUSTERS).iter().map(|cluster| &*cluster.meta.namespace).collect();
    let is_digest = id.len() >= 32 && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let may_be_known =
        own.bare_name() == driver || is_digest || namespaces.is_empty() || namespaces.contains(&"");
    let advice = || match facts.may_name() {
        true => format!("use its CephCluster's namespace: {}", list(namespaces.iter().map(|it| quote(it)))),
        false => "use its CephCluster's namespace".to_owned(),
    };
    (!may_be_known).then(|| {
        fix(format!("{} stands for no cluster of Rook's", quote(id)), advice())
            .given(namespaces.iter().copied())
    })
}

pub fn pools(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let (objects, pool, field) = (&cx.facts.objects, cx.spec.get("pool"), PARAMETERS.key("pool"));
    let Some(namespace) = home(cx.spec.get("clusterID"), objects).filter(|_| !pool.is_empty()) else {
        return;
    };
    match cx.spec.served_by() {
        Some(Provisioner::Rbd) => coded_pool(&cx.spec.parameters, PARAMETERS, objects, findings),
        Some(Provisioner::CephFs | Provisioner::Nfs) => {
            let name = cx.spec.get("fsName");
            let Some(filesystem) = lookup::find(&A_FILESYSTEM, namespace, name, objects) else { return };
            let prefix = links::DATA_POOL.key(&filesystem.meta.namespace, "");
            let own: Vec<_> =
                filesystem.index_keys.iter().filter_map(|key| key.strip_prefix(&prefix)).collect();
            if !own.is_empty() && !own.contains(&pool) {
                let problem = format!("the filesystem {} has no data pool {}", quote(name), quote(pool));
                findings.add(&DATA_POOL, field, fix(problem, cx.facts.advice(pool, &own, "leave it out")));
            }
        }
        _ => {}
    }
}

pub fn coded_pool(parameters: &Parameters, path: &Path<'_>, objects: &Snapshot, findings: &mut Findings) {
    let pool = given(parameters, "pool");
    let found =
        home(given(parameters, "clusterID"), objects).and_then(|it| lookup::find(&POOL, it, pool, objects));
    let is_set = |field| found.and_then(|it| it.value(field).as_u64()).is_some_and(|number| number > 0);
    if is_set("spec.erasureCoded.dataChunks") && !is_set("spec.replicated.size") {
        let problem = format!("{} is erasure coded, and cannot hold an image's header", quote(pool));
        findings.add(
            &POOL_CODED,
            path.key("pool"),
            fix(problem, "name it as dataPool, and a replicated pool here"),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, volumes::*};

    #[test]
    fn a_class_leads_to_a_cluster_and_a_pool_that_fits() {
        BLOCK.creates(
            &rook().with(&CLIENT_PROFILES, [yaml("metadata: {name: tenant}")]),
            &[
                ("parameters: {dataPool: coded}", ""),
                ("parameters: {pool: coded}", "deny class-pool-erasure-coded parameters.pool"),
                ("parameters: {pool: copy}", "warn link-target-missing parameters.pool"),
                ("parameters: {clusterID: main}", "warn class-cluster-unknown parameters.clusterID"),
                ("parameters: {clusterID: tenant, pool: other}", ""),
                ("parameters: {clusterID: 8a0f54c2-6e0b-4c55-9d3e-0c1b2a3d4e5f, pool: coded}", ""),
                ("provisioner: rbd.csi.ceph.com, parameters: {clusterID: main}", ""),
            ],
        );
        FILES.creates(
            &rook(),
            &[
                ("parameters: {pool: files-bulk}", ""),
                ("parameters: {pool: files-data0}", "warn class-data-pool parameters.pool"),
                ("parameters: {fsName: myfs}", "warn link-target-missing parameters.fsName"),
            ],
        );
        BUCKETS.creates(
            &rook(),
            &[(
                "parameters: {objectStoreName: other}",
                "warn link-target-missing parameters.objectStoreName",
            )],
        );
    }

    #[test]
    fn an_external_cluster_may_hold_anything() {
        let external = yaml("metadata: {namespace: rook, name: a}, spec: {external: {enable: true}}");
        let fixture = Fixture::cluster().with(&CLUSTERS, [external]).with(&BLOCK_POOLS, []);
        BLOCK.creates(
            &fixture,
            &[("parameters: {pool: any, csi.storage.k8s.io/provisioner-secret-name: own}", "")],
        );
    }
}
