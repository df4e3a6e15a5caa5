//! What a rule reports.

use std::{
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{Rule, Severity};
use crate::{
    object::{FieldPath, Segment},
    text,
};

/// Of each severity. Bounds the memory that an object with a huge list of faults can take.
const MOST_COLLECTED: usize = 2000;
const LONGEST_MESSAGE: usize = 600;

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub field: FieldPath,
    /// What is wrong, then after a semicolon how to fix it.
    pub message: String,
    /// Equal for the same fault in two versions of an object.
    pub(super) identity: u64,
}

impl Finding {
    pub fn denies(&self) -> bool {
        self.severity == Severity::Deny
    }

    /// Turns a denial into a warning that says why.
    pub fn relieve(&mut self, why: &str) {
        self.severity = Severity::Warn;
        self.message = format!("{} ({why})", self.message);
    }

    /// The message and the rule id, as they follow the field in a report.
    pub fn explanation(&self) -> String {
        format!("{} [{}]", self.message, self.rule.id)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.explanation())
    }
}

/// Collects findings.
///
/// Two findings are the same fault when rule, field and message agree. List indexes are left out
/// of that, so that moving an entry does not make its old fault new. A message should therefore
/// quote the offending value, and name other entries by name and not by position.
#[derive(Debug, Default)]
pub struct Findings {
    pub(super) list: Vec<Finding>,
    denials: usize,
    warnings: usize,
}

impl Findings {
    /// Reports at the rule's own severity.
    pub fn add(&mut self, rule: &'static Rule, field: impl Into<FieldPath>, message: impl Into<String>) {
        self.add_as(rule.severity, rule, field, message);
    }

    /// Reports a case of `rule` that is not certain to fail.
    pub fn warn(&mut self, rule: &'static Rule, field: impl Into<FieldPath>, message: impl Into<String>) {
        self.add_as(Severity::Warn, rule, field, message);
    }

    pub fn add_as(
        &mut self,
        severity: Severity,
        rule: &'static Rule,
        field: impl Into<FieldPath>,
        message: impl Into<String>,
    ) {
        self.push(severity, rule, field.into(), &message.into(), "");
    }

    /// Reports a value that the message cannot quote, so that a change to it still counts as new.
    pub fn add_about(
        &mut self,
        value: &str,
        rule: &'static Rule,
        field: impl Into<FieldPath>,
        message: impl Into<String>,
    ) {
        self.push(rule.severity, rule, field.into(), &message.into(), value);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.list.iter()
    }

    /// Whether there were more denials than were kept.
    pub(super) fn overflowed(&self) -> bool {
        self.denials > MOST_COLLECTED
    }

    fn push(
        &mut self,
        severity: Severity,
        rule: &'static Rule,
        field: FieldPath,
        message: &str,
        value: &str,
    ) {
        let count = match severity {
            Severity::Deny => &mut self.denials,
            Severity::Warn => &mut self.warnings,
        };
        *count += 1;
        if *count > MOST_COLLECTED {
            return;
        }
        let mut identity = DefaultHasher::new();
        (rule.id, severity, message, value).hash(&mut identity);
        let names = field.0.iter().filter(|segment| matches!(segment, Segment::Name(_)));
        names.for_each(|name| name.hash(&mut identity));
        let message = text::one_line(text::shorten(message, LONGEST_MESSAGE).into_owned());
        self.list.push(Finding { rule, severity, field, message, identity: identity.finish() });
    }
}
