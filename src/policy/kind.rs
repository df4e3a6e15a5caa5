//! A kind's defaults and checks, typed for its author and untyped for their callers.

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{Defaulted, Draft, Facts, Findings, Rule, Severity, general::FIELD_TYPE};
use crate::object::{Document, Meta, Path, Resource, Stored, Undecodable, WatchSpec, decode};

pub struct Typed<'a, S> {
    pub meta: &'a Meta,
    pub spec: S,
    status: Option<&'a RawValue>,
}

impl<'a, S> Typed<'a, S> {
    fn new(object: &'a Document<'a>, spec: S) -> Self {
        Self { meta: object.meta(), spec, status: object.status }
    }

    /// `None` where there is none, or it cannot be read as `T`.
    pub fn status<T: DeserializeOwned>(&self) -> Option<T> {
        decode("status", self.status?.get()).ok()
    }
}

/// What a check looks at. A stored object is judged as an update that changes nothing, so what
/// holds only at the time of writing is not judged again.
pub struct RuleContext<'a, S> {
    pub meta: &'a Meta,
    pub spec: &'a S,
    /// `None` on create.
    pub old: Option<&'a Typed<'a, S>>,
    pub facts: &'a Facts<'a>,
}

impl<S> RuleContext<'_, S> {
    /// The other objects of `source` that were there before this one.
    pub fn seniors(&self, source: &WatchSpec) -> impl Iterator<Item = &Stored> {
        let others = self.facts.objects.all(source).iter().map(|other| &**other);
        others.filter(|other| {
            !other.meta.is_same_object(self.meta)
                && (self.old.is_none() || other.meta.seniority() < self.meta.seniority())
        })
    }
}

pub type Check<S> = fn(&RuleContext<'_, S>, &mut Findings);

/// A right that the requester must hold.
pub struct Access {
    pub verb: &'static str,
    pub resource: &'static Resource,
    pub namespace: String,
    pub rule: &'static Rule,
    pub field: Path<'static>,
    /// What to tell a requester who lacks it.
    pub refusal: String,
}

type AccessCheck = fn(&Document<'_>, Option<&Document<'_>>, &Facts<'_>) -> Option<Access>;

pub struct Policy<S: 'static> {
    pub resource: &'static Resource,
    pub read: fn(&Document<'_>) -> Result<S, Undecodable>,
    /// The other objects that its checks read.
    pub sources: &'static [&'static WatchSpec],
    pub defaults: Option<fn(&mut Draft<'_>, &Facts<'_>)>,
    pub checks: &'static [Check<S>],
    /// These can only warn.
    pub deletion_checks: &'static [Check<S>],
    /// Untyped, so that a spec that cannot be read is no way around it.
    pub access: Option<AccessCheck>,
    /// How to report a spec that does not decode as `S`.
    pub undecodable: Severity,
}

impl<S: DeserializeOwned + Default> Policy<S> {
    pub const fn of(resource: &'static Resource) -> Self {
        Self::reading(resource, |object| object.spec())
    }
}

impl<S> Policy<S> {
    pub const fn reading(
        resource: &'static Resource,
        read: fn(&Document<'_>) -> Result<S, Undecodable>,
    ) -> Self {
        Self {
            resource,
            read,
            sources: &[],
            defaults: None,
            checks: &[],
            deletion_checks: &[],
            access: None,
            undecodable: Severity::Deny,
        }
    }
}

/// A [`Policy`] whose spec type is hidden.
pub trait DynPolicy: Sync {
    fn resource(&self) -> &'static Resource;
    fn sources(&self) -> &'static [&'static WatchSpec];
    #[cfg(test)]
    fn has_defaults(&self) -> bool;
    #[cfg(test)]
    fn warns_of_deletion(&self) -> bool;
    fn mutate(&self, object: &Document<'_>, old: Option<&Document<'_>>, facts: &Facts<'_>) -> Defaulted;
    fn access(&self, object: &Document<'_>, old: Option<&Document<'_>>, facts: &Facts<'_>) -> Option<Access>;
    /// Reports every finding, whatever is waived or not enforced.
    fn validate(
        &self,
        object: &Document<'_>,
        old: Option<&Document<'_>>,
        facts: &Facts<'_>,
        findings: &mut Findings,
    );
    fn validate_deletion(&self, object: &Document<'_>, facts: &Facts<'_>) -> Findings;
}

impl<S> DynPolicy for Policy<S> {
    fn resource(&self) -> &'static Resource {
        self.resource
    }

    fn sources(&self) -> &'static [&'static WatchSpec] {
        self.sources
    }

    #[cfg(test)]
    fn has_defaults(&self) -> bool {
        self.defaults.is_some()
    }

    #[cfg(test)]
    fn warns_of_deletion(&self) -> bool {
        !self.deletion_checks.is_empty()
    }

    fn mutate(&self, object: &Document<'_>, old: Option<&Document<'_>>, facts: &Facts<'_>) -> Defaulted {
        let defaulted = self.defaults.and_then(|defaults| {
            let mut draft = Draft::new(object, old)?;
            defaults(&mut draft, facts);
            Some(draft.finish())
        });
        defaulted.unwrap_or_default()
    }

    fn access(&self, object: &Document<'_>, old: Option<&Document<'_>>, facts: &Facts<'_>) -> Option<Access> {
        self.access.and_then(|access| access(object, old, facts))
    }

    fn validate(
        &self,
        object: &Document<'_>,
        old: Option<&Document<'_>>,
        facts: &Facts<'_>,
        findings: &mut Findings,
    ) {
        let new = match (self.read)(object) {
            Ok(spec) => Typed::new(object, spec),
            Err(error) => return findings.add_as(self.undecodable, &FIELD_TYPE, error.field, error.cause),
        };
        let changed_from = old
            .filter(|old| !std::ptr::eq(*old, object))
            .and_then(|old| Some(Typed::new(old, (self.read)(old).ok()?)));
        // An old version that cannot be read forbids no change, so that it can be corrected.
        let old = old.map(|_| changed_from.as_ref().unwrap_or(&new));
        let cx = RuleContext { meta: new.meta, spec: &new.spec, old, facts };
        self.checks.iter().for_each(|check| check(&cx, findings));
    }

    fn validate_deletion(&self, object: &Document<'_>, facts: &Facts<'_>) -> Findings {
        let mut findings = Findings::default();
        if let Ok(spec) = (self.read)(object) {
            let old = Typed::new(object, spec);
            let cx = RuleContext { meta: old.meta, spec: &old.spec, old: Some(&old), facts };
            self.deletion_checks.iter().for_each(|check| check(&cx, &mut findings));
        }
        findings
    }
}
