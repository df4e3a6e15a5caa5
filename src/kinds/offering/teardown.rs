//! Disconnecting: wait for the volumes, delete the claims and the client, then the operator that
//! offboards them, then let go. The namespace stays.

use std::sync::Arc;

use super::{
    api::{FINALIZER, Role},
    children::{
        ANCHOR, CATALOGS, CLAIM, CLAIM_TYPES, CLAIMS, CLIENT, CLIENT_NAME, CLIENTS, CSV, Children,
        KMS_CONFIGS, OPERATOR, OPERATOR_GROUPS, SUBSCRIPTIONS, is_for_operator,
    },
    consumer::{self, SECRET},
};
use crate::{
    ceph::VOLUMES,
    object::{Resource, Stored, WatchSpec},
    policy::Facts,
    reconcile::{Cascade, Owner, Plan, Reason, Step, Subject},
    text,
};

pub fn disconnect(subject: &Subject<'_>) -> Plan {
    let Subject { object: offering, owner, facts, .. } = *subject;
    if Role::of(offering) == Role::Provider || !offering.meta.has_finalizer(FINALIZER) {
        return Plan::skip();
    }
    let release = [Step::RemoveFinalizer(FINALIZER)];
    let children = Children { offering: &offering.meta, objects: &facts.objects };
    let is_orphaning = match ANCHOR.cascade(&offering.meta, &facts.objects) {
        Cascade::Delete => false,
        Cascade::Orphan => true,
        // Children that still have their owner reference tell the same as an anchor.
        Cascade::Unknown => !children.dependents().any(|(_, child)| child.meta.is_owned_by(&offering.meta)),
    };
    let (doomed, other_claims) = doomed(children);
    if is_orphaning && !doomed.is_empty() {
        return Plan::new()
            .then(release)
            .event(Reason::new("Orphaned", "what the offering made is left running"));
    }

    let in_use = (!doomed.is_empty()).then(|| wait_for_users(children, &other_claims, facts)).flatten();
    // The upstream agent's objects and OLM's CSVs carry no mark of ours, and go all the same.
    let mut adoptions: Vec<_> =
        doomed.iter().filter_map(|(resource, object)| Step::mark(resource, object, owner)).collect();
    if !adoptions.is_empty() {
        adoptions.push(Step::Wait(Reason::new("Adopting", "marking what is to be deleted")));
    }
    let plan = Plan::new().then(in_use).then(adoptions).then(Step::prune(doomed)).then(release);
    let left = has_other_clients(children) && children.stored_subscription().is_some();
    let left = left.then(|| format!("{OPERATOR} is left running, since it serves another StorageClient"));
    left.into_iter().fold(plan, |plan, message| plan.event(Reason::new("OperatorLeft", message)))
}

type Doomed<'a> = Vec<(&'static Resource, &'a Arc<Stored>)>;

/// What goes with the offering, from the last to go to the first. Then other people's claims on its client.
fn doomed(children: Children<'_>) -> (Doomed<'_>, Vec<&Arc<Stored>>) {
    let mut doomed = if has_other_clients(children) { Vec::new() } else { operator(children) };
    doomed.extend(consumer::record(children).map(|record| (&SECRET, record)));
    let client = children.stored_client();
    doomed.extend(client.map(|client| (&CLIENT, client)));
    let reference = children.client_reference();
    let claims =
        children.objects.all(&CLAIMS).iter().filter(|claim| claim.value("spec.storageClient") == reference);
    let is_standard = |claim: &Stored| CLAIM_TYPES.iter().any(|(name, _)| *name == claim.meta.name);
    let (own_claims, other_claims): (Vec<_>, Vec<_>) = claims.partition(|claim| {
        children.owns(claim) || (client.is_some() && is_standard(claim) && Owner::marked_on(claim).is_none())
    });
    doomed.extend(own_claims.into_iter().map(|claim| (&CLAIM, claim)));
    (doomed, other_claims)
}

fn has_other_clients(children: Children<'_>) -> bool {
    children.others(&CLIENTS).any(|it| ["", &children.offering.namespace].contains(&&*it.meta.namespace))
}

/// What we made to run the operator, but for what another Subscription has come to rest on.
fn operator(children: Children<'_>) -> Doomed<'_> {
    let ours = |source: &'static WatchSpec| {
        children.in_namespace(source).filter(move |it| children.owns(it)).map(|it| (source.resource, it))
    };
    let others = Vec::from_iter(children.in_namespace(&SUBSCRIPTIONS).filter(|it| !children.owns(it)));
    let is_source = |catalog: &Stored| others.iter().any(|it| it.text("spec.source") == catalog.meta.name);
    let mut doomed = Vec::from_iter(ours(&OPERATOR_GROUPS).filter(|_| others.is_empty()));
    doomed.extend(ours(&CATALOGS).filter(|(_, catalog)| !is_source(catalog)));

    // OLM leaves a CSV behind when its Subscription goes, and installs it again if it goes first.
    let begun = ours(&CATALOGS).chain(ours(&SUBSCRIPTIONS)).filter_map(|(_, it)| it.meta.created()).min();
    let is_installed_for_us = |csv: &Stored| {
        let is_named = |it: &Arc<Stored>| it.text("status.installedCSV") == csv.meta.name;
        children.stored_subscription().is_some_and(is_named)
            || begun.is_some_and(|it| csv.meta.created() >= Some(it))
    };
    if !others.iter().any(|it| is_for_operator(it)) {
        let csvs = children.csvs().filter(|csv| children.owns(csv) || is_installed_for_us(csv));
        doomed.extend(csvs.map(|csv| (&CSV, csv)));
    }
    doomed.extend(ours(&SUBSCRIPTIONS));
    doomed.extend(children.unshared_kms_config().map(|config| (KMS_CONFIGS.resource, config)));
    doomed
}

/// Errs towards yes, since a restore drops the client's status.
fn may_have_volumes(children: Children<'_>, facts: &Facts<'_>) -> bool {
    let was_refused = |client: &Stored| {
        let phase = client.text("status.phase");
        ["Initializing", "Failed"].contains(&&*phase)
            && client.text("status.id").is_empty()
            && !facts.is_established(children.offering)
    };
    consumer::record(children).is_some()
        || children.stored_client().is_some_and(|client| !was_refused(client))
}

fn wait_for_users(children: Children<'_>, other_claims: &[&Arc<Stored>], facts: &Facts<'_>) -> Option<Step> {
    let volumes = may_have_volumes(children, facts).then(|| children.objects.all(&VOLUMES).iter());
    let volumes = Vec::from_iter(
        volumes.into_iter().flatten().filter(|it| is_served_by(it, &children.offering.namespace)),
    );
    let (reason, noun, users) = match (volumes.as_slice(), other_claims) {
        ([], []) => return None,
        ([], claims) => ("ClaimsInUse", "StorageClassClaims", claims),
        (volumes, _) => ("VolumesInUse", "PersistentVolumes", volumes),
    };
    let names = text::list(users.iter().map(|user| &user.meta.name));
    Some(Step::Wait(Reason::new(reason, format!("waiting for these {noun} to be deleted: {names}"))))
}

/// Errs towards waiting. The client operator names its CSI drivers after its own namespace, or
/// after `openshift-storage`; anyone can make another StorageClass for them.
fn is_served_by(volume: &Stored, namespace: &str) -> bool {
    let (driver, class) = (volume.value("spec.csi.driver"), volume.value("spec.storageClassName"));
    let driver_prefix =
        driver.as_str().and_then(|driver| driver.strip_suffix(".csi.ceph.com")?.split('.').next());
    driver_prefix.is_some_and(|prefix| prefix == namespace || prefix == "openshift-storage")
        || class.as_str().is_some_and(|class| {
            class.starts_with(CLIENT_NAME) || CLAIM_TYPES.iter().any(|(name, _)| *name == class)
        })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        kinds::offering::{RECONCILER, api::OFFERING, children::CSVS},
        testing::{Fixture, outline, stored},
    };

    const RELEASE: &str = "remove finalizer misf.ibm.com/finalizer";

    /// Its spec cannot be read, which must not matter.
    fn deleting(finalizers: &[&str]) -> Value {
        let deleted = "2026-01-01T00:00:00Z";
        let metadata = json!({"name": "a", "namespace": "n", "uid": "a", "finalizers": finalizers, "deletionTimestamp": deleted, "annotations": {"stowgate.dev/anchored": "a"}});
        json!({"metadata": metadata, "spec": "broken"})
    }

    fn connected(more_claims: &[Value]) -> Fixture {
        let offering = stored(deleting(&[]));
        let children = Children { offering: &offering.meta, objects: &Default::default() };
        let owner = Owner::of(&OFFERING, &offering.meta);
        let claims = children.claims().map(|claim| json!(claim.manifest(&owner)));
        Fixture::cluster()
            .with(&CLIENTS, [json!(children.client("a:1", "t").manifest(&owner))])
            .with(&CLAIMS, claims.into_iter().chain(more_claims.iter().cloned()))
    }

    fn claim(namespace: &str) -> Value {
        json!({"metadata": {"name": "extra"}, "spec": {"storageClient": {"name": CLIENT_NAME, "namespace": namespace}}})
    }

    fn steps(fixture: &Fixture) -> Vec<String> {
        outline(&fixture.plan(&RECONCILER, deleting(&[FINALIZER])))
    }

    #[test]
    fn only_our_claims_go_and_then_the_client() {
        assert_eq!(
            steps(&connected(&[claim("elsewhere")])),
            [
                "delete StorageClassClaim ocs-storagecluster-cephfs",
                "delete StorageClassClaim ocs-storagecluster-ceph-rbd",
                "delete StorageClient n/ocs-storageclient",
                RELEASE
            ]
        );
    }

    #[test]
    fn volumes_and_other_claims_on_the_client_hold_everything() {
        for (driver, class, waits) in [
            ("n.rbd.csi.ceph.com", "custom", true),
            ("openshift-storage.cephfs.csi.ceph.com", "", true),
            ("other", "ocs-storagecluster-cephfs", true),
            ("other", "ocs-storageclient-ceph-rbd", true),
            ("rook-ceph.rbd.csi.ceph.com", "rook-block", false),
        ] {
            let volume = json!({"metadata": {"name": "v"}, "spec": {"csi": {"driver": driver}, "storageClassName": class}});
            assert_eq!(
                steps(&connected(&[]).with(&VOLUMES, [volume]))[0] == "wait VolumesInUse",
                waits,
                "{driver}"
            );
        }
        assert_eq!(steps(&connected(&[claim("n")]))[0], "wait ClaimsInUse");
    }

    fn made(name: &str, owner: Option<&str>, day: u8, fields: Value) -> Value {
        let labels =
            owner.map(|owner| json!({"stowgate.dev/owner": owner, "stowgate.dev/owner-kind": OFFERING.kind}));
        let created = format!("2026-01-0{day}T00:00:00Z");
        let mut object = json!({"metadata": {"name": name, "namespace": "n", "labels": labels, "creationTimestamp": created}});
        json_patch::merge(&mut object, &fields);
        object
    }

    /// The kinds that go, or are marked to, among our operator's objects and `others`.
    fn touched(csv_day: u8, subscriptions: &[Value], clients: &[Value]) -> String {
        let ours = |name| made(name, Some("n.a"), 2, json!({}));
        let volume =
            json!({"metadata": {"name": "v"}, "spec": {"storageClassName": "ocs-storagecluster-cephfs"}});
        let fixture = Fixture::cluster()
            .with(&OPERATOR_GROUPS, [ours("group")])
            .with(&CATALOGS, [ours("catalog")])
            .with(&SUBSCRIPTIONS, [subscriptions, &[ours("managed-fusion-offering")]].concat())
            .with(&CSVS, [made("ocs-client-operator.v4.12.0", None, csv_day, json!({}))])
            .with(&CLIENTS, clients.to_vec())
            .with(&VOLUMES, [volume]);
        let steps = steps(&fixture);
        assert!(!steps.contains(&"wait VolumesInUse".to_owned()), "{steps:?}");
        Vec::from_iter(steps.iter().filter_map(|step| step.strip_prefix("delete ")?.split(' ').next()))
            .join(" ")
    }

    #[test]
    fn what_others_made_or_rest_on_stays_and_unrelated_volumes_hold_nothing() {
        let theirs =
            |name, source| made("theirs", None, 3, json!({"spec": {"name": name, "source": source}}));
        assert_eq!(touched(3, &[], &[]), "Subscription ClusterServiceVersion CatalogSource OperatorGroup");
        assert_eq!(touched(1, &[], &[]), "Subscription CatalogSource OperatorGroup");
        assert_eq!(touched(3, &[theirs(OPERATOR, "other")], &[]), "Subscription CatalogSource");
        assert_eq!(touched(3, &[theirs("other", "catalog")], &[]), "Subscription ClusterServiceVersion");
        assert_eq!(touched(3, &[], &[made("theirs", None, 3, json!({}))]), "");
        let refused = made(CLIENT_NAME, Some("n.a"), 3, json!({"status": {"phase": "Initializing"}}));
        assert!(touched(3, &[], &[refused]).starts_with("StorageClient Subscription"));
    }

    #[test]
    fn an_offering_that_made_nothing_or_orphans_it_goes_at_once() {
        assert_eq!(steps(&Fixture::cluster().with(&CLAIMS, [claim("n")])), [RELEASE]);
        assert_eq!(outline(&connected(&[]).plan(&RECONCILER, deleting(&[FINALIZER, "orphan"]))), [RELEASE]);
    }
}
