//! What denied edits do to OSDs that Rook itself has prepared.

use std::{fs::File, io::Read};

use serde_json::{Value, json};

use super::{
    key,
    trial::{Trials, Verdict, changed, sound},
};
use crate::{harness::*, real_node::Node};

/// A loop device, by its path on the node and its path for a volume.
pub struct Disk {
    pub device: String,
    volume: String,
}

impl Disk {
    pub fn add(node: &Node) -> Self {
        let paths = node.control(&["disk"]);
        let (device, volume) = paths.trim().split_once(' ').unwrap();
        Self { device: device.to_owned(), volume: volume.to_owned() }
    }

    pub fn starts_with(&self, text: &str) -> bool {
        self.first_block().starts_with(text.as_bytes())
    }

    /// Where BlueStore keeps its label.
    pub fn first_block(&self) -> Vec<u8> {
        let mut block = vec![0; 4096];
        File::open(&self.volume).unwrap().read_exact(&mut block).unwrap();
        block
    }

    pub fn offer_as_volume(&self, node: &Node) {
        node.control(&["disk", "--spares"]);
        let anywhere = json!({"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]});
        let mut spec = block_volume();
        spec["capacity"] = spec["resources"].take()["requests"].take();
        spec["local"] = json!({"path": self.volume});
        spec["nodeAffinity"] = json!({"required": {"nodeSelectorTerms": [anywhere]}});
        spec.as_object_mut().unwrap().remove("resources");
        node.apply(&VOLUME.object(self.device.trim_start_matches("/dev/"), json!({"spec": spec}))).admitted();
    }
}

fn block_volume() -> Value {
    json!({"volumeMode": "Block", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Gi"}}})
}

pub fn device_set(encrypted: bool) -> Value {
    let set = json!({"name": "a", "count": 1, "encrypted": encrypted, "volumeClaimTemplates": [{"spec": block_volume()}]});
    json!({"storage": {"storageClassDeviceSets": [set]}})
}

pub fn allow_loop_devices(node: &Node) {
    let setting = json!({"data": {"ROOK_CEPH_ALLOW_LOOP_DEVICES": "true"}});
    node.patch(CONFIG_MAP, &key("rook-ceph-operator-config"), setting).admitted();
}

#[test]
fn denied_edits_take_a_disk_or_stop_an_osd() {
    let node = Node::with_rook();
    allow_loop_devices(&node);
    let (claimed, bystander) = (Disk::add(&node), Disk::add(&node));
    claimed.offer_as_volume(&node);
    let trials = &Trials::on(node);

    let elsewhere =
        json!({"storage": {"nodes": [{"name": "elsewhere"}], "devices": [{"name": bystander.device}]}});
    let cluster = changed(&changed(&sound(ROOK_CLUSTER.1, &key("main")), &device_set(false)), &elsewhere);
    assert_eq!(trials.apply(&cluster, &[]).outcome(), Ok(()));
    trials.node.start_toolbox("sleep infinity");
    await_osds(&trials.node, "1 osds: 1 up");

    encryption_stops_the_osd(trials, &cluster);
    widening_formats_a_disk_for_good(trials, &cluster, &bystander);
    an_older_ceph_is_refused(trials, &cluster);
}

#[track_caller]
pub fn await_osds(node: &Node, expected: &str) {
    eventually(expected, || node.in_ceph("ceph osd stat").stdout.starts_with(expected).then_some(()));
}

fn encryption_stops_the_osd(trials: &Trials, cluster: &Value) {
    let (node, encrypted) = (&trials.node, changed(cluster, &device_set(true)));
    let rule = Verdict::on(&encrypted, Some(cluster)).denials;
    assert_eq!(rule, ["device-set-encryption-immutable"]);
    // Its new pod waits for a key that only preparing an encrypted disk would have made.
    let trial = trials.apply(&encrypted, &rule);
    println!("{}", trial.says(r#"failed for volume \"osd-encryption-key\""#, None).unwrap());
    await_osds(node, "1 osds: 0 up");

    let advice = format!("if they were made with false, set the annotation stowgate.dev/allow: {}", rule[0]);
    let denial = node.apply(cluster).body["message"].to_string();
    assert!(denial.contains(&advice), "{denial}");
    assert_eq!(trials.apply(cluster, &rule).outcome(), Ok(()));
    await_osds(node, "1 osds: 1 up");
}

fn widening_formats_a_disk_for_good(trials: &Trials, cluster: &Value, disk: &Disk) {
    const DATA: &str = "another program's raw data";
    std::fs::write(&disk.volume, DATA).unwrap();
    assert!(disk.starts_with(DATA));
    let widened = changed(cluster, &json!({"storage": {"useAllNodes": true, "nodes": null}}));
    assert!(Verdict::on(&widened, Some(cluster)).warnings.contains(&"storage-widened".to_owned()));
    assert_eq!(trials.apply(&widened, &[]).outcome(), Ok(()));
    await_osds(&trials.node, "2 osds: 2 up");
    assert!(disk.starts_with("bluestore block device"));

    assert_eq!(trials.apply(cluster, &[]).outcome(), Ok(()));
    await_osds(&trials.node, "2 osds: 2 up");
}

/// `monitors.rs` shows what Ceph 18 makes of a newer store.
fn an_older_ceph_is_refused(trials: &Trials, cluster: &Value) {
    let node = &trials.node;
    node.load_ceph_18();
    let older = changed(cluster, &json!({"cephVersion": {"image": "quay.io/ceph/ceph:v18.2.7"}}));
    let versions = || node.get(ROOK_CLUSTER, &key("main")).pointer("/status/ceph/versions").cloned();
    eventually("the daemons' versions", versions);
    assert_eq!(node.apply(&older).findings()[0], "deny cluster-ceph-downgrade spec.cephVersion.image");
    let trial = trials.apply(&older, &["cluster-ceph-downgrade".to_owned()]);
    println!("{}", trial.says("does not meet the minimum version", None).unwrap());
}
