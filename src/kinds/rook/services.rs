//! Rook's smaller kinds: RADOS namespaces, subvolume groups, clients, NFS servers and mirrors.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ResourceRequirements;
use serde::{Deserialize, de::IgnoredAny};

use super::{
    guarded,
    namespace::{self, CLUSTER_MISSING},
    objects::Linked,
    policy,
    scheduling::{NO_ROOM, Reach},
    sources::{self, BLOCK_POOLS, NODES, links::POOL_OBJECT, lookup},
};
use crate::{
    kinds::shared::{
        placement::{self, Placement},
        resources::{check_memory, shortfalls},
    },
    object::{Path, Resource},
    policy::{Findings, Policy, RuleContext, Severity, rules},
    text::{fix, quote, suggest},
};

rules! {
    /// A CephClient has a name that Rook reserves for Ceph's own users, or an empty capability.
    ///
    /// Rook creates no such client. The reserved names include `admin` and any that begins with `rgw`. A key
    /// of `caps` other than `mon`, `mgr`, `osd` and `mds` only warns.
    CLIENT = Deny "client-refused";

    /// A RADOS namespace is mirrored, and its pool is not.
    ///
    /// Rook fails to reconcile the namespace until you enable mirroring on its CephBlockPool.
    MIRRORING = Warn "rados-namespace-mirroring" on Cluster, reads [&BLOCK_POOLS];
}

pub static SUBVOLUME_GROUP_POLICY: Policy<Linked> = Policy {
    cluster_rules: &[&CLUSTER_MISSING],
    checks: &[namespace::has_cluster, lookup::check],
    ..guarded(&sources::SUBVOLUME_GROUP)
};
pub static RADOS_NAMESPACE_POLICY: Policy<RadosNamespace> = Policy {
    cluster_rules: &[&CLUSTER_MISSING, &MIRRORING],
    checks: &[mirroring, namespace::has_cluster, lookup::check],
    ..guarded(&sources::RADOS_NAMESPACE)
};
pub static CLIENT_POLICY: Policy<Client> = Policy {
    cluster_rules: &[&CLUSTER_MISSING],
    checks: &[client, namespace::has_cluster],
    ..policy(&sources::CLIENT)
};
pub static NFS_POLICY: Policy<Nfs> = Policy {
    cluster_rules: &[&CLUSTER_MISSING, &NO_ROOM],
    checks: &[
        |cx, findings| cx.spec.server.check(Path::new("spec.server"), cx, findings),
        namespace::has_cluster,
    ],
    ..policy(&sources::NFS)
};
pub static RBD_MIRROR_POLICY: Policy<Daemon> = mirror_policy(&sources::RBD_MIRROR);
pub static FILESYSTEM_MIRROR_POLICY: Policy<Daemon> = mirror_policy(&sources::FILESYSTEM_MIRROR);

const fn mirror_policy(resource: &'static Resource) -> Policy<Daemon> {
    Policy {
        cluster_rules: const { &[&CLUSTER_MISSING, &NO_ROOM] },
        checks: &[|cx, findings| cx.spec.check(Path::new("spec"), cx, findings), namespace::has_cluster],
        ..policy(resource)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RadosNamespace {
    block_pool_name: String,
    mirroring: Option<IgnoredAny>,
}

fn mirroring(cx: &RuleContext<'_, RadosNamespace>, findings: &mut Findings) {
    let pool = lookup::find(&POOL_OBJECT, &cx.meta.namespace, &cx.spec.block_pool_name, &cx.facts.objects);
    if cx.spec.mirroring.is_some()
        && pool.is_some_and(|pool| !pool.is_stub && pool.value("spec.mirroring.enabled") != true)
    {
        let message = fix(
            format!("the pool {} is not mirrored", quote(&cx.spec.block_pool_name)),
            "enable its mirroring first",
        );
        findings.add(&MIRRORING, "spec.mirroring", message);
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Client {
    name: String,
    caps: BTreeMap<String, String>,
}

fn client(cx: &RuleContext<'_, Client>, findings: &mut Findings) {
    const DAEMONS: [&str; 4] = ["mon", "mgr", "osd", "mds"];
    let (field, name) =
        if cx.spec.name.is_empty() { ("metadata.name", &cx.meta.name) } else { ("spec.name", &cx.spec.name) };
    let is_reserved = ["admin", "rbd-mirror", "rbd-mirror-peer"].contains(&name.as_str())
        || name.starts_with("rgw")
        || name.strip_prefix("osd.").is_some_and(|id| id.bytes().all(|digit| digit.is_ascii_digit()))
        || name
            .strip_prefix("bootstrap-")
            .is_some_and(|it| DAEMONS.contains(&it) || ["rgw", "rbd-mirror"].contains(&it));
    if is_reserved {
        findings.add(
            &CLIENT,
            field,
            fix(format!("Rook keeps {} for Ceph's own users", quote(name)), "use another name"),
        );
    }
    let caps = Path::new("spec.caps");
    for (daemon, capability) in cx.spec.caps.iter().take(20) {
        if capability.is_empty() {
            findings.add(&CLIENT, caps.key(daemon), fix("Rook rejects an empty capability", "remove it"));
        } else if !DAEMONS.contains(&daemon.as_str()) {
            findings.warn(
                &CLIENT,
                caps.key(daemon),
                fix("Ceph has no such daemon", suggest(daemon, DAEMONS, "use mon, mgr, osd or mds")),
            );
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Nfs {
    server: Daemon,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Daemon {
    placement: Placement,
    resources: ResourceRequirements,
}

impl Daemon {
    fn check<S>(&self, path: Path<'_>, cx: &RuleContext<'_, S>, findings: &mut Findings) {
        shortfalls(&self.resources)
            .for_each(|it| it.report(Severity::Deny, path.field("resources"), findings));
        check_memory(&self.resources, path.field("resources"), findings);
        placement::check(&self.placement, path.field("placement"), findings);
        let nodes = cx.facts.objects.known(&NODES).filter(|nodes| !nodes.is_empty());
        if nodes.and_then(|nodes| Reach::of([&self.placement]).fewer_than(1, nodes)).is_some() {
            let message = fix("the daemon may run on no Node", "tolerate the taints, or widen the affinity");
            findings.add(&NO_ROOM, path.field("placement"), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        kinds::rook::{sources::FILESYSTEMS, tables::*},
        testing::Fixture,
    };

    #[test]
    fn a_client_has_a_free_name_and_whole_capabilities() {
        let client = Sample { policy: &CLIENT_POLICY, sound: "caps: {mon: profile rbd}" };
        let denied = "deny client-refused metadata.name";
        client.names(
            "",
            &[("osd-tools", ""), ("admin", denied), ("rgw-backup", denied), ("bootstrap-osd", denied)],
        );
        client.creates(&[
            ("caps: {osd: ''}", "deny client-refused spec.caps.osd"),
            ("caps: {osds: allow r}", "warn client-refused spec.caps.osds"),
        ]);
    }

    #[test]
    fn a_part_of_a_pool_or_a_filesystem_fits_its_parent() {
        let fixture = Fixture::cluster()
            .with(&BLOCK_POOLS, [BLOCK_POOL.with("")])
            .with(&FILESYSTEMS, [FILESYSTEM.with("")]);
        Sample { policy: &RADOS_NAMESPACE_POLICY, sound: "blockPoolName: a" }.creates_in(
            &fixture,
            &[
                ("", ""),
                ("blockPoolName: b", "warn link-target-missing spec.blockPoolName"),
                ("mirroring: {mode: image}", "warn rados-namespace-mirroring spec.mirroring"),
            ],
        );
        Sample { policy: &SUBVOLUME_GROUP_POLICY, sound: "filesystemName: a" }.creates_in(
            &fixture,
            &[
                ("dataPoolName: a-data0", ""),
                ("dataPoolName: data0", "warn link-target-missing spec.dataPoolName"),
            ],
        );
    }

    #[test]
    fn a_daemon_gets_a_pod() {
        let starved = "resources: {requests: {cpu: 2}, limits: {cpu: 1}}";
        let denied = |path| format!("deny resources-limit-below-request {path}.resources");
        Sample { policy: &NFS_POLICY, sound: "" }
            .creates(&[("", ""), (&format!("server: {{{starved}}}"), &denied("spec.server"))]);
        Sample { policy: &RBD_MIRROR_POLICY, sound: "" }.creates(&[(starved, &denied("spec"))]);
    }
}
