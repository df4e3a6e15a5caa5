//! What each version of the cluster chart puts where the values are silent, as far as a rule reads it.

use serde_json::{Value, json};

use crate::ceph::version::RookVersion;

pub const DATA_DIR: &str = "/var/lib/rook";

/// From which chart on.
const CEPH_TAGS: [(RookVersion, &str); 15] = [
    (RookVersion(10, 0), "v17.2.3"),
    (RookVersion(10, 5), "v17.2.5"),
    (RookVersion(11, 4), "v17.2.6"),
    (RookVersion(13, 2), "v18.2.1"),
    (RookVersion(13, 7), "v18.2.2"),
    (RookVersion(14, 9), "v18.2.4"),
    (RookVersion(16, 0), "v19.2.0"),
    (RookVersion(16, 4), "v19.2.1"),
    (RookVersion(16, 7), "v19.2.2"),
    (RookVersion(17, 7), "v19.2.3"),
    (RookVersion(19, 7), "v19.2.4"),
    (RookVersion(19, 9), "v19.2.6"),
    (RookVersion(20, 0), "v20.2.1"),
    (RookVersion(20, 2), "v20.2.2"),
    (RookVersion(20, 5), "v20.2.4"),
];

impl RookVersion {
    pub fn reads_ceph_image(self) -> bool {
        self >= Self(19, 0) || self == Self(18, 3)
    }

    /// Before, an entry of `cephECBlockPools` is one pool, with no class.
    pub fn pairs_coded_pools(self) -> bool {
        self >= Self(14, 0)
    }

    /// For a chart that we do not know, a tag that stands for no release in particular.
    pub fn ceph_tag(self) -> &'static str {
        CEPH_TAGS
            .iter()
            .rfind(|(from, _)| (*from..Self(21, 0)).contains(&self))
            .map_or("default", |(_, tag)| tag)
    }

    pub fn cluster_spec(self) -> Value {
        let daemons = [
            ("mgr", "500m", "512Mi", "1Gi"),
            ("mon", "1000m", "1Gi", "2Gi"),
            ("osd", "1000m", "4Gi", "4Gi"),
            ("mgr-sidecar", "100m", "40Mi", "100Mi"),
            ("crashcollector", "100m", "60Mi", "60Mi"),
            ("logcollector", "100m", "100Mi", "1Gi"),
            ("cleanup", "500m", "100Mi", "1Gi"),
            ("exporter", "50m", "50Mi", "128Mi"),
        ];
        let resources = daemons.map(|(daemon, cpu, memory, limit)| {
            (daemon, json!({"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": limit}}))
        });
        let mut spec = json!({
            "dataDirHostPath": DATA_DIR,
            "mon": {"count": 3},
            "mgr": {"count": 2},
            "storage": {"useAllNodes": true, "useAllDevices": true},
            "resources": Value::from_iter(resources),
        });
        if self.has_key_types() {
            json_patch::merge(&mut spec, &json!({"security": {"cephx": {"csi": {"keyType": "aes"}}}}));
        }
        spec
    }

    /// The Secrets of a class of the driver `sort`.
    pub fn secrets(self, sort: &str, namespace: &str) -> Value {
        let publish = (self >= Self(18, 0)).then_some(("controller-publish", "provisioner"));
        let operations =
            [("provisioner", "provisioner"), ("controller-expand", "provisioner"), ("node-stage", "node")];
        let pairs = operations.into_iter().chain(publish).flat_map(|(operation, role)| {
            [("name", format!("rook-csi-{sort}-{role}")), ("namespace", namespace.to_owned())]
                .map(|(part, value)| (format!("csi.storage.k8s.io/{operation}-secret-{part}"), value))
        });
        pairs.chain([("csi.storage.k8s.io/fstype".to_owned(), "ext4".to_owned())]).collect()
    }

    /// Where an erasure-coded pool's class looks for its Secrets, if not in the release's namespace.
    pub fn coded_secrets_namespace(self) -> Option<&'static str> {
        (self < Self(15, 9) || (Self(16, 0)..Self(16, 4)).contains(&self)).then_some("rook-ceph")
    }

    /// What the list under `key` is, unless the values replace it.
    pub fn list(self, key: &str) -> Value {
        let (copies, namespace) =
            (json!({"failureDomain": "host", "replicated": {"size": 3}}), "{{ .Release.Namespace }}");
        let entry = |name, spec, class, parameters| {
            let class = json!({"enabled": true, "name": class, "isDefault": class == "ceph-block", "parameters": parameters});
            json!([{"name": name, "spec": spec, "storageClass": class}])
        };
        match key {
            "cephBlockPools" => {
                let mut parameters = self.secrets("rbd", namespace);
                json_patch::merge(&mut parameters, &json!({"imageFormat": "2", "imageFeatures": "layering"}));
                entry("ceph-blockpool", copies, "ceph-block", parameters)
            }
            "cephFileSystems" => {
                let data = json!({"name": "data0", "failureDomain": "host", "replicated": {"size": 3}});
                let servers = json!({"activeCount": 1, "activeStandby": true});
                let spec = json!({"metadataPool": {"replicated": {"size": 3}}, "dataPools": [data], "metadataServer": servers});
                entry("ceph-filesystem", spec, "ceph-filesystem", self.secrets("cephfs", namespace))
            }
            "cephObjectStores" => {
                let data =
                    json!({"failureDomain": "host", "erasureCoded": {"dataChunks": 2, "codingChunks": 1}});
                let gateway = json!({"port": 80, "instances": 1});
                let spec = json!({"metadataPool": copies, "dataPool": data, "preservePoolsOnDelete": true, "gateway": gateway});
                entry("ceph-objectstore", spec, "ceph-bucket", json!({"region": "us-east-1"}))
            }
            _ => json!([]),
        }
    }
}
