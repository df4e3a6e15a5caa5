//! Admission with no cluster: the defaults, the schema and the rules, in the API server's order.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::PathBuf,
};

use serde_json::Value;

use super::{
    Judge,
    history::{self, Past},
    input::Input,
    library::{Library, MOST_COMPARED},
    locate,
    manifest::{Contents, Manifest},
    parallel,
    report::{Remark, Report},
    schema::Schema,
    wrong_types::{self, is_wrong_type},
};
use crate::{
    object::{Document, Resource, Stored},
    policy::{Basis, Facts, Finding, Findings, Guard, Verdict, general::FIELD_REQUIRED},
};

/// The objects that would be stored, as JSON.
pub struct Admitted(Vec<String>);

impl Admitted {
    pub fn write_yaml(&self, out: &mut impl Write) -> io::Result<()> {
        self.0.iter().try_for_each(|json| {
            let yaml = serde_saphyr::to_string(&serde_json::from_str::<Value>(json)?);
            write!(out, "---\n{}", yaml.map_err(io::Error::other)?)
        })
    }
}

/// Judges the objects at `paths`, as updates of any that are at `old_paths` too.
pub fn files(judge: &Judge, paths: &[PathBuf], old_paths: &[PathBuf]) -> (Report, Admitted) {
    let (input, old_input) = (Input::read(paths), Input::read(old_paths));
    let [mut new, mut old] = [&input, &old_input].map(|input| Contents::of(&input.files, &judge.resources()));
    let errors = input.errors.iter().chain(&old_input.errors).cloned().chain(new.errors).collect();
    let mut report = Report { errors, ..Report::default() };
    let is_past_whole = !old_paths.is_empty() && old_input.errors.is_empty() && old.errors.is_empty();
    // The change under review may be the very one that mends an old file.
    report.notes.extend(old.errors.into_iter().map(|error| Remark {
        message: format!("is left out of --old, since it {}", error.message),
        ..error
    }));

    let admission = Admission::new(judge);
    let pasts = history::pair(&new.manifests, &old.manifests);
    for (manifest, past) in new.manifests.iter().zip(&pasts) {
        match *past {
            Past::Was(index) => old
                .manifests
                .get_mut(index)
                .into_iter()
                .for_each(|old| old.assume_namespace_of(&manifest.stored)),
            Past::Ambiguous => report.notes.push(ambiguity(manifest)),
            Past::Absent => {}
        }
    }
    // What was read back from a cluster has its defaults already.
    let library = Library::of(judge, &old.manifests);
    let from_files = old.manifests.iter_mut().filter(|old| old.stored.meta.uid.is_empty());
    parallel::map(from_files, |old| drop(admission.default(old, None, &library)));

    let old_of = |past| if let Past::Was(index) = past { old.manifests.get(index) } else { None };
    let library = Library::of(judge, &new.manifests);
    let advice = parallel::map(new.manifests.iter_mut().zip(&pasts), |(manifest, past)| {
        admission.default(manifest, old_of(*past), &library)
    });

    let library = Library::of(judge, &new.manifests);
    let judged = parallel::map(new.manifests.iter().zip(pasts).zip(advice), |((manifest, past), advice)| {
        let mut verdict = admission.validate(manifest, old_of(past), &library)?;
        soften(&mut verdict, matches!(past, Past::Was(_)) || (past == Past::Absent && is_past_whole));
        verdict.findings.extend(judge.enforcement.advise(advice).findings);
        Some(verdict)
    });
    report.notes.extend(judge.guards().filter(|guard| library.is_crowded(*guard)).map(crowding));

    let is_admitted: Vec<_> =
        judged.iter().map(|verdict| verdict.as_ref().is_some_and(|v| !v.is_denied())).collect();
    report.checked = judged.iter().flatten().count();
    report.skipped = new.others + new.misnamed.len() + judged.len() - report.checked;
    let judged =
        new.manifests.iter().zip(judged).filter_map(|(manifest, verdict)| Some((manifest, verdict?)));
    let misnamed = new.misnamed.iter_mut().map(|manifest| {
        let verdict = judge.enforcement.advise(std::mem::take(&mut manifest.faults));
        (&*manifest, verdict)
    });
    report.subjects = locate::subjects(judged.chain(misnamed));
    if report.checked + report.skipped == 0 && report.errors.is_empty() {
        report.notes.push(Remark::general("the input holds no object at all"));
    }
    let admitted = new.manifests.into_iter().zip(is_admitted).filter(|(_, is_admitted)| *is_admitted);
    (report, Admitted(admitted.map(|(manifest, _)| manifest.into_json()).collect()))
}

fn ambiguity(manifest: &Manifest<'_>) -> Remark {
    let message = format!(
        "--old holds this {} more than once, so it is judged as new; check one cluster's files at a time",
        manifest.resource.kind
    );
    Remark::about(&manifest.origin.file.path, Some(manifest.origin.document.start.line), message)
}

fn crowding(guard: &dyn Guard) -> Remark {
    Remark::general(format!(
        "there are over {MOST_COMPARED} {}, so each was compared only with its neighbours by namespace and name",
        guard.resource()
    ))
}

/// Files say neither when they were first applied, nor whether to the same cluster.
fn soften(verdict: &mut Verdict, is_past_known: bool) {
    for finding in verdict.findings.iter_mut().filter(|finding| finding.denies()) {
        match finding.rule.basis {
            Basis::Clock if !is_past_known => finding.relieve("denied only if new, which --old can show"),
            Basis::Cluster => finding.relieve("depends on the cluster"),
            _ => {}
        }
    }
}

struct Admission<'a> {
    judge: &'a Judge,
    schemas: BTreeMap<&'static Resource, Schema>,
    /// One moment for all objects.
    facts: Facts<'a>,
}

impl<'a> Admission<'a> {
    fn new(judge: &'a Judge) -> Self {
        let schema_of = |resource| {
            let mut blueprints = judge.families.iter().flat_map(|family| family.crds).copied();
            (resource, Schema::of(blueprints.find(|blueprint| blueprint.resource == resource)))
        };
        let schemas = judge.guards().map(|guard| schema_of(guard.resource())).collect();
        Self { judge, schemas, facts: Facts::offline(&judge.settings) }
    }

    fn facts(&self, guard: &dyn Guard, subject: &Stored, library: &Library) -> Facts<'a> {
        Facts { objects: library.snapshot(guard, &subject.meta), ..self.facts.clone() }
    }

    /// Returns the warnings that go with the defaults.
    fn default(
        &self,
        manifest: &mut Manifest<'_>,
        old: Option<&Manifest<'_>>,
        library: &Library,
    ) -> Findings {
        let Some(guard) = self.judge.guard_of(manifest.resource) else { return Findings::default() };
        if let Some(old) = old {
            manifest.assume_namespace_of(&old.stored);
        }
        // Where the name is itself a default, an update is addressed to the name that it got.
        if let Some(old) = old.filter(|_| manifest.stored.meta.name.is_empty()) {
            manifest.set_metadata("name", &old.stored.meta.name);
        }
        let facts = self.facts(guard, &manifest.stored, library);
        let old = old.map(|old| old.stored.document());
        let defaulted = guard.default(&manifest.stored.document(), old.as_ref(), &facts);
        if !defaulted.patch.is_empty() {
            manifest.edit(|object| drop(json_patch::patch(object, &defaulted.patch)));
        }
        defaulted.findings
    }

    /// `None` for an object that is only a fact.
    fn validate(
        &self,
        manifest: &Manifest<'_>,
        old: Option<&Manifest<'_>>,
        library: &Library,
    ) -> Option<Verdict> {
        let guard = self.judge.guard_of(manifest.resource)?;
        let facts = &self.facts(guard, &manifest.stored, library);
        let (object, old) = (manifest.stored.document(), old.map(|old| (old, old.stored.document())));
        let findings = self.inspect(guard, manifest, &object, old.as_ref().map(|(_, old)| old), facts);
        let stored = old.as_ref().map(|(manifest, old)| {
            (old.meta(), move || self.inspect(guard, manifest, old, Some(old), facts))
        });
        Some(self.judge.enforcement.judge_findings(findings, object.meta(), stored))
    }

    /// What the rules find, and what the API server would have found before them.
    fn inspect(
        &self,
        guard: &dyn Guard,
        manifest: &Manifest<'_>,
        object: &Document<'_>,
        old: Option<&Document<'_>>,
        facts: &Facts<'_>,
    ) -> Findings {
        let mut findings = guard.inspect(object, old, facts);
        wrong_types::add_hidden(&mut findings, guard, object, facts);
        let mut by_schema = self
            .schemas
            .get(manifest.resource)
            .map(|schema| schema.faults(&manifest.value()))
            .unwrap_or_default();
        if object.meta().name.is_empty() && object.meta().generate_name.is_empty() {
            by_schema.add(&FIELD_REQUIRED, "metadata.name", "is required; add it");
        }
        for fault in manifest.faults.iter().chain(by_schema.iter()) {
            let says_as_much =
                |known: &Finding| known.field == fault.field && (known.denies() || is_wrong_type(&known));
            if !(fault.denies() && findings.iter().any(says_as_much)) {
                findings.add_as(fault.severity, fault.rule, fault.field.clone(), &fault.message);
            }
        }
        findings
    }
}
