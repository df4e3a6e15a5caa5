//! For scripts. These names are a public contract: add to them, and change none.

use std::io::{self, Write};

use serde::Serialize;

use super::{InputError, Report, Style};

#[derive(Serialize)]
struct Whole<'a> {
    findings: Vec<Finding<'a>>,
    errors: &'a [InputError],
    notes: &'a [InputError],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    waivers: Vec<Waiver<'a>>,
    summary: Summary,
}

/// The rules that one object was excused from.
#[derive(Serialize)]
struct Waiver<'a> {
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
    rules: &'a [&'static str],
    reason: Option<&'a str>,
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'a str,
    severity: &'a str,
    field: String,
    message: String,
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
}

#[derive(Serialize)]
struct Summary {
    checked: usize,
    skipped: usize,
    denials: usize,
    warnings: usize,
    omitted: usize,
    /// Only of `preflight`.
    #[serde(skip_serializing_if = "Option::is_none")]
    ready: Option<bool>,
}

pub fn write(report: &Report, style: Style, out: &mut impl Write) -> io::Result<()> {
    let findings = report.findings().map(|(subject, found)| Finding {
        rule: found.finding.rule.id,
        severity: found.finding.severity.as_str(),
        field: found.finding.field.to_string(),
        message: found.finding.text(),
        file: subject.file.as_deref(),
        line: found.place.as_ref().map(|place| place.line),
        column: found.place.as_ref().map(|place| place.column),
        kind: subject.kind,
        namespace: Some(&*subject.key.namespace).filter(|namespace| !namespace.is_empty()),
        name: &subject.key.name,
    });
    let (denials, warnings) = report.denials_and_warnings();
    let summary = Summary {
        checked: report.checked,
        skipped: report.skipped,
        denials,
        warnings,
        omitted: report.omitted(),
        ready: report.target.as_ref().map(|_| report.is_ready(style) == Some(true)),
    };
    let waivers = report.subjects.iter().filter(|subject| !subject.waived.is_empty()).map(|subject| Waiver {
        kind: subject.kind,
        namespace: Some(&*subject.key.namespace).filter(|namespace| !namespace.is_empty()),
        name: &subject.key.name,
        rules: &subject.waived,
        reason: subject.waiver_reason.as_deref(),
    });
    let whole = Whole {
        findings: findings.collect(),
        waivers: waivers.collect(),
        errors: &report.errors,
        notes: &report.notes,
        summary,
    };
    serde_json::to_writer_pretty(&mut *out, &whole)?;
    writeln!(out)
}
