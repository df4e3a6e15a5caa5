//! Checks of a CephCluster and of its CephMonCluster.

use super::{NAME, forbid_change};
use crate::{
    ceph::version::ceph_release,
    kinds::{
        monitors::{
            api::{CLUSTER, ClusterSpec, Image, MONS, MonClusterSpec, cluster_key},
            config,
            names::is_fsid,
        },
        pod,
        shared::{unreconciled, upstream::PGC},
    },
    policy::{Operator, prelude::*},
    syntax::names::{LONGEST_LABEL, is_dns_label},
};

rules! {
    /// `spec.fsid` is missing, or is not a UUID.
    ///
    /// The fsid identifies the Ceph cluster, and is written into every monitor's store. Leave it out, and the
    /// mutating webhook generates one. If that did not run, set it to the output of `uuidgen`.
    FSID = Deny "monitor-fsid";

    /// A section, key or value in `spec.config` would corrupt `ceph.conf`.
    ///
    /// Section names and keys cannot hold any of `[ ] = # ; \`. A value cannot hold a line break, or end in a
    /// backslash. Stowgate escapes anything else in a value.
    CONFIG_SYNTAX = Deny "monitor-config-syntax";

    /// `spec.config` sets an fsid other than `spec.fsid`.
    ///
    /// Clients that read that fsid would refuse the monitors. Remove it: Stowgate writes `spec.fsid` into
    /// `ceph.conf` itself.
    CONFIG_FSID = Deny "monitor-config-fsid";

    /// `spec.config` sets `mon_initial_members`, which Stowgate leaves out of `ceph.conf`.
    ///
    /// With that setting, monitors that have lost their stores could form a second, empty cluster. Remove it.
    CONFIG_IGNORED = Warn "monitor-config-ignored";

    /// `monImage` moves to a Ceph release that reports the cluster's existing keys as insecure.
    ///
    /// From 19.2.6 and 20.2.4 on, Ceph is `HEALTH_ERR` until its service tickets use `aes256k`, and warns of
    /// every AES key. Stowgate changes neither tickets nor keys, since every client must be ready first. Once
    /// every daemon is upgraded, run `ceph mon set auth_allowed_ciphers aes,aes256k` and
    /// `ceph mon set auth_service_cipher aes256k`.
    KEY_TYPE = Warn "monitor-key-type";

    /// `monImage` goes back a major release of Ceph, or forward more than two.
    ///
    /// A monitor upgrades its store, which an earlier major release then refuses. So going back is denied
    /// once a monitor has been in quorum on the newer release, and warns before that. Going forward more than
    /// two major releases warns too: Ceph does not support it, so upgrade in steps.
    IMAGE_CHANGE = Deny "monitor-image-change" on Cluster, reads [&MONS];

    /// `osdImage`, `mgrImage` or `mdsImage` is set, and has no effect.
    ///
    /// Stowgate runs only monitors, so the cluster stores no data until you add the other daemons yourself.
    /// Remove the field.
    IMAGE_UNUSED = Warn "monitor-image-unused";
}

const CONFIG: Path<'_> = Path::new("spec.config");

pub static CHECKS: &[Check<ClusterSpec>] =
    &[names, fsid, settings, mon_image, image_change, key_type, unused_images, |cx, findings| {
        unreconciled::check(&PGC, cx, findings)
    }];

fn names(cx: &RuleContext<'_, ClusterSpec>, findings: &mut Findings) {
    let length = cx.meta.name.len();
    if length > LONGEST_LABEL {
        let message = fix(format!("has {length} characters and becomes a label value"), "use at most 63");
        findings.add(&NAME, "metadata.name", message);
    }
    let service = &cx.spec.mon_service_name;
    let is_valid = is_dns_label(service) && service.starts_with(|c: char| c.is_ascii_lowercase());
    if !service.is_empty() && !is_valid {
        let message = fix(
            format!("{} cannot name a Service", quote(service)),
            "use up to 63 lower-case letters, digits and dashes, a letter first",
        );
        findings.add(&NAME, "spec.monServiceName", message);
    }
}

fn fsid(cx: &RuleContext<'_, ClusterSpec>, findings: &mut Findings) {
    let fsid = &cx.spec.fsid;
    let stored = cx.old.map(|old| old.spec.fsid.as_str()).filter(|old| is_fsid(old));
    if stored.is_some() {
        forbid_change("spec.fsid", stored.filter(|old| !old.eq_ignore_ascii_case(fsid)), fsid, findings);
    } else if fsid.is_empty() {
        let message = fix("is unset, and none was generated", "set it to the output of uuidgen");
        findings.add(&FSID, "spec.fsid", message);
    } else if !is_fsid(fsid) {
        // An update that leaves it out gets the stored one back.
        let help = if cx.old.is_some() {
            "set it to the output of uuidgen"
        } else {
            "leave it out to have one generated"
        };
        let message = fix(format!("{} is not a usable UUID", quote(fsid)), help);
        findings.add(&FSID, "spec.fsid", message);
    }
}

fn key_type(cx: &RuleContext<'_, ClusterSpec>, findings: &mut Findings) {
    if cx.old.and_then(|old| old.spec.mon_image.has_aes256k()) == Some(false)
        && cx.spec.mon_image.has_aes256k() == Some(true)
    {
        let message = fix(
            "Ceph will be HEALTH_ERR for its AES service tickets",
            "once every daemon is upgraded, run `ceph mon set auth_allowed_ciphers aes,aes256k` and `ceph mon set auth_service_cipher aes256k`",
        );
        findings.add(&KEY_TYPE, "spec.monImage.tag", message);
    }
}

fn image_change(cx: &RuleContext<'_, ClusterSpec>, findings: &mut Findings) {
    const FIELD: &str = "spec.monImage.tag";
    let major = |image: &Image| image.version().map(|version| version.major);
    let Some((old, to)) = cx.old.zip(major(&cx.spec.mon_image)) else { return };
    let from = major(&old.spec.mon_image);
    if from == Some(to) {
        return;
    }
    let monitors = cx.facts.objects.all(&MONS).indexed(&cluster_key(&cx.meta.namespace, &cx.meta.name));
    let running = monitors.filter_map(|monitor| ceph_release(&monitor.text("status.image")));
    let running: Vec<_> = running.map(|version| version.major).collect();
    let (oldest, newest) = (running.iter().copied().min().or(from), running.iter().copied().max());
    if let Some(newest) = newest.filter(|newest| *newest > to) {
        let message = fix(
            format!("a monitor already runs Ceph {newest}, and its store cannot go back to {to}"),
            format!("keep an image of {newest}"),
        );
        findings.add(&IMAGE_CHANGE, FIELD, message);
    } else if let Some(from) = from.filter(|from| *from > to) {
        let message = fix(
            format!("goes back from Ceph {from} to {to}, which is safe only if no monitor has run {from}"),
            "check that with `ceph versions`",
        );
        findings.warn(&IMAGE_CHANGE, FIELD, message);
    } else if let Some(oldest) = oldest.filter(|oldest| to > oldest + 2) {
        let message = fix(
            format!("Ceph does not upgrade from {oldest} to {to} in one step"),
            format!("go to {} first", oldest + 2),
        );
        findings.warn(&IMAGE_CHANGE, FIELD, message);
    }
}

fn unused_images(cx: &RuleContext<'_, ClusterSpec>, findings: &mut Findings) {
    let unused = &cx.spec.unused;
    for (field, image) in [
        ("spec.osdImage", &unused.osd_image),
        ("spec.mgrImage", &unused.mgr_image),
        ("spec.mdsImage", &unused.mds_image),
    ] {
        if image.is_some() && cx.facts.operator_of(&CLUSTER) == Operator::Stowgate {
            let message = fix("does nothing, since Stowgate runs monitors alone", "remove it");
            findings.add(&IMAGE_UNUSED, field, message);
        }
    }
}

fn settings(cx: &RuleContext<'_, ClusterSpec>, findings: &mut Findings) {
    let misnamed = |what| {
        fix(format!(r"cannot be a {what} in ceph.conf"), r"use a name without [ ] = # ; \ or line breaks")
    };
    for (section, settings) in &cx.spec.config {
        let path = CONFIG.key(section);
        if !config::is_name(section) {
            findings.add_withholding(&CONFIG_SYNTAX, path, misnamed("section"));
        }
        for (key, value) in settings {
            let path = path.key(key);
            if !config::is_name(key) {
                findings.add_withholding(&CONFIG_SYNTAX, path, misnamed("key"));
            }
            // Not quoted, since a setting may be a password.
            if !config::is_value(value) {
                let message = fix(
                    "would spill into the next line",
                    "remove control characters and any final backslash",
                );
                findings.add_about(value, &CONFIG_SYNTAX, path, message);
            }
            match config::normal_key(key).as_str() {
                "fsid" if !value.trim().eq_ignore_ascii_case(&cx.spec.fsid) => {
                    let message = fix(format!("{} is not spec.fsid", quote(value)), "remove it");
                    findings.add(&CONFIG_FSID, path, message);
                }
                config::INITIAL_MEMBERS => {
                    let message = fix(
                        "can split the monitors into two clusters, so Stowgate leaves it out",
                        "remove it",
                    );
                    findings.add(&CONFIG_IGNORED, path, message);
                }
                _ => {}
            }
        }
    }
}

fn mon_image(cx: &RuleContext<'_, ClusterSpec>, findings: &mut Findings) {
    image(&cx.spec.mon_image, "spec.monImage", findings);
}

pub fn mon_cluster(cx: &RuleContext<'_, MonClusterSpec>, findings: &mut Findings) {
    let (name, cluster) = (&cx.meta.name, &cx.spec.cluster_name);
    let stored = cx.old.map(|old| old.spec.cluster_name.as_str()).filter(|old| old == name);
    if stored.is_some() {
        forbid_change("spec.clusterName", stored, cluster, findings);
    } else if !cluster.is_empty() && cluster != name {
        let message = fix(
            format!("{} creates its own CephMonCluster, of its own name", quote(cluster)),
            "delete this one, and set monImage on the CephCluster",
        );
        findings.add(&NAME, "spec.clusterName", message);
    }
    image(&cx.spec.image, "spec.image", findings);
}

fn image(image: &Image, field: &str, findings: &mut Findings) {
    pod::image::check(&image.reference(), Path::new(field), findings);
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::{
        kinds::monitors::{CLUSTER_POLICY, MON_CLUSTER_POLICY},
        testing::Fixture,
    };

    const FSID: &str = "3f2b8c1e-5a47-4d09-9c66-0e1d2a7b4f58";

    fn cluster(edit: Value) -> Value {
        let mut cluster = json!({"metadata": {"name": "main"}, "spec": {"fsid": FSID}});
        json_patch::merge(&mut cluster["spec"], &edit);
        cluster
    }

    #[test]
    fn each_fault_is_named() {
        let setting = |key: &str, value: &str| json!({"config": {"mon": {key: value}}});
        for (edit, expected) in [
            (
                json!({"fsid": FSID.to_uppercase(), "osdImage": {"tag": "unused"}, "clusterDomain": "a"}),
                "warn monitor-image-unused spec.osdImage",
            ),
            (json!({"fsid": null}), "deny monitor-fsid spec.fsid"),
            (json!({"fsid": FSID.replace('-', "")}), "deny monitor-fsid spec.fsid"),
            (json!({"fsid": "00000000-0000-0000-0000-000000000000"}), "deny monitor-fsid spec.fsid"),
            (json!({"monServiceName": "1st"}), "deny monitor-name spec.monServiceName"),
            (json!({"monServiceName": "a.b"}), "deny monitor-name spec.monServiceName"),
            (json!({"monImage": {"registry": "example.com/ceph"}}), "deny image-format spec.monImage"),
            (json!({"monImage": {"registry": "ceph:v19", "tag": "v19"}}), "deny image-format spec.monImage"),
            (json!({"monImage": {"tag": "latest"}}), "warn image-unpinned spec.monImage"),
            (json!({"config": {"a]\n[b": {}}}), r"deny monitor-config-syntax spec.config[a]\n[b]"),
            (setting("debug ms", "1/5 # a; b"), ""),
            (setting("a=b", "1"), "deny monitor-config-syntax spec.config.mon[a=b]"),
            (setting("a", "1\nfsid = x"), "deny monitor-config-syntax spec.config.mon.a"),
            (setting("a", "1\\ "), "deny monitor-config-syntax spec.config.mon.a"),
            (setting("fsid", &FSID.to_uppercase()), ""),
            (setting(" fsid", "other"), "deny monitor-config-fsid spec.config.mon[ fsid]"),
            (
                setting("mon-initial-members", "a"),
                "warn monitor-config-ignored spec.config.mon.mon-initial-members",
            ),
        ] {
            assert_eq!(Fixture::offline().create(&CLUSTER_POLICY, cluster(edit.clone())), expected, "{edit}");
        }
        let long = json!({"metadata": {"name": "c".repeat(64)}, "spec": {"fsid": FSID}});
        assert_eq!(Fixture::offline().create(&CLUSTER_POLICY, long), "deny monitor-name metadata.name");
    }

    #[test]
    fn an_fsid_that_works_stays() {
        let change = |old: &str, new: &str| {
            Fixture::offline().update(
                &CLUSTER_POLICY,
                cluster(json!({"fsid": old})),
                cluster(json!({"fsid": new})),
            )
        };
        assert_eq!(change(FSID, &FSID.replace('3', "4")), "deny monitor-immutable spec.fsid");
        assert_eq!(change(FSID, ""), "deny monitor-immutable spec.fsid");
        assert_eq!(change(FSID, &FSID.to_uppercase()), "");
        assert_eq!(change("broken", FSID), "");
    }

    #[test]
    fn a_mon_cluster_is_its_clusters_namesake() {
        let of = |cluster: &str| json!({"metadata": {"name": "main"}, "spec": {"clusterName": cluster}});
        let fixture = Fixture::offline();
        assert_eq!(fixture.create(&MON_CLUSTER_POLICY, of("main")), "");
        assert_eq!(fixture.create(&MON_CLUSTER_POLICY, of("other")), "deny monitor-name spec.clusterName");
        assert_eq!(
            fixture.update(&MON_CLUSTER_POLICY, of("main"), of("b")),
            "deny monitor-immutable spec.clusterName"
        );
    }

    #[test]
    fn an_upgrade_past_the_key_fix_says_what_to_do() {
        let on =
            |tag| json!({"spec": {"fsid": "3f2b8c1e-5a47-4d09-9c66-0e1d2a7b4f58", "monImage": {"tag": tag}}});
        let warned = "warn monitor-key-type spec.monImage.tag";
        for (from, to, expected) in [
            ("v18.2.7", "v20.2.4", warned),
            ("", "v19.2.6", warned),
            ("v19.2.3", "v19.2.5", ""),
            ("v19.2.6", "v20.2.4", ""),
            ("v19", "v20.2.4", ""),
        ] {
            assert_eq!(
                Fixture::offline().update(&CLUSTER_POLICY, on(from), on(to)),
                expected,
                "{from} to {to}"
            );
        }
    }
}
