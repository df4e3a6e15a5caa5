//! What a template reads from the context that KubeBlocks renders it with.
//!
//! Only certain uses are reported. Values are not followed through variables or functions, nor
//! into a `define`, whose dot depends on its caller.

use std::collections::HashMap;

use super::{
    Line, literal,
    scope::ScopedSet,
    tree::{Arm, Command, Control, Node, Operand, Template, split_path},
};

const PARAMETERS: &str = "Parameters";
const SECRET_REF: &str = "CSIDriverSecretRef";
const STORAGE_CLASS_NAME: &str = "GeneratedStorageClassName";
const ROOT_FIELDS: &[&str] = &[PARAMETERS, SECRET_REF, STORAGE_CLASS_NAME];
const SECRET_REF_FIELDS: &[&str] = &["Name", "Namespace"];

/// Each field and parameter once, in order of first use.
#[derive(Debug, Default)]
pub struct Usage<'a> {
    pub fields: Vec<FieldUse<'a>>,
    pub parameters: Vec<ParameterUse>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct FieldUse<'a> {
    pub field: ContextField<'a>,
    pub line: Line,
    /// Rendering gets there whatever the parameters are.
    pub is_always_read: bool,
}

/// A field of the context other than `.Parameters`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ContextField<'a> {
    CsiDriverSecretRef,
    GeneratedStorageClassName,
    /// Rendering fails if it gets here.
    Unknown {
        name: &'a str,
        /// The fields that do exist in this place: none, if it is a string.
        expected: &'static [&'static str],
    },
}

#[derive(Debug, PartialEq, Eq)]
pub struct ParameterUse {
    pub name: String,
    pub line: Line,
    /// The first line that prints junk such as `<no value>` when the parameter is missing:
    /// `.Parameters.name` goes to the output directly or through the `print` functions, and no
    /// enclosing condition mentions it. `index` yields an empty string, so it never counts.
    pub printed_unguarded: Option<Line>,
}

impl<'a> Template<'a> {
    pub fn usage(&self) -> Usage<'a> {
        let mut walk = Walk { trusts_dollar: !self.rebinds_dollar, ..Walk::default() };
        walk.body(&self.body, walk.entering(Value::Root));
        walk.usage
    }
}

/// What an expression is known to be.
#[derive(Clone, Copy, PartialEq)]
enum Value {
    Root,
    Parameters,
    SecretRef,
    String,
    Unknown,
}

#[derive(Clone, Copy)]
struct Bindings {
    dot: Value,
    dollar: Value,
}

/// Where the value of an expression goes.
#[derive(Clone, Copy, PartialEq)]
enum Sink {
    Output,
    Condition,
    Elsewhere,
}

impl Sink {
    /// The sink behind a function that may deal with a missing value, as `default` does. We
    /// assume that of all but the `print` family.
    fn filtered(self) -> Self {
        match self {
            Self::Output => Self::Elsewhere,
            other => other,
        }
    }
}

#[derive(Default)]
struct Walk<'a> {
    usage: Usage<'a>,
    trusts_dollar: bool,
    /// Where each field is in `usage.fields`.
    seen_fields: HashMap<ContextField<'a>, usize>,
    /// What is being walked runs only under some condition.
    is_conditional: bool,
    /// Where each parameter is in `usage.parameters`.
    positions: HashMap<String, usize>,
    /// The positions of the parameters that enclosing conditions mention.
    guarded: ScopedSet<usize>,
}

impl<'a> Walk<'a> {
    /// A template starts with both dot and `$` set to its argument.
    fn entering(&self, dot: Value) -> Bindings {
        let dollar = if self.trusts_dollar { dot } else { Value::Unknown };
        Bindings { dot, dollar }
    }

    fn body(&mut self, body: &[Node<'a>], bindings: Bindings) {
        for node in body {
            match node {
                Node::Text { .. } | Node::Call(None) => {}
                Node::Print { value, .. } => {
                    self.pipeline(value, bindings, Sink::Output);
                }
                Node::Bind(value) | Node::Call(Some(value)) => {
                    self.pipeline(value, bindings, Sink::Elsewhere);
                }
                Node::Block(Arm { subject, body }) => {
                    let argument = self.pipeline(subject, bindings, Sink::Elsewhere);
                    self.body(body, self.entering(argument));
                }
                Node::Control { kind, arms, otherwise } => {
                    let (scope, was_conditional) = (self.guarded.mark(), self.is_conditional);
                    for arm in arms {
                        self.arm(*kind, arm, bindings);
                    }
                    self.body(otherwise, bindings);
                    self.guarded.rewind(scope);
                    self.is_conditional = was_conditional;
                }
            }
        }
    }

    fn arm(&mut self, kind: Control, arm: &Arm<'a>, bindings: Bindings) {
        let subject = self.pipeline(&arm.subject, bindings, Sink::Condition);
        self.is_conditional = true;
        let dot = match kind {
            Control::If => bindings.dot,
            Control::With => subject,
            Control::Range => Value::Unknown,
        };
        self.body(&arm.body, Bindings { dot, ..bindings });
    }

    fn pipeline(&mut self, commands: &[Command<'a>], bindings: Bindings, sink: Sink) -> Value {
        let last_filter = commands.iter().rposition(|command| !prints(command));
        let mut value = Value::Unknown;
        for (position, command) in commands.iter().enumerate() {
            let is_filtered = last_filter.is_some_and(|last| position < last);
            let sink = if is_filtered { sink.filtered() } else { sink };
            value = self.command(command, bindings, sink);
        }
        value
    }

    fn command(&mut self, command: &[Operand<'a>], bindings: Bindings, sink: Sink) -> Value {
        match command {
            [only] => return self.operand(only, bindings, sink),
            [Operand::Function("index"), map, Operand::String { literal, line }] => {
                let sink = sink.filtered();
                if self.operand(map, bindings, sink) == Value::Parameters
                    && let Some(name) = literal::string_value(literal)
                {
                    self.parameter(&String::from_utf8_lossy(&name), *line, sink);
                }
            }
            _ => {
                let sink = if prints(command) { sink } else { sink.filtered() };
                let (stops_early, was_conditional) =
                    (matches!(command, [Operand::Function("and" | "or"), ..]), self.is_conditional);
                for (position, operand) in command.iter().enumerate() {
                    self.is_conditional |= stops_early && position > 1;
                    self.operand(operand, bindings, sink);
                }
                self.is_conditional = was_conditional;
            }
        }
        Value::Unknown
    }

    fn operand(&mut self, operand: &Operand<'a>, bindings: Bindings, sink: Sink) -> Value {
        let (start, fields, line) = match operand {
            Operand::Path { path, line } => match split_path(path) {
                ("", fields) => (bindings.dot, fields, *line),
                ("$", fields) => (bindings.dollar, fields, *line),
                _ => return Value::Unknown,
            },
            Operand::Group(group) => {
                let result = self.pipeline(&group.pipeline, bindings, sink);
                (result, group.fields, group.line)
            }
            _ => return Value::Unknown,
        };
        fields
            .split('.')
            .filter(|name| !name.is_empty())
            .fold(start, |value, name| self.select(value, name, line, sink))
    }

    fn select(&mut self, from: Value, name: &'a str, line: Line, sink: Sink) -> Value {
        let unknown = |expected| (ContextField::Unknown { name, expected }, Value::Unknown);
        let (field, value) = match (from, name) {
            (Value::Unknown, _) => return Value::Unknown,
            (Value::Parameters, _) => {
                self.parameter(name, line, sink);
                return Value::Unknown;
            }
            (Value::Root, PARAMETERS) => return Value::Parameters,
            (Value::Root, SECRET_REF) => (ContextField::CsiDriverSecretRef, Value::SecretRef),
            (Value::Root, STORAGE_CLASS_NAME) => (ContextField::GeneratedStorageClassName, Value::String),
            (Value::Root, _) => unknown(ROOT_FIELDS),
            (Value::SecretRef, _) if SECRET_REF_FIELDS.contains(&name) => return Value::String,
            (Value::SecretRef, _) => unknown(SECRET_REF_FIELDS),
            (Value::String, _) => unknown(&[]),
        };
        let fields = &mut self.usage.fields;
        let position = *self.seen_fields.entry(field).or_insert_with(|| {
            fields.push(FieldUse { field, line, is_always_read: false });
            fields.len() - 1
        });
        fields.get_mut(position).into_iter().for_each(|used| used.is_always_read |= !self.is_conditional);
        value
    }

    fn parameter(&mut self, name: &str, line: Line, sink: Sink) {
        let parameters = &mut self.usage.parameters;
        let position = *self.positions.entry(name.to_owned()).or_insert_with(|| {
            parameters.push(ParameterUse { name: name.to_owned(), line, printed_unguarded: None });
            parameters.len() - 1
        });
        if sink == Sink::Condition {
            self.guarded.insert(position);
        } else if sink == Sink::Output
            && !self.guarded.contains(position)
            && let Some(parameter) = parameters.get_mut(position)
        {
            parameter.printed_unguarded.get_or_insert(line);
        }
    }
}

fn prints(command: &[Operand]) -> bool {
    matches!(command, [Operand::Function("print" | "printf" | "println"), ..])
}
