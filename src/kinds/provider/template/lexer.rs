//! Cuts a template into the text between actions and the tokens inside them.

use super::{
    Line,
    error::{Error, Problem, excerpt},
    literal,
};

/// Go's templates know no other white space.
const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// `}}` or `-}}`.
    Close,
    OpenParen,
    CloseParen,
    Pipe,
    Comma,
    /// `:=` or `=`.
    Bind,
    /// A keyword, a function's name, `true`, `false` or `nil`.
    Word,
    /// `.`, `.a.b`, `$`, `$x.a`.
    Path,
    String,
    /// A number or a character.
    Constant,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub line: Line,
    /// White space precedes it. That is what separates arguments: `(f) .a` is not `(f).a`.
    pub spaced: bool,
}

impl Token<'_> {
    pub fn unexpected(self, expected: &'static str) -> Error {
        let found = excerpt(self.text);
        Problem::Unexpected { found, expected }.at(self.line)
    }
}

/// A position in the source. Copy it to look ahead.
#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    rest: &'a str,
    line: Line,
    /// Where the action being read began; `None` between actions.
    action_line: Option<Line>,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { rest: source, line: 1, action_line: None }
    }

    pub fn line(&self) -> Line {
        self.line
    }

    /// Reads the text up to the next `{{`, or to the end.
    pub fn text(&mut self) -> &'a str {
        let text = self.take(self.rest.find("{{").unwrap_or(self.rest.len()));
        if self.at_trimming_open() { text.trim_end_matches(SPACE) } else { text }
    }

    /// Steps over the `{{` that follows [`Self::text`]. False at the end of the source.
    pub fn open_action(&mut self) -> bool {
        if self.rest.is_empty() {
            return false;
        }
        self.action_line = Some(self.line);
        self.take(if self.at_trimming_open() { "{{- " } else { "{{" }.len());
        true
    }

    /// Steps over the action just opened, if it is a comment.
    pub fn skip_comment(&mut self) -> Result<bool, Error> {
        let line = self.line;
        if !self.eat("/*") {
            return Ok(false);
        }
        if let Some(length) = self.rest.find("*/") {
            self.take(length + "*/".len());
            let spaced = self.rest.starts_with(SPACE);
            self.take(usize::from(spaced));
            if self.rest.starts_with(if spaced { "-}}" } else { "}}" }) {
                self.close_action();
                return Ok(true);
            }
        }
        self.action_line = None;
        Err(Problem::UnclosedComment.at(line))
    }

    pub fn peek(&self) -> Result<Token<'a>, Error> {
        let mut ahead = *self;
        ahead.token()
    }

    /// Reads the next token of the open action.
    pub fn token(&mut self) -> Result<Token<'a>, Error> {
        let spaced = !self.take_while(|c| SPACE.contains(&c)).is_empty();
        let start = *self;
        let (kind, text) = if self.rest.starts_with("}}") || (spaced && self.at_trimming_close()) {
            self.close_action();
            (Kind::Close, "}}")
        } else {
            let kind = self.scan().map_err(|problem| match problem {
                Problem::UnclosedAction => problem.at(start.action_line.unwrap_or(start.line)),
                _ => problem.at(start.line),
            })?;
            (kind, self.since(start))
        };
        Ok(Token { kind, text, line: start.line, spaced })
    }

    /// Reads the next token only if it is the one wanted.
    pub fn token_if(&mut self, wanted: impl FnOnce(&Token) -> bool) -> Result<Option<Token<'a>>, Error> {
        let mut ahead = *self;
        let token = Some(ahead.token()?).filter(wanted);
        if token.is_some() {
            *self = ahead;
        }
        Ok(token)
    }

    /// A forgotten `}}` makes the lines after it read as code, and fail in some puzzling way.
    /// If that is what `error` looks like, points at the action instead.
    pub fn blame_unclosed_action(&self, error: Error) -> Error {
        let before_next_action = self.rest.split("{{").next().unwrap_or_default();
        match (&error, self.action_line) {
            (Error::Syntax { line, .. }, Some(opened))
                if *line > opened && !before_next_action.contains("}}") =>
            {
                Problem::UnclosedAction.at(opened)
            }
            _ => error,
        }
    }

    fn scan(&mut self) -> Result<Kind, Problem> {
        let mut chars = self.rest.chars();
        let first = chars.next().ok_or(Problem::UnclosedAction)?;
        let second = chars.next();
        let (kind, length) = match first {
            '(' => (Kind::OpenParen, 1),
            ')' => (Kind::CloseParen, 1),
            '|' => (Kind::Pipe, 1),
            ',' => (Kind::Comma, 1),
            '=' => (Kind::Bind, 1),
            ':' if second == Some('=') => (Kind::Bind, 2),
            '"' | '`' | '\'' => return self.quoted(first),
            '+' | '-' | '0'..='9' => return self.number(),
            '.' if second.is_some_and(|c| c.is_ascii_digit()) => return self.number(),
            '.' | '$' => return self.path(),
            _ if is_name_char(first) => {
                self.take_while(is_name_char);
                return self.end_of_name(Kind::Word);
            }
            _ => return Err(self.stray(first)),
        };
        self.take(length);
        Ok(kind)
    }

    fn path(&mut self) -> Result<Kind, Problem> {
        if self.eat("$") {
            self.take_while(is_name_char);
        } else if !self.at_field() {
            self.eat(".");
            return self.end_of_name(Kind::Path);
        }
        while self.at_field() {
            self.eat(".");
            let mut field = *self;
            self.take_while(is_name_char);
            if self.rest.starts_with('-') && !self.at_trimming_close() {
                let name = field.take_while(|c| c == '-' || is_name_char(c));
                return Err(Problem::DashInField(excerpt(name)));
            }
        }
        self.end_of_name(Kind::Path)
    }

    /// Few characters may touch a name. `=` is not among them: `$x:=1` parses, `$x=1` does not.
    fn end_of_name(&self, kind: Kind) -> Result<Kind, Problem> {
        match self.rest.chars().next() {
            None | Some('.' | ',' | ':' | '|' | '(' | ')') => Ok(kind),
            Some(c) if SPACE.contains(&c) || self.rest.starts_with("}}") => Ok(kind),
            Some(c @ ('=' | '"' | '`' | '$')) => {
                Err(Problem::Unexpected { found: c.into(), expected: "a space before it" })
            }
            Some(c) => Err(self.stray(c)),
        }
    }

    fn stray(&self, next: char) -> Problem {
        match next {
            '}' => Problem::UnclosedAction,
            '-' if self.at_trimming_close() => Problem::CrampedTrimMarker,
            _ => Problem::BadCharacter(next),
        }
    }

    fn quoted(&mut self, quote: char) -> Result<Kind, Problem> {
        let raw = quote == '`';
        let mut escaped = false;
        let (end, _) = self
            .rest
            .char_indices()
            .skip(1)
            .take_while(|&(_, c)| raw || c != '\n')
            .find(|&(_, c)| {
                let closes = c == quote && !escaped;
                escaped = c == '\\' && !escaped && !raw;
                closes
            })
            .ok_or(Problem::UnclosedQuote(quote))?;
        let text = self.take(end + 1);
        match quote {
            '\'' if literal::is_character(text) => Ok(Kind::Constant),
            '\'' => Err(Problem::BadCharacterConstant),
            '"' if literal::string_value(text).is_none() => Err(Problem::BadEscape),
            _ => Ok(Kind::String),
        }
    }

    /// None of these characters may follow a number, so the whole run has to be one.
    fn number(&mut self) -> Result<Kind, Problem> {
        let text = self.take_while(|c| is_name_char(c) || matches!(c, '.' | '+' | '-'));
        let dash_without_digits = text.starts_with('-') && !text.contains(char::is_numeric);
        if literal::is_number(text) {
            Ok(Kind::Constant)
        } else if dash_without_digits || (text.ends_with('-') && self.rest.starts_with("}}")) {
            Err(Problem::CrampedTrimMarker)
        } else {
            Err(Problem::BadNumber(excerpt(text)))
        }
    }

    fn close_action(&mut self) {
        self.action_line = None;
        if self.eat("-}}") {
            self.take_while(|c| SPACE.contains(&c));
        } else {
            self.eat("}}");
        }
    }

    fn at_trimming_open(&self) -> bool {
        let after = self.rest.strip_prefix("{{-");
        after.is_some_and(|after| after.starts_with(SPACE))
    }

    fn at_trimming_close(&self) -> bool {
        self.rest.starts_with("-}}")
    }

    fn at_field(&self) -> bool {
        let starts_name = |c: char| is_name_char(c) && !c.is_ascii_digit();
        let after = self.rest.strip_prefix('.');
        after.is_some_and(|after| after.starts_with(starts_name))
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.starts_with(prefix) && !self.take(prefix.len()).is_empty()
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !keep(c)).unwrap_or(self.rest.len()))
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(bytes).unwrap_or((self.rest, ""));
        let newlines = taken.bytes().filter(|&byte| byte == b'\n');
        self.line = newlines.fold(self.line, |line, _| line.saturating_add(1));
        self.rest = rest;
        taken
    }

    fn since(&self, start: Self) -> &'a str {
        let length = start.rest.len() - self.rest.len();
        start.rest.get(..length).unwrap_or_default()
    }
}

/// A little wider than Go's letters and digits, which errs on the side of accepting.
fn is_name_char(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}
