//! ManagedFusionOffering on a real API server. The tests play OLM and the client operator.

mod onboarding;
mod others;
mod readiness;

use serde_json::{Value, json};

use crate::harness::*;

const KEY: &str = "fusion-storage/client";
const CLIENT: &str = "fusion-storage/ocs-storageclient";
const KMS: &str = "fusion-storage/csi-kms-connection-details";
const OPERATOR: &str = "fusion-storage/ocs-client-operator.v4.12.0";
const EXPOSED: &str = "warn ticket-exposed spec.config.onboardingTicket";
const RBD: &str = "ocs-storagecluster-ceph-rbd";

/// In the order of their creation.
const CHILDREN: [(Type, &str); 7] = [
    (OPERATOR_GROUP, "fusion-storage/managed-fusion-offering-og"),
    (CATALOG, "fusion-storage/managed-fusion-offering-catalog"),
    (SUBSCRIPTION, "fusion-storage/managed-fusion-offering"),
    (STORAGE_CLIENT, CLIENT),
    (CLAIM, RBD),
    (CLAIM, "ocs-storagecluster-cephfs"),
    (CONFIG_MAP, KMS),
];

fn good() -> Value {
    offering(KEY, "provider.example.com:31659", &ticket(48))
}

/// With our CRD, OLM's, and the operator's CSV.
fn cluster(client_crds: &[Foreign]) -> Cluster {
    let cluster = Cluster::start();
    cluster.install_ours(&["offering"]);
    cluster.install(&[&OLM_CRDS, client_crds].concat());
    cluster.namespace("fusion-storage");
    cluster.play_olm("fusion-storage", "4.12.0", "Succeeded", "");
    cluster
}

fn connect(cluster: &Cluster) {
    cluster.create(&good()).admitted();
    cluster.connect_offering(KEY);
}

fn hold(cluster: &Cluster, kind: Type<'_>, key: &str, is_held: bool) {
    cluster
        .patch(kind, key, json!({"metadata": {"finalizers": is_held.then_some(["example.com/hold"])}}))
        .admitted();
}

fn owners(object: &Value) -> usize {
    object["metadata"]["ownerReferences"].as_array().map_or(0, Vec::len)
}

/// Without what the server or we add, the owner references that we leave out, and fields that are
/// empty or the CRD's default.
fn comparable(mut object: Value) -> Value {
    fn drop_filler(value: &mut Value) {
        if let Some(fields) = value.as_object_mut() {
            fields.values_mut().for_each(drop_filler);
            fields.retain(|name, field| {
                name != "uid"
                    && ![json!(""), json!({}), json!({"enabled": false}), json!("Default")].contains(field)
            });
        }
        value.as_array_mut().into_iter().flatten().for_each(drop_filler);
    }
    object.as_object_mut().unwrap().remove("status");
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.retain(|name, _| {
        !["resourceVersion", "generation", "creationTimestamp", "managedFields", "ownerReferences"]
            .contains(&name.as_str())
    });
    if let Some(labels) = metadata.get_mut("labels").and_then(Value::as_object_mut) {
        labels.retain(|key, _| !key.starts_with("stowgate.dev/"));
    }
    metadata
        .get_mut("annotations")
        .and_then(Value::as_object_mut)
        .map(|all| all.remove("stowgate.dev/anchored"));
    drop_filler(&mut object);
    object
}

#[test]
fn the_expected_objects_come_in_order_as_their_crds_arrive() {
    let folder =
        upstream().map_or_else(|| in_repository("tests/fixtures"), |upstream| upstream.join("golden"));
    let cluster = Cluster::start();
    let server = cluster.serve(&["--reconcile=offering", "--log-level=trace"]);
    cluster.install(&[OFFERING.namespaced()]);
    let [namespace, csv, input] = read_objects(folder.join("offering-input.yaml")).try_into().unwrap();
    cluster.create(&namespace).admitted();
    cluster.create(&input).admitted();

    // Upstream's CRD keeps no status, so Events carry the news.
    cluster.await_event("client", "Normal CRDMissing: waiting for the CRD operatorgroups");
    cluster.install(&OLM_CRDS);
    cluster.await_event("client", "Normal OperatorInstalling");
    cluster.create(&csv).admitted();
    cluster.set_phase(CSV, &key_of(&csv), "Succeeded");
    cluster.await_event("client", "Normal CRDMissing: waiting for the CRD storageclients");
    cluster.install(&CLIENT_CRDS);
    cluster.play_client_operator("fusion-storage");
    cluster.await_event("client", "Normal Reconciled");
    cluster.settle();

    let expected = read_objects(folder.join("offering.yaml"));
    for object in &expected {
        assert_eq!(comparable(cluster.get(Type::of(object), &key_of(object))), comparable(object.clone()));
    }
    let write = |object: &Value| {
        format!("patch {} {}", Type::of(object).plural(), object["metadata"]["name"].as_str().unwrap())
    };
    let mut writes = cluster.writes();
    writes.retain(|write| !write.starts_with("create events") && !write.ends_with("-anchor"));
    assert_eq!(writes.pop().unwrap(), "patch secrets managed-fusion-offering-consumer");
    writes.dedup();
    let written = expected.iter().filter(|object| object["kind"] != CSV.1);
    assert_eq!(writes, written.map(write).collect::<Vec<_>>());
    assert!(expected.iter().all(|object| owners(&cluster.get(Type::of(object), &key_of(object))) == 0));

    let ticket =
        cluster.get(STORAGE_CLIENT, CLIENT)["spec"]["onboardingTicket"].as_str().unwrap()[..24].to_owned();
    let said = [server.daemon.log(), cluster.events("client").concat(), server.probe("/metrics").unwrap().1]
        .concat();
    assert!(!said.contains(&ticket));
}

#[test]
fn kubectl_prints_every_fault_of_a_bad_offering() {
    let cluster = cluster(&[]);
    let _server = cluster.serve(&[]);

    let refused =
        cluster.kubectl(&["apply", "-f", "-"], offering(KEY, "https://10.0.0.5", &ticket(-72)).to_string());
    let guide = std::fs::read_to_string(in_repository("docs/offering.md")).unwrap();
    let lines: Vec<_> = refused.stderr.lines().map(str::trim_end).collect();
    assert_eq!((refused.code, lines.len()), (Some(1), 3), "{lines:#?}");
    assert!(guide.contains(&lines.join("\n")), "the guide should show {lines:#?}");

    let bare = |key| OFFERING.object(key, json!({"spec": {"config": good()["spec"]["config"]}}));
    assert_eq!(cluster.dry_run(&bare("default/client")).admitted()["spec"]["release"], "4.22");
    // Here an operator is installed already.
    let created = cluster.create(&bare(KEY));
    assert_eq!(created.findings(), [EXPOSED]);
    assert_eq!(
        (&created.body["spec"]["kind"], &created.body["spec"]["release"]),
        (&json!("DFC"), &json!("4.12"))
    );

    let edit = |patch| cluster.patch(OFFERING, KEY, patch).findings();
    assert_eq!(edit(json!({"metadata": {"annotations": null}, "spec": {"release": "4.13"}})), [""; 0]);
    assert_eq!(edit(json!({"spec": {"release": "4.12"}})), [""; 0]);
    assert_eq!(edit(json!({"spec": {"release": "4.14"}})), ["deny release-change spec.release"]);
    assert_eq!(edit(json!({"spec": {"kind": "DF"}})), ["deny offering-kind-immutable spec.kind"]);
    let second = offering("default/second", "provider:31659", &ticket(1));
    assert_eq!(cluster.create(&second).findings(), ["deny offering-singleton metadata.name", EXPOSED]);
    let provider = OFFERING.object("default/provider", json!({"spec": {"kind": "DF", "config": ""}}));
    let writes = cluster.writes_during(|| {
        assert_eq!(cluster.create(&provider).findings(), ["warn offering-kind-provider spec.kind"])
    });
    assert_eq!(writes, [""; 0]);
}

#[test]
fn children_are_restored_and_what_others_add_is_kept() {
    let cluster = cluster(&CLIENT_CRDS);
    let mut server = cluster.serve(&[]);
    connect(&cluster);
    cluster
        .kubectl(
            &["wait", "--for=condition=Ready", "-n", "fusion-storage", "managedfusionoffering/client"],
            "",
        )
        .success();
    cluster.assert_settled(&mut server, OFFERING, KEY);

    for (kind, key) in CHILDREN {
        let before = comparable(cluster.get(kind, key));
        cluster.delete(kind, key).admitted();
        assert_eq!(comparable(cluster.await_object(kind, key)), before);
    }
    cluster
        .patch(CLAIM, RBD, json!({"spec": {"type": "sharedfilesystem", "storageProfile": "fast"}}))
        .admitted();
    eventually_eq(|| cluster.get(CLAIM, RBD)["spec"]["type"].take(), "blockpool");
    assert_eq!(cluster.get(CLAIM, RBD)["spec"]["storageProfile"], "fast");

    cluster
        .patch(CONFIG_MAP, KMS, json!({"data": {"vault": "{}", "aws-sts-metadata-test": null}}))
        .admitted();
    let kms = || cluster.get(CONFIG_MAP, KMS);
    eventually_eq(|| (owners(&kms()), kms()["data"].as_object().unwrap().len()), (0, 2));

    cluster.patch(OFFERING, KEY, json!({"spec": {"release": "4.13.2"}})).admitted();
    cluster.play_olm("fusion-storage", "4.13.2", "Succeeded", "");
    cluster.play_client_operator("fusion-storage");
    cluster.await_ready(OFFERING, KEY, "True Reconciled");
    assert_eq!(cluster.get(SUBSCRIPTION, CHILDREN[2].1)["spec"]["channel"], "stable-4.13");
    cluster.assert_settled(&mut server, OFFERING, KEY);
}

#[test]
fn a_kill_between_any_two_steps_converges() {
    let cluster = cluster(&CLIENT_CRDS);
    let mut server = cluster.serve(&[]);
    connect(&cluster);
    let children =
        || CHILDREN.map(|(kind, key)| Some(cluster.get(kind, key)).filter(Value::is_object).map(comparable));
    let settled = children();

    // A step is one write, so a kill leaves a prefix of the children and a status that lags.
    for done in 0..CHILDREN.len() {
        server.daemon.kill();
        CHILDREN[done..].iter().for_each(|(kind, key)| drop(cluster.delete(*kind, key).admitted()));
        if done == 0 {
            cluster.patch(OFFERING, KEY, json!({"metadata": {"finalizers": null}})).admitted();
        }
        cluster.patch_status(OFFERING, KEY, json!({"conditions": null}));
        server.restart();
        cluster.connect_offering(KEY);
        assert_eq!(children(), settled);
    }
}

#[test]
fn deletion_waits_for_volumes_and_goes_in_reverse() {
    let cluster = cluster(&CLIENT_CRDS);
    let mut server = cluster.serve(&[]);
    connect(&cluster);
    let elsewhere =
        json!({"type": "blockpool", "storageClient": {"name": "ocs-storageclient", "namespace": "other"}});
    cluster.create(&CLAIM.object("theirs", json!({"spec": elsewhere}))).admitted();
    cluster.create(&client_volume("data", "fusion-storage")).admitted();
    hold(&cluster, CLAIM, RBD, true);
    hold(&cluster, STORAGE_CLIENT, CLIENT, true);

    assert_eq!(cluster.delete(OFFERING, KEY).findings(), ["warn offering-deletion metadata.name"]);
    assert!(cluster.await_event("client", "Normal VolumesInUse").ends_with(": data"));
    assert_eq!(cluster.keys(CLAIM).len(), 3);

    cluster.delete(VOLUME, "data").admitted();
    hold(&cluster, VOLUME, "data", false);
    cluster.await_event("client", &format!("Normal Deleting: waiting for StorageClassClaim {RBD}"));
    server.restart();
    cluster.settle();
    assert_eq!(cluster.get(STORAGE_CLIENT, CLIENT)["metadata"]["deletionTimestamp"], Value::Null);

    hold(&cluster, CLAIM, RBD, false);
    cluster.await_event("client", "Normal Deleting: waiting for StorageClient");
    assert_eq!(cluster.keys(OFFERING), [KEY]);
    hold(&cluster, STORAGE_CLIENT, CLIENT, false);
    cluster.await_gone(OFFERING, KEY);
    assert_eq!(cluster.keys(CLAIM), ["theirs"]);
    let deletions = cluster.writes().into_iter().filter(|write| write.starts_with("delete "));
    assert_eq!(
        deletions.map(|write| write.split(' ').nth(1).unwrap().to_owned()).collect::<Vec<_>>().join(" "),
        "storageclassclaims storageclassclaims storageclients secrets configmaps subscriptions clusterserviceversions catalogsources operatorgroups"
    );
    assert_eq!(cluster.get(NAMESPACE, "fusion-storage")["status"]["phase"], "Active");
}

#[test]
fn from_4_16_the_client_is_cluster_scoped_and_has_no_claims() {
    let cluster = cluster(&[STORAGE_CLIENT.cluster_scoped().latest()]);
    let _server = cluster.serve(&[]);
    let mut offering = good();
    offering["spec"]["release"] = json!("4.20");
    cluster.create(&offering).admitted();
    cluster.play_olm("fusion-storage", "4.20.0", "Succeeded", "");
    cluster.set_phase(STORAGE_CLIENT, "ocs-storageclient", "Connected");
    cluster.await_ready(OFFERING, KEY, "True Reconciled");

    assert_eq!(
        cluster.get(CATALOG, CHILDREN[1].1)["spec"]["image"],
        "registry.redhat.io/redhat/redhat-operator-index:v4.20"
    );
    let client = cluster.get(STORAGE_CLIENT, "ocs-storageclient");
    assert_eq!(
        (owners(&client), &client["spec"]["storageProviderEndpoint"]),
        (0, &json!("provider.example.com:31659"))
    );
    cluster.delete(OFFERING, KEY).admitted();
    cluster.await_gone(OFFERING, KEY);
    assert_eq!(cluster.keys(STORAGE_CLIENT), [""; 0]);
}

#[test]
fn what_was_stored_unchecked_is_reported_and_takes_nothing_over() {
    let cluster = cluster(&CLIENT_CRDS);
    cluster.create(&offering(KEY, "no-port", &ticket(48))).admitted();
    cluster.namespace("later");
    cluster.create(&offering("later/second", "provider:1", &ticket(48))).admitted();
    let elsewhere =
        json!({"type": "blockpool", "storageClient": {"name": "ocs-storageclient", "namespace": "other"}});
    cluster.create(&CLAIM.object(RBD, json!({"spec": elsewhere}))).admitted();
    let _server = cluster.serve(&[]);

    assert!(cluster.await_event("client", "Warning InvalidSpec").ends_with("[endpoint-format]"));
    cluster.await_ready(OFFERING, "later/second", "False Duplicate");
    assert_eq!(condition(&cluster.get(OFFERING, KEY), "Invalid"), "True RulesBroken");
    assert_eq!(cluster.keys(SUBSCRIPTION), [""; 0]);
    let inherited = cluster.patch(OFFERING, KEY, json!({"spec": {"release": "4.13"}}));
    assert_eq!(inherited.findings(), ["warn endpoint-format spec.config.providerEndpoint"]);

    cluster.patch(OFFERING, KEY, json!({"spec": {"config": good()["spec"]["config"]}})).admitted();
    cluster.await_ready(OFFERING, KEY, "False NameTaken");
    assert_eq!(condition(&cluster.get(OFFERING, KEY), "Invalid"), "");
    cluster.delete(OFFERING, KEY).admitted();
    cluster.await_gone(OFFERING, KEY);
    assert_eq!(cluster.get(CLAIM, RBD)["spec"], elsewhere);
    cluster.await_ready(OFFERING, "later/second", "False NameTaken");
    cluster.delete(CLAIM, RBD).admitted();
    cluster.await_ready(OFFERING, "later/second", "False OperatorInstalling");
}

fn installation() -> impl Iterator<Item = (Type<'static>, &'static str)> {
    CHILDREN.into_iter().chain([(CSV, OPERATOR)])
}

/// Turns the objects into those of Stowgate 0.1.0, which had owner references and no anchor.
fn as_first_released(cluster: &Cluster) {
    cluster.delete(CONFIG_MAP, "fusion-storage/managed-fusion-offering-anchor").admitted();
    let uid = cluster.live_uid(OFFERING, KEY);
    for (kind, key) in installation().filter(|(kind, _)| kind.1 != CLAIM.1) {
        let owner = json!({"apiVersion": OFFERING.0, "kind": OFFERING.1, "name": "client", "uid": uid, "controller": kind.1 != CSV.1});
        cluster.patch(kind, key, json!({"metadata": {"ownerReferences": [owner]}})).admitted();
    }
    cluster.patch(OFFERING, KEY, json!({"metadata": {"annotations": null}})).admitted();
}

#[test]
fn the_cascade_is_honoured_though_stowgate_was_down_or_older() {
    let cluster = cluster(&CLIENT_CRDS);
    let _controllers = cluster.start_controllers();
    // No webhook is registered, so that objects can be edited while it is down.
    let mut server = cluster.replica(&[]);
    let alive = || installation().filter(|(kind, key)| cluster.live_uid(*kind, key).is_string()).count();
    for (policy, is_older, left) in
        [("Orphan", false, 8), ("Foreground", false, 0), ("Orphan", true, 8), ("Background", true, 0)]
    {
        connect(&cluster);
        server.daemon.kill();
        if is_older {
            as_first_released(&cluster);
        }
        cluster.await_garbage_collection();
        cluster.delete_with(policy, OFFERING, KEY).admitted();
        eventually_eq(
            || cluster.get(OFFERING, KEY)["metadata"]["finalizers"].take(),
            json!(["misf.ibm.com/finalizer"]),
        );
        assert_eq!(alive(), 8, "{policy}");
        server.restart();
        cluster.await_gone(OFFERING, KEY);
        cluster.await_garbage_collection();
        assert_eq!(alive(), left, "{policy}, older: {is_older}");
    }
}

#[test]
fn owner_references_are_dropped_even_while_the_spec_is_broken() {
    let cluster = cluster(&CLIENT_CRDS);
    let mut server = cluster.replica(&[]);
    connect(&cluster);
    let uids = || installation().map(|(kind, key)| cluster.live_uid(kind, key)).collect::<Vec<_>>();
    let before = uids();
    server.daemon.kill();
    as_first_released(&cluster);
    cluster.patch(OFFERING, KEY, json!({"spec": {"config": "["}})).admitted();
    server.restart();
    cluster.await_ready(OFFERING, KEY, "False InvalidSpec");
    assert_eq!(installation().map(|(kind, key)| owners(&cluster.get(kind, key))).sum::<usize>(), 0);
    assert_eq!(uids(), before);
}
