//! Disconnecting: wait for the volumes, delete the claims and the client, then the operator that
//! offboards them, then let go. The namespace stays.

use std::sync::Arc;

use super::{
    api::{FINALIZER, Role},
    children::{
        ANCHOR, CATALOGS, CLAIM, CLAIM_TYPES, CLAIMS, CLIENT, CLIENT_NAME, CSV, Children, KMS_CONFIGS,
        OPERATOR_GROUPS, SUBSCRIPTIONS,
    },
};
use crate::{
    ceph::VOLUMES,
    object::{Resource, Stored, WatchSpec},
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
    let (doomed, other_claims) = doomed(children, owner);
    if is_orphaning && !doomed.is_empty() {
        return Plan::new()
            .then(release)
            .event(Reason::new("Orphaned", "what the offering made is left running"));
    }

    let in_use = (!doomed.is_empty()).then(|| wait_for_users(children, &other_claims)).flatten();
    // The upstream agent's objects and OLM's CSVs carry no mark of ours, and go all the same.
    let mut adoptions: Vec<_> =
        doomed.iter().filter_map(|(resource, object)| Step::mark(resource, object, owner)).collect();
    if !adoptions.is_empty() {
        adoptions.push(Step::Wait(Reason::new("Adopting", "marking what is to be deleted")));
    }
    Plan::new().then(in_use).then(adoptions).then(Step::prune(doomed)).then(release)
}

type Doomed<'a> = Vec<(&'static Resource, &'a Arc<Stored>)>;

/// What goes with the offering, from the last to go to the first. Then other people's claims on its client.
fn doomed<'a>(children: Children<'a>, owner: &Owner) -> (Doomed<'a>, Vec<&'a Arc<Stored>>) {
    let is_ours = |object: &&Arc<Stored>| owner.owns(object) || object.meta.is_owned_by(children.offering);
    let ours = |source: &'static WatchSpec| {
        children.in_namespace(source).filter(is_ours).map(|it| (source.resource, it))
    };
    let mut doomed: Doomed<'a> = ours(&OPERATOR_GROUPS).chain(ours(&CATALOGS)).collect();
    // OLM leaves a CSV behind when its Subscription goes, and installs it again if it goes first.
    let has_installed = !doomed.is_empty() || ours(&SUBSCRIPTIONS).next().is_some();
    doomed.extend(children.csvs().filter(|csv| has_installed || is_ours(csv)).map(|csv| (&CSV, csv)));
    doomed.extend(ours(&SUBSCRIPTIONS));
    doomed
        .extend(children.unshared_kms_config().filter(is_ours).map(|config| (KMS_CONFIGS.resource, config)));

    let client = children.stored_client().filter(is_ours);
    doomed.extend(client.map(|client| (&CLIENT, client)));
    let reference = children.client_reference();
    let claims =
        children.objects.all(&CLAIMS).iter().filter(|claim| claim.value("spec.storageClient") == reference);
    let is_standard = |claim: &Stored| CLAIM_TYPES.iter().any(|(name, _)| *name == claim.meta.name);
    let (own_claims, other_claims): (Vec<_>, Vec<_>) = claims.partition(|claim| {
        owner.owns(claim) || (client.is_some() && is_standard(claim) && Owner::marked_on(claim).is_none())
    });
    doomed.extend(own_claims.into_iter().map(|claim| (&CLAIM, claim)));
    (doomed, other_claims)
}

fn wait_for_users(children: Children<'_>, other_claims: &[&Arc<Stored>]) -> Option<Step> {
    let volumes = children.objects.all(&VOLUMES).iter();
    let volumes: Vec<_> =
        volumes.filter(|volume| is_served_by(volume, &children.offering.namespace)).collect();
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
        kinds::offering::{RECONCILER, api::OFFERING, children::CLIENTS},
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

    #[test]
    fn an_offering_that_made_nothing_or_orphans_it_goes_at_once() {
        assert_eq!(steps(&Fixture::cluster().with(&CLAIMS, [claim("n")])), [RELEASE]);
        assert_eq!(outline(&connected(&[]).plan(&RECONCILER, deleting(&[FINALIZER, "orphan"]))), [RELEASE]);
    }
}
