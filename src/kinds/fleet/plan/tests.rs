use serde_json::{Value, json};

use crate::{
    kinds::fleet::{
        RECONCILER,
        flux::{RELEASES, REPOSITORIES},
        index::FLEETS,
        members::{ATTACHED_CLUSTERS, CLUSTERS},
        stage::Stage::{self, Cluster, CsiDrivers, Operator},
    },
    reconcile::{Child, Plan, Step},
    testing::{Fixture, fleet::*, outline, stored},
};

fn fixture(releases: impl IntoIterator<Item = Value>) -> Fixture {
    Fixture::cluster().with(&ATTACHED_CLUSTERS, ["a", "b", "ceph-a"].map(attached)).with(&RELEASES, releases)
}

fn installed(member: &str) -> [Value; 3] {
    Stage::ALL.map(|stage| release(stage, member, "1.20.6"))
}

/// One member's steps, up to the first that certainly stops them, without the repositories' writes.
fn lane(mut plan: Plan, member: &str) -> Vec<String> {
    plan.stages.iter_mut().for_each(|stage| stage.retain(|lane| lane.name == member));
    let mut steps = outline(&plan);
    steps.retain(|step| !step.starts_with("apply HelmRepository"));
    let stop = steps.iter().position(|step| step.starts_with("wait") || step.starts_with("halt"));
    steps.truncate(stop.map_or(usize::MAX, |stop| stop + 1));
    steps.into_iter().map(|step| step.replace(" HelmRelease n/", " ")).collect()
}

fn child<'a>(plan: &'a Plan, kind_and_name: &str) -> &'a Child {
    let mut steps = plan.stages.iter().flatten().flat_map(|lane| &lane.steps);
    let name = kind_and_name.replace(' ', " n/");
    steps
        .find_map(|step| match step {
            Step::Apply(child) if child.to_string() == name => Some(child),
            _ => None,
        })
        .unwrap()
}

fn chart(plan: &Plan, release: &str) -> String {
    let spec = &child(plan, &format!("HelmRelease {release}")).body["spec"]["chart"]["spec"];
    format!("{} {}", spec["chart"], spec["version"]).replace('"', "")
}

const THREE_STAGES: [&str; 3] = ["apply rook-a", "apply ceph-csi-a", "apply rook-ceph-a"];
const TWO_STAGES: [&str; 2] = ["apply rook-a", "apply rook-ceph-a"];

#[test]
fn the_csi_drivers_come_between_the_two_from_1_20_on() {
    let at = |version, releases: Vec<_>| {
        lane(fixture(releases).plan(&RECONCILER, with_chart(json!({"version": version}))), "a")
    };
    let resolved =
        |to| vec![patched(release(Operator, "a", "*"), json!({"status": {"lastAttemptedRevision": to}}))];
    assert_eq!(at("", vec![]), THREE_STAGES);
    assert_eq!(at("1.19.9", vec![]), TWO_STAGES);
    assert_eq!(at("*", vec![]), ["apply rook-a", "wait OperatorInstalling"]);
    assert_eq!(at("*", resolved("v1.19.9")), TWO_STAGES);
    assert_eq!(at("*", resolved("v1.21.0")), THREE_STAGES);
}

#[test]
fn each_field_of_chart_has_its_own_default() {
    let plan = fixture([]).plan(&RECONCILER, with_chart(json!({"version": "1.19.9"})));
    assert_eq!(
        [chart(&plan, "rook-a"), chart(&plan, "rook-ceph-a")],
        ["rook-ceph 1.19.9", "rook-ceph-cluster 1.19.9"]
    );
    assert_eq!(child(&plan, "HelmRepository rook-a").body["spec"]["url"], "https://charts.rook.io/release");

    let plan =
        fixture([]).plan(&RECONCILER, with_chart(json!({"name": "fork", "repository": "oci://mirror"})));
    assert_eq!(
        [chart(&plan, "rook-a"), chart(&plan, "rook-ceph-a")],
        ["fork 1.20.6", "rook-ceph-cluster 1.20.6"]
    );
    assert_eq!(
        child(&plan, "HelmRepository rook-ceph-a").body["spec"],
        json!({"type": "oci", "url": "oci://mirror", "interval": "5m0s"})
    );
}

#[test]
fn an_existing_release_pins_the_version() {
    let versions = |releases: Vec<_>| {
        let plan = fixture(releases).plan(&RECONCILER, fleet(&["a", "b"]));
        ["rook-a", "rook-b"].map(|name| chart(&plan, name).replace("rook-ceph ", ""))
    };
    assert_eq!(versions(vec![release(Operator, "a", "1.11.11")]), ["1.11.11", "1.11.11"]);
    assert_eq!(
        versions(vec![release(Cluster, "a", "1.12.0"), release(Operator, "b", "1.13.0")]),
        ["1.12.0", "1.13.0"]
    );
    assert_eq!(versions(vec![release(Operator, "gone", "1.11.11")]), ["1.20.6", "1.20.6"]);
}

#[test]
fn readiness_of_an_earlier_generation_opens_no_gate() {
    let plan = fixture([]).plan(&RECONCILER, fleet(&["a"]));
    let gate = |patch| {
        let release = stored(patched(release(Operator, "a", "1.20.6"), patch));
        child(&plan, "HelmRelease rook-a").check_gate(&release).map_err(|note| note.reason)
    };
    let stale = json!([{"type": "Ready", "status": "True", "observedGeneration": 0}]);
    assert_eq!(gate(json!({})), Ok(()));
    assert_eq!(gate(json!({"metadata": {"generation": 2}})), Err("OperatorInstalling"));
    assert_eq!(gate(json!({"status": {"conditions": stale}})), Err("OperatorInstalling"));
    assert_eq!(
        gate(json!({"metadata": {"generation": 2}, "spec": {"suspend": true}})),
        Err("ReleaseSuspended")
    );
}

#[test]
fn a_cluster_is_reached_by_its_kubeconfig_and_not_its_cloud_credentials() {
    let plan = |status| {
        let spec = json!({"credential": {"secretRef": "cloud"}});
        let cluster = json!({"metadata": {"namespace": "n", "name": "a"}, "spec": spec, "status": status});
        fixture([])
            .with(&CLUSTERS, [cluster])
            .plan(&RECONCILER, patched(fleet(&[]), json!({"spec": {"clusters": [{"name": "a"}]}})))
    };
    let ready = plan(json!({"phase": "Ready", "kubeconfigSecretRef": "admin"}));
    assert_eq!(
        child(&ready, "HelmRelease rook-a").body["spec"]["kubeConfig"],
        json!({"secretRef": {"name": "admin", "key": "value"}})
    );
    assert_eq!(lane(plan(json!({"phase": "Ready"})), "a"), ["wait MemberNotReady"]);
    assert_eq!(
        lane(plan(json!({"phase": "Provisioning", "kubeconfigSecretRef": "admin"})), "a"),
        ["wait MemberNotReady"]
    );
}

#[test]
fn a_listed_member_is_never_uninstalled_whatever_ails_it() {
    let named = consenting(fleet(&["a"]), "a");
    let with = |members: Vec<_>, fleet| {
        lane(fixture(installed("a")).with(&ATTACHED_CLUSTERS, members).plan(&RECONCILER, fleet), "a")
    };
    let broken = |patch| vec![patched(attached("a"), patch)];
    let listing = |clusters| patched(named.clone(), json!({"spec": {"clusters": clusters}}));
    assert_eq!(with(vec![], named.clone()), ["wait MemberMissing"]);
    assert_eq!(with(broken(json!({"status": {"ready": false}})), named.clone()), ["wait MemberNotReady"]);
    assert_eq!(with(broken(json!({"spec": {"kubeconfig": 1}})), named.clone()), ["halt MemberInvalid"]);
    assert_eq!(with(vec![], listing(json!([{"name": "a", "kind": "Pod"}]))), ["halt MemberInvalid"]);
    assert_eq!(
        with(vec![], listing(json!([{"name": "a"}, {"name": "a", "kind": "AttachedCluster"}]))),
        ["halt MemberInvalid"]
    );
    assert_eq!(
        outline(&fixture(installed("a")).plan(&RECONCILER, listing(json!("a")))),
        ["halt InvalidSpec"]
    );
}

#[test]
fn a_member_that_left_is_uninstalled_in_reverse_and_only_by_consent() {
    let fixture = fixture(installed("a")).with(&REPOSITORIES, [release(Operator, "a", "")]);
    let removal =
        ["delete rook-ceph-a", "delete ceph-csi-a", "delete rook-a", "delete HelmRepository n/rook-a"];
    let unreadable = deleting(patched(fleet(&[]), json!({"spec": "broken"})));
    for fleet in [fleet(&["b"]), with_plugin(Value::Null), deleting(fleet(&["a"])), unreadable] {
        assert_eq!(lane(fixture.plan(&RECONCILER, consenting(fleet.clone(), "a")), "a"), removal);
        assert_eq!(lane(fixture.plan(&RECONCILER, consenting(fleet, "b")), "a"), [""; 0]);
    }
    assert_eq!(fixture.plan(&RECONCILER, fleet(&[])).events[0].note.reason, "LeftRunning");
}

#[test]
fn a_suspended_cluster_keeps_its_operator() {
    let leave = |releases| lane(fixture(releases).plan(&RECONCILER, consenting(fleet(&[]), "a")), "a");
    let suspended = |stage| patched(release(stage, "a", "1.19.9"), json!({"spec": {"suspend": true}}));
    assert_eq!(leave([release(Operator, "a", "1.19.9"), suspended(Cluster)]), ["halt ReleaseSuspended"]);
    assert_eq!(leave([suspended(Operator), suspended(Cluster)]), ["delete rook-ceph-a", "delete rook-a"]);
}

#[test]
fn what_another_fleet_or_member_has_is_neither_written_nor_deleted() {
    let labels = json!({"fleet.kurator.dev/name": "old", "stowgate.dev/owner": "n.old"});
    let theirs = fixture([patched(release(Cluster, "a", "1.20.6"), json!({"metadata": {"labels": labels}}))]);
    assert_eq!(lane(theirs.plan(&RECONCILER, fleet(&["a"])), "a"), ["halt MemberTaken"]);
    assert_eq!(lane(theirs.plan(&RECONCILER, consenting(fleet(&[]), "a")), "a"), [""; 0]);

    let contested = |releases: Vec<_>| {
        lane(fixture(releases).with(&FLEETS, [older_fleet(&["a"])]).plan(&RECONCILER, fleet(&["a"])), "a")
    };
    assert_eq!(contested(vec![]), ["halt MemberTaken"]);
    assert_eq!(contested(installed("a").into()), THREE_STAGES);

    assert_eq!(lane(fixture([]).plan(&RECONCILER, fleet(&["a", "ceph-a"])), "ceph-a"), ["halt MemberTaken"]);
    assert_eq!(
        lane(fixture(installed("a")).plan(&RECONCILER, fleet(&["ceph-a"])), "ceph-a"),
        ["halt MemberTaken"]
    );
}

#[test]
fn no_write_makes_flux_uninstall_or_rook_take_every_disk() {
    let renamed = with_chart(json!({"name": "fork"}));
    assert_eq!(lane(fixture(installed("a")).plan(&RECONCILER, renamed), "a"), ["halt ChartChanged"]);

    let disks = json!({"storage": {"useAllNodes": true, "nodes": [{"name": "n"}]}});
    let greedy = || with_plugin(json!({"storage": disks}));
    assert_eq!(lane(fixture([]).plan(&RECONCILER, greedy()), "a").last().unwrap(), "halt InvalidSpec");
    let running =
        patched(release(Cluster, "a", "1.20.6"), json!({"spec": {"values": {"cephClusterSpec": disks}}}));
    assert_eq!(lane(fixture([running]).plan(&RECONCILER, greedy()), "a"), THREE_STAGES);
}

#[test]
fn the_version_of_the_csi_drivers_is_kept() {
    let plan = |releases: Vec<_>| fixture(releases).plan(&RECONCILER, fleet(&["a"]));
    assert_eq!(chart(&plan(vec![]), "ceph-csi-a"), "ceph-csi-drivers 1.0.4");
    assert_eq!(chart(&plan(vec![release(CsiDrivers, "a", "1.1.0")]), "ceph-csi-a"), "ceph-csi-drivers 1.1.0");
}

#[test]
fn a_fleet_without_storage_is_not_touched() {
    let plain = with_plugin(Value::Null);
    assert!(fixture([]).plan(&RECONCILER, plain.clone()).is_skipped);
    assert!(fixture([]).plan(&RECONCILER, deleting(plain)).is_skipped);
}

#[test]
fn a_lagging_member_goes_through_each_minor_version() {
    let at = |stage, asked, history: &[(&str, &str)]| {
        let history = Value::from_iter(
            history.iter().map(|(version, status)| json!({"chartVersion": version, "status": status})),
        );
        patched(release(stage, "a", asked), json!({"status": {"history": history}}))
    };
    let on = |stage, version| at(stage, version, &[(version, "deployed")]);
    let never_found = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
    for (releases, expected) in [
        (vec![on(Operator, "1.20.6"), on(Cluster, "1.20.6")], "1.21.x"),
        (vec![on(Operator, "1.21.3"), on(Cluster, "1.20.6")], "1.21.x"),
        (
            vec![
                on(Operator, "1.21.3"),
                at(Cluster, "1.21.x", &[("1.21.3", "failed"), ("1.20.6", "deployed")]),
            ],
            "1.21.x",
        ),
        (vec![on(Operator, "1.21.3"), on(Cluster, "1.21.3")], "1.22.x"),
        (vec![on(Operator, "1.22.1"), on(Cluster, "1.20.6")], "1.22.x"),
        (vec![on(Operator, "1.22.1"), on(Cluster, "1.22.1")], "1.23.0"),
        (vec![patched(release(Operator, "a", "1.2.0"), never_found)], "1.23.0"),
    ] {
        let plan = fixture(releases).plan(&RECONCILER, with_chart(json!({"version": "1.23.0"})));
        assert_eq!(chart(&plan, "rook-a"), format!("rook-ceph {expected}"));
    }
}

#[test]
fn one_cluster_is_installed_once_and_never_removed_under_another_name() {
    let twin = |name| patched(attached(name), json!({"spec": {"kubeconfig": {"name": "a", "key": "value"}}}));
    let lanes = |releases: Vec<_>, members: Vec<_>, fleet: Value| {
        let fixture = fixture(releases).with(&ATTACHED_CLUSTERS, members);
        ["a", "b"].map(|member| lane(fixture.plan(&RECONCILER, fleet.clone()), member)[0].clone())
    };
    let both = || vec![twin("a"), twin("b")];
    assert_eq!(lanes(vec![], both(), fleet(&["b", "a"])), ["halt MemberDuplicate", "apply rook-b"]);
    assert_eq!(
        lanes(installed("a").into(), both(), fleet(&["b", "a"])),
        ["apply rook-a", "halt MemberDuplicate"]
    );
    let renamed = || consenting(fleet(&["b"]), "a");
    assert_eq!(lanes(installed("a").into(), both(), renamed()), ["halt MemberRenamed"; 2]);
    assert_eq!(
        lanes(installed("a").into(), vec![], renamed()),
        ["wait RenameSuspected", "wait MemberMissing"]
    );
}
