//! Monitors and managers, and what every daemon is given.

use std::collections::BTreeSet;

use super::{RuleContext, api::NetworkMode, running};
use crate::{
    kinds::{
        pod::resources::{Shortfall, shortfalls},
        rook::interval::Periodic,
        shared::cluster::check_mon_count,
    },
    policy::prelude::*,
    syntax::quantity::Quantity,
};

const MOST_MONS: i64 = 9;
const MOST_MGRS: i64 = 5;

rules! {
    /// The number of monitors or managers is one that Rook refuses.
    ///
    /// It takes up to 9 monitors and 5 managers.
    COUNT = Deny "cluster-daemon-count";

    /// `mon.allowMultiplePerNode` is true on the host network.
    ///
    /// Monitors on one node would need the same ports, so Rook refuses a count above 1. Set it to false.
    MONS_SHARE_HOST = Deny "cluster-mons-share-host";

    /// There are fewer monitor zones than monitors.
    ///
    /// Each new monitor needs a zone of its own, so list one for each. On an update that adds no monitor this
    /// only warns, since nothing fails until a monitor has to be replaced.
    MON_ZONES = Deny "cluster-mon-zones";

    /// A stretch cluster is not laid out as Rook requires.
    ///
    /// Rook requires 3 or 5 monitors, a name for every zone, and exactly one zone with `arbiter: true`.
    STRETCH = Deny "cluster-stretch";

    /// An entry of `mgr.modules` has no name, is configured elsewhere, or disables an always-on module.
    ///
    /// Rook logs an error and skips the modules after it. For `dashboard`, `prometheus` and `crash`, use
    /// `spec.dashboard`, `spec.monitoring` and `spec.crashCollector`.
    MGR_MODULE = Warn "cluster-mgr-module";
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    intervals(cx, findings);
    if !cx.spec.external.enable {
        counts(cx, findings);
        mon_count(cx, findings);
        mons_on_host_network(cx, findings);
        mon_zones(cx, findings);
        stretch(cx, findings);
        mgr_modules(cx, findings);
        resources(cx, findings);
    }
}

fn counts(cx: &RuleContext<'_>, findings: &mut Findings) {
    for (field, count, most) in
        [("spec.mon.count", cx.spec.mon.count, MOST_MONS), ("spec.mgr.count", cx.spec.mgr.count, MOST_MGRS)]
    {
        if !(0..=most).contains(&count) {
            let message = fix(format!("{count} is out of Rook's range"), format!("write 1 to {most}"));
            findings.add(&COUNT, field, message);
        }
    }
}

fn mon_count(cx: &RuleContext<'_>, findings: &mut Findings) {
    if !cx.spec.mon.is_stretch() && (0..=MOST_MONS).contains(&cx.spec.mon.count) {
        // External monitors vote too, and the count leaves them out.
        let voters = cx.spec.mon.count() + cx.spec.mon.external_mon_ids.len() as u64;
        check_mon_count(voters.try_into().unwrap_or_default(), Path::new("spec.mon.count"), findings);
    }
}

fn mons_on_host_network(cx: &RuleContext<'_>, findings: &mut Findings) {
    let mon = &cx.spec.mon;
    if mon.allow_multiple_per_node && mon.count() > 1 && cx.spec.network.mode() == NetworkMode::Host {
        let message =
            fix("Rook refuses monitors that may share a node on the host network", "set it to false");
        findings.add(&MONS_SHARE_HOST, "spec.mon.allowMultiplePerNode", message);
    }
}

fn mon_zones(cx: &RuleContext<'_>, findings: &mut Findings) {
    let mon = &cx.spec.mon;
    let zones = mon.zones.iter().map(|zone| &zone.name).collect::<BTreeSet<_>>().len() as u64;
    if mon.is_stretch() || zones == 0 || zones >= mon.count() {
        return;
    }
    let adds_mons = running(cx).is_none_or(|old| old.mon.count() < mon.count());
    let message = fix(
        format!("with {} for {} monitors, a new monitor finds none free", count(zones, "zone"), mon.count()),
        "list a zone for each",
    );
    findings.add_as(
        if adds_mons { Severity::Deny } else { Severity::Warn },
        &MON_ZONES,
        "spec.mon.zones",
        message,
    );
}

fn stretch(cx: &RuleContext<'_>, findings: &mut Findings) {
    const ZONES: &str = "spec.mon.stretchCluster.zones";
    let (mon, zones) = (&cx.spec.mon, &cx.spec.mon.stretch_cluster.zones);
    if !mon.is_stretch() {
        return;
    }
    if !matches!(mon.count(), 3 | 5) {
        let message = fix(
            format!("Rook rejects {} in a stretch cluster", count(mon.count(), "monitor")),
            "use 5, or 3",
        );
        findings.add(&STRETCH, "spec.mon.count", message);
    }
    let arbiters = zones.iter().filter(|zone| zone.arbiter).count();
    if arbiters != 1 {
        let message = fix(format!("Rook rejects {arbiters} arbiters"), "set arbiter on exactly one zone");
        findings.add(&STRETCH, ZONES, message);
    }
    if zones.iter().any(|zone| zone.name.is_empty()) {
        let message = fix("Rook rejects a zone without a name", "name each as its nodes are labelled");
        findings.add(&STRETCH, ZONES, message);
    }
}

fn mgr_modules(cx: &RuleContext<'_>, findings: &mut Findings) {
    for (path, module) in Path::new("spec.mgr.modules").entries(&cx.spec.mgr.modules) {
        let advice = match module.name.as_str() {
            "" => "give it a name",
            "dashboard" => "use spec.dashboard instead",
            "prometheus" => "use spec.monitoring instead",
            "crash" => "use spec.crashCollector instead",
            "pg_autoscaler" | "devicehealth" | "progress" | "rbd_support" | "status" | "volumes"
                if !module.enabled =>
            {
                let message =
                    fix("Ceph always runs this module, so Rook fails to disable it", "remove the entry");
                findings.add(&MGR_MODULE, path.field("enabled"), message);
                continue;
            }
            _ => continue,
        };
        let message = fix("Rook refuses this module and skips those after it", advice);
        findings.add(&MGR_MODULE, path.field("name"), message);
    }
}

fn resources(cx: &RuleContext<'_>, findings: &mut Findings) {
    for (daemon, resources) in &cx.spec.resources {
        for shortfall in shortfalls(resources) {
            let severity = match daemon.as_str() {
                "mon" | "mgr" => Severity::Deny,
                osd if osd.starts_with("osd") => severity_for_osds(&shortfall),
                // The daemon may be disabled, or the key unused.
                _ => Severity::Warn,
            };
            shortfall.report(severity, Path::new("spec.resources").key(daemon), findings);
        }
    }
}

/// Rook itself stops at the memory. Other amounts may yet be overridden for a node or a class.
pub(super) fn severity_for_osds(shortfall: &Shortfall<'_>) -> Severity {
    if shortfall.name == "memory" && shortfall.limit != Quantity::ZERO {
        Severity::Deny
    } else {
        Severity::Warn
    }
}

fn intervals(cx: &RuleContext<'_>, findings: &mut Findings) {
    let health = &cx.spec.health_check.daemon_health;
    for (path, periodic) in [
        ("spec.healthCheck.daemonHealth.mon", &health.mon),
        ("spec.healthCheck.daemonHealth.osd", &health.osd),
        ("spec.healthCheck.daemonHealth.status", &health.status),
        ("spec.monitoring", &Periodic { interval: cx.spec.monitoring.interval.clone() }),
    ] {
        periodic.check(Path::new(path), findings);
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    #[test]
    fn monitors_are_odd_and_apart_on_the_host_network() {
        let denied = "deny cluster-mons-share-host spec.mon.allowMultiplePerNode";
        CLUSTER.creates(&[
            ("mon: {count: 0, allowMultiplePerNode: true}", ""),
            ("mon: {count: 10}", "deny cluster-daemon-count spec.mon.count"),
            ("mgr: {count: -1}", "deny cluster-daemon-count spec.mgr.count"),
            ("mon: {count: 4}", "warn mon-count-even spec.mon.count"),
            ("mon: {count: 2, externalMonIDs: [far]}", ""),
            ("mon: {externalMonIDs: [far]}", "warn mon-count-even spec.mon.count"),
            ("mon: {count: 1, allowMultiplePerNode: true}, network: {provider: host}", ""),
            ("mon: {allowMultiplePerNode: true}, network: {provider: host}", denied),
            ("mon: {allowMultiplePerNode: true}, network: {hostNetwork: true}", denied),
        ]);
    }

    #[test]
    fn each_new_monitor_has_a_zone() {
        let zoned = |count, third| {
            format!("mon: {{count: {count}, zones: [{{name: a}}, {{name: b}}, {{name: {third}}}]}}")
        };
        let found = |severity| format!("{severity} cluster-mon-zones spec.mon.zones");
        CLUSTER.creates(&[(&zoned(3, "c"), ""), (&zoned(3, "a"), &found("deny"))]);
        CLUSTER.updates(&[
            (&zoned(3, "c"), &zoned(5, "c"), &found("deny")),
            (&zoned(3, "c"), &zoned(3, "a"), &found("warn")),
        ]);
    }

    #[test]
    fn a_stretch_cluster_has_one_arbiter_and_three_or_five_monitors() {
        let stretched = |count, first, second| {
            format!(
                "mon: {{count: {count}, zones: [{{name: a}}], stretchCluster: {{zones: [{{{first}}}, {{{second}}}, {{name: c}}]}}}}"
            )
        };
        let (arbiter, denied) =
            ("name: a, arbiter: true", "deny cluster-stretch spec.mon.stretchCluster.zones");
        CLUSTER.creates(&[
            (&stretched(0, arbiter, "name: b"), ""),
            (&stretched(5, arbiter, "name: b"), ""),
            (&stretched(4, arbiter, "name: b"), "deny cluster-stretch spec.mon.count"),
            (&stretched(5, "name: a", "name: b"), denied),
            (&stretched(5, arbiter, arbiter), denied),
            (&stretched(5, arbiter, ""), denied),
        ]);
    }

    #[test]
    fn some_modules_are_not_for_the_list() {
        CLUSTER.creates(&[("mgr: {modules: [{name: rook}]}", "")]);
        for name in ["''", "dashboard", "prometheus", "crash"] {
            let listed = format!("mgr: {{modules: [{{name: {name}}}]}}");
            CLUSTER.creates(&[(&listed, "warn cluster-mgr-module spec.mgr.modules[0].name")]);
        }
    }

    #[test]
    fn a_low_limit_is_denied_where_it_is_sure_to_fail() {
        for (daemon, resource, limit, severity) in [
            ("mon", "memory", 2, None),
            ("mon", "memory", 1, Some("deny")),
            ("mgr", "cpu", 0, Some("deny")),
            ("osd-ssd", "memory", 1, Some("deny")),
            ("osd", "memory", 0, Some("warn")),
            ("osd", "cpu", 1, Some("warn")),
            ("mgr-sidecar", "memory", 1, Some("warn")),
        ] {
            let spec = format!(
                "resources: {{{daemon}: {{requests: {{{resource}: 2Gi}}, limits: {{{resource}: {limit}Gi}}}}}}"
            );
            let expected =
                severity.map(|it| format!("{it} resources-limit-below-request spec.resources.{daemon}"));
            CLUSTER.creates(&[(&spec, &expected.unwrap_or_default())]);
        }
    }
}
