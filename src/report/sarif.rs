//! SARIF 2.1.0, for code scanning.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::Path,
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Found, InputError, Judged, PIPED, Report};
use crate::{
    paths::absolute,
    policy::{Rule, Severity},
};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let rules: BTreeMap<_, _> =
        report.findings().map(|(_, found)| (found.finding.rule.id, found.finding.rule)).collect();
    let tool = json!({"driver": {
        "name": "stowgate",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules.into_values().map(rule).collect::<Value>(),
    }});
    let errors = report.errors.iter().map(|error| notification("error", error));
    let notes = report.notes.iter().map(|note| notification("note", note));
    let invocation = json!({
        "executionSuccessful": report.errors.is_empty(),
        "toolExecutionNotifications": errors.chain(notes).collect::<Value>(),
    });
    // Results are written one by one: as one tree, a great many would take gigabytes.
    write!(out, r#"{{"$schema":"{SCHEMA}","version":"2.1.0","runs":[{{"tool":{tool},"#)?;
    write!(out, r#""invocations":[{invocation}],"columnKind":"unicodeCodePoints","results":["#)?;
    for (index, (subject, found)) in report.findings().enumerate() {
        write!(out, "{}\n{}", if index == 0 { "" } else { "," }, result(subject, found))?;
    }
    writeln!(out, "\n]}}]}}")
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Deny => "error",
        Severity::Warn => "warning",
    }
}

fn rule(rule: &Rule) -> Value {
    let explanation = rule.paragraphs().collect::<Vec<_>>().join(" ");
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": explanation},
        "help": {"text": explanation},
        "defaultConfiguration": {"level": level(rule.severity)},
    })
}

fn result(subject: &Judged, Found { finding, place }: &Found) -> Value {
    let name = format!("{}/{}", subject.kind, subject.key);
    // Code scanning refuses a result without a file and a line, so a stored object's name stands in for one.
    let (line, column) = place.as_ref().map_or((1, 1), |place| (place.line, place.column));
    let region = Some(json!({"startLine": line, "startColumn": column}));
    json!({
        "ruleId": finding.rule.id,
        "level": level(finding.severity),
        "message": message(&format!("{subject}: {}: {}", finding.field, finding.text())),
        "locations": [{
            "physicalLocation": physical(subject.file.as_ref().unwrap_or(&name), region),
            "logicalLocations": [{"fullyQualifiedName": name, "kind": "resource"}],
        }],
    })
}

fn notification(level: &str, remark: &InputError) -> Value {
    let region = || remark.line.map(|line| json!({"startLine": line}));
    let locations = remark.file.iter().map(|file| json!({"physicalLocation": physical(file, region())}));
    json!({"level": level, "message": message(&remark.message), "locations": locations.collect::<Value>()})
}

/// `[text](target)` would be a link, and `{0}` a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (").replace('{', "{{").replace('}', "}}")})
}

fn physical(file: &str, region: Option<Value>) -> Value {
    let region = region.map(|region| ("region", region));
    [("artifactLocation", json!({"uri": uri(file)}))].into_iter().chain(region).collect()
}

/// Relative wherever it can be, since code scanning looks for the file in the repository.
fn uri(file: &str) -> String {
    let (here, path) = (absolute(Path::new("")), absolute(Path::new(file)));
    let file = path.strip_prefix(here).ok().and_then(Path::to_str).unwrap_or(file);
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(if file == PIPED { "stdin" } else { file }, ESCAPED))
}
