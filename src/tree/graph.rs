//! What each object hangs on, by the links that the rules follow.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use serde::Serialize;

use crate::{
    ceph::{
        BLOCK_POOLS, BUCKET_CLAIMS, CLAIM, CLASS, CLASSES, CLIENT_PROFILES, CLUSTER, CLUSTERS, DEPENDENTS,
        VOLUME, VOLUMES, VolumeKey, backing, handle,
        links::{self, A_CLASS, A_STORE, CLUSTER_ID, IDS, THE_DEFAULT, Target},
        lookup,
        names::{Provisioner, mentions_ceph},
        users, workloads,
    },
    check,
    object::{Key, Objects, Resource, Snapshot, Stored, WatchSpec},
};

/// All that a tree shows. The claims come apart from these.
pub fn sources() -> Vec<&'static WatchSpec> {
    [users::sources(&CLUSTER), workloads::LASTING.to_vec()].concat()
}

pub struct Storage<'a> {
    pub objects: &'a Snapshot,
    /// A claim that its volume names need not be among them.
    pub claims: &'a Objects,
    pub is_connected: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Presence {
    Present,
    Missing,
    NotInFiles,
    /// In a Ceph that Rook does not manage, where it needs no object.
    External,
    /// Its kind could not be listed, or its name is a variable.
    Unknown,
}

/// Kind, namespace and name.
pub type Id<'a> = (&'static str, &'a str, &'a str);

#[derive(Clone, Copy)]
pub struct Vertex<'a> {
    pub id: Id<'a>,
    pub presence: Presence,
    /// For a claim that is known only by its volume, the object is that volume.
    pub object: Option<(&'static Resource, &'a Stored)>,
}

impl<'a> Vertex<'a> {
    pub fn of(resource: &'static Resource, object: &'a Stored) -> Self {
        let id = (resource.kind, &*object.meta.namespace, &*object.meta.name);
        Self { id, presence: Presence::Present, object: Some((resource, object)) }
    }

    pub fn is(&self, resource: &Resource) -> bool {
        self.id.0 == resource.kind
    }
}

impl<'a> Storage<'a> {
    pub fn all_of(&self, resource: &'static Resource) -> impl Iterator<Item = Vertex<'a>> + use<'a> {
        let source = sources().into_iter().find(|source| source.resource == resource);
        let objects = source.filter(|_| resource != &CLAIM).map_or(self.claims, |it| self.objects.all(it));
        objects.iter().map(move |object| Vertex::of(resource, object))
    }

    /// Also those that only their volumes name.
    pub fn all_claims(&self) -> impl Iterator<Item = Vertex<'a>> + use<'a> {
        let (held, volumes) = (self.claims, self.objects.all(&VOLUMES).iter());
        let bound = volumes.filter_map(|volume| claim_named_by(volume));
        self.all_of(&CLAIM).chain(bound.filter(move |it| held.get(&Key::new(it.id.1, it.id.2)).is_none()))
    }

    pub fn mounters(&self, claim: Vertex<'_>) -> Vec<Vertex<'a>> {
        let (key, objects) = (&Key::new(claim.id.1, claim.id.2).to_string(), self.objects);
        let of_kind = |source: &'static WatchSpec| {
            objects.all(source).indexed(key).map(|workload| Vertex::of(source.resource, workload))
        };
        workloads::LASTING.into_iter().flat_map(of_kind).collect()
    }

    /// Nothing hangs on itself, however indirectly.
    pub fn below(&self, vertex: Vertex<'a>) -> Vec<Vertex<'a>> {
        let (kind, namespace, _) = vertex.id;
        let mut below = match vertex.object {
            _ if [CLUSTER.kind, CLUSTER_ID].contains(&kind) => return Vec::new(),
            None if [CLASS.kind, VOLUME.kind].contains(&kind) => return Vec::new(),
            None => Vec::new(),
            Some((_, object)) if vertex.is(&CLAIM) => return self.below_claim(vertex, object),
            Some((_, volume)) if vertex.is(&VOLUME) => return self.below_volume(volume),
            Some((resource, object)) => self.linked(resource, object),
        };
        if below.is_empty() && vertex.object.is_none_or(|(resource, _)| resource.group == CLUSTER.group) {
            below.push(self.holder_of(namespace));
        }
        below
    }

    fn below_claim(&self, claim: Vertex<'a>, object: &'a Stored) -> Vec<Vertex<'a>> {
        let volume = match claim.object {
            Some((resource, _)) if resource == &VOLUME => Some(object),
            _ => backing::volume_of(&object.document(), self.objects),
        };
        volume.map_or_else(|| self.linked(&CLAIM, object), |volume| vec![Vertex::of(&VOLUME, volume)])
    }

    /// A volume keeps the pool that it was made in, whatever its class says now.
    fn below_volume(&self, volume: &'a Stored) -> Vec<Vertex<'a>> {
        let own = self.linked(&VOLUME, volume);
        let class = backing::class_named(&volume.text("spec.storageClassName"), self.objects);
        let agrees = |class: &&'a Stored| {
            own.is_empty() || self.linked(&CLASS, class).iter().map(|it| it.id).eq(own.iter().map(|it| it.id))
        };
        class.filter(agrees).map(|class| vec![Vertex::of(&CLASS, class)]).unwrap_or(own)
    }

    fn linked(&self, resource: &Resource, object: &'a Stored) -> Vec<Vertex<'a>> {
        let (ids, named): (Vec<_>, Vec<_>) =
            links::used_by(object).partition(|(to, ..)| to.noun == CLUSTER_ID);
        let holder = ids.first().map(|(_, _, id)| self.holder_of(id));
        let mut linked = Vec::<Vertex<'a>>::new();
        for (target, place, name) in named {
            let home = holder.filter(|_| target.noun != A_STORE.noun).map(|it| it.id.1);
            let found = self.find(target, home.filter(|it| !it.is_empty()).unwrap_or(place), name);
            // Rook makes the pools of a filesystem or a store with no object for them.
            let is_implied = resource.group == CLUSTER.group && target.source == &BLOCK_POOLS;
            let is_new = |it: &Vertex<'_>| linked.iter().all(|known| known.id != it.id);
            linked.extend(found.filter(|it| is_new(it) && (it.object.is_some() || !is_implied)));
        }
        match holder {
            Some(scope) if scope.object.is_some() && !scope.is(&CLUSTER) => {
                let reached = self.below(scope);
                linked.retain(|it| reached.iter().all(|other| other.id != it.id));
                linked.insert(0, scope);
            }
            Some(cluster) if linked.is_empty() => linked.push(cluster),
            _ => {}
        }
        linked
    }

    fn find(&self, target: &'static Target, namespace: &'a str, name: &'a str) -> Option<Vertex<'a>> {
        let (resource, namespace) = (target.source.resource, if target.is_global { "" } else { namespace });
        if target.noun == A_CLASS.noun && name == THE_DEFAULT {
            return backing::default_class(self.objects).map(|class| Vertex::of(resource, class));
        }
        let found = lookup::find(target, namespace, name, self.objects);
        Some(found.map(|object| Vertex::of(resource, object)).unwrap_or_else(|| {
            let is_managed =
                || self.holder_of(namespace).object.is_some_and(|(_, it)| !lookup::is_external(it));
            let presence = match self.absence(target.source) {
                Presence::Missing if !target.is_global && !is_managed() => Presence::External,
                Presence::NotInFiles if check::is_unknown(name) => Presence::Unknown,
                other => other,
            };
            Vertex { id: (target.noun, namespace, name), presence, object: None }
        }))
    }

    fn absence(&self, source: &WatchSpec) -> Presence {
        match (self.is_connected, self.objects.known(source)) {
            (false, _) => Presence::NotInFiles,
            (true, None) => Presence::Unknown,
            (true, Some(_)) => Presence::Missing,
        }
    }

    /// What a `clusterID` stands for. A cluster's own is its namespace.
    fn holder_of(&self, id: &'a str) -> Vertex<'a> {
        let (objects, clusters) = (self.objects, self.objects.all(&CLUSTERS));
        let by_id = |id: &str| {
            IDS.iter().find_map(|it| Some(Vertex::of(it.source.resource, lookup::find(it, "", id, objects)?)))
        };
        let by_profile = || {
            let profile = objects.all(&CLIENT_PROFILES).iter().find(|it| it.meta.name == id)?;
            by_id(&profile.text("spec.cephConnectionRef.name"))
        };
        // A file may leave its namespace open.
        let is_meant = |cluster: &&Arc<Stored>| {
            let is_open = (id.is_empty() || cluster.meta.namespace.is_empty()) && clusters.len() == 1;
            is_open || (!id.is_empty() && cluster.text("status.ceph.fsid") == id)
        };
        let otherwise = || Some(Vertex::of(&CLUSTER, clusters.iter().find(is_meant)?));
        by_id(id).or_else(by_profile).or_else(otherwise).unwrap_or_else(|| {
            let presence = Some(self.absence(&CLUSTERS)).filter(|it| *it != Presence::Missing);
            Vertex {
                id: (CLUSTER_ID, "", id),
                presence: presence.unwrap_or(Presence::External),
                object: None,
            }
        })
    }
}

fn claim_named_by(volume: &Stored) -> Option<Vertex<'_>> {
    let (namespace, name) = VolumeKey::claim_of(volume)?;
    Some(Vertex { id: (CLAIM.kind, namespace, name), ..Vertex::of(&VOLUME, volume) })
}

/// The same edges the other way round, for what is Ceph's. A volume that ceph-csi made is shown as its claim.
#[derive(Default)]
pub struct Dependents<'a> {
    above: HashMap<Id<'a>, Vec<Vertex<'a>>>,
    /// What hangs on nothing.
    pub roots: BTreeMap<Id<'a>, Vertex<'a>>,
}

impl<'a> Dependents<'a> {
    pub fn of(storage: &Storage<'a>) -> Self {
        let mut all = Self::default();
        let is_cephs = |it: &Vertex<'_>| match it.object {
            Some((_, class)) if it.is(&CLASS) => Provisioner::of(&class.text("provisioner")).is_some(),
            None if it.is(&CLASS) => mentions_ceph(it.id.2),
            _ => true,
        };
        let lasting = [&CLUSTERS, &CLASSES].into_iter().chain(DEPENDENTS);
        for vertex in lasting.flat_map(|source| storage.all_of(source.resource)).filter(is_cephs) {
            all.add(storage, vertex, &storage.below(vertex));
        }
        let mut claims_by_volume = HashMap::new();
        for claim in storage.all_of(&CLAIM).chain(storage.all_of(BUCKET_CLAIMS.resource)) {
            match storage.below(claim)[..] {
                [volume] if volume.is(&VOLUME) => drop(claims_by_volume.insert(volume.id, claim)),
                [class] if is_cephs(&class) => all.add(storage, claim, &[class]),
                _ => {}
            }
        }
        // Tens of thousands of volumes have a handful of places.
        let mut places = HashMap::new();
        for volume in storage.all_of(&VOLUME) {
            let Some((_, object)) = volume.object else { continue };
            let used = Vec::from_iter(links::used_by(object).map(|(to, place, name)| (to.noun, place, name)));
            let below: &Vec<_> = places
                .entry((object.text("spec.storageClassName"), used))
                .or_insert_with(|| storage.below(volume).into_iter().filter(is_cephs).collect());
            match claims_by_volume.get(&volume.id).copied().or_else(|| claim_named_by(object)) {
                _ if below.is_empty() => {}
                Some(claim) if handle::is_made(&object.text("spec.csi.volumeHandle")) => {
                    all.add(storage, claim, below);
                }
                claim => {
                    all.add(storage, volume, below);
                    all.above.insert(volume.id, Vec::from_iter(claim));
                }
            }
        }
        all.above.values_mut().for_each(|above| above.sort_by_key(|it| it.id));
        all
    }

    fn add(&mut self, storage: &Storage<'a>, vertex: Vertex<'a>, below: &[Vertex<'a>]) {
        if below.is_empty() {
            self.roots.insert(vertex.id, vertex);
        }
        for lower in below {
            if lower.object.is_none() && !self.above.contains_key(&lower.id) {
                self.add(storage, *lower, &storage.below(*lower));
            }
            self.above.entry(lower.id).or_default().push(vertex);
        }
    }

    pub fn above(&self, vertex: Vertex<'a>) -> &[Vertex<'a>] {
        self.above.get(&vertex.id).map_or(&[], Vec::as_slice)
    }
}
