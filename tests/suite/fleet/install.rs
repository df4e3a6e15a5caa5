//! From a Fleet to its releases.

use super::*;

/// Sets the plugin as a whole, which a merge patch cannot do where it holds nulls.
fn set_plugin(api: &Api, plugin: &Value) {
    let patch = json!([{"op": "replace", "path": "/spec/plugin/distributedStorage", "value": plugin}]);
    api.request("PATCH", &FLEET.path(KEY), "application/json-patch+json", &patch).admitted();
}

#[test]
fn each_member_goes_through_its_stages_at_its_own_pace() {
    let cluster = Cluster::start();
    cluster.install_ours(&["fleet", "cosi"]);
    ["a", "slow"].iter().for_each(|name| attach(&cluster, name));
    let mut server = cluster.serve(&[]);
    cluster.create(&plain_fleet(&["a", "slow", "absent"])).admitted();

    // Without Flux the Fleet says so, and other kinds are served.
    cluster.await_ready(FLEET, KEY, "False CRDMissing");
    let driver = "stowgate-system/ceph-cosi-driver";
    cluster.create(&DRIVER.object(driver, json!({"spec": {}}))).admitted();
    cluster.await_ready(DRIVER, driver, "True NoObjectStoreCRD");
    cluster.install(&FLUX_CRDS);

    for (name, reason) in
        releases_of("a").iter().zip(["OperatorInstalling", "CSIDriversInstalling", "ClusterInstalling"])
    {
        await_member(&cluster, "a", reason);
        let last = flux_writes(cluster.writes()).into_iter().rfind(|write| write.ends_with("-a"));
        assert_eq!(last, Some(format!("patch helmreleases {name}")));
        finish(&cluster, name);
    }
    await_member(&cluster, "a", "Installed");
    await_member(&cluster, "absent", "MemberMissing");
    cluster.await_event("edge", "Normal Reconciled: a: ready");
    let status = |fields: [&str; 2]| fields.map(|field| cluster.get(FLEET, KEY)["status"][field].take());
    assert_eq!(status(["readyClusters", "unReadyClusters"]), [2, 1]);
    assert_eq!(status(["phase", "installedClusters"]), [json!("Running"), json!(1)]);

    report(&cluster, "rook-slow", "False", "InstallFailed", "timed out");
    cluster.await_event("edge", "Warning ReleaseFailed: slow: HelmRelease rook-slow: timed out");
    assert_eq!(
        status(["phase", "reason"]),
        ["Failed", "slow: HelmRelease rook-slow: timed out (1 more not ready)"]
    );
    attach(&cluster, "absent");
    ["slow", "absent"].iter().for_each(|member| finish_member(&cluster, member));
    cluster.await_ready(FLEET, KEY, "True Reconciled");
    assert_eq!(status(["phase", "reason"]), [json!("Ready"), Value::Null]);

    // A repair keeps what others have set.
    let theirs = json!({"annotations": {"a": "b"}, "finalizers": ["finalizers.fluxcd.io"]});
    cluster
        .patch(
            RELEASE,
            "default/rook-ceph-a",
            json!({"metadata": theirs, "spec": {"suspend": true, "timeout": "1s"}}),
        )
        .admitted();
    await_member(&cluster, "a", "ReleaseSuspended");
    let repaired = release(&cluster, "rook-ceph-a");
    assert_eq!([&repaired["spec"]["timeout"], &repaired["spec"]["suspend"]], [&json!("15m0s"), &json!(true)]);
    assert!(["annotations", "finalizers"].iter().all(|field| repaired["metadata"][field] == theirs[field]));

    // An upgrade waits for the operator, whose readiness is of the version before.
    let version = |name| release(&cluster, name)["spec"]["chart"]["spec"]["version"].take();
    let upgrade = json!({"spec": {"plugin": {"distributedStorage": {"chart": {"version": "1.21.0+a"}}}}});
    cluster.writes_during(|| drop(cluster.patch(FLEET, KEY, upgrade).admitted()));
    await_member(&cluster, "slow", "OperatorInstalling");
    assert_eq!([version("rook-slow"), version("rook-ceph-slow")], ["1.21.0+a", "1.20.6"]);
    finish(&cluster, "rook-slow");
    eventually_eq(|| version("rook-ceph-slow"), "1.21.0+a");
    cluster.assert_settled(&mut server, FLEET, KEY);
}

#[test]
fn values_arrive_as_they_were_written_beside_a_fleet_that_cannot_be_read() {
    let cluster = cluster_with(&["a", "b"]);
    let huge = json!({"storage": {}, "extraArgs": {"list": vec![0; 100_001]}});
    cluster.create(&fleet("default/broken", &["b"], huge)).admitted();
    let mut server = cluster.serve(&[]);

    let extra = |cluster: Value| json!({"toolbox": null, "note": "a+b >= <c>", "cephClusterSpec": cluster});
    let storage = json!({"monitor": {"labels": {"quoted": "true"}}, "manager": {"annotations": null}});
    let plugin = |spec| json!({"storage": storage, "extraArgs": extra(spec)});
    let values = |name| release(&cluster, name)["spec"]["values"].take();
    cluster.create(&fleet(KEY, &["a"], plugin(json!({"resources": null})))).admitted();
    finish_member(&cluster, "a");
    cluster.await_ready(FLEET, KEY, "True Reconciled");
    assert_eq!(values("rook-a"), extra(json!({"resources": null})));
    assert_eq!(values("rook-ceph-a")["cephClusterSpec"].get("resources"), Some(&Value::Null));
    assert_eq!(values("rook-ceph-a")["cephClusterSpec"]["labels"], json!({"mon": {"quoted": "true"}}));

    cluster.await_ready(FLEET, "default/broken", "False InvalidSpec");
    assert_eq!(cluster.get(FLEET, "default/broken")["status"]["phase"], "Failed");
    cluster.assert_settled(&mut server, FLEET, KEY);

    let object = json!({"resources": {"mon": {"limits": null}}});
    for spec in [object.clone(), json!({"resources": null}), json!({"mon": {}}), object, json!({"mon": {}})] {
        set_plugin(&cluster, &plugin(spec.clone()));
        eventually_eq(|| values("rook-a"), extra(spec));
    }
}

/// What Kurator writes for Rook 1.11: its own test data where that is at hand, or else our account of it.
fn kurators(case: &str) -> Vec<Value> {
    if let Some(upstream) = upstream() {
        return read_objects(upstream.join(format!("golden/fleet-{case}.yaml")));
    }
    let defaults = json!({"dataDirHostPath": "/var/lib/rook", "mon": {"count": 3}, "mgr": {"count": 2}});
    let (component, plugin, chart, values) = match case {
        "operator-default" => ("rook", "storage-operator", "rook-ceph", None),
        _ => {
            ("rook-ceph", "cluster-storage", "rook-ceph-cluster", Some(json!({"cephClusterSpec": defaults})))
        }
    };
    let name = format!("{component}-cluster1");
    let labels = json!({
        "app.kubernetes.io/managed-by": "fleet-manager",
        "fleet.kurator.dev/component": component,
        "fleet.kurator.dev/name": "fleet-1",
        "fleet.kurator.dev/plugin": plugin,
    });
    let repository = json!({"url": "https://charts.rook.io/release", "type": "default", "interval": "5m0s"});
    let release = json!({
        "kubeConfig": {"secretRef": {"name": "cluster1", "key": "kubeconfig.yaml"}},
        "chart": {"spec": {"sourceRef": {"kind": REPOSITORY.1, "name": name}, "chart": chart, "version": "1.11.11"}},
        "values": values,
        "storageNamespace": "rook-ceph",
        "targetNamespace": "rook-ceph",
        "install": {"createNamespace": true},
        "timeout": "15m0s",
        "interval": "1m0s",
    });
    let object = |kind: Type, spec| {
        kind.object(&format!("default/{name}"), json!({"metadata": {"labels": labels}, "spec": spec}))
    };
    vec![object(REPOSITORY, repository), object(RELEASE, release)]
}

#[test]
fn the_objects_are_those_that_kurator_writes_and_its_own_are_adopted() {
    const KEY: &str = "default/fleet-1";
    let cluster = Cluster::start();
    // A stand-in keeps no status, and so nothing would stop a restart from repeating its Events.
    match real_crds() {
        Some(_) => cluster.install(&[FLEET.namespaced(), ATTACHED.namespaced()]),
        None => cluster.install_ours(&["fleet"]),
    }
    cluster.install(&FLUX_CRDS);
    let mut server = cluster.serve(&["--reconcile=fleet"]);
    let kubeconfig = json!({"name": "cluster1", "key": "kubeconfig.yaml"});
    cluster
        .create(&ATTACHED.object("default/cluster1", json!({"spec": {"kubeconfig": kubeconfig}})))
        .admitted();
    let kind_of = |object: &Value| if object["kind"] == RELEASE.1 { RELEASE } else { REPOSITORY };
    let await_expected = |file| {
        for expected in kurators(file) {
            let found = || cluster.await_object(kind_of(&expected), &key_of(&expected));
            eventually_eq(|| comparable_to_kurators(&found()), comparable_to_kurators(&expected));
            assert_eq!(found()["metadata"]["ownerReferences"], Value::Null);
        }
    };

    let daemons = |role: &str| {
        json!({
            "labels": {"role": format!("{role}NodeLabel")},
            "annotations": {"role": format!("{role}NodeAnnotation")},
            "placement": {"tolerations": [{"key": "storage-node", "operator": "Exists"}]},
        })
    };
    let storage = json!({"monitor": daemons("Monitor"), "manager": daemons("Manager")});
    let pinned = json!({"chart": {"version": "1.11.11"}, "storage": {}});
    let uid = cluster.create(&fleet(KEY, &["cluster1"], pinned)).admitted()["metadata"]["uid"].take();
    let edit = |plugin: Value| {
        cluster.patch(FLEET, KEY, json!({"spec": {"plugin": {"distributedStorage": plugin}}})).admitted()
    };
    await_expected("operator-default");
    finish(&cluster, "rook-cluster1");
    await_expected("ceph-cluster-default");
    if upstream().is_some() {
        edit(json!({"storage": storage}));
        await_expected("ceph-cluster-handle");
    }

    // Kurator's objects take the place of ours, with a value that the Fleet no longer has.
    let member_is_ready =
        |ready: bool| cluster.patch_status(ATTACHED, "default/cluster1", json!({"ready": ready}));
    member_is_ready(false);
    cluster.await_event("fleet-1", "Normal MemberNotReady");
    let bare = json!({"labels": null, "annotations": null, "placement": null});
    edit(json!({"chart": null, "storage": {"monitor": bare, "manager": bare}}));
    for mut object in [kurators("operator-default"), kurators("ceph-cluster-default")].concat() {
        let (kind, key) = (kind_of(&object), key_of(&object));
        object["apiVersion"] = json!(kind.0);
        object["metadata"]["ownerReferences"] =
            json!([{"apiVersion": FLEET.0, "kind": FLEET.1, "name": "fleet-1", "uid": uid}]);
        if let Some(values) = object.pointer_mut("/spec/values") {
            values["cephClusterSpec"]["labels"] = json!({"mon": {"old": "x"}});
        }
        cluster
            .patch(
                kind,
                &key,
                json!({"metadata": {"annotations": {"stowgate.dev/allow": "chart-uninstall"}}}),
            )
            .admitted();
        cluster.delete(kind, &key).admitted();
        cluster.create(&object).admitted();
        eventually_eq(|| cluster.get(kind, &key)["metadata"]["ownerReferences"].take(), Value::Null);
    }
    member_is_ready(true);
    eventually("the first apply", || {
        release(&cluster, "rook-cluster1")["metadata"]["labels"].get("stowgate.dev/revision").cloned()
    });
    finish(&cluster, "rook-cluster1");
    ["operator-default", "ceph-cluster-default"].into_iter().for_each(await_expected);
    assert_eq!(cluster.keys(RELEASE).len(), 2);
    cluster.assert_settled(&mut server, FLEET, KEY);
}

#[test]
fn two_hundred_members_cost_writes_in_proportion_and_then_none() {
    const MEMBERS: usize = 200;
    let names: Vec<_> = (0..MEMBERS).map(|number| format!("m{number}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let cluster = cluster_with(&names);
    let mut server = cluster.serve(&[]);
    cluster.create(&plain_fleet(&names)).admitted();
    for stage in 0..3 {
        names.iter().for_each(|member| finish(&cluster, &releases_of(member)[stage]));
    }
    cluster.await_ready(FLEET, KEY, "True Reconciled");
    cluster.settle();

    let writes = cluster.writes();
    let count = |what: &str| writes.iter().filter(|write| write.contains(what)).count();
    let (objects, events, statuses) = (count(" helm"), count(" events"), count(" fleets/status"));
    println!("{} writes: {objects} objects, {events} Events, {statuses} of status", writes.len());
    assert_eq!(objects, 6 * MEMBERS);
    assert!(
        events <= 4 * MEMBERS + 1 && statuses <= 3 * MEMBERS + 1,
        "{events} Events, {statuses} of status"
    );
    assert_eq!(
        writes.len(),
        objects + events + statuses + 4,
        "besides these, only the finalizer, the anchor and two annotations"
    );

    let status = cluster.get(FLEET, KEY)["status"].take();
    assert_eq!(
        (&status["installedClusters"], status["members"].as_array().unwrap().len()),
        (&json!(MEMBERS), 50)
    );
    cluster.assert_settled(&mut server, FLEET, KEY);
}
