//! The deletions and edits that lose data.
//!
//! They are denied on evidence: something uses the object, or its data may be over a day old. All of this
//! reads objects by path, so that it holds for one from the cache, and for one too large to decode.

pub mod deletion;
pub mod edits;
pub mod stake;
#[cfg(test)]
mod tests;
