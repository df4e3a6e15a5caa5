//! Flux's part, which the tests and the demo play.

use serde_json::json;

use crate::harness::*;

pub const FLEET: Type = Type("fleet.kurator.dev/v1alpha1", "Fleet");
pub const RELEASE: Type = Type("helm.toolkit.fluxcd.io/v2", "HelmRelease");
pub const REPOSITORY: Type = Type("source.toolkit.fluxcd.io/v1", "HelmRepository");
pub const FLUX_CRDS: [Foreign; 2] = [REPOSITORY.namespaced(), RELEASE.namespaced()];

/// Waits for the release, and gives its current generation this `Ready` condition.
pub fn report(api: &Api, name: &str, status: &str, reason: &str, message: &str) {
    let key = format!("default/{name}");
    let generation = api.await_object(RELEASE, &key)["metadata"]["generation"].take();
    let ready = json!({
        "type": "Ready",
        "status": status,
        "reason": reason,
        "message": message,
        "observedGeneration": generation,
        "lastTransitionTime": "2026-01-01T00:00:00Z",
    });
    api.patch_status(RELEASE, &key, json!({"observedGeneration": generation, "conditions": [ready]}));
}

pub fn finish(api: &Api, name: &str) {
    report(api, name, "True", "InstallSucceeded", "installed");
}

/// A member's releases from Rook 1.20 on, in order.
pub fn releases_of(member: &str) -> [String; 3] {
    ["rook", "ceph-csi", "rook-ceph"].map(|prefix| format!("{prefix}-{member}"))
}

pub fn finish_member(api: &Api, member: &str) {
    releases_of(member).iter().for_each(|name| finish(api, name));
}
