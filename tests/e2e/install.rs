//! Both installs, from the first apply to the uninstall.

use std::time::Instant;

use serde_json::json;

use crate::{cert_manager, harness::*, real_node::*};

const CLIENT: &str = "default/client";

#[test]
fn the_kustomization_survives_a_renewal_a_restart_and_a_kill() {
    let node = Node::with_stowgate();
    node.install(&[OLM_CRDS.as_slice(), &CLIENT_CRDS].concat());

    let refused = node.create(&offering(CLIENT, "https://10.0.0.5", &ticket(1)));
    assert_eq!(refused.findings()[0], "deny endpoint-format spec.config.providerEndpoint");
    let driver = node
        .create(&DRIVER.object("default/cosi", json!({"spec": {"deploymentStrategy": "always"}})))
        .admitted();
    assert_eq!(driver["spec"]["deploymentStrategy"], "Always");
    // Its image cannot be pulled here, but a pod shows that its account and security context pass.
    eventually("the driver's pod", || {
        node.keys(POD).into_iter().find(|pod| pod.starts_with("stowgate-system/cosi-"))
    });
    node.delete(DRIVER, "default/cosi").admitted();
    node.await_gone(DEPLOYMENT, "stowgate-system/cosi");

    no_call_fails_through_a_renewal_and_a_restart(&node);
    the_other_replica_finishes_a_killed_leaders_work(&node);

    node.create(&DRIVER.object("stowgate-system/mine", json!({"spec": {}}))).admitted();
    let overlay = in_repository("tests/e2e/overlay");
    node.kubectl_ok(&["delete", "-k", overlay.to_str().unwrap(), "--selector=app.kubernetes.io/name"]);
    assert_uninstalled(&node);
    assert_eq!(node.keys(DRIVER), ["stowgate-system/mine"]);
    assert_eq!(node.keys(STORAGE_CLIENT), ["default/ocs-storageclient"]);
    node.patch(OFFERING, CLIENT, json!({"spec": {"release": "4.13"}})).admitted();
}

fn no_call_fails_through_a_renewal_and_a_restart(node: &Node) {
    node.assert_no_call_fails("a renewal and a rolling restart", || {
        let pods = node.stowgate_pods();
        node.await_new_certificate(|| cert_manager::issue(node, "stowgate-system/stowgate"));
        node.kubectl_ok(&["-n", HOME, "rollout", "restart", "deployment/stowgate"]);
        node.await_rollout(HOME);
        pods.iter().for_each(|pod| node.await_gone(POD, pod));
    });
}

fn the_other_replica_finishes_a_killed_leaders_work(node: &Node) {
    node.create(&offering(CLIENT, "provider:31659", &ticket(1))).admitted();
    node.await_ready(OFFERING, CLIENT, "False OperatorInstalling");
    // No replacement can start, so it has to be the other one.
    node.kubectl_ok(&["cordon", &node.keys(Type("v1", "Node"))[0]]);
    let (pods, killed_at) = (node.stowgate_pods(), Instant::now());
    let killed = node.kill_leader();
    node.connect_offering(CLIENT);
    println!("the work was finished {:.1?} after the leader was killed", killed_at.elapsed());
    let leader = node.leader();
    assert!(leader != killed && pods.contains(&format!("{HOME}/{leader}")));
}

#[test]
fn the_chart_spares_other_crds_and_its_uninstall_spares_every_resource() {
    let node = Node::connect();
    node.install(&cert_manager::CRDS);
    node.install(&[OFFERING.namespaced()]);
    let theirs = node.get(CRD, &OFFERING.crd_name());
    node.create(&NAMESPACE.object(
        "gate",
        json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}),
    ))
    .admitted();
    let helm = |arguments| node.helm("gate", arguments);

    helm(
        "install stowgate manifests/chart --set image.repository=localhost/stowgate,image.tag=e2e,reconcile=all",
    );
    node.await_stowgate("gate");
    assert_eq!(node.get(CRD, &OFFERING.crd_name())["spec"], theirs["spec"]);
    node.create(&DRIVER.object("gate/cosi", json!({"spec": {}}))).admitted();
    node.await_ready(DRIVER, "gate/cosi", "True NoObjectStoreCRD");
    let bad = offering(CLIENT, "provider", &ticket(1));
    assert_eq!(node.dry_run(&bad).findings(), ["deny endpoint-format spec.config.providerEndpoint"]);

    helm("upgrade stowgate manifests/chart --reset-then-reuse-values --set enforcement=warn,reconcile=none");
    node.await_rollout("gate");
    eventually_eq(
        || node.dry_run(&bad).findings(),
        ["warn endpoint-format spec.config.providerEndpoint", "warn object-unreconciled kind"],
    );

    helm("uninstall stowgate");
    assert_uninstalled(&node);
    assert_eq!(node.keys(DRIVER), ["gate/cosi"]);
}

fn assert_uninstalled(node: &Node) {
    eventually_eq(|| node.stowgate_pods(), [""; 0]);
    let kinds = "validatingadmissionpolicybindings,validatingwebhookconfigurations,mutatingwebhookconfigurations,clusterroles,clusterrolebindings,roles,services";
    let left = node.kubectl_ok(&["get", kinds, "-A", "-o", "name"]);
    assert!(!left.contains("stowgate"), "{left}");
}
