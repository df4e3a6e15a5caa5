//! A blocking client for the API server, on plain JSON.

use std::{ffi::OsStr, path::PathBuf, process::Command};

use axum::http::Request;
use kube::config::{Config, KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::{Finished, eventually, eventually_eq, run, stowgate, tool};

/// An `apiVersion` and a `kind`. Objects are named `namespace/name`, or `name` alone.
#[derive(Clone, Copy, Debug)]
pub struct Type<'a>(pub &'a str, pub &'a str);

pub const CLASS: Type = Type("storage.k8s.io/v1", "StorageClass");
pub const NODE: Type = Type("v1", "Node");
pub const CONFIG_MAP: Type = Type("v1", "ConfigMap");
pub const CRD: Type = Type("apiextensions.k8s.io/v1", "CustomResourceDefinition");
pub const DEPLOYMENT: Type = Type("apps/v1", "Deployment");
pub const EVENT: Type = Type("v1", "Event");
pub const LEASE: Type = Type("coordination.k8s.io/v1", "Lease");
pub const NAMESPACE: Type = Type("v1", "Namespace");
pub const JOB: Type = Type("batch/v1", "Job");
pub const POD: Type = Type("v1", "Pod");
pub const PVC: Type = Type("v1", "PersistentVolumeClaim");
pub const SERVICE: Type = Type("v1", "Service");
pub const VOLUME: Type = Type("v1", "PersistentVolume");
pub const SECRET: Type = Type("v1", "Secret");
pub const WEBHOOK_CONFIGURATIONS: [Type; 2] = [
    Type("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"),
    Type("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
];

impl<'a> Type<'a> {
    pub fn of(object: &'a Value) -> Self {
        Self(object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap())
    }

    pub fn plural(self) -> String {
        let kind = self.1.to_lowercase();
        match (kind.strip_suffix('y'), kind.ends_with('s')) {
            (Some(stem), _) => format!("{stem}ies"),
            (None, true) => format!("{kind}es"),
            (None, false) => format!("{kind}s"),
        }
    }

    /// An object of this type, with `fields` merged in.
    pub fn object(self, key: &str, fields: Value) -> Value {
        let (namespace, name) = split(key);
        let mut object = json!({"apiVersion": self.0, "kind": self.1});
        json_patch::merge(&mut object, &json!({"metadata": {"namespace": namespace, "name": name}}));
        json_patch::merge(&mut object, &fields);
        object
    }

    pub fn path(self, key: &str) -> String {
        let (namespace, name) = split(key);
        let root = if self.0 == "v1" { "api" } else { "apis" };
        let scope = namespace.map(|namespace| format!("namespaces/{namespace}/")).unwrap_or_default();
        format!("/{root}/{}/{scope}{}/{name}", self.0, self.plural()).trim_end_matches('/').to_owned()
    }
}

fn split(key: &str) -> (Option<&str>, &str) {
    key.split_once('/').map_or((None, key), |(namespace, name)| (Some(namespace), name))
}

pub fn key_of(object: &Value) -> String {
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    object["metadata"]["namespace"]
        .as_str()
        .map_or(name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

#[derive(Debug)]
pub struct Reply {
    pub code: u16,
    pub body: Value,
    pub warnings: Vec<String>,
}

impl Reply {
    #[track_caller]
    pub fn admitted(self) -> Value {
        assert!(self.code < 300, "{} {}", self.code, self.body["message"]);
        self.body
    }

    /// Stowgate's findings as `severity rule field`, denials first. Panics on any other error.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let is_denial = matches!(self.code, 403 | 422) && self.body["details"]["causes"].is_array();
        assert!(self.code < 300 || is_denial, "{} {}", self.code, self.body["message"]);
        let rule_in = |text: &str| Some(text.strip_suffix(']')?.rsplit_once(" [")?.1.to_owned());
        let causes = self.body["details"]["causes"].as_array().into_iter().flatten();
        let denials = causes.map(|cause| {
            let rule =
                rule_in(cause["message"].as_str().unwrap()).unwrap_or_else(|| panic!("not ours: {cause}"));
            format!("deny {rule} {}", cause["field"].as_str().unwrap())
        });
        let warnings = self
            .warnings
            .iter()
            .filter_map(|text| Some(format!("warn {} {}", rule_in(text)?, text.split_once(": ")?.0)));
        denials.chain(warnings).collect()
    }
}

pub struct Api {
    pub kubeconfig: PathBuf,
    client: kube::Client,
    runtime: Runtime,
}

impl Api {
    pub fn new(kubeconfig: PathBuf) -> Self {
        Self::with_retries(kubeconfig, true)
    }

    /// Retries hold a request that keeps getting a 429 for minutes.
    pub fn with_retries(kubeconfig: PathBuf, retries: bool) -> Self {
        drop(rustls::crypto::aws_lc_rs::default_provider().install_default());
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let client = runtime.block_on(async {
            let file = Kubeconfig::read_from(&kubeconfig).unwrap();
            let mut config =
                Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await.unwrap();
            config.proxy_url = None;
            config.default_retry = retries;
            kube::Client::try_from(config).unwrap()
        });
        Self { kubeconfig, client, runtime }
    }

    /// The code is 0 where the API server could not be reached.
    pub fn request(&self, method: &str, path: &str, content_type: &str, body: &Value) -> Reply {
        let request = Request::builder().method(method).uri(path).header("Content-Type", content_type);
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        self.runtime.block_on(async {
            let response = match self.client.send(request.body(body.into()).unwrap()).await {
                Ok(response) => response,
                Err(error) => {
                    return Reply {
                        code: 0,
                        body: json!({"message": error.to_string()}),
                        warnings: Vec::new(),
                    };
                }
            };
            let (head, body) = response.into_parts();
            let warnings = head.headers.get_all("warning").iter().map(|header| {
                serde_json::from_slice(header.as_bytes().strip_prefix(b"299 - ").unwrap()).unwrap()
            });
            let body =
                serde_json::from_slice(&body.collect_bytes().await.unwrap_or_default()).unwrap_or_default();
            Reply { code: head.status.as_u16(), body, warnings: warnings.collect() }
        })
    }

    pub fn create(&self, object: &Value) -> Reply {
        self.post(object, "")
    }

    pub fn dry_run(&self, object: &Value) -> Reply {
        self.post(object, "?dryRun=All")
    }

    fn post(&self, object: &Value, query: &str) -> Reply {
        let namespace = object["metadata"]["namespace"].as_str().map(|namespace| format!("{namespace}/"));
        self.request(
            "POST",
            &(Type::of(object).path(&namespace.unwrap_or_default()) + query),
            "application/json",
            object,
        )
    }

    /// The API server first tries an edit or a deletion on its cached copy. If that is stale it tries again, and
    /// returns the warnings of both tries. So this lets the cache catch up first.
    fn change(&self, method: &str, path: &str, query: &str, content_type: &str, body: &Value) -> Reply {
        let read =
            |query: &str| self.request("GET", &format!("{path}{query}"), "application/json", &Value::Null);
        if let Some(version) = read("").body["metadata"]["resourceVersion"].as_str() {
            read(&format!("?resourceVersion={version}"));
        }
        self.request(method, &format!("{path}{query}"), content_type, body)
    }

    /// Server-side apply: creates the object, or makes what was applied before into this.
    pub fn apply(&self, object: &Value) -> Reply {
        let path = Type::of(object).path(&key_of(object));
        self.change("PATCH", &path, "?fieldManager=test&force=true", "application/apply-patch+yaml", object)
    }

    pub fn patch(&self, kind: Type<'_>, key: &str, patch: Value) -> Reply {
        self.change("PATCH", &kind.path(key), "", "application/merge-patch+json", &patch)
    }

    /// Plays the part of whichever controller owns the status.
    #[track_caller]
    pub fn patch_status(&self, kind: Type<'_>, key: &str, status: Value) {
        let path = kind.path(key) + "/status";
        self.request("PATCH", &path, "application/merge-patch+json", &json!({"status": status})).admitted();
    }

    pub fn delete(&self, kind: Type<'_>, key: &str) -> Reply {
        self.change("DELETE", &kind.path(key), "", "application/json", &Value::Null)
    }

    pub fn rehearse_deletion(&self, kind: Type<'_>, key: &str) -> Reply {
        self.change("DELETE", &kind.path(key), "?dryRun=All", "application/json", &Value::Null)
    }

    /// `policy` is `Background`, `Foreground` or `Orphan`.
    pub fn delete_with(&self, policy: &str, kind: Type<'_>, key: &str) -> Reply {
        self.change("DELETE", &kind.path(key), "", "application/json", &json!({"propagationPolicy": policy}))
    }

    /// The object's uid, or null where it is gone or being deleted.
    pub fn live_uid(&self, kind: Type<'_>, key: &str) -> Value {
        let mut metadata = self.get(kind, key)["metadata"].take();
        if metadata["deletionTimestamp"].is_null() { metadata["uid"].take() } else { Value::Null }
    }

    /// The object, or null.
    #[track_caller]
    pub fn get(&self, kind: Type<'_>, key: &str) -> Value {
        let reply = self.request("GET", &kind.path(key), "application/json", &Value::Null);
        if reply.code == 404 { Value::Null } else { reply.admitted() }
    }

    /// In every namespace.
    pub fn list(&self, kind: Type<'_>) -> Vec<Value> {
        self.get(kind, "")["items"].as_array().cloned().unwrap_or_default()
    }

    pub fn keys(&self, kind: Type<'_>) -> Vec<String> {
        self.list(kind).iter().map(key_of).collect()
    }

    pub fn namespace(&self, name: &str) {
        self.apply(&NAMESPACE.object(name, json!({}))).admitted();
    }

    #[track_caller]
    pub fn await_object(&self, kind: Type<'_>, key: &str) -> Value {
        eventually(&format!("{} {key}", kind.1), || Some(self.get(kind, key)).filter(Value::is_object))
    }

    #[track_caller]
    pub fn await_gone(&self, kind: Type<'_>, key: &str) {
        eventually_eq(|| self.get(kind, key), Value::Null);
    }

    /// Waits until `Ready` speaks of the current generation with this status and reason, as in
    /// `True Reconciled`.
    #[track_caller]
    pub fn await_ready(&self, kind: Type<'_>, key: &str, expected: &str) {
        eventually_eq(|| condition(&self.get(kind, key), "Ready"), expected);
    }

    /// The Events about objects of this name, as `type reason: message`.
    pub fn events(&self, name: &str) -> Vec<String> {
        let mut events = self.list(EVENT);
        events.retain(|event| event["involvedObject"]["name"] == name);
        events.sort_by_key(|event| event["eventTime"].to_string());
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        events
            .iter()
            .map(|e| format!("{} {}: {}", text(&e["type"]), text(&e["reason"]), text(&e["message"])))
            .collect()
    }

    #[track_caller]
    pub fn await_event(&self, name: &str, start: &str) -> String {
        eventually(&format!("the Event {start}"), || {
            self.events(name).into_iter().find(|event| event.starts_with(start))
        })
    }

    /// A command that sees this cluster alone, and keeps its cache out of the user's home.
    pub fn tool(&self, program: &str) -> Command {
        let mut command = tool(program);
        command
            .env("KUBECONFIG", &self.kubeconfig)
            .env("KUBECACHEDIR", self.kubeconfig.with_file_name("cache"));
        command.env("KUBERC", "off").env_remove("POD_NAMESPACE");
        command
    }

    pub fn kubectl(&self, arguments: &[impl AsRef<OsStr>], input: impl AsRef<[u8]>) -> Finished {
        run(self.tool("kubectl").args(arguments), input)
    }

    /// Runs the command that a denial gives.
    pub fn run_waiver(&self, denied: &Reply) {
        let (_, command) =
            denied.body["message"].as_str().unwrap().rsplit_once("first run: kubectl ").unwrap();
        self.kubectl(&Vec::from_iter(command.split(' ')), "").success();
    }

    pub fn stowgate(&self, arguments: &[&str]) -> Finished {
        run(stowgate().env("KUBECONFIG", &self.kubeconfig).args(arguments), "")
    }
}

/// A condition's status and reason; empty unless it speaks of the object's current generation.
pub fn condition(object: &Value, kind: &str) -> String {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    let current =
        conditions.find(|c| c["type"] == kind && c["observedGeneration"] == object["metadata"]["generation"]);
    current
        .map(|c| format!("{} {}", c["status"].as_str().unwrap(), c["reason"].as_str().unwrap()))
        .unwrap_or_default()
}
