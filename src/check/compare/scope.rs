//! Which objects are deployed together, as far as their folders tell.
//!
//! All are, until a folder holds two files that cannot both be applied to one cluster. What is
//! below that folder then falls apart into its entries, as `clusters/` does into one for each.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use crate::{
    check::{read::prefilter, render::manifest::Manifest},
    paths::{normal, shared_length},
};

/// What is in such a folder is deployed nowhere, or somewhere else.
const APART: [&str; 10] =
    ["test", "tests", "testdata", "fixtures", "e2e", "example", "examples", "samples", "docs", "archive"];

/// For each manifest, the number of its scope.
pub fn of(manifests: &[Manifest<'_>]) -> Vec<usize> {
    let homes: Vec<_> = manifests.iter().map(|manifest| normal(&manifest.origin.home.path)).collect();
    let (mut last, mut split) = (HashMap::new(), HashSet::new());
    for (manifest, home) in manifests.iter().zip(&homes) {
        let (resource, meta) = (manifest.resource, &manifest.stored.meta);
        let is_telling = (resource.custom && prefilter::has_keyword(resource.group))
            || ["StorageClass", "Node"].contains(&resource.kind);
        if !is_telling
            || manifest.origin.is_apart
            || manifest.origin.unknown.iter().any(|field| field.leading_names() == ["metadata", "name"])
        {
            continue;
        }
        // Two clusters of one namespace clash whatever their names, which within one folder is a finding.
        let by_namespace = (resource.kind == "CephCluster").then(|| ("", home.parent().unwrap_or(home)));
        for (name, place) in [(&*meta.name, &**home)].into_iter().chain(by_namespace) {
            if let Some(other) =
                last.insert((resource, &meta.namespace, name), place).filter(|other| *other != place)
            {
                split.extend((0..=shared_length(other, place)).map(|length| prefix(place, length)));
            }
        }
    }
    let mut numbers = HashMap::new();
    let number_of = |(manifest, home): (&Manifest<'_>, &PathBuf)| {
        let whole = (0..=home.iter().count())
            .find(|length| !manifest.origin.is_apart && !split.contains(&prefix(home, *length)))
            .unwrap_or(usize::MAX);
        let apart = home.iter().zip(1..).filter(|(name, _)| APART.iter().any(|apart| name == apart)).last();
        let next = numbers.len();
        *numbers.entry(prefix(home, apart.map_or(whole, |(_, length)| whole.max(length)))).or_insert(next)
    };
    manifests.iter().zip(&homes).map(number_of).collect()
}

fn prefix(path: &Path, length: usize) -> PathBuf {
    path.iter().take(length).collect()
}
