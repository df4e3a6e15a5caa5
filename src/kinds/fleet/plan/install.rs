//! The lane of a listed member: Rook's operator, the CSI drivers, then the cluster.

use std::{cell::OnceCell, collections::HashMap, rc::Rc, sync::Arc};

use serde_json::{Value, value::RawValue};

use super::{
    membership::Member,
    releases::OwnedReleases,
    rollout::{self, Standing},
    status::MemberCounts,
    versions::Versions,
};
use crate::{
    kinds::{
        chart::CLUSTER_SPEC,
        fleet::{
            api::{Layers, Plugin},
            flux::{self, Health, Installation, RELEASES, REPOSITORIES},
            members::Kubeconfig,
            rules::{
                cluster::{Cluster, EXTRA_ARGS},
                overrides,
            },
            stage::Stage,
            values,
            version::{self, Version},
        },
        rook::cluster::lifecycle::DATA_DIR_FORMAT,
        shared::cluster::{DATA_DIR_RESERVED, STORAGE_NODES_IGNORED},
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
    members: Vec<Member<'a>>,
    versions: Versions,
    /// A broken rule that would leave a member with disks or a directory that cannot be taken back.
    hazard: Option<Reason>,
}

/// The values of all three charts, for every member that has the same layers.
#[derive(Clone)]
struct Values<'a> {
    layers: Layers<'a>,
    operator: Option<Arc<RawValue>>,
    csi_drivers: Arc<RawValue>,
    cluster: Arc<RawValue>,
    /// Made when a change has to be judged.
    judge: Rc<OnceCell<Cluster<'a>>>,
}

/// What one member is to get.
struct Target<'a> {
    member: &'a str,
    kubeconfig: Kubeconfig,
    version: String,
    values: Values<'a>,
    /// What its cluster release has been waiting for.
    former_check: Option<String>,
}

impl<'a> Values<'a> {
    fn of(layers: Layers<'a>) -> Result<Self, Reason> {
        let own = layers.member.and_then(|(_, own)| own.extra_args.as_deref());
        if !layers.plugin.extra_args.as_deref().into_iter().chain(own).all(raw::is_object) {
            return Err(Reason::invalid_spec(format!("extraArgs is not an object [{}]", EXTRA_ARGS.id)));
        }
        Ok(Self {
            layers,
            operator: values::operator(layers).map(Arc::from),
            csi_drivers: raw::of(&values::csi_drivers()).into(),
            cluster: values::cluster(layers).into(),
            judge: Rc::default(),
        })
    }
}

impl<'a> Installer<'a> {
    pub fn new(
        subject: &'a Subject<'a>,
        plugin: &'a Plugin,
        releases: &'a OwnedReleases<'a>,
        members: Vec<Member<'a>>,
    ) -> Self {
        let names = members.iter().map(|member| member.release_name);
        let versions = Versions::of(&subject.object.meta, plugin, releases, names);
        let hazards = [&STORAGE_NODES_IGNORED, &DATA_DIR_RESERVED, &DATA_DIR_FORMAT, &FIELD_TYPE];
        let hazard = subject.denials().find(|denial| hazards.iter().any(|rule| rule.id == denial.rule.id));
        Self { subject, plugin, releases, members, versions, hazard: hazard.map(Reason::invalid_spec) }
    }

    pub fn record_versions(&self) -> Step {
        self.versions.record(!self.members.is_empty())
    }

    pub fn add_lanes(mut self, lanes: &mut Vec<Lane>) -> MemberCounts {
        let members = std::mem::take(&mut self.members);
        let mut counts =
            MemberCounts::of(members.iter().filter(|member| member.is_reachable).count(), members.len());
        let (shared, is_too_large) = (Values::of(self.plugin.layers()), values::are_too_large(self.plugin));
        let target = |Member { name, release_name: member, kubeconfig, .. }: Member<'a>| {
            let values = match self.plugin.layers_for(name) {
                Layers { member: None, .. } => shared.clone(),
                _ if is_too_large => Err(Reason::invalid_spec(format!(
                    "the overrides are too large [{}]",
                    overrides::INVALID.id
                ))),
                layers => Values::of(layers),
            };
            let target = values.map_err(|note| Box::new(Step::Halt(note))).and_then(|values| {
                Ok(Target {
                    member,
                    kubeconfig: kubeconfig?,
                    version: self.versions.next(member, self.releases),
                    values,
                    former_check: self
                        .releases
                        .get(&RELEASES, Stage::Cluster, member)
                        .and_then(flux::ceph_check_of),
                })
            });
            (name, member, target)
        };
        let targets: Vec<_> = members.into_iter().map(target).collect();
        let mut held = self.plugin.max_concurrent_upgrades.map_or_else(HashMap::new, |bound| {
            let standings = targets.iter().map(|(_, member, target)| {
                Standing::of(
                    member,
                    target.as_ref().is_ok_and(|target| self.is_outdated(target)),
                    self.releases,
                )
            });
            rollout::held_back(bound.max(1) as usize, &standings.collect::<Vec<_>>())
        });
        for (name, member, target) in targets {
            let name = if is_dns_subdomain(name) { name.to_owned() } else { quote(name) };
            let mut steps = self.releases.adopt(member);
            match (target, held.remove(member)) {
                (Err(stop), _) => steps.push(*stop),
                (_, Some(note)) => steps.push(Step::Wait(note)),
                (Ok(target), None) => {
                    if let Some(check) = self.rooks_charts(&target)[1].ceph_check {
                        counts.awaiting_ceph.insert(name.clone(), check == flux::CEPH_SERVES);
                    }
                    self.install(&target, &mut steps);
                }
            }
            lanes.push(Lane { name, steps });
        }
        counts
    }

    fn fleet(&self) -> &'a Meta {
        &self.subject.object.meta
    }

    /// The operator's and the cluster's.
    fn rooks_charts<'b>(&'b self, target: &'b Target<'_>) -> [Installation<'b>; 2] {
        let operator = Installation {
            fleet: self.fleet(),
            member: target.member,
            kubeconfig: &target.kubeconfig,
            stage: Stage::Operator,
            repository: self.plugin.repository().unwrap_or(Stage::Operator.default_repository()),
            chart: self.plugin.chart_name().unwrap_or(Stage::Operator.default_chart()),
            version: &target.version,
            values: target.values.operator.as_ref(),
            ceph_check: None,
        };
        let stage = Stage::Cluster;
        let cluster = Installation {
            stage,
            chart: stage.default_chart(),
            values: Some(&target.values.cluster),
            ..operator
        };
        // Flux waits only while Helm acts. On a release that is at rest, a new check would claim what nobody saw.
        let at_rest = Installation { ceph_check: target.former_check.as_deref(), ..cluster };
        let will_run_helm = |release: &Stored| {
            matches!(flux::health(stage, release), Health::Failed(_))
                || at_rest.release().is_later_revision_of(release)
        };
        let running = self.releases.get(&RELEASES, stage, target.member);
        let ceph_check = match at_rest.ceph_check {
            _ if !flux::can_await_ceph(&self.subject.facts.objects) => None,
            former if former != Some(flux::CEPH_SERVES) && running.is_some_and(|it| !will_run_helm(it)) => {
                former
            }
            _ => Some(flux::CEPH_SERVES),
        };
        [operator, Installation { ceph_check, ..cluster }]
    }

    fn is_outdated(&self, target: &Target<'_>) -> bool {
        self.rooks_charts(target).iter().any(|chart| {
            let running = self.releases.get(&RELEASES, chart.stage, target.member);
            running.is_some_and(|release| !chart.release().is_revision_of(release))
        })
    }

    fn install(&self, target: &Target<'a>, steps: &mut Vec<Step>) {
        let existing = |source, stage| self.releases.get(source, stage, target.member);
        let ([operator, cluster], version) = (self.rooks_charts(target), target.version.as_str());
        // Where only others have edited the release, applying it is a repair and no change.
        let running = existing(&RELEASES, Stage::Cluster);
        let outdated = running.filter(|release| !cluster.release().is_revision_of(release));
        // Before the operator's stage, so that a refused version does not reach that either.
        steps.extend(outdated.and_then(|release| self.unsafe_change(release, target)).map(Step::Halt));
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
                values: Some(&target.values.csi_drivers),
                ..operator
            };
            self.add_stage(&drivers, steps);
        }

        if let Some(hazard) = &self.hazard
            && !running.is_some_and(|release| has_same_disks(release, &target.values.cluster))
        {
            steps.push(Step::Halt(hazard.clone()));
        }
        self.add_stage(&cluster, steps);
        let wanted = self.versions.get(target.member);
        if version != wanted {
            steps.push(Step::Wait(Reason::new(
                "Upgrading",
                format!("it has reached {version}, on its way to {wanted}"),
            )));
        }
    }

    /// Admission compares a Fleet with its last version, which a new or restored one does not have.
    fn unsafe_change(&self, release: &Stored, Target { values, version, .. }: &Target<'a>) -> Option<Reason> {
        let judge = values.judge.get_or_init(|| Cluster::of(values.layers, self.subject.facts));
        let denials = judge.denials_of_change(release, version);
        let denial = denials.iter().find(|denial| !denial.rule.is_waived_on(self.fleet()))?;
        Some(Reason::new(
            "UnsafeChange",
            format!("HelmRelease {} is left as it is: {denial}", release.meta.name),
        ))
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
        // The release says only that it has no chart. The repository knows why.
        let unreachable = self.releases.get(&REPOSITORIES, stage, member).and_then(|repository| {
            let message = format!(
                "waiting for HelmRepository {}: {}",
                repository.meta.name,
                flux::error_of(repository)?
            );
            Some(Reason::new(stage.waiting_reason(), message))
        });
        let release = installation.release().until(move |release| match flux::health(stage, release) {
            Health::Ready if !has_failed => Ok(()),
            Health::Failed(_) if has_failed => Ok(()),
            Health::Waiting(note) => Err(unreachable.clone().unwrap_or(note)),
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

fn has_same_disks(release: &Stored, values: &RawValue) -> bool {
    ["storage", "dataDirHostPath"].into_iter().all(|key| {
        let setting = |values| raw::get(values, &[CLUSTER_SPEC, key]).map(|raw| decode::<Value>("", raw));
        setting(flux::values_of(release)) == setting(values)
    })
}
