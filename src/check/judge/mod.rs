//! Runs the rules on each object, and traces their findings back to the lines that were written.

pub mod admission;
pub mod file_store;
pub mod locate;
pub mod standing;
pub mod versions;
