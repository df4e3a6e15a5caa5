//! A run of `check`, from paths to a report.

use std::{
    collections::HashSet,
    io::{self, Write},
    path::PathBuf,
};

use serde_json::Value;

use super::{
    compare::{change::Change, history::OldVersion, upgrade},
    judge::{
        admission::Admission,
        file_store::{FileStore, Scoped, left_behind},
        locate, standing, versions,
    },
    read::{
        git,
        input::{Excludes, Input},
        prefilter, yaml,
    },
    render::{self, contents::Contents, manifest::Manifest},
};
use crate::{
    ceph::CLUSTER,
    kinds::{Judge, rook::upgrade::Plan},
    parallel,
    policy::{Basis, Enforcement, Finding, Level, Verdict},
    report::{InputError, Report},
};

/// What to check.
#[derive(Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    pub old: Vec<PathBuf>,
    /// A git ref, in place of `old`.
    pub since: Option<String>,
    pub crds: Vec<PathBuf>,
    pub excludes: Excludes,
    /// Also the warnings that the old version has.
    pub lists_all: bool,
}

impl Request {
    fn has_old(&self) -> bool {
        self.since.is_some() || !self.old.is_empty()
    }

    /// Single files beside a whole old folder are not all that there is now.
    fn names_less_than_old(&self) -> bool {
        self.paths.iter().all(|path| path.is_file()) && self.old.iter().any(|path| path.is_dir())
    }
}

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

/// Judges the objects at the paths, as updates of those that have an old version.
pub fn check_files(judge: &Judge, request: &Request) -> anyhow::Result<(Report, Admitted)> {
    let input = Input::read(&request.paths, &request.excludes);
    let (old_input, renames) = match &request.since {
        Some(reference) => git::read(reference, &request.paths, &request.excludes, &input)?,
        None => (Input::read(&request.old, &request.excludes), git::Renames::new()),
    };
    let [new, old] = [&input, &old_input].map(|input| render::read(judge, input, None));
    let report = report_on_input((&input, &new), (&old_input, &old));
    let is_old_whole = request.has_old() && old_input.errors.is_empty() && old.errors.is_empty();
    Comparison { old, new, renames, is_old_whole, plan: None }.judge(judge, request, report)
}

/// Two versions of the same objects.
pub(super) struct Comparison<'a> {
    pub old: Contents<'a>,
    pub new: Contents<'a>,
    pub renames: git::Renames,
    pub is_old_whole: bool,
    /// Where the new one is only what `preflight` expects.
    pub plan: Option<Plan>,
}

impl Comparison<'_> {
    pub fn judge(
        self,
        judge: &Judge,
        request: &Request,
        mut report: Report,
    ) -> anyhow::Result<(Report, Admitted)> {
        let Self { mut old, mut new, renames, is_old_whole, plan } = self;
        let admission = Admission::new(judge, &read_crds(&request.crds)?);

        let change = Change::between(&mut old, &mut new, &renames);
        report.notes.extend(change.ambiguous(&new).map(ambiguity));
        let is_new_whole = report.errors.is_empty() && !request.names_less_than_old();
        let removed = if is_new_whole { change.removed(&old, &new) } else { Vec::new() };
        upgrade::add_faults(&change, &mut old.manifests, &mut new.manifests, &removed, is_old_whole);
        versions::mark_upgrades(judge, &change, &old.manifests, &mut new.manifests, plan);
        fill_in_old_defaults(judge, &admission, &change, &mut old, &new);
        let mut verdicts = judge_new(judge, &admission, &change, &old, &mut new, is_old_whole);
        if plan.is_some() || (request.has_old() && !request.lists_all) {
            let note = standing::leave_out(judge, &admission, &change, &old.manifests, &mut verdicts);
            report.notes.extend(note.filter(|_| plan.is_none()));
        }

        let left_behind = left_behind(judge, &change, (&old.manifests, &new.manifests), &removed);

        let is_admitted =
            Vec::from_iter(verdicts.iter().map(|it| it.as_ref().is_some_and(|it| !it.is_denied())));
        report.checked = verdicts.iter().flatten().count();
        let objects = new.manifests.iter().filter(|manifest| !manifest.origin.is_fact).count();
        report.skipped = new.others + new.misnamed.len() + objects - report.checked;
        let judged = new.manifests.iter().zip(verdicts).filter_map(|(manifest, it)| Some((manifest, it?)));
        let misnamed = new.misnamed.iter_mut().map(|manifest| {
            let verdict =
                judge.enforcement.advise(std::mem::take(&mut manifest.faults), &manifest.stored.meta);
            (&*manifest, verdict)
        });
        let removed = Vec::from_iter(removed.into_iter().filter_map(|index| old.manifests.get(index)));
        let clusters = removed.iter().filter(|it| it.resource == &CLUSTER);
        let clusters =
            HashSet::<_>::from_iter(clusters.map(|it| (&it.origin.home.path, &it.stored.meta.namespace)));
        let removed = removed.iter().zip(&left_behind).filter_map(|(manifest, store)| {
            let mut verdict = admission.remove(manifest, store)?;
            // That the cluster goes says it all, unless something still uses this.
            if manifest.resource != &CLUSTER
                && clusters.contains(&(&manifest.origin.home.path, &manifest.stored.meta.namespace))
            {
                verdict.findings.retain(Finding::denies);
            }
            Some((*manifest, verdict))
        });
        report.subjects = locate::subjects(judged.chain(misnamed).chain(removed));
        report.note_unreadable(judge);
        if report.checked == 0 && report.errors.is_empty() {
            report.notes.push(InputError::general(match report.skipped {
                0 => "the input holds no object at all",
                _ => "nothing was checked: no document is of a kind or a form that Stowgate judges",
            }));
        }
        let admitted = new
            .manifests
            .into_iter()
            .zip(is_admitted)
            .filter(|(it, is_admitted)| *is_admitted && !judge.surveys(it.resource.kind));
        Ok((report, Admitted(admitted.map(|(manifest, _)| manifest.into_json()).collect())))
    }
}

pub(super) fn report_on_input(
    (input, new): (&Input, &Contents<'_>),
    (old_input, old): (&Input, &Contents<'_>),
) -> Report {
    let errors = input.errors.iter().chain(&old_input.errors).chain(&new.errors).cloned().collect();
    let unread =
        new.unread.iter().map(|file| InputError::about(&file.path, None, prefilter::how_to_render(file)));
    // The change under review may be the very one that mends an old file.
    let left_out = old.errors.iter().map(|error| InputError {
        message: format!("is left out of the old version, since it {}", error.message),
        ..error.clone()
    });
    let notes = input.notes.iter().chain(&new.notes).cloned().chain(unread).chain(left_out).collect();
    Report { errors, notes, ..Report::default() }
}

fn fill_in_old_defaults(
    judge: &Judge,
    admission: &Admission<'_>,
    change: &Change,
    old: &mut Contents<'_>,
    new: &Contents<'_>,
) {
    let stores = Scoped::of(judge, &old.manifests);
    let subjects = old.manifests.iter_mut().zip(&change.successors).zip(stores.each());
    parallel::map(subjects, |((old, successor), store)| {
        if let Some(successor) = successor.and_then(|index| new.manifests.get(index)) {
            admission.store(old, successor, store);
        }
    });
}

/// For each new manifest, its verdict, unless it is only a fact.
pub(super) fn judge_new(
    judge: &Judge,
    admission: &Admission<'_>,
    change: &Change,
    old: &Contents<'_>,
    new: &mut Contents<'_>,
    is_old_whole: bool,
) -> Vec<Option<Verdict>> {
    let stores = Scoped::of(judge, &new.manifests);
    let subjects = new.manifests.iter_mut().zip(&change.versions).zip(stores.each());
    let advice = parallel::map(subjects, |((manifest, version), store)| {
        admission.default(manifest, version.among(&old.manifests), store)
    });

    // The objects see each other with their defaults.
    let stores = Scoped::of(judge, &new.manifests);
    let subjects = new.manifests.iter().zip(&change.versions).zip(advice).zip(stores.each());
    parallel::map(subjects, |(((manifest, version), advice), store)| {
        let validate = |store| admission.validate(manifest, version.among(&old.manifests), store);
        let mut verdict = validate(store)?;
        confirm(&mut verdict, stores.whole.as_ref(), validate);
        let is_old_known =
            matches!(version, OldVersion::Was(_)) || (*version == OldVersion::Absent && is_old_whole);
        soften(&judge.enforcement, &mut verdict, is_old_known);
        verdict.findings.extend(judge.enforcement.advise(advice, &manifest.stored.meta).findings);
        Some(verdict)
    })
}

fn read_crds(paths: &[PathBuf]) -> anyhow::Result<Vec<Value>> {
    let (input, mut crds) = (Input::read(paths, &Excludes::default()), Vec::new());
    input.errors.first().map_or(Ok(()), |error| Err(anyhow::anyhow!("--crds: {error}")))?;
    for file in &input.files {
        for document in
            yaml::documents(&file.text).into_iter().filter(|it| it.text.contains("CustomResourceDefinition"))
        {
            let root = document.parse().map_err(|error| {
                anyhow::anyhow!("--crds: {}", InputError::about(&file.path, Some(error.at.line), error.cause))
            })?;
            let root = serde_json::to_value(root)?;
            crds.extend(root.get("items").and_then(Value::as_array).cloned().unwrap_or_else(|| vec![root]));
        }
    }
    anyhow::ensure!(paths.is_empty() || !crds.is_empty(), "--crds holds no CustomResourceDefinition");
    Ok(crds)
}

/// What an object misses in its own scope may be in a folder that several share.
fn confirm<'s>(
    verdict: &mut Verdict,
    whole: Option<&'s FileStore>,
    validate: impl FnOnce(&'s FileStore) -> Option<Verdict>,
) {
    let is_open = |finding: &Finding| finding.rule.basis == Basis::Cluster;
    if let Some(again) = whole.filter(|_| verdict.findings.iter().any(is_open)).and_then(validate) {
        let is_found_again =
            |id, field| again.findings.iter().any(|it| it.rule.id == id && it.field == field);
        verdict
            .findings
            .retain(|finding| !is_open(finding) || is_found_again(finding.rule.id, finding.field.clone()));
    }
}

fn ambiguity(manifest: &Manifest<'_>) -> InputError {
    let message = format!(
        "the old version holds this {} more than once, so it is judged as new; check one cluster's files at a time",
        manifest.resource.kind
    );
    let (path, line) = manifest.origin.place();
    InputError::about(path, Some(line), message)
}

/// Files say neither when they were first applied, nor whether to the same cluster.
fn soften(enforcement: &Enforcement, verdict: &mut Verdict, is_old_known: bool) {
    for finding in verdict
        .findings
        .iter_mut()
        .filter(|finding| finding.denies() && enforcement.level_of(finding.rule) != Some(Level::Deny))
    {
        match finding.rule.basis {
            Basis::Clock if !is_old_known => finding.downgrade("denied only if new, which --old can show"),
            Basis::Cluster => finding.downgrade("depends on the cluster"),
            _ => {}
        }
    }
}
