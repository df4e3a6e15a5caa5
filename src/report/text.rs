//! For people, in a compiler's manner.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use super::{Found, Judged, Place, Report, Style};
use crate::parallel;

/// How many findings are rendered before any is written.
const BATCH: usize = 4096;

pub fn write(report: &Report, style: Style, out: &mut impl Write) -> io::Result<()> {
    let renderer = if style.colour { Renderer::styled() } else { Renderer::plain() };
    for batch in Vec::from_iter(report.findings()).chunks(BATCH) {
        for rendered in parallel::map(batch, |(subject, found)| render(&renderer, subject, found)) {
            writeln!(out, "{rendered}\n")?;
        }
    }
    writeln!(out, "{}", report.summary())?;
    report.target.iter().try_for_each(|target| match report.is_ready(style) {
        Some(true) if report.findings().next().is_some() => {
            writeln!(out, "ready for {target}, but read the warnings")
        }
        Some(true) => writeln!(out, "ready for {target}"),
        Some(false) => writeln!(out, "the upgrade to {target} cannot start"),
        None => writeln!(out, "cannot tell whether the upgrade to {target} can start"),
    })
}

fn render(renderer: &Renderer, subject: &Judged, Found { finding, place }: &Found) -> String {
    let level = if finding.denies() { Level::ERROR } else { Level::WARNING };
    let why = finding.why_it_warns();
    let (fault, fix) = match &finding.message.help {
        Some(help) => (finding.message.problem.clone(), Some(format!("{help}{why}"))),
        None => (format!("{}{why}", finding.message.problem), None),
    };
    let title = level.primary_title(format!("{}: {fault}", finding.field)).id(finding.rule.id);
    let help = fix.map(|fix| Level::HELP.message(fix));
    let Some((file, Place { line, column, excerpt })) = subject.file.as_ref().zip(place.as_ref()) else {
        return renderer.render(&[title.element(Origin::path(subject.to_string())).elements(help)]);
    };
    let mark = AnnotationKind::Primary.span(excerpt.mark.clone()).label(format!("in {subject}"));
    let snippet = Snippet::source(&excerpt.text).path(file).line_start(*line).annotation(mark);
    // The renderer counts the column in the excerpt, which may be cut or masked.
    let counted = excerpt.text.get(..excerpt.mark.start).unwrap_or_default().chars().count() + 1;
    let rendered = renderer.render(&[title.element(snippet).elements(help)]);
    rendered.replacen(&format!(":{line}:{counted}\n"), &format!(":{line}:{column}\n"), 1)
}
