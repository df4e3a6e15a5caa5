//! The evidence that one of Rook's objects stands for data.

use crate::{
    ceph::{BLOCK_POOL, CLUSTER, CLUSTERS, RADOS_NAMESPACE, age::Age, users::Users},
    object::{Document, Resource},
    policy::prelude::*,
};

pub struct AtStake<'a> {
    pub users: Users<'a>,
    pub age: Age,
    mirrored_images: u64,
}

impl<'a> AtStake<'a> {
    pub fn of(resource: &Resource, object: &Document<'_>, facts: &'a Facts<'_>) -> Self {
        let holds_images = resource == &BLOCK_POOL || resource == &RADOS_NAMESPACE;
        let summary = |states| object.value(&format!("status.mirroringStatus.summary.{states}"));
        let sum = |states: serde_json::Value| {
            let numbers = states.as_object().into_iter().flatten().filter_map(|(_, number)| number.as_u64());
            numbers.fold(0, u64::saturating_add)
        };
        Self {
            users: Users::of(resource, object, &facts.objects),
            age: Age::of(resource, object, facts),
            mirrored_images: if holds_images {
                sum(summary("states")).max(sum(summary("image_states")))
            } else {
                0
            },
        }
    }

    /// Before the edit, since only the stored object has a status that can be trusted.
    pub fn in_edit<S>(cx: &RuleContext<'a, S>) -> Self {
        Self::of(cx.resource, cx.old.map_or(cx.object, |old| old.object), cx.facts)
    }

    /// Whether any cluster but that of `namespace` stands for data.
    pub fn is_in_another_cluster(namespace: &str, facts: &Facts<'_>) -> bool {
        let others = facts.objects.all(&CLUSTERS).iter().filter(|it| it.meta.namespace != namespace);
        let mut local = others.filter(|it| it.value("spec.external.enable") != true);
        local.any(|it| AtStake::of(&CLUSTER, &it.document(), facts).is_evident())
    }

    pub fn is_used(&self) -> bool {
        self.mirrored_images > 0 || self.users.has_workloads()
    }

    /// As in `2 PersistentVolumes and 1 mirrored image`.
    pub fn used_by(&self) -> String {
        let mirrored = (self.mirrored_images > 0).then(|| count(self.mirrored_images, "mirrored image"));
        Vec::from_iter(self.users.workloads().into_iter().chain(mirrored)).join(" and ")
    }

    pub fn is_evident(&self) -> bool {
        self.is_used() || self.age == Age::Old
    }

    pub fn severity(&self) -> Severity {
        Severity::denying_if(self.is_evident())
    }
}
