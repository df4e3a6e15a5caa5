//! Checks of a CephMon, alone and among its peers.

use super::{NAME, forbid_change};
use crate::{
    kinds::{
        monitors::{
            api::{CLUSTERS, MONS, MonSpec, MonStatus, V1_PORT, cluster_key, id_key},
            names,
            quorum::majority,
            states::{MonState, State},
        },
        pod::{placement, resources},
        shared::{cluster::check_mon_count, unreconciled, upstream::PGC},
    },
    object::{Key, Stored},
    policy::prelude::*,
    syntax::{
        names::{LONGEST_LABEL, is_dns_subdomain},
        quantity::Quantity,
        selector::Selector,
    },
};

rules! {
    /// A monitor's id is missing or malformed.
    ///
    /// It is the monitor's name in Ceph and a label value: up to 63 letters, digits, `-`, `_` and
    /// `.`, with a letter or digit at each end. Ceph reserves those that begin with `noname-`.
    ID = Deny "monitor-id";

    /// Another CephMon of the same cluster has this `id`.
    ///
    /// Only the older of the two would run. Choose another id.
    ID_DUPLICATE = Deny "monitor-id-duplicate" on Cluster, reads [&MONS];

    /// A CephMon names a CephCluster that its namespace does not have.
    ///
    /// The monitor does not start until there is one. Correct `clusterName`, or create the CephCluster.
    CLUSTER_MISSING = Warn "monitor-cluster-missing" on Cluster, reads [&CLUSTERS];

    /// A monitor's `port` is not 6789.
    ///
    /// Every monitor has an address of its own, and always listens there on 3300 and 6789. Leave the field
    /// out.
    PORT = Deny "monitor-port";

    /// `pvSelectorString` is not a label selector.
    ///
    /// Write it as for `kubectl get --selector`, such as `disk=ssd,rack=a`. The operators `<` and `>` are not
    /// supported.
    SELECTOR = Deny "monitor-selector";

    /// A monitor's `storage.size` or `storage.storageClassName` is malformed.
    ///
    /// The API server would refuse the monitor's PersistentVolumeClaim. Write a size above zero, such as
    /// `10Gi`, and the name of a StorageClass.
    STORAGE = Deny "monitor-storage";

    /// An edit to a monitor's `storage` or `pvSelectorString` does not change its existing claim.
    ///
    /// The PersistentVolumeClaim is created once, so the edit applies only if it is deleted and made again.
    /// To move a monitor, add a CephMon with the new storage, then delete the old one.
    STORAGE_CHANGED = Warn "monitor-storage-changed";

    /// A monitor is being disabled or deleted, and the rest have no quorum without it.
    ///
    /// Disabling it stops Ceph until a majority of the monitors is back. A deletion waits until the rest can
    /// keep a quorum. First bring the other monitors back, or add more.
    QUORUM_NEEDED = Warn "monitor-quorum-needed" on Cluster, reads [&MONS, &CLUSTERS];
}

type RuleContext<'a> = crate::policy::RuleContext<'a, MonSpec>;

pub static CHECKS: &[Check<MonSpec>] =
    &[identity, has_cluster, duplicate, storage, pod, count, disabling, |cx, findings| {
        unreconciled::check(&PGC, cx, findings)
    }];

fn is_cluster_name(name: &str) -> bool {
    name.len() <= LONGEST_LABEL && is_dns_subdomain(name)
}

fn identity(cx: &RuleContext<'_>, findings: &mut Findings) {
    let MonSpec { id, cluster_name: cluster, .. } = cx.spec;
    if is_dns_subdomain(&cx.meta.name) && !is_dns_subdomain(&names::pod(&cx.meta.name)) {
        let message = fix("is too long to go into its pod's name", "use at most 248 characters");
        findings.add(&NAME, "metadata.name", message);
    }
    if !is_cluster_name(cluster) {
        let message =
            fix(format!("{} cannot be a CephCluster's name", quote(cluster)), "name one in this namespace");
        findings.add(&NAME, "spec.clusterName", message);
    }
    if !names::is_id(id) {
        let message = fix(format!("{} cannot be a monitor's id", quote(id)), "use a short word, such as a");
        findings.add(&ID, "spec.id", message);
    }
    if let Some(old) = cx.old.map(|old| &old.spec) {
        let stored_cluster = Some(old.cluster_name.as_str()).filter(|old| is_cluster_name(old));
        forbid_change("spec.clusterName", stored_cluster, cluster, findings);
        forbid_change("spec.id", Some(old.id.as_str()).filter(|old| names::is_id(old)), id, findings);
    }
}

fn has_cluster(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (namespace, name) = (&cx.meta.namespace, &cx.spec.cluster_name);
    let Some(clusters) = cx.facts.objects.known(&CLUSTERS) else { return };
    if clusters.get(&Key::new(namespace, name)).is_none() && is_cluster_name(name) && !cx.meta.is_deleting() {
        let known = Vec::from_iter(clusters.in_namespace(namespace).take(200).map(|it| &*it.meta.name));
        let problem = format!("there is no CephCluster {}, so the monitor does not start", quote(name));
        findings.add(
            &CLUSTER_MISSING,
            "spec.clusterName",
            fix(problem, cx.facts.advice(name, &known, "create it")),
        );
    }
}

fn duplicate(cx: &RuleContext<'_>, findings: &mut Findings) {
    if let Some(other) =
        cx.older(&MONS, &id_key(&cx.meta.namespace, &cx.spec.cluster_name, &cx.spec.id)).next()
    {
        let message = fix(
            format!("{} is the id of {}", quote(&cx.spec.id), cx.facts.name("CephMon", &other.meta)),
            "choose another",
        );
        findings.add(&ID_DUPLICATE, "spec.id", message);
    }
}

fn storage(cx: &RuleContext<'_>, findings: &mut Findings) {
    let MonSpec { storage, pv_selector_string: selector, .. } = cx.spec;
    if let Err(problem) = Selector::parse(selector) {
        findings.add(&SELECTOR, "spec.pvSelectorString", fix(problem, "write it as disk=ssd,rack=a"));
    }
    if !storage.size.is_empty() && !Quantity::parse(&storage.size).is_ok_and(|size| size > Quantity::ZERO) {
        let message = fix(format!("{} is not a size", quote(&storage.size)), "write one such as 10Gi");
        findings.add(&STORAGE, "spec.storage.size", message);
    }
    if let Some(class) =
        storage.storage_class_name.as_ref().filter(|name| !name.is_empty() && !is_dns_subdomain(name))
    {
        let message =
            fix(format!("{} cannot be a StorageClass's name", quote(class)), "`kubectl get sc` lists them");
        findings.add(&STORAGE, "spec.storage.storageClassName", message);
    }
    let Some(old) = cx.old.map(|old| &old.spec) else { return };
    let changes = [
        ("spec.storage", old.storage != *storage),
        ("spec.pvSelectorString", old.pv_selector_string != *selector),
    ];
    for (field, _) in changes.into_iter().filter(|(_, is_changed)| *is_changed) {
        findings.add(
            &STORAGE_CHANGED,
            field,
            fix(
                "does not change a claim that exists",
                "add a CephMon with the new storage, then delete this one",
            ),
        );
    }
}

fn pod(cx: &RuleContext<'_>, findings: &mut Findings) {
    let port = cx.spec.port;
    if port != 0 && port != i64::from(V1_PORT) {
        let message = fix(format!("monitors listen on {V1_PORT}, not on {port}"), "leave it out");
        findings.add(&PORT, "spec.port", message);
    }
    placement::check(&cx.spec.placement, Path::new("spec.placement"), findings);
    resources::check(&cx.spec.resources, Path::new("spec.resources"), findings);
}

fn count(cx: &RuleContext<'_>, findings: &mut Findings) {
    if cx.old.is_none() {
        warn_if_even(peers(cx).count() + 1, findings);
    }
}

fn disabling(cx: &RuleContext<'_>, findings: &mut Findings) {
    if cx.spec.disabled && cx.old.is_some_and(|old| !old.spec.disabled) && own_status(cx).is_member {
        let (members, up) = other_members(cx);
        if up < majority(members + 1) {
            let message = fix(
                format!("leaves {up} of {} monitors up, so Ceph stops", members + 1),
                "first bring the others back, or add more",
            );
            findings.add(&QUORUM_NEEDED, "spec.disabled", message);
        }
    }
}

pub fn deletion(cx: &RuleContext<'_>, findings: &mut Findings) {
    let cluster = cx.facts.objects.all(&CLUSTERS).get(&Key::new(&cx.meta.namespace, &cx.spec.cluster_name));
    if cluster.is_none_or(|cluster| cluster.meta.is_deleting()) {
        return;
    }
    let (members, up) = other_members(cx);
    if own_status(cx).is_member && up < majority(members) {
        let message = fix(
            "the rest would have no quorum, so the deletion waits",
            "bring up more, or delete the CephCluster too",
        );
        findings.add(&QUORUM_NEEDED, "metadata.name", message);
    }
    warn_if_even(peers(cx).count(), findings);
}

fn warn_if_even(monitors: usize, findings: &mut Findings) {
    check_mon_count(monitors.try_into().unwrap_or_default(), Path::new("spec.clusterName"), findings);
}

/// The cluster's other monitors, but for those on their way out.
fn peers<'a>(cx: &'a RuleContext<'_>) -> impl Iterator<Item = &'a Stored> {
    let all = cx.facts.objects.all(&MONS).indexed(&cluster_key(&cx.meta.namespace, &cx.spec.cluster_name));
    all.map(|other| &**other).filter(|other| other.meta.name != cx.meta.name)
}

fn own_status(cx: &RuleContext<'_>) -> MonStatus {
    let stored = cx.facts.objects.all(&MONS).get(&cx.meta.key());
    stored.and_then(|stored| stored.field("status").ok()).unwrap_or_default()
}

/// How many peers are members, and how many of those are in quorum and mean to stay.
fn other_members(cx: &RuleContext<'_>) -> (usize, usize) {
    peers(cx).fold((0, 0), |(members, up), peer| {
        let status: MonStatus = peer.field("status").unwrap_or_default();
        let is_up =
            MonState::parse(&status.mon_state) == MonState::InQuorum && peer.value("spec.disabled") != true;
        (members + usize::from(status.is_member), up + usize::from(status.is_member && is_up))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{kinds::monitors::MON_POLICY, testing::Fixture};

    fn monitor(id: &str, edit: Value) -> Value {
        let spec = json!({"clusterName": "main", "id": id});
        let mut monitor = json!({"metadata": {"name": id, "namespace": "ceph"}, "spec": spec});
        json_patch::merge(&mut monitor["spec"], &edit);
        monitor
    }

    /// Members `a`, `b` and so on, each in quorum or not.
    fn fixture(up: &[bool]) -> Fixture {
        let members = ["a", "b", "c", "d", "e"].into_iter().zip(up).map(|(id, is_up)| {
            let mut member = monitor(id, json!({}));
            member["status"] =
                json!({"initalMember": true, "monState": if *is_up { "In Quorum" } else { "Idle" }});
            member
        });
        let cluster = json!({"metadata": {"name": "main", "namespace": "ceph"}});
        Fixture::cluster().with(&MONS, members).with(&CLUSTERS, [cluster])
    }

    #[test]
    fn each_fault_is_named() {
        for (edit, expected) in [
            (json!({"id": "0aB_x.1", "port": 6789, "pvSelectorString": "a=b,c in (d)"}), ""),
            (json!({"storage": {"size": "10Gi", "storageClassName": ""}}), ""),
            (json!({"id": null}), "deny monitor-id spec.id"),
            (json!({"id": "-a"}), "deny monitor-id spec.id"),
            (json!({"id": "a b"}), "deny monitor-id spec.id"),
            (json!({"id": "noname-a"}), "deny monitor-id spec.id"),
            (json!({"clusterName": null}), "deny monitor-name spec.clusterName"),
            (json!({"clusterName": "c".repeat(64)}), "deny monitor-name spec.clusterName"),
            (json!({"port": 3300}), "deny monitor-port spec.port"),
            (json!({"pvSelectorString": "a: b"}), "deny monitor-selector spec.pvSelectorString"),
            (json!({"storage": {"size": "10GB"}}), "deny monitor-storage spec.storage.size"),
            (json!({"storage": {"size": "0"}}), "deny monitor-storage spec.storage.size"),
            (
                json!({"storage": {"storageClassName": "A"}}),
                "deny monitor-storage spec.storage.storageClassName",
            ),
            (
                json!({"resources": {"limits": {"cpu": "-1"}}}),
                "deny resources-quantity spec.resources.limits.cpu",
            ),
            (
                json!({"resources": {"claims": [{"name": "a"}]}}),
                "deny resources-claims spec.resources.claims",
            ),
        ] {
            assert_eq!(
                Fixture::offline().create(&MON_POLICY, monitor("a", edit.clone())),
                expected,
                "{edit}"
            );
        }
        let named =
            |length| Fixture::offline().create(&MON_POLICY, monitor(&"a".repeat(length), json!({"id": "a"})));
        assert_eq!([named(248), named(249)], ["", "deny monitor-name metadata.name"]);
    }

    #[test]
    fn what_the_store_holds_cannot_change() {
        let change =
            |edit| Fixture::offline().update(&MON_POLICY, monitor("a", json!({})), monitor("a", edit));
        assert_eq!(change(json!({"id": "b"})), "deny monitor-immutable spec.id");
        assert_eq!(change(json!({"clusterName": "b"})), "deny monitor-immutable spec.clusterName");
        assert_eq!(change(json!({"storage": {"size": "2Gi"}})), "warn monitor-storage-changed spec.storage");
    }

    #[test]
    fn a_newcomer_is_judged_among_its_own_cluster() {
        let create = |up: &[bool], edit| fixture(up).create(&MON_POLICY, monitor("z", edit));
        assert_eq!(create(&[true, true], json!({})), "");
        assert_eq!(create(&[true, true], json!({"id": "a"})), "deny monitor-id-duplicate spec.id");
        assert_eq!(create(&[true], json!({})), "warn mon-count-even spec.clusterName");
        let elsewhere = create(&[true], json!({"id": "a", "clusterName": "other"}));
        assert_eq!(elsewhere, "warn monitor-cluster-missing spec.clusterName");
    }

    #[test]
    fn taking_away_a_needed_monitor_warns() {
        let a = || monitor("a", json!({}));
        let disable =
            |up: &[bool]| fixture(up).update(&MON_POLICY, a(), monitor("a", json!({"disabled": true})));
        assert_eq!(disable(&[true, true, true]), "");
        assert_eq!(disable(&[false, true, true]), "");
        assert_eq!(disable(&[true, true, false]), "warn monitor-quorum-needed spec.disabled");
        assert_eq!(disable(&[true, true]), "warn monitor-quorum-needed spec.disabled");

        let delete = |up: &[bool]| fixture(up).delete(&MON_POLICY, a());
        assert_eq!(delete(&[true, true]), "");
        assert_eq!(delete(&[true, true, true]), "warn mon-count-even spec.clusterName");
        assert_eq!(delete(&[true]), "warn monitor-quorum-needed metadata.name");
        assert_eq!(delete(&[true, true, false, false]), "warn monitor-quorum-needed metadata.name");
        assert_eq!(fixture(&[true]).with(&CLUSTERS, []).delete(&MON_POLICY, a()), "");
    }
}
