//! Gives a subject a pass whenever something that concerns it changes.

use std::{collections::HashMap, convert::Infallible, panic::AssertUnwindSafe, sync::Arc};

use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use tokio::time::Instant;
use tracing::{Instrument, info, info_span};

use super::{
    Progress, Reason, Reconciler, Trigger, Watch, handover, leftovers,
    pass::{Memory, Pass},
    queue::{Cause, Queue, Retry},
};
use crate::{
    cluster::{Cache, Change},
    object::{Key, Meta, Snapshot, Stored, WatchSpec},
    policy::{Enforcement, Facts, Operator, Reconciled},
};

const PASSES_AT_ONCE: usize = 8;

/// What all reconcilers share.
pub struct Context {
    pub cache: Arc<Cache>,
    pub enforcement: Arc<Enforcement>,
    pub identity: String,
    /// One plan is made at a time, which bounds the memory and the threads that planning takes.
    pub planning: tokio::sync::Mutex<()>,
}

/// A subject, or with `None` a singleton's own plan.
type Job = Option<Key>;

impl Context {
    /// Reconciles for as long as the kind is ours to. It spawns no pass, so dropping the future
    /// stops every write.
    pub async fn reconcile(&self, reconciler: &'static Reconciler) -> Infallible {
        let resource = reconciler.subjects.resource;
        let controller = Controller { context: self, reconciler, sources: reconciler.sources() };
        if Reconciled::names(&self.cache.settings, resource) {
            let run = || async { tokio::join!(controller.run(), handover::announce(self, reconciler)).0 };
            return self.cache.while_defined(resource, |_| true, run).await;
        }
        let ours = self.cache.while_defined(resource, |crd| crd.ours, || controller.run());
        let theirs = self.cache.while_defined(
            resource,
            |crd| !crd.ours,
            || async {
                let cause = format!("the CRD {resource} is now another operator's");
                leftovers::report(self, reconciler, &cause).await;
                std::future::pending().await
            },
        );
        tokio::join!(ours, theirs).0
    }
}

struct Controller<'a> {
    context: &'a Context,
    reconciler: &'static Reconciler,
    sources: Vec<&'static WatchSpec>,
}

impl Controller<'_> {
    async fn run(&self) -> Infallible {
        let cache = &self.context.cache;
        let _running = Running::announce(self.reconciler);
        let mut changes = cache.changes();
        let _subscriptions: Vec<_> = self.watched().map(|source| cache.subscribe(source)).collect();
        let at_once = if self.reconciler.singleton.is_some() { 1 } else { PASSES_AT_ONCE };
        let mut queue = Queue::new();
        let mut memories: HashMap<Job, Memory> = HashMap::new();
        let mut passes = FuturesUnordered::new();
        self.enqueue_all(&mut queue);
        loop {
            while passes.len() < at_once
                && let Some(objects) = self.observe()
                && let Some(job) = queue.start()
            {
                let memory = memories.remove(&job).unwrap_or_default();
                passes.push(self.pass(job, objects, memory).boxed());
            }
            tokio::select! {
                // Changes first, so that a burst of them leads to one pass.
                biased;
                change = changes.recv() => {
                    let backlog = std::iter::from_fn(|| (!changes.is_empty()).then(|| changes.try_recv().ok()));
                    for change in std::iter::once(change.ok()).chain(backlog) {
                        self.enqueue(&mut queue, change);
                    }
                }
                Some((job, memory, progress)) = passes.next() => {
                    if memory.as_ref().is_some_and(|memory| memory.has_advanced) {
                        queue.forget(&job);
                    }
                    memories.extend(memory.map(|memory| (job.clone(), memory)));
                    let retry = match progress {
                        Progress::Failed(_) | Progress::Raced => Retry::WithBackoff,
                        Progress::Halted(_) => Retry::Later,
                        Progress::Done | Progress::Waiting(_) => Retry::Never,
                    };
                    queue.finish(job, retry);
                }
                () = queue.next_retry() => {}
            }
        }
    }

    fn watched(&self) -> impl Iterator<Item = &'static WatchSpec> {
        self.sources.iter().copied().chain([self.reconciler.subjects])
    }

    /// `None` while the kind is its upstream operator's, or anything is unknown: a cache that is not
    /// ready is not an empty one. The queue keeps what comes up meanwhile.
    fn observe(&self) -> Option<Snapshot> {
        let cache = &self.context.cache;
        let facts = Facts::in_cluster(&cache.settings, cache.snapshot(&self.sources));
        if facts.operator_of(self.reconciler.subjects.resource) != Operator::Stowgate {
            return None;
        }
        let objects = facts.objects;
        let is_complete = self.sources.iter().all(|source| objects.known(source).is_some());
        (is_complete && cache.objects(self.reconciler.subjects).is_some()).then_some(objects)
    }

    /// Returns no memory once the subject is gone.
    async fn pass(&self, job: Job, objects: Snapshot, mut memory: Memory) -> (Job, Option<Memory>, Progress) {
        let Self { context, reconciler, .. } = *self;
        let find = |key| context.cache.objects(reconciler.subjects)?.get(key).cloned();
        let subject = job.as_ref().and_then(find);
        if job.is_some() && subject.is_none() {
            return (job, None, Progress::Done);
        }
        if let Some(subject) = subject.as_ref().filter(|subject| subject.meta.uid != memory.uid) {
            memory = Memory::default();
            memory.uid.clone_from(&subject.meta.uid);
        }

        let kind = reconciler.subjects.resource.kind;
        let span =
            info_span!("reconcile", subject = %format_args!("{kind} {}", job.clone().unwrap_or_default()));
        let started = Instant::now();
        let pass = Pass { context, reconciler, subject, objects, memory: &mut memory }.run().instrument(span);
        let progress = AssertUnwindSafe(pass).catch_unwind().await;
        let progress = progress.unwrap_or_else(|_| Progress::Failed(Reason::new("Panicked", "")));
        context.cache.metrics.reconciled(kind, progress.as_str(), started.elapsed());
        (job, Some(memory), progress)
    }

    /// `None` stands for changes that were missed.
    fn enqueue(&self, queue: &mut Queue<Job>, change: Option<Change>) {
        match change {
            Some(Change::Object { source, old, new }) => {
                self.enqueue_for(queue, source, old.as_deref(), new.as_deref())
            }
            Some(Change::Resource(resource)) if self.watched().all(|source| source.resource != resource) => {}
            _ => self.enqueue_all(queue),
        }
    }

    fn enqueue_for(
        &self,
        queue: &mut Queue<Job>,
        source: &WatchSpec,
        old: Option<&Stored>,
        new: Option<&Stored>,
    ) {
        if self.watched().all(|watched| watched != source) {
            return;
        }
        let Some(changed) = new.or(old) else { return };
        if self.reconciler.singleton.is_some() {
            queue.add(None, Cause::Other);
        }
        let is_own_status = source == self.reconciler.subjects
            && old.zip(new).is_some_and(|(old, new)| is_status_only(&old.meta, &new.meta));
        if source == self.reconciler.subjects {
            queue.add(Some(changed.meta.key()), if is_own_status { Cause::Status } else { Cause::Other });
        }
        let subjects = self.context.cache.objects(self.reconciler.subjects).unwrap_or_default();
        let versions = || old.into_iter().chain(new);
        for Watch(_, trigger) in self.reconciler.watches.iter().filter(|Watch(watched, _)| *watched == source)
        {
            let concerned: Vec<_> = match trigger {
                Trigger::All => subjects.iter().collect(),
                Trigger::SameNamespace => subjects.in_namespace(&changed.meta.namespace).collect(),
                Trigger::Indexed(_) if is_own_status => Vec::new(),
                Trigger::Indexed(keys) => {
                    let indexed = versions().flat_map(keys).flat_map(|key| subjects.indexed(&key));
                    indexed.filter(|subject| subject.meta.namespace == changed.meta.namespace).collect()
                }
                Trigger::Where(concerns) => subjects
                    .iter()
                    .filter(|subject| versions().any(|version| concerns(subject, version)))
                    .collect(),
            };
            for subject in concerned.into_iter().filter(|subject| subject.meta.uid != changed.meta.uid) {
                queue.add(Some(subject.meta.key()), Cause::Other);
            }
        }
    }

    fn enqueue_all(&self, queue: &mut Queue<Job>) {
        let subjects = self.context.cache.objects(self.reconciler.subjects).unwrap_or_default();
        let jobs = subjects.iter().map(|subject| Some(subject.meta.key()));
        jobs.chain(self.reconciler.singleton.map(|_| None)).for_each(|job| queue.add(job, Cause::Other));
    }
}

fn is_status_only(old: &Meta, new: &Meta) -> bool {
    *new == Meta { resource_version: new.resource_version.clone(), ..old.clone() }
}

/// Logs when a reconciler starts, and when it is dropped.
struct Running(&'static Reconciler);

impl Running {
    fn announce(reconciler: &'static Reconciler) -> Self {
        info!(resource = %reconciler.subjects.resource, "reconciling");
        Self(reconciler)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        info!(resource = %self.0.subjects.resource, "stopped reconciling");
    }
}
