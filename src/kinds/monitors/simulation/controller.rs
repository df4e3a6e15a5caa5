//! Passes that take one step at a time, over caches that lag.

use std::{collections::HashMap, sync::Arc};

use serde_json::json;

use super::server::{Server, text};
use crate::{
    kinds::{
        Settings,
        monitors::{FAMILY, WATCHES},
    },
    object::{Objects, Resource, Snapshot, Stored, WatchSpec},
    policy::{Enforcement, Facts},
    reconcile::{Outcome, Owner, Plan, Reconciler, Step, Watch},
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
    pub plan: Plan,
    is_blocked: bool,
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
            let mut objects = Snapshot::default();
            reconciler.sources().into_iter().for_each(|source| objects.learn(source, list(source)));
            reconciler
                .decide(Some(subject), &Enforcement::default(), &Facts::in_cluster(&settings, objects))
                .0
        };
        let mut plan = decide(&subject, &|source| self.caches[source.resource.kind].0.clone());
        if plan.is_irreversible(Some(&subject), &Snapshot::default()) {
            let live = server.list(reconciler.subjects).get(&subject.meta.key()).cloned();
            subject = live.filter(|live| live.meta.uid == subject.meta.uid)?;
            plan = decide(&subject, &|source| server.list(source));
        }
        self.passes.push(Pass { source: reconciler.subjects, subject, plan, is_blocked: false });
        self.passes.last()
    }

    /// Runs a pass up to its next write. `before` sees each step first.
    pub fn proceed(&mut self, server: &mut Server, choice: usize, mut before: impl FnMut(&Server, &Step)) {
        let Some(index) = choice.checked_rem(self.passes.len()) else { return };
        let (version, mut pass) = (server.version, self.passes.swap_remove(index));
        while server.version == version {
            let Some((lane, step)) = pass.next_step(choice / 8) else {
                pass.report(server);
                return;
            };
            before(server, &step);
            if !self.run(server, &pass, &step) {
                pass.is_blocked = true;
                pass.plan.stages[0][lane].steps.clear();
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

    /// Whether the lane goes on.
    fn run(&self, server: &mut Server, pass: &Pass, step: &Step) -> bool {
        let own = Owner::of(pass.source.resource, &pass.subject.meta);
        let owner = pass.plan.owner.as_ref().unwrap_or(&own);
        match step {
            Step::Apply(child) => {
                let cached = self.caches[child.source.resource.kind].0.get(&child.key);
                if !cached.is_some_and(|cached| child.is_revision_of(cached))
                    && !server.create(child.source, child.manifest(owner))
                {
                    server.patch(child.source, &child.key.name, &child.manifest(owner));
                }
                true
            }
            Step::Create(child) => {
                let entropy = u128::from(server.version).to_le_bytes();
                server.create(child.source, child.first_manifest(owner, entropy))
            }
            Step::ExpectAbsent(resource, key) => server.get(source_of(resource), &key.name).is_none(),
            Step::Patch(resource, seen, patch) => patch_unchanged(server, source_of(resource), seen, patch),
            Step::Delete(resource, seen) => {
                assert!(owner.owns(seen), "{seen:?} is not ours to delete");
                let live = server.get(source_of(resource), &seen.meta.name);
                if live.is_some_and(|live| live["metadata"]["uid"] == seen.meta.uid) {
                    server.delete(source_of(resource), &seen.meta.name);
                }
                false
            }
            Step::RemoveFinalizer(_) => patch_unchanged(
                server,
                pass.source,
                &pass.subject,
                &json!({"metadata": {"finalizers": null}}),
            ),
            Step::Annotate(key, value) => {
                let patch = json!({"metadata": {"annotations": {*key: value}}});
                pass.subject.meta.annotation(key) == value.as_deref()
                    || patch_unchanged(server, pass.source, &pass.subject, &patch)
            }
            Step::Wait(_) | Step::Halt(_) => false,
            Step::Require(_) | Step::AddFinalizer(_) => unreachable!("these plans have no such step"),
        }
    }
}

impl Pass {
    fn next_step(&mut self, choice: usize) -> Option<(usize, Step)> {
        loop {
            let lanes = self.plan.stages.first_mut()?;
            lanes.retain(|lane| !lane.steps.is_empty());
            if let Some(lane) = choice.checked_rem(lanes.len()) {
                return Some((lane, lanes[lane].steps.remove(0)));
            } else if self.is_blocked {
                return None;
            }
            self.plan.stages.remove(0);
        }
    }

    fn report(&self, server: &mut Server) {
        if let Some(status) = &self.plan.status {
            patch_unchanged(
                server,
                self.source,
                &self.subject,
                &json!({"status": status(&Outcome::default())}),
            );
        }
    }
}

fn patch_unchanged(
    server: &mut Server,
    source: &WatchSpec,
    seen: &Stored,
    patch: &serde_json::Value,
) -> bool {
    let live = server.get(source, &seen.meta.name);
    let is_unchanged =
        live.is_some_and(|live| text(&live["metadata"]["resourceVersion"]) == seen.meta.resource_version);
    if is_unchanged {
        server.patch(source, &seen.meta.name, patch);
    }
    is_unchanged
}
