//! Whether a driver that should run can serve a bucket, and if not, what is missing.

use super::options::driver_namespace;
use crate::{
    kinds::pod::status,
    object::{Keep, Resource, Snapshot, Stored, WatchSpec},
    reconcile::Reason,
    text,
};

pub static PODS: WatchSpec = WatchSpec::all(&Resource::built_in("", "v1", "Pod", "pods"))
    .with_labels("app.kubernetes.io/name=ceph-cosi-driver")
    .in_namespace(driver_namespace)
    .keeping(Keep::Only(&["status"]));

const fn cosi(kind: &'static str, plural: &'static str) -> Resource {
    Resource::custom("objectstorage.k8s.io", "v1alpha1", kind, plural)
}

pub static COSI_CRDS: [WatchSpec; 5] = [
    WatchSpec::all(&cosi("Bucket", "buckets").cluster_scoped()).keeping(Keep::Nothing),
    WatchSpec::all(&cosi("BucketAccess", "bucketaccesses")).keeping(Keep::Nothing),
    WatchSpec::all(&cosi("BucketAccessClass", "bucketaccessclasses").cluster_scoped()).keeping(Keep::Nothing),
    WatchSpec::all(&cosi("BucketClaim", "bucketclaims")).keeping(Keep::Nothing),
    WatchSpec::all(&cosi("BucketClass", "bucketclasses").cluster_scoped()).keeping(Keep::Nothing),
];

/// The sidecar's pod runs without them, and serves nothing.
pub fn missing_crds(objects: &Snapshot) -> Option<Reason> {
    let missing =
        COSI_CRDS.iter().map(|source| source.resource).filter(|resource| !objects.is_installed(resource));
    let missing = text::list(missing);
    (!missing.is_empty()).then(|| {
        Reason::new(
            "CRDMissing",
            format!("waiting for COSI's CRDs {missing}, serving v1alpha1; install COSI v0.2"),
        )
    })
}

/// What ails the pods of the Deployment `name`, as far as they tell.
pub fn pod_trouble(name: &str, objects: &Snapshot) -> Option<String> {
    let pods = objects.all(&PODS).iter().filter(|pod| pod.meta.label("app") == Some(name));
    pods.filter(|pod| !pod.meta.is_deleting()).find_map(|pod| status::obstacle(pod))
}

/// A status that speaks of an earlier spec counts for nothing.
pub fn availability(deployment: &Stored, pod_trouble: Option<&str>) -> Result<(), Reason> {
    let holding = |kind| deployment.condition(kind).filter(|condition| condition.is_true());
    let is_current = deployment.value("status.observedGeneration") == deployment.meta.generation
        && deployment.value("status.updatedReplicas") == 1;
    if is_current && holding("Available").is_some() {
        return Ok(());
    }
    let refusal = holding("ReplicaFailure").map(|failure| text::mask(&failure.message));
    let message = match refusal.as_deref().or(pod_trouble) {
        Some(cause) => format!("the driver's pod is not available: {cause}"),
        None => "the driver's pod is not available yet".to_owned(),
    };
    Err(Reason::new("PodUnavailable", message))
}
