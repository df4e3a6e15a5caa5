//! The parameters that ceph-csi knows, and does not act on in this class.

use super::{
    PARAMETERS, Parameters, attributes,
    forms::{is_encrypted, is_nbd, may_be_nbd},
    given, go_bool,
};
use crate::{
    ceph::names::Provisioner::{self, CephFs, Nfs, NvmeOf, Rbd},
    policy::prelude::*,
};

rules! {
    /// A class has a parameter that has no effect.
    ///
    /// Its name is misspelt, or ceph-csi takes it from its own configuration, or it is `encryptionKMSID` and
    /// `encrypted` is unset, which leaves the volumes unencrypted. Or it is meant for another mounter or driver than
    /// the class has, as are limits on I/O without `rbd-nbd`.
    IGNORED = Warn "class-parameter-ignored";
}

/// The drivers, the keys apart by spaces, and why a value that is not empty has no effect beside the others.
type Row = (&'static [Provisioner], &'static str, fn(&str, &Parameters) -> Option<Message>);

const ANY: &[Provisioner] = &[Rbd, CephFs, Nfs, NvmeOf];

const ROWS: &[Row] = &[
    (ANY, "radosNamespace", |_, _| per_cluster("CephBlockPoolRadosNamespace")),
    (ANY, "subvolumeGroup", |_, _| per_cluster("CephFilesystemSubVolumeGroup")),
    (ANY, "monitors", |_, _| per_cluster("CephCluster")),
    (ANY, "encryptionKMSID", |_, all| {
        (!all.contains_key("encrypted"))
            .then(|| fix("volumes are not encrypted by this alone", r#"set encrypted: "true""#))
    }),
    (&[CephFs], "encrypted", |value, _| {
        (go_bool(value) == Some(false))
            .then(|| fix("for CephFS, ceph-csi encrypts whatever this says", "remove the key"))
    }),
    (&[Rbd], "encryptionKeySize encryptionSectorSize integrityMode", |_, all| {
        (is_encrypted(all) && !all.contains_key("encryptionCipher"))
            .then(|| fix("ceph-csi reads it only beside encryptionCipher", "set that too"))
    }),
    (&[Rbd], "tryOtherMounters", |value, all| {
        let is_meant = ["yes", "y", "on", "enabled"].contains(&&*value.to_lowercase());
        (is_meant && !is_nbd(all)).then(|| fix("ceph-csi takes this for false", r#"write "true""#))
    }),
    (&[Rbd], "mapOptions unmapOptions", map_options),
    (&[Rbd], attributes::BASE_KEYS, |_, all| {
        (!may_be_nbd(all)).then(|| fix("the kernel's client keeps to no such limit", attributes::USE_NBD))
    }),
    (&[CephFs, Nfs], "topologyConstrainedPools", |_, _| {
        Some(fix("ceph-csi places only RBD images by it", "remove it, and make a class for each pool"))
    }),
    (&[CephFs], "kernelMountOptions", |_, all| {
        (given(all, "mounter") == "fuse" && !all.contains_key("fuseMountOptions"))
            .then(|| fix("has no effect on a mount by FUSE", "use fuseMountOptions, or the kernel"))
    }),
];

pub fn check(provisioner: Provisioner, all: &Parameters, findings: &mut Findings) {
    for (_, keys, fault_of) in ROWS.iter().filter(|(drivers, ..)| drivers.contains(&provisioner)) {
        for key in keys.split(' ').filter(|key| !given(all, key).is_empty()) {
            fault_of(given(all, key), all)
                .into_iter()
                .for_each(|it| findings.add(&IGNORED, PARAMETERS.key(key), it));
        }
    }
}

/// ceph-csi takes these from the entry of the class's `clusterID`, which Rook makes for an object of this kind.
fn per_cluster(kind: &str) -> Option<Message> {
    let help = format!("remove it, and use a clusterID that stands for it, such as that of a {kind}");
    Some(fix("ceph-csi does not provision by it", help))
}

/// Each mounter gets its last item, and one without a prefix is the kernel's.
fn map_options(written: &str, all: &Parameters) -> Option<Message> {
    let items_for = |mounter: &str| {
        let items = written
            .split(';')
            .filter(|it| !it.is_empty())
            .map(|it| it.split_once(':').unwrap_or(("krbd", it)));
        Vec::from_iter(
            items.filter(|(own, _)| own.trim().eq_ignore_ascii_case(mounter)).map(|(_, options)| options),
        )
    };
    let (own, other) = if is_nbd(all) { ("nbd", "krbd") } else { ("krbd", "nbd") };
    match &items_for(own)[..] {
        [] if !items_for(other).is_empty() && is_nbd(all) == may_be_nbd(all) => Some(fix(
            format!("holds options only for {other}, and this class maps by {own}"),
            format!("give those that {own} knows after {own}:"),
        )),
        [earlier @ .., last] if earlier.iter().any(|it| !last.contains(it)) => Some(fix(
            format!("ceph-csi keeps only the last item for {own}"),
            "join its options with commas, and not with semicolons",
        )),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Fixture, volumes::*};

    #[test]
    fn a_parameter_is_ignored_only_where_nothing_reads_it() {
        for (class, parameters, ignored) in [
            (BLOCK, "encrypted: 'true', encryptionKMSID: a, integrityMode: aead", "integrityMode"),
            (BLOCK, "tryOtherMounters: 'yes'", "tryOtherMounters"),
            (BLOCK, "tryOtherMounters: 'no'", ""),
            (BLOCK, "mounter: rbd-nbd, mapOptions: queue_depth=1024", "mapOptions"),
            (BLOCK, "mounter: rbd-nbd, mapOptions: 'krbd:a;nbd:b'", ""),
            (BLOCK, "unmapOptions: 'nbd:force'", "unmapOptions"),
            (BLOCK, "unmapOptions: 'nbd:force', tryOtherMounters: 'true'", ""),
            (BLOCK, "mapOptions: 'a;b'", "mapOptions"),
            (BLOCK, "mapOptions: 'a,b;'", ""),
            (BLOCK, "baseIops: '100'", "baseIops"),
            (BLOCK, "baseIops: '100', mounter: rbd-nbd", ""),
            (FILES, "topologyConstrainedPools: '[]'", "topologyConstrainedPools"),
            (FILES, "mounter: fuse, kernelMountOptions: a", "kernelMountOptions"),
            (FILES, "kernelMountOptions: a, fuseMountOptions: b", ""),
        ] {
            let expected = format!("warn class-parameter-ignored parameters.{ignored}");
            let expected = if ignored.is_empty() { "" } else { &expected };
            class.creates(&Fixture::offline(), &[(&format!("parameters: {{{parameters}}}"), expected)]);
        }
    }
}
