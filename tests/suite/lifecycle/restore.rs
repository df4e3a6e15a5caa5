//! A restore that gives every object a new uid, keeps its owner references and drops its status.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    OwnersFirst,
    ChildrenFirst,
}

pub const ORDERS: [Order; 2] = [Order::OwnersFirst, Order::ChildrenFirst];

pub fn loses_nothing(world: &mut World, kind: &Kind, order: Order) {
    let Installed { namespace, object, .. } = world.install(kind);
    let World { cluster, server, .. } = world;
    let installed = Installed { cluster, kind, namespace, object };
    installed.settle();
    let is_backed_up =
        |object: &Value| object["metadata"]["namespace"].as_str().is_none_or(|it| it == installed.namespace);
    let mut backup: Vec<_> = kind.backed_up.iter().map(|kind| (*kind, cluster.list(*kind))).collect();
    backup.iter_mut().for_each(|(_, objects)| objects.retain(is_backed_up));
    // A pod holds nothing, and is made anew.
    let contents = || {
        let content = |(kind, key): (Type<'_>, String)| {
            let object = cluster.get(kind, &key);
            json!([key, object["metadata"]["deletionTimestamp"], object["spec"], object["data"]])
        };
        installed.precious().filter(|(kind, _)| kind.1 != POD.1).map(content).collect::<Vec<_>>()
    };
    let before = contents();

    server.daemon.kill();
    for (kind, objects) in &backup {
        for key in objects.iter().map(key_of) {
            cluster.delete(*kind, &key);
            cluster.patch(*kind, &key, json!({"metadata": {"finalizers": null}}));
            cluster.await_gone(*kind, &key);
        }
    }
    server.restart();

    if order == Order::ChildrenFirst {
        backup.reverse();
    }
    for (kind, objects) in &backup {
        for object in objects {
            let metadata = json!({"uid": null, "resourceVersion": null, "managedFields": null});
            let patch = json!({"apiVersion": kind.0, "kind": kind.1, "metadata": metadata, "status": null});
            // Like Velero, it skips what is there already.
            let created = cluster.create(&edited(object, patch));
            let is_there = || cluster.get(*kind, &key_of(object)).is_object();
            assert!(created.code == 201 || is_there(), "{order:?}: {}", created.body["message"]);
        }
        cluster.settle();
    }
    installed.settle();
    assert_eq!(contents(), before, "{order:?}");
    installed.clear();
}
