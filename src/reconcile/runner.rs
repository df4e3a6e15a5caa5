//! Carries out a plan's steps.

use std::{collections::HashMap, sync::Arc};

use futures::{FutureExt, StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json, value::RawValue};
use tracing::info;

use super::{
    Child, Entropy, Lane, Outcome, Owner, Plan, Progress, Reason, Step, drift::drift, throttle::Throttle,
};
use crate::{
    cluster::{self, Client},
    object::{Key, Resource, Snapshot, Stored, raw},
};

const LANES_AT_ONCE: usize = 8;

/// By uid, the drift that a child still had after we applied it.
pub type LastingDrift = HashMap<String, u64>;

pub struct Runner<'a, C> {
    pub api: &'a C,
    pub resource: &'static Resource,
    pub owner: &'a Owner,
    pub objects: &'a Snapshot,
    pub lasting_drift: &'a LastingDrift,
    pub effects: Mutex<Effects>,
}

/// What a run leaves behind.
#[derive(Default)]
pub struct Effects {
    /// The subject, as our own writes left it.
    pub subject: Option<Arc<Stored>>,
    pub lasting_drift: LastingDrift,
    pub throttle: Throttle,
    pub wrote: bool,
}

/// The error is where the lane stops.
type StepResult<T = ()> = Result<T, Progress>;

impl<C: Client> Runner<'_, C> {
    pub async fn run(&self, plan: &Plan) -> Outcome {
        let mut outcome = Outcome::default();
        for stage in &plan.stages {
            let lanes: Vec<_> = stage.iter().map(|lane| self.run_lane(lane).boxed()).collect();
            outcome.0.extend(stream::iter(lanes).buffered(LANES_AT_ONCE).collect::<Vec<_>>().await);
            if !outcome.is_done() {
                break;
            }
        }
        outcome
    }

    async fn run_lane(&self, lane: &Lane) -> (String, Progress) {
        // A lane that finds nothing to do never waits, and thousands in a row would hold up the Lease.
        tokio::task::yield_now().await;
        for step in &lane.steps {
            if let Err(progress) = self.run_step(step).await {
                return (lane.name.clone(), progress);
            }
        }
        (lane.name.clone(), Progress::Done)
    }

    async fn run_step(&self, step: &Step) -> StepResult {
        match step {
            Step::Apply(child) => {
                let object = self.apply(child).await?;
                child.check_gate(&object).map_err(Progress::Waiting)
            }
            Step::Create(child) => self.create(child).await,
            Step::ExpectAbsent(resource, key) => self.expect_absent(resource, key).await,
            Step::Patch(resource, object, patch) => {
                self.patch(resource, object, patch.clone()).await.map(drop)
            }
            Step::Delete(resource, object) => self.delete(resource, object).await,
            Step::Require(resource) => self.require(resource),
            Step::Wait(note) => Err(Progress::Waiting(note.clone())),
            Step::Halt(note) => Err(Progress::Halted(note.clone())),
            Step::AddFinalizer(name) => self.set_finalizer(name, true).await,
            Step::RemoveFinalizer(name) => self.set_finalizer(name, false).await,
            Step::Annotate(key, value) => self.annotate(key, value.as_deref()).await,
        }
    }

    async fn apply(&self, child: &Child) -> StepResult<Arc<Stored>> {
        let resource = child.source.resource;
        self.require(resource)?;
        let manifest = child.manifest(self.owner);
        if let Some(cached) = self.objects.all(child.source).get(&child.key)
            && self.is_settled(child, &manifest, cached)?
        {
            return Ok(Arc::clone(cached));
        }

        // The cache may lag behind our last write, and may not select an object that is not ours.
        let live = self.api.get(resource, &child.key).await.map_err(failed("read", child))?;
        let applied = match live {
            None => {
                self.check_throttle(child)?;
                self.api.apply(resource, &child.key, &manifest).await
            }
            Some(live) => {
                child.check_claim(self.owner, &live).map_err(Progress::Halted)?;
                if self.is_settled(child, &manifest, &live)? {
                    return Ok(Arc::new(live));
                }
                self.check_throttle(child)?;
                self.repair(child, &live, &manifest).await
            }
        };
        let applied = applied.map_err(failed("apply", child))?;
        self.wrote("applied", resource, &applied);
        self.effects.lock().throttle.record(child);
        if let Some(lasting) = drift(&manifest, &applied) {
            self.effects.lock().lasting_drift.insert(applied.meta.uid.clone(), lasting);
        }
        Ok(Arc::new(applied))
    }

    async fn create(&self, child: &Child) -> StepResult {
        let resource = child.source.resource;
        self.check_throttle(child)?;
        let mut entropy = Entropy::default();
        aws_lc_rs::rand::fill(&mut entropy)
            .map_err(|_| Progress::Failed(Reason::new("NoEntropy", "the system gave no random bytes")))?;
        let manifest = child.first_manifest(self.owner, entropy);
        let created = self.api.create(resource, &child.key.namespace, &manifest).await;
        let created = created.map_err(|error| match error {
            _ if error.is_conflict() => in_the_way(child),
            _ => failed("create", child)(error),
        })?;
        self.wrote("created", resource, &created);
        self.effects.lock().throttle.record(child);
        Ok(())
    }

    fn check_throttle(&self, child: &Child) -> StepResult {
        self.effects.lock().throttle.check(child).map_err(Progress::Failed)
    }

    async fn expect_absent(&self, resource: &'static Resource, key: &Key) -> StepResult {
        let target = format!("{} {key}", resource.kind);
        let found = self.api.get(resource, key).await.map_err(failed("read", &target))?;
        found.map_or(Ok(()), |_| Err(in_the_way(&target)))
    }

    /// An apply cannot remove a field that someone else set. Where ours are invalid beside it, a
    /// merge patch clears the way: it honours the nulls in the child's spec.
    async fn repair(
        &self,
        child: &Child,
        live: &Stored,
        manifest: &RawValue,
    ) -> Result<Stored, cluster::Error> {
        let resource = child.source.resource;
        let manifest = raw::overlay(manifest, &raw::of(&json!({"metadata": {"uid": live.meta.uid}})));
        match (self.api.apply(resource, &child.key, &manifest).await, child.body.get("spec")) {
            (Err(error), Some(spec)) if error.is_invalid() => {
                self.api.patch(resource, &live.meta, json!({"spec": spec})).await?;
                self.api.apply(resource, &child.key, &manifest).await
            }
            (result, _) => result,
        }
    }

    fn is_settled(&self, child: &Child, manifest: &RawValue, object: &Stored) -> StepResult<bool> {
        if object.meta.is_deleting() {
            return Err(being_deleted(child.source.resource.kind, object));
        }
        let Some(drift) = drift(manifest, object) else {
            return Ok(true);
        };
        let is_lasting = self.lasting_drift.get(&object.meta.uid) == Some(&drift);
        if is_lasting {
            self.effects.lock().lasting_drift.insert(object.meta.uid.clone(), drift);
        }
        Ok(is_lasting)
    }

    async fn patch(&self, resource: &'static Resource, object: &Stored, patch: Value) -> StepResult<Stored> {
        let target = format!("{} {}", resource.kind, object.meta.key());
        let patched = self.api.patch(resource, &object.meta, patch).await.map_err(|error| match error {
            _ if error.is_not_found() => Progress::Raced,
            _ => failed("patch", &target)(error),
        })?;
        self.wrote("patched", resource, &patched);
        Ok(patched)
    }

    async fn delete(&self, resource: &'static Resource, object: &Stored) -> StepResult {
        let target = format!("{} {}", resource.kind, object.meta.key());
        if !self.owner.owns(object) {
            return Err(Progress::Halted(Reason::new("NotOurs", format!("{target} is not ours to delete"))));
        }
        if !object.meta.is_deleting() {
            self.api.delete(resource, &object.meta).await.map_err(failed("delete", &target))?;
            self.wrote("deleted", resource, object);
        }
        Err(being_deleted(resource.kind, object))
    }

    fn require(&self, resource: &Resource) -> StepResult {
        if self.objects.is_installed(resource) {
            return Ok(());
        }
        let message = format!("waiting for the CRD {resource}, serving {}", resource.version);
        Err(Progress::Waiting(Reason::new("CRDMissing", message)))
    }

    async fn set_finalizer(&self, name: &str, is_wanted: bool) -> StepResult {
        let subject = self.effects.lock().subject.clone();
        let Some(subject) = subject.filter(|subject| subject.meta.has_finalizer(name) != is_wanted) else {
            return Ok(());
        };
        let others = subject.meta.finalizers.iter().map(String::as_str).filter(|other| *other != name);
        let finalizers: Vec<_> = others.chain(is_wanted.then_some(name)).collect();
        self.patch_subject(&subject, json!({"finalizers": finalizers})).await
    }

    async fn annotate(&self, key: &str, value: Option<&str>) -> StepResult {
        let subject = self.effects.lock().subject.clone();
        let Some(subject) = subject.filter(|subject| subject.meta.annotation(key) != value) else {
            return Ok(());
        };
        self.patch_subject(&subject, json!({"annotations": {key: value}})).await
    }

    async fn patch_subject(&self, subject: &Stored, metadata: Value) -> StepResult {
        let patched = self.patch(self.resource, subject, json!({"metadata": metadata})).await?;
        self.effects.lock().subject = Some(Arc::new(patched));
        Ok(())
    }

    fn wrote(&self, verb: &str, resource: &Resource, object: &Stored) {
        info!(kind = resource.kind, name = %object.meta.key(), "{verb}");
        self.effects.lock().wrote = true;
    }
}

fn being_deleted(kind: &str, object: &Stored) -> Progress {
    Progress::Waiting(Reason::new("Deleting", format!("waiting for {kind} {} to go", object.meta.key())))
}

/// A failure and not a halt, since no watch may report that the object has gone.
fn in_the_way(target: &impl std::fmt::Display) -> Progress {
    let message = format!(
        "{target} is not marked as made for this, so it is left alone; delete it if nothing needs it"
    );
    Progress::Failed(Reason::new("NameTaken", message))
}

fn failed(verb: &str, target: &impl std::fmt::Display) -> impl FnOnce(cluster::Error) -> Progress {
    move |error| match error {
        _ if error.is_conflict() => Progress::Raced,
        _ => Progress::Failed(Reason::new("RequestFailed", format!("cannot {verb} {target}: {error}"))),
    }
}
