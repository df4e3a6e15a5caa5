//! One release of the cluster chart: every object that a rule reads, whole and in its namespace.

use serde_json::{Value, json};

use super::{LISTS, Rendered, Rendering, RookVersion};
use crate::{
    ceph::names::Provisioner,
    object::{FieldPath, Path, raw},
};

pub struct Release<'a> {
    pub version: RookVersion,
    /// Empty where whoever installs it decides.
    pub namespace: &'a str,
    pub values: &'a Value,
}

pub struct Made {
    pub object: Value,
    /// The start of a field's path in the object, and what it is in the values.
    pub origins: Vec<(FieldPath, FieldPath)>,
}

/// As the charts' own values write it. To `check` it is an unknown value.
const RELEASE_NAMESPACE: &str = "{{ .Release.Namespace }}";
const ROOK: &str = "ceph.rook.io/v1";

impl Release<'_> {
    /// The CephCluster comes first.
    pub fn objects(&self) -> Vec<Made> {
        let rendering = Rendering::of(self.version, self.namespace, &raw::of(self.values));
        let mut cluster = self.of_rooks(&rendering.cluster);
        let name = self
            .text("clusterName")
            .or(Some(self.namespace).filter(|it| !it.is_empty()))
            .unwrap_or("rook-ceph");
        let annotations = self
            .values
            .pointer("/cephClusterMetadata/annotations")
            .filter(|_| self.version >= RookVersion(19, 3));
        json_patch::merge(
            &mut cluster.object,
            &json!({"metadata": {"name": name, "annotations": annotations}}),
        );
        cluster.origins.push(("metadata".into(), "cephClusterMetadata".into()));

        let mut all = vec![cluster];
        all.extend(rendering.listed.values().map(|rendered| self.of_rooks(rendered)));
        all.extend(self.others());
        all
    }

    /// Those that hold no data themselves.
    pub(super) fn others(&self) -> Vec<Made> {
        let mut all = Vec::new();
        for key in LISTS.iter().map(|list| list.key) {
            let default = self.version.list(key);
            let entries = self.values.get(key).unwrap_or(&default).as_array().into_iter().flatten();
            for (path, entry) in Path::new(key).entries(entries) {
                all.extend(self.class(key, path, entry));
                all.extend(
                    self.subvolume_group(path, entry)
                        .filter(|_| key == "cephFileSystems" && self.version >= RookVersion(13, 0)),
                );
            }
        }
        all.extend(self.multisite().chain(self.snapshot_classes()).chain(self.config_override()));
        all
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.values.get(key)?.as_str().filter(|text| !text.is_empty())
    }

    pub(super) fn written_namespace(&self) -> &str {
        if self.namespace.is_empty() { RELEASE_NAMESPACE } else { self.namespace }
    }

    fn object(&self, (api_version, kind): (&str, &str), name: &str, fields: Value) -> Value {
        let namespace =
            Some(self.namespace).filter(|namespace| !namespace.is_empty() && !kind.ends_with("Class"));
        let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
        [json!({"metadata": {"namespace": namespace}}), fields]
            .iter()
            .for_each(|more| json_patch::merge(&mut object, more));
        object
    }

    fn of_rooks(&self, Rendered { policy, object, origins }: &Rendered) -> Made {
        Made {
            object: self.object(
                (ROOK, policy.resource().kind),
                &object.meta.name,
                json!({"spec": object.value("spec")}),
            ),
            origins: origins.clone(),
        }
    }

    fn driver(&self, provisioner: Provisioner) -> String {
        let prefix =
            self.text("csiDriverNamePrefix").or(self.text("operatorNamespace")).unwrap_or("rook-ceph");
        format!("{prefix}.{}", provisioner.bare_name())
    }

    fn class(&self, key: &str, path: Path<'_>, entry: &Value) -> Option<Made> {
        let (name, class) = (entry.get("name")?.as_str()?, entry.get("storageClass")?);
        class.get("enabled").filter(|enabled| **enabled == true)?;
        let (namespace, mut own) =
            (self.written_namespace(), class.get("parameters").cloned().unwrap_or_default());
        let (provisioner, mut parameters) = match key {
            "cephBlockPools" => {
                (self.driver(Provisioner::Rbd), json!({"pool": name, "clusterID": namespace}))
            }
            "cephFileSystems" => {
                let pool = class
                    .get("pool")
                    .and_then(Value::as_str)
                    .filter(|pool| !pool.is_empty())
                    .unwrap_or("data0");
                (
                    self.driver(Provisioner::CephFs),
                    json!({"fsName": name, "pool": format!("{name}-{pool}"), "clusterID": namespace}),
                )
            }
            "cephECBlockPools" => {
                let given = |key| entry.get("parameters").and_then(|parameters| parameters.get(key));
                let format = given("imageFormat").map(|it| it.as_str().map_or(it.to_string(), str::to_owned));
                own = json!({
                    "pool": format!("{name}-metadata"),
                    "dataPool": name,
                    "clusterID": given("clusterID"),
                    "imageFeatures": given("imageFeatures"),
                    "imageFormat": format.unwrap_or_default(),
                });
                let secrets_in = self.version.coded_secrets_namespace().unwrap_or(namespace);
                (self.driver(Provisioner::Rbd), self.version.secrets("rbd", secrets_in))
            }
            _ => {
                let provisioner = format!("{namespace}.{}", Provisioner::Bucket.bare_name());
                (provisioner, json!({"objectStoreName": name, "objectStoreNamespace": namespace}))
            }
        };
        for value in own.as_object_mut().into_iter().flatten().map(|(_, value)| value) {
            if let Value::String(text) = value {
                *text = text.replace(RELEASE_NAMESPACE, namespace);
            }
        }
        if own.is_object() {
            json_patch::merge(&mut parameters, &own);
        }
        let is_default = (key != "cephObjectStores")
            .then(|| (class.get("isDefault") == Some(&Value::Bool(true))).to_string());
        let mut metadata = json!({"annotations": {crate::ceph::DEFAULT_CLASS: is_default}});
        json_patch::merge(
            &mut metadata,
            &json!({"annotations": class.get("annotations").filter(|it| it.is_object()).unwrap_or(&json!({}))}),
        );
        let fields = json!({
            "metadata": metadata,
            "provisioner": provisioner,
            "parameters": parameters,
            "reclaimPolicy": class.get("reclaimPolicy"),
            "volumeBindingMode": class.get("volumeBindingMode"),
            "mountOptions": class.get("mountOptions"),
            // The template's `default` turns false into true.
            "allowVolumeExpansion": match key {
                "cephECBlockPools" => class.get("allowVolumeExpansion").cloned(),
                _ => (key != "cephObjectStores").then_some(Value::Bool(true)),
            },
        });
        let origins =
            [("parameters.pool", "storageClass.pool"), ("metadata", "storageClass"), ("", "storageClass")];
        Some(Made {
            object: self.object(("storage.k8s.io/v1", "StorageClass"), class.get("name")?.as_str()?, fields),
            origins: origins.map(|(field, origin)| (field.into(), path.field(origin).into())).into(),
        })
    }

    fn subvolume_group(&self, path: Path<'_>, filesystem: &Value) -> Option<Made> {
        let name = filesystem.get("name")?.as_str()?;
        let fields = json!({"spec": {"name": "csi", "filesystemName": name}});
        let object = self.object((ROOK, "CephFilesystemSubVolumeGroup"), &format!("{name}-csi"), fields);
        Some(Made { object, origins: vec![("".into(), path.field("name").into())] })
    }

    fn multisite(&self) -> impl Iterator<Item = Made> {
        let kinds = ["CephObjectRealm", "CephObjectZoneGroup", "CephObjectZone"];
        kinds.into_iter().filter(|_| self.version >= RookVersion(20, 3)).flat_map(move |kind| {
            let key = kind.replacen('C', "c", 1) + "s";
            let entries = self.values.get(&key).and_then(Value::as_array).into_iter().flatten();
            let made = |(path, entry): (Path<'_>, &Value)| {
                let object = self.object(
                    (ROOK, kind),
                    entry.get("name")?.as_str()?,
                    json!({"spec": entry.get("spec")}),
                );
                Some(Made {
                    object,
                    origins: vec![("metadata".into(), path.into()), ("".into(), path.into())],
                })
            };
            Vec::from_iter(Path::new(&key).entries(entries).filter_map(made))
        })
    }

    fn snapshot_classes(&self) -> impl Iterator<Item = Made> {
        let classes = [
            ("cephBlockPoolsVolumeSnapshotClass", "ceph-block", "rbd", Provisioner::Rbd),
            ("cephFileSystemVolumeSnapshotClass", "ceph-filesystem", "cephfs", Provisioner::CephFs),
        ];
        classes.into_iter().filter_map(|(key, name, sort, provisioner)| {
            let class = self.values.get(key).filter(|class| class.get("enabled") == Some(&Value::Bool(true)))?;
            let mut parameters = json!({
                "clusterID": self.written_namespace(),
                "csi.storage.k8s.io/snapshotter-secret-name": format!("rook-csi-{sort}-provisioner"),
                "csi.storage.k8s.io/snapshotter-secret-namespace": self.written_namespace(),
            });
            class.get("parameters").filter(|own| own.is_object()).into_iter().for_each(|own| json_patch::merge(&mut parameters, own));
            let name = class.get("name").and_then(Value::as_str).unwrap_or(name);
            let policy = class.get("deletionPolicy").cloned().unwrap_or(json!("Delete"));
            let is_default = class.get("isDefault").map_or(provisioner == Provisioner::CephFs, |it| it == true);
            let annotations = json!({"snapshot.storage.kubernetes.io/is-default-class": is_default.to_string()});
            let fields = json!({"metadata": {"annotations": annotations}, "driver": self.driver(provisioner), "parameters": parameters, "deletionPolicy": policy});
            let object = self.object(("snapshot.storage.k8s.io/v1", "VolumeSnapshotClass"), name, fields);
            Some(Made { object, origins: vec![("".into(), key.into())] })
        })
    }

    fn config_override(&self) -> Option<Made> {
        let config = format!("{}\n", self.text("configOverride")?.trim_end_matches('\n'));
        let object =
            self.object(("v1", "ConfigMap"), "rook-config-override", json!({"data": {"config": config}}));
        Some(Made { object, origins: vec![("data.config".into(), "configOverride".into())] })
    }
}
