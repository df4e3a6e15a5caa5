use super::*;
use crate::{
    ceph::{CLASS, FILESYSTEM, STORE_USER, TOPIC, version::Installer},
    settings::Settings,
    syntax::version::Version,
    testing::{stored, volumes::yaml},
};

/// `from to installer`, and then flags such as `ceph=20`.
fn upgrade(words: &str) -> Upgrade {
    let [from, to, installer, flags @ ..] = &*Vec::from_iter(words.split(' ')) else { panic!("{words}") };
    let flag = |name| flags.iter().find_map(|flag| flag.strip_prefix(name)).and_then(Version::parse);
    let (from, to) = (RookVersion::pinned(from), RookVersion::pinned(to));
    let kubernetes = flag("kubernetes=").and_then(|it| it.minor);
    let plan = Plan { rook: to, ceph: flag("ceph="), from_rook: None, from_ceph: flag("from="), kubernetes };
    let installer = if *installer == "helm" { Installer::Helm } else { Installer::Manifests };
    Upgrade { from, to, installer, plan: (!flags.contains(&"written")).then_some(plan) }
}

fn found(words: &str, resource: &Resource, object: &str) -> Vec<Finding> {
    let (object, settings) = (stored(yaml(object)), Settings::default());
    let (object, facts) = (object.document(), Facts::in_cluster(&settings, Default::default()));
    let found = Findings::of(|found| upgrade(words).check(resource, (&object, &object), &facts, found));
    found.iter().cloned().collect()
}

#[test]
fn the_way_names_each_step_in_order() {
    const DRIVERS: &str = "Rook 1.20 with the drivers' chart, ceph-csi-drivers";
    const HANDOVER: &str = "Rook 1.19.5 or a later patch";
    for (words, expected) in [
        ("1.19.5 1.20 helm from=19.2.3", ""),
        ("1.19.4 1.20 plain from=19.2.3 ceph=20.2.4", ""),
        ("1.20.1 1.20.1 helm from=19.2.3 ceph=20.2.4 kubernetes=1.31", ""),
        ("1.18.2 1.20 helm from=18.2.7", &*format!("upgrade to Ceph 19, then {HANDOVER}, then {DRIVERS}")),
        ("1.19.4 1.20 helm from=19.2.3", &format!("upgrade to {HANDOVER}, then {DRIVERS}")),
        ("1.18.2 1.19.1 helm from=18.2.7 ceph=19.2.3", "upgrade to Ceph 19, then Rook 1.19.1"),
        ("1.18.2 1.19.1 helm from=19.2.3 kubernetes=1.29", "upgrade to Kubernetes 1.30, then Rook 1.19.1"),
        (
            "1.15.9 1.18 plain from=17.2.9 ceph=20",
            "upgrade to Ceph 18, then Rook 1.16, then Rook 1.17, then Rook 1.18, then Ceph 20",
        ),
        ("1.14.1 1.14.2 plain from=17.2.9 ceph=19", "go to Rook 1.15.0 or later first"),
        ("1.18.1 1.18.7 plain from=19.2.3 ceph=20", "go to Rook 1.18.8 or later first"),
        ("1.19.1 1.19.2 plain from=19.2.3 ceph=18", "keep an image of 19"),
        ("1.18.1 1.19.2 plain from=18.2.7 ceph=18.2.8", "go to Ceph 19"),
        ("1.19.1 1.18 plain from=19.2.3", "keep 1.19.1"),
        ("1.16.1 1.20 helm written", ""),
        ("1.9.12 1.20 helm from=17.2.3", ""),
    ] {
        let denial = found(words, &CLUSTER, "spec: {}").into_iter().find(|it| it.rule.id == way::ORDER.id);
        assert_eq!(denial.and_then(|it| it.message.help).unwrap_or_default(), expected, "{words}");
    }
}

#[test]
fn each_object_is_told_what_the_target_changes() {
    let (order, of_cluster) = ("deny upgrade-order metadata.name", "warn upgrade-change metadata.name");
    let (sick, affine) =
        ("status: {ceph: {health: HEALTH_ERR}}", "spec: {csi: {readAffinity: {enabled: true}}}");
    let charts = "metadata: {name: ceph-block, labels: {app.kubernetes.io/managed-by: Helm}}";
    for (words, resource, object, expected) in [
        ("1.18.2 1.19.1 plain", &CLUSTER, "spec: {cephVersion: {image: 'ceph:v18.2.7'}}", order),
        ("1.18.2 1.19.1 plain", &CLUSTER, "status: {version: {version: 18.2.7-0}}", order),
        ("1.18.2 1.19.1 plain from=18", &CLUSTER, "spec: {external: {enable: true}}", ""),
        ("1.18.2 1.19.1 plain", &CLUSTER, sick, "deny upgrade-health status.ceph.health"),
        ("1.18.2 1.19.1 plain", &CLUSTER, "status: {ceph: {health: HEALTH_WARN}}", ""),
        (
            "1.18.2 1.19.1 plain kubernetes=1.36",
            &CLUSTER,
            "spec: {}",
            "warn upgrade-kubernetes metadata.name",
        ),
        ("1.16.9 1.17.0 helm", &CLUSTER, "spec: {}", of_cluster),
        ("1.17.9 1.18.1 plain", &CLUSTER, "spec: {}", of_cluster),
        ("1.17.9 1.18.0 helm written", &CLUSTER, affine, "warn upgrade-change spec.csi.readAffinity"),
        ("1.17.9 1.18.1 helm", &CLUSTER, affine, ""),
        ("1.19.8 1.20.4 helm", &CLUSTER, "spec: {}", of_cluster),
        ("1.19.9 1.20.4 plain", &CLUSTER, "spec: {}", "warn upgrade-change spec.security.cephx"),
        ("1.17.9 1.18.1 helm", &CLASS, charts, "warn upgrade-change parameters"),
        (
            "1.18.9 1.19.1 helm",
            &FILESYSTEM,
            "spec: {}",
            "warn upgrade-change spec.metadataServer.activeStandby",
        ),
        ("1.19.1 1.19.2 helm", &FILESYSTEM, "spec: {}", ""),
        ("1.16.9 1.17.1 helm", &STORE_USER, "spec: {}", "warn upgrade-change spec.keys"),
        ("1.16.9 1.17.1 helm written", &STORE_USER, "spec: {}", ""),
        (
            "1.16.9 1.17.1 helm",
            &TOPIC,
            "spec: {opaqueData: '&mechanism=a'}",
            "warn upgrade-change spec.opaqueData",
        ),
    ] {
        let found = found(words, resource, object);
        let found = found.iter().map(|it| format!("{} {} {}", it.severity.as_str(), it.rule.id, it.field));
        assert_eq!(Vec::from_iter(found).join("\n"), expected, "{words}: {object}");
    }
}
