#[path = "../suite/fleet/flux.rs"]
mod flux;

use self::flux::finish_member;
use crate::{Stage, harness::*};

pub fn scene(stage: &Stage) {
    let cluster = stage.0;
    cluster.install(&FLUX_CRDS);
    stage.title("A Fleet gets Rook on each member, one chart after the other");
    stage.kubectl("apply -f manifests/examples/fleet.yaml");
    cluster.await_ready(FLEET, "default/edge", "False OperatorInstalling");

    stage.say("There is no Flux here, so the demo reports east's releases ready. West holds nobody up.");
    finish_member(cluster, "east");
    cluster.await_object(RELEASE, "default/rook-west");
    cluster.await_event("edge", "Normal Reconciled: east");
    stage.kubectl("get helmreleases -o custom-columns=NAME:.metadata.name,CHART:.spec.chart.spec.chart,READY:.status.conditions[0].status");
    stage.kubectl("get fleets");

    stage.say("Dropping a member would destroy its data, so that takes consent.");
    stage.refused(
        "\
apiVersion: fleet.kurator.dev/v1alpha1
kind: Fleet
metadata:
  name: edge
spec:
  clusters: [{kind: AttachedCluster, name: west}]
  plugin:
    distributedStorage:
      storage:
        storage:
          nodes: [{name: storage-1}, {name: storage-2}, {name: storage-3}]
          devices: [{name: sdb}]
",
    );
}
