//! The state machines, from the first apply through changes and failures.

use super::*;

const BUDGET: Type = Type("policy/v1", "PodDisruptionBudget");

fn monmap(cluster: &Cluster) -> Value {
    cluster.get(CONFIG_MAP, "default/main-monmap")["data"].take()
}

fn min_available(cluster: &Cluster) -> Value {
    cluster.get(BUDGET, "default/ceph-main-mon")["spec"]["minAvailable"].take()
}

#[test]
fn a_quorum_is_founded_lost_regained_and_stopped() {
    let (cluster, mut server) = start();
    example(&cluster, "apply");
    await_quorum(&cluster, "Launching 0/1");
    await_state(&cluster, "a", "Wait for Pod Run");
    cluster.await_ready(MON, &key("c"), "False WaitingForFounder");
    assert_eq!((cluster.keys(POD), &monmap(&cluster)["founder"]), (vec![pod("a")], &json!("a")));
    set_ready(&cluster, "a", false);
    await_quorum(&cluster, "Establishing Quorum 0/1");
    await_state(&cluster, "a", "Wait for Pod Ready");
    set_ready(&cluster, "a", true);
    await_quorum(&cluster, "In Quorum 1/1");
    assert_eq!(monmap(&cluster)["founder"], "");
    bring_up(&cluster, &["b", "c"]);
    await_quorum(&cluster, "In Quorum 3/3");
    cluster.await_ready(PGC_CLUSTER, MAIN, "True Running");

    let address = |id| cluster.get(SERVICE, &service(id))["spec"]["clusterIP"].as_str().unwrap().to_owned();
    let line = |id| format!("{id} [v2:{0}:3300,v1:{0}:6789]\n", address(id));
    assert_eq!(monmap(&cluster)["members"], ["a", "b", "c"].map(line).concat());
    assert_eq!(min_available(&cluster), 2);
    cluster.assert_settled(&mut server, MON_CLUSTER, MAIN);
    let table = cluster.kubectl(&["get", "cephclusters.ceph.k8s.pgc.umn.edu", "--no-headers"], "").success();
    assert_eq!(table.split_whitespace().take(4).collect::<Vec<_>>(), ["main", "Running", "3/3", "True"]);
    let status = cluster.get(MON, &key("b"))["status"].take();
    assert_eq!(
        json!([
            status["monState"],
            status["initalMember"],
            status["startEpoch"],
            status["podIP"],
            status["serviceIP"]
        ]),
        json!(["In Quorum", true, 1, "10.1.0.7", address("b")])
    );

    let (survivor, old_address) = (uid(&cluster, POD, &pod("a")), address("b"));
    cluster.delete(SERVICE, &service("b")).admitted();
    cluster.delete(POD, &pod("b")).admitted();
    await_quorum(&cluster, "In Quorum 2/3");
    cluster.patch_status(POD, &pod("c"), json!({"phase": "Failed"}));
    set_ready(&cluster, "a", false);
    await_quorum(&cluster, "Lost Quorum 0/3");
    cluster.await_event("main", "Warning LostQuorum");
    await_state(&cluster, "c", "Wait for Pod Run");
    bring_up(&cluster, &["a", "b", "c"]);
    await_quorum(&cluster, "In Quorum 3/3");
    assert_eq!((uid(&cluster, POD, &pod("a")), address("b")), (survivor, old_address));

    cluster.patch(PGC_CLUSTER, MAIN, json!({"spec": {"disabled": true}})).admitted();
    cluster.await_ready(PGC_CLUSTER, MAIN, "True Disabled");
    await_quorum(&cluster, "Idle 0/3");
    await_state(&cluster, "a", "Idle");
    assert_eq!((cluster.keys(POD).len(), cluster.keys(PVC).len()), (0, 3));
    cluster.patch(PGC_CLUSTER, MAIN, json!({"spec": {"disabled": false}})).admitted();
    await_quorum(&cluster, "Launching 0/3");
    bring_up(&cluster, &["c", "b"]);
    await_quorum(&cluster, "In Quorum 2/3");
    assert_eq!(cluster.get(MON_CLUSTER, MAIN)["status"]["monStartEpoch"], 2);
}

#[test]
fn monitors_restart_and_leave_one_at_a_time() {
    let (cluster, _server) = start();
    example(&cluster, "apply");
    bring_up(&cluster, &["a", "b", "c"]);
    cluster.await_ready(PGC_CLUSTER, MAIN, "True Running");
    let pods = || ["a", "b", "c"].map(|id| uid(&cluster, POD, &pod(id)));

    for change in [json!({"monImage": {"tag": "v20"}}), json!({"config": {"mon": {"debug_mon": "5"}}})] {
        let mut expected = pods();
        cluster.patch(PGC_CLUSTER, MAIN, json!({"spec": change})).admitted();
        for (index, id) in ["a", "b", "c"].into_iter().enumerate() {
            let renewed =
                || Some(pods()[index].clone()).filter(|new| new.is_string() && *new != expected[index]);
            expected[index] = eventually("a new pod", renewed);
            set_ready(&cluster, id, false);
            cluster.settle();
            assert_eq!(pods(), expected, "nobody else restarts while mon.{id} is out");
            set_ready(&cluster, id, true);
        }
        cluster.await_ready(PGC_CLUSTER, MAIN, "True Running");
    }
    assert_eq!(cluster.get(POD, &pod("c"))["spec"]["containers"][0]["image"], "quay.io/ceph/ceph:v20");

    let before = pods();
    ["d", "e"].iter().for_each(|id| drop(cluster.create(&monitor(id)).admitted()));
    bring_up(&cluster, &["d", "e"]);
    await_quorum(&cluster, "In Quorum 5/5");
    assert_eq!(min_available(&cluster), 3);

    cluster.delete(MON, &key("d")).admitted();
    let failed = cluster.await_object(JOB, "default/ceph-main-remove-d")["metadata"]["uid"].take();
    cluster.delete(MON, &key("e")).admitted();
    finish(&cluster, "default/ceph-main-remove-d", false);
    cluster.await_event("main", "Warning RemovalFailed");
    eventually("another try", || {
        Some(uid(&cluster, JOB, "default/ceph-main-remove-d")).filter(|new| new.is_string() && *new != failed)
    });
    for (verb, runs) in [("remove", true), ("confirm", false)] {
        for id in ["d", "e"] {
            let job = format!("default/ceph-main-{verb}-{id}");
            cluster.await_object(JOB, &job);
            cluster.settle();
            let unfinished =
                cluster.list(JOB).into_iter().filter(|job| job["status"]["conditions"].is_null());
            assert_eq!(unfinished.map(|job| key_of(&job)).collect::<Vec<_>>(), [job.as_str()]);
            assert_eq!(cluster.get(POD, &pod(id)).is_object(), runs);
            assert_eq!(cluster.get(PVC, &key(id))["metadata"]["deletionTimestamp"], Value::Null);
            finish(&cluster, &job, true);
        }
    }
    for id in ["d", "e"] {
        release_claim(&cluster, id);
        cluster.await_gone(MON, &key(id));
        assert_eq!(cluster.get(SERVICE, &service(id)), Value::Null);
    }
    await_quorum(&cluster, "In Quorum 3/3");
    assert_eq!((pods(), min_available(&cluster)), (before, json!(2)));
}

pub fn finish(cluster: &Cluster, job: &str, succeeds: bool) {
    let now = "2030-01-01T00:00:00Z";
    let kinds = if succeeds { ["SuccessCriteriaMet", "Complete"] } else { ["FailureTarget", "Failed"] };
    // Kubernetes 1.30 refuses the interim condition that later versions require.
    let is_oldest =
        cluster.request("GET", "/version", "application/json", &Value::Null).body["minor"] == "30";
    let kinds = kinds.into_iter().skip(is_oldest.into());
    let conditions = Vec::from_iter(kinds.map(|kind| json!({"type": kind, "status": "True"})));
    let status =
        json!({"conditions": conditions, "startTime": now, "completionTime": succeeds.then_some(now)});
    cluster.patch_status(JOB, job, status);
}
