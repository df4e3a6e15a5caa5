//! The names of Ceph's options.

use std::{collections::HashSet, sync::LazyLock};

use crate::{policy::rules, text};

rules! {
    /// The name of a Ceph option looks like a typo: it is one character off a known one.
    ///
    /// Rook's reconcile fails on an unknown option in `cephConfig`, and Ceph ignores one in its configuration
    /// file. A name that resembles no known option is not reported, since other releases of Ceph have other
    /// options.
    MISSPELT = Warn "ceph-option-misspelt";
}

const NAMES: &str = include_str!("ceph_options.txt");
static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| text::table(NAMES).collect());
/// Each is compared with two thousand names.
const MOST_UNKNOWN: usize = 5;

/// Ceph reads spaces and dashes in a name as underscores.
pub fn normal(name: &str) -> String {
    name.trim().replace([' ', '-'], "_")
}

/// Each of `options` whose name is a near miss, with the name that was meant.
pub fn misspelt<T>(options: impl Iterator<Item = T>, name_of: impl Fn(&T) -> &str) -> Vec<(T, &'static str)> {
    let named = options.take(500).map(|option| (normal(name_of(&option)), option));
    let is_known = |name: &str| name.contains('/') || KNOWN.contains(name);
    let near = |name: &str| {
        let is_alike = |known: &&str| {
            known.len().abs_diff(name.len()) <= 1
                && (known.get(..3) == name.get(..3)
                    || known.get(known.len().saturating_sub(3)..) == name.get(name.len().saturating_sub(3)..))
        };
        text::table(NAMES)
            .filter(is_alike)
            .find(|known| name.len() > 6 && strsim::osa_distance(known, name) == 1)
    };
    let unknown = named.filter(|(name, _)| !is_known(name)).take(MOST_UNKNOWN);
    unknown.filter_map(|(name, option)| Some((option, near(&name)?))).collect()
}
