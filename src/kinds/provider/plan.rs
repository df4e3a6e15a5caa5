//! A provider creates nothing. It is ready while its CSIDriver exists.

use serde::Deserialize;
use serde_json::json;

use super::api::{Phase, Status};
use crate::{
    object::{Keep, Key, Resource, Stored, Truth, Undecodable, WatchSpec},
    reconcile::{Plan, Reason, Step, Subject},
    text::quote,
};

static CSI_DRIVER: Resource =
    Resource::built_in("storage.k8s.io", "v1", "CSIDriver", "csidrivers").cluster_scoped();
pub static CSI_DRIVERS: WatchSpec = WatchSpec::all(&CSI_DRIVER).keeping(Keep::Metadata);

const INSTALLED: &str = "CSIDriverInstalled";
/// KubeBlocks added these up to 0.9.3. They guard nothing, and strand a provider once it is gone.
const OLD_FINALIZERS: [&str; 2] =
    ["storage.kubeblocks.io/finalizer", "dataprotection.kubeblocks.io/finalizer"];

pub fn for_provider(subject: &Subject<'_>) -> Plan {
    let exists = |name: &str| subject.facts.objects.all(&CSI_DRIVERS).get(&Key::new("", name)).is_some();
    match driver_name(subject.object) {
        Ok(name) if name.is_empty() => {
            ready(Reason::new("NoCSIDriverNeeded", "the provider names no CSIDriver"))
        }
        Ok(name) if exists(&name) => {
            ready(Reason::new("CSIDriverFound", format!("the CSIDriver {} exists", quote(&name))))
        }
        Ok(name) => {
            let message = format!("the CSIDriver {} is not found; install that driver", quote(&name));
            not_ready(Step::Wait, Reason::new("CSIDriverMissing", message))
        }
        Err(error) => not_ready(Step::Halt, error.into()),
    }
}

pub fn strip_finalizers() -> Plan {
    Plan::new().then(OLD_FINALIZERS.map(Step::RemoveFinalizer))
}

pub fn names_driver(provider: &Stored, driver: &Stored) -> bool {
    driver_name(provider).is_ok_and(|name| name == driver.meta.name)
}

/// Reads nothing else of the spec, so that readiness holds for one that is otherwise broken.
fn driver_name(provider: &Stored) -> Result<String, Undecodable> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Spec {
        csi_driver_name: String,
    }
    provider.spec().map(|spec: Spec| spec.csi_driver_name)
}

fn ready(note: Reason) -> Plan {
    let found = Reason::new("CSIDriverObjectFound", "");
    in_phase(Phase::Ready).with_condition(INSTALLED, Truth::True, found).ready_with(note)
}

/// The condition is `Unknown` and never `False`, as KubeBlocks has it.
fn not_ready(stop: fn(Reason) -> Step, note: Reason) -> Plan {
    let failed = Reason::new("CheckCSIDriverFailed", &note.message);
    in_phase(Phase::NotReady).with_condition(INSTALLED, Truth::Unknown, failed).then([stop(note)])
}

fn in_phase(phase: Phase) -> Plan {
    strip_finalizers().with_status(move |_| json!(Status { phase: Some(phase) }))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::{
        kinds::provider::{LEGACY_RECONCILER, RECONCILER},
        reconcile::Outcome,
        testing::{Fixture, outline, stored},
    };

    const STRIP: [&str; 2] = [
        "remove finalizer storage.kubeblocks.io/finalizer",
        "remove finalizer dataprotection.kubeblocks.io/finalizer",
    ];

    fn driver() -> Value {
        json!({"metadata": {"name": "here"}})
    }

    #[test]
    fn readiness_follows_the_driver_whatever_else_is_wrong() {
        let fixture = Fixture::cluster().with(&CSI_DRIVERS, [driver()]);
        for (spec, phase, installed, stop) in [
            (Value::Null, "Ready", Truth::True, None),
            (json!({"csiDriverName": "here"}), "Ready", Truth::True, None),
            (json!({"csiDriverName": "here", "parametersSchema": 1}), "Ready", Truth::True, None),
            (json!({"csiDriverName": "here", "storageClassTemplate": "{{"}), "Ready", Truth::True, None),
            (json!({"csiDriverName": "gone"}), "NotReady", Truth::Unknown, Some("wait CSIDriverMissing")),
            (json!({"csiDriverName": ["here"]}), "NotReady", Truth::Unknown, Some("halt InvalidSpec")),
        ] {
            for reconciler in [&RECONCILER, &LEGACY_RECONCILER] {
                let plan = fixture.plan(reconciler, json!({"spec": spec}));
                assert_eq!(outline(&plan), STRIP.into_iter().chain(stop).collect::<Vec<_>>(), "{spec}");
                assert_eq!(plan.conditions[0].status, installed, "{spec}");
                assert_eq!(plan.status.unwrap()(&Outcome::default()), json!({"phase": phase}), "{spec}");
            }
        }
    }

    #[test]
    fn a_deleted_provider_is_let_go_without_its_driver() {
        let metadata = json!({"deletionTimestamp": "2026-01-01T00:00:00Z"});
        let provider = json!({"metadata": metadata, "spec": {"csiDriverName": "gone"}});
        assert_eq!(outline(&Fixture::cluster().plan(&RECONCILER, provider)), STRIP);
    }

    #[test]
    fn a_driver_wakes_only_the_providers_that_name_it() {
        let is_woken =
            |name| names_driver(&stored(json!({"spec": {"csiDriverName": name}})), &stored(driver()));
        assert_eq!(["here", "other", ""].map(is_woken), [true, false, false]);
    }

    /// Otherwise a change to one provider would cost time for each of the others.
    #[test]
    fn no_provider_depends_on_another() {
        for reconciler in [&RECONCILER, &LEGACY_RECONCILER] {
            let kinds = Vec::from_iter(reconciler.sources().iter().map(|source| source.resource.kind));
            assert!(!kinds.contains(&"StorageProvider"), "{kinds:?}");
        }
    }
}
