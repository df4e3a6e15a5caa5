//! Whether a pool fits the cluster that is to hold it.

use std::collections::HashSet;

use serde::Deserialize;

use super::{Pool, PoolContext, STRETCH_SIZE, Scheme};
use crate::{
    ceph::{BLOCK_POOLS, CLUSTERS, FILESYSTEMS, NODES, STORES, ZONES, lookup, version::ceph_release},
    kinds::rook::{
        cluster::{self, hosts},
        loss::stake::AtStake,
    },
    object::{Objects, Snapshot, Stored, WatchSpec},
    policy::prelude::*,
};

rules! {
    /// A pool of a stretch cluster is not replicated with size 4.
    ///
    /// Rook rejects any other size, and erasure coding, since each of the two data zones keeps two copies.
    STRETCH = Deny "pool-stretch-size" on Cluster, reads [&CLUSTERS];

    /// A pool needs more hosts, racks or zones than will have OSDs.
    ///
    /// Each copy or chunk goes to a failure domain of its own, so the pool stays undersized or inactive. Add
    /// hosts, or use a smaller `failureDomain`. A host counts if the CephCluster selects a disk on it and
    /// lets OSDs run there.
    TOO_FEW_HOSTS = Warn "pool-too-few-hosts" on Cluster, reads [&CLUSTERS, &NODES];

    /// A pool has no device class, while another pool in its namespace has one.
    ///
    /// Their CRUSH roots then overlap, and Ceph's autoscaler stops adjusting their placement groups. Give
    /// every pool a `deviceClass`.
    DEVICE_CLASS = Warn "pool-device-class-mixed" on Cluster, reads POOL_HOLDERS;

    /// A pool asks for a device class that no OSD has.
    ///
    /// Ceph makes no CRUSH rule for it, so there is no pool. The classes are read from the CephCluster's status. One
    /// that its `storage` or a Node's label is about to give is not reported.
    CLASS_ABSENT = Warn "pool-device-class-absent" on Cluster, reads [&CLUSTERS, &NODES];
}

pub static POOL_HOLDERS: [&WatchSpec; 4] = [&BLOCK_POOLS, &FILESYSTEMS, &STORES, &ZONES];
/// Of each kind. A sound namespace has far fewer.
const MOST_COMPARED: usize = 50;

/// What is known of the CephCluster in a pool's namespace.
#[derive(Default)]
pub struct ClusterInfo<'a> {
    spec: cluster::Spec,
    pub(super) may_default_to_isa: bool,
    /// Absent where the cluster's OSDs run elsewhere.
    nodes: Option<&'a Objects>,
    stored: Option<&'a Stored>,
    /// Another object with a pool that has a device class.
    classed: Option<String>,
    /// What an edit that gives up redundancy gets. It is worked out only for such an edit.
    pub(super) severity_of_loss: Option<Box<dyn Fn() -> Severity + 'a>>,
}

impl<'a> ClusterInfo<'a> {
    pub fn of<S>(cx: &RuleContext<'a, S>) -> Self {
        let (resource, stored, facts) = (cx.resource, cx.old.map_or(cx.object, |old| old.object), cx.facts);
        let (objects, namespace) = (&cx.facts.objects, &cx.meta.namespace);
        let stored_cluster = lookup::cluster_in(namespace, objects);
        let cluster = stored_cluster.and_then(|cluster| cluster.spec::<cluster::Spec>().ok());
        let mut others = holders(namespace, objects)
            .filter(|(kind, it)| *kind != cx.resource.kind || it.meta.name != cx.meta.name);
        let classed =
            others.find(|(_, holder)| pools_of(holder).iter().any(|pool| !pool.device_class.is_empty()));
        Self {
            may_default_to_isa: cluster
                .as_ref()
                .and_then(|spec| ceph_release(&spec.ceph_version.image))
                .is_some_and(|ceph| ceph.major >= 20),
            nodes: objects
                .known(&NODES)
                .filter(|_| cluster.as_ref().is_some_and(|spec| !spec.external.enable)),
            spec: cluster.unwrap_or_default(),
            stored: stored_cluster,
            severity_of_loss: Some(Box::new(move || AtStake::of(resource, stored, facts).severity())),
            classed: classed.map(|(kind, holder)| cx.facts.name(kind, &holder.meta)),
        }
    }
}

fn holders<'a>(
    namespace: &'a str,
    objects: &'a Snapshot,
) -> impl Iterator<Item = (&'static str, &'a Stored)> {
    POOL_HOLDERS.into_iter().flat_map(move |source| {
        objects
            .all(source)
            .in_namespace(namespace)
            .take(MOST_COMPARED)
            .map(|holder| (source.resource.kind, &**holder))
    })
}

/// Whichever kind `holder` is.
fn pools_of(holder: &Stored) -> Vec<Pool> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Nested {
        metadata_pool: Pool,
        data_pool: Pool,
        data_pools: Vec<Pool>,
    }
    let Nested { metadata_pool, data_pool, data_pools } = holder.spec().unwrap_or_default();
    let all = [holder.spec().unwrap_or_default(), metadata_pool, data_pool].into_iter().chain(data_pools);
    all.filter(|pool| pool.scheme() != Scheme::Neither).collect()
}

/// For a CephCluster: the pools for which an edit leaves too few hosts.
pub fn room_after_edit(cx: &RuleContext<'_, cluster::Spec>, findings: &mut Findings) {
    let objects = &cx.facts.objects;
    let Some((old, nodes)) =
        cx.old.filter(|old| old.object != cx.object && !cx.spec.external.enable).zip(objects.known(&NODES))
    else {
        return;
    };
    let pools = holders(&cx.meta.namespace, objects)
        .flat_map(|(kind, holder)| pools_of(holder).into_iter().map(move |pool| (kind, holder, pool)));
    let mut judged = HashSet::new();
    for (kind, holder, pool) in pools {
        let Some((_, needed)) =
            spread(&pool).filter(|(_, needed)| judged.insert((pool.domain().to_owned(), *needed)))
        else {
            continue;
        };
        let fewer = |spec| hosts::fewer_domains(spec, pool.domain(), needed, nodes);
        if let Some(present) = fewer(cx.spec).filter(|_| fewer(&old.spec).is_none()) {
            let problem = format!(
                "leaves {present} of the {} that {} needs",
                count(needed, pool.domain()),
                cx.facts.names(kind, [&holder.meta])
            );
            return findings.add(&TOO_FEW_HOSTS, "spec.storage", fix(problem, "keep enough hosts"));
        }
    }
}

/// The field that says over how many failure domains a pool is spread, and that number.
fn spread(pool: &Pool) -> Option<(&'static str, u64)> {
    let (copies, coding) = (&pool.replicated, &pool.erasure_coded);
    match pool.scheme() {
        Scheme::Replicated => {
            Some(("replicated.size", copies.size / copies.replicas_per_failure_domain.max(1)))
        }
        Scheme::ErasureCoded if coding.crush_num_failure_domains == 0 => {
            Some(("erasureCoded", coding.data_chunks.saturating_add(coding.coding_chunks)))
        }
        _ => None,
    }
}

pub(super) fn check(context: &PoolContext<'_>, findings: &mut Findings) {
    stretch(context, findings);
    enough_hosts(context, findings);
    device_class(context, findings);
    absent_class(context, findings);
}

fn absent_class(context: &PoolContext<'_>, findings: &mut Findings) {
    let (pool, Some(cluster)) = (context.pool, context.cluster.stored.filter(|_| context.built)) else {
        return;
    };
    let hybrid = pool.replicated.hybrid_storage.iter().flat_map(|it| {
        [
            ("replicated.hybridStorage.primaryDeviceClass", &it.primary_device_class),
            ("replicated.hybridStorage.secondaryDeviceClass", &it.secondary_device_class),
        ]
    });
    for (field, class) in
        [("deviceClass", &pool.device_class)].into_iter().chain(hybrid).filter(|(_, class)| !class.is_empty())
    {
        let present = Vec::from_iter(
            cluster.texts("status.storage.deviceClasses[].name").into_iter().map(|(_, name)| name),
        );
        let is_coming = || {
            let mut nodes = context.cluster.nodes.into_iter().flat_map(Objects::iter);
            cluster.raw_at(&["spec", "storage"]).is_some_and(|it| it.get().contains(&format!("{class:?}")))
                || nodes.any(|node| node.meta.label("osd.rook.io/device-class") == Some(class))
        };
        if !present.is_empty() && !present.contains(class) && !is_coming() {
            let help = format!("use {}, or add such OSDs first", list(present.iter().map(|it| quote(it))));
            context.report(
                findings,
                &CLASS_ABSENT,
                field,
                fix(format!("no OSD has the class {}", quote(class)), help),
            );
        }
    }
}

fn stretch(context: &PoolContext<'_>, findings: &mut Findings) {
    if !context.cluster.spec.mon.is_stretch() {
        return;
    }
    let size = context.pool.replicated.size;
    let (field, rejected) = match context.pool.scheme() {
        Scheme::ErasureCoded => ("erasureCoded", "erasure coding".to_owned()),
        Scheme::Replicated if size != STRETCH_SIZE => ("replicated.size", format!("size {size}")),
        _ => return,
    };
    let message = fix(
        format!("Rook rejects {rejected} in a stretch cluster"),
        format!("use replicated.size {STRETCH_SIZE}"),
    );
    context.report(findings, &STRETCH, field, message);
}

fn enough_hosts(context: &PoolContext<'_>, findings: &mut Findings) {
    let (cluster, domain) = (context.cluster, context.pool.domain());
    // Rook gives a stretch cluster's pools a rule of its own.
    let nodes = cluster.nodes.filter(|_| context.built && !cluster.spec.mon.is_stretch());
    if let Some((nodes, (field, needed))) = nodes.zip(spread(context.pool))
        && let Some(present) = hosts::fewer_domains(&cluster.spec, domain, needed, nodes)
    {
        let message = fix(
            format!("the pool needs {}, and stays degraded with OSDs on {present}", count(needed, domain)),
            "add some, or use a smaller failureDomain",
        );
        context.report(findings, &TOO_FEW_HOSTS, field, message);
    }
}

fn device_class(context: &PoolContext<'_>, findings: &mut Findings) {
    let pool = context.pool;
    let has_none = pool.device_class.is_empty()
        && pool.crush_root.is_empty()
        && pool.replicated.hybrid_storage.is_none();
    if let Some(other) = context.cluster.classed.as_ref().filter(|_| context.built && has_none) {
        let message = fix(
            format!("is unset while {other} has one, which stops the autoscaler"),
            "give every pool a class",
        );
        context.report(findings, &DEVICE_CLASS, "deviceClass", message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, rook::*};

    const EVERY_DISK: &str = "storage: {useAllNodes: true, useAllDevices: true}";

    fn in_cluster(spec: &str) -> Fixture {
        Fixture::cluster().with(&CLUSTERS, [object("rook/c", spec)])
    }

    #[test]
    fn a_stretch_cluster_takes_four_copies() {
        let fixture = in_cluster("mon: {stretchCluster: {zones: [{name: a}]}}");
        let four = "replicated: {size: 4}";
        BLOCK_POOL.creates_in(&fixture, &[(four, ""), ("", "deny pool-stretch-size spec.replicated.size")]);
        CODED_POOL.creates_in(&fixture, &[("", "deny pool-stretch-size spec.erasureCoded")]);
        assert_eq!(fixture.update(BLOCK_POOL.policy, CODED_POOL.with(""), BLOCK_POOL.with(four)), "");
        BLOCK_POOL.creates_in(&in_cluster("mon: {stretchCluster: {}}"), &[("", "")]);
    }

    #[test]
    fn each_copy_or_chunk_needs_a_host() {
        let fixture = in_cluster(EVERY_DISK).with(&NODES, nodes(3));
        BLOCK_POOL.creates_in(
            &fixture,
            &[
                ("", ""),
                ("replicated: {size: 4}", "warn pool-too-few-hosts spec.replicated.size"),
                ("replicated: {size: 4}, failureDomain: osd", ""),
                ("failureDomain: host, replicated: {size: 6, replicasPerFailureDomain: 2, subFailureDomain: osd}", ""),
            ],
        );
        CODED_POOL.creates_in(
            &fixture,
            &[
                ("", ""),
                ("erasureCoded: {codingChunks: 2}", "warn pool-too-few-hosts spec.erasureCoded"),
                ("erasureCoded: {codingChunks: 2, crushNumFailureDomains: 2}", ""),
            ],
        );
        BLOCK_POOL.creates_in(&in_cluster("external: {enable: true}").with(&NODES, nodes(1)), &[("", "")]);
    }

    #[test]
    fn only_the_hosts_that_will_have_osds_count() {
        let listed =
            |names: &str| format!("storage: {{useAllNodes: false, deviceFilter: ^vd, nodes: [{names}]}}");
        let (three, two) =
            (listed("{name: host0}, {name: host1}, {name: host2}"), listed("{name: host0}, {name: host1}"));
        let short = "warn pool-too-few-hosts spec.replicated.size";
        let sets = |count| format!("storage: {{storageClassDeviceSets: [{{count: {count}}}]}}");
        for (cluster, pool, expected) in [
            (&*three, "", ""),
            (&two, "", short),
            (&sets(3), "", ""),
            (&sets(2), "", short),
            (EVERY_DISK, "failureDomain: zone", short),
        ] {
            BLOCK_POOL.creates_in(&in_cluster(cluster).with(&NODES, nodes(6)), &[(pool, expected)]);
        }
        let fixture = Fixture::cluster().with(&NODES, nodes(6)).with(&BLOCK_POOLS, [BLOCK_POOL.with("")]);
        assert_eq!(
            fixture.update(CLUSTER.policy, CLUSTER.with(&three), CLUSTER.with(&two)),
            "warn storage-dropped spec.storage.nodes\nwarn pool-too-few-hosts spec.storage"
        );
    }

    #[test]
    fn pools_share_neither_a_name_nor_a_root() {
        let fixture = Fixture::cluster()
            .with(&BLOCK_POOLS, [object("rook/b", "name: .mgr, deviceClass: ssd, replicated: {size: 3}")]);
        BLOCK_POOL.creates_in(
            &fixture,
            &[
                ("deviceClass: hdd", ""),
                ("", "warn pool-device-class-mixed spec.deviceClass"),
                ("deviceClass: hdd, name: .mgr", "warn pool-name-taken spec.name"),
            ],
        );
    }
}
