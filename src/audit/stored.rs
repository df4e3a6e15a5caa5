//! The verdict on an object that a cluster stores.

use crate::{
    kinds,
    object::{Meta, Stored},
    policy::{Basis, DynPolicy, Enforcement, Facts, Findings, Verdict, Waiver, general::TERMINATING},
    text::{fix, list, quote},
};

/// As the webhook would see an update that changes nothing, with what only the passing of time shows.
pub fn judge(
    enforcement: &Enforcement,
    policy: &dyn DynPolicy,
    object: &Stored,
    facts: &Facts<'_>,
) -> Verdict {
    let written = object.document();
    let defaulted = object.merged(&policy.mutate(&written, Some(&written), facts).changes);
    let mut verdict = enforcement.judge_stored(policy, &defaulted.document(), facts);
    verdict.findings.retain(|finding| finding.rule.basis != Basis::Clock);

    let mut more = Findings::default();
    if object.meta.is_deleting() {
        terminating(&object.meta, &mut more);
        policy.validate_deletion(&written, facts).iter().for_each(|finding| more.push(finding.clone()));
    } else {
        let read = policy.sources();
        let is_judged = |id: &str| {
            let is_unread = |source| {
                read.contains(source) && source.is_read_by_commands() && facts.objects.known(source).is_none()
            };
            let rule =
                enforcement.catalogue.iter().find(|rule| rule.id == id && rule.basis != Basis::Authorisation);
            // Whether that one applies depends on a flag that an audit may not know.
            rule.is_some_and(|rule| rule.id != kinds::UNRECONCILED.id && !rule.reads.iter().any(is_unread))
        };
        Waiver::on(&object.meta).check_use(&verdict, is_judged, &mut more);
    }
    verdict.findings.extend(enforcement.advise(more, &object.meta).findings);
    verdict
}

fn terminating(meta: &Meta, findings: &mut Findings) {
    let problem = format!(
        "was deleted, and only the finalizer {} holds it",
        list(meta.finalizers.iter().map(|name| quote(name)))
    );
    let message = fix(problem, "if that was a mistake, keep what depends on it, and restore it");
    findings.add(&TERMINATING, "metadata.deletionTimestamp", message);
}

/// Of another project's kind whose deletions alone are judged, no stored object has a finding.
pub fn is_audited(policy: &dyn DynPolicy) -> bool {
    policy.foreign().is_none() || !policy.calls().operations.is_empty()
}
