//! Tests of the `stowgate` binary, most of them on a real API server. One test binary, because
//! each takes long to link.

#[path = "../harness/mod.rs"]
mod harness;

mod check;
mod cosi;
mod fleet;
mod monitors;
mod offering;
mod provider;
mod rook;
