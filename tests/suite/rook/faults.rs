//! Protection while Stowgate's view of the cluster is missing or stale.

use std::{fs, thread};

use super::*;
use crate::cost::proxy::Proxy;

fn deletion(server: &Server, object: &Value) -> Value {
    server.post("/validate", review(&Value::Null, Some(object))).1
}

/// A replica that reaches the API server through `Proxy`, and that nobody has waited for.
fn behind_a_proxy(cluster: &Cluster) -> (Proxy, Server) {
    let mut kubeconfig: Value =
        serde_json::from_slice(&fs::read(cluster.stowgate_kubeconfig()).unwrap()).unwrap();
    let address = &mut kubeconfig["clusters"][0]["cluster"]["server"];
    let proxy = Proxy::to(address.as_str().unwrap().rsplit(':').next().unwrap().parse().unwrap());
    *address = json!(format!("https://127.0.0.1:{}", proxy.port));
    let path = cluster.kubeconfig.with_file_name("proxied.kubeconfig");
    fs::write(&path, kubeconfig.to_string()).unwrap();
    let mut command = stowgate();
    command.env("KUBECONFIG", path);
    (proxy, Server::start(command, &["--reconcile=none"], &cluster.certificates))
}

#[test]
fn a_replica_that_has_read_nothing_admits_no_loss() {
    let cluster = with_rooks_crds();
    cluster.namespace("rook-ceph");
    let pool = cluster.create(&POOL.object("rook-ceph/data", json!({"spec": copies(3)}))).admitted();
    cluster.create(&rbd_volume("ledger", "rook-ceph", "data")).admitted();
    let subjects = [cluster.get(NAMESPACE, "rook-ceph"), cluster.get(CRD, &POOL.crd_name()), pool];
    let (proxy, mut server) = behind_a_proxy(&cluster);
    for _ in 0..3 {
        subjects.iter().for_each(|subject| {
            assert_eq!(deletion(&server, subject)["allowed"], false, "{}", subject["kind"])
        });
        server.restart();
    }

    proxy.silence_everything();
    server.restart();
    for subject in &subjects {
        assert!(deletion(&server, subject)["status"]["message"].as_str().unwrap().contains("cannot read"));
    }
    assert_eq!(deletion(&server, &cluster.get(NAMESPACE, "default"))["allowed"], true);
}

#[test]
fn a_stalled_watch_hides_no_volume_among_few_or_many() {
    let cluster = with_rooks_crds();
    let (proxy, server) = behind_a_proxy(&cluster);
    for (name, others) in [("few", 0), ("many", 300)] {
        (0..others).for_each(|number| {
            drop(cluster.create(&rbd_volume(&format!("v{number}"), "default", "other")).admitted())
        });
        let pool =
            cluster.create(&POOL.object(&format!("default/{name}"), json!({"spec": copies(3)}))).admitted();
        eventually_eq(|| deletion(&server, &pool)["allowed"].take(), true);
        proxy.silence_open_connections();
        cluster.create(&rbd_volume(name, "default", name)).admitted();
        // The first reads may go out on connections that are silent too.
        eventually("the volume to be seen", || {
            let answer = deletion(&server, &pool);
            assert_eq!(answer["allowed"], false);
            answer["status"]["message"]
                .as_str()
                .unwrap()
                .contains("in use by 1 PersistentVolume")
                .then_some(())
        });
    }
}

#[test]
fn claims_that_come_together_are_all_denied() {
    let cluster = with_rooks_crds();
    cluster.create(&rbd_class("block", "default", "copies")).admitted();
    (0..300).for_each(|number| {
        drop(cluster.create(&rbd_volume(&format!("v{number}"), "default", "copies")).admitted())
    });
    let server = cluster.replica(&[]);
    let claim = review(&volume_claim("default/shared", "block", "ReadWriteMany"), None);
    let is_admitted = || server.post("/validate", &claim).1["allowed"] == true;
    eventually_eq(is_admitted, false);
    let admitted = thread::scope(|scope| {
        let answers = Vec::from_iter((0..60).map(|_| scope.spawn(is_admitted)));
        answers.into_iter().map(|answer| usize::from(answer.join().unwrap())).sum::<usize>()
    });
    assert_eq!(admitted, 0);
}
