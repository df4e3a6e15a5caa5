//! StorageProviders under KubeBlocks' dataprotection manager, with Rook's gateway behind them.

use serde_json::{Value, json};

use super::{provided, rook};
use crate::{harness::*, real_node::*};

const KUBEBLOCKS: &str = "kb-system";
const MANAGER: &str = "kubeblocks-dataprotection";
const PROVIDER: Type = Type("dataprotection.kubeblocks.io/v1alpha1", "StorageProvider");
const CSI_DRIVER: Type = Type("storage.k8s.io/v1", "CSIDriver");
const SNAPSHOTS: &str = "snapshot.storage.k8s.io/v1";

fn example() -> Value {
    read_objects(in_repository("manifests/examples/provider.yaml")).remove(0)
}

/// Makes a bucket, and puts its keys in the Secret `default/keys`. Returns a BackupRepo's config for it.
fn make_bucket(node: &Node) -> Value {
    let parameters = json!({"objectStoreName": "store", "objectStoreNamespace": rook::ROOK});
    let class = json!({"provisioner": "rook-ceph.ceph.rook.io/bucket", "parameters": parameters});
    node.apply(&CLASS.object("buckets", class)).admitted();
    let claim = json!({"spec": {"bucketName": "backups", "storageClassName": "buckets"}});
    node.apply(&Type("objectbucket.io/v1alpha1", "ObjectBucketClaim").object("default/backups", claim))
        .admitted();
    let granted = node.await_object(SECRET, "default/backups")["data"].take();
    let keys =
        json!({"accessKey": granted["AWS_ACCESS_KEY_ID"], "secretKey": granted["AWS_SECRET_ACCESS_KEY"]});
    node.apply(&SECRET.object("default/keys", json!({"data": keys}))).admitted();
    json!({"gateway": "http://rook-ceph-rgw-store.rook-ceph.svc", "bucket": "backups"})
}

/// The chart's manager and its rights, without the operator for databases.
fn install_manager(node: &Node) {
    node.load_images("kubeblocks");
    node.namespace(KUBEBLOCKS);
    node.apply_provided("kubeblocks/crds.yaml", |_| true);
    let [snapshot, class] = ["VolumeSnapshot", "VolumeSnapshotClass"].map(|kind| Type(SNAPSHOTS, kind));
    node.install(&[snapshot.namespaced().stand_in(), class.cluster_scoped().stand_in()]);
    let chart = provided("kubeblocks/kubeblocks-1.0.2.tgz");
    let values = "--api-versions snapshot.storage.k8s.io/v1 --set image.registry=docker.io,image.tag=1.0.2,dataProtection.image.tag=1.0.2";
    let rendered =
        node.helm(KUBEBLOCKS, &format!("template kubeblocks {} --no-hooks {values}", chart.display()));
    let is_needed = |object: &Value| match object["kind"].as_str().unwrap() {
        "Deployment" => object["metadata"]["name"] == MANAGER,
        kind => kind != "Addon",
    };
    node.apply_all(parse_objects(&rendered).into_iter().filter(is_needed).map(|mut object| {
        object["metadata"]["namespace"] = json!(KUBEBLOCKS);
        object
    }));
    node.await_deployments(KUBEBLOCKS);
}

struct Trial<'a> {
    node: &'a Node,
    config: Value,
}

impl Trial<'_> {
    /// Stores the example with these changes to its spec, past `waived`. Returns what is found without the waiver.
    fn provide(&self, name: &str, changes: &Value, waived: &str) -> Vec<String> {
        let mut provider = PROVIDER.object(name, json!({"spec": example()["spec"]}));
        json_patch::merge(&mut provider["spec"], changes);
        let findings = self.node.dry_run(&provider).findings();
        provider["metadata"]["annotations"] = json!({"stowgate.dev/allow": waived});
        self.node.create(&provider).admitted();
        findings
    }

    /// A BackupRepo with the name of its provider.
    fn use_by(&self, name: &str, method: &str) {
        let credential = json!({"namespace": "default", "name": "keys"});
        let spec = json!({"storageProviderRef": name, "accessMethod": method, "pvReclaimPolicy": "Retain", "volumeCapacity": "1Gi", "config": self.config, "credential": credential});
        self.node.create(&BACKUP_REPO.object(name, json!({"spec": spec}))).admitted();
    }

    #[track_caller]
    fn await_repo(&self, name: &str, phase: &str) {
        self.node.await_field(BACKUP_REPO, name, "/status/phase", phase);
    }

    #[track_caller]
    fn await_complaint(&self, name: &str, complaint: &str) {
        let status = || self.node.get(BACKUP_REPO, name)["status"].to_string();
        eventually_eq(|| Some(status()).filter(|status| !status.contains(complaint)), None);
    }
}

#[test]
fn a_ready_provider_serves_a_backup_repo_and_each_denial_fails_one() {
    let node = &Node::with_rook().and_store();
    let trial = Trial { node, config: make_bucket(node) };
    // Under our CRD, so that the verdict is Stowgate's.
    node.create(&CSI_DRIVER.object("ru.yandex.s3.csi", json!({"spec": {}}))).admitted();
    assert_eq!(node.create(&example()).findings(), [""; 0]);
    node.await_ready(PROVIDER, "ceph-rgw", "True CSIDriverFound");

    install_manager(node);
    trial.use_by("ceph-rgw", "Tool");
    trial.await_repo("ceph-rgw", "Ready");
    what_only_warns_works(&trial);
    each_denial_fails(&trial);
}

fn what_only_warns_works(trial: &Trial) {
    let properties = json!({"bucket": {"type": "str"}, "accessKey": null, "secretKey": null});
    let schema = json!({"openAPIV3Schema": {"required": ["bucket"], "properties": properties}});
    let datasafed = example()["spec"]["datasafedConfigTemplate"].as_str().unwrap().to_owned();
    let changes = json!({
        "parametersSchema": schema,
        "datasafedConfigTemplate": datasafed + "{{ if .Parameters.unset }}{{ .Values.a }}{{ end }}",
        "csiDriverName": "Not A Driver",
        "storageClassTemplate": null,
    });
    let findings = trial.provide("untidy", &changes, "");
    for rule in ["driver-name", "schema-type", "parameter-undeclared", "context-unknown"] {
        assert!(findings.iter().any(|it| it.starts_with(&format!("warn provider-{rule} "))), "{findings:#?}");
    }
    trial.use_by("untidy", "Tool");
    trial.await_repo("untidy", "Ready");
}

fn each_denial_fails(trial: &Trial) {
    assert_eq!(trial.node.dry_run(&CSI_DRIVER.object("Upper.Case", json!({"spec": {}}))).code, 422);
    let cases = [
        ("driver-name", "csiDriverName", "Upper.Case", "Mount", "CSI driver is not installed"),
        ("template-syntax", "datasafedConfigTemplate", "{{ toYaml . }}", "Tool", "not defined"),
        ("template-syntax", "csiDriverSecretTemplate", "a: {{ .Parameters.a", "Tool", "unclosed action"),
        (
            "context-unknown",
            "datasafedConfigTemplate",
            "{{ .Values.a }}",
            "Tool",
            "can't evaluate field Values",
        ),
        ("template-output", "storageClassTemplate", "parameters: {}", "Tool", "provisioner: Required"),
        (
            "template-output",
            "storageClassTemplate",
            "provisioner: a.b\nmountOptions: a",
            "Tool",
            "failed to unmarshal",
        ),
        ("template-output", "csiDriverSecretTemplate", "a: {b: c}", "Tool", "failed to unmarshal"),
        (
            "template-output",
            "persistentVolumeClaimTemplate",
            "spec: {accessModes: a}",
            "Mount",
            "failed to unmarshal",
        ),
    ];
    for (number, (rule, field, value, method, complaint)) in cases.into_iter().enumerate() {
        let (name, rule) = (format!("case-{number}"), format!("provider-{rule}"));
        let findings = trial.provide(&name, &json!({field: value}), &rule);
        assert!(findings.contains(&format!("deny {rule} spec.{field}")), "{name}: {findings:?}");
        trial.use_by(&name, method);
        trial.await_complaint(&name, complaint);
    }

    // Last, since the manager can then list no provider at all.
    let shapeless = json!({"parametersSchema": {"openAPIV3Schema": {"required": "bucket"}}});
    let findings = trial.provide("shapeless", &shapeless, "provider-schema-shape");
    assert_eq!(findings[0], "deny provider-schema-shape spec.parametersSchema.openAPIV3Schema.required");
    trial.use_by("shapeless", "Tool");
    trial.await_complaint("shapeless", "StorageProviderNotFound");
    eventually("the manager's error", || {
        trial.node.log_of(KUBEBLOCKS, MANAGER).contains("cannot unmarshal string").then_some(())
    });
}
