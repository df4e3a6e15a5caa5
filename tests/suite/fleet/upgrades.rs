//! Changes that reach the members in turn, and what Flux says of them.

use super::*;

fn version(api: &Api, name: &str) -> Value {
    release(api, name)["spec"]["chart"]["spec"]["version"].take()
}

fn upgrade(api: &Api, member: &str, to: &str) {
    for name in [format!("rook-{member}"), format!("rook-ceph-{member}")] {
        eventually_eq(|| version(api, &name), to);
        finish(api, &name);
    }
}

#[test]
fn members_move_in_turn_and_one_minor_version_at_a_time() {
    let members = ["a", "b", "c"];
    let cluster = cluster_with(&members);
    let mut server = cluster.serve(&[]);
    cluster.create(&fleet(KEY, &members, json!({"storage": {}, "maxConcurrentUpgrades": 1}))).admitted();
    members.iter().for_each(|member| finish_member(&cluster, member));
    cluster.await_ready(FLEET, KEY, "True Reconciled");
    let set_reachable = |ready: bool| cluster.patch_status(ATTACHED, "default/c", json!({"ready": ready}));
    set_reachable(false);
    await_member(&cluster, "c", "MemberNotReady");

    edit_plugin(&cluster, json!({"chart": {"version": "1.21.0"}})).admitted();
    await_member(&cluster, "b", "UpgradeQueued");
    report(&cluster, "rook-a", "False", "SourceNotReady", "no chart version found for 1.21.0");
    await_member(&cluster, "b", "UpgradeStopped");
    assert!(await_member(&cluster, "a", "OperatorInstalling").to_string().contains("no chart version"));
    let unreachable = ready(&json!(1), "False", "Failed", "no such host");
    cluster.patch_status(REPOSITORY, "default/rook-a", json!({"conditions": [unreachable]}));
    cluster
        .await_event("edge", "Normal OperatorInstalling: a: waiting for HelmRepository rook-a: no such host");
    server.restart();
    cluster.settle();
    assert_eq!(version(&cluster, "rook-b"), "1.20.6");
    ["a", "b"].iter().for_each(|member| upgrade(&cluster, member, "1.21.0"));

    edit_plugin(&cluster, json!({"chart": {"version": "1.22.0"}})).admitted();
    ["a", "b"].iter().for_each(|member| upgrade(&cluster, member, "1.22.0"));
    set_reachable(true);
    ["1.21.x", "1.22.0"].iter().for_each(|step| upgrade(&cluster, "c", step));
    cluster.await_ready(FLEET, KEY, "True Reconciled");
}

#[test]
fn a_flux_that_can_wait_for_ceph_is_asked_to_once_helm_runs_anyway() {
    let cluster = cluster_with(&["a"]);
    let install_flux = |fields: Value| {
        let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let (mut crd, mut schema) = (RELEASE.namespaced().manifest(), anything.clone());
        schema["properties"]["spec"] = anything;
        schema["properties"]["spec"]["properties"] = fields;
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = schema;
        cluster.apply(&crd).admitted();
    };
    install_flux(json!({}));
    let _server = cluster.serve(&[]);
    cluster.create(&plain_fleet(&["a"])).admitted();
    finish_member(&cluster, "a");
    assert_eq!(
        await_member(&cluster, "a", "Installed"),
        "Helm has finished; Flux did not wait for its CephCluster"
    );

    let upgraded =
        || install_flux(json!({"healthCheckExprs": {"x-kubernetes-preserve-unknown-fields": true}}));
    assert_eq!(cluster.writes_during(upgraded), [""; 0]);
    edit_plugin(&cluster, json!({"storage": {"manager": {"count": 1}}})).admitted();
    await_member(&cluster, "a", "ClusterInstalling");
    let spec = release(&cluster, "rook-ceph-a")["spec"].take();
    assert_eq!(spec["healthCheckExprs"][0]["kind"], "CephCluster");
    assert_eq!(
        [&spec["install"]["strategy"]["name"], &spec["upgrade"]["strategy"]["name"]],
        ["RetryOnFailure"; 2]
    );
    assert!(!spec.to_string().contains("remediation"));
    report(&cluster, "rook-ceph-a", "False", "UpgradeFailed", "timeout waiting for CephCluster");
    await_member(&cluster, "a", "ReleaseFailed");
    finish(&cluster, "rook-ceph-a");
    assert_eq!(
        await_member(&cluster, "a", "Installed"),
        "its Ceph was ready and able to serve when Helm last ran"
    );
}

/// The API server evaluates it here, with the same CEL library as Flux.
#[test]
fn flux_is_told_to_wait_for_a_ceph_that_serves() {
    let cluster = cluster_with(&["a"]);
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let (mut crd, mut schema) = (RELEASE.namespaced().manifest(), anything.clone());
    schema["properties"]["spec"] = anything;
    schema["properties"]["spec"]["properties"]["healthCheckExprs"] =
        json!({"x-kubernetes-preserve-unknown-fields": true});
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = schema;
    cluster.apply(&crd).admitted();
    let _server = cluster.serve(&[]);
    cluster.create(&plain_fleet(&["a"])).admitted();
    finish_member(&cluster, "a");
    let check = release(&cluster, "rook-ceph-a")["spec"]["healthCheckExprs"][0]["current"].take();

    let probed = Type("example.com/v1", "Probe");
    cluster.install(&[probed.cluster_scoped().stand_in()]);
    let rule = json!({"apiGroups": ["example.com"], "apiVersions": ["v1"], "resources": ["probes"], "operations": ["CREATE"]});
    let expression = format!("[object.spec].all(status, {})", check.as_str().unwrap());
    let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": expression, "message": "not serving"}]});
    let binding = json!({"policyName": "serves", "validationActions": ["Deny"]});
    for (kind, spec) in [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)]
    {
        cluster
            .create(&Type("admissionregistration.k8s.io/v1", kind).object("serves", json!({"spec": spec})))
            .admitted();
    }
    let ready = |ceph: Value| json!({"phase": "Ready", "ceph": ceph});
    for (status, serves) in [
        (json!({}), false),
        (json!({"phase": "Progressing", "ceph": {"health": "HEALTH_OK"}}), false),
        (ready(json!({"health": "HEALTH_ERR"})), false),
        (ready(json!({"health": "HEALTH_WARN", "details": {"TOO_FEW_OSDS": {}}})), false),
        (ready(json!({"health": "HEALTH_WARN", "details": {"MON_CLOCK_SKEW": {}}})), true),
        (ready(json!({"health": "HEALTH_OK"})), true),
        (json!({"phase": "Connected"}), true),
    ] {
        let verdict = || {
            let reply = cluster.dry_run(&probed.object("a", json!({"spec": status})));
            (reply.code == 201, reply.body["message"].to_string().contains("not serving"))
        };
        eventually_eq(verdict, (serves, !serves));
    }
}
