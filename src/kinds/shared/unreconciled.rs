//! The warning for an object that nothing will act on.

use crate::policy::{Reconciled, Upstream, prelude::*};

rules! {
    /// Stowgate is not told to reconcile this kind, and its upstream operator is not seen to do so.
    ///
    /// The object is stored, and nothing comes of it. Add its family to the chart's value `reconcile`, or
    /// install the upstream operator. Stowgate knows that operator by its Deployment, so turn this rule off
    /// if yours has another name or runs outside the cluster. An audit also reports a COSI driver that
    /// Stowgate made and no longer looks after. `stowgate check` never reports this.
    UNRECONCILED = Warn "object-unreconciled" on Cluster;
}

pub fn check<S>(upstream: &Upstream, cx: &RuleContext<'_, S>, findings: &mut Findings) {
    if !cx.facts.connected || Reconciled::may_include(cx.facts.settings, cx.resource) {
        return;
    }
    let objects = &cx.facts.objects;
    let (Some(definition), Some(operators)) =
        (objects.definition(cx.resource), objects.known(upstream.deployments))
    else {
        return;
    };
    // One that is scaled to zero counts, since it may be stopped only for a while.
    if !operators.is_empty() && (!definition.ours || upstream.acts_under_our_crd) {
        return;
    }
    let help = upstream.how_to_reconcile();
    let message = if definition.ours {
        fix("Stowgate only checks this kind, and will not act on it", help)
    } else {
        let problem = format!("Stowgate only checks this kind, and sees no Deployment of {}", upstream.name);
        fix(problem, format!("install that, or {help}"))
    };
    findings.add(&UNRECONCILED, "kind", message);
}

/// For what a reconciler made, and left running when its family was no longer named.
pub fn left_running(upstream: &Upstream) -> Findings {
    let help = format!("delete it if it is not needed, or {}", upstream.how_to_reconcile());
    let message = fix("Stowgate made this, and no longer looks after it", help);
    Findings::of(|findings| findings.add(&UNRECONCILED, "kind", message))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::{
        kinds::{Family, Selection},
        policy::Operator::{self, Stowgate, Unknown},
        reconcile::Reconciler,
        testing::Fixture,
    };

    const WARNING: &str = "warn object-unreconciled kind";

    fn reconciler(family: &str) -> &'static Reconciler {
        Family::named(family).unwrap().reconcilers[0]
    }

    /// `operators` are the upstream operator's Deployments, where they are known.
    fn cluster(family: &str, flag: &str, is_ours: bool, operators: Option<&[Value]>) -> Fixture {
        let Reconciler { subjects, upstream, .. } = reconciler(family);
        let define = if is_ours { Fixture::installed } else { Fixture::beside_upstream };
        let mut fixture = define(Fixture::cluster(), subjects.resource);
        fixture.settings = fixture.settings.with(Selection::of(&[flag]).unwrap().reconciled());
        match operators {
            Some(operators) => fixture.with(upstream.deployments, operators.to_vec()),
            None => fixture,
        }
    }

    fn scaled(wanted: u8, pods: u8) -> [Value; 1] {
        [json!({"metadata": {"name": "a"}, "spec": {"replicas": wanted}, "status": {"replicas": pods}})]
    }

    #[test]
    fn it_warns_only_where_nothing_is_known_to_reconcile() {
        let (running, stopped) = (scaled(1, 1), scaled(0, 0));
        for (family, flag, is_ours, operators, warns) in [
            ("cosi", "none", true, Some(&[][..]), true),
            ("cosi", "fleet", true, Some(&running), true),
            ("cosi", "none", false, Some(&[]), true),
            ("cosi", "none", false, Some(&running), false),
            ("cosi", "none", false, None, false),
            ("cosi", "cosi", false, Some(&[]), false),
            ("cosi", "auto", true, Some(&[]), false),
            ("provider", "none", true, Some(&[]), true),
            ("provider", "none", true, Some(&running), false),
            ("provider", "none", false, Some(&stopped), false),
            ("offering", "none", true, Some(&[]), true),
            ("monitors", "none", true, Some(&[]), true),
            // Without the storage plugin, naming the family would change nothing.
            ("fleet", "none", true, Some(&[]), false),
        ] {
            let bare = json!({"metadata": {"name": "a", "namespace": "stowgate-system"}, "spec": {}});
            let found = cluster(family, flag, is_ours, operators).create(reconciler(family).policy, bare);
            assert_eq!(found.contains(WARNING), warns, "{family} {flag} {is_ours} {operators:?}");
        }
        let fleet = json!({"metadata": {"name": "a"}, "spec": {"plugin": {"distributedStorage": {}}}});
        let policy = reconciler("fleet").policy;
        assert!(cluster("fleet", "none", true, Some(&[])).create(policy, fleet.clone()).contains(WARNING));
        assert!(!Fixture::offline().create(policy, fleet).contains(WARNING));
    }

    #[test]
    fn a_named_kind_is_upstreams_while_its_operator_is_in_charge() {
        let (starting, stopping, stopped) = (scaled(1, 0), scaled(0, 1), scaled(0, 0));
        for (family, is_ours, operators, expected) in [
            ("fleet", false, None, Unknown),
            ("fleet", false, Some(&[][..]), Stowgate),
            ("fleet", false, Some(&starting), Operator::Upstream),
            ("fleet", false, Some(&stopping), Operator::Upstream),
            ("fleet", false, Some(&stopped), Stowgate),
            ("fleet", true, Some(&starting), Operator::Upstream),
            ("cosi", false, Some(&stopped), Operator::Upstream),
            ("cosi", true, Some(&starting), Stowgate),
        ] {
            let fixture = cluster(family, family, is_ours, operators);
            let found = fixture.facts().operator_of(reconciler(family).subjects.resource);
            assert_eq!(found, expected, "{family} {is_ours} {operators:?}");
        }
    }
}
