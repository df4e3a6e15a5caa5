//! The charts beside the cluster's, and the versions that they tell.

use serde_json::json;

use super::*;

fn release(chart: &str, version: &str, values: Value) -> String {
    let spec = json!({"chart": {"spec": {"chart": chart, "version": version}}, "values": values});
    RELEASE.object(&format!("rook-ceph/{chart}"), json!({"spec": spec})).to_string()
}

fn findings(documents: &[&str]) -> Vec<String> {
    let folder = Folder::with(&[("a.yaml", &documents.join("\n---\n"))]);
    Vec::from_iter(findings_in(&folder.check(&[".", "-o", "json"])).iter().map(brief))
}

#[test]
fn from_rook_1_20_the_drivers_are_a_chart_of_their_own() {
    let cluster = |version| {
        release("rook-ceph-cluster", version, json!({"cephBlockPoolsVolumeSnapshotClass": {"enabled": true}}))
    };
    let operator =
        |version| release("rook-ceph", version, json!({"csi": {"enableRbdDriver": true, "cephcsi": {}}}));
    assert_eq!(findings(&[&cluster("v1.19.5"), &operator("v1.19.5")]), [""; 0]);
    assert_eq!(
        findings(&[&cluster("v1.20.6"), &operator("v1.20.6")]),
        ["warn chart-incomplete values.csi", "warn chart-value-ignored values.csi.enableRbdDriver"]
    );
    let with_drivers = |rbd: Value| {
        let drivers = json!({"drivers": {"rbd": rbd, "cephfs": {"name": "rook-ceph.cephfs.csi.ceph.com"}}});
        findings(&[
            &cluster("v1.20.6"),
            &release("rook-ceph", "v1.20.6", json!({})),
            &release("ceph-csi-drivers", "1.0.4", drivers),
        ])
    };
    let name = "rook-ceph.rbd.csi.ceph.com";
    assert_eq!(with_drivers(json!({"name": name, "snapshotPolicy": "volumeSnapshot"})), [""; 0]);
    assert_eq!(with_drivers(json!({"name": name})), ["warn driver-snapshots-off spec.snapshotPolicy"]);
    assert!(with_drivers(json!({})).contains(&"warn driver-name metadata.name".into()));
}

#[test]
fn a_rule_that_came_with_a_version_holds_from_that_version() {
    let client = json!({"spec": {"caps": {"mon": "profile rbd"}}});
    let client = Type(POOL.0, "CephClient").object("rook-ceph/rbd-mirror-peer", client).to_string();
    let settings = json!({"data": {"ROOK_CSI_ENABLE_NFS": "true"}});
    let settings = CONFIG_MAP.object("rook-ceph/rook-ceph-operator-config", settings).to_string();
    let under = |version| findings(&[&client, &settings, &release("rook-ceph", version, json!({}))]);
    let denied = "deny client-refused metadata.name";
    assert_eq!(under("v1.17.9"), [""; 0]);
    assert_eq!(under("*"), ["warn client-refused metadata.name"]);
    assert_eq!(under("v1.18.0"), [denied]);
    assert_eq!(under("v1.20.6"), [denied, "warn operator-setting data.ROOK_CSI_ENABLE_NFS"]);
}

/// Each is a small repository, with what must and must not be said of it.
#[test]
#[ignore = "needs STOWGATE_CHECK_CASES"]
fn the_labelled_repositories_get_their_verdicts() {
    for case in fs::read_dir(std::env::var_os("STOWGATE_CHECK_CASES").unwrap()).unwrap() {
        let folder = case.unwrap().path();
        let expected = read_objects(folder.join("expect.yaml")).remove(0);
        let listed = |key: &str| Vec::from_iter(expected[key].as_array().into_iter().flatten().map(text));
        let check = |format| {
            run(stowgate().current_dir(&folder).args(["check", "-o", format]).args(listed("args")), "")
        };
        let (findings, plain) = (findings_in(&check("json")), check("text"));
        let is_wrong = |it: &&Value| {
            let rule = text(&it["rule"]);
            listed("silent").contains(&rule) || (it["severity"] == "deny" && listed("absent").contains(&rule))
        };
        assert_eq!(findings.iter().find(is_wrong), None, "{folder:?}");
        let holds = [
            expected["present"] != true || !findings.is_empty(),
            expected["status"].is_null() || expected["status"] == json!(plain.code),
            expected["unsaid"]
                .as_str()
                .is_none_or(|it| !plain.stdout.contains(it) && !plain.stderr.contains(it)),
            expected["no_notes"] != true || !plain.stderr.contains("note:"),
        ];
        assert_eq!(holds, [true; 4], "{folder:?}: {plain:?}");
    }
}
