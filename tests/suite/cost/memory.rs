use serde_json::{Value, json};

use super::{attach, cluster_for, fleet};
use crate::{fleet::flux, harness::*};

/// Leaves out the binary's own pages, which in a debug build are more than all the data.
#[track_caller]
fn assert_peak_below(mib: u64, server: &Server) {
    let peak = server.daemon.memory_kib("VmHWM").saturating_sub(server.daemon.memory_kib("RssFile")) / 1024;
    println!("{peak} MiB at the peak");
    assert!(peak < mib);
}

#[test]
fn a_long_name_is_not_copied_into_each_of_its_findings() {
    let server = Server::without_cluster(&[]);
    let keys: Value = (0..2000).map(|number| (format!("[{number}"), "")).collect();
    let spec = json!({"fsid": "3f2b8c1e-5a47-4d09-9c66-0e1d2a7b4f58", "config": {"a-".repeat(75_000): keys}});
    let cluster = PGC_CLUSTER.object("default/a", json!({"spec": spec}));
    for old in [None, Some(&cluster)] {
        let answer = server.post("/validate", review(&cluster, old)).1;
        assert!(answer.to_string().contains("monitor-config-syntax"));
    }
    assert_peak_below(64, &server);
}

#[test]
fn nested_extra_args_stay_text() {
    let cluster = cluster_for(&["fleet"]);
    // Called directly, since a debug build on a busy machine can miss the API server's deadline.
    let server = cluster.replica(&[]);
    let chain = (0..40).fold(json!(1), |inner, _| json!({"a": inner}));
    let nested: Value = (0..2260).map(|number| (number.to_string(), chain.clone())).collect();
    assert!(nested.to_string().len() > 560_000);
    let plugin = json!({"storage": {}, "extraArgs": {"nested": nested}});
    // The member is missing, so no release is applied, which with so many fields is very slow.
    let large = fleet("edge", ["a".to_owned()], plugin);
    cluster.create(&large).admitted();
    for round in 0..2 {
        let edit = json!({"spec": {"plugin": {"distributedStorage": {"extraArgs": {"round": round}}}}});
        let mut edited = large.clone();
        json_patch::merge(&mut edited, &edit);
        for path in ["/mutate", "/validate"] {
            // It can miss its own deadline too.
            eventually_eq(|| server.post(path, review(&edited, Some(&large))).1["allowed"].take(), true);
        }
    }
    eventually("a pass", || (server.metric("stowgate_reconcile_total") > 0.0).then_some(()));
    assert_peak_below(96, &server);
}

#[test]
fn members_share_one_copy_of_their_values() {
    let cluster = cluster_for(&["fleet"]);
    let members: Vec<_> = (0..300).map(|number| format!("m{number}")).collect();
    members.iter().for_each(|member| attach(&cluster, member));
    let devices: Value = ('b'..='m').map(|letter| json!({"name": format!("sd{letter}")})).collect();
    let nodes: Value =
        (0..100).map(|number| json!({"name": format!("node{number}"), "devices": devices})).collect();
    let plugin = json!({"chart": {"version": "1.19.5"}, "storage": {"storage": {"nodes": nodes}}});
    let server = cluster.serve(&[]);
    cluster.create(&fleet("edge", members.clone(), plugin)).admitted();
    members.iter().for_each(|member| flux::finish(&cluster, &format!("rook-{member}")));
    for member in &members {
        cluster.await_object(RELEASE, &format!("default/rook-ceph-{member}"));
    }
    assert_peak_below(96, &server);
}

#[test]
fn large_objects_that_a_tenant_labels_as_ours_are_not_kept() {
    let cluster = cluster_for(&["monitors", "fleet"]);
    let text = "x".repeat(200_000);
    let labels = json!({"stowgate.dev/owner-kind": "CephMon", "fleet.kurator.dev/plugin": "cluster-storage"});
    let release =
        json!({"interval": "1m", "chartRef": {"kind": "OCIRepository", "name": "a"}, "values": {"a": text}});
    let annotated = json!({"labels": labels, "annotations": {"stowgate.dev/a": text}});
    for (kind, fields) in [
        (CONFIG_MAP, json!({"metadata": {"labels": labels}, "data": {"a": text}})),
        (SECRET, json!({"metadata": annotated})),
        (RELEASE, json!({"metadata": {"labels": labels}, "spec": release})),
    ] {
        let create = |number| {
            drop(cluster.create(&kind.object(&format!("default/t{number}"), fields.clone())).admitted())
        };
        // Some arrive in a list, and the rest through the watch.
        (0..100).for_each(create);
        let mut server = cluster.replica(&["--drain-seconds=0"]);
        eventually_eq(|| server.metric("stowgate_leader"), 1.0);
        (100..200).for_each(create);
        cluster.settle();
        assert_peak_below(32, &server);
        server.daemon.signal("TERM");
        eventually("the exit", || server.daemon.exit_status());
        (0..200).for_each(|number| drop(cluster.delete(kind, &format!("default/t{number}")).admitted()));
    }
}
