//! What a kind wants done, as data.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Child, Outcome, Owner, Reason};
use crate::object::{Condition, Key, Resource, Snapshot, Stored, Truth};

pub enum Step {
    /// Creates or repairs the child by server-side apply, and writes nothing if nothing differs.
    Apply(Child),
    /// Creates a child that the plan did not see, and never writes over one that is there.
    Create(Child),
    /// Goes on only if there is no such object, not even one that a watch's selector hides.
    ExpectAbsent(&'static Resource, Key),
    /// A merge patch, which is refused if the object has changed since it was seen.
    Patch(&'static Resource, Arc<Stored>, Value),
    /// Deletes the object, provided that it is marked as ours, and waits until it is gone.
    Delete(&'static Resource, Arc<Stored>),
    /// Waits until the resource's CRD is established.
    Require(&'static Resource),
    Wait(Reason),
    Halt(Reason),
    AddFinalizer(&'static str),
    RemoveFinalizer(&'static str),
    /// Sets or removes an annotation of the subject. Unlike status, any CRD and any backup keeps it.
    Annotate(&'static str, Option<String>),
}

impl Step {
    /// Labels `object` as `owner`'s. `None` if it is already.
    pub fn mark(resource: &'static Resource, object: &Arc<Stored>, owner: &Owner) -> Option<Self> {
        let patch = || json!({"metadata": {"labels": Value::from_iter(owner.labels())}});
        (!owner.owns(object)).then(|| Self::Patch(resource, Arc::clone(object), patch()))
    }

    /// Marks `object` as `owner`'s, and takes it out of the garbage collector's reach by dropping
    /// its references to owners of that kind. `None` if that is so already.
    pub fn adopt(resource: &'static Resource, object: &Arc<Stored>, owner: &Owner) -> Option<Self> {
        let references = &object.meta.owner_references;
        let others: Vec<_> = references.iter().filter(|reference| reference.kind != owner.kind).collect();
        (!owner.owns(object) || others.len() < references.len()).then(|| {
            let metadata = json!({"labels": Value::from_iter(owner.labels()), "ownerReferences": others});
            Self::Patch(resource, Arc::clone(object), json!({"metadata": metadata}))
        })
    }

    /// Deletes `objects`, given in the order of their creation, last first and one by one.
    pub fn prune<'a>(
        objects: impl IntoIterator<Item = (&'static Resource, &'a Arc<Stored>)>,
    ) -> impl Iterator<Item = Self> {
        let steps = objects.into_iter().map(|(resource, object)| Self::Delete(resource, Arc::clone(object)));
        steps.collect::<Vec<_>>().into_iter().rev()
    }

    /// Whether the lane certainly ends here in this pass.
    fn blocks(&self, objects: &Snapshot) -> bool {
        match self {
            Self::Wait(_) | Self::Halt(_) => true,
            Self::Delete(_, object) => object.meta.is_deleting(),
            Self::Require(resource) => !objects.is_installed(resource),
            _ => false,
        }
    }

    fn is_irreversible(&self, subject: Option<&Stored>) -> bool {
        match self {
            Self::Create(_) | Self::Delete(..) => true,
            Self::RemoveFinalizer(name) => subject.is_some_and(|subject| subject.meta.has_finalizer(name)),
            _ => false,
        }
    }
}

/// Steps that run in order, up to the first that cannot finish.
pub struct Lane {
    /// Tells it from the others of its stage, in status and Events.
    pub name: String,
    pub steps: Vec<Step>,
}

/// Something worth an Event, besides progress.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    pub is_warning: bool,
    pub note: Reason,
}

type StatusFields = Box<dyn Fn(&Outcome) -> Value + Send + Sync>;

/// Stages that run in order. The lanes of a stage are independent of each other, and the next
/// stage begins when all of them are done.
#[derive(Default)]
pub struct Plan {
    pub stages: Vec<Vec<Lane>>,
    /// What `Ready` says once every step is done.
    pub settled: Option<Reason>,
    pub events: Vec<Event>,
    pub conditions: Vec<Condition>,
    pub status: Option<StatusFields>,
    /// Where Events go when there is no subject.
    pub regarding: Option<(&'static Resource, Arc<Stored>)>,
    /// Whose children the steps touch, if not the subject's.
    pub owner: Option<Owner>,
    /// Nothing at all is written, not even status.
    pub is_skipped: bool,
    /// Counts as irreversible, whatever its steps.
    pub needs_fresh_read: bool,
}

impl Plan {
    pub fn new() -> Self {
        Self::default()
    }

    /// For an object that is none of our business.
    pub fn skip() -> Self {
        Self { is_skipped: true, ..Self::new() }
    }

    pub fn halted(note: Reason) -> Self {
        Self::new().then([Step::Halt(note)])
    }

    pub fn then(self, steps: impl IntoIterator<Item = Step>) -> Self {
        self.then_each([Lane { name: String::new(), steps: steps.into_iter().collect() }])
    }

    pub fn then_each(mut self, lanes: impl IntoIterator<Item = Lane>) -> Self {
        self.stages.push(lanes.into_iter().collect());
        self
    }

    /// For a patch or an apply that must not rest on a lagging cache, any more than a deletion.
    pub fn needs_fresh_read(self, needs_fresh_read: bool) -> Self {
        Self { needs_fresh_read: self.needs_fresh_read || needs_fresh_read, ..self }
    }

    pub fn ready_with(self, note: Reason) -> Self {
        Self { settled: Some(note), ..self }
    }

    pub fn event(mut self, note: Reason) -> Self {
        self.events.push(Event { is_warning: false, note });
        self
    }

    pub fn warn(mut self, note: Reason) -> Self {
        self.events.push(Event { is_warning: true, note });
        self
    }

    /// A condition of the kind's own, besides `Ready`.
    pub fn with_condition(mut self, kind: &str, status: Truth, note: Reason) -> Self {
        self.conditions.push(super::status::condition(kind, status, note));
        self
    }

    /// The kind's own fields of `status`. Each replaces the stored one, and null removes it.
    pub fn with_status(self, fields: impl Fn(&Outcome) -> Value + Send + Sync + 'static) -> Self {
        Self { status: Some(Box::new(fields)), ..self }
    }

    pub(super) fn ready_reason(&self) -> Reason {
        self.settled.clone().unwrap_or_else(|| Reason::new("Reconciled", "every object is as the spec asks"))
    }

    /// Whether running it may do something that a later pass could not take back.
    pub fn is_irreversible(&self, subject: Option<&Stored>, objects: &Snapshot) -> bool {
        if self.needs_fresh_read {
            return true;
        }
        for stage in &self.stages {
            let mut reachable =
                stage.iter().flat_map(|lane| lane.steps.iter().take_while(|step| !step.blocks(objects)));
            if reachable.any(|step| step.is_irreversible(subject)) {
                return true;
            }
            if stage.iter().flat_map(|lane| &lane.steps).any(|step| step.blocks(objects)) {
                break;
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        object::WatchSpec,
        testing::{outline, stored},
    };

    static THING: Resource = Resource::built_in("", "v1", "Thing", "things");

    fn thing(name: &str) -> Arc<Stored> {
        Arc::new(stored(json!({"metadata": {"name": name}})))
    }

    #[test]
    fn pruning_goes_in_reverse() {
        let plan = Plan::new().then(Step::prune([(&THING, &thing("first")), (&THING, &thing("second"))]));
        assert_eq!(outline(&plan), ["delete Thing second", "delete Thing first"]);
    }

    #[test]
    fn only_a_deletion_within_reach_is_irreversible() {
        let (delete, wait) = (|| Step::Delete(&THING, thing("a")), || Step::Wait(Reason::new("Slow", "")));
        let is_irreversible = |plan: Plan| plan.is_irreversible(None, &Snapshot::default());
        assert!(is_irreversible(Plan::new().then([delete(), wait()])));
        assert!(is_irreversible(Plan::new().then([]).then([delete()])));
        assert!(!is_irreversible(Plan::new().then([wait(), delete()])));
        assert!(!is_irreversible(Plan::new().then([wait()]).then([delete()])));
    }

    #[test]
    fn creating_is_irreversible_and_applying_only_where_the_plan_says_so() {
        static THINGS: WatchSpec = WatchSpec::all(&THING);
        let plan = |step: fn(Child) -> Step| {
            Plan::new().then([step(Child::new(&THINGS, Key::default(), json!({})))])
        };
        let plans = [plan(Step::Create), plan(Step::Apply), plan(Step::Apply).needs_fresh_read(true)];
        assert_eq!(plans.map(|plan| plan.is_irreversible(None, &Snapshot::default())), [true, false, true]);
    }
}
