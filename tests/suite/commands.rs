//! `stowgate rules` and `stowgate crds`, what is generated from them, and the tool installer.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use serde_json::{Value, json};

use crate::harness::*;

fn output(arguments: &[&str]) -> String {
    run(stowgate().args(arguments), "").success()
}

#[test]
fn generated_files_have_not_drifted() {
    let committed = |path: &str| fs::read_to_string(in_repository(path)).unwrap_or_default();
    let root = tempfile::tempdir().unwrap();
    output(&["generate", root.path().to_str().unwrap()]);
    for file in ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file())
    {
        let name = file.strip_prefix(&root).unwrap().to_str().unwrap();
        assert!(committed(name) == fs::read_to_string(&file).unwrap(), "{name}: run `make generate`");
    }
    for file in yaml_files(in_repository("manifests/chart/kinds")) {
        let family = file.file_stem().unwrap().to_str().unwrap();
        let crds = output(&["crds", family]);
        assert!(committed(&format!("manifests/crds/{family}.yaml")) == crds, "run `make generate`");
    }
}

#[test]
fn rules_are_listed_and_explained() {
    assert!(
        output(&["rules"])
            .lines()
            .any(|line| line.starts_with("ticket-expired ") && line.ends_with("The ticket has expired."))
    );
    let explanation = output(&["rules", "ticket-expired"]);
    assert!(explanation.contains("48 hours") && explanation.contains("stowgate.dev/allow=ticket-expired"));
    let unknown = run(stowgate().args(["rules", "ticket-expird"]), "");
    assert!(
        unknown.code == Some(2) && unknown.stderr.contains("did you mean ticket-expired?"),
        "{unknown:?}"
    );
}

#[test]
fn installing_crds_upgrades_ours_and_skips_anyone_elses() {
    let cluster = Cluster::start();
    cluster.install(&[DRIVER.namespaced()]);
    let theirs = cluster.get(CRD, &DRIVER.crd_name());
    let install = || {
        let report = cluster.stowgate(&["crds", "--install", "cosi", "offering"]).success();
        report.lines().map(|line| line.split([' ', ':']).nth(1).unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(install(), ["skipped", "created"]);
    assert_eq!(install(), ["skipped", "unchanged"]);

    let stored = cluster.create(&offering("default/a", "provider:1", &ticket(1))).admitted();
    let older = json!([{"op": "remove", "path": "/spec/versions/0/additionalPrinterColumns"}]);
    cluster
        .request("PATCH", &CRD.path(&OFFERING.crd_name()), "application/json-patch+json", &older)
        .admitted();
    assert_eq!(install(), ["skipped", "updated"]);
    assert_eq!(cluster.get(OFFERING, "default/a"), stored);
    assert_eq!(cluster.get(CRD, &DRIVER.crd_name())["spec"], theirs["spec"]);
}

#[test]
fn every_example_is_admitted_under_our_crds() {
    let cluster = Cluster::start();
    cluster.install_ours(&[]);
    cluster.install(&[Type("ceph.rook.io/v1", "CephBlockPool").namespaced()]);
    let _server = cluster.serve(&[]);
    cluster.kubectl(&["apply", "-f", in_repository("manifests/examples").to_str().unwrap()], "").success();
    assert!(cluster.list(OFFERING).iter().any(Value::is_object));
}

/// Runs the installer with no conda in sight, and a `curl` that serves a tiny script.
fn download_kubelet(published_checksum: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let curl = format!(
        "#!/bin/sh\ncase \"$*\" in *.sha256) echo {published_checksum} ;; *) printf '#!/bin/sh\\necho hello\\n' >\"$5\" ;; esac\n"
    );
    fs::write(folder.path().join("curl"), curl).unwrap();
    fs::set_permissions(folder.path().join("curl"), PermissionsExt::from_mode(0o755)).unwrap();
    for program in "awk bash cut dirname install ln mkdir rm sed sha256sum touch tr uname".split(' ') {
        std::os::unix::fs::symlink(tool(program).get_program(), folder.path().join(program)).unwrap();
    }
    let mut installer = Command::new(in_repository("scripts/with-tools.sh"));
    installer.env_clear().env("PATH", folder.path()).env("STOWGATE_TOOLS", folder.path().join("tools"));
    run(installer.args(["kubelet", "--", "kubelet"]), "")
}

#[test]
fn without_conda_a_download_is_used_only_if_its_checksum_matches() {
    let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, b"#!/bin/sh\necho hello\n");
    let checksum: String = digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(download_kubelet(&checksum).success(), "hello\n");
    let tampered = download_kubelet(&"0".repeat(64));
    assert!(
        tampered.code == Some(1) && tampered.stderr.contains("does not match its published checksum"),
        "{tampered:?}"
    );
}
