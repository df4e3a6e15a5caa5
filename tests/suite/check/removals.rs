//! A removal is what leaves the deployed set, and a change answers only for what it adds.

use std::os::unix::fs::symlink;

use super::*;

const FLUX: &str =
    "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: storage}\n";
const OTHER_PATCH: &str = "resources: [https://example.com/base]\npatches:\n  - patch: '{apiVersion: ceph.rook.io/v1, \
    kind: CephBlockPool, metadata: {name: other}, spec: {deviceClass: a}}'";

/// Flux deploys `apps`, which lists a second Kustomization, which deploys the pool. Then these files change.
fn after(changes: &[(&str, &str)], prune: bool) -> Vec<String> {
    let files = [
        ("root.yaml", format!("{}spec: {{path: ./apps}}", FLUX.replace("storage", "apps"))),
        ("apps/kustomization.yaml", "resources: [storage.yaml]".into()),
        ("apps/storage.yaml", format!("{FLUX}spec: {{path: ./storage, prune: {prune}}}")),
        ("storage/kustomization.yaml", "resources: [pools]".into()),
        ("storage/pools/kustomization.yaml", "resources: [pool.yaml]".into()),
        ("storage/pools/pool.yaml", coded_pool("data", 2)),
        ("other/kustomization.yaml", OTHER_PATCH.into()),
    ];
    let folder = Folder::with(&[]);
    for side in ["old", "new"] {
        files.iter().for_each(|(name, text)| folder.write(&format!("{side}/{name}"), text));
    }
    changes.iter().for_each(|(name, text)| folder.write(&format!("new/{name}"), text));
    Vec::from_iter(findings_in(&folder.check(&["new", "--old", "old", "-o", "json"])).iter().map(brief))
}

#[test]
fn a_pool_is_removed_wherever_its_way_to_the_cluster_is_cut() {
    let removed = after(&[("storage/pools/pool.yaml", "")], true);
    assert!(removed.len() == 1 && removed[0].starts_with("warn rook-deletion"), "{removed:?}");
    for folder in ["storage/pools", "storage", "apps"] {
        assert_eq!(
            after(&[(&format!("{folder}/kustomization.yaml"), "resources: []")], true),
            removed,
            "{folder}"
        );
    }
}

#[test]
fn what_stays_or_may_stay_is_not_removed() {
    assert_eq!(after(&[], true), [""; 0]);
    assert_eq!(after(&[("storage/pools/pool.yaml", "")], false), [""; 0]);
    assert_eq!(
        after(&[("storage/kustomization.yaml", "resources: [https://example.com/pools]")], true),
        [""; 0]
    );
    let own_deployer = format!("{FLUX}spec: {{path: ./storage/pools}}");
    assert_eq!(
        after(&[("storage/kustomization.yaml", "resources: []"), ("own.yaml", &own_deployer)], true),
        [""; 0]
    );
}

#[test]
fn git_shows_an_edit_behind_a_link_and_no_removal_in_a_sparse_checkout() {
    let folder = Folder::with(&[
        ("shared/pool.yaml", &coded_pool("data", 2)),
        ("site/kustomization.yaml", "resources: [linked/pool.yaml]"),
        ("far/pool.yaml", &coded_pool("far", 2)),
    ]);
    symlink("../shared", folder.0.path().join("site/linked")).unwrap();
    symlink("shared/pool.yaml", folder.0.path().join("a.yaml")).unwrap();
    for command in ["init -q", "add .", "commit -qm a", "sparse-checkout set shared site"] {
        let mut git = std::process::Command::new("git");
        git.current_dir(&folder.0).args(["-c", "user.name=a", "-c", "user.email=a@example.com"]);
        run(git.args(command.split(' ')), "").success();
    }
    assert_eq!(folder.findings(&[".", "--since", "HEAD"]), expect(0, &[]));
    folder.write("shared/pool.yaml", coded_pool("data", 4));
    let edited = "shared/pool.yaml:5 deny pool-chunks-immutable spec.erasureCoded.dataChunks";
    assert_eq!(folder.findings(&[".", "--since", "HEAD"]), expect(1, &[edited]));
}

#[test]
fn a_warning_that_the_old_version_has_is_only_counted() {
    let pool = |name: &str| format!("---\n{}  unheardOf: 1\n", coded_pool(name, 2));
    let folder = Folder::with(&[("old/a.yaml", &pool("a")), ("new/a.yaml", &(pool("a") + &pool("b")))]);
    let arguments = ["new", "--old", "old"];
    assert_eq!(folder.findings(&arguments), expect(0, &["new/a.yaml:14 warn field-unknown spec.unheardOf"]));
    assert!(folder.check(&arguments).stderr.contains("1 warning that the old version has too"));
    assert_eq!(folder.findings(&["new", "--old", "old", "--all"]).1.len(), 2);
}

#[test]
fn a_release_goes_with_one_word_and_only_if_it_was_deployed_and_is_gone() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a, namespace: rook-ceph}\n\
        spec: {chart: {spec: {chart: rook-ceph-cluster, version: v1.20.6}}}";
    let verdict = |beside: &str, new: &str| {
        let folder = Folder::with(&[("old/a.yaml", release), ("new/a.yaml", new), (beside, "resources: []")]);
        Vec::from_iter(findings_in(&folder.check(&["new", "--old", "old", "-o", "json"])).iter().map(brief))
    };
    assert_eq!(
        verdict("old/b.yaml", ""),
        ["deny chart-uninstall metadata.name", "warn rook-deletion-in-use metadata.name"]
    );
    assert_eq!(verdict("old/kustomization.yaml", ""), [""; 0]);
    assert_eq!(verdict("old/b.yaml", &release.replace("chart: rook-", "chart: ook-")), [""; 0]);
}
