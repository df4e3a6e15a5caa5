//! The warnings that a change has not caused.

use super::{admission::Admission, file_store::Scoped};
use crate::{
    check::{compare::change::Change, render::manifest::Manifest},
    kinds::Judge,
    parallel,
    policy::Verdict,
    report::InputError,
};

/// Takes from the `verdicts` of the new manifests what their old versions draw too, and counts that in a note.
pub fn leave_out(
    judge: &Judge,
    admission: &Admission<'_>,
    change: &Change,
    old: &[Manifest<'_>],
    verdicts: &mut [Option<Verdict>],
) -> Option<InputError> {
    let stores = Scoped::of(judge, old);
    let before = Vec::from_iter(old.iter().zip(stores.each()));
    let warned = verdicts.iter_mut().zip(&change.versions).filter_map(|(verdict, version)| {
        Some((verdict.as_mut().filter(|it| !it.findings.is_empty())?, *version.among(&before)?))
    });
    let counts = parallel::map(warned, |(verdict, (was, store))| {
        let mut standing = admission.validate(was, Some(was), store).unwrap_or_default().findings;
        // Each excuses one, so that a second of the same is new.
        let stands = verdict.findings.extract_if(.., |finding| {
            let same = standing.iter().position(|it| !finding.denies() && it.is_like(finding));
            same.map(|place| standing.swap_remove(place)).is_some()
        });
        stands.count()
    });
    let (count, verb) = match counts.into_iter().sum::<usize>() {
        0 => return None,
        1 => ("1 warning".to_owned(), "is"),
        count => (format!("{count} warnings"), "are"),
    };
    Some(InputError::general(format!(
        "{count} that the old version has too {verb} left out; --all lists every one"
    )))
}
