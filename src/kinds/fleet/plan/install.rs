//! The lane of a listed member: Rook's operator, the CSI drivers, then the cluster.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use serde_json::{Value, value::RawValue};

use super::{
    releases::{OwnedReleases, is_owned_by_fleet},
    status::MemberCounts,
    versions::Versions,
};
use crate::{
    kinds::{
        fleet::{
            api::{Plugin, Reference, Spec},
            flux::{self, Health, Installation, RELEASES, REPOSITORIES},
            index,
            members::{self, Kubeconfig},
            rules::cluster::{Cluster, DATA_DIR_FORMAT, EXTRA_ARGS},
            stage::{FLEET_LABEL, Stage, shadowed_by},
            values,
            version::{self, Version},
        },
        rook::chart::CLUSTER_SPEC,
        shared::{DATA_DIR_RESERVED, STORAGE_NODES_IGNORED},
    },
    object::{Meta, Stored, decode, raw},
    policy::general::FIELD_TYPE,
    reconcile::{Lane, Reason, Step, Subject},
    syntax::names::is_dns_subdomain,
    text::quote,
};

/// What all of a Fleet's lanes share, worked out once.
pub struct Installer<'a> {
    subject: &'a Subject<'a>,
    plugin: &'a Plugin,
    releases: &'a OwnedReleases<'a>,
    /// More than one reference where a duplicate got past admission.
    members: BTreeMap<&'a str, Vec<&'a Reference>>,
    /// The members of older Fleets, each with that Fleet's name.
    spoken_for: HashMap<&'a str, &'a str>,
    versions: Versions,
    cluster: Cluster<'a>,
    operator_values: Option<Arc<RawValue>>,
    cluster_values: Arc<RawValue>,
    csi_values: Arc<RawValue>,
    /// A broken rule that would leave a member with disks or a directory that cannot be taken back.
    hazard: Option<Reason>,
}

impl<'a> Installer<'a> {
    pub fn new(
        subject: &'a Subject<'a>,
        spec: &'a Spec,
        plugin: &'a Plugin,
        releases: &'a OwnedReleases<'a>,
    ) -> Self {
        let mut members: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for reference in spec.references() {
            members.entry(reference.name()).or_default().push(reference);
        }
        let versions = Versions::of(&subject.object.meta, plugin, releases, members.keys().copied());
        let hazards = [&STORAGE_NODES_IGNORED, &DATA_DIR_RESERVED, &DATA_DIR_FORMAT, &FIELD_TYPE];
        let hazard = subject.denials().find(|denial| hazards.iter().any(|rule| rule.id == denial.rule.id));
        Self {
            subject,
            plugin,
            releases,
            members,
            spoken_for: members_of_older_fleets(subject, spec),
            versions,
            cluster: Cluster::of(plugin, subject.facts),
            operator_values: plugin.extra_args.clone().map(Arc::from),
            cluster_values: values::cluster(plugin).into(),
            csi_values: raw::of(&values::csi_drivers()).into(),
            hazard: hazard.map(Reason::invalid_spec),
        }
    }

    pub fn record_versions(&self) -> Step {
        self.versions.record(!self.members.is_empty())
    }

    pub fn add_lanes(&self, lanes: &mut Vec<Lane>) -> MemberCounts {
        let mut ready = 0;
        for (&member, references) in &self.members {
            let kubeconfig = self.kubeconfig(member, references);
            ready += usize::from(kubeconfig.is_ok());
            let mut steps = self.releases.adopt(member);
            match (self.check_names(member).and_then(|()| self.check_extra_args()), kubeconfig) {
                (Err(note), _) => steps.push(Step::Halt(note)),
                (_, Err(stop)) => steps.push(*stop),
                (Ok(()), Ok(kubeconfig)) => self.install(member, &kubeconfig, &mut steps),
            }
            let name = if is_dns_subdomain(member) { member.to_owned() } else { quote(member) };
            lanes.push(Lane { name, steps });
        }
        MemberCounts::of(ready, self.members.len())
    }

    fn fleet(&self) -> &'a Meta {
        &self.subject.object.meta
    }

    fn kubeconfig(&self, member: &str, references: &[&Reference]) -> Result<Kubeconfig, Box<Step>> {
        let invalid = |message| Err(Box::new(Step::Halt(Reason::new("MemberInvalid", message))));
        match references {
            _ if !is_dns_subdomain(member) => invalid("no object can have this name"),
            [first, rest @ ..] if rest.iter().all(|other| other.kind() == first.kind()) => {
                members::kubeconfig(first, &self.fleet().namespace, &self.subject.facts.objects)
            }
            _ => invalid("it is listed under two kinds; remove one"),
        }
    }

    fn check_extra_args(&self) -> Result<(), Reason> {
        match self.plugin.extra_args.as_deref().is_none_or(raw::is_object) {
            true => Ok(()),
            false => Err(Reason::invalid_spec(format!("extraArgs is not an object [{}]", EXTRA_ARGS.id))),
        }
    }

    /// Nothing is written for a member unless the names of all its objects are free or its own.
    fn check_names(&self, member: &str) -> Result<(), Reason> {
        let taken = |message: String| Err(Reason::new("MemberTaken", message));
        for stage in Stage::ALL {
            let key = stage.key(&self.fleet().namespace, member);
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
        } else if let Some(other) = shadowed_by(member).filter(|other| self.members.contains_key(other)) {
            taken(format!("it would share a release with {other}; rename one of the two"))
        } else {
            Ok(())
        }
    }

    fn install(&self, member: &str, kubeconfig: &Kubeconfig, steps: &mut Vec<Step>) {
        let existing = |source, stage| self.releases.get(source, stage, member);
        let version = self.versions.get(member);
        let operator = Installation {
            fleet: self.fleet(),
            member,
            kubeconfig,
            stage: Stage::Operator,
            repository: self.plugin.repository().unwrap_or(Stage::Operator.default_repository()),
            chart: self.plugin.chart_name().unwrap_or(Stage::Operator.default_chart()),
            version,
            values: self.operator_values.as_ref(),
        };
        self.add_stage(&operator, steps);

        // Only Flux knows what a range comes to, and this plan may have been made before it said.
        let operator_release = existing(&RELEASES, Stage::Operator);
        let rook =
            Version::parse(version).or_else(|| Version::parse(&flux::resolved_version(operator_release?)?));
        if Version::parse(version).is_none()
            && !operator_release.is_some_and(|release| is_ready_at(release, version))
        {
            return steps.push(Step::Wait(Reason::new(
                Stage::Operator.waiting_reason(),
                "waiting for Flux to pick a version",
            )));
        }
        if rook.is_none_or(Version::needs_csi_drivers) {
            // A Fleet has no field for these two, so an edit to the objects themselves stands.
            let stage = Stage::CsiDrivers;
            let url = existing(&REPOSITORIES, stage).map(|repository| repository.value("spec.url"));
            let version = existing(&RELEASES, stage).map(flux::version_of);
            let drivers = Installation {
                stage,
                repository: url.as_ref().and_then(Value::as_str).unwrap_or(stage.default_repository()),
                chart: stage.default_chart(),
                version: version.as_deref().unwrap_or(version::CSI_DRIVERS),
                values: Some(&self.csi_values),
                ..operator
            };
            self.add_stage(&drivers, steps);
        }

        let stage = Stage::Cluster;
        let cluster = Installation {
            stage,
            chart: stage.default_chart(),
            values: Some(&self.cluster_values),
            ..operator
        };
        let running = existing(&RELEASES, stage);
        if let Some(hazard) = &self.hazard
            && !running.is_some_and(|release| self.has_our_disks(release))
        {
            steps.push(Step::Halt(hazard.clone()));
        }
        // Where only others have edited the release, applying it is a repair and no change.
        let outdated = running.filter(|release| !cluster.release().is_revision_of(release));
        steps.extend(outdated.and_then(|release| self.unsafe_change(release)).map(Step::Halt));
        self.add_stage(&cluster, steps);
    }

    /// Admission compares a Fleet with its last version, which a new or restored one does not have.
    fn unsafe_change(&self, release: &Stored) -> Option<Reason> {
        let denials = self.cluster.denials_of_change(flux::values_of(release));
        let denial = denials.iter().find(|denial| !denial.rule.is_waived_on(self.fleet()))?;
        Some(Reason::new(
            "UnsafeChange",
            format!("HelmRelease {} is left as it is: {denial}", release.meta.name),
        ))
    }

    fn has_our_disks(&self, release: &Stored) -> bool {
        ["storage", "dataDirHostPath"].into_iter().all(|key| {
            let setting = |values| raw::get(values, &[CLUSTER_SPEC, key]).map(|raw| decode::<Value>("", raw));
            setting(flux::values_of(release)) == setting(&self.cluster_values)
        })
    }

    fn add_stage(&self, installation: &Installation<'_>, steps: &mut Vec<Step>) {
        let &Installation { stage, member, chart, .. } = installation;
        let existing = self.releases.get(&RELEASES, stage, member);
        if let Some(release) = existing.filter(|release| flux::chart_of(release).chart != chart) {
            let (name, chart) = (&release.meta.name, quote(chart));
            let message = format!(
                "Flux would uninstall HelmRelease {name} to change its chart to {chart}; edit it by hand if you mean that"
            );
            return steps.push(Step::Halt(Reason::new("ChartChanged", message)));
        }
        // A gate can only wait, so it lets a known failure through to the step that reports it.
        let failure = match existing.map(|release| flux::health(stage, release)) {
            Some(Health::Failed(note)) => Some(note),
            _ => None,
        };
        let has_failed = failure.is_some();
        let release = installation.release().until(move |release| match flux::health(stage, release) {
            Health::Ready if !has_failed => Ok(()),
            Health::Failed(_) if has_failed => Ok(()),
            Health::Waiting(note) => Err(note),
            _ => Err(Reason::new(
                stage.waiting_reason(),
                format!("waiting for HelmRelease {}", release.meta.name),
            )),
        });
        steps.extend([Step::Apply(installation.repository()), Step::Apply(release)]);
        steps.extend(failure.map(Step::Halt));
    }
}

fn is_ready_at(operator: &Stored, version: &str) -> bool {
    matches!(flux::health(Stage::Operator, operator), Health::Ready) && flux::version_of(operator) == version
}

fn members_of_older_fleets<'a>(subject: &'a Subject<'a>, spec: &'a Spec) -> HashMap<&'a str, &'a str> {
    let (fleet, members) = (&subject.object.meta, spec.storage_members());
    index::sharing(fleet, &members, &subject.facts.objects)
        .filter(|(other, _)| other.seniority() < fleet.seniority() && !other.is_deleting())
        .flat_map(|(older, shared)| shared.into_iter().map(|member| (member, &*older.name)))
        .collect()
}
