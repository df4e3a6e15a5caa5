//! Pairs objects with their previous versions.

use std::{
    collections::{HashMap, HashSet},
    path::{Component, Path},
};

use super::manifest::Manifest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OldVersion {
    /// Its place among the old manifests.
    Was(usize),
    Absent,
    /// Several old manifests fit equally well.
    Ambiguous,
}

impl OldVersion {
    pub fn among<T>(self, old: &[T]) -> Option<&T> {
        if let Self::Was(index) = self { old.get(index) } else { None }
    }
}

/// A group and kind, a name, and a namespace or `None` for any.
type Identity<'a> = ([&'static str; 2], &'a str, Option<&'a str>);

fn identity<'a>(manifest: &'a Manifest<'_>) -> Identity<'a> {
    let (resource, meta) = (manifest.resource, &manifest.stored.meta);
    ([resource.group, resource.kind], &meta.name, Some(&meta.namespace))
}

/// A namespace that one side leaves out matches any, unless the old object has an exact match.
pub fn pair(new: &[Manifest<'_>], old: &[Manifest<'_>]) -> Vec<OldVersion> {
    let present: HashSet<_> = new.iter().map(identity).collect();
    let mut by_identity: HashMap<Identity<'_>, Vec<(&Path, usize)>> = HashMap::new();
    for (index, manifest) in old.iter().enumerate() {
        let exact @ (resource, name, _) = identity(manifest);
        let loose = (!present.contains(&exact)).then_some((resource, name, None));
        for identity in loose.into_iter().chain([exact]) {
            by_identity.entry(identity).or_default().push((&manifest.origin.file.path, index));
        }
    }
    for candidates in by_identity.values_mut() {
        candidates.sort_by(|(left, _), (right, _)| backwards(left).cmp(backwards(right)));
    }
    let old_version = |manifest| {
        let exact @ (resource, name, namespace) = identity(manifest);
        let loose = match namespace {
            Some("") => Some((resource, name, None)),
            _ => Some((resource, name, Some(""))).filter(|bare| !present.contains(bare)),
        };
        let is_generated = name.is_empty() && !manifest.stored.meta.generate_name.is_empty();
        let candidates =
            by_identity.get(&exact).or_else(|| by_identity.get(&loose?)).filter(|_| !is_generated);
        candidates.map_or(OldVersion::Absent, |candidates| nearest(&manifest.origin.file.path, candidates))
    };
    new.iter().map(old_version).collect()
}

fn backwards(path: &Path) -> impl Iterator<Item = Component<'_>> {
    path.components().rev()
}

/// A repository may hold one object once for each cluster. The old version is the one whose path ends most
/// like `path`, which in their order stands right beside it.
fn nearest(path: &Path, candidates: &[(&Path, usize)]) -> OldVersion {
    let place = candidates.partition_point(|(candidate, _)| backwards(candidate).lt(backwards(path)));
    let likeness = |candidate| {
        backwards(candidate).zip(backwards(path)).take_while(|(left, right)| left == right).count()
    };
    let beside = candidates.iter().skip(place.saturating_sub(2)).take(4);
    let mut ranked: Vec<_> = beside.map(|(candidate, index)| (likeness(candidate), *index)).collect();
    ranked.sort_unstable();
    match ranked.as_slice() {
        [.., (second, _), (best, _)] if second == best => OldVersion::Ambiguous,
        [.., (_, index)] => OldVersion::Was(*index),
        [] => OldVersion::Absent,
    }
}
