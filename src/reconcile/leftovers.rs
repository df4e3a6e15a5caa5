//! What is left when Stowgate does not reconcile a kind: the objects under its own CRD, and what a
//! singleton still has running.
//!
//! Nothing is deleted, since it may be in use, and another operator may never run one of its own.

use std::{convert::Infallible, future::pending, sync::Arc, time::Duration};

use tracing::{debug, warn};

use super::{Context, OWNED, Owner, Reason, Reconciler, events, plan::Event};
use crate::{
    cluster::{Api, Cache, Error},
    object::{Keep, Resource, Stored, WatchSpec},
    text::list,
};

const RETRY: Duration = Duration::from_secs(30);

impl Reconciler {
    /// The children of a singleton. `within` gives the namespace to look in.
    pub async fn left_running<'a>(
        &self,
        api: &Api,
        within: impl Fn(&WatchSpec) -> &'a str,
    ) -> Result<Vec<(&'static Resource, Arc<Stored>)>, Error> {
        let mut found = Vec::new();
        if self.singleton.is_none() {
            return Ok(found);
        }
        let owner = Owner::singleton(self.subjects.resource);
        for source in self.sources().into_iter().filter(|source| source.labels == Some(OWNED)) {
            let objects = api.list(source, within(source), WatchSpec::trim).await?;
            let owned = objects.iter().filter(|object| owner.owns(object));
            found.extend(owned.map(|object| (source.resource, Arc::clone(object))));
        }
        Ok(found)
    }

    /// For a kind that `--reconcile` leaves out. Only logs, since there may be no right to write an Event.
    pub async fn report_unreconciled(&self, cache: &Cache) -> Infallible {
        let (resource, help) = (self.subjects.resource, self.upstream.how_to_reconcile());
        let objects = || async {
            let names = WatchSpec::all(resource).keeping(Keep::Metadata);
            let objects = patiently(|| cache.api.list(&names, "", WatchSpec::trim)).await;
            if !objects.is_empty() {
                let names = list(objects.iter().map(|object| object.meta.key()));
                warn!(%resource, "Stowgate does not reconcile {} {names}; {help}", resource.kind);
            }
            drop(objects);
            pending().await
        };
        let children = async {
            let find = || self.left_running(&cache.api, |source| source.namespace(&cache.settings));
            for (resource, child) in patiently(find).await {
                let (kind, key) = (resource.kind, child.meta.key());
                warn!("{kind} {key} is no longer looked after; delete it if it is not needed, or {help}");
            }
        };
        tokio::join!(cache.while_defined(resource, |crd| crd.ours, objects), children).0
    }
}

async fn patiently<T, F: Future<Output = Result<T, Error>>>(read: impl Fn() -> F) -> T {
    loop {
        match read().await {
            Ok(found) => return found,
            Err(error) => warn!(%error, "cannot look for what is not reconciled; retrying"),
        }
        tokio::time::sleep(RETRY).await;
    }
}

/// For a kind that has become another operator's, for the reason in `cause`.
pub async fn report(context: &Context, reconciler: &Reconciler, cause: &str) {
    let cache = &context.cache;
    let found = reconciler.left_running(&cache.api, |source| source.namespace(&cache.settings)).await;
    let found = found.inspect_err(|error| debug!(%error, "cannot look for leftovers")).unwrap_or_default();
    for (resource, object) in found {
        let message = format!(
            "{cause}, so {} {} is no longer looked after; delete it once that operator runs its own",
            resource.kind,
            object.meta.key()
        );
        let event = Event { is_warning: true, note: Reason::new("LeftBehind", message) };
        events::log(&event);
        events::publish(&cache.api, &context.identity, resource, &object.meta, &event).await;
    }
}
