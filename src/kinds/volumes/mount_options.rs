//! The mount options of a class or a volume that its filesystem refuses.

use super::{Class, Parameters, given};
use crate::{ceph::names::Provisioner, policy::prelude::*};

rules! {
    /// A class or a volume has a mount option that its filesystem does not know.
    ///
    /// Claims bind, but every mount fails. Remove the option. So does `ro` on an RBD class, up to ceph-csi 3.14,
    /// since it keeps a new image from being formatted.
    UNKNOWN = Warn "class-mount-option";
}

const OF_NFS: [&str; 7] = ["nfsvers", "vers", "hard", "soft", "nolock", "uid", "gid"];

/// Each with the options that it refuses, besides those of NFS.
const FILESYSTEMS: [(&str, &[&str]); 4] = [
    ("ext4", &["nouuid", "inode64", "ms_mode"]),
    ("xfs", &["nobarrier", "barrier", "data", "errors", "ms_mode"]),
    ("CephFS", &["debug", "discard", "nouuid", "nobarrier"]),
    ("ceph-fuse", &["discard", "nouuid", "nobarrier", "ms_mode"]),
];

pub fn of_class(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let (class, path) = (cx.spec, Path::new("mountOptions"));
    let written = ["csi.storage.k8s.io/fstype", "fsType", "fstype"].map(|key| class.get(key)).concat();
    check(class.served_by(), &written, &class.parameters, path.entries(&class.mount_options), findings);
    for (path, _) in path
        .entries(&class.mount_options)
        .filter(|(_, option)| *option == "ro" && class.served_by() == Some(Provisioner::Rbd))
    {
        let message = fix(
            "a new volume stays empty, and up to ceph-csi 3.14 does not mount",
            "set readOnly in the pods instead",
        );
        findings.add(&UNKNOWN, path, message);
    }
}

pub fn check<'a>(
    provisioner: Option<Provisioner>,
    filesystem: &str,
    parameters: &Parameters,
    options: impl Iterator<Item = (Path<'a>, &'a String)>,
    findings: &mut Findings,
) {
    let filesystem = match provisioner {
        Some(Provisioner::Rbd) if filesystem.is_empty() => "ext4",
        Some(Provisioner::Rbd) => filesystem,
        Some(Provisioner::CephFs) if given(parameters, "mounter") == "fuse" => "ceph-fuse",
        Some(Provisioner::CephFs) => "CephFS",
        _ => return,
    };
    let Some((_, refused)) = FILESYSTEMS.iter().find(|(name, _)| *name == filesystem) else { return };
    for (path, entry) in options {
        let mut names = entry.split(',').filter_map(|option| option.split('=').next());
        if let Some(name) = names.find(|name| refused.contains(name) || OF_NFS.contains(name)) {
            findings.add(
                &UNKNOWN,
                path,
                fix(format!("{filesystem} knows no option {name}, so every mount fails"), "remove it"),
            );
        }
    }
}
