//! The part of the parser that reads inside an action: bindings, commands and operands.

use super::{
    Line,
    error::{Error, Problem, excerpt},
    functions,
    lexer::{Kind, Token},
    parser::{Parser, misplaced},
    tree::{Command, Group, Operand, Pipeline, split_path},
};

impl<'a> Parser<'a> {
    /// An optional binding, then [`Self::commands`].
    pub fn pipeline(&mut self, open_paren: Option<Line>) -> Result<Pipeline<'a>, Error> {
        self.binding()?;
        self.commands(open_paren)
    }

    /// Reads `$x :=` or `$x =`, if that comes next. Both bring `$x` into scope at once: Go notices
    /// an assignment to an undeclared variable only when it runs.
    pub fn binding(&mut self) -> Result<bool, Error> {
        self.declare_before(Kind::Bind)
    }

    /// Reads the `$i,` of `range $i, $x := list`, if that comes next.
    pub fn index_variable(&mut self) -> Result<(), Error> {
        if self.declare_before(Kind::Comma)? {
            let next = self.lexer.peek()?;
            if !next.text.starts_with('$') {
                return Err(next.unexpected("a second variable"));
            }
        }
        Ok(())
    }

    fn declare_before(&mut self, separator: Kind) -> Result<bool, Error> {
        let mut ahead = self.lexer;
        let name = ahead.token()?.text;
        let declares = name.starts_with('$') && !name.contains('.') && ahead.token()?.kind == separator;
        if declares {
            self.lexer = ahead;
            self.variables.insert(name);
            self.rebinds_dollar |= name == "$";
        }
        Ok(declares)
    }

    /// Reads through the `)` that matches `open_paren`, or without one through `}}`.
    pub fn commands(&mut self, open_paren: Option<Line>) -> Result<Pipeline<'a>, Error> {
        let mut commands = Vec::new();
        let end = loop {
            let first = self.lexer.token()?;
            let piped = !commands.is_empty();
            // Go tolerates a `|` with nothing after it.
            if piped && matches!(first.kind, Kind::Close | Kind::CloseParen) {
                break first;
            }
            if piped && cannot_be_called(first) {
                return Err(first.unexpected("a function after `|`"));
            }
            let (command, end) = self.command(first)?;
            commands.push(command);
            if end.kind != Kind::Pipe {
                break end;
            }
        };
        match (end.kind, open_paren) {
            (Kind::Close, Some(line)) => Err(Problem::UnclosedParenthesis.at(line)),
            (Kind::CloseParen, None) => Err(misplaced(end, "after a matching `(`")),
            _ => Ok(commands.into()),
        }
    }

    /// Returns the command that starts at `first`, and the `|`, `)` or `}}` that ends it.
    fn command(&mut self, first: Token<'a>) -> Result<(Command<'a>, Token<'a>), Error> {
        let mut operands = Vec::new();
        let mut token = first;
        loop {
            operands.push(self.operand(token)?);
            token = self.lexer.token()?;
            match token.kind {
                Kind::Pipe | Kind::CloseParen | Kind::Close => return Ok((operands.into(), token)),
                _ if token.spaced => {}
                _ => return Err(token.unexpected("arguments separated by spaces")),
            }
        }
    }

    fn operand(&mut self, token: Token<'a>) -> Result<Operand<'a>, Error> {
        let Token { text, line, .. } = token;
        match token.kind {
            Kind::Constant => Ok(Operand::Constant),
            Kind::String => Ok(Operand::String { literal: text, line }),
            Kind::Word if is_named_constant(text) => Ok(Operand::Constant),
            Kind::Word if is_keyword(text) => Err(misplaced(token, "at the start of an action")),
            Kind::Word => {
                functions::check(text).map_err(|problem| problem.at(line))?;
                self.attached_fields()?;
                Ok(Operand::Function(text))
            }
            Kind::Path => {
                let (variable, _) = split_path(text);
                if matches!(variable, "" | "$") || self.variables.contains(variable) {
                    Ok(Operand::Path { path: text, line })
                } else {
                    Err(Problem::UndeclaredVariable(excerpt(variable)).at(line))
                }
            }
            Kind::OpenParen => {
                let pipeline = self.nested(line, |parser| parser.pipeline(Some(line)))?;
                Ok(Operand::Group(Box::new(Group {
                    pipeline,
                    fields: self.attached_fields()?,
                    line: self.lexer.line(),
                })))
            }
            _ => Err(token.unexpected("a value")),
        }
    }

    /// The fields selected from a result, as in `now.Year` and `(f x).a.b`; often none.
    fn attached_fields(&mut self) -> Result<&'a str, Error> {
        let fields = self
            .lexer
            .token_if(|t| t.kind == Kind::Path && !t.spaced && t.text.starts_with('.') && t.text != ".")?;
        Ok(fields.map_or("", |token| token.text))
    }
}

fn cannot_be_called(token: Token) -> bool {
    matches!(token.kind, Kind::Constant | Kind::String) || token.text == "." || is_named_constant(token.text)
}

fn is_named_constant(word: &str) -> bool {
    matches!(word, "true" | "false" | "nil")
}

fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "block" | "break" | "continue" | "define" | "else" | "end" | "if" | "range" | "template" | "with"
    )
}
