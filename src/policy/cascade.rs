//! The deletion of a Namespace or a CRD, which takes other objects along.

use std::sync::Arc;

use super::{
    Access, Defaulted, Draft, DynPolicy, Facts, Findings, Foreign, Root, Severity,
    disposable::{Disposable, LABELLED, NAMESPACE},
    general::{CRD_DELETION, NAMESPACE_DELETION},
};
use crate::{
    object::{Document, Meta, Resource, Stored, WatchSpec},
    text::{cannot_tell, count, fix},
};

/// A kind whose objects may stand for data.
pub struct Holding {
    pub source: &'static WatchSpec,
    /// What `at_stake` reads.
    pub reads: fn(&Resource) -> Vec<&'static WatchSpec>,
    /// `None` for an object that can go.
    pub at_stake: fn(&Resource, &Stored, &Facts<'_>) -> Option<Stake>,
    /// It is an application's own, as a claim is, and rightly goes with its Namespace.
    pub is_applications: bool,
}

/// What goes with one object.
pub struct Stake {
    /// There is evidence that data would be lost.
    pub is_evident: bool,
    /// What uses it, or the empty string.
    pub users: String,
}

impl Stake {
    pub const EVIDENT: Self = Self { is_evident: true, users: String::new() };

    /// For an object whose users cannot be seen.
    pub fn by_age(object: &Meta, facts: &Facts<'_>) -> Self {
        Self { is_evident: facts.is_established(object), users: String::new() }
    }
}

impl Holding {
    pub const fn of(source: &'static WatchSpec) -> Self {
        Self {
            source,
            reads: |_| Vec::new(),
            at_stake: |_, object, facts| Some(Stake::by_age(&object.meta, facts)),
            is_applications: false,
        }
    }

    pub fn reads(&self) -> Vec<&'static WatchSpec> {
        (self.reads)(self.source.resource)
    }
}

/// Judges the deletions of Namespaces, or else of CRDs.
pub struct Container {
    pub resource: &'static Resource,
    pub holdings: Vec<&'static Holding>,
}

impl Container {
    fn is_namespace(&self) -> bool {
        self.resource == &NAMESPACE
    }

    /// The kinds of which the container `name` may hold objects.
    fn kinds_in(&self, name: &str) -> impl Iterator<Item = &'static Holding> {
        self.holdings.iter().copied().filter(move |holding| match self.is_namespace() {
            true => holding.source.resource.namespaced && !holding.is_applications,
            false => holding.source.resource.to_string() == name,
        })
    }

    fn objects_in<'a>(&self, name: &'a str, holding: &Holding, facts: &'a Facts<'_>) -> Vec<&'a Arc<Stored>> {
        let objects = facts.objects.all(holding.source);
        let mut inside: Vec<_> = match self.is_namespace() {
            true => objects.in_namespace(name).collect(),
            false => {
                let is_kept =
                    |it: &&Arc<Stored>| Disposable::named(&it.meta.namespace, facts) != Disposable::Yes;
                objects.iter().filter(is_kept).collect()
            }
        };
        inside.retain(|object| !object.meta.is_deleting());
        inside
    }

    fn judge(&self, name: &str, facts: &Facts<'_>, findings: &mut Findings) {
        let (mut lost, mut unread, mut is_evident) = (Vec::new(), None, false);
        for holding in self.kinds_in(name) {
            let (resource, inside) = (holding.source.resource, self.objects_in(name, holding, facts));
            unread = unread.or(facts.objects.unread([holding.source]));
            if let Some(users) = facts.objects.unread(holding.reads()).filter(|_| !inside.is_empty()) {
                (unread, is_evident) = (Some(users), true);
                continue;
            }
            let stakes: Vec<_> =
                inside.iter().filter_map(|it| (holding.at_stake)(resource, it, facts)).collect();
            is_evident |= stakes.iter().any(|stake| stake.is_evident);
            let objects = count(stakes.len() as u64, resource.kind);
            match Vec::from_iter(stakes.iter().map(|stake| &stake.users).filter(|users| !users.is_empty()))[..]
            {
                _ if stakes.is_empty() => {}
                [] => lost.push(objects),
                [users] => lost.push(format!("{objects} (used by {users})")),
                ref used => lost.push(format!("{objects} ({} in use)", used.len())),
            }
        }
        // Not knowing must not hold up every namespace of the cluster, least of all our own.
        let is_storages = !self.is_namespace() || facts.settings.is_protected(name);
        let is_own = self.is_namespace() && name == facts.settings.namespace();
        let unread = unread.filter(|_| facts.connected && (is_evident || !is_own));
        let message = match unread {
            _ if !lost.is_empty() => fix(
                format!("deleting it endangers the data of {}", lost.join(", ")),
                "move the data, and delete those first",
            ),
            Some(unread) => cannot_tell(unread, "what would be lost"),
            None => return,
        };
        let severity = Severity::denying_if(is_evident || (unread.is_some() && is_storages));
        let rule = if self.is_namespace() { &NAMESPACE_DELETION } else { &CRD_DELETION };
        findings.add_as(severity, rule, "metadata.name", message);
    }
}

impl DynPolicy for Container {
    fn resource(&self) -> &'static Resource {
        self.resource
    }

    fn root(&self) -> Root {
        Root::Object
    }

    fn foreign(&self) -> Option<Foreign> {
        Some(Foreign { names: &[], concerns: |_, _| false })
    }

    fn operators(&self) -> &'static [&'static str] {
        &[]
    }

    fn sources(&self) -> Vec<&'static WatchSpec> {
        Vec::new()
    }

    fn deletion_sources(&self) -> Vec<&'static WatchSpec> {
        let held =
            self.holdings.iter().flat_map(|holding| holding.reads().into_iter().chain([holding.source]));
        WatchSpec::distinct(held.chain([&LABELLED]))
    }

    /// What is inside, and only if there is anything, what uses it. So most deletions take a few short lists.
    fn deletion_rests_on<'a>(
        &self,
        object: &'a Meta,
        facts: &Facts<'_>,
    ) -> Vec<(&'static WatchSpec, &'a str)> {
        let (name, mut reads) = (&*object.name, Vec::new());
        for holding in self.kinds_in(name) {
            reads.push((holding.source, if self.is_namespace() { name } else { "" }));
            if !self.objects_in(name, holding, facts).is_empty() {
                reads.extend(holding.reads().into_iter().map(|source| (source, "")));
            }
        }
        reads.extend((!self.is_namespace()).then_some((&LABELLED, "")));
        reads
    }

    fn judges_deletion(&self) -> bool {
        true
    }

    fn mutate(&self, object: &Document<'_>, old: Option<&Document<'_>>, _: &Facts<'_>) -> Defaulted {
        Draft::new(object, old).finish()
    }

    fn access(&self, _: &Document<'_>, _: Option<&Document<'_>>, _: &Facts<'_>) -> Option<Access> {
        None
    }

    fn validate(
        &self,
        object: &Document<'_>,
        _: Option<&Document<'_>>,
        _: &Facts<'_>,
        findings: &mut Findings,
    ) {
        if self.is_namespace() {
            Disposable::of(&object.meta).check(findings);
        }
    }

    fn validate_deletion(&self, object: &Document<'_>, facts: &Facts<'_>) -> Findings {
        let disposable = if self.is_namespace() { Disposable::of(&object.meta) } else { Disposable::No };
        Findings::of(|findings| {
            disposable.apply(findings, |findings| self.judge(&object.meta.name, facts, findings))
        })
    }
}
