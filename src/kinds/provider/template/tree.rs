//! The parsed form of a template, reduced to what the analyses read.

use super::Line;

/// A template that parses. It borrows from its source text.
#[derive(Debug)]
pub struct Template<'a> {
    pub(super) body: Body<'a>,
    /// Some action assigns to `$` or redeclares it, so it cannot be trusted to be the root.
    pub(super) rebinds_dollar: bool,
    pub(super) has_definitions: bool,
}

pub(super) type Body<'a> = Box<[Node<'a>]>;

/// Comments, `define`, `break` and `continue` are checked but leave no node.
#[derive(Debug)]
pub(super) enum Node<'a> {
    /// Literal output, after trim markers have done their work.
    Text {
        text: &'a str,
        line: Line,
    },
    Print {
        value: Pipeline<'a>,
        line: Line,
    },
    /// `$x := value` or `$x = value`, which prints nothing.
    Bind(Pipeline<'a>),
    /// `else if` and `else with` add arms, so a long chain of them is not deep.
    Control {
        kind: Control,
        arms: Box<[Arm<'a>]>,
        otherwise: Body<'a>,
    },
    /// `template`, with its argument.
    Call(Option<Pipeline<'a>>),
    /// `block`, which defines a template and calls it on the spot.
    Block(Arm<'a>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Control {
    If,
    With,
    Range,
}

impl Control {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::If => "if",
            Self::With => "with",
            Self::Range => "range",
        }
    }
}

#[derive(Debug)]
pub(super) struct Arm<'a> {
    pub subject: Pipeline<'a>,
    pub body: Body<'a>,
}

/// Commands joined by `|`.
pub(super) type Pipeline<'a> = Box<[Command<'a>]>;

/// A lone value, or a function followed by its arguments.
pub(super) type Command<'a> = Box<[Operand<'a>]>;

#[derive(Debug)]
pub(super) enum Operand<'a> {
    /// A number, a character, `true`, `false` or `nil`.
    Constant,
    /// A string as written, with its quotes and escapes.
    String {
        literal: &'a str,
        line: Line,
    },
    Function(&'a str),
    /// Dot or a variable, and any fields selected from it: `.`, `.a.b`, `$`, `$x.a`.
    Path {
        path: &'a str,
        line: Line,
    },
    Group(Box<Group<'a>>),
}

/// `(pipeline)` or `(pipeline).a.b`.
#[derive(Debug)]
pub(super) struct Group<'a> {
    pub pipeline: Pipeline<'a>,
    pub fields: &'a str,
    /// Where the fields are.
    pub line: Line,
}

/// Splits `$x.a.b` into `$x` and `a.b`. The variable is empty for a path that starts at dot.
pub(super) fn split_path(path: &str) -> (&str, &str) {
    path.split_once('.').unwrap_or((path, ""))
}
