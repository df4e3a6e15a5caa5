//! `make demo` and `make playground`.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../harness/mod.rs"]
mod harness;

mod cosi;
mod fleet;
mod offering;
mod provider;
mod rook;

use std::io::{IsTerminal, stdout};

use harness::{CLIENT_CRDS, Cluster, OLM_CRDS, Type, in_repository};
use tokio::signal::unix::{SignalKind, signal};

const SCENES: &[fn(&Stage)] = &[
    cosi::a_bare_driver_is_defaulted,
    offering::a_bad_offering_is_refused,
    offering::a_good_offering_becomes_its_objects,
    fleet::scene,
    provider::scene,
    rook::scene,
];

fn main() {
    // With the signals caught, an interruption unwinds and so cleans up.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let [mut interrupt, mut terminate] = [SignalKind::interrupt(), SignalKind::terminate()]
        .map(|kind| runtime.block_on(async { signal(kind).unwrap() }));

    println!("Starting etcd, kube-apiserver and Stowgate on loopback...");
    let cluster = Cluster::launch(Some(in_repository("certs/dev")), &[]);
    cluster.install_ours(&[]);
    cluster.install(&OLM_CRDS);
    cluster.install(&CLIENT_CRDS);
    let _server = cluster.serve(&[]);

    if std::env::args().any(|argument| argument == "--playground") {
        let guarded = ["CephCluster", "CephBlockPool", "CephFilesystem", "CephObjectStore"];
        cluster.install(&guarded.map(|kind| Type("ceph.rook.io/v1", kind).namespaced()));
        let kubectl = harness::tool("kubectl");
        println!("\nIn another terminal:\n\n  export KUBECONFIG={:?}", cluster.kubeconfig);
        println!("  {:?} apply -f manifests/examples", kubectl.get_program());
        println!("\nNo pod runs here, and other projects' operators are absent. Ctrl-C removes it all.");
        runtime.block_on(futures::future::select(Box::pin(interrupt.recv()), Box::pin(terminate.recv())));
    } else {
        SCENES.iter().for_each(|scene| scene(&Stage(&cluster)));
        println!("\nCleaning up. `make playground` keeps such a cluster up for your own manifests.");
    }
}

pub struct Stage<'a>(pub &'a Cluster);

impl Stage<'_> {
    pub fn title(&self, title: &str) {
        let (bold, plain) = if stdout().is_terminal() { ("\x1b[1m", "\x1b[0m") } else { ("", "") };
        println!("\n{bold}== {title}{plain}");
    }

    pub fn say(&self, remark: &str) {
        println!("\n# {remark}");
    }

    pub fn kubectl(&self, arguments: &str) {
        self.show(arguments, "", 0);
    }

    pub fn refused(&self, manifest: &str) {
        self.show("apply -f -", manifest, 1);
    }

    /// Runs the real kubectl, and stops the demo unless it ends with `expected_code`.
    fn show(&self, arguments: &str, input: &str, expected_code: i32) {
        match input {
            "" => println!("\n$ kubectl {arguments}"),
            _ => println!("\n$ kubectl {arguments} <<EOF\n{input}EOF"),
        }
        let mut kubectl = self.0.tool("kubectl");
        let finished = harness::run(kubectl.current_dir(in_repository("")).args(arguments.split(' ')), input);
        println!("{}", format!("{}{}", finished.stderr, finished.stdout).trim_end());
        assert_eq!(finished.code, Some(expected_code));
    }
}
