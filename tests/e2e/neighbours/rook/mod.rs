mod disks;
mod generated;
mod loss;
mod proofs;
mod trial;

use serde_json::{Value, json};

pub use self::trial::sound;
use super::cosi;
use crate::{harness::*, real_node::*};

pub const ROOK: &str = "rook-ceph";
const OPERATOR: &str = "deployment/rook-ceph-operator";
pub const CEPH_IMAGE: &str = "quay.io/ceph/ceph:v20.2.4";

pub fn key(name: &str) -> String {
    format!("{ROOK}/{name}")
}

/// One monitor and one manager, and no OSD of Rook's. A store's pools need eight placement groups.
pub fn small_cluster() -> Value {
    json!({
        "mon": {"count": 1, "allowMultiplePerNode": true},
        "mgr": {"count": 1},
        "dashboard": {"enabled": false},
        "crashCollector": {"disable": true},
        "logCollector": {"enabled": false},
        "storage": {"useAllNodes": false},
        "cephConfig": {"global": {"mon_data_avail_crit": "0", "mon_data_avail_warn": "0", "mon_max_pg_per_osd": "2000", "osd_pool_default_pg_autoscale_mode": "off", "osd_pool_default_pg_num": "8"}},
    })
}

impl Node {
    /// Rook's operator, behind an enforcing Stowgate.
    pub fn with_rook() -> Self {
        // Under its own CRD, Stowgate runs the COSI driver.
        Self::with_stowgate().and_rook(|crd| crd["spec"]["names"]["kind"] != DRIVER.1)
    }

    pub fn and_rook(self, keep_crd: fn(&Value) -> bool) -> Self {
        let node = self;
        node.load_images("rook");
        node.apply_provided("rook/crds.yaml", keep_crd);
        node.apply_provided("rook/common.yaml", |_| true);
        node.apply_provided("rook/csi-operator.yaml", |object| object["kind"] == CRD.1);
        node.kubectl_ok(&["wait", "--for=condition=Established", "crds", "--all"]);
        node.apply_provided("rook/operator.yaml", |object| object["apiVersion"] != "csi.ceph.io/v1");
        node
    }

    /// The same, and a cluster with three OSDs.
    pub fn with_ceph() -> Self {
        Self::with_rook().and_ceph()
    }

    fn and_ceph(self) -> Self {
        let node = self;
        node.apply(&trial::sound(ROOK_CLUSTER.1, &key("main"))).admitted();
        node.await_phase(ROOK_CLUSTER, "main", "Ready");
        node.start_toolbox(include_str!("../osds.sh"));
        eventually("three OSDs", || node.in_ceph("ceph osd stat").stdout.contains("3 up").then_some(()));
        node
    }

    /// That cluster, with the object store `store`.
    pub fn and_store(self) -> Self {
        let node = self.and_ceph();
        node.apply(&trial::sound(OBJECT_STORE.1, &key("store"))).admitted();
        node.await_phase(OBJECT_STORE, "store", "Ready");
        node
    }

    /// The pod that `in_ceph` enters. It lasts as long as `script`.
    fn start_toolbox(&self, script: &str) {
        let configure = r#"printf '[global]\nmon_host = %s\nkeyring = /admin/keyring\n' "$MON_HOST" >/etc/ceph/ceph.conf"#;
        let container = json!({
            "name": "toolbox",
            "image": CEPH_IMAGE,
            "command": ["sh", "-c", format!("{configure}\n{script}")],
            "env": [{"name": "MON_HOST", "valueFrom": {"secretKeyRef": {"name": "rook-ceph-config", "key": "mon_host"}}}],
            "volumeMounts": [{"name": "admin", "mountPath": "/admin"}, {"name": "osds", "mountPath": "/osds"}],
        });
        let volumes = json!([{"name": "admin", "secret": {"secretName": "rook-ceph-admin-keyring"}}, {"name": "osds", "emptyDir": {}}]);
        let pod = json!({"containers": [container], "volumes": volumes, "restartPolicy": "Never"});
        self.apply(&POD.object(&key("toolbox"), json!({"spec": pod}))).admitted();
    }

    pub fn in_ceph(&self, script: &str) -> Finished {
        self.kubectl(&["-n", ROOK, "exec", "toolbox", "--", "timeout", "30", "sh", "-c", script], "")
    }

    #[track_caller]
    pub fn await_phase(&self, kind: Type<'_>, name: &str, phase: &str) {
        self.await_field(kind, &key(name), "/status/phase", phase);
    }
}

#[test]
fn every_kind_lives_and_goes_through_an_enforcing_stowgate() {
    let node = Node::with_ceph();
    let (copies, coded) =
        (json!({"replicated": {"size": 3}}), json!({"erasureCoded": {"dataChunks": 2, "codingChunks": 1}}));
    let objects = [
        (POOL, "copies", copies.clone()),
        (POOL, "coded", coded.clone()),
        (
            FILESYSTEM,
            "files",
            json!({"metadataPool": copies, "dataPools": [copies], "metadataServer": {"activeCount": 1}}),
        ),
        (
            OBJECT_STORE,
            "store",
            json!({"metadataPool": copies, "dataPool": coded, "gateway": {"port": 80, "instances": 1}}),
        ),
    ];
    for (kind, name, spec) in &objects {
        node.apply(&kind.object(&key(name), json!({"spec": spec}))).admitted();
    }
    objects.iter().for_each(|(kind, name, _)| node.await_phase(*kind, name, "Ready"));

    cosi::a_bare_driver_serves_a_bucket(&node);

    for (kind, name) in objects.iter().map(|(kind, name, _)| (*kind, *name)).chain([(ROOK_CLUSTER, "main")]) {
        node.delete(kind, &key(name)).admitted();
        node.await_gone(kind, &key(name));
    }
    let mut reviews = node.metrics("stowgate_webhook_requests_total");
    assert!(reviews.iter().any(|line| line.contains("CephFilesystem")));
    reviews.retain(|line| (line.contains("denied") || line.contains("refused")) && !line.ends_with(" 0"));
    assert_eq!(reviews, [""; 0]);
    assert!(!node.kubectl_ok(&["-n", ROOK, "logs", OPERATOR]).contains("stowgate.dev"));
}
