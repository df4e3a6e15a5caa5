//! The webhook's verdicts on files, in four stages: [`read`], [`render`], [`compare`] and [`judge`].

mod compare;
pub mod inventory;
mod judge;
pub mod preflight;
pub mod read;
mod render;
mod run;
mod schema;

pub use render::unknown::is_unknown;
pub use run::{Request, check_files};
