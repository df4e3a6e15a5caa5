//! Rules for the list of members, and for the names that come of it.

use std::collections::HashSet;

use super::RuleContext;
use crate::{
    kinds::fleet::{
        api::Reference,
        index::{self, FLEETS},
        members::source_of,
        stage::{Stage, shadowed_by},
    },
    policy::prelude::*,
    syntax::names::{LONGEST_LABEL, is_dns_subdomain},
    text,
};

rules! {
    /// The Fleet's name is longer than 63 characters.
    ///
    /// The name becomes a label value on each HelmRelease, and the API server refuses a longer one. Shorten
    /// it.
    NAME_LENGTH = Deny "fleet-name-length";

    /// A member in `spec.clusters` has no name, or an invalid one.
    ///
    /// No AttachedCluster or Cluster can have that name, so the member would never be found. A name longer
    /// than 53 characters warns, since Flux puts the HelmRelease's name, which is longer still, into a label.
    ///
    /// In a Fleet without `distributedStorage`, an invalid name, a wrong kind and a duplicate member only
    /// warn.
    MEMBER_NAME = Deny "fleet-member-name";

    /// A member's kind is neither `AttachedCluster` nor `Cluster`.
    ///
    /// Only these two supply the kubeconfig with which Flux installs Rook on the member. Without a `kind`, it
    /// is a `Cluster`.
    MEMBER_KIND = Deny "fleet-member-kind";

    /// `spec.clusters` lists a name twice, with the same kind or different ones.
    ///
    /// HelmReleases are named after the member and not its kind, so the two entries would share them. Remove
    /// one.
    MEMBER_DUPLICATE = Deny "fleet-member-duplicate";

    /// Two members' HelmReleases would have the same name.
    ///
    /// For example, `rook-ceph-a` would be both the Ceph cluster of the member `a` and Rook's operator on the
    /// member `ceph-a`. Writing one over the other would uninstall Ceph. Rename one of the members.
    MEMBER_COLLISION = Deny "fleet-member-collision";

    /// A member is given a namespace other than the Fleet's.
    ///
    /// The field is ignored: members are looked up in the Fleet's namespace, where a different cluster may
    /// have that name. Remove the field, and keep the AttachedCluster or Cluster in the Fleet's namespace.
    MEMBER_NAMESPACE = Warn "fleet-member-namespace";

    /// Another Fleet installs storage on the same member.
    ///
    /// A member's HelmReleases can belong to only one Fleet. The other Fleet reports `MemberTaken`, and
    /// installs nothing on that member. List each member in one Fleet.
    MEMBER_SHARED = Warn "fleet-member-shared" on Cluster, reads [&FLEETS];
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    name(cx, findings);
    references(cx, findings);
    rivals(cx, findings);
}

const CLUSTERS: Path<'_> = Path::new("spec.clusters");
const MOST_RIVALS_NAMED: usize = 5;
const LONGEST_MEMBER: usize = LONGEST_LABEL - Stage::Cluster.prefix().len();

fn name(cx: &RuleContext<'_>, findings: &mut Findings) {
    let length = cx.meta.name.len();
    if length > LONGEST_LABEL && cx.spec.storage_plugin().is_some() {
        let message = fix(
            format!("has {length} characters and must fit in a label"),
            format!("use {LONGEST_LABEL} at most"),
        );
        findings.add(&NAME_LENGTH, "metadata.name", message);
    }
}

fn references(cx: &RuleContext<'_>, findings: &mut Findings) {
    let has_storage = cx.spec.storage_plugin().is_some();
    let severity = if has_storage { Severity::Deny } else { Severity::Warn };
    let mut names = HashSet::with_capacity(cx.spec.references().len());
    for (path, reference) in CLUSTERS.named_entries(cx.spec.references(), |reference| reference.name()) {
        let (name, kind) = (reference.name(), reference.kind());
        if !is_dns_subdomain(name) {
            let fault = if name.is_empty() {
                "is missing".into()
            } else {
                format!("{} is no object's name", quote(name))
            };
            let message = fix(fault, "name an AttachedCluster or a Cluster");
            findings.add_as(severity, &MEMBER_NAME, path.field("name"), message);
        } else if !names.insert(name) {
            let message = fix(format!("{} is listed twice", quote(name)), "remove one");
            findings.add_as(severity, &MEMBER_DUPLICATE, path.field("name"), message);
        } else if has_storage && name.len() > LONGEST_MEMBER {
            let message = fix(
                "is too long for the labels that Flux adds",
                format!("use {LONGEST_MEMBER} characters at most"),
            );
            findings.warn(&MEMBER_NAME, path.field("name"), message);
        }
        if source_of(kind).is_none() {
            let message =
                fix(format!("{} is not a kind of member", quote(kind)), "use AttachedCluster or Cluster");
            findings.add_as(severity, &MEMBER_KIND, path.field("kind"), message);
        }
        if let Some(namespace) = foreign_namespace(reference, &cx.meta.namespace) {
            let message =
                fix(format!("{} is ignored", quote(namespace)), "a member lives in the Fleet's namespace");
            findings.add(&MEMBER_NAMESPACE, path.field("namespace"), message);
        }
    }
    if !has_storage {
        return;
    }
    for (path, reference) in CLUSTERS.entries(cx.spec.references()) {
        let name = reference.name();
        if let Some(other) = shadowed_by(name).filter(|other| names.contains(other)) {
            let message =
                fix(format!("{} and {} would share a release", quote(name), quote(other)), "rename one");
            findings.add(&MEMBER_COLLISION, path.field("name"), message);
        }
    }
}

/// A file may leave the Fleet's own namespace open.
fn foreign_namespace<'a>(reference: &'a Reference, own: &str) -> Option<&'a str> {
    reference.namespace.as_deref().filter(|other| !other.is_empty() && !own.is_empty() && *other != own)
}

fn rivals(cx: &RuleContext<'_>, findings: &mut Findings) {
    let members = cx.spec.storage_members();
    for (other, shared) in index::sharing(cx.meta, &members, &cx.facts.objects).take(MOST_RIVALS_NAMED) {
        let message = fix(
            format!("{} also has {}", cx.facts.name("Fleet", other), text::list(shared)),
            "list each member in one Fleet",
        );
        findings.add(&MEMBER_SHARED, CLUSTERS, message);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{
        kinds::fleet::POLICY,
        testing::{Fixture, fleet::*},
    };

    #[test]
    fn each_fault_in_the_list_has_its_rule() {
        for (clusters, expected) in [
            (json!([{"name": "a"}, {"name": "csi-a", "kind": "Cluster", "namespace": "n"}]), ""),
            (json!([{"kind": "Cluster"}]), "deny fleet-member-name spec.clusters[0].name"),
            (json!([{"name": "A b"}]), "deny fleet-member-name spec.clusters[0].name"),
            (json!([{"name": "a".repeat(54)}]), "warn fleet-member-name spec.clusters[0].name"),
            (json!([{"name": "a", "kind": "Pod"}]), "deny fleet-member-kind spec.clusters[0].kind"),
            (
                json!([{"name": "a", "namespace": "m"}]),
                "warn fleet-member-namespace spec.clusters[0].namespace",
            ),
            (
                json!([{"name": "a"}, {"name": "a", "kind": "AttachedCluster"}]),
                "deny fleet-member-duplicate spec.clusters[1].name",
            ),
            (json!([{"name": "ceph-a"}, {"name": "a"}]), "deny fleet-member-collision spec.clusters[0].name"),
            (json!([{"name": 1}]), "deny field-type spec.clusters[0].name"),
        ] {
            let fleet = patched(fleet(&[]), json!({"spec": {"clusters": clusters}}));
            assert_eq!(Fixture::offline().create(&POLICY, fleet), expected, "{clusters}");
        }
    }

    #[test]
    fn only_a_fleet_with_storage_is_denied() {
        let long = patched(fleet(&["a", "a"]), json!({"metadata": {"name": "f".repeat(64)}}));
        assert_eq!(
            Fixture::offline().create(&POLICY, long.clone()),
            "deny fleet-name-length metadata.name\ndeny fleet-member-duplicate spec.clusters[1].name"
        );
        let plain = patched(long, json!({"spec": {"plugin": null}}));
        assert_eq!(
            Fixture::offline().create(&POLICY, plain),
            "warn fleet-member-duplicate spec.clusters[1].name"
        );
    }

    #[test]
    fn a_member_of_another_storage_fleet_warns() {
        let beside = |other| Fixture::cluster().with(&FLEETS, [other]).create(&POLICY, fleet(&["a"]));
        assert_eq!(beside(older_fleet(&["a"])), "warn fleet-member-shared spec.clusters");
        assert_eq!(beside(older_fleet(&["b"])), "");
        assert_eq!(beside(patched(older_fleet(&["a"]), json!({"spec": {"plugin": null}}))), "");
        assert_eq!(beside(patched(older_fleet(&["a"]), json!({"metadata": {"namespace": "m"}}))), "");
    }
}
