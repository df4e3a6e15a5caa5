//! Decoding stops at the first wrong type. This finds the others, by taking each out and trying again.

use serde_json::{Value, json, value::to_raw_value};

use crate::{
    object::{Document, FieldPath, Segment},
    policy::{DynPolicy, Facts, Finding, Findings, general::FIELD_TYPE},
};

/// Each costs a pass over the object.
const MOST_SOUGHT: usize = 20;

pub fn is_wrong_type(finding: &&Finding) -> bool {
    finding.rule.id == FIELD_TYPE.id
}

/// Adds the wrong types that the first among `findings` hides.
pub fn add_hidden(findings: &mut Findings, policy: &dyn DynPolicy, object: &Document<'_>, facts: &Facts<'_>) {
    let Some(mut field) = findings.iter().find(is_wrong_type).map(|first| first.field.clone()) else {
        return;
    };
    let mut rest = json!({"spec": object.spec::<Value>().unwrap_or_default()});
    let mut removed = Vec::new();
    while removed.len() < MOST_SOUGHT && field.remove_from(&mut rest).is_some() {
        removed.push(field);
        let Some(Ok(spec)) = rest.get("spec").map(to_raw_value) else { return };
        let again = Findings::of(|found| {
            policy.validate(
                &Document { metadata: object.metadata.clone(), spec: Some(&spec), status: None },
                None,
                facts,
                found,
            )
        });
        // A field that is missing now may be one that was just taken out.
        let next = again.iter().find(is_wrong_type).filter(|next| !next.message.starts_with("missing field"));
        let Some(next) = next else { return };
        let written = removed.iter().rev().fold(next.field.clone(), before_removal);
        if findings.iter().filter(is_wrong_type).all(|known| known.field != written) {
            findings.add_as(next.severity, next.rule, written, &next.message);
        }
        field = next.field.clone();
    }
}

/// Taking an entry out of a list moved those after it up.
fn before_removal(mut field: FieldPath, removed: &FieldPath) -> FieldPath {
    if let Some((Segment::Index(gap), list)) = removed.0.split_last()
        && field.0.starts_with(list)
        && let Some(Segment::Index(index)) = field.0.get_mut(list.len())
        && *index >= *gap
    {
        *index += 1;
    }
    field
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::{kinds::Settings, object::Resource, policy::Policy, testing::stored};

    #[test]
    fn every_wrong_type_is_found_where_it_was_written() {
        static LISTS: Policy<BTreeMap<String, Vec<u8>>> =
            Policy::of(&Resource::custom("example.com", "v1", "Lists", "lists"));
        let object = stored(json!({"spec": {"a": ["x", 1, "x", "x"], "b": 1, "c": [1, -1]}}));
        let settings = Settings::default();
        let (object, facts) = (object.document(), Facts::offline(&settings));
        let mut findings = Findings::of(|found| LISTS.validate(&object, None, &facts, found));
        add_hidden(&mut findings, &LISTS, &object, &facts);
        let fields: Vec<_> = findings.iter().map(|finding| finding.field.to_string()).collect();
        assert_eq!(fields, ["spec.a[0]", "spec.a[2]", "spec.a[3]", "spec.b", "spec.c[1]"]);
    }
}
