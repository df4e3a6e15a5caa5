//! A kind's defaults and checks, typed for its author and untyped for their callers.

use serde::de::DeserializeOwned;

use super::{
    Access, Calls, Defaulted, Draft, Facts, Finding, Findings, Rule, Severity,
    disposable::{Disposable, LABELLED},
    general::FIELD_TYPE,
};
use crate::object::{
    Document, FieldPath, Lenient, Meta, Resource, Stored, Undecodable, WatchSpec, decode_leniently,
};

/// An object with its spec decoded.
pub struct Typed<'a, S> {
    pub meta: &'a Meta,
    pub spec: S,
    pub object: &'a Document<'a>,
}

impl<S> Typed<'_, S> {
    /// `None` where it cannot be read as `T`.
    pub fn status<T: DeserializeOwned + Default>(&self) -> Option<T> {
        self.object.field("status").ok()
    }
}

/// What a check looks at. A stored object is judged as an update that changes nothing, so what
/// holds only at the time of writing is not judged again.
pub struct RuleContext<'a, S> {
    pub resource: &'static Resource,
    pub meta: &'a Meta,
    pub spec: &'a S,
    /// All of it, for what is declared by path.
    pub object: &'a Document<'a>,
    /// `None` on create.
    pub old: Option<&'a Typed<'a, S>>,
    pub facts: &'a Facts<'a>,
}

impl<'a, S> RuleContext<'a, S> {
    /// The objects under the index's `key` that were there before this one, from the oldest on.
    pub fn older(&self, source: &WatchSpec, key: &str) -> impl Iterator<Item = &'a Stored> + use<'a, S> {
        self.facts.objects.all(source).older(key, self.meta, self.old.is_none())
    }
}

pub type Check<S> = fn(&RuleContext<'_, S>, &mut Findings);

type AccessCheck = fn(&Document<'_>, Option<&Document<'_>>, &Facts<'_>) -> Option<Access>;

/// The part of an object that a policy's type describes.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Spec,
    /// For a kind without a spec, such as a StorageClass.
    Object,
}

/// What becomes of a field of the wrong type.
#[derive(Clone, Copy)]
pub enum Decoding {
    /// It is denied, and no other rule runs.
    Strict,
    /// For another project's CRD, which may be older or newer than our type. The field is set aside
    /// with a warning, and denials in its section only warn. A `pivotal` section bears on all others.
    Lenient { pivotal: &'static [&'static str] },
}

pub struct Policy<S: 'static> {
    pub resource: &'static Resource,
    pub root: Root,
    pub decoding: Decoding,
    pub defaults: Option<fn(&mut Draft<'_>, &Facts<'_>)>,
    pub checks: &'static [Check<S>],
    /// The `RULES` of each file that its defaults, checks and guards are in. Its watches, the rights to read
    /// and the manual follow from these. Rules that all families share need no mention.
    pub rules: &'static [&'static [&'static Rule]],
    /// The checks of a write that keep data from being lost. They run on an object that is none of our
    /// business or cannot be decoded too, so they read it by path. They may read what a deletion does.
    pub guards: &'static [Check<S>],
    /// Where the spec of another project's kind cannot be decoded, these get the default one.
    pub deletion_checks: &'static [Check<S>],
    /// The same as `rules`, for the deletion checks and the guards that weigh what they do.
    pub deletion_rules: &'static [&'static [&'static Rule]],
    /// Untyped, so that a spec that cannot be read is no way around it.
    pub access: Option<AccessCheck>,
    /// What its declared links read, besides the rules above: on a write, and on a deletion.
    pub linked: [fn(&Resource) -> Vec<&'static WatchSpec>; 2],
    /// The users, by the end of their names, that write this kind for others. See `admission::requester`.
    pub operators: &'static [&'static str],
    /// `Some` for a kind that is not Ceph's own.
    pub foreign: Option<Foreign>,
    pub calls: Calls,
}

/// Which objects of a kind that is not Ceph's own are any of our business.
#[derive(Clone, Copy)]
pub struct Foreign {
    /// If only objects of these names can be, which spares listing the rest.
    pub names: &'static [&'static str],
    pub concerns: fn(&Document<'_>, &Facts<'_>) -> bool,
}

impl<S: DeserializeOwned + Default> Policy<S> {
    pub const fn of(resource: &'static Resource) -> Self {
        Self {
            resource,
            root: Root::Spec,
            decoding: Decoding::Strict,
            defaults: None,
            checks: &[],
            rules: &[],
            guards: &[],
            deletion_checks: &[],
            deletion_rules: &[],
            access: None,
            linked: [|_| Vec::new(); 2],
            operators: &[],
            foreign: None,
            calls: Calls::CLOSED,
        }
    }

    fn read<'a>(&self, object: &'a Document<'a>) -> (Option<Typed<'a, S>>, Vec<Undecodable>) {
        let Lenient { value, misfits } = match (self.root, object.raw("spec")) {
            (Root::Object, _) => decode_leniently("", &object.content()),
            (Root::Spec, Some(spec)) => decode_leniently("spec", spec),
            (Root::Spec, None) => Lenient { value: Some(S::default()), misfits: Vec::new() },
        };
        let is_usable = misfits.is_empty() || matches!(self.decoding, Decoding::Lenient { .. });
        (value.filter(|_| is_usable).map(|spec| Typed { meta: &object.meta, spec, object }), misfits)
    }

    /// Whether any of its rules guards the data of the object's own namespace.
    fn guards_own_data(&self) -> bool {
        let guards_deletion = self.deletion_rules.iter().copied().flatten().any(|rule| rule.guards.is_some());
        self.resource.namespaced && (guards_deletion || !self.guards.is_empty())
    }

    fn disposable(&self, object: &Meta, facts: &Facts<'_>) -> Disposable {
        if self.guards_own_data() { Disposable::named(&object.namespace, facts) } else { Disposable::No }
    }

    fn run_guards(
        &self,
        object: &Document<'_>,
        old: Option<&Document<'_>>,
        facts: &Facts<'_>,
        findings: &mut Findings,
    ) {
        if self.guards.is_empty() {
            return;
        }
        let old = old.map(|object| Typed { meta: &object.meta, spec: S::default(), object });
        let (resource, meta, spec) = (self.resource, &object.meta, &S::default());
        let cx = RuleContext { resource, meta, spec, object, old: old.as_ref(), facts };
        self.guards.iter().for_each(|guard| guard(&cx, findings));
    }

    fn run_checks(
        &self,
        object: &Document<'_>,
        old: Option<&Document<'_>>,
        facts: &Facts<'_>,
        findings: &mut Findings,
    ) {
        if !self.concerns(object, facts) {
            return;
        }
        let (new, misfits) = self.read(object);
        let (severity, pivotal) = match self.decoding {
            Decoding::Strict => (Severity::Deny, &[][..]),
            Decoding::Lenient { pivotal } => (Severity::Warn, pivotal),
        };
        for Undecodable { field, cause } in &misfits {
            findings.add_as(severity, &FIELD_TYPE, field.clone(), cause.clone());
        }
        let Some(new) = new else { return };
        // An old version that cannot be read forbids no change, so that it can be corrected.
        let (changed_from, old_misfits) = match old.filter(|old| *old != object).map(|old| self.read(old)) {
            Some((Some(old), misfits)) => (Some(old), misfits),
            _ => (None, Vec::new()),
        };
        let old = old.map(|_| changed_from.as_ref().unwrap_or(&new));
        let cx = RuleContext { resource: self.resource, meta: new.meta, spec: &new.spec, object, old, facts };
        let run = |findings: &mut Findings| self.checks.iter().for_each(|check| check(&cx, findings));
        if misfits.is_empty() && old_misfits.is_empty() {
            return run(findings);
        }
        // What was set aside looks unset to the checks.
        let depth = usize::from(self.root == Root::Spec);
        let section = move |field: &FieldPath| field.leading_names().get(depth).map(ToString::to_string);
        let unread: Vec<_> =
            misfits.iter().chain(&old_misfits).filter_map(|misfit| section(&misfit.field)).collect();
        let doubt = move |finding: &mut Finding| {
            let own = section(&finding.field);
            if unread.iter().any(|section| own.as_ref() == Some(section) || pivotal.contains(&&**section)) {
                finding.severity = Severity::Warn;
            }
        };
        findings.set_aside = misfits.into_iter().map(|misfit| misfit.field).collect();
        findings.rewriting(doubt, run);
        findings.set_aside.clear();
    }
}

/// A [`Policy`] whose spec type is hidden.
pub trait DynPolicy: Sync {
    fn resource(&self) -> &'static Resource;
    fn root(&self) -> Root;
    fn foreign(&self) -> Option<Foreign>;
    fn operators(&self) -> &'static [&'static str];

    fn concerns(&self, object: &Document<'_>, facts: &Facts<'_>) -> bool {
        self.foreign().is_none_or(|Foreign { names, concerns }| {
            (names.is_empty() || names.contains(&&*object.meta.name)) && concerns(object, facts)
        })
    }

    /// What an object is compared with.
    fn sources(&self) -> Vec<&'static WatchSpec>;
    /// What tells whether data is at stake.
    fn deletion_sources(&self) -> Vec<&'static WatchSpec>;

    /// Both, since an edit can endanger data too.
    fn all_sources(&self) -> Vec<&'static WatchSpec> {
        WatchSpec::distinct(self.sources().into_iter().chain(self.deletion_sources()))
    }

    /// What must be up to the moment to judge the deletion of `object`, as far as `facts` tell so far. Each
    /// source comes with the namespace that matters of it, or with the empty one.
    fn deletion_rests_on<'a>(&self, _object: &'a Meta, _: &Facts<'_>) -> Vec<(&'static WatchSpec, &'a str)> {
        self.deletion_sources().into_iter().map(|source| (source, "")).collect()
    }

    fn rules(&self) -> Vec<&'static Rule> {
        Vec::new()
    }

    fn calls(&self) -> Calls {
        Calls::OPEN
    }

    fn has_defaults(&self) -> bool {
        false
    }

    fn checks_access(&self) -> bool {
        false
    }

    fn judges_deletion(&self) -> bool;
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

impl<S: DeserializeOwned + Default> DynPolicy for Policy<S> {
    fn resource(&self) -> &'static Resource {
        self.resource
    }

    fn root(&self) -> Root {
        self.root
    }

    fn sources(&self) -> Vec<&'static WatchSpec> {
        let read = Rule::reads_of(self.rules.concat());
        WatchSpec::distinct(read.into_iter().chain(self.linked[0](self.resource)))
    }

    fn deletion_sources(&self) -> Vec<&'static WatchSpec> {
        let read = Rule::reads_of(self.deletion_rules.concat());
        let disposable = self.guards_own_data().then_some(&LABELLED);
        WatchSpec::distinct(read.into_iter().chain(self.linked[1](self.resource)).chain(disposable))
    }

    fn foreign(&self) -> Option<Foreign> {
        self.foreign
    }

    fn operators(&self) -> &'static [&'static str] {
        self.operators
    }

    fn rules(&self) -> Vec<&'static Rule> {
        [self.rules, self.deletion_rules].concat().concat()
    }

    fn calls(&self) -> Calls {
        self.calls
    }

    fn has_defaults(&self) -> bool {
        self.defaults.is_some()
    }

    fn checks_access(&self) -> bool {
        self.access.is_some()
    }

    fn judges_deletion(&self) -> bool {
        !self.deletion_checks.is_empty()
    }

    fn mutate(&self, object: &Document<'_>, old: Option<&Document<'_>>, facts: &Facts<'_>) -> Defaulted {
        let mut draft = Draft::new(object, old);
        self.defaults.into_iter().for_each(|defaults| defaults(&mut draft, facts));
        draft.finish()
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
        self.disposable(&object.meta, facts).apply(findings, |findings| {
            self.run_checks(object, old, facts, findings);
            self.run_guards(object, old, facts, findings);
        });
    }

    fn validate_deletion(&self, object: &Document<'_>, facts: &Facts<'_>) -> Findings {
        let fallback = || {
            let is_lenient = matches!(self.decoding, Decoding::Lenient { .. });
            is_lenient.then(|| Typed { meta: &object.meta, spec: S::default(), object })
        };
        let Some(old) = self.read(object).0.or_else(fallback) else { return Findings::default() };
        let (resource, meta, spec) = (self.resource, old.meta, &old.spec);
        let cx = RuleContext { resource, meta, spec, object, old: Some(&old), facts };
        let run =
            |findings: &mut Findings| self.deletion_checks.iter().for_each(|check| check(&cx, findings));
        Findings::of(|findings| self.disposable(meta, facts).apply(findings, run))
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;
    use crate::{policy::rules, testing::Fixture};

    static CLASS: Resource = Resource::built_in("storage.k8s.io", "v1", "StorageClass", "storageclasses");
    static CLASSES: WatchSpec = WatchSpec::all(&CLASS);

    rules! {
        /// Only some provisioners will do.
        PROVISIONER = Deny "provisioner";
    }

    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Class {
        provisioner: String,
    }

    #[test]
    fn a_kind_without_a_spec_is_defaulted_and_judged() {
        static POLICY: Policy<Class> = Policy {
            root: Root::Object,
            defaults: Some(|draft, _| _ = draft.fill("provisioner", "ours")),
            checks: &[|cx, findings| {
                if cx.spec.provisioner != "ours" {
                    findings.add(RULES[0], "provisioner", "is not ours");
                }
            }],
            ..Policy::of(&CLASS)
        };
        let create = |class| Fixture::offline().create(&POLICY, class);
        assert_eq!(create(Fixture::offline().default(&POLICY, json!({}), None).0), "");
        assert_eq!(create(json!({"provisioner": "other"})), "deny provisioner provisioner");
        assert_eq!(create(json!({"provisioner": 1})), "deny field-type provisioner");
    }

    #[test]
    #[should_panic = "storageclasses.storage.k8s.io are read, but no rule of the policy declares them"]
    fn the_fixture_refuses_a_read_that_no_rule_declares() {
        static POLICY: Policy<Class> =
            Policy { checks: &[|cx, _| _ = cx.facts.objects.all(&CLASSES)], ..Policy::of(&CLASS) };
        Fixture::cluster().with(&CLASSES, []).create(&POLICY, json!({}));
    }
}
