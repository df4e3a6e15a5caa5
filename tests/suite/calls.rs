//! Which writes the API server sends to the mutating webhook.

use serde_json::{Value, json};

use crate::harness::*;

const MUTATIONS: &str = "stowgate_webhook_requests_total{webhook=\"mutate\"";

/// Each kind that has defaults, as bare as it may be.
fn bare_objects() -> [Value; 6] {
    let with_spec = |kind: Type<'_>, key, spec| kind.object(key, json!({"spec": spec}));
    let disks = json!({"nodes": [{"name": "a"}], "devices": [{"name": "sdb"}]});
    let plugin = json!({"distributedStorage": {"storage": {"storage": disks}}});
    let members = ["east", "west"].map(|name| json!({"kind": ATTACHED.1, "name": name}));
    let config = offering("a", "provider:1", &ticket(1))["spec"]["config"].take();
    [
        with_spec(OFFERING, "default/main", json!({"config": config})),
        with_spec(FLEET, "default/main", json!({"clusters": members, "plugin": plugin})),
        with_spec(DRIVER, "default/main", json!({})),
        with_spec(MON_CLUSTER, "default/main", json!({})),
        with_spec(PGC_CLUSTER, "default/other", json!({})),
        with_spec(MON, "default/main", json!({"clusterName": "main", "id": "a"})),
    ]
}

fn pointers(value: &Value, parent: &str) -> Vec<String> {
    let below = |(name, child): (&String, _)| {
        let pointer = format!("{parent}/{}", name.replace('/', "~1"));
        [pointers(child, &pointer), vec![pointer]].concat()
    };
    value.as_object().into_iter().flatten().flat_map(below).collect()
}

/// `complete` with each of its fields in turn left out, emptied or changed.
fn variants(complete: &Value) -> Vec<Value> {
    let is_users = |pointer: &String| {
        ["/spec", "/metadata/labels", "/metadata/annotations"].iter().any(|it| pointer.starts_with(it))
    };
    let mut variants = vec![complete.clone()];
    for pointer in pointers(complete, "").into_iter().filter(is_users) {
        let values = [json!(null), json!(""), json!(0), json!("auto")];
        let replacements = values.map(|value| json!({"op": "replace", "path": pointer, "value": value}));
        for edit in replacements.into_iter().chain([json!({"op": "remove", "path": pointer})]) {
            let mut variant = complete.clone();
            json_patch::patch(&mut variant, &[serde_json::from_value(edit).unwrap()]).unwrap();
            variants.push(variant);
        }
    }
    variants
}

/// What would be stored. A drawn fsid counts only as being there.
fn outcome(reply: Reply) -> Value {
    let Reply { code, mut body, warnings } = reply;
    if let Some(fsid) = body.pointer_mut("/spec/fsid") {
        *fsid = json!(fsid.as_str().map(str::len));
    }
    json!([code, body["metadata"]["labels"], body["metadata"]["annotations"], body["spec"], warnings])
}

fn as_new(stored: &Value) -> Value {
    let mut object = stored.clone();
    let metadata = json!({"name": "new", "uid": null, "resourceVersion": null, "managedFields": null});
    json_patch::merge(&mut object, &json!({"metadata": metadata}));
    object
}

fn dry_update(cluster: &Cluster, stored: &Value, object: &Value) -> Reply {
    let path = Type::of(stored).path(&key_of(stored)) + "?dryRun=All";
    cluster.request("PUT", &path, "application/json", object)
}

#[test]
fn the_mutator_is_called_for_every_default_and_not_for_a_complete_object() {
    let cluster = Cluster::start();
    cluster.install_ours(&[]);
    let server = cluster.replica(&["--reconcile=none"]);
    // Without validation, every variant shows what the defaults made of it.
    let mut mutating = shipped("webhooks").remove(0);
    cluster.register_with(&server, vec![mutating.clone()]);
    let mut stored = bare_objects().map(|object| cluster.create(&object).admitted());
    let calls_during = |write: &dyn Fn() -> Reply| {
        let before = server.metric(MUTATIONS);
        write().admitted();
        server.metric(MUTATIONS) - before
    };

    for (bare, object) in bare_objects().iter().zip(&stored) {
        assert_eq!(calls_during(&|| cluster.dry_run(&as_new(bare))), 1.0, "{bare}");
        let for_create = if object["kind"] == DRIVER.1 { 1.0 } else { 0.0 };
        assert_eq!(calls_during(&|| cluster.dry_run(&as_new(object))), for_create, "{object}");
        let mut edited = object.clone();
        edited["metadata"]["annotations"]["stowgate.dev/allow-reason"] = json!("an edit that is judged");
        assert_eq!(calls_during(&|| dry_update(&cluster, object, &edited)), 0.0, "{object}");
    }

    // A member that has left with consent, and rejoins.
    let (east, consent) = (&stored[1]["spec"]["clusters"][0], json!({"stowgate.dev/uninstall": "west"}));
    let leaving = json!({"metadata": {"annotations": consent}, "spec": {"clusters": [east]}});
    let left = cluster.patch(FLEET, "default/main", leaving).admitted();
    stored[1]["metadata"] = left["metadata"].clone();

    let variants = stored.iter().flat_map(|it| variants(it).into_iter().map(move |variant| (it, variant)));
    let variants = Vec::from_iter(variants);
    let outcomes = || {
        let both = |(stored, variant): &(&Value, Value)| {
            [cluster.dry_run(&as_new(variant)), dry_update(&cluster, stored, variant)].map(outcome)
        };
        Vec::from_iter(variants.iter().map(both))
    };
    let with_condition = outcomes();
    let condition = &mut mutating["webhooks"][0]["matchConditions"][0]["expression"];
    *condition = json!(condition.as_str().unwrap().split_once(": true) && ").unwrap().1);
    cluster.register_with(&server, vec![mutating]);
    eventually_eq(|| calls_during(&|| cluster.dry_run(&as_new(&stored[0]))), 1.0);
    assert!(variants.len() > 150);
    for (((_, variant), with), without) in variants.iter().zip(with_condition).zip(outcomes()) {
        assert_eq!(with, without, "{variant}");
    }
}
