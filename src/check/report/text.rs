//! For people, in a compiler's manner.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Found, Report, Style, Subject};
use crate::check::parallel;

/// How many findings are rendered before any is written.
const BATCH: usize = 4096;

pub fn write(report: &Report, style: Style, out: &mut impl Write) -> io::Result<()> {
    let renderer = if style.colour { Renderer::styled() } else { Renderer::plain() };
    for batch in Vec::from_iter(report.findings()).chunks(BATCH) {
        for rendered in parallel::map(batch, |(subject, found)| renderer.render(&[describe(subject, found)]))
        {
            writeln!(out, "{rendered}\n")?;
        }
    }
    writeln!(out, "{}", report.summary())
}

fn describe<'a>(subject: &'a Subject, Found { finding, place }: &'a Found) -> Group<'a> {
    let level = if finding.denies() { Level::ERROR } else { Level::WARNING };
    let (fault, fix) = split_fix(&finding.message);
    let title = level.primary_title(format!("{}: {fault}", finding.field)).id(finding.rule.id);
    let group = match (&subject.file, place) {
        (Some(file), Some(place)) => {
            let mark =
                AnnotationKind::Primary.span(place.excerpt.mark.clone()).label(format!("in {subject}"));
            // The snippet's own column would count the masked text.
            let origin = Origin::path(file).line(place.line).char_column(place.column);
            title
                .element(origin)
                .element(Snippet::source(&place.excerpt.text).line_start(place.line).annotation(mark))
        }
        _ => title.element(Origin::path(subject.to_string())),
    };
    group.elements(fix.map(|fix| Level::HELP.message(fix)))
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
