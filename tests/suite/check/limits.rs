//! Input that would exhaust the reader, that it cannot reach, or that it must not show.

use std::{
    fs,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    },
    process::Command,
};

use super::{DRIVER_HEAD, Folder};
use crate::harness::*;

#[test]
fn huge_input_gets_a_verdict_or_a_named_limit_within_a_gibibyte() {
    let fields: String = (0..5000).map(|number| format!("k{number}: 1, ")).collect();
    let merges =
        format!("{DRIVER_HEAD}base: &a {{{fields}}}\nspec:\n  list:\n{}", "  - <<: *a\n".repeat(90_000));
    let json = |entry: &str| {
        let list = entry.repeat(20_000_000 / entry.len());
        format!(r#"{{"apiVersion": "ceph.rook.io/v1", "kind": "CephCluster", "spec": {{"a": [{list}1]}}}}"#)
    };
    for content in [merges, json("1,"), json(r#"{"a":{}},"#)] {
        let folder = Folder::with(&[("a.yaml", &content)]);
        let mut capped = Command::new("sh");
        capped.args(["-c", r#"ulimit -d 1048576 && exec "$0" check a.yaml"#]).arg(stowgate().get_program());
        let finished = run(capped.current_dir(&folder.0), "");
        let output = finished.stdout + &finished.stderr;
        assert_eq!(finished.code, Some(2), "{output}");
        assert!(output.contains("1000000 values") || output.contains("100 times"), "{output}");
    }
}

#[test]
fn a_folder_that_cannot_be_entered_is_reported() {
    const NOBODY: u32 = 65_534;
    let folder = Folder::with(&[("files/a.yaml", DRIVER_HEAD), ("files/locked/b.yaml", DRIVER_HEAD)]);
    let chmod = |name, mode| {
        fs::set_permissions(folder.0.path().join(name), PermissionsExt::from_mode(mode)).unwrap()
    };
    chmod("", 0o755);
    // Root enters anything, and another user may not reach the build's folder.
    let program = folder.0.path().join("stowgate");
    run(Command::new("cp").arg(stowgate().get_program()).arg(&program), "").success();
    for mode in [0o000, 0o444] {
        chmod("files/locked", mode);
        let mut check = Command::new(&program);
        if fs::metadata(&program).unwrap().uid() == 0 {
            check.uid(NOBODY).gid(NOBODY);
        }
        let finished = run(check.current_dir(&folder.0).args(["check", "files"]), "");
        chmod("files/locked", 0o755);
        assert_eq!(finished.code, Some(2), "{finished:?}");
        assert!((finished.stdout + &finished.stderr).contains("files/locked"));
    }
}

#[test]
fn an_excerpt_withholds_what_its_message_withholds() {
    let fleet = "apiVersion: fleet.kurator.dev/v1alpha1\nkind: Fleet\nmetadata: {name: a}\nspec:\n  plugin:\n    \
        distributedStorage:\n      storage: {}\n      chart:\n        repository: ftp://me:hunter2@example.com\n";
    let output = Folder::with(&[("a.yaml", fleet)]).check(&["a.yaml"]).stdout;
    assert!(output.contains("fleet-chart-repository") && output.contains("repository: "), "{output}");
    assert!(!output.contains("hunter2"), "{output}");
}
