//! From paths to YAML documents: in the working tree, or at a git ref.

pub mod git;
pub mod input;
pub mod links;
pub mod prefilter;
pub mod yaml;
