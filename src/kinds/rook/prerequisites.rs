//! The ConfigMaps and networks without which a daemon's pod does not start.

use crate::{
    ceph::{
        CLUSTER,
        secrets::{CONFIG_MAPS, absence_among, names_of},
    },
    object::{Resource, WatchSpec},
    policy::prelude::*,
};

rules! {
    /// One of Rook's objects names a ConfigMap or a Multus network that is not there.
    ///
    /// The daemons that need it do not start. This covers the selectors of a cluster's networks, and the ConfigMap
    /// of a floating monitor or of an NVMe-oF gateway. `audit` reports each. `check` reports one only where the
    /// files hold a near miss.
    MISSING = Warn "rook-object-missing" on Cluster, reads [&CONFIG_MAPS, &NETWORKS];
}

static NETWORKS: WatchSpec = names_of(&Resource::custom(
    "k8s.cni.cncf.io",
    "v1",
    "NetworkAttachmentDefinition",
    "network-attachment-definitions",
));

pub fn check<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    // The webhook reads neither kind.
    if cx.facts.request.is_some() {
        return;
    }
    let mut need = |source, field: &str| {
        let written = cx.object.text(field);
        // As in `storage/public@eth1`. A selector may also be JSON, which is left alone.
        let name = written.split('@').next().unwrap_or_default().trim();
        let (namespace, name) = name.split_once('/').unwrap_or((&cx.meta.namespace, name));
        let is_plain = !name.is_empty() && !written.contains(['{', '[', ',']);
        if let Some(message) = is_plain.then(|| absence_among(source, namespace, name, cx.facts)).flatten() {
            findings.add(&MISSING, field, message);
        }
    };
    if cx.resource != &CLUSTER {
        return need(&CONFIG_MAPS, "spec.configMapRef");
    }
    need(&CONFIG_MAPS, "spec.mon.floatingMon.configmapName");
    if cx.object.text("spec.network.provider") == "multus" {
        need(&NETWORKS, "spec.network.selectors.public");
        need(&NETWORKS, "spec.network.selectors.cluster");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, rook};

    #[test]
    fn what_a_pod_waits_for_is_in_the_namespace_that_is_meant() {
        let fixture = Fixture::cluster()
            .with(&NETWORKS, [rook::object("net/public", "")])
            .with(&CONFIG_MAPS, [rook::object("rook/drbd", "")]);
        let network =
            |selector| format!("network: {{provider: multus, selectors: {{public: '{selector}'}}}}");
        let monitor = |name| format!("mon: {{floatingMon: {{name: c, configmapName: {name}}}}}");
        rook::CLUSTER.creates_in(
            &fixture,
            &[
                (&network("net/public@eth1"), ""),
                (&network(r#"{"name": "public", "namespace": "net"}"#), ""),
                (&network("public"), "warn rook-object-missing spec.network.selectors.public"),
                (&monitor("drbd"), ""),
                (&monitor("other"), "warn rook-object-missing spec.mon.floatingMon.configmapName"),
            ],
        );
    }
}
