//! The node that the test runs in, and Stowgate installed on it.

use std::{env, ops::Deref, process::Command, thread, time::Duration};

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
        Self(Api::new(env::var_os("KUBECONFIG").unwrap().into()))
    }

    /// With our CRDs and the shipped kustomization, ready to admit.
    pub fn with_stowgate() -> Self {
        let node = Self::connect();
        node.install(&cert_manager::CRDS);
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

    #[track_caller]
    pub fn helm(&self, namespace: &str, arguments: &str) -> String {
        let mut helm = self.tool("helm");
        run(
            helm.current_dir(in_repository("")).args(["--namespace", namespace]).args(arguments.split(' ')),
            "",
        )
        .success()
    }

    /// Asserts that every call to the webhooks gets through while `upheaval` runs.
    pub fn assert_no_call_fails(&self, what: &str, upheaval: impl FnOnce() + Send) {
        assert_eq!(self.assert_no_write_fails(what, upheaval), 0, "calls missed the mutator");
    }

    /// Returns how many writes went through without their defaults.
    pub fn assert_no_write_fails(&self, what: &str, upheaval: impl FnOnce() + Send) -> usize {
        let mut request = offering("default/probe", "provider:1", &ticket(1));
        request["spec"]["release"] = json!("");
        thread::scope(|scope| {
            let upheaval = scope.spawn(upheaval);
            let (mut calls, mut undefaulted, mut failures) = (0, 0, Vec::new());
            while calls < 100 || !upheaval.is_finished() {
                let reply = self.dry_run(&request);
                calls += 1;
                // The mutator fails open, so only its default shows that it answered.
                undefaulted += usize::from(reply.body["spec"]["release"] == "");
                if reply.code >= 400 {
                    failures.push(reply.body["message"].to_string());
                }
                thread::sleep(Duration::from_millis(20));
            }
            println!(
                "{} of {calls} dry runs failed across {what}; {undefaulted} got no defaults",
                failures.len()
            );
            assert_eq!(failures.first(), None);
            undefaulted
        })
    }

    /// Each pod's line of `metric`.
    pub fn metrics(&self, metric: &str) -> Vec<String> {
        let of_pod = |pod: &String| {
            self.kubectl(&["get", "--raw", &format!("{}:9090/proxy/metrics", POD.path(pod))], "").stdout
        };
        let all: String = self.stowgate_pods().iter().map(of_pod).collect();
        all.lines().filter(|line| line.starts_with(metric)).map(str::to_owned).collect()
    }

    /// Waits until every pod serves another certificate than before `renew`.
    pub fn await_new_certificate(&self, renew: impl FnOnce()) {
        let expiries = || self.metrics("stowgate_certificate_expiry");
        let before = expiries();
        renew();
        eventually("every pod to reload", || {
            expiries().iter().all(|expiry| !before.contains(expiry)).then_some(())
        });
    }

    /// Runs a command of `node.sh`, such as `["volumes", "3"]`, and returns what it prints.
    pub fn control(&self, arguments: &[&str]) -> String {
        run(Command::new(env::var_os("STOWGATE_E2E_NODE").unwrap()).args(arguments), "").success()
    }

    pub fn load_ceph_18(&self) {
        self.control(&["load", &format!("{}/ceph-18.tar", env::var("STOWGATE_E2E_CACHE").unwrap())]);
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
