//! From a finding's field back to the line that it was written on.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    path::Path,
};

use crate::{
    ceph::SECRET,
    check::{
        read::yaml::{Content, Node, Span},
        render::{manifest::Manifest, origin::Source},
    },
    object::Segment,
    parallel,
    policy::{
        Finding, Verdict,
        general::{FIELD_MISPLACED, FIELD_TYPE, FIELD_UNKNOWN},
    },
    report::{Found, Judged, Place, excerpt::Excerpt},
};

/// By [`Source::key`].
type Parsed<'a> = HashMap<(&'a Path, usize), Node<'a>>;

/// Trees are not kept, so a document with findings is parsed again: once, however many it lists.
pub fn subjects<'a>(judged: impl Iterator<Item = (&'a Manifest<'a>, Verdict)>) -> Vec<Judged> {
    let mut judged: Vec<_> = judged.collect();
    let document = |manifest: &Manifest<'a>| manifest.origin.sources.last().map(Source::key);
    let documents = judged.chunk_by_mut(|(left, _), (right, _)| document(left) == document(right));
    let subjects = parallel::map(documents, |objects| {
        let mut parsed = Parsed::new();
        let subjects = objects
            .iter_mut()
            .flat_map(|(manifest, verdict)| by_file(manifest, std::mem::take(verdict), &mut parsed));
        subjects.collect::<Vec<_>>()
    });
    let mut subjects: Vec<_> = subjects.into_iter().flatten().collect();
    // Several overlays may deploy one faulty line.
    let mut told = HashSet::new();
    for subject in subjects.iter_mut().filter(|subject| subject.is_rendered) {
        let title = (subject.file.clone(), subject.to_string());
        subject.findings.retain(|Found { finding, place }| {
            told.insert((title.clone(), place.as_ref().map(|it| it.line), finding.to_string()))
        });
    }
    subjects
}

/// One subject for each file that has findings, and at least one.
fn by_file<'a>(manifest: &Manifest<'a>, mut verdict: Verdict, parsed: &mut Parsed<'a>) -> Vec<Judged> {
    let (origin, findings) = (&manifest.origin, std::mem::take(&mut verdict.findings));
    for source in origin.sources.iter().filter(|_| !findings.is_empty()) {
        if !parsed.contains_key(&source.key()) {
            parsed.extend(source.document.parse().ok().flatten().map(|root| (source.key(), root)));
        }
    }
    let written: Vec<_> =
        findings.iter().map(|finding| writer_of(finding, &origin.sources, parsed)).collect();
    let is_withheld = |finding: &Finding| finding.is_withheld() || finding.rule.id == FIELD_TYPE.id;
    let withheld = findings.iter().zip(&written).filter(|(finding, _)| is_withheld(finding));
    let mut withheld: Vec<_> = withheld
        .filter_map(|(_, it)| it.as_ref().map(|it| value_of(&it.path, it.object, &it.source.file.text)))
        .collect();
    // One line may hold all of a Secret's values.
    withheld.extend((manifest.resource == &SECRET).then_some(0..usize::MAX));

    let subject = |path, verdict| {
        let is_rendered = origin.sources.iter().any(|source| source.file.path != origin.home.path);
        (
            path,
            Judged {
                is_rendered,
                ..Judged::new(manifest.resource, &manifest.stored.meta, Some(path), verdict)
            },
        )
    };
    let first = written.iter().flatten().next().map_or(origin.place().0, |it| &it.source.file.path);
    let mut subjects = vec![subject(first, verdict)];
    for (finding, written) in findings.into_iter().zip(&written) {
        let path = written.as_ref().map_or(first, |it| &it.source.file.path);
        let place = written.as_ref().map(|Written { source, object, path }| {
            let Span { start, end } = span_of(&finding, path, object, &source.file.text);
            let excerpt = Excerpt::new(
                &source.file.text,
                start.offset..end,
                object.span.start.offset..object.span.end,
                &withheld,
            );
            Place { line: start.line, column: start.column, excerpt }
        });
        if subjects.iter().all(|(known, _)| *known != path) {
            subjects.push(subject(path, Verdict::default()));
        }
        if let Some((_, subject)) = subjects.iter_mut().find(|(known, _)| *known == path) {
            subject.findings.push(Found { finding, place });
        }
    }
    subjects.iter_mut().for_each(|(_, it)| {
        it.findings.sort_by_key(|found| found.place.as_ref().map(|place| (place.line, place.column)))
    });
    subjects.into_iter().map(|(_, subject)| subject).collect()
}

struct Written<'p, 'a> {
    source: &'p Source<'a>,
    /// The document, or the item of a list.
    object: &'p Node<'a>,
    path: Vec<Segment>,
}

/// The source that comes nearest to the finding's field. The first one wins a tie.
fn writer_of<'p, 'a>(
    finding: &Finding,
    sources: &'p [Source<'a>],
    parsed: &'p Parsed<'a>,
) -> Option<Written<'p, 'a>> {
    let written = |source: &'p Source<'a>, mut path: Vec<Segment>| {
        let mut object = parsed.get(&source.key())?;
        if let [Segment::Name(items), index @ Segment::Index(_), ..] = &*source.within
            && items == "items"
        {
            object = object.field(items)?.value.child(index)?.1;
            path.drain(..2);
        }
        Some(Written { source, object, path })
    };
    let missing = |Written { object, path, .. }: &Written<'_, '_>| {
        let found =
            path.iter().scan(*object, |node, segment| node.child(segment).map(|(_, child)| *node = child));
        path.len() - found.count()
    };
    let candidates = sources.iter().filter_map(|source| written(source, source.path_to(&finding.field.0)?));
    candidates
        .min_by_key(missing)
        .or_else(|| sources.iter().find_map(|source| written(source, source.within.clone())))
}

/// Where the finding's value is written. Empty for an absent field.
fn value_of(path: &[Segment], object: &Node<'_>, file: &str) -> Range<usize> {
    let mut node = object;
    for segment in path {
        node = match (node.child(segment), segment) {
            (Some((_, child)), _) => child,
            (None, Segment::Name(name)) if matches!(node.content, Content::Text(_)) => {
                return key_within(node, name, file).map_or(0..0, |span| span.start.offset..span.end);
            }
            (None, _) => return 0..0,
        };
    }
    node.span.start.offset..node.span.end
}

/// The value where it stands beside its key, else the key. For an absent field, the nearest parent.
fn span_of(finding: &Finding, path: &[Segment], object: &Node<'_>, file: &str) -> Span {
    let mut node = object;
    let mut key = object.field("kind").map_or(object.span, |kind| kind.key);
    for segment in path {
        match (node.child(segment), segment, &node.content) {
            (Some(child), ..) => (key, node) = child,
            (None, Segment::Name(name), Content::Text(_)) => {
                return key_within(node, name, file).unwrap_or(key);
            }
            (None, ..) => return key,
        }
    }
    let is_beside = node.span.start.line == key.start.line && node.span.end > node.span.start.offset;
    match &node.content {
        _ if [FIELD_UNKNOWN.id, FIELD_MISPLACED.id].contains(&finding.rule.id) => key,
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
