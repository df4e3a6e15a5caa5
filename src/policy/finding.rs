//! What a rule reports.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{Rule, Severity};
use crate::{
    object::{FieldPath, Location, Segment},
    text::{self, Message},
};

/// Bounds the memory that an object with a huge list of faults can take. It holds for each rule and
/// severity, so that no number of one fault hides another.
const MOST_KEPT: usize = 1000;
const WAIVED: &str = "waived";
/// Of the problem, and of the help.
const LONGEST_PART: usize = 500;

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub field: FieldPath,
    /// The names of the list entries on the way to the field.
    pub entries: Vec<String>,
    pub message: Message,
    /// Why a denial only warns.
    pub downgraded: Option<&'static str>,
    waiver_reason: Option<String>,
    /// A digest of the offending value, where the message may not quote it.
    withheld: Option<u64>,
}

impl Finding {
    fn new(rule: &'static Rule, Location { field, entries }: Location, message: Message) -> Self {
        let message = message.map(|part| text::one_line(text::shorten(part, LONGEST_PART).into_owned()));
        Self {
            rule,
            severity: rule.severity,
            field,
            entries,
            message,
            downgraded: None,
            waiver_reason: None,
            withheld: None,
        }
    }

    pub fn denies(&self) -> bool {
        self.severity == Severity::Deny
    }

    /// Turns a denial into a warning that says why.
    pub fn downgrade(&mut self, why: &'static str) {
        self.severity = Severity::Warn;
        self.downgraded = Some(why);
    }

    pub(super) fn waive(&mut self, reason: Option<String>) {
        self.downgrade(WAIVED);
        self.waiver_reason = reason;
    }

    pub fn is_waived(&self) -> bool {
        self.downgraded == Some(WAIVED)
    }

    /// The message, and why it only warns.
    pub fn text(&self) -> String {
        format!("{}{}", self.message, self.why_it_warns())
    }

    /// In brackets after a space, or empty.
    pub fn why_it_warns(&self) -> String {
        let reason = self.waiver_reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        self.downgraded.map(|why| format!(" ({why}{reason})")).unwrap_or_default()
    }

    /// Whether the value may be a credential, which nothing may show.
    pub fn is_withheld(&self) -> bool {
        self.withheld.is_some()
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    /// Equal for the same fault in two versions of an object. List indexes are left out, so that
    /// moving an entry does not make its old fault new. A message should therefore quote the
    /// offending value, and name other entries by name and not by position.
    fn identity(&self) -> u64 {
        let names = self.field.0.iter().filter(|segment| matches!(segment, Segment::Name(_)));
        let Message { problem, help, .. } = &self.message;
        digest((self.rule.id, Vec::from_iter(names), &self.entries, problem, help, self.withheld))
    }

    /// The message and the rule id, as they follow the field in a report.
    pub fn explanation(&self) -> String {
        format!("{} [{}]", self.text(), self.rule.id)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.explanation())
    }
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

type Rewrite = Box<dyn Fn(&mut Finding) + Send + Sync>;

/// Collects findings.
#[derive(Default)]
pub struct Findings {
    pub(super) list: Vec<Finding>,
    /// By rule id and severity, kept or not.
    counts: BTreeMap<(&'static str, Severity), usize>,
    /// How often each denial was reported, kept or not.
    denials: HashMap<u64, usize>,
    /// The denials of the stored version that have not been seen again yet.
    stored: HashMap<u64, usize>,
    /// The innermost is last.
    rewrites: Vec<Rewrite>,
    /// Fields that could not be read. Nothing that is found of them, or of what holds them, is true.
    pub(super) set_aside: Vec<FieldPath>,
}

impl Findings {
    /// The ratchet: each denial of the `stored` version turns one equal denial into a warning.
    pub fn ratcheted_by(stored: Self) -> Self {
        Self { stored: stored.denials, ..Self::default() }
    }

    /// Reports at the rule's own severity.
    pub fn add(&mut self, rule: &'static Rule, at: impl Into<Location>, message: impl Into<Message>) {
        self.add_as(rule.severity, rule, at, message);
    }

    /// Reports a case of `rule` that is not certain to fail.
    pub fn warn(&mut self, rule: &'static Rule, at: impl Into<Location>, message: impl Into<Message>) {
        self.add_as(Severity::Warn, rule, at, message);
    }

    pub fn add_as(
        &mut self,
        severity: Severity,
        rule: &'static Rule,
        at: impl Into<Location>,
        message: impl Into<Message>,
    ) {
        self.push(Finding { severity, ..Finding::new(rule, at.into(), message.into()) });
    }

    /// Reports a value that the message cannot quote, so that a change to it still counts as new.
    pub fn add_about(
        &mut self,
        value: &str,
        rule: &'static Rule,
        at: impl Into<Location>,
        message: impl Into<Message>,
    ) {
        self.push(Finding { withheld: Some(digest(value)), ..Finding::new(rule, at.into(), message.into()) });
    }

    /// Reports a field whose value may be a credential, whatever that value is.
    pub fn add_withholding(
        &mut self,
        rule: &'static Rule,
        at: impl Into<Location>,
        message: impl Into<Message>,
    ) {
        self.add_about("", rule, at, message);
    }

    pub fn push(&mut self, mut finding: Finding) {
        if self.set_aside.iter().any(|field| field.0.starts_with(&finding.field.0)) {
            return;
        }
        self.rewrites.iter().rev().for_each(|rewrite| rewrite(&mut finding));
        if finding.denies() {
            let identity = finding.identity();
            *self.denials.entry(identity).or_default() += 1;
            if let Some(left) = self.stored.get_mut(&identity).filter(|left| **left > 0) {
                *left -= 1;
                finding.downgrade("already stored");
            }
        }
        let count = self.counts.entry((finding.rule.id, finding.severity)).or_default();
        *count += 1;
        if *count <= MOST_KEPT {
            self.list.push(finding);
        }
    }

    /// Passes whatever `checks` report through `rewrite` first.
    pub fn rewriting(
        &mut self,
        rewrite: impl Fn(&mut Finding) + Send + Sync + 'static,
        checks: impl FnOnce(&mut Self),
    ) {
        self.rewrites.push(Box::new(rewrite));
        checks(self);
        self.rewrites.pop();
    }

    pub fn of(checks: impl FnOnce(&mut Self)) -> Self {
        let mut findings = Self::default();
        checks(&mut findings);
        findings
    }

    pub fn retain(&mut self, keep: impl FnMut(&Finding) -> bool) {
        self.list.retain(keep);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.list.iter()
    }

    pub fn denials(&self) -> impl Iterator<Item = &Finding> {
        self.iter().filter(|finding| finding.denies())
    }

    /// Whether a denial of the same fault was reported, kept or not.
    pub fn denies_likewise(&self, finding: &Finding) -> bool {
        self.denials.contains_key(&finding.identity())
    }

    /// By rule id, how many findings were not kept.
    pub(super) fn dropped(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.counts.iter().map(|((id, _), count)| (*id, count.saturating_sub(MOST_KEPT)))
    }
}
