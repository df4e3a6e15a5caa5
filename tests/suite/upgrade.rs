//! From each stored format to this build; and the life of a Helm release.
//!
//! Format 1 is commit b239829, and format 2 is ba0d3e7. Each `objects.jsonl` is what that commit's `serve` made
//! of its examples, read back from an API server once all was ready. Its keys and its ticket are throwaways.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::harness::*;

fn fixture(name: &str) -> String {
    fs::read_to_string(in_repository("tests/fixtures").join(name)).unwrap()
}

/// What a user or a workload would miss.
fn substance(object: &Value) -> Value {
    let (metadata, mut spec) = (&object["metadata"], object["spec"].clone());
    // The COSI sidecar's old image may expire from its registry, so the driver does restart for a new one.
    if let Some(sidecar) = spec.pointer_mut("/template/spec/containers/1/image") {
        sidecar.take();
    }
    json!([metadata["uid"], metadata["deletionTimestamp"], spec, object["data"]])
}

#[test]
fn format_1_opens_whole_and_only_its_monitors_restart() {
    assert_opens_whole("format-1", 3);
}

/// Its Fleet runs on a waiver under an id that the rule no longer has.
#[test]
fn format_2_opens_whole_and_nothing_restarts() {
    assert_opens_whole("format-2", 0);
}

fn assert_opens_whole(format: &str, restarts: usize) {
    let cluster = Cluster::start();
    cluster.install_ours(&[]);
    let rooks = [ROOK_CLUSTER, POOL, OBJECT_STORE].map(Type::namespaced);
    cluster.install(&[OLM_CRDS.as_slice(), &CLIENT_CRDS, &FLUX_CRDS, &COSI_CRDS, &rooks].concat());
    let stored: Vec<Value> = fixture(&format!("{format}/objects.jsonl"))
        .lines()
        .map(|it| serde_json::from_str(it).unwrap())
        .collect();
    stored.iter().for_each(|object| cluster.store(object));
    let now = |object: &Value| cluster.await_object(Type::of(object), &key_of(object));
    let read = Vec::from_iter(stored.iter().map(now));
    for (object, read) in stored.iter().zip(&read) {
        let mut merged = read.clone();
        json_patch::merge(&mut merged, object);
        assert_eq!(&merged, read, "today's CRD prunes nothing");
    }

    let server = cluster.serve(&[]);
    for kind in [OFFERING.1, FLEET.1, DRIVER.1, PGC_CLUSTER.1, MON_CLUSTER.1, "StorageProvider"] {
        let passes = format!("stowgate_reconcile_total{{kind=\"{kind}\"");
        eventually(&format!("a pass over a {kind}"), || (server.metric(&passes) > 0.0).then_some(()));
    }
    cluster.settle();
    cluster.play_rollout("stowgate-system/ceph-cosi-driver");
    let (pods, others): (Vec<_>, Vec<_>) = read.iter().partition(|object| object["kind"] == POD.1);
    let is_new = |pod: &&&Value| {
        let now = now(pod);
        if now["status"]["phase"] != "Running" {
            cluster.patch_status(POD, &key_of(pod), pod["status"].clone());
        }
        now["metadata"]["uid"] != pod["metadata"]["uid"]
    };
    eventually_eq(|| pods.iter().filter(is_new).count(), restarts);
    cluster.settle();
    let deletions = Vec::from_iter(cluster.writes().into_iter().filter(|it| it.starts_with("delete")));
    assert!(deletions.iter().all(|it| it.contains("pods")), "{deletions:?}");
    assert_eq!(pods.iter().filter(is_new).count(), restarts);

    for before in others {
        let (kind, key, after) = (Type::of(before), key_of(before), now(before));
        assert_eq!(substance(&after), substance(before), "{} {key}", kind.1);
        if condition(before, "Ready").starts_with("True") {
            assert!(condition(&after, "Ready").starts_with("True"), "{after}");
        }
        // Such an annotation has the whole object judged again.
        cluster
            .patch(kind, &key, json!({"metadata": {"annotations": {"stowgate.dev/allow-reason": "a"}}}))
            .admitted();
    }
}

/// Helm registers the webhooks by their Service, so this API server is made to call none.
fn cluster_for_helm() -> Cluster {
    let flag = "--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook";
    let cluster = Cluster::launch(None, &[flag]);
    cluster.install(&[CERTIFICATE.namespaced(), ISSUER.namespaced()]);
    cluster
}

/// No pod runs, so hooks would never end. The harness has made the roles already.
fn helm(cluster: &Cluster, verb: &str, chart: &Path, flags: &[&str]) -> Finished {
    let mut helm = cluster.tool("helm");
    helm.args([verb, "stowgate"]).arg(chart).args(["--namespace=stowgate-system", "--no-hooks"]);
    run(helm.args(["--take-ownership", "--force-conflicts"]).args(flags), "")
}

fn flags_of_stowgate(cluster: &Cluster) -> String {
    cluster.get(DEPLOYMENT, "stowgate-system/stowgate")["spec"]["template"]["spec"]["containers"][0]["args"]
        .to_string()
}

#[test]
fn helm_refuses_an_older_charts_defaults_and_keeps_the_users_values() {
    let (cluster, chart) = (cluster_for_helm(), &in_repository("manifests/chart"));
    let old = tempfile::tempdir().unwrap();
    fs::write(old.path().join("Chart.yaml"), "{apiVersion: v2, name: stowgate, version: 0.1.0}").unwrap();
    fs::write(old.path().join("values.yaml"), fixture("format-1/values.yaml")).unwrap();
    helm(&cluster, "install", old.path(), &["--set=logLevel=debug,disabledRules={image-unpinned}"]).success();

    let refused = helm(&cluster, "upgrade", chart, &["--reuse-values"]);
    assert!(refused.stderr.contains("use --reset-then-reuse-values"), "{refused:?}");
    assert_eq!(cluster.keys(SECRET), ["stowgate-system/sh.helm.release.v1.stowgate.v1"]);
    assert_eq!(cluster.keys(DEPLOYMENT), [""; 0]);

    let refused = helm(&cluster, "upgrade", chart, &["--reset-then-reuse-values"]);
    assert!(refused.stderr.contains("disabledRules has been removed"), "{refused:?}");
    let instead = "--set=rules.image-unpinned=off,disabledRules=null";
    helm(&cluster, "upgrade", chart, &["--reset-then-reuse-values", instead]).success();

    for flag in ["--reset-then-reuse-values", "--reuse-values"] {
        helm(&cluster, "upgrade", chart, &[flag]).success();
        let flags = flags_of_stowgate(&cluster);
        assert!(flags.contains("--log-level=debug") && !flags.contains("--reconcile"), "{flags}");
    }
}

#[test]
fn helm_fails_where_a_family_in_use_is_not_named() {
    let (cluster, chart) = (cluster_for_helm(), &in_repository("manifests/chart"));
    let upgrade = |values: &str| helm(&cluster, "upgrade", chart, &["--set", values]);
    let assert_asks_for = |values: &str, wanted: &str| {
        let refused = upgrade(values);
        assert!(refused.stderr.contains(&format!("--set 'reconcile={{{wanted}}}'")), "{refused:?}");
    };
    // Neither an unused CRD of ours nor an object under another's is a reason.
    cluster.install_ours(&["cosi", "offering"]);
    cluster.install(&[MON.namespaced().stand_in()]);
    cluster.create(&MON.object("default/a", json!({}))).admitted();
    helm(&cluster, "install", chart, &[]).success();

    cluster.create(&offering("default/client", "provider:1", &ticket(1))).admitted();
    assert_asks_for("replicas=3", "offering");
    assert_asks_for("reconcile=fleet", "fleet,offering");
    assert_eq!(cluster.get(DEPLOYMENT, "stowgate-system/stowgate")["spec"]["replicas"], 2);
    for values in ["reconcile=none", "reconcile=auto", "kinds.offering=false", "reconcile=offering"] {
        upgrade(values).success();
    }
    assert!(flags_of_stowgate(&cluster).contains("--reconcile=offering"));

    let stored = fixture("format-2/objects.jsonl");
    let mut stored = stored.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    cluster.store(&stored.find(|object| object["kind"] == DEPLOYMENT.1).unwrap());
    cluster.await_object(DEPLOYMENT, "stowgate-system/ceph-cosi-driver");
    assert_asks_for("reconcile=offering", "cosi,offering");
    upgrade("reconcile={cosi,offering}").success();
}

#[test]
fn a_failed_install_leaves_no_webhook_behind() {
    let (cluster, chart) = (cluster_for_helm(), &in_repository("manifests/chart"));
    let webhooks = || WEBHOOK_CONFIGURATIONS.map(|kind| cluster.keys(kind).len());
    let failed = helm(&cluster, "install", chart, &["--rollback-on-failure", "--timeout=5s"]);
    assert!(failed.stderr.contains("has been uninstalled"), "{failed:?}");
    assert_eq!(webhooks(), [0, 0]);

    // Without that flag, the same failure leaves them.
    assert_eq!(helm(&cluster, "install", chart, &["--wait", "--timeout=1s"]).code, Some(1));
    assert_eq!(webhooks(), [1, 1]);
}
