//! A CephCluster: `ceph.conf`, the headless Service and the CephMonCluster.

use serde_json::{Value, json};

use super::with_status;
use crate::{
    kinds::monitors::{
        api::{CLUSTER, ClusterSpec, ClusterStatus, MON_CLUSTERS, MonClusterSpec, MonClusterStatus},
        children, config,
        names::{self, CLUSTER_LABEL, DAEMON_TYPE_LABEL, FOUNDED_ANNOTATION},
        sources::{CLAIMS, CONFIG_MAPS, SERVICES},
        states::{ClusterState, QuorumState, State},
    },
    object::{Key, Stored},
    reconcile::{Child, Lane, Plan, Reason, Step, Subject},
};

pub fn plan(subject: &Subject<'_>) -> Result<Plan, Reason> {
    let Subject { object: cluster, owner, facts, .. } = *subject;
    let (spec, name): (ClusterSpec, _) = (cluster.spec()?, &cluster.meta.name);
    if !names::is_fsid(&spec.fsid) {
        return Err(Reason::invalid_spec("spec.fsid is not a UUID; set it to the output of uuidgen"));
    }
    let key = |name: &str| Key::new(&cluster.meta.namespace, name);
    let child = |source, name: &str, mut body: Value| {
        json_patch::merge(&mut body, &json!({"metadata": {"labels": {CLUSTER_LABEL: cluster.meta.name}}}));
        Child::new(source, key(name), body).controlled_by(&CLUSTER, &cluster.meta)
    };

    let service_name = match spec.mon_service_name.as_str() {
        "" => names::headless_service(name),
        chosen => chosen.to_owned(),
    };
    let service = json!({"spec": {"clusterIP": "None", "selector": children::all_pods(name), "ports": children::ports()}});
    let renamed = facts.objects.all(&SERVICES).in_namespace(&cluster.meta.namespace);
    let renamed = renamed.filter(|service| owner.owns(service) && service.meta.name != service_name);
    let service_steps = std::iter::once(Step::Apply(child(&SERVICES, &service_name, service)))
        .chain(Step::prune(renamed.map(|service| (SERVICES.resource, service))));

    // A monitor answers only at the address in Ceph's map, and the headless Service gives its pod's.
    let monmap = facts.objects.all(&CONFIG_MAPS).get(&key(&names::monmap(name)));
    let mon_host = monmap.map(|monmap| monmap.value("data.monHost")).unwrap_or_default();
    let file =
        config::render(&spec.fsid, mon_host.as_str().unwrap_or_default(), &spec.config).ok_or_else(|| {
            Reason::invalid_spec("spec.config cannot be written as ceph.conf; `stowgate audit` says why")
        })?;
    let config =
        child(&CONFIG_MAPS, &names::config_map(name), json!({"data": {names::config_file(name): file}}));

    let mon_cluster = json!({
        "metadata": {"labels": {DAEMON_TYPE_LABEL: "mon"}},
        "spec": {"clusterName": name, "cephConfConfigMapName": config.key.name, "image": spec.mon_image.or_default()},
    });
    let observed = facts.objects.all(&MON_CLUSTERS).get(&key(name));
    let mon_cluster =
        match observed.filter(|found| !owner.owns(found)).and_then(|found| refusal(found, &spec, subject)) {
            Some(note) => Step::Halt(note),
            None => {
                // Only the very object that was judged here is adopted.
                let judged = observed.map(|found| (found.meta.uid.clone(), found.meta.generation));
                let was_judged =
                    move |found: &Stored| judged == Some((found.meta.uid.clone(), found.meta.generation));
                Step::Apply(child(&MON_CLUSTERS, name, mon_cluster).adopting(was_judged).until(is_ready))
            }
        };

    let monitors: MonClusterStatus =
        observed.and_then(|object| object.field("status").ok()).unwrap_or_default();
    let stored: ClusterStatus = cluster.field("status").unwrap_or_default();
    let state = ClusterState::parse(&stored.state)
        .next(!spec.disabled, QuorumState::parse(&monitors.mon_cluster_state));
    let (last, settled) = match state {
        ClusterState::Running => (None, Reason::new("Running", "every enabled monitor is in quorum")),
        ClusterState::Idle => (None, Reason::new("Disabled", "the cluster is disabled, and no monitor runs")),
        ClusterState::StartMons => pending(Reason::new("Starting", "waiting for a quorum")),
        ClusterState::StopMons => pending(Reason::new("Stopping", "waiting for the monitors to stop")),
    };

    let lanes = [service_steps.collect(), vec![Step::Apply(config), mon_cluster]];
    let has_quorum = QuorumState::parse(&monitors.mon_cluster_state) == QuorumState::InQuorum;
    let founded = has_quorum.then(|| Step::Annotate(FOUNDED_ANNOTATION, Some(spec.fsid.clone())));
    let plan = Plan::new()
        .then(founded)
        .then_each(lanes.map(|steps| Lane { name: String::new(), steps }))
        .then(last);
    let status =
        ClusterStatus { state: state.name().into(), mon_cluster_name: name.clone(), quorum: monitors.quorum };
    Ok(with_status(plan.ready_with(settled), status))
}

/// Why a CephMonCluster that someone else wrote cannot be adopted.
fn refusal(found: &Stored, spec: &ClusterSpec, subject: &Subject<'_>) -> Option<Reason> {
    let cluster = &subject.object.meta;
    let mut claims = subject.facts.objects.all(&CLAIMS).in_namespace(&cluster.namespace);
    let has_stores = claims.any(|claim| claim.meta.label(CLUSTER_LABEL) == Some(&cluster.name));
    let image = found.spec::<MonClusterSpec>().unwrap_or_default().image.reference();
    let problem = if !found.meta.owner_references.is_empty() {
        "has another owner; delete it with --cascade=orphan".to_owned()
    } else if has_stores && image != spec.mon_image.reference() {
        format!(
            "was written by hand, and its monitors run {image}; set spec.monImage to that to have it adopted"
        )
    } else {
        return None;
    };
    Some(Reason::new("NameTaken", format!("the CephMonCluster {} {problem}", cluster.name)))
}

fn pending(note: Reason) -> (Option<Step>, Reason) {
    (Some(Step::Wait(note.clone())), note)
}

fn is_ready(mon_cluster: &Stored) -> Result<(), Reason> {
    let ready = mon_cluster.condition("Ready");
    match ready.filter(|ready| ready.observed_generation == Some(mon_cluster.meta.generation)) {
        Some(ready) if ready.is_true() => Ok(()),
        Some(ready) => Err(Reason::new("MonitorsNotReady", ready.message)),
        None => Err(Reason::new("MonitorsNotReady", "waiting for the CephMonCluster to report")),
    }
}
