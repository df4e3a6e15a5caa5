//! Keys and stores, when they are hidden, lost or left behind.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::*;

/// Does the work of the garbage collector, once the CephCluster and its CephMons are gone.
fn collect_garbage(cluster: &Cluster) {
    for kind in [MON_CLUSTER, POD, CONFIG_MAP, SERVICE, STORE, SECRET] {
        let owned =
            cluster.list(kind).into_iter().filter(|object| object["metadata"]["ownerReferences"].is_array());
        owned.for_each(|object| drop(cluster.delete(kind, &key_of(&object)).admitted()));
    }
}

fn assert_no_key_was_told(cluster: &Cluster, server: &Server) {
    let objects = [EVENT, CLUSTER, MON_CLUSTER, MON, POD, CONFIG_MAP].map(|kind| cluster.list(kind));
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
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    cluster.create(&STORE.object(&key("a"), json!({"spec": spec}))).admitted();
    cluster.create(&monitor("a")).admitted();
    cluster.await_ready(MON, &key("a"), "False ClusterMissing");
    example(&cluster, "apply");
    cluster.await_ready(MON_CLUSTER, MAIN, "False NameTaken");
    assert_eq!((cluster.keys(SECRET), cluster.keys(POD)), (vec![], vec![]));
    cluster.delete(STORE, &key("a")).admitted();
    release_claim(&cluster, "a");
    bring_up(&cluster, &["a", "b", "c"]);
    cluster.await_ready(CLUSTER, MAIN, "True Running");
    let keys = || [MON_KEYRING, ADMIN_KEYRING].map(|name| cluster.get(SECRET, name)["data"].take());
    let (first_keys, fsid) = (keys(), cluster.get(CLUSTER, MAIN)["spec"]["fsid"].take());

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
        || ["a", "b", "c"].map(|id| [uid(&cluster, STORE, &key(id)), uid(&cluster, SERVICE, &service(id))]);
    let first_stores = stores();
    example(&cluster, "delete");
    collect_garbage(&cluster);

    cluster
        .create(&CLUSTER.object(MAIN, json!({"spec": {"fsid": "3f2b8c1e-5a47-4d09-9c66-0e1d2a7b4f58"}})))
        .admitted();
    cluster.create(&monitor("a")).admitted();
    cluster.await_ready(MON_CLUSTER, MAIN, "False FsidMismatch");
    cluster.await_ready(MON, &key("a"), "False ClusterStalled");
    assert_eq!(cluster.keys(POD), [""; 0]);
    cluster.delete(CLUSTER, MAIN).admitted();
    cluster.settle();
    collect_garbage(&cluster);

    assert!(example(&cluster, "apply").contains("[monitor-fsid-resumed]"));
    bring_up(&cluster, &["c", "b"]);
    await_quorum(&cluster, "In Quorum 2/3");
    assert_eq!(cluster.get(CONFIG_MAP, "default/main-monmap")["data"]["founder"], "");
    assert_eq!(
        (keys(), stores(), cluster.get(CLUSTER, MAIN)["spec"]["fsid"].take()),
        (first_keys, first_stores, fsid)
    );
    assert!(cluster.list(STORE).iter().all(|claim| claim["metadata"]["deletionTimestamp"].is_null()));
    assert_no_key_was_told(&cluster, &server);
}
