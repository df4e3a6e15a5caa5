//! The upstream operators, by the Deployments that their own charts and manifests make.

use crate::{
    ceph::DEPLOYMENT,
    object::{Keep, Stored, WatchSpec},
    policy::Upstream,
};

const DEPLOYMENTS: WatchSpec =
    WatchSpec::all(&DEPLOYMENT).keeping(Keep::Bare(&[])).indexed_by(unless_stopped);

/// Scaling an operator to zero hands its kinds over, once its last pod has gone.
fn unless_stopped(deployment: &Stored) -> Vec<String> {
    let has_pods = deployment.value("status.replicas").as_u64().is_some_and(|pods| pods > 0);
    let is_active = has_pods || deployment.value("spec.replicas") != 0;
    Vec::from_iter(is_active.then(|| Upstream::ACTIVE.to_owned()))
}

/// Rook's manual has it scaled to zero for repairs, which hands nothing over.
static ROOK_OPERATORS: WatchSpec = DEPLOYMENTS
    .with_fields("metadata.name=rook-ceph-operator")
    .indexed_by(|_| vec![Upstream::ACTIVE.to_owned()]);
static FUSION_AGENTS: WatchSpec = DEPLOYMENTS.with_fields("metadata.name=managed-fusion-controller-manager");
static FLEET_MANAGERS: WatchSpec = DEPLOYMENTS.with_fields("metadata.name=kurator-fleet-manager");
static PGC_OPERATORS: WatchSpec = DEPLOYMENTS.with_fields("metadata.name=ceph-operator");
/// Their names follow the Helm release's.
static DATA_PROTECTION_MANAGERS: WatchSpec =
    DEPLOYMENTS.with_labels("app.kubernetes.io/name=kubeblocks,app.kubernetes.io/component=dataprotection");
static KUBEBLOCKS_MANAGERS: WatchSpec = DEPLOYMENTS.with_labels("app.kubernetes.io/name=kubeblocks");

/// Before 1.12 Rook has neither the CRD nor a controller for it.
pub static ROOK: Upstream = Upstream {
    family: "cosi",
    name: "Rook's operator",
    deployments: &ROOK_OPERATORS,
    acts_under_our_crd: false,
};

pub static FUSION_AGENT: Upstream = Upstream {
    family: "offering",
    name: "the Managed Fusion agent",
    deployments: &FUSION_AGENTS,
    acts_under_our_crd: true,
};

pub static KURATOR: Upstream = Upstream {
    family: "fleet",
    name: "Kurator's fleet manager",
    deployments: &FLEET_MANAGERS,
    acts_under_our_crd: true,
};

pub static KUBEBLOCKS: Upstream = Upstream {
    family: "provider",
    name: "KubeBlocks' data protection manager",
    deployments: &DATA_PROTECTION_MANAGERS,
    acts_under_our_crd: true,
};

/// The older API group, which not every release has, and which the main manager once reconciled.
pub static LEGACY_KUBEBLOCKS: Upstream = Upstream {
    family: "provider",
    name: "KubeBlocks",
    deployments: &KUBEBLOCKS_MANAGERS,
    acts_under_our_crd: false,
};

/// Other projects may give a Deployment so plain a name too.
pub static PGC: Upstream = Upstream {
    family: "monitors",
    name: "PGC's ceph-operator",
    deployments: &PGC_OPERATORS,
    acts_under_our_crd: false,
};
