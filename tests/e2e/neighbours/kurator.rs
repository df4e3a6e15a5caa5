//! The same Fleets under Stowgate and under Kurator's fleet manager. The test plays Flux.

use serde_json::{Value, json};

use super::provided;
use crate::{harness::*, real_node::*};

const KURATOR: &str = "kurator-system";
const RELEASES: [&str; 2] = ["rook-east", "rook-ceph-east"];

fn plugins() -> [Value; 4] {
    let daemons = |count: u8| {
        let placement = json!({"tolerations": [{"key": "storage", "operator": "Exists"}]});
        json!({"count": count, "labels": {"a": "b"}, "annotations": {"c": "d"}, "placement": placement})
    };
    let extra = json!({"toolbox": {"enabled": true}, "cephClusterSpec": {"mon": {"count": 1}}});
    let listed = json!({"useAllNodes": false, "nodes": [{"name": "a", "devices": [{"name": "sdb"}]}]});
    [
        json!({"storage": {}}),
        json!({"storage": {"dataDirHostPath": "/data", "monitor": daemons(5), "manager": daemons(1)}}),
        json!({"storage": {"storage": {"useAllNodes": true, "devices": [{"name": "sdb"}]}}, "extraArgs": extra}),
        json!({"storage": {"storage": listed}}),
    ]
}

/// Kurator writes versions that Flux has since dropped.
fn install_flux(node: &Node) {
    let source = |kind| Type("source.toolkit.fluxcd.io/v1beta2", kind);
    let watched = [
        source("GitRepository"),
        source("OCIRepository"),
        Type("kustomize.toolkit.fluxcd.io/v1beta2", "Kustomization"),
    ];
    node.install(&watched.map(|kind| kind.namespaced().stand_in()));
    for (kind, older) in [(RELEASE, "v2beta1"), (REPOSITORY, "v1beta2")] {
        let mut crd = kind.namespaced().stand_in().manifest();
        let mut version = crd["spec"]["versions"][0].clone();
        json_patch::merge(&mut version, &json!({"name": older, "storage": false}));
        crd["spec"]["versions"].as_array_mut().unwrap().push(version);
        node.apply(&crd).admitted();
    }
}

fn install_kurator(node: &Node) {
    node.load_images("kurator");
    node.namespace(KURATOR);
    node.provide_certificate(&format!("{KURATOR}/kurator-webhook-service-cert"));
    for file in ["clusters", "attachedclusters"] {
        node.apply_provided(&format!("kurator/{file}.yaml"), |_| true);
    }
    let chart = provided("kurator/fleet-manager-0.6.0.tgz");
    let rendered = node
        .helm(KURATOR, &format!("template kurator {} --include-crds --set image.tag=0.6.0", chart.display()));
    node.apply_all(
        parse_objects(&rendered).into_iter().filter(|it| it["webhooks"].is_null()).map(installable_if_crd),
    );
    node.await_deployments(KURATOR);
}

fn installable_if_crd(object: Value) -> Value {
    if object["kind"] == CRD.1 { installable(object) } else { object }
}

/// What the Fleet becomes in a new namespace. Its member is the node's own cluster.
fn outcome(node: &Node, namespace: &str, plugin: Value) -> Vec<Value> {
    let key = |name: &str| format!("{namespace}/{name}");
    node.namespace(namespace);
    let mut kubeconfig: Value =
        serde_json::from_str(&node.kubectl_ok(&["config", "view", "--flatten", "-o", "json"])).unwrap();
    kubeconfig["clusters"][0]["cluster"]["server"] = json!("https://kubernetes.default.svc");
    node.apply(&SECRET.object(&key("east"), json!({"stringData": {"value": kubeconfig.to_string()}})))
        .admitted();
    let member = json!({"spec": {"kubeconfig": {"name": "east", "key": "value"}}});
    node.apply(&ATTACHED.object(&key("east"), member)).admitted();
    node.patch_status(ATTACHED, &key("east"), json!({"ready": true}));
    let spec =
        json!({"clusters": [{"kind": ATTACHED.1, "name": "east"}], "plugin": {"distributedStorage": plugin}});
    node.apply(&FLEET.object(&key("edge"), json!({"spec": spec}))).admitted();

    let objects = RELEASES.map(|name| {
        let generation = node.await_object(RELEASE, &key(name))["metadata"]["generation"].take();
        let ready = json!({"type": "Ready", "status": "True", "reason": "InstallSucceeded", "message": "", "observedGeneration": generation, "lastTransitionTime": "2026-01-01T00:00:00Z"});
        node.patch_status(RELEASE, &key(name), json!({"observedGeneration": generation, "conditions": [ready]}));
        // Kurator would look again only after half a minute.
        node.patch(FLEET, &key("edge"), json!({"metadata": {"labels": {"finished": name}}})).admitted();
        [REPOSITORY, RELEASE].map(|kind| comparable_to_kurators(&node.get(kind, &key(name))))
    });
    objects.concat()
}

#[test]
fn a_fleet_becomes_the_releases_that_kurator_makes_of_it() {
    let node = &Node::with_stowgate();
    install_flux(node);
    // The version that Kurator installs.
    let pinned = |mut plugin: Value| {
        plugin["chart"] = json!({"version": "1.11.11"});
        plugin
    };
    let outcomes = |prefix: &str, plugins: [Value; 4]| {
        let numbered = plugins.into_iter().enumerate();
        Vec::from_iter(numbered.map(|(number, plugin)| outcome(node, &format!("{prefix}-{number}"), plugin)))
    };
    let mut ours = outcomes("ours", plugins().map(pinned));
    install_kurator(node);
    let theirs = outcomes("theirs", plugins());
    let made = node.get(RELEASE, "theirs-0/rook-east")["metadata"].take();
    assert_eq!(
        (&made["ownerReferences"][0]["kind"], &made["labels"]["stowgate.dev/owner"]),
        (&json!("Fleet"), &Value::Null)
    );

    // These two are what `fleet-kurator-chart` and `fleet-kurator-all-nodes` warn of.
    assert_eq!(outcome(node, "pinned", pinned(json!({"storage": {}})))[0]["spec"]["url"], "");
    let listed = ours[3][3].pointer_mut("/spec/values/cephClusterSpec/storage").unwrap();
    assert_eq!(listed.as_object_mut().unwrap().remove("useAllNodes"), Some(json!(false)));
    for (ours, theirs) in ours.concat().iter().zip(&theirs.concat()) {
        assert_eq!(ours, theirs, "{}", json_patch::diff(ours, theirs));
    }
}
