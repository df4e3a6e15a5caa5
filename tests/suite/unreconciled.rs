//! A family that is not named, and one that is named beside its upstream operator.

use serde_json::{Value, json};

use crate::harness::*;

const HOME: &str = "stowgate-system/ceph-cosi-driver";
const ROOK: &str = "default/rook-ceph-operator";
const WARNING: &str = "warn object-unreconciled kind";

fn driver() -> Value {
    DRIVER.object(HOME, json!({"spec": {"deploymentStrategy": "Always"}}))
}

fn deployment(key: &str, labels: Value) -> Value {
    let pod = json!({"containers": [{"name": "a", "image": "a"}]});
    let template = json!({"metadata": {"labels": {"a": "a"}}, "spec": pod});
    let spec = json!({"selector": {"matchLabels": {"a": "a"}}, "template": template});
    DEPLOYMENT.object(key, json!({"metadata": {"labels": labels}, "spec": spec}))
}

#[track_caller]
fn await_log(server: &Server, text: &str) {
    eventually(text, || server.daemon.log().contains(text).then_some(()));
}

/// The kinds of the objects that the audit calls unreconciled.
fn audited(cluster: &Cluster, flags: &[&str]) -> Vec<Value> {
    let report = cluster.stowgate(&[&["audit", "-A", "-o", "json"], flags].concat()).success();
    let report: Value = serde_json::from_str(&report).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    findings.filter(|it| it["rule"] == "object-unreconciled").map(|it| it["kind"].clone()).collect()
}

#[test]
fn the_answer_the_log_and_the_audit_name_the_value() {
    let cluster = Cluster::start();
    cluster.install_ours(&["cosi"]);
    cluster.create(&driver()).admitted();
    let reconciling = cluster.replica(&["--reconcile=cosi"]);
    cluster.await_object(DEPLOYMENT, HOME);
    drop(reconciling);

    let server = cluster.serve(&["--reconcile=fleet"]);
    await_log(&server, &format!("does not reconcile CephCOSIDriver {HOME}; add cosi to the chart's value"));
    await_log(&server, &format!("Deployment {HOME} is no longer looked after"));
    let edit = || cluster.patch(DRIVER, HOME, json!({"spec": {"image": format!("a:{}", free_port())}}));
    eventually_eq(|| edit().findings(), [WARNING]);
    assert!(edit().warnings[0].contains("add cosi to the chart's value reconcile"));

    // With no Deployment to tell it, the audit cannot know.
    assert_eq!(audited(&cluster, &[]), [""; 0]);
    assert_eq!(audited(&cluster, &["--reconcile=none"]), [DRIVER.1, DEPLOYMENT.1]);
    for (values, expected) in [
        ("replicas=2", &[DRIVER.1, DEPLOYMENT.1][..]),
        ("reconcile={fleet,cosi}", &[]),
        ("reconcile=auto", &[]),
    ] {
        let objects = parse_objects(&render_chart("stowgate-system", &["--set", values]).success());
        cluster.apply(objects.iter().find(|it| it["kind"] == DEPLOYMENT.1).unwrap()).admitted();
        assert_eq!(audited(&cluster, &[]), expected, "{values}");
    }
}

#[test]
fn under_upstreams_crd_the_warning_ends_when_its_operator_comes() {
    let cluster = Cluster::start();
    cluster.install(&[DRIVER.namespaced()]);
    let _server = cluster.serve(&["--reconcile=none"]);
    eventually_eq(|| cluster.dry_run(&driver()).findings(), [WARNING]);
    cluster.create(&deployment(ROOK, json!({}))).admitted();
    eventually_eq(|| cluster.dry_run(&driver()).findings(), [""; 0]);
}

#[test]
fn a_named_family_stands_aside_for_as_long_as_its_upstream_operator_is_there() {
    let cluster = Cluster::start();
    cluster.install(&[DRIVER.namespaced()]);
    cluster.create(&driver()).admitted();
    cluster.create(&deployment(ROOK, json!({}))).admitted();
    let server = cluster.replica(&["--reconcile=cosi"]);
    await_log(&server, &format!("standing aside: the Deployment {ROOK} is Rook's operator"));
    cluster.settle();
    assert_eq!(cluster.writes(), [""; 0]);

    cluster.delete(DEPLOYMENT, ROOK).admitted();
    cluster.await_object(DEPLOYMENT, HOME);
    await_log(&server, "reconciling again");

    cluster.create(&deployment(ROOK, json!({}))).admitted();
    assert!(cluster.await_event("ceph-cosi-driver", "Warning LeftBehind").contains(ROOK));
    assert_eq!(cluster.writes_during(|| drop(cluster.delete(DEPLOYMENT, HOME).admitted())), [""; 0]);
}

#[test]
fn an_operator_that_cannot_be_looked_for_is_not_taken_for_absent() {
    let cluster = Cluster::start();
    cluster.install_ours(&["provider"]);
    let kind = Type("dataprotection.kubeblocks.io/v1alpha1", "StorageProvider");
    cluster.create(&kind.object("s3", json!({"spec": {"datasafedConfigTemplate": "[storage]"}}))).admitted();
    let labels =
        json!({"app.kubernetes.io/name": "kubeblocks", "app.kubernetes.io/component": "dataprotection"});
    let manager = "default/kb-dataprotection";
    cluster.create(&deployment(manager, labels)).admitted();

    // Only the family's own roles are left, and at first they lack the right.
    let role = Type("rbac.authorization.k8s.io/v1", "ClusterRole");
    let own = ["stowgate", "stowgate-provider", "stowgate-reconcile-provider"];
    for other in
        cluster.keys(role).iter().filter(|it| it.starts_with("stowgate") && !own.contains(&it.as_str()))
    {
        cluster.delete(role, other).admitted();
    }
    let rules = cluster.get(role, own[1])["rules"].take();
    let fewer =
        Value::from_iter(rules.as_array().unwrap().iter().filter(|it| it["apiGroups"][0] != "apps").cloned());
    cluster.patch(role, own[1], json!({"rules": fewer})).admitted();
    let server = cluster.replica(&["--kinds=provider", "--reconcile=provider"]);
    await_log(&server, "deployments.apps is forbidden");
    eventually_eq(|| server.metric("stowgate_leader"), 1.0);
    cluster.settle();
    cluster.patch(role, own[1], json!({"rules": rules})).admitted();
    await_log(&server, &format!("standing aside: the Deployment {manager}"));
    assert_eq!(cluster.writes(), [""; 0]);

    cluster.patch(DEPLOYMENT, manager, json!({"spec": {"replicas": 0}})).admitted();
    cluster.await_ready(kind, "s3", "True NoCSIDriverNeeded");
}
