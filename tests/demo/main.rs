//! `make demo` and `make playground`.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../harness/mod.rs"]
mod harness;

mod cosi;
mod fleet;
mod offering;
mod provider;
mod rook;
mod volumes;

use std::io::{IsTerminal, stdout};

use harness::*;
use tokio::signal::unix::{SignalKind, signal};

type Scene = fn(&Stage);

/// By the names that the variable `SCENES` takes.
const SCENES: &[(&str, Scene)] = &[
    ("cosi", cosi::scene),
    ("offering", offering::scene),
    ("volumes", volumes::scene),
    ("rook", rook::scene),
    ("fleet", fleet::scene),
    ("provider", provider::scene),
];
const FIRST_SCENES: &str = "cosi offering volumes";
const NEXT: &str = "\
make demo SCENES='rook fleet provider'      the other scenes
make playground                             such a cluster, for your own manifests
target/debug/stowgate check YOUR-REPO       the same verdicts on your files
docs/rook.md                                Stowgate in front of a real Rook";

fn chosen_scenes() -> Result<Vec<Scene>, String> {
    let names = std::env::var("SCENES").ok().filter(|names| !names.is_empty());
    let scene = |name| {
        let all = Vec::from_iter(SCENES.iter().map(|(name, _)| *name)).join(", ");
        let found = SCENES.iter().find(|(known, _)| *known == name);
        found.map(|(_, scene)| *scene).ok_or(format!("there is no scene {name:?}; choose from {all}"))
    };
    names
        .as_deref()
        .unwrap_or(FIRST_SCENES)
        .split([' ', ','])
        .filter(|name| !name.is_empty())
        .map(scene)
        .collect()
}

fn main() {
    let scenes = chosen_scenes().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        std::process::exit(2)
    });
    // With the signals caught, an interruption unwinds and so cleans up.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let [mut interrupt, mut terminate] = [SignalKind::interrupt(), SignalKind::terminate()]
        .map(|kind| runtime.block_on(async { signal(kind).unwrap() }));

    println!("Starting etcd, kube-apiserver and Stowgate on loopback...");
    let cluster = Cluster::launch(Some(in_repository("certs/dev")), &[]);
    cluster.install_ours(&[]);
    cluster.install(&OLM_CRDS);
    cluster.install(&[STORAGE_CLIENT.cluster_scoped().latest()]);
    cluster.install(&[ROOK_CLUSTER, POOL, FILESYSTEM, OBJECT_STORE].map(Type::namespaced));
    let _server = cluster.serve(&[]);

    if std::env::args().any(|argument| argument == "--playground") {
        let kubectl = tool("kubectl");
        println!("\nIn another terminal:\n\n  export KUBECONFIG={:?}", cluster.kubeconfig);
        println!("  {:?} apply -f manifests/examples", kubectl.get_program());
        println!("\nNo pod runs here, and other projects' operators are absent. Ctrl-C removes it all.");
        runtime.block_on(futures::future::select(Box::pin(interrupt.recv()), Box::pin(terminate.recv())));
    } else {
        let stage = Stage(&cluster);
        scenes.iter().for_each(|scene| scene(&stage));
        stage.title("What to try next");
        println!("\n{NEXT}");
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

    /// For a manifest that is too long to show.
    pub fn applied_from(&self, file: &str, manifest: &str) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(file), manifest).unwrap();
        println!("\n$ kubectl apply -f {file}");
        Self::print(run(self.0.tool("kubectl").current_dir(&folder).args(["apply", "-f", file]), ""), 0);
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
        Self::print(
            run(kubectl.current_dir(in_repository("")).args(arguments.split(' ')), input),
            expected_code,
        );
    }

    fn print(finished: Finished, expected_code: i32) {
        println!("{}", format!("{}{}", finished.stderr, finished.stdout).trim_end());
        assert_eq!(finished.code, Some(expected_code));
    }
}
