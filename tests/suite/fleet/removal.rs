//! Ceph leaves a member only by consent, and in reverse order.

use super::*;

const CONSENT: &str = "stowgate.dev/uninstall";

fn installed(members: &[&str]) -> (Cluster, Server) {
    let cluster = cluster_with(members);
    let server = cluster.serve(&[]);
    cluster.create(&plain_fleet(members)).admitted();
    members.iter().for_each(|member| finish_member(&cluster, member));
    cluster.await_ready(FLEET, KEY, "True Reconciled");
    (cluster, server)
}

fn edit(api: &Api, members: &[&str], annotations: Value) -> Reply {
    api.patch(
        FLEET,
        KEY,
        json!({"metadata": {"annotations": annotations}, "spec": {"clusters": references(members)}}),
    )
}

/// Flux keeps its finalizer on a release until Helm has uninstalled it.
fn hold(api: &Api, name: &str, is_held: bool) {
    let finalizers = is_held.then_some(["finalizers.fluxcd.io"]);
    api.patch(RELEASE, &format!("default/{name}"), json!({"metadata": {"finalizers": finalizers}}))
        .admitted();
}

fn deletions(cluster: &Cluster) -> Vec<String> {
    cluster.settle();
    cluster.writes().iter().filter_map(|write| write.strip_prefix("delete ").map(str::to_owned)).collect()
}

fn removal_of(member: &str) -> Vec<String> {
    let of = |plural| releases_of(member).into_iter().rev().map(move |name| format!("{plural} {name}"));
    of("helmreleases").chain(of("helmrepositories")).collect()
}

#[test]
fn nothing_but_a_consented_departure_uninstalls() {
    let (cluster, _server) = installed(&["a", "b"]);

    // Not even with consent does a member that is still listed lose anything.
    edit(&cluster, &["a", "b"], json!({CONSENT: "a"})).admitted();
    cluster.patch_status(ATTACHED, "default/a", json!({"ready": false}));
    await_member(&cluster, "a", "MemberNotReady");
    cluster.delete(ATTACHED, "default/a").admitted();
    await_member(&cluster, "a", "MemberMissing");
    attach(&cluster, "a");

    let refused = edit(&cluster, &["a"], json!({CONSENT: null}));
    assert_eq!(refused.findings(), ["deny fleet-uninstall-consent spec.clusters"]);
    assert!(refused.body["message"].as_str().unwrap().contains("stowgate.dev/uninstall: b"));
    edit(&cluster, &["a"], json!({CONSENT: null, "stowgate.dev/allow": "fleet-uninstall-consent"}))
        .admitted();
    cluster.await_event("edge", "Warning LeftRunning: the releases of b are left running");

    // Another Fleet neither takes them over nor deletes them, until they are handed to it.
    let rival = "default/rival";
    let writes = cluster.writes_during(|| {
        cluster.create(&fleet(rival, &["b"], json!({"storage": {}}))).admitted();
        cluster.await_ready(FLEET, rival, "False MemberTaken");
        cluster.patch(FLEET, rival, json!({"metadata": {"annotations": {CONSENT: "b"}}})).admitted();
        cluster.delete(FLEET, rival).admitted();
        cluster.await_gone(FLEET, rival);
    });
    assert_eq!(flux_writes(writes), [""; 0]);
    cluster.create(&fleet(rival, &["b"], json!({"storage": {}}))).admitted();
    let handover = "label --overwrite helmreleases,helmrepositories rook-b ceph-csi-b rook-ceph-b \
        stowgate.dev/owner- fleet.kurator.dev/name=rival";
    cluster.kubectl(&handover.split(' ').collect::<Vec<_>>(), "").success();
    cluster.await_ready(FLEET, rival, "True Reconciled");
    assert_eq!(deletions(&cluster), [""; 0]);

    // The member returns while Flux uninstalls its cluster: the removal goes no further.
    hold(&cluster, "rook-ceph-a", true);
    edit(&cluster, &[], json!({CONSENT: "a"})).admitted();
    await_member(&cluster, "a", "Deleting");
    let returned = edit(&cluster, &["a"], json!({}));
    assert_eq!(returned.findings(), [format!("warn fleet-uninstall-spent metadata.annotations[{CONSENT}]")]);
    assert_eq!(returned.admitted()["metadata"]["annotations"][CONSENT], "");
    hold(&cluster, "rook-ceph-a", false);
    await_member(&cluster, "a", "ClusterInstalling");
    assert_eq!(deletions(&cluster), ["helmreleases rook-ceph-a"]);
}

#[test]
fn members_go_in_reverse_order_and_the_fleet_waits_for_them() {
    let (cluster, mut server) = installed(&["a", "b", "c"]);
    let sibling = json!({"fleet.kurator.dev/name": "edge", "fleet.kurator.dev/plugin": "metric"});
    let spec = json!({"url": "https://example.com"});
    cluster
        .create(
            &REPOSITORY.object("default/thanos-a", json!({"metadata": {"labels": sibling}, "spec": spec})),
        )
        .admitted();

    releases_of("a").iter().for_each(|name| hold(&cluster, name, true));
    edit(&cluster, &["b", "c"], json!({CONSENT: "a"})).admitted();
    for (gone, name) in releases_of("a").iter().rev().enumerate() {
        cluster.await_event(
            "edge",
            &format!("Normal Deleting: a: waiting for HelmRelease default/{name} to go"),
        );
        assert_eq!(deletions(&cluster), removal_of("a")[..=gone]);
        hold(&cluster, name, false);
    }
    cluster.await_ready(FLEET, KEY, "True Reconciled");
    assert_eq!(deletions(&cluster), removal_of("a"));

    hold(&cluster, "rook-ceph-b", true);
    edit(&cluster, &["b", "c"], json!({CONSENT: "b"})).admitted();
    assert_eq!(cluster.delete(FLEET, KEY).findings(), ["warn fleet-deletion metadata.name"; 2]);
    await_member(&cluster, "b", "Deleting");
    assert_eq!(cluster.get(FLEET, KEY)["status"]["phase"], "Terminating");
    server.restart();
    hold(&cluster, "rook-ceph-b", false);
    cluster.await_gone(FLEET, KEY);
    cluster.await_event("edge", "Warning LeftRunning: the releases of c are left running");
    assert_eq!(deletions(&cluster), [removal_of("a"), removal_of("b")].concat());

    // A Fleet of the same name finds what was left, and lets go of the finalizer with its plugin.
    cluster.create(&plain_fleet(&["c"])).admitted();
    cluster.await_ready(FLEET, KEY, "True Reconciled");
    cluster
        .patch(FLEET, KEY, json!({"metadata": {"annotations": {CONSENT: "c"}}, "spec": {"plugin": null}}))
        .admitted();
    eventually_eq(|| cluster.get(FLEET, KEY)["metadata"]["finalizers"].take(), Value::Null);
    assert_eq!([cluster.keys(RELEASE), cluster.keys(REPOSITORY)].concat(), ["default/thanos-a"]);
}

#[test]
fn a_read_that_fails_uninstalls_nothing() {
    const ROLE: Type = Type("rbac.authorization.k8s.io/v1", "ClusterRole");
    let (cluster, mut server) = installed(&["a", "b"]);
    let rules = cluster.get(ROLE, "stowgate-reconcile-fleet")["rules"].take();
    let mut blind = rules.as_array().unwrap().clone();
    blind.retain(|rule| rule["apiGroups"] != json!(["cluster.kurator.dev"]));
    cluster.patch(ROLE, "stowgate-reconcile-fleet", json!({"rules": blind})).admitted();
    let mut reads = cluster.get(ROLE, "stowgate-fleet")["rules"].as_array().unwrap().clone();
    reads.retain(|rule| rule["apiGroups"] != json!(["cluster.kurator.dev"]));
    cluster.patch(ROLE, "stowgate-fleet", json!({"rules": reads})).admitted();
    server.restart();
    eventually("the watch to fail", || server.daemon.log().contains("cannot watch").then_some(()));

    edit(&cluster, &["b"], json!({CONSENT: "a,b"})).admitted();
    assert_eq!(deletions(&cluster), [""; 0]);
    cluster.patch(ROLE, "stowgate-reconcile-fleet", json!({"rules": rules})).admitted();
    cluster.await_ready(FLEET, KEY, "True Reconciled");
    assert_eq!(deletions(&cluster), removal_of("a"));
}

#[test]
fn the_operator_stays_unless_the_cluster_was_seen_to_go_in_time() {
    let members = ["failed", "late", "unseen"];
    let (cluster, mut server) = installed(&members);
    ["rook-ceph-failed", "rook-ceph-late"].iter().for_each(|name| hold(&cluster, name, true));
    cluster
        .patch(RELEASE, "default/rook-ceph-late", json!({"spec": {"uninstall": {"timeout": "1ms"}}}))
        .admitted();
    edit(&cluster, &[], json!({"stowgate.dev/allow": "fleet-uninstall-consent"})).admitted();
    cluster.settle();
    let waiver = json!({"metadata": {"annotations": {"stowgate.dev/allow": "chart-uninstall"}}});
    cluster.patch(RELEASE, "default/rook-ceph-unseen", waiver).admitted();
    cluster.delete(RELEASE, "default/rook-ceph-unseen").admitted();
    edit(&cluster, &[], json!({CONSENT: members.join(",")})).admitted();

    await_member(&cluster, "failed", "Deleting");
    report(&cluster, "rook-ceph-failed", "False", "UninstallFailed", "context deadline exceeded");
    await_member(&cluster, "failed", "UninstallUnconfirmed");
    server.daemon.kill();
    ["rook-ceph-failed", "rook-ceph-late"].iter().for_each(|name| hold(&cluster, name, false));
    server.restart();
    for (member, cause) in members.into_iter().zip(["deadline exceeded", "Helm's timeout", "unobserved"]) {
        let message = await_member(&cluster, member, "UninstallUnconfirmed").to_string();
        let advice = format!("delete HelmRelease ceph-csi-{member}, and then rook-{member}");
        assert!(message.contains(cause) && message.contains(&advice), "{message}");
    }
    cluster.delete(FLEET, KEY).admitted();
    assert_eq!(deletions(&cluster).len(), 2);
    assert_eq!(cluster.keys(RELEASE).len(), 6);

    for name in members.iter().flat_map(|member| [format!("ceph-csi-{member}"), format!("rook-{member}")]) {
        cluster.delete(RELEASE, &format!("default/{name}")).admitted();
    }
    cluster.await_gone(FLEET, KEY);
    assert_eq!(cluster.keys(REPOSITORY), [""; 0]);
}

#[test]
fn consent_uninstalls_in_the_foreground_but_not_when_orphaning() {
    let (cluster, mut server) = installed(&["a"]);
    let _controllers = cluster.start_controllers();
    for (policy, left) in [("Orphan", 3), ("Foreground", 0)] {
        cluster.apply(&plain_fleet(&["a"])).admitted();
        cluster.await_ready(FLEET, KEY, "True Reconciled");
        edit(&cluster, &["a"], json!({CONSENT: "a"})).admitted();
        server.daemon.kill();
        cluster.delete_with(policy, FLEET, KEY).admitted();
        eventually_eq(
            || cluster.get(FLEET, KEY)["metadata"]["finalizers"].take(),
            json!(["stowgate.dev/releases"]),
        );
        server.restart();
        cluster.await_gone(FLEET, KEY);
        assert_eq!(cluster.keys(RELEASE).len(), left, "{policy}");
    }
}
