//! How a pool spreads its data: copies or chunks, and how many.

use super::{PoolContext, Role, STRETCH_SIZE, Scheme};
use crate::{ceph::CLUSTERS, policy::prelude::*};

const BUILT_IN: [&str; 3] = [".mgr", ".nfs", ".rgw.root"];

rules! {
    /// A pool is neither replicated nor erasure coded.
    ///
    /// Rook creates no pool. Set `replicated.size`, or the chunks of `erasureCoded`. `targetSizeRatio` alone
    /// does not make a pool replicated.
    TYPE_MISSING = Deny "pool-type-missing";

    /// A pool is both replicated and erasure coded.
    ///
    /// Rook rejects the spec, so remove one of the two. In a CephBlockPool, `algorithm` counts as erasure
    /// coding and `targetSizeRatio` as replication. Helm merges maps, so one of the two may come from a
    /// chart's defaults.
    TYPE_CONFLICT = Deny "pool-type-conflict";

    /// An erasure-coded pool has too few chunks.
    ///
    /// No pool is created. Use at least two data chunks and one coding chunk.
    CHUNKS = Deny "pool-chunks";

    /// An erasure-coded pool has more chunks than the `isa` algorithm supports.
    ///
    /// `isa` takes up to 4 coding chunks and 32 data chunks, or 21 data chunks with 4 coding chunks. For
    /// more, set `algorithm: jerasure`. A cluster first installed with Ceph 20 defaults to `isa`, so on Ceph
    /// 20 an unset algorithm gets a warning.
    ISA_CHUNKS = Deny "pool-isa-chunks", reads [&CLUSTERS];

    /// A pool that must be replicated is erasure coded.
    ///
    /// The metadata of a filesystem or an object store needs omap, Ceph's key-value data, which erasure-coded
    /// pools lack. Rook also rejects erasure coding for `.mgr`, `.nfs` and `.rgw.root`.
    NEEDS_REPLICATION = Deny "pool-needs-replication";

    /// A pool has size 1 while `requireSafeReplicaSize` is true.
    ///
    /// Rook rejects the pool. Use 3 copies, or set that field to false if you can afford to lose the data.
    SIZE_UNSAFE = Deny "pool-size-unsafe";

    /// `replicasPerFailureDomain` does not split the copies evenly over two or more failure domains.
    ///
    /// Rook rejects the pool. Use a number that is smaller than `size` and divides it.
    REPLICAS_PER_DOMAIN = Deny "pool-replicas-per-domain";

    /// `subFailureDomain` is the same as `failureDomain`, or is set without it.
    ///
    /// Set `failureDomain`, and a type below it as `subFailureDomain`, such as `host` and `osd`. Rook rejects
    /// any `subFailureDomain` unless `failureDomain` or `crushRoot` is set, and rejects two equal values.
    /// Both default to `host`. If a default makes them equal and `replicasPerFailureDomain` is above 1, Rook
    /// refuses to make the CRUSH rule. At size 4 that only warns, since a stretch cluster needs no such rule.
    SUB_DOMAIN = Deny "pool-sub-failure-domain";
}

pub(super) fn check(context: &PoolContext<'_>, findings: &mut Findings) {
    for rule in [one_type, chunks, needs_replication, size, replicas_per_domain, sub_domain] {
        rule(context, findings);
    }
}

fn one_type(context: &PoolContext<'_>, findings: &mut Findings) {
    let pool = context.pool;
    let hints_at_both = (pool.is_erasure_coded() || !pool.erasure_coded.algorithm.is_empty())
        && (pool.replicated.size > 0 || pool.replicated.target_size_ratio > 0.0);
    if pool.scheme() == Scheme::Both || (context.role == Role::Block && hints_at_both) {
        let message = fix("Rook rejects a pool with both erasureCoded and replicated settings", "remove one");
        context.report(findings, &TYPE_CONFLICT, "erasureCoded", message);
    } else if context.built && pool.scheme() == Scheme::Neither {
        let message =
            fix("Rook creates no pool without a type", "set replicated.size, or the chunks of erasureCoded");
        context.report(findings, &TYPE_MISSING, "replicated", message);
    } else if pool.scheme() == Scheme::ErasureCoded
        && (pool.replicated.replicas_per_failure_domain > 0 || !pool.replicated.sub_failure_domain.is_empty())
    {
        let message = fix(
            "means nothing in an erasure-coded pool, and Rook's CRD refuses it without a size",
            "remove it",
        );
        context.report_as(
            findings,
            Severity::Warn,
            &TYPE_CONFLICT,
            context.path.field("replicated"),
            message,
        );
    }
}

fn chunks(context: &PoolContext<'_>, findings: &mut Findings) {
    if !context.built || context.pool.scheme() != Scheme::ErasureCoded {
        return;
    }
    let coding = &context.pool.erasure_coded;
    for (field, chunks, fewest) in [
        ("erasureCoded.dataChunks", coding.data_chunks, 2),
        ("erasureCoded.codingChunks", coding.coding_chunks, 1),
    ] {
        if chunks < fewest {
            let message = fix(
                format!("{chunks} is too few for an erasure code, so no pool is made"),
                format!("use {fewest} or more"),
            );
            context.report(findings, &CHUNKS, field, message);
        }
    }
}

/// `exists` is whether the pool has these chunks already.
pub(super) fn isa_chunks(context: &PoolContext<'_>, exists: bool, findings: &mut Findings) {
    let coding = &context.pool.erasure_coded;
    let (data, parity) = (coding.data_chunks, coding.coding_chunks);
    let most_data = if parity == 4 { 21 } else { 32 };
    if !context.built || (parity <= 4 && data <= most_data) {
        return;
    }
    let (severity, subject) = match coding.algorithm.as_str() {
        "isa" => (Severity::Deny, "isa"),
        "" if context.cluster.may_default_to_isa && !exists => {
            (Severity::Warn, "isa, the default of a cluster founded on Ceph 20,")
        }
        _ => return,
    };
    let message = fix(format!("{subject} cannot code {data}+{parity} chunks"), "set algorithm to jerasure");
    context.report_as(findings, severity, &ISA_CHUNKS, context.path.field("erasureCoded"), message);
}

fn needs_replication(context: &PoolContext<'_>, findings: &mut Findings) {
    if !context.built || !context.pool.is_erasure_coded() {
        return;
    }
    let name = context.pool.name.as_str();
    let problem = match context.role {
        Role::Metadata => "Ceph cannot keep metadata in an erasure-coded pool".to_owned(),
        Role::Block if BUILT_IN.contains(&name) => {
            format!("Rook rejects erasure coding for Ceph's own {name} pool")
        }
        Role::Block | Role::Data => return,
    };
    context.report(findings, &NEEDS_REPLICATION, "erasureCoded", fix(problem, "make it replicated"));
}

fn size(context: &PoolContext<'_>, findings: &mut Findings) {
    let (size, must_be_safe) =
        (context.pool.replicated.size, context.pool.replicated.require_safe_replica_size);
    if size == 1 && must_be_safe {
        let message = fix(
            "Rook rejects a single copy while requireSafeReplicaSize is true",
            "use 3, or set that to false",
        );
        context.report(findings, &SIZE_UNSAFE, "replicated.size", message);
    }
}

fn replicas_per_domain(context: &PoolContext<'_>, findings: &mut Findings) {
    let (size, each) = (context.pool.replicated.size, context.pool.replicated.replicas_per_failure_domain);
    if size > 0 && each > 0 && (each >= size || !size.is_multiple_of(each)) {
        let message =
            fix(format!("Rook rejects {each} for this size"), "use a smaller number that divides the size");
        context.report(findings, &REPLICAS_PER_DOMAIN, "replicated.replicasPerFailureDomain", message);
    }
}

fn sub_domain(context: &PoolContext<'_>, findings: &mut Findings) {
    let (pool, copies) = (context.pool, &context.pool.replicated);
    let field = context.path.field("replicated.subFailureDomain");
    if !copies.sub_failure_domain.is_empty() && pool.failure_domain.is_empty() && pool.crush_root.is_empty() {
        let message = fix(
            "Rook rejects it while failureDomain is unset",
            "set failureDomain to a type above it, such as host above osd",
        );
        return context.report_as(findings, Severity::Deny, &SUB_DOMAIN, field, message);
    }
    let both_written = !pool.failure_domain.is_empty() && !copies.sub_failure_domain.is_empty();
    let has_two_step_rule = context.built
        && copies.size > 0
        && copies.replicas_per_failure_domain > 1
        && copies.hybrid_storage.is_none();
    if pool.domain() != pool.sub_domain() || !(both_written || has_two_step_rule) {
        return;
    }
    let severity = if both_written || copies.size != STRETCH_SIZE { Severity::Deny } else { Severity::Warn };
    let message = fix(
        format!("both failure domains are {}, so no pool is made", quote(pool.domain())),
        "set failureDomain, and here a type below it, such as osd",
    );
    context.report_as(findings, severity, &SUB_DOMAIN, field, message);
}

#[cfg(test)]
mod tests {
    use crate::{
        ceph::CLUSTERS,
        testing::{Fixture, rook::*},
    };

    #[test]
    fn a_pool_has_exactly_one_type() {
        let (missing, conflict) =
            ("deny pool-type-missing spec.replicated", "deny pool-type-conflict spec.erasureCoded");
        BLOCK_POOL.creates(&[
            ("erasureCoded: {dataChunks: 0, codingChunks: 0}", ""),
            ("replicated: null", missing),
            ("replicated: {size: 0, targetSizeRatio: 0.5}", missing),
            ("erasureCoded: {codingChunks: 1}", conflict),
            ("erasureCoded: {algorithm: isa}", conflict),
        ]);
        CODED_POOL
            .creates(&[("replicated: {size: 0}", ""), ("replicated: {targetSizeRatio: 0.5}", conflict)]);
        STORE.creates(&[
            ("dataPool: {erasureCoded: {algorithm: isa}}", ""),
            (
                "dataPool: {erasureCoded: {dataChunks: 2}}",
                "deny pool-type-conflict spec.dataPool.erasureCoded",
            ),
        ]);
    }

    #[test]
    fn an_erasure_code_has_enough_chunks() {
        CODED_POOL.creates(&[
            ("", ""),
            ("erasureCoded: {dataChunks: 1}", "deny pool-chunks spec.erasureCoded.dataChunks"),
            ("erasureCoded: {dataChunks: 0}", "deny pool-chunks spec.erasureCoded.dataChunks"),
            ("erasureCoded: {codingChunks: 0}", "deny pool-chunks spec.erasureCoded.codingChunks"),
        ]);
    }

    #[test]
    fn metadata_and_built_in_pools_are_replicated() {
        CODED_POOL.creates(&[
            ("name: .nvmeof", ""),
            ("name: .mgr", "deny pool-needs-replication spec.erasureCoded"),
        ]);
        BLOCK_POOL.creates(&[("name: .mgr", "")]);
        let coded = "metadataPool: {replicated: null, erasureCoded: {dataChunks: 2, codingChunks: 1}}";
        let denied = "deny pool-needs-replication spec.metadataPool.erasureCoded";
        FILESYSTEM.creates(&[(coded, denied)]);
        STORE.creates(&[(coded, denied), (&format!("{coded}, zone: {{name: z}}"), "")]);
    }

    #[test]
    fn the_size_is_in_range() {
        BLOCK_POOL.creates(&[
            ("replicated: {size: 1}", ""),
            ("replicated: {size: 2, requireSafeReplicaSize: true}", ""),
            (
                "replicated: {size: 1, requireSafeReplicaSize: true}",
                "deny pool-size-unsafe spec.replicated.size",
            ),
            ("replicated: {size: 11}", ""),
        ]);
    }

    #[test]
    fn copies_divide_among_the_domains() {
        let dealt = |size, each| {
            format!("failureDomain: zone, replicated: {{size: {size}, replicasPerFailureDomain: {each}}}")
        };
        let denied = "deny pool-replicas-per-domain spec.replicated.replicasPerFailureDomain";
        BLOCK_POOL.creates(&[
            (&dealt(3, 1), ""),
            (&dealt(6, 2), ""),
            (&dealt(3, 2), denied),
            (&dealt(3, 3), denied),
        ]);
    }

    #[test]
    fn the_two_failure_domains_differ() {
        let found = |severity| format!("{severity} pool-sub-failure-domain spec.replicated.subFailureDomain");
        BLOCK_POOL.creates(&[
            ("replicated: {subFailureDomain: osd}", &found("deny")),
("crushRoot: default, replicated: {subFailureDomain: host}", ""),
            ("failureDomain: rack, replicated: {size: 4, subFailureDomain: rack}", &found("deny")),
            ("replicated: {size: 6, replicasPerFailureDomain: 2}", &found("deny")),
            ("replicated: {size: 4, replicasPerFailureDomain: 2}", &found("warn")),
            ("failureDomain: host, replicated: {size: 6, replicasPerFailureDomain: 2, subFailureDomain: osd}", ""),
            ("replicated: {size: 6, replicasPerFailureDomain: 2, hybridStorage: {}}", ""),
        ]);
    }

    #[test]
    fn isa_has_limits_that_jerasure_has_not() {
        let coded = |data, coding, algorithm| {
            format!("erasureCoded: {{dataChunks: {data}, codingChunks: {coding}, algorithm: '{algorithm}'}}")
        };
        let denied = "deny pool-isa-chunks spec.erasureCoded";
        CODED_POOL.creates(&[
            (&coded(21, 4, "isa"), ""),
            (&coded(32, 3, "isa"), ""),
            (&coded(22, 4, "isa"), denied),
            (&coded(33, 1, "isa"), denied),
            (&coded(8, 5, "isa"), denied),
            (&coded(8, 5, "jerasure"), ""),
        ]);
        CODED_POOL.updates(&[(&coded(8, 5, "isa"), &coded(8, 4, "isa"), "")]);
        for (tag, expected) in [("v19.2.3", ""), ("v20.2.4", "warn pool-isa-chunks spec.erasureCoded")] {
            let cluster = object("rook/c", &format!("cephVersion: {{image: 'ceph:{tag}'}}"));
            CODED_POOL
                .creates_in(&Fixture::cluster().with(&CLUSTERS, [cluster]), &[(&coded(8, 5, ""), expected)]);
        }
    }
}
