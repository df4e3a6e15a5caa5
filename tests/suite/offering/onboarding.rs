//! An onboarding that fails, and one that has to survive a restore.

use super::*;

const RECORD: &str = "fusion-storage/managed-fusion-offering-consumer";

#[test]
fn a_failed_client_makes_way_for_a_new_ticket_and_holds_up_no_deletion() {
    let cluster = cluster(&CLIENT_CRDS);
    let _server = cluster.serve(&[]);
    cluster.create(&client_volume("unrelated", "openshift-storage")).admitted();
    cluster.create(&good()).admitted();
    cluster.set_phase(STORAGE_CLIENT, CLIENT, "Failed");
    cluster.await_ready(OFFERING, KEY, "False ClientFailed");

    let fresh = ticket(12);
    cluster.patch(OFFERING, KEY, offering(KEY, "provider.example.com:31659", &fresh)).admitted();
    cluster.await_ready(OFFERING, KEY, "False ClientConnecting");
    let client = cluster.await_object(STORAGE_CLIENT, CLIENT);
    assert_eq!((&client["spec"]["onboardingTicket"], &client["status"]), (&json!(fresh), &Value::Null));

    cluster.set_phase(STORAGE_CLIENT, CLIENT, "Failed");
    cluster.delete(OFFERING, KEY).admitted();
    cluster.await_gone(OFFERING, KEY);
}

#[test]
fn a_restored_client_gets_its_id_back_and_spends_no_ticket() {
    let backup = {
        let cluster = cluster(&CLIENT_CRDS);
        let _server = cluster.serve(&[]);
        connect(&cluster);
        [cluster.await_object(SECRET, RECORD), cluster.get(OFFERING, KEY)]
    };
    let cluster = cluster(&CLIENT_CRDS);
    let _server = cluster.serve(&[]);
    for mut object in backup {
        let spent = json!({"uid": null, "resourceVersion": null, "managedFields": null});
        json_patch::merge(&mut object, &json!({"metadata": spent, "status": null}));
        assert_eq!(cluster.create(&object).findings(), [""; 0]);
    }
    eventually_eq(
        || cluster.get(STORAGE_CLIENT, CLIENT)["status"].take(),
        json!({"id": "consumer", "phase": "Onboarding"}),
    );
    cluster.connect_offering(KEY);
}
