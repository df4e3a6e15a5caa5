//! A pool's other settings, which Rook validates whether or not it builds the pool.

use super::{PoolContext, Scheme};
use crate::policy::prelude::*;

const CRUSH_TYPES: [&str; 12] =
    ["osd", "host", "chassis", "rack", "row", "pdu", "pod", "room", "datacenter", "zone", "region", "root"];

rules! {
    /// A failure domain is not a type of the default CRUSH map.
    ///
    /// Rook rejects the pool, unless an administrator has added the type to Ceph. Use one such as `osd`,
    /// `host` or `zone`. A Kubernetes node is a `host`.
    DOMAIN_UNKNOWN = Warn "pool-failure-domain-unknown";

    /// `compression_mode` is not `none`, `passive`, `aggressive` or `force`.
    ///
    /// Rook rejects the whole pool. Names such as `lz4` belong in `compression_algorithm`.
    COMPRESSION_MODE = Deny "pool-compression-mode";

    /// `min_size` does not suit the number of copies or chunks.
    ///
    /// Ceph refuses a `min_size` above the number of copies or chunks, or below the number of data chunks. At
    /// 1, a write may be acknowledged with a single copy. Leave it out, and Ceph chooses.
    MIN_SIZE = Warn "pool-min-size";

    /// Mirroring is enabled without a mode.
    ///
    /// Rook rejects the whole pool. Set `mirroring.mode` to `image` or `pool`.
    MIRRORING_MODE = Deny "pool-mirroring-mode";

    /// Mirroring is enabled on an erasure-coded pool.
    ///
    /// Ceph keeps a pool's mirroring state in omap, its key-value data, which such a pool lacks, so every
    /// reconcile fails. To mirror images that keep their data here, enable mirroring on their replicated
    /// pool.
    MIRRORING_CODED = Deny "pool-mirroring-erasure-coded";

    /// A snapshot schedule has a `startTime` but no `interval`.
    ///
    /// Rook rejects it. Add an interval such as `24h`.
    SNAPSHOT_SCHEDULE = Deny "pool-snapshot-schedule";

    /// A pool has snapshot schedules while its mirroring is off.
    ///
    /// Rook ignores them and takes no snapshots. Enable mirroring, or remove the schedules.
    SCHEDULE_IDLE = Warn "pool-snapshot-schedule-idle";

    /// A key in a pool's `parameters` looks like a misspelling of one of Ceph's.
    ///
    /// Rook logs Ceph's refusal, and the pool becomes ready without the setting. A key that resembles no known one
    /// is not reported.
    PARAMETER = Warn "pool-parameter-misspelt";
}

pub(super) fn check(context: &PoolContext<'_>, findings: &mut Findings) {
    for rule in [known_domains, compression_mode, min_size, parameters, mirroring_mode, snapshot_schedules] {
        rule(context, findings);
    }
    context.pool.status_check.check(context.path, findings);
}

impl super::Pool {
    pub fn has_unknown_domain(&self) -> bool {
        [self.domain(), self.sub_domain()].iter().any(|domain| !CRUSH_TYPES.contains(domain))
    }
}

fn known_domains(context: &PoolContext<'_>, findings: &mut Findings) {
    for (field, domain) in
        [("failureDomain", context.pool.domain()), ("replicated.subFailureDomain", context.pool.sub_domain())]
    {
        if !CRUSH_TYPES.contains(&domain) {
            let meant = closest(domain, CRUSH_TYPES).unwrap_or("one such as osd, host or zone");
            let message = fix(
                format!("Rook rejects {} unless that CRUSH type was added", quote(domain)),
                format!("use {meant}"),
            );
            context.report(findings, &DOMAIN_UNKNOWN, field, message);
        }
    }
}

fn compression_mode(context: &PoolContext<'_>, findings: &mut Findings) {
    if let Some(mode) = context.pool.parameters.get("compression_mode")
        && !matches!(mode.as_str(), "" | "none" | "passive" | "aggressive" | "force")
    {
        let message = fix(
            format!("{} is no mode, so Rook rejects the pool", quote(mode)),
            "use none, passive, aggressive or force",
        );
        context.report(findings, &COMPRESSION_MODE, "parameters.compression_mode", message);
    }
}

fn min_size(context: &PoolContext<'_>, findings: &mut Findings) {
    let (pool, coding) = (context.pool, &context.pool.erasure_coded);
    let Some(least) = pool.parameters.get("min_size").and_then(|least| least.parse::<u64>().ok()) else {
        return;
    };
    let size = pool.replicated.size.max(coding.data_chunks.saturating_add(coding.coding_chunks));
    let problem = match least {
        _ if size == 0 => return,
        _ if least > size => format!("Ceph refuses {least} for a pool of size {size}"),
        _ if least < coding.data_chunks => {
            format!("Ceph refuses fewer than the {} data chunks", coding.data_chunks)
        }
        1 if size > 2 => "a write may be acknowledged with a single copy".to_owned(),
        _ => return,
    };
    context.report(findings, &MIN_SIZE, "parameters.min_size", fix(problem, "leave it out"));
}

fn parameters(context: &PoolContext<'_>, findings: &mut Findings) {
    // Ceph's other names are none's near miss.
    const KNOWN: &str = "bulk min_size size pg_num pgp_num pg_num_min pg_num_max pg_autoscale_mode pg_autoscale_bias target_size_ratio \
        target_size_bytes compression_mode compression_algorithm compression_required_ratio compression_min_blob_size \
        compression_max_blob_size allow_ec_overwrites allow_ec_optimizations crush_rule";
    for key in context
        .pool
        .parameters
        .keys()
        .filter(|key| context.built && KNOWN.split(' ').all(|it| it != *key))
        .take(20)
    {
        if let Some(meant) = closest(key, KNOWN.split(' ')) {
            let message = fix(
                "Ceph has no such setting, and Rook goes on without it",
                format!("did you mean {meant}?"),
            );
            context.report_as(
                findings,
                Severity::Warn,
                &PARAMETER,
                context.path.field("parameters").key(key),
                message,
            );
        }
    }
}

fn mirroring_mode(context: &PoolContext<'_>, findings: &mut Findings) {
    if context.pool.mirroring.enabled && context.pool.mirroring.mode.is_empty() {
        let message = fix("Rook rejects a mirrored pool without a mode", "set it to image or pool");
        context.report(findings, &MIRRORING_MODE, "mirroring.mode", message);
    }
    if context.built && context.pool.mirroring.enabled && context.pool.scheme() == Scheme::ErasureCoded {
        let message = fix(
            "Ceph cannot mirror an erasure-coded pool",
            "enable it on the images' replicated pool instead",
        );
        context.report(findings, &MIRRORING_CODED, "mirroring.enabled", message);
    }
}

fn snapshot_schedules(context: &PoolContext<'_>, findings: &mut Findings) {
    let mirroring = &context.pool.mirroring;
    for (path, schedule) in
        context.path.field("mirroring.snapshotSchedules").entries(&mirroring.snapshot_schedules)
    {
        let (rule, message) = if !mirroring.enabled {
            (
                &SCHEDULE_IDLE,
                fix("Rook takes no snapshots while mirroring is off", "enable it, or remove the schedule"),
            )
        } else if schedule.interval.is_empty() && !schedule.start_time.is_empty() {
            (&SNAPSHOT_SCHEDULE, fix("Rook rejects a startTime without an interval", "set one such as 24h"))
        } else {
            continue;
        };
        context.report_as(findings, rule.severity, rule, path.field("interval"), message);
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    #[test]
    fn failure_domains_are_crush_types() {
        BLOCK_POOL.creates(&[
            ("failureDomain: datacenter, replicated: {subFailureDomain: rack}", ""),
            ("failureDomain: node", "warn pool-failure-domain-unknown spec.failureDomain"),
            (
                "failureDomain: rack, replicated: {subFailureDomain: Host}",
                "warn pool-failure-domain-unknown spec.replicated.subFailureDomain",
            ),
        ]);
    }

    #[test]
    fn compression_has_four_modes() {
        BLOCK_POOL.creates(&[
            ("parameters: {compression_mode: ''}", ""),
            ("parameters: {compression_mode: force, compression_algorithm: lz4}", ""),
            (
                "parameters: {compression_mode: lz4}",
                "deny pool-compression-mode spec.parameters.compression_mode",
            ),
        ]);
    }

    #[test]
    fn mirroring_needs_a_mode_and_whole_schedules() {
        let scheduled = |enabled, schedule| {
            format!("mirroring: {{enabled: {enabled}, mode: image, snapshotSchedules: [{{{schedule}}}]}}")
        };
        let found = |rule| format!("{rule} spec.mirroring.snapshotSchedules[0].interval");
        BLOCK_POOL.creates(&[
            ("mirroring: {enabled: false}", ""),
            ("mirroring: {enabled: true}", "deny pool-mirroring-mode spec.mirroring.mode"),
            (&scheduled(true, "interval: 1d, startTime: '14:00'"), ""),
            (&scheduled(true, "startTime: '14:00'"), &found("deny pool-snapshot-schedule")),
            (&scheduled(false, "interval: 1d"), &found("warn pool-snapshot-schedule-idle")),
        ]);
        CODED_POOL
            .creates(&[(&scheduled(true, ""), "deny pool-mirroring-erasure-coded spec.mirroring.enabled")]);
    }

    #[test]
    fn min_size_lies_within_the_size() {
        let warned = "warn pool-min-size spec.parameters.min_size";
        let least = |number| format!("parameters: {{min_size: '{number}'}}");
        BLOCK_POOL.creates(&[(&least(2), ""), (&least(4), warned), (&least(1), warned)]);
        CODED_POOL.creates(&[(&least(2), ""), (&least(1), warned)]);
    }
}
