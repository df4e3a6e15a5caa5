//! Whether a planned upgrade can start, and otherwise the steps that lead there.

use std::fmt;

use super::step::{Plan, Step, Upgrade, is_external};
use crate::{
    ceph::{
        releases::{CEPH_MAJORS, HANDS_DRIVERS_OVER, LONGEST_CEPH_STEP, WITHOUT_DRIVERS},
        version::{Installer, RookVersion, ceph_release},
    },
    policy::prelude::*,
    syntax::version::Version,
};

rules! {
    /// An upgrade cannot start before other steps, or leads nowhere.
    ///
    /// Rook goes one minor version at a time and never back, and each has an oldest Ceph, a newest Ceph and an
    /// oldest Kubernetes. With Helm, 1.20 is reached only from 1.19.5 or later. Ceph skips at most one major
    /// version. Take the steps in the order of the message, and let the cluster get healthy after each. Only
    /// `stowgate preflight` applies this rule.
    ORDER = Deny "upgrade-order";

    /// An upgrade would start while Ceph reports `HEALTH_ERR`.
    ///
    /// Rook then refuses another version of Ceph, unless `skipUpgradeChecks` is set, and reconciles nothing else of
    /// the cluster. An upgrade of Rook alone restarts every daemon. Repair Ceph first. Only `stowgate preflight`
    /// applies this rule.
    HEALTH = Deny "upgrade-health";

    /// Kubernetes is newer than the manual of the Rook that is to be installed names.
    ///
    /// It may well work, and Rook does not refuse it. Prefer a later Rook. Only `stowgate preflight` applies this
    /// rule.
    KUBERNETES = Warn "upgrade-kubernetes";
}

const NAME: &str = "metadata.name";
const IMAGE: &str = "spec.cephVersion.image";

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Kubernetes(u32),
    Ceph(Version),
    Rook(RookVersion),
    /// The last before the drivers change hands.
    RookHandingOver,
    RookWithoutDrivers(RookVersion, Installer),
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kubernetes(minor) => write!(f, "Kubernetes 1.{minor}"),
            Self::Ceph(ceph) => write!(f, "Ceph {ceph}"),
            Self::Rook(rook) => write!(f, "Rook {rook}"),
            Self::RookHandingOver => write!(f, "Rook {HANDS_DRIVERS_OVER} or a later patch"),
            Self::RookWithoutDrivers(rook, Installer::Helm) => {
                write!(f, "Rook {rook} with the drivers' chart, ceph-csi-drivers")
            }
            Self::RookWithoutDrivers(rook, Installer::Manifests) => {
                write!(f, "Rook {rook} with its csi-operator.yaml, or with Helm the drivers' chart")
            }
        }
    }
}

const fn major(major: u32) -> Version {
    Version { major, minor: None, patch: None }
}

/// The stages, and why the first that was not asked for is needed.
#[derive(Default)]
struct Way {
    stages: Vec<Stage>,
    obstacle: Option<String>,
}

impl Way {
    fn detour(&mut self, stage: Stage, why: String) {
        self.obstacle.get_or_insert(why);
        self.stages.push(stage);
    }

    /// `ceph` is the running one and the one to reach.
    fn of(upgrade: &Upgrade, mut kubernetes: Option<u32>, mut ceph: Option<(Version, Version)>) -> Self {
        let (&Upgrade { from, to, installer, .. }, mut way) = (upgrade, Self::default());
        for minor in (from.0 + 1).min(to.0)..=to.0 {
            let next = if minor == to.0 { to } else { RookVersion::last_of(minor) };
            let least = next.minor().map_or(0, |it| *it.kubernetes.start());
            if let Some(running) = kubernetes.as_mut().filter(|it| **it < least) {
                way.detour(Stage::Kubernetes(least), format!("Rook 1.{minor} needs Kubernetes 1.{least}"));
                *running = least;
            }
            if let Some((running, _)) = ceph.as_mut().filter(|(it, _)| it.major < next.oldest_ceph()) {
                let why = format!("Rook 1.{minor} refuses Ceph {}", running.major);
                *running = major(next.oldest_ceph());
                way.detour(Stage::Ceph(*running), why);
            }
            let drops_drivers = minor == WITHOUT_DRIVERS.0 && from < WITHOUT_DRIVERS;
            let hands_over =
                installer == Installer::Helm && from < HANDS_DRIVERS_OVER && to >= WITHOUT_DRIVERS;
            if hands_over && drops_drivers && from.0 == HANDS_DRIVERS_OVER.0 {
                way.detour(
                    Stage::RookHandingOver,
                    format!("Helm cannot take the CSI drivers over from Rook {from}"),
                );
            }
            let stage = match drops_drivers {
                true => Stage::RookWithoutDrivers(next, installer),
                false if hands_over && minor == HANDS_DRIVERS_OVER.0 => Stage::RookHandingOver,
                false => Stage::Rook(next),
            };
            if minor < to.0 {
                way.detour(stage, format!("Rook upgrades one minor version at a time, and runs {from}"));
            } else if to != from {
                way.stages.push(stage);
            }
        }
        if let Some((running, wanted)) = ceph.filter(|(running, wanted)| running.major < wanted.major) {
            for between in (running.major..wanted.major).step_by(LONGEST_CEPH_STEP as usize).skip(1) {
                let why =
                    format!("Ceph does not upgrade from {} to {} in one step", running.major, wanted.major);
                way.detour(Stage::Ceph(major(between)), why);
            }
            way.stages.push(Stage::Ceph(wanted));
        }
        way
    }
}

pub fn check(step: &Step<'_>, findings: &mut Findings) {
    let (Step { upgrade, old, new, .. }, Some(plan)) = (step, step.upgrade.plan) else { return };
    if upgrade.from.minor().is_none() {
        return;
    }
    // A chart may bring another image along.
    let brought = Some(new.text(IMAGE)).filter(|it| *it != old.text(IMAGE)).and_then(|it| ceph_release(&it));
    let ceph = plan.running_ceph(old).map(|running| (running, plan.ceph.or(brought).unwrap_or(running)));
    if let Some((field, message)) = dead_end(step, &plan, ceph) {
        findings.add(&ORDER, field, message);
    } else if let Way { stages, obstacle: Some(obstacle) } = Way::of(upgrade, plan.kubernetes, ceph) {
        let stages = Vec::from_iter(stages.iter().map(Stage::to_string)).join(", then ");
        findings.add(&ORDER, NAME, fix(obstacle, format!("upgrade to {stages}")));
    }
    health(step, ceph.is_some_and(|(running, wanted)| running != wanted), findings);
    let newest = upgrade.to.minor().map(|it| *it.kubernetes.end());
    if let Some((running, newest)) = plan.kubernetes.zip(newest).filter(|(running, newest)| running > newest)
    {
        let problem =
            format!("Rook 1.{} is made for Kubernetes up to 1.{newest}, not 1.{running}", upgrade.to.0);
        findings.add(&KUBERNETES, NAME, fix(problem, "go on to a later Rook as soon as there is one"));
    }
}

/// What no order of steps leads to.
fn dead_end(
    step: &Step<'_>,
    plan: &Plan,
    ceph: Option<(Version, Version)>,
) -> Option<(&'static str, Message)> {
    let &Upgrade { from, to, .. } = step.upgrade;
    if to.0 < from.0 {
        return Some((
            NAME,
            fix(format!("Rook does not go back from {from} to {to}"), format!("keep {from}")),
        ));
    }
    let (running, wanted) = ceph.map(|(running, wanted)| (running.major, wanted.major))?;
    let message = if wanted < running {
        fix(
            format!("Ceph does not go back from {running} to {wanted}"),
            format!("keep an image of {running}"),
        )
    } else if plan.ceph.is_some() && wanted < to.oldest_ceph() {
        fix(format!("Rook 1.{} refuses Ceph {wanted}", to.0), format!("go to Ceph {}", to.oldest_ceph()))
    } else if wanted > to.newest_ceph() && step.new.value("spec.cephVersion.allowUnsupported") != true {
        let (_, first) = CEPH_MAJORS.iter().find(|(major, _)| *major == wanted)?;
        fix(format!("Rook {to} does not run Ceph {wanted}"), format!("go to Rook {first} or later first"))
    } else {
        return None;
    };
    Some((IMAGE, message))
}

fn health(step: &Step<'_>, changes_ceph: bool, findings: &mut Findings) {
    const FIELD: &str = "status.ceph.health";
    if step.old.text(FIELD) != "HEALTH_ERR" || is_external(step.old) {
        return;
    }
    let problem = match changes_ceph && step.old.value("spec.skipUpgradeChecks") != true {
        true => "Rook does not upgrade Ceph in HEALTH_ERR",
        false => "the upgrade would restart the daemons of a Ceph in HEALTH_ERR",
    };
    findings.add(&HEALTH, FIELD, fix(problem, "repair what `ceph health detail` names first"));
}
