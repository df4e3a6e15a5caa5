//! Whether the driver should run, and for which object.

use std::sync::Arc;

use super::{
    api::{DEFAULT_NAME, DRIVER_NAMESPACE, DRIVERS, LIVE, Spec, Strategy},
    deployment::{DEPLOYMENTS, REQUESTED_BY, deployment},
    options::{NamespaceRole, default_strategy, driver_namespace},
    readiness,
};
use crate::{
    ceph::DEPLOYMENT,
    object::{Keep, Key, Meta, Resource, Stored, Truth, WatchSpec},
    policy::Facts,
    reconcile::{Owner, Plan, Reason, Step, Subject},
};

static STORE: Resource = Resource::custom("ceph.rook.io", "v1", "CephObjectStore", "cephobjectstores");
pub static STORES: WatchSpec = WatchSpec::all(&STORE).keeping(Keep::Metadata);

pub fn for_driver(subject: &Subject<'_>) -> Result<Plan, Reason> {
    let Subject { object: driver, owner, facts, .. } = *subject;
    if !NamespaceRole::of(&driver.meta, facts.settings).is_served() {
        let home = driver_namespace(facts.settings);
        let message =
            format!("a driver must be in {home}, or in a source namespace with {DRIVER_NAMESPACE}: {home}");
        return Err(Reason::new("NamespaceNotServed", message));
    }
    if let Some(oldest) = oldest_driver(facts).filter(|oldest| oldest.seniority() < driver.meta.seniority()) {
        return Err(Reason::new(
            "Duplicate",
            format!(
                "{} is older and in force; delete one of them",
                facts.mention("driver", oldest, &driver.meta.namespace)
            ),
        ));
    }
    Ok(plan(Some(&driver.meta), &driver.spec()?, owner, facts))
}

/// With no object the default strategy applies, and what a deleted one left is removed.
pub fn without_driver(owner: &Owner, facts: &Facts<'_>) -> Plan {
    match oldest_driver(facts) {
        Some(_) => Plan::new(),
        None => plan(None, &Spec::default(), owner, facts),
    }
}

fn oldest_driver<'a>(facts: &'a Facts<'_>) -> Option<&'a Meta> {
    let mut by_age = facts.objects.all(&DRIVERS).indexed(LIVE).map(|driver| &driver.meta);
    by_age.find(|driver| NamespaceRole::of(driver, facts.settings).is_served())
}

fn plan(driver: Option<&Meta>, spec: &Spec, owner: &Owner, facts: &Facts<'_>) -> Plan {
    let key = Key::new(driver_namespace(facts.settings), driver.map_or(DEFAULT_NAME, |driver| &driver.name));
    let requested_by = driver.map(|driver| driver.uid.as_str());
    let ours = || facts.objects.all(&DEPLOYMENTS).iter().filter(|deployment| owner.owns(deployment));
    let running = ours().find(|deployment| deployment.meta.name == key.name);
    // Buckets may outlive the last store, so Auto never stops a driver. But one that a deleted
    // object asked for is nobody's.
    let is_still_asked_for =
        running.is_some_and(|running| driver.is_some() || running.meta.label(REQUESTED_BY).is_none());

    let strategy = spec.deployment_strategy.unwrap_or(default_strategy(facts.settings));
    let (runs, note) = match strategy {
        Strategy::Never => (false, Reason::new("Disabled", "the strategy is Never, so no driver runs")),
        Strategy::Auto if facts.objects.all(&STORES).is_empty() => without_stores(is_still_asked_for, facts),
        Strategy::Auto | Strategy::Always => {
            (true, Reason::new("Deployed", format!("the Deployment {key} is in place")))
        }
    };

    let unwanted = ours().filter(|deployment| !runs || deployment.meta.name != key.name);
    let prune = Step::prune(unwanted.map(|deployment| (&DEPLOYMENT, deployment)));
    let trouble = readiness::pod_trouble(&key.name, &facts.objects);
    let (is_available, availability) = match running.filter(|_| runs) {
        None => (Truth::False, Reason::new("NotDeployed", "the driver has no Deployment")),
        Some(running) => match readiness::availability(running, trouble.as_deref()) {
            Ok(()) => (Truth::True, Reason::new("PodAvailable", "the driver's pod is available")),
            Err(note) => (Truth::False, note),
        },
    };
    let missing_crds = readiness::missing_crds(&facts.objects);
    let is_ready = move |deployment: &Stored| {
        missing_crds.clone().map_or_else(|| readiness::availability(deployment, trouble.as_deref()), Err)
    };
    let apply = runs.then(|| Step::Apply(deployment(key.clone(), spec, requested_by).until(is_ready)));
    let running = if runs { running } else { None };
    let plan = Plan::new().then(prune.chain(apply));
    if driver.is_none() {
        return match running {
            Some(running) => Plan { regarding: Some((&DEPLOYMENT, Arc::clone(running))), ..plan.event(note) },
            None => plan,
        };
    }
    plan.ready_with(note).with_condition("Available", is_available, availability)
}

fn without_stores(is_running: bool, facts: &Facts<'_>) -> (bool, Reason) {
    let note = if is_running {
        Reason::new(
            "KeptWithoutStores",
            "no CephObjectStore is left, but Auto keeps the driver; Never removes it",
        )
    } else if facts.objects.is_installed(&STORE) {
        Reason::new("NoObjectStores", "Auto starts the driver with the first CephObjectStore")
    } else {
        Reason::new(
            "NoObjectStoreCRD",
            "Auto waits for a CephObjectStore, and the cluster has no such CRD; Always does not",
        )
    };
    (is_running, note)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        kinds::cosi::{RECONCILER, api::DRIVER},
        testing::{Fixture, outline},
    };

    const APPLY: &str = "apply Deployment stowgate-system/ceph-cosi-driver";
    const DELETE: &str = "delete Deployment stowgate-system/ceph-cosi-driver";

    fn driver(name: &str, strategy: &str) -> Value {
        let metadata = json!({"name": name, "namespace": "stowgate-system", "uid": name});
        json!({"metadata": metadata, "spec": {"deploymentStrategy": strategy}})
    }

    fn running(requested_by: Option<&str>) -> Value {
        let key = Key::new("stowgate-system", DEFAULT_NAME);
        json!(deployment(key, &Spec::default(), requested_by).manifest(&Owner::singleton(&DRIVER)))
    }

    fn fixture(stores: usize, deployment: Option<Value>) -> Fixture {
        let stores = std::iter::repeat_n(json!({"metadata": {"name": "web", "namespace": "a"}}), stores);
        Fixture::cluster().with(&STORES, stores).with(&DEPLOYMENTS, deployment)
    }

    #[test]
    fn the_strategy_and_the_stores_decide() {
        let ours = || Some(running(Some(DEFAULT_NAME)));
        for (strategy, stores, deployment, steps, reason) in [
            ("Always", 0, None, &[APPLY][..], "Deployed"),
            ("Auto", 1, None, &[APPLY], "Deployed"),
            ("Auto", 0, None, &[], "NoObjectStores"),
            ("Auto", 0, ours(), &[APPLY], "KeptWithoutStores"),
            ("Never", 1, None, &[], "Disabled"),
            ("Never", 1, ours(), &[DELETE], "Disabled"),
        ] {
            let plan = fixture(stores, deployment).plan(&RECONCILER, driver(DEFAULT_NAME, strategy));
            assert_eq!(outline(&plan), steps, "{strategy} with {stores}");
            assert_eq!(plan.settled.unwrap().reason, reason);
        }
    }

    #[test]
    fn with_no_object_the_default_applies_and_leftovers_go() {
        for (stores, deployment, steps) in [
            (0, None, &[][..]),
            (1, None, &[APPLY]),
            (0, Some(running(None)), &[APPLY]),
            (0, Some(running(Some("deleted"))), &[DELETE]),
        ] {
            let fixture = fixture(stores, deployment);
            assert_eq!(outline(&without_driver(&Owner::singleton(&DRIVER), &fixture.facts())), steps);
        }
    }

    #[test]
    fn a_driver_of_another_name_goes_before_the_new_one_comes() {
        let plan = fixture(0, Some(running(None))).plan(&RECONCILER, driver("other", "Always"));
        assert_eq!(outline(&plan), [DELETE, "apply Deployment stowgate-system/other"]);
    }

    #[test]
    fn only_the_oldest_served_driver_acts() {
        let mut stray = driver("0", "Always");
        stray["metadata"]["namespace"] = json!("default");
        let drivers = [stray, driver("a", "Always"), driver("b", "Never")];
        let fixture = fixture(0, None).with(&DRIVERS, drivers.clone());
        assert_eq!(
            drivers.map(|driver| outline(&fixture.plan(&RECONCILER, driver)).concat()),
            ["halt NamespaceNotServed", "apply Deployment stowgate-system/a", "halt Duplicate"]
        );
    }
}
