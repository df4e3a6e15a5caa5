//! Fleets on a real API server.

mod admission;
pub mod flux;
mod halts;
mod helm;
mod install;
mod members;
mod removal;
mod upgrades;

use serde_json::{Value, json};

use self::flux::*;
use crate::harness::*;

const KEY: &str = "default/edge";

/// With our CRDs, Flux's, and these members.
fn cluster_with(members: &[&str]) -> Cluster {
    let cluster = Cluster::start();
    cluster.install_ours(&["fleet"]);
    cluster.install(&FLUX_CRDS);
    members.iter().for_each(|name| attach(&cluster, name));
    cluster
}

fn attach(api: &Api, name: &str) {
    let spec = json!({"kubeconfig": {"name": name}});
    api.create(&ATTACHED.object(&format!("default/{name}"), json!({"spec": spec}))).admitted();
}

fn references(members: &[&str]) -> Value {
    members.iter().map(|name| json!({"kind": "AttachedCluster", "name": name})).collect()
}

fn fleet(key: &str, members: &[&str], plugin: Value) -> Value {
    let mut fleet = FLEET.object(key, json!({"spec": {"clusters": references(members)}}));
    fleet["spec"]["plugin"]["distributedStorage"] = plugin;
    fleet
}

fn plain_fleet(members: &[&str]) -> Value {
    fleet(KEY, members, json!({"storage": {}}))
}

/// It takes one disk of every node, and so draws no warning.
fn sound_fleet(members: &[&str]) -> Value {
    fleet(KEY, members, json!({"storage": {"storage": {"devices": [{"name": "sdb"}]}}}))
}

fn edit_plugin(api: &Api, changes: Value) -> Reply {
    api.patch(FLEET, KEY, json!({"spec": {"plugin": {"distributedStorage": changes}}}))
}

fn release(api: &Api, name: &str) -> Value {
    api.get(RELEASE, &format!("default/{name}"))
}

/// Waits until the Fleet's status gives this reason for `member`, and returns the message.
#[track_caller]
fn await_member(api: &Api, member: &str, reason: &str) -> Value {
    let entry = || {
        let members = api.get(FLEET, KEY)["status"]["members"].take();
        members
            .as_array()
            .into_iter()
            .flatten()
            .find(|entry| entry["name"] == member)
            .cloned()
            .unwrap_or_default()
    };
    eventually_eq(|| entry()["reason"].take(), reason);
    entry()["message"].take()
}

fn flux_writes(writes: Vec<String>) -> Vec<String> {
    writes.into_iter().filter(|write| write.contains(" helm")).collect()
}
