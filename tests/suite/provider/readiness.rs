//! Status, finalizers, and objects that admission never saw.

use super::*;

const CSI_DRIVER: Type = Type("storage.k8s.io/v1", "CSIDriver");
const INSTALLED: &str = "CSIDriverInstalled";
const READY: &str = "Ready True CSIDriverObjectFound";
const NOT_READY: &str = "NotReady Unknown CheckCSIDriverFailed";

fn create_driver(cluster: &Cluster, name: &str) {
    cluster.create(&CSI_DRIVER.object(name, json!({"spec": {}}))).admitted();
}

/// Waits for the phase, and for `CSIDriverInstalled` at the current generation.
#[track_caller]
fn await_state(cluster: &Cluster, kind: Type<'_>, name: &str, expected: &str) {
    let state = |provider: Value| {
        let phase = provider["status"]["phase"].as_str().unwrap_or_default();
        format!("{phase} {}", condition(&provider, INSTALLED))
    };
    eventually_eq(|| state(cluster.get(kind, name)), expected);
}

fn assert_lifecycle(cluster: &Cluster, server: &mut Server) {
    for kind in GROUPS {
        let name_driver = |name: &str| cluster.patch(kind, "a", json!({"spec": {"csiDriverName": name}}));
        cluster.create(&provider(kind, "bystander", json!({}))).admitted();
        await_state(cluster, kind, "bystander", READY);
        cluster.create(&provider(kind, "a", json!({"csiDriverName": "first"}))).admitted();
        await_state(cluster, kind, "a", NOT_READY);
        cluster.await_ready(kind, "a", "False CSIDriverMissing");

        // The phase stays as it is, and the condition must move all the same.
        name_driver("second").admitted();
        await_state(cluster, kind, "a", NOT_READY);
        let installed = cluster.get(kind, "a")["status"]["conditions"][0].take();
        assert_eq!(installed["message"], r#"the CSIDriver "second" is not found; install that driver"#);
        cluster.patch_status(kind, "a", json!({"conditions": null}));
        await_state(cluster, kind, "a", NOT_READY);

        let writes = cluster.writes_during(|| {
            create_driver(cluster, "first");
            create_driver(cluster, "second");
            await_state(cluster, kind, "a", READY);
        });
        assert_eq!(writes, ["patch storageproviders/status a", "create events"]);
        cluster.await_ready(kind, "a", "True CSIDriverFound");
        cluster.delete(CSI_DRIVER, "second").admitted();
        await_state(cluster, kind, "a", NOT_READY);
        name_driver("first").admitted();
        await_state(cluster, kind, "a", READY);
        cluster.delete(CSI_DRIVER, "first").admitted();
        await_state(cluster, kind, "a", NOT_READY);

        assert_eq!(cluster.get(kind, "a")["metadata"]["finalizers"], Value::Null);
        cluster.delete(kind, "a").admitted();
        assert_eq!(cluster.keys(kind), ["bystander"]);
    }
    cluster.assert_settled(server, PROVIDER, "bystander");
}

#[test]
fn status_follows_the_driver_and_the_spec() {
    let cluster = Cluster::start();
    cluster.install_ours(&["provider"]);
    assert_lifecycle(&cluster, &mut cluster.serve(&[]));
}

#[test]
fn in_kubeblocks_place_status_follows_and_old_finalizers_go() {
    let cluster = Cluster::start();
    install_foreign_crds(&cluster);
    for kind in GROUPS {
        let old = kind.0.replace("v1alpha1", "finalizer");
        for (name, finalizers) in [("stranded", json!([old])), ("held", json!([old, "example.com/theirs"]))] {
            let mut provider = provider(kind, name, json!({"csiDriverName": "absent"}));
            provider["metadata"]["finalizers"] = finalizers;
            cluster.create(&provider).admitted();
        }
        cluster.delete(kind, "stranded").admitted();
    }
    let mut server = cluster.serve(&["--reconcile", "provider"]);

    for kind in GROUPS {
        cluster.await_gone(kind, "stranded");
        await_state(&cluster, kind, "held", NOT_READY);
        assert_eq!(cluster.get(kind, "held")["metadata"]["finalizers"], json!(["example.com/theirs"]));
        cluster.patch(kind, "held", json!({"metadata": {"finalizers": null}})).admitted();
        cluster.delete(kind, "held").admitted();
    }
    assert_lifecycle(&cluster, &mut server);
}

#[test]
fn what_cannot_be_decoded_is_reported_and_blocks_no_other() {
    let cluster = Cluster::start();
    install_foreign_crds(&cluster);
    make_permissive(&cluster, PROVIDER);
    let with_schema =
        |schema| json!({"csiDriverName": "csi", "parametersSchema": {"openAPIV3Schema": schema}});
    let deep = (0..200).fold(json!({}), |inner, _| json!({"not": inner}));
    for (name, spec) in [
        ("deep", with_schema(deep)),
        ("misshapen", with_schema(json!({"properties": ["a"]}))),
        ("mistyped", json!({"csiDriverName": "csi", "storageClassTemplate": {"provisioner": "csi"}})),
        ("nameless", json!({"csiDriverName": 7})),
        ("sound", json!({"csiDriverName": "csi"})),
    ] {
        let mut provider = provider(PROVIDER, name, spec);
        provider["metadata"]["finalizers"] = json!(["dataprotection.kubeblocks.io/finalizer"]);
        eventually_eq(|| cluster.create(&provider).code, 201);
    }
    let mut server = cluster.serve(&["--reconcile", "provider"]);

    for (name, fault) in [
        ("deep", "spec.parametersSchema.openAPIV3Schema: is nested too deeply"),
        ("misshapen", "spec.parametersSchema.openAPIV3Schema.properties: must be an object"),
        ("mistyped", "spec.storageClassTemplate: must be a string"),
        ("nameless", "spec.csiDriverName: must be a string"),
    ] {
        cluster.await_event(name, &format!("Warning RulesBroken: {fault}"));
    }
    assert_eq!(condition(&cluster.get(PROVIDER, "misshapen"), "Invalid"), "True RulesBroken");
    cluster.await_ready(PROVIDER, "nameless", "False InvalidSpec");

    // The deep object is too much for this test's own JSON parser.
    let phases = || {
        let each =
            "-o=jsonpath={range .items[*]}{.metadata.name}={.status.phase}{.metadata.finalizers} {end}";
        cluster.kubectl(&["get", &PROVIDER.crd_name(), each], "").success().trim().to_owned()
    };
    eventually_eq(
        phases,
        "deep=NotReady misshapen=NotReady mistyped=NotReady nameless=NotReady sound=NotReady",
    );
    create_driver(&cluster, "csi");
    eventually_eq(phases, "deep=Ready misshapen=Ready mistyped=Ready nameless=NotReady sound=Ready");
    cluster.assert_settled(&mut server, PROVIDER, "sound");

    cluster.patch(PROVIDER, "misshapen", json!({"spec": {"parametersSchema": null}})).admitted();
    await_state(&cluster, PROVIDER, "misshapen", READY);
    assert_eq!(condition(&cluster.get(PROVIDER, "misshapen"), "Invalid"), "");
    cluster.delete(PROVIDER, "deep").admitted();
    eventually_eq(|| cluster.keys(PROVIDER), ["misshapen", "mistyped", "nameless", "sound"]);
}
