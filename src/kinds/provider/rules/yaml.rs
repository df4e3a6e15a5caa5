//! Rendered YAML, read as nearly as possible as KubeBlocks' Go decoder reads it.

use serde_json::Value;
use serde_saphyr::{
    DuplicateKeyPolicy, ExternalMessageSource, NonFiniteFloatPolicy, granit_parser::ErrorKind,
};

const MOST_EVENTS: usize = 20_000;
const MOST_SCALAR_BYTES: usize = 1024 * 1024;

pub enum Error {
    Syntax {
        line: usize,
        /// Go's parser refuses the text too, provided that it [`is_portable`].
        is_certain: bool,
    },
    /// Over our budget, or beyond what JSON can hold. Go may well read it.
    Unreadable,
}

/// The first document. Of a repeated key, the last value counts.
pub fn parse(text: &str) -> Result<Value, Error> {
    let options = serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        legacy_octal_numbers: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_events: MOST_EVENTS,
            max_depth: 32,
            max_total_scalar_bytes: MOST_SCALAR_BYTES,
        },
    };
    let mut bytes = text.as_bytes();
    let first_document = serde_saphyr::read_with_options(&mut bytes, options).next();
    first_document.unwrap_or(Ok(Value::Null)).map_err(|error| classify(&error, text))
}

/// Whether `text` keeps to what YAML 1.1 and 1.2 parsers agree on: one document of printable ASCII,
/// without tags, anchors, merges, directives, explicit keys or a block scalar that starts a line.
pub fn is_portable(text: &str) -> bool {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && !b"!&*%?".contains(&byte);
    text.split('\n').all(|line| line.bytes().all(is_plain) && !line.trim_start().starts_with(['|', '>']))
        && !["<<", "\n---", "\n..."].iter().any(|mark| text.contains(mark))
}

fn classify(error: &serde_saphyr::Error, text: &str) -> Error {
    let serde_saphyr::Error::ExternalMessage { source, location, .. } = error else {
        return Error::Unreadable;
    };
    let ExternalMessageSource::Parser(cause) = &**source else { return Error::Unreadable };
    let is_common_ground = matches!(
        cause.kind(),
        ErrorKind::UnclosedFlowCollection { .. }
            | ErrorKind::UnclosedQuotedScalar
            | ErrorKind::MappingValueNotAllowed
            | ErrorKind::ExpectedBlockMappingKey
            | ErrorKind::ExpectedBlockSequenceEntry
            | ErrorKind::BlockSequenceEntryNotAllowed
            | ErrorKind::SimpleKeyExpected
    );
    Error::Syntax {
        line: usize::try_from(location.line()).unwrap_or(usize::MAX),
        is_certain: is_common_ground && starts_at_the_margin(text),
    }
}

/// Go stops reading where the root ends, and an indented or bracketed root can end early.
fn starts_at_the_margin(text: &str) -> bool {
    let is_content = |line: &&str| !matches!(line.trim_start().chars().next(), None | Some('#'));
    let mut lines = text.lines().filter(is_content).skip_while(|line| *line == "---");
    lines.next().is_some_and(|line| line.starts_with(char::is_alphanumeric))
}
