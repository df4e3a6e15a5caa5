use crate::Stage;

pub fn a_bare_driver_is_defaulted(stage: &Stage) {
    stage.title("A bare COSI driver is defaulted");
    stage.kubectl("apply -f manifests/examples/cosi-driver.yaml");
    stage.kubectl("wait --for=condition=Ready cephcosi/ceph-cosi-driver");
    stage.kubectl("get cephcosi");
}
