//! Judges what a cluster stores. It only ever gets and lists.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use futures::future::join_all;
use serde_json::{Value, json};

use super::{
    Judge, parallel,
    report::{Remark, Report, Subject},
    wrong_types,
};
use crate::{
    cluster::{Api, CRD, Error, describe},
    kinds::Settings,
    object::{Definitions, Key, Meta, Objects, Resource, Snapshot, Source, Stored},
    policy::{Basis, Facts, Findings, Guard},
    text,
};

pub struct Scope {
    /// `None` for all.
    pub namespace: Option<String>,
    pub has_cluster_scoped: bool,
}

pub struct Audit<'a> {
    judge: &'a Judge,
    api: Api,
    scope: Scope,
    lists_begun: AtomicUsize,
    lists_done: AtomicUsize,
    objects_read: AtomicUsize,
}

/// What could not be listed, by its cause. A cluster that is down is then one error.
type Failures = BTreeMap<String, Vec<&'static Resource>>;

impl<'a> Audit<'a> {
    pub fn new(judge: &'a Judge, api: Api, scope: Scope) -> Self {
        let [lists_begun, lists_done, objects_read] = <[AtomicUsize; 3]>::default();
        Self { judge, api, scope, lists_begun, lists_done, objects_read }
    }

    pub fn progress(&self) -> String {
        let (done, begun) = (self.lists_done.load(Relaxed), self.lists_begun.load(Relaxed));
        format!("read {done} of {begun} lists, {} objects", self.objects_read.load(Relaxed))
    }

    pub async fn report(&self) -> Report {
        let (mut report, mut failures) = (Report::default(), Failures::new());
        let stored = self.subjects(&mut failures).await;
        if !stored.is_empty() {
            let guards: Vec<_> = stored.iter().map(|(guard, _)| *guard).collect();
            let facts = Facts::in_cluster(
                &self.judge.settings,
                self.snapshot(&guards, &mut report, &mut failures).await,
            );
            let objects =
                stored.iter().flat_map(|(guard, objects)| objects.iter().map(|object| (*guard, object)));
            report.subjects =
                parallel::map(objects, |(guard, object)| judge(self.judge, guard, object, &facts));
            report.checked = report.subjects.len();
        }
        report.errors.extend(failures.into_iter().map(|(cause, resources)| {
            Remark::general(format!("cannot list {}: {cause}", text::list(resources)))
        }));
        if let Some(namespace) = &self.scope.namespace {
            report
                .notes
                .push(Remark::general(format!("only the namespace {namespace} was audited; -A takes all")));
        }
        report
    }

    /// The kinds that have objects in scope. One whose CRD is missing has none.
    async fn subjects(&self, failures: &mut Failures) -> Vec<(&'static dyn Guard, Objects)> {
        let guards =
            self.judge.guards().filter(|guard| guard.resource().namespaced || self.scope.has_cluster_scoped);
        let lists = guards.map(async |guard| {
            let namespace = self.scope.namespace.as_deref().filter(|_| guard.resource().namespaced);
            let source = Source::all(guard.resource()).in_namespace(Settings::namespace);
            (
                guard,
                self.list(&source, &Settings::default().with_namespace(namespace.unwrap_or_default())).await,
            )
        });
        let mut subjects = Vec::new();
        for (guard, listed) in join_all(lists).await {
            match listed {
                Ok(objects) if objects.is_empty() => {}
                Ok(objects) => subjects.push((guard, objects)),
                Err(error) => failures.entry(error.to_string()).or_default().push(guard.resource()),
            }
        }
        subjects
    }

    /// What the webhook would know. A source that cannot be listed stays unknown.
    async fn snapshot(
        &self,
        guards: &[&'static dyn Guard],
        report: &mut Report,
        failures: &mut Failures,
    ) -> Snapshot {
        let definitions = self.definitions().await.inspect_err(|error| {
            let message = format!("rules that depend on whose CRD is installed were left out: {error}");
            report.notes.push(Remark::general(message));
        });
        let mut snapshot = Snapshot::new(definitions.ok().map(Arc::new));
        let mut sources: Vec<&'static Source> = Vec::new();
        for source in guards.iter().flat_map(|guard| guard.sources()) {
            if !sources.contains(source) {
                sources.push(source);
            }
        }
        let lists = sources.iter().map(|source| self.list(source, &self.judge.settings));
        for (source, listed) in sources.iter().zip(join_all(lists).await) {
            match listed {
                Ok(objects) => snapshot.learn(source, objects),
                Err(error) => {
                    let cause = format!("{error}; the rules that compare with them were left out");
                    failures.entry(cause).or_default().push(source.resource);
                }
            }
        }
        snapshot
    }

    async fn definitions(&self) -> Result<Definitions, Error> {
        let mut definitions = Definitions::new();
        for resource in self.judge.resources().into_iter().filter(|resource| resource.custom) {
            let crd = self.api.get(&CRD, &Key::cluster_scoped(resource.to_string())).await?;
            definitions
                .extend(crd.and_then(|crd| describe(&crd, resource).served()).map(|found| (resource, found)));
        }
        Ok(definitions)
    }

    async fn list(&self, source: &Source, settings: &Settings) -> Result<Objects, Error> {
        self.lists_begun.fetch_add(1, Relaxed);
        let listed = self.api.list(source, settings).await;
        self.lists_done.fetch_add(1, Relaxed);
        self.objects_read.fetch_add(listed.iter().flat_map(Objects::iter).count(), Relaxed);
        listed.or_else(|error| if error.is_not_found() { Ok(Objects::default()) } else { Err(error) })
    }
}

/// As the webhook would see an update that changes nothing, but with no excuse for being stored.
fn judge(judge: &Judge, guard: &dyn Guard, object: &Stored, facts: &Facts<'_>) -> Subject {
    let defaulted = with_defaults(guard, object, facts);
    let document = defaulted.as_ref().unwrap_or(object).document();
    let mut findings = Findings::of(|found| guard.inspect(&document, Some(&document), facts, found));
    wrong_types::add_hidden(&mut findings, guard, &document, facts);
    let mut verdict = judge.enforcement.judge(findings, &object.meta);
    verdict.findings.retain(|finding| finding.rule.basis != Basis::Clock);
    Subject::new(guard.resource(), &object.meta, None, verdict)
}

/// `None` where the defaults change nothing.
fn with_defaults(guard: &dyn Guard, object: &Stored, facts: &Facts<'_>) -> Option<Stored> {
    let (document, meta) = (object.document(), &object.meta);
    let patch =
        Some(guard.default(&document, Some(&document), facts).patch).filter(|patch| !patch.is_empty())?;
    let metadata = json!({"labels": meta.labels, "annotations": meta.annotations});
    let mut edited = json!({"metadata": metadata, "spec": object.spec::<Value>().ok()?});
    json_patch::patch(&mut edited, &patch).ok()?;
    let mut defaulted: Stored = serde_json::from_str(&edited.to_string()).ok()?;
    let Meta { labels, annotations, .. } = defaulted.meta;
    defaulted.meta = Meta { labels, annotations, ..meta.clone() };
    Some(defaulted)
}
