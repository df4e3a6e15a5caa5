//! CephCOSIDriver on a real API server.

use serde_json::{Value, json};

use crate::harness::*;

const STORE: Type = Type("ceph.rook.io/v1", "CephObjectStore");
const HOME: &str = "stowgate-system/ceph-cosi-driver";

fn driver(key: &str, strategy: &str) -> Value {
    DRIVER.object(key, json!({"spec": {"deploymentStrategy": strategy}}))
}

fn store(key: &str) -> Value {
    let pool = json!({"replicated": {"size": 3}});
    STORE.object(key, json!({"spec": {"gateway": {"port": 80}, "metadataPool": pool, "dataPool": pool}}))
}

fn deployment(key: &str, labels: Value) -> Value {
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "ceph-cosi-driver", "image": "a:1"}]}});
    DEPLOYMENT.object(key, json!({"spec": {"selector": {"matchLabels": labels}, "template": pod}}))
}

fn driver_image(cluster: &Cluster) -> Value {
    cluster.get(DEPLOYMENT, HOME)["spec"]["template"]["spec"]["containers"][0]["image"].clone()
}

fn cluster() -> Cluster {
    let cluster = Cluster::start();
    cluster.install_ours(&["cosi"]);
    cluster.install(&COSI_CRDS);
    cluster
}

#[test]
fn admission_defaults_refuses_and_authorises() {
    let cluster = cluster();
    let _server = cluster.serve(&[]);

    let bare = json!({"apiVersion": DRIVER.0, "kind": DRIVER.1});
    let created = cluster.kubectl(&["create", "--dry-run=server", "-o", "json", "-f", "-"], bare.to_string());
    assert!(created.stderr.contains("is now Auto [cosi-strategy-defaulted]"), "{}", created.stderr);
    let created: Value = serde_json::from_str(&created.success()).unwrap();
    assert_eq!(key_of(&created), "default/ceph-cosi-driver");
    assert_eq!(created["metadata"]["annotations"]["stowgate.dev/driver-namespace"], "stowgate-system");
    assert_eq!(cluster.dry_run(&driver(HOME, "never")).admitted()["spec"]["deploymentStrategy"], "Never");

    cluster.namespace("tenant");
    let mut bad = driver("tenant/a", "Auto");
    bad["spec"]["image"] = json!("Not An Image");
    assert_eq!(
        cluster.create(&bad).findings(),
        ["deny cosi-namespace metadata.namespace", "deny image-format spec.image"]
    );

    let grant = |namespace: &str| {
        for command in [
            "role drivers --verb=create,patch --resource=cephcosidrivers",
            "rolebinding drivers --role=drivers --user=tenant",
        ] {
            cluster
                .kubectl(&format!("-n {namespace} create {command}").split(' ').collect::<Vec<_>>(), "")
                .success();
        }
    };
    let (tenant, mut waived) = (cluster.tenant(), driver("default/a", "Always"));
    waived["metadata"]["annotations"] = json!({"stowgate.dev/allow": "cosi-namespace-forbidden"});
    grant("default");
    eventually_eq(|| tenant.dry_run(&waived).code, 422);
    let forbidden = "deny cosi-namespace-forbidden metadata.namespace";
    assert_eq!(tenant.create(&waived).findings()[0], forbidden);
    cluster.create(&driver("default/a", "Always")).admitted();
    assert_eq!(
        tenant.patch(DRIVER, "default/a", json!({"spec": {"image": "mine:1"}})).findings(),
        [forbidden]
    );
    tenant.patch(DRIVER, "default/a", json!({"metadata": {"labels": {"a": "b"}}})).admitted();
    grant("stowgate-system");
    eventually_eq(|| tenant.patch(DRIVER, "default/a", json!({"spec": {"placement": {}}})).code, 200);
    let own_image = tenant.patch(DRIVER, "default/a", json!({"spec": {"image": "mine:1"}}));
    assert!(
        own_image.body["message"].to_string().contains("may not create deployments.apps in stowgate-system")
    );
    for command in
        ["role pods --verb=create --resource=deployments", "rolebinding pods --role=pods --user=tenant"]
    {
        cluster
            .kubectl(&Vec::from_iter(format!("-n stowgate-system create {command}").split(' ')), "")
            .success();
    }
    eventually_eq(|| tenant.patch(DRIVER, "default/a", json!({"spec": {"image": "mine:1"}})).code, 200);
    cluster.await_object(DEPLOYMENT, "stowgate-system/a");

    assert_eq!(cluster.create(&driver(HOME, "Auto")).findings(), ["deny cosi-singleton metadata.name"]);
    cluster.delete(DRIVER, "default/a").admitted();
    assert_eq!(cluster.create(&driver(HOME, "Auto")).findings(), [""; 0]);
}

#[test]
fn the_deployment_follows_the_strategy_and_is_repaired() {
    let cluster = cluster();
    let mut server = cluster.serve(&[]);
    let edit = |spec: Value| cluster.patch(DRIVER, HOME, json!({"spec": spec})).admitted();

    cluster.create(&driver(HOME, "Auto")).admitted();
    cluster.await_ready(DRIVER, HOME, "True NoObjectStoreCRD");
    cluster.install(&[STORE.namespaced()]);
    cluster.await_ready(DRIVER, HOME, "True NoObjectStores");
    assert_eq!(cluster.keys(DEPLOYMENT), [""; 0]);

    edit(json!({"image": "example.com/cosi:v2", "placement": {"tolerations": [{"operator": "Exists"}]}}));
    cluster.create(&store("default/web")).admitted();
    cluster.play_rollout(HOME);
    cluster.await_ready(DRIVER, HOME, "True Deployed");
    assert_eq!(driver_image(&cluster), "example.com/cosi:v2");
    let pod = cluster.get(DEPLOYMENT, HOME)["spec"]["template"].take();
    assert_eq!(pod["spec"]["tolerations"], json!([{"operator": "Exists"}]));
    // The namespace enforces Pod Security `restricted`.
    cluster.dry_run(&Type("v1", "Pod").object(HOME, json!({"spec": pod["spec"]}))).admitted();
    cluster.assert_settled(&mut server, DRIVER, HOME);

    edit(json!({"image": null, "placement": null}));
    eventually_eq(|| driver_image(&cluster), "quay.io/ceph/cosi:v0.1.4");
    let settled = cluster.get(DEPLOYMENT, HOME)["spec"].take();
    assert_eq!(settled["template"]["spec"]["tolerations"], Value::Null);

    let meddling = json!({"metadata": {"labels": {"app": null}}, "spec": {"replicas": 3, "strategy": {"type": "RollingUpdate"}}});
    cluster.patch(DEPLOYMENT, HOME, meddling).admitted();
    eventually_eq(|| cluster.get(DEPLOYMENT, HOME)["spec"].take(), settled.clone());
    cluster.delete(DEPLOYMENT, HOME).admitted();
    assert_eq!(cluster.await_object(DEPLOYMENT, HOME)["spec"], settled);

    // The API server respells this amount, which must not look like drift for ever.
    edit(json!({"resources": {"limits": {"cpu": "1000m"}}}));
    cluster.await_ready(DRIVER, HOME, "False PodUnavailable");
    let mut writes = cluster.writes_during(|| {
        cluster.play_rollout(HOME);
        eventually_eq(|| condition(&cluster.get(DRIVER, HOME), "Available"), "True PodAvailable");
    });
    writes.retain(|write| !write.contains("events"));
    assert_eq!(writes, ["patch cephcosidrivers/status ceph-cosi-driver"]);

    cluster.delete(STORE, "default/web").admitted();
    cluster.await_event("ceph-cosi-driver", "Normal KeptWithoutStores");
    assert_eq!(cluster.keys(DEPLOYMENT), [HOME]);

    edit(json!({"deploymentStrategy": "Never"}));
    cluster.await_ready(DRIVER, HOME, "True Disabled");
    assert_eq!(cluster.keys(DEPLOYMENT), [""; 0]);
    assert_eq!(cluster.writes_during(|| drop(cluster.create(&store("default/web")).admitted())), [""; 0]);
}

#[test]
fn with_no_object_the_default_applies_and_only_our_deployment_is_touched() {
    let cluster = cluster();
    cluster.install(&[STORE.namespaced()]);
    cluster.create(&deployment("stowgate-system/web", json!({"app": "web"}))).admitted();
    let rooks = json!({
        "app": "ceph-cosi-driver",
        "rook_cluster": "stowgate-system",
        "app.kubernetes.io/name": "ceph-cosi-driver",
        "app.kubernetes.io/component": "ceph-cosi-driver",
        "app.kubernetes.io/part-of": "ceph-cosi-driver",
    });
    let rooks = cluster.create(&deployment(HOME, rooks)).admitted();
    let mut server = cluster.serve(&[]);

    cluster.create(&store("stowgate-system/web")).admitted();
    eventually("the halt", || server.daemon.log().contains("NameTaken").then_some(()));
    assert_eq!(cluster.get(DEPLOYMENT, HOME), rooks);
    cluster.delete(DEPLOYMENT, HOME).admitted();
    eventually_eq(|| driver_image(&cluster), "quay.io/ceph/cosi:v0.1.4");
    cluster.delete(STORE, "stowgate-system/web").admitted();
    cluster.await_event("ceph-cosi-driver", "Normal KeptWithoutStores");

    cluster.create(&driver("stowgate-system/web", "Always")).admitted();
    cluster.await_ready(DRIVER, "stowgate-system/web", "False NameTaken");
    cluster.apply(&driver("stowgate-system/web", "Never")).admitted();
    cluster.await_ready(DRIVER, "stowgate-system/web", "True Disabled");
    assert_eq!(cluster.get(DEPLOYMENT, "stowgate-system/web")["metadata"]["generation"], 1);
    assert_eq!(
        cluster.delete(DRIVER, "stowgate-system/web").findings(),
        ["warn cosi-deletion-starts-driver metadata.name"]
    );

    cluster.create(&driver(HOME, "Always")).admitted();
    cluster.await_object(DEPLOYMENT, HOME);
    server.daemon.kill();
    cluster.delete(DRIVER, HOME).admitted();
    server.restart();
    eventually_eq(|| cluster.keys(DEPLOYMENT), ["stowgate-system/web"]);
}

#[test]
fn after_a_race_the_oldest_driver_wins() {
    let cluster = cluster();
    for key in ["default/stray", "stowgate-system/a", "stowgate-system/b"] {
        cluster.create(&driver(key, "Always")).admitted();
    }
    let _server = cluster.serve(&[]);

    cluster.await_event("b", "Warning Duplicate");
    cluster.await_ready(DRIVER, "default/stray", "False NamespaceNotServed");
    cluster.await_ready(DRIVER, "stowgate-system/a", "False PodUnavailable");
    assert_eq!(cluster.keys(DEPLOYMENT), ["stowgate-system/a"]);

    cluster.delete(DRIVER, "stowgate-system/a").admitted();
    eventually_eq(|| cluster.keys(DEPLOYMENT), ["stowgate-system/b"]);
}

#[test]
fn beside_rook_a_driver_is_only_admitted() {
    let cluster = Cluster::start();
    cluster.install(&[DRIVER.namespaced()]);
    cluster.namespace("rook-ceph");
    let _server = cluster.serve(&[]);

    let writes = cluster.writes_during(|| {
        assert_eq!(cluster.create(&rooks_example()).findings(), ["warn cosi-namespace metadata.namespace"]);
    });
    assert_eq!(writes, [""; 0]);
}

fn rooks_example() -> Value {
    let examples =
        upstream().map(|upstream| read_objects(upstream.join("examples/cosi/cephcosidriver.yaml")));
    examples.map_or_else(|| driver("rook-ceph/ceph-cosi-driver", "Auto"), |mut examples| examples.remove(0))
}

#[test]
fn rooks_example_is_ready_once_it_can_serve_and_is_not_left_behind_unmentioned() {
    const KEY: &str = "rook-ceph/ceph-cosi-driver";
    let cluster = Cluster::start();
    cluster.install_ours(&["cosi"]);
    cluster.install(&[STORE.namespaced()]);
    cluster.namespace("rook-ceph");
    let _server = cluster.serve(&[]);
    let await_cause = |cause| cluster.await_event("ceph-cosi-driver", cause);
    assert_eq!(
        cluster.create(&rooks_example()).findings(),
        ["warn cosi-namespace-redirected metadata.namespace"]
    );
    cluster.create(&store("rook-ceph/web")).admitted();
    await_cause("Normal CRDMissing: waiting for COSI's CRDs buckets.objectstorage.k8s.io");
    cluster.install(&COSI_CRDS);

    let refused = json!({"type": "ReplicaFailure", "status": "True", "message": "no SCC takes it"});
    cluster.patch_status(DEPLOYMENT, HOME, json!({"conditions": [refused]}));
    await_cause("Normal PodUnavailable: the driver's pod is not available: no SCC takes it");
    cluster.patch_status(DEPLOYMENT, HOME, json!({"conditions": null}));
    cluster.create(&POD.object(HOME, cluster.get(DEPLOYMENT, HOME)["spec"]["template"].take())).admitted();
    let state = json!({"waiting": {"reason": "ErrImagePull"}});
    let container = json!({"name": "ceph-cosi-driver", "image": "a", "imageID": "", "ready": false, "restartCount": 0, "state": state});
    cluster.patch_status(POD, HOME, json!({"containerStatuses": [container]}));
    await_cause("Normal PodUnavailable: the driver's pod is not available: ErrImagePull");
    cluster.play_rollout(HOME);
    cluster.await_ready(DRIVER, KEY, "True Deployed");

    cluster.install(&[DRIVER.namespaced()]);
    assert!(await_cause("Warning LeftBehind").contains(HOME));
    assert_eq!(cluster.keys(DEPLOYMENT), [HOME]);
}
