//! What the unit tests of rules, defaults and plans share.

mod examples;
pub mod fleet;
pub mod rook;
pub mod volumes;

use std::sync::Arc;

use k8s_openapi::{
    api::{apps, batch, core, policy},
    jiff::Timestamp,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    object::{Definition, Definitions, Document, Objects, Resource, Snapshot, Stored, WatchSpec, raw},
    policy::{Basis, DynPolicy, Enforcement, Facts, Finding, Findings, Reconciled, Request, Verdict},
    reconcile::{Owner, Plan, Reconciler, Step},
    settings::Settings,
};

/// The time in every fixture, in Unix seconds.
pub const NOW: i64 = 1_800_000_000;

pub fn stored(object: Value) -> Stored {
    serde_json::from_str(&object.to_string()).unwrap()
}

/// `severity rule field`, one finding a line.
fn brief<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let line =
        |finding: &Finding| format!("{} {} {}", finding.severity.as_str(), finding.rule.id, finding.field);
    findings.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Runs `check` on each row's value, and expects that row's findings in [`brief`].
pub fn assert_table<T: DeserializeOwned>(
    rows: impl IntoIterator<Item = (Value, impl AsRef<str>)>,
    check: impl Fn(&T, &mut Findings),
) {
    for (value, expected) in rows {
        let mut findings = Findings::default();
        check(&serde_json::from_value(value.clone()).unwrap(), &mut findings);
        assert_eq!(brief(findings.iter()), expected.as_ref(), "{value}");
    }
}

/// A plan's steps, one a line.
pub fn outline(plan: &Plan) -> Vec<String> {
    let line = |step: &Step| match step {
        Step::Apply(child) => format!("apply {child}"),
        Step::Create(child) => format!("create {child}"),
        Step::ExpectAbsent(resource, key) => format!("expect no {} {key}", resource.kind),
        Step::Patch(resource, object, _) => format!("patch {} {}", resource.kind, object.meta.key()),
        Step::Delete(resource, object) => format!("delete {} {}", resource.kind, object.meta.key()),
        Step::Require(resource) => format!("require {}", resource.kind),
        Step::Wait(note) => format!("wait {}", note.reason),
        Step::Halt(note) => format!("halt {}", note.reason),
        Step::AddFinalizer(name) => format!("add finalizer {name}"),
        Step::RemoveFinalizer(name) => format!("remove finalizer {name}"),
        Step::Annotate(key, _) => format!("annotate {key}"),
    };
    plan.stages.iter().flatten().flat_map(|lane| &lane.steps).map(line).collect()
}

/// The world around the object under test. Verdicts come back in [`brief`].
#[derive(Default)]
pub struct Fixture {
    pub settings: Settings,
    pub request: Option<Request>,
    connected: bool,
    definitions: Definitions,
    objects: Vec<(&'static WatchSpec, Objects)>,
}

impl Fixture {
    pub fn offline() -> Self {
        Default::default()
    }

    /// A cluster of which nothing is known yet.
    pub fn cluster() -> Self {
        Self { connected: true, ..Self::offline() }
    }

    pub fn installed(self, resource: &'static Resource) -> Self {
        self.defined(resource, true)
    }

    /// Under its own CRD, which Stowgate is told to reconcile.
    pub fn reconciling(resource: &'static Resource) -> Self {
        Self { settings: Settings::default().with(Reconciled::Auto), ..Self::cluster() }.installed(resource)
    }

    pub fn beside_upstream(self, resource: &'static Resource) -> Self {
        self.defined(resource, false)
    }

    fn defined(mut self, resource: &'static Resource, ours: bool) -> Self {
        self.definitions
            .insert(resource, Definition { ours, namespaced: resource.namespaced, ..Definition::default() });
        self
    }

    /// Makes `source` known, and installs its CRD if there is none.
    pub fn with(mut self, source: &'static WatchSpec, objects: impl IntoIterator<Item = Value>) -> Self {
        let known = objects.into_iter().map(|object| Arc::new(source.trim(stored(object)))).collect();
        self.objects.push((source, known));
        if self.definitions.contains_key(source.resource) { self } else { self.installed(source.resource) }
    }

    pub fn facts(&self) -> Facts<'_> {
        let mut objects = Snapshot::new(Some(Arc::new(self.definitions.clone())));
        self.objects.iter().for_each(|(source, known)| objects.learn(source, known.clone()));
        Facts {
            now: Timestamp::from_second(NOW).unwrap(),
            settings: &self.settings,
            objects,
            connected: self.connected,
            request: self.request,
        }
    }

    /// Reading anything but `sources` panics.
    fn facts_within(&self, sources: Vec<&'static WatchSpec>) -> Facts<'_> {
        let mut facts = self.facts();
        facts.objects.declared = Some(sources);
        facts
    }

    pub fn create(&self, policy: &dyn DynPolicy, object: Value) -> String {
        brief(&self.verdict(policy, object, None).findings)
    }

    pub fn update(&self, policy: &dyn DynPolicy, old: Value, new: Value) -> String {
        brief(&self.verdict(policy, new, Some(old)).findings)
    }

    pub fn delete(&self, policy: &dyn DynPolicy, object: Value) -> String {
        with_documents(&object, None, |object, _| {
            brief(policy.validate_deletion(object, &self.facts_within(policy.deletion_sources())).iter())
        })
    }

    /// What a create is told.
    pub fn messages(&self, policy: &dyn DynPolicy, object: Value) -> Vec<String> {
        self.verdict(policy, object, None)
            .findings
            .into_iter()
            .map(|finding| finding.message.to_string())
            .collect()
    }

    pub fn verdict(&self, policy: &dyn DynPolicy, new: Value, old: Option<Value>) -> Verdict {
        with_documents(&new, old.as_ref(), |new, old| {
            let catalogue = crate::kinds::catalogue().map(|(_, rule)| rule).collect();
            let enforcement = Enforcement { catalogue, ..Enforcement::default() };
            let judge = |facts| enforcement.judge_write(policy, new, old, &facts);
            let verdict = judge(self.facts_within(policy.all_sources()));
            // The webhook confirms a denial by reading again only what its rule declares.
            for denial in
                verdict.denials().filter(|it| it.rule.basis == Basis::Cluster && it.rule.guards.is_none())
            {
                let mut facts = self.facts();
                let undeclared =
                    self.objects.iter().filter(|(source, _)| !denial.rule.reads.contains(source));
                undeclared.for_each(|(source, _)| facts.objects.learn(source, Objects::default()));
                assert!(
                    judge(facts).denials().any(|again| again.rule.id == denial.rule.id),
                    "{} reads more than it declares",
                    denial.rule.id
                );
            }
            verdict
        })
    }

    /// The rights that the write takes, as `verb plural namespace`.
    pub fn rights(&self, policy: &dyn DynPolicy, new: Value, old: Option<Value>) -> Vec<String> {
        let facts = self.facts_within(policy.sources());
        let access = with_documents(&new, old.as_ref(), |new, old| policy.access(new, old, &facts));
        let rights = access.iter().flat_map(|access| &access.rights);
        rights
            .map(|it| format!("{} {} {}", it.verb, it.resource.plural, it.namespace).trim_end().into())
            .collect()
    }

    /// The defaulted object and the warnings. Asserts that a second pass changes nothing.
    pub fn default(&self, policy: &dyn DynPolicy, mut object: Value, old: Option<Value>) -> (Value, String) {
        let pass = |object: &Value| {
            with_documents(object, old.as_ref(), |new, old| {
                policy.mutate(new, old, &self.facts_within(policy.sources()))
            })
        };
        let first = pass(&object);
        json_patch::patch(&mut object, &first.patch).unwrap();
        assert_eq!(pass(&object).patch.0, [], "a second pass over {object}");
        (object, brief(first.findings.iter()))
    }

    pub fn plan(&self, reconciler: &Reconciler, subject: Value) -> Plan {
        let facts = self.facts_within(reconciler.sources());
        let plan = reconciler.decide(Some(&stored(subject)), &Enforcement::default(), &facts).0;
        assert_children_fit_their_types(&plan);
        plan
    }
}

/// A misspelt or mistyped field of a built-in kind does not survive a round trip through its type.
pub fn assert_children_fit_their_types(plan: &Plan) {
    fn round_trip<T: DeserializeOwned + Serialize>(manifest: &Value) -> Value {
        json!(T::deserialize(manifest).unwrap())
    }
    for step in plan.stages.iter().flatten().flat_map(|lane| &lane.steps) {
        let (Step::Apply(child) | Step::Create(child)) = step else { continue };
        let resource = child.source.resource;
        let manifest = json!(raw::without_nulls(&child.first_manifest(&Owner::singleton(resource), [0; 32])));
        let typed = match resource.kind {
            _ if resource.custom => continue,
            "ConfigMap" => round_trip::<core::v1::ConfigMap>,
            "Deployment" => round_trip::<apps::v1::Deployment>,
            "Job" => round_trip::<batch::v1::Job>,
            "PersistentVolumeClaim" => round_trip::<core::v1::PersistentVolumeClaim>,
            "Pod" => round_trip::<core::v1::Pod>,
            "PodDisruptionBudget" => round_trip::<policy::v1::PodDisruptionBudget>,
            "Secret" => round_trip::<core::v1::Secret>,
            "Service" => round_trip::<core::v1::Service>,
            other => panic!("name the type of {other} here"),
        };
        assert_eq!(typed(&manifest), manifest, "{child}");
    }
}

fn with_documents<T>(
    new: &Value,
    old: Option<&Value>,
    f: impl FnOnce(&Document<'_>, Option<&Document<'_>>) -> T,
) -> T {
    let (new, old) = (new.to_string(), old.map(Value::to_string));
    let old: Option<Document<'_>> = old.as_deref().map(|old| serde_json::from_str(old).unwrap());
    f(&serde_json::from_str(&new).unwrap(), old.as_ref())
}
