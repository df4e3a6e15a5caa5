//! What a change to the files keeps, and what it removes.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsStr,
    path::PathBuf,
};

use super::history::{self, OldVersion};
use crate::{
    check::{
        read::git::Renames,
        render::{
            contents::Contents,
            manifest::Manifest,
            origin::{Certainty, Origin},
            unknown::is_unknown,
        },
    },
    object::Resource,
};

const FLUX_PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";

pub struct Change {
    /// For each new manifest.
    pub versions: Vec<OldVersion>,
    /// For each old manifest, the place of what became of it.
    pub successors: Vec<Option<usize>>,
}

impl Change {
    /// Drops the patches from `old`, which say too little of what was there, unless `new` has such too.
    pub fn between(old: &mut Contents<'_>, new: &mut Contents<'_>, renames: &Renames) -> Self {
        drop_unlisted(old, new);
        let is_patch = |manifest: &Manifest<'_>| manifest.origin.certainty == Certainty::Partial;
        let has_patch_of = |resource| new.manifests.iter().any(|it| is_patch(it) && it.resource == resource);
        old.manifests.retain(|manifest| !is_patch(manifest) || has_patch_of(manifest.resource));

        let versions = history::pair(&new.manifests, &old.manifests, renames);
        let mut successors = vec![None; old.manifests.len()];
        for (index, version) in versions.iter().enumerate() {
            if let OldVersion::Was(was) = *version
                && let Some(successor) = successors.get_mut(was)
            {
                *successor = Some(index);
            }
        }
        Self { versions, successors }
    }

    pub fn ambiguous<'c, 'a>(&'c self, new: &'c Contents<'a>) -> impl Iterator<Item = &'c Manifest<'a>> {
        let paired = new.manifests.iter().zip(&self.versions);
        paired
            .filter(|(it, version)| **version == OldVersion::Ambiguous && !it.origin.is_fact)
            .map(|(it, _)| it)
    }

    /// The places of the old manifests that are no longer deployed.
    pub fn removed(&self, old: &Contents<'_>, new: &Contents<'_>) -> Vec<usize> {
        let paired = old.manifests.iter().zip(&self.successors).enumerate();
        let blind_spots = BlindSpots::of(old, new, &self.versions);
        let gone = paired.filter(|(_, (it, successor))| {
            let is_whole =
                it.resource.custom && it.origin.certainty != Certainty::Partial && !it.origin.is_fact;
            successor.is_none() && is_whole && is_pruned(it) && !blind_spots.may_hide(it)
        });
        gone.map(|(index, _)| index).collect()
    }
}

/// An object that its kustomization or its deployer no longer takes has left, though its file is still there.
fn drop_unlisted(old: &Contents<'_>, new: &mut Contents<'_>) {
    let mut ways = HashMap::<_, Vec<_>>::new();
    for Manifest { resource, origin, .. } in old.manifests.iter().filter(|it| !it.origin.through.is_empty()) {
        let written = origin.sources.last().map(|source| source.file.place());
        ways.entry((*resource, written)).or_default().push(origin);
    }
    let roots = &new.roots;
    new.manifests.retain(|Manifest { resource, origin, .. }| {
        let (written, home) = (origin.sources.last().map(|source| source.file.place()), origin.home.place());
        let ways = ways.get(&(*resource, written.clone())).map_or(&[][..], Vec::as_slice);
        let was_on_the_way = |was: &&Origin<'_>| {
            let is_passed =
                written.as_ref() == Some(&home) || was.through.iter().any(|it| it.place() == home);
            is_passed && roots.contains(&was.home.place())
        };
        ways.iter().any(|was| was.home.place() == home) || !ways.iter().any(was_on_the_way)
    });
}

/// What the new version does not let us see.
struct BlindSpots<'c, 'a> {
    /// The names of the files that cannot be read.
    unread: HashSet<&'c OsStr>,
    /// The kustomizations that have gained something out of our sight, and the files that are judged only in part.
    files: HashSet<PathBuf>,
    /// By kind, the objects that are not paired though they may have an old version.
    unpaired: HashMap<&'static Resource, Vec<&'c Manifest<'a>>>,
}

impl<'c, 'a> BlindSpots<'c, 'a> {
    fn of(old: &Contents<'_>, new: &'c Contents<'a>, versions: &[OldVersion]) -> Self {
        let before = HashSet::<_>::from_iter(old.unseen.iter().map(|(file, entry)| (file.place(), entry)));
        let gained = new.unseen.iter().filter(|(file, entry)| !before.contains(&(file.place(), entry)));
        let mut files = HashSet::from_iter(gained.map(|(file, _)| file.place()));
        let mut unpaired = HashMap::<_, Vec<_>>::new();
        for (manifest, version) in new.manifests.iter().zip(versions) {
            let is_partial = manifest.origin.certainty == Certainty::Partial;
            let is_open =
                is_unknown(&manifest.stored.meta.name) || is_unknown(&manifest.stored.meta.namespace);
            if is_partial {
                files.extend(manifest.origin.sources.iter().map(|source| source.file.place()));
            }
            if *version == OldVersion::Ambiguous
                || (*version == OldVersion::Absent && (is_open || is_partial))
            {
                unpaired.entry(manifest.resource).or_default().push(manifest);
            }
        }
        Self { unread: new.unread.iter().filter_map(|file| file.path.file_name()).collect(), files, unpaired }
    }

    fn may_hide(&self, old: &Manifest<'_>) -> bool {
        let name = &old.stored.meta.name;
        let may_be_it = |other: &&Manifest<'_>| {
            other.stored.meta.name == *name || is_unknown(&other.stored.meta.name) || is_unknown(name)
        };
        let mut files =
            old.origin.sources.iter().map(|source| source.file).chain(old.origin.through.iter().copied());
        old.origin.place().0.file_name().is_some_and(|name| self.unread.contains(name))
            || files.any(|file| self.files.contains(&file.place()))
            || self.unpaired.get(old.resource).is_some_and(|others| others.iter().any(may_be_it))
    }
}

/// Whether what deploys it would delete it, once it has left.
fn is_pruned(old: &Manifest<'_>) -> bool {
    let meta = &old.stored.meta;
    let marks =
        [meta.annotation(FLUX_PRUNE), meta.label(FLUX_PRUNE), meta.annotation("helm.sh/resource-policy")];
    let argo = meta.annotation("argocd.argoproj.io/sync-options").unwrap_or_default();
    !(old.origin.is_kept
        || marks.into_iter().flatten().any(|mark| mark == "disabled" || mark == "keep")
        || argo.split(',').any(|option| option.trim() == "Prune=false"))
}
