//! Stowgate in pods, on a real node. `make e2e` gives each test a fresh one.

#[allow(dead_code, unused_imports, reason = "the other tests use the rest")]
#[path = "../harness/mod.rs"]
mod harness;

mod cert_manager;
mod install;
mod monitors;
mod neighbours;
mod real_node;
