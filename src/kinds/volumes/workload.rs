//! A workload against the Ceph volumes that its pods mount.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ByPath, claim, driver_pods, operator, plugin, policy, secrets::ODF};
use crate::{
    ceph::{
        CLAIMS, CLASSES, DEPLOYMENT, NODES, VOLUMES,
        backing::Backing,
        names::Provisioner,
        workloads::{self, *},
    },
    object::{Document, FieldPath, Key, Resource, Stored, decode_leniently},
    policy::{DynPolicy, general::FIELD_TYPE, prelude::*},
};

pub static POLICIES: [Policy<ByPath>; 6] =
    [of(&DEPLOYMENT), of(&STATEFUL_SET), of(&DAEMON_SET), of(&CRON_JOB), of(&JOB), of(&POD)];

const fn of(resource: &'static Resource) -> Policy<ByPath> {
    Policy {
        rules: const {
            &[RULES, claim::RULES, super::copy::RULES, driver_pods::RULES, operator::RULES, plugin::RULES]
        },
        checks: &[check, driver_pods::of_workload, operator::check],
        ..policy(resource, concerns)
    }
}

fn concerns(workload: &Document<'_>, facts: &Facts<'_>) -> bool {
    // What a controller has made is judged in that controller.
    let is_made = workload.meta.owner_references.iter().any(|it| it.controller == Some(true));
    let makes_claims =
        || templates_of(workload).iter().any(|(.., it)| claim::POLICY.concerns(&it.document(), facts));
    let is_storages = || workload.meta.name == operator::NAME || driver_pods::runs_driver(workload);
    !is_made && (!volumes_of(workload, facts).is_empty() || makes_claims() || is_storages())
}

rules! {
    /// Pods that may run on different Nodes mount one `ReadWriteOnce` claim.
    ///
    /// Only one Node can attach it, so the other pods wait with a Multi-Attach error. This holds for a workload with
    /// several pods, for two workloads, and for a Deployment that starts its new pod before it stops the old one.
    /// Use the strategy `Recreate`, a claim for each pod, or `ReadWriteMany` on CephFS. A workload with an
    /// affinity or a selector for Nodes is not reported. Only `check` and `audit` report this.
    SHARED = Warn "workload-shares-claim" on Cluster, reads [&CLAIMS, &VOLUMES, &CLASSES, &NODES, &DEPLOYMENTS, &STATEFUL_SETS, &workloads::DAEMON_SETS, &CRON_JOBS];

    /// A container mounts a raw block volume as a filesystem, or the other way round.
    ///
    /// The pod never starts. A claim with `volumeMode: Block` belongs under `volumeDevices`, and any other under
    /// `volumeMounts`. Only `check` and `audit` report this.
    MODE = Warn "workload-volume-mode" on Cluster, reads [&CLAIMS, &VOLUMES, &CLASSES];

    /// A container that does not run as root cannot write to its new Ceph volume.
    ///
    /// The volume's root belongs to root. Set the pod's `securityContext.fsGroup`, which the Driver's
    /// `fsGroupPolicy` must not turn off, as the chart ceph-csi-drivers before 1.0.2 does for CephFS. A pod with a container that may
    /// run as root, a volume that is a copy, static or shared, and a workload that is ready are not reported. Only
    /// `check` and `audit` report this.
    CANNOT_WRITE = Warn "workload-cannot-write" on Cluster, reads [&CLAIMS, &VOLUMES, &CLASSES];

    /// A pod lists one claim as two volumes.
    ///
    /// Up to Kubernetes 1.34, the kubelet mounts one of them and waits for the other for ever. List the claim
    /// once, and mount that volume twice with `subPath`. Only `check` and `audit` report this.
    REPEATED = Warn "workload-claim-repeated" on Cluster, reads [&CLAIMS, &VOLUMES, &CLASSES];
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Pod {
    containers: Vec<Container>,
    init_containers: Vec<Container>,
    security_context: Security,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    volume_mounts: Vec<Mount>,
    volume_devices: Vec<Mount>,
    security_context: Security,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Mount {
    name: String,
    read_only: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Security {
    run_as_user: Option<i64>,
    run_as_non_root: Option<bool>,
    fs_group: Option<i64>,
}

struct Volume<'a> {
    /// As the containers name it.
    name: String,
    field: FieldPath,
    /// `None` where each pod gets its own.
    claim: Option<String>,
    is_read_only: bool,
    backing: Backing<'a>,
}

fn entries(workload: &Document<'_>, list: &str) -> Vec<Value> {
    let Value::Array(mut entries) = workload.value(list) else { return Vec::new() };
    entries.truncate(100);
    entries
}

/// The claims that are made for each pod, with their names as volumes and their fields.
fn templates_of(workload: &Document<'_>) -> Vec<(String, FieldPath, Stored)> {
    let volumes = format!("{}.volumes", pod_path(workload));
    let places = [
        ("spec.volumeClaimTemplates", "/metadata/name", ""),
        (&*volumes, "/name", "ephemeral.volumeClaimTemplate"),
    ];
    let mut templates = Vec::new();
    for (list, name, below) in places {
        for (path, entry) in Path::new(list).entries(entries(workload, list)) {
            let template = below.split_terminator('.').try_fold(&entry, |value, field| value.get(field));
            let annotations = template.and_then(|it| it.pointer("/metadata/annotations"));
            let claim = template.and_then(|it| {
                Stored::of(&json!({"metadata": {"annotations": annotations}, "spec": it.get("spec")}))
            });
            let field = if below.is_empty() { path.into() } else { path.field(below).into() };
            templates.extend(
                entry
                    .pointer(name)
                    .and_then(Value::as_str)
                    .zip(claim)
                    .map(|(name, claim)| (name.to_owned(), field, claim)),
            );
        }
    }
    templates
}

fn volumes_of<'a>(workload: &Document<'_>, facts: &'a Facts<'_>) -> Vec<Volume<'a>> {
    let list = format!("{}.volumes", pod_path(workload));
    let path = Path::new(&list);
    let named = path.entries(entries(workload, &list)).filter_map(|(path, entry)| {
        let claim = entry.pointer("/persistentVolumeClaim/claimName")?.as_str()?;
        Some(Volume {
            name: entry.get("name")?.as_str()?.to_owned(),
            field: path.into(),
            claim: Some(claim.to_owned()),
            is_read_only: entry.pointer("/persistentVolumeClaim/readOnly").is_some_and(|it| it == true),
            backing: Backing::named(&workload.meta.namespace, claim, facts)?,
        })
    });
    let own = templates_of(workload).into_iter().filter_map(|(name, field, claim)| {
        Some(Volume {
            name,
            field,
            claim: None,
            is_read_only: false,
            backing: Backing::of(&claim.document(), facts)?,
        })
    });
    named.chain(own).filter(|volume| volume.backing.provisioner().is_some()).collect()
}

fn check(cx: &RuleContext<'_, ByPath>, findings: &mut Findings) {
    // A StatefulSet keeps the claims that it has, whatever has become of their class.
    for (_, field, claim) in templates_of(cx.object).into_iter().filter(|_| !is_ready(cx.object)) {
        let rebase = move |finding: &mut Finding| {
            finding.field.rebase(0, &field);
            finding.severity = Severity::Warn;
        };
        findings.rewriting(rebase, |findings| claim::check_template(&claim.document(), cx.facts, findings));
    }
    let (volumes, root) = (volumes_of(cx.object, cx.facts), pod_path(cx.object));
    let Some(pod) = cx.object.raw_at(&Vec::from_iter(root.split('.'))).filter(|_| !volumes.is_empty()) else {
        return;
    };
    let pod = decode_leniently::<Pod>(root, pod);
    if let Some(misfit) = pod.misfits.into_iter().next() {
        return findings.warn(&FIELD_TYPE, misfit.field, misfit.cause);
    }
    let pod = pod.value.unwrap_or_default();
    for (at, volume) in volumes.iter().enumerate() {
        if volume.claim.is_some() && volumes.iter().take(at).any(|earlier| earlier.claim == volume.claim) {
            let message = fix(
                "lists a claim a second time, so up to Kubernetes 1.34 the pod never starts",
                "mount the first volume twice",
            );
            findings.add(&REPEATED, volume.field.clone(), message);
        } else {
            sharing(volume, cx, findings);
        }
        mode(volume, &pod, findings);
        if !is_ready(cx.object)
            && plugin::is_out_of_reach(&volume.backing.driver, cx.object, root, &cx.facts.objects)
        {
            let message = fix(
                "its driver runs on none of the Nodes that these pods may use",
                "widen the node plugin's affinity, or let it tolerate their taints",
            );
            findings.add(&plugin::UNFIT, volume.field.clone(), message);
        }
    }
    if let Some(volume) = volumes.iter().find(|volume| cannot_write(volume, &pod, cx)) {
        let (cause, help) = match plugin::ignores_groups(&volume.backing.driver, &cx.facts.objects) {
            true => (
                "has no effect under the Driver's fsGroupPolicy",
                "set that to File, and this to the user's group",
            ),
            false => ("is unset", "set it to the user's group"),
        };
        let message =
            fix(format!("{cause}, so a user other than root cannot write to {}", quote(&volume.name)), help);
        findings.add(&CANNOT_WRITE, Path::new(root).field("securityContext.fsGroup"), message);
    }
}

fn is_ready(workload: &Document<'_>) -> bool {
    ["readyReplicas", "numberReady", "succeeded", "lastSuccessfulTime"]
        .iter()
        .any(|field| workload.raw_at(&["status", field]).is_some_and(|it| it.get() != "0"))
        || matches!(&*workload.text("status.phase"), "Running" | "Succeeded")
}

/// The other workloads that mount the claim. Without a namespace, a claim of the same name may be another.
fn sharers<'a>(volume: &Volume<'_>, cx: &RuleContext<'a, ByPath>) -> Vec<(&'static str, &'a Stored)> {
    let Some(claim) = volume.claim.as_ref().filter(|_| !cx.meta.namespace.is_empty()) else {
        return Vec::new();
    };
    let (key, objects) = (Key::new(&cx.meta.namespace, claim).to_string(), &cx.facts.objects);
    let all = LASTING
        .iter()
        .flat_map(|source| objects.all(source).indexed(&key).map(|it| (source.resource.kind, &**it)));
    all.filter(|(kind, it)| *kind != cx.resource.kind || it.meta.name != cx.meta.name).collect()
}

fn sharing(volume: &Volume<'_>, cx: &RuleContext<'_, ByPath>, findings: &mut Findings) {
    let (Some(claim), workload) = (&volume.claim, cx.object) else { return };
    let replicas = workload.value("spec.replicas").as_u64().unwrap_or(1);
    let is_exclusive = volume.backing.access_modes == ["ReadWriteOnce"]
        && volume.backing.provisioner() != Some(Provisioner::Nfs);
    let has_one_node = cx.facts.objects.known(&NODES).is_some_and(|nodes| nodes.len() < 2);
    if !is_exclusive
        || has_one_node
        || replicas == 0
        || is_placed(workload)
        || workload.value("spec.suspend") == true
    {
        return;
    }
    let waits_for_new_pod = workload.text("spec.strategy.type") != "Recreate"
        && [json!(null), json!(0), json!("0%"), json!("25%")]
            .contains(&workload.value("spec.strategy.rollingUpdate.maxUnavailable"))
        && workload.value("spec.strategy.rollingUpdate.maxSurge") != 0;
    // A Job or a Pod beside a workload is usually run by hand, while that is stopped.
    let lasts = LASTING.iter().any(|source| source.resource == cx.resource);
    let other = sharers(volume, cx)
        .into_iter()
        .find(|(_, it)| lasts && !it.index_keys.iter().any(|key| key == PLACED));
    let (field, problem, help) = match other {
        _ if replicas > 1 || cx.resource == &DAEMON_SET => (
            volume.field.clone(),
            "the pods on other Nodes wait".to_owned(),
            "give each pod a claim, or use ReadWriteMany on CephFS",
        ),
        Some((kind, other)) => (
            volume.field.clone(),
            format!("this or the {kind} {} waits", quote(&other.meta.name)),
            "keep them together with podAffinity",
        ),
        None if cx.resource == &DEPLOYMENT && waits_for_new_pod => (
            "spec.strategy".into(),
            "a rollout to another Node never ends".to_owned(),
            "use the type Recreate",
        ),
        None => return,
    };
    findings.add(
        &SHARED,
        field,
        fix(format!("only one Node can mount {}, so {problem}", quote(claim)), help),
    );
}

fn mode(volume: &Volume<'_>, pod: &Pod, findings: &mut Findings) {
    let is_block = volume.backing.is_block;
    let mut unfit = pod
        .containers
        .iter()
        .chain(&pod.init_containers)
        .flat_map(|it| if is_block { &it.volume_mounts } else { &it.volume_devices });
    if unfit.any(|mount| mount.name == volume.name) {
        let message = match is_block {
            true => {
                fix("is a raw block volume, which a container cannot mount", "list it under volumeDevices")
            }
            false => fix(
                "holds a filesystem, which a container cannot have as a device",
                "list it under volumeMounts",
            ),
        };
        findings.add(&MODE, volume.field.clone(), message);
    }
}

fn cannot_write(volume: &Volume<'_>, pod: &Pod, cx: &RuleContext<'_, ByPath>) -> bool {
    let (backing, of_pod) = (&volume.backing, &pod.security_context);
    let is_user = |own: &Security| match own.run_as_user.or(of_pod.run_as_user) {
        Some(user) => user != 0,
        None => own.run_as_non_root.or(of_pod.run_as_non_root) == Some(true),
    };
    let writes =
        |it: &&Container| it.volume_mounts.iter().any(|mount| mount.name == volume.name && !mount.read_only);
    let writers = Vec::from_iter(pod.containers.iter().chain(&pod.init_containers).filter(writes));
    // OpenShift gives every pod a group.
    let is_roots =
        !(backing.is_block || backing.is_copy || backing.is_static() || backing.driver.starts_with(ODF));
    (of_pod.fs_group.is_none() || plugin::ignores_groups(&backing.driver, &cx.facts.objects))
        && is_roots
        && !(volume.is_read_only || writers.is_empty() || is_ready(cx.object))
        && writers.iter().all(|it| is_user(&it.security_context))
        && sharers(volume, cx).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, volumes::*};

    const APP: Sample = Sample {
        policy: &POLICIES[0],
        sound: "metadata: {namespace: shop, name: app}, spec: {strategy: {type: Recreate}, template: {spec: {\
            containers: [{volumeMounts: [{name: data}]}], volumes: [{name: data, persistentVolumeClaim: {claimName: a}}]}}}",
    };
    const SHARES: &str = "warn workload-shares-claim spec.template.spec.volumes[0]";

    fn on(changes: &str) -> Fixture {
        let claim = Sample {
            sound: "metadata: {namespace: shop, name: a}, spec: {storageClassName: block, accessModes: [ReadWriteOnce]}",
            ..APP
        };
        with_classes().with(&CLAIMS, [claim.with(changes)])
    }

    fn pod(fields: &str) -> String {
        format!("spec: {{template: {{spec: {{{fields}}}}}}}")
    }

    #[test]
    fn one_node_at_a_time_mounts_a_claim() {
        let rows = [
            ("spec: {replicas: 2}", SHARES),
            ("spec: {strategy: null}", "warn workload-shares-claim spec.strategy"),
            ("spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}}", ""),
            ("spec: {replicas: 2, template: {spec: {nodeSelector: {kubernetes.io/hostname: a}}}}", ""),
            ("spec: {replicas: 0, strategy: null}", ""),
        ];
        APP.creates(&on(""), &rows);
        let one_node = on("").with(&NODES, [yaml("metadata: {name: a}")]);
        for fixture in [
            on("spec: {storageClassName: files, accessModes: [ReadWriteMany]}"),
            on("spec: {storageClassName: nfs}"),
            one_node,
        ] {
            APP.creates(&fixture, &rows.map(|(changes, _)| (changes, "")));
        }
        for (other, expected) in
            [("", ""), ("metadata: {name: b}", SHARES), ("metadata: {name: b}, spec: {replicas: 0}", "")]
        {
            APP.creates(&on("").with(&DEPLOYMENTS, [APP.with(other)]), &[("", expected)]);
        }
    }

    #[test]
    fn a_container_can_use_what_it_mounts() {
        let user = "securityContext: {runAsUser: 1000}";
        APP.creates(&on(""), &[
            (&pod(user), "warn workload-cannot-write spec.template.spec.securityContext.fsGroup"),
            (&pod("securityContext: {runAsUser: 1000, fsGroup: 1000}"), ""),
            (&pod(&format!("{user}, initContainers: [{{securityContext: {{runAsUser: 0}}, volumeMounts: [{{name: data}}]}}]")), ""),
            (&format!("{}, status: {{readyReplicas: 1}}", pod(user)), ""),
            (&pod("containers: [{volumeDevices: [{name: data}]}]"), "warn workload-volume-mode spec.template.spec.volumes[0]"),
        ]);
        APP.creates(&on("spec: {dataSourceRef: {kind: ReplicationDestination}}"), &[(&pod(user), "")]);
    }

    #[test]
    fn a_template_is_judged_as_the_claim_that_it_becomes() {
        let template = |mode| {
            format!(
                "spec: {{volumeClaimTemplates: [{{metadata: {{name: b}}, spec: {{storageClassName: block, accessModes: [{mode}]}}}}]}}"
            )
        };
        Sample { policy: &POLICIES[1], ..APP }.creates(
            &on("").with(&VOLUMES, []),
            &[
                (&template("ReadWriteOnce"), ""),
                (&template("ReadWriteMany"), "warn claim-mode spec.volumeClaimTemplates[0].spec.accessModes"),
            ],
        );
    }
}
