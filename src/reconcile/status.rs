//! The status that a pass leaves, in the dialect that `kubectl wait` and kstatus read.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{Outcome, Plan, Progress, Reason};
use crate::{
    object::{Condition, Stored, Truth},
    policy::Verdict,
};

/// These are present only while they are true.
const RECONCILING: &str = "Reconciling";
const STALLED: &str = "Stalled";
const INVALID: &str = "Invalid";

pub fn condition(kind: &str, status: Truth, note: Reason) -> Condition {
    Condition {
        kind: kind.into(),
        status,
        reason: note.reason.into(),
        message: note.message,
        ..Condition::default()
    }
}

/// What the subject breaks, if anything.
pub fn broken_rules(verdict: &Verdict) -> Option<Reason> {
    let denials: Vec<_> = verdict.denials().map(ToString::to_string).collect();
    (!denials.is_empty()).then(|| Reason::new("RulesBroken", denials.join(" | ")))
}

pub struct Report<'a> {
    pub plan: &'a Plan,
    pub outcome: &'a Outcome,
    pub broken_rules: Option<Reason>,
}

impl Report<'_> {
    /// The new status of `subject`, or `None` if the stored one is right. Only `kept_fields` are
    /// set: writing one that the CRD prunes would be repeated on every pass.
    pub fn status(&self, subject: &Stored, kept_fields: &[String], now: Timestamp) -> Option<Value> {
        let stored: Map<String, Value> = subject.field("status").unwrap_or_default();
        let own_fields = self.plan.status.as_ref().map(|fields| fields(self.outcome));
        let mut fields: Map<_, _> =
            own_fields.and_then(|fields| serde_json::from_value(fields).ok()).unwrap_or_default();
        fields.insert("observedGeneration".into(), subject.meta.generation.into());
        fields.insert("conditions".into(), self.conditions(subject, &stored, now).into());

        let mut status = stored.clone();
        for (name, value) in fields.into_iter().filter(|(name, _)| kept_fields.contains(name)) {
            match value {
                Value::Null => status.remove(&name),
                value => status.insert(name, value),
            };
        }
        (status != stored).then(|| status.into())
    }

    fn conditions(&self, subject: &Stored, stored: &Map<String, Value>, now: Timestamp) -> Vec<Value> {
        let mut ours = self.plan.conditions.clone();
        let unready = |also, note: Reason| {
            [condition("Ready", Truth::False, note.clone()), condition(also, Truth::True, note)]
        };
        match self.outcome.overall() {
            Progress::Done | Progress::Raced => {
                ours.push(condition("Ready", Truth::True, self.plan.ready_reason()))
            }
            Progress::Waiting(note) | Progress::Failed(note) => ours.extend(unready(RECONCILING, note)),
            Progress::Halted(note) => ours.extend(unready(STALLED, note)),
        }
        ours.extend(self.broken_rules.clone().map(|note| condition(INVALID, Truth::True, note)));

        for condition in &mut ours {
            let unchanged = subject.condition(&condition.kind).filter(|old| old.status == condition.status);
            let since = unchanged.and_then(|old| old.last_transition_time);
            condition.last_transition_time =
                since.or_else(|| Some(now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()));
            condition.observed_generation = Some(subject.meta.generation);
        }
        let is_ours = |kind: &str| {
            [RECONCILING, STALLED, INVALID].contains(&kind) || ours.iter().any(|c| c.kind == kind)
        };
        let others = stored.get("conditions").and_then(Value::as_array).into_iter().flatten();
        let others = others.filter(|other| !other.get("type").and_then(Value::as_str).is_some_and(is_ours));
        ours.iter().map(|condition| json!(condition)).chain(others.cloned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::stored;

    fn status_after(progress: Progress, status: &Value, kept: &[&str], second: i64) -> Option<Value> {
        let subject = stored(json!({"metadata": {"generation": 3}, "status": status}));
        let kept: Vec<_> = kept.iter().map(ToString::to_string).collect();
        let outcome = Outcome(vec![(String::new(), progress)]);
        let plan = Plan::new().with_status(|_| json!({"phase": "Up", "reason": null}));
        let report = Report { plan: &plan, outcome: &outcome, broken_rules: None };
        report.status(&subject, &kept, Timestamp::from_second(second).unwrap())
    }

    const ALL: &[&str] = &["conditions", "observedGeneration", "phase", "reason"];

    fn summary(status: &Value) -> Vec<String> {
        let line =
            |c: &Value| format!("{} {} {}", c["type"], c["status"], c["lastTransitionTime"]).replace('"', "");
        status["conditions"].as_array().unwrap().iter().map(line).collect()
    }

    #[test]
    fn the_transition_time_moves_only_with_the_status() {
        let waiting = |why| Progress::Waiting(Reason::new("Slow", why));
        let first = status_after(waiting("a"), &json!({}), ALL, 0).unwrap();
        assert_eq!(status_after(waiting("a"), &first, ALL, 1), None);
        let second = status_after(waiting("b"), &first, ALL, 1).unwrap();
        assert_eq!(
            summary(&second),
            ["Ready False 1970-01-01T00:00:00Z", "Reconciling True 1970-01-01T00:00:00Z"]
        );
        let halted = status_after(Progress::Halted(Reason::new("Stuck", "")), &second, ALL, 2).unwrap();
        assert_eq!(
            summary(&halted),
            ["Ready False 1970-01-01T00:00:00Z", "Stalled True 1970-01-01T00:00:02Z"]
        );
        let done = status_after(Progress::Done, &halted, ALL, 3).unwrap();
        assert_eq!(summary(&done), ["Ready True 1970-01-01T00:00:03Z"]);
    }

    #[test]
    fn what_others_wrote_stays() {
        let theirs = json!({"type": "Theirs", "status": "True", "extra": 1});
        let stored = json!({"conditions": [theirs], "endpoints": ["a"], "reason": "stale"});
        let status = status_after(Progress::Done, &stored, ALL, 0).unwrap();
        assert_eq!(status["conditions"][1], theirs);
        assert_eq!((&status["endpoints"], status.get("reason")), (&json!(["a"]), None));
        assert_eq!(status["observedGeneration"], 3);
    }

    #[test]
    fn fields_that_the_crd_prunes_are_not_written() {
        assert_eq!(status_after(Progress::Done, &json!({}), &["phase"], 0), Some(json!({"phase": "Up"})));
        assert_eq!(status_after(Progress::Done, &json!({}), &[], 0), None);
    }
}
