//! `stowgate preflight`, and `check` on the change that it clears.

use super::*;

fn operator(version: &str) -> Value {
    let container = json!({"name": "a", "image": format!("rook/ceph:v{version}")});
    deployment("rook-ceph/rook-ceph-operator", 1, json!({"containers": [container]}))
}

fn filesystem() -> Value {
    let pool = json!({"replicated": {"size": 3}});
    let spec = json!({"metadataPool": pool, "dataPools": [pool], "metadataServer": {"activeCount": 1}});
    FILESYSTEM.object("rook-ceph/files", json!({"spec": spec}))
}

fn verdict(finished: &Finished) -> (i32, Vec<String>) {
    assert_eq!(report_in(finished)["summary"]["ready"], finished.code == Some(0));
    let mut findings = Vec::from_iter(findings_in(finished).iter().map(brief));
    findings.sort();
    (finished.code.unwrap(), findings)
}

fn in_files(folder: &Folder, arguments: &str) -> Finished {
    run(
        stowgate()
            .current_dir(&folder.0)
            .args(["preflight", "-f", ".", "-o", "json"])
            .args(arguments.split(' ')),
        "",
    )
}

const ORDER: &str = "deny upgrade-order metadata.name";
const STANDBY: &str = "warn upgrade-change spec.metadataServer.activeStandby";
const DROPPED: &str = "warn operator-setting data.CSI_ENABLE_HOST_NETWORK";

#[test]
fn a_cluster_and_its_files_are_told_the_same_way() {
    let cluster = with_storage("18.2.7");
    let preflight = |arguments: &str| {
        cluster.stowgate(&Vec::from_iter(["preflight", "-o", "json"].into_iter().chain(arguments.split(' '))))
    };
    let unknown = preflight("--rook 1.20");
    assert!(verdict(&unknown).0 == 2 && unknown.stderr.contains("give --from-rook"), "{unknown:?}");

    // The misspelt key is no news.
    let settings = json!({"data": {"CSI_ENABLE_HOST_NETWORK": "true", "ROOK_LOG_LEVLE": "INFO"}});
    let settings = CONFIG_MAP.object("rook-ceph/rook-ceph-operator-config", settings);
    let objects = [operator("1.18.4"), filesystem(), settings];
    objects.iter().for_each(|object| drop(cluster.create(object).admitted()));
    let items = [&objects[..], &[ceph_cluster("18.2.7")]].concat();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
    let folder = Folder::with(&[("rook.json", &list.to_string())]);
    for (arguments, expected) in [
        ("--rook 1.20", expect(1, &[ORDER, DROPPED, STANDBY])),
        ("--rook 1.19 --from-ceph 19.2.3", expect(0, &[STANDBY])),
        ("--rook 1.19 --from-ceph 19.2.3 --kubernetes 1.29", expect(1, &[ORDER, STANDBY])),
        ("--rook 1.18.11", expect(0, &[])),
        ("--rook 1.18.11 --ceph 19", expect(0, &["warn cluster-major-upgrade spec.cephVersion.image"])),
        ("--rook 1.18.11 --ceph 18.2.6", expect(0, &["warn cluster-release-fault spec.cephVersion.image"])),
    ] {
        assert_eq!(verdict(&preflight(arguments)), expected, "{arguments}");
        assert_eq!(verdict(&in_files(&folder, arguments)), expected, "{arguments}");
    }
    let way = "upgrade to Ceph 19, then Rook 1.19, then Rook 1.20 with";
    assert!(preflight("--rook 1.20").stdout.contains(way));

    let tenant = lister_of(&cluster, "cephclusters,deployments,nodes");
    let partial = tenant.stowgate(&["preflight", "--rook", "1.18.11"]);
    assert_eq!(partial.code, Some(2));
    assert!(
        partial.stdout.ends_with("cannot tell whether the upgrade to Rook 1.18.11 can start\n"),
        "{partial:?}"
    );

    cluster.patch_status(ROOK_CLUSTER, "rook-ceph/main", json!({"ceph": {"health": "HEALTH_ERR"}}));
    assert_eq!(verdict(&preflight("--rook 1.18.11")), expect(1, &["deny upgrade-health status.ceph.health"]));
}

fn releases(version: &str) -> String {
    let release = |chart: &str, values: Value| {
        let spec = json!({"chart": {"spec": {"chart": chart, "version": version}}, "values": values});
        RELEASE.object(&format!("rook-ceph/{chart}"), json!({"spec": spec}))
    };
    let files = json!([{"name": "files", "spec": filesystem()["spec"], "storageClass": {"enabled": false}}]);
    let cluster = json!({"cephFileSystems": files, "cephClusterSpec": {"storage": {"deviceFilter": "^sd", "useAllDevices": false}}});
    format!("{}\n---\n{}\n", release("rook-ceph", json!({})), release("rook-ceph-cluster", cluster))
}

#[test]
fn a_charts_bump_is_foretold_as_check_judges_it() {
    let folder = Folder::with(&[("rook.yaml", &releases("v1.18.9"))]);
    assert_eq!(verdict(&in_files(&folder, "--rook 1.19.8")), expect(0, &[STANDBY]));
    let bump =
        Folder::with(&[("old/rook.yaml", &releases("v1.18.9")), ("new/rook.yaml", &releases("v1.19.8"))]);
    assert_eq!(bump.findings(&["new", "--old", "old"]), expect(0, &[&format!("new/rook.yaml:3 {STANDBY}")]));

    folder.write("rook.yaml", releases("v1.19.8"));
    let lacking = ["deny chart-incomplete values.csi", "warn cluster-major-upgrade spec.cephVersion.image"];
    assert_eq!(verdict(&in_files(&folder, "--rook 1.20.4")), expect(1, &lacking));
    for (source, may_hold_drivers) in [
        ("url: https://ceph.github.io/ceph-csi-operator", false),
        ("# url: https://github.com/ceph/ceph-csi-operator", false),
        ("url: https://raw.githubusercontent.com/rook/rook/master/deploy/examples/monitoring/a.json", false),
        ("url: https://github.com/ceph/ceph-csi-operator", true),
        ("url: ssh://git@example.com/mirror/ceph-csi-operator.git", true),
        ("url: oci://example.com/charts/ceph-csi-operator", true),
        ("repoURL: https://ceph.github.io/ceph-csi-operator", true),
        ("url: https://github.com/rook/rook.git", true),
        (
            "resources: [https://raw.githubusercontent.com/rook/rook/v1.20.4/deploy/examples/operator.yaml]",
            true,
        ),
    ] {
        folder.write("source.yaml", format!("spec:\n  {source}\n"));
        let expected = if may_hold_drivers { expect(0, &lacking[1..]) } else { expect(1, &lacking) };
        assert_eq!(verdict(&in_files(&folder, "--rook 1.20.4")), expected, "{source}");
    }
    folder.write("rook.yaml", releases("v1.17.9"));
    assert!(
        verdict(&in_files(&folder, "--rook 1.18")).1.iter().any(|it| it.contains("field-fixed parameters"))
    );
}

#[test]
fn a_version_beyond_the_tables_is_an_error() {
    let folder = Folder::with(&[
        ("a.json", &ceph_cluster("19.2.3").to_string()),
        ("b.json", &operator("1.21.0").to_string()),
    ]);
    for arguments in ["--rook 1.21", "--rook 2.0", "--rook 1.20.99", "--rook 1.20 --ceph 21", "--rook 1.20"] {
        let Finished { code, stderr, .. } = in_files(&folder, arguments);
        assert!(code == Some(2) && stderr.contains("Stowgate's tables"), "{arguments}: {stderr}");
    }
}

#[test]
fn releases_that_kubectl_has_listed_are_read_too() {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": parse_objects(&releases("v1.18.9"))});
    let folder = Folder::with(&[("rook.yaml", &serde_saphyr::to_string(&list).unwrap())]);
    assert_eq!(verdict(&in_files(&folder, "--rook 1.19.8")), expect(0, &[STANDBY]));
}
