//! NFS servers, mirror daemons and NVMe-oF gateways, of which little but the pod can be judged.

use k8s_openapi::api::core::v1::ResourceRequirements;
use serde::Deserialize;

use super::{namespace, pause, pitfalls, policy, prerequisites, scheduling, surveyed};
use crate::{
    ceph::{
        self, BLOCK_POOLS,
        links::{Link, POOL, link},
        lookup,
        secrets::names_of,
    },
    kinds::pod::{
        placement::{self, Placement},
        resources::{check_memory, shortfalls},
    },
    object::Resource,
    policy::prelude::*,
};

pub static NFS_POLICY: Policy<Nfs> = Policy {
    rules: &[pause::RULES, scheduling::RULES, pitfalls::RULES, namespace::RULES],
    checks: &[
        pause::check,
        |cx, findings| cx.spec.server.check(Path::new("spec.server"), cx, findings),
        namespace::has_cluster,
        pitfalls::check,
    ],
    ..policy(&ceph::NFS)
};
pub static RBD_MIRROR_POLICY: Policy<Daemon> = mirror_policy(&ceph::RBD_MIRROR);
pub static FILESYSTEM_MIRROR_POLICY: Policy<Daemon> = mirror_policy(&ceph::FILESYSTEM_MIRROR);
pub static NVMEOF_POLICY: Policy<Daemon> = Policy {
    rules: &[pause::RULES, scheduling::RULES, pitfalls::RULES, namespace::RULES, prerequisites::RULES],
    checks: &[
        pause::check,
        |cx, findings| cx.spec.check(Path::new("spec"), cx, findings),
        namespace::has_cluster,
        pitfalls::check,
        prerequisites::check,
        gateways_pool,
    ],
    linked: [|_| vec![&BLOCK_POOLS], |_| Vec::new()],
    ..surveyed(&ceph::NVMEOF_GATEWAY)
};

fn gateways_pool(cx: &RuleContext<'_, Daemon>, findings: &mut Findings) {
    static TO_POOL: Link = link(&names_of(&ceph::NVMEOF_GATEWAY), "spec.pool", &POOL);
    // A configuration of one's own names the pool itself.
    if cx.object.text("spec.configMapRef").is_empty() {
        lookup::follow([&TO_POOL], cx, findings);
    }
}

const fn mirror_policy(resource: &'static Resource) -> Policy<Daemon> {
    Policy {
        rules: const { &[pause::RULES, scheduling::RULES, namespace::RULES] },
        checks: &[
            pause::check,
            |cx, findings| cx.spec.check(Path::new("spec"), cx, findings),
            namespace::has_cluster,
        ],
        ..policy(resource)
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
        scheduling::somewhere(&self.placement, path.field("placement"), cx.facts, findings);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::rook::*;

    #[test]
    fn a_daemon_gets_a_pod() {
        let starved = "resources: {requests: {cpu: 2}, limits: {cpu: 1}}";
        let denied = |path| format!("deny resources-limit-below-request {path}.resources");
        Sample { policy: &NFS_POLICY, sound: "" }
            .creates(&[("", ""), (&format!("server: {{{starved}}}"), &denied("spec.server"))]);
        Sample { policy: &RBD_MIRROR_POLICY, sound: "" }.creates(&[(starved, &denied("spec"))]);
        Sample { policy: &NVMEOF_POLICY, sound: "pool: copies" }.creates_in(
            &crate::testing::volumes::rook(),
            &[
                ("", ""),
                (starved, &denied("spec")),
                ("pool: copy", "warn link-target-missing spec.pool"),
                ("pool: copy, configMapRef: a", ""),
            ],
        );
    }
}
