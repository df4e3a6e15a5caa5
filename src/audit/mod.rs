//! Judges what a cluster stores. It only ever gets and lists.
//!
//! What the rules compare with is held, trimmed as the webhook holds it. The objects to judge pass by a page at
//! a time, since a cluster's volumes and claims do not fit in memory whole.

pub mod periodic;
pub mod stored;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use futures::future::join_all;
use tokio_util::sync::CancellationToken;

use crate::{
    ceph::SECRET,
    cluster::{Api, CRD, Client, Error, describe},
    kinds::{self, Judge},
    object::{Definitions, Keep, Key, Objects, Resource, Snapshot, Stored, WatchSpec},
    policy::{DynPolicy, Facts, Reconciled},
    report::{InputError, Judged, Report},
    text,
};

pub struct Scope {
    /// `None` for all.
    pub namespace: Option<String>,
    pub has_cluster_scoped: bool,
    pub has_secrets: bool,
}

impl Scope {
    fn allows(&self, resource: &Resource) -> bool {
        self.has_secrets || resource != &SECRET
    }
}

pub struct Audit<'a> {
    judge: &'a Judge,
    api: Api,
    scope: Scope,
    lists_begun: AtomicUsize,
    lists_done: AtomicUsize,
    objects_read: AtomicUsize,
}

/// What could not be read.
#[derive(Default)]
struct Gaps {
    /// By their cause. A cluster that is down is then one error.
    failures: BTreeMap<String, Vec<&'static Resource>>,
    notes: Vec<String>,
}

impl Gaps {
    fn fail(&mut self, resource: &'static Resource, cause: String) {
        self.failures.entry(cause).or_default().push(resource);
    }

    fn leave_out(&mut self, resource: &Resource) {
        let note = format!("you may not list {resource}, so what needs them was left out");
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn miss_subjects(&mut self, policy: &dyn DynPolicy, error: &Error) {
        if error.is_forbidden() && policy.foreign().is_some() {
            self.leave_out(policy.resource());
        } else {
            self.fail(policy.resource(), error.to_string());
        }
    }
}

/// The objects of one kind.
#[derive(Default)]
struct Subjects {
    judged: Vec<Judged>,
    /// These wait for what a deletion is compared with, which is seldom needed.
    terminating: Vec<Stored>,
}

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
        let (mut report, mut gaps) = (Report::default(), Gaps::default());
        let policies = self.policies_with_objects(&mut gaps).await;
        if !policies.is_empty() {
            report.subjects = self.judge_all(&policies, &mut gaps).await;
        }
        report.subjects.extend(self.left_running(&mut gaps).await);
        report.checked = report.subjects.len();
        report.note_unreadable(self.judge);
        report.notes.extend(gaps.notes.into_iter().map(InputError::general));
        report.errors.extend(gaps.failures.into_iter().map(|(cause, resources)| {
            InputError::general(format!("cannot list {}: {cause}", text::list(resources)))
        }));
        if let Some(namespace) = &self.scope.namespace {
            report.notes.push(InputError::general(format!(
                "only the namespace {namespace} was audited; -A takes all"
            )));
            if policies.iter().all(|policy| !policy.resource().namespaced) {
                report.notes.extend(self.elsewhere().await);
            }
        }
        report
    }

    async fn judge_all(&self, policies: &[&'static dyn DynPolicy], gaps: &mut Gaps) -> Vec<Judged> {
        let definitions = self.definitions().await.inspect_err(|error| {
            gaps.notes.push(format!("rules that depend on whose CRD is installed were left out: {error}"));
        });
        let mut facts =
            Facts::in_cluster(&self.judge.settings, Snapshot::new(definitions.ok().map(Arc::new)));
        let sources = WatchSpec::distinct(policies.iter().flat_map(|policy| policy.sources()));
        self.learn(&mut facts.objects, sources.clone(), gaps).await;

        let listed = join_all(policies.iter().map(|policy| self.judge_kind(*policy, &facts))).await;
        let mut kinds = Vec::new();
        for (policy, listed) in policies.iter().zip(listed) {
            match listed {
                Ok(subjects) => kinds.push((*policy, subjects)),
                Err(error) => gaps.miss_subjects(*policy, &error),
            }
        }

        let with_terminating = kinds.iter().filter(|(_, subjects)| !subjects.terminating.is_empty());
        let mut further =
            WatchSpec::distinct(with_terminating.flat_map(|(policy, _)| policy.deletion_sources()));
        further.retain(|source| !sources.contains(source));
        self.learn(&mut facts.objects, further, gaps).await;
        for (policy, Subjects { judged, terminating }) in &mut kinds {
            judged.extend(terminating.iter().filter_map(|object| self.judge_one(*policy, object, &facts)));
            judged.sort_unstable_by(|one, other| one.key.cmp(&other.key));
        }
        drop(facts);
        kinds.into_iter().flat_map(|(_, subjects)| subjects.judged).collect()
    }

    async fn judge_kind(&self, policy: &dyn DynPolicy, facts: &Facts<'_>) -> Result<Subjects, Error> {
        let mut subjects = Subjects::default();
        let reads_more_for_deletions = !policy.deletion_sources().is_empty();
        self.lists_begun.fetch_add(1, Relaxed);
        let listed = self.each_subject(policy, |object| {
            self.objects_read.fetch_add(1, Relaxed);
            if object.meta.is_deleting() && reads_more_for_deletions {
                subjects.terminating.push(object.clone());
            } else {
                subjects.judged.extend(self.judge_one(policy, object, facts));
            }
        });
        let listed = listed.await;
        self.lists_done.fetch_add(1, Relaxed);
        listed.map(|()| subjects)
    }

    /// Of an object without findings only the name stays, for the count and for JUnit's passing cases.
    fn judge_one(&self, policy: &dyn DynPolicy, object: &Stored, facts: &Facts<'_>) -> Option<Judged> {
        policy.concerns(&object.document(), facts).then(|| {
            let verdict = stored::judge(&self.judge.enforcement, policy, object, facts);
            Judged::new(policy.resource(), &object.meta, None, verdict)
        })
    }

    /// What still runs for a family that Stowgate no longer reconciles.
    async fn left_running(&self, gaps: &mut Gaps) -> Vec<Judged> {
        let Judge { families, enforcement, settings } = self.judge;
        let reconcilers = families.iter().flat_map(|family| family.reconcilers);
        let mut judged = Vec::new();
        for reconciler in reconcilers.filter(|it| !Reconciled::may_include(settings, it.subjects.resource)) {
            let within = |_: &WatchSpec| self.scope.namespace.as_deref().unwrap_or_default();
            match reconciler.left_running(&self.api, within).await {
                Ok(found) => judged.extend(found.iter().map(|(resource, object)| {
                    let verdict = enforcement.advise(kinds::left_running(reconciler.upstream), &object.meta);
                    Judged::new(resource, &object.meta, None, verdict)
                })),
                Err(error) => {
                    let family = reconciler.upstream.family;
                    gaps.notes
                        .push(format!("cannot look for what the family {family} left running: {error}"));
                }
            }
        }
        judged
    }

    /// Says which namespaces have objects, as far as the user may know.
    async fn elsewhere(&self) -> Option<InputError> {
        let policies =
            self.judge.policies().filter(|policy| policy.resource().namespaced && policy.foreign().is_none());
        let lists = policies.map(async |policy| {
            self.list(&WatchSpec::all(policy.resource()).keeping(Keep::Metadata), "").await
        });
        let lists: Vec<_> = join_all(lists).await.into_iter().flatten().collect();
        let namespaces: BTreeSet<_> =
            lists.iter().flat_map(Objects::iter).map(|object| &object.meta.namespace).collect();
        let message = format!("it holds nothing to check; there are objects in {}", text::list(&namespaces));
        (!namespaces.is_empty()).then(|| InputError::general(message))
    }

    /// The kinds that have objects in scope, by the first page of each. One whose CRD is missing has none.
    async fn policies_with_objects(&self, gaps: &mut Gaps) -> Vec<&'static dyn DynPolicy> {
        let policies = self
            .judge
            .policies()
            .filter(|policy| stored::is_audited(*policy) && self.scope.allows(policy.resource()))
            .filter(|policy| policy.resource().namespaced || self.scope.has_cluster_scoped);
        let probes = policies.map(async |policy| {
            let found = CancellationToken::new();
            let listed = found.run_until_cancelled(self.each_subject(policy, |_| found.cancel())).await;
            (policy, listed.transpose().map(|_| found.is_cancelled()))
        });
        let mut with_objects = Vec::new();
        for (policy, has_objects) in join_all(probes).await {
            match has_objects {
                Ok(true) => with_objects.push(policy),
                Ok(false) => {}
                Err(error) => gaps.miss_subjects(policy, &error),
            }
        }
        with_objects
    }

    /// Reads what the webhook would know. A source that cannot be listed stays unknown.
    async fn learn(&self, snapshot: &mut Snapshot, mut sources: Vec<&'static WatchSpec>, gaps: &mut Gaps) {
        sources.retain(|source| {
            (!source.is_privileged || source.is_surveyed) && self.scope.allows(source.resource)
        });
        let lists = sources.iter().map(|source| self.list(source, source.namespace(&self.judge.settings)));
        for (source, listed) in sources.iter().zip(join_all(lists).await) {
            match listed {
                Ok(objects) => snapshot.learn(source, objects),
                Err(error) if error.is_forbidden() && is_optional(source) => gaps.leave_out(source.resource),
                Err(error) => gaps.fail(
                    source.resource,
                    format!("{error}; the rules that compare with them were left out"),
                ),
            }
        }
    }

    /// Shows each object whole, since some rules read other projects' annotations.
    async fn each_subject(
        &self,
        policy: &dyn DynPolicy,
        mut visit: impl FnMut(&Stored),
    ) -> Result<(), Error> {
        let (resource, names) =
            (policy.resource(), policy.foreign().map(|foreign| foreign.names).unwrap_or_default());
        let namespace =
            if resource.namespaced { self.scope.namespace.as_deref().unwrap_or_default() } else { "" };
        if names.is_empty() {
            return unless_missing(self.api.for_each(resource, namespace, visit).await);
        }
        for name in names {
            self.api.named(resource, &Key::new(namespace, *name)).await?.iter().for_each(&mut visit);
        }
        Ok(())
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

    async fn list(&self, source: &WatchSpec, namespace: &str) -> Result<Objects, Error> {
        self.lists_begun.fetch_add(1, Relaxed);
        let listed = self.api.list(source, namespace, WatchSpec::trim).await;
        self.lists_done.fetch_add(1, Relaxed);
        self.objects_read.fetch_add(listed.iter().flat_map(Objects::iter).count(), Relaxed);
        unless_missing(listed)
    }
}

/// Whoever may audit Ceph's kinds need not be allowed to read the cluster's volumes too.
fn is_optional(source: &WatchSpec) -> bool {
    !(source.resource.group.starts_with("ceph.") || source.resource.kind == "Node")
}

/// A kind whose CRD is missing has no objects.
fn unless_missing<T: Default>(listed: Result<T, Error>) -> Result<T, Error> {
    listed.or_else(|error| if error.is_not_found() { Ok(T::default()) } else { Err(error) })
}
