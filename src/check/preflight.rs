//! What a planned upgrade would meet in files: a `check` of the change that nobody has written yet.

use super::{
    Request,
    judge::versions,
    read::{git::Renames, input::Input},
    render::{self, contents::Contents, manifest::Manifest, origin::Certainty},
    run::{Comparison, report_on_input},
};
use crate::{
    ceph::{CLUSTER, DEPLOYMENT, version::RookVersion},
    kinds::{Judge, chart::companions::lacks_drivers, rook::upgrade::Plan, volumes::operator},
    object::raw,
    policy::Severity,
    report::{InputError, Judged, Report},
};

pub fn report(judge: &Judge, request: &Request, plan: Plan) -> anyhow::Result<Report> {
    let input = Input::read(&request.paths, &request.excludes);
    let [old, mut new] =
        [plan.from_rook, Some(plan.rook)].map(|rook| under(rook, render::read(judge, &input, rook)));
    let mut report = report_on_input((&input, &new), (&Input::default(), &Contents::default()));
    for cluster in new.manifests.iter_mut().filter(|it| it.resource == &CLUSTER) {
        cluster.merge(&plan.image(&cluster.stored.document()));
    }
    // A patch or a lone file of values is no cluster of its own.
    let clusters = old.manifests.iter().zip(versions::of_each(judge, &old.manifests));
    let mut clusters = Vec::from_iter(clusters.filter(|(it, _)| it.resource == &CLUSTER));
    let is_deployed = |it: &Manifest<'_>| !it.origin.is_apart && it.origin.certainty != Certainty::Partial;
    if clusters.iter().any(|(it, _)| is_deployed(it)) {
        clusters.retain(|(it, _)| is_deployed(it));
    }
    if clusters.is_empty() && report.errors.is_empty() {
        report.errors.push(InputError::general("the files hold no CephCluster to upgrade"));
    }
    for (cluster, rook) in clusters {
        let ((path, line), gap) = (cluster.origin.place(), plan.gap(&cluster.stored.document(), rook));
        report.errors.extend(gap.map(|gap| InputError::about(path, Some(line), gap)));
    }
    report.notes.push(InputError::general(match plan.rook.minor().filter(|_| plan.kubernetes.is_none()) {
        Some(minor) => format!(
            "files tell neither Ceph's health nor the version of Kubernetes, which must be 1.{} or later; give --kubernetes",
            minor.kubernetes.start()
        ),
        None => "files do not tell Ceph's health, which must not be HEALTH_ERR".to_owned(),
    }));
    let comparison = Comparison { old, new, renames: Renames::new(), is_old_whole: true, plan: Some(plan) };
    let (mut report, _) = comparison.judge(judge, request, report)?;
    for Judged { findings, .. } in &mut report.subjects {
        findings.retain(|it| !plan.supersedes(&it.finding) && it.finding.rule.id != operator::STEP.id);
        // Without them no volume is mounted again, so they belong in the files before the version does.
        for it in findings.iter_mut().filter(|it| lacks_drivers(&it.finding) && !it.finding.is_waived()) {
            it.finding.severity = Severity::Deny;
        }
    }
    Ok(report)
}

/// Gives each cluster an operator of that version, in place of any that the files have.
fn under(rook: Option<RookVersion>, mut contents: Contents<'_>) -> Contents<'_> {
    let Some(rook) = rook else { return contents };
    contents.manifests.retain(|it| !versions::is_operator(it));
    let operators = contents.manifests.iter().filter(|it| it.resource == &CLUSTER).filter_map(|cluster| {
        let (operator, mut origin) =
            (rook.operator(&cluster.stored.meta.namespace)?, cluster.origin.project(&[]));
        (origin.is_fact, origin.certainty) = (true, Certainty::Whole);
        Manifest::new(&DEPLOYMENT, raw::of(&operator), None, origin).ok()
    });
    let operators = Vec::from_iter(operators);
    contents.manifests.extend(operators);
    contents
}
