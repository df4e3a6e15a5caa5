use serde_json::json;

use crate::{Stage, harness::*};

const SHARED: &str = "\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads, namespace: default}
spec: {storageClassName: block, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
";

pub fn scene(stage: &Stage) {
    let cluster = stage.0;
    let ceph =
        json!({"cephVersion": {"image": "quay.io/ceph/ceph:v20.2.4"}, "dataDirHostPath": "/var/lib/rook"});
    cluster.create(&ROOK_CLUSTER.object("default/ceph", json!({"spec": ceph}))).admitted();
    cluster
        .create(&POOL.object("default/replicapool", json!({"spec": {"replicated": {"size": 3}}})))
        .admitted();
    cluster.create(&rbd_class("block", "default", "replicapool")).admitted();
    let misspelt = rbd_class("fast", "default", "replicapol");
    eventually_eq(|| cluster.dry_run(&misspelt).warnings.concat().contains("similar name"), true);
    eventually_eq(|| cluster.dry_run(&parse_objects(SHARED)[0]).code, 422);

    stage.title("A class and a claim are checked against what they lead to");
    stage.say("Rook has a pool named replicapool, and this class has `pool: replicapol`.");
    stage.applied_from("class.yaml", &misspelt.to_string());
    stage.refused(SHARED);
}
