//! The deletion of a member's cluster release, for which Flux uninstalls Ceph.

use serde::de::IgnoredAny;

use crate::{
    kinds::{
        chart::upgrade::UNINSTALL,
        fleet::{
            api::{self, Spec},
            flux::RELEASE,
            index::FLEETS,
            stage::{FLEET_LABEL, PLUGIN_LABEL, Stage},
        },
    },
    object::Key,
    policy::{Decoding, Foreign, prelude::*},
    reconcile::OWNED,
};

pub static POLICY: Policy<IgnoredAny> = Policy {
    decoding: Decoding::Lenient { pivotal: &[] },
    deletion_checks: &[deletion],
    deletion_rules: &[&[&UNINSTALL]],
    linked: [|_| Vec::new(), |_| vec![&FLEETS]],
    foreign: Some(Foreign { names: &[], concerns: |_, _| false }),
    calls: Calls { operations: &[], deletion_label: Some(PLUGIN_LABEL), ..Calls::OPEN },
    ..Policy::of(&RELEASE)
};

fn deletion(cx: &RuleContext<'_, IgnoredAny>, findings: &mut Findings) {
    let is_cluster = cx.meta.label(PLUGIN_LABEL) == Some(Stage::Cluster.plugin());
    let member = cx.meta.name.strip_prefix(Stage::Cluster.prefix()).filter(|_| is_cluster);
    let Some(member) = member.filter(|_| cx.facts.connected && cx.object.value("spec.suspend") != true)
    else {
        return;
    };
    let key = Key::new(&cx.meta.namespace, cx.meta.label(FLEET_LABEL).unwrap_or_default());
    let fleet = cx.facts.objects.all(&FLEETS).get(&key);
    if fleet.is_some_and(|it| it.meta.annotation_list(api::UNINSTALL).any(|name| name == member)) {
        return;
    }
    let is_listed = fleet.filter(|it| !it.meta.is_deleting()).and_then(|it| it.spec::<Spec>().ok());
    let is_listed = is_listed.is_some_and(|spec| spec.storage_members().contains(member));
    // Kurator and the garbage collector remove Kurator's own once the member has left, and would retry for ever.
    let severity = Severity::denying_if(is_listed || cx.meta.label(OWNED).is_some());
    let message = fix(
        format!("Flux would uninstall Ceph from {}, with its data", quote(member)),
        format!(
            "to mean that, name it in the Fleet's {}; to leave Ceph running, suspend this first",
            api::UNINSTALL
        ),
    );
    findings.add_as(severity, &UNINSTALL, "metadata.name", message);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{Fixture, fleet::*};

    #[test]
    fn a_cluster_release_goes_by_consent_or_suspended() {
        let ours = || release(Stage::Cluster, "a", "1.20.6");
        let kurators = || patched(ours(), json!({"metadata": {"labels": {OWNED: null}}}));
        let (denied, warned) = ("deny chart-uninstall metadata.name", "warn chart-uninstall metadata.name");
        for (fleet, release, expected) in [
            (Some(fleet(&["a"])), ours(), denied),
            (None, ours(), denied),
            (Some(fleet(&["a"])), kurators(), denied),
            (Some(fleet(&[])), kurators(), warned),
            (Some(deleting(fleet(&["a"]))), kurators(), warned),
            (Some(consenting(fleet(&[]), "a")), ours(), ""),
            (Some(fleet(&["a"])), patched(ours(), json!({"spec": {"suspend": true}})), ""),
            (Some(fleet(&["ceph-a"])), release(Stage::Operator, "ceph-a", "1.20.6"), ""),
        ] {
            assert_eq!(Fixture::cluster().with(&FLEETS, fleet).delete(&POLICY, release), expected);
        }
    }
}
