//! Scenes are a few objects in YAML's flow style, in the namespace `rook` unless they say otherwise.

mod deletions;
mod edits;

use serde_json::{Value, json};

use crate::{
    cluster::CRD,
    kinds::{self, FAMILIES},
    object::WatchSpec,
    policy::{DynPolicy, NAMESPACE, Request},
    testing::Fixture,
};

/// A year before the fixtures' present, and an hour before it.
const OLD: &str = "2026-01-15T08:00:00Z";
const NEW: &str = "2027-01-15T07:00:00Z";

const CLUSTER: &str = "CephCluster c spec: {dataDirHostPath: /a, cephVersion: {image: 'ceph:v20.2.0'}, \
    storage: {nodes: [{name: host0}, {name: host1}], devices: [{name: sdb}]}}, status: {ceph: {fsid: f5}}";
const POOL: &str = "CephBlockPool a spec: {replicated: {size: 3}}";
const FILES: &str =
    "CephFilesystem f spec: {metadataPool: {replicated: {size: 3}}, dataPools: [{replicated: {size: 3}}]}";
const STORE: &str =
    "CephObjectStore s spec: {dataPool: {replicated: {size: 3}}, metadataPool: {replicated: {size: 3}}}";
const SHARED_STORE: &str = "CephObjectStore s spec: {preservePoolsOnDelete: true, sharedPools: {metadataPoolName: m, dataPoolName: a}}";
const BUCKETS: [&str; 2] = [
    "StorageClass b provisioner: rook.ceph.rook.io/bucket, parameters: {objectStoreName: s, objectStoreNamespace: rook}",
    "ObjectBucketClaim b metadata: {namespace: shop}, spec: {storageClassName: b}",
];

const USED: &str = "deny rook-deletion-in-use metadata.name";
const UNSEEN: &str = "warn rook-deletion-in-use metadata.name";
const TENANTS: &str = "deny rook-deletion-destroys-data metadata.name";

/// `Kind name fields`, with `changes` merged in.
fn object(written: &str, changes: &str) -> Value {
    let mut parts = written.splitn(3, ' ');
    let (kind, name) = (parts.next().unwrap(), parts.next().unwrap());
    let is_global =
        ["PersistentVolume", "StorageClass", "Node", "Namespace", "VolumeSnapshotContent"].contains(&kind);
    let metadata =
        json!({"name": name, "namespace": if is_global { "" } else { "rook" }, "creationTimestamp": NEW});
    let mut object = json!({"kind": kind, "metadata": metadata});
    for fields in [parts.next().unwrap_or_default(), changes] {
        json_patch::merge(&mut object, &serde_saphyr::from_str(&format!("{{{fields}}}")).unwrap());
    }
    object
}

fn aged(written: &str) -> Value {
    object(written, &format!("metadata: {{creationTimestamp: '{OLD}'}}"))
}

fn volume(sort: &str, attributes: &str) -> String {
    format!(
        "PersistentVolume v{} spec: {{csi: {{driver: r.{sort}.csi.ceph.com, volumeAttributes: {{{attributes}}}}}}}",
        attributes.len()
    )
}

fn image() -> String {
    volume("rbd", "clusterID: rook, pool: a")
}

fn snapshot(sort: &str, location: u8) -> String {
    format!(
        "VolumeSnapshotContent s spec: {{driver: r.{sort}.csi.ceph.com}}, status: {{snapshotHandle: 0001-0004-rook-{location:016x}-x}}"
    )
}

fn policies() -> impl Iterator<Item = &'static dyn DynPolicy> {
    FAMILIES.iter().flat_map(|family| family.policies).copied().chain(kinds::containers(FAMILIES))
}

fn policy_of(object: &Value) -> &'static dyn DynPolicy {
    let mut of_kind = policies().filter(|it| object["kind"] == it.resource().kind);
    of_kind.find(|it| !it.resource().group.contains("pgc")).unwrap()
}

/// A cluster that is known to hold `cluster` and `others`, and nothing else.
fn scene(cluster: Value, others: &[&str]) -> Fixture {
    scene_of([cluster].into_iter().chain(others.iter().map(|other| object(other, ""))).collect())
}

fn scene_of(objects: Vec<Value>) -> Fixture {
    let sources = WatchSpec::distinct(policies().flat_map(|policy| policy.all_sources()));
    let mut fixture = sources.into_iter().fold(Fixture::cluster(), |fixture, source| {
        let is_of =
            |it: &&Value| it["kind"] == source.resource.kind && !source.resource.group.contains("pgc");
        fixture.with(source, objects.iter().filter(is_of).cloned())
    });
    fixture.request = Some(Request::default());
    fixture
}

fn old(others: &[&str]) -> Fixture {
    scene(aged(CLUSTER), others)
}

fn new(others: &[&str]) -> Fixture {
    scene(object(CLUSTER, ""), others)
}

fn deleting(fixture: &Fixture, object: Value) -> String {
    fixture.delete(policy_of(&object), object)
}

/// Only the findings about data.
fn editing(fixture: &Fixture, stored: Value, changes: &str) -> String {
    let mut edited = stored.clone();
    json_patch::merge(&mut edited, &serde_saphyr::from_str(&format!("{{{changes}}}")).unwrap());
    let verdict = fixture.verdict(policy_of(&stored), edited, Some(stored));
    let guards = verdict.findings.iter().filter(|finding| finding.rule.guards.is_some());
    Vec::from_iter(guards.map(|it| format!("{} {} {}", it.severity.as_str(), it.rule.id, it.field)))
        .join("\n")
}
