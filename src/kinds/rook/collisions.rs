//! Names that Rook gives to what it makes, and that a second object would take over.

use crate::{
    ceph::{CLIENTS, CLUSTERS, FILESYSTEMS, STORE_USERS, STORES, links, lookup, names},
    object::Document,
    policy::prelude::*,
};

rules! {
    /// An object's name in Ceph is that of something that Rook manages already.
    ///
    /// Rook then overwrites the other's settings, and deletes it with this object. This covers a CephClient named
    /// like another or like one of Rook's own users, a store's user named like Rook's or like one in another
    /// namespace, a block pool named like a store's, and two filesystems with one pool. Of two clients with
    /// one `secretName`, the second gets no Secret. Use another name.
    TAKEN = Warn "rook-name-taken" on Cluster, reads [&CLUSTERS, &CLIENTS, &STORE_USERS, &STORES, &FILESYSTEMS];
}

fn report(field: &str, owner: String, thing: &str, findings: &mut Findings) {
    findings.add(
        &TAKEN,
        field,
        fix(format!("{owner} has this {thing} in Ceph, and the two would share it"), "use another name"),
    );
}

pub fn of_client<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let name_of = |client: &Document<'_>| {
        Some(client.text("spec.name")).filter(|it| !it.is_empty()).unwrap_or(client.meta.name.clone())
    };
    let (name, objects) = (name_of(cx.object), &cx.facts.objects);
    let field = if name == cx.meta.name { "metadata.name" } else { "spec.name" };
    let makes_csi_users = lookup::cluster_in(&cx.meta.namespace, objects)
        .is_some_and(|it| !lookup::is_external(it) && it.value("spec.csi.skipUserCreation") != true);
    let is_rooks = match name.split('.').next().unwrap_or_default() {
        "csi-rbd-node" | "csi-rbd-provisioner" | "csi-cephfs-node" | "csi-cephfs-provisioner" => {
            makes_csi_users
        }
        _ => ["crash", "ceph-exporter", "fs-mirror"].contains(&&*name),
    };
    let others = || {
        objects
            .all(&CLIENTS)
            .in_namespace(&cx.meta.namespace)
            .take(500)
            .filter(|it| it.meta.name != cx.meta.name)
    };
    let secret_of = |client: &Document<'_>| {
        let written = Some(client.text("spec.secretName")).filter(|it| !it.is_empty());
        let name = written.unwrap_or_else(|| format!("rook-ceph-client-{}", client.meta.name));
        (client.value("spec.removeSecret") != true).then_some(name)
    };
    if let Some(own) = secret_of(cx.object)
        && let Some(other) = others().find(|it| secret_of(&it.document()).as_ref() == Some(&own))
    {
        let other = cx.facts.name(CLIENTS.resource.kind, &other.meta);
        let problem = format!("{other} has the Secret {} too, and Rook fails the later one", quote(&own));
        findings.add(&TAKEN, "spec.secretName", fix(problem, "use another name"));
    }
    if is_rooks {
        report(field, "Rook".into(), "user", findings);
    } else if let Some(other) = others().find(|it| name_of(&it.document()) == name) {
        report(field, cx.facts.name(CLIENTS.resource.kind, &other.meta), "user", findings);
    }
}

pub fn of_store_user<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let home = Some(cx.object.text("spec.clusterNamespace"))
        .filter(|it| !it.is_empty())
        .unwrap_or(cx.meta.namespace.clone());
    let mut alike = cx
        .facts
        .objects
        .all(&STORE_USERS)
        .indexed(&links::A_STORE.user_key(&home, &cx.object.text("spec.store")));
    if ["rgw-admin-ops-user", "dashboard-admin"].contains(&&*cx.meta.name) {
        report("metadata.name", "Rook".into(), "user", findings);
    } else if let Some(other) =
        alike.find(|it| it.meta.name == cx.meta.name && it.meta.namespace != cx.meta.namespace)
    {
        report(
            "metadata.name",
            cx.facts.mention(STORE_USERS.resource.kind, &other.meta, &cx.meta.namespace),
            "user",
            findings,
        );
    }
}

pub fn of_block_pool<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let Some((store, _)) = cx.meta.name.split_once(".rgw.") else { return };
    let store = lookup::find(&links::A_STORE, &cx.meta.namespace, store, &cx.facts.objects);
    let builds = |store: &&crate::object::Stored| {
        ["replicated.size", "erasureCoded.dataChunks"]
            .iter()
            .any(|it| store.value(&format!("spec.dataPool.{it}")).as_u64() > Some(0))
    };
    if let Some(store) =
        store.filter(builds).filter(|it| names::gateway_pools(&it.document()).contains(&cx.meta.name))
    {
        report("metadata.name", cx.facts.name(STORES.resource.kind, &store.meta), "pool", findings);
    }
}

pub fn of_filesystem<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let keys = names::filesystem_pools(cx.object)
        .into_iter()
        .take(20)
        .map(|pool| links::POOL.user_key(&cx.meta.namespace, &pool));
    let mut holders = keys.flat_map(|key| cx.facts.objects.all(&FILESYSTEMS).indexed(&key));
    if let Some(other) = holders.find(|it| it.meta.name != cx.meta.name) {
        report("spec.dataPools", cx.facts.name(FILESYSTEMS.resource.kind, &other.meta), "pool", findings);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        kinds::rook::{block_pool, client::CLIENT_POLICY, filesystem, user::USER_POLICY},
        policy::DynPolicy,
        testing::{Fixture, volumes::yaml},
    };

    #[test]
    fn nothing_takes_over_what_rook_manages() {
        let object = |name: &str, spec: &str| {
            yaml(&format!("metadata: {{namespace: rook, name: {name}}}, spec: {{{spec}}}"))
        };
        let fixture = Fixture::cluster()
            .with(&CLUSTERS, [object("main", "")])
            .with(&CLIENTS, [object("a", "name: backup")])
            .with(&STORES, [object("s3", "dataPool: {replicated: {size: 3}}"), object("bare", "")])
            .with(&FILESYSTEMS, [object("a-b", "dataPools: [{}]")])
            .with(
                &STORE_USERS,
                [yaml("metadata: {namespace: shop, name: app}, spec: {store: s3, clusterNamespace: rook}")],
            );
        for (policy, taken, free) in [
            (&CLIENT_POLICY as &dyn DynPolicy, object("backup", ""), object("a", "name: backup")),
            (&CLIENT_POLICY, object("csi-rbd-node", ""), object("csi-rbd-own", "")),
            (&CLIENT_POLICY, object("b", "secretName: rook-ceph-client-a"), object("b", "secretName: b")),
            (&USER_POLICY, object("app", "store: s3"), object("app", "store: bare")),
            (&block_pool::POLICY, object("s3.rgw.meta", ""), object("bare.rgw.meta", "")),
            (
                &filesystem::POLICY,
                object("a", "dataPools: [{name: b-data0}]"),
                object("a", "dataPools: [{name: b}]"),
            ),
        ] {
            assert_eq!(
                [taken, free].map(|it| fixture.create(policy, it).contains("warn rook-name-taken")),
                [true, false]
            );
        }
    }
}
