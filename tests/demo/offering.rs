use crate::{Stage, harness::*};

pub fn scene(stage: &Stage) {
    a_bad_offering_is_refused(stage);
    a_good_offering_becomes_its_objects(stage);
}

fn a_bad_offering_is_refused(stage: &Stage) {
    stage.title("A bad offering is refused, with every fault and its fix");
    stage.refused(&format!(
        "\
apiVersion: misf.ibm.com/v1alpha1
kind: ManagedFusionOffering
metadata: {{name: client}}
spec:
  config: |
    providerEndpoint: https://10.0.0.5
    onboardingTicket: {}
",
        ticket(-72)
    ));
}

fn a_good_offering_becomes_its_objects(stage: &Stage) {
    let cluster = stage.0;
    stage.title("A good offering is installed step by step, and Ready tells the truth");
    stage.kubectl("apply -f manifests/examples/offering.yaml");
    cluster.await_ready(OFFERING, "default/client", "False OperatorInstalling");

    stage.say("The demo plays OLM, whose first try fails.");
    cluster.play_olm("default", "4.22.0", "Failed", "install timeout");
    cluster.await_ready(OFFERING, "default/client", "False OperatorFailed");
    stage.kubectl("get managedfusionoffering/client -o jsonpath={.status.conditions[0].message}");

    stage.say("Then the operator runs, and connects the client.");
    cluster.connect_offering("default/client");
    stage.kubectl("wait --for=condition=Ready managedfusionoffering/client");
}
