//! Turns stored objects into the objects that they ask for. Knows no kind.
//!
//! A kind declares a [`Reconciler`], whose pure functions return a [`Plan`]. The `controller`
//! decides when an object gets a `pass`; the `runner` carries out the plan's steps; `status` and
//! `events` tell the user.

mod anchor;
mod child;
mod controller;
mod drift;
mod events;
mod handover;
mod leftovers;
mod outcome;
mod owner;
mod pass;
mod plan;
mod queue;
mod runner;
mod status;
mod throttle;

pub use anchor::{ANCHORED, Anchor, Cascade};
pub use child::{Child, Entropy};
pub use controller::Context;
pub use outcome::{Outcome, Progress, Reason};
pub use owner::{OWNED, Owner};
pub use plan::{Lane, Plan, Step};
#[cfg(test)]
pub use runner::{Effects, Runner};

use crate::{
    object::{Stored, WatchSpec},
    policy::{DynPolicy, Enforcement, Facts, Finding, Findings, Upstream, Verdict},
};

pub struct Reconciler {
    pub subjects: &'static WatchSpec,
    /// Its rules are run again on every pass, and what a stored object breaks is reported.
    pub policy: &'static dyn DynPolicy,
    /// The operator that it never works beside. The policy must read that one's Deployments.
    pub upstream: &'static Upstream,
    /// Everything that its plans read or write. No plan is made until all of it is known.
    pub watches: &'static [Watch],
    /// An error halts: the spec cannot be read, or acting on it would be unsafe.
    pub plan: fn(&Subject<'_>) -> Result<Plan, Reason>,
    /// For a subject that is being deleted. It cannot halt, since finalizers must always run.
    pub teardown: Option<fn(&Subject<'_>) -> Plan>,
    /// For a kind of which a cluster runs one, with or without an object. Its children belong to
    /// the kind as a whole, its passes take turns, and this plan runs besides the subjects' own.
    pub singleton: Option<fn(&Owner, &Facts<'_>) -> Plan>,
}

/// The object that a plan is made for, and all that the plan may know.
pub struct Subject<'a> {
    pub object: &'a Stored,
    pub owner: &'a Owner,
    pub facts: &'a Facts<'a>,
    findings: &'a Findings,
}

impl Subject<'_> {
    /// The rules that the object breaks and does not waive. How strictly the webhook admits has no
    /// bearing on these, so no flag can lift a halt.
    pub fn denials(&self) -> impl Iterator<Item = &Finding> {
        self.findings.denials().filter(|finding| !finding.rule.is_waived_on(&self.object.meta))
    }
}

pub struct Watch(pub &'static WatchSpec, pub Trigger);

/// Which subjects get a pass when a watched object changes.
pub enum Trigger {
    All,
    SameNamespace,
    /// Those of its namespace that are indexed under any of the keys that this returns for it.
    Indexed(fn(changed: &Stored) -> Vec<String>),
    Where(fn(subject: &Stored, changed: &Stored) -> bool),
}

impl Reconciler {
    /// The pure half of a pass. Without an `object`, it is the singleton's own.
    pub fn decide(
        &self,
        object: Option<&Stored>,
        enforcement: &Enforcement,
        facts: &Facts<'_>,
    ) -> (Plan, Verdict) {
        let owner = &self.owner(object);
        let Some(object) = object else {
            return (self.singleton.map_or_else(Plan::skip, |plan| plan(owner, facts)), Verdict::default());
        };
        let document = object.document();
        let findings = Findings::of(|found| self.policy.validate(&document, Some(&document), facts, found));
        let subject = Subject { object, owner, facts, findings: &findings };
        let plan = match self.teardown {
            _ if !object.meta.is_deleting() => (self.plan)(&subject).unwrap_or_else(Plan::halted),
            Some(teardown) => teardown(&subject),
            None => Plan::skip(),
        };
        (plan, enforcement.judge(findings, &object.meta))
    }

    fn owner(&self, object: Option<&Stored>) -> Owner {
        match object {
            Some(object) if self.singleton.is_none() => Owner::of(self.subjects.resource, &object.meta),
            _ => Owner::singleton(self.subjects.resource),
        }
    }

    /// What its plans and its rules see.
    pub fn sources(&self) -> Vec<&'static WatchSpec> {
        WatchSpec::distinct(self.watches.iter().map(|Watch(source, _)| *source).chain(self.policy.sources()))
    }

    fn plans_with_siblings(&self) -> bool {
        self.watches
            .iter()
            .any(|watch| matches!(watch, Watch(source, Trigger::SameNamespace) if *source == self.subjects))
    }

    /// Whether only the subject's own namespace matters of `source`.
    fn is_local(&self, source: &WatchSpec) -> bool {
        let is_local = |trigger: &Trigger| matches!(trigger, Trigger::SameNamespace | Trigger::Indexed(_));
        self.watches.iter().any(|Watch(watched, trigger)| *watched == source && is_local(trigger))
    }
}
