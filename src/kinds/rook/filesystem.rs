//! CephFilesystem: its name, its pools and its metadata servers.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ResourceRequirements;
use serde::Deserialize;

use super::{
    collisions,
    interval::StatusCheck,
    namespace, pause, pitfalls,
    pool::{self, ClusterInfo, Pool, PoolContext, Role},
    references, repeats,
    scheduling::{self, NO_ROOM, Reach},
};
use crate::{
    ceph::{FILESYSTEM, NODES, names},
    kinds::pod::{
        placement::Placement,
        resources::{check_memory, shortfalls},
    },
    policy::prelude::*,
};

pub type RuleContext<'a> = crate::policy::RuleContext<'a, Spec>;

pub static POLICY: Policy<Spec> = Policy {
    rules: &[
        pause::RULES,
        RULES,
        pitfalls::RULES,
        references::RULES,
        collisions::RULES,
        pool::layout::RULES,
        pool::settings::RULES,
        pool::changes::RULES,
        pool::capacity::RULES,
        scheduling::RULES,
        namespace::RULES,
    ],
    checks: CHECKS,
    calls: super::CLOSED,
    ..super::guarded(&FILESYSTEM)
};

const CHECKS: &[Check<Spec>] = &[
    name,
    data_pools,
    each_pool,
    abandoned_pools,
    preservation,
    servers,
    room_for_servers,
    namespace::has_cluster,
    pause::check,
    pitfalls::check,
    references::check,
    collisions::of_filesystem,
];

/// What a volume's name, `rook-ceph-mds-<name>-a-keyring`, leaves of a label's 63 characters.
const LONGEST_NAME: usize = 39;
const METADATA_POOL: Path<'_> = Path::new("spec.metadataPool");
const DATA_POOLS: Path<'_> = Path::new("spec.dataPools");

rules! {
    /// A filesystem's name is too long, has a dot or begins with a digit.
    ///
    /// No metadata server can run under it. The name becomes part of a pod volume's name, which leaves it 39
    /// characters and allows no dot. Ceph's metadata server exits if the name begins with a digit.
    NAME = Deny "filesystem-name";

    /// A filesystem has no data pools.
    ///
    /// Rook then creates nothing in Ceph, and only runs metadata servers. Add a data pool, unless the
    /// filesystem already exists in Ceph.
    NO_DATA_POOLS = Warn "filesystem-no-data-pools";

    /// A filesystem's first data pool is erasure coded.
    ///
    /// Ceph refuses to create such a filesystem, though Rook adopts one that was forced by hand. List a
    /// named, replicated pool first.
    FIRST_POOL = Warn "filesystem-first-pool-erasure-coded";

    /// Two data pools have the same name.
    ///
    /// Rook rejects the spec. Rename one.
    POOL_NAME_REPEATED = Deny "filesystem-pool-name-repeated";

    /// A pool of the filesystem is removed or renamed.
    ///
    /// The old pool stays in Ceph with its data, unmanaged, and a new name makes an empty pool. Keep the
    /// entry and its name. A rename can be indirect: an unnamed data pool is named after its position in the
    /// list, and switching `preservePoolNames` renames every named pool.
    POOL_ABANDONED = Warn "filesystem-pool-abandoned";

    /// A filesystem sets `preservePoolsOnDelete` without `preserveFilesystemOnDelete`.
    ///
    /// Deleting the object still removes the filesystem from Ceph. Only `preserveFilesystemOnDelete` keeps
    /// it.
    NOT_PRESERVED = Warn "filesystem-not-preserved";
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    metadata_pool: Pool,
    data_pools: Vec<Pool>,
    preserve_pool_names: bool,
    preserve_pools_on_delete: bool,
    preserve_filesystem_on_delete: bool,
    metadata_server: MetadataServer,
    status_check: StatusCheck,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MetadataServer {
    active_count: u32,
    placement: Placement,
    resources: ResourceRequirements,
}

/// A pool that Rook builds for a filesystem.
struct Member<'a> {
    name_in_ceph: String,
    pool: &'a Pool,
    /// Among the data pools.
    position: Option<usize>,
}

impl Spec {
    fn members<'a>(&'a self, filesystem: &'a str) -> impl Iterator<Item = Member<'a>> {
        let metadata = (!self.data_pools.is_empty()).then_some((None, &self.metadata_pool));
        let data = self.data_pools.iter().enumerate().map(|(position, pool)| (Some(position), pool));
        metadata.into_iter().chain(data).map(move |(position, pool)| {
            let name_in_ceph =
                names::filesystem_pool(filesystem, &pool.name, position, self.preserve_pool_names);
            Member { name_in_ceph, pool, position }
        })
    }

    /// A name that several pools share stands for none of them.
    fn pools_by_name<'a>(&'a self, filesystem: &'a str) -> BTreeMap<String, Option<&'a Pool>> {
        let mut pools = BTreeMap::new();
        for member in self.members(filesystem) {
            pools.entry(member.name_in_ceph).and_modify(|pool| *pool = None).or_insert(Some(member.pool));
        }
        pools
    }
}

fn name(cx: &RuleContext<'_>, findings: &mut Findings) {
    let name = &cx.meta.name;
    let (problem, advice) = if name.len() > LONGEST_NAME {
        ("is too long", "use at most 39 characters")
    } else if name.contains('.') {
        ("has a dot", "use hyphens")
    } else if name.starts_with(|c: char| c.is_ascii_digit()) {
        ("begins with a digit", "begin with a letter")
    } else {
        return;
    };
    let message = fix(format!("{} {problem}, so no metadata server can run", quote(name)), advice);
    findings.add(&NAME, "metadata.name", message);
}

fn data_pools(cx: &RuleContext<'_>, findings: &mut Findings) {
    let pools = &cx.spec.data_pools;
    match pools.first() {
        None => {
            let message = fix(
                "Rook creates no filesystem without data pools",
                "add one, unless it already exists in Ceph",
            );
            findings.add(&NO_DATA_POOLS, DATA_POOLS, message);
        }
        Some(first) if first.is_erasure_coded() => {
            let message = fix(
                "Ceph refuses a new filesystem on this pool",
                "list a replicated pool with a name before it",
            );
            findings.add(&FIRST_POOL, DATA_POOLS.entry(0, "").field("erasureCoded"), message);
        }
        Some(_) => {}
    }
    let names = pools.iter().map(|pool| pool.name.as_str());
    for (path, name) in repeats(&DATA_POOLS, names).filter(|(_, name)| !name.is_empty()) {
        let message = fix(format!("Rook rejects two pools named {}", quote(name)), "rename one");
        findings.add(&POOL_NAME_REPEATED, path.field("name"), message);
    }
}

fn each_pool(cx: &RuleContext<'_>, findings: &mut Findings) {
    if cx.spec.data_pools.is_empty() {
        // Rook skips this pool, but still has to decode it.
        return cx.spec.metadata_pool.status_check.check(METADATA_POOL, findings);
    }
    let cluster = &ClusterInfo::of(cx);
    let mut former = cx.old.map(|old| old.spec.pools_by_name(&cx.meta.name)).unwrap_or_default();
    for Member { name_in_ceph, pool, position } in cx.spec.members(&cx.meta.name) {
        let (path, role) = position
            .map_or((METADATA_POOL, Role::Metadata), |at| (DATA_POOLS.entry(at, &name_in_ceph), Role::Data));
        PoolContext { pool, path, role, built: true, cluster }
            .check(former.remove(&name_in_ceph).flatten(), findings);
    }
}

fn abandoned_pools(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(old) = cx.old else { return };
    let kept = cx.spec.pools_by_name(&cx.meta.name);
    for gone in old.spec.members(&cx.meta.name).filter(|member| !kept.contains_key(&member.name_in_ceph)) {
        let message = fix(
            format!("pool {} stays in Ceph with its data, unmanaged", quote(&gone.name_in_ceph)),
            "keep its entry and its name",
        );
        findings.add(
            &POOL_ABANDONED,
            gone.position.map_or(METADATA_POOL.field("name"), |_| DATA_POOLS),
            message,
        );
    }
}

fn preservation(cx: &RuleContext<'_>, findings: &mut Findings) {
    if cx.spec.preserve_pools_on_delete && !cx.spec.preserve_filesystem_on_delete {
        let message = fix("a deletion still removes the filesystem", "set preserveFilesystemOnDelete");
        findings.add(&NOT_PRESERVED, "spec.preservePoolsOnDelete", message);
    }
}

fn servers(cx: &RuleContext<'_>, findings: &mut Findings) {
    for shortfall in shortfalls(&cx.spec.metadata_server.resources) {
        shortfall.report(Severity::Deny, Path::new("spec.metadataServer.resources"), findings);
    }
    check_memory(&cx.spec.metadata_server.resources, Path::new("spec.metadataServer.resources"), findings);
    crate::kinds::pod::placement::advise(
        &cx.spec.metadata_server.placement,
        Path::new("spec.metadataServer.placement"),
        findings,
    );
    cx.spec.status_check.check(Path::new("spec"), findings);
}

/// Rook runs a standby for each active server.
fn room_for_servers(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (servers, Some(nodes)) = (&cx.spec.metadata_server, cx.facts.objects.known(&NODES)) else { return };
    let keeps_apart = scheduling::keeps_apart(&servers.placement, "rook-ceph-mds");
    let needed = if keeps_apart { 2 * u64::from(servers.active_count.max(1)) } else { 1 };
    if let Some(present) = Reach::of([&servers.placement]).fewer_than(needed, nodes) {
        let message = fix(
            format!("the metadata servers need {}, and may run on {present}", count(needed, "Node")),
            "add nodes, or loosen the placement",
        );
        findings.add(&NO_ROOM, "spec.metadataServer.placement", message);
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    const MAIN: &str = "{name: main, replicated: {size: 3}}";
    const UNNAMED: &str = "{replicated: {size: 3}}";

    fn pools(entries: &[&str]) -> String {
        format!("dataPools: [{}]", entries.join(", "))
    }

    fn coded(name: &str, data_chunks: u8) -> String {
        format!("{{name: '{name}', erasureCoded: {{dataChunks: {data_chunks}, codingChunks: 1}}}}")
    }

    #[test]
    fn the_name_suits_a_metadata_server() {
        let denied = "deny filesystem-name metadata.name";
        let (fits, too_long) = ("a".repeat(39), "a".repeat(40));
        FILESYSTEM
            .names("", &[(&fits, ""), ("a1", ""), (&too_long, denied), ("a.b", denied), ("1a", denied)]);
    }

    #[test]
    fn data_pools_are_distinct_and_begin_with_a_replicated_one() {
        FILESYSTEM.creates(&[
            (&pools(&[UNNAMED, UNNAMED, &coded("bulk", 2)]), ""),
            (&pools(&[MAIN, MAIN]), "deny filesystem-pool-name-repeated spec.dataPools[1].name"),
            (
                &pools(&[&coded("bulk", 2)]),
                "warn filesystem-first-pool-erasure-coded spec.dataPools[0].erasureCoded",
            ),
            ("dataPools: [], metadataPool: null", "warn filesystem-no-data-pools spec.dataPools"),
            ("metadataPool: null", "deny pool-type-missing spec.metadataPool.replicated"),
        ]);
    }

    #[test]
    fn pools_are_paired_by_their_name_in_ceph() {
        let (a, b, abandoned) =
            (&*coded("a", 2), &*coded("b", 4), "warn filesystem-pool-abandoned spec.dataPools");
        FILESYSTEM.updates(&[
            (&pools(&[MAIN, a, b]), &pools(&[MAIN, b, a]), ""),
            (&pools(&[UNNAMED]), &pools(&["{name: data0, replicated: {size: 3}}"]), ""),
            (
                &pools(&[MAIN, a, b]),
                &pools(&[MAIN, b, &coded("a", 3)]),
                "deny pool-chunks-immutable spec.dataPools[2].erasureCoded.dataChunks",
            ),
            (&pools(&[MAIN, a]), &pools(&[MAIN, b]), abandoned),
            (&pools(&[MAIN]), &(pools(&[MAIN]) + ", preservePoolNames: true"), abandoned),
            ("", "metadataPool: {name: meta}", "warn filesystem-pool-abandoned spec.metadataPool.name"),
            (&pools(&[MAIN, a, &coded("a", 4)]), &pools(&[MAIN, &coded("a", 4)]), ""),
        ]);
    }

    #[test]
    fn one_pools_old_fault_does_not_excuse_anothers() {
        let (a, b) = (coded("a", 1), coded("b", 1));
        FILESYSTEM.updates(&[(
            &pools(&[MAIN, &a]),
            &pools(&[MAIN, &b, &a]),
            "deny pool-chunks spec.dataPools[1].erasureCoded.dataChunks\n\
             warn pool-chunks spec.dataPools[2].erasureCoded.dataChunks",
        )]);
    }

    #[test]
    fn preserving_the_pools_alone_warns() {
        FILESYSTEM.creates(&[
            ("preservePoolsOnDelete: true, preserveFilesystemOnDelete: true", ""),
            ("preservePoolsOnDelete: true", "warn filesystem-not-preserved spec.preservePoolsOnDelete"),
        ]);
    }

    #[test]
    fn a_servers_limit_covers_its_request_in_any_spelling() {
        let limited = |cpu| {
            format!("metadataServer: {{resources: {{requests: {{cpu: 2}}, limits: {{cpu: '{cpu}'}}}}}}")
        };
        let found =
            |severity| format!("{severity} resources-limit-below-request spec.metadataServer.resources");
        FILESYSTEM.creates(&[(&limited("2000m"), ""), (&limited("1999m"), &found("deny"))]);
        FILESYSTEM.updates(&[(&limited("1000m"), &limited("1"), &found("warn"))]);
    }

    #[test]
    fn an_unnamed_pool_is_known_by_its_position() {
        let faulty = coded("", 1);
        FILESYSTEM.updates(&[(
            &pools(&[MAIN, &faulty, &coded("", 2)]),
            &pools(&[MAIN, &coded("", 2), &faulty]),
            "deny pool-chunks spec.dataPools[2].erasureCoded.dataChunks\n\
             deny pool-chunks-immutable spec.dataPools[2].erasureCoded.dataChunks",
        )]);
    }

    #[test]
    fn no_number_of_stored_faults_excuses_a_change() {
        let with = |last_chunks| {
            let mut filesystem = FILESYSTEM.with("");
            let pool =
                |chunks| serde_json::json!({"erasureCoded": {"dataChunks": chunks, "codingChunks": 1}});
            filesystem["spec"]["dataPools"] =
                std::iter::repeat_n(1, 2500).chain([last_chunks]).map(pool).collect();
            filesystem
        };
        let verdict = crate::testing::Fixture::offline().verdict(FILESYSTEM.policy, with(4), Some(with(2)));
        let denials = verdict.denials().map(|denial| format!("{} {}", denial.rule.id, denial.field));
        assert_eq!(
            Vec::from_iter(denials),
            ["pool-chunks-immutable spec.dataPools[2500].erasureCoded.dataChunks"]
        );
    }

    #[test]
    fn the_advice_for_a_coded_first_pool_is_not_denied() {
        let coded = "{erasureCoded: {dataChunks: 2, codingChunks: 1}}";
        let mended = format!("dataPools: [{{name: first, replicated: {{size: 3}}}}, {coded}]");
        FILESYSTEM.updates(&[(
            &format!("dataPools: [{coded}]"),
            &mended,
            "warn filesystem-pool-abandoned spec.dataPools",
        )]);
    }
}
