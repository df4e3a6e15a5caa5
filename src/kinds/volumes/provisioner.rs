//! Whether anything answers to a class's provisioner.

use super::{
    Class,
    sources::{CSI_DRIVERS, DRIVERS, OPERATOR_SETTINGS},
};
use crate::{
    ceph::{CLASS, names::Provisioner},
    object::Stored,
    policy::prelude::*,
    text,
};

rules! {
    /// A class or a volume names a Ceph provisioner that does not run in this cluster.
    ///
    /// A class's claims then stay pending without an error. The names of Rook's CSI drivers begin with the
    /// operator's namespace, as in `rook-ceph.rbd.csi.ceph.com`. The name of its bucket provisioner begins
    /// with the CephCluster's namespace, unless the operator's settings say otherwise.
    UNKNOWN = Warn "class-provisioner-unknown" on Cluster, reads [&CSI_DRIVERS, &DRIVERS, &OPERATOR_SETTINGS];
}

const FLEX: [&str; 2] = ["ceph.rook.io/block", "rook.io/block"];

pub fn check(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let name = &*cx.spec.provisioner;
    let message = match cx.spec.served_by() {
        Some(Provisioner::Bucket) => bucket(cx),
        Some(_) => driver(name, cx),
        None if FLEX.contains(&name) => {
            Some(fix("Rook has had no flex driver since 1.8", "use its CSI driver"))
        }
        None => misspelt(name).filter(|_| !installed(cx).any(|driver| driver == name)),
    };
    if let Some(message) = message {
        findings.add(&UNKNOWN, if cx.resource == &CLASS { "provisioner" } else { "driver" }, message);
    }
}

fn installed<'a, S>(cx: &RuleContext<'a, S>) -> impl Iterator<Item = &'a str> + use<'a, S> {
    let objects = &cx.facts.objects;
    objects.all(&CSI_DRIVERS).iter().chain(objects.all(&DRIVERS).iter()).map(|driver| &*driver.meta.name)
}

/// Silent while no driver of its sort is there, since Rook starts them only with its first cluster.
pub fn driver<S>(name: &str, cx: &RuleContext<'_, S>) -> Option<Message> {
    let alike: Vec<_> =
        installed(cx).filter(|driver| Provisioner::of(driver) == Provisioner::of(name)).collect();
    let meant = alike.first().filter(|_| !alike.contains(&name))?;
    let help = match cx.facts.may_name() {
        true => format!("did you mean {}?", quote(meant)),
        false => "use one that `kubectl get csidrivers` lists".to_owned(),
    };
    Some(fix(format!("there is no driver {}", quote(name)), help).given(alike))
}

fn misspelt(name: &str) -> Option<Message> {
    let prefixes =
        name.match_indices('.').map(|(dot, _)| dot + 1).chain([0]).take(10).filter_map(|end| name.get(..end));
    let names: Vec<_> = prefixes
        .flat_map(|prefix| Provisioner::ALL.map(|own| format!("{prefix}{}", own.bare_name())))
        .collect();
    let meant = text::closest(name, names.iter().map(String::as_str))?;
    Some(fix(
        format!("{} is no provisioner of Ceph's", quote(name)),
        format!("did you mean {}?", quote(meant)),
    ))
}

fn bucket(cx: &RuleContext<'_, Class>) -> Option<Message> {
    let namespace = cx.spec.get("objectStoreNamespace");
    // A setting that the ConfigMap lacks may be in the operator's environment.
    let served = |settings: &Stored| {
        let prefix = settings.text("data.ROOK_OBC_PROVISIONER_NAME_PREFIX");
        let prefix = match settings.text("data.ROOK_OBC_WATCH_OPERATOR_NAMESPACE").as_str() {
            _ if !prefix.is_empty() => format!("{prefix}."),
            "true" if !namespace.is_empty() => format!("{namespace}."),
            "false" => String::new(),
            _ => return None,
        };
        Some(prefix + Provisioner::Bucket.bare_name())
    };
    let names: Vec<_> =
        cx.facts.objects.all(&OPERATOR_SETTINGS).iter().map(|it| served(it)).collect::<Option<_>>()?;
    let meant = names.first().filter(|_| !names.contains(&cx.spec.provisioner))?;
    let prefix = meant.trim_end_matches(Provisioner::Bucket.bare_name()).trim_end_matches('.');
    let help = match cx.facts.may_name() || ["", namespace].contains(&prefix) {
        true => format!("use {}", quote(meant)),
        false => "begin it with the operator's ROOK_OBC_PROVISIONER_NAME_PREFIX".to_owned(),
    };
    Some(fix(format!("Rook serves no buckets as {}", quote(&cx.spec.provisioner)), help).given(&names))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::volumes::*;

    const WARNED: &str = "warn class-provisioner-unknown provisioner";

    #[test]
    fn a_driver_is_one_that_runs() {
        let fixture = rook().with(&CSI_DRIVERS, [yaml("metadata: {name: rook.rbd.csi.ceph.com}")]);
        BLOCK.creates(
            &fixture,
            &[
                ("", ""),
                ("provisioner: rook-ceph.rbd.csi.ceph.com", WARNED),
                ("provisioner: rook.rbd.csi.ceph.io", WARNED),
                ("provisioner: ceph.rook.io/block", WARNED),
                ("provisioner: ceph.com/rbd", ""),
                ("provisioner: ebs.csi.aws.com, parameters: {pool: 1}", ""),
            ],
        );
        FILES.creates(&fixture, &[("", "")]);
    }

    #[test]
    fn the_bucket_provisioner_follows_the_operators_settings() {
        for (data, expected) in [
            ("ROOK_OBC_WATCH_OPERATOR_NAMESPACE: 'true'", ""),
            ("ROOK_OBC_WATCH_OPERATOR_NAMESPACE: 'false'", WARNED),
            ("ROOK_OBC_WATCH_OPERATOR_NAMESPACE: 'true', ROOK_OBC_PROVISIONER_NAME_PREFIX: own", WARNED),
            ("", ""),
        ] {
            BUCKETS.creates(
                &rook().with(&OPERATOR_SETTINGS, [yaml(&format!("data: {{{data}}}"))]),
                &[("", expected)],
            );
        }
    }
}
