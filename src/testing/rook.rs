//! Tables of specs and the findings that they get, through the whole policy.
//!
//! A row holds the inside of a YAML flow mapping, which is merged into a sound spec.

use serde_json::{Value, json};

use crate::{policy::DynPolicy, testing::Fixture};

pub struct Sample {
    pub policy: &'static dyn DynPolicy,
    pub sound: &'static str,
}

pub const BLOCK_POOL: Sample =
    Sample { policy: &crate::kinds::rook::block_pool::POLICY, sound: "replicated: {size: 3}" };
pub const CODED_POOL: Sample =
    Sample { sound: "erasureCoded: {dataChunks: 2, codingChunks: 1}", ..BLOCK_POOL };
pub const FILESYSTEM: Sample = Sample {
    policy: &crate::kinds::rook::filesystem::POLICY,
    sound: "metadataPool: {replicated: {size: 3}}, dataPools: [{replicated: {size: 3}}]",
};
pub const STORE: Sample = Sample {
    policy: &crate::kinds::rook::store::POLICY,
    sound: "gateway: {port: 80}, metadataPool: {replicated: {size: 3}}, dataPool: {replicated: {size: 3}}",
};
pub const CLUSTER: Sample = Sample {
    policy: &crate::kinds::rook::CLUSTER_POLICY,
    sound: "dataDirHostPath: /var/lib/rook, cephVersion: {image: 'ceph:v20.2.0'}, storage: {useAllNodes: true, deviceFilter: ^vd}",
};

fn fields(yaml: &str) -> Value {
    serde_saphyr::from_str(&format!("{{{yaml}}}")).unwrap()
}

/// An object named `namespace/name`.
pub fn object(key: &str, spec: &str) -> Value {
    let (namespace, name) = key.split_once('/').unwrap();
    json!({"metadata": {"namespace": namespace, "name": name}, "spec": fields(spec)})
}

pub fn nodes(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(|number| {
        let labels = json!({"kubernetes.io/hostname": format!("host{number}")});
        json!({"metadata": {"name": format!("node{number}"), "labels": labels}})
    })
}

impl Sample {
    /// It is named `rook/a`.
    pub fn with(&self, changes: &str) -> Value {
        let mut subject = object("rook/a", self.sound);
        json_patch::merge(&mut subject["spec"], &fields(changes));
        subject
    }

    #[track_caller]
    pub fn creates(&self, rows: &[(&str, &str)]) {
        self.creates_in(&Fixture::offline(), rows);
    }

    #[track_caller]
    pub fn creates_in(&self, fixture: &Fixture, rows: &[(&str, &str)]) {
        for (changes, expected) in rows {
            assert_eq!(fixture.create(self.policy, self.with(changes)), *expected, "{changes}");
        }
    }

    #[track_caller]
    pub fn updates(&self, rows: &[(&str, &str, &str)]) {
        for (old, new, expected) in rows {
            let found = Fixture::offline().update(self.policy, self.with(old), self.with(new));
            assert_eq!(found, *expected, "from {old} to {new}");
        }
    }

    #[track_caller]
    pub fn names(&self, changes: &str, rows: &[(&str, &str)]) {
        for (name, expected) in rows {
            let mut subject = self.with(changes);
            subject["metadata"]["name"] = json!(name);
            assert_eq!(Fixture::offline().create(self.policy, subject), *expected, "{name}");
        }
    }
}
