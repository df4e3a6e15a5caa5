//! `check`, `audit` and the webhook say the same of every example and case.

use std::{collections::BTreeSet, path::PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::*;

/// Each as `severity rule field`.
type Findings = BTreeSet<String>;

/// In a cluster, these are the API server's or kubectl's to find.
const OF_THE_SCHEMA: [&str; 3] = ["field-required", "field-unknown", "field-repeated"];
/// The webhook reads none of what these rest on.
const OF_AN_AUDIT: [&str; 2] = ["rook-object-missing", "store-account"];
const NOT_FOR_THE_WEBHOOK: [&str; 5] = [
    "CephNVMeOFGateway",
    "CephObjectStoreAccount",
    "VolumeAttributesClass",
    "VolumeGroupSnapshotClass",
    "VolumeSnapshotContent",
];
/// Offline, these only warn.
const OF_THE_CLUSTER: &str = "(depends on the cluster)";

struct Sample {
    source: String,
    object: Value,
    old: Option<Value>,
    /// A finding that all three must have.
    fault: Option<&'static str>,
}

fn faulty() -> Vec<Sample> {
    let driver = |spec| DRIVER.object("stowgate-system/driver", json!({"spec": spec}));
    let greedy = json!({"requests": {"cpu": 2}, "limits": {"cpu": 1}});
    let objects = [
        (offering("a/a", "no-port", &ticket(1)), Some("deny endpoint-format spec.config.providerEndpoint")),
        (
            offering("a/a", "localhost:1", &ticket(1)),
            Some("warn endpoint-loopback spec.config.providerEndpoint"),
        ),
        (offering("a/a", "a.example.com:1", "cut"), Some("deny ticket-format spec.config.onboardingTicket")),
        (offering("a/a", "a.example.com:1", &ticket(-1)), None),
        (
            driver(json!({"resources": {"claims": [{"name": "a"}]}})),
            Some("deny resources-claims spec.resources.claims"),
        ),
        (driver(json!({"image": "UPPER CASE", "resources": greedy, "deploymentStrategy": "always"})), None),
        (DRIVER.object("elsewhere/driver", json!({})), None),
    ];
    objects
        .into_iter()
        .map(|(object, fault)| Sample { source: object.to_string(), object, old: None, fault })
        .collect()
}

fn files_under(folder: PathBuf) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { files_under(path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "yaml")).collect()
}

/// `X.before.yaml` is the old version of `X.yaml`.
fn samples() -> Vec<Sample> {
    let theirs = upstream()
        .into_iter()
        .flat_map(|upstream| ["examples", "../cases/rook"].map(|part| upstream.join(part)));
    let files: BTreeSet<_> =
        theirs.chain([in_repository("manifests/examples")]).flat_map(files_under).collect();
    let mut samples = faulty();
    for file in files {
        let before = Some(file.with_extension("before.yaml")).filter(|before| before.exists());
        let before = before.map(read_objects).unwrap_or_default();
        for object in read_objects(&file).into_iter().filter(|object| object["kind"].is_string()) {
            let old = before
                .iter()
                .find(|old| old["kind"] == object["kind"] && key_of(old) == key_of(&object))
                .cloned();
            samples.push(Sample {
                source: format!("{} {}", file.display(), key_of(&object)),
                object,
                old,
                fault: None,
            });
        }
    }
    samples
}

/// Asks as an administrator, whom no rule of authorisation stops.
fn ask(server: &Server, path: &str, object: &Value, old: Option<&Value>) -> (Value, Findings) {
    let review = review(object, old)
        .replace(r#""username":"test""#, r#""username":"test","groups":["system:masters"]"#);
    let (_, response) = server.post(path, review);
    let mut warnings: Vec<String> = serde_json::from_value(response["warnings"].clone()).unwrap_or_default();
    // What the ratchet excuses in an update that changes nothing is what an audit denies.
    let excused =
        warnings.extract_if(.., |warning| old == Some(object) && warning.contains("(already stored)"));
    let excused = Reply { code: 200, body: Value::Null, warnings: excused.collect() }.findings();
    let findings = Reply { code: 200, body: response["status"].clone(), warnings }.findings();

    let mut patched = object.clone();
    if let Some(patch) = response["patch"].as_str() {
        let patch: json_patch::Patch =
            serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
        json_patch::patch(&mut patched, &patch).unwrap();
    }
    (patched, excused.iter().map(|finding| finding.replacen("warn", "deny", 1)).chain(findings).collect())
}

/// The object as it would be stored, and all that the webhook says on the way.
fn admit(server: &Server, object: &Value, old: Option<&Value>) -> (Value, Findings) {
    let old = old.map(|old| ask(server, "/mutate", old, None).0);
    let (defaulted, advice) = ask(server, "/mutate", object, old.as_ref());
    let (_, findings) = ask(server, "/validate", &defaulted, old.as_ref());
    (defaulted, &advice | &findings)
}

/// `None` for a kind that is not served. With `--old`, nothing is left unknown of the past.
fn check(sample: &Sample) -> Option<Findings> {
    let old = sample.old.as_ref().map(Value::to_string).unwrap_or_default();
    let folder = Folder::with(&[("new", &sample.object.to_string()), ("old", &old)]);
    let finished = folder.check(&["new", "--old", "old", "--all", "-o", "json"]);
    assert_ne!(finished.code, Some(2), "{}: {}", sample.source, finished.stderr);
    let findings =
        findings_in(&finished).into_iter().filter(|finding| !OF_THE_SCHEMA.contains(&text(&finding["rule"])));
    let in_a_cluster = |finding: Value| match text(&finding["message"]).ends_with(OF_THE_CLUSTER) {
        true => brief(&finding).replacen("warn", "deny", 1),
        false => brief(&finding),
    };
    (report_in(&finished)["summary"]["checked"] == 1).then(|| findings.map(in_a_cluster).collect())
}

/// Under a name of its own. `None` where the CRD's schema refuses it, so that no audit can meet it.
fn store(cluster: &Cluster, mut object: Value, number: usize) -> Option<Value> {
    let [api_version, kind] = ["apiVersion", "kind"].map(|field| &*text(&object[field]).to_owned().leak());
    let kind = Type(api_version, kind);
    if cluster.get(CRD, &kind.crd_name()).is_null() {
        cluster.install(&[kind.namespaced()]);
    }
    let field =
        if cluster.get(CRD, &kind.crd_name())["spec"]["scope"] == "Cluster" { "name" } else { "namespace" };
    cluster.namespace(&format!("sample-{number}"));
    json_patch::merge(&mut object, &json!({"metadata": {"namespace": null, "resourceVersion": null}}));
    object["metadata"][field] = format!("sample-{number}").into();
    Some(cluster.create(&object)).filter(|reply| !matches!(reply.code, 403 | 422)).map(Reply::admitted)
}

#[test]
fn check_audit_and_the_webhook_agree() {
    let (alone, cluster) = (Server::without_cluster(&[ALLOW_TICKETS]), Cluster::start());
    cluster.install_ours(&[]);
    let mut stored = Vec::new();
    for (number, sample) in samples().into_iter().enumerate() {
        if NOT_FOR_THE_WEBHOOK.contains(&text(&sample.object["kind"])) {
            continue;
        }
        let Some(checked) = check(&sample) else { continue };
        let (defaulted, answered) = admit(&alone, &sample.object, sample.old.as_ref());
        assert_eq!(checked, answered, "{}", sample.source);
        assert!(sample.fault.is_none_or(|fault| checked.contains(fault)), "{}: {checked:?}", sample.source);
        stored.extend(store(&cluster, defaulted, number).map(|object| (sample, object)));
    }
    assert_eq!(stored.iter().filter(|(sample, _)| sample.fault.is_some()).count(), 4);

    let finished = cluster.stowgate(&["audit", "-A", "-o", "json", "--reconcile", "none"]);
    assert_eq!(report_in(&finished)["summary"]["checked"], stored.len());
    let (audited, connected) = (findings_in(&finished), cluster.replica(&["--reconcile", "none"]));
    for (sample, object) in &stored {
        let is_its = |finding: &&Value| {
            ["namespace", "name"].iter().all(|part| finding[part] == object["metadata"][part])
                && !OF_AN_AUDIT.contains(&text(&finding["rule"]))
        };
        let audited: Findings = audited.iter().filter(is_its).map(brief).collect();
        assert!(sample.fault.is_none_or(|fault| audited.contains(fault)), "{}: {audited:?}", sample.source);
        let answered = || {
            let (defaulted, _) = ask(&connected, "/mutate", object, Some(object));
            (&sample.source, ask(&connected, "/validate", &defaulted, Some(&defaulted)).1)
        };
        eventually_eq(answered, (&sample.source, audited));
    }
}
