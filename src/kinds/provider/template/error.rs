//! Why a template was not parsed, in words for its author.

use super::{Line, MAX_DEPTH};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Go refuses this template too.
    #[error("line {line}: {problem}")]
    Syntax { line: Line, problem: Problem },
    /// The parser gave up. The template may well be valid.
    #[error("line {line}: too deep to check: more than {MAX_DEPTH} nested blocks and parentheses")]
    TooDeep { line: Line },
}

/// A syntax error. Every `String` is a short excerpt of the template.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("unknown function `{0}`")]
    UnknownFunction(String),
    #[error("function `{0}` is one of Helm's additions; only Go's and Sprig's are available")]
    HelmFunction(String),
    #[error("undeclared variable `{0}`; declare it with `:=` in this block or an enclosing one")]
    UndeclaredVariable(String),
    #[error("a field name cannot contain `-`; use `index`, as in `index .Parameters \"{0}\"`")]
    DashInField(String),
    #[error("the action opened here is not closed; end it with `}}}}`")]
    UnclosedAction,
    #[error("the `{0}` opened here is not closed; end it with `{{{{ end }}}}`")]
    UnclosedBlock(&'static str),
    #[error("the comment opened here is not closed; end it with `*/}}}}` or `*/ -}}}}`")]
    UnclosedComment,
    #[error("the `(` opened here is not closed; add `)`")]
    UnclosedParenthesis,
    #[error("the quoted text opened here is not closed; add the closing {0}")]
    UnclosedQuote(char),
    #[error("a trim marker needs a space, as in `{{{{- ` and ` -}}}}`")]
    CrampedTrimMarker,
    #[error("invalid escape in a string; write a backslash as `\\\\`")]
    BadEscape,
    #[error("single quotes hold exactly one character; use double quotes for a string")]
    BadCharacterConstant,
    #[error("number `{0}` is malformed or out of range")]
    BadNumber(String),
    #[error("unexpected character {0:?}")]
    BadCharacter(char),
    #[error("unexpected `{found}`; expected {expected}")]
    Unexpected { found: String, expected: &'static str },
    #[error("`{keyword}` is allowed only {place}")]
    Misplaced { keyword: String, place: &'static str },
    #[error("template {0} is defined twice; rename one")]
    Redefined(String),
}

impl Problem {
    pub(super) fn at(self, line: Line) -> Error {
        Error::Syntax { line, problem: self }
    }
}

/// The start of `text`, cut so that a message stays one short line.
pub(super) fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 40;
    let mut shown: String = text.chars().take_while(|c| !c.is_control()).take(MAX_CHARS).collect();
    if shown.len() < text.len() {
        shown.push_str("...");
    }
    shown
}
