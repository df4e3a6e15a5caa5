//! Rules for what an offering is: its kind, its release, its neighbours and its end.

use super::RuleContext;
use crate::{
    kinds::{
        offering::{
            api::{OFFERING, OFFERINGS, Role},
            children::{CLIENT, CSVS, Children},
            release::Release,
        },
        shared::{unreconciled, upstream::FUSION_AGENT},
    },
    policy::{Operator, prelude::*},
};

rules! {
    /// An edit changes `spec.kind`.
    ///
    /// What was installed for the former kind would be left behind, with nothing to manage it. Delete the
    /// offering and create a new one.
    KIND_IMMUTABLE = Deny "offering-kind-immutable";

    /// The offering is of kind `DF`, a storage provider.
    ///
    /// Stowgate sets up clients only, so it admits this offering and installs nothing for it. A client's kind
    /// is `DFC`.
    KIND_PROVIDER = Warn "offering-kind-provider";

    /// The namespace already has an offering, or the cluster already has a client.
    ///
    /// The objects that an offering installs have fixed names, so a namespace can hold one offering, and a
    /// cluster one of kind `DFC`. Edit the existing one, or delete it first. If it is already being deleted
    /// this only warns, and the new offering waits for it to go.
    SINGLETON = Deny "offering-singleton" on Cluster, reads [&OFFERINGS];

    /// `spec.release` is not a version.
    ///
    /// Its major and minor version pick the catalog and the channel of the client operator, so write the
    /// provider's, such as `"4.22"`. A release before 4.12 only warns: none is known to have a client operator.
    RELEASE_FORMAT = Deny "release-format";

    /// `spec.release` changes to one that the installed client operator cannot upgrade to.
    ///
    /// The operator upgrades one minor version at a time, and never goes back. Nor can it go from 4.15 to
    /// 4.16, where the StorageClient becomes cluster-scoped: for that, delete the offering and then the CRD
    /// `storageclients.ocs.openshift.io`.
    ///
    /// The new release is compared with the operator's ClusterServiceVersions in the namespace. Any release
    /// is accepted while there is none, and so is a release whose ClusterServiceVersion is still there.
    /// `stowgate check` cannot see them, so it compares with the old file and only warns.
    RELEASE_CHANGE = Deny "release-change" on Cluster, reads [&CSVS];

    /// The upstream agent reconciles this offering, and ignores its `spec.release`.
    ///
    /// It installs 4.12 whatever the field says. Write `"4.12"`, so that the manifest says what runs. Beside
    /// the agent, this warning replaces `release-format` and `release-change`.
    RELEASE_IGNORED = Warn "release-ignored";

    /// Deleting the offering disconnects the cluster from its storage provider.
    ///
    /// Stowgate waits until no PersistentVolume uses the client, then offboards the cluster and uninstalls
    /// the client operator. With `--cascade=orphan` it keeps everything. Where the upstream agent reconciles,
    /// that deletes the offering's whole namespace.
    DELETION = Warn "offering-deletion";
}

pub fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    kind(cx, findings);
    release(cx, findings);
    singleton(cx, findings);
    reconciled(cx, findings);
}

const FIELD: &str = "spec.release";

fn kind(cx: &RuleContext<'_>, findings: &mut Findings) {
    if let Some(old) = cx.old.filter(|old| old.spec.kind != cx.spec.kind) {
        let (from, to) = (old.spec.kind.as_str(), cx.spec.kind.as_str());
        let message =
            fix(format!("cannot change from {from} to {to}"), "delete the offering and create a new one");
        findings.add(&KIND_IMMUTABLE, "spec.kind", message);
    } else if cx.spec.kind == Role::Provider && cx.facts.operator_of(&OFFERING) != Operator::Upstream {
        findings.add(&KIND_PROVIDER, "spec.kind", fix("Stowgate does not reconcile DF", "a client is DFC"));
    }
}

fn release(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (written, release) = (&cx.spec.release, Release::parse(&cx.spec.release));
    match (cx.spec.kind, cx.facts.operator_of(&OFFERING), release) {
        (Role::Provider, ..) | (_, Operator::Unknown, _) | (_, Operator::Upstream, Some(Release::FIRST)) => {}
        (_, Operator::Upstream, _) => {
            findings.add(
                &RELEASE_IGNORED,
                FIELD,
                format!("the upstream agent installs 4.12, not {}", quote(written)),
            );
        }
        (_, Operator::Stowgate, None) => {
            let message = fix(
                format!(r#"{} is not a version"#, quote(written)),
                format!(r#"write the provider's, such as "{}""#, Release::DEFAULT),
            );
            findings.add(&RELEASE_FORMAT, FIELD, message);
        }
        (_, Operator::Stowgate, Some(release)) => {
            if release < Release::FIRST {
                let message =
                    fix(format!("{release} may have no client operator"), "use the provider's release");
                findings.warn(&RELEASE_FORMAT, FIELD, message);
            }
            release_change(release, cx, findings);
        }
    }
}

fn release_change(to: Release, cx: &RuleContext<'_>, findings: &mut Findings) {
    let before = cx.old.and_then(|old| Release::parse(&old.spec.release));
    if before == Some(to) {
        return;
    }
    let objects = &cx.facts.objects;
    let as_written = before.filter(|old| *old >= Release::FIRST).and_then(|old| upgrade_problem(old, to));
    let installed: Vec<_> =
        Children { offering: cx.meta, objects }.releases().map(|(release, _)| release).collect();
    match installed.iter().min() {
        None if objects.known(&CSVS).is_none() => {
            as_written.into_iter().for_each(|problem| findings.warn(&RELEASE_CHANGE, FIELD, problem));
        }
        None if to >= Release::CLUSTER_SCOPED
            && objects.definition(&CLIENT).is_some_and(|crd| crd.namespaced) =>
        {
            let message = fix(
                format!("{to} cannot be installed over an older client's CRD"),
                format!("delete {CLIENT} if no client uses it"),
            );
            findings.warn(&RELEASE_CHANGE, FIELD, message);
        }
        Some(running) if !installed.contains(&to) => {
            // One step from an upgrade that is still under way may yet work out.
            let severity = if as_written.is_some() { Severity::Deny } else { Severity::Warn };
            upgrade_problem(*running, to)
                .into_iter()
                .for_each(|problem| findings.add_as(severity, &RELEASE_CHANGE, FIELD, problem));
        }
        _ => {}
    }
}

fn upgrade_problem(from: Release, to: Release) -> Option<Message> {
    let problem = if to < from {
        fix("is a downgrade, which OLM cannot do", format!("keep {from}"))
    } else if from < Release::CLUSTER_SCOPED && to >= Release::CLUSTER_SCOPED {
        fix(
            "changes the StorageClient's scope, which cannot be done in place",
            format!("stay below 4.16, or delete the offering and then the CRD {CLIENT}"),
        )
    } else if to != from && !to.directly_follows(from) {
        fix("skips a minor version", format!("go to {} first", from.next()))
    } else {
        return None;
    };
    Some(problem.after(format!("{from} to {to} ")))
}

fn singleton(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(rival) = cx.spec.kind.rival(cx.meta, cx.old.is_none(), &cx.facts.objects) else { return };
    let other = cx.facts.mention("offering", rival, &cx.meta.namespace);
    if rival.is_deleting() {
        let message = fix(format!("{other} is still being deleted"), "this offering waits for that");
        return findings.warn(&SINGLETON, "metadata.name", message);
    }
    let place = if rival.namespace == cx.meta.namespace { "the namespace" } else { "the cluster" };
    let message = fix(format!("{place} already has {other}"), "edit that one, or delete it first");
    findings.add(&SINGLETON, "metadata.name", message);
}

/// Stowgate would do nothing for a provider, even if asked.
fn reconciled(cx: &RuleContext<'_>, findings: &mut Findings) {
    if cx.spec.kind == Role::Client {
        unreconciled::check(&FUSION_AGENT, cx, findings);
    }
}

pub fn deletion(cx: &RuleContext<'_>, findings: &mut Findings) {
    let message = match (cx.facts.operator_of(&OFFERING), cx.spec.kind) {
        (Operator::Upstream, _) => "the upstream agent deletes the whole namespace with its offering",
        (_, Role::Client) => "offboards once its volumes are gone, unless deleted with --cascade=orphan",
        (_, Role::Provider) => return,
    };
    findings.add(&DELETION, "metadata.name", message);
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{kinds::offering::POLICY, testing::Fixture};

    /// The ticket expires in 2286.
    const CONFIG: &str = "providerEndpoint: a:1\nonboardingTicket: \
        eyJleHBpcmF0aW9uRGF0ZSI6Ijk5OTk5OTk5OTkiLCJzdWJqZWN0Um9sZSI6Im9jcy1jbGllbnQifQ==.c2ln";

    fn offering(key: &str, kind: &str, release: &str) -> Value {
        let (namespace, name) = key.split_once('/').unwrap();
        json!({"metadata": {"namespace": namespace, "name": name}, "spec": {"kind": kind, "release": release, "config": CONFIG}})
    }

    #[test]
    fn a_release_moves_up_one_minor_at_a_time_from_what_is_installed() {
        let (denied, warned) = ("deny release-change spec.release", "warn release-change spec.release");
        for (installed, from, to, expected) in [
            ("4.12", "4.12", "4.12.5", ""),
            ("4.12", "", "4.13", ""),
            ("4.16", "4.16", "4.17", ""),
            ("4.22", "4.22", "5.0", ""),
            ("", "4.12", "4.14", ""),
            ("4.12", "4.13", "4.12", ""),
            ("4.12 4.13", "4.13", "4.12", ""),
            ("4.18", "4.16", "4.18", ""),
            ("4.18", "4.16", "4.16", ""),
            ("4.12", "4.13", "4.14", warned),
            ("4.13", "4.13", "4.12", denied),
            ("4.12", "4.12", "4.14", denied),
            ("4.15", "4.15", "4.16", denied),
            ("4.12", "4.12", "latest", "deny release-format spec.release"),
            ("", "4.11", "4.11", "warn release-format spec.release"),
        ] {
            let csv = |release| json!({"metadata": {"namespace": "a", "name": format!("ocs-client-operator.v{release}.1")}});
            let fixture =
                Fixture::cluster().installed(&OFFERING).with(&CSVS, installed.split_whitespace().map(csv));
            let found = fixture.update(&POLICY, offering("a/a", "DFC", from), offering("a/a", "DFC", to));
            assert_eq!(found, expected, "{from} to {to} on {installed}");
        }
        let (old, new) = (offering("a/a", "DFC", "4.13"), offering("a/a", "DFC", "4.12"));
        assert_eq!(Fixture::offline().update(&POLICY, old, new), warned);
    }

    #[test]
    fn an_older_clients_crd_is_in_the_way_of_4_16() {
        let fixture = Fixture::cluster().installed(&OFFERING).installed(&CLIENT).with(&CSVS, []);
        assert_eq!(fixture.create(&POLICY, offering("a/a", "DFC", "4.15")), "");
        assert_eq!(
            fixture.create(&POLICY, offering("a/a", "DFC", "4.16")),
            "warn release-change spec.release"
        );
    }

    #[test]
    fn beside_the_upstream_agent_the_release_only_warns() {
        let fixture = Fixture::cluster().beside_upstream(&OFFERING);
        let change =
            |from, to| fixture.update(&POLICY, offering("a/a", "DFC", from), offering("a/a", "DFC", to));
        assert_eq!(
            [change("4.12", "4.14"), change("4.14", "4.12")],
            ["warn release-ignored spec.release", ""]
        );
    }

    #[test]
    fn a_provider_is_left_alone_and_cannot_become_a_client() {
        let provider = json!({"spec": {"kind": "DF", "release": "any", "config": "["}});
        assert_eq!(
            Fixture::offline().create(&POLICY, provider.clone()),
            "warn offering-kind-provider spec.kind"
        );
        let changed = Fixture::offline().update(&POLICY, provider, offering("a/a", "DFC", ""));
        assert!(changed.starts_with("deny offering-kind-immutable spec.kind"), "{changed}");
    }

    #[test]
    fn one_offering_a_namespace_and_one_client_a_cluster() {
        let beside =
            |other| Fixture::cluster().with(&OFFERINGS, [other]).create(&POLICY, offering("a/a", "DFC", ""));
        let mut deleting = offering("b/b", "DFC", "");
        deleting["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
        assert_eq!(beside(offering("b/b", "DFC", "")), "deny offering-singleton metadata.name");
        assert_eq!(beside(offering("a/b", "DF", "")), "deny offering-singleton metadata.name");
        assert_eq!(beside(offering("b/b", "DF", "")), "");
        assert_eq!(beside(deleting), "warn offering-singleton metadata.name");
    }

    #[test]
    fn deleting_a_client_warns() {
        let delete = |kind| Fixture::offline().delete(&POLICY, offering("a/a", kind, ""));
        assert_eq!([delete("DFC"), delete("DF")], ["warn offering-deletion metadata.name", ""]);
    }
}
