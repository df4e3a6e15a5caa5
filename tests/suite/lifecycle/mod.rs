//! Every kind against every ordinary way in which tools write, delete and restore, beside the real
//! garbage collector and namespace controller.

mod kinds;
mod restore;
mod tools;

use serde_json::{Value, json};

use self::kinds::Kind;
use crate::harness::*;

struct World {
    cluster: Cluster,
    server: Server,
    _controllers: Daemon,
}

impl World {
    fn start(families: &[&str], crds: &[Foreign]) -> Self {
        let cluster = Cluster::start();
        cluster.install_ours(families);
        cluster.install(crds);
        let (_controllers, server) = (cluster.start_controllers(), cluster.serve(&[]));
        Self { cluster, server, _controllers }
    }

    /// Installs the kind's object by Helm, in a new namespace, and puts it to use.
    fn install<'a>(&'a self, kind: &'a Kind) -> Installed<'a> {
        let namespace = format!("n{}", free_port());
        self.cluster.namespace(&namespace);
        let installed =
            Installed { cluster: &self.cluster, kind, object: (kind.object)(&namespace), namespace };
        installed.helm().run(&["install"], Some(&installed.object)).success();
        (kind.put_to_use)(&self.cluster, &installed.namespace);
        installed
    }
}

struct Installed<'a> {
    cluster: &'a Cluster,
    kind: &'a Kind,
    namespace: String,
    object: Value,
}

impl Installed<'_> {
    fn helm(&self) -> Helm<'_> {
        Helm { api: self.cluster, namespace: &self.namespace }
    }

    fn stored(&self) -> Value {
        self.cluster.get(Type::of(&self.object), &key_of(&self.object))
    }

    /// What holds or serves data.
    fn precious(&self) -> impl Iterator<Item = (Type<'static>, String)> {
        self.kind.precious.iter().map(|(kind, key)| (*kind, key.replace("NS", &self.namespace)))
    }

    fn precious_uids(&self) -> Vec<(String, Value)> {
        self.precious()
            .map(|(kind, key)| (format!("{} {key}", kind.1), self.cluster.live_uid(kind, &key)))
            .collect()
    }

    /// Waits until neither the garbage collector nor Stowgate has anything left to do.
    fn settle(&self) {
        eventually("the collector's finalizers to go", || {
            let finalizers = self.stored()["metadata"]["finalizers"].to_string();
            (!finalizers.contains("orphan") && !finalizers.contains("foregroundDeletion")).then_some(())
        });
        self.cluster.await_garbage_collection();
        self.cluster.settle();
    }

    /// Ends its use, and removes what would be in the way of the next.
    fn clear(&self) {
        (self.kind.end_use)(self.cluster, &self.namespace);
        self.cluster.delete(Type::of(&self.object), &key_of(&self.object));
        eventually_eq(|| self.stored(), Value::Null);
        let is_in_the_way = |(kind, key): &(Type<'_>, String)| {
            !key.contains('/') || [SUBSCRIPTION.1, STORAGE_CLIENT.1].contains(&kind.1)
        };
        for (kind, key) in self.precious().filter(is_in_the_way) {
            self.cluster.delete(kind, &key);
        }
    }
}

fn edited(object: &Value, patch: Value) -> Value {
    let mut object = object.clone();
    json_patch::merge(&mut object, &patch);
    object
}

fn no_write_costs_anything(world: &World, kind: &Kind) {
    let installed = world.install(kind);
    let uids = || {
        (
            world.cluster.live_uid(Type::of(&installed.object), &key_of(&installed.object)),
            installed.precious_uids(),
        )
    };
    let before = uids();
    assert!(before.1.iter().all(|(_, uid)| uid.is_string()), "{before:?}");
    let (patch, finding) = (kind.denied_edit)();
    for (round, (way, write)) in tools::WRITES.iter().enumerate() {
        let harmless =
            edited(&installed.object, json!({"metadata": {"labels": {"round": round.to_string()}}}));
        write(&installed, &harmless).success();
        let refused = write(&installed, &edited(&harmless, patch.clone()));
        let (rule, field) = finding.split_once(' ').unwrap();
        let is_named =
            |line: &str| line.contains(&format!("* {field}: ")) && line.contains(&format!("[{rule}]"));
        assert!(refused.code != Some(0) && refused.stderr.lines().any(is_named), "{way}: {refused:?}");
        assert_eq!(uids(), before, "{way}");
    }
    installed.settle();
    assert_eq!(uids(), before);
    installed.clear();
}

fn no_deletion_takes_what_is_in_use(world: &World, kind: &Kind) {
    for (way, delete) in tools::DELETIONS {
        let installed = world.install(kind);
        let (uid, before) = (installed.stored()["metadata"]["uid"].take(), installed.precious_uids());
        delete(&installed);
        installed.settle();
        assert_eq!(installed.precious_uids(), before, "{way}");
        let is_held = installed.stored()["metadata"]["uid"] == uid;
        assert_eq!(is_held, kind.waits_while_in_use && !way.contains("orphan"), "{way}");
        installed.clear();
    }
}

/// It takes everything in it, so all that can be asked is that nothing hangs.
fn deleting_the_namespace_finishes(world: &World, kind: &Kind) {
    let installed = world.install(kind);
    world.cluster.delete(NAMESPACE, &installed.namespace).admitted();
    (kind.end_use)(&world.cluster, &installed.namespace);
    world.cluster.await_gone(NAMESPACE, &installed.namespace);
    assert!(installed.precious_uids().iter().all(|(_, uid)| uid.is_null()));
    installed.clear();
}

fn try_every_way(mut world: World, kinds: &[Kind]) {
    for kind in kinds {
        no_write_costs_anything(&world, kind);
        no_deletion_takes_what_is_in_use(&world, kind);
        for order in restore::ORDERS {
            restore::loses_nothing(&mut world, kind, order);
        }
    }
    deleting_the_namespace_finishes(&world, &kinds[0]);
    assert!(!world.server.daemon.log().contains("cannot watch"), "{}", world.server.daemon.log());
}

#[test]
fn an_offering_keeps_its_client_and_operator_while_volumes_use_them() {
    try_every_way(
        World::start(&["offering"], &[OLM_CRDS.as_slice(), &CLIENT_CRDS].concat()),
        &[kinds::CLIENT],
    );
}

#[test]
fn a_fleet_keeps_its_releases_as_they_are() {
    try_every_way(World::start(&["fleet"], &FLUX_CRDS), &[kinds::EDGE]);
}

#[test]
fn monitors_keep_their_quorum_keys_and_stores() {
    try_every_way(World::start(&["monitors"], &[]), &kinds::MONITORS);
}

/// Stowgate makes nothing for these that holds data, so only the object itself is at stake.
#[test]
fn no_other_kind_is_deleted_for_a_denial() {
    let crds = [ROOK_CLUSTER, POOL, FILESYSTEM, OBJECT_STORE].map(Type::namespaced);
    let world = World::start(&["cosi", "provider"], &crds);
    for kind in &kinds::STATELESS {
        no_write_costs_anything(&world, kind);
    }
    for kind in &kinds::STATELESS[4..] {
        no_deletion_takes_what_is_in_use(&world, kind);
    }
}
