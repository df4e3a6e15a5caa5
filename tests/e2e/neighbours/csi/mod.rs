//! ceph-csi on Rook's Ceph, from a claim to a pod that writes.

mod chain;
mod denials;
mod trials;

use std::env;

use serde_json::{Value, json};

use self::chain::Chain;
use super::rook::{self, ROOK, sound};
use crate::{harness::*, real_node::*};

const CSI_DRIVER: Type = Type("storage.k8s.io/v1", "CSIDriver");
const GROUP: Type = Type(POOL.0, "CephFilesystemSubVolumeGroup");
const SIDECARS: &str = "registry.k8s.io/sig-storage";
const ADMINISTRATOR: &str = "rook-ceph:csi";

impl Node {
    /// Both drivers behind an enforcing Stowgate. Returns what a repository would hold of them.
    fn start_drivers(&self) -> Vec<Value> {
        self.load_images("csi");
        for kind in ["volumesnapshotclasses", "volumesnapshotcontents", "volumesnapshots"] {
            self.apply_provided(&format!("csi/{kind}.yaml"), |_| true);
        }
        let mut coded = sound(POOL.1, &rook::key("coded"));
        coded["spec"] = json!({"erasureCoded": {"dataChunks": 2, "codingChunks": 1}});
        let group = |name, filesystem| {
            let spec = json!({"filesystemName": filesystem, "clusterID": name, "name": name});
            GROUP.object(&rook::key(name), json!({"spec": spec}))
        };
        let mut objects = vec![sound(POOL.1, &rook::key("copies")), coded];
        objects.extend(["files", "other"].map(|name| sound(FILESYSTEM.1, &rook::key(name))));
        objects.push(group("team", "files"));
        objects.iter().for_each(|object| drop(self.apply(object).admitted()));
        for object in &objects {
            self.await_field(Type::of(object), &key_of(object), "/status/phase", "Ready");
        }
        self.in_ceph("ceph fs subvolumegroup create files csi && ceph fs subvolumegroup create other csi")
            .success();

        let own = [self.cluster_list(), driver("rbd"), driver("cephfs")];
        own.iter().for_each(|object| drop(self.apply(object).admitted()));
        self.give_admin_keys();
        self.run_pods();
        objects.into_iter().chain(own).chain([sound(ROOK_CLUSTER.1, &rook::key("main"))]).collect()
    }

    fn cluster_list(&self) -> Value {
        let endpoints = self.get(CONFIG_MAP, &rook::key("rook-ceph-mon-endpoints"));
        let (_, monitor) = endpoints["data"]["data"].as_str().unwrap().split_once('=').unwrap();
        let clusters = json!([
            {"clusterID": ROOK, "monitors": [monitor]},
            {"clusterID": "team", "monitors": [monitor], "cephFS": {"subvolumeGroup": "team"}},
        ]);
        CONFIG_MAP
            .object(&rook::key("ceph-csi-config"), json!({"data": {"config.json": clusters.to_string()}}))
    }

    /// ceph-csi 3.12 wants `adminID` for CephFS, which Rook 1.20 no longer writes.
    fn give_admin_keys(&self) {
        // It would take them out again.
        self.kubectl_ok(&["-n", ROOK, "scale", "--replicas=0", "deployment/rook-ceph-operator"]);
        self.kubectl(&["-n", ROOK, "wait", "--for=delete", "pod", "-l", "app=rook-ceph-operator"], "");
        for role in ["provisioner", "node"] {
            let key = rook::key(&format!("rook-csi-cephfs-{role}"));
            let data = self.await_object(SECRET, &key)["data"].take();
            self.patch(
                SECRET,
                &key,
                json!({"data": {"adminID": data["userID"], "adminKey": data["userKey"]}}),
            )
            .admitted();
        }
    }

    fn run_pods(&self) {
        let stand_ins = json!({
            "rbd": include_str!("stand-ins/rbd.py"),
            "ceph-fuse": include_str!("stand-ins/ceph-fuse.sh"),
            "modprobe": "#!/bin/sh\n[ \"$1\" = rbd ]\n",
            "features": "0x1bf",
            // Without it, the driver takes FUSE.
            "mount.ceph": "#!/bin/sh\nexit 1\n",
        });
        self.apply(&CONFIG_MAP.object(&rook::key("stand-ins"), json!({"data": stand_ins}))).admitted();
        self.apply(&Type("v1", "ServiceAccount").object(&rook::key("csi"), json!({}))).admitted();
        let binding = format!(
            "create clusterrolebinding csi --clusterrole cluster-admin --serviceaccount {ADMINISTRATOR} --dry-run=client -o json"
        );
        self.apply_all(parse_objects(&self.kubectl_ok(&Vec::from_iter(binding.split(' ')))).into_iter());
        let controller =
            json!({"name": "controller", "image": format!("{SIDECARS}/snapshot-controller:v8.5.0")});
        let controller = json!({"serviceAccountName": "csi", "containers": [controller]});
        for (name, spec) in
            [("snapshot-controller", controller), ("rbd", plugin("rbd")), ("cephfs", plugin("cephfs"))]
        {
            self.apply(&POD.object(&rook::key(name), json!({"spec": spec}))).admitted();
        }
        let registered =
            || self.get(Type(CSI_DRIVER.0, "CSINode"), "node1")["spec"]["drivers"].as_array().map(Vec::len);
        eventually_eq(registered, Some(2));
    }
}

fn driver_name(sort: &str) -> String {
    format!("{ROOK}.{sort}.csi.ceph.com")
}

fn driver(sort: &str) -> Value {
    CSI_DRIVER.object(&driver_name(sort), json!({"spec": {"attachRequired": false, "fsGroupPolicy": "File"}}))
}

/// One pod is both the controller and the node plugin.
fn plugin(sort: &str) -> Value {
    let (name, kubelet) = (driver_name(sort), "/var/lib/kubelet");
    let socket = format!("{kubelet}/plugins/{name}/csi.sock");
    let disks = format!("{}/data/disks", env::var("STOWGATE_E2E_DIR").unwrap());
    let on_host =
        |name, path: &str| json!({"name": name, "hostPath": {"path": path, "type": "DirectoryOrCreate"}});
    let at = |name, path| json!({"name": name, "mountPath": path});
    let sidecar = |image: &str, flags: &[&str]| {
        json!({
            "name": image.split(':').next(),
            "image": format!("{SIDECARS}/{image}"),
            "args": ([&["--csi-address=/csi/csi.sock"], flags].concat()),
            "securityContext": {"runAsUser": 0},
            "volumeMounts": [at("socket", "/csi"), at("registry", "/registration")],
        })
    };
    let plugin = json!({
        "name": "plugin",
        "image": "quay.io/cephcsi/cephcsi:v3.12.2",
        "args": [format!("--type={sort}"), format!("--drivername={name}"), "--nodeid=node1", "--nodeserver", "--controllerserver",
            "--endpoint=unix:///csi/csi.sock", "--csi-addons-endpoint=unix:///csi/addons.sock"],
        "env": [{"name": "PATH", "value": "/stand-ins:/usr/local/bin:/usr/sbin:/usr/bin"}, {"name": "POD_NAMESPACE", "value": ROOK}],
        "securityContext": {"privileged": true},
        "volumeMounts": [
            {"name": "kubelet", "mountPath": kubelet, "mountPropagation": "Bidirectional"},
            at("socket", "/csi"), at("dev", "/dev"), at("disks", "/disks"), at("keys", "/tmp/csi/keys"),
            at("clusters", "/etc/ceph-csi-config"), at("stand-ins", "/stand-ins"), at("buses", "/sys/bus"),
        ],
    });
    json!({
        "serviceAccountName": "csi",
        "hostNetwork": true,
        "hostPID": true,
        "containers": [
            plugin,
            sidecar("csi-provisioner:v6.2.0", &["--extra-create-metadata", "--default-fstype=ext4", "--immediate-topology=false", "--timeout=90s"]),
            sidecar("csi-snapshotter:v8.5.0", &["--extra-create-metadata"]),
            sidecar("csi-resizer:v2.1.0", &["--handle-volume-inuse-error=false", "--timeout=90s"]),
            sidecar("csi-node-driver-registrar:v2.17.0", &[&format!("--kubelet-registration-path={socket}")]),
        ],
        "volumes": [
            on_host("socket", &format!("{kubelet}/plugins/{name}")),
            on_host("registry", &format!("{kubelet}/plugins_registry")),
            on_host("kubelet", kubelet),
            on_host("dev", "/dev"),
            on_host("disks", &disks),
            {"name": "keys", "emptyDir": {}},
            {"name": "clusters", "configMap": {"name": "ceph-csi-config"}},
            {"name": "stand-ins", "configMap": {"name": "stand-ins", "defaultMode": 0o755}},
            {"name": "buses", "configMap": {"name": "stand-ins", "items": [{"key": "features", "path": "rbd/supported_features"}]}},
        ],
    })
}

#[test]
fn a_volume_is_written_copied_grown_and_deleted() {
    let node = Node::with_rook().and_store();
    denials::a_bucket_claim_stays_pending(&node);
    denials::ceph_refuses_an_override(&node);
    let files = node.start_drivers();
    // ext4 cannot grow while mounted without CAP_SYS_RESOURCE.
    let xfs = json!({"parameters": {"csi.storage.k8s.io/fstype": "xfs"}});
    for (sort, class) in [("block", xfs), ("files", json!({}))] {
        for then in ["restore", "clone", "grow"] {
            let trial = Chain::of(&json!({"base": sort, "then": then, "class": class})).run(&node, &files);
            assert_eq!((trial.failure, trial.findings), (None, Vec::new()), "{sort} {then}");
        }
    }

    let audit = node.stowgate(&["audit", "-A", "--read-secrets", "--fail-on-warnings", "--kinds=volumes"]);
    assert_eq!(audit.code, Some(0), "{}{}", audit.stdout, audit.stderr);
    the_tree_and_a_preflight_are_true(&node);
    denials::an_image_in_use_is_guarded(&node);
    node.kubectl_ok(&["-n", "default", "delete", "pods,volumesnapshots,pvc", "--all", "--timeout=3m"]);
    eventually_eq(|| node.keys(VOLUME), [""; 0]);
    eventually_eq(|| node.in_ceph("rbd ls copies").stdout, "");
}

/// Both only read, beside a Rook and a driver that have written every status themselves.
fn the_tree_and_a_preflight_are_true(node: &Node) {
    let claim = node.list(PVC).into_iter().find(|it| it["spec"]["dataSource"].is_null()).unwrap();
    let down =
        node.stowgate(&["tree", &format!("pvc/{}", claim["metadata"]["name"].as_str().unwrap())]).success();
    let volume = format!("PersistentVolume {} (400 MiB)", claim["spec"]["volumeName"].as_str().unwrap());
    for line in [&*volume, "CephBlockPool rook-ceph/copies (3 copies by host)", "main (Ceph 20.2.4, "] {
        assert!(down.contains(line), "{down}");
    }
    let up = node.stowgate(&["tree", "cephblockpool/copies"]).success();
    for line in [
        "VolumeSnapshotContent snapcontent-",
        "would be denied",
        "5 PersistentVolumes and 1 VolumeSnapshotContent",
    ] {
        assert!(up.contains(line), "{up}");
    }
    let preflight = |rook| node.stowgate(&["preflight", "--rook", rook]);
    assert!(preflight("1.20").success().ends_with("ready for Rook 1.20\n"));
    assert!(preflight("1.19").stdout.contains("Rook does not go back from 1.20.6 to 1.19"));
}
