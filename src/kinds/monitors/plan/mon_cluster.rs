//! A CephMonCluster: the keys, then the roster, then the monmap, then every monitor.

use std::sync::Arc;

use super::{lanes::Lanes, reasons, with_status};
use crate::{
    kinds::monitors::{
        api::{MonClusterSpec, MonClusterStatus},
        children::{self, job, pod::Template},
        config, keyring, names,
        observed::Observed,
        sources::{CLAIMS, CONFIG_MAPS, SECRETS},
        states::{QuorumProgress, QuorumState, State},
    },
    object::{Stored, Truth},
    policy::Facts,
    reconcile::{Lane, Plan, Reason, Step, Subject},
};

pub fn plan(subject: &Subject<'_>) -> Result<Plan, Reason> {
    let Subject { object, facts, .. } = *subject;
    let spec: MonClusterSpec = object.spec()?;
    if !spec.cluster_name.is_empty() && spec.cluster_name != object.meta.name {
        return Err(Reason::new(
            "Duplicate",
            "a CephCluster creates its own CephMonCluster; delete this one",
        ));
    }
    let mut observed = Observed::observe(object.meta.key(), &facts.objects);
    if observed.spec.is_none() {
        return Ok(Plan::new().then([Step::Wait(reasons::cluster_missing(&observed))]));
    }
    check_fsid(&observed)?;

    let groundwork = match observed.mon_keyring {
        _ if observed.is_enabled() && !observed.has_begun() && missing_keyring(&observed).is_some() => {
            make_keys(&observed, facts)
        }
        Some(secret) => {
            observed.advance_roster();
            let roster = observed.roster();
            let record = || Step::Patch(SECRETS.resource, Arc::clone(secret), roster.as_patch());
            let is_about_to_found = observed.founder.is_some() && observed.claims.is_empty();
            let checks = expect_no_stores(&observed).filter(|_| is_about_to_found);
            checks.chain((roster != observed.recorded).then(record)).collect()
        }
        None => Vec::new(),
    };
    let (state, status) = next_status(object, &observed, facts);
    let template = template(&spec, &observed, facts);
    let lanes = Lanes::new(&observed, &object.meta, template.as_ref());

    // Of the lanes that wait, the first speaks for all. A lost quorum matters more than its causes.
    let mut steps = lanes.all();
    let verdict = std::iter::once(Step::Apply(children::budget(&observed, &object.meta)))
        .chain(obstacle(&observed, state));
    steps.insert(if state == QuorumState::Lost { 0 } else { steps.len() }, verdict.collect());

    // A lagging cache must not hand the right to found back to the founder.
    let needs_fresh_read = !groundwork.is_empty() || observed.founder.is_some() || lanes.releases_any();
    let plan = Plan::new()
        .needs_fresh_read(needs_fresh_read)
        .then(groundwork)
        .then([Step::Apply(children::monmap(&observed, &object.meta, status.mon_start_epoch))])
        .then_each(steps.into_iter().map(|steps| Lane { name: String::new(), steps }));
    Ok(with_status(report(plan, &observed, state), status))
}

fn check_fsid(observed: &Observed<'_>) -> Result<(), Reason> {
    if !names::is_fsid(observed.fsid()) {
        return Err(Reason::invalid_spec("the CephCluster's spec.fsid is not a UUID"));
    }
    let Some(fsid) = observed.other_fsid() else { return Ok(()) };
    let message = format!(
        "this name's keys and stores belong to the fsid {fsid}; create the CephCluster again with that, or under another name"
    );
    Err(Reason::new("FsidMismatch", message))
}

fn missing_keyring(observed: &Observed<'_>) -> Option<&'static keyring::Entity> {
    absent_keyrings(observed).next()
}

fn absent_keyrings(observed: &Observed<'_>) -> impl Iterator<Item = &'static keyring::Entity> + use<> {
    let keyrings = [
        (&keyring::MON, observed.mon_keyring.is_none()),
        (&keyring::ADMIN, observed.admin_keyring.is_none()),
    ];
    keyrings.into_iter().filter_map(|(entity, is_absent)| is_absent.then_some(entity))
}

/// Watches show only what is labelled as ours. A claim that lost its labels, or that another
/// operator made, may hold a cluster all the same.
fn expect_no_stores(observed: &Observed<'_>) -> impl Iterator<Item = Step> {
    let declared = observed
        .monitors
        .values()
        .filter(|monitor| !monitor.is_deleted())
        .filter_map(|monitor| monitor.declared.as_ref());
    declared.map(|declared| Step::ExpectAbsent(CLAIMS.resource, declared.object.meta.key()))
}

fn make_keys(observed: &Observed<'_>, facts: &Facts<'_>) -> Vec<Step> {
    let is_recent = observed.spec.as_ref().and_then(|cluster| cluster.mon_image.has_aes256k()) == Some(true);
    let cipher = if is_recent { keyring::Cipher::Aes256k } else { keyring::Cipher::Aes };
    let secrets = absent_keyrings(observed)
        .map(|entity| Step::ExpectAbsent(SECRETS.resource, entity.secret_key(&observed.cluster)));
    let creations = absent_keyrings(observed)
        .map(|entity| Step::Create(entity.secret(&observed.cluster, cipher, facts.now)));
    expect_no_stores(observed).chain(secrets).chain(creations).collect()
}

/// `None` while there is no `ceph.conf` to start a pod with.
fn template(spec: &MonClusterSpec, observed: &Observed<'_>, facts: &Facts<'_>) -> Option<Template> {
    let config_map = match spec.ceph_conf_config_map_name.as_str() {
        "" => names::config_map(&observed.cluster.name),
        chosen => chosen.to_owned(),
    };
    let files = facts.objects.all(&CONFIG_MAPS).get(&observed.key(&config_map))?.value("data");
    let config_digest = config::digest(files.get(names::config_file(&observed.cluster.name))?.as_str()?);
    Some(Template { image: spec.image.reference(), config_map, config_digest })
}

fn next_status(
    object: &Stored,
    observed: &Observed<'_>,
    facts: &Facts<'_>,
) -> (QuorumState, MonClusterStatus) {
    let stored: MonClusterStatus = object.field("status").unwrap_or_default();
    let was = QuorumState::parse(&stored.mon_cluster_state);
    // Users start to rely on the cluster at `In Quorum`, so by then nobody may be able to found it again.
    let monmap = facts.objects.all(&CONFIG_MAPS).get(&observed.key(names::monmap(&observed.cluster.name)));
    let may_found = monmap.is_some_and(|monmap| monmap.value("data.founder") != "");
    let progress =
        if may_found { observed.progress().min(QuorumProgress::Running) } else { observed.progress() };
    let has_pods = observed.monitors.values().any(|monitor| monitor.pod.is_some());

    let state = was.next(observed.is_enabled(), progress, has_pods);
    let starts = was == QuorumState::Idle && state == QuorumState::Launching;
    let status = MonClusterStatus {
        mon_cluster_state: state.name().into(),
        mon_start_epoch: stored.mon_start_epoch.saturating_add(starts.into()),
        quorum: observed.tally().to_string(),
    };
    (state, status)
}

/// What keeps the cluster as a whole from being ready.
fn obstacle(observed: &Observed<'_>, state: QuorumState) -> Option<Step> {
    if let Some(entity) = missing_keyring(observed)
        && observed.has_begun()
    {
        let secret = entity.secret_key(&observed.cluster).name;
        let message = format!(
            "the Secret {secret} is gone, and a new key would not fit the stores; restore it with its labels"
        );
        return Some(Step::Halt(Reason::new("KeyringMissing", message)));
    }
    let note = match state {
        QuorumState::InQuorum => return None,
        QuorumState::Idle if !observed.is_enabled() => return None,
        _ if !observed.is_enabled() => Reason::new("Stopping", "waiting for the monitors to stop"),
        _ if observed.monitors.values().all(|monitor| !monitor.is_enabled()) => Reason::new(
            "NoMonitors",
            format!("waiting for an enabled CephMon with clusterName {}", observed.cluster.name),
        ),
        QuorumState::Lost => reasons::quorum("LostQuorum", observed),
        _ => reasons::quorum("EstablishingQuorum", observed),
    };
    Some(Step::Wait(note))
}

fn report(mut plan: Plan, observed: &Observed<'_>, state: QuorumState) -> Plan {
    let (has_quorum, note) = match state {
        _ if !observed.is_enabled() => (Truth::False, reasons::cluster_disabled()),
        QuorumState::InQuorum => (Truth::True, reasons::quorum("InQuorum", observed)),
        QuorumState::Lost => (Truth::False, reasons::quorum("LostQuorum", observed)),
        _ => (Truth::False, reasons::quorum("EstablishingQuorum", observed)),
    };
    if observed.is_enabled() && state == QuorumState::Lost {
        plan = plan.warn(Reason::new(
            "LostQuorum",
            "Ceph has stopped, and resumes once a majority of its monitors is back",
        ));
    }
    for monitor in
        observed.monitors.values().filter(|monitor| monitor.jobs.iter().any(|(_, job)| job::has_failed(job)))
    {
        plan = plan.warn(Reason::new(
            "RemovalFailed",
            format!("Ceph did not remove mon.{}; trying again", monitor.id),
        ));
    }
    plan.with_condition("Quorum", has_quorum, note.clone()).ready_with(note)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        kinds::monitors::{
            MON_CLUSTER_RECONCILER,
            api::{CLUSTERS, MON_CLUSTER, MONS},
            roster::Roster,
            sources::{PODS, SERVICES},
        },
        reconcile::Owner,
        testing::{Fixture, outline, stored},
    };

    fn object(name: &str, spec: Value) -> Value {
        let metadata = json!({"name": name, "namespace": "ceph", "uid": name, "finalizers": [names::FINALIZER], "annotations": {"stowgate.dev/anchored": name}});
        json!({"metadata": metadata, "spec": spec})
    }

    fn ours(name: &str, spec: Value) -> Value {
        let mut child = object(name, spec);
        let owner = Owner::of(&MON_CLUSTER, &stored(object("main", json!({}))).meta);
        child["metadata"]["labels"] = owner.labels().into_iter().chain([(names::ID_LABEL, name)]).collect();
        child
    }

    /// Three monitors with addresses, of which the first is disabled.
    fn fixture() -> Fixture {
        let ids = ["a", "b", "c"];
        let monitor = |id| object(id, json!({"clusterName": "main", "id": id, "disabled": id == "a"}));
        Fixture::cluster()
            .with(&CLUSTERS, [object("main", json!({"fsid": "3f2b8c1e-5a47-4d09-9c66-0e1d2a7b4f58"}))])
            .with(&MONS, ids.map(monitor))
            .with(&SERVICES, ids.map(|id| ours(id, json!({"clusterIP": "10.0.0.1"}))))
    }

    fn plan_in(fixture: Fixture) -> Plan {
        fixture.plan(&MON_CLUSTER_RECONCILER, object("main", json!({})))
    }

    #[test]
    fn the_lowest_enabled_id_founds_alone_once_no_store_is_hidden() {
        let keyrings =
            ["ceph-main-mon-keyring", "ceph-main-client.admin-keyring"].map(|name| ours(name, json!({})));
        let plan = plan_in(fixture().with(&SECRETS, keyrings));
        assert_eq!(
            outline(&plan)[..3],
            ["a", "b", "c"].map(|id| format!("expect no PersistentVolumeClaim ceph/{id}"))
        );
        let Step::Patch(_, _, patch) = &plan.stages[0][0].steps[3] else { panic!("{:?}", outline(&plan)) };
        let roster = Roster::on(&stored(patch.clone()).meta);
        assert_eq!(
            (roster.founder, Vec::from_iter(roster.members.into_keys())),
            (Some("b".into()), vec!["b".to_owned()])
        );
        assert!(plan.needs_fresh_read);
    }

    #[test]
    fn a_store_without_its_keys_gets_no_new_ones() {
        let count =
            |plan: &Plan, start: &str| outline(plan).iter().filter(|step| step.starts_with(start)).count();
        assert_eq!(count(&plan_in(fixture()), "create Secret"), 2);
        let plan = plan_in(fixture().with(&CLAIMS, [ours("c", json!({}))]));
        assert_eq!([count(&plan, "create"), count(&plan, "halt KeyringMissing")], [0, 1]);
    }

    #[test]
    fn a_pod_that_its_ceph_mon_owns_moves_to_its_claim_and_is_renewed() {
        let mut claim = ours("b", json!({}));
        claim["metadata"]["uid"] = json!("claim");
        claim["metadata"]["annotations"] = json!({names::ADDRESS_ANNOTATION: "10.0.0.1"});
        let config =
            json!({"metadata": {"name": "ceph-main-conf", "namespace": "ceph"}, "data": {"main.conf": ""}});
        let fixture = || fixture().with(&CLAIMS, [claim.clone()]).with(&CONFIG_MAPS, [config.clone()]);
        let pod_steps = |plan: Plan| {
            let steps = plan.stages.into_iter().flatten().flat_map(|lane| lane.steps);
            steps.filter(|step| matches!(step, Step::Create(child) if child.source == &PODS))
        };
        let Some(Step::Create(wanted)) = pod_steps(plan_in(fixture())).next() else { panic!("no pod") };
        let owner = Owner::of(&MON_CLUSTER, &stored(object("main", json!({}))).meta);
        let mut pod =
            json!(wanted.controlled_by(MONS.resource, &stored(object("b", json!({}))).meta).manifest(&owner));
        pod["status"] = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});

        let mut steps = outline(&plan_in(fixture().with(&PODS, [pod])));
        steps.retain(|step| step.contains(" Pod "));
        assert_eq!(steps, ["patch Pod ceph/ceph-b", "delete Pod ceph/ceph-b"]);
    }
}
