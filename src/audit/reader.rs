//! Reads a cluster once, with the rights of whoever runs the command.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use futures::future::{join_all, try_join_all};

use crate::{
    ceph::SECRET,
    cluster::{Api, CRD, Client, Error, describe},
    kinds::Judge,
    object::{Definitions, Key, Objects, Resource, Snapshot, Stored, WatchSpec},
    policy::{DynPolicy, Facts},
    report::{InputError, Report},
    text,
};

pub struct Scope {
    /// `None` for all.
    pub namespace: Option<String>,
    pub has_cluster_scoped: bool,
    pub has_secrets: bool,
}

impl Scope {
    pub const ALL: Self = Self { namespace: None, has_cluster_scoped: true, has_secrets: false };

    pub fn allows(&self, resource: &Resource) -> bool {
        self.has_secrets || resource != &SECRET
    }
}

/// What could not be read.
#[derive(Default)]
pub struct Gaps {
    /// What the user may not list is then a failure too.
    pub is_strict: bool,
    /// By their cause. A cluster that is down is then one error.
    failures: BTreeMap<String, Vec<&'static Resource>>,
    pub notes: Vec<String>,
}

impl Gaps {
    pub fn strict() -> Self {
        Self { is_strict: true, ..Self::default() }
    }

    pub fn fail(&mut self, resource: &'static Resource, cause: String) {
        self.failures.entry(cause).or_default().push(resource);
    }

    pub fn has_failed(&self, resource: &Resource) -> bool {
        self.failures.values().flatten().any(|failed| *failed == resource)
    }

    fn leave_out(&mut self, resource: &Resource) {
        let note = format!("you may not list {resource}, so what needs them was left out");
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn miss_subjects(&mut self, policy: &dyn DynPolicy, error: &Error) {
        if error.is_forbidden() && policy.foreign().is_some() && !self.is_strict {
            self.leave_out(policy.resource());
        } else {
            self.fail(policy.resource(), error.to_string());
        }
    }

    pub fn add_to(self, report: &mut Report) {
        report.notes.extend(self.notes.into_iter().map(InputError::general));
        report.errors.extend(self.failures.into_iter().map(|(cause, resources)| {
            InputError::general(format!("cannot list {}: {cause}", text::list(resources)))
        }));
    }
}

pub struct Reader<'a> {
    pub judge: &'a Judge,
    pub api: Api,
    pub scope: Scope,
    lists_begun: AtomicUsize,
    lists_done: AtomicUsize,
    objects_read: AtomicUsize,
}

impl<'a> Reader<'a> {
    pub fn new(judge: &'a Judge, api: Api, scope: Scope) -> Self {
        let [lists_begun, lists_done, objects_read] = <[AtomicUsize; 3]>::default();
        Self { judge, api: api.for_one_reading(), scope, lists_begun, lists_done, objects_read }
    }

    pub fn progress(&self) -> String {
        let (done, begun) = (self.lists_done.load(Relaxed), self.lists_begun.load(Relaxed));
        format!("read {done} of {begun} lists, {} objects", self.objects_read.load(Relaxed))
    }

    /// With no objects yet.
    pub async fn facts(&self, gaps: &mut Gaps) -> Facts<'a> {
        let definitions = self.definitions().await.inspect_err(|error| {
            gaps.notes.push(format!("rules that depend on whose CRD is installed were left out: {error}"));
        });
        Facts::in_cluster(&self.judge.settings, Snapshot::new(definitions.ok().map(Arc::new)))
    }

    /// Reads what the webhook would know. A source that cannot be listed stays unknown.
    pub async fn learn(
        &self,
        snapshot: &mut Snapshot,
        mut sources: Vec<&'static WatchSpec>,
        gaps: &mut Gaps,
    ) {
        sources.retain(|source| source.is_read_by_commands() && self.scope.allows(source.resource));
        let lists = sources.iter().map(|source| self.list(source, source.namespace(&self.judge.settings)));
        for (source, listed) in sources.iter().zip(join_all(lists).await) {
            match listed {
                Ok(objects) => snapshot.learn(source, objects),
                Err(error) if error.is_forbidden() && is_optional(source) && !gaps.is_strict => {
                    gaps.leave_out(source.resource)
                }
                Err(error) => gaps.fail(
                    source.resource,
                    format!("{error}; the rules that compare with them were left out"),
                ),
            }
        }
    }

    /// Shows each object whole, since some rules read other projects' annotations.
    pub async fn each_subject(
        &self,
        policy: &dyn DynPolicy,
        mut visit: impl FnMut(&Stored),
    ) -> Result<(), Error> {
        let (resource, names) =
            (policy.resource(), policy.foreign().map(|foreign| foreign.names).unwrap_or_default());
        let namespace =
            if resource.namespaced { self.scope.namespace.as_deref().unwrap_or_default() } else { "" };
        if names.is_empty() {
            return self.each(&WatchSpec::all(resource), namespace, |object| visit(&object)).await;
        }
        for name in names {
            self.api.named(resource, &Key::new(namespace, *name)).await?.iter().for_each(&mut visit);
        }
        Ok(())
    }

    async fn definitions(&self) -> Result<Definitions, Error> {
        let custom = self.judge.resources().into_iter().filter(|resource| resource.custom);
        let served = custom.map(async |resource| {
            let crd = self.api.get(&CRD, &Key::cluster_scoped(resource.to_string())).await?;
            Ok::<_, Error>(
                crd.and_then(|crd| describe(&crd, resource).served()).map(|found| (resource, found)),
            )
        });
        Ok(try_join_all(served).await?.into_iter().flatten().collect())
    }

    pub async fn list(&self, source: &WatchSpec, namespace: &str) -> Result<Objects, Error> {
        let mut objects = Objects::default();
        self.each(source, namespace, |object| drop(objects.insert(Arc::new(source.trim(object))))).await?;
        Ok(objects)
    }

    /// Holds only two pages at a time. A kind whose CRD is missing has no objects.
    pub async fn each(
        &self,
        source: &WatchSpec,
        namespace: &str,
        mut take: impl FnMut(Stored),
    ) -> Result<(), Error> {
        self.lists_begun.fetch_add(1, Relaxed);
        let listed = self.api.for_each(source, namespace, |object| {
            self.objects_read.fetch_add(1, Relaxed);
            take(object);
        });
        let listed = listed.await;
        self.lists_done.fetch_add(1, Relaxed);
        listed.or_else(|error| if error.is_not_found() { Ok(()) } else { Err(error) })
    }
}

/// Whoever may audit Ceph's kinds need not be allowed to read the cluster's volumes too.
fn is_optional(source: &WatchSpec) -> bool {
    source.is_surveyed || !(source.resource.group.starts_with("ceph.") || source.resource.kind == "Node")
}
