//! The tree of what a cluster stores. Each kind is listed once, and only what is shown is read whole.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use anyhow::anyhow;
use futures::future::{join, join_all};

use super::{
    graph::{Id, Storage, sources},
    node::{Judgement, Tree},
    query::Query,
    view::{self, key_of},
};
use crate::{
    audit::{
        reader::{Gaps, Reader},
        stored,
    },
    ceph::{CLAIM, CLAIMS, VOLUMES, VolumeKey},
    cluster::Error,
    object::{Key, Objects, Resource, Stored, WatchSpec},
    policy::Facts,
    report::Report,
};

/// For more objects of a kind, one list is cheaper than a request for each.
const MOST_FETCHED: usize = 100;

/// The report has only what could not be read.
pub async fn tree(reader: &Reader<'_>, query: &Query) -> anyhow::Result<(Vec<Tree>, Report)> {
    let (mut report, mut gaps) = (Report::default(), Gaps::strict());
    let mut facts = reader.facts(&mut gaps).await;
    let learnt = reader.learn(&mut facts.objects, sources(), &mut gaps);
    let ((), claims) = join(learnt, claims(reader, query)).await;
    let claims = async { with_unnamed(reader, claims?, facts.objects.all(&VOLUMES)).await }.await;
    let claims = claims.inspect_err(|error| gaps.fail(&CLAIM, error.to_string())).ok();

    let none = Objects::default();
    let storage =
        Storage { objects: &facts.objects, claims: claims.as_ref().unwrap_or(&none), is_connected: true };
    let is_pending = |id: Id<'_>| id.0 == CLAIM.kind && storage.claims.get(&key_of(id)).is_some();
    let mut tree = match (view::answer(&storage, query, &is_pending), &query.root) {
        (Ok(tree), _) => tree,
        (Err(_), Some(root)) if gaps.has_failed(root.resource) => {
            gaps.add_to(&mut report);
            return Ok((Vec::new(), report));
        }
        (Err(error), _) => return Err(anyhow!(error)),
    };
    tree.unknown.extend(claims.is_none().then_some(CLAIM.kind));
    gaps.is_strict = false;
    add_judgements(reader, &mut tree, query.root.is_some(), facts, &mut gaps).await;
    gaps.add_to(&mut report);
    Ok((vec![tree], report))
}

/// The one that is asked for and those without a volume, and then the keys of those that wait for a named one.
/// The volumes name all others.
async fn claims(reader: &Reader<'_>, query: &Query) -> Result<(Objects, Vec<Key>), Error> {
    let asked = query.root.as_ref().filter(|root| root.resource == &CLAIM).map(|root| &root.name);
    let namespace = asked.and(query.namespace.as_deref()).unwrap_or_default();
    let (mut claims, mut waiting) = (Objects::default(), Vec::new());
    let listed = reader.each(&CLAIMS, namespace, |claim| {
        let is_asked = asked == Some(&claim.meta.name);
        if !is_asked && claim.text("status.phase") == "Bound" {
            return;
        }
        if is_asked || claim.text("spec.volumeName").is_empty() {
            claims.insert(Arc::new(CLAIMS.trim(claim)));
        } else {
            waiting.push(claim.meta.key());
        }
    });
    listed.await.map(|()| (claims, waiting))
}

/// Adds those of `waiting` that no volume names.
async fn with_unnamed(
    reader: &Reader<'_>,
    (mut claims, waiting): (Objects, Vec<Key>),
    volumes: &Objects,
) -> Result<Objects, Error> {
    let is_unnamed =
        |key: &Key| !volumes.has_indexed(&VolumeKey::Claimed(&key.namespace, &key.name).to_string());
    let unnamed = HashSet::from_iter(waiting.into_iter().filter(is_unnamed));
    let keep = |claim: &Stored| drop(claims.insert(Arc::new(CLAIMS.trim(claim.clone()))));
    each_whole(reader, &CLAIM, &unnamed, keep).await.map(|()| claims)
}

async fn add_judgements(
    reader: &Reader<'_>,
    tree: &mut Tree,
    has_root: bool,
    mut facts: Facts<'_>,
    gaps: &mut Gaps,
) {
    let (judge, mut shown, mut root) = (reader.judge, BTreeMap::<_, HashSet<_>>::new(), None);
    tree.each_object(&mut |resource, key, _| {
        root.get_or_insert_with(|| (resource, key.clone()));
        shown.entry(resource).or_default().insert(key);
    });
    let root = root.filter(|_| has_root && !tree.leads_down);
    let policies = shown.keys().filter_map(|resource| judge.policy_of(resource));
    let (mut further, listed) = (WatchSpec::distinct(policies.flat_map(|it| it.sources())), sources());
    further.retain(|source| !listed.contains(source));
    reader.learn(&mut facts.objects, further, gaps).await;

    let judgement_of = |resource: &'static Resource, object: &Stored| {
        let policy = judge.policy_of(resource).filter(|policy| policy.concerns(&object.document(), &facts));
        let verdict = policy.map(|policy| stored::judge(&judge.enforcement, policy, object, &facts));
        let judgement = Judgement::of(object, &verdict.unwrap_or_default().findings);
        match root.as_ref().is_some_and(|(kind, key)| *kind == resource && *key == object.meta.key()) {
            true => judgement.with_deletion(judge, resource, object, &facts),
            false => judgement,
        }
    };
    let kinds = shown.iter().filter(|(resource, _)| judge.policy_of(resource).is_some());
    let kinds = kinds.map(async |(&resource, keys)| {
        let mut judged = Vec::new();
        let take =
            |object: &Stored| judged.push(((resource, object.meta.key()), judgement_of(resource, object)));
        let read = each_whole(reader, resource, keys, take).await;
        (resource, read.map(|()| judged))
    });
    let mut judgements = BTreeMap::new();
    for (resource, judged) in join_all(kinds).await {
        match judged {
            Ok(judged) => judgements.extend(judged),
            Err(error) if !gaps.has_failed(resource) => gaps.fail(resource, error.to_string()),
            Err(_) => {}
        }
    }
    tree.each_object(&mut |resource, key, node| {
        judgements.remove(&(resource, key)).into_iter().for_each(|judgement| judgement.add_to(node));
    });
}

async fn each_whole(
    reader: &Reader<'_>,
    resource: &'static Resource,
    keys: &HashSet<Key>,
    mut take: impl FnMut(&Stored),
) -> Result<(), Error> {
    if keys.len() > MOST_FETCHED {
        let take = |object: Stored| {
            if keys.contains(&object.meta.key()) {
                take(&object);
            }
        };
        return reader.each(&WatchSpec::all(resource), "", take).await;
    }
    for key in keys {
        reader.api.find(resource, key).await?.iter().for_each(&mut take);
    }
    Ok(())
}
