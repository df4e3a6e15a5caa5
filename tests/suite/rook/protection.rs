//! The accidents that lose data, with Helm and the real garbage collector.

use super::*;

const SHOP: &str = "shop";
const DEFAULTS: &str = "logLevel=info";

/// A release of a cluster and two pools, of which one is in use.
struct Scene {
    cluster: Cluster,
    server: Server,
    _controllers: Daemon,
}

fn release(pool_name: &str, size: u8) -> Value {
    let pool = |name| POOL.object(&format!("{SHOP}/{name}"), json!({"spec": copies(size)}));
    json!([ceph_cluster("shop/ceph", json!({})), pool(pool_name), pool("spare")])
}

impl Scene {
    fn with(values: &str) -> Self {
        let cluster = with_rooks_crds();
        let (_controllers, server) = (cluster.start_controllers(), cluster.serve_chart(values));
        cluster.namespace(SHOP);
        cluster.create(&rbd_volume("ledger", SHOP, "data")).admitted();
        let scene = Self { cluster, server, _controllers };
        scene.helm("install", Some(&release("data", 3))).success();
        scene
    }

    fn helm(&self, verb: &str, objects: Option<&Value>) -> Finished {
        Helm { api: &self.cluster, namespace: SHOP }.run(&[verb], objects)
    }

    /// The uids of the pool in use and its cluster, or null for one that is gone or terminating.
    fn uids(&self) -> [Value; 2] {
        self.cluster.await_garbage_collection();
        [self.cluster.live_uid(POOL, "shop/data"), self.cluster.live_uid(ROOK_CLUSTER, "shop/ceph")]
    }

    /// Has the CRD refuse an edit by itself, which `--force` answers with a deletion.
    fn force(&self) -> Finished {
        let rules = json!([{"rule": "self.metadata.name != 'data'"}]);
        let patch = json!([{"op": "add", "path": "/spec/versions/0/schema/openAPIV3Schema/x-kubernetes-validations", "value": rules}]);
        self.cluster
            .request("PATCH", &CRD.path(&POOL.crd_name()), "application/json-patch+json", &patch)
            .admitted();
        let edit = POOL.object("shop/data", json!({"spec": copies(2)})).to_string();
        let apply = |flag| self.cluster.kubectl(&["apply", flag, "-f", "-"], &edit);
        eventually("the CRD's refusal", || {
            apply("--dry-run=server").stderr.contains("invalid").then_some(())
        });
        apply("--force")
    }
}

#[test]
fn no_accident_takes_a_pool_in_use_or_its_cluster() {
    let scene = Scene::with(DEFAULTS);
    let (cluster, before) = (&scene.cluster, scene.uids());
    assert!(before.iter().all(Value::is_string));

    assert!(scene.helm("upgrade", Some(&release("data", 1))).stderr.contains("[pool-redundancy-lost]"));
    scene.helm("upgrade", Some(&release("renamed", 3)));
    assert_eq!(scene.uids(), before);
    scene.helm("upgrade", Some(&release("data", 3))).success();
    let told = scene.helm("uninstall", None).stderr.replace('\\', "");
    assert!(told.contains(r#"denied the deletion of CephBlockPool "data" (rook-deletion-in-use)"#), "{told}");
    cluster.await_event("data", "Warning DeletionDenied");
    assert_eq!(scene.uids(), before);
    cluster.await_gone(POOL, "shop/spare");
    Helm { api: cluster, namespace: SHOP }.run(&["rollback", "4"], None).success();
    assert!(cluster.live_uid(POOL, "shop/spare").is_string());
    assert!(scene.force().stderr.contains("[rook-deletion-in-use]"));
    assert_eq!(cluster.delete(NAMESPACE, SHOP).findings(), ["deny namespace-deletion metadata.name"]);
    for kind in [POOL, ROOK_CLUSTER] {
        let denied = cluster.delete(CRD, &kind.crd_name());
        assert_eq!(
            (denied.code, denied.findings()),
            (403, vec!["deny crd-deletion metadata.name".to_owned()])
        );
    }
    assert_eq!(scene.uids(), before);

    cluster.namespace("application");
    assert_eq!(cluster.delete(NAMESPACE, "application").findings(), NOTHING);
    assert_eq!(cluster.delete(CRD, &FILESYSTEM.crd_name()).findings(), NOTHING);
    assert!(!scene.server.daemon.log().contains("forbidden"), "{}", scene.server.daemon.log());
}

#[test]
fn the_command_in_a_denial_lets_each_through() {
    let scene = Scene::with("protectData=true");
    let cluster = &scene.cluster;
    let denial = cluster.delete(POOL, "shop/data").body["message"].to_string();
    assert!(
        denial.contains("stowgate.dev/allow=rook-deletion-in-use stowgate.dev/allow-until=2"),
        "{denial}"
    );
    for pool in ["shop/data", "shop/spare"] {
        cluster.run_waiver(&cluster.patch(POOL, pool, json!({"spec": copies(1)})));
    }
    scene.helm("upgrade", Some(&release("data", 1))).success();
    cluster.run_waiver(&cluster.delete(POOL, "shop/data"));
    scene.helm("upgrade", Some(&release("renamed", 3))).success();
    cluster.await_gone(POOL, "shop/data");
    cluster.run_waiver(&cluster.delete(ROOK_CLUSTER, "shop/ceph"));
    scene.helm("uninstall", None).success();
    cluster.await_gone(ROOK_CLUSTER, "shop/ceph");

    // Nothing inside a waived Namespace or CRD needs a waiver of its own.
    for (kind, name) in [(NAMESPACE, SHOP.to_owned()), (CRD, POOL.crd_name())] {
        cluster.namespace(SHOP);
        scene.helm("install", Some(&release("data", 3))).success();
        cluster.run_waiver(&cluster.delete(kind, &name));
        cluster.delete(kind, &name).admitted();
        cluster.await_gone(kind, &name);
    }
}

#[test]
fn while_stowgate_is_down_only_the_storages_own_is_held_up() {
    let mut scene = Scene::with("protectedNamespaces={rook-ceph,stowgate-system}");
    let cluster = &scene.cluster;
    cluster.patch(POOL, "shop/spare", json!({"metadata": {"finalizers": ["example.com/hold"]}})).admitted();
    cluster.delete(POOL, "shop/spare").admitted();
    scene.server.daemon.kill();

    assert_eq!(cluster.delete(POOL, "shop/data").code, 500);
    cluster.delete(POOL, "shop/spare").admitted();
    cluster.patch(POOL, "shop/spare", json!({"metadata": {"finalizers": null}})).admitted();
    cluster.await_gone(POOL, "shop/spare");
    cluster.namespace("rook-ceph");
    cluster.install(&[RELEASE.namespaced()]);
    let codes = [
        (NAMESPACE, "rook-ceph"),
        (CRD, &POOL.crd_name()),
        (NAMESPACE, "stowgate-system"),
        (CRD, &RELEASE.crd_name()),
    ];
    assert_eq!(codes.map(|(kind, name)| cluster.rehearse_deletion(kind, name).code), [500, 500, 200, 200]);
    cluster.delete(NAMESPACE, SHOP).admitted();
    let controller = "--as=system:serviceaccount:kube-system:namespace-controller";
    cluster.kubectl(&["-n", SHOP, controller, "delete", "--raw", &POOL.path("shop/")], "").success();
    cluster.await_gone(POOL, "shop/data");
}

#[test]
fn a_disposable_namespace_only_warns_and_a_wrong_label_is_named() {
    let scene = Scene::with(DEFAULTS);
    let cluster = &scene.cluster;
    let label = |value| json!({"metadata": {"labels": {"stowgate.dev/disposable": value}}});
    let field = "metadata.labels[stowgate.dev/disposable]";
    assert_eq!(
        cluster.patch(NAMESPACE, SHOP, label("yes")).findings(),
        [format!("deny disposable-value {field}")]
    );
    let mut waived = label("yes");
    waived["metadata"]["annotations"] = json!({"stowgate.dev/allow": "disposable-value"});
    cluster.patch(NAMESPACE, SHOP, waived).admitted();
    let denied = cluster.delete(POOL, "shop/data");
    assert_eq!(denied.findings(), ["deny rook-deletion-in-use metadata.name"]);
    assert!(denied.body["message"].as_str().unwrap().contains(r#"disposable is "yes""#));

    cluster.patch(NAMESPACE, SHOP, label("true")).admitted();
    scene.helm("upgrade", Some(&release("data", 1))).success();
    let told = scene.force().stderr;
    assert!(told.contains(r#"CephBlockPool "data": it is in use by 1 PersistentVolume"#), "{told}");
    cluster.await_gone(POOL, "shop/data");
    assert_eq!(cluster.delete(NAMESPACE, SHOP).findings(), ["warn namespace-deletion metadata.name"]);
    cluster.await_gone(NAMESPACE, SHOP);
}
