//! From a finding's field back to the line that it was written on.

use std::ops::Range;

use super::{
    excerpt::Excerpt,
    manifest::Manifest,
    parallel,
    report::{Found, Judged, Place},
    yaml::{Content, Node, Span},
};
use crate::{
    object::Segment,
    policy::{
        Finding, Verdict,
        general::{FIELD_TYPE, FIELD_UNKNOWN},
    },
};

/// Trees are not kept, so a document with findings is parsed again: once, however many it lists.
pub fn subjects<'a>(judged: impl Iterator<Item = (&'a Manifest<'a>, Verdict)>) -> Vec<Judged> {
    let mut judged: Vec<_> = judged.collect();
    let documents = judged.chunk_by_mut(|(left, _), (right, _)| {
        std::ptr::eq(left.origin.document.text, right.origin.document.text)
    });
    let subjects = parallel::map(documents, |objects| {
        let with_findings = objects.iter().find(|(_, verdict)| !verdict.findings.is_empty());
        let root = with_findings.and_then(|(manifest, _)| manifest.origin.document.parse().ok().flatten());
        let subjects = objects
            .iter_mut()
            .map(|(manifest, verdict)| subject(manifest, std::mem::take(verdict), root.as_ref()));
        subjects.collect::<Vec<_>>()
    });
    subjects.into_iter().flatten().collect()
}

fn subject(manifest: &Manifest<'_>, verdict: Verdict, root: Option<&Node<'_>>) -> Judged {
    let (file, node) = (manifest.origin.file, root.and_then(|root| manifest.origin.node(root)));
    let mut subject = Judged::new(manifest.resource, &manifest.stored.meta, Some(&file.path), verdict);
    let is_withheld = |finding: &&Finding| finding.is_withheld() || finding.rule.id == FIELD_TYPE.id;
    let withheld = subject.findings.iter().map(|found| &found.finding).filter(is_withheld);
    let withheld: Vec<_> =
        withheld.filter_map(|finding| Some(value_of(finding, node?, &file.text))).collect();
    for Found { finding, place } in &mut subject.findings {
        *place = node.map(|node| {
            let Span { start, end } = span_of(finding, node, &file.text);
            let excerpt =
                Excerpt::new(&file.text, start.offset..end, node.span.start.offset..node.span.end, &withheld);
            Place { line: start.line, column: start.column, excerpt }
        });
    }
    subject.findings.sort_by_key(|found| found.place.as_ref().map(|place| (place.line, place.column)));
    subject
}

/// Where the finding's value is written. Empty for an absent field.
fn value_of(finding: &Finding, object: &Node<'_>, file: &str) -> Range<usize> {
    let mut node = object;
    for segment in &finding.field.0 {
        node = match (child(node, segment), segment) {
            (Some((_, child)), _) => child,
            (None, Segment::Name(name)) if matches!(node.content, Content::Text(_)) => {
                return key_within(node, name, file).map_or(0..0, |span| span.start.offset..span.end);
            }
            (None, _) => return 0..0,
        };
    }
    node.span.start.offset..node.span.end
}

/// The child's key, and the child.
fn child<'n, 't>(node: &'n Node<'t>, segment: &Segment) -> Option<(Span, &'n Node<'t>)> {
    match segment {
        Segment::Name(name) => node.field(name).map(|field| (field.key, &field.value)),
        Segment::Index(index) => node.entries().get(*index).map(|entry| (entry.span, entry)),
    }
}

/// The value where it stands beside its key, else the key. For an absent field, the nearest parent.
fn span_of(finding: &Finding, object: &Node<'_>, file: &str) -> Span {
    let mut node = object;
    let mut key = object.field("kind").map_or(object.span, |kind| kind.key);
    for segment in &finding.field.0 {
        match (child(node, segment), segment, &node.content) {
            (Some(child), ..) => (key, node) = child,
            (None, Segment::Name(name), Content::Text(_)) => {
                return key_within(node, name, file).unwrap_or(key);
            }
            (None, ..) => return key,
        }
    }
    let is_beside = node.span.start.line == key.start.line && node.span.end > node.span.start.offset;
    match &node.content {
        _ if finding.rule.id == FIELD_UNKNOWN.id => key,
        _ if is_beside => node.span,
        Content::Text(_) => {
            finding.message.line.and_then(|line| line_within(key, node, line, file)).unwrap_or(key)
        }
        _ => key,
    }
}

/// The value of the last `name:` in a string that holds YAML of its own.
fn key_within(string: &Node<'_>, name: &str, file: &str) -> Option<Span> {
    let source = file.get(string.span.start.offset..string.span.end)?;
    let lowered = source.to_ascii_lowercase();
    lowered.rmatch_indices(&name.to_ascii_lowercase()).find_map(|(at, _)| {
        let (before, from_key) = source.split_at_checked(at)?;
        let is_comment = before.rsplit('\n').next()?.trim_start().starts_with('#');
        let is_own_word = !before.ends_with(char::is_alphanumeric) || before.ends_with("\\n");
        let after_key = from_key.get(name.len()..)?.trim_start_matches(['\\', '"', '\'', ' ']);
        let rest =
            after_key.strip_prefix(':').filter(|_| is_own_word && !is_comment)?.trim_start_matches(' ');
        let value = rest.split('\n').next()?.split("\\n").next()?.trim_end();
        let (start, length) =
            if value.is_empty() { (at, name.len()) } else { (source.len() - rest.len(), value.len()) };
        let start = string.span.start.after(source.get(..start)?);
        Some(Span { start, end: start.offset + length })
    })
}

/// A line of a `|` block.
fn line_within(key: Span, string: &Node<'_>, number: usize, file: &str) -> Option<Span> {
    let source = file.get(key.start.offset..string.span.end)?;
    let mut lines = source.split_inclusive('\n');
    lines.clone().next().filter(|header| header.contains('|'))?;
    let above: usize = lines.by_ref().take(number).map(str::len).sum();
    let line = lines.next().filter(|line| !line.trim().is_empty())?;
    let start = key.start.after(source.get(..above + line.len() - line.trim_start().len())?);
    Some(Span { start, end: start.offset + line.trim().len() })
}
