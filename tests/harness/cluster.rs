//! The launcher: a throwaway control plane, and Stowgate registered with it.

use std::{
    fs,
    io::Write,
    net::TcpStream,
    ops::Deref,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    thread::sleep,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;

const ACCOUNT: &str = "system:serviceaccount:stowgate-system:stowgate";
/// The families that have a reconciler.
pub const RECONCILED: [&str; 5] = ["cosi", "fleet", "monitors", "offering", "provider"];

/// No pod runs, and nothing is collected unless a test starts the controllers.
pub struct Cluster {
    admin: Api,
    pub api_server: Daemon,
    _etcd: Daemon,
    etcd_port: u16,
    pub certificates: PathBuf,
    folder: TempDir,
}

impl Deref for Cluster {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.admin
    }
}

impl Cluster {
    pub fn start() -> Self {
        Self::launch(None, &[])
    }

    /// Keeps its certificates in `certificates` if given, and passes `flags` to the API server.
    pub fn launch(certificates: Option<PathBuf>, flags: &[&str]) -> Self {
        let folder = tempfile::Builder::new()
            .prefix("stowgate-")
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir()
            .unwrap();
        let file = |name: &str| folder.path().join(name);
        let certificates = certificates.unwrap_or_else(|| file("certs"));
        make_certificates(&certificates);

        let etcd_port = free_port();
        let [etcd_url, peer_url] = [etcd_port, free_port()].map(|port| format!("http://127.0.0.1:{port}"));
        let mut etcd = tool("etcd");
        etcd.arg("--data-dir").arg(file("etcd")).args(["--unsafe-no-fsync", "--listen-peer-urls", &peer_url]);
        etcd.args(["--listen-client-urls", &etcd_url, "--advertise-client-urls", &etcd_url]);
        etcd.args(["--heartbeat-interval=10", "--election-timeout=100"]);
        let etcd = Daemon::start(etcd, file("etcd.log"), 0);

        let port = free_port();
        write_credentials(folder.path(), &certificates, port);
        let writes = json!({"level": "Metadata", "users": [ACCOUNT], "verbs": ["create", "update", "patch", "delete"]});
        let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [writes]});
        fs::write(file("audit.json"), policy.to_string()).unwrap();
        let mut api_server = tool("kube-apiserver");
        api_server.args([format!("--etcd-servers={etcd_url}"), format!("--secure-port={port}")]).args([
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--service-account-issuer=https://localhost",
            "--authorization-mode=RBAC",
            "--disable-admission-plugins=ServiceAccount",
            // As on OpenShift, which asks more of our RBAC.
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
        ]);
        for (flag, path) in [
            ("--tls-cert-file", certificates.join("tls.crt")),
            ("--tls-private-key-file", certificates.join("tls.key")),
            ("--service-account-key-file", certificates.join("ca.key")),
            ("--service-account-signing-key-file", certificates.join("ca.key")),
            ("--token-auth-file", file("tokens.csv")),
            ("--audit-policy-file", file("audit.json")),
            ("--audit-log-path", file("audit.log")),
        ] {
            api_server.arg(flag).arg(path);
        }
        // Its garbage collector would otherwise take a good part of a short life.
        api_server.args(flags).env("GOGC", "400");
        let api_server = Daemon::start(api_server, file("kube-apiserver.log"), 0);

        let mut cluster = Self {
            admin: Api::new(file("admin.kubeconfig")),
            api_server,
            _etcd: etcd,
            etcd_port,
            certificates,
            folder,
        };
        cluster.await_api_server();
        cluster.namespace("default");
        let components = RECONCILED
            .map(|family| read_objects(in_repository(&format!("manifests/components/{family}/rbac.yaml"))));
        for object in [shipped("namespace"), shipped("rbac"), components.concat()].iter().flatten() {
            cluster.apply(object).admitted();
        }
        cluster
    }

    pub fn await_api_server(&mut self) {
        eventually("the API server", || {
            assert_eq!(self.api_server.exit_status(), None, "the API server ended");
            (self.admin.request("GET", "/readyz", "text/plain", &Value::Null).code == 200).then_some(())
        });
    }

    /// Puts an object straight into etcd, with its uid, its status and its managed fields.
    pub fn store(&self, object: &Value) {
        let kind = Type::of(object);
        let prefix = match kind.0.split_once('/') {
            Some((group, _)) if group.contains('.') => format!("{group}/{}", kind.plural()),
            _ if kind.1 == SERVICE.1 => "services/specs".to_owned(),
            _ => kind.plural(),
        };
        let [key, value] = [format!("/registry/{prefix}/{}", key_of(object)), object.to_string()]
            .map(|it| BASE64_STANDARD.encode(it));
        let body = json!({"key": key, "value": value}).to_string();
        let mut etcd = TcpStream::connect(("127.0.0.1", self.etcd_port)).unwrap();
        write!(
            etcd,
            "POST /v3/kv/put HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        assert_eq!(read_response(&mut etcd).unwrap().0, 200);
    }

    /// A user with no rights but those that a test grants to the name `tenant`.
    pub fn tenant(&self) -> Api {
        Api::new(self.folder.path().join("tenant.kubeconfig"))
    }

    /// What Stowgate connects with.
    pub fn stowgate_kubeconfig(&self) -> PathBuf {
        self.folder.path().join("stowgate.kubeconfig")
    }

    /// Starts Stowgate under the shipped RBAC, and points the shipped webhooks at it.
    pub fn serve(&self, flags: &[&str]) -> Server {
        let server = self.replica(flags);
        self.register(&server);
        server
    }

    /// Starts a Stowgate that the API server does not call. Unless `flags` say otherwise, it reconciles
    /// the kinds whose CRD the test has installed as ours.
    pub fn replica(&self, flags: &[&str]) -> Server {
        let mut command = stowgate();
        command.env("KUBECONFIG", self.stowgate_kubeconfig()).env("STOWGATE_LOG_LEVEL", "debug");
        command.env("STOWGATE_RECONCILE", "auto");
        let server = Server::start(command, flags, &self.certificates);
        eventually("Stowgate to read the CRDs", || {
            server.daemon.log().contains("read the CRDs").then_some(())
        });
        server
    }

    /// Returns once the API server calls `server`.
    pub fn register(&self, server: &Server) {
        self.register_with(server, shipped("webhooks"));
    }

    /// Starts Stowgate with the webhooks, and the flags for strictness, that the chart gives for `values`.
    pub fn serve_chart(&self, values: &str) -> Server {
        let objects = parse_objects(&render_chart("stowgate-system", &["--set", values]).success());
        let workload = objects.iter().find(|object| object["kind"] == DEPLOYMENT.1).unwrap();
        let flags = workload["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap().iter();
        let is_kept = |flag: &&str| {
            ["--protect-data", "--rule", "--enforcement", "--audit"].iter().any(|it| flag.starts_with(it))
        };
        let server = self.replica(&Vec::from_iter(flags.filter_map(Value::as_str).filter(is_kept)));
        self.register_with(
            &server,
            objects.iter().filter(|object| object["webhooks"].is_array()).cloned().collect(),
        );
        server
    }

    pub fn register_with(&self, server: &Server, configurations: Vec<Value>) {
        let ca_bundle = BASE64_STANDARD.encode(fs::read(self.certificates.join("ca.crt")).unwrap());
        let client = |path: &str| json!({"url": format!("https://127.0.0.1:{}{path}", server.port), "caBundle": ca_bundle});
        for mut configuration in configurations {
            let label = format!("{}-{}", configuration["kind"].as_str().unwrap(), server.port);
            let webhooks = configuration["webhooks"].as_array_mut().unwrap();
            for webhook in webhooks.iter_mut() {
                webhook["clientConfig"] =
                    client(webhook["clientConfig"]["service"]["path"].as_str().unwrap());
            }
            // Nothing tells when a configuration takes effect, except a webhook in it that fails.
            webhooks.push(json!({
                "name": "canary.example.com",
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "clientConfig": client("/canary"),
                "objectSelector": {"matchLabels": {"canary": label}},
                "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}],
            }));
            self.apply(&configuration).admitted();
            let canary =
                CONFIG_MAP.object("default/canary", json!({"metadata": {"labels": {"canary": label}}}));
            eventually_eq(|| self.dry_run(&canary).code, 500);
        }
    }

    /// Every write that Stowgate has attempted, but for its Lease and its access reviews, as
    /// `verb resource name`.
    pub fn writes(&self) -> Vec<String> {
        let log = fs::read_to_string(self.folder.path().join("audit.log")).unwrap_or_default();
        let entries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let describe = |entry: Value| {
            let text = |field: &str| entry["objectRef"][field].as_str().unwrap_or_default();
            let resource = format!("{}/{}", text("resource"), text("subresource"));
            let line =
                format!("{} {} {}", entry["verb"].as_str()?, resource.trim_end_matches('/'), text("name"));
            (!["leases", "subjectaccessreviews"].contains(&text("resource"))).then(|| line.trim().to_owned())
        };
        entries.filter_map(describe).collect()
    }

    /// Waits until Stowgate has stopped writing.
    pub fn settle(&self) {
        eventually("the writes to stop", || {
            let before = self.writes().len();
            sleep(Duration::from_millis(700));
            (self.writes().len() == before).then_some(())
        });
    }

    /// What Stowgate writes from a settled state, through `action`, until it has settled again.
    pub fn writes_during(&self, action: impl FnOnce()) -> Vec<String> {
        self.settle();
        let before = self.writes().len();
        action();
        self.settle();
        self.writes().split_off(before)
    }

    /// Asserts that neither a further pass over this object nor a restart writes anything.
    #[track_caller]
    pub fn assert_settled(&self, server: &mut Server, kind: Type<'_>, key: &str) {
        let passes = format!("stowgate_reconcile_total{{kind=\"{}\"", kind.1);
        let await_pass = |server: &Server, after: f64| {
            eventually("a pass", || (server.metric(&passes) > after).then_some(()))
        };
        let writes = self.writes_during(|| {
            let before = server.metric(&passes);
            self.patch(kind, key, json!({"metadata": {"labels": {"poked": free_port().to_string()}}}))
                .admitted();
            await_pass(server, before);
            server.restart();
            await_pass(server, 0.0);
        });
        assert_eq!(writes, [""; 0]);
    }
}

pub fn shipped(part: &str) -> Vec<Value> {
    read_objects(in_repository(&format!("manifests/install/{part}.yaml")))
}

fn write_credentials(folder: &Path, certificates: &Path, port: u16) {
    let mut tokens = String::new();
    for (name, user, group) in [
        ("admin", "admin", "system:masters"),
        ("stowgate", ACCOUNT, "system:serviceaccounts"),
        ("tenant", "tenant", "tenants"),
    ] {
        let mut random = [0; 18];
        aws_lc_rs::rand::fill(&mut random).unwrap();
        let token = BASE64_STANDARD.encode(random);
        tokens += &format!("{token},{user},{name},{group}\n");
        let cluster = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority": certificates.join("ca.crt")});
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": name}}],
            "current-context": "local",
        });
        fs::write(folder.join(format!("{name}.kubeconfig")), kubeconfig.to_string()).unwrap();
    }
    fs::write(folder.join("tokens.csv"), tokens).unwrap();
}
