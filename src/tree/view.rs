//! Which part of the graph answers a query, and what of that is folded.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{
    details,
    graph::{Dependents, Id, Storage, Vertex, sources},
    node::{Fold, Node, Tree},
    query::{Query, Reference},
};
use crate::{
    ceph::{BUCKET_CLAIM, CLAIM, CLASS, SNAPSHOT_CONTENTS, VOLUME, VOLUMES, users::Users},
    object::Key,
    text::{closest, list, quote},
};

/// More children of one kind are folded.
const MOST_LISTED: usize = 10;

/// `is_notable` says what stays in sight where the others of its kind are folded.
pub fn answer(
    storage: &Storage<'_>,
    query: &Query,
    is_notable: &dyn Fn(Id<'_>) -> bool,
) -> Result<Tree, String> {
    let root = query.root.as_ref().map(|root| find(storage, query, root)).transpose()?;
    let down = root.filter(|root| [&CLAIM, &VOLUME, &CLASS, &BUCKET_CLAIM].iter().any(|it| root.is(it)));
    let roots = if let Some(root) = down {
        let mut node = way_down(storage, root);
        let mounters = storage.mounters(root).into_iter().filter(|_| root.is(&CLAIM));
        let mounters = list(mounters.map(|Vertex { id: (kind, _, name), .. }| format!("{kind} {name}")));
        node.details.extend((!mounters.is_empty()).then(|| format!("mounted by {mounters}")));
        vec![node]
    } else {
        let dependents = Dependents::of(storage);
        let mut walk = Walk { storage, dependents: &dependents, query, is_notable, seen: HashSet::new() };
        match root {
            Some(root) => vec![walk.whole(root)],
            None => {
                let within = query.namespace.as_deref();
                let roots = Vec::from_iter(dependents.roots.values().filter(|it| walk.reaches(**it, within)));
                roots.into_iter().map(|root| walk.up(*root, within)).collect()
            }
        }
    };
    let unread = sources().into_iter().filter(|it| it.is_read_by_commands());
    let unread = unread.filter(|source| storage.is_connected && storage.objects.known(source).is_none());
    let unknown = unread.map(|source| source.resource.kind).collect();
    Ok(Tree { folder: None, leads_down: down.is_some(), roots, unknown })
}

fn find<'a>(storage: &Storage<'a>, query: &Query, root: &Reference) -> Result<Vertex<'a>, String> {
    let Reference { resource, name } = root;
    let all = match *resource == &CLAIM {
        true => Vec::from_iter(storage.all_claims()),
        false => Vec::from_iter(storage.all_of(resource)),
    };
    let is_in = |it: &&Vertex<'_>, namespace: &Option<String>| {
        it.id.1.is_empty() || namespace.as_ref().is_none_or(|namespace| it.id.1 == namespace)
    };
    let named = Vec::from_iter(all.iter().filter(|it| it.id.2 == name));
    let mut meant = Vec::from_iter(named.iter().copied().filter(|it| is_in(it, &query.namespace)));
    if meant.len() > 1 && meant.iter().any(|it| is_in(it, &query.preferred_namespace)) {
        meant.retain(|it| is_in(it, &query.preferred_namespace));
    }
    let (what, places) = (format!("{} {}", resource.kind, quote(name)), list(named.iter().map(|it| it.id.1)));
    let within = query.namespace.as_ref().filter(|_| resource.namespaced).map(|it| format!(" in {it}"));
    let missing = format!("there is no {what}{}", within.unwrap_or_default());
    match (&meant[..], named.is_empty()) {
        ([only], _) => Ok(**only),
        ([_, ..], _) => Err(format!("there is a {what} in each of {places}; choose with -n")),
        ([], false) => Err(format!("{missing}, but there is one in {places}")),
        ([], true) => {
            let near = all.iter().filter(|it| is_in(it, &query.namespace)).map(|it| it.id.2);
            Err(match closest(name, near.clone()) {
                Some(meant) => format!("{missing}; did you mean {}?", quote(meant)),
                None if near.clone().next().is_none() => missing,
                None => format!("{missing}, only {}", list(BTreeSet::from_iter(near))),
            })
        }
    }
}

fn node_of(Vertex { id: (kind, namespace, name), presence, object }: Vertex<'_>) -> Node {
    Node {
        kind,
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        presence,
        details: object.map(|(resource, object)| details::of(resource, object)).unwrap_or_default(),
        bytes: object.and_then(|(_, object)| details::bytes(object)),
        findings: Vec::new(),
        deletion: None,
        repeated: false,
        children: Vec::new(),
        folded: Vec::new(),
        resource: object.map(|(resource, _)| if kind == CLAIM.kind { &CLAIM } else { resource }),
    }
}

fn way_down<'a>(storage: &Storage<'a>, root: Vertex<'a>) -> Node {
    fn visit<'a>(storage: &Storage<'a>, vertex: Vertex<'a>, seen: &mut HashSet<Id<'a>>) -> Node {
        let repeated = !seen.insert(vertex.id);
        let below = storage.below(vertex).into_iter().filter(|_| !repeated);
        Node { repeated, children: below.map(|it| visit(storage, it, seen)).collect(), ..node_of(vertex) }
    }
    visit(storage, root, &mut HashSet::new())
}

struct Walk<'w, 'a> {
    storage: &'w Storage<'a>,
    dependents: &'w Dependents<'a>,
    query: &'w Query,
    is_notable: &'w dyn Fn(Id<'_>) -> bool,
    seen: HashSet<Id<'a>>,
}

impl<'a> Walk<'_, 'a> {
    /// With the users that a deletion counts and no link shows, such as snapshots.
    fn whole(&mut self, root: Vertex<'a>) -> Node {
        let mut node = self.up(root, None);
        let Some((resource, object)) = root.object else { return node };
        let users = Users::of(resource, &object.document(), self.storage.objects);
        let mut reached = HashSet::new();
        self.collect_volumes(root, &mut reached);
        let volumes = users.of_kind(&VOLUMES).filter(|it| !reached.contains(&*it.meta.name));
        let snapshots =
            users.of_kind(&SNAPSHOT_CONTENTS).map(|it| Vertex::of(SNAPSHOT_CONTENTS.resource, it));
        let others = Vec::from_iter(volumes.map(|it| Vertex::of(&VOLUME, it)).chain(snapshots));
        self.add_children(&mut node, &others, None);
        node
    }

    fn collect_volumes(&self, vertex: Vertex<'a>, names: &mut HashSet<&'a str>) {
        let below = if vertex.is(&CLAIM) { self.storage.below(vertex) } else { vec![vertex] };
        names.extend(below.iter().filter(|it| it.is(&VOLUME)).map(|it| it.id.2));
        self.dependents.above(vertex).iter().for_each(|it| self.collect_volumes(*it, names));
    }

    fn reaches(&self, vertex: Vertex<'a>, namespace: Option<&str>) -> bool {
        namespace.is_none_or(|it| it == vertex.id.1)
            || self.dependents.above(vertex).iter().any(|it| self.reaches(*it, namespace))
    }

    /// With `within`, only the branches that lead into that namespace, and all of what is in it.
    fn up(&mut self, vertex: Vertex<'a>, within: Option<&str>) -> Node {
        let mut node = Node { repeated: !self.seen.insert(vertex.id), ..node_of(vertex) };
        let within = within.filter(|namespace| *namespace != vertex.id.1);
        let mut above = match vertex.is(&CLAIM) {
            true => self.storage.mounters(vertex),
            false => self.dependents.above(vertex).to_vec(),
        };
        above.retain(|it| !node.repeated && self.reaches(*it, within));
        self.add_children(&mut node, &above, within);
        node
    }

    fn add_children(&mut self, node: &mut Node, children: &[Vertex<'a>], within: Option<&str>) {
        for group in children.chunk_by(|one, other| one.id.0 == other.id.0) {
            let is_claim = |it: &Vertex<'_>| it.is(&CLAIM) || it.is(&BUCKET_CLAIM);
            // All of the storage is to fit on one screen.
            let is_overview = self.query.root.is_none() && self.query.namespace.is_none();
            let most = if is_overview && group.iter().all(is_claim) { 0 } else { MOST_LISTED };
            let (mut folded, mut room) = (BTreeMap::new(), MOST_LISTED);
            for &child in group {
                let above = self.dependents.above(child);
                let is_foldable = is_claim(&child) || child.is(&VOLUME) || (is_overview && child.is(&CLASS));
                let has_more = !is_foldable && !above.is_empty();
                let is_notable =
                    room > 0 && [&child].into_iter().chain(above).any(|it| (self.is_notable)(it.id));
                if self.query.unfolds || group.len() <= most || has_more || is_notable {
                    room -= usize::from(is_notable);
                    node.children.push(self.up(child, within));
                } else {
                    let (count, bytes): &mut (u64, u64) = folded.entry((child.id.0, child.id.1)).or_default();
                    let own = child.object.and_then(|(_, object)| details::bytes(object)).unwrap_or(0);
                    (*count, *bytes) = (*count + 1, bytes.saturating_add(own));
                }
            }
            let fold = |((kind, namespace), (count, bytes)): ((_, &str), _)| Fold {
                kind,
                namespace: namespace.to_owned(),
                count,
                bytes,
            };
            node.folded.extend(folded.into_iter().map(fold));
        }
    }
}

pub fn key_of((_, namespace, name): Id<'_>) -> Key {
    Key::new(namespace, name)
}
