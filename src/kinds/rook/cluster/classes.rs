//! The StorageClasses from which a cluster takes its monitors' stores and its disks.

use super::{RuleContext, running};
use crate::{
    ceph::{CLASSES, CLUSTERS, NODES, VOLUMES, VolumeKey, names::Provisioner},
    object::{Key, Stored},
    policy::prelude::*,
};

rules! {
    /// Monitors or OSDs claim volumes from a StorageClass that cannot provide them.
    ///
    /// The class does not exist, has only raw block volumes where a monitor needs a filesystem, or is served
    /// by this same Ceph cluster, which would then need itself in order to start. Use an existing class of
    /// other storage.
    CLASS = Warn "cluster-volume-class" on Cluster, reads [&CLASSES, &CLUSTERS, &NODES, &VOLUMES];
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (mon, sets) = (&cx.spec.mon.volume_claim_template, &cx.spec.storage.storage_class_device_sets);
    if let Some(template) = mon {
        let (path, name) = (
            Path::new("spec.mon.volumeClaimTemplate.spec.storageClassName"),
            &template.spec.storage_class_name,
        );
        let class = judge(name, path, cx, findings);
        // Once monitors run, their own volumes are no longer free.
        let is_new = running(cx).is_none_or(|old| old.mon.volume_claim_template.is_none());
        let free = |is_block| {
            cx.facts.objects.all(&VOLUMES).has_indexed(&VolumeKey::Free(name, is_block).to_string())
        };
        if is_new
            && class.is_some_and(|it| it.text("provisioner") == "kubernetes.io/no-provisioner")
            && free(true)
            && !free(false)
        {
            let message = fix(
                format!("{} has only raw volumes, and a monitor needs a filesystem", quote(name)),
                "add some, or remove the template",
            );
            findings.add(&CLASS, path, message);
        }
    }
    for (path, set) in Path::new("spec.storage.storageClassDeviceSets").entries(sets).take(20) {
        for (path, template) in
            path.field("volumeClaimTemplates").entries(&set.volume_claim_templates).take(3)
        {
            judge(&template.spec.storage_class_name, path.field("spec.storageClassName"), cx, findings);
        }
    }
}

fn judge<'a>(
    name: &str,
    path: Path<'_>,
    cx: &RuleContext<'a>,
    findings: &mut Findings,
) -> Option<&'a Stored> {
    let objects = &cx.facts.objects;
    let classes = objects.known(&CLASSES).filter(|_| !name.is_empty())?;
    let is_ours = |class: &Stored| {
        Provisioner::of(&class.text("provisioner")).is_some()
            && class.text("parameters.clusterID") == cx.meta.namespace
    };
    let class = classes.get(&Key::cluster_scoped(name)).map(|class| &**class);
    let others: Vec<_> = classes
        .iter()
        .filter(|class| Provisioner::of(&class.text("provisioner")).is_none())
        .map(|class| &*class.meta.name)
        .collect();
    let has_volumes = [true, false]
        .iter()
        .any(|mode| objects.all(&VOLUMES).has_indexed(&VolumeKey::Free(name, *mode).to_string()));
    // A repository lacks the classes of the cloud and of other charts. Files with Nodes are a copy of a cluster.
    let has_all_classes = cx.facts.connected || (!others.is_empty() && !objects.all(&NODES).is_empty());
    let message = match class {
        Some(class) if is_ours(class) => fix(
            format!("this cluster serves {}, and so would be stored on itself", quote(name)),
            "use a class of other storage",
        ),
        // A volume binds by the name alone.
        None if !has_volumes && (has_all_classes || closest(name, others.iter().copied()).is_some()) => fix(
            format!("there is no StorageClass {}", quote(name)),
            cx.facts.advice(name, &others, "create it"),
        ),
        _ => return class,
    };
    findings.add(&CLASS, path, message);
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{Fixture, rook::*};

    #[test]
    fn a_class_must_be_able_to_serve_the_cluster() {
        let class = |name, provisioner| json!({"metadata": {"name": name}, "provisioner": provisioner, "parameters": {"clusterID": "rook"}});
        let classes = [
            class("own", "rook.rbd.csi.ceph.com"),
            class("cloud", "disks.example.com"),
            class("raw", "kubernetes.io/no-provisioner"),
        ];
        let raw =
            json!({"metadata": {"name": "a"}, "spec": {"storageClassName": "raw", "volumeMode": "Block"}});
        let fixture = Fixture::cluster().with(&CLASSES, classes).with(&VOLUMES, [raw]);
        for (class, for_monitors, for_osds) in
            [("cloud", false, false), ("raw", true, false), ("own", true, true), ("gone", true, true)]
        {
            let template = format!(
                "{{spec: {{storageClassName: {class}, volumeMode: Block, accessModes: [a], resources: {{a: b}}}}}}"
            );
            let found = |is_wrong: bool, field| {
                if is_wrong {
                    format!("warn cluster-volume-class spec.{field}.spec.storageClassName")
                } else {
                    String::new()
                }
            };
            CLUSTER.creates_in(
                &fixture,
                &[
                    (
                        &format!("mon: {{volumeClaimTemplate: {template}}}"),
                        &found(for_monitors, "mon.volumeClaimTemplate"),
                    ),
                    (
                        &format!(
                            "storage: {{storageClassDeviceSets: [{{volumeClaimTemplates: [{template}]}}]}}"
                        ),
                        &found(for_osds, "storage.storageClassDeviceSets[0].volumeClaimTemplates[0]"),
                    ),
                ],
            );
        }
    }

    #[test]
    fn in_a_repository_only_a_misspelt_class_is_missing() {
        let class = json!({"metadata": {"name": "local-disks"}, "provisioner": "disks.example.com"});
        let on = |class| format!("mon: {{volumeClaimTemplate: {{spec: {{storageClassName: {class}}}}}}}");
        let warned = "warn cluster-volume-class spec.mon.volumeClaimTemplate.spec.storageClassName";
        let fixture = Fixture::offline().with(&CLASSES, [class]);
        CLUSTER.creates_in(&fixture, &[(&on("openebs-hostpath"), ""), (&on("local-disk"), warned)]);
        let nodes = ["a", "b", "c"].map(|name| json!({"metadata": {"name": name}}));
        CLUSTER.creates_in(&fixture.with(&NODES, nodes), &[(&on("gp2"), warned)]);
    }
}
