//! A tree as it is shown. The names of the fields are a public contract: add to them, and change none.

use serde::Serialize;

use super::{details, graph::Presence};
use crate::{
    kinds::Judge,
    object::{Key, Resource, Stored},
    policy::{Facts, Finding},
};

#[derive(Serialize)]
pub struct Tree {
    /// Where files hold several clusters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// Each child is what its parent hangs on, and not what depends on it.
    #[serde(rename = "leadsDown")]
    pub leads_down: bool,
    pub roots: Vec<Node>,
    /// The kinds that could not be listed.
    pub unknown: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct Node {
    pub kind: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub name: String,
    pub presence: Presence,
    pub details: Vec<String>,
    /// Of a claim or a volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    pub findings: Vec<Remark>,
    /// What its deletion would draw. Only the object that was asked for has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion: Option<Vec<Remark>>,
    /// It has been shown before, with its children.
    pub repeated: bool,
    pub children: Vec<Node>,
    pub folded: Vec<Fold>,
    #[serde(skip)]
    pub resource: Option<&'static Resource>,
}

/// Children that are only counted.
#[derive(Serialize)]
pub struct Fold {
    pub kind: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub count: u64,
    pub bytes: u64,
}

#[derive(Serialize)]
pub struct Remark {
    pub rule: &'static str,
    pub severity: &'static str,
    pub field: String,
    pub message: String,
}

impl From<&Finding> for Remark {
    fn from(finding: &Finding) -> Self {
        let (rule, severity) = (finding.rule.id, finding.severity.as_str());
        Self { rule, severity, field: finding.field.to_string(), message: finding.text() }
    }
}

impl Tree {
    /// Those that stand for an object, parents first.
    pub fn each_object(&mut self, visit: &mut impl FnMut(&'static Resource, Key, &mut Node)) {
        let mut stack = Vec::from_iter(self.roots.iter_mut().rev());
        while let Some(node) = stack.pop() {
            if let Some(resource) = node.resource.filter(|_| !node.repeated) {
                visit(resource, Key::new(&node.namespace, &node.name), node);
            }
            stack.extend(node.children.iter_mut().rev());
        }
    }
}

/// What is learnt from a whole object, which is then dropped.
pub struct Judgement {
    state: Vec<String>,
    findings: Vec<Remark>,
    deletion: Option<Vec<Remark>>,
}

impl Judgement {
    pub fn of(object: &Stored, findings: &[Finding]) -> Self {
        let findings = findings.iter().map(Remark::from).collect();
        Self { state: details::state(object).collect(), findings, deletion: None }
    }

    pub fn with_deletion(
        self,
        judge: &Judge,
        resource: &Resource,
        object: &Stored,
        facts: &Facts<'_>,
    ) -> Self {
        let policy = judge.policy_of(resource).filter(|policy| policy.judges_deletion());
        let verdict =
            policy.map(|policy| judge.enforcement.judge_deletion(policy, &object.document(), facts));
        let remark = |finding: &Finding| {
            // It would point to the very tree that it stands in.
            let points_here = finding.message.help.as_ref().is_some_and(|it| it.contains("stowgate tree"));
            let message = if points_here { finding.message.problem.clone() } else { finding.text() };
            Remark { message, ..finding.into() }
        };
        Self { deletion: verdict.map(|verdict| verdict.findings.iter().map(remark).collect()), ..self }
    }

    pub fn add_to(self, node: &mut Node) {
        node.details.extend(self.state);
        (node.findings, node.deletion) = (self.findings, self.deletion);
    }
}
