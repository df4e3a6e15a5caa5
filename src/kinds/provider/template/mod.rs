//! Reads Go `text/template` text without executing any of it.
//!
//! We have our own parser because gtmpl-ng keeps its tree private and spawns a thread per parse.
//!
//! [`parse`] never reports a syntax error in a template that Go accepts. The resulting
//! [`Template`] tells what it reads ([`Template::usage`]) and roughly what it prints
//! ([`Template::outline`]). All three take time and memory linear in the length of the text.

mod error;
mod functions;
mod lexer;
mod literal;
mod outline;
mod parser;
mod pipeline;
mod scope;
#[cfg(test)]
mod tests;
mod tree;
mod usage;

pub use error::{Error, Problem};
pub use functions::function_names;
pub use outline::{Outline, PLACEHOLDER, Sketch};
pub use parser::parse;
pub use tree::Template;
pub use usage::{ContextField, FieldUse, ParameterUse};

/// A line number, counted from 1.
pub type Line = u32;

/// How deep blocks and parentheses, counted together, may nest. This bounds the recursion of
/// the parser, of every walk over the tree and of dropping it.
const MAX_DEPTH: usize = 100;
