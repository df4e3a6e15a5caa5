//! The charts that are installed beside Rook's cluster chart, or in its place, as far as a rule reads them.

use serde_json::{Value, json};

use super::{
    Made, Release, RookVersion,
    values::{IGNORED, INCOMPLETE, ROOT},
};
use crate::{
    ceph::{names::Provisioner, releases::WITHOUT_DRIVERS},
    object::FieldPath,
    policy::{Finding, prelude::*},
    text,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Chart {
    Cluster,
    Operator,
    Drivers,
    /// One of ceph-csi's own.
    Csi(Provisioner),
}

impl Chart {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "rook-ceph-cluster" => Self::Cluster,
            "rook-ceph" => Self::Operator,
            "ceph-csi-drivers" => Self::Drivers,
            "ceph-csi-rbd" => Self::Csi(Provisioner::Rbd),
            "ceph-csi-cephfs" => Self::Csi(Provisioner::CephFs),
            _ => return None,
        })
    }

    pub fn is_rooks(self) -> bool {
        matches!(self, Self::Cluster | Self::Operator)
    }

    /// The first one carries what is wrong with the values.
    pub fn objects(self, release: &Release<'_>) -> Vec<Made> {
        match self {
            Self::Cluster => release.objects(),
            Self::Operator => vec![operator_settings(release)],
            Self::Drivers => drivers(release),
            Self::Csi(provisioner) => {
                class(provisioner, release).into_iter().chain(cluster_list(release)).collect()
            }
        }
    }

    pub fn check(self, release: &Release<'_>, findings: &mut Findings) {
        match self {
            Self::Cluster => super::values::check(release, findings),
            Self::Operator => dropped_csi_values(release, findings),
            Self::Drivers => {}
            Self::Csi(_) => unlisted_cluster(release.values, findings),
        }
    }
}

/// As `{{ if }}` takes it.
fn given<'v>(values: &'v Value, pointer: &str) -> Option<&'v Value> {
    values.pointer(pointer).filter(|it| !(it.is_null() || **it == "" || **it == false))
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn made(
    release: &Release<'_>,
    (api_version, kind): (&str, &str),
    name: &Value,
    mut object: Value,
    origins: &[(&str, &str)],
) -> Made {
    let namespace = Some(release.namespace).filter(|it| !it.is_empty() && kind != "StorageClass");
    let metadata = json!({"name": name, "namespace": namespace});
    json_patch::merge(&mut object, &json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}));
    Made {
        object,
        origins: origins
            .iter()
            .map(|(field, from)| (FieldPath::from(*field), FieldPath::from(*from)))
            .collect(),
    }
}

fn operator_settings(release: &Release<'_>) -> Made {
    let settings = [
        ("data.ROOK_OBC_WATCH_OPERATOR_NAMESPACE", "enableOBCWatchOperatorNamespace"),
        ("data.ROOK_OBC_PROVISIONER_NAME_PREFIX", "obcProvisionerNamePrefix"),
        ("data.ROOK_OBC_ALLOW_ADDITIONAL_CONFIG_FIELDS", "obcAllowAdditionalConfigFields"),
        ("data.ROOK_ENABLE_DISCOVERY_DAEMON", "enableDiscoveryDaemon"),
        ("data.CSI_ENABLE_ENCRYPTION", "csi.enableCSIEncryption"),
        ("data.CSI_ENABLE_HOST_NETWORK", "csi.enableCSIHostNetwork"),
        ("data.CSI_CEPHFS_KERNEL_MOUNT_OPTIONS", "csi.cephFSKernelMountOptions"),
        ("data.CSI_PLUGIN_TOLERATIONS", "csi.pluginTolerations"),
        ("data.CSI_PLUGIN_NODE_AFFINITY", "csi.pluginNodeAffinity"),
        ("data.ROOK_CSI_ENABLE_CEPHFS", "csi.enableCephfsDriver"),
        ("data.ROOK_CSI_ENABLE_NFS", "csi.nfs.enabled"),
        ("data.ROOK_CSI_ENABLE_RBD", "csi.enableRbdDriver"),
        ("data.ROOK_CSI_DISABLE_DRIVER", "csi.disableCsiDriver"),
        ("data.ROOK_CSI_KUBELET_DIR_PATH", "csi.kubeletDirPath"),
    ];
    let is_read = |key: &str| match key {
        "obcAllowAdditionalConfigFields" => release.version >= RookVersion(17, 0),
        _ if key.starts_with("csi.") => release.version < WITHOUT_DRIVERS,
        _ => true,
    };
    let data = settings.iter().filter(|(_, key)| is_read(key)).filter_map(|(field, key)| {
        let value = release
            .values
            .pointer(&format!("/{}", key.replace('.', "/")))
            .filter(|it| !it.is_null() && **it != "")?;
        Some((field.strip_prefix("data.")?, as_text(value)))
    });
    let data = json!({"data": Value::from_iter(data)});
    made(release, ("v1", "ConfigMap"), &"rook-ceph-operator-config".into(), data, &settings)
}

fn dropped_csi_values(Release { version, values, .. }: &Release<'_>, findings: &mut Findings) {
    const KEPT: &str = "installCsiOperator cephcsi registrar provisioner snapshotter attacher resizer csiAddons serviceMonitor";
    let set =
        values.get("csi").and_then(Value::as_object).into_iter().flatten().filter(|(_, it)| !it.is_null());
    let dropped = Vec::from_iter(set.map(|(key, _)| key).filter(|key| KEPT.split(' ').all(|it| it != *key)));
    if let [first, others @ ..] = &*dropped
        && (WITHOUT_DRIVERS..RookVersion(21, 0)).contains(version)
    {
        let more = text::nor(others.iter().map(|it| quote(it)));
        let message = fix(
            format!("from 1.20 on, the chart does not read it{more}"),
            "set what you need in the chart ceph-csi-drivers",
        );
        findings.add(&IGNORED, ROOT.field("csi").key(first), message);
    }
}

pub fn warn_of_missing_drivers(findings: &mut Findings) {
    let message = fix(
        "from 1.20 on, this chart runs no CSI driver, and the files have none",
        "install the chart ceph-csi-drivers, with the values that Rook gives for it",
    );
    findings.add(&INCOMPLETE, ROOT.field("csi"), message);
}

pub fn lacks_drivers(finding: &Finding) -> bool {
    finding.rule.id == INCOMPLETE.id && finding.field.leading_names() == ["values", "csi"]
}

fn drivers(release: &Release<'_>) -> Vec<Made> {
    let driver = |(sort, snapshots): (&str, &str)| {
        let value = |key: &str| release.values.pointer(&format!("/drivers/{sort}/{key}"));
        let name = value("name").cloned().unwrap_or_else(|| format!("{sort}.csi.ceph.com").into());
        // The defaults are those of the chart's 1.0.
        let policy = value("snapshotPolicy").cloned().or((release.version.0 == 0).then(|| snapshots.into()));
        let account =
            |role| json!({"serviceAccountName": format!("{}-{role}-sa", as_text(&name).replace('.', "-"))});
        let mut spec = json!({"snapshotPolicy": policy, "controllerPlugin": account("ctrlplugin"), "nodePlugin": account("nodeplugin")});
        let ignores_groups = sort != "rbd" && release.version < RookVersion(0, 2);
        json_patch::merge(
            &mut spec,
            &json!({"fsGroupPolicy": value("fsGroupPolicy").cloned().or(ignores_groups.then(|| "None".into()))}),
        );
        for field in [
            "nodePlugin/kubeletDirPath",
            "nodePlugin/tolerations",
            "nodePlugin/affinity",
            "kernelMountOptions",
        ] {
            let set = value(field)
                .or_else(|| release.values.pointer(&format!("/operatorConfig/driverSpecDefaults/{field}")));
            json_patch::merge(
                &mut spec,
                &field.rsplit('/').fold(json!(set), |inner, key| json!({key: inner})),
            );
        }
        let (from, spec) = (format!("drivers.{sort}"), json!({"spec": spec}));
        let origins = [("spec", &*from), ("metadata", &*from)];
        let is_enabled = value("enabled").is_none_or(|it| !it.is_null() && it != false);
        is_enabled.then(|| made(release, ("csi.ceph.io/v1", "Driver"), &name, spec, &origins))
    };
    [("rbd", "none"), ("cephfs", "volumeSnapshot"), ("nfs", "volumeSnapshot")]
        .into_iter()
        .filter_map(driver)
        .collect()
}

const PLACEHOLDER_ID: &str = "<cluster-ID>";

fn class(provisioner: Provisioner, release: &Release<'_>) -> Option<Made> {
    let values = release.values;
    given(values, "/storageClass/create")?;
    let (sort, defaults, optional): (_, &[_], _) = match provisioner {
        Provisioner::Rbd => (
            "rbd",
            &[("pool", "replicapool"), ("imageFeatures", "layering")],
            "dataPool mounter volumeNamePrefix encrypted encryptionKMSID stripeUnit stripeCount objectSize",
        ),
        _ => ("cephfs", &[("fsName", "myfs")], "pool mounter volumeNamePrefix"),
    };
    let own = |key: &str| given(values, &format!("/storageClass/{key}")).map(as_text);
    let mut parameters =
        Vec::from_iter(optional.split(' ').filter_map(|key| Some((key.to_owned(), own(key)?))));
    for (key, default) in defaults.iter().chain(&[("clusterID", PLACEHOLDER_ID)]) {
        parameters.push((key.to_string(), own(key).unwrap_or(default.to_string())));
    }
    for (operation, key) in [
        ("provisioner", "provisionerSecret"),
        ("controller-expand", "controllerExpandSecret"),
        ("node-stage", "nodeStageSecret"),
    ] {
        let namespace = own(&format!("{key}Namespace")).unwrap_or(release.written_namespace().to_owned());
        for (part, value) in
            [("name", own(key).unwrap_or(format!("csi-{sort}-secret"))), ("namespace", namespace)]
        {
            parameters.push((format!("csi.storage.k8s.io/{operation}-secret-{part}"), value));
        }
    }
    let fields = json!({
        "metadata": {"annotations": given(values, "/storageClass/annotations")},
        "provisioner": given(values, "/driverName").map_or(provisioner.bare_name().to_owned(), as_text),
        "parameters": Value::from_iter(parameters),
        "allowVolumeExpansion": values.pointer("/storageClass/allowVolumeExpansion").unwrap_or(&Value::Bool(true)),
        "reclaimPolicy": own("reclaimPolicy"),
        "mountOptions": given(values, "/storageClass/mountOptions"),
    });
    let mut object = Value::Null;
    json_patch::merge(&mut object, &fields);
    let name = own("name").unwrap_or(format!("csi-{sort}-sc")).into();
    let origins = [
        ("provisioner", "driverName"),
        ("parameters", "storageClass"),
        ("metadata", "storageClass"),
        ("", "storageClass"),
    ];
    Some(made(release, ("storage.k8s.io/v1", "StorageClass"), &name, object, &origins))
}

fn cluster_list(release: &Release<'_>) -> Option<Made> {
    let (values, name) = (release.values, json!("ceph-csi-config"));
    let clusters =
        given(values, "/csiConfig").filter(|_| given(values, "/externallyManagedConfigmap").is_none())?;
    let data = json!({"data": {"config.json": clusters.to_string()}});
    Some(made(
        release,
        ("v1", "ConfigMap"),
        given(values, "/configMapName").unwrap_or(&name),
        data,
        &[("data", "csiConfig")],
    ))
}

fn unlisted_cluster(values: &Value, findings: &mut Findings) {
    let id = given(values, "/storageClass/clusterID").map_or(PLACEHOLDER_ID.to_owned(), as_text);
    let Some(listed) = values.get("csiConfig").and_then(Value::as_array) else { return };
    let ids = Vec::from_iter(listed.iter().filter_map(|cluster| cluster.get("clusterID")).map(as_text));
    if given(values, "/storageClass/create").is_some()
        && given(values, "/externallyManagedConfigmap").is_none()
        && !ids.contains(&id)
    {
        let message =
            fix(format!("csiConfig has no cluster {}", quote(&id)), "use the clusterID of one that it has");
        findings.add(&INCOMPLETE, ROOT.field("storageClass.clusterID"), message.given(&ids));
    }
}
