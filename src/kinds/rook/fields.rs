//! The fields of Rook's kinds in each minor version: their names, their levels and their types.

use std::{collections::BTreeMap, ops::RangeInclusive, sync::LazyLock};

use serde_json::Value;

use crate::{
    ceph::version::SUPPORTED,
    object::Resource,
    policy::{
        general::{FIELD_MISPLACED, FIELD_TYPE, FIELD_UNKNOWN},
        prelude::*,
    },
    text::table,
};

/// By level, as in `CephCluster.storage.nodes`, every field that Rook has had there.
/// A level with `*` takes other names too.
static LEVELS: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
    let lines = table(include_str!("fields.txt")).filter_map(|line| line.split_once(": "));
    lines.flat_map(|(levels, names)| levels.split(' ').map(move |level| (level, names))).collect()
});
/// The first minor version in the table.
const OLDEST: u32 = 9;
/// In steps up and down. A name from further away is more likely a coincidence.
const FURTHEST: usize = 3;
/// Many sections have these, so another's says nothing.
const GENERIC: [&str; 3] = ["enabled", "name", "type"];
const MOST_UNKNOWN: usize = 50;

/// From `name:shape@first-last`.
struct Field {
    name: &'static str,
    /// A type's first letter, behind `[` for a list of it and `{` for a map of it.
    shape: &'static str,
    minors: RangeInclusive<u32>,
}

fn fields_in(row: &'static str) -> impl Iterator<Item = Field> + Clone {
    row.split(' ').map(|entry| {
        let (entry, range) = entry.split_once('@').unwrap_or((entry, ""));
        let (name, shape) = entry.split_once(':').unwrap_or((entry, "?"));
        let range =
            range.split_once('-').and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?));
        Field { name, shape, minors: range.unwrap_or(OLDEST..=*SUPPORTED.end()) }
    })
}

/// Adds to what the rules have `found` in a spec. `minor` is that of the Rook that gets it, where it can be told.
pub fn add_to(found: &mut Findings, resource: &Resource, spec: &Value, minor: Option<u32>) {
    let own = Findings::of(|findings| check(resource, spec, minor, findings));
    // The rules only warn of a type, since they do not know the CRD.
    found.retain(|told| told.rule.id != FIELD_TYPE.id || !own.denials().any(|it| it.field == told.field));
    let told = Vec::from_iter(found.iter().map(|it| (it.field.clone(), it.denies())));
    let is_new =
        |it: &&Finding| !told.iter().any(|(field, denies)| *field == it.field && (*denies || !it.denies()));
    own.iter().filter(is_new).for_each(|it| found.push(it.clone()));
}

fn check(resource: &Resource, spec: &Value, minor: Option<u32>, findings: &mut Findings) {
    if resource.group == "ceph.rook.io" {
        Walk { minor, budget: MOST_UNKNOWN, findings }.level(resource.kind, spec, Path::new("spec"));
    }
}

pub fn is_in_cluster_spec(name: &str) -> bool {
    LEVELS.get("CephCluster").is_some_and(|row| fields_in(row).any(|field| field.name == name))
}

struct Walk<'f> {
    minor: Option<u32>,
    budget: usize,
    findings: &'f mut Findings,
}

impl Walk<'_> {
    /// The versions that it may be for. `None` for one that the table does not have.
    fn minors(&self) -> Option<RangeInclusive<u32>> {
        self.minor.map_or(Some(SUPPORTED), |it| (OLDEST..=*SUPPORTED.end()).contains(&it).then_some(it..=it))
    }

    fn level(&mut self, level: &str, value: &Value, path: Path<'_>) {
        let Some(known) = LEVELS.get(level).filter(|row| !row.starts_with('*')).map(|row| fields_in(row))
        else {
            return;
        };
        for (path, entry) in path.entries(value.as_array().into_iter().flatten()) {
            self.level(level, entry, path);
        }
        for (name, child) in value.as_object().into_iter().flatten().filter(|(_, child)| !child.is_null()) {
            let path = path.key(name);
            if let Some(field) = known.clone().find(|field| field.name == name) {
                if self.field(&field, child, path) && (child.is_object() || child.is_array()) {
                    self.level(&format!("{level}.{name}"), child, path);
                }
            } else if let Some(left) = self.budget.checked_sub(1) {
                self.budget = left;
                let absent = known.clone().map(|field| field.name).filter(|known| value.get(known).is_none());
                let misspelt = || {
                    Some(fix("is not a field of Rook's", format!("did you mean {}?", closest(name, absent)?)))
                };
                if let Some(message) = elsewhere(level, name).or_else(misspelt) {
                    self.findings.add(&FIELD_MISPLACED, path, message);
                } else if self.minors().is_some() {
                    let problem =
                        format!("is not a field of Rook's up to 1.{}, so it has no effect", SUPPORTED.end());
                    self.findings.warn(
                        &FIELD_UNKNOWN,
                        path,
                        fix(problem, "check its indentation, or remove it"),
                    );
                }
            }
        }
    }

    /// Returns whether what is below it is worth a look.
    fn field(&mut self, field: &Field, value: &Value, path: Path<'_>) -> bool {
        let Some(minors) = self.minors() else { return true };
        let (first, last) = (*field.minors.start(), *field.minors.end());
        let message = if last < *minors.start() {
            fix(format!("Rook dropped this field in 1.{}, so it has no effect", last + 1), "remove it")
        } else if first > *minors.end() {
            fix(
                format!("Rook 1.{} has no such field, so it has no effect", minors.end()),
                format!("it does from 1.{first} on"),
            )
        } else {
            // A version that lacks the field drops it, whatever its type.
            let is_refused = first <= *minors.start() && *minors.end() <= last;
            return self.shape(field.shape, value, path, Severity::denying_if(is_refused));
        };
        self.findings.warn(&FIELD_UNKNOWN, path, message);
        false
    }

    fn shape(&mut self, shape: &str, value: &Value, path: Path<'_>, severity: Severity) -> bool {
        let (outer, inner) = shape.split_at_checked(1).unwrap_or_default();
        let expected = match (outer, value) {
            ("[", Value::Array(entries)) => {
                path.entries(entries).for_each(|(path, entry)| _ = self.shape(inner, entry, path, severity));
                return true;
            }
            ("{", Value::Object(entries)) => {
                entries.iter().for_each(|(key, entry)| _ = self.shape(inner, entry, path.key(key), severity));
                return true;
            }
            (_, Value::Null) => return true,
            ("s", _) if !value.is_string() => "a string",
            // The API server reads 3.0 as 3.
            ("i", _) if !value.as_f64().is_some_and(|number| number.fract() == 0.0) => "a whole number",
            ("n", _) if !value.is_number() => "a number",
            ("b", _) if !value.is_boolean() => "true or false",
            ("o" | "{", _) if !value.is_object() => "an object",
            ("[", _) => "a list",
            _ => return true,
        };
        self.findings.add_as(severity, &FIELD_TYPE, path, crate::text::mistyped(expected, value));
        false
    }
}

fn elsewhere(level: &str, name: &str) -> Option<Message> {
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    let (wanted, depth) = (plain(name), |level: &str| level.split('.').count());
    let places = LEVELS.iter().filter_map(|(other, names)| {
        let shared = other.split('.').zip(level.split('.')).take_while(|(left, right)| left == right).count();
        let (up, down) = (depth(level) - shared, depth(other) - shared);
        let is_related = shared > 0
            && up + down <= FURTHEST
            && !GENERIC.contains(&name)
            && (up == 0 || down == 0 || name.len() > 9 || names.starts_with('*'));
        let known =
            is_related.then(|| fields_in(names).map(|it| it.name).find(|known| plain(known) == wanted))??;
        Some((up + down, up, *other, known))
    });
    let (distance, _, other, known) = places.min()?;
    let place = other.split_once('.').map_or("spec".to_owned(), |(_, below)| format!("spec.{below}"));
    (distance > 0).then(|| {
        fix("is not a field at this level, so it has no effect", format!("did you mean {place}.{known}?"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        ceph::{BLOCK_POOL, CLUSTER},
        testing::rook::object,
    };

    #[test]
    fn a_known_name_is_sent_to_its_place() {
        for (resource, spec, expected) in [
            (&CLUSTER, "storage: {encryptedDevice: true}", "spec.storage.config.encryptedDevice"),
            (&CLUSTER, "provider: host", "spec.network.provider"),
            (&CLUSTER, "storage: {nodes: [{name: a, dashboard: {}}]}", "spec.dashboard"),
            (&CLUSTER, "mon: {allowMultiplePerNodes: true}", "allowMultiplePerNode"),
            (&CLUSTER, "storage: {config: {anything: a}}, mon: {cuont: null}", ""),
            (&CLUSTER, "type: a", "check its indentation, or remove it"),
            (&BLOCK_POOL, "replicated: {minSize: 2}", "spec.parameters.min_size"),
            (&BLOCK_POOL, "failuredomain: host", "failureDomain"),
        ] {
            let findings =
                Findings::of(|findings| check(resource, &object("a/a", spec)["spec"], None, findings));
            let help = findings.iter().flat_map(|finding| finding.message.help.clone()).collect::<String>();
            assert_eq!(help.trim_start_matches("did you mean ").trim_end_matches('?'), expected, "{spec}");
        }
    }

    #[test]
    fn only_what_each_possible_version_refuses_is_denied() {
        for (minor, spec, expected) in [
            (None, "mon: {count: '3'}", "deny field-type spec.mon.count"),
            (None, "cephConfig: {global: {a: false}}", "deny field-type spec.cephConfig.global.a"),
            (
                None,
                "storage: {nodes: [{devices: {name: a}}]}",
                "deny field-type spec.storage.nodes[0].devices",
            ),
            (None, "cephConfigFromSecret: a", "warn field-type spec.cephConfigFromSecret"),
            (Some(20), "cephConfigFromSecret: a", "deny field-type spec.cephConfigFromSecret"),
            (Some(15), "cephConfigFromSecret: {}", "warn field-unknown spec.cephConfigFromSecret"),
            (None, "cephConfigFromSecret: {}", ""),
            (
                None,
                "disruptionManagement: {manageMachineDisruptionBudgets: false, a: 1}",
                "warn field-unknown spec.disruptionManagement.a",
            ),
            (Some(21), "mon: {count: '3'}, fromTheFuture: 1", ""),
        ] {
            let findings = Findings::of(|it| check(&CLUSTER, &object("a/a", spec)["spec"], minor, it));
            let brief =
                findings.iter().map(|it| format!("{} {} {}", it.severity.as_str(), it.rule.id, it.field));
            assert_eq!(String::from_iter(brief), expected, "{spec} on {minor:?}");
        }
    }

    #[test]
    fn the_table_spans_the_supported_versions() {
        let span = include_str!("fields.txt").lines().next().unwrap();
        assert!(
            [OLDEST, *SUPPORTED.end()].iter().all(|minor| span.contains(&format!("v1.{minor}."))),
            "{span}"
        );
    }
}
