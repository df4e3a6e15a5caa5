//! Rules for edits that take Ceph off a member.

use std::collections::BTreeSet;

use super::{RuleContext, is_beside_kurator};
use crate::{
    kinds::fleet::api::{KURATORS_FINALIZER, UNINSTALL},
    policy::prelude::*,
    text,
};

rules! {
    /// An edit drops a member, or `distributedStorage`, without consent to uninstall Ceph.
    ///
    /// Uninstalling destroys the member's pools and filesystem. To consent, name the member in the annotation
    /// `stowgate.dev/uninstall`. To drop the member and leave Ceph running on it, waive this rule instead.
    /// That works only where Stowgate reconciles: Kurator uninstalls Ceph either way.
    CONSENT_MISSING = Deny "fleet-uninstall-consent";

    /// The annotation `stowgate.dev/uninstall` consents to uninstalling Ceph from a member.
    ///
    /// The member loses Ceph and its data as soon as it leaves the Fleet, or the Fleet is deleted. If you do
    /// not want that, take its name out of the annotation.
    CONSENT_GIVEN = Warn "fleet-uninstall";

    /// The annotation `stowgate.dev/uninstall` names a cluster that is no longer a member.
    ///
    /// Remove the name once that cluster's HelmReleases are gone. If an edit brings the member back, Stowgate
    /// removes the name itself, so that old consent cannot uninstall Ceph a second time. Remove it from your
    /// manifest too.
    CONSENT_SPENT = Warn "fleet-uninstall-spent";

    /// A Fleet that runs Ceph on its members is being deleted.
    ///
    /// Stowgate uninstalls Ceph, with its data, from the members named in `stowgate.dev/uninstall`, and
    /// leaves it running on the rest. With `--cascade=orphan` it leaves Ceph running on all of them. Where
    /// Kurator reconciles, that uninstalls Ceph from every member. While its finalizer `fleet.kurator.dev` holds
    /// the Fleet, what becomes of Ceph is for Kurator to decide.
    DELETION = Warn "fleet-deletion";
}

/// Beyond this, the annotation's value would not fit in a message.
const LONGEST_SUGGESTION: usize = 300;

pub fn departures(cx: &RuleContext<'_>, findings: &mut Findings) {
    let consented: BTreeSet<_> = cx.meta.annotation_list(UNINSTALL).collect();
    if cx.old.is_none() && consented.is_empty() {
        return;
    }
    let members = cx.spec.storage_members();
    let mut leaving = cx.old.map(|old| &old.spec.storage_members() - &members).unwrap_or_default();
    // A member that is given its former name stays, under that name's releases.
    leaving.retain(|name| {
        members.is_empty() || cx.spec.references().iter().all(|listed| listed.name() != *name)
    });

    let unnamed = &leaving - &consented;
    if !unnamed.is_empty() {
        let field = if cx.spec.storage_plugin().is_some() {
            "spec.clusters"
        } else {
            "spec.plugin.distributedStorage"
        };
        let value = Vec::from_iter(leaving.union(&consented).copied()).join(",");
        let consent = match value.len() {
            ..=LONGEST_SUGGESTION => format!("set the annotation {UNINSTALL}: {}", text::mask(&value)),
            _ => format!("name each in the annotation {UNINSTALL}"),
        };
        let or_keep = match is_beside_kurator(cx) || cx.meta.has_finalizer(KURATORS_FINALIZER) {
            true => String::new(),
            false => format!(", or to leave Ceph running, set stowgate.dev/allow: {}", CONSENT_MISSING.id),
        };
        let has_newcomer = cx.old.is_some_and(|old| !members.is_subset(&old.spec.storage_members()));
        let or_rename = if has_newcomer && !is_beside_kurator(cx) {
            "; for a rename, set formerName in overrides"
        } else {
            ""
        };
        let names = text::list(unnamed);
        let message = fix(
            format!("drops {names} without consent"),
            format!("to uninstall Ceph and lose its data, {consent}{or_keep}{or_rename}"),
        );
        findings.add(&CONSENT_MISSING, field, message);
    }

    let mut advise = |rule, names: BTreeSet<&str>, message: fn(String) -> Message| {
        if !names.is_empty() {
            findings.add(
                rule,
                Path::annotation(UNINSTALL),
                message(text::list(names.into_iter().map(quote))),
            );
        }
    };
    advise(&CONSENT_GIVEN, &consented & &leaving, |names| {
        format!("Ceph and its data are now removed from {names}").into()
    });
    advise(&CONSENT_GIVEN, &consented & &members, |names| {
        fix(
            format!("{names} will lose Ceph on leaving, or with the Fleet"),
            "remove the entry to prevent that",
        )
    });
    advise(&CONSENT_SPENT, &(&consented - &members) - &leaving, |names| {
        fix(format!("{names} is not a member"), "remove the entry once its releases are gone")
    });
}

pub fn deletion(cx: &RuleContext<'_>, findings: &mut Findings) {
    let consented: BTreeSet<_> = cx.meta.annotation_list(UNINSTALL).collect();
    let (removed, kept): (Vec<_>, Vec<_>) = cx
        .spec
        .storage_members()
        .into_iter()
        .partition(|member| is_beside_kurator(cx) || consented.contains(member));
    if !removed.is_empty() {
        let unless = if is_beside_kurator(cx) { "" } else { ", unless deleted with --cascade=orphan" };
        let message = format!("Ceph and its data are removed from {}{unless}", text::list(removed));
        findings.add(&DELETION, "metadata.name", message);
    }
    if !kept.is_empty() {
        let message = match cx.meta.has_finalizer(KURATORS_FINALIZER) {
            true => fix(
                format!(
                    "Kurator's finalizer holds this Fleet, so Kurator may uninstall Ceph from {}",
                    text::list(kept)
                ),
                format!("if Kurator is gone, remove the finalizer {KURATORS_FINALIZER}"),
            ),
            false => {
                format!("Ceph keeps running on {}, which {UNINSTALL} does not name", text::list(kept)).into()
            }
        };
        findings.add(&DELETION, "metadata.name", message);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{
        kinds::fleet::{POLICY, api::FLEET},
        testing::{Fixture, fleet::*},
    };

    const GIVEN: &str = "warn fleet-uninstall metadata.annotations[stowgate.dev/uninstall]";
    const SPENT: &str = "warn fleet-uninstall-spent metadata.annotations[stowgate.dev/uninstall]";

    #[test]
    fn a_member_leaves_only_when_it_is_named() {
        let denied = "deny fleet-uninstall-consent spec.clusters";
        let no_plugin = patched(fleet(&["a", "b"]), json!({"spec": {"plugin": null}}));
        for (new, expected) in [
            (fleet(&["b", "c", "a"]), String::new()),
            (fleet(&["a"]), denied.into()),
            (consenting(fleet(&["a"]), " b,"), GIVEN.into()),
            (consenting(fleet(&["a", "b"]), "b"), GIVEN.into()),
            (consenting(fleet(&["a"]), "*"), format!("{denied}\n{SPENT}")),
            (consenting(fleet(&[]), "b"), format!("{denied}\n{GIVEN}")),
            (no_plugin.clone(), "deny fleet-uninstall-consent spec.plugin.distributedStorage".into()),
            (consenting(no_plugin, "a,b"), GIVEN.into()),
        ] {
            assert_eq!(
                Fixture::offline().update(&POLICY, fleet(&["a", "b"]), new.clone()),
                expected,
                "{new}"
            );
        }
    }

    #[test]
    fn the_denial_gives_the_whole_annotation() {
        let verdict =
            Fixture::offline().verdict(&POLICY, consenting(fleet(&[]), "z"), Some(fleet(&["b", "a"])));
        assert!(verdict.findings[0].text().contains("stowgate.dev/uninstall: a,b,z,"), "{verdict:?}");
    }

    #[test]
    fn nothing_is_promised_of_a_fleet_that_kurator_holds() {
        let held =
            |members| patched(fleet(members), json!({"metadata": {"finalizers": ["fleet.kurator.dev"]}}));
        let (fixture, object) = (Fixture::offline(), crate::testing::stored(held(&["a"])));
        let deletion =
            crate::policy::DynPolicy::validate_deletion(&POLICY, &object.document(), &fixture.facts());
        let departure = fixture.verdict(&POLICY, held(&[]), Some(held(&["a"])));
        let texts = Vec::from_iter(deletion.iter().chain(&departure.findings).map(|finding| finding.text()));
        assert!(
            texts[0].starts_with("Kurator's finalizer holds") && !texts.concat().contains("running"),
            "{texts:?}"
        );
    }

    #[test]
    fn deletion_tells_who_keeps_ceph_and_who_loses_it() {
        let warnings = |fixture: Fixture, fleet| {
            fixture.delete(&POLICY, fleet).matches("warn fleet-deletion metadata.name").count()
        };
        let half = || consenting(fleet(&["a", "b"]), "a");
        assert_eq!(warnings(Fixture::offline(), half()), 2);
        assert_eq!(warnings(Fixture::cluster().beside_upstream(&FLEET), half()), 1);
        assert_eq!(warnings(Fixture::offline(), patched(half(), json!({"spec": {"plugin": null}}))), 0);
    }
}
