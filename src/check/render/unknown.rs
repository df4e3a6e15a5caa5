//! Drops the findings that rest on an unknown value, so that no rule need know of variables.

use serde_json::Value;

use super::origin::{Certainty, Origin};
use crate::{
    kinds::chart,
    object::{FieldPath, Segment},
    policy::{Basis, Finding, Verdict, general::FIELD_TYPE},
};

/// In place of a text that something out of our sight will write.
pub const STAND_IN: &str = "${UNKNOWN}";

/// A variable of Flux, kustomize or a shell, a template's action, or what SOPS has encrypted.
pub fn is_unknown(text: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let is_variable = |rest: &str| {
        rest.trim_start_matches('#')
            .split(['}', ':', '=', '/', ',', '^', '#', '%'])
            .next()
            .is_some_and(is_name)
    };
    let is_shell = |rest: &str| {
        rest.len() > 1 && rest.bytes().take(2).all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    };
    let mut after_dollars = text.split('$').skip(1);
    text.starts_with("ENC[")
        || text.contains("{{")
        || after_dollars.any(|rest| {
            rest.strip_prefix(['{', '(']).map_or(is_shell(rest), |rest| is_variable(rest) || is_shell(rest))
        })
}

pub fn may_hold_unknown(text: &str) -> bool {
    text.contains('$') || text.contains("ENC[") || text.contains("{{")
}

/// Shows `visit` each string in `value`, with its field.
pub fn each_text(value: &mut Value, path: &mut Vec<Segment>, visit: &mut impl FnMut(&[Segment], &mut Value)) {
    let children: Vec<_> = match value {
        Value::String(_) => return visit(path, value),
        Value::Array(entries) => {
            entries.iter_mut().enumerate().map(|(index, entry)| (Segment::Index(index), entry)).collect()
        }
        Value::Object(fields) => {
            fields.iter_mut().map(|(name, field)| (Segment::Name(name.clone()), field)).collect()
        }
        _ => return,
    };
    for (segment, child) in children {
        path.push(segment);
        each_text(child, path, visit);
        path.pop();
    }
}

pub fn unknown_in(value: &mut Value) -> Vec<FieldPath> {
    let mut unknown = Vec::new();
    each_text(value, &mut Vec::new(), &mut |path, text| {
        if unknown.len() < 1000 && text.as_str().is_some_and(is_unknown) {
            unknown.push(FieldPath(path.to_vec()));
        }
    });
    unknown
}

/// Takes from `verdict` what may be untrue.
pub fn apply(verdict: &mut Verdict, new: &Origin<'_>, old: Option<&Origin<'_>>) {
    let unknown: Vec<_> =
        new.unknown.iter().chain(old.iter().flat_map(|old| &old.unknown)).map(|field| &field.0).collect();
    let is_mistyped = |finding: &&Finding| finding.rule.id == FIELD_TYPE.id;
    // An unknown where no string belongs has been set aside, and looks unset to the rules.
    let set_aside = verdict.findings.iter().filter(is_mistyped).map(|finding| &finding.field);
    let sections: Vec<_> = set_aside
        .filter(|field| unknown.contains(&&field.0) || new.substituted.contains(field))
        .map(|field| field.0.iter().take(2).cloned().collect::<Vec<_>>())
        .collect();
    verdict.findings.retain(|finding| {
        let field = &finding.field.0;
        // Rules compare neighbouring fields.
        let around =
            field.split_last().filter(|(_, parent)| parent.len() > 1).map_or(&**field, |(_, parent)| parent);
        let is_quoted = !unknown.is_empty()
            && ["${", "ENC[", "{{"].iter().any(|mark| finding.message.problem.contains(mark));
        !(is_quoted
            || finding.message.premises.iter().any(|premise| is_unknown(premise))
            || unknown.iter().any(|it| it.starts_with(around) || field.starts_with(it))
            || sections.iter().any(|it| field.starts_with(it)))
    });

    let root = FieldPath::from(chart::values::ROOT);
    let is_shown = |finding: &Finding| finding.field.0.starts_with(&root.0) || new.sets(&finding.field);
    match new.certainty {
        Certainty::Whole => {}
        Certainty::Doubtful => verdict.downgrade("unless something else changes it", |_| true),
        Certainty::Likely => verdict.downgrade("unless something else sets it", |finding| !is_shown(finding)),
        // What it is deployed with is as unknown as the rest of it.
        Certainty::Partial => verdict.findings.retain(|it| is_shown(it) && it.rule.basis != Basis::Cluster),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_and_the_provisioners_own_variables_are_known() {
        for known in ["^sd[a-z]$", "^a$|^b$", "${pvc.namespace}", "$5", "a$"] {
            assert!(!is_unknown(known), "{known}");
        }
        for unknown in ["${A}", "ceph:${tag:=v19}", "$COPIES", "$(NAME)", "ENC[AES256_GCM,data:a]", "{{ a }}"]
        {
            assert!(is_unknown(unknown), "{unknown}");
        }
    }
}
