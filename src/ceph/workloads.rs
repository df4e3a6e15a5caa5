//! The kinds that run pods, and the claims that they mount.

use super::{DEPLOYMENT, HOSTNAME};
use crate::object::{Document, Keep, Key, Resource, Stored, WatchSpec};

pub static STATEFUL_SET: Resource = Resource::built_in("apps", "v1", "StatefulSet", "statefulsets");
pub static DAEMON_SET: Resource = Resource::built_in("apps", "v1", "DaemonSet", "daemonsets");
pub static CRON_JOB: Resource = Resource::built_in("batch", "v1", "CronJob", "cronjobs");
pub static JOB: Resource = Resource::built_in("batch", "v1", "Job", "jobs");
pub static POD: Resource = Resource::built_in("", "v1", "Pod", "pods");

pub static DEPLOYMENTS: WatchSpec = lasting(&DEPLOYMENT);
pub static STATEFUL_SETS: WatchSpec = lasting(&STATEFUL_SET);
pub static DAEMON_SETS: WatchSpec = lasting(&DAEMON_SET);
pub static CRON_JOBS: WatchSpec = lasting(&CRON_JOB);
/// Pods and Jobs come and go, and there are many.
pub static LASTING: [&WatchSpec; 4] = [&DEPLOYMENTS, &STATEFUL_SETS, &DAEMON_SETS, &CRON_JOBS];

/// The index key of a workload whose author has seen to where it runs.
pub const PLACED: &str = "placed";
/// Only so many of a StatefulSet's claims are indexed.
const MOST_REPLICAS: u64 = 200;

/// Indexed by the claims that they mount, as `namespace/name`.
const fn lasting(resource: &'static Resource) -> WatchSpec {
    WatchSpec::all(resource).keeping(Keep::Bare(&[])).indexed_by(keys).surveyed()
}

fn keys(workload: &Stored) -> Vec<String> {
    let (workload, meta) = (&workload.document(), &workload.meta);
    let replicas = workload.value("spec.replicas").as_u64().unwrap_or(1).min(MOST_REPLICAS);
    if replicas == 0 || workload.value("spec.suspend") == true {
        return Vec::new();
    }
    let templates = workload.texts("spec.volumeClaimTemplates[].metadata.name").into_iter().take(10);
    let made = templates
        .flat_map(|(_, name)| (0..replicas).map(move |number| format!("{name}-{}-{number}", meta.name)));
    let named = workload.texts(&format!("{}.volumes[].persistentVolumeClaim.claimName", pod_path(workload)));
    let claims = named.into_iter().map(|(_, name)| name).chain(made);
    let mut keys = Vec::from_iter(claims.map(|name| Key::new(&meta.namespace, name).to_string()));
    keys.extend((!keys.is_empty() && is_placed(workload)).then(|| PLACED.to_owned()));
    keys
}

/// Where the spec of its pods is.
pub fn pod_path(workload: &Document<'_>) -> &'static str {
    match ["jobTemplate", "template"].map(|field| workload.raw_at(&["spec", field]).is_some()) {
        [true, _] => "spec.jobTemplate.spec.template.spec",
        [_, true] => "spec.template.spec",
        _ => "spec",
    }
}

/// Whether its pods may well all run on one Node. Even a preference is taken as a sign that somebody knew.
pub fn is_placed(workload: &Document<'_>) -> bool {
    let value = |field| workload.value(&format!("{}.{field}", pod_path(workload)));
    let is_set = |field| value(field).as_object().is_some_and(|it| !it.is_empty());
    let selects = value("nodeSelector")
        .as_object()
        .is_some_and(|it| it.keys().any(|key| key == HOSTNAME || !key.starts_with("kubernetes.io/")));
    selects
        || value("nodeName").is_string()
        || is_set("affinity.podAffinity")
        || is_set("affinity.nodeAffinity")
}
