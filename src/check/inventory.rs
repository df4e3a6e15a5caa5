//! What files deploy, cluster by cluster, with the verdict on each object.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::Arc,
};

use super::{
    Request,
    compare::{change::Change, scope},
    judge::{admission::Admission, file_store::FileStore},
    read::{git::Renames, input::Input},
    render::{self, contents::Contents},
    run::{judge_new, report_on_input},
};
use crate::{
    kinds::Judge,
    object::{Key, Snapshot, Stored, WatchSpec},
    paths::{normal, shared_length},
    policy::Finding,
    report::Report,
};

/// What is deployed together.
pub struct Inventory {
    /// The one that holds all of it.
    pub folder: PathBuf,
    pub objects: Snapshot,
    /// By their kind and key.
    pub judged: HashMap<(&'static str, Key), Whole>,
}

/// An object as it is written, and its findings.
type Whole = (Arc<Stored>, Vec<Finding>);

/// The report has only what could not be read.
pub fn take(judge: &Judge, request: &Request, sources: &[&'static WatchSpec]) -> (Vec<Inventory>, Report) {
    let (input, mut old) = (Input::read(&request.paths, &request.excludes), Contents::default());
    let mut new = render::read(judge, &input, None);
    let report = report_on_input((&input, &new), (&Input::default(), &old));
    let change = Change::between(&mut old, &mut new, &Renames::new());
    let verdicts = judge_new(judge, &Admission::new(judge, &[]), &change, &old, &mut new, false);
    let mut scopes = BTreeMap::<_, Vec<_>>::new();
    for (scope, member) in scope::of(&new.manifests).into_iter().zip(new.manifests.iter().zip(verdicts)) {
        scopes.entry(scope).or_default().push(member);
    }
    let inventories = scopes.into_values().map(|members| {
        let manifests = Vec::from_iter(members.iter().map(|(manifest, _)| *manifest));
        let homes = manifests.iter().map(|it| normal(&it.origin.home.path));
        let folder = homes.reduce(|all, one| all.iter().take(shared_length(&all, &one)).collect());
        let judged = members.into_iter().map(|(it, verdict)| {
            (
                (it.resource.kind, it.stored.meta.key()),
                (Arc::clone(&it.stored), verdict.unwrap_or_default().findings),
            )
        });
        let objects = FileStore::with(judge, sources.iter().copied(), &manifests).whole();
        Inventory { folder: folder.unwrap_or_default(), objects, judged: judged.collect() }
    });
    (inventories.collect(), report)
}
