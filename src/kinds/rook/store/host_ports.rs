//! A gateway on the host's network, beside what else listens there.

use k8s_openapi::api::core::v1::PodSpec;

use super::RuleContext;
use crate::{
    ceph::{CLUSTERS, DAEMON_SETS, lookup},
    kinds::rook::cluster::{self, NetworkMode},
    object::{Stored, decode},
    policy::prelude::*,
};

rules! {
    /// A gateway on the host's network wants a port that a DaemonSet holds on every Node.
    ///
    /// The gateway then never starts. It is on the host's network whenever its CephCluster is, unless
    /// `gateway.hostNetwork` says otherwise. Use another port, or set that field to false. Only
    /// `stowgate check` reports this, since only it sees DaemonSets.
    HOST_PORT = Warn "store-host-port-taken" on Cluster, reads [&CLUSTERS, &DAEMON_SETS];
}

pub(super) fn host_port(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (gateway, objects) = (&cx.spec.gateway, &cx.facts.objects);
    let inherited = || {
        let cluster =
            lookup::cluster_in(&cx.meta.namespace, objects).and_then(|it| it.spec::<cluster::Spec>().ok());
        cluster.is_some_and(|cluster| cluster.network.mode() == NetworkMode::Host)
    };
    if objects.all(&DAEMON_SETS).is_empty() || !gateway.host_network.unwrap_or_else(inherited) {
        return;
    }
    for (field, port) in
        [("spec.gateway.port", gateway.port), ("spec.gateway.securePort", gateway.secure_port)]
    {
        if let Some(holder) =
            objects.all(&DAEMON_SETS).iter().find(|set| port > 0 && holds_everywhere(set, port))
        {
            let problem =
                format!("the DaemonSet {} holds port {port} on the hosts", quote(&holder.meta.name));
            findings.add(&HOST_PORT, field, fix(problem, "use another, or set hostNetwork to false"));
        }
    }
}

fn holds_everywhere(daemon_set: &Stored, port: i64) -> bool {
    let pod =
        daemon_set.raw_at(&["spec", "template", "spec"]).and_then(|pod| decode::<PodSpec>("", pod).ok());
    let Some(pod) = pod.filter(|pod| pod.affinity.is_none()) else { return false };
    let is_everywhere = pod.node_selector.iter().flatten().all(|(label, _)| label == "kubernetes.io/os");
    let mut ports = pod.containers.iter().flat_map(|container| container.ports.iter().flatten());
    is_everywhere
        && ports.any(|it| {
            it.host_port.or((pod.host_network == Some(true)).then_some(it.container_port)).map(i64::from)
                == Some(port)
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, rook::*};

    #[test]
    fn a_gateway_on_the_hosts_needs_a_free_port() {
        let ingress = object(
            "edge/a",
            "template: {spec: {hostNetwork: true, containers: [{name: a, ports: [{containerPort: 80}]}]}}",
        );
        let fixture = Fixture::offline()
            .with(&CLUSTERS, [object("rook/c", "network: {provider: host}")])
            .with(&DAEMON_SETS, [ingress]);
        let taken = "warn store-host-port-taken spec.gateway.port";
        STORE.creates_in(
            &fixture,
            &[("", taken), ("gateway: {port: 81}", ""), ("gateway: {hostNetwork: false}", "")],
        );
    }
}
