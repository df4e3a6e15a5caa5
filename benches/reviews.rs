//! Server CPU per review, beside the floor and OPA. The server has core 0 and the load core 1.

use std::{env, fs, io::Write, net::TcpStream, path::Path, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{floor, harness::*, measure::*};

const ROUNDS: usize = 21;

struct Contender<'a> {
    name: &'a str,
    daemon: &'a Daemon,
    port: u16,
    path: &'a str,
    requests: usize,
}

pub fn run() {
    let cluster = Cluster::start();
    cluster.install_ours(&["offering"]);
    cluster.install(&[ROOK_CLUSTER, SERVICE_MONITOR].map(Type::namespaced));
    create_many(&cluster, 100, |n| NODE.object(&format!("node-{n}"), json!({})));
    let mut bodies = bodies(&cluster);
    if let Some(folder) = env::var_os("STOWGATE_BENCH_REVIEWS") {
        bodies = ["offering-create.json", "cephcluster-update.json"]
            .map(|name| fs::read_to_string(Path::new(&folder).join(name)).unwrap());
    }

    let scratch = tempfile::tempdir().unwrap();
    let certificates = &cluster.certificates;
    let mut command = on_core(0, &stowgate());
    command.env("KUBECONFIG", &cluster.kubeconfig);
    let server =
        Server::start(command, &["--reconcile=none", "--rule=object-unreconciled=off"], certificates);
    let (floor_port, opa_port) = (free_port(), free_port());
    let mut floor = on_core(0, &Command::new(env::current_exe().unwrap()));
    floor.args([floor::MODE, &floor_port.to_string()]).arg(certificates);
    let floor = Daemon::start(floor, scratch.path().join("floor.log"), 10);
    let mut opa = on_core(0, &tool("opa"));
    opa.args([
        "run",
        "--server",
        "--skip-version-check",
        "--log-level=error",
        &format!("--addr=127.0.0.1:{opa_port}"),
    ]);
    opa.arg("--tls-cert-file")
        .arg(certificates.join("tls.crt"))
        .arg("--tls-private-key-file")
        .arg(certificates.join("tls.key"));
    opa.arg(in_repository("benches/inputs/offering.rego"));
    let opa = Daemon::start(opa, scratch.path().join("opa.log"), 10);

    let ours =
        |name, path| Contender { name, daemon: &server.daemon, port: server.port, path, requests: 20_000 };
    let contenders = [
        Contender { daemon: &floor, port: floor_port, ..ours("floor", "/") },
        ours("Stowgate /validate", "/validate"),
        ours("Stowgate /mutate", "/mutate"),
        Contender { daemon: &opa, port: opa_port, requests: 2000, ..ours("OPA", "/") },
    ];
    let file = scratch.path().join("review.json");
    println!("| Review | Server | CPU per review, median (range) | Times the floor |\n|---|---|---|---|");
    for (title, body, contenders) in [
        ("offering create", &bodies[0], &contenders[..]),
        ("CephCluster update", &bodies[1], &contenders[..2]),
    ] {
        fs::write(&file, body).unwrap();
        contenders.iter().for_each(|contender| contender.assert_admits(&server, body));
        // In turns, so that a noisy moment does not fall on one of them alone.
        let rounds: Vec<Vec<_>> =
            (0..ROUNDS).map(|_| contenders.iter().map(|one| one.microseconds(&file)).collect()).collect();
        for (index, Contender { name, .. }) in contenders.iter().enumerate() {
            let costs = Vec::from_iter(rounds.iter().map(|round| round[index]));
            let ratios = Vec::from_iter(rounds.iter().map(|round| round[index] / round[0]));
            let [median, least, most] = [50, 0, 100].map(|percent| percentile(&costs, percent));
            let (kilobytes, ratio) = (body.len() as f64 / 1000.0, percentile(&ratios, 50));
            println!(
                "| {title}, {kilobytes:.1} KB | {name} | {median:.1} µs ({least:.1}-{most:.1}) | {ratio:.2} |"
            );
        }
    }

    let alone = Server::start(on_core(0, &stowgate()), &["--no-cluster"], certificates);
    for body in &bodies {
        fs::write(&file, body).unwrap();
        for path in ["/mutate", "/validate"] {
            Contender { daemon: &alone.daemon, port: alone.port, ..ours("", path) }.microseconds(&file);
        }
    }
    println!(
        "\n| Under that load | Peak resident memory | Not backed by a file, at the end |\n|---|---|---|"
    );
    for (name, daemon) in [
        ("Stowgate, --no-cluster", &alone.daemon),
        ("Stowgate, watching a cluster", &server.daemon),
        ("OPA", &opa),
    ] {
        let [peak, private] = ["VmHWM", "RssAnon"].map(|field| mebibytes(daemon, field));
        println!("| {name} | {peak:.1} MiB | {private:.1} MiB |");
    }
}

/// Reviews of objects as `kubectl apply` and an API server leave them, bulky metadata and all.
fn bodies(cluster: &Cluster) -> [String; 2] {
    let apply = |object: &Value| {
        let stored =
            cluster.kubectl(&["apply", "--show-managed-fields", "-o", "json", "-f", "-"], object.to_string());
        serde_json::from_str::<Value>(&stored.success()).unwrap()
    };
    let signature = BASE64_STANDARD.encode(Vec::from_iter((0..=255).cycle().take(512)));
    let ticket = format!("{}.{signature}", ticket(48).split_once('.').unwrap().0);
    let created = apply(&offering("default/client", "provider.example.com:31659", &ticket));
    cluster.delete(OFFERING, "default/client").admitted();

    let mut manifest = read_objects(in_repository("benches/inputs/cephcluster.yaml")).remove(0);
    let old = apply(&manifest);
    manifest["spec"]["mon"]["count"] = json!(5);
    [review(&created, None), review(&apply(&manifest), Some(&old))]
}

fn on_core(core: usize, program: &Command) -> Command {
    let mut command = tool("taskset");
    command.env_clear().args(["--cpu-list", &core.to_string()]).arg(program.get_program());
    command
}

impl Contender<'_> {
    fn assert_admits(&self, server: &Server, body: &str) {
        eventually(self.name, || TcpStream::connect(("127.0.0.1", self.port)).ok());
        let mut connection = server.connect_to(self.port);
        begin_post(&mut connection, self.path, body.len());
        connection.write_all(body.as_bytes()).unwrap();
        let (_, answer) = read_answer(&mut connection);
        assert!(answer["allowed"] == true && answer["warnings"].is_null(), "{}: {answer}", self.name);
    }

    fn microseconds(&self, body: &Path) -> f64 {
        let mut load = on_core(1, &tool("h2load"));
        load.args([
            "--h1",
            "--clients=16",
            "--header=Content-Type: application/json",
            &format!("--requests={}", self.requests),
        ]);
        load.arg("--data").arg(body).arg(format!("https://127.0.0.1:{}{}", self.port, self.path));
        let before = cpu_seconds(self.daemon);
        let report = crate::harness::run(&mut load, "").success();
        assert!(report.contains(&format!("status codes: {} 2xx", self.requests)), "{report}");
        (cpu_seconds(self.daemon) - before) * 1e6 / self.requests as f64
    }
}
