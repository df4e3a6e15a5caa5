//! From the bytes of an AdmissionReview to its answer.

mod authorisation;
mod notice;
mod requester;
mod response;
mod review;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use notice::Notices;
use requester::{NAMESPACE_CONTROLLER, is_operator, is_stowgate};
pub use response::{Response, ReviewError};
pub use review::salvage;
use review::{Operation, Request};
use tokio::time::{Instant, timeout};
use tracing::info;

use crate::{
    cluster::{Cache, Client, Confirmer},
    metrics::Metrics,
    object::{Document, Key, Meta, Resource, WatchSpec},
    policy::{DynPolicy, Enforcement, Facts, Finding, NAMESPACE, Rule, Verdict, Waiver},
    settings::Settings,
};

/// For reading afresh what a verdict rests on. With the next, it fits within the review's own deadline.
const CONFIRMATION: Duration = Duration::from_secs(3);
const NAMESPACE_LOOKUP: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, Debug)]
pub enum Webhook {
    Mutate,
    Validate,
    /// Only the requester's rights, for a webhook that fails closed where the other does not.
    Authorise,
}

impl Webhook {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Mutate => "mutate",
            Self::Validate => "validate",
            Self::Authorise => "authorise",
        }
    }
}

pub struct Reviewer {
    /// Each with all that it reads.
    policies: BTreeMap<&'static Resource, (&'static dyn DynPolicy, Vec<&'static WatchSpec>)>,
    settings: Arc<Settings>,
    enforcement: Arc<Enforcement>,
    pub metrics: Arc<Metrics>,
    /// `None` under `--no-cluster`.
    cluster: Option<Confirmer>,
    notices: Notices,
}

impl Reviewer {
    pub fn new(
        policies: &[&'static dyn DynPolicy],
        settings: Arc<Settings>,
        enforcement: Arc<Enforcement>,
        metrics: Arc<Metrics>,
        cache: Option<Arc<Cache>>,
    ) -> Self {
        let policies = policies.iter().map(|&it| (it.resource(), (it, it.all_sources()))).collect();
        let (cluster, notices) = (cache.map(Confirmer::new), Notices::default());
        Self { policies, settings, enforcement, metrics, cluster, notices }
    }

    pub async fn review(&self, webhook: Webhook, body: &[u8]) -> Response {
        let request = match review::parse(body) {
            Ok(request) => request,
            Err(cause) => return self.answer_unreadable(body, cause),
        };
        let mut answer = Response::admit(&request.uid);
        let Some((policy, sources)) = self.policy_of(&request.kind).filter(|_| request.is_for_whole_object())
        else {
            return answer;
        };
        answer.kind = Some(policy.resource());

        let (object, old) = match (request.operation, &request.object, &request.old_object) {
            (Operation::Create, Some(object), _) => (object, None),
            (Operation::Update, Some(object), Some(old)) => (object, Some(old)),
            (Operation::Delete, _, Some(old)) => (old, None),
            (Operation::Delete | Operation::Connect, ..) => return answer,
            (_, None, _) => return answer.refused(ReviewError::malformed("request.object is missing")),
            (Operation::Update, _, None) => {
                return answer.refused(ReviewError::malformed("request.oldObject is missing"));
            }
        };
        answer.operation = request.operation;
        let is_deletion = matches!(request.operation, Operation::Delete);
        let facts = Facts { request: Some(request.manner()), ..self.facts(sources) };
        let now = facts.now;
        answer.verdict = match (webhook, request.operation) {
            (Webhook::Mutate | Webhook::Authorise, Operation::Delete) => return answer,
            (Webhook::Validate, Operation::Delete) => {
                Box::pin(self.validate_deletion(policy, &request, object, facts)).await
            }
            (Webhook::Mutate, _) => {
                let defaulted = policy.mutate(object, old, &facts);
                answer.patch = defaulted.patch;
                self.enforcement.advise(defaulted.findings, &object.meta)
            }
            (Webhook::Validate, _) => {
                let refusal = self.refusal(policy, &request, object, old, &facts);
                let (mut verdict, refusal) =
                    tokio::join!(self.validate(policy, &request, object, old, &facts), refusal);
                verdict.findings.splice(0..0, refusal);
                verdict
            }
            (Webhook::Authorise, _) => {
                let findings = self.refusal(policy, &request, object, old, &facts).await;
                Verdict { findings, ..Verdict::default() }
            }
        };
        let is_guard = |rule: &&Rule| is_deletion || rule.guards.is_some();
        let guards: Vec<_> = answer.verdict.denials().map(|denial| denial.rule).filter(is_guard).collect();
        if let Some(stored) = request.old_object.as_ref().filter(|_| !guards.is_empty()) {
            answer.waiver = Some(Waiver::on(&stored.meta).command(
                policy.resource(),
                &guards,
                &self.enforcement.catalogue,
                now,
            ));
        }

        if !answer.verdict.findings.is_empty() || !answer.verdict.waived.is_empty() {
            let meta = &object.meta;
            answer.name.clone_from(if meta.name.is_empty() { &meta.generate_name } else { &meta.name });
            self.metrics.found(&answer.verdict);
            log(&answer, &request, meta);
            answer.is_helms = meta.label("app.kubernetes.io/managed-by") == Some("Helm");
            if let Some((cluster, note)) = self.cluster.as_ref().zip(answer.denied_deletion())
                && !request.manner().is_dry_run
            {
                self.notices.send(&cluster.cache.api, policy.resource(), meta, note);
            }
        }
        answer
    }

    /// "Nothing uses this" is never taken from a watch. What cannot be read afresh is unknown, and not empty.
    async fn validate_deletion(
        &self,
        policy: &dyn DynPolicy,
        request: &Request<'_>,
        object: &Document<'_>,
        mut facts: Facts<'_>,
    ) -> Verdict {
        let (user, meta) = (request.username(), &object.meta);
        let is_exempt = user == NAMESPACE_CONTROLLER
            || is_stowgate(&user, &self.settings)
            || is_operator(&user, policy, meta, true, &self.settings);
        let cluster = self.cluster.as_ref().filter(|_| !is_exempt && !meta.is_deleting());
        if let Some(cluster) = cluster {
            let (deadline, mut confirmed) = (Instant::now() + CONFIRMATION, Vec::new());
            // What has been read may show that more matters.
            loop {
                let mut wanted = policy.deletion_rests_on(meta, &facts);
                // Of two reads of one source the later stands, which must be the wider.
                wanted.sort_by_key(|(_, namespace)| namespace.is_empty());
                wanted.retain(|read| !confirmed.contains(read) && !confirmed.contains(&(read.0, "")));
                if wanted.is_empty() {
                    break;
                }
                cluster.confirm(&mut facts.objects, &wanted, deadline).await;
                confirmed.extend(wanted);
            }
        }
        let mut verdict = self.enforcement.judge_deletion(policy, object, &facts);
        if is_exempt {
            verdict.downgrade("deleted by an operator", |_| true);
        } else if let Some(cluster) = cluster
            && verdict.is_denied()
            && policy.resource().namespaced
        {
            let namespace = Key::cluster_scoped(&*meta.namespace);
            let namespace = timeout(NAMESPACE_LOOKUP, cluster.cache.api.get(&NAMESPACE, &namespace)).await;
            if matches!(namespace, Ok(Ok(Some(namespace))) if namespace.meta.is_deleting()) {
                verdict.downgrade("its namespace is being deleted", |_| true);
            }
        }
        verdict
    }

    /// A denial, or a warning about data, is judged again on what is there at this moment.
    async fn validate(
        &self,
        policy: &dyn DynPolicy,
        request: &Request<'_>,
        object: &Document<'_>,
        old: Option<&Document<'_>>,
        facts: &Facts<'_>,
    ) -> Verdict {
        let mut verdict = self.enforcement.judge_write(policy, object, old, facts);
        if verdict.findings.is_empty() {
            return verdict;
        }
        if is_operator(&request.username(), policy, &object.meta, false, &self.settings) {
            verdict.downgrade("written by an operator", |_| true);
            return verdict;
        }
        let is_guard = |finding: &&Finding| finding.rule.guards.is_some() && finding.downgraded.is_none();
        let guards = Vec::from_iter(verdict.findings.iter().filter(is_guard));
        let at_stake = if guards.is_empty() { Vec::new() } else { policy.deletion_sources() };
        let read = Rule::reads_of(verdict.denials().chain(guards).map(|finding| finding.rule));
        let wanted =
            Vec::from_iter(WatchSpec::distinct([read, at_stake].concat()).into_iter().map(|it| (it, "")));
        let Some(cluster) = self.cluster.as_ref().filter(|_| !wanted.is_empty()) else { return verdict };
        let mut facts = facts.clone();
        let is_confirmed =
            Box::pin(cluster.confirm(&mut facts.objects, &wanted, Instant::now() + CONFIRMATION)).await;
        let fresh = self.enforcement.judge_write(policy, object, old, &facts);
        if is_confirmed {
            return fresh;
        }
        let stands = |denial: &Finding| {
            fresh.denials().any(|it| it.rule.id == denial.rule.id && it.field == denial.field)
        };
        verdict.downgrade("could not be confirmed", |denial| !stands(denial));
        verdict
    }

    /// The denial of a requester who lacks a right that the write takes.
    async fn refusal(
        &self,
        policy: &dyn DynPolicy,
        request: &Request<'_>,
        object: &Document<'_>,
        old: Option<&Document<'_>>,
        facts: &Facts<'_>,
    ) -> Vec<Finding> {
        let access = policy.access(object, old, facts);
        let access = access.filter(|_| !is_stowgate(&request.username(), &self.settings));
        let Some((cluster, access)) = self.cluster.as_ref().zip(access) else {
            return Vec::new();
        };
        Box::pin(authorisation::check(&cluster.cache.api, &access, request.user_info))
            .await
            .iter()
            .cloned()
            .collect()
    }

    /// What we do not serve is admitted, however odd its content.
    fn answer_unreadable(&self, body: &[u8], cause: String) -> Response {
        let salvaged = salvage(body);
        let answer = Response::admit(&salvaged.uid);
        match salvaged.kind {
            Some(kind) if salvaged.is_whole && self.policy_of(&kind).is_none() => answer,
            _ => answer.refused(ReviewError::malformed(&cause)),
        }
    }

    fn policy_of(&self, kind: &review::Kind<'_>) -> Option<(&'static dyn DynPolicy, &[&'static WatchSpec])> {
        let is_meant =
            |it: &Resource| it.kind == kind.kind && it.group == kind.group && it.version == kind.version;
        self.policies.iter().find(|(it, _)| is_meant(it)).map(|(_, (policy, sources))| (*policy, &**sources))
    }

    fn facts(&self, sources: &[&'static WatchSpec]) -> Facts<'_> {
        match &self.cluster {
            Some(cluster) => Facts::in_cluster(&self.settings, cluster.cache.snapshot(sources)),
            None => Facts::offline(&self.settings),
        }
    }
}

fn log(answer: &Response, request: &Request<'_>, meta: &Meta) {
    let verdict = &answer.verdict;
    let ids = |rules: &mut dyn Iterator<Item = &'static Rule>| {
        Vec::from_iter(rules.take(10).map(|rule| rule.id)).join(",")
    };
    let safe = |text: &str| crate::text::one_line(crate::text::shorten(text, 600).into_owned());
    info!(
        kind = answer.kind.map(|resource| resource.kind),
        name = safe(&meta.key().to_string()),
        rules = ids(&mut verdict.findings.iter().map(|finding| finding.rule)),
        user = safe(&request.username()),
        operation = request.operation.as_str(),
        dry_run = request.dry_run.unwrap_or_default(),
        waived = Some(ids(&mut verdict.waived.iter().copied())).filter(|ids| !ids.is_empty()),
        reason = verdict.waiver_reason,
        "{}",
        answer.result()
    );
}
