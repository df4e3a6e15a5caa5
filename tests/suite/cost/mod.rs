//! What one object, one tenant or one fault may cost, in memory and in counts.

mod memory;
mod passes;
pub mod proxy;

use serde_json::{Value, json};

use crate::harness::*;

fn fleet(name: &str, members: impl IntoIterator<Item = String>, plugin: Value) -> Value {
    let members: Value =
        members.into_iter().map(|name| json!({"kind": "AttachedCluster", "name": name})).collect();
    let spec = json!({"clusters": members, "plugin": {"distributedStorage": plugin}});
    FLEET.object(&format!("default/{name}"), json!({"spec": spec}))
}

fn attach(api: &Api, name: &str) {
    let spec = json!({"kubeconfig": {"name": name}});
    api.create(&ATTACHED.object(&format!("default/{name}"), json!({"spec": spec}))).admitted();
}

fn cluster_for(families: &[&str]) -> Cluster {
    let cluster = Cluster::start();
    cluster.install_ours(families);
    cluster.install(&FLUX_CRDS);
    cluster
}
