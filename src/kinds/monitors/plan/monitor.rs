//! A CephMon: its anchor and its status. The CephMonCluster's plan runs it, and holds and releases its finalizer.

use std::sync::Arc;

use serde_json::json;

use super::{notes, with_status};
use crate::{
    kinds::monitors::{
        api::{MON, MON_CLUSTERS, MonSpec, MonStatus},
        children::{ANCHOR, PODS},
        names::{self, CLUSTER_LABEL, FINALIZER},
        roster::Standing,
        site::{Monitor, PodPhase, Site, is_orphaning, owner_of},
        states::{MonState, State},
    },
    object::Key,
    reconcile::{Note, Plan, Step, Subject},
    syntax::names::is_label_value,
    text::quote,
};

pub fn plan(subject: &Subject<'_>) -> Result<Plan, Note> {
    let object = subject.object;
    let spec: MonSpec = object.spec()?;
    if !names::is_id(&spec.id) || !is_label_value(&spec.cluster_name) {
        return Err(Note::invalid_spec(
            "spec.id or spec.clusterName is malformed; `stowgate audit` says how",
        ));
    }
    if object.meta.label(CLUSTER_LABEL) != Some(&spec.cluster_name) {
        let patch = json!({"metadata": {"labels": {CLUSTER_LABEL: spec.cluster_name}}});
        let note = Note::new("Labelling", "setting the cluster's label");
        return Ok(Plan::new().then([Step::Patch(&MON, Arc::new(object.clone()), patch), Step::Wait(note)]));
    }
    let site = site_of(subject, &spec);
    match site.monitors.get(&spec.id).and_then(|monitor| Some((monitor, monitor.declared.as_ref()?.object))) {
        Some((monitor, holder)) if holder.meta.is_same_object(&object.meta) => {
            let plan = Plan::new().decisive_if(ANCHOR.is_detached(&object.meta, &subject.facts.objects));
            Ok(report(plan.then(ANCHOR.steps(&object.meta)), subject, &site, monitor))
        }
        Some((_, holder)) => {
            let message =
                format!("the CephMon {} has the id {}; delete this one", holder.meta.name, quote(&spec.id));
            Err(Note::new("Duplicate", message))
        }
        None => Ok(Plan::hands_off()),
    }
}

/// When the whole cluster goes there is no quorum to leave, and every store is kept.
pub fn teardown(subject: &Subject<'_>) -> Plan {
    let (monitor, objects) = (&subject.object.meta, &subject.facts.objects);
    let spec: MonSpec = subject.object.spec().unwrap_or_default();
    let site = site_of(subject, &spec);
    match site.monitors.get(&spec.id) {
        _ if is_orphaning(monitor, objects) => Plan::new().then([Step::RemoveFinalizer(FINALIZER)]),
        _ if site.spec.is_none() => {
            let owner = owner_of(&site.cluster);
            let pod = objects.all(&PODS).get(&site.key(names::pod(&monitor.name)));
            let pod = pod.filter(|pod| owner.owns(pod) && !pod.meta.is_deleting());
            let stop = pod.map(|pod| Step::Delete(PODS.resource, Arc::clone(pod)));
            Plan { owner: Some(owner), ..Plan::new().then(stop).then([Step::RemoveFinalizer(FINALIZER)]) }
        }
        Some(monitor) if monitor.is_deleted() && subject.object.meta.has_finalizer(FINALIZER) => {
            report(Plan::new(), subject, &site, monitor)
        }
        _ => Plan::hands_off(),
    }
}

fn site_of<'a>(subject: &Subject<'a>, spec: &MonSpec) -> Site<'a> {
    Site::observe(Key::new(&subject.object.meta.namespace, &spec.cluster_name), &subject.facts.objects)
}

fn report(plan: Plan, subject: &Subject<'_>, site: &Site<'_>, monitor: &Monitor<'_>) -> Plan {
    let stored: MonStatus = subject.object.field("status").unwrap_or_default();
    let mon_cluster = subject.facts.objects.all(&MON_CLUSTERS).get(&site.cluster);
    let epoch = mon_cluster.and_then(|object| object.value("status.monStartEpoch").as_i64());
    let is_running = matches!(monitor.phase, PodPhase::Running | PodPhase::Ready);
    // Without its CephCluster, a pod that runs is left to.
    let should_run = site.should_run(monitor) || (site.spec.is_none() && is_running);
    let status = MonStatus {
        mon_state: MonState::parse(&stored.mon_state).next(should_run, monitor.phase).name().into(),
        start_epoch: epoch.filter(|_| is_running).unwrap_or(stored.start_epoch),
        pod_ip: monitor
            .pod
            .and_then(|pod| Some(pod.value("status.podIP").as_str()?.to_owned()))
            .unwrap_or_default(),
        service_ip: monitor.seat.map(|seat| seat.address.to_string()).unwrap_or_default(),
        is_member: stored.is_member || monitor.standing() == Some(Standing::Member),
    };

    let stalled =
        mon_cluster.and_then(|object| object.condition("Stalled")).filter(|stalled| stalled.is_true());
    let step = match (notes::obstacle(site, monitor), stalled) {
        _ if site.spec.is_none() => Some(Step::Wait(notes::cluster_missing(site))),
        (Some(_), Some(stalled)) => Some(Step::Halt(Note::new("ClusterStalled", stalled.message))),
        (obstacle, _) => obstacle.map(Step::Wait),
    };
    let settled = match monitor.is_ready() {
        true => Note::new("InQuorum", "the monitor is in quorum"),
        false => Note::new("Disabled", "the monitor is stopped, and keeps its store"),
    };
    with_status(plan.then(step).settles_as(settled), status)
}
