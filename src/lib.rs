//! Admission control and a slim reconciler for Ceph storage on Kubernetes.
//!
//! The product is the `stowgate` command. `docs/architecture.md` is the map of this crate.

#![cfg_attr(
    not(any(test, fuzzing)),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)
)]

mod admission;
mod audit;
mod ceph;
mod check;
mod cli;
mod cluster;
mod crd;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod kinds;
mod metrics;
mod object;
mod parallel;
mod paths;
mod policy;
mod reconcile;
mod report;
mod server;
mod settings;
mod syntax;
#[cfg(test)]
mod testing;
mod text;
mod tree;

pub use cli::run;
