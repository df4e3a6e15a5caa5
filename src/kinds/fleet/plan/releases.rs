//! The releases and repositories that a Fleet has, whether we made them or Kurator did.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::{Map, Value, json};

use crate::{
    cluster::FIELD_MANAGER,
    kinds::fleet::{
        flux::{RELEASE, RELEASES, REPOSITORIES},
        stage::{FLEET_LABEL, Stage},
    },
    object::{Resource, Stored, WatchSpec},
    reconcile::{Owner, Reason, Step, Subject},
};

pub struct OwnedReleases<'a> {
    subject: &'a Subject<'a>,
    /// Each member's repositories, then its releases, both in the order of their stages.
    by_member: BTreeMap<&'a str, Vec<Owned<'a>>>,
}

struct Owned<'a> {
    resource: &'static Resource,
    stage: Stage,
    object: &'a Arc<Stored>,
}

impl<'a> OwnedReleases<'a> {
    pub fn of(subject: &'a Subject<'a>) -> Self {
        let mut by_member: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for source in [&REPOSITORIES, &RELEASES] {
            for object in subject.facts.objects.all(source).in_namespace(&subject.object.meta.namespace) {
                if let Some((stage, member)) = Stage::of(object)
                    && is_owned_by_fleet(subject, object)
                {
                    by_member.entry(member).or_default().push(Owned {
                        resource: source.resource,
                        stage,
                        object,
                    });
                }
            }
        }
        for owned in by_member.values_mut() {
            owned.sort_by_key(|owned| (owned.resource == &RELEASE, owned.stage));
        }
        Self { subject, by_member }
    }

    pub fn is_empty(&self) -> bool {
        self.by_member.is_empty()
    }

    pub fn members(&self) -> impl Iterator<Item = &'a str> {
        self.by_member.keys().copied()
    }

    pub fn has_any_of(&self, member: &str) -> bool {
        self.by_member.contains_key(member)
    }

    pub fn get(&self, source: &WatchSpec, stage: Stage, member: &str) -> Option<&'a Stored> {
        let found =
            self.owned(member).find(|owned| owned.resource == source.resource && owned.stage == stage);
        found.map(|owned| &**owned.object)
    }

    /// Releases go last stage first, so that the operator is there to take its cluster down.
    pub fn prune(&self, member: &str) -> Vec<Step> {
        Step::prune(self.owned(member).map(|owned| (owned.resource, owned.object))).collect()
    }

    /// Marks Kurator's objects as ours, and takes them out of the garbage collector's reach.
    pub fn adopt(&self, member: &str) -> Vec<Step> {
        let mut steps: Vec<_> = self.owned(member).filter_map(|owned| self.adoption(owned)).collect();
        if !steps.is_empty() {
            steps.push(Step::Wait(Reason::new("Adopting", "taking over its releases")));
        }
        steps
    }

    fn adoption(&self, &Owned { resource, stage, object }: &Owned<'a>) -> Option<Step> {
        let owner = self.subject.owner;
        let mut step = Step::adopt(resource, object, owner)?;
        if let Step::Patch(_, _, patch) = &mut step
            && !owner.owns(object)
            && resource == &RELEASE
            && stage != Stage::CsiDrivers
        {
            json_patch::merge(patch, &json!({"metadata": {"managedFields": [claim_on_values(object)]}}));
        }
        Some(step)
    }

    fn owned(&self, member: &str) -> impl Iterator<Item = &Owned<'a>> {
        self.by_member.get(member).into_iter().flatten()
    }
}

/// Whether `object` is marked as the Fleet's, or bears its name and nobody's mark.
pub fn is_owned_by_fleet(subject: &Subject<'_>, object: &Stored) -> bool {
    subject.owner.owns(object)
        || (Owner::marked_on(object).is_none()
            && object.meta.label(FLEET_LABEL) == Some(&subject.object.meta.name))
}

/// Records the release's values as applied by us. While Kurator is on record as their manager, a
/// value that is taken out of the Fleet would stay in the release.
fn claim_on_values(release: &Stored) -> Value {
    fn fields(value: &Value) -> Value {
        let children = value.as_object().into_iter().flatten();
        let mut set: Map<_, _> = children.map(|(key, child)| (format!("f:{key}"), fields(child))).collect();
        if !set.is_empty() {
            set.insert(".".into(), json!({}));
        }
        set.into()
    }
    json!({
        "manager": FIELD_MANAGER,
        "operation": "Apply",
        "apiVersion": RELEASE.api_version(),
        "fieldsType": "FieldsV1",
        "fieldsV1": {"f:spec": {"f:values": fields(&release.value("spec.values"))}},
    })
}
