//! The form that its provisioner asks of each parameter's value, in a class or in a static volume.

use super::{Parameters, given, go_bool};
use crate::{ceph::names::Provisioner, policy::prelude::*};

rules! {
    /// A class or a static volume has a parameter that makes its provisioner refuse every volume or bucket.
    ///
    /// Examples are an empty `pool`, an image feature without the one that it depends on, stripes that do not
    /// divide an object, and a key under `csi.storage.k8s.io/` that belongs to another kind of class. What a
    /// newer driver or another configuration of Ceph may accept only warns.
    ///
    /// In ceph-csi, the checks are `validateVolumeReq`, `validateImageFeatures` and `parseMapOptions` for RBD,
    /// and `NewVolumeOptions` for CephFS. The sidecars have `removePrefixedParameters`.
    REFUSED = Deny "class-parameter-refused";
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Provisioning,
    Mounting,
    Snapshotting,
    GroupSnapshotting,
}

type Fault = Option<(Severity, Message)>;
/// A key, the stages that read it, and what is wrong with a value of it beside the other parameters.
type Form = (&'static str, &'static [Stage], fn(&str, &Parameters) -> Fault);

const NEW: &[Stage] = &[Stage::Provisioning];
/// A class hands its parameters on to its volumes.
const ANY: &[Stage] = &[Stage::Provisioning, Stage::Mounting];
const NEW_OR_GROUP: &[Stage] = &[Stage::Provisioning, Stage::GroupSnapshotting];

const RBD: &[Form] = &[
    ("clusterID", NEW_OR_GROUP, required),
    ("clusterID", NEW, cluster_id),
    ("pool", NEW, required),
    ("pool", &[Stage::GroupSnapshotting], |pool, all| doubt(required(pool, all))),
    ("pool", &[Stage::Snapshotting], filled),
    ("snapshotNamePrefix", &[Stage::Snapshotting], filled),
    ("dataPool", NEW, filled),
    ("radosNamespace", NEW, filled),
    ("volumeNamePrefix", NEW, filled),
    ("imageFeatures", NEW, filled),
    ("imageFeatures", ANY, features),
    ("objectSize", NEW, object_size),
    ("stripeUnit", NEW, stripe_unit),
    ("stripeCount", NEW, |count, all| number(count).or_else(|| paired("stripeUnit", all))),
    ("mapOptions", ANY, map_options),
    ("unmapOptions", ANY, map_options),
    ("topologyConstrainedPools", NEW, topology),
    ("mkfsOptions", NEW, mkfs_options),
    ("mkfsOptions", NEW, mkfs_flags),
    ("mounter", ANY, |name, _| doubt(one_of(name, &["rbd", "rbd-nbd"]).filter(|_| !name.is_empty()))),
    ("csi.storage.k8s.io/fstype", NEW, filesystem),
    ("encrypted", ANY, switch),
    ("encryptionType", ANY, |sort, all| one_of(sort, &["block", "file"]).filter(|_| is_encrypted(all))),
    ("encryptionCipher", NEW, |name, all| of_cipher(one_of(name, &CIPHERS), all)),
    ("integrityMode", NEW, |name, all| of_cipher(one_of(name, &["hmac-sha256", "hmac-sha512", "aead"]), all)),
    ("encryptionKeySize", NEW, |size, all| of_cipher(number(size), all)),
    ("encryptionSectorSize", NEW, |size, all| of_cipher(number(size), all)),
];

const CEPHFS: &[Form] = &[
    ("clusterID", NEW_OR_GROUP, required),
    ("clusterID", NEW, cluster_id),
    ("fsName", NEW_OR_GROUP, required),
    ("pool", NEW, filled),
    ("volumeNamePrefix", NEW, |prefix, all| filled(prefix, all).or_else(|| subvolume_prefix(prefix))),
    ("kernelMountOptions", ANY, filled),
    ("fuseMountOptions", ANY, filled),
    ("mounter", ANY, |name, _| one_of(name, &["kernel", "fuse"])),
    ("mounter", ANY, |name, all| {
        doubt(refuse("ceph-csi mounts no encrypted volume by FUSE", "use kernel"))
            .filter(|_| name == "fuse" && is_encrypted(all))
    }),
    ("backingSnapshot", NEW, switch),
    ("encrypted", ANY, switch),
    ("encryptionType", ANY, |sort, all| one_of(sort, &["file"]).filter(|_| is_encrypted(all))),
];

const NFS: &[Form] = &[("clusterID", NEW, cluster_id), ("secTypes", NEW, security_types)];

const BUCKETS: &[Form] = &[
    ("bucketName", NEW, |name, _| {
        doubt(refuse("Rook takes the empty name for that of every claim's bucket", "remove the key"))
            .filter(|_| name.is_empty())
    }),
    ("endpoint", NEW, |address, _| {
        let port = address.rsplit_once(':').filter(|(host, _)| !host.is_empty() && !host.contains('/'));
        let is_sound =
            address.is_empty() || port.is_some_and(|(_, port)| port.parse().is_ok_and(|it: u32| it > 0));
        doubt(refuse("is not host:port, so Rook makes no bucket", "remove the key, since the store tells it"))
            .filter(|_| !is_sound)
    }),
];

const CIPHERS: [&str; 4] = ["aes-xts-plain64", "aes-xts-random", "serpent-xts-plain64", "serpent-xts-random"];
/// Each with the one that it needs.
const FEATURES: [(&str, &str); 6] = [
    ("layering", ""),
    ("exclusive-lock", ""),
    ("deep-flatten", ""),
    ("object-map", "exclusive-lock"),
    ("fast-diff", "object-map"),
    ("journaling", "exclusive-lock"),
];
/// Unless Ceph's `rbd_default_order` says otherwise.
const DEFAULT_OBJECT_SIZE: u64 = 4 << 20;

pub fn check(
    provisioner: Provisioner,
    stage: Stage,
    parameters: &Parameters,
    path: &Path<'_>,
    findings: &mut Findings,
) {
    let forms = match provisioner {
        Provisioner::Rbd => RBD,
        Provisioner::CephFs => CEPHFS,
        Provisioner::Nfs => NFS,
        Provisioner::Bucket => BUCKETS,
        Provisioner::NvmeOf => return,
    };
    for (key, _, fault_of) in forms.iter().filter(|(_, stages, _)| stages.contains(&stage)) {
        if let Some((severity, message)) = parameters.get(*key).and_then(|value| fault_of(value, parameters))
        {
            findings.add_as(severity, &REFUSED, path.key(key), message);
        }
    }
}

pub fn is_encrypted(parameters: &Parameters) -> bool {
    go_bool(given(parameters, "encrypted")) == Some(true)
}

pub fn is_nbd(all: &Parameters) -> bool {
    given(all, "mounter") == "rbd-nbd"
}

pub fn may_be_nbd(all: &Parameters) -> bool {
    is_nbd(all) || go_bool(given(all, "tryOtherMounters")) == Some(true)
}

fn refuse(problem: impl Into<String>, help: impl Into<String>) -> Fault {
    Some((Severity::Deny, fix(problem, help)))
}

fn doubt(fault: Fault) -> Fault {
    fault.map(|(_, message)| (Severity::Warn, message))
}

fn required(value: &str, _: &Parameters) -> Fault {
    refuse("ceph-csi refuses an empty value", "set it").filter(|_| value.is_empty())
}

fn filled(value: &str, _: &Parameters) -> Fault {
    refuse("ceph-csi refuses an empty value", "set it, or remove the key").filter(|_| value.is_empty())
}

fn switch(value: &str, _: &Parameters) -> Fault {
    refuse(format!("ceph-csi refuses {}", quote(value)), r#"use "true" or "false""#)
        .filter(|_| go_bool(value).is_none())
}

fn one_of(value: &str, known: &[&str]) -> Fault {
    refuse(format!("ceph-csi does not know {}", quote(value)), format!("use {}", known.join(" or ")))
        .filter(|_| !known.contains(&value))
}

fn number(value: &str) -> Fault {
    refuse(format!("{} is not a whole number", quote(value)), "write digits alone")
        .filter(|_| value.parse::<u64>().is_err())
}

fn paired(other: &str, all: &Parameters) -> Fault {
    refuse(format!("ceph-csi refuses it without {other}"), "set both or neither")
        .filter(|_| !all.contains_key(other))
}

/// The id becomes part of each volume's handle. A placeholder has a rule of its own.
fn cluster_id(id: &str, _: &Parameters) -> Fault {
    let is_odd =
        id.contains(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)) && !id.starts_with('<');
    let problem = match id.len() {
        65.. => "is over 64 characters, so ceph-csi makes no volume",
        _ if is_odd => "has a character with which ceph-csi 3.16.1 and later mount no volume",
        _ => return None,
    };
    doubt(refuse(problem, "give the cluster an id of up to 64 letters, digits, _ and -"))
}

/// ceph-csi reads these from 3.16 on, and only beside a cipher for a block device.
fn of_cipher(fault: Fault, all: &Parameters) -> Fault {
    let is_read =
        is_encrypted(all) && all.contains_key("encryptionCipher") && given(all, "encryptionType") != "file";
    doubt(fault).filter(|_| is_read)
}

fn security_types(listed: &str, _: &Parameters) -> Fault {
    let mut written = listed.split(',').filter(|_| !listed.is_empty());
    let unknown = written.find(|it| !["none", "sys", "krb5", "krb5i", "krb5p"].contains(it))?;
    let help = "use none, sys, krb5, krb5i or krb5p, with no space";
    doubt(refuse(format!("Ceph makes no export with {}", quote(unknown)), help))
}

fn object_size(size: &str, _: &Parameters) -> Fault {
    let fits =
        size.parse().is_ok_and(|size: u64| size.is_power_of_two() && (4 << 10..=32 << 20).contains(&size));
    refuse(format!("{} is not a power of two from 4096 to 33554432", quote(size)), "use one such as 4194304")
        .filter(|_| !fits)
}

fn stripe_unit(unit: &str, all: &Parameters) -> Fault {
    number(unit).or_else(|| paired("stripeCount", all)).or_else(|| {
        // Without a count, the driver passes no stripes to Ceph.
        let unit = unit.parse::<u64>().ok().filter(|unit| *unit > 0 && given(all, "stripeCount") != "0")?;
        let size = given(all, "objectSize").parse().ok();
        let fault = refuse(
            format!("{unit} does not divide the size of an object, so Ceph makes no image"),
            "use a power of two up to objectSize",
        );
        let fault = fault.filter(|_| !size.unwrap_or(DEFAULT_OBJECT_SIZE).is_multiple_of(unit));
        if size.is_none() && unit.is_power_of_two() { doubt(fault) } else { fault }
    })
}

fn features(listed: &str, all: &Parameters) -> Fault {
    let has = |name: &str| listed.split(',').any(|feature| feature.trim() == name);
    let fault_of = |feature: &str| {
        let unknown = || format!("ceph-csi knows no feature {}", quote(feature));
        match (
            FEATURES.iter().find(|(name, _)| *name == feature),
            closest(feature, FEATURES.map(|(name, _)| name)),
        ) {
            (Some((_, needed)), _) if !needed.is_empty() && !has(needed) => {
                refuse(format!("ceph-csi refuses {feature} without {needed}"), "add that")
            }
            (Some(("journaling", _)), _) if given(all, "mounter") != "rbd-nbd" => {
                doubt(refuse("the kernel cannot map an image with journaling", "set mounter to rbd-nbd"))
            }
            (Some(_), _) => None,
            (None, Some(meant)) => refuse(unknown(), format!("write {meant}, with no space around it")),
            (None, None) => doubt(refuse(unknown(), "remove it")),
        }
    };
    listed
        .split(',')
        .filter(|_| !listed.is_empty())
        .take(20)
        .filter_map(fault_of)
        .min_by_key(|(severity, _)| *severity)
}

fn map_options(options: &str, _: &Parameters) -> Fault {
    let mut mounters = options.split(';').filter_map(|item| Some(item.split_once(':')?.0.trim()));
    let unknown =
        mounters.find(|mounter| !["krbd", "nbd"].iter().any(|it| mounter.eq_ignore_ascii_case(it)))?;
    refuse(
        format!("ceph-csi takes {} for a mounter, so every mount fails", quote(unknown)),
        "begin the options with krbd: or nbd:",
    )
}

fn topology(pools: &str, _: &Parameters) -> Fault {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Pool {
        #[serde(default)]
        domain_segments: Vec<Parameters>,
    }
    let Ok(pools) = serde_json::from_str::<Vec<Pool>>(pools) else {
        return doubt(refuse("is not a JSON list of pools", "check its brackets, commas and quotes"));
    };
    let mut labels =
        pools.iter().flat_map(|pool| &pool.domain_segments).map(|segment| given(segment, "domainLabel"));
    let (_, name) = labels.find_map(|label| label.split_once('/'))?;
    doubt(refuse(
        "ceph-csi compares a domainLabel without its prefix, so no pool matches",
        format!("write {}", quote(name)),
    ))
}

fn mkfs_options(options: &str, _: &Parameters) -> Fault {
    let is_split_badly = !options.is_empty() && options.split(' ').any(str::is_empty);
    doubt(refuse(
        "ceph-csi splits this at each space, and mkfs refuses an empty argument",
        "put one space between arguments, and none around them",
    ))
    .filter(|_| is_split_badly)
}

/// The options of one filesystem's mkfs are easily left behind when the class changes to the other.
fn mkfs_flags(options: &str, all: &Parameters) -> Fault {
    let written = all
        .iter()
        .find(|(key, _)| key.trim_start_matches("csi.storage.k8s.io/").eq_ignore_ascii_case("fstype"));
    let filesystem = written.map(|(_, name)| &**name).filter(|it| !it.is_empty()).unwrap_or("ext4");
    let is_foreign = |flag: char, value: &str| match filesystem {
        "xfs" if "bdilmnrs".contains(flag) => value.starts_with(|c: char| c.is_ascii_digit()),
        "xfs" => !"cCfKLNpqV".contains(flag),
        "ext2" | "ext3" | "ext4" => {
            flag == 'f' || ("bimn".contains(flag) && value.contains('=') && !value.starts_with('-'))
        }
        _ => false,
    };
    let following = options.split(' ').skip(1).chain([""]);
    let flag = options.split(' ').zip(following).find_map(|(word, next)| {
        let mut letters = word.strip_prefix('-')?.chars();
        let flag = letters.next().filter(char::is_ascii_alphabetic)?;
        is_foreign(flag, if letters.as_str().is_empty() { next } else { letters.as_str() }).then_some(flag)
    })?;
    let problem = format!("mkfs.{filesystem} refuses this -{flag}, so the volume never mounts");
    doubt(refuse(problem, format!("use the options of {filesystem}, or another fstype")))
}

fn filesystem(name: &str, _: &Parameters) -> Fault {
    let is_known = ["", "ext2", "ext3", "ext4", "xfs"].contains(&name);
    doubt(refuse(format!("ceph-csi's image has no mkfs for {}", quote(name)), "use ext4 or xfs"))
        .filter(|_| !is_known)
}

fn subvolume_prefix(prefix: &str) -> Fault {
    doubt(refuse("Ceph makes no subvolume with a slash in its name", "remove the slash"))
        .filter(|_| prefix.contains('/'))
}
