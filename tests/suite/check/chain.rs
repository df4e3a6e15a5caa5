//! The drivers' Secrets and the workloads, which only `check` and `audit` see.

use super::*;

const KEY: &str = "AQD1c2FtcGxlAAAAZXhhbXBsZS1rZXktMTIzNA==";

fn secret() -> Value {
    let data = json!({"userID": "csi-rbd-node\n", "userKey": KEY});
    SECRET.object("rook-ceph/rook-csi-rbd-node", json!({"stringData": data}))
}

#[test]
fn an_audit_reads_secrets_only_when_asked_and_prints_no_value() {
    let cluster = with_storage("19.2.3");
    for object in [secret(), rbd_volume("data", "rook-ceph", "copies"), mounting("data", 3)] {
        cluster.create(&object).admitted();
    }
    let audit = |api: &Api, more: &[&str]| {
        api.stowgate(&[&["audit", "-A", "--kinds=volumes", "-o", "json"], more].concat())
    };
    let of_kind = |finished: &Finished, kind: &str| {
        Vec::from_iter(findings_in(finished).iter().filter(|it| it["kind"] == kind).map(brief))
    };
    let (plain, asked) = (audit(&cluster, &[]), audit(&cluster, &["--read-secrets"]));
    assert_eq!(of_kind(&plain, "Deployment"), ["warn workload-shares-claim spec.template.spec.volumes[0]"]);
    assert_eq!(of_kind(&plain, "Secret"), [""; 0]);
    assert_eq!(of_kind(&asked, "Secret"), ["warn secret-value data.userID"]);
    assert!(!asked.stdout.contains(KEY));

    let tenant = lister_of(&cluster, "storageclasses,cephclusters,cephblockpools,cephfilesystems,nodes");
    let refused = audit(&tenant, &["--read-secrets"]);
    for kind in ["secrets", "deployments.apps"] {
        assert!(refused.stderr.contains(&format!("note: you may not list {kind},")), "{refused:?}");
    }
}

#[test]
fn check_prints_no_value_and_only_notes_what_it_cannot_read() {
    let class = rbd_class("block", "rook-ceph", "copies").to_string();
    let folder = Folder::with(&[("class.json", &class), ("secret.json", &secret().to_string())]);
    assert!(
        folder.findings(&["."]).1.contains(&"secret.json:1 warn secret-value stringData.userID".to_owned())
    );
    for format in ["text", "json", "sarif", "junit", "github"] {
        let Finished { stdout, stderr, .. } = folder.check(&[".", "--print-defaulted", "-o", format]);
        assert!(!(stdout + &stderr).contains(&KEY[..12]), "{format}");
    }

    folder.write("secret.json", "apiVersion: v1\nkind: Secret\nstringData: {userKey: [a\n");
    folder.write("web.yaml", "apiVersion: apps/v1\nkind: Deployment\nspec:\n\tclaimName: [a\n");
    let Finished { code, stderr, .. } = folder.check(&["."]);
    assert_eq!(code, Some(0), "{stderr}");
    assert!(["note: secret.json", "note: web.yaml"].iter().all(|it| stderr.contains(it)), "{stderr}");
}

/// Whether `check` finds anything new once `objects` are applied beside `stored`, or taken from them.
fn is_flagged(stored: &[Value], objects: &[Value], are_deleted: bool) -> bool {
    let id = |it: &Value| (it["kind"].clone(), key_of(it));
    let kept = stored.iter().filter(|it| objects.iter().all(|other| id(other) != id(it)));
    let new = Vec::from_iter(kept.chain(objects.iter().filter(|_| !are_deleted)));
    let list = |items: Value| json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    let folder = Folder::with(&[("old/a.json", &list(json!(stored))), ("new/a.json", &list(json!(new)))]);
    !folder.findings(&["new", "--old", "old"]).1.is_empty()
}

#[test]
#[ignore = "needs STOWGATE_UPSTREAM"]
fn upstreams_failures_of_the_driver_and_of_the_chain_are_flagged() {
    let cases = required_upstream().join("../cases");
    let (stored, mut wrong) = (read_objects(cases.join("driver/cluster.yaml")), Vec::new());
    for (folder, fails) in [("driver/fails", true), ("driver/works", false)] {
        let files = yaml_files(cases.join(folder)).into_iter();
        wrong.extend(files.filter(|file| is_flagged(&stored, &read_objects(file), false) != fails));
    }
    for case in
        fs::read_dir(cases.join("reports-2")).unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_dir())
    {
        let [about, before, applied, fixed] = ["case", "before", "apply", "fixed"].map(|name| {
            Some(case.join(format!("{name}.yaml")))
                .filter(|it| it.exists())
                .map(read_objects)
                .unwrap_or_default()
        });
        if !is_flagged(&before, &applied, about[0]["operation"] == "delete")
            || is_flagged(&before, &fixed, false)
        {
            wrong.push(case);
        }
    }
    // Files need not hold every key service, nor the default BackupRepo.
    let wrong = Vec::from_iter(wrong.iter().map(|it| it.file_stem().unwrap()));
    assert_eq!(wrong, ["enc-kms-unknown", "backup-without-default-repo"]);
}
