//! An offering beside other people's operator and clients.

use super::*;

const THEIR_SUBSCRIPTION: &str = "fusion-storage/theirs";

fn their_subscription() -> Value {
    let spec = json!({"name": "ocs-client-operator", "source": "theirs", "sourceNamespace": "olm"});
    SUBSCRIPTION.object(THEIR_SUBSCRIPTION, json!({"spec": spec}))
}

fn their_client(key: &str) -> Value {
    let spec = json!({"storageProviderEndpoint": "theirs.example.com:1", "onboardingTicket": ticket(1)});
    STORAGE_CLIENT.object(key, json!({"spec": spec}))
}

#[test]
fn anothers_installation_is_neither_repointed_nor_deleted() {
    let cluster = cluster(&CLIENT_CRDS);
    let _server = cluster.serve(&[]);
    cluster.create(&their_subscription()).admitted();
    cluster.create(&their_client(CLIENT)).admitted();
    cluster.set_phase(STORAGE_CLIENT, CLIENT, "Connected");
    cluster.create(&client_volume("theirs", "fusion-storage")).admitted();
    let theirs = || [cluster.list(SUBSCRIPTION), cluster.list(STORAGE_CLIENT), cluster.list(CSV)].concat();
    let before = theirs();

    cluster.create(&good()).admitted();
    let halt = cluster.await_event("client", "Warning OperatorTaken");
    assert!(halt.contains(THEIR_SUBSCRIPTION) && halt.contains("write a StorageClient"), "{halt}");
    cluster.delete(OFFERING, KEY).admitted();
    cluster.await_gone(OFFERING, KEY);
    assert_eq!(theirs(), before);
    assert_eq!([cluster.keys(CATALOG), cluster.keys(OPERATOR_GROUP), cluster.keys(CLAIM)].concat(), [""; 0]);
}

#[test]
fn the_operator_outlives_the_offering_while_it_serves_another_client() {
    let cluster = cluster(&CLIENT_CRDS);
    let _server = cluster.serve(&[]);
    let kms = cluster.create(&CONFIG_MAP.object(KMS, json!({"data": {"vault": "{}"}}))).admitted();
    connect(&cluster);
    cluster.create(&their_client("fusion-storage/second")).admitted();

    cluster.delete(OFFERING, KEY).admitted();
    cluster.await_gone(OFFERING, KEY);
    cluster.await_event("client", "Normal OperatorLeft");
    assert_eq!(cluster.keys(STORAGE_CLIENT), ["fusion-storage/second"]);
    assert_eq!([cluster.keys(SUBSCRIPTION), cluster.keys(CSV)].concat(), [CHILDREN[2].1, OPERATOR]);
    assert_eq!(cluster.get(CONFIG_MAP, KMS), kms);
}

#[test]
fn a_client_that_is_written_by_hand_is_judged_and_never_touched() {
    for (crd, key) in
        [(STORAGE_CLIENT.namespaced(), CLIENT), (STORAGE_CLIENT.cluster_scoped().latest(), "own")]
    {
        let cluster = cluster(&[crd]);
        let _server = cluster.serve(&[]);
        let mut bad = their_client(key);
        bad["spec"] = json!({"storageProviderEndpoint": "https://10.0.0.5", "onboardingTicket": ticket(-1)});
        assert_eq!(
            cluster.create(&bad).findings(),
            [
                "deny endpoint-format spec.storageProviderEndpoint",
                "deny ticket-expired spec.onboardingTicket"
            ]
        );
        let writes =
            cluster.writes_during(|| assert_eq!(cluster.create(&their_client(key)).findings(), [""; 0]));
        assert_eq!(writes, [""; 0]);
        cluster.set_phase(STORAGE_CLIENT, key, "Connected");
        let moved = cluster.patch(STORAGE_CLIENT, key, json!({"spec": {"storageProviderEndpoint": "b:1"}}));
        assert_eq!(moved.findings(), ["warn endpoint-change spec.storageProviderEndpoint"]);
    }
}
