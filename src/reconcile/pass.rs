//! One pass over one subject: observe, plan, act, report.

use std::{collections::HashSet, sync::Arc};

use futures::{FutureExt, StreamExt, stream};
use parking_lot::Mutex;
use tokio::task::JoinError;
use tracing::warn;

use super::{
    Context, Owner, Plan, Progress, Reason, Reconciler, events,
    plan::Event,
    runner::{Effects, LastingDrift, Runner},
    status::{self, Report},
    throttle::Throttle,
};
use crate::{
    cluster::{self, Client},
    object::{Key, Snapshot, Stored, WatchSpec},
    policy::{Facts, Verdict},
};

const EVENTS_AT_ONCE: usize = 8;

/// What passes over one subject tell each other. Losing it costs a repeated write at most.
#[derive(Default)]
pub struct Memory {
    pub uid: String,
    /// The last pass carried out a step, however it ended.
    pub has_advanced: bool,
    /// Versions of the subject that we replaced, and that the cache may still show.
    superseded: Vec<String>,
    lasting_drift: LastingDrift,
    throttle: Throttle,
    /// `None` before the first pass.
    published: Option<HashSet<Event>>,
}

pub struct Pass<'a> {
    pub context: &'a Context,
    pub reconciler: &'static Reconciler,
    /// `None` for a singleton's own plan.
    pub subject: Option<Arc<Stored>>,
    pub objects: Snapshot,
    pub memory: &'a mut Memory,
}

impl Pass<'_> {
    pub async fn run(mut self) -> Progress {
        self.memory.has_advanced = false;
        match self.reconcile().await {
            Ok(progress) => progress,
            Err(error) if error.is_conflict() || error.is_not_found() => Progress::Raced,
            Err(error) => {
                warn!(%error, "cannot reconcile; retrying");
                Progress::Failed(Reason::new("RequestFailed", error.to_string()))
            }
        }
    }

    async fn reconcile(&mut self) -> Result<Progress, cluster::Error> {
        let version = self.subject.as_ref().map(|subject| &subject.meta.resource_version);
        if version.is_some_and(|version| self.memory.superseded.contains(version)) {
            // The watch is about to bring the newer version, and with it another pass.
            return Ok(Progress::Raced);
        }
        self.memory.superseded.clear();

        let owner = self.reconciler.owner(self.subject.as_deref());
        if !self.read_stubs(&owner).await? {
            return Ok(Progress::Raced);
        }
        let (mut plan, mut verdict) = self.decide().await;
        if plan.is_irreversible(self.subject.as_deref(), &self.objects) {
            if !(self.observe_afresh().await? && self.read_stubs(&owner).await?) {
                return Ok(Progress::Raced);
            }
            (plan, verdict) = self.decide().await;
        }
        if plan.is_skipped {
            return Ok(Progress::Done);
        }

        let mut throttle = std::mem::take(&mut self.memory.throttle);
        throttle.forget_old();
        let runner = Runner {
            api: &self.context.cache.api,
            resource: self.reconciler.subjects.resource,
            owner: plan.owner.as_ref().unwrap_or(&owner),
            objects: &self.objects,
            lasting_drift: &self.memory.lasting_drift,
            effects: Mutex::new(Effects { subject: self.subject.clone(), throttle, ..Effects::default() }),
        };
        let outcome = runner.run(&plan).await;
        let effects = runner.effects.into_inner();
        self.memory.lasting_drift = effects.lasting_drift;
        self.memory.throttle = effects.throttle;
        self.memory.has_advanced = effects.wrote;
        self.move_on_to(effects.subject);

        let progress = outcome.overall();
        let is_released =
            progress == Progress::Done && self.subject.as_ref().is_some_and(|s| s.meta.is_deleting());
        if is_released {
            // There is no status left to write, but what stays behind is still worth an Event.
            self.publish(&plan, plan.events.clone(), false).await;
        } else if progress != Progress::Raced {
            let report =
                Report { plan: &plan, outcome: &outcome, broken_rules: status::broken_rules(&verdict) };
            self.report(&report, effects.wrote).await?;
        }
        Ok(progress)
    }

    /// Plans on a thread of its own, so that however long that takes, the Lease is renewed.
    async fn decide(&self) -> (Plan, Verdict) {
        let Context { cache, enforcement, planning, .. } = self.context;
        let (settings, enforcement) = (Arc::clone(&cache.settings), Arc::clone(enforcement));
        let (reconciler, subject, objects) = (self.reconciler, self.subject.clone(), self.objects.clone());
        let _turn = planning.lock().await;
        let decide = move || {
            reconciler.decide(subject.as_deref(), &enforcement, &Facts::in_cluster(&settings, objects))
        };
        match tokio::task::spawn_blocking(decide).await.map_err(JoinError::try_into_panic) {
            Ok(decision) => decision,
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            // The runtime is shutting down.
            Err(Err(_)) => std::future::pending().await,
        }
    }

    /// Reads in full what was too large to cache: the subject, and its own among the objects of its
    /// namespace. Returns whether the subject is still there.
    async fn read_stubs(&mut self, owner: &Owner) -> Result<bool, cluster::Error> {
        let (api, subjects) = (&self.context.cache.api, self.reconciler.subjects);
        let Some(subject) = &mut self.subject else { return Ok(true) };
        if subject.is_stub {
            match api.get(subjects.resource, &subject.meta.key()).await? {
                Some(live) if live.meta.uid == subject.meta.uid => *subject = Arc::new(subjects.trim(live)),
                _ => return Ok(false),
            }
        }
        // Where siblings are found by index, that tells all that matters of them.
        let is_found_by_index =
            |source: &WatchSpec| source == subjects && !self.reconciler.plans_with_siblings();
        for source in self.reconciler.sources().into_iter().filter(|source| !is_found_by_index(source)) {
            let mut objects = self.objects.all(source).clone();
            let stubs = objects
                .in_namespace(&subject.meta.namespace)
                .filter(|it| it.is_stub && owner.may_concern(it));
            for name in stubs.map(|stub| stub.meta.name.clone()).collect::<Vec<_>>() {
                let live = api.find(source.resource, &Key::new(&subject.meta.namespace, name)).await?;
                live.into_iter().for_each(|live| drop(objects.insert(Arc::new(source.trim(live)))));
            }
            self.objects.learn(source, objects);
        }
        Ok(true)
    }

    /// Nothing irreversible is done on a cache's word. Returns whether the subject is still as the
    /// cache has it, and so was the same before and after the other objects were read.
    async fn observe_afresh(&mut self) -> Result<bool, cluster::Error> {
        let cache = &self.context.cache;
        let namespace = self.subject.as_ref().map_or("", |subject| &subject.meta.namespace);
        let within = |source: &_| if self.reconciler.is_local(source) { namespace } else { "" };
        cache.refresh(&mut self.objects, &self.reconciler.sources(), within).await?;
        let Some(subject) = &self.subject else { return Ok(true) };
        let live = cache.api.get(self.reconciler.subjects.resource, &subject.meta.key()).await?;
        Ok(live.is_some_and(|live| live.meta.resource_version == subject.meta.resource_version))
    }

    fn move_on_to(&mut self, newer: Option<Arc<Stored>>) {
        if let (Some(old), Some(new)) = (&self.subject, &newer)
            && old.meta.resource_version != new.meta.resource_version
        {
            self.memory.superseded.push(old.meta.resource_version.clone());
        }
        self.subject = newer;
    }

    async fn report(&mut self, report: &Report<'_>, wrote: bool) -> Result<(), cluster::Error> {
        let resource = self.reconciler.subjects.resource;
        let api = &self.context.cache.api;
        let kept_fields =
            self.objects.definition(resource).map(|crd| crd.status_fields.clone()).unwrap_or_default();
        let mut status_shows_it = !wrote && !kept_fields.is_empty() && self.subject.is_some();
        if let Some(subject) = &self.subject
            && let Some(status) = report.status(subject, &kept_fields, k8s_openapi::jiff::Timestamp::now())
        {
            let updated = api.set_status(resource, &subject.meta, status).await?;
            self.move_on_to(Some(Arc::new(updated)));
            status_shows_it = false;
        }

        self.publish(report.plan, events::state_of(report, self.subject.is_some()), status_shows_it).await;
        Ok(())
    }

    /// Logs and publishes what is new in `state`.
    async fn publish(&mut self, plan: &Plan, state: Vec<Event>, status_shows_it: bool) {
        let (api, resource) = (&self.context.cache.api, self.reconciler.subjects.resource);
        let published = self.memory.published.replace(state.iter().cloned().collect());
        // After a restart, whoever wrote the status that still holds has also told of it.
        let is_news = |event: &&Event| {
            published.as_ref().map_or(!status_shows_it, |published| !published.contains(*event))
        };
        let regarding = self.subject.clone().map(|subject| (resource, subject)).or(plan.regarding.clone());
        let news: Vec<_> = state.iter().filter(is_news).inspect(|event| events::log(event)).collect();
        if let Some((resource, object)) = regarding {
            let publish =
                |event| events::publish(api, &self.context.identity, resource, &object.meta, event).boxed();
            let events: Vec<_> = news.into_iter().map(publish).collect();
            stream::iter(events).buffered(EVENTS_AT_ONCE).count().await;
        }
    }
}
