//! `check` on files that nobody has vetted.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::*;

const PASSWORD: &str = "hunter2";

fn flux(name: &str, spec: Value) -> String {
    Type("kustomize.toolkit.fluxcd.io/v1", "Kustomization").object(name, json!({"spec": spec})).to_string()
}

#[track_caller]
fn assert_untold(folder: &Folder, arguments: &[&str]) {
    for format in ["text", "json", "sarif", "junit", "github"] {
        let Finished { stdout, stderr, .. } = folder.check(&[arguments, &["-o", format]].concat());
        assert!(!(stdout.clone() + &stderr).contains(PASSWORD), "{stdout}{stderr}");
    }
}

#[test]
fn no_report_shows_a_secrets_value_or_the_value_of_a_misspelt_option() {
    let cluster = |spec: Value| {
        let mut cluster = json!({"cephVersion": {"image": "${IMAGE}"}, "dataDirHostPath": "/var/lib/rook"});
        json_patch::merge(&mut cluster, &spec);
        serde_saphyr::to_string(&ROOK_CLUSTER.object("rook-ceph/a", json!({"spec": cluster}))).unwrap()
    };
    let secret = SECRET.object("vars", json!({"stringData": {"IMAGE": format!("{PASSWORD} {PASSWORD}")}}));
    let config = format!("[global]\nrgw_keystone_admin_pasword = {PASSWORD}\n");
    let config = CONFIG_MAP.object("rook-ceph/rook-config-override", json!({"data": {"config": config}}));
    let deployer =
        json!({"path": "./storage", "postBuild": {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}});
    let folder = Folder::with(&[
        ("flux.yaml", &flux("a", deployer)),
        ("secret.yaml", &secret.to_string()),
        ("storage/config.yaml", &serde_saphyr::to_string(&config).unwrap()),
        (
            "storage/cluster.yaml",
            &cluster(json!({"cephConfig": {"global": {"rgw_keystone_admin_pasword": PASSWORD}}})),
        ),
    ]);
    let (_, findings) = folder.findings(&["."]);
    assert_eq!(findings.iter().filter(|it| it.contains("ceph-option-misspelt")).count(), 2, "{findings:?}");
    assert_untold(&folder, &["."]);
}

#[test]
fn a_link_is_followed_only_within_the_named_paths() {
    let folder = Folder::with(&[
        ("private/pool.yaml", &coded_pool(PASSWORD, 1)),
        ("repository/.store/pool", &coded_pool("inside", 1)),
    ]);
    let link =
        |target: &str, name: &str| symlink(target, folder.0.path().join("repository").join(name)).unwrap();
    link("../private/pool.yaml", "file.yaml");
    link("../private", "folder");
    link(".store/pool", "inside.yaml");
    link(".", "round");
    let inside = "repository/.store/pool:5 deny pool-chunks spec.erasureCoded.dataChunks";
    assert_eq!(folder.findings(&["repository"]), expect(1, &[inside]));
    assert_untold(&folder, &["repository"]);
    assert_eq!(folder.check(&["repository"]).stderr.matches("is not followed").count(), 2);
    assert_eq!(folder.findings(&["repository", "private"]).1.len(), 2);
}

#[test]
fn what_would_expand_without_end_is_refused() {
    let pool = coded_pool("a", 2);
    let component = |entries: &str| format!("kind: Component\ncomponents: [{entries}]");
    let doubling = (0..40)
        .map(|at| (format!("c{at}/kustomization.yaml"), component(&format!("../c{0}, ../c{0}", at + 1))));
    let many_pools =
        String::from_iter((0..800).map(|at| format!("---\n{}", coded_pool(&format!("p{at}"), 2))));
    let deployers = String::from_iter(
        (0..800).map(|at| format!("---\n{}\n", flux(&format!("k{at}"), json!({"path": "./a"})))),
    );
    let long = json!({"path": "./a", "postBuild": {"substitute": {"V": "a".repeat(500_000)}}});
    let own = |files: &[(&str, &str)]| {
        Vec::from_iter(files.iter().map(|(name, text)| (name.to_string(), text.to_string())))
    };
    let cycle = [
        ("a/kustomization.yaml", "resources: [../b, pool.yaml]"),
        ("b/kustomization.yaml", "resources: [../a]"),
    ];
    for (files, cause) in [
        (own(&cycle), "includes itself through"),
        (own(&[("a/kustomization.yaml", &component("., ."))]), "includes itself,"),
        (doubling.collect(), "expand to too much"),
        (own(&[("flux.yaml", &deployers), ("a/pools.yaml", &many_pools)]), "expand to too much"),
        (
            own(&[
                ("flux.yaml", &flux("a", long)),
                ("a/b.yaml", &format!("{pool}  crushRoot: {}", "${V}".repeat(5000))),
            ]),
            "expand to too much",
        ),
    ] {
        let folder = Folder::with(&[("a/pool.yaml", &pool)]);
        files.iter().for_each(|(name, text)| folder.write(name, text));
        let refused = folder.check(&["."]);
        assert!(refused.code == Some(2) && refused.stderr.contains(cause), "{cause}: {refused:?}");
    }
}
