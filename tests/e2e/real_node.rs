//! The node that the test runs in, and Stowgate installed on it.

use std::{env, ops::Deref, process::Command};

use serde_json::{Value, json};

use crate::{cert_manager, harness::*};

pub const HOME: &str = "stowgate-system";

pub struct Node(Api);

impl Deref for Node {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.0
    }
}

impl Node {
    /// Refuses any cluster but the one that `make e2e` made.
    pub fn connect() -> Self {
        env::var_os("STOWGATE_E2E_NODE").expect("run these tests with `make e2e`");
        let node = Self(Api::new(env::var_os("KUBECONFIG").unwrap().into()));
        node.install(&cert_manager::CRDS);
        node
    }

    /// With our CRDs and the shipped kustomization, ready to admit.
    pub fn with_stowgate() -> Self {
        let node = Self::connect();
        node.install_ours(&[]);
        node.kubectl_ok(&["apply", "-k", in_repository("tests/e2e/overlay").to_str().unwrap()]);
        node.await_stowgate(HOME);
        node
    }

    /// Plays cert-manager, then waits until the API server's calls get through.
    pub fn await_stowgate(&self, namespace: &str) {
        cert_manager::issue(self, &format!("{namespace}/stowgate"));
        cert_manager::inject_ca(self);
        self.await_rollout(namespace);
        let probe = DRIVER.object(&format!("{namespace}/probe"), json!({"spec": {}}));
        eventually_eq(|| self.dry_run(&probe).body["spec"]["deploymentStrategy"].take(), "Auto");
    }

    pub fn await_rollout(&self, namespace: &str) {
        self.kubectl_ok(&["-n", namespace, "rollout", "status", "--timeout=5m", "deployment/stowgate"]);
    }

    #[track_caller]
    pub fn kubectl_ok(&self, arguments: &[&str]) -> String {
        self.kubectl(arguments, "").success()
    }

    /// Runs a command of `node.sh`, such as `["volumes", "3"]`.
    pub fn control(&self, arguments: &[&str]) {
        run(Command::new(env::var_os("STOWGATE_E2E_NODE").unwrap()).args(arguments), "").success();
    }

    pub fn stowgate_pods(&self) -> Vec<String> {
        let is_ours = |pod: &&Value| pod["metadata"]["labels"]["app.kubernetes.io/name"] == "stowgate";
        self.list(POD).iter().filter(is_ours).map(key_of).collect()
    }

    /// The name of the pod that holds the Lease.
    pub fn leader(&self) -> String {
        let holder = || {
            self.get(LEASE, &format!("{HOME}/stowgate"))["spec"]["holderIdentity"].as_str().map(str::to_owned)
        };
        eventually("a leader", holder)
    }

    /// Ends the leader with SIGKILL and for good, as the loss of its node would. Returns its name.
    pub fn kill_leader(&self) -> String {
        let leader = self.leader();
        self.control(&["kill-pod", HOME, &leader]);
        self.kubectl_ok(&["-n", HOME, "delete", "pod", &leader, "--force"]);
        leader
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let logs = ["-n", HOME, "logs", "--tail=40", "--prefix", "-l", "app.kubernetes.io/name=stowgate"];
            for arguments in [&["get", "pods", "-A", "-o", "wide"][..], &logs] {
                eprintln!("{}", self.kubectl(arguments, "").stdout);
            }
        }
    }
}
