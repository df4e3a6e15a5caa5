//! A change of the version of Rook's operator.

use super::{ByPath, policy};
use crate::{
    ceph::{
        DEPLOYMENT, STORES,
        releases::{HANDS_DRIVERS_OVER, WITHOUT_DRIVERS},
        version::{Installer, RookVersion},
    },
    object::{Document, FieldPath},
    policy::{Foreign, prelude::*},
};

pub const NAME: &str = "rook-ceph-operator";

/// For the webhook, which gets no other Deployment.
pub static POLICY: Policy<ByPath> = Policy {
    rules: &[RULES],
    checks: &[check],
    foreign: Some(Foreign { names: &[NAME], concerns: |_, _| true }),
    calls: Calls {
        operations: &["UPDATE"],
        ..Calls::only_if("request.?name.orValue('') == 'rook-ceph-operator'")
    },
    ..policy(&DEPLOYMENT, |_, _| true)
};

rules! {
    /// Rook's operator skips a minor version, or goes back.
    ///
    /// Rook supports only the step to the next minor version, and no downgrade. Its chart reaches 1.20 only from
    /// 1.19.5 or later, which hands the CSI drivers over. `stowgate preflight` names the way. The warning is
    /// harmless for a version that never ran.
    STEP = Warn "rook-upgrade-step";

    /// Rook's operator runs on the host's network without the cluster's DNS.
    ///
    /// It cannot resolve a gateway's Service, so no store user and no bucket claim is served. Set `dnsPolicy` to
    /// `ClusterFirstWithHostNet`.
    DNS = Warn "operator-dns" on Cluster, reads [&STORES];
}

pub fn check<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let pod = |field| cx.object.value(&format!("spec.template.spec.{field}"));
    let lacks_dns = pod("hostNetwork") == true
        && pod("dnsPolicy") != "ClusterFirstWithHostNet"
        && pod("dnsConfig").is_null();
    if cx.meta.name == NAME && lacks_dns && !cx.facts.objects.all(&STORES).is_empty() {
        let message = fix(
            "on the host's network, the operator cannot resolve a gateway's Service",
            "use ClusterFirstWithHostNet",
        );
        findings.add(&DNS, "spec.template.spec.dnsPolicy", message);
    }
    let version_of = |operator: &Document<'_>| {
        let (field, image) =
            operator.texts("spec.template.spec.containers[].image").pop().filter(|_| cx.meta.name == NAME)?;
        Some((field, RookVersion::of_image(&image)?))
    };
    if let Some(((_, from), (field, to))) =
        cx.old.and_then(|old| version_of(old.object)).zip(version_of(cx.object))
    {
        check_step(from, to, Installer::of(cx.meta), field, findings);
    }
}

pub fn check_step(
    from: RookVersion,
    to: RookVersion,
    installer: Installer,
    field: FieldPath,
    findings: &mut Findings,
) {
    let message = if to.0 < from.0 {
        fix(
            format!("takes Rook back from {from} to {to}, which Rook does not support"),
            format!("keep {from}, unless that never ran"),
        )
    } else if to.0 - from.0 > 1 {
        fix(
            format!("takes Rook from {from} to {to}, and Rook upgrades one minor version at a time"),
            format!("go to 1.{} first", from.0 + 1),
        )
    } else if installer == Installer::Helm && from < HANDS_DRIVERS_OVER && to >= WITHOUT_DRIVERS {
        fix(
            format!("Helm cannot take the CSI drivers over from Rook {from}"),
            format!("go to {HANDS_DRIVERS_OVER} or a later patch first"),
        )
    } else {
        return;
    };
    findings.add(&STEP, field, message);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::Fixture;

    #[test]
    fn rook_goes_one_minor_version_forwards() {
        let operator = |tag, installer| {
            let mut operator = RookVersion::pinned(tag).operator("rook").unwrap();
            operator["metadata"]["labels"] = json!({"app.kubernetes.io/managed-by": installer});
            operator
        };
        let warned = "warn rook-upgrade-step spec.template.spec.containers[0].image";
        for (from, to, installer, expected) in [
            ("1.18.2", "1.19.0", "Helm", ""),
            ("1.19.5", "1.19.4", "Helm", ""),
            ("1.19.5", "1.20.0", "Helm", ""),
            ("1.19.4", "1.20.0", "kustomize", ""),
            ("1.19.4", "1.20.0", "Helm", warned),
            ("1.18.9", "1.20.0", "kustomize", warned),
            ("1.20.0", "1.19.9", "kustomize", warned),
        ] {
            assert_eq!(
                Fixture::offline().update(&POLICY, operator(from, installer), operator(to, installer)),
                expected,
                "{from} {to}"
            );
        }
    }
}
