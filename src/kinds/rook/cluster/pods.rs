//! The labels, annotations and placement that a cluster gives its pods.

use super::{RuleContext, Spec};
use crate::{
    kinds::pod::placement,
    policy::prelude::*,
    syntax::names::{is_label_value, is_qualified_name},
};

rules! {
    /// A label or annotation for Ceph's pods is malformed.
    ///
    /// The API server would refuse the pods that carry it. For a daemon that may not run, this only
    /// warns.
    METADATA = Deny "cluster-daemon-metadata";
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    metadata(cx, findings);
    placements(cx, findings);
}

fn metadata(cx: &RuleContext<'_>, findings: &mut Findings) {
    for (section, by_daemon, is_label) in
        [("spec.labels", &cx.spec.labels, true), ("spec.annotations", &cx.spec.annotations, false)]
    {
        let entries = by_daemon.iter().flat_map(|(daemon, all)| all.iter().map(move |entry| (daemon, entry)));
        for (daemon, (key, value)) in entries {
            // Only an annotation's prefix may have capitals.
            let message =
                if !(is_qualified_name(key) || (!is_label && is_qualified_name(&key.to_lowercase()))) {
                    fix(format!("{} is not a valid key", quote(key)), "write one such as example.com/role")
                } else if is_label && !is_label_value(value) {
                    fix(
                        format!("{} is not a label value", quote(value)),
                        "use up to 63 letters, digits, '-', '_' or '.'",
                    )
                } else {
                    continue;
                };
            findings.add_as(
                severity_for(daemon, cx.spec),
                &METADATA,
                Path::new(section).key(daemon).key(key),
                message,
            );
        }
    }
}

fn placements(cx: &RuleContext<'_>, findings: &mut Findings) {
    for (daemon, placement) in &cx.spec.placement {
        let strictest = severity_for(daemon, cx.spec);
        findings.rewriting(
            move |finding: &mut Finding| finding.severity = finding.severity.max(strictest),
            |findings| placement::check(placement, Path::new("spec.placement").key(daemon), findings),
        );
    }
}

/// A fault is certain to show only in a daemon that is certain to run.
fn severity_for(daemon: &str, spec: &Spec) -> Severity {
    match daemon {
        "all" | "mon" | "mgr" => Severity::Deny,
        "osd" | "prepareosd" if spec.storage.use_all_nodes || !spec.storage.nodes.is_empty() => {
            Severity::Deny
        }
        _ => Severity::Warn,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    #[test]
    fn what_the_api_server_would_refuse_in_a_pod_is_denied() {
        let toleration = |severity, daemon| {
            format!("{severity} placement-toleration spec.placement.{daemon}.tolerations[0].operator")
        };
        CLUSTER.creates(&[
            ("labels: {all: {a: b}}, annotations: {mon: {Example.com/a: b c}}", ""),
            ("labels: {mon: {a: b c}}", "deny cluster-daemon-metadata spec.labels.mon.a"),
            ("annotations: {osd: {a b: c}}", "deny cluster-daemon-metadata spec.annotations.osd[a b]"),
            ("labels: {cleanup: {a: b c}}", "warn cluster-daemon-metadata spec.labels.cleanup.a"),
            ("placement: {all: {tolerations: [{operator: Exists}]}}", ""),
            ("placement: {all: {tolerations: [{}]}}", &toleration("deny", "all")),
            ("placement: {arbiter: {tolerations: [{}]}}", &toleration("warn", "arbiter")),
        ]);
    }
}
