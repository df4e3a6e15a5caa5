//! Pairs objects with their previous versions.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use crate::{
    check::{read::git::Renames, render::manifest::Manifest},
    paths::normal,
};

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

/// A group and kind, a name, and a namespace.
type Identity<'a> = ([&'static str; 2], &'a str, &'a str);

fn identity<'a>(manifest: &'a Manifest<'_>) -> Identity<'a> {
    let (resource, meta) = (manifest.resource, &manifest.stored.meta);
    ([resource.group, resource.kind], &meta.name, &meta.namespace)
}

/// More copies of one object than this are paired only where they have not moved.
const MOST_COMPARED: usize = 300;

/// A repository may hold one object once for each cluster, so each old version goes to one new one at
/// most: the one in the same place, or else the one whose path ends most like it. A namespace that one
/// side leaves out matches any.
pub fn pair(new: &[Manifest<'_>], old: &[Manifest<'_>], renames: &Renames) -> Vec<OldVersion> {
    let place = |manifest: &Manifest<'_>, renames: &Renames| {
        let path = normal(&manifest.origin.home.path);
        let path = renames.get(&path).cloned().unwrap_or(path);
        (path.iter().skip(manifest.origin.home.root_length).collect::<PathBuf>(), path)
    };
    let new_places: Vec<_> = new.iter().map(|manifest| place(manifest, &Renames::new())).collect();
    let old_places: Vec<_> = old.iter().map(|manifest| place(manifest, renames)).collect();
    let mut versions = vec![OldVersion::Absent; new.len()];
    let mut free: HashMap<(Identity<'_>, &Path), Vec<usize>> = HashMap::new();
    for (index, (manifest, (relative, _))) in old.iter().zip(&old_places).enumerate() {
        free.entry((identity(manifest), relative)).or_default().push(index);
    }

    let mut moved = HashMap::<_, (Vec<_>, Vec<_>)>::new();
    let mut taken = vec![false; old.len()];
    for (((manifest, (relative, path)), version), index) in
        new.iter().zip(&new_places).zip(&mut versions).zip(0_usize..)
    {
        let (identity @ (resource, name, namespace), meta) = (identity(manifest), &manifest.stored.meta);
        match free.get(&(identity, relative)).map(Vec::as_slice) {
            _ if name.is_empty() && !meta.generate_name.is_empty() => {}
            // Every file that was named by itself has the same, empty place.
            Some(&[was]) if !manifest.origin.home.is_named => {
                *version = OldVersion::Was(was);
                taken.get_mut(was).into_iter().for_each(|taken| *taken = true);
            }
            _ => moved.entry((resource, name)).or_default().0.push((index, namespace, path)),
        }
    }
    for (((manifest, (_, path)), is_taken), index) in old.iter().zip(&old_places).zip(taken).zip(0_usize..) {
        let (resource, name, namespace) = identity(manifest);
        if let Some((_, candidates)) = moved.get_mut(&(resource, name)).filter(|_| !is_taken) {
            candidates.push((index, namespace, path));
        }
    }
    for (new, old) in moved.values() {
        // Most objects of one name differ in their namespace, and need no comparing.
        let mut by_namespace = HashMap::<_, (Vec<_>, Vec<_>)>::new();
        let has_open = new.iter().chain(old).any(|(_, namespace, _)| namespace.is_empty());
        let key = |namespace| if has_open { "" } else { namespace };
        new.iter().for_each(|one| by_namespace.entry(key(one.1)).or_default().0.push(*one));
        old.iter().for_each(|one| by_namespace.entry(key(one.1)).or_default().1.push(*one));
        by_namespace.values().for_each(|(new, old)| pair_nearest(new, old, &mut versions));
    }
    versions
}

/// A manifest's position, its namespace and its path.
type Candidate<'a> = (usize, &'a str, &'a PathBuf);

fn pair_nearest(new: &[Candidate<'_>], old: &[Candidate<'_>], versions: &mut [OldVersion]) {
    let mut pairs = Vec::new();
    for (new, old) in new
        .iter()
        .take(MOST_COMPARED)
        .flat_map(|new| old.iter().take(MOST_COMPARED).map(move |old| (new, old)))
    {
        let folders = new
            .2
            .iter()
            .rev()
            .zip(old.2.iter().rev())
            .skip(1)
            .take_while(|(left, right)| left == right)
            .count();
        if new.1 == old.1 || new.1.is_empty() || old.1.is_empty() {
            pairs.push(((new.1 == old.1, folders, new.2.file_name() == old.2.file_name()), new.0, old.0));
        }
    }
    pairs.sort_by_key(|(likeness, new, _)| (std::cmp::Reverse(*likeness), *new));
    let mut taken = std::collections::HashSet::new();
    for equals in pairs.chunk_by(|left, right| (left.0, left.1) == (right.0, right.1)) {
        let open: Vec<_> = equals.iter().filter(|(.., old)| !taken.contains(old)).collect();
        let Some(version) = open
            .first()
            .and_then(|(_, new, _)| versions.get_mut(*new))
            .filter(|it| **it == OldVersion::Absent)
        else {
            continue;
        };
        *version = match *open {
            [(.., old)] if taken.insert(*old) => OldVersion::Was(*old),
            _ => OldVersion::Ambiguous,
        };
    }
}
