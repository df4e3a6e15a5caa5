//! CephClient.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{collisions, namespace, pause, policy};
use crate::{
    ceph::{self, OPERATORS, version::rook_minor},
    policy::prelude::*,
};

rules! {
    /// A CephClient has a name that Rook reserves for Ceph's own users, or an empty capability.
    ///
    /// Rook creates no such client. The reserved names include `admin` and any that begins with `rgw`. A key
    /// of `caps` other than `mon`, `mgr`, `osd` and `mds` only warns. So do `rbd-mirror-peer` and
    /// `bootstrap-rbd-mirror` where Rook's version cannot be told, since they are reserved only from 1.18 on.
    CLIENT = Deny "client-refused", reads [&OPERATORS];
}

pub static CLIENT_POLICY: Policy<Client> = Policy {
    rules: &[pause::RULES, RULES, collisions::RULES, namespace::RULES],
    checks: &[pause::check, client, collisions::of_client, namespace::has_cluster],
    ..policy(&ceph::CLIENT)
};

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
    let minor = rook_minor(&cx.meta.namespace, &cx.facts.objects);
    let is_newly_reserved = ["rbd-mirror-peer", "bootstrap-rbd-mirror"].contains(&name.as_str());
    let is_reserved = ["admin", "rbd-mirror"].contains(&name.as_str())
        || name.starts_with("rgw")
        || name
            .strip_prefix("osd")
            .and_then(|rest| rest.get(1..))
            .is_some_and(|id| id.bytes().all(|digit| digit.is_ascii_digit()))
        || name.strip_prefix("bootstrap-").is_some_and(|it| DAEMONS.contains(&it) || it == "rgw");
    if is_reserved || (is_newly_reserved && minor.is_none_or(|minor| minor >= 18)) {
        let rook = if is_reserved { "Rook" } else { "from 1.18 on, Rook" };
        let message = fix(format!("{rook} keeps {} for Ceph's own users", quote(name)), "use another name");
        findings.add_as(Severity::denying_if(is_reserved || minor.is_some()), &CLIENT, field, message);
    }
    let caps = Path::new("spec.caps");
    for (daemon, capability) in cx.spec.caps.iter().take(20) {
        if capability.is_empty() {
            findings.add(&CLIENT, caps.key(daemon), fix("Rook rejects an empty capability", "remove it"));
        } else if !DAEMONS.contains(&daemon.as_str()) {
            let message =
                fix("Ceph has no such daemon", suggest(daemon, DAEMONS, "use mon, mgr, osd or mds"));
            findings.warn(&CLIENT, caps.key(daemon), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::rook::*;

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
}
