//! One pass over one subject: observe, plan, act, report.

use std::{collections::HashSet, sync::Arc};

use futures::{FutureExt, StreamExt, stream};
use parking_lot::Mutex;
use tracing::warn;

use super::{
    Context, Plan, Progress, Reason, Reconciler, events,
    plan::Event,
    runner::{Effects, LastingDrift, Runner},
    status::{self, Report},
};
use crate::{
    cluster,
    object::{Snapshot, Stored},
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
        let (mut plan, mut verdict) = self.decide();
        if plan.is_irreversible(self.subject.as_deref(), &self.objects) {
            if !self.observe_afresh().await? {
                return Ok(Progress::Raced);
            }
            (plan, verdict) = self.decide();
        }
        if plan.is_skipped {
            return Ok(Progress::Done);
        }

        let runner = Runner {
            api: &self.context.cache.api,
            resource: self.reconciler.subjects.resource,
            owner: plan.owner.as_ref().unwrap_or(&owner),
            objects: &self.objects,
            lasting_drift: &self.memory.lasting_drift,
            effects: Mutex::new(Effects { subject: self.subject.clone(), ..Effects::default() }),
        };
        let outcome = runner.run(&plan).await;
        let effects = runner.effects.into_inner();
        self.memory.lasting_drift = effects.lasting_drift;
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

    fn decide(&self) -> (Plan, Verdict) {
        let facts = Facts::in_cluster(&self.context.cache.settings, self.objects.clone());
        self.reconciler.decide(self.subject.as_deref(), &self.context.enforcement, &facts)
    }

    /// Nothing irreversible is done on a cache's word. Returns whether the subject is still as the
    /// cache has it, and so was the same before and after the other objects were read.
    async fn observe_afresh(&mut self) -> Result<bool, cluster::Error> {
        let cache = &self.context.cache;
        self.objects = cache.fresh_snapshot(&self.reconciler.sources()).await?;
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
