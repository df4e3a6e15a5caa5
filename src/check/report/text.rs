//! For people, in a compiler's manner.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use super::{Found, Judged, Place, Report, Style};
use crate::check::parallel;

/// How many findings are rendered before any is written.
const BATCH: usize = 4096;

pub fn write(report: &Report, style: Style, out: &mut impl Write) -> io::Result<()> {
    let renderer = if style.colour { Renderer::styled() } else { Renderer::plain() };
    for batch in Vec::from_iter(report.findings()).chunks(BATCH) {
        for rendered in parallel::map(batch, |(subject, found)| render(&renderer, subject, found)) {
            writeln!(out, "{rendered}\n")?;
        }
    }
    writeln!(out, "{}", report.summary())
}

fn render(renderer: &Renderer, subject: &Judged, Found { finding, place }: &Found) -> String {
    let level = if finding.denies() { Level::ERROR } else { Level::WARNING };
    let message = finding.text();
    let (fault, fix) = split_fix(&message);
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

/// At the first semicolon that is not part of a quoted value.
fn split_fix(message: &str) -> (&str, Option<&str>) {
    let is_quoted =
        |before: &str| before.replace("\\\\", "").replace("\\\"", "").matches('"').count() % 2 == 1;
    let mut splits = message.match_indices("; ").filter_map(|(at, _)| message.split_at_checked(at));
    splits
        .find(|(fault, _)| !is_quoted(fault))
        .map_or((message, None), |(fault, fix)| (fault, fix.strip_prefix("; ")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_semicolon_in_a_value_does_not_begin_the_fix() {
        assert_eq!(super::split_fix(r#""a\"; b" is bad; mend it"#), (r#""a\"; b" is bad"#, Some("mend it")));
    }
}
