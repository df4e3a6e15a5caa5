//! Rules for what is set for one member.

use std::collections::BTreeSet;

use super::{RuleContext, cluster::is_object, origin::OVERRIDES};
use crate::{
    kinds::fleet::{api::Reference, values},
    policy::prelude::*,
    syntax::names::is_dns_subdomain,
};

rules! {
    /// A key of `overrides` is not the name of a member.
    ///
    /// That override has no effect. If the name is misspelt, the member that you meant gets the Fleet's own
    /// nodes and devices. Correct the name, or remove the override.
    UNUSED = Warn "fleet-override-unused";

    /// An override's `formerName` is invalid or in use, or the overrides are too large.
    ///
    /// A renamed member keeps the HelmReleases of its `formerName`. So that name cannot also be in
    /// `spec.clusters`, or be another member's `formerName`.
    ///
    /// Each override gets a copy of the Fleet's Helm values, and the copies may total 8 MiB. Past that, split
    /// the Fleet or shorten `extraArgs`.
    INVALID = Deny "fleet-override-invalid";
}

/// Each is compared with every member.
const MOST_SUGGESTED: usize = 10;

pub fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some((plugin, overrides)) =
        cx.spec.storage_plugin().and_then(|it| Some((it, it.overrides.as_ref()?)))
    else {
        return;
    };
    if values::are_too_large(plugin) {
        let message = fix("are too many for values of this size", "split the Fleet, or shorten extraArgs");
        findings.add(&INVALID, OVERRIDES, message);
    }
    let listed: BTreeSet<_> = cx.spec.references().iter().map(Reference::name).collect();
    let mut taken: BTreeSet<_> =
        listed.iter().copied().filter(|name| plugin.release_name(name) == *name).collect();
    let mut suggestions = 0..MOST_SUGGESTED;
    for (name, own) in overrides {
        let (path, former) = (OVERRIDES.key(name), plugin.release_name(name));
        is_object(own.extra_args.as_deref(), path.field("extraArgs"), findings);
        if !listed.contains(name.as_str()) {
            let meant = suggestions.next().and_then(|_| closest(name, listed.iter().copied()));
            let advice =
                meant.map_or("remove it".to_owned(), |meant| format!("did you mean {}?", quote(meant)));
            findings.add(&UNUSED, path, fix("names no member", advice));
        } else if former != name && !is_dns_subdomain(former) {
            let message = fix(format!("no member was ever named {}", quote(former)), "remove it");
            findings.add(&INVALID, path.field("formerName"), message);
        } else if former != name && !taken.insert(former) {
            let message = fix(
                format!("the releases of {} serve another member", quote(former)),
                "remove that one from spec.clusters",
            );
            findings.add(&INVALID, path.field("formerName"), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::{
        kinds::fleet::POLICY,
        testing::{Fixture, fleet::*},
    };

    const AT: &str = "spec.plugin.distributedStorage";

    fn with(members: &[&str], overrides: Value) -> Value {
        patched(fleet(members), json!({"spec": {"plugin": {"distributedStorage": {"overrides": overrides}}}}))
    }

    #[test]
    fn an_overrides_faults_are_found_at_its_own_fields() {
        let disks = json!({"nodes": [{"name": "n"}], "devices": [{"name": "sd*"}]});
        let crowded = json!({"extraArgs": {"cephClusterSpec": {"mon": {"count": 11}}}});
        for (overrides, expected) in [
            (json!({"a": disks}), "warn cluster-device-name AT.overrides.a.devices[0].name"),
            (
                json!({"b": crowded}),
                "deny cluster-daemon-count AT.overrides.b.extraArgs.cephClusterSpec.mon.count",
            ),
            (json!({"a": {"extraArgs": 1}}), "deny fleet-extra-args AT.overrides.a.extraArgs"),
            (
                json!({"a": {"devices": [{"nam": "a"}]}}),
                "warn fleet-unknown-key AT.overrides.a.devices[0].nam",
            ),
            (json!({"c": {}}), "warn fleet-override-unused AT.overrides.c"),
            (json!({"a": {"formerName": "b"}}), "deny fleet-override-invalid AT.overrides.a.formerName"),
        ] {
            assert_eq!(
                Fixture::offline().create(&POLICY, with(&["a", "b"], overrides)),
                expected.replace("AT", AT)
            );
        }
    }

    #[test]
    fn each_member_is_compared_with_what_it_ran_on() {
        let disks = json!({"nodes": [{"name": "n"}], "devices": [{"name": "sdb"}]});
        let update = |old, new| Fixture::offline().update(&POLICY, old, new);
        let narrow = || with(&["a", "b"], json!({"a": disks}));
        assert_eq!(update(fleet(&["a", "b"]), narrow()), "");
        assert_eq!(
            update(narrow(), fleet(&["a", "b"])),
            format!("deny storage-widened {AT}.storage.storage")
        );

        // The Fleet's own list may go once no member runs on it.
        let shared = json!({"spec": {"plugin": {"distributedStorage": {"storage": {"storage": disks}}}}});
        assert_eq!(update(patched(fleet(&["a"]), shared), with(&["a"], json!({"a": disks}))), "");
    }

    #[test]
    fn a_rename_that_names_the_former_name_drops_no_member() {
        let renamed = with(&["b"], json!({"b": {"formerName": "a"}}));
        assert_eq!(Fixture::offline().update(&POLICY, fleet(&["a"]), renamed), "");
    }
}
