//! The label by which a namespace gives up its own data.

use super::{Facts, Finding, Findings, Guards, general::DISPOSABLE_VALUE};
use crate::{
    object::{Keep, Key, Meta, Path, Resource, WatchSpec},
    text::{fix, quote},
};

const LABEL: &str = "stowgate.dev/disposable";

pub static NAMESPACE: Resource = Resource::built_in("", "v1", "Namespace", "namespaces").cluster_scoped();
pub static LABELLED: WatchSpec = WatchSpec::all(&NAMESPACE).with_labels(LABEL).keeping(Keep::Metadata);

#[derive(Clone, Default, PartialEq)]
pub enum Disposable {
    Yes,
    #[default]
    No,
    /// Protects like `No`.
    Unreadable(String),
}

impl Disposable {
    pub fn of(namespace: &Meta) -> Self {
        match namespace.label(LABEL) {
            Some("true") => Self::Yes,
            Some("false") | None => Self::No,
            Some(other) => Self::Unreadable(quote(other)),
        }
    }

    pub fn named(namespace: &str, facts: &Facts<'_>) -> Self {
        let labelled = facts.objects.all(&LABELLED).get(&Key::cluster_scoped(namespace));
        labelled.map(|namespace| Self::of(&namespace.meta)).unwrap_or_default()
    }

    pub fn check(&self, findings: &mut Findings) {
        if let Self::Unreadable(value) = self {
            let message = fix(format!("{value} is neither true nor false"), "write one of those");
            findings.add(&DISPOSABLE_VALUE, const { &Path::new("metadata.labels") }.key(LABEL), message);
        }
    }

    /// Runs `checks`, and lowers what they find about the loss of this namespace's own data.
    pub fn apply(self, findings: &mut Findings, checks: impl FnOnce(&mut Findings)) {
        if self == Self::No {
            return checks(findings);
        }
        let lower = move |finding: &mut Finding| match &self {
            _ if finding.rule.guards != Some(Guards::OwnData) => {}
            Self::Unreadable(value) => finding.message.help.iter_mut().for_each(|help| {
                help.push_str(&format!("; the namespace's label {LABEL} is {value}, and only true counts"));
            }),
            _ => finding.downgrade("the namespace is disposable"),
        };
        findings.rewriting(lower, checks);
    }
}
