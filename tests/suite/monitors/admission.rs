//! Defaults, denials and warnings, as kubectl meets them.

use super::*;

#[test]
fn admission_defaults_refuses_and_warns() {
    let (cluster, _server) = start();
    let bare = PGC_CLUSTER.object(MAIN, json!({}));
    let spec = cluster.create(&bare).admitted()["spec"].take();
    assert_eq!(
        (spec["fsid"].as_str().unwrap().len(), &spec["monServiceName"]),
        (36, &json!("ceph-main-mon"))
    );
    assert_eq!(cluster.patch(PGC_CLUSTER, MAIN, json!({"spec": null})).admitted()["spec"], spec);

    let edit = |spec: Value| cluster.patch(PGC_CLUSTER, MAIN, json!({"spec": spec})).findings();
    assert_eq!(
        edit(json!({"fsid": "3f2b8c1e-5a47-4d09-9c66-0e1d2a7b4f58"})),
        ["deny monitor-immutable spec.fsid"]
    );
    assert_eq!(
        edit(json!({"config": {"global": {"a": "1\n[mon]", "fsid": "x"}}, "monImage": {"tag": "a b"}})),
        [
            "deny monitor-config-syntax spec.config.global.a",
            "deny monitor-config-fsid spec.config.global.fsid",
            "deny image-format spec.monImage",
        ]
    );
    let image = json!({"registry": "example.com/ceph", "tag": "1"});
    let unused = json!({"clusterDomain": "a", "osdImage": image, "mgrImage": image, "mdsImage": image});
    assert_eq!(
        cluster.patch(PGC_CLUSTER, MAIN, json!({"spec": unused})).admitted()["spec"]["osdImage"],
        image
    );
    cluster.await_ready(MON_CLUSTER, MAIN, "False NoMonitors");

    let mut first = monitor("a");
    first["spec"]["pvSelectorString"] = json!("disk=ssd,!spare");
    let first = cluster.create(&first).admitted();
    assert_eq!(first["spec"]["port"], 6789);
    assert_eq!(first["metadata"]["labels"]["ceph.k8s.pgc.umn.edu/cluster"], "main");
    let claim = cluster.await_object(PVC, &key("a"))["spec"].take();
    assert_eq!(claim["storageClassName"], "local-storage");
    assert_eq!(claim["selector"]["matchExpressions"][1], json!({"key": "spare", "operator": "DoesNotExist"}));

    let mut twin = monitor("b");
    twin["spec"]["id"] = json!("a");
    assert_eq!(cluster.create(&twin).findings()[0], "deny monitor-id-duplicate spec.id");
    let edit = |id, spec: Value| cluster.patch(MON, &key(id), json!({"spec": spec})).findings();
    assert_eq!(
        edit("a", json!({"id": "z", "port": 1})),
        ["deny monitor-immutable spec.id", "deny monitor-port spec.port"]
    );

    let mut second = monitor("b");
    second["spec"]["storage"] = json!({"storageClassName": "fast", "size": "20Gi"});
    assert_eq!(cluster.create(&second).findings(), ["warn mon-count-even spec.clusterName"]);
    bring_up(&cluster, &["a", "b"]);
    let claim = cluster.get(PVC, &key("b"))["spec"].take();
    assert_eq!([&claim["storageClassName"], &claim["resources"]["requests"]["storage"]], ["fast", "20Gi"]);
    ["a", "b"].iter().for_each(|id| cluster.await_ready(MON, &key(id), "True InQuorum"));
    cluster.settle();
    assert_eq!(edit("b", json!({"disabled": true})), ["warn monitor-quorum-needed spec.disabled"]);
    cluster.await_ready(MON, &key("b"), "True Disabled");
    assert_eq!(cluster.delete(MON, &key("a")).findings(), ["warn monitor-quorum-needed metadata.name"]);
    cluster.await_ready(MON, &key("a"), "False QuorumNeedsIt");
    assert_eq!(cluster.keys(JOB), [""; 0]);
}
