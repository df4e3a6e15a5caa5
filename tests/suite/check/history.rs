//! `--old`

use serde_json::json;

use super::*;

const GOOD: &str = "a.example.com:1";

fn at_release(release: &str, name: &str) -> String {
    client(name, GOOD, &ticket(1)).replace("\"4.12\"", &format!("\"{release}\""))
}

#[test]
fn an_expired_ticket_is_denied_only_where_it_is_known_to_be_new() {
    let expired = client("client", GOOD, &ticket(-1));
    let folder = Folder::with(&[
        ("new.yaml", &expired),
        ("same.yaml", &expired),
        ("other.yaml", &client("client", GOOD, &ticket(-9))),
        ("empty.yaml", ""),
        ("broken.yaml", "a: ["),
    ]);
    let finding = |severity| format!("new.yaml:10 {severity} ticket-expired spec.config.onboardingTicket");
    let against = |old| folder.findings(&["new.yaml", "--old", old]);
    assert_eq!(folder.findings(&["new.yaml"]), expect(0, &[&finding("warn")]));
    assert_eq!(against("same.yaml"), expect(0, &[]));
    assert_eq!(against("other.yaml"), expect(1, &[&finding("deny")]));
    assert_eq!(against("empty.yaml"), expect(1, &[&finding("deny")]));
    assert_eq!(against("broken.yaml"), expect(0, &[&finding("warn")]));
    assert_eq!(against("absent.yaml"), expect(2, &[&finding("warn")]));
}

#[test]
fn a_namespace_that_is_left_out_is_not_another_one() {
    let downgrade = |old: &str, new: &str| {
        let within = |namespace, release| at_release(release, &format!("client\n  namespace: {namespace}"));
        Folder::with(&[("old", &within(old, "4.13")), ("new", &within(new, "4.12"))])
            .findings(&["new", "--old", "old"])
    };
    for (old, new) in [("a", "a"), ("a", ""), ("", "a"), ("", "")] {
        assert_eq!(downgrade(old, new), expect(0, &["new:8 warn release-change spec.release"]));
    }
    assert_eq!(downgrade("a", "b"), expect(0, &["old:4 warn offering-deletion metadata.name"]));
}

#[test]
fn each_clusters_copy_is_paired_with_its_own_past() {
    let folder = Folder::with(&[
        ("old/east/client.yaml", &at_release("4.12", "client")),
        ("old/west/client.yaml", &at_release("4.14", "client")),
        ("new/east/client.yaml", &at_release("4.13", "client")),
        ("new/north/client.yaml", &at_release("4.13", "client")),
        ("new/west/client.yaml", &at_release("4.13", "client")),
    ]);
    let arguments = ["new", "--old", "old"];
    assert_eq!(
        folder.findings(&arguments),
        expect(0, &["new/west/client.yaml:7 warn release-change spec.release"])
    );
    assert_eq!(folder.check(&arguments).stderr, "");
}

#[test]
fn old_faults_only_warn_and_old_defaults_are_kept() {
    let faulty = client("client", "no-port", &ticket(1)) + "  relase: x\n";
    let folder = Folder::with(&[("a.yaml", &faulty), ("b.yaml", DRIVER_HEAD)]);
    let expected = [
        "a.yaml:9 warn endpoint-format spec.config.providerEndpoint",
        "a.yaml:11 warn field-unknown spec.relase",
    ];
    assert_eq!(folder.findings(&[".", "--old", ".", "--all"]), expect(0, &expected));
    let printed =
        |arguments: &[&str]| folder.check(&[arguments, &["b.yaml", "--print-defaulted"]].concat()).success();
    assert_eq!(printed(&["--old", "b.yaml"]), printed(&[]));
}

#[test]
fn a_removal_is_denied_where_a_claim_that_stays_uses_it() {
    let pool = POOL.object("rook-ceph/data", json!({"spec": {"replicated": {"size": 3}}})).to_string();
    let mut default_class = rbd_class("block", "rook-ceph", "data");
    default_class["metadata"]["annotations"] = json!({"storageclass.kubernetes.io/is-default-class": "true"});
    let (class, claim) = (default_class.to_string(), volume_claim("shop/db", "block", "ReadWriteOnce"));
    let mut classless = claim.clone();
    classless["spec"].as_object_mut().unwrap().remove("storageClassName");
    let labels = json!({"metadata": {"labels": {"stowgate.dev/disposable": "true"}}});
    let [claim, classless, elsewhere, disposable] = [
        claim,
        classless,
        volume_claim("shop/db", "other", "ReadWriteOnce"),
        NAMESPACE.object("rook-ceph", labels),
    ]
    .map(|it| it.to_string());
    for (old, new, severity) in [
        (vec![&class, &claim], vec![&class, &claim], "deny"),
        (vec![&class, &claim], vec![&claim], "deny"),
        (vec![&class, &classless], vec![&classless], "deny"),
        (vec![&class], vec![&class, &claim], "deny"),
        (vec![&class, &claim], vec![&class], "warn"),
        (vec![&class, &elsewhere], vec![&elsewhere], "warn"),
        (vec![&class, &claim], vec![&claim, &disposable], "warn"),
    ] {
        let files =
            |objects: Vec<&String>| objects.iter().map(|it| format!("---\n{it}\n")).collect::<String>();
        let (old, new) = (files(old), files(new));
        let folder =
            Folder::with(&[("old/pool.yaml", &pool), ("old/rest.yaml", &old), ("new/rest.yaml", &new)]);
        let finding = format!("old/pool.yaml:1 {severity} rook-deletion-in-use metadata.name");
        assert_eq!(
            folder.findings(&["new", "--old", "old"]),
            expect((severity == "deny").into(), &[&finding]),
            "{new}"
        );
    }
}

#[test]
fn a_release_is_judged_by_what_helm_will_do() {
    let release = |version: &str, values: Value| {
        let mut spec =
            json!({"chart": {"spec": {"chart": "rook-ceph-cluster", "version": version}}, "values": values});
        spec["values"]["cephClusterSpec"]["storage"]["deviceFilter"] = json!("^sd");
        RELEASE.object("rook-ceph/storage", json!({"spec": spec})).to_string()
    };
    let judged = |old: &str, new: &str| {
        let finished = Folder::with(&[("old/a.yaml", old), ("new/a.yaml", new)])
            .check(&["new", "--old", "old", "-o", "json"]);
        Vec::from_iter(findings_in(&finished).iter().map(brief))
    };
    let pools =
        json!([{"name": "fast", "spec": {"replicated": {"size": 3}}, "storageClass": {"enabled": false}}]);
    let (current, older) = (release("v1.20.6", json!({})), release("v1.19.5", json!({})));
    for (old, new, expected) in [
        (
            &current,
            release("v1.20.6", json!({"clusterName": "b"})),
            "deny chart-cluster-renamed values.clusterName",
        ),
        (
            &current,
            release("v1.20.6", json!({"cephBlockPools": pools})),
            "deny chart-pool-removed values.cephBlockPools",
        ),
        (
            &current,
            release("v1.20.6", json!({"cephImage": {"tag": "v19.2.3"}})),
            "deny cluster-ceph-downgrade values.cephImage",
        ),
        (&current, older.clone(), "deny cluster-ceph-downgrade"),
        (&older, current.clone(), "warn cluster-major-upgrade"),
        (&current, String::new(), "deny chart-uninstall"),
        (&String::new(), current.replace(r#""deviceFilter":"^sd""#, ""), "warn chart-all-disks"),
    ] {
        let found = judged(old, &new);
        assert_eq!(found.iter().filter(|it| it.starts_with(expected)).count(), 1, "{expected} in {found:#?}");
    }
    assert_eq!([judged("", &current), judged(&current, &current)].concat(), [""; 0]);

    let alone = |storage: &str| {
        let written = current.replace(r#""storage":{"deviceFilter":"^sd"}"#, storage);
        Folder::with(&[("a.yaml", &written)]).findings(&["."])
    };
    assert_eq!(alone(""), expect(0, &[]));
    let emptied = "a.yaml:1 warn chart-all-disks values.cephClusterSpec.storage";
    assert_eq!(alone(r#""storage":{}"#), expect(0, &[emptied]));
}
