//! Reading a spec around the fields that do not fit our model.
//!
//! Rook's CRD may be older or newer than we are. A field of an unexpected type is set aside with a
//! warning, and the rest of the spec is still judged.

use std::{borrow::Cow, ops::Deref};

use serde::de::DeserializeOwned;
use serde_json::{Value, value::RawValue};

use crate::{
    object::{Document, FieldPath, Resource, Segment, Undecodable, decode},
    policy::{self, Check, Finding, Findings, Policy, Severity, general::FIELD_TYPE},
};

/// Each one costs another pass over the spec.
const MOST_SET_ASIDE: usize = 8;

/// Sections of a spec that decide how other sections are judged.
const PIVOTAL: [&str; 7] =
    ["external", "replicated", "erasureCoded", "zone", "sharedPools", "gateway", "preservePoolNames"];

pub type RuleContext<'a, S> = policy::RuleContext<'a, Tolerant<S>>;

pub struct Tolerant<S> {
    spec: S,
    set_aside: Vec<Undecodable>,
}

impl<S> Deref for Tolerant<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.spec
    }
}

/// A policy that never denies a spec for being unreadable.
pub const fn policy<S: DeserializeOwned>(resource: &'static Resource) -> Policy<Tolerant<S>> {
    Policy { undecodable: Severity::Warn, ..Policy::reading(resource, read) }
}

fn read<S: DeserializeOwned>(object: &Document<'_>) -> Result<Tolerant<S>, Undecodable> {
    let mut json = Cow::Borrowed(object.spec.map_or("{}", RawValue::get));
    let mut set_aside = Vec::new();
    let beyond_reading = |cause| Undecodable { field: "spec".into(), cause };
    loop {
        let misfit = match decode("spec", &json) {
            Ok(spec) => return Ok(Tolerant { spec, set_aside }),
            Err(misfit) => misfit,
        };
        if set_aside.len() == MOST_SET_ASIDE {
            return Err(beyond_reading(format!("has many fields of the wrong type, such as {misfit}")));
        }
        json = without(&json, &misfit.field).ok_or_else(|| beyond_reading(misfit.cause.clone()))?.into();
        set_aside.push(misfit);
    }
}

/// An entry of a list takes the whole list with it, so that no index shifts.
fn without(json: &str, field: &FieldPath) -> Option<String> {
    let last_name = field.0.iter().rposition(|segment| matches!(segment, Segment::Name(_)))?;
    let within_spec = FieldPath(field.0.get(1..=last_name)?.to_vec());
    let mut spec: Value = serde_json::from_str(json).ok()?;
    within_spec.remove_from(&mut spec)?;
    Some(spec.to_string())
}

/// Runs `checks`. What was set aside looks unset to them, so a denial that may rest on it only warns.
pub fn judge<S>(checks: &[Check<Tolerant<S>>], cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let run = |findings: &mut Findings| checks.iter().for_each(|check| check(cx, findings));
    let misfits = || cx.spec.set_aside.iter().chain(cx.old.iter().flat_map(|old| &old.spec.set_aside));
    if misfits().next().is_none() {
        return run(findings);
    }
    for misfit in &cx.spec.set_aside {
        findings.warn(&FIELD_TYPE, misfit.field.clone(), &misfit.cause);
    }
    let misfits: Vec<_> = misfits().map(|misfit| misfit.field.clone()).collect();
    let doubt = move |finding: &mut Finding| {
        if misfits.iter().any(|misfit| bears_on(misfit, &finding.field)) {
            finding.severity = Severity::Warn;
        }
    };
    findings.rewriting(doubt, run);
}

fn bears_on(misfit: &FieldPath, judged: &FieldPath) -> bool {
    let section = misfit.0.get(1);
    section == judged.0.get(1) || matches!(section, Some(Segment::Name(name)) if PIVOTAL.contains(&&**name))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{kinds::rook::tables::*, testing::Fixture};

    #[test]
    fn an_odd_field_leaves_the_other_rules_at_work() {
        CLUSTER.creates(&[
            ("future: {a: [1]}, mon: {count: 3, future: 1}", ""),
            (
                "mgr: {modules: [rook]}, mon: {count: three}, dataDirHostPath: /rook",
                "deny data-dir-reserved spec.dataDirHostPath\n\
                 warn field-type spec.mgr.modules[0]\n\
                 warn field-type spec.mon.count",
            ),
        ]);
    }

    #[test]
    fn nothing_is_denied_for_what_could_not_be_read() {
        CLUSTER.creates(&[
            (
                "cephVersion: {image: {name: ceph}}",
                "warn field-type spec.cephVersion.image\nwarn cluster-image-missing spec.cephVersion.image",
            ),
            (
                "external: {enable: 'true'}, cephVersion: null",
                "warn field-type spec.external.enable\nwarn cluster-image-missing spec.cephVersion.image",
            ),
        ]);
        BLOCK_POOL.updates(&[("name: [.mgr]", "name: .mgr", "warn pool-name-immutable spec.name")]);
    }

    #[test]
    fn a_spec_beyond_reading_only_warns() {
        let odd_pools = json!({"dataPools": vec![json!({"name": 1}); 9]});
        for spec in [json!("text"), odd_pools] {
            assert_eq!(
                Fixture::offline().create(FILESYSTEM.policy, json!({"spec": spec})),
                "warn field-type spec"
            );
        }
    }

    #[test]
    fn null_is_unset() {
        let mut pool = BLOCK_POOL.with("");
        pool["spec"]["parameters"] = json!(null);
        pool["spec"]["statusCheck"] = json!({"mirror": null});
        assert_eq!(Fixture::offline().create(BLOCK_POOL.policy, pool), "");
    }
}
