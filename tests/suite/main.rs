//! Tests of the `stowgate` binary, most of them on a real API server. One test binary, because
//! each takes long to link.

#[path = "../harness/mod.rs"]
mod harness;

mod calls;
mod check;
mod commands;
mod cosi;
mod cost;
mod fleet;
mod hardening;
mod install;
mod layers;
mod lifecycle;
mod machinery;
mod monitors;
mod offering;
mod operations;
mod provider;
mod reviews;
mod rights;
mod rook;
mod unreconciled;
mod upgrade;
