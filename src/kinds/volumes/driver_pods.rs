//! What the drivers' own pods wait for.

use super::{
    ByPath, ConfigMap, given, go_bool, mentions_ceph,
    sources::{ACCOUNTS, CONFIG_MAPS, OPERATOR_CONFIGS, SECRETS},
};
use crate::{
    ceph::{names::Provisioner, workloads::pod_path},
    object::{Document, FieldPath, Key, Segment, WatchSpec},
    policy::prelude::*,
};

rules! {
    /// A CSI driver's pods need a ServiceAccount, a ConfigMap or a Secret that is not there.
    ///
    /// They are never created or never start, and no volume is provisioned or mounted. A Driver that names no
    /// accounts gets `rbd-ctrlplugin-sa` and `rbd-nodeplugin-sa`, or the like for its sort, while the chart
    /// ceph-csi-drivers makes them under the driver's full name. Up to Rook 1.19, `CSI_ENABLE_ENCRYPTION` needs
    /// `rook-ceph-csi-kms-config`. Only `check` and `audit` report this. `check` misses no Secret, and an
    /// account or a ConfigMap only where the files hold others of the drivers'.
    WAITS = Warn "driver-pod-waits" on Cluster, reads [&ACCOUNTS, &CONFIG_MAPS, &SECRETS, &OPERATOR_CONFIGS];
}

/// The fields of a pod that name what it cannot start without.
static NEEDS: [(&str, &WatchSpec); 3] = [
    ("serviceAccountName", &ACCOUNTS),
    ("volumes[].configMap.name", &CONFIG_MAPS),
    ("volumes[].secret.secretName", &SECRETS),
];

pub fn runs_driver(workload: &Document<'_>) -> bool {
    workload
        .texts(&format!("{}.containers[].image", pod_path(workload)))
        .iter()
        .any(|(_, image)| image.contains("cephcsi/cephcsi"))
}

pub fn of_workload(cx: &RuleContext<'_, ByPath>, findings: &mut Findings) {
    if !runs_driver(cx.object) {
        return;
    }
    let pod = pod_path(cx.object);
    let volumes = cx.object.value(&format!("{pod}.volumes"));
    let is_optional = |field: &FieldPath| match &field.0[..] {
        [.., Segment::Index(at), Segment::Name(sort), _] => {
            volumes.pointer(&format!("/{at}/{sort}/optional")).is_some_and(|it| it == true)
        }
        _ => false,
    };
    for (field, source) in NEEDS {
        for (field, name) in
            cx.object.texts(&format!("{pod}.{field}")).into_iter().filter(|(field, _)| !is_optional(field))
        {
            need(source, &name, field, cx, findings);
        }
    }
}

pub fn of_driver<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let (objects, namespace) = (&cx.facts.objects, &*cx.meta.namespace);
    let Some(sort) = Provisioner::of(&cx.meta.name).and_then(|it| it.bare_name().split('.').next()) else {
        return;
    };
    let is_defaulted = |field: &str| {
        objects
            .all(&OPERATOR_CONFIGS)
            .in_namespace(namespace)
            .any(|it| !it.text(&format!("spec.driverSpecDefaults.{field}")).is_empty())
    };
    for (plugin, suffix) in [("controllerPlugin", "ctrlplugin-sa"), ("nodePlugin", "nodeplugin-sa")] {
        let (field, usual) = (format!("spec.{plugin}.serviceAccountName"), format!("{sort}-{suffix}"));
        let accounts = objects.all(&ACCOUNTS).in_namespace(namespace).map(|it| &*it.meta.name);
        let alike = Vec::from_iter(accounts.filter(|name| name.ends_with(suffix) && name.contains(sort)));
        let name = cx.object.text(&field);
        if !name.is_empty() {
            // Among files, the chart that made the Driver may have made the account too.
            if cx.facts.connected {
                need(&ACCOUNTS, &name, &*field, cx, findings);
            }
        } else if objects.known(&ACCOUNTS).is_some()
            && (cx.facts.connected || !alike.is_empty())
            && !is_defaulted(&format!("{plugin}.serviceAccountName"))
            // The operator may put a prefix in front.
            && !alike.iter().any(|name| name.ends_with(&usual))
        {
            let problem =
                format!("is unset, so the pods need the ServiceAccount {usual}, which is not there");
            findings.add(&WAITS, &*field, fix(problem, cx.facts.advice(&usual, &alike, "create it")));
        }
    }
    for (field, name) in cx.object.texts("spec.encryption.configMapRef.name") {
        need(&CONFIG_MAPS, &name, field, cx, findings);
    }
}

pub fn of_settings(cx: &RuleContext<'_, ConfigMap>, findings: &mut Findings) {
    if go_bool(given(&cx.spec.data, "CSI_ENABLE_ENCRYPTION")) == Some(true) {
        need(&CONFIG_MAPS, "rook-ceph-csi-kms-config", "data.CSI_ENABLE_ENCRYPTION", cx, findings);
    }
}

fn need<S>(
    source: &WatchSpec,
    name: &str,
    field: impl Into<FieldPath>,
    cx: &RuleContext<'_, S>,
    findings: &mut Findings,
) {
    let Some(objects) = cx.facts.objects.known(source) else { return };
    let is_drivers = |name: &str| mentions_ceph(name) || name.contains("csi");
    let are_all_known = cx.facts.connected
        || (source != &SECRETS
            && is_drivers(name)
            && objects.in_namespace(&cx.meta.namespace).any(|it| is_drivers(&it.meta.name)));
    if are_all_known && [&*cx.meta.namespace, ""].iter().all(|it| objects.get(&Key::new(*it, name)).is_none())
    {
        let problem = format!(
            "the driver's pods wait for the {} {}, which is not there",
            source.resource.kind,
            quote(name)
        );
        findings.add(&WAITS, field.into(), fix(problem, "create it"));
    }
}
