//! The built-in objects that the monitors' plans watch.

use super::{api::MON, names};
use crate::{
    ceph::{
        CLAIM, SECRET,
        secrets::CONFIG_MAP,
        workloads::{JOB, POD},
    },
    object::{Keep, Resource, WatchSpec},
    reconcile::Anchor,
};

const OURS: &str = "stowgate.dev/owner-kind in (CephCluster,CephMonCluster,CephMon)";

const fn ours(resource: &'static Resource) -> WatchSpec {
    WatchSpec::all(resource).with_labels(OURS)
}

pub static SECRETS: WatchSpec = ours(&SECRET).keeping(Keep::Metadata).privileged();
pub static CONFIG_MAPS: WatchSpec = ours(&CONFIG_MAP);
pub static SERVICES: WatchSpec = ours(&Resource::built_in("", "v1", "Service", "services"));
pub static CLAIMS: WatchSpec = ours(&CLAIM).keeping(Keep::Only(&["spec.volumeName"]));
pub static PODS: WatchSpec = ours(&POD).keeping(Keep::Only(&["spec.containers", "status"]));
pub static JOBS: WatchSpec = ours(&JOB).keeping(Keep::Only(&["status.conditions"]));
pub static BUDGETS: WatchSpec =
    ours(&Resource::built_in("policy", "v1", "PodDisruptionBudget", "poddisruptionbudgets"));

pub static ANCHOR: Anchor = Anchor { owner: &MON, source: &CONFIG_MAPS, name: names::anchor };
