//! `--since`, excludes, `.stowgate.yaml` and `--crds`.

use serde_json::json;

use super::*;

const TOO_FEW: &str = "deny pool-chunks spec.erasureCoded.dataChunks";
const CHANGED: &str = "deny pool-chunks-immutable spec.erasureCoded.dataChunks";
const REMOVED: &str = "rook-deletion-in-use metadata.name";

impl Folder {
    fn git(&self, arguments: &str) {
        let mut git = tool("git");
        git.current_dir(&self.0).env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        run(git.args(arguments.split(' ')), "").success();
    }

    fn commit(&self) {
        ["init -b main", "add -A", "commit -m change"].iter().for_each(|step| self.git(step));
    }
}

#[test]
fn since_follows_a_renamed_file_and_reports_a_renamed_pool() {
    let folder = Folder::with(&[("east/a.yaml", &coded_pool("a", 2)), ("west/a.yaml", &coded_pool("a", 4))]);
    folder.commit();
    let since = |more: &[&str]| folder.findings(&[&[".", "--since", "HEAD"], more].concat());
    assert_eq!(since(&["east", "east/a.yaml", "--protect-data"]), expect(0, &[]));

    folder.git("mv east north");
    folder.write("north/a.yaml", coded_pool("a", 4));
    assert_eq!(since(&[]), expect(1, &[&format!("north/a.yaml:5 {CHANGED}")]));

    folder.commit();
    folder.write("west/a.yaml", coded_pool("b", 4));
    assert_eq!(since(&[]), expect(0, &[&format!("west/a.yaml:3 warn {REMOVED}")]));
    assert_eq!(since(&["--protect-data"]), expect(1, &[&format!("west/a.yaml:3 deny {REMOVED}")]));
    let unknown = folder.check(&[".", "--since", "nowhere"]);
    assert!(unknown.code == Some(2) && unknown.stderr.contains("nowhere"), "{unknown:?}");
}

#[test]
fn a_branch_that_is_behind_has_removed_nothing() {
    let folder = Folder::with(&[("a.yaml", &coded_pool("a", 2))]);
    folder.commit();
    folder.git("branch feature");
    folder.write("b.yaml", coded_pool("b", 2));
    folder.commit();
    folder.git("switch feature");
    assert_eq!(folder.findings(&[".", "--since", "main", "--protect-data"]), expect(0, &[]));
}

#[test]
fn an_edit_that_the_api_server_would_refuse_is_reported() {
    let class = |pool| rbd_class("block", "rook-ceph", pool).to_string();
    let folder = Folder::with(&[("class.json", &class("a"))]);
    folder.commit();
    folder.write("class.json", class("b"));
    let (code, findings) = folder.findings(&[".", "--since", "HEAD"]);
    assert_eq!((code, findings), expect(0, &["class.json:1 warn field-fixed parameters"]));
}

#[test]
fn what_is_ignored_or_excluded_is_left_out_unless_it_is_named() {
    let bad = coded_pool("a", 1);
    let folder = Folder::with(&[(".gitignore", "out/"), ("out/a.yaml", &bad), ("site/old/a.yaml", &bad)]);
    let found_in = |file| expect(1, &[&format!("{file}/a.yaml:5 {TOO_FEW}")]);
    assert_eq!(folder.findings(&["."]), found_in("site/old"));
    assert_eq!(folder.findings(&["out"]), found_in("out"));
    assert_eq!(folder.findings(&[".", "--exclude", "old"]), expect(0, &[]));
    assert_eq!(folder.check(&[".", "--exclude", "old", "--fail-on-empty"]).code, Some(1));

    let (elsewhere, site) = (Folder::with(&[]), folder.0.path().join("site"));
    for pattern in ["old", site.join("old").to_str().unwrap()] {
        assert_eq!(elsewhere.findings(&[site.to_str().unwrap(), "--exclude", pattern]), expect(0, &[]));
    }
}

#[test]
fn a_repository_sets_its_own_levels_and_flags_beat_them() {
    let folder = Folder::with(&[("a.yaml", &coded_pool("a", 1)), ("old/b.yaml", &coded_pool("b", 1))]);
    folder.write(".stowgate.yaml", "rules: {pool-chunks: warn}\nexclude: [old]\nprotectData:\n");
    let warned = format!("a.yaml:5 {}", TOO_FEW.replace("deny", "warn"));
    assert_eq!(folder.findings(&["."]), expect(0, &[&warned]));
    assert_eq!(folder.check(&[".", "--rule", "pool-chunks=deny"]).code, Some(1));
    assert_eq!(Folder::with(&[]).check(&[folder.0.path().join("a.yaml").to_str().unwrap()]).code, Some(0));

    for (config, named) in
        [("rules: {pool-chunk: warn}", "pool-chunk"), ("exclude: old", "exclude"), ("rule: {}", "rule")]
    {
        folder.write(".stowgate.yaml", config);
        let refused = folder.check(&["."]);
        assert!(refused.code == Some(2) && refused.stderr.contains(named), "{refused:?}");
    }
}

#[test]
fn given_crds_add_their_fields_types_and_ranges() {
    let size = json!({"type": "integer", "maximum": 5});
    let spec = json!({"type": "object", "properties": {"replicated": {"type": "object", "properties": {"size": size}}}});
    let mut crd = POOL.namespaced().stand_in().manifest();
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] =
        json!({"type": "object", "properties": {"spec": spec}});
    let folder = Folder::with(&[("crd.json", &crd.to_string())]);
    for (spec, finding) in [
        (json!({"replicated": {"size": 6}}), "deny field-value spec.replicated.size"),
        (json!({"replicated": {"size": "3"}}), "deny field-type spec.replicated.size"),
        (json!({"replicated": {"size": 3}, "other": 1}), "deny field-unknown spec.other"),
    ] {
        folder.write("a.json", POOL.object("a/a", json!({"spec": spec})).to_string());
        assert_eq!(
            folder.findings(&["a.json", "--crds", "crd.json"]),
            expect(1, &[&format!("a.json:1 {finding}")])
        );
        // Types are known without the CRD.
        assert_eq!(folder.check(&["a.json"]).code, Some(finding.contains("field-type").into()));
    }
}
