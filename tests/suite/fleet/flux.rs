//! Flux's part, which the tests and the demo play.

use serde_json::json;

use crate::harness::*;

/// Waits for the release, and gives its current generation this `Ready` condition.
pub fn report(api: &Api, name: &str, status: &str, reason: &str, message: &str) {
    let key = if name.contains('/') { name.to_owned() } else { format!("default/{name}") };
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
