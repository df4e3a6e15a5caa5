//! What an upgrade of Rook meets, which only `preflight` and a `check` of a change can see.

mod changes;
mod step;
mod way;

use std::sync::Arc;

use serde_json::{Value, json};

pub use self::step::{Plan, Upgrade};
use self::step::{Step, is_external};
use super::cluster::{lifecycle::IMAGE_VERSION, release::UNHEALTHY};
use crate::{
    ceph::{CLUSTER, OPERATORS, version::RookVersion},
    kinds::pod::image::IMAGE_UNPINNED,
    object::{Document, Objects, Resource, Stored},
    policy::{Facts, Finding, Findings, Rule},
};

pub const RULES: [&[&Rule]; 2] = [way::RULES, changes::RULES];

impl Upgrade {
    /// `new` is what `old` becomes. It is the same, but for what a chart renders or a [`Plan`] asks for.
    pub fn check(
        &self,
        resource: &Resource,
        (old, new): (&Document<'_>, &Document<'_>),
        facts: &Facts<'_>,
        findings: &mut Findings,
    ) {
        let step = Step { upgrade: self, old, new, is_connected: facts.connected };
        if resource == &CLUSTER {
            way::check(&step, findings);
        }
        changes::check(resource, &step, findings);
    }

    /// Whether it has anything to say of this kind that the kind's own rules have not.
    pub fn concerns(resource: &Resource) -> bool {
        resource.group == CLUSTER.group || changes::concern(resource)
    }
}

impl Plan {
    /// What a CephCluster is given, if the plan has a Ceph of its own.
    pub fn image(&self, cluster: &Document<'_>) -> Value {
        let with = |ceph| json!({"spec": {"cephVersion": {"image": format!("quay.io/ceph/ceph:v{ceph}")}}});
        self.ceph.filter(|_| !is_external(cluster)).map(with).unwrap_or_default()
    }

    /// The way says these better, and the image is only a stand-in.
    pub fn supersedes(&self, finding: &Finding) -> bool {
        [IMAGE_VERSION.id, UNHEALTHY.id].contains(&finding.rule.id)
            || (self.ceph.is_some() && finding.rule.id == IMAGE_UNPINNED.id)
    }
}

/// The same facts, with another version of Rook's operator.
pub fn under<'a>(rook: RookVersion, facts: &Facts<'a>) -> Facts<'a> {
    let operator = rook.operator("").as_ref().and_then(Stored::of).map(|it| Arc::new(OPERATORS.trim(it)));
    let mut facts = facts.clone();
    facts.objects.learn(&OPERATORS, Objects::from_iter(operator));
    facts
}

#[cfg(test)]
mod tests;
