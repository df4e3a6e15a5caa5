//! Judges what a cluster stores. It only ever gets and lists.
//!
//! What the rules compare with is held, trimmed as the webhook holds it. The objects to judge pass by a page at
//! a time, since a cluster's volumes and claims do not fit in memory whole.

pub mod periodic;
pub mod preflight;
pub mod reader;
pub mod stored;

use std::collections::BTreeSet;

use futures::future::join_all;
use tokio_util::sync::CancellationToken;

use self::reader::{Gaps, Reader};
use crate::{
    cluster::Error,
    kinds::{self, Judge},
    object::{Keep, Objects, Stored, WatchSpec},
    policy::{DynPolicy, Facts, Reconciled},
    report::{InputError, Judged, Report},
    text,
};

/// The objects of one kind.
#[derive(Default)]
struct Subjects {
    judged: Vec<Judged>,
    /// These wait for what a deletion is compared with, which is seldom needed.
    terminating: Vec<Stored>,
}

pub struct Audit<'a>(pub &'a Reader<'a>);

impl Audit<'_> {
    pub async fn report(&self) -> Report {
        let (mut report, mut gaps) = (Report::default(), Gaps::default());
        let policies = self.policies_with_objects(&mut gaps).await;
        if !policies.is_empty() {
            report.subjects = self.judge_all(&policies, &mut gaps).await;
        }
        report.subjects.extend(self.left_running(&mut gaps).await);
        report.checked = report.subjects.len();
        report.note_unreadable(self.0.judge);
        gaps.add_to(&mut report);
        if let Some(namespace) = &self.0.scope.namespace {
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
        let mut facts = self.0.facts(gaps).await;
        let sources = WatchSpec::distinct(policies.iter().flat_map(|policy| policy.sources()));
        self.0.learn(&mut facts.objects, sources.clone(), gaps).await;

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
        self.0.learn(&mut facts.objects, further, gaps).await;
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
        let listed = self.0.each_subject(policy, |object| {
            if object.meta.is_deleting() && reads_more_for_deletions {
                subjects.terminating.push(object.clone());
            } else {
                subjects.judged.extend(self.judge_one(policy, object, facts));
            }
        });
        listed.await.map(|()| subjects)
    }

    /// Of an object without findings only the name stays, for the count and for JUnit's passing cases.
    fn judge_one(&self, policy: &dyn DynPolicy, object: &Stored, facts: &Facts<'_>) -> Option<Judged> {
        policy.concerns(&object.document(), facts).then(|| {
            let verdict = stored::judge(&self.0.judge.enforcement, policy, object, facts);
            Judged::new(policy.resource(), &object.meta, None, verdict)
        })
    }

    /// What still runs for a family that Stowgate no longer reconciles.
    async fn left_running(&self, gaps: &mut Gaps) -> Vec<Judged> {
        let Judge { families, enforcement, settings } = self.0.judge;
        let reconcilers = families.iter().flat_map(|family| family.reconcilers);
        let mut judged = Vec::new();
        for reconciler in reconcilers.filter(|it| !Reconciled::may_include(settings, it.subjects.resource)) {
            let within = |_: &WatchSpec| self.0.scope.namespace.as_deref().unwrap_or_default();
            match reconciler.left_running(&self.0.api, within).await {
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
        let policies = self
            .0
            .judge
            .policies()
            .filter(|policy| policy.resource().namespaced && policy.foreign().is_none());
        let lists = policies.map(async |policy| {
            self.0.list(&WatchSpec::all(policy.resource()).keeping(Keep::Metadata), "").await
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
            .0
            .judge
            .policies()
            .filter(|policy| stored::is_audited(*policy) && self.0.scope.allows(policy.resource()))
            .filter(|policy| policy.resource().namespaced || self.0.scope.has_cluster_scoped);
        let probes = policies.map(async |policy| {
            let found = CancellationToken::new();
            let listed = found.run_until_cancelled(self.0.each_subject(policy, |_| found.cancel())).await;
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
}
