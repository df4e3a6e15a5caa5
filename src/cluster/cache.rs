//! One watch per source, shared by admission and the reconcilers, for as long as anyone needs it.

use std::{convert::Infallible, sync::Arc, time::Duration};

use futures::TryStreamExt;
use parking_lot::RwLock;
use tokio::{
    sync::{broadcast, watch},
    task::AbortHandle,
    time::Instant,
};
use tracing::{debug, info, warn};

use super::{
    Api, Error, Tasks,
    api::{Update, WATCH_SECONDS},
    backoff, definitions,
};
use crate::{
    metrics::Metrics,
    object::{Definition, Definitions, Objects, Resource, Snapshot, Stored, WatchSpec},
    settings::Settings,
};

const LONGEST_BACKOFF: Duration = Duration::from_secs(10);
/// A receiver that falls further behind than this looks at everything again.
const CHANGE_BACKLOG: usize = 4096;

#[derive(Clone, Debug)]
pub enum Change {
    /// `old` is absent for a new object, `new` for one that is gone.
    Object { source: &'static WatchSpec, old: Option<Arc<Stored>>, new: Option<Arc<Stored>> },
    /// Anything about this resource may have changed: it was listed again, or its CRD changed.
    Resource(&'static Resource),
}

pub struct Cache {
    pub api: Api,
    pub settings: Arc<Settings>,
    pub metrics: Arc<Metrics>,
    pub tasks: Tasks,
    stores: RwLock<Vec<Store>>,
    definitions: watch::Sender<Option<Arc<Definitions>>>,
    changes: broadcast::Sender<Change>,
}

struct Store {
    source: &'static WatchSpec,
    /// `None` until the first list, and again while the watch is broken.
    objects: Option<Objects>,
    /// The resource version up to which `objects` are complete.
    version: String,
    subscribers: usize,
    watch: AbortHandle,
}

/// Keeps a source watched.
pub struct Subscription(Arc<Cache>, &'static WatchSpec);

impl Cache {
    pub fn new(api: Api, settings: Arc<Settings>, metrics: Arc<Metrics>) -> Arc<Self> {
        Arc::new(Self {
            api,
            settings,
            metrics,
            tasks: Tasks::default(),
            stores: RwLock::default(),
            definitions: watch::Sender::new(None),
            changes: broadcast::Sender::new(CHANGE_BACKLOG),
        })
    }

    pub fn snapshot(&self, sources: &[&'static WatchSpec]) -> Snapshot {
        let definitions = self.definitions.borrow().clone();
        let stores = self.stores.read();
        let wanted = stores.iter().filter(|store| sources.contains(&store.source));
        let known = wanted.filter_map(|store| Some((store.source, store.objects.clone()?)));
        Snapshot::of(definitions, known.collect())
    }

    /// Reads `sources` into `snapshot` from the API server, for decisions that may not rest on a
    /// lagging watch. `within` can narrow each to a namespace.
    pub async fn refresh<'a>(
        &self,
        snapshot: &mut Snapshot,
        sources: &[&'static WatchSpec],
        within: impl Fn(&WatchSpec) -> &'a str,
    ) -> Result<(), Error> {
        for source in sources {
            let namespace =
                if source.namespace.is_some() { source.namespace(&self.settings) } else { within(source) };
            let objects = match snapshot.is_installed(source.resource) {
                true => self.api.list(source, namespace, WatchSpec::trim_for_cache).await?,
                false => Objects::default(),
            };
            snapshot.learn(source, objects);
        }
        Ok(())
    }

    /// The objects of `source`, and the resource version from which to follow them.
    pub(super) fn resume(&self, source: &WatchSpec) -> Option<(Objects, String)> {
        let stores = self.stores.read();
        let store = stores.iter().find(|store| store.source == source)?;
        Some((store.objects.clone()?, store.version.clone()))
    }

    pub fn objects(&self, source: &WatchSpec) -> Option<Objects> {
        self.stores.read().iter().find(|store| store.source == source)?.objects.clone()
    }

    pub fn changes(&self) -> broadcast::Receiver<Change> {
        self.changes.subscribe()
    }

    pub fn subscribe(self: &Arc<Self>, source: &'static WatchSpec) -> Subscription {
        let mut stores = self.stores.write();
        match stores.iter_mut().find(|store| store.source == source) {
            Some(store) => store.subscribers += 1,
            None => {
                self.metrics.watching(source, Some(false));
                let watch = self.tasks.spawn(Arc::clone(self).keep_watching(source)).abort_handle();
                stores.push(Store { source, objects: None, version: String::new(), subscribers: 1, watch });
            }
        }
        Subscription(Arc::clone(self), source)
    }

    /// Runs `work` whenever the CRD of `resource` is there and `suits`. Starts it over when that
    /// CRD is replaced. A built-in resource is always there.
    pub async fn while_defined<F: Future<Output = Infallible>>(
        &self,
        resource: &Resource,
        suits: impl Fn(&Definition) -> bool,
        mut work: impl FnMut() -> F,
    ) -> Infallible {
        if !resource.custom {
            return work().await;
        }
        loop {
            let (uid, replaced) = self.crd_uid(resource, &suits).await;
            tokio::select! {
                biased;
                () = replaced => {}
                never = work(), if uid.is_some() => match never {},
            }
        }
    }

    /// Keeps the definitions of `wanted` current. Through an outage the last ones stand.
    pub async fn follow_definitions(&self, wanted: &[&'static Resource]) -> Infallible {
        let publish = |current: Arc<Definitions>| {
            self.metrics.watching(&definitions::CRD_NAMES, Some(true));
            let previous = self.definitions.send_replace(Some(Arc::clone(&current))).unwrap_or_else(|| {
                info!(installed = current.len(), wanted = wanted.len(), "read the CRDs");
                Arc::default()
            });
            for resource in
                wanted.iter().filter(|resource| previous.get(**resource) != current.get(**resource))
            {
                self.announce(Change::Resource(resource));
            }
        };
        persist(&definitions::CRD, || async {
            let failure = definitions::follow(&self.api, wanted, publish).await;
            self.metrics.watching(&definitions::CRD_NAMES, Some(false));
            failure
        })
        .await
    }

    /// Once definitions are known: the uid of the CRD if it `suits`, and the moment that changes.
    async fn crd_uid(
        &self,
        resource: &Resource,
        suits: impl Fn(&Definition) -> bool,
    ) -> (Option<String>, impl Future<Output = ()>) {
        let uid_in = move |definitions: &Option<Arc<Definitions>>| {
            let definition = definitions.as_ref()?.get(resource)?;
            suits(definition).then(|| definition.uid.clone())
        };
        let mut updates = self.definitions.subscribe();
        let uid = updates.wait_for(Option::is_some).await.ok().and_then(|definitions| uid_in(&definitions));
        (uid.clone(), async move { drop(updates.wait_for(|definitions| uid_in(definitions) != uid).await) })
    }

    async fn keep_watching(self: Arc<Self>, source: &'static WatchSpec) -> Infallible {
        let follow = || {
            persist(source.resource, || async {
                let failure = self.follow(source).await;
                self.replace(source, None, "");
                failure
            })
        };
        if !source.resource.custom {
            return follow().await;
        }
        loop {
            let (uid, replaced) = self.crd_uid(source.resource, |_| true).await;
            // Without a CRD there is certainly no object.
            self.replace(source, uid.is_none().then(Objects::default), "");
            tokio::select! {
                () = replaced => {}
                never = follow(), if uid.is_some() => match never {},
            }
        }
    }

    async fn follow(&self, source: &'static WatchSpec) -> Result<Infallible, Error> {
        let (namespace, mut listed) = (source.namespace(&self.settings), Objects::default());
        let keep = |object| Ok(_ = listed.insert(Arc::new(source.trim_for_cache(object))));
        let mut version = self.api.pages(source, namespace, keep).await?;
        self.replace(source, Some(listed), &version);
        loop {
            let mut updates = self.api.watch(source, namespace, &version, WATCH_SECONDS).await?;
            while let Some(update) = updates.try_next().await? {
                update.version().clone_into(&mut version);
                let change = self.edit(source, &version, |objects| apply(update, source, objects.as_mut()?));
                change.into_iter().for_each(|change| self.announce(change));
            }
        }
    }

    fn replace(&self, source: &'static WatchSpec, objects: Option<Objects>, version: &str) {
        self.metrics.watching(source, Some(objects.is_some()));
        self.edit(source, version, |current| std::mem::replace(current, objects));
        self.announce(Change::Resource(source.resource));
    }

    fn edit<T>(
        &self,
        source: &WatchSpec,
        version: &str,
        edit: impl FnOnce(&mut Option<Objects>) -> Option<T>,
    ) -> Option<T> {
        let mut stores = self.stores.write();
        let store = stores.iter_mut().find(|store| store.source == source)?;
        version.clone_into(&mut store.version);
        edit(&mut store.objects)
    }

    fn announce(&self, change: Change) {
        // Nobody listens on a replica that only admits.
        drop(self.changes.send(change));
    }
}

pub(super) fn apply(update: Update, source: &'static WatchSpec, objects: &mut Objects) -> Option<Change> {
    let (old, new) = match update {
        Update::Applied(new) => {
            let new = Arc::new(source.trim_for_cache(new));
            (objects.insert(Arc::clone(&new)), Some(new))
        }
        Update::Deleted(old) => {
            objects.remove(&old.meta.key());
            (Some(Arc::new(source.trim_for_cache(old))), None)
        }
        Update::Bookmark(_) => return None,
    };
    Some(Change::Object { source, old, new })
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let Self(cache, source) = self;
        cache.stores.write().retain_mut(|store| {
            store.subscribers -= usize::from(store.source == *source);
            if store.subscribers == 0 {
                store.watch.abort();
                cache.metrics.watching(source, None);
            }
            store.subscribers > 0
        });
    }
}

/// Starts a failed watch again from a new list. Resuming it would be cheaper, but nothing would
/// say when it has caught up, and until then what it holds must count as unknown.
async fn persist<F: Future<Output = Result<Infallible, Error>>>(
    resource: &Resource,
    mut watch: impl FnMut() -> F,
) -> Infallible {
    let mut failures = 0;
    loop {
        let started = Instant::now();
        let Err(error) = watch().await;
        failures = if started.elapsed() > LONGEST_BACKOFF { 1 } else { failures + 1 };
        if error.is_expired() || (error.is_not_found() && failures < 4) {
            debug!(%resource, %error, "listing again");
        } else {
            warn!(%resource, %error, "cannot watch; retrying");
        }
        tokio::time::sleep(backoff(failures, LONGEST_BACKOFF)).await;
    }
}
