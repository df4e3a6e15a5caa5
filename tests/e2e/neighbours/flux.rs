use std::{cell::Cell, fs, path::Path, process::Command};

use axum::{Router, extract, routing::get};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{cert_manager, provided, rook};
use crate::{harness::*, real_node::*};

const KEY: &str = "default/edge";
const RELEASES: [&str; 3] = ["default/rook-a", "default/ceph-csi-a", "default/rook-ceph-a"];
const GIT: Type = Type("source.toolkit.fluxcd.io/v1", "GitRepository");
const KUSTOMIZATION: Type = Type("kustomize.toolkit.fluxcd.io/v1", "Kustomization");

/// A folder that pods can fetch from. It listens inside the node's own network.
struct Files {
    folder: TempDir,
    url: String,
    _runtime: tokio::runtime::Runtime,
}

impl Files {
    fn serve() -> Self {
        let (folder, runtime) = (tempfile::tempdir().unwrap(), tokio::runtime::Runtime::new().unwrap());
        let root = folder.path().to_owned();
        let read = async move |extract::Path(name): extract::Path<String>| {
            fs::read(root.join(Path::new(&name).file_name().unwrap())).unwrap()
        };
        let address = std::net::SocketAddr::from(([10, 200, 0, 1], free_port()));
        runtime.spawn(
            axum_server::bind(address).serve(Router::new().route("/{name}", get(read)).into_make_service()),
        );
        Self { folder, url: format!("http://{address}"), _runtime: runtime }
    }

    fn path(&self) -> &str {
        self.folder.path().to_str().unwrap()
    }
}

fn install(node: &Node) {
    node.load_images("flux");
    let unused = ["image-automation-controller", "image-reflector-controller", "source-watcher"];
    node.apply_provided("flux/install.yaml", |object| {
        object["kind"] != DEPLOYMENT.1 || unused.iter().all(|name| object["metadata"]["name"] != *name)
    });
    node.await_deployments("flux-system");
}

#[test]
fn a_fleet_installs_upgrades_and_removes_rook() {
    let node = &Node::with_stowgate();
    install(node);
    node.load_images("rook");
    let charts = Files::serve();
    for chart in fs::read_dir(provided("rook/charts")).unwrap().map(Result::unwrap) {
        fs::copy(chart.path(), charts.folder.path().join(chart.file_name())).unwrap();
    }
    node.helm("default", &format!("repo index {}", charts.path()));
    let kubeconfig = node.kubectl_ok(&["config", "view", "--raw", "--flatten"]);
    node.apply(&SECRET.object("default/a", json!({"stringData": {"value": kubeconfig}}))).admitted();
    node.apply(&ATTACHED.object("default/a", json!({"spec": {"kubeconfig": {"name": "a"}}}))).admitted();

    let mut cluster = rook::small_cluster();
    cluster["resources"] = Value::Null;
    let values = json!({
        "image": {"tag": "v1.20.6"},
        "resources": null,
        "ceph-csi-operator": {"controllerManager": {"replicas": 0}},
        "cephClusterSpec": cluster,
        "cephBlockPools": [],
        "cephFileSystems": [],
        "cephObjectStores": [],
    });
    // A removed cluster's monitor leaves its store behind, so each gets a directory of its own.
    let clusters = Cell::new(0);
    let apply = |version: &str, members: Value| {
        let storage = json!({"dataDirHostPath": format!("/var/lib/rook{}", clusters.get())});
        let plugin = json!({"chart": {"repository": charts.url, "version": version}, "storage": storage, "extraArgs": values});
        let spec = json!({"clusters": members, "plugin": {"distributedStorage": plugin}});
        let consent = if members == json!([]) { "a" } else { "" };
        let mut fleet =
            FLEET.object(KEY, json!({"metadata": {"annotations": {"stowgate.dev/uninstall": consent}}}));
        // Set as a whole, since merging would drop the nulls.
        fleet["spec"] = spec;
        node.apply(&fleet).admitted();
    };
    let member = || json!([{"kind": "AttachedCluster", "name": "a"}]);
    let await_reason = |reason| node.await_field(FLEET, KEY, "/status/members/0/reason", reason);
    let join = |version| {
        clusters.set(clusters.get() + 1);
        apply(version, member());
        node.await_field(REPOSITORY, RELEASES[1], "/kind", REPOSITORY.1);
        node.patch(REPOSITORY, RELEASES[1], json!({"spec": {"url": charts.url}})).admitted();
        await_reason("Installed");
        assert_eq!(node.get(ROOK_CLUSTER, &rook::key(rook::ROOK))["status"]["phase"], "Ready");
    };
    let await_version = |version| {
        for release in [RELEASES[0], RELEASES[2]] {
            node.await_field(RELEASE, release, "/status/history/0/chartVersion", version);
        }
        await_reason("Installed");
    };

    join("v1.20.5");
    apply("v1.20.6", member());
    await_version("v1.20.6");

    apply("v1.20.99", member());
    let message = || node.get(FLEET, KEY)["status"]["members"][0]["message"].to_string();
    eventually("Flux's cause", || message().contains("v1.20.99").then_some(()));
    assert_eq!(node.get(RELEASE, RELEASES[2])["spec"]["chart"]["spec"]["version"], "v1.20.6");
    apply("v1.20.6", member());
    await_version("v1.20.6");

    a_late_ceph_still_counts(node);

    apply("v1.20.6", json!([]));
    RELEASES.iter().rev().for_each(|release| node.await_gone(RELEASE, release));
    assert_eq!(
        node.kubectl_ok(&["-n", rook::ROOK, "get", "cephclusters.ceph.rook.io,deployments", "-o", "name"]),
        ""
    );

    join("v1.20.6");
    node.create(&rbd_volume("left", rook::ROOK, "data")).admitted();
    node.patch(RELEASE, RELEASES[2], json!({"spec": {"uninstall": {"timeout": "15s"}}})).admitted();
    apply("v1.20.6", json!([]));
    node.await_gone(RELEASE, RELEASES[2]);
    await_reason("UninstallUnconfirmed");
    assert_ne!(node.live_uid(DEPLOYMENT, &rook::key("rook-ceph-operator")), Value::Null);
    assert_eq!(node.keys(ROOK_CLUSTER), [rook::key(rook::ROOK)]);
}

fn a_late_ceph_still_counts(node: &Node) {
    // Stowgate leaves an unready member's releases alone, so Helm's quarter of an hour can be cut short.
    let set_ready = |ready: bool| node.patch_status(ATTACHED, "default/a", json!({"ready": ready}));
    let scale_rook = |replicas: u8| {
        node.patch(DEPLOYMENT, &rook::key("rook-ceph-operator"), json!({"spec": {"replicas": replicas}}))
            .admitted()
    };
    set_ready(false);
    node.await_field(FLEET, KEY, "/status/members/0/reason", "MemberNotReady");
    scale_rook(0);
    eventually("Rook to stop", || {
        node.keys(POD).iter().all(|pod| !pod.contains("rook-ceph-operator")).then_some(())
    });
    let values = json!({"cephClusterSpec": {"waitTimeoutForHealthyOSDInMinutes": 11}});
    let hurried =
        json!({"timeout": "15s", "upgrade": {"strategy": {"retryInterval": "5s"}}, "values": values});
    node.patch(RELEASE, RELEASES[2], json!({"spec": hurried})).admitted();
    node.await_ready(RELEASE, RELEASES[2], "False UpgradeFailed");
    scale_rook(1);
    node.await_field(RELEASE, RELEASES[2], "/status/history/0/status", "deployed");
    set_ready(true);
    node.await_field(FLEET, KEY, "/status/members/0/message", "its CephCluster became ready");
}

#[test]
fn flux_installs_the_chart_without_drift_and_force_deletes_nothing() {
    let node = &Node::connect();
    cert_manager::install(node);
    install(node);
    node.apply_provided("rook/crds.yaml", |crd| crd["spec"]["names"]["kind"] == POOL.1);
    let files = Files::serve();
    node.helm("default", &format!("package manifests/chart --destination {}", files.path()));
    node.helm("default", &format!("repo index {}", files.path()));
    node.namespace(HOME);
    let key = &format!("{HOME}/stowgate");
    node.apply(&REPOSITORY.object(key, json!({"spec": {"url": files.url, "interval": "1h"}}))).admitted();
    let spec = json!({
        "interval": "5s",
        "driftDetection": {"mode": "warn"},
        "chart": {"spec": {"chart": "stowgate", "sourceRef": {"kind": REPOSITORY.1, "name": "stowgate"}}},
        "values": {"image": {"repository": "localhost/stowgate", "tag": "e2e"}, "reconcile": "all"},
    });
    node.apply(&RELEASE.object(key, json!({"spec": spec}))).admitted();
    node.await_ready(RELEASE, key, "True InstallSucceeded");
    let log = || node.kubectl_ok(&["-n", "flux-system", "logs", "deployment/helm-controller"]);
    eventually("two checks for drift", || {
        (log().matches("release in-sync with desired state").count() > 2).then_some(())
    });
    assert_eq!(condition(&node.get(RELEASE, key), "Drifted"), "False NoDriftDetected");
    assert!(!log().contains("detected changes in cluster state"));

    // A suspended source keeps the artifact that its status is given, which spares a Git server.
    let source = json!({"url": files.url, "interval": "1h", "suspend": true});
    node.apply(&GIT.object("default/pools", json!({"spec": source}))).admitted();
    let publish = |chunks: u8| {
        let pool = POOL.object(
            "default/cold",
            json!({"spec": {"erasureCoded": {"dataChunks": chunks, "codingChunks": 1}}}),
        );
        fs::write(files.folder.path().join("pool.yaml"), pool.to_string()).unwrap();
        let name = format!("{chunks}.tar.gz");
        let script = format!("tar -czf {name} pool.yaml && sha256sum {name}");
        let digest = run(Command::new("sh").current_dir(&files.folder).args(["-c", &script]), "").success();
        let artifact = json!({
            "url": format!("{}/{name}", files.url),
            "path": name,
            "revision": format!("main@sha1:{}", &digest[..40]),
            "digest": format!("sha256:{}", &digest[..64]),
            "lastUpdateTime": "2026-01-01T00:00:00Z",
        });
        node.patch_status(GIT, "default/pools", json!({"artifact": artifact}));
    };
    publish(2);
    let spec = json!({"interval": "5s", "prune": true, "force": true, "sourceRef": {"kind": GIT.1, "name": "pools"}});
    node.apply(&KUSTOMIZATION.object("default/pools", json!({"spec": spec}))).admitted();
    let uid = node.await_object(POOL, "default/cold")["metadata"]["uid"].take();
    publish(4);
    let status = || node.get(KUSTOMIZATION, "default/pools")["status"].to_string();
    eventually("the denial", || status().contains("pool-chunks-immutable").then_some(()));
    assert_eq!(node.live_uid(POOL, "default/cold"), uid);
}
