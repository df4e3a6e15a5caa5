//! What a planned upgrade would meet in a cluster: every rule as it is now, and as if the target were installed.

use futures::future::join_all;

use super::reader::{Gaps, Reader};
use crate::{
    ceph::{
        CLUSTER, DEPLOYMENT, OPERATORS, SNAPSHOT_CONTENTS, VOLUMES,
        version::{Installer, RookVersion},
    },
    cluster::Error,
    kinds::{
        self,
        rook::upgrade::{self, Plan, Upgrade},
        volumes::operator,
    },
    object::{Document, Key, Stored, WatchSpec},
    policy::{DynPolicy, Facts, Findings, Verdict},
    report::{InputError, Judged, Report},
};

pub async fn report(reader: &Reader<'_>, mut plan: Plan) -> Report {
    let (mut report, mut gaps) = (Report::default(), Gaps::strict());
    let mut facts = reader.facts(&mut gaps).await;
    let policies = Vec::from_iter(reader.judge.policies().filter(|it| depends_on_version(reader, *it)));
    // No verdict that depends on a version rests on these, and they are most of a cluster.
    let mut sources = WatchSpec::distinct(policies.iter().flat_map(|it| it.sources()).chain([&OPERATORS]));
    sources.retain(|source| ![&VOLUMES, &SNAPSHOT_CONTENTS].contains(source) && !source.is_privileged);
    reader.learn(&mut facts.objects, sources, &mut gaps).await;
    if plan.kubernetes.is_none() {
        plan.kubernetes = reader.api.minor_version().await.ok().flatten();
        let unknown = || InputError::general("cannot tell the version of Kubernetes; give --kubernetes");
        report.errors.extend(plan.kubernetes.is_none().then(unknown));
    }
    // If they cannot be listed, that has been said.
    let operators = reader.api.named(&DEPLOYMENT, &Key::new("", operator::NAME)).await.unwrap_or_default();
    let run = Run { reader, plan, facts, operators };

    let mut has_cluster = false;
    for (policy, judged) in policies.iter().zip(join_all(policies.iter().map(|it| run.judge_kind(*it))).await)
    {
        match judged {
            Ok((judged, errors)) => {
                has_cluster |= policy.resource() == &CLUSTER && judged.len() + errors.len() > 0;
                report.subjects.extend(judged);
                report.errors.extend(errors);
            }
            Err(error) => gaps.miss_subjects(*policy, &error),
        }
    }
    report.checked = report.subjects.len();
    gaps.add_to(&mut report);
    if !has_cluster && report.errors.is_empty() {
        report.errors.push(InputError::general("the cluster holds no CephCluster to upgrade"));
    }
    report
}

fn depends_on_version(reader: &Reader<'_>, policy: &dyn DynPolicy) -> bool {
    let resource = policy.resource();
    !reader.judge.surveys(resource.kind)
        && (Upgrade::concerns(resource) || policy.sources().contains(&&OPERATORS))
}

struct Run<'a> {
    reader: &'a Reader<'a>,
    plan: Plan,
    facts: Facts<'a>,
    operators: Vec<Stored>,
}

impl Run<'_> {
    async fn judge_kind(&self, policy: &dyn DynPolicy) -> Result<(Vec<Judged>, Vec<InputError>), Error> {
        let (mut judged, mut errors) = (Vec::new(), Vec::new());
        let listed = self.reader.each_subject(policy, |stored| {
            let (object, meta) = (stored.document(), &stored.meta);
            let found = RookVersion::running(&meta.namespace, &self.facts.objects);
            if policy.resource() == &CLUSTER
                && let Some(gap) = self.plan.gap(&object, found)
            {
                errors.push(InputError::general(gap));
            } else if let Some(from) = self.plan.from_rook.or(found)
                && policy.concerns(&object, &self.facts)
            {
                judged.push(Judged::new(policy.resource(), meta, None, self.judge(policy, stored, from)));
            }
        });
        listed.await.map(|()| (judged, errors))
    }

    fn judge(&self, policy: &dyn DynPolicy, stored: &Stored, from: RookVersion) -> Verdict {
        let (Self { plan, facts, operators, .. }, resource) = (self, policy.resource());
        let operator = operators.iter().min_by_key(|it| it.meta.namespace != stored.meta.namespace);
        let installer = operator.map_or(Installer::Manifests, |it| Installer::of(&it.meta));
        let upgraded = (resource == &CLUSTER).then(|| stored.merged(&plan.image(&stored.document())));
        let (old, new) = (stored.document(), upgraded.as_ref().unwrap_or(stored).document());
        let under = |rook: RookVersion, object: &Document<'_>| {
            Findings::of(|findings| {
                policy.validate(object, Some(&old), &upgrade::under(rook, facts), findings);
                kinds::add_field_faults(findings, resource, &object.value("spec"), Some(rook.0));
            })
        };
        let (before, after) = (under(from, &old), under(plan.rook, &new));
        let findings = Findings::of(|findings| {
            let upgrade = Upgrade { from, to: plan.rook, installer, plan: Some(*plan) };
            upgrade.check(resource, (&old, &new), facts, findings);
            let is_new = |it: &&_| !before.iter().any(|was| was.is_like(it)) && !plan.supersedes(it);
            after.iter().filter(is_new).for_each(|finding| findings.push(finding.clone()));
        });
        self.reader.judge.enforcement.judge(findings, &stored.meta)
    }
}
