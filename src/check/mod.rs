//! The webhook's verdicts on files, in four stages: [`read`], [`render`], [`compare`] and [`judge`].

mod compare;
mod judge;
pub mod read;
mod render;
mod run;
mod schema;

pub use run::{Request, check_files};
