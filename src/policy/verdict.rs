//! Which findings stand: the ratchet, waivers and the operator's settings.

use super::{Basis, DynPolicy, Facts, Finding, Findings, Rule, Severity, general::WAIVER_UNKNOWN};
use crate::{
    object::{Document, Meta, Path},
    text,
    text::{Message, fix},
};

const WAIVER: &str = "stowgate.dev/allow";
const MOST_REPORTED: usize = 100;

/// How strictly rules apply.
#[derive(Debug, Default)]
pub struct Enforcement {
    pub warn_only: bool,
    pub disabled: Vec<&'static Rule>,
    /// Every rule there is, against which waivers are checked.
    pub catalogue: Vec<&'static Rule>,
}

/// The findings that stand, denials first.
#[derive(Debug, Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    /// How many more there are than fit in one answer.
    pub omitted: usize,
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
}

impl Enforcement {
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
        let mut findings = Findings::of(&inspect);
        if let Some((old, inspect_old)) = stored
            && findings.denials().next().is_some()
        {
            if removes_finalizer(meta, old) {
                downgrade(&mut findings, "being deleted", |_| true);
            } else {
                // Looking again lets the ratchet see every finding, not only those that were kept.
                findings = Findings::ratcheted_by(Findings::of(inspect_old));
                inspect(&mut findings);
            }
        }
        self.judge(findings, meta)
    }

    /// Judges an object as it stands: as an update that changes nothing, with no excuse for being stored.
    pub fn judge_stored(&self, policy: &dyn DynPolicy, object: &Document<'_>, facts: &Facts<'_>) -> Verdict {
        self.judge(Findings::of(|found| policy.validate(object, Some(object), facts, found)), &object.meta)
    }

    /// For deletions and defaults, which never deny.
    pub fn advise(&self, mut findings: Findings) -> Verdict {
        findings.list.iter_mut().for_each(|finding| finding.severity = Severity::Warn);
        self.conclude(findings)
    }

    /// Applies the object's waivers, and then the operator's settings.
    pub fn judge(&self, mut findings: Findings, meta: &Meta) -> Verdict {
        for id in waivers(meta) {
            if let Some(problem) = self.why_not_waivable(id) {
                findings.add(&WAIVER_UNKNOWN, Path::annotation(WAIVER), problem);
            }
        }
        downgrade(&mut findings, "waived", |finding| finding.rule.is_waived_on(meta));
        downgrade(&mut findings, "not enforced", |_| self.warn_only);
        self.conclude(findings)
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
        let advice = match text::closest(id, catalogue.iter().map(|rule| rule.id)) {
            Some(meant) => format!("did you mean {meant}?"),
            None => "`stowgate rules` lists them".to_owned(),
        };
        fix(format!("there is no rule {}", text::quote(id)), advice)
    }

    fn conclude(&self, findings: Findings) -> Verdict {
        let is_enabled = |id: &str| self.disabled.iter().all(|rule| rule.id != id);
        let dropped: usize =
            findings.dropped().filter(|(id, _)| is_enabled(id)).map(|(_, count)| count).sum();
        let mut findings = findings.list;
        findings.retain(|finding| is_enabled(finding.rule.id));
        findings.sort_by_key(|finding| finding.severity);
        let omitted = dropped + findings.len().saturating_sub(MOST_REPORTED);
        findings.truncate(MOST_REPORTED);
        Verdict { findings, omitted }
    }
}

/// Whether the update removes a finalizer from an object that is being deleted. Denying that
/// would strand it. On a live object the ratchet already lets a bare removal through.
fn removes_finalizer(new: &Meta, old: &Meta) -> bool {
    old.is_deleting() && old.finalizers.iter().any(|finalizer| !new.has_finalizer(finalizer))
}

fn waivers(meta: &Meta) -> impl Iterator<Item = &str> {
    meta.annotation_list(WAIVER).take(MOST_REPORTED)
}

impl Rule {
    pub fn is_waived_on(&self, meta: &Meta) -> bool {
        waivers(meta).any(|id| id == self.id)
    }
}

/// Turns the denials that `applies` picks into warnings that say why.
fn downgrade(findings: &mut Findings, why: &'static str, mut applies: impl FnMut(&Finding) -> bool) {
    for finding in &mut findings.list {
        if finding.denies() && applies(finding) {
            finding.downgrade(why);
        }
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
    }

    static NUMBERS: Policy<Vec<i64>> = Policy {
        checks: &[|cx: &RuleContext<'_, Vec<i64>>, findings| {
            for (path, number) in Path::new("spec").entries(cx.spec).filter(|(_, n)| *n % 2 == 1) {
                findings.add(&ODD, path, format!("{number} is odd"));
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
            let object = json!({"metadata": {"annotations": {WAIVER: ids}}, "spec": [1]});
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
        assert_eq!(create(Enforcement { disabled: vec![&ODD], ..Enforcement::default() }), [""; 0]);
    }

    #[test]
    fn a_new_denial_is_not_crowded_out_by_old_ones() {
        let old = vec![1; 5000];
        let findings = update(json!(old), json!([old, vec![3]].concat()));
        assert_eq!(findings.len(), MOST_REPORTED);
        assert_eq!(findings[0], "deny spec[5000]: 3 is odd [odd]");
    }
}
