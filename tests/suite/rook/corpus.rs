//! Whole manifests: ours, and with `STOWGATE_UPSTREAM` Rook's examples and the cases beside them.

use std::{fs, path::Path};

use super::*;

#[test]
fn a_sound_manifest_is_admitted_and_a_faulty_one_denied() {
    let cluster = with_rooks_crds();
    let _server = cluster.serve(&[]);
    cluster.namespace("rook-ceph");
    assert_eq!(admit_all(&cluster, &in_repository("manifests/examples/rook-pool.yaml")), 1);

    let coded = json!({"erasureCoded": {"dataChunks": 2, "codingChunks": 1}});
    let spec = json!({"metadataPool": coded, "dataPools": [copies(3)], "metadataServer": {"activeCount": 1}});
    assert_eq!(
        own_findings(&cluster.dry_run(&FILESYSTEM.object("default/files", json!({"spec": spec})))),
        ["deny pool-needs-replication spec.metadataPool.erasureCoded"]
    );
}

#[test]
#[ignore = "needs STOWGATE_UPSTREAM"]
fn upstreams_examples_are_admitted_and_each_case_gets_its_verdict() {
    let (upstream, cluster) = (required_upstream(), with_rooks_crds());
    let _server = cluster.serve(&[]);
    cluster.namespace("rook-ceph");
    let examples = yaml_files(upstream.join("examples/rook"));
    assert_eq!(examples.iter().map(|file| admit_all(&cluster, file)).sum::<usize>(), 58);
    let cases = yaml_files(upstream.join("../cases/rook"));
    for case in cases.iter().filter(|file| !file.to_string_lossy().ends_with(".before.yaml")) {
        assert_verdict(&cluster, case);
    }
}

/// Returns how many guarded objects the file holds.
fn admit_all(cluster: &Cluster, file: &Path) -> usize {
    let mut objects = read_objects(file);
    objects.retain(|object| GUARDED.iter().any(|kind| object["kind"] == kind.1));
    for object in &mut objects {
        object["metadata"]["namespace"] = json!("rook-ceph");
        let reply = cluster.dry_run(object);
        assert_eq!(reply.code, 201, "{file:?}: {}", reply.body["message"]);
    }
    objects.len()
}

/// A case states its verdict and its field in comments. It is an update if it has a `.before.yaml`.
fn assert_verdict(cluster: &Cluster, case: &Path) {
    let text = fs::read_to_string(case).unwrap();
    let stated = |key| text.lines().find_map(|line| line.strip_prefix(key)).unwrap();
    let (object, before) = (parse_objects(&text).remove(0), case.with_extension("before.yaml"));
    let reply = if before.exists() {
        cluster.apply(&read_objects(before)[0]).admitted();
        let reply = cluster.apply(&object);
        cluster.delete(Type::of(&object), &key_of(&object)).admitted();
        reply
    } else {
        cluster.dry_run(&object)
    };
    let findings = own_findings(&reply);
    let found: Vec<_> = findings.iter().map(|it| (&it[..4], it.rsplit(' ').next().unwrap())).collect();
    assert_eq!(found, [(stated("# expect: "), stated("# field: "))], "{case:?}: {findings:?}");
}
