//! Which findings stand: the ratchet, waivers and the operator's settings.

use super::{
    Basis, DynPolicy, Facts, Finding, Findings, Rule, Severity, Waiver,
    general::{WAIVER_RENAMED, WAIVER_UNKNOWN},
    waiver::{ALLOW, successor_of},
};
use crate::{
    object::{Document, Meta, Path},
    text::{self, Message, fix},
};

const MOST_REPORTED: usize = 100;

/// What an operator has set one rule to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Deny,
    Warn,
    Off,
}

/// How strictly rules apply.
#[derive(Debug, Default)]
pub struct Enforcement {
    pub warn_only: bool,
    pub protects_data: bool,
    /// These beat the two above, and the last for a rule counts.
    pub levels: Vec<(&'static Rule, Level)>,
    /// Every rule there is, against which waivers are checked.
    pub catalogue: Vec<&'static Rule>,
}

/// The findings that stand, denials first.
#[derive(Debug, Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    /// How many more there are than fit in one answer.
    pub omitted: usize,
    /// The rules whose denials a waiver turned into warnings, or whose warnings it silenced.
    pub waived: Vec<&'static Rule>,
    pub waiver_reason: Option<String>,
}

impl Verdict {
    pub fn denials(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.denies())
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.denies())
    }

    pub fn is_denied(&self) -> bool {
        self.denials().next().is_some()
    }

    /// Turns the denials that `applies` picks into warnings that say why.
    pub fn downgrade(&mut self, why: &'static str, applies: impl Fn(&Finding) -> bool) {
        downgrade(&mut self.findings, why, applies);
    }
}

impl Enforcement {
    pub fn level_of(&self, rule: &Rule) -> Option<Level> {
        self.levels.iter().rev().find(|(set, _)| set.id == rule.id).map(|(_, level)| *level)
    }

    /// Judges a create, or with `old` an update.
    pub fn judge_write(
        &self,
        policy: &dyn DynPolicy,
        object: &Document<'_>,
        old: Option<&Document<'_>>,
        facts: &Facts<'_>,
    ) -> Verdict {
        let stored =
            old.map(|old| (&old.meta, move |found: &mut _| policy.validate(old, Some(old), facts, found)));
        self.judge_with(&object.meta, |found| policy.validate(object, old, facts, found), stored)
    }

    /// Judges a write by what `inspect` finds in it. An update comes with the stored version's
    /// metadata, and a way to find its faults.
    pub fn judge_with(
        &self,
        meta: &Meta,
        inspect: impl Fn(&mut Findings),
        stored: Option<(&Meta, impl FnOnce(&mut Findings))>,
    ) -> Verdict {
        let old_meta = stored.as_ref().map(|(old, _)| *old);
        let is_edit = old_meta.is_some_and(|old| !old.is_deleting());
        let mut findings = self.gather(Findings::default(), meta, is_edit, &inspect);
        if let Some((old, inspect_old)) = stored
            && findings.denials().next().is_some()
        {
            if removes_finalizer(meta, old) {
                downgrade(&mut findings.list, "being deleted", |_| true);
            } else {
                // Looking again lets the ratchet see every finding, not only those that were kept.
                let ratchet =
                    Findings::ratcheted_by(self.gather(Findings::default(), old, is_edit, inspect_old));
                findings = self.gather(ratchet, meta, is_edit, &inspect);
            }
        }
        self.settle(findings, meta, old_meta)
    }

    /// Judges an object as it stands: as an update that changes nothing, with no excuse for being stored.
    pub fn judge_stored(&self, policy: &dyn DynPolicy, object: &Document<'_>, facts: &Facts<'_>) -> Verdict {
        let inspect = |found: &mut _| policy.validate(object, Some(object), facts, found);
        self.judge(self.gather(Findings::default(), &object.meta, false, inspect), &object.meta)
    }

    /// What is already terminating can always finish.
    pub fn judge_deletion(
        &self,
        policy: &dyn DynPolicy,
        object: &Document<'_>,
        facts: &Facts<'_>,
    ) -> Verdict {
        let mut findings = policy.validate_deletion(object, facts);
        for finding in &mut findings.list {
            let is_raised = finding.downgraded.is_none() && self.raises(finding.rule, true);
            let is_evident = finding.denies() && finding.rule.guards.is_some();
            finding.severity = Severity::denying_if((is_raised || is_evident) && !object.meta.is_deleting());
        }
        self.judge(findings, &object.meta)
    }

    /// For what goes with defaults, which never deny.
    pub fn advise(&self, mut findings: Findings, meta: &Meta) -> Verdict {
        findings.list.iter_mut().for_each(|finding| finding.severity = Severity::Warn);
        self.conclude(findings, meta, None)
    }

    /// Applies the object's waivers, and then the operator's settings.
    pub fn judge(&self, findings: Findings, meta: &Meta) -> Verdict {
        self.settle(findings, meta, None)
    }

    /// Whether the warnings of `rule` deny.
    fn raises(&self, rule: &Rule, endangers_data: bool) -> bool {
        self.level_of(rule).map_or(self.protects_data && endangers_data && rule.guards.is_some(), |level| {
            level == Level::Deny
        })
    }

    /// Warnings are raised as they are found, so that the ratchet holds for them too.
    fn gather(
        &self,
        mut findings: Findings,
        meta: &Meta,
        is_edit: bool,
        inspect: impl FnOnce(&mut Findings),
    ) -> Findings {
        let strictness = Self { levels: self.levels.clone(), catalogue: Vec::new(), ..*self };
        let raise = move |finding: &mut Finding| {
            if finding.downgraded.is_none() && strictness.raises(finding.rule, is_edit) {
                finding.severity = Severity::Deny;
            }
        };
        findings.rewriting(raise, inspect);
        Waiver::on(meta).check_date(&mut findings);
        findings
    }

    fn settle(&self, mut findings: Findings, meta: &Meta, old: Option<&Meta>) -> Verdict {
        let waiver = Waiver::on(meta);
        for id in waiver.ids() {
            let is_rule = self.catalogue.iter().any(|rule| rule.id == id);
            let stands_in = |current: &&str| {
                !is_rule
                    || (findings.iter().any(|it| it.rule.id == *current)
                        && waiver.ids().all(|id| id != *current))
            };
            if let Some(current) = successor_of(id).filter(stands_in) {
                let help = format!("{} {current}", if is_rule { "add" } else { "replace it with" });
                let message = fix(format!("{id} is a former id of {current}, and still waives it"), help);
                findings.add(&WAIVER_RENAMED, Path::annotation(ALLOW), message);
            } else if let Some(problem) = self.why_not_waivable(id) {
                findings.add(&WAIVER_UNKNOWN, Path::annotation(ALLOW), problem);
            }
        }
        self.conclude(findings, meta, old)
    }

    fn why_not_waivable(&self, id: &str) -> Option<Message> {
        match self.catalogue.iter().find(|rule| rule.id == id) {
            Some(rule) if rule.basis == Basis::Authorisation => {
                Some(fix(format!("{id} cannot be waived"), "remove it"))
            }
            Some(_) => None,
            None => Some(Self::no_such_rule(id, &self.catalogue)),
        }
    }

    pub fn no_such_rule(id: &str, catalogue: &[&'static Rule]) -> Message {
        let advice =
            match successor_of(id).or_else(|| text::closest(id, catalogue.iter().map(|rule| rule.id))) {
                Some(meant) => format!("did you mean {meant}?"),
                None => "`stowgate rules` lists them".to_owned(),
            };
        fix(format!("there is no rule {}", text::quote(id)), advice)
    }

    fn conclude(&self, findings: Findings, meta: &Meta, old: Option<&Meta>) -> Verdict {
        let (waiver, mut verdict) = (Waiver::on(meta), Verdict::default());
        let is_on = |rule: &Rule| self.level_of(rule) != Some(Level::Off);
        let rule_of = |id| findings.iter().map(|finding| finding.rule).find(|rule| rule.id == id);
        let is_told = |id| rule_of(id).is_some_and(|rule| is_on(rule) && !waiver.covers(rule));
        let dropped: usize =
            findings.dropped().filter(|(id, count)| *count > 0 && is_told(*id)).map(|(_, count)| count).sum();
        for mut finding in findings.list.into_iter().filter(|finding| is_on(finding.rule)) {
            let rule = finding.rule;
            // A tool that applies from git may drop a hand-made annotation with the very edit that it is for.
            let stored = old.filter(|_| rule.guards.is_some()).map(Waiver::on);
            let mut waivers = [waiver].into_iter().chain(stored);
            let is_binding = rule.is_binding && finding.denies();
            if let Some(waiver) = waivers.find(|waiver| !is_binding && waiver.covers(rule)) {
                if verdict.waived.iter().all(|waived| waived.id != rule.id) {
                    verdict.waived.push(rule);
                }
                verdict.waiver_reason = waiver.reason();
                if !finding.denies() && finding.downgraded.is_none() {
                    continue;
                }
                finding.waive(waiver.reason());
            } else if finding.denies()
                && self.level_of(rule).map_or(self.warn_only, |level| level == Level::Warn)
            {
                finding.downgrade("not enforced");
            }
            verdict.findings.push(finding);
        }
        verdict.findings.sort_by_key(|finding| finding.severity);
        verdict.omitted = dropped + verdict.findings.len().saturating_sub(MOST_REPORTED);
        verdict.findings.truncate(MOST_REPORTED);
        verdict
    }
}

/// Whether the update removes a finalizer from an object that is being deleted. Denying that
/// would strand it. On a live object the ratchet already lets a bare removal through.
fn removes_finalizer(new: &Meta, old: &Meta) -> bool {
    old.is_deleting() && old.finalizers.iter().any(|finalizer| !new.has_finalizer(finalizer))
}

fn downgrade(findings: &mut [Finding], why: &'static str, applies: impl Fn(&Finding) -> bool) {
    for finding in findings.iter_mut().filter(|finding| finding.denies() && applies(finding)) {
        finding.downgrade(why);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        object::Resource,
        policy::{Policy, RuleContext, rules},
        settings::Settings,
        testing::stored,
    };

    rules! {
        /// Odd numbers are refused.
        ODD = Deny "odd";
        /// Zero loses everything.
        ZERO = Warn "zero", guards OwnData;
    }

    static NUMBERS: Policy<Vec<i64>> = Policy {
        checks: &[|cx: &RuleContext<'_, Vec<i64>>, findings| {
            for (path, number) in Path::new("spec").entries(cx.spec).filter(|(_, n)| *n % 2 == 1) {
                findings.add(&ODD, path, format!("{number} is odd"));
            }
            if cx.spec.contains(&0) {
                findings.add(&ZERO, "spec", "has a zero");
            }
        }],
        ..Policy::of(&Resource::custom("example.com", "v1", "Numbers", "numbers"))
    };

    fn judge(enforcement: Enforcement, new: Value, old: Option<Value>) -> Vec<String> {
        let enforcement = Enforcement { catalogue: RULES.to_vec(), ..enforcement };
        let (new, old) = (stored(new), old.map(stored));
        let old = old.as_ref().map(|old| old.document());
        let settings = Settings::default();
        let verdict =
            enforcement.judge_write(&NUMBERS, &new.document(), old.as_ref(), &Facts::offline(&settings));
        verdict.findings.iter().map(|f| format!("{} {f}", f.severity.as_str())).collect()
    }

    fn update(old: Value, new: Value) -> Vec<String> {
        judge(Enforcement::default(), json!({"spec": new}), Some(json!({"spec": old})))
    }

    #[test]
    fn an_update_is_denied_only_for_what_it_adds() {
        assert_eq!(
            update(json!([1]), json!([2, 1, 3, 1])),
            [
                "deny spec[2]: 3 is odd [odd]",
                "deny spec[3]: 1 is odd [odd]",
                "warn spec[1]: 1 is odd (already stored) [odd]"
            ]
        );
    }

    #[test]
    fn an_unreadable_object_can_be_kept_or_corrected() {
        let kept = "warn spec: must be a list, not a string (already stored) [field-type]";
        assert_eq!(update(json!("x"), json!("x")), [kept]);
        assert_eq!(update(json!("x"), json!([2])), [""; 0]);
    }

    #[test]
    fn only_a_deleting_object_may_change_freely_as_it_drops_a_finalizer() {
        let edit = |deletion: Value, finalizers: Value| {
            let meta = |finalizers| json!({"deletionTimestamp": deletion, "finalizers": finalizers});
            let old = json!({"metadata": meta(json!(["a"])), "spec": []});
            judge(Enforcement::default(), json!({"metadata": meta(finalizers), "spec": [1]}), Some(old))
        };
        let now = || json!("2026-01-01T00:00:00Z");
        assert_eq!(edit(now(), json!([])), ["warn spec[0]: 1 is odd (being deleted) [odd]"]);
        assert_eq!(edit(now(), json!(["a"])), ["deny spec[0]: 1 is odd [odd]"]);
        assert_eq!(edit(Value::Null, json!([])), ["deny spec[0]: 1 is odd [odd]"]);
    }

    #[test]
    fn a_waiver_warns_and_a_misspelt_one_waives_nothing() {
        let waive = |ids| {
            let object = json!({"metadata": {"annotations": {ALLOW: ids}}, "spec": [1]});
            judge(Enforcement::default(), object, None)
        };
        assert_eq!(waive(" odd,"), ["warn spec[0]: 1 is odd (waived) [odd]"]);
        assert_eq!(
            waive("od"),
            [
                "deny spec[0]: 1 is odd [odd]",
                "warn metadata.annotations[stowgate.dev/allow]: there is no rule \"od\"; did you mean odd? [waiver-unknown]"
            ]
        );
    }

    #[test]
    fn the_operator_can_soften_or_drop_a_rule() {
        let create = |enforcement| judge(enforcement, json!({"spec": [1]}), None);
        let softened = create(Enforcement { warn_only: true, ..Enforcement::default() });
        assert_eq!(softened, ["warn spec[0]: 1 is odd (not enforced) [odd]"]);
        assert_eq!(
            create(Enforcement { levels: vec![(&ODD, Level::Off)], ..Enforcement::default() }),
            [""; 0]
        );
    }

    #[test]
    fn a_new_denial_is_not_crowded_out_by_old_ones() {
        let old = vec![1; 5000];
        let findings = update(json!(old), json!([old, vec![3]].concat()));
        assert_eq!(findings.len(), MOST_REPORTED);
        assert_eq!(findings[0], "deny spec[5000]: 3 is odd [odd]");
    }

    const WARNED: [&str; 1] = ["warn spec: has a zero [zero]"];
    const DENIED: [&str; 1] = ["deny spec: has a zero [zero]"];

    fn annotated(annotations: Value, spec: Value) -> Value {
        json!({"metadata": {"annotations": annotations}, "spec": spec})
    }

    #[test]
    fn a_level_beats_the_mode_and_keeps_the_ratchet() {
        let set = |rule, level| Enforcement {
            warn_only: true,
            levels: vec![(rule, level)],
            ..Enforcement::default()
        };
        let zero = || json!({"spec": [0]});
        assert_eq!(judge(set(&ZERO, Level::Deny), zero(), None), DENIED);
        assert_eq!(
            judge(set(&ZERO, Level::Deny), zero(), Some(zero())),
            ["warn spec: has a zero (already stored) [zero]"]
        );
        assert_eq!(judge(set(&ZERO, Level::Off), zero(), None), [""; 0]);
        assert_eq!(judge(set(&ZERO, Level::Warn), zero(), None), WARNED);
    }

    #[test]
    fn protection_denies_an_edit_unless_either_version_waives_it() {
        let protected = || Enforcement { protects_data: true, ..Enforcement::default() };
        let (zero, waiver) =
            (|| json!({"spec": [0]}), json!({ALLOW: "zero", "stowgate.dev/allow-reason": "a\nb"}));
        assert_eq!(judge(protected(), zero(), None), WARNED);
        assert_eq!(judge(protected(), zero(), Some(json!({"spec": []}))), DENIED);
        assert_eq!(
            judge(protected(), zero(), Some(annotated(waiver, json!([])))),
            [r"warn spec: has a zero (waived: a\nb) [zero]"]
        );
    }

    #[test]
    fn a_waiver_silences_a_warning_until_its_date() {
        let create = |ids, until| {
            judge(
                Enforcement::default(),
                annotated(json!({ALLOW: ids, "stowgate.dev/allow-until": until}), json!([0])),
                None,
            )
        };
        assert_eq!(create("zero", "2999-01-01"), [""; 0]);
        assert_eq!(create("odd", "2999-01-01"), WARNED);
        assert_eq!(create("zero", "2001-01-01"), WARNED);
        let unreadable = create("zero", "friday");
        assert!(
            unreadable[0].starts_with("deny") && unreadable[0].contains(r#""friday" is no date"#),
            "{unreadable:?}"
        );
        assert_eq!(unreadable[1..], WARNED);
    }
}
