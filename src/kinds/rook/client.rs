//! CephClient.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{namespace, policy};
use crate::{ceph, policy::prelude::*};

rules! {
    /// A CephClient has a name that Rook reserves for Ceph's own users, or an empty capability.
    ///
    /// Rook creates no such client. The reserved names include `admin` and any that begins with `rgw`. A key
    /// of `caps` other than `mon`, `mgr`, `osd` and `mds` only warns.
    CLIENT = Deny "client-refused";
}

pub static CLIENT_POLICY: Policy<Client> = Policy {
    rules: &[RULES, namespace::RULES],
    checks: &[client, namespace::has_cluster],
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
    let is_reserved = ["admin", "rbd-mirror", "rbd-mirror-peer"].contains(&name.as_str())
        || name.starts_with("rgw")
        || name.strip_prefix("osd.").is_some_and(|id| id.bytes().all(|digit| digit.is_ascii_digit()))
        || name
            .strip_prefix("bootstrap-")
            .is_some_and(|it| DAEMONS.contains(&it) || ["rgw", "rbd-mirror"].contains(&it));
    if is_reserved {
        let message = fix(format!("Rook keeps {} for Ceph's own users", quote(name)), "use another name");
        findings.add(&CLIENT, field, message);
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
