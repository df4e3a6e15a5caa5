//! A line of a user's file, fit to be shown: short, harmless to a terminal and free of credentials.

use std::ops::Range;

use crate::text;

/// In bytes, on either side of where the mark begins.
const WIDEST: usize = 100;
/// How far around the line to look for the rest of a wrapped credential.
const CONTEXT: usize = 200;

/// One line and no neighbours, since every line shown is one more that could leak.
pub struct Excerpt {
    pub text: String,
    pub mark: Range<usize>,
}

impl Excerpt {
    /// `object` keeps out whatever else shares a long line of JSON, which may be a Secret.
    /// `withheld` are the values that the messages do not quote.
    pub fn new(file: &str, mark: Range<usize>, object: Range<usize>, withheld: &[Range<usize>]) -> Self {
        let widen = |range: Range<usize>, by| {
            file.ceil_char_boundary(range.start.saturating_sub(by))..file.floor_char_boundary(range.end + by)
        };
        let slice = |range| file.get(range).unwrap_or_default();
        let near = widen(mark.start..mark.start, WIDEST);
        let mut start =
            slice(near.start..mark.start).rfind('\n').map_or(near.start, |at| near.start + at + 1);
        let mut end = slice(mark.start..near.end).find('\n').map_or(near.end, |at| mark.start + at);
        if object.contains(&mark.start) {
            let is_indent = slice(start..object.start).trim_matches([' ', '-']).is_empty();
            (start, end) = (if is_indent { start } else { object.start }, end.min(object.end));
        }
        let context = widen(start..end, CONTEXT);
        let secrets = credentials(slice(context.clone()));

        let mut excerpt = Self { text: String::new(), mark: 0..0 };
        let mut was_secret = false;
        for (at, c) in slice(start..end).char_indices().map(|(at, c)| (start + at, c)) {
            let is_secret = secrets.iter().any(|secret| secret.contains(&(at - context.start)))
                || (withheld.iter().any(|value| value.contains(&at)) && (was_secret || !c.is_whitespace()));
            if at == mark.start {
                excerpt.mark.start = excerpt.text.len();
            }
            match (is_secret, was_secret) {
                (true, true) => {}
                (true, false) => excerpt.text.push_str("***"),
                _ => excerpt.text.push(if text::is_unsafe(c) && c != '\t' {
                    char::REPLACEMENT_CHARACTER
                } else {
                    c
                }),
            }
            if at < mark.end {
                excerpt.mark.end = excerpt.text.len();
            }
            was_secret = is_secret;
        }
        excerpt.mark.start = excerpt.mark.start.min(excerpt.mark.end);
        excerpt
    }
}

/// Where `source` holds what looks like a credential once it is unwrapped, or is labelled a ticket.
fn credentials(source: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let words = words(source);
    let between =
        |left: &Range<usize>, right: &Range<usize>| source.get(left.end..right.start).unwrap_or_default();
    let is_key = |word: &Range<usize>| {
        source.get(word.end..).is_some_and(|rest| rest.starts_with(": ") || rest.starts_with(":\n"))
    };
    let is_wrap = |left: &Range<usize>, right: &Range<usize>| {
        !is_key(right)
            && between(left, right).chars().all(|c| c.is_whitespace() || matches!(c, '\\' | 'n' | 'r'))
    };
    let mut label: Option<&Range<usize>> = None;
    for run in words.chunk_by(is_wrap) {
        let (Some(first), Some(last)) = (run.first(), run.last()) else { continue };
        let is_labelled = label.is_some_and(|label| between(label, first).contains(':') && !is_key(first));
        let pieces = run.iter().filter_map(|word| source.get(word.clone()));
        let joined: String = pieces.flat_map(str::chars).filter(char::is_ascii_alphanumeric).collect();
        let is_random = |text: &str| text::mask(text) != text;
        if is_labelled || is_random(&joined) || source.get(first.start..last.end).is_some_and(is_random) {
            secrets.extend_from_slice(run);
        }
        label = joined.to_ascii_lowercase().ends_with("ticket").then_some(last);
    }
    secrets
}

/// The stretches of base64 in either alphabet, and of the dot between a ticket's parts.
fn words(source: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    let mut previous = 0;
    for (at, byte) in source.bytes().enumerate() {
        let is_escape = previous == b'\\' && matches!(byte, b'n' | b'r');
        if !is_escape && (byte.is_ascii_alphanumeric() || b"+/=.-_".contains(&byte)) {
            match words.last_mut() {
                Some(word) if word.end == at => word.end += 1,
                _ => words.push(at..at + 1),
            }
        }
        previous = byte;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICKET: &str =
        "eyJpZCI6ImV4YW1wbGUiLCJleHBpcmF0aW9uRGF0ZSI6IjQxMDI0NDQ4MDAifQ==.bm90IGEgc2lnbmF0dXJl";

    fn shown(file: &str, marked: &str) -> (String, String) {
        let start = file.find(marked).unwrap();
        let excerpt = Excerpt::new(file, start..start + marked.len(), 0..file.len(), &[]);
        (excerpt.text[excerpt.mark].to_owned(), excerpt.text)
    }

    #[test]
    fn no_line_of_a_ticket_is_shown_however_it_is_wrapped() {
        for width in 4..=TICKET.len() {
            for wrap in ["\n    ", "\\\n  ", "\\n", "\\\\n", " "] {
                let pieces: Vec<_> =
                    TICKET.as_bytes().chunks(width).map(|piece| str::from_utf8(piece).unwrap()).collect();
                let file = format!("a: b\nmisplaced: {}\nc: d\n", pieces.join(wrap));
                for at in 5..file.len() - 6 {
                    let text = Excerpt::new(&file, at..at + 1, 0..file.len(), &[]).text;
                    let rest = text.rsplit(':').next().unwrap().replace("\\n", "");
                    // The edge of a long line may cut an escape or the key in two.
                    assert!(!rest.trim_start_matches('n').contains(char::is_alphanumeric), "{text}");
                }
            }
        }
    }

    #[test]
    fn the_rest_of_the_line_stays_and_the_mark_follows_it() {
        let file = format!(
            "  é: [{TICKET}, bad\u{9b}]\n  image: quay.io/ceph/ceph:v19\n  onboardingTicket: 'short'\n"
        );
        assert_eq!(shown(&file, "bad"), ("bad".into(), "  é: [***, bad\u{fffd}]".into()));
        assert_eq!(shown(&file, "quay.io").1, "  image: quay.io/ceph/ceph:v19");
        assert_eq!(shown(&file, "short"), ("***".into(), "  onboardingTicket: '***'".into()));
    }
}
