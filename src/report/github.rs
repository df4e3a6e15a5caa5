//! Workflow commands, which GitHub Actions turns into annotations on a pull request.

use std::io::{self, Write};

use super::{Found, PIPED, Report};

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    for error in &report.errors {
        let place = place(error.file.as_deref(), error.line, None);
        writeln!(out, "::error {place}title=unreadable input::{}", data(&error.to_string()))?;
    }
    for (subject, Found { finding, place: at }) in report.findings() {
        let level = if finding.denies() { "error" } else { "warning" };
        let (line, column) = at.as_ref().map(|at| (at.line, at.column)).unzip();
        let place = place(subject.file.as_deref(), line, column);
        let message = data(&format!("{subject}: {finding}"));
        writeln!(out, "::{level} {place}title={}::{message}", finding.rule.id)?;
    }
    writeln!(out, "{}", report.summary())
}

fn place(file: Option<&str>, line: Option<usize>, column: Option<usize>) -> String {
    let Some(file) = file.filter(|file| *file != PIPED) else { return String::new() };
    let numbers = [("line", line), ("col", column)]
        .into_iter()
        .filter_map(|(name, number)| Some(format!("{name}={},", number?)));
    format!("file={},{}", data(file).replace(':', "%3A").replace(',', "%2C"), numbers.collect::<String>())
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
