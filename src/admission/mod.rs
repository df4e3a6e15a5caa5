//! From the bytes of an AdmissionReview to its answer.

mod answer;
mod authorisation;
mod review;

use std::sync::Arc;

pub use answer::{Answer, Refusal};
pub use review::salvage;
use review::{Operation, Request};
use tracing::{info, warn};

use crate::{
    cluster::Cache,
    kinds::Settings,
    metrics::Metrics,
    object::Document,
    policy::{Basis, Enforcement, Facts, Guard, Verdict},
};

#[derive(Clone, Copy, Debug)]
pub enum Webhook {
    Mutate,
    Validate,
}

impl Webhook {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Mutate => "mutate",
            Self::Validate => "validate",
        }
    }
}

pub struct Reviewer {
    pub guards: Vec<&'static dyn Guard>,
    pub settings: Arc<Settings>,
    pub enforcement: Arc<Enforcement>,
    pub metrics: Arc<Metrics>,
    /// `None` under `--no-cluster`.
    pub cache: Option<Arc<Cache>>,
}

impl Reviewer {
    pub async fn review(&self, webhook: Webhook, body: &[u8]) -> Answer {
        let request = match review::parse(body) {
            Ok(request) => request,
            Err(cause) => return self.answer_unreadable(body, cause),
        };
        let mut answer = Answer::admit(&request.uid);
        let Some(guard) = self.guard_of(&request.kind).filter(|_| request.is_for_whole_object()) else {
            return answer;
        };
        answer.kind = Some(guard.resource());

        let [object, old] =
            [&request.object, &request.old_object].map(|object| object.as_ref().map(|object| &object.0));
        let (object, old) = match (request.operation, object, old) {
            (Operation::Create, Some(object), _) => (object, None),
            (Operation::Update, Some(object), Some(old)) => (object, Some(old)),
            (Operation::Delete, _, Some(old)) => (old, None),
            (Operation::Delete | Operation::Connect, ..) => return answer,
            (_, None, _) => return answer.refused(Refusal::malformed("request.object is missing")),
            (Operation::Update, _, None) => {
                return answer.refused(Refusal::malformed("request.oldObject is missing"));
            }
        };
        answer.is_update = old.is_some();
        let facts = self.facts(guard);
        answer.verdict = match (webhook, request.operation) {
            (Webhook::Mutate, Operation::Delete) => return answer,
            (Webhook::Validate, Operation::Delete) => {
                self.enforcement.advise(guard.inspect_deletion(object, &facts))
            }
            (Webhook::Mutate, _) => {
                let defaulted = guard.default(object, old, &facts);
                answer.patch = defaulted.patch;
                self.enforcement.advise(defaulted.findings)
            }
            (Webhook::Validate, _) => self.validate(guard, &request, object, old, &facts).await,
        };

        if !answer.verdict.findings.is_empty() {
            let meta = object.meta();
            answer.name.clone_from(if meta.name.is_empty() { &meta.generate_name } else { &meta.name });
            self.metrics.found(&answer.verdict);
            let rules: Vec<_> =
                answer.verdict.findings.iter().take(10).map(|finding| finding.rule.id).collect();
            let (kind, name) = (guard.resource().kind, crate::text::one_line(meta.key().to_string()));
            info!(kind, name, rules = rules.join(","), "{}", answer.result());
        }
        answer
    }

    async fn validate(
        &self,
        guard: &dyn Guard,
        request: &Request<'_>,
        object: &Document<'_>,
        old: Option<&Document<'_>>,
        facts: &Facts<'_>,
    ) -> Verdict {
        let mut verdict = self.enforcement.judge_write(guard, object, old, facts);
        let Some(cache) = &self.cache else {
            return verdict;
        };
        // The cache may still hold an object that was deleted a moment ago.
        if verdict.denials().any(|finding| finding.rule.basis == Basis::Cluster) {
            let fresh = Box::pin(tokio::time::timeout(
                authorisation::DEADLINE,
                cache.fresh_snapshot(guard.sources()),
            ));
            let objects = fresh.await.ok().and_then(Result::ok).unwrap_or_else(|| {
                warn!(kind = guard.resource().kind, "cannot read other objects; judging without them");
                cache.snapshot(&[])
            });
            verdict =
                self.enforcement.judge_write(guard, object, old, &Facts::in_cluster(&self.settings, objects));
        }
        if let Some(access) = guard.access(object, old, facts) {
            let refusal = Box::pin(authorisation::check(&cache.api, &access, request.user_info)).await;
            verdict.findings.splice(0..0, refusal.iter().cloned());
        }
        verdict
    }

    /// What we do not serve is admitted, however odd its content.
    fn answer_unreadable(&self, body: &[u8], cause: String) -> Answer {
        let salvaged = salvage(body);
        let answer = Answer::admit(&salvaged.uid);
        match salvaged.kind {
            Some(kind) if salvaged.is_whole && self.guard_of(&kind).is_none() => answer,
            _ => answer.refused(Refusal::malformed(&cause)),
        }
    }

    fn guard_of(&self, kind: &review::Kind<'_>) -> Option<&'static dyn Guard> {
        self.guards.iter().copied().find(|guard| {
            let resource = guard.resource();
            resource.kind == kind.kind && resource.group == kind.group && resource.version == kind.version
        })
    }

    fn facts(&self, guard: &dyn Guard) -> Facts<'_> {
        match &self.cache {
            Some(cache) => Facts::in_cluster(&self.settings, cache.snapshot(guard.sources())),
            None => Facts::offline(&self.settings),
        }
    }
}
