//! Stowgate beside the real programs that it works with. `docs/testing.md` says what the folder holds.

mod cert_manager;
mod cosi;
mod csi;
mod flux;
mod kubeblocks;
mod kurator;
mod ocs;
mod olm;
mod rook;

use std::{env, fs, path::PathBuf};

use serde_json::{Value, json};

use crate::{harness::*, real_node::*};

const OUR_IMAGE: &str = "image.repository=localhost/stowgate,image.tag=e2e";

/// A file or a folder of the neighbours', which must exist.
#[track_caller]
fn provided(name: &str) -> PathBuf {
    let folder = env::var_os("STOWGATE_NEIGHBOURS").expect("run these tests with `make neighbours`");
    let path = PathBuf::from(folder).join(name);
    assert!(path.exists(), "{} is missing; docs/testing.md says what belongs there", path.display());
    path
}

impl Node {
    /// With the chart, given these further flags of Helm's.
    fn with_chart(flags: &str) -> Self {
        let node = Self::connect();
        node.install(&crate::cert_manager::CRDS);
        let install =
            format!("install stowgate manifests/chart --create-namespace --set {OUR_IMAGE} {flags}");
        node.helm(HOME, install.trim_end());
        crate::cert_manager::issue(&node, &format!("{HOME}/stowgate"));
        crate::cert_manager::inject_ca(&node);
        node.await_rollout(HOME);
        eventually_eq(|| node.dry_run(&rbd_class("probe", rook::ROOK, "")).code, 422);
        node
    }

    /// A certificate for a neighbour whose callers do not check it.
    fn provide_certificate(&self, key: &str) {
        let scratch = tempfile::tempdir().unwrap();
        make_certificates(scratch.path());
        let read = |name| fs::read_to_string(scratch.path().join(name)).unwrap();
        let files = json!({"tls.crt": read("tls.crt"), "tls.key": read("tls.key")});
        self.apply(&SECRET.object(key, json!({"stringData": files}))).admitted();
    }

    fn log_of(&self, namespace: &str, deployment: &str) -> String {
        self.kubectl(&["-n", namespace, "logs", &format!("deployment/{deployment}")], "").stdout
    }

    fn load_images(&self, neighbour: &str) {
        for archive in fs::read_dir(provided(&format!("{neighbour}/images"))).unwrap() {
            self.control(&["load", archive.unwrap().path().to_str().unwrap()]);
        }
    }

    /// Applies the objects of a neighbour's manifest that `keep` passes.
    fn apply_provided(&self, name: &str, keep: impl Fn(&Value) -> bool) {
        self.apply_all(read_objects(provided(name)).into_iter().filter(keep));
    }

    fn apply_all(&self, objects: impl Iterator<Item = Value>) {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter(objects)});
        self.kubectl(&["apply", "--server-side", "--force-conflicts", "-f", "-"], list.to_string()).success();
    }

    fn await_deployments(&self, namespace: &str) {
        self.kubectl_ok(&[
            "-n",
            namespace,
            "wait",
            "--for=condition=Available",
            "--timeout=5m",
            "deployments",
            "--all",
        ]);
    }

    /// Waits until the value at `pointer` is `expected`, for longer than most things may take.
    #[track_caller]
    fn await_field(&self, kind: Type<'_>, key: &str, pointer: &str, expected: &str) {
        let found = || self.get(kind, key).pointer(pointer).cloned().unwrap_or_default();
        let started = std::time::Instant::now();
        while found() != expected && started.elapsed().as_secs() < 150 {
            std::thread::sleep(std::time::Duration::from_millis(500));
        }
        eventually_eq(found, expected);
    }
}

/// The same numbers on every run.
struct Dice(u64);

impl Dice {
    fn seeded(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15))
    }

    fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % sides
    }

    fn pick(&mut self, choices: &Value) -> Value {
        choices[self.roll(choices.as_array().unwrap().len())].clone()
    }
}
