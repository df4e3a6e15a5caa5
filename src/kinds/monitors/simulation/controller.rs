//! Passes that take one step at a time, over caches that lag.

use std::{collections::HashMap, sync::Arc};

use futures::{FutureExt, StreamExt, channel::mpsc, future::BoxFuture};
use serde_json::json;

use super::{
    client::{Remote, Request, Verb},
    server::Server,
};
use crate::{
    kinds::monitors::{FAMILY, WATCHES},
    object::{Definition, Definitions, Objects, Resource, Snapshot, Stored, WatchSpec},
    policy::{Enforcement, Facts},
    reconcile::{Effects, Outcome, Owner, Plan, Progress, Reconciler, Runner, Watch},
    settings::Settings,
    testing::assert_children_fit_their_types,
};

#[derive(Default)]
pub struct Controller {
    pub crashes_after_each_write: bool,
    /// By kind, the objects and the server's version when they were listed.
    caches: HashMap<&'static str, (Objects, u64)>,
    pub passes: Vec<Pass>,
    /// By subject, the caches' versions in its last pass. Until they move, nothing wakes it.
    seen: HashMap<String, u64>,
}

pub struct Pass {
    source: &'static WatchSpec,
    subject: Arc<Stored>,
    pub plan: Arc<Plan>,
    run: BoxFuture<'static, (Outcome, Effects)>,
    requests: mpsc::UnboundedReceiver<Request>,
    /// One for each lane that is under way.
    waiting: Vec<Request>,
}

pub fn sources() -> impl Iterator<Item = &'static WatchSpec> {
    WATCHES.iter().map(|Watch(source, _)| *source)
}

fn source_of(resource: &Resource) -> &'static WatchSpec {
    sources().find(|source| source.resource == resource).unwrap()
}

impl Controller {
    pub fn crash(&mut self, server: &Server) {
        self.passes.clear();
        self.seen.clear();
        sources().for_each(|source| self.refresh(server, source));
    }

    pub fn refresh(&mut self, server: &Server, source: &'static WatchSpec) {
        self.caches.insert(source.resource.kind, (server.list(source), server.version));
    }

    /// Whether every subject has had a whole pass over what the server now holds.
    pub fn is_idle(&self, server: &Server) -> bool {
        self.passes.is_empty()
            && self.caches.values().all(|(_, version)| *version == server.version)
            && self.due().is_empty()
    }

    /// Starts a pass if one is due, and returns it.
    pub fn start(&mut self, server: &Server, choice: usize) -> Option<&Pass> {
        let due = self.due();
        let (reconciler, mut subject) = due.get(choice % due.len().max(1))?.clone();
        self.seen.insert(subject.meta.uid.clone(), self.progress());
        let settings = Settings::default();
        let decide = |subject: &Stored, list: &dyn Fn(&'static WatchSpec) -> Objects| {
            let mut objects = Snapshot::new(Some(Arc::new(definitions())));
            // The upstream operator is no part of the model.
            let read =
                reconciler.sources().into_iter().filter(|source| *source != reconciler.upstream.deployments);
            read.for_each(|source| objects.learn(source, list(source)));
            let facts = Facts::in_cluster(&settings, objects);
            (reconciler.decide(Some(subject), &Enforcement::default(), &facts).0, facts.objects)
        };
        let (mut plan, mut objects) = decide(&subject, &|source| self.caches[source.resource.kind].0.clone());
        if plan.is_irreversible(Some(&subject), &objects) {
            let live = server.list(reconciler.subjects).get(&subject.meta.key()).cloned();
            subject = live.filter(|live| live.meta.resource_version == subject.meta.resource_version)?;
            (plan, objects) = decide(&subject, &|source| server.list(source));
            assert_children_fit_their_types(&plan);
        }
        self.passes.push(Pass::new(reconciler.subjects, subject, plan, objects));
        self.passes.last()
    }

    /// Runs a pass up to its next write. `before` sees each request first.
    pub fn proceed(&mut self, server: &mut Server, choice: usize, mut before: impl FnMut(&Server, &Request)) {
        let Some(index) = choice.checked_rem(self.passes.len()) else { return };
        let (version, mut pass) = (server.version, self.passes.swap_remove(index));
        while server.version == version {
            if let Some((outcome, effects)) = (&mut pass.run).now_or_never() {
                return pass.report(server, &outcome, effects);
            }
            pass.waiting.extend(std::iter::from_fn(|| pass.requests.next().now_or_never()?));
            if let Some(lane) = (choice / 8).checked_rem(pass.waiting.len()) {
                let request = pass.waiting.swap_remove(lane);
                before(server, &request);
                drop(request.reply.send(server.serve(
                    source_of(request.resource),
                    &request.name,
                    request.verb,
                )));
            }
        }
        self.passes.push(pass);
        if self.crashes_after_each_write {
            self.crash(server);
        }
    }

    fn progress(&self) -> u64 {
        self.caches.values().map(|(_, version)| version).sum()
    }

    fn due(&self) -> Vec<(&'static Reconciler, Arc<Stored>)> {
        let subjects = FAMILY.reconcilers.iter().flat_map(|reconciler| {
            self.caches[reconciler.subjects.resource.kind]
                .0
                .iter()
                .map(|subject| (*reconciler, Arc::clone(subject)))
        });
        let is_due = |(reconciler, subject): &(&Reconciler, Arc<Stored>)| {
            let is_running = |pass: &Pass| {
                pass.source == reconciler.subjects && pass.subject.meta.name == subject.meta.name
            };
            self.seen.get(&subject.meta.uid) != Some(&self.progress()) && !self.passes.iter().any(is_running)
        };
        subjects.filter(is_due).collect()
    }
}

fn definitions() -> Definitions {
    let ours = Definition { ours: true, namespaced: true, ..Definition::default() };
    FAMILY.crds.iter().map(|crd| (crd.resource, ours.clone())).collect()
}

impl Pass {
    fn new(source: &'static WatchSpec, subject: Arc<Stored>, plan: Plan, objects: Snapshot) -> Self {
        let (sender, requests) = mpsc::unbounded();
        let owner = plan.owner.clone().unwrap_or_else(|| Owner::of(source.resource, &subject.meta));
        let effects = Effects { subject: Some(Arc::clone(&subject)), ..Effects::default() };
        let plan = Arc::new(plan);
        let steps = Arc::clone(&plan);
        let run = async move {
            let runner = Runner {
                api: &Remote(sender),
                resource: source.resource,
                owner: &owner,
                objects: &objects,
                lasting_drift: &HashMap::new(),
                effects: effects.into(),
            };
            (runner.run(&steps).await, runner.effects.into_inner())
        };
        Self { source, subject, plan, run: run.boxed(), requests, waiting: Vec::new() }
    }

    fn report(&self, server: &mut Server, outcome: &Outcome, effects: Effects) {
        if let (Some(status), Some(subject)) = (&self.plan.status, effects.subject)
            && outcome.overall() != Progress::Raced
        {
            let resource_version = subject.meta.resource_version.clone();
            let patch = Verb::Patch { resource_version, patch: json!({"status": status(outcome)}) };
            drop(server.serve(self.source, &subject.meta.name, patch));
        }
    }
}
