//! Flux's objects: those that we write, and what it reports in them.

use std::sync::Arc;

use k8s_openapi::jiff::SignedDuration;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    members::Kubeconfig,
    stage::{FLEET_LABEL, PLUGIN_LABEL, Stage},
};
use crate::{
    object::{Condition, Meta, Resource, Snapshot, Stored, Truth, WatchSpec, decode},
    reconcile::{Child, Reason},
    syntax::duration,
    text,
};

/// Where Rook runs on each member.
pub const ROOK_NAMESPACE: &str = "rook-ceph";
/// Takes in Kurator's storage releases as well as ours, and no other plugin's.
const STORAGE_PLUGINS: &str =
    "fleet.kurator.dev/plugin in (storage-operator,storage-csi-drivers,cluster-storage)";

pub static RELEASE: Resource =
    Resource::custom("helm.toolkit.fluxcd.io", "v2", "HelmRelease", "helmreleases");
pub static REPOSITORY: Resource =
    Resource::custom("source.toolkit.fluxcd.io", "v1", "HelmRepository", "helmrepositories");

pub static RELEASES: WatchSpec =
    WatchSpec::all(&RELEASE).with_labels(STORAGE_PLUGINS).indexed_by(|release| {
        let kubeconfig = release
            .raw_at(&["spec", "kubeConfig", "secretRef"])
            .and_then(|raw| decode::<Kubeconfig>("", raw).ok());
        Vec::from_iter(kubeconfig.map(|kubeconfig| kubeconfig.identity(&release.meta.namespace)))
    });
pub static REPOSITORIES: WatchSpec = WatchSpec::all(&REPOSITORY).with_labels(STORAGE_PLUGINS);

/// One chart on one member.
#[derive(Clone, Copy)]
pub struct Installation<'a> {
    pub fleet: &'a Meta,
    pub member: &'a str,
    pub kubeconfig: &'a Kubeconfig,
    pub stage: Stage,
    pub repository: &'a str,
    pub chart: &'a str,
    pub version: &'a str,
    pub values: Option<&'a Arc<RawValue>>,
    /// What Helm is to wait for in the CephCluster, in CEL.
    pub ceph_check: Option<&'a str>,
}

impl Installation<'_> {
    pub fn repository(&self) -> Child {
        let kind = if self.repository.starts_with("oci://") { "oci" } else { "default" };
        self.child(&REPOSITORIES, json!({"type": kind, "interval": "5m0s", "url": self.repository}))
    }

    pub fn release(&self) -> Child {
        let name = self.stage.key(&self.fleet.namespace, self.member).name;
        let source = json!({"kind": REPOSITORY.kind, "name": name});
        let mut spec = json!({
            "chart": {"spec": {"chart": self.chart, "version": self.version, "sourceRef": source}},
            "interval": "1m0s",
            "timeout": "15m0s",
            "install": {"createNamespace": true},
            "targetNamespace": ROOK_NAMESPACE,
            "storageNamespace": ROOK_NAMESPACE,
            "kubeConfig": {"secretRef": self.kubeconfig},
        });
        if let Some(check) = self.ceph_check {
            json_patch::merge(&mut spec, &waiting_for_ceph(check));
        }
        let release = self.child(&RELEASES, spec);
        match self.values.filter(|values| values.get() != "{}") {
            Some(values) => release.with_raw(&["spec", "values"], Arc::clone(values)),
            None => release,
        }
    }

    fn child(&self, source: &'static WatchSpec, spec: Value) -> Child {
        let labels = json!({
            "app.kubernetes.io/managed-by": "fleet-manager",
            FLEET_LABEL: self.fleet.name,
            PLUGIN_LABEL: self.stage.plugin(),
            "fleet.kurator.dev/component": self.stage.component(),
        });
        let body = Value::from_iter([("metadata", json!({"labels": labels})), ("spec", spec)]);
        Child::new(source, self.stage.key(&self.fleet.namespace, self.member), body)
    }
}

const HEALTH_CHECKS: &str = "healthCheckExprs";

/// Rook calls a cluster ready whatever Ceph's health. Most warnings are harmless, but with these two, volumes hang.
/// There is no `status.ceph` where Rook is told not to look.
pub const CEPH_SERVES: &str = "has(status.phase) && status.phase in ['Ready', 'Connected'] && (!has(status.ceph) || \
    has(status.ceph.health) && status.ceph.health in ['HEALTH_OK', 'HEALTH_WARN'] && !(has(status.ceph.details) && \
    ('PG_AVAILABILITY' in status.ceph.details || 'TOO_FEW_OSDS' in status.ceph.details)))";

/// A Ceph that comes up after Helm's timeout is found by a retry. Flux's remediation would
/// uninstall it or roll it back instead.
fn waiting_for_ceph(is_ready: &str) -> Value {
    let retrying = json!({"strategy": {"name": "RetryOnFailure", "retryInterval": "1m0s"}});
    json!({
        HEALTH_CHECKS: [{"apiVersion": "ceph.rook.io/v1", "kind": "CephCluster", "current": is_ready}],
        "waitStrategy": {"name": "poller"},
        "install": retrying,
        "upgrade": retrying,
    })
}

/// From helm-controller 1.5 on.
pub fn can_await_ceph(objects: &Snapshot) -> bool {
    objects.definition(&RELEASE).is_some_and(|crd| crd.spec_fields.iter().any(|field| field == HEALTH_CHECKS))
}

pub fn ceph_check_of(release: &Stored) -> Option<String> {
    release.value(&format!("spec.{HEALTH_CHECKS}")).pointer("/0/current")?.as_str().map(str::to_owned)
}

/// What we read of a HelmRelease's spec.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ReleaseSpec {
    chart: ChartTemplate,
    suspend: bool,
    timeout: Option<String>,
    uninstall: Uninstall,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Uninstall {
    timeout: Option<String>,
    disable_wait: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ChartTemplate {
    spec: ChartSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ChartSpec {
    pub chart: String,
    version: String,
}

pub fn chart_of(release: &Stored) -> ChartSpec {
    release.spec::<ReleaseSpec>().unwrap_or_default().chart.spec
}

pub fn values_of(release: &Stored) -> &RawValue {
    release.raw_at(&["spec", "values"]).unwrap_or(RawValue::NULL)
}

pub fn is_suspended(release: &Stored) -> bool {
    release.spec().is_ok_and(|spec: ReleaseSpec| spec.suspend)
}

/// How long Helm waits for a release's objects to go, before it forgets the release regardless.
pub fn uninstall_timeout(release: &Stored) -> SignedDuration {
    const FLUX_DEFAULT: SignedDuration = SignedDuration::from_mins(5);
    let ReleaseSpec { timeout, uninstall, .. } = release.spec().unwrap_or_default();
    let seconds = uninstall.timeout.or(timeout).and_then(|timeout| duration::parse(&timeout).ok());
    seconds.and_then(|seconds| SignedDuration::try_from_secs_f64(seconds).ok()).unwrap_or(FLUX_DEFAULT)
}

/// Why the disappearance of a deleted release will not mean that its objects are gone.
pub fn uninstall_failure(release: &Stored) -> Option<String> {
    let spec: ReleaseSpec = release.spec().unwrap_or_default();
    let status: ReleaseStatus = release.field("status").unwrap_or_default();
    if let Some(failed) = status.conditions.iter().find(|condition| condition.reason == "UninstallFailed") {
        Some(text::mask(&text::shorten(&failed.message, 160)))
    } else if spec.suspend {
        Some("it was suspended, so Flux left Ceph running".to_owned())
    } else {
        spec.uninstall.disable_wait.then(|| "uninstall.disableWait kept Helm from waiting".to_owned())
    }
}

/// The version that `release` asks for. To Flux, none means the newest.
pub fn version_of(release: &Stored) -> String {
    Some(chart_of(release).version).filter(|version| !version.is_empty()).unwrap_or_else(|| "*".into())
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ReleaseStatus {
    observed_generation: Option<i64>,
    conditions: Vec<Condition>,
    last_attempted_revision: Option<String>,
    /// The latest comes first.
    history: Vec<Revision>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Revision {
    chart_version: String,
    status: String,
}

/// The version that Helm last applied, whether or not that went well.
pub fn latest_version(release: &Stored) -> Option<String> {
    let status: ReleaseStatus = release.field("status").ok()?;
    status.history.into_iter().next().map(|revision| revision.chart_version)
}

/// The version that last went well. A release without a history, such as one just restored, is taken
/// at its word, unless Flux cannot install it.
pub fn deployed_version(release: &Stored) -> Option<String> {
    let status: ReleaseStatus = release.field("status").unwrap_or_default();
    let is_refused = status.conditions.iter().any(|it| it.kind == "Ready" && it.status == Truth::False);
    let succeeded =
        status.history.iter().find(|revision| ["deployed", "superseded"].contains(&&*revision.status));
    let known = succeeded.or(status.history.first()).map(|revision| revision.chart_version.clone());
    known.or_else(|| (!is_refused).then(|| version_of(release)))
}

/// Flux's error, if it has one about the current spec of a release or a repository.
pub fn error_of(object: &Stored) -> Option<String> {
    let ready = object.condition("Ready").filter(|ready| ready.status == Truth::False)?;
    (ready.observed_generation == Some(object.meta.generation))
        .then(|| text::mask(&text::shorten(&ready.message, 300)))
}

/// The version to which Flux resolved what `release` asks for.
pub fn resolved_version(release: &Stored) -> Option<String> {
    release.field::<ReleaseStatus>("status").ok()?.last_attempted_revision
}

pub enum Health {
    Ready,
    Waiting(Reason),
    /// Helm has tried and failed.
    Failed(Reason),
}

/// Conditions about an earlier spec count for nothing.
pub fn health(stage: Stage, release: &Stored) -> Health {
    let generation = release.meta.generation;
    let status: ReleaseStatus = release.field("status").unwrap_or_default();
    let current = |kind: &str| {
        let condition = status.conditions.iter().find(|condition| condition.kind == kind)?;
        let is_finished = status.observed_generation == Some(generation);
        // While Flux retries a chart that does not render, only the failure itself names the generation.
        let is_current = condition.observed_generation.map_or(is_finished, |observed| {
            observed == generation && (is_finished || condition.status == Truth::False)
        });
        is_current.then_some(condition)
    };
    let name = &release.meta.name;
    let waiting = |message| Health::Waiting(Reason::new(stage.waiting_reason(), message));
    match current("Ready") {
        Some(ready) if ready.is_true() => Health::Ready,
        _ if is_suspended(release) => {
            Health::Waiting(Reason::new("ReleaseSuspended", format!("HelmRelease {name} is suspended")))
        }
        Some(ready) if ready.status == Truth::False => {
            let cause = text::mask(&text::shorten(&ready.message, 300));
            let has_failed = ["InstallFailed", "UpgradeFailed"].contains(&ready.reason.as_str())
                || current("Stalled").is_some_and(Condition::is_true);
            match has_failed {
                true => Health::Failed(Reason::new("ReleaseFailed", format!("HelmRelease {name}: {cause}"))),
                false => waiting(format!("waiting for HelmRelease {name}: {cause}")),
            }
        }
        _ => waiting(format!("waiting for HelmRelease {name}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::stored;

    #[test]
    fn a_failure_shows_before_flux_has_finished_with_the_generation() {
        let health_of = |status, observed| {
            let ready = json!({"type": "Ready", "status": status, "reason": "InstallFailed", "observedGeneration": observed});
            let status = json!({"observedGeneration": -1, "conditions": [ready]});
            health(Stage::Cluster, &stored(json!({"metadata": {"generation": 2}, "status": status})))
        };
        assert!(matches!(health_of("False", 2), Health::Failed(_)));
        assert!(matches!(
            [health_of("False", 1), health_of("True", 2)],
            [Health::Waiting(_), Health::Waiting(_)]
        ));
    }
}
