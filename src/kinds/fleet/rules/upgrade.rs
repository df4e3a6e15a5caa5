//! A Fleet's values and version, against what Helm has on each member.

use std::collections::HashSet;

use serde_json::value::RawValue;

use super::RuleContext;
use crate::{
    kinds::{
        chart::{
            RookVersion,
            upgrade::{self, Footprint, Removals},
        },
        fleet::{
            api::{FLEET, Layers, Plugin},
            flux::{self, RELEASE, RELEASES, ROOK_NAMESPACE},
            stage::{FLEET_LABEL, Stage},
            values,
        },
    },
    object::Stored,
    policy::prelude::*,
};

fn footprint(version: &str, values: &RawValue) -> Footprint {
    Footprint::of(RookVersion::pinned(version), ROOK_NAMESPACE, values)
}

pub fn from_release(release: &Stored, version: &str, values: &RawValue, findings: &mut Findings) {
    let running = footprint(&flux::version_of(release), flux::values_of(release));
    running.check_move(&footprint(version, values), Removals::All, findings);
}

/// `members` get these values, and had those `before`. The releases count where they are known, so that an edit
/// that has not reached Helm can be taken back.
pub fn check(
    cx: &RuleContext<'_>,
    (plugin, values): (&Plugin, &RawValue),
    before: Option<Layers<'_>>,
    members: &[&str],
    findings: &mut Findings,
) {
    let objects = &cx.facts.objects;
    let release_of = |member: &str| {
        let release = objects.all(&RELEASES).get(&Stage::Cluster.key(&cx.meta.namespace, member));
        release.filter(|it| it.is_stub || it.meta.label(FLEET_LABEL) == Some(&cx.meta.name))
    };
    let former = cx.old.map(|old| old.spec.storage_members()).unwrap_or_default();
    let has_newcomer = members.iter().any(|member| !former.contains(member) && release_of(member).is_none());
    if has_newcomer && upgrade::leaves_disks_open(values) {
        upgrade::warn_of_all_disks(findings);
    }

    let releases = Vec::from_iter(members.iter().filter_map(|member| release_of(member)));
    let found = Findings::of(|found| {
        let mut seen = HashSet::new();
        for release in releases.iter().filter(|release| !release.is_stub) {
            let (running, its_values) = (flux::version_of(release), flux::values_of(release).get());
            let version = plugin.version().unwrap_or(&running);
            let is_current = version == running && its_values == values.get();
            if !is_current && seen.insert((running.clone(), its_values)) {
                from_release(release, version, values, found);
            }
        }
        let is_edit = cx.old.is_some_and(|old| old.object != cx.object);
        if let Some(old) = before.filter(|_| is_edit && releases.iter().all(|release| release.is_stub)) {
            let was = old.plugin.version().unwrap_or_default();
            let next = footprint(plugin.version().unwrap_or(was), values);
            footprint(was, &values::cluster(old)).check_move(&next, Removals::All, found);
        }
    });
    // A new or restored Fleet has to get in, and its plan halts. And nothing is lost where nothing is installed.
    let is_uninstalled = releases.is_empty()
        && cx.facts.may_reconcile(&FLEET)
        && objects.is_installed(&RELEASE)
        && objects.known(&RELEASES).is_some();
    let mut told = HashSet::new();
    for mut finding in found.iter().filter(|it| told.insert((&it.field, &it.message))).cloned() {
        if before.is_none() || is_uninstalled {
            finding.severity = Severity::Warn;
        }
        findings.push(finding);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        kinds::fleet::POLICY,
        testing::{Fixture, fleet::*},
    };

    fn at(version: Option<&str>, extra: Value) -> Value {
        with_plugin(json!({"storage": disks(), "chart": {"version": version}, "extraArgs": extra}))
    }

    fn short(findings: String) -> String {
        let kept = findings.lines().filter(|line| !line.contains("fleet-chart-version"));
        Vec::from_iter(kept).join("\n").replace("spec.plugin.distributedStorage.", "")
    }

    fn running(version: &str) -> Fixture {
        Fixture::reconciling(&FLEET).with(&RELEASES, [release(Stage::Cluster, "a", version)])
    }

    #[test]
    fn an_edit_is_judged_by_what_helm_does_with_the_release() {
        let pools = json!({"cephBlockPools": [{"name": "fast", "spec": {"replicated": {"size": 3}}, "storageClass": {}}]});
        for (release, version, extra, expected) in [
            ("1.20.6", None, json!({"clusterName": "b"}), "deny chart-cluster-renamed extraArgs.clusterName"),
            ("1.20.6", None, pools, "deny chart-pool-removed extraArgs.cephBlockPools"),
            (
                "1.20.6",
                None,
                json!({"cephFileSystems": []}),
                "deny chart-pool-removed extraArgs.cephFileSystems",
            ),
            (
                "1.20.6",
                None,
                json!({"cephImage": {"tag": "v19.2.3"}}),
                "deny cluster-ceph-downgrade extraArgs.cephImage",
            ),
            ("1.19.5", None, json!({"cephImage": {"tag": "v19.2.3"}}), ""),
            ("1.20.6", Some("1.19.5"), json!({}), "deny cluster-ceph-downgrade chart.version"),
            ("1.19.5", Some("1.20.6"), json!({}), "warn cluster-major-upgrade chart.version"),
        ] {
            let found = running(release).update(&POLICY, at(None, json!({})), at(version, extra));
            assert_eq!(short(found), expected);
        }
    }

    #[test]
    fn what_has_not_reached_helm_can_be_taken_back() {
        let revert = |it: Fixture| {
            short(it.update(&POLICY, at(Some("1.20.6"), json!({})), at(Some("1.19.5"), json!({}))))
        };
        assert_eq!(revert(running("1.19.5")), "");
        assert_eq!(
            revert(Fixture::reconciling(&FLEET).with(&RELEASES, [])),
            "warn cluster-ceph-downgrade chart.version"
        );
        assert_eq!(revert(running("1.20.6")), "deny cluster-ceph-downgrade chart.version");
        assert_eq!(revert(Fixture::offline()), "deny cluster-ceph-downgrade chart.version");
    }

    #[test]
    fn every_disk_is_mentioned_whenever_a_member_is_new() {
        let open = |members| {
            patched(
                fleet(members),
                json!({"spec": {"plugin": {"distributedStorage": {"storage": {"storage": null}}}}}),
            )
        };
        let (warned, fixture) = ("warn chart-all-disks storage.storage", Fixture::offline());
        assert_eq!(short(fixture.create(&POLICY, open(&["a"]))), warned);
        assert_eq!(short(fixture.update(&POLICY, open(&["a"]), open(&["a", "b"]))), warned);
        assert_eq!(fixture.update(&POLICY, open(&["a"]), open(&["a"])), "");
    }
}
