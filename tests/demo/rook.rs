use crate::{Stage, harness::*};

pub fn scene(stage: &Stage) {
    stage.title("An edit that would crash Rook's OSDs is refused");
    stage.0.install(&[Type("ceph.rook.io/v1", "CephBlockPool").namespaced()]);
    stage.kubectl("apply -f manifests/examples/rook-pool.yaml");

    stage.say("Rook's CRD takes new chunk counts, and Rook forces them on the data that is there.");
    stage.refused(
        "\
apiVersion: ceph.rook.io/v1
kind: CephBlockPool
metadata:
  name: archive
spec:
  failureDomain: host
  erasureCoded:
    dataChunks: 4
    codingChunks: 1
",
    );
}
