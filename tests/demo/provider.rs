use serde_json::json;

use crate::{Stage, harness::Type};

const PROVIDER: Type = Type("dataprotection.kubeblocks.io/v1alpha1", "StorageProvider");
const CSI_DRIVER: Type = Type("storage.k8s.io/v1", "CSIDriver");

pub fn scene(stage: &Stage) {
    a_broken_template_is_refused(stage);
    readiness_follows_the_driver(stage);
}

fn a_broken_template_is_refused(stage: &Stage) {
    stage.title("A storage provider with a broken template is refused, with the line");
    stage.refused(
        "\
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: StorageProvider
metadata:
  name: typos
spec:
  datasafedConfigTemplate: |
    [storage]
    root = {{ .Parameters.bucket | defualt \"backups\" }}
  parametersSchema:
    credentialFields: [secretkey]
    openAPIV3Schema:
      properties:
        bucket: {type: string}
        secretKey: {type: string}
",
    );
}

fn readiness_follows_the_driver(stage: &Stage) {
    let cluster = stage.0;
    stage.title("A good storage provider is ready once its CSI driver is there");
    stage.kubectl("apply -f manifests/examples/provider.yaml");
    cluster.await_ready(PROVIDER, "ceph-rgw", "False CSIDriverMissing");
    stage.kubectl("get storageproviders.dataprotection.kubeblocks.io");

    stage.say("The demo registers the CSIDriver, as the driver's own chart would.");
    cluster.create(&CSI_DRIVER.object("ru.yandex.s3.csi", json!({"spec": {}}))).admitted();
    cluster.await_ready(PROVIDER, "ceph-rgw", "True CSIDriverFound");
    stage.kubectl("get storageproviders.dataprotection.kubeblocks.io");
}
