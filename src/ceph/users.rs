//! What uses one of Rook's objects: the links followed backwards, and the uses that no field spells out.

use std::sync::Arc;

use super::{
    handle::Handle,
    links::{A_CLASS, IDS, LINKS, TARGETS, Target},
    *,
};
use crate::{
    object::{Document, Meta, Snapshot},
    text::count,
};

/// What stands for an application's data.
static WORKLOADS: [&WatchSpec; 4] = [&VOLUMES, &CLAIMS, &SNAPSHOT_CONTENTS, &BUCKET_CLAIMS];
/// Rook's kinds through which those reach the object that is asked about.
static BETWEEN: [&WatchSpec; 6] =
    [&BLOCK_POOLS, &FILESYSTEMS, &STORES, &ZONES, &RADOS_NAMESPACES, &SUBVOLUME_GROUPS];
/// Where ceph-csi puts the subvolumes of a `clusterID` that names no group.
const DEFAULT_GROUP: &str = "csi";

/// All that tells what uses an object of this kind, and how old its data is.
pub fn sources(resource: &Resource) -> Vec<&'static WatchSpec> {
    if resource != &CLUSTER && BETWEEN.iter().all(|source| source.resource != resource) {
        return Vec::new();
    }
    let others = [&CLUSTERS, &CLASSES, &CLIENT_PROFILES];
    WatchSpec::distinct(WORKLOADS.into_iter().chain(DEPENDENTS).chain(others))
}

/// A `clusterID` that leads to a cluster.
struct Route {
    id: String,
    rados_namespace: String,
    group: String,
    /// It is a RADOS namespace's or a subvolume group's own.
    is_scoped: bool,
}

/// The users are kept as keys of the watches' indexes, since a pool may have tens of thousands.
pub struct Users<'a> {
    objects: &'a Snapshot,
    namespace: String,
    routes: Vec<Route>,
    /// Of those that use it directly, and of the workloads that use those in turn.
    keys: Vec<(&'static WatchSpec, String)>,
    /// A kind that could not be read.
    pub unread: Option<&'static Resource>,
}

impl<'a> Users<'a> {
    pub fn of(resource: &Resource, object: &Document<'_>, objects: &'a Snapshot) -> Self {
        let namespace = object.meta.namespace.clone();
        let mut users = Self {
            objects,
            namespace,
            routes: Vec::new(),
            keys: Vec::new(),
            unread: objects.unread(sources(resource)),
        };
        users.find_routes((resource == &CLUSTER).then_some(object));
        users.add_direct(resource, object);
        let direct = users.keys.len();

        let mut between: Vec<(&WatchSpec, &Arc<Stored>)> = Vec::new();
        for source in BETWEEN.into_iter().filter(|_| resource == &CLUSTER) {
            between.extend(objects.all(source).in_namespace(&users.namespace).map(|it| (source, it)));
        }
        // The links have no cycle, and a key is added once, so this ends.
        let mut followed = 0;
        while followed < users.keys.len() || !between.is_empty() {
            for (source, key) in
                users.keys.iter().skip(followed).filter(|(source, _)| BETWEEN.contains(source))
            {
                between.extend(objects.all(source).indexed(key).map(|it| (*source, it)));
            }
            followed = users.keys.len();
            between.drain(..).for_each(|(source, it)| users.add_direct(source.resource, &it.document()));
        }
        let indirect = users.keys.split_off(direct);
        users.keys.extend(indirect.into_iter().filter(|(source, _)| WORKLOADS.contains(source)));
        users
    }

    fn find_routes(&mut self, cluster: Option<&Document<'_>>) {
        let (objects, namespace) = (self.objects, &*self.namespace);
        let plain = |id: String| Route {
            id,
            rados_namespace: String::new(),
            group: DEFAULT_GROUP.into(),
            is_scoped: false,
        };
        let fsids = objects.all(&CLUSTERS).in_namespace(namespace).map(|it| it.text("status.ceph.fsid"));
        let fsids =
            fsids.chain(cluster.map(|it| it.text("status.ceph.fsid"))).filter(|fsid| !fsid.is_empty());
        self.routes = fsids.chain([namespace.to_owned()]).map(plain).collect();
        // A file may leave its namespace open, and then any class beside it may mean it.
        if namespace.is_empty() {
            self.routes.extend(objects.all(&CLASSES).iter().map(|it| plain(it.text("parameters.clusterID"))));
        }
        for target in IDS.iter().filter(|target| target.source != &CLUSTERS) {
            let ids = lookup::names_in(target, namespace, objects).into_iter();
            self.routes.extend(ids.map(|id| Route { is_scoped: true, ..plain(id.to_owned()) }));
        }
        // Rook names a cluster's CephConnection after its namespace.
        for profile in objects
            .all(&CLIENT_PROFILES)
            .iter()
            .filter(|it| it.text("spec.cephConnectionRef.name") == namespace)
        {
            let group = Some(profile.text("spec.cephFs.subVolumeGroup")).filter(|group| !group.is_empty());
            self.routes.push(Route {
                rados_namespace: profile.text("spec.rbd.radosNamespace"),
                group: group.unwrap_or(DEFAULT_GROUP.into()),
                ..plain(profile.meta.name.clone())
            });
        }
    }

    fn ids(&self, leads_here: impl Fn(&Route) -> bool) -> Vec<String> {
        self.routes.iter().filter(|route| leads_here(route)).map(|route| route.id.clone()).collect()
    }

    fn add_direct(&mut self, resource: &Resource, object: &Document<'_>) {
        let all = self.ids(|_| true);
        for target in TARGETS.iter().filter(|target| target.source.resource == resource) {
            for name in (target.names)(object) {
                self.add_linked(target, &name, &all);
            }
        }
        let own_name =
            || Some(object.text("spec.name")).filter(|it| !it.is_empty()).unwrap_or(object.meta.name.clone());
        if resource == &CLUSTER {
            all.iter().for_each(|id| self.add_linked(&IDS[0], id, &all));
            self.add_snapshots(&all, &[true, false], |_| true);
        } else if resource == &BLOCK_POOL {
            for name in (links::POOL.names)(object) {
                self.add(&VOLUMES, VolumeKey::InTree(Some(&name)).to_string());
            }
            self.add_located_snapshots(&links::POOL, object, &all);
        } else if resource == &FILESYSTEM {
            let first = self.objects.all(&FILESYSTEMS).iter().min_by_key(|it| it.meta.seniority());
            // The in-tree plugin mounts Ceph's default filesystem, which is the first that was made.
            if first.is_none_or(|first| first.meta.is_same_object(&object.meta)) {
                self.add(&VOLUMES, VolumeKey::InTree(None).to_string());
            }
            self.add_located_snapshots(&links::A_FILESYSTEM, object, &all);
        } else if resource == &RADOS_NAMESPACE {
            let name = own_name().replace("<implicit>", "");
            let pool = lookup::find(
                &links::POOL_OBJECT,
                &self.namespace,
                &object.text("spec.blockPoolName"),
                self.objects,
            );
            let ids = self.ids(|route| !route.is_scoped && route.rados_namespace == name);
            for pool in pool.iter().flat_map(|pool| (links::POOL.names)(&pool.document())) {
                self.add_consumers(&links::POOL, &pool, &ids);
            }
            self.add_snapshots(&(IDS[1].names)(object), &[true], |_| true);
        } else if resource == &SUBVOLUME_GROUP {
            let name = own_name();
            let ids = self.ids(|route| !route.is_scoped && route.group == name);
            self.add_consumers(&links::A_FILESYSTEM, &object.text("spec.filesystemName"), &ids);
            self.add_snapshots(&(IDS[2].names)(object), &[false], |_| true);
        }
    }

    /// Whatever names `name` as its `target`, in one of these places.
    fn add_linked(&mut self, target: &Target, name: &str, places: &[String]) {
        for link in LINKS.iter().filter(|link| link.to.noun == target.noun) {
            places.iter().for_each(|place| self.add(link.from, target.user_key(place, name)));
        }
    }

    /// The same, but only volumes and their classes.
    fn add_consumers(&mut self, target: &Target, name: &str, ids: &[String]) {
        for (source, id) in ids.iter().flat_map(|id| [(&VOLUMES, id), (&CLASSES, id)]) {
            self.add(source, target.user_key(id, name));
        }
    }

    /// A snapshot knows its pool or filesystem by Ceph's number. Where the holder's own number is
    /// unknown, every snapshot that is not another's counts.
    fn add_located_snapshots(&mut self, target: &Target, holder: &Document<'_>, ids: &[String]) {
        let objects = self.objects;
        if objects.all(&SNAPSHOT_CONTENTS).is_empty() {
            return;
        }
        let location_of = |holder: &Document<'_>| {
            holder.value("status.poolID").as_u64().filter(|id| *id > 0).or_else(|| {
                let names = (target.names)(holder);
                let keys = names.iter().flat_map(|name| ids.iter().map(|id| target.user_key(id, name)));
                let mut volumes = keys.flat_map(|key| objects.all(&VOLUMES).indexed(&key).take(10));
                volumes.find_map(|it| Some(Handle::parse(&it.text("spec.csi.volumeHandle"))?.location))
            })
        };
        let own = location_of(holder);
        let others = objects
            .all(target.source)
            .in_namespace(&self.namespace)
            .filter(|it| it.meta.name != holder.meta.name);
        let taken =
            Vec::from_iter(others.filter(|_| own.is_none()).filter_map(|it| location_of(&it.document())));
        let is_here = |location| own.map_or(!taken.contains(&location), |own| own == location);
        self.add_snapshots(ids, &[target.source == &BLOCK_POOLS], is_here);
    }

    fn add_snapshots(&mut self, ids: &[String], are_images: &[bool], is_here: impl Fn(u64) -> bool) {
        let objects = self.objects;
        for prefix in
            ids.iter().flat_map(|id| are_images.iter().map(|are_images| snapshots_of(id, *are_images)))
        {
            for key in objects.all(&SNAPSHOT_CONTENTS).index_keys(&prefix) {
                if key.strip_prefix(&prefix).and_then(|location| location.parse().ok()).is_some_and(&is_here)
                {
                    self.add(&SNAPSHOT_CONTENTS, key.to_owned());
                }
            }
        }
    }

    /// A class brings its claims along.
    fn add(&mut self, source: &'static WatchSpec, key: String) {
        let (objects, entry) = (self.objects, (source, key));
        if !objects.all(source).has_indexed(&entry.1) || self.keys.contains(&entry) {
            return;
        }
        let classes = objects.all(source).indexed(&entry.1).filter(|_| source == &CLASSES);
        self.keys.push(entry);
        for class in classes {
            self.add(&BUCKET_CLAIMS, A_CLASS.user_key("", &class.meta.name));
            self.add(&CLAIMS, A_CLASS.user_key("", &class.meta.name));
            if class.meta.annotation(DEFAULT_CLASS) == Some("true") {
                self.add(&CLAIMS, A_CLASS.user_key("", links::THE_DEFAULT));
            }
        }
    }

    /// Each once, though it may be under several keys.
    pub fn of_kind(&self, source: &'a WatchSpec) -> impl Iterator<Item = &'a Arc<Stored>> {
        let keys =
            Vec::from_iter(self.keys.iter().filter(|(own, _)| *own == source).map(|(_, key)| key.clone()));
        let objects = self.objects.all(source);
        (0..keys.len()).flat_map(move |position| {
            let (earlier, rest) = keys.split_at(position);
            let (users, earlier) = (rest.first().map(|key| objects.indexed(key)), earlier.to_vec());
            users
                .into_iter()
                .flatten()
                .filter(move |user| !user.index_keys.iter().any(|key| earlier.contains(key)))
        })
    }

    pub fn has_workloads(&self) -> bool {
        self.oldest_workloads().next().is_some()
    }

    /// Of each group of workloads, the one that has been there longest.
    pub fn oldest_workloads(&self) -> impl Iterator<Item = &'a Meta> {
        let groups = self.keys.iter().filter(|(source, _)| WORKLOADS.contains(source));
        groups.filter_map(|(source, key)| Some(&self.objects.all(source).indexed(key).next()?.meta))
    }

    /// How many workloads there are of each kind, in words.
    pub fn workloads(&self) -> Vec<String> {
        let numbers =
            WORKLOADS.into_iter().map(|source| (self.of_kind(source).count() as u64, source.resource.kind));
        numbers.filter(|(number, _)| *number > 0).map(|(number, kind)| count(number, kind)).collect()
    }
}
