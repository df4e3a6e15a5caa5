//! Keys and stores, when they are hidden, lost or left behind.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::*;

fn assert_no_key_was_told(cluster: &Cluster, server: &Server) {
    let objects = [EVENT, PGC_CLUSTER, MON_CLUSTER, MON, POD, CONFIG_MAP].map(|kind| cluster.list(kind));
    let told =
        [json!(objects).to_string(), server.daemon.log(), server.probe("/metrics").unwrap().1].concat();
    for name in [MON_KEYRING, ADMIN_KEYRING] {
        let encoded = cluster.get(SECRET, name)["data"]["keyring"].as_str().unwrap().to_owned();
        let keyring = String::from_utf8(BASE64_STANDARD.decode(&encoded).unwrap()).unwrap();
        let key = keyring.lines().find_map(|line| line.trim().strip_prefix("key = ")).unwrap();
        assert!(!told.contains(key) && !told.contains(&encoded), "{name}");
    }
}

#[test]
fn no_key_is_replaced_and_no_second_cluster_is_founded() {
    let (cluster, server) = start();
    let _controllers = cluster.start_controllers();
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    cluster.create(&PVC.object(&key("a"), json!({"spec": spec}))).admitted();
    cluster.create(&monitor("a")).admitted();
    cluster.await_ready(MON, &key("a"), "False ClusterMissing");
    example(&cluster, "apply");
    cluster.await_ready(MON_CLUSTER, MAIN, "False NameTaken");
    assert_eq!((cluster.keys(SECRET), cluster.keys(POD)), (vec![], vec![]));
    cluster.delete(PVC, &key("a")).admitted();
    bring_up(&cluster, &["a", "b", "c"]);
    cluster.await_ready(PGC_CLUSTER, MAIN, "True Running");
    let keys = || [MON_KEYRING, ADMIN_KEYRING].map(|name| cluster.get(SECRET, name)["data"].take());
    let (first_keys, fsid) = (keys(), cluster.get(PGC_CLUSTER, MAIN)["spec"]["fsid"].take());

    for name in [MON_KEYRING, ADMIN_KEYRING] {
        let mut backup = cluster.get(SECRET, name);
        json_patch::merge(
            &mut backup,
            &json!({"metadata": {"resourceVersion": null, "uid": null, "annotations": null}}),
        );
        cluster.delete(SECRET, name).admitted();
        cluster.await_ready(MON_CLUSTER, MAIN, "False KeyringMissing");
        cluster.delete(POD, &pod("b")).admitted();
        bring_up(&cluster, &["b"]);
        cluster.settle();
        assert_eq!(cluster.get(SECRET, name), Value::Null);
        cluster.create(&backup).admitted();
        cluster.await_ready(MON_CLUSTER, MAIN, "True InQuorum");
    }

    let stores =
        || ["a", "b", "c"].map(|id| [uid(&cluster, PVC, &key(id)), uid(&cluster, SERVICE, &service(id))]);
    let first_stores = stores();
    example(&cluster, "delete");
    cluster.await_gone(MON_CLUSTER, MAIN);

    cluster
        .create(&PGC_CLUSTER.object(MAIN, json!({"spec": {"fsid": "3f2b8c1e-5a47-4d09-9c66-0e1d2a7b4f58"}})))
        .admitted();
    cluster.create(&monitor("a")).admitted();
    cluster.await_ready(MON_CLUSTER, MAIN, "False FsidMismatch");
    cluster.await_ready(MON, &key("a"), "False ClusterStalled");
    assert_eq!(cluster.keys(POD), [""; 0]);
    cluster.delete(PGC_CLUSTER, MAIN).admitted();
    cluster.settle();
    cluster.await_gone(MON_CLUSTER, MAIN);

    assert!(example(&cluster, "apply").contains("[monitor-fsid-resumed]"));
    bring_up(&cluster, &["c", "b"]);
    await_quorum(&cluster, "In Quorum 2/3");
    assert_eq!(cluster.get(CONFIG_MAP, "default/main-monmap")["data"]["founder"], "");
    assert_eq!(
        (keys(), stores(), cluster.get(PGC_CLUSTER, MAIN)["spec"]["fsid"].take()),
        (first_keys, first_stores, fsid)
    );
    assert!(cluster.list(PVC).iter().all(|claim| claim["metadata"]["deletionTimestamp"].is_null()));
    assert_no_key_was_told(&cluster, &server);
}

#[test]
fn no_cascade_costs_the_quorum_or_a_store_that_is_to_stay() {
    let (cluster, mut server) = start();
    let _controllers = cluster.start_controllers();
    example(&cluster, "apply");
    bring_up(&cluster, &["a", "b", "c"]);
    await_quorum(&cluster, "In Quorum 3/3");
    let parts = |id| {
        [(POD, pod(id)), (PVC, key(id)), (SERVICE, service(id))]
            .map(|(kind, key)| cluster.live_uid(kind, &key))
    };
    let all = || ["a", "b", "c"].map(parts);
    let before = all();

    for policy in ["Background", "Foreground", "Orphan"] {
        let old = uid(&cluster, MON_CLUSTER, MAIN);
        cluster.delete_with(policy, MON_CLUSTER, MAIN).admitted();
        eventually("a new CephMonCluster", || {
            Some(uid(&cluster, MON_CLUSTER, MAIN)).filter(|new| new.is_string() && *new != old)
        });
        await_quorum(&cluster, "In Quorum 3/3");
        assert_eq!(all(), before, "{policy}");
    }

    server.daemon.kill();
    cluster.delete_with("Orphan", MON, &key("c")).admitted();
    eventually_eq(
        || cluster.get(MON, &key("c"))["metadata"]["finalizers"].take(),
        json!(["stowgate.dev/leave-quorum"]),
    );
    server.restart();
    cluster.await_gone(MON, &key("c"));
    cluster.await_ready(MON_CLUSTER, MAIN, "False MonitorMissing");
    cluster.create(&monitor("c")).admitted();
    cluster.await_ready(MON, &key("c"), "True InQuorum");
    cluster.await_ready(MON_CLUSTER, MAIN, "True InQuorum");
    assert_eq!((all(), cluster.keys(JOB)), (before.clone(), vec![]));

    ["b", "c"].iter().for_each(|id| drop(cluster.delete_with("Foreground", MON, &key(id)).admitted()));
    let job = eventually("a removal", || cluster.keys(JOB).pop());
    cluster.await_garbage_collection();
    cluster.settle();
    assert_eq!((all(), cluster.keys(JOB)), (before.clone(), vec![job]));
    for _ in 0..4 {
        let is_pending = |job: &Value| job["status"]["conditions"].is_null();
        let job = eventually("the next Job", || cluster.list(JOB).into_iter().find(is_pending));
        super::quorum::finish(&cluster, &key_of(&job), true);
    }
    ["b", "c"].iter().for_each(|id| cluster.await_gone(MON, &key(id)));
    await_quorum(&cluster, "In Quorum 1/1");
    assert_eq!((&parts("a"), cluster.keys(PVC)), (&before[0], vec![key("a")]));
}
