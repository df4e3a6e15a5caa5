//! Rook's own clusters, pools, filesystems and object stores. Rook reconciles them; we only admit.
//!
//! Rook writes zero values back when it adds its finalizer, so throughout this family zero, the
//! empty string, null and absent all mean "unset".

mod block_pool;
pub mod cluster;
mod deletion;
mod filesystem;
mod interval;
mod kms;
mod namespace;
mod pool;
mod sources;
mod store;
#[cfg(test)]
mod tables;
mod tolerant;

use std::collections::HashSet;

use super::Family;
use crate::{object::Path, policy::Findings};

pub static FAMILY: Family = Family {
    name: "rook",
    policies: &[&cluster::POLICY, &block_pool::POLICY, &filesystem::POLICY, &store::POLICY],
    reconcilers: &[],
    crds: &[],
    rules: &[
        pool::layout::RULES,
        pool::settings::RULES,
        pool::changes::RULES,
        pool::fit::RULES,
        block_pool::RULES,
        filesystem::RULES,
        store::gateway::RULES,
        store::pools::RULES,
        cluster::lifecycle::RULES,
        cluster::daemons::RULES,
        cluster::network::RULES,
        cluster::storage::RULES,
        cluster::selection::RULES,
        cluster::device_sets::RULES,
        cluster::neighbours::RULES,
        kms::RULES,
        interval::RULES,
        namespace::RULES,
        deletion::RULES,
    ],
};

/// The entries of the list at `path` that repeat an earlier one.
fn repeats<'a>(
    path: &'a Path<'a>,
    names: impl IntoIterator<Item = &'a str>,
) -> impl Iterator<Item = (Path<'a>, &'a str)> {
    let mut seen = HashSet::new();
    path.entries(names).filter(move |(_, name)| !seen.insert(*name))
}

/// Whether `check` denies anything. Asked of a former value, to tell one that Rook never acted on.
fn would_deny(check: impl FnOnce(&mut Findings)) -> bool {
    Findings::of(check).denials().next().is_some()
}

/// A value for a message, where the empty string means that there is none.
fn shown(value: &str) -> String {
    if value.is_empty() { "unset".to_owned() } else { crate::text::quote(value) }
}
