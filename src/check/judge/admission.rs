//! One object's way through the defaults, the schema and the rules, with no cluster.

use std::collections::BTreeMap;

use super::file_store::FileStore;
use crate::{
    ceph::{OPERATORS, version::rook_minor},
    check::{
        render::{manifest::Manifest, origin::Certainty, unknown},
        schema::Schema,
    },
    kinds::{
        Judge,
        chart::upgrade::UNINSTALL,
        rook::{
            cluster::{
                lifecycle::{DOWNGRADE, IMAGE_VERSION},
                removals::DROPPED,
                selection::{DEVICE_DROPPED, WIDENED},
            },
            upgrade,
        },
    },
    object::{Document, Resource, Stored, WatchSpec},
    policy::{
        DynPolicy, Facts, Finding, Findings, Severity, Verdict,
        general::{FIELD_REQUIRED, FIELD_TYPE},
    },
    text::fix,
};

pub struct Admission<'a> {
    judge: &'a Judge,
    schemas: BTreeMap<&'static Resource, Schema>,
    /// What the rules of each kind read.
    sources: BTreeMap<&'static Resource, Vec<&'static WatchSpec>>,
    /// One moment for all objects.
    facts: Facts<'a>,
}

impl<'a> Admission<'a> {
    /// `given` are the user's CRDs.
    pub fn new(judge: &'a Judge, given: &[serde_json::Value]) -> Self {
        let schema_of = |policy: &dyn DynPolicy| {
            let resource = policy.resource();
            let mut crds = judge.families.iter().flat_map(|family| family.crds).copied();
            let own = || Schema::of(crds.find(|crd| crd.resource == resource), policy.root());
            (resource, given.iter().find_map(|crd| Schema::given(crd, resource)).unwrap_or_else(own))
        };
        let schemas = judge.policies().map(schema_of).collect();
        let read_by =
            |policy: &dyn DynPolicy| (policy.resource(), [policy.all_sources(), vec![&OPERATORS]].concat());
        let sources = judge.policies().map(read_by).collect();
        Self { judge, schemas, sources, facts: Facts::offline(&judge.settings) }
    }

    fn facts(&self, policy: &dyn DynPolicy, subject: &Stored, file_store: &FileStore) -> Facts<'a> {
        let sources = self.sources.get(policy.resource()).map_or(&[][..], Vec::as_slice);
        Facts {
            objects: file_store.snapshot(sources, policy.resource(), &subject.meta),
            ..self.facts.clone()
        }
    }

    /// Makes an old file into what the cluster has stored of it.
    pub fn store(&self, old: &mut Manifest<'_>, new: &Manifest<'_>, file_store: &FileStore) {
        old.assume_namespace_of(&new.stored);
        // What was read back from a cluster has its defaults already.
        let Some(policy) = self.judge.policy_of(old.resource).filter(|_| old.stored.meta.uid.is_empty())
        else {
            return;
        };
        let (object, facts) = (old.stored.document(), self.facts(policy, &old.stored, file_store));
        let [mut changes, again] = [(); 2].map(|()| policy.mutate(&object, None, &facts).changes);
        // A default that is drawn at random is not known here, so a file that now spells it out is believed.
        for random in json_patch::diff(&changes, &again).iter().map(|difference| difference.path().as_str()) {
            let written = new.value().and_then(|new| new.pointer(random).cloned());
            if let Some((slot, written)) = changes.pointer_mut(random).zip(written) {
                *slot = written;
            }
        }
        old.merge(&changes);
    }

    /// Returns the warnings that go with the defaults.
    pub fn default(
        &self,
        manifest: &mut Manifest<'_>,
        old: Option<&Manifest<'_>>,
        file_store: &FileStore,
    ) -> Findings {
        let Some(policy) = self.judge.policy_of(manifest.resource) else { return Findings::default() };
        if let Some(old) = old {
            manifest.assume_namespace_of(&old.stored);
        }
        // Where the name is itself a default, an update is addressed to the name that it got.
        if let Some(old) = old
            && manifest.stored.meta.name.is_empty()
        {
            manifest.set_metadata("name", &old.stored.meta.name);
        }
        if !policy.has_defaults() {
            return Findings::default();
        }
        let facts = self.facts(policy, &manifest.stored, file_store);
        let old = old.map(|old| old.stored.document());
        let defaulted = policy.mutate(&manifest.stored.document(), old.as_ref(), &facts);
        manifest.merge(&defaulted.changes);
        defaulted.findings
    }

    /// `None` for an object that is only a fact.
    pub fn validate(
        &self,
        manifest: &Manifest<'_>,
        old: Option<&Manifest<'_>>,
        file_store: &FileStore,
    ) -> Option<Verdict> {
        let policy = self.judge.policy_of(manifest.resource)?;
        let facts = &self.facts(policy, &manifest.stored, file_store);
        let (object, old) = (manifest.stored.document(), old.map(|old| (old, old.stored.document())));
        if manifest.origin.is_fact || !policy.concerns(&object, facts) {
            return None;
        }
        let inspect = |found: &mut _| {
            self.inspect(policy, manifest, &object, old.as_ref().map(|(_, old)| old), facts, found)
        };
        // What only the new Rook refuses has no excuse for being stored.
        let before = manifest.upgrade.as_ref().map(|it| upgrade::under(it.from, facts));
        let stored = old.as_ref().map(|(manifest, old)| {
            let facts = before.as_ref().unwrap_or(facts);
            (&old.meta, move |found: &mut _| self.inspect(policy, manifest, old, Some(old), facts, found))
        });
        let mut verdict = self.judge.enforcement.judge_with(&object.meta, inspect, stored);
        // The CRD's own word on a field's type or range makes ours needless.
        let denied = Vec::from_iter(verdict.denials().map(|denial| denial.field.clone()));
        verdict
            .findings
            .retain(|it| it.denies() || it.rule.id != FIELD_TYPE.id || !denied.contains(&it.field));
        // The CephCluster alone cannot tell that Helm has applied the later version.
        if verdict.findings.iter().any(|it| it.rule.id == DOWNGRADE.id && it.rule.severity == it.severity) {
            verdict.findings.retain(|it| it.rule.id != IMAGE_VERSION.id);
        }
        // With no new variable, what the edit drops is dropped whatever the variables hold.
        let has_no_new = |(old, _): &(&Manifest<'_>, _)| {
            manifest.unknown_names().zip(old.unknown_names()).is_some_and(|(new, old)| new.is_subset(&old))
        };
        let is_plain = |it: &Finding| {
            [DROPPED.id, DEVICE_DROPPED.id].contains(&it.rule.id)
                && !manifest.origin.unknown.is_empty()
                && old.as_ref().is_some_and(has_no_new)
        };
        let plain = Vec::from_iter(verdict.findings.extract_if(.., |it| is_plain(it)));
        unknown::apply(&mut verdict, &manifest.origin, old.as_ref().map(|(old, _)| &old.origin));
        verdict
            .findings
            .extend(plain.into_iter().filter(|_| manifest.origin.certainty > Certainty::Doubtful));
        Some(verdict)
    }

    /// The verdict on the deletion of an object that a change removes.
    pub fn remove(&self, manifest: &Manifest<'_>, file_store: &FileStore) -> Option<Verdict> {
        let policy = self.judge.policy_of(manifest.resource).filter(|policy| policy.judges_deletion())?;
        let facts = self.facts(policy, &manifest.stored, file_store);
        let mut verdict = self.judge.enforcement.judge_deletion(policy, &manifest.stored.document(), &facts);
        let uninstall = manifest.faults.iter().filter(|fault| fault.rule.id == UNINSTALL.id);
        let uninstall = Findings::of(|findings| uninstall.for_each(|fault| findings.push(fault.clone())));
        let uninstall = self.judge.enforcement.judge(uninstall, &manifest.stored.meta).findings;
        verdict.findings.splice(0..0, uninstall.into_iter().filter(|it| it.rule.id == UNINSTALL.id));
        for finding in &mut verdict.findings {
            let lead = match finding.field.leading_names() == ["metadata", "name"] {
                true => "the change removes this: ".to_owned(),
                false => format!("the change removes this {}, and this field ", manifest.resource.kind),
            };
            finding.message = finding.message.clone().after(lead);
            if let (true, Some(help)) = (finding.denies(), &mut finding.message.help) {
                help.push_str("; to remove it anyway, waive this in an earlier commit");
            }
        }
        Some(verdict)
    }

    /// What the rules find, and what the API server would have found before them.
    fn inspect(
        &self,
        policy: &dyn DynPolicy,
        manifest: &Manifest<'_>,
        object: &Document<'_>,
        old: Option<&Document<'_>>,
        facts: &Facts<'_>,
        findings: &mut Findings,
    ) {
        // Nobody asked for every disk, and there is no way back.
        let is_accident = manifest.release.as_ref().is_some_and(|release| release.takes_every_disk);
        let raise = move |finding: &mut Finding| {
            if is_accident && finding.rule.id == WIDENED.id {
                finding.severity = Severity::Deny;
            }
        };
        findings.rewriting(raise, |findings| policy.validate(object, old, facts, findings));
        if let Some((upgrade, old)) = manifest.upgrade.as_ref().zip(old) {
            upgrade.check(manifest.resource, (old, object), facts, findings);
        }
        let Some(schema) =
            self.schemas.get(manifest.resource).filter(|it| it.is_given || policy.foreign().is_none())
        else {
            let of_values = manifest
                .faults
                .iter()
                .filter(|it| matches!(it.field.leading_names().first(), Some(&("values" | "chart"))));
            return of_values.for_each(|fault| findings.push(fault.clone()));
        };
        let value = manifest.value().unwrap_or_default();
        let mut by_schema = if value.is_null() { Findings::default() } else { schema.faults(&value) };
        if let Some(spec) = value.get("spec").filter(|_| !schema.is_given) {
            let minor = rook_minor(&object.meta.namespace, &facts.objects);
            crate::kinds::add_field_faults(findings, manifest.resource, spec, minor);
        }
        if object.meta.name.is_empty() && object.meta.generate_name.is_empty() {
            by_schema.add(&FIELD_REQUIRED, "metadata.name", fix("is required", "add it"));
        }
        for fault in manifest.faults.iter().chain(by_schema.iter()) {
            let says_as_much = |known: &Finding| {
                let is_unread = known.rule.id == FIELD_TYPE.id && !schema.is_given;
                known.field == fault.field && (known.denies() || known.downgraded.is_some() || is_unread)
            };
            if !(fault.denies() && findings.iter().any(says_as_much)) {
                findings.push(fault.clone());
            }
        }
    }
}
