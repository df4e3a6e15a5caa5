//! The structure of a template: text, actions and the blocks that they open and close.

use std::{borrow::Cow, collections::HashSet, mem};

use super::{
    Line, MAX_DEPTH,
    error::{Error, Problem, excerpt},
    lexer::{Kind, Lexer, Token},
    literal,
    scope::ScopedSet,
    tree::{Arm, Body, Control, Node, Template},
};

/// Parses `source` as Go would with Sprig's functions registered, stopping at the first error.
pub fn parse(source: &str) -> Result<Template<'_>, Error> {
    let mut parser = Parser {
        lexer: Lexer::new(source),
        variables: ScopedSet::default(),
        rebinds_dollar: false,
        defined: HashSet::new(),
        in_loop: false,
        depth: 0,
    };
    match parser.body() {
        Ok((body, None)) => Ok(Template {
            body,
            rebinds_dollar: parser.rebinds_dollar,
            has_definitions: !parser.defined.is_empty(),
        }),
        Ok((_, Some(closer))) => Err(misplaced(closer, "inside a block, and none is open")),
        Err(error) => Err(parser.lexer.blame_unclosed_action(error)),
    }
}

pub(super) struct Parser<'a> {
    pub lexer: Lexer<'a>,
    /// The variables in scope, apart from `$`, which always is.
    pub variables: ScopedSet<&'a str>,
    pub rebinds_dollar: bool,
    /// The names of the templates defined so far with more than white space in them.
    defined: HashSet<Cow<'a, [u8]>>,
    in_loop: bool,
    depth: usize,
}

/// A block that awaits its `end`.
#[derive(Clone, Copy)]
struct Opening {
    keyword: &'static str,
    line: Line,
}

impl<'a> Parser<'a> {
    /// Runs `parse` one level deeper. All recursion goes through here.
    pub fn nested<T>(
        &mut self,
        line: Line,
        parse: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::TooDeep { line });
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses up to the end of the source, or through the word `else` or `end`, which it returns.
    fn body(&mut self) -> Result<(Body<'a>, Option<Token<'a>>), Error> {
        let mut nodes = Vec::new();
        loop {
            let line = self.lexer.line();
            let text = self.lexer.text();
            if !text.is_empty() {
                nodes.push(Node::Text { text, line });
            }
            if !self.lexer.open_action() {
                return Ok((nodes.into(), None));
            }
            if self.lexer.skip_comment()? {
                continue;
            }
            match self.lexer.token_if(|t| matches!(t.text, "else" | "end"))? {
                None => nodes.extend(self.action()?),
                closer => return Ok((nodes.into(), closer)),
            }
        }
    }

    fn action(&mut self) -> Result<Option<Node<'a>>, Error> {
        let first = self.lexer.peek()?;
        let line = first.line;
        let parse_rest: fn(&mut Self, Token<'a>) -> _ = match first.text {
            "if" => |parser, word| parser.control(Control::If, word.line).map(Some),
            "with" => |parser, word| parser.control(Control::With, word.line).map(Some),
            "range" => |parser, word| parser.control(Control::Range, word.line).map(Some),
            "block" => |parser, word| parser.block(word.line).map(Some),
            "template" => |parser, _| parser.call().map(Some),
            "define" => |parser, word| parser.define(word).map(|()| None),
            "break" | "continue" => |parser, word| parser.jump(word).map(|()| None),
            _ if self.binding()? => return Ok(Some(Node::Bind(self.commands(None)?))),
            _ => {
                let value = self.commands(None)?;
                return Ok(Some(Node::Print { value, line }));
            }
        };
        self.lexer.token()?;
        parse_rest(self, first)
    }

    fn control(&mut self, kind: Control, line: Line) -> Result<Node<'a>, Error> {
        let keyword = kind.keyword();
        let opening = Opening { keyword, line };
        // To Go's parser, a variable declared in one arm is still in scope in the later ones.
        let scope = self.variables.mark();
        let mut arms = Vec::new();
        let otherwise = loop {
            let (arm, closer) = self.arm(kind, opening)?;
            arms.push(arm);
            let chained = closer.text == "else"
                && kind != Control::Range
                && self.lexer.token_if(|t| t.text == keyword)?.is_some();
            if !chained {
                self.close_action()?;
                break match closer.text {
                    "else" => self.last_body(opening)?,
                    _ => Body::default(),
                };
            }
        };
        self.variables.rewind(scope);
        Ok(Node::Control { kind, arms: arms.into(), otherwise })
    }

    fn arm(&mut self, kind: Control, opening: Opening) -> Result<(Arm<'a>, Token<'a>), Error> {
        let was_in_loop = self.in_loop;
        if kind == Control::Range {
            self.index_variable()?;
            self.in_loop = true;
        }
        let subject = self.pipeline(None)?;
        let (body, closer) = self.inner_body(opening)?;
        self.in_loop = was_in_loop;
        Ok((Arm { subject, body }, closer))
    }

    fn inner_body(&mut self, opening: Opening) -> Result<(Body<'a>, Token<'a>), Error> {
        match self.nested(opening.line, Self::body)? {
            (body, Some(closer)) => Ok((body, closer)),
            (_, None) => Err(Problem::UnclosedBlock(opening.keyword).at(opening.line)),
        }
    }

    /// A body that only `end` may close.
    fn last_body(&mut self, opening: Opening) -> Result<Body<'a>, Error> {
        let (body, closer) = self.inner_body(opening)?;
        if closer.text != "end" {
            return Err(closer.unexpected("`end`"));
        }
        self.close_action()?;
        Ok(body)
    }

    fn jump(&mut self, word: Token) -> Result<(), Error> {
        self.close_action()?;
        if self.in_loop { Ok(()) } else { Err(misplaced(word, "in the body of a `range`")) }
    }

    fn call(&mut self) -> Result<Node<'a>, Error> {
        self.template_name()?;
        let argument = match self.lexer.token_if(|t| t.kind == Kind::Close)? {
            Some(_) => None,
            None => Some(self.pipeline(None)?),
        };
        Ok(Node::Call(argument))
    }

    fn block(&mut self, line: Line) -> Result<Node<'a>, Error> {
        let name = self.template_name()?;
        let subject = self.pipeline(None)?;
        let keyword = "block";
        let body = self.definition(name, Opening { keyword, line })?;
        Ok(Node::Block(Arm { subject, body }))
    }

    fn define(&mut self, word: Token) -> Result<(), Error> {
        if self.depth > 0 {
            return Err(misplaced(word, "outside every block"));
        }
        let name = self.template_name()?;
        self.close_action()?;
        let (keyword, line) = ("define", word.line);
        self.definition(name, Opening { keyword, line }).map(drop)
    }

    /// The body of a named template, which sees neither the variables nor the loops around it.
    fn definition(&mut self, name: Token<'a>, opening: Opening) -> Result<Body<'a>, Error> {
        let variables = mem::take(&mut self.variables);
        let in_loop = mem::take(&mut self.in_loop);
        let body = self.last_body(opening)?;
        self.variables = variables;
        self.in_loop = in_loop;

        let blank = |node: &Node| matches!(node, Node::Text { text, .. } if text.trim().is_empty());
        let key = literal::string_value(name.text).unwrap_or_default();
        if body.iter().all(blank) || self.defined.insert(key) {
            Ok(body)
        } else {
            Err(Problem::Redefined(excerpt(name.text)).at(name.line))
        }
    }

    fn template_name(&mut self) -> Result<Token<'a>, Error> {
        self.expect(Kind::String, "a template's name in double quotes")
    }

    fn close_action(&mut self) -> Result<(), Error> {
        self.expect(Kind::Close, "`}}`").map(drop)
    }

    fn expect(&mut self, kind: Kind, expected: &'static str) -> Result<Token<'a>, Error> {
        match self.lexer.token()? {
            token if token.kind == kind => Ok(token),
            token => Err(token.unexpected(expected)),
        }
    }
}

pub(super) fn misplaced(word: Token, place: &'static str) -> Error {
    let keyword = word.text.to_owned();
    Problem::Misplaced { keyword, place }.at(word.line)
}
