//! Leader election on a Lease.
//!
//! Every write is conditional on the version last read, and expiry is measured on our own
//! monotonic clock. The ready-made crate has neither, so two of its leaders can overlap.

use std::time::Duration;

use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
    jiff::Timestamp,
};
use serde_json::json;
use tokio::time::{Instant, sleep, timeout_at};
use tracing::{info, warn};

use super::{Api, Client, Error, backoff};
use crate::object::{Key, Resource, Stored, raw};

static LEASE: Resource = Resource::built_in("coordination.k8s.io", "v1", "Lease", "leases");

/// How long a rival waits after the last renewal that it saw.
const DURATION: Duration = Duration::from_secs(15);
/// How long a leader goes on without a renewal. The rest of `DURATION` lets its writes land.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RENEW_PERIOD: Duration = Duration::from_secs(2);
const POLL_PERIOD: Duration = Duration::from_millis(500);

pub struct Election {
    api: Api,
    lease: Key,
    identity: String,
}

impl Election {
    pub fn new(api: Api, namespace: &str, identity: String) -> Self {
        Self { api, lease: Key::new(namespace, "stowgate"), identity }
    }

    /// Waits to win the Lease, then runs `work` until the Lease is lost.
    pub async fn lead(&self, work: impl Future) {
        let won = self.campaign().await;
        info!(identity = self.identity, "leading");
        // Biased, so that a process that was suspended past its deadline writes nothing more.
        tokio::select! {
            biased;
            () = self.hold(won) => warn!(identity = self.identity, "lost the Lease; no longer reconciling"),
            _ = work => {}
        }
    }

    /// Frees the Lease if we hold it, so that another replica takes over at once.
    pub async fn resign(&self) -> Result<(), Error> {
        if let Some(lease) = self.api.get(&LEASE, &self.lease).await?.filter(|lease| self.holds(lease)) {
            self.api.patch(&LEASE, &lease.meta, json!({"spec": {"holderIdentity": null}})).await?;
        }
        Ok(())
    }

    /// Returns a moment before the winning write.
    async fn campaign(&self) -> Instant {
        let mut seen = (String::new(), Instant::now());
        let mut failures = 0;
        loop {
            let attempt = Instant::now();
            match self.try_to_win(&mut seen).await {
                Ok(true) => return attempt,
                Err(error) if !error.is_conflict() => {
                    warn!(lease = %self.lease, %error, "cannot take the Lease, so not reconciling; retrying");
                    failures += 1;
                }
                _ => failures = 0,
            }
            sleep(backoff(failures, RENEW_PERIOD * 2).max(POLL_PERIOD)).await;
        }
    }

    /// `seen` is the Lease's last version, and since when it has stood.
    async fn try_to_win(&self, seen: &mut (String, Instant)) -> Result<bool, Error> {
        let now = MicroTime(Timestamp::now());
        let claim = |transitions: i64| {
            let spec = LeaseSpec {
                holder_identity: Some(self.identity.clone()),
                lease_duration_seconds: DURATION.as_secs().try_into().ok(),
                acquire_time: Some(now.clone()),
                renew_time: Some(now.clone()),
                lease_transitions: transitions.try_into().ok(),
                ..LeaseSpec::default()
            };
            let metadata = ObjectMeta { name: Some(self.lease.name.clone()), ..ObjectMeta::default() };
            json!(Lease { metadata, spec: Some(spec) })
        };
        let Some(lease) = self.api.get(&LEASE, &self.lease).await? else {
            // The holder of a deleted Lease goes on until it notices.
            if !seen.0.is_empty() && seen.1.elapsed() < DURATION {
                return Ok(false);
            }
            return self.api.create(&LEASE, &self.lease.namespace, &raw::of(&claim(0))).await.map(|_| true);
        };
        if seen.0 != lease.meta.resource_version {
            *seen = (lease.meta.resource_version.clone(), Instant::now());
        }
        let is_free = lease.value("spec.holderIdentity").as_str().is_none_or(str::is_empty);
        if !(is_free || self.holds(&lease) || seen.1.elapsed() >= DURATION) {
            return Ok(false);
        }
        let transitions = lease.value("spec.leaseTransitions").as_i64().unwrap_or(0);
        self.api.patch(&LEASE, &lease.meta, claim(transitions + 1)).await.map(|_| true)
    }

    /// Returns when the Lease is no longer certainly ours.
    async fn hold(&self, mut renewed: Instant) {
        while renewed.elapsed() < RENEW_DEADLINE {
            let attempt = Instant::now() + RENEW_PERIOD;
            let renewal = async {
                sleep(RENEW_PERIOD).await;
                self.renew().await
            };
            match timeout_at(renewed + RENEW_DEADLINE, renewal).await {
                Ok(Ok(true)) => renewed = attempt,
                Ok(Err(error)) => warn!(%error, "cannot renew the Lease"),
                Ok(Ok(false)) | Err(_) => return,
            }
        }
    }

    async fn renew(&self) -> Result<bool, Error> {
        let Some(lease) = self.api.get(&LEASE, &self.lease).await?.filter(|lease| self.holds(lease)) else {
            return Ok(false);
        };
        let renewal = json!({"spec": LeaseSpec { renew_time: Some(MicroTime(Timestamp::now())), ..LeaseSpec::default() }});
        self.api.patch(&LEASE, &lease.meta, renewal).await.map(|_| true)
    }

    fn holds(&self, lease: &Stored) -> bool {
        lease.value("spec.holderIdentity") == self.identity.as_str()
    }
}
