//! Tables of objects and the findings that they get. A row is the inside of a YAML flow mapping,
//! which is merged into a sound object.

use serde_json::Value;

use crate::{
    ceph::{BLOCK_POOLS, CLASSES, CLUSTERS, FILESYSTEMS, STORES},
    kinds::volumes::class,
    policy::DynPolicy,
    testing::Fixture,
};

pub struct Sample {
    pub policy: &'static dyn DynPolicy,
    pub sound: &'static str,
}

macro_rules! class {
    ($name:literal, $sort:literal, $parameters:literal) => {
        Sample {
            policy: &class::POLICY,
            sound: concat!(
                "metadata: {name: ", $name, "}, provisioner: rook.", $sort, ".csi.ceph.com, parameters: {clusterID: rook, ", $parameters,
                ", csi.storage.k8s.io/provisioner-secret-name: rook-csi-", $sort, "-provisioner",
                ", csi.storage.k8s.io/node-stage-secret-name: rook-csi-", $sort, "-node",
                ", csi.storage.k8s.io/provisioner-secret-namespace: rook, csi.storage.k8s.io/node-stage-secret-namespace: rook}"
            ),
        }
    };
}

pub const BLOCK: Sample = class!("block", "rbd", "pool: copies");
pub const FILES: Sample = class!("files", "cephfs", "fsName: files");
pub const BUCKETS: Sample = Sample {
    policy: &class::POLICY,
    sound: "metadata: {name: buckets}, provisioner: rook.ceph.rook.io/bucket, parameters: {objectStoreName: s3, objectStoreNamespace: rook}",
};
pub const SNAPSHOT_CLASS: Sample = Sample {
    policy: &class::SNAPSHOT_POLICY,
    sound: "driver: rook.rbd.csi.ceph.com, parameters: {clusterID: rook}",
};

pub fn yaml(fields: &str) -> Value {
    serde_saphyr::from_str(&format!("{{{fields}}}")).unwrap()
}

/// A cluster in the namespace `rook`, with the pools `copies` and `coded`, the filesystem `files` and the store `s3`.
pub fn rook() -> Fixture {
    let object = |name, spec| yaml(&format!("metadata: {{namespace: rook, name: {name}}}, spec: {{{spec}}}"));
    Fixture::cluster()
        .with(&CLUSTERS, [object("main", "")])
        .with(
            &BLOCK_POOLS,
            [object("copies", "replicated: {size: 3}"), object("coded", "erasureCoded: {dataChunks: 2}")],
        )
        .with(&FILESYSTEMS, [object("files", "dataPools: [{name: bulk}]")])
        .with(&STORES, [object("s3", "")])
}

pub fn with_classes() -> Fixture {
    let other = yaml("metadata: {name: nfs}, provisioner: nfs.csi.k8s.io");
    rook().with(&CLASSES, [BLOCK.with(""), FILES.with(""), BUCKETS.with(""), other])
}

impl Sample {
    pub fn with(&self, changes: &str) -> Value {
        let mut object = yaml(self.sound);
        json_patch::merge(&mut object, &yaml(changes));
        object
    }

    #[track_caller]
    pub fn creates(&self, fixture: &Fixture, rows: &[(&str, &str)]) {
        for (changes, expected) in rows {
            assert_eq!(fixture.create(self.policy, self.with(changes)), *expected, "{changes}");
        }
    }
}
