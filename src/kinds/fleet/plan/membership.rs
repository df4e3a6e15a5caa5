//! Who the listed members are, and whether each may be written for.

use std::collections::{BTreeMap, HashMap};

use super::releases::{OwnedReleases, is_owned_by_fleet};
use crate::{
    kinds::fleet::{
        api::{Plugin, Reference, Spec},
        flux::{RELEASES, REPOSITORIES},
        index,
        members::{Access, Kubeconfig},
        rules::attached::MOVED,
        stage::{FLEET_LABEL, Stage, shadowed_by},
    },
    policy::ALLOW,
    reconcile::{Reason, Step, Subject},
    syntax::names::is_dns_subdomain,
    text::quote,
};

pub struct Member<'a> {
    /// As it is listed.
    pub name: &'a str,
    /// What its releases are named after.
    pub release_name: &'a str,
    pub is_reachable: bool,
    /// The error is the step at which its lane stops.
    pub kubeconfig: Result<Kubeconfig, Box<Step>>,
}

#[derive(Default)]
pub struct RollCall<'a> {
    /// In the order of their releases' names.
    pub members: Vec<Member<'a>>,
    /// By the identity of its kubeconfig, the first member that has it.
    clusters: HashMap<String, &'a str>,
    /// A member without releases, of which it is not known yet which cluster it is.
    stranger: Option<&'a str>,
}

impl<'a> RollCall<'a> {
    pub fn of(
        subject: &'a Subject<'a>,
        spec: &'a Spec,
        plugin: &'a Plugin,
        releases: &OwnedReleases<'a>,
    ) -> Self {
        // More than one reference where a duplicate got past admission.
        let mut listed: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (position, reference) in spec.references().iter().enumerate() {
            listed.entry(plugin.release_name(reference.name())).or_default().push((position, reference));
        }
        let names =
            Names { subject, releases, listed: &listed, spoken_for: members_of_older_fleets(subject, spec) };
        // Of two that are one cluster, the one that is installed goes first, and then the earlier.
        let mut in_turn: Vec<_> =
            listed.iter().filter_map(|(name, all)| Some((*name, *all.first()?, all))).collect();
        in_turn.sort_by_key(|(name, (position, _), _)| (!releases.has_any_of(name), *position));

        let mut roll_call = Self::default();
        for (release_name, (_, reference), all) in in_turn {
            let (name, access) = (reference.name(), access(subject, release_name, reference, all));
            let cluster = access.as_ref().ok().and_then(|access| access.kubeconfig.as_ref());
            let cluster = cluster.map(|kubeconfig| kubeconfig.identity(&subject.object.meta.namespace));
            if cluster.is_none() && !releases.has_any_of(release_name) {
                roll_call.stranger = Some(name);
            }
            let moved = cluster.as_ref().and_then(|cluster| names.moved(release_name, cluster));
            let twin = cluster.and_then(|cluster| {
                let installed = names.installed_as_another(&cluster, release_name, name);
                let first = *roll_call.clusters.entry(cluster).or_insert(name);
                if first == name { installed } else { Some(duplicate(first)) }
            });
            let kubeconfig = access.and_then(Access::usable);
            let (is_reachable, halt) =
                (kubeconfig.is_ok(), names.check(release_name).err().or(twin).or(moved));
            let kubeconfig = halt.map_or(kubeconfig, |note| Err(Box::new(Step::Halt(note))));
            roll_call.members.push(Member { name, release_name, is_reachable, kubeconfig });
        }
        roll_call.members.sort_by_key(|member| member.release_name);
        roll_call
    }

    /// What stops the uninstall of a member that has left: it may only have been renamed.
    pub fn objection(&self, departed: &str, releases: &OwnedReleases<'_>) -> Option<Step> {
        let release = Stage::ALL.into_iter().find_map(|stage| releases.get(&RELEASES, stage, departed))?;
        match (release.index_keys.iter().find_map(|cluster| self.clusters.get(cluster)), self.stranger) {
            (Some(successor), _) => Some(Step::Halt(renamed(departed, successor))),
            (None, Some(stranger)) => Some(Step::Wait(Reason::new(
                "RenameSuspected",
                format!(
                    "it is uninstalled once {} has a kubeconfig, which may be this cluster's",
                    quote(stranger)
                ),
            ))),
            (None, None) => None,
        }
    }
}

type Listing<'a> = Vec<(usize, &'a Reference)>;

fn access(
    subject: &Subject<'_>,
    release_name: &str,
    first: &Reference,
    all: &Listing<'_>,
) -> Result<Access, Box<Step>> {
    let invalid = |message| Err(Box::new(Step::Halt(Reason::new("MemberInvalid", message))));
    if !is_dns_subdomain(first.name()) || !is_dns_subdomain(release_name) {
        invalid("no object can have this name")
    } else if all.iter().any(|(_, other)| other.name() != first.name()) {
        invalid("a formerName gives its releases to two members; remove one")
    } else if all.iter().any(|(_, other)| other.kind() != first.kind()) {
        invalid("it is listed under two kinds; remove one")
    } else {
        Access::of(first, &subject.object.meta.namespace, &subject.facts.objects)
    }
}

fn duplicate(other: &str) -> Reason {
    Reason::new(
        "MemberDuplicate",
        format!("it has the kubeconfig of {other}, so they are one cluster; remove one"),
    )
}

fn renamed(from: &str, to: &str) -> Reason {
    let message = format!(
        "{to} has the kubeconfig of {from}, so nothing is installed or removed; list it as {from} again, or hand the releases over by setting overrides.{to}.formerName to {from}"
    );
    Reason::new("MemberRenamed", message)
}

/// Who has which releases' names.
struct Names<'a, 'b> {
    subject: &'a Subject<'a>,
    releases: &'b OwnedReleases<'a>,
    listed: &'b BTreeMap<&'a str, Listing<'a>>,
    /// The members of older Fleets, each with that Fleet's name.
    spoken_for: HashMap<&'a str, &'a str>,
}

impl Names<'_, '_> {
    /// Nothing is written for a member unless the names of all its objects are free or its own.
    fn check(&self, member: &str) -> Result<(), Reason> {
        let taken = |message: String| Err(Reason::new("MemberTaken", message));
        for stage in Stage::ALL {
            let key = stage.key(&self.subject.object.meta.namespace, member);
            for source in [&RELEASES, &REPOSITORIES] {
                let Some(object) = self.subject.facts.objects.all(source).get(&key) else { continue };
                let (kind, name) = (source.resource.kind, &key.name);
                if !is_owned_by_fleet(self.subject, object) {
                    let fleet = quote(object.meta.label(FLEET_LABEL).unwrap_or_default());
                    return taken(format!("{kind} {name} belongs to the Fleet {fleet}, so it is left alone"));
                } else if Stage::of(object) != Some((stage, member)) {
                    return taken(format!("{kind} {name} serves another member; rename one of the two"));
                }
            }
        }
        // Where nothing is installed yet, both claimants must agree on who goes ahead.
        if self.releases.has_any_of(member) {
            Ok(())
        } else if let Some(fleet) = self.spoken_for.get(member) {
            taken(format!("the older Fleet {fleet} has it too; list it in one of them"))
        } else if let Some(other) = shadowed_by(member).filter(|other| self.listed.contains_key(other)) {
            taken(format!("it would share a release with {other}; rename one of the two"))
        } else {
            Ok(())
        }
    }

    /// For a member whose releases all lead elsewhere than to `cluster`. One alone that does is repaired.
    fn moved(&self, member: &str, cluster: &str) -> Option<Reason> {
        let releases = Stage::ALL.into_iter().filter_map(|stage| self.releases.get(&RELEASES, stage, member));
        let targets = Vec::from_iter(releases.flat_map(|release| &release.index_keys));
        let former = targets.first().filter(|_| targets.iter().all(|target| *target != cluster))?;
        let message = format!(
            "its releases use the Secret and key {former}, and are not sent on to {cluster}; \
             put the former back, or if you mean it, set {ALLOW}: {} on the Fleet",
            MOVED.id
        );
        (!MOVED.is_waived_on(&self.subject.object.meta)).then(|| Reason::new("MemberMoved", message))
    }

    /// For a member without releases, whose `cluster` has some under another name or of another Fleet.
    fn installed_as_another(&self, cluster: &str, release_name: &str, name: &str) -> Option<Reason> {
        let release = self.subject.facts.objects.all(&RELEASES).indexed(cluster).next();
        let release = release.filter(|_| !self.releases.has_any_of(release_name))?;
        let (_, other) = Stage::of(release)?;
        let has_left = is_owned_by_fleet(self.subject, release) && !self.listed.contains_key(other);
        Some(if has_left { renamed(other, name) } else { duplicate(other) })
    }
}

fn members_of_older_fleets<'a>(subject: &'a Subject<'a>, spec: &'a Spec) -> HashMap<&'a str, &'a str> {
    let (fleet, members) = (&subject.object.meta, spec.storage_members());
    index::sharing(fleet, &members, &subject.facts.objects)
        .filter(|(other, _)| other.seniority() < fleet.seniority() && !other.is_deleting())
        .flat_map(|(older, shared)| shared.into_iter().map(|member| (member, &*older.name)))
        .collect()
}
