//! What the unit tests of rules, defaults and plans share.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    kinds::Settings,
    object::{Definition, Definitions, Document, Objects, Resource, Snapshot, Stored, WatchSpec},
    policy::{Access, DynPolicy, Enforcement, Facts, Finding, Findings, Verdict},
    reconcile::{Plan, Reconciler, Step},
};

/// The time in every scene, in Unix seconds.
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
        let mut known = Objects::default();
        for object in objects {
            known.insert(Arc::new(stored(object).trimmed(source.keep)));
        }
        self.objects.insert(0, (source, known));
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
        }
    }

    pub fn create(&self, policy: &dyn DynPolicy, object: Value) -> String {
        brief(&self.verdict(policy, object, None).findings)
    }

    pub fn update(&self, policy: &dyn DynPolicy, old: Value, new: Value) -> String {
        brief(&self.verdict(policy, new, Some(old)).findings)
    }

    pub fn delete(&self, policy: &dyn DynPolicy, object: Value) -> String {
        with_documents(&object, None, |object, _| {
            brief(policy.validate_deletion(object, &self.facts()).iter())
        })
    }

    /// What a create is told.
    pub fn messages(&self, policy: &dyn DynPolicy, object: Value) -> Vec<String> {
        self.verdict(policy, object, None).findings.into_iter().map(|finding| finding.message).collect()
    }

    pub fn verdict(&self, policy: &dyn DynPolicy, new: Value, old: Option<Value>) -> Verdict {
        with_documents(&new, old.as_ref(), |new, old| {
            Enforcement::default().judge_write(policy, new, old, &self.facts())
        })
    }

    pub fn access(&self, policy: &dyn DynPolicy, new: Value, old: Option<Value>) -> Option<Access> {
        with_documents(&new, old.as_ref(), |new, old| policy.access(new, old, &self.facts()))
    }

    /// The defaulted object and the warnings. Asserts that a second pass changes nothing.
    pub fn default(&self, policy: &dyn DynPolicy, mut object: Value, old: Option<Value>) -> (Value, String) {
        let pass = |object: &Value| {
            with_documents(object, old.as_ref(), |new, old| policy.mutate(new, old, &self.facts()))
        };
        let first = pass(&object);
        json_patch::patch(&mut object, &first.patch).unwrap();
        assert_eq!(pass(&object).patch.0, [], "a second pass over {object}");
        (object, brief(first.findings.iter()))
    }

    pub fn plan(&self, reconciler: &Reconciler, subject: Value) -> Plan {
        reconciler.decide(Some(&stored(subject)), &Enforcement::default(), &self.facts()).0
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
