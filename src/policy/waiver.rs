//! The annotations with which one object is excused from rules.

use std::collections::BTreeSet;

use k8s_openapi::jiff::{SignedDuration, Timestamp, civil::Date, tz::Offset};

use super::{
    Basis, Findings, Rule, Verdict,
    general::{WAIVER_DATE, WAIVER_STALE},
};
use crate::{
    object::{Meta, Path, Resource},
    text::{self, fix, quote},
};

pub const ALLOW: &str = "stowgate.dev/allow";
const UNTIL: &str = "stowgate.dev/allow-until";
const REASON: &str = "stowgate.dev/allow-reason";
const MOST_READ: usize = 100;
/// How long the waiver that a denial prints lasts.
const GRACE: SignedDuration = SignedDuration::from_hours(1);

/// A waiver is stored data, so one under a rule's former id goes on working. The last three still name a rule too.
const FORMER_IDS: [(&str, &str); 9] = [
    ("fleet-pool-removed", "chart-pool-removed"),
    ("fleet-chart-key-repeated", "chart-value-ignored"),
    ("fleet-data-dir-format", "cluster-data-dir-format"),
    ("fleet-data-dir-immutable", "cluster-data-dir-immutable"),
    ("fleet-daemon-count", "cluster-daemon-count"),
    ("fleet-daemon-metadata", "cluster-daemon-metadata"),
    ("field-unknown", "field-misplaced"),
    ("pool-snapshot-schedule", "pool-snapshot-schedule-idle"),
    ("storage-dropped", "storage-device-dropped"),
];

pub fn successor_of(id: &str) -> Option<&'static str> {
    FORMER_IDS.iter().find(|(former, _)| *former == id).map(|(_, current)| *current)
}

fn names(id: &str, rule: &Rule) -> bool {
    id == rule.id || successor_of(id) == Some(rule.id)
}

#[derive(Clone, Copy)]
pub struct Waiver<'a> {
    meta: &'a Meta,
}

/// `rule`, or `rule@end`.
#[derive(Clone, Copy)]
struct Entry<'a> {
    id: &'a str,
    own_end: Option<&'a str>,
    term: Term,
}

#[derive(Clone, Copy, PartialEq)]
enum Term {
    InForce,
    Expired,
    Unreadable,
}

impl Term {
    fn until(end: Option<&str>) -> Self {
        match end.map(end_of) {
            Some(None) => Self::Unreadable,
            Some(Some(end)) if end <= Timestamp::now() => Self::Expired,
            _ => Self::InForce,
        }
    }
}

impl<'a> Waiver<'a> {
    pub fn on(meta: &'a Meta) -> Self {
        Self { meta }
    }

    fn entries(self) -> impl Iterator<Item = Entry<'a>> {
        self.meta.annotation_list(ALLOW).take(MOST_READ).map(move |entry| {
            let (id, own_end) = entry.split_once('@').map_or((entry, None), |(id, end)| (id, Some(end)));
            Entry { id, own_end, term: Term::until(own_end.or(self.meta.annotation(UNTIL))) }
        })
    }

    /// The ids that it names, in force or not.
    pub fn ids(self) -> impl Iterator<Item = &'a str> {
        self.entries().map(|entry| entry.id)
    }

    pub fn covers(self, rule: &Rule) -> bool {
        rule.basis != Basis::Authorisation
            && self.entries().any(|entry| entry.term == Term::InForce && names(entry.id, rule))
    }

    /// Fit for a log or a report.
    pub fn reason(self) -> Option<String> {
        let reason = self.meta.annotation(REASON).filter(|reason| !reason.is_empty())?;
        Some(text::one_line(text::mask(&text::shorten(reason, 200))))
    }

    pub fn check_date(self, findings: &mut Findings) {
        let own_ends = self.entries().filter_map(|entry| Some((ALLOW, entry.own_end?)));
        for (key, end) in self.meta.annotation(UNTIL).map(|end| (UNTIL, end)).into_iter().chain(own_ends) {
            if end_of(end).is_none() {
                let problem = format!("{} is no date, so nothing is waived", quote(end));
                findings.add(&WAIVER_DATE, Path::annotation(key), fix(problem, "write it as 2030-01-31"));
            }
        }
    }

    /// Reports what can go. `verdict` is on the stored object, and `is_judged` says whether a rule had all it reads.
    pub fn check_use(self, verdict: &Verdict, is_judged: impl Fn(&str) -> bool, findings: &mut Findings) {
        let is_used = |id: &str| verdict.waived.iter().any(|rule| names(id, rule));
        let in_force = self.entries().filter(|entry| entry.term == Term::InForce).map(|entry| entry.id);
        let unused = text::list(in_force.filter(|id| is_judged(id) && !is_used(id)));
        if let Some(expired) = self.entries().find(|entry| entry.term == Term::Expired) {
            let field = Path::annotation(if expired.own_end.is_some() { ALLOW } else { UNTIL });
            findings.add(&WAIVER_STALE, field, fix("the waiver has expired", "remove or renew it"));
        }
        if !unused.is_empty() {
            let problem = format!("nothing here needs {unused}, which would excuse a later edit or deletion");
            findings.add(&WAIVER_STALE, Path::annotation(ALLOW), fix(problem, "remove it"));
        }
    }

    /// The command that waives `wanted` for an hour, and leaves the waivers in force as they are. Of the
    /// user's own text it repeats only dates, and ids that are in `catalogue`.
    pub fn command(
        self,
        resource: &Resource,
        wanted: &[&'static Rule],
        catalogue: &[&'static Rule],
        now: Timestamp,
    ) -> String {
        let end = now.saturating_add(GRACE).unwrap_or(now).strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let is_kept = |entry: &Entry<'_>| {
            entry.term == Term::InForce && catalogue.iter().any(|rule| names(entry.id, rule))
        };
        let written = |entry: Entry<'_>| match entry.own_end.and_then(end_of) {
            Some(end) => format!("{}@{end}", entry.id),
            None => entry.id.to_owned(),
        };
        let mut entries = BTreeSet::from_iter(self.entries().filter(is_kept).map(written));
        // An end for the whole annotation would cut the other waivers short.
        let (own_end, shared_end) = match entries.is_empty() {
            true => (String::new(), format!(" {UNTIL}={end}")),
            false => (format!("@{end}"), String::new()),
        };
        entries.extend(wanted.iter().map(|rule| format!("{}{own_end}", rule.id)));
        let word = |name: &str| match name.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c)) {
            true => name.to_owned(),
            false => format!("'{}'", text::one_line(name.replace('\'', r"'\''"))),
        };
        let namespace =
            if resource.namespaced { format!(" -n {}", word(&self.meta.namespace)) } else { String::new() };
        let (name, entries) = (word(&self.meta.name), Vec::from_iter(entries).join(","));
        format!("kubectl annotate {resource} {name}{namespace} --overwrite {ALLOW}={entries}{shared_end}")
    }
}

/// A date lasts to its end in UTC.
fn end_of(written: &str) -> Option<Timestamp> {
    let of_day = || {
        Offset::UTC
            .to_timestamp(
                written.parse::<Date>().ok().filter(|_| written.len() == 10)?.tomorrow().ok()?.into(),
            )
            .ok()
    };
    written.parse().ok().or_else(of_day)
}

impl Rule {
    pub fn is_waived_on(&self, meta: &Meta) -> bool {
        Waiver::on(meta).covers(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{
        policy::general::{FIELD_TYPE, FIELD_UNKNOWN, RULES},
        testing::stored,
    };

    #[test]
    fn a_date_lasts_its_whole_day() {
        assert_eq!(end_of("2030-01-31"), "2030-02-01T00:00:00Z".parse().ok());
        assert_eq!(end_of("2030-01-31T12:00:00+01:00"), "2030-01-31T11:00:00Z".parse().ok());
        for unreadable in ["", "31.1.2030", "2030-02-30", "2030-01-31T12:00", "soon"] {
            assert_eq!(end_of(unreadable), None, "{unreadable}");
        }
    }

    fn annotated(annotations: serde_json::Value) -> Meta {
        stored(json!({"metadata": {"namespace": "a", "name": "b", "annotations": annotations}})).meta
    }

    #[test]
    fn the_command_expires_and_cuts_no_other_waiver_short() {
        let (resource, now) =
            (Resource::custom("c.io", "v1", "D", "ds"), "2030-01-31T12:00:00.5Z".parse().unwrap());
        let alone = "field-unknown stowgate.dev/allow-until=2030-01-31T13:00:00Z";
        for (annotations, expected) in [
            (json!({}), alone),
            (json!({ALLOW: "field-type,$(reboot)", UNTIL: "2001-01-01"}), alone),
            (json!({ALLOW: "field-type,$(reboot)"}), "field-type,field-unknown@2030-01-31T13:00:00Z"),
            (
                json!({ALLOW: "field-type@2999-01-01,field-value@$(reboot)"}),
                "field-type@2999-01-02T00:00:00Z,field-unknown@2030-01-31T13:00:00Z",
            ),
        ] {
            assert_eq!(
                Waiver::on(&annotated(annotations)).command(&resource, &[&FIELD_UNKNOWN], RULES, now),
                format!("kubectl annotate ds.c.io b -n a --overwrite stowgate.dev/allow={expected}")
            );
        }
    }

    #[test]
    fn an_entrys_own_end_beats_the_shared_one() {
        let covered = |allow, until| {
            let meta = annotated(json!({ALLOW: allow, UNTIL: until}));
            [&FIELD_TYPE, &FIELD_UNKNOWN].map(|rule| rule.is_waived_on(&meta))
        };
        assert_eq!(covered("field-type,field-unknown@2001-01-01", "2999-01-01"), [true, false]);
        assert_eq!(covered("field-type,field-unknown@2999-01-01", "2001-01-01"), [false, true]);
        assert_eq!(covered("field-type,field-unknown@soon", "2999-01-01"), [true, false]);
    }
}
