//! One volume's way from its Secret to its pod, as Stowgate judges it and as the driver runs it.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::driver_name;
use crate::{
    harness::*,
    neighbours::rook::{self, CEPH_IMAGE, ROOK},
    real_node::Node,
};

const SNAPSHOT: Type = Type("snapshot.storage.k8s.io/v1", "VolumeSnapshot");
const SNAPSHOT_CLASS: Type = Type(SNAPSHOT.0, "VolumeSnapshotClass");
const SNAPSHOT_CONTENT: Type = Type(SNAPSHOT.0, "VolumeSnapshotContent");
const PATIENCE: Duration = Duration::from_secs(180);
/// The sidecars and the kubelet try several times within this.
const RETRIES: Duration = Duration::from_secs(20);
/// What the driver and the controllers say on the way to success.
const PASSING: [&str; 7] = [
    "pending",
    "in progress",
    "not Ready",
    "not yet bound",
    "already exists",
    "has been modified",
    "DeadlineExceeded",
];

/// Sound objects, with the changes of a row of `changes.yaml` merged into them.
pub struct Chain<'a> {
    name: String,
    row: &'a Value,
}

#[derive(Debug)]
pub struct Trial {
    /// As `severity rule`, by the webhook or by `check`.
    pub findings: Vec<String>,
    pub failure: Option<String>,
}

struct Run<'a> {
    node: &'a Node,
    written: Vec<Value>,
    findings: Vec<String>,
}

pub fn claim(name: &str, class: &Value) -> Value {
    let spec = json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "400Mi"}}});
    PVC.object(&format!("default/{name}"), json!({"spec": spec}))
}

/// Runs `script` on the claim of the same name.
pub fn writer(name: &str, script: &str) -> Value {
    let container = json!({"name": "a", "image": CEPH_IMAGE, "command": ["sh", "-c", script], "volumeMounts": [{"name": "data", "mountPath": "/data"}]});
    let volume = json!({"name": "data", "persistentVolumeClaim": {"claimName": name}});
    let spec = json!({"containers": [container], "volumes": [volume], "restartPolicy": "Never", "automountServiceAccountToken": false});
    POD.object(&format!("default/{name}"), json!({"spec": spec}))
}

impl<'a> Chain<'a> {
    pub fn of(row: &'a Value) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        Self { name: format!("t{}-{}", std::process::id(), COUNT.fetch_add(1, Relaxed)), row }
    }

    /// `files` are the objects that `check` is given beside the chain's.
    pub fn run(&self, node: &Node, files: &[Value]) -> Trial {
        let mut run = Run { node, written: files.to_vec(), findings: Vec::new() };
        let failure = self.write(&mut run).and_then(|()| self.go_on(&mut run)).err();
        for name in [self.name.clone(), self.copy_name()] {
            node.delete(POD, &format!("default/{name}"));
        }
        // The webhook cannot know of a Secret that Rook did not make.
        run.findings.retain(|it| self.row.get("secret").is_none() || it != "warn class-secret-unknown");
        Trial { findings: run.all_findings(), failure }
    }

    fn sort(&self) -> &'static str {
        if self.row["base"].as_str().unwrap().ends_with("block") { "rbd" } else { "cephfs" }
    }

    fn copy_name(&self) -> String {
        format!("{}-copy", self.name)
    }

    fn changed(&self, mut object: Value, part: &str) -> Value {
        self.row.get(part).into_iter().for_each(|changes| json_patch::merge(&mut object, changes));
        object
    }

    fn secret_for(&self, operation: &str) -> String {
        match (self.row.get("secret"), operation) {
            (Some(_), _) => self.name.clone(),
            (None, "node-stage") => format!("rook-csi-{}-node", self.sort()),
            _ => format!("rook-csi-{}-provisioner", self.sort()),
        }
    }

    fn parameters(&self, mut own: Value, operations: &[&str]) -> Value {
        own["clusterID"] = json!(ROOK);
        for operation in operations {
            own[format!("csi.storage.k8s.io/{operation}-secret-name")] = json!(self.secret_for(operation));
            own[format!("csi.storage.k8s.io/{operation}-secret-namespace")] = json!(ROOK);
        }
        own
    }

    fn place(&self) -> Value {
        if self.sort() == "rbd" {
            json!({"pool": "copies", "imageFeatures": "layering"})
        } else {
            json!({"fsName": "files"})
        }
    }

    fn class(&self, name: &str) -> Value {
        let parameters = self.parameters(self.place(), &["provisioner", "node-stage", "controller-expand"]);
        let fields = json!({"provisioner": driver_name(self.sort()), "parameters": parameters, "allowVolumeExpansion": true});
        self.changed(CLASS.object(name, fields), "class")
    }

    /// In the row's values, `<key>` stands for the key of Ceph's administrator.
    fn secret(&self, node: &Node) -> Value {
        let sound = json!({"userID": "admin", "userKey": "<key>", "adminID": "admin", "adminKey": "<key>"});
        let key = node.in_ceph("ceph auth get-key client.admin").success();
        let mut data = self.changed(sound, "secret");
        for value in data.as_object_mut().unwrap().values_mut() {
            let text = value.as_str().unwrap().replace("<key in base64>", &BASE64_STANDARD.encode(&key));
            *value = json!(BASE64_STANDARD.encode(text.replace("<key>", &key)));
        }
        SECRET.object(&rook::key(&self.name), json!({"data": data}))
    }

    fn static_volume(&self, node: &Node) -> Value {
        let mut attributes = self.parameters(self.place(), &[]);
        attributes["staticVolume"] = json!("true");
        if self.sort() == "rbd" {
            node.in_ceph(&format!("rbd create --size 400 --image-feature layering copies/{}", self.name))
                .success();
        } else {
            attributes["rootPath"] = json!("/volumes/team");
        }
        let secret = json!({"name": self.secret_for("node-stage"), "namespace": ROOK});
        let csi = json!({"driver": driver_name(self.sort()), "volumeHandle": self.name, "volumeAttributes": attributes, "nodeStageSecretRef": secret});
        let spec = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "400Mi"}, "csi": csi});
        let volume = self.changed(VOLUME.object(&self.name, json!({"spec": spec})), "volume");
        serde_json::from_str(&volume.to_string().replace("<name>", &self.name)).unwrap()
    }

    fn write(&self, run: &mut Run<'_>) -> Result<(), String> {
        let mut claim = claim(&self.name, &json!(self.name));
        if self.row.get("secret").is_some() {
            run.put(self.secret(run.node))?;
        }
        if self.row["base"].as_str().unwrap().starts_with("static") {
            run.put(self.static_volume(run.node))?;
            json_patch::merge(
                &mut claim,
                &json!({"spec": {"storageClassName": "", "volumeName": self.name}}),
            );
        } else {
            run.put(self.class(&self.name))?;
        }
        run.put(self.changed(claim, "claim"))?;
        run.run_pod(self.changed(writer(&self.name, "echo kept >/data/proof && sync"), "pod"))
    }

    fn go_on(&self, run: &mut Run<'_>) -> Result<(), String> {
        let source = match self.row["then"].as_str() {
            None => return Ok(()),
            Some("grow") => return self.grow(run),
            Some("clone") => json!({"kind": PVC.1, "name": self.name}),
            Some(_) => {
                self.snapshot(run)?;
                json!({"apiGroup": "snapshot.storage.k8s.io", "kind": SNAPSHOT.1, "name": self.name})
            }
        };
        let name = self.copy_name();
        run.put(self.changed(self.class(&name), "copyClass"))?;
        let mut copy = claim(&name, &json!(name));
        copy["spec"]["dataSource"] = source;
        run.put(self.changed(copy, "copy"))?;
        run.run_pod(writer(&name, "grep kept /data/proof"))
    }

    fn snapshot(&self, run: &mut Run<'_>) -> Result<(), String> {
        let parameters = self.parameters(json!({}), &["snapshotter"]);
        let class =
            json!({"driver": driver_name(self.sort()), "deletionPolicy": "Delete", "parameters": parameters});
        run.put(self.changed(SNAPSHOT_CLASS.object(&self.name, class), "snapshotClass"))?;
        let key = format!("default/{}", self.name);
        let spec =
            json!({"volumeSnapshotClassName": self.name, "source": {"persistentVolumeClaimName": self.name}});
        run.put(self.changed(SNAPSHOT.object(&key, json!({"spec": spec})), "snapshot"))?;
        let node = run.node;
        run.await_success(&self.name, || {
            (node.get(SNAPSHOT, &key)["status"]["readyToUse"] == true).then_some(Ok(()))
        })?;
        let content = node.get(SNAPSHOT, &key)["status"]["boundVolumeSnapshotContentName"].take();
        eventually("the snapshot's content", || {
            Some(node.get(SNAPSHOT_CONTENT, content.as_str()?)).filter(Value::is_object)
        });
        Ok(())
    }

    fn grow(&self, run: &mut Run<'_>) -> Result<(), String> {
        let (node, key) = (run.node, format!("default/{}", self.name));
        let volume = node.get(PVC, &key)["spec"]["volumeName"].as_str().unwrap().to_owned();
        run.written.retain(|it| it["kind"] != PVC.1 && it["kind"] != VOLUME.1);
        let reply = node.patch(PVC, &key, json!({"spec": {"resources": {"requests": {"storage": "800Mi"}}}}));
        let mut grown = node.get(PVC, &key);
        grown["spec"]["resources"]["requests"]["storage"] = json!("800Mi");
        run.written.extend([grown, node.get(VOLUME, &volume)]);
        (reply.code < 300).then_some(()).ok_or(reply.body["message"].to_string())?;
        run.await_success(&self.name, || {
            (node.get(VOLUME, &volume)["spec"]["capacity"]["storage"] == "800Mi").then_some(Ok(()))
        })?;
        run.run_pod(writer(
            &self.name,
            "grep kept /data/proof && [ $(df -m --output=size /data | tail -1) -gt 600 ]",
        ))
    }
}

impl Run<'_> {
    /// Creates `object`, with a waiver if it needs one.
    fn put(&mut self, mut object: Value) -> Result<(), String> {
        self.written.push(object.clone());
        let mut reply = self.node.create(&object);
        if reply.code < 300 || reply.body["message"].to_string().contains("stowgate") {
            let findings =
                Vec::from_iter(reply.findings().iter().map(|it| it.rsplit_once(' ').unwrap().0.to_owned()));
            let denied = Vec::from_iter(findings.iter().filter_map(|it| it.strip_prefix("deny ")));
            if !denied.is_empty() {
                object["metadata"]["annotations"]["stowgate.dev/allow"] = json!(denied.join(","));
                reply = self.node.create(&object);
            }
            self.findings.extend(findings);
        }
        // So that the webhook knows of it when the next object comes.
        thread::sleep(Duration::from_millis(500));
        (reply.code < 300).then_some(()).ok_or(reply.body["message"].to_string())
    }

    /// Waits until the pod is gone and its volume unmounted, since only then is the image written.
    fn run_pod(&mut self, pod: Value) -> Result<(), String> {
        let (node, key, name) =
            (self.node, key_of(&pod), pod["metadata"]["name"].as_str().unwrap().to_owned());
        self.put(pod)?;
        self.await_success(&name, || match node.get(POD, &key)["status"]["phase"].as_str()? {
            "Succeeded" => Some(Ok(())),
            "Failed" => Some(Err(node.kubectl(&["-n", "default", "logs", &name], "").stdout)),
            _ => None,
        })?;
        node.delete(POD, &key);
        node.await_gone(POD, &key);
        let volume = node.get(VOLUME, node.get(PVC, &key)["spec"]["volumeName"].as_str().unwrap());
        if let Some(image) = volume["spec"]["csi"]["volumeAttributes"]["imageName"].as_str() {
            let copies = format!("{}/data/disks", std::env::var("STOWGATE_E2E_DIR").unwrap());
            let is_copy = |file: std::fs::DirEntry| file.file_name().to_string_lossy().ends_with(image);
            eventually("the image to be unmapped", || {
                (!std::fs::read_dir(&copies).unwrap().flatten().any(is_copy)).then_some(())
            });
        }
        Ok(())
    }

    /// Fails once a warning about the objects called `name` has stood for some time.
    fn await_success(
        &self,
        name: &str,
        outcome: impl Fn() -> Option<Result<(), String>>,
    ) -> Result<(), String> {
        let (started, mut warned) = (Instant::now(), None);
        let events =
            format!("{}?fieldSelector=type=Warning,involvedObject.name={name}", EVENT.path("default/"));
        let warning = || {
            let listed = self.node.request("GET", &events, "application/json", &Value::Null).admitted();
            let events =
                listed["items"].as_array().unwrap().iter().filter(|it| it["reason"] != "FailedScheduling");
            // A snapshot has its error in its status.
            let error = self.node.get(SNAPSHOT, &format!("default/{name}"))["status"]["error"].take();
            let messages = events.chain([&error]).filter_map(|it| it["message"].as_str());
            messages.rev().find(|it| PASSING.iter().all(|word| !it.contains(word))).map(str::to_owned)
        };
        while started.elapsed() < PATIENCE {
            match (outcome(), warning()) {
                (Some(outcome), _) => return outcome,
                (None, Some(warning)) if warned.get_or_insert_with(Instant::now).elapsed() > RETRIES => {
                    return Err(warning);
                }
                _ => thread::sleep(Duration::from_secs(1)),
            }
        }
        Err("it never finished".to_owned())
    }

    fn all_findings(mut self) -> Vec<String> {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": self.written});
        let report = run(stowgate().args(["check", "-", "-o", "json"]), list.to_string());
        let report: Value = serde_json::from_str(&report.stdout).unwrap();
        let of_chain = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| !it["kind"].as_str().unwrap().starts_with("Ceph"));
        self.findings.extend(
            of_chain
                .map(|it| format!("{} {}", it["severity"].as_str().unwrap(), it["rule"].as_str().unwrap())),
        );
        self.findings.sort();
        self.findings.dedup();
        self.findings
    }
}
