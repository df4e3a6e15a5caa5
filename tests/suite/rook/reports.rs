//! Mistakes from public reports, which lie beside `STOWGATE_UPSTREAM`. Each is a folder with the cluster
//! `before`, what was applied, and what `fixed` it.

use std::{fs, path::Path};

use super::*;

/// What only `check` can know: a workload among the files.
const UNSEEN_BY_WEBHOOK: [&str; 1] = ["store-host-port-taken"];
/// Files say nothing of CRDs.
const UNSEEN_BY_CHECK: [&str; 1] = ["cluster-monitoring-without-prometheus"];

fn check(objects: &[Value], old: &[Value]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let list = |items: Vec<&Value>| json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    let is_replaced =
        |it: &Value| objects.iter().any(|new| new["kind"] == it["kind"] && key_of(new) == key_of(it));
    fs::write(folder.path().join("old.json"), list(old.iter().collect())).unwrap();
    let new = list(old.iter().filter(|it| !is_replaced(it)).chain(objects).collect());
    let report = run(stowgate().args(["check", "-", "-o", "json", "--old"]).arg(folder.path()), new).stdout;
    serde_json::from_str::<Value>(&report).unwrap()["findings"].take()
}

/// Makes the cluster hold `objects`, in place of those that it `held`.
fn hold(cluster: &Cluster, objects: &[Value], held: &mut Vec<Value>) {
    for object in held.iter().filter(|it| !objects.contains(it) && it["kind"] != NAMESPACE.1) {
        cluster.delete(Type::of(object), &key_of(object));
        cluster.patch(Type::of(object), &key_of(object), json!({"metadata": {"finalizers": null}}));
    }
    for object in objects.iter().filter(|object| !held.contains(object)) {
        cluster.apply(object).admitted();
        if let Some(status) = object.get("status") {
            cluster.patch_status(Type::of(object), &key_of(object), status.clone());
        }
    }
    *held = objects.to_vec();
}

#[test]
#[ignore = "needs STOWGATE_UPSTREAM"]
fn upstreams_reported_mistakes_are_flagged_and_their_fixes_are_not() {
    let upstream = required_upstream();
    let cluster = Cluster::start();
    for crd in yaml_files(upstream.join("crds")).iter().flat_map(read_objects) {
        let group = crd["spec"]["group"].as_str().unwrap();
        if ["ceph.rook.io", "csi.ceph.io", "objectbucket.io", "storage.k8s.io"]
            .iter()
            .any(|it| group.ends_with(it))
        {
            cluster.apply(&installable(crd)).admitted();
        }
    }
    cluster.kubectl(&["wait", "--for=condition=Established", "crds", "--all"], "").success();
    cluster.namespace("rook-ceph");
    let _server = cluster.serve(&["--enforcement=warn"]);
    let mut cases: Vec<_> =
        fs::read_dir(upstream.join("../cases/reports")).unwrap().map(|it| it.unwrap().path()).collect();
    cases.retain(|case| case.join("fixed.yaml").exists());
    cases.sort();
    let mut held = Vec::new();
    for case in &cases {
        try_case(&cluster, case, &mut held);
    }
    assert!(cases.len() > 60);
}

fn try_case(cluster: &Cluster, case: &Path, held: &mut Vec<Value>) {
    let name = case.file_name().unwrap().to_str().unwrap();
    let [before, mistake, fixed] =
        ["before", "apply", "fixed"].map(|part| read_objects(case.join(format!("{part}.yaml"))));
    println!("{name}");
    assert_eq!(check(&mistake, &before) == json!([]), UNSEEN_BY_CHECK.contains(&name));
    assert_eq!([check(&[], &before), check(&fixed, &before)], [json!([]), json!([])]);

    hold(cluster, &before, held);
    let rehearse = |objects: &[Value]| {
        let path = |it: &Value| Type::of(it).path(&key_of(it)) + "?dryRun=All&fieldManager=test&force=true";
        Vec::from_iter(objects.iter().flat_map(|it| {
            cluster.request("PATCH", &path(it), "application/apply-patch+yaml", it).findings()
        }))
    };
    eventually_eq(
        || (rehearse(&mistake).is_empty(), rehearse(&fixed).join("\n")),
        (UNSEEN_BY_WEBHOOK.contains(&name), String::new()),
    );
}
