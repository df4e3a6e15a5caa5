//! What a change to the files keeps, and what it removes.

use super::history::{self, OldVersion};
use crate::check::{
    read::git::Renames,
    render::{contents::Contents, manifest::Manifest, origin::Certainty},
};

pub struct Change {
    /// For each new manifest.
    pub versions: Vec<OldVersion>,
    /// For each old manifest, the place of what became of it.
    pub successors: Vec<Option<usize>>,
}

impl Change {
    /// Drops the patches from `old`, which say too little of what was there, unless `new` has such too.
    pub fn between(old: &mut Contents<'_>, new: &Contents<'_>, renames: &Renames) -> Self {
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
        let gone =
            paired.filter(|(_, (it, successor))| successor.is_none() && is_gone(it, new, &self.versions));
        gone.map(|(index, _)| index).collect()
    }
}

/// Whether an old object without a successor has left, and has not just gone out of our sight.
fn is_gone(old: &Manifest<'_>, new: &Contents<'_>, versions: &[OldVersion]) -> bool {
    let is_unread = new.unread.iter().any(|file| file.path.file_name() == old.origin.place().0.file_name());
    let may_be_it = |(other, version): (&Manifest<'_>, &OldVersion)| {
        let is_alike = other.resource == old.resource && other.stored.meta.name == old.stored.meta.name;
        let is_open =
            other.origin.unknown.iter().any(|field| field.leading_names().first() == Some(&"metadata"));
        (is_alike && (*version == OldVersion::Ambiguous || is_open))
            || (other.origin.certainty == Certainty::Partial
                && other.origin.home.path.file_name() == old.origin.home.path.file_name())
    };
    old.resource.custom
        && old.origin.certainty != Certainty::Partial
        && !old.origin.is_fact
        && !is_unread
        && !new.manifests.iter().zip(versions).any(may_be_it)
}
