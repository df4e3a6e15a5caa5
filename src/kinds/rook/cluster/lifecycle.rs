//! What a cluster is made from: its mode, its image and its directory, and how it ends.

use super::{RuleContext, api::Status, running};
use crate::{
    ceph::{
        OPERATORS,
        releases::{LONGEST_CEPH_STEP, NEWEST_CEPH},
        version::{RookVersion, ceph_release},
    },
    kinds::{
        pod::image::IMAGE_FORMAT,
        rook::{loss::deletion::CONFIRMED, would_deny},
        shared::cluster::check_data_dir,
    },
    policy::prelude::*,
    syntax::{image::Image, version::Version},
};

const DATA_DIR: Path<'_> = Path::new("spec.dataDirHostPath");
const NETWORK_KEYS: &[&str] = &[
    "provider",
    "hostNetwork",
    "selectors",
    "addressRanges",
    "connections",
    "dualStack",
    "ipFamily",
    "multiClusterService",
];

rules! {
    /// A cluster has no `dataDirHostPath`.
    ///
    /// Without one Rook makes no OSD on a node, running monitors lose their stores, and an external cluster
    /// with an image never connects. Set it, usually to `/var/lib/rook`. A new cluster with all its storage
    /// on PersistentVolumes only gets a warning.
    DATA_DIR_MISSING = Deny "cluster-data-dir-missing";

    /// `dataDirHostPath` is not an absolute path.
    ///
    /// Rook mounts it from each host, and passes paths below it to Ceph. Whitespace in it only warns.
    DATA_DIR_FORMAT = Deny "cluster-data-dir-format";

    /// `dataDirHostPath` changes.
    ///
    /// The monitors keep their data there, and Rook's CRD refuses the change.
    DATA_DIR_IMMUTABLE = Deny "cluster-data-dir-immutable";

    /// A cluster has no Ceph image.
    ///
    /// Rook has no default, so it can start nothing. Set `cephVersion.image`. An external cluster needs none.
    IMAGE_MISSING = Deny "cluster-image-missing";

    /// The image's tag suggests a Ceph release that Rook will not run.
    ///
    /// Rook 1.19 and later need at least Ceph 19.2, Rook 1.16 needs 18.2, and Rook 1.13 needs 17.2, so
    /// upgrade Ceph before Rook. Rook's version is read from its operator's Deployment or its chart; where
    /// neither is known, Ceph 18.2 is taken as the oldest. Ceph 19 needs Rook 1.15, Ceph 20 needs 1.18.8, and a
    /// later one `allowUnsupported`. This rule also warns of skipping more than one major version, and of going back
    /// one while the status shows no daemon on the newer one.
    IMAGE_VERSION = Warn "cluster-ceph-version", reads [&OPERATORS];

    /// The image goes back to an earlier major version than a daemon runs.
    ///
    /// A daemon upgrades its store when it starts, and Ceph does not support going back. Keep an image of the
    /// major version that runs, which is read from `status.ceph.versions`. A Helm rollback can make this edit
    /// unnoticed.
    ///
    /// In a Fleet, or a release in `stowgate check`, no status is in sight. There an earlier major version is
    /// denied once the later one has been handed to Helm, also where it comes with the chart's version. An
    /// earlier patch warns, and so does going back from a version that the chart's Rook refuses to run.
    DOWNGRADE = Deny "cluster-ceph-downgrade";

    /// The cleanup confirmation is neither empty nor `yes-really-destroy-data`.
    ///
    /// Rook's CRD refuses any other value, `none` and `false` too. Leave it empty to keep the disks.
    CLEANUP_VALUE = Deny "cluster-cleanup-value";

    /// `external.enable` changes.
    ///
    /// Rook switches between running Ceph itself and connecting to an external one, and migrates nothing.
    /// Create a second CephCluster in another namespace instead.
    MODE_CHANGE = Warn "cluster-external-change";

    /// `external` or `network` holds an unknown key.
    ///
    /// The CRD stores any key there and Rook ignores it, so `external.enabled` builds a local cluster.
    UNKNOWN_FIELD = Warn "cluster-unknown-field";
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    data_dir(cx, findings);
    data_dir_format(cx, findings);
    data_dir_change(cx, findings);
    cleanup(cx, findings);
    mode(cx, findings);
    unknown_fields(cx, findings);
    if !cx.spec.external.enable {
        image(cx, findings);
    }
}

fn data_dir(cx: &RuleContext<'_>, findings: &mut Findings) {
    let spec = cx.spec;
    if !spec.data_dir_host_path.is_empty() {
        return check_data_dir(&spec.data_dir_host_path, DATA_DIR, findings);
    }
    if spec.external.enable {
        if !spec.ceph_version.image.is_empty() {
            let message = fix(
                "Rook never connects an external cluster that has an image but no directory",
                "set it to /var/lib/rook",
            );
            findings.add(&DATA_DIR_MISSING, DATA_DIR, message);
        }
    } else if let Some(old) = running(cx).map(|old| &old.data_dir_host_path).filter(|old| !old.is_empty()) {
        let message =
            fix("the daemons would lose what they keep on their hosts", format!("keep {}", quote(old)));
        findings.add(&DATA_DIR_MISSING, DATA_DIR, message);
    } else if spec.storage.use_all_nodes || !spec.storage.nodes.is_empty() {
        let message = fix("Rook makes no OSD on a node without it", "set it to /var/lib/rook");
        findings.add(&DATA_DIR_MISSING, DATA_DIR, message);
    } else {
        let message = fix("without it nothing on a host outlives its pod", "set it to /var/lib/rook");
        findings.warn(&DATA_DIR_MISSING, DATA_DIR, message);
    }
}

fn data_dir_format(cx: &RuleContext<'_>, findings: &mut Findings) {
    let directory = &cx.spec.data_dir_host_path;
    let message = |problem| fix(format!("{} {problem}", quote(directory)), "write one such as /var/lib/rook");
    if !directory.is_empty() && !is_absolute(directory) {
        findings.add(
            &DATA_DIR_FORMAT,
            DATA_DIR,
            message("is not an absolute path to a directory of its own"),
        );
    } else if directory.contains(char::is_whitespace) {
        findings.warn(
            &DATA_DIR_FORMAT,
            DATA_DIR,
            message("holds whitespace, at which Ceph's scripts may split it"),
        );
    }
}

fn is_absolute(directory: &str) -> bool {
    directory.starts_with('/') && directory != "/"
}

fn data_dir_change(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (Some(from), to) = (running(cx).map(|old| &old.data_dir_host_path), &cx.spec.data_dir_host_path)
    else {
        return;
    };
    let could_have_worked =
        || is_absolute(from) && !would_deny(|findings| check_data_dir(from, DATA_DIR, findings));
    if from != to && !to.is_empty() && could_have_worked() {
        let (from, to) = (quote(from), quote(to));
        let message = fix(
            format!("cannot change from {from} to {to}, as the monitors' data is there"),
            format!("keep {from}"),
        );
        findings.add(&DATA_DIR_IMMUTABLE, DATA_DIR, message);
    }
}

fn image(cx: &RuleContext<'_>, findings: &mut Findings) {
    const FIELD: &str = "spec.cephVersion.image";
    let version = &cx.spec.ceph_version;
    if version.image.is_empty() {
        // A restored cluster looks new too, so no release is suggested that might upgrade its stores.
        let help = match running(cx).map(|old| &old.ceph_version.image).filter(|old| !old.is_empty()) {
            Some(old) => format!("keep {}", quote(old)),
            None => {
                "name a tag of quay.io/ceph/ceph, and for existing data the release that it ran".to_owned()
            }
        };
        return findings.add(&IMAGE_MISSING, FIELD, fix("Rook starts nothing without an image", help));
    }
    if let Err(error) = Image::parse(&version.image) {
        let message =
            fix(format!("{} {error}", quote(&version.image)), "write it as registry/repository:tag");
        return findings.add(&IMAGE_FORMAT, FIELD, message);
    }
    let Some(Version { major, minor, .. }) = ceph_release(&version.image) else { return };
    let replaced = running(cx).map(|old| &old.ceph_version.image).filter(|old| **old != version.image);
    let former = replaced.and_then(|old| ceph_release(old)).map(|former| former.major);
    if replaced.is_some()
        && former.is_none_or(|former| major < former)
        && let Some(newest) = cx.old.and_then(|old| old.status::<Status>()?.newest_major())
        && major < newest
    {
        let message = fix(
            format!("daemons already run Ceph {newest}, and cannot go back to {major}"),
            format!("keep an image of {newest}"),
        );
        return findings.add(&DOWNGRADE, FIELD, message);
    }
    let rook = RookVersion::running(&cx.meta.namespace, &cx.facts.objects);
    let (oldest, newest) =
        rook.map_or((NEWEST_CEPH - 2, NEWEST_CEPH), |rook| (rook.oldest_ceph(), rook.newest_ceph()));
    let message = match former {
        Some(former) if major < former => fix(
            format!(
                "goes back from Ceph {former} to {major}, which is safe only if no daemon has run {former}"
            ),
            "check that with `ceph versions`",
        ),
        _ if (major, minor.unwrap_or(u32::MAX)) < (oldest, 2) => {
            let rook = rook.map_or("current Rook".to_owned(), |rook| format!("Rook 1.{}", rook.0));
            fix(
                format!("the tag reads as a Ceph before {oldest}.2, which {rook} refuses"),
                "upgrade Ceph before Rook",
            )
        }
        Some(former) if major > former + LONGEST_CEPH_STEP => fix(
            format!("Ceph does not upgrade from {former} to {major} in one step"),
            format!("go to {} first", former + LONGEST_CEPH_STEP),
        ),
        _ if major > newest && !version.allow_unsupported => fix(
            format!("the tag reads as Ceph {major}, which Rook may refuse"),
            format!("use {newest}, upgrade Rook first, or set allowUnsupported"),
        ),
        _ => return,
    };
    findings.add(&IMAGE_VERSION, FIELD, message);
}

fn cleanup(cx: &RuleContext<'_>, findings: &mut Findings) {
    let confirmation = &cx.spec.cleanup_policy.confirmation;
    if !["", CONFIRMED].contains(&&**confirmation) {
        let message =
            fix(format!("Rook's CRD refuses {}", quote(confirmation)), "leave it empty to keep the disks");
        findings.add(&CLEANUP_VALUE, "spec.cleanupPolicy.confirmation", message);
    }
}

fn mode(cx: &RuleContext<'_>, findings: &mut Findings) {
    if cx.old.is_some_and(|old| old.spec.external.enable != cx.spec.external.enable) {
        let message = fix(
            "Rook migrates nothing between a local and an external Ceph",
            "create a second cluster instead",
        );
        findings.add(&MODE_CHANGE, "spec.external.enable", message);
    }
}

fn unknown_fields(cx: &RuleContext<'_>, findings: &mut Findings) {
    for (section, others, known) in [
        ("spec.external", &cx.spec.external.other_keys, &["enable"][..]),
        ("spec.network", &cx.spec.network.other_keys, NETWORK_KEYS),
    ] {
        for key in others.keys().filter(|key| !known.contains(&key.as_str())) {
            let advice = closest(key, known.iter().copied())
                .map_or("remove it, unless your Rook is newer than Stowgate".to_owned(), |meant| {
                    format!("did you mean {meant}?")
                });
            findings.add(&UNKNOWN_FIELD, Path::new(section).key(key), fix("Rook ignores this key", advice));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::{Fixture, rook::*};

    #[test]
    fn the_data_directory_is_there_where_it_is_needed() {
        let missing = |severity| format!("{severity} cluster-data-dir-missing spec.dataDirHostPath");
        let on_volumes = "dataDirHostPath: null, storage: {useAllNodes: false, storageClassDeviceSets: [{volumeClaimTemplates: [{spec: {volumeMode: Block}}]}]}";
        CLUSTER.creates(&[
            ("dataDirHostPath: ''", &missing("deny")),
            ("dataDirHostPath: null, storage: {useAllNodes: false, nodes: [{name: a}]}", &missing("deny")),
            (on_volumes, &missing("warn")),
            ("dataDirHostPath: null, external: {enable: true}", &missing("deny")),
            ("dataDirHostPath: null, external: {enable: true}, cephVersion: null", ""),
            (
                "dataDirHostPath: /rook/, external: {enable: true}",
                "deny data-dir-reserved spec.dataDirHostPath",
            ),
        ]);
        CLUSTER.updates(&[("", on_volumes, &missing("deny")), ("dataDirHostPath: null", "", "")]);
    }

    #[test]
    fn the_tag_hints_at_a_release_that_rook_runs() {
        let tagged = |tag| format!("cephVersion: {{image: 'quay.io/ceph/ceph:{tag}'}}");
        let warned = "warn cluster-ceph-version spec.cephVersion.image";
        for tag in ["v18", "v19", "v19.2.0", "20.2.1-20260101", "main", "8-85", "20260101"] {
            CLUSTER.creates(&[(&tagged(tag), "")]);
        }
        for tag in ["v17", "v18.1.1", "v21.1.0"] {
            CLUSTER.creates(&[(&tagged(tag), warned)]);
        }
        CLUSTER.creates(&[
            ("cephVersion: {image: 'ceph:v21', allowUnsupported: true}", ""),
            ("cephVersion: {image: 'ceph::v20'}", "deny image-format spec.cephVersion.image"),
            ("cephVersion: null", "deny cluster-image-missing spec.cephVersion.image"),
        ]);
        CLUSTER.updates(&[("", &tagged("v19"), warned)]);
    }

    #[test]
    fn arming_the_cleanup_and_switching_modes_warn() {
        let armed = "cleanupPolicy: {confirmation: yes-really-destroy-data}";
        let warned = "warn cluster-cleanup-armed spec.cleanupPolicy.confirmation";
        CLUSTER.creates(&[
            (armed, warned),
            ("cleanupPolicy: {confirmation: ''}", ""),
            (
                "cleanupPolicy: {confirmation: 'no'}",
                "deny cluster-cleanup-value spec.cleanupPolicy.confirmation",
            ),
            (&format!("{armed}, external: {{enable: true}}"), ""),
        ]);
        CLUSTER.updates(&[
            ("", armed, warned),
            (armed, armed, ""),
            ("", "external: {enable: false}", ""),
            ("", "external: {enable: true}", "warn cluster-external-change spec.external.enable"),
        ]);
    }

    #[test]
    fn keys_that_rook_would_ignore_warn() {
        CLUSTER.creates(&[
            ("network: {ipFamily: IPv6, dualStack: true, connections: {}, multiClusterService: {}}", ""),
            ("external: {enabled: true}", "warn cluster-unknown-field spec.external.enabled"),
            ("network: {hostnetwork: true}", "warn cluster-unknown-field spec.network.hostnetwork"),
        ]);
    }

    #[test]
    fn an_external_cluster_may_carry_settings_that_it_does_not_use() {
        let unused = "mon: {count: 2, allowMultiplePerNode: true}, network: {provider: host}, storage: null";
        CLUSTER.creates(&[(&format!("external: {{enable: true}}, {unused}"), "")]);
    }

    #[test]
    fn going_back_is_denied_only_once_a_daemon_runs_the_newer_release() {
        let with = |image| CLUSTER.with(&format!("cephVersion: {{image: 'ceph{image}'}}"));
        let on = |major: u8| json!({format!("ceph version {major}.2.0 (abc) name (stable)"): 1});
        let warned = "warn cluster-ceph-version spec.cephVersion.image";
        let denied = "deny cluster-ceph-downgrade spec.cephVersion.image";
        let mixed = json!({"ceph": {"versions": {"mon": on(20), "osd": on(19)}}});
        for (from, to, status, expected) in [
            (":v20", ":v19", mixed.clone(), denied),
            (":main", ":v19", mixed.clone(), denied),
            (":v20.2.4", ":v20.2.1", mixed.clone(), ""),
            (":v19.2.1", ":v19.2.3", mixed, ""),
            (
                ":v20",
                ":v19",
                json!({"ceph": {"versions": {"mon": on(19)}}, "version": {"version": "20.2.0-0"}}),
                warned,
            ),
            (":v20", ":v19", json!({"ceph": "unreadable"}), warned),
            (":v20", ":v19", json!(null), warned),
        ] {
            let mut stored = with(from);
            stored["status"] = status;
            assert_eq!(
                Fixture::offline().update(CLUSTER.policy, stored.clone(), with(to)),
                expected,
                "{stored}"
            );
        }
    }

    #[test]
    fn the_data_directory_is_absolute_and_stays() {
        CLUSTER.creates(&[
            ("dataDirHostPath: data", "deny cluster-data-dir-format spec.dataDirHostPath"),
            ("dataDirHostPath: /my data", "warn cluster-data-dir-format spec.dataDirHostPath"),
        ]);
        CLUSTER.updates(&[
            ("", "dataDirHostPath: /data", "deny cluster-data-dir-immutable spec.dataDirHostPath"),
            ("dataDirHostPath: /rook", "", ""),
        ]);
    }
}
