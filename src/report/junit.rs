//! JUnit XML: a test case for each object, and one in error for each input that could not be read.

use std::io::{self, Write};

use super::{Found, Judged, Report, Style};

pub fn write(report: &Report, style: Style, out: &mut impl Write) -> io::Result<()> {
    let fails = |subject: &&Judged| subject.findings.iter().any(|found| style.fails(&found.finding));
    let (failures, errors) = (report.subjects.iter().filter(fails).count(), report.errors.len());
    let tests = report.subjects.len() + errors;
    let totals = format!(r#"name="stowgate" tests="{tests}" failures="{failures}" errors="{errors}""#);
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, "<testsuites {totals}>\n  <testsuite {totals}>")?;
    for subject in &report.subjects {
        begin_case(subject.file.as_deref(), &subject.to_string(), out)?;
        let (failing, passing): (Vec<_>, Vec<_>) =
            subject.findings.iter().partition(|found| style.fails(&found.finding));
        // Most readers show one failure of a case, so that one lists them all.
        if let Some(Found { finding, .. }) = failing.first() {
            let (rule, message, all) =
                (finding.rule.id, escape(&finding.to_string()), lines(subject, &failing));
            writeln!(out, r#"      <failure type="{rule}" message="{message}">{all}</failure>"#)?;
        }
        if !passing.is_empty() {
            writeln!(out, "      <system-out>{}</system-out>", lines(subject, &passing))?;
        }
        writeln!(out, "    </testcase>")?;
    }
    for error in &report.errors {
        let name = error.line.map_or_else(|| "input".to_owned(), |line| format!("line {line}"));
        begin_case(error.file.as_deref(), &name, out)?;
        writeln!(out, r#"      <error type="unreadable" message="{}"/>"#, escape(&error.to_string()))?;
        writeln!(out, "    </testcase>")?;
    }
    writeln!(out, "  </testsuite>\n</testsuites>")
}

fn begin_case(file: Option<&str>, name: &str, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        r#"    <testcase classname="{}" name="{}">"#,
        escape(file.unwrap_or("cluster")),
        escape(name)
    )
}

fn lines(subject: &Judged, findings: &[&Found]) -> String {
    let line = |Found { finding, place }: &&Found| {
        let place =
            subject.file.as_ref().zip(place.as_ref()).map(|(file, place)| format!("{file}:{}: ", place.line));
        escape(&format!("{}{}: {finding}", place.unwrap_or_default(), finding.severity.as_str()))
    };
    findings.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    // XML has no way to write these two.
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
