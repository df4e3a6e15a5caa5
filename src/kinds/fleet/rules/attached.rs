//! An AttachedCluster, which decides where a Fleet's Ceph goes.

use crate::{
    kinds::{
        fleet::{
            api::FLEET,
            flux::RELEASES,
            index::{self, FLEETS},
            members::{ATTACHED_CLUSTER, AttachedSpec},
        },
        shared::{access, upstream::KURATOR},
    },
    object::Document,
    policy::{Access, Decoding, Foreign, prelude::*},
};

rules! {
    /// The kubeconfig of a member that runs Ceph changes.
    ///
    /// Flux would install Ceph on whatever cluster the new one leads to, and leave the old one unattended. So
    /// Stowgate stops that member at `MemberMoved`. Put the old Secret and key back. If it is the same cluster,
    /// or you mean to move, waive this rule on the Fleet. Kurator follows the change at once.
    MOVED = Warn "fleet-member-moved" on Cluster, guards OthersData, reads [&FLEETS, &RELEASES];
}

pub static POLICY: Policy<AttachedSpec> = Policy {
    rules: &[RULES],
    decoding: Decoding::Lenient { pivotal: &[] },
    checks: &[moved],
    access: Some(needed),
    linked: [|_| vec![KURATOR.deployments], |_| Vec::new()],
    foreign: Some(Foreign { names: &[], concerns: |_, _| true }),
    calls: Calls::OPEN,
    ..Policy::of(&ATTACHED_CLUSTER)
};

fn moved(cx: &RuleContext<'_, AttachedSpec>, findings: &mut Findings) {
    let identity = |spec: &AttachedSpec| spec.kubeconfig.as_ref().map(|it| it.identity(&cx.meta.namespace));
    let Some((from, to)) = cx.old.and_then(|old| identity(&old.spec)).zip(identity(cx.spec)) else { return };
    let objects = &cx.facts.objects;
    let may_run = objects.known(&RELEASES).is_none_or(|releases| releases.has_indexed(&from));
    if from != to && may_run && index::is_listed(cx.meta, objects) {
        let message = fix(
            "a Fleet's Ceph runs on this member, and would be installed anew wherever the new kubeconfig leads",
            format!("put the old one back, or if it is the same cluster, waive {} on the Fleet", MOVED.id),
        );
        findings.add(&MOVED, "spec.kubeconfig", message);
    }
}

/// Naming a listed member's cluster is as good as writing its releases.
fn needed(member: &Document<'_>, old: Option<&Document<'_>>, facts: &Facts<'_>) -> Option<Access> {
    let may_be_listed =
        || facts.objects.known(&FLEETS).is_none() || index::is_listed(&member.meta, &facts.objects);
    (access::asks_for_plan(&FLEET, member, old, facts) && may_be_listed())
        .then(|| super::to_install(&member.meta))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{
        kinds::fleet::stage::Stage,
        testing::{Fixture, fleet::*},
    };

    #[test]
    fn another_kubeconfig_matters_only_for_a_listed_member() {
        let moved = patched(attached("a"), json!({"spec": {"kubeconfig": {"name": "other"}}}));
        let spelt_out = patched(attached("a"), json!({"spec": {"kubeconfig": {"key": "value"}}}));
        let listing = |member| {
            let releases = [release(Stage::Operator, "a", "1.20.6")];
            Fixture::reconciling(&FLEET).with(&FLEETS, [fleet(&[member])]).with(&RELEASES, releases)
        };
        assert_eq!(
            listing("a").update(&POLICY, attached("a"), moved.clone()),
            "warn fleet-member-moved spec.kubeconfig"
        );
        assert_eq!(listing("a").update(&POLICY, attached("a"), spelt_out), "");
        assert_eq!(listing("b").update(&POLICY, attached("a"), moved.clone()), "");
        assert_eq!(
            listing("a").rights(&POLICY, moved.clone(), None),
            ["create helmrepositories n", "create helmreleases n"]
        );
        assert_eq!(listing("b").rights(&POLICY, moved, None), [""; 0]);
    }
}
