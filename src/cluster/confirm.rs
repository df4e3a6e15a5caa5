//! Reads objects as they are at this moment, for a verdict that may not rest on a watch that lags.

use std::{sync::Arc, time::Duration};

use futures::{
    FutureExt, TryStreamExt,
    future::{BoxFuture, Shared, WeakShared, join_all},
};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until, timeout_at};
use tracing::warn;

use super::{Cache, Error, cache::apply};
use crate::object::{Objects, Snapshot, WatchSpec};

/// With more objects than this, asking what has changed is quicker than a list.
const MOST_LISTED: usize = 200;
/// A list is given up beyond this, since its watch is then about to fill the same room.
const MOST_HELD: usize = 2000;
/// A list waits this long for other reviews that need it too.
const GATHERING: Duration = Duration::from_millis(10);
/// The shortest watch that the API server offers.
const REPLAY: Duration = Duration::from_secs(1);
/// Ample time for a write to reach an open watch.
const DELIVERY: Duration = Duration::from_millis(400);

type Reading = BoxFuture<'static, Result<Objects, Error>>;

/// Reviews that come together share their reads, so the API server's load does not grow with ours.
pub struct Confirmer {
    pub cache: Arc<Cache>,
    under_way: Mutex<Vec<UnderWay>>,
}

struct UnderWay {
    source: &'static WatchSpec,
    namespace: String,
    /// It will show every write that was made before this.
    covers: Instant,
    reading: WeakShared<Reading>,
}

impl Confirmer {
    pub fn new(cache: Arc<Cache>) -> Self {
        Self { cache, under_way: Mutex::default() }
    }

    /// Reads each source within its namespace, where the empty one stands for all. One that cannot be
    /// read by `deadline` becomes unknown. Returns whether all were read.
    pub async fn confirm(
        &self,
        snapshot: &mut Snapshot,
        wanted: &[(&'static WatchSpec, &str)],
        deadline: Instant,
    ) -> bool {
        let readable = wanted.iter().filter(|(source, _)| !source.is_privileged);
        let reads = readable.map(async |&(source, namespace)| {
            let read = timeout_at(deadline, self.read(source, namespace)).await;
            (source, read.unwrap_or_else(|_| Err(Error::new(0, "the API server did not answer in time"))))
        });
        let mut is_complete = true;
        for (source, read) in join_all(reads).await {
            match read {
                Ok(objects) => snapshot.learn(source, objects),
                Err(error) => {
                    warn!(resource = %source.resource, %error, "cannot confirm a verdict");
                    snapshot.forget(source);
                    is_complete = false;
                }
            }
        }
        is_complete
    }

    fn read(&self, source: &'static WatchSpec, namespace: &str) -> Shared<Reading> {
        let (now, mut under_way) = (Instant::now(), self.under_way.lock());
        under_way.retain(|other| other.covers > now);
        let mut alike =
            under_way.iter().filter(|other| other.source == source && other.namespace == namespace);
        if let Some(reading) = alike.find_map(|other| other.reading.upgrade()) {
            return reading;
        }
        let (cache, within) = (Arc::clone(&self.cache), namespace.to_owned());
        let (covers, reading) = match cache.resume(source) {
            Some((objects, version)) if namespace.is_empty() && objects.len() > MOST_LISTED => {
                (now + REPLAY - DELIVERY, replay(cache, source, objects, version).boxed())
            }
            _ => (now + GATHERING, list(cache, source, within, now + GATHERING).boxed()),
        };
        let reading = reading.shared();
        let namespace = namespace.to_owned();
        under_way.extend(reading.downgrade().map(|reading| UnderWay { source, namespace, covers, reading }));
        reading
    }
}

/// Asks the API server whatever we know of the CRD, which may be as stale as the objects.
async fn list(
    cache: Arc<Cache>,
    source: &'static WatchSpec,
    namespace: String,
    start: Instant,
) -> Result<Objects, Error> {
    sleep_until(start).await;
    let namespace = if namespace.is_empty() { source.namespace(&cache.settings) } else { &namespace };
    let mut objects = Objects::default();
    let keep = |object| {
        objects.insert(Arc::new(source.trim_for_cache(object)));
        if objects.len() > MOST_HELD { Err(Error::new(0, "their watch has not filled yet")) } else { Ok(()) }
    };
    match cache.api.pages(source, namespace, keep).await {
        Err(error) if !(error.is_not_found() && source.resource.custom) => Err(error),
        _ => Ok(objects),
    }
}

/// Lays what a new, short watch tells over the cached objects. So it does not matter if their own has stalled.
async fn replay(
    cache: Arc<Cache>,
    source: &'static WatchSpec,
    mut objects: Objects,
    version: String,
) -> Result<Objects, Error> {
    let (started, namespace) = (Instant::now(), source.namespace(&cache.settings));
    let mut updates = cache.api.watch(source, namespace, &version, REPLAY.as_secs() as u32).await?;
    while let Some(update) = updates.try_next().await? {
        apply(update, source, &mut objects);
    }
    if started.elapsed() < REPLAY { Err(Error::new(0, "the watch was cut short")) } else { Ok(objects) }
}
