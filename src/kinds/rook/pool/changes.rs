//! Edits that Ceph cannot follow on a pool that exists.

use super::{Pool, PoolContext, Scheme};
use crate::{policy::prelude::*, syntax::quantity::Quantity};

const MOST_COPIES: u64 = 10;

rules! {
    /// A pool changes between replication and erasure coding.
    ///
    /// Ceph cannot convert a pool, and Rook may even report success. Create a second pool and move
    /// the data.
    TYPE_IMMUTABLE = Deny "pool-type-immutable";

    /// The chunks of an erasure-coded pool change.
    ///
    /// A pool keeps the chunks that it was made with. Ceph 18.2.7 and later refuse Rook's attempt to rewrite
    /// the profile, and the pool stays in `Failure`. Create a second pool and move the data. To undo such an
    /// edit that is already stored, waive this rule. A CephBlockPool whose status shows that Rook never built
    /// it only gets a warning.
    CHUNKS_IMMUTABLE = Deny "pool-chunks-immutable";

    /// The placement, algorithm or stripe unit of an erasure-coded pool changes.
    ///
    /// These are part of the pool's erasure-code profile. The data stays where it is, and Rook's attempt to
    /// rewrite the profile can fail every reconcile from then on. Undo the change.
    PROFILE_CHANGE = Warn "pool-profile-change";

    /// The placement of a replicated pool changes.
    ///
    /// Rook keeps the CRUSH rule that the pool has, so the edit has no effect. With `enableCrushUpdates` it
    /// follows a new failure domain or device class, and the warning is then that Ceph will move the data.
    /// For any other change, edit the rule in Ceph or create a second pool.
    PLACEMENT_CHANGE = Warn "pool-placement-change";

    /// A pool grows to more than ten copies.
    ///
    /// Ceph creates a pool of such a size, but refuses to resize one to it.
    SIZE_EXCESSIVE = Warn "pool-size-excessive";

    /// A pool goes down to one copy.
    ///
    /// Ceph drops the other copies, and the loss of any one OSD then loses data. This is denied where the pool is
    /// in use, or its data may be over a day old.
    REDUNDANCY_LOST = Deny "pool-redundancy-lost", guards OwnData;
}

pub(super) fn check(context: &PoolContext<'_>, old: &Pool, findings: &mut Findings) {
    let (field, from, to) = match (old.scheme(), context.pool.scheme()) {
        (Scheme::Replicated, Scheme::ErasureCoded) => ("erasureCoded", "a replicated", "erasure coding"),
        (Scheme::ErasureCoded, Scheme::Replicated) => ("replicated", "an erasure-coded", "replication"),
        (Scheme::Replicated, Scheme::Replicated) => {
            redundancy(context, old, findings);
            return placement(context, old, findings);
        }
        (Scheme::ErasureCoded, Scheme::ErasureCoded) => {
            chunks(context, old, findings);
            return profile(context, old, findings);
        }
        _ => return,
    };
    let message =
        fix(format!("Ceph cannot convert {from} pool to {to}"), "create a new pool and move the data");
    context.report(findings, &TYPE_IMMUTABLE, field, message);
}

fn chunks(context: &PoolContext<'_>, old: &Pool, findings: &mut Findings) {
    let (old, new) = (&old.erasure_coded, &context.pool.erasure_coded);
    for (field, from, to) in [
        ("erasureCoded.dataChunks", old.data_chunks, new.data_chunks),
        ("erasureCoded.codingChunks", old.coding_chunks, new.coding_chunks),
    ] {
        if from != to {
            let message = fix(
                format!("Ceph cannot change a pool's chunks from {from} to {to}"),
                format!(
                    "create a new pool and move the data, or if the pool was made with {to}, set the annotation stowgate.dev/allow: {}",
                    CHUNKS_IMMUTABLE.id
                ),
            );
            context.report(findings, &CHUNKS_IMMUTABLE, field, message);
        }
    }
}

fn profile(context: &PoolContext<'_>, old: &Pool, findings: &mut Findings) {
    let (new, was, is) = (context.pool, &old.erasure_coded, &context.pool.erasure_coded);
    let stripe = |pool: &Pool| pool.erasure_coded.stripe_unit.as_ref().map(|unit| Quantity::parse(&unit.0));
    for field in changed([
        ("failureDomain", old.domain() != new.domain()),
        ("deviceClass", old.device_class != new.device_class),
        ("crushRoot", old.crush_root != new.crush_root),
        ("erasureCoded.algorithm", was.algorithm != is.algorithm),
        ("erasureCoded.stripeUnit", stripe(old) != stripe(new)),
        (
            "erasureCoded.crushNumFailureDomains",
            was.crush_num_failure_domains != is.crush_num_failure_domains,
        ),
        (
            "erasureCoded.crushOSDsPerFailureDomain",
            was.crush_osds_per_failure_domain != is.crush_osds_per_failure_domain,
        ),
    ]) {
        let message = fix(
            "an erasure-coded pool keeps its layout, and Rook may fail to rewrite the profile",
            "undo the change",
        );
        context.report(findings, &PROFILE_CHANGE, field, message);
    }
}

fn placement(context: &PoolContext<'_>, old: &Pool, findings: &mut Findings) {
    let (new, was, is) = (context.pool, &old.replicated, &context.pool.replicated);
    for field in changed([
        ("failureDomain", old.domain() != new.domain()),
        ("deviceClass", old.device_class != new.device_class),
    ]) {
        let message = if new.enable_crush_updates {
            fix("Ceph will move the pool's data to follow this change", "expect recovery traffic")
        } else {
            fix("Rook ignores this change on an existing pool", "set enableCrushUpdates to move the data")
        };
        context.report(findings, &PLACEMENT_CHANGE, field, message);
    }
    for field in changed([
        ("crushRoot", old.crush_root != new.crush_root),
        ("replicated.subFailureDomain", old.sub_domain() != new.sub_domain()),
        (
            "replicated.replicasPerFailureDomain",
            was.replicas_per_failure_domain != is.replicas_per_failure_domain,
        ),
        ("replicated.hybridStorage", was.hybrid_storage != is.hybrid_storage),
    ]) {
        let message =
            fix("Rook keeps the pool's CRUSH rule, so this change has no effect", "change the rule in Ceph");
        context.report(findings, &PLACEMENT_CHANGE, field, message);
    }
}

fn redundancy(context: &PoolContext<'_>, old: &Pool, findings: &mut Findings) {
    let size = context.pool.replicated.size;
    if size > MOST_COPIES && size != old.replicated.size {
        let message = fix(
            format!("Ceph refuses to resize a pool to {size} copies"),
            format!("use at most {MOST_COPIES}"),
        );
        context.report(findings, &SIZE_EXCESSIVE, "replicated.size", message);
    } else if size == 1 && old.replicated.size > 1 {
        let message = fix("with one copy left, any failed OSD loses data", "keep 2 or more");
        let severity = context.cluster.severity_of_loss.as_ref().map_or(Severity::Warn, |of_loss| of_loss());
        context.report_as(
            findings,
            severity,
            &REDUNDANCY_LOST,
            context.path.field("replicated.size"),
            message,
        );
    }
}

fn changed<const N: usize>(fields: [(&str, bool); N]) -> impl Iterator<Item = &str> {
    fields.into_iter().filter_map(|(field, differs)| differs.then_some(field))
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    const CODED: &str = "replicated: null, erasureCoded: {dataChunks: 2, codingChunks: 1}";

    #[test]
    fn the_type_and_the_chunks_are_fixed() {
        BLOCK_POOL.updates(&[
            ("", "replicated: {size: 2}, erasureCoded: {dataChunks: 0, codingChunks: 0}", ""),
            ("", CODED, "deny pool-type-immutable spec.erasureCoded"),
            (CODED, "", "deny pool-type-immutable spec.replicated"),
            (
                &format!("{CODED}, mirroring: {{enabled: true}}"),
                "",
                "deny pool-type-immutable spec.replicated",
            ),
        ]);
        CODED_POOL.updates(&[
            ("", "replicated: {size: 0}, parameters: {bulk: 'true'}", ""),
            ("", "erasureCoded: {dataChunks: 4}", "deny pool-chunks-immutable spec.erasureCoded.dataChunks"),
            (
                "",
                "erasureCoded: {codingChunks: 2}",
                "deny pool-chunks-immutable spec.erasureCoded.codingChunks",
            ),
        ]);
    }

    #[test]
    fn a_layout_that_never_worked_can_be_corrected() {
        CODED_POOL.updates(&[("erasureCoded: {dataChunks: 1}", "", ""), ("replicated: {size: 3}", "", "")]);
        BLOCK_POOL.updates(&[(&format!("name: .mgr, {CODED}"), "name: .mgr", "")]);
        for subject in [FILESYSTEM, STORE] {
            subject.updates(&[(&format!("metadataPool: {{{CODED}}}"), "", "")]);
        }
    }

    #[test]
    fn the_rest_of_a_profile_warns() {
        let warned = |field| format!("warn pool-profile-change spec.{field}");
        for field in ["failureDomain", "deviceClass", "crushRoot"] {
            CODED_POOL.updates(&[("", &format!("{field}: rack"), &warned(field.to_owned()))]);
        }
        for (field, value) in [
            ("algorithm", "isa"),
            ("stripeUnit", "4Ki"),
            ("crushNumFailureDomains", "3"),
            ("crushOSDsPerFailureDomain", "2"),
        ] {
            let new = format!("erasureCoded: {{{field}: {value}}}");
            CODED_POOL.updates(&[("", &new, &warned(format!("erasureCoded.{field}")))]);
        }
        CODED_POOL.updates(&[
            ("", "failureDomain: host", ""),
            ("erasureCoded: {stripeUnit: 1024Ki}", "erasureCoded: {stripeUnit: 1Mi}", ""),
        ]);
    }

    #[test]
    fn placement_and_a_last_copy_warn() {
        let warned = |field| format!("warn pool-placement-change spec.{field}");
        BLOCK_POOL.updates(&[
            ("", "failureDomain: host", ""),
            ("", "failureDomain: rack", &warned("failureDomain")),
            ("", "deviceClass: ssd, enableCrushUpdates: true", &warned("deviceClass")),
            ("crushRoot: fast", "", &warned("crushRoot")),
            (
                "",
                "failureDomain: host, replicated: {subFailureDomain: osd}",
                &warned("replicated.subFailureDomain"),
            ),
            ("", "replicated: {replicasPerFailureDomain: 1}", &warned("replicated.replicasPerFailureDomain")),
            (
                "",
                "replicated: {hybridStorage: {primaryDeviceClass: ssd}}",
                &warned("replicated.hybridStorage"),
            ),
            ("", "replicated: {size: 1}", "warn pool-redundancy-lost spec.replicated.size"),
            ("replicated: {size: 1}", "replicated: {size: 1}, parameters: {bulk: 'true'}", ""),
        ]);
    }

    #[test]
    fn only_a_resize_is_held_to_ten_copies() {
        BLOCK_POOL.updates(&[
            ("", "replicated: {size: 10}", ""),
            ("", "replicated: {size: 11}", "warn pool-size-excessive spec.replicated.size"),
        ]);
    }
}
