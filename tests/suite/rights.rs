//! Nobody gains a right by having Stowgate act for them.

use serde_json::{Value, json};

use crate::harness::*;

const FORBIDDEN: &str = "deny reconcile-forbidden spec";

fn grant(cluster: &Cluster, name: &str, resources: &str) {
    for command in [
        format!("clusterrole {name} --verb=create,patch --resource={resources}"),
        format!("clusterrolebinding {name} --clusterrole={name} --user=tenant"),
    ] {
        cluster.kubectl(&Vec::from_iter(format!("create {command}").split(' ')), "").success();
    }
}

/// The resources that a refusal asks for, as `kubectl create role` takes them.
fn lacking(refusal: &Reply) -> String {
    let message = refusal.body["message"].as_str().unwrap();
    let clauses = message.split_once("may not ").unwrap().1.split_once(';').unwrap().0.split(", nor ");
    let lists = clauses.map(|it| it.strip_prefix("create ").unwrap().split_once(" in ").unwrap().0);
    Vec::from_iter(lists).join(",").replace(' ', "")
}

fn fleet() -> Value {
    let plugin = json!({"distributedStorage": {"storage": {"storage": {"devices": [{"name": "sdb"}]}}}});
    let spec = json!({"clusters": [{"kind": ATTACHED.1, "name": "east"}], "plugin": plugin});
    FLEET.object("default/edge", json!({"spec": spec}))
}

fn member(name: &str) -> Value {
    ATTACHED.object(&format!("default/{name}"), json!({"spec": {"kubeconfig": {"name": name}}}))
}

fn tenants_objects() -> [(Value, Value); 5] {
    [
        (offering("default/client", "provider:1", &ticket(1)), json!({"installPlanApproval": "Manual"})),
        (fleet(), json!({"clusters": null})),
        (member("east"), json!({"kubeconfig": {"name": "elsewhere"}})),
        (PGC_CLUSTER.object("default/main", json!({})), json!({"monImage": {"tag": "v20.2.9"}})),
        (
            MON.object("default/a", json!({"spec": {"clusterName": "main", "id": "a"}})),
            json!({"disabled": true}),
        ),
    ]
}

const TENANTS_KINDS: &str = "managedfusionofferings,fleets,attachedclusters,cephclusters,cephmons";

#[test]
fn a_writer_needs_the_rights_to_what_the_object_becomes() {
    let cluster = Cluster::start();
    cluster.install_ours(&["fleet", "monitors", "offering"]);
    cluster.install(&[OLM_CRDS.as_slice(), &CLIENT_CRDS, &FLUX_CRDS].concat());
    let _server = cluster.serve_chart("reconcile=all,enforcement=warn");
    let tenant = cluster.tenant();
    grant(&cluster, "own", TENANTS_KINDS);
    eventually_eq(|| tenant.dry_run(&member("unlisted")).code, 201);

    let mut refusals = Vec::new();
    for (mut object, edit) in tenants_objects() {
        let (key, patch) = (key_of(&object), json!({"spec": edit}));
        object["metadata"]["annotations"] = json!({"stowgate.dev/allow": "reconcile-forbidden"});
        let kind = Type::of(&object);
        eventually_eq(|| tenant.dry_run(&object).code, 422);
        assert!(tenant.create(&object).findings().contains(&FORBIDDEN.into()), "{key}");
        cluster.create(&object).admitted();
        let refusal = tenant.patch(kind, &key, patch);
        assert!(refusal.findings().contains(&FORBIDDEN.into()), "{key}");
        tenant.patch(kind, &key, json!({"metadata": {"labels": {"a": "b"}}})).admitted();
        refusals.push(lacking(&refusal));
    }
    // Stowgate's own writes get through.
    cluster.await_object(MON_CLUSTER, "default/main");

    grant(&cluster, "asked-for", &refusals.join(","));
    for (object, edit) in tenants_objects() {
        eventually_eq(|| tenant.patch(Type::of(&object), &key_of(&object), json!({"spec": edit})).code, 200);
    }
}

#[test]
fn where_stowgate_reconciles_nothing_no_right_is_asked_for() {
    let cluster = Cluster::start();
    cluster.install_ours(&["fleet", "monitors", "offering"]);
    let server = cluster.replica(&["--reconcile=none"]);
    let objects = parse_objects(&render_chart("stowgate-system", &["--set=reconcile=all"]).success());
    cluster.register_with(&server, objects.into_iter().filter(|it| it["webhooks"].is_array()).collect());
    grant(&cluster, "own", TENANTS_KINDS);
    for (object, _) in tenants_objects() {
        eventually_eq(|| cluster.tenant().create(&object).code, 201);
    }
}
