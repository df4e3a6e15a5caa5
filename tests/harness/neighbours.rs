//! The parts of OLM, the client operator and the Deployment controller, as the tests and the demo play them.

use serde_json::json;

use super::*;

const STANDARD_CLAIMS: [&str; 2] = ["ocs-storagecluster-ceph-rbd", "ocs-storagecluster-cephfs"];

fn subscription_in(namespace: &str) -> String {
    format!("{namespace}/managed-fusion-offering")
}

impl Api {
    /// OLM installs the client operator, which ends in `phase`.
    pub fn play_olm(&self, namespace: &str, version: &str, phase: &str, message: &str) {
        let key = key_of(&self.apply(&client_operator(namespace, version)).admitted());
        self.patch_status(CSV, &key, json!({"phase": phase, "message": message}));
        let subscription = subscription_in(namespace);
        if self.get(SUBSCRIPTION, &subscription).is_object() {
            let status =
                json!({"installedCSV": key.split('/').nth(1), "lastUpdated": "2026-01-01T00:00:00Z"});
            self.patch_status(SUBSCRIPTION, &subscription, status);
        }
    }

    /// The client operator onboards the client of a release before 4.16, and serves its claims.
    pub fn play_client_operator(&self, namespace: &str) {
        self.set_phase(STORAGE_CLIENT, &format!("{namespace}/ocs-storageclient"), "Connected");
        STANDARD_CLAIMS.iter().for_each(|claim| self.set_phase(CLAIM, claim, "Ready"));
    }

    /// Both, until the offering is ready.
    pub fn connect_offering(&self, key: &str) {
        let (namespace, _) = key.split_once('/').unwrap();
        self.await_object(SUBSCRIPTION, &subscription_in(namespace));
        let release = self.get(OFFERING, key)["spec"]["release"].as_str().unwrap().to_owned();
        self.play_olm(namespace, &format!("{release}.0"), "Succeeded", "installed");
        match release.as_str() < "4.16" {
            true => self.play_client_operator(namespace),
            false => self.set_phase(STORAGE_CLIENT, "ocs-storageclient", "Connected"),
        }
        self.await_ready(OFFERING, key, "True Reconciled");
    }

    pub fn set_phase(&self, kind: Type<'_>, key: &str, phase: &str) {
        self.await_object(kind, key);
        let id = (kind.1 == STORAGE_CLIENT.1 && phase == "Connected").then_some("consumer");
        self.patch_status(kind, key, json!({"phase": phase, "id": id}));
    }

    /// The one pod of the Deployment's current spec becomes available.
    pub fn play_rollout(&self, key: &str) {
        let generation = self.await_object(DEPLOYMENT, key)["metadata"]["generation"].take();
        let available = json!({"type": "Available", "status": "True"});
        let status = json!({"observedGeneration": generation, "replicas": 1, "updatedReplicas": 1, "conditions": [available]});
        self.patch_status(DEPLOYMENT, key, status);
    }
}
