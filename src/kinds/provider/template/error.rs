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
    #[error("function `{0}` is one of Helm's additions")]
    HelmFunction(String),
    #[error("undeclared variable `{0}`")]
    UndeclaredVariable(String),
    #[error("a field name cannot contain `-`")]
    DashInField(String),
    #[error("the action opened here is not closed")]
    UnclosedAction,
    #[error("the `{0}` opened here is not closed")]
    UnclosedBlock(&'static str),
    #[error("the comment opened here is not closed")]
    UnclosedComment,
    #[error("the `(` opened here is not closed")]
    UnclosedParenthesis,
    #[error("the quoted text opened here is not closed")]
    UnclosedQuote(char),
    #[error("a trim marker needs a space, as in `{{{{- ` and ` -}}}}`")]
    CrampedTrimMarker,
    #[error("invalid escape in a string")]
    BadEscape,
    #[error("single quotes hold exactly one character")]
    BadCharacterConstant,
    #[error("number `{0}` is malformed or out of range")]
    BadNumber(String),
    #[error("unexpected character {0:?}")]
    BadCharacter(char),
    #[error("unexpected `{found}`")]
    Unexpected { found: String, expected: &'static str },
    #[error("`{keyword}` is allowed only {place}")]
    Misplaced { keyword: String, place: &'static str },
    #[error("template {0} is defined twice")]
    Redefined(String),
}

impl Problem {
    pub fn help(&self) -> Option<String> {
        Some(match self {
            Self::HelmFunction(_) => "only Go's and Sprig's are available".to_owned(),
            Self::UndeclaredVariable(_) => {
                "declare it with `:=` in this block or an enclosing one".to_owned()
            }
            Self::DashInField(it) => format!("use `index`, as in `index .Parameters \"{it}\"`"),
            Self::UnclosedAction => "end it with `}}`".to_owned(),
            Self::UnclosedBlock(_) => "end it with `{{ end }}`".to_owned(),
            Self::UnclosedComment => "end it with `*/}}` or `*/ -}}`".to_owned(),
            Self::UnclosedParenthesis => "add `)`".to_owned(),
            Self::UnclosedQuote(it) => format!("add the closing {it}"),
            Self::BadEscape => "write a backslash as `\\\\`".to_owned(),
            Self::BadCharacterConstant => "use double quotes for a string".to_owned(),
            Self::Unexpected { expected, .. } => format!("expected {expected}"),
            Self::Redefined(_) => "rename one".to_owned(),
            _ => return None,
        })
    }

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
