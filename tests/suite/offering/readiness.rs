//! An offering against what OLM and the client operator report.

use super::*;

const NAMESPACE: &str = "fusion-storage";
const SUBSCRIBED: &str = CHILDREN[2].1;

fn without_operator(client_crds: &[Foreign]) -> Cluster {
    let cluster = cluster(client_crds);
    cluster.delete(CSV, OPERATOR).admitted();
    cluster
}

#[track_caller]
fn await_stop(cluster: &Cluster, reason: &str, quoted: &str) {
    cluster.await_ready(OFFERING, KEY, &format!("False {reason}"));
    eventually(quoted, || cluster.get(OFFERING, KEY)["status"].to_string().contains(quoted).then_some(()));
}

fn report(cluster: &Cluster, kind: &str, reason: &str, message: &str) {
    cluster.await_object(SUBSCRIPTION, SUBSCRIBED);
    let condition = json!({"type": kind, "status": "True", "reason": reason, "message": message});
    let status = json!({"conditions": [condition], "installPlanRef": {"name": "install-a"}, "lastUpdated": "2026-01-01T00:00:00Z"});
    cluster.patch_status(SUBSCRIPTION, SUBSCRIBED, status);
}

#[test]
fn ready_follows_each_neighbour_and_the_release_what_is_installed() {
    let cluster = without_operator(&[]);
    let _server = cluster.serve(&["--offering-catalog-image=mirror.example.com/index"]);
    cluster.create(&OPERATOR_GROUP.object("fusion-storage/theirs", json!({}))).admitted();
    let mut offering = good();
    offering["spec"]["installPlanApproval"] = json!("Manual");
    cluster.create(&offering).admitted();
    let release = |release| cluster.patch(OFFERING, KEY, json!({"spec": {"release": release}})).findings();

    report(&cluster, "ResolutionFailed", "ConstraintsNotSatisfiable", "no operators found in channel");
    await_stop(&cluster, "SubscriptionFailed", "no operators found in channel");
    assert_eq!(release("4.14"), [""; 0]);
    report(&cluster, "InstallPlanPending", "RequiresApproval", "");
    await_stop(&cluster, "ApprovalNeeded", "patch installplan install-a");
    assert_eq!(cluster.get(SUBSCRIPTION, SUBSCRIBED)["spec"]["installPlanApproval"], "Manual");
    assert_eq!(cluster.get(CATALOG, CHILDREN[1].1)["spec"]["image"], "mirror.example.com/index:v4.14");
    assert_eq!(cluster.keys(OPERATOR_GROUP), ["fusion-storage/theirs"]);

    cluster.install(&CLIENT_CRDS);
    cluster.play_olm(NAMESPACE, "4.14.0", "Failed", "install timeout");
    await_stop(&cluster, "OperatorFailed", "install timeout");
    cluster.play_olm(NAMESPACE, "4.14.0", "Succeeded", "");
    cluster.set_phase(STORAGE_CLIENT, CLIENT, "Failed");
    await_stop(&cluster, "ClientFailed", "ocs-storageclient is Failed");
    cluster.play_client_operator(NAMESPACE);
    cluster.await_ready(OFFERING, KEY, "True Reconciled");
    cluster.set_phase(CLAIM, RBD, "Failed");
    await_stop(&cluster, "ClaimFailed", RBD);
    cluster.set_phase(CLAIM, RBD, "Ready");

    assert_eq!(release("4.15"), [""; 0]);
    cluster.await_ready(OFFERING, KEY, "False ApprovalNeeded");
    assert_eq!(release("4.14"), [""; 0]);
    cluster.await_ready(OFFERING, KEY, "True Reconciled");
    let crossing = cluster.patch(OFFERING, KEY, json!({"spec": {"release": "4.16"}}));
    assert_eq!(crossing.findings(), ["deny release-change spec.release"]);
    assert!(crossing.body["message"].to_string().contains("the CRD storageclients.ocs.openshift.io"));

    let moved = offering["spec"]["config"].as_str().unwrap().replace("provider.example.com", "elsewhere");
    let moved = cluster.patch(OFFERING, KEY, json!({"spec": {"config": moved}}));
    assert_eq!(moved.findings(), ["warn endpoint-change spec.config.providerEndpoint"]);
    cluster.create(&OPERATOR_GROUP.object("fusion-storage/second", json!({}))).admitted();
    await_stop(&cluster, "OperatorGroupConflict", "second, theirs");
    cluster.delete(OFFERING, KEY).admitted();
    cluster.await_gone(OFFERING, KEY);
    assert_eq!(cluster.keys(OPERATOR_GROUP).len(), 2);
}

#[test]
fn the_ticket_may_come_from_a_secret_and_the_channel_from_the_provider() {
    const TICKETS: &str = "fusion-storage/managed-fusion-offering-ticket";
    let cluster = without_operator(&[STORAGE_CLIENT.cluster_scoped().latest()]);
    let mut server = cluster.serve(&[]);
    cluster
        .create(&OFFERING.object("default/older", json!({"spec": {"kind": "DF", "config": ""}})))
        .admitted();
    let spec = json!({"release": "4.16", "config": "providerEndpoint: provider:1", "ticketFromSecret": true});
    assert_eq!(cluster.create(&OFFERING.object(KEY, json!({"spec": spec}))).findings(), [""; 0]);
    await_stop(&cluster, "TicketMissing", TICKETS);
    let store = |ticket: &str| {
        cluster
            .apply(
                &SECRET.object(TICKETS, json!({"stringData": {"onboardingTicket": format!("{ticket}\n")}})),
            )
            .admitted()
    };
    store(&ticket(-1));
    await_stop(&cluster, "InvalidTicket", "[ticket-expired]");
    assert_eq!(cluster.keys(SUBSCRIPTION), [""; 0]);
    let fresh = ticket(1);
    store(&fresh);
    cluster.play_olm(NAMESPACE, "4.16.0", "Succeeded", "");
    cluster.set_phase(STORAGE_CLIENT, "ocs-storageclient", "Connected");
    cluster.await_ready(OFFERING, KEY, "True Reconciled");
    assert_eq!(cluster.writes_during(|| drop(cluster.delete(SECRET, TICKETS).admitted())), [""; 0]);
    assert_eq!(cluster.get(STORAGE_CLIENT, "ocs-storageclient")["spec"]["onboardingTicket"], *fresh);
    assert!(!(server.daemon.log() + &cluster.events("client").concat()).contains(&fresh[..24]));

    let asked =
        json!({"metadata": {"annotations": {"ocs.openshift.io/subscription.channel": "stable-4.17"}}});
    cluster.patch(STORAGE_CLIENT, "ocs-storageclient", asked).admitted();
    cluster.patch(SUBSCRIPTION, SUBSCRIBED, json!({"spec": {"channel": "stable-4.17"}})).admitted();
    cluster.play_olm(NAMESPACE, "4.17.0", "Succeeded", "");
    cluster.await_event("client", "Normal Reconciled: the client of release 4.17");
    cluster.assert_settled(&mut server, OFFERING, KEY);
    assert_eq!(cluster.get(SUBSCRIPTION, SUBSCRIBED)["spec"]["channel"], "stable-4.17");

    let waived = json!({"stowgate.dev/allow": "offering-kind-immutable,offering-singleton"});
    let turned = json!({"metadata": {"annotations": waived}, "spec": {"kind": "DFC", "config": good()["spec"]["config"]}});
    cluster.patch(OFFERING, "default/older", turned).admitted();
    cluster.await_ready(OFFERING, "default/older", "False Duplicate");
    cluster.settle();
    assert_eq!(condition(&cluster.get(OFFERING, KEY), "Ready"), "True Reconciled");
}
