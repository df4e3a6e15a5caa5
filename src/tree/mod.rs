//! `stowgate tree`: the links between objects as a picture, with the rules' findings at their place.
//!
//! [`graph`] follows the links, [`view`] picks and folds what is shown, and [`draw`] prints that. The objects
//! come from [`in_cluster`] or [`in_files`].

mod details;
pub mod draw;
mod graph;
pub mod in_cluster;
pub mod in_files;
mod node;
pub mod query;
mod view;

#[cfg(test)]
mod tests;
