//! Other projects' CRDs: the real ones where a folder of them is given, else stand-ins that take anything.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Api, CRD, Type, eventually, read_objects};

/// The folder of other projects' CRDs and examples, where one is given.
pub fn upstream() -> Option<PathBuf> {
    std::env::var_os("STOWGATE_UPSTREAM").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// For the tests named `upstreams_*`, which are ignored unless asked for.
pub fn required_upstream() -> PathBuf {
    upstream().expect("set STOWGATE_UPSTREAM; see docs/testing.md")
}

/// The folder that holds the real `crds` and `crds-latest`, where one is given.
pub fn real_crds() -> Option<PathBuf> {
    let folder = std::env::var_os("STOWGATE_UPSTREAM_CRDS").filter(|folder| !folder.is_empty());
    folder.map(PathBuf::from).or_else(upstream)
}

#[derive(Clone, Copy)]
pub struct Foreign {
    kind: Type<'static>,
    scope: &'static str,
    /// `None` for a CRD that upstream's folder does not have.
    folder: Option<&'static str>,
}

impl Type<'static> {
    pub const fn namespaced(self) -> Foreign {
        Foreign { kind: self, scope: "Namespaced", folder: Some("crds") }
    }

    pub const fn cluster_scoped(self) -> Foreign {
        Foreign { scope: "Cluster", ..self.namespaced() }
    }

    pub fn crd_name(self) -> String {
        format!("{}.{}", self.plural(), self.0.split_once('/').unwrap().0)
    }
}

impl Foreign {
    /// The version of upstream's latest release, where that differs.
    pub const fn latest(self) -> Self {
        Self { folder: Some("crds-latest"), ..self }
    }

    pub const fn stand_in(self) -> Self {
        Self { folder: None, ..self }
    }

    pub fn manifest(self) -> Value {
        let name = self.kind.crd_name();
        if let Some((upstream, folder)) = real_crds().zip(self.folder) {
            return installable(read_objects(upstream.join(folder).join(format!("{name}.yaml"))).remove(0));
        }
        let (group, version) = self.kind.0.split_once('/').unwrap();
        let schema =
            json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let version = json!({"name": version, "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}});
        let names = json!({"kind": self.kind.1, "plural": self.kind.plural()});
        let spec = json!({"group": group, "scope": self.scope, "names": names, "versions": [version]});
        installable(CRD.object(&name, json!({"spec": spec})))
    }
}

/// A group under `k8s.io` needs an approval, which COSI adds only in its kustomization.
pub fn installable(mut crd: Value) -> Value {
    let annotations = json!({"api-approved.kubernetes.io": "unapproved, for a test"});
    let metadata = json!({"creationTimestamp": null, "annotations": annotations});
    json_patch::merge(&mut crd, &json!({"status": null, "metadata": metadata}));
    crd
}

impl Api {
    /// Applies the CRDs, over any that are there, and waits until they are served.
    pub fn install(&self, crds: &[Foreign]) {
        for crd in crds {
            self.apply(&crd.manifest()).admitted();
        }
        for crd in crds {
            eventually("a CRD to be served", || {
                let status = self.get(CRD, &crd.kind.crd_name())["status"].take();
                status["conditions"]
                    .as_array()?
                    .iter()
                    .find(|c| c["type"] == "Established" && c["status"] == "True")?;
                (self.request("GET", &crd.kind.path(""), "application/json", &Value::Null).code == 200)
                    .then_some(())
            });
        }
    }

    /// Stowgate's own CRDs for these families.
    pub fn install_ours(&self, families: &[&str]) {
        self.stowgate(&[&["crds", "--install"], families].concat()).success();
    }
}
