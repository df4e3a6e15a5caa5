//! The trees of what a repository deploys.

use anyhow::anyhow;

use super::{
    graph::{Id, Storage, sources},
    node::{Judgement, Tree},
    query::Query,
    view::{self, key_of},
};
use crate::{
    ceph::CLAIMS,
    check::{
        Request,
        inventory::{self, Inventory},
    },
    kinds::Judge,
    policy::Facts,
    report::Report,
};

/// One for each cluster that has what is asked for. The report has only what could not be read.
pub fn trees(judge: &Judge, request: &Request, query: &Query) -> anyhow::Result<(Vec<Tree>, Report)> {
    let (inventories, report) = inventory::take(judge, request, &sources());
    let (mut trees, mut errors) = (Vec::new(), Vec::new());
    for inventory in &inventories {
        match tree_of(judge, inventory, query) {
            Ok(tree) => trees.extend(Some(tree).filter(|tree| !tree.roots.is_empty())),
            Err(error) => errors.push(error),
        }
    }
    if let [only] = &mut *trees {
        only.folder = None;
    }
    // The longest has a suggestion, if any has. But the object may be in a file that could not be read.
    match errors.into_iter().max_by_key(|error| (error.ends_with('?'), error.len())) {
        Some(error) if trees.is_empty() && report.errors.is_empty() => Err(anyhow!(error)),
        _ => Ok((trees, report)),
    }
}

fn tree_of(
    judge: &Judge,
    Inventory { folder, objects, judged }: &Inventory,
    query: &Query,
) -> Result<Tree, String> {
    let storage = Storage { objects, claims: objects.all(&CLAIMS), is_connected: false };
    let has_findings =
        |id: Id<'_>| judged.get(&(id.0, key_of(id))).is_some_and(|(_, found)| !found.is_empty());
    let mut tree = view::answer(&storage, query, &has_findings)?;
    let facts = Facts { objects: objects.clone(), ..Facts::offline(&judge.settings) };
    let mut asks_of_deletion = query.root.is_some() && !tree.leads_down;
    tree.each_object(&mut |resource, key, node| {
        let Some((object, findings)) = judged.get(&(resource.kind, key)) else { return };
        let mut judgement = Judgement::of(object, findings);
        if std::mem::take(&mut asks_of_deletion) {
            judgement = judgement.with_deletion(judge, resource, object, &facts);
        }
        judgement.add_to(node);
    });
    Ok(Tree { folder: Some(folder.display().to_string()), ..tree })
}
