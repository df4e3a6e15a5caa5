//! Memory, and the CPU of a review, in a cluster of many Nodes, volumes and claims.

use std::{
    fs,
    io::Write,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{harness::*, measure::*};

const NODES: usize = 5000;
const VOLUMES: usize = 50_000;
const ROUNDS: usize = 5;
const REVIEWS: usize = 2000;

pub fn run() {
    let cluster = Cluster::start();
    cluster.install_ours(&[]);
    cluster.install(&[ROOK_CLUSTER, POOL, FILESYSTEM, OBJECT_STORE, SERVICE_MONITOR].map(Type::namespaced));
    let mut ceph = read_objects(in_repository("benches/inputs/cephcluster.yaml")).remove(0);
    ceph["metadata"]["namespace"] = json!("default");
    ceph["spec"]["storage"] = json!({"useAllNodes": true, "useAllDevices": true});
    let pool = POOL.object("default/copies", json!({"spec": {"replicated": {"size": 3}}}));
    let class = rbd_class("block", "default", "copies");
    let [ceph, pool, _] = [&ceph, &pool, &class].map(|object| cluster.create(object).admitted());
    create_many(&cluster, NODES, node);
    create_many(&cluster, VOLUMES, |n| {
        let mut volume = rbd_volume(&format!("pvc-{n:036}"), "default", "copies");
        volume["spec"]["storageClassName"] = json!("block");
        volume
    });
    create_many(&cluster, VOLUMES, |n| {
        let mut claim = volume_claim(&format!("default/pvc-{n:036}"), "block", "ReadWriteOnce");
        claim["spec"]["volumeName"] = claim["metadata"]["name"].clone();
        claim
    });

    let server = cluster.serve(&[]);
    let shared = volume_claim("default/shared", "block", "ReadWriteMany");
    eventually_eq(|| cluster.dry_run(&shared).findings(), ["deny claim-mode spec.accessModes"]);
    let mut clone = volume_claim("default/clone", "block", "ReadWriteOnce");
    clone["spec"]["dataSource"] = json!({"kind": PVC.1, "name": format!("pvc-{:036}", 1)});

    println!("| Review, among {NODES} Nodes and {VOLUMES} volumes and claims each | CPU |\n|---|---|");
    for (title, body) in [
        ("a CephCluster's update", review(&ceph, Some(&ceph))),
        ("a pool's update", review(&pool, Some(&pool))),
        ("a new class", review(&rbd_class("other", "default", "copies"), None)),
        ("a new clone", review(&clone, None)),
        ("a new volume", review(&rbd_volume("static", "default", "copies"), None)),
    ] {
        let (mut connection, before) = (server.connect(), cpu_seconds(&server.daemon));
        for _ in 0..REVIEWS {
            begin_post(&mut connection, "/validate", body.len());
            connection.write_all(body.as_bytes()).unwrap();
            assert_eq!(read_answer(&mut connection).1["allowed"], true, "{title}");
        }
        println!("| {title} | {:.0} µs |", (cpu_seconds(&server.daemon) - before) * 1e6 / REVIEWS as f64);
    }
    under_load(&cluster, &server, &review(&shared, None), &review(&Value::Null, Some(&pool)));
    println!("\nPeak resident memory, with everything on: {:.0} MiB", mebibytes(&server.daemon, "VmHWM"));
    drop(server);
    commands(&cluster);
}

/// Denials, which are confirmed, while volumes keep changing.
fn under_load(cluster: &Cluster, server: &Server, claim: &str, deletion: &str) {
    println!("\n| Denials, while volumes change | Admitted | Median | Slowest |\n|---|---|---|---|");
    for (title, body, at_once) in [("claims", claim, 120), ("deletions of a pool in use", deletion, 20)] {
        let timed = || {
            let started = Instant::now();
            (server.post("/validate", body).1["allowed"] == true, started.elapsed().as_secs_f64())
        };
        let (admitted, times): (Vec<_>, Vec<_>) = thread::scope(|scope| {
            let round = || Vec::from_iter((0..ROUNDS).map(|_| timed()));
            let clients = Vec::from_iter((0..at_once).map(|_| scope.spawn(round)));
            for number in (0..VOLUMES).take_while(|_| clients.iter().any(|client| !client.is_finished())) {
                let touched = json!({"metadata": {"labels": {"touched": at_once.to_string()}}});
                cluster.patch(VOLUME, &format!("pvc-{number:036}"), touched).admitted();
            }
            clients.into_iter().flat_map(|client| client.join().unwrap()).unzip()
        });
        let (admitted, [median, slowest]) =
            (admitted.iter().filter(|it| **it).count(), [50, 100].map(|percent| percentile(&times, percent)));
        println!(
            "| {at_once} {title} at once | {admitted} of {} | {median:.1} s | {slowest:.1} s |",
            times.len()
        );
    }
}

/// The commands that read a cluster, beside a plain listing of what a cluster has most of.
fn commands(cluster: &Cluster) {
    let listing = || {
        let started = Instant::now();
        for kind in ["persistentvolumes", "persistentvolumeclaims", "nodes"] {
            let mut kubectl = cluster.tool("kubectl");
            assert!(
                kubectl
                    .args(["get", "--raw", &format!("/api/v1/{kind}")])
                    .stdout(Stdio::null())
                    .status()
                    .unwrap()
                    .success()
            );
        }
        started.elapsed().as_secs_f64()
    };
    println!(
        "\n| Command | Time | Listing Nodes, volumes and claims | Peak resident memory |\n|---|---|---|---|"
    );
    let claim = format!("tree pvc/pvc-{:036}", 1);
    for (arguments, rounds) in [
        ("tree", 3),
        ("tree cephblockpool/copies", 3),
        (&claim, 3),
        ("preflight --rook 1.20 --from-rook 1.19.9", 3),
        ("audit -A", 1),
    ] {
        let (runs, floors): (Vec<_>, Vec<_>) =
            (0..rounds).map(|_| (measured(cluster, arguments), listing())).unzip();
        let (times, peaks): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        let (time, floor, peak) =
            (percentile(&times, 50), percentile(&floors, 50), peaks.iter().max().unwrap());
        println!(
            "| `{}` | {time:.1} s | {floor:.1} s | {peak} MiB |",
            arguments.trim_end_matches(['0', '1'])
        );
    }
}

/// Seconds and MiB.
fn measured(cluster: &Cluster, arguments: &str) -> (f64, u64) {
    let mut command = stowgate();
    command.env("KUBECONFIG", &cluster.kubeconfig).args(arguments.split(' '));
    let (started, mut peak) = (Instant::now(), 0);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let status = loop {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kibibytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        peak = kibibytes.unwrap_or(peak);
        if let Some(status) = child.try_wait().unwrap() {
            break status;
        }
        thread::sleep(Duration::from_millis(5));
    };
    assert!(status.code().is_some_and(|code| code < 2), "{arguments}: {status}");
    (started.elapsed().as_secs_f64(), peak / 1024)
}

fn node(number: usize) -> Value {
    let name = format!("ip-10-0-{}-{}.eu-west-1.compute.internal", number / 250, number % 250);
    let mut labels = json!({"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": format!("zone-{}", number % 3)});
    (0..12).for_each(|extra| labels[format!("example.com/label-{extra}")] = json!("some-value"));
    NODE.object(&name, json!({"metadata": {"labels": labels}}))
}
