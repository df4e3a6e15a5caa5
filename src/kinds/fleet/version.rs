//! Versions of Rook's charts.

use std::fmt;

use crate::{
    syntax::version,
    text::{Message, fix},
};

/// For a Fleet that has no release yet. Raising it upgrades nobody.
pub const DEFAULT: &str = "1.20.6";
/// What Kurator installs where `chart` is left out.
pub const KURATOR_DEFAULT: &str = "1.11.11";
/// The `ceph-csi-drivers` chart that goes with [`DEFAULT`].
pub const CSI_DRIVERS: &str = "1.0.4";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    major: u32,
    minor: u32,
    /// `None` for a range within the minor version.
    patch: Option<u32>,
}

impl Version {
    /// `None` for a range that may span minor versions, and for what is no version at all.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if text.contains([' ', ',', '|']) {
            return None;
        }
        let version::Version { major, minor, patch } =
            version::Version::parse(text.trim_start_matches(['=', '~']))?;
        Some(Self { major, minor: minor?, patch: patch.filter(|_| !text.starts_with('~')) })
    }

    /// From 1.20, Rook's operator chart no longer deploys them.
    pub fn needs_csi_drivers(self) -> bool {
        self.line() >= (1, 20)
    }

    /// Why Rook does not support the move to `to`, and what to do instead.
    pub fn upgrade_problem(self, to: Self) -> Option<Message> {
        let is_lower_patch = self.patch.zip(to.patch).is_some_and(|(from, to)| to < from);
        let problem = if to.line() < self.line() || (to.line() == self.line() && is_lower_patch) {
            fix("is a downgrade, which Rook does not support", format!("keep {self}"))
        } else if to.major == self.major && to.minor - self.minor > 1 {
            fix("skips a minor version", format!("go to {}.{} first", self.major, self.minor + 1))
        } else if self.line() == (1, 19) && to.line() == (1, 20) && self.patch.is_some_and(|patch| patch < 5)
        {
            fix("misses a fix that the upgrade needs", "go to 1.19.5 or later first")
        } else {
            return None;
        };
        Some(problem.after(format!("{self} to {to} ")))
    }

    /// The minor version after this one, if `to` lies beyond that.
    pub fn next_line_towards(self, to: Self) -> Option<Self> {
        let next = Self { minor: self.minor.checked_add(1)?, patch: None, ..self };
        (to.major == self.major && to.line() > next.line()).then_some(next)
    }

    /// As a range of all its patches.
    pub fn any_patch(self) -> String {
        format!("{}.{}.x", self.major, self.minor)
    }

    pub fn line(self) -> (u32, u32) {
        (self.major, self.minor)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_stays_within_a_minor_version_parses() {
        let parsed = |text| Version::parse(text).map(|version| version.to_string());
        for (text, expected) in
            [("v1.20.6", "1.20.6"), ("1.20.0-beta.0+a", "1.20.0"), ("~1.19.2", "1.19"), ("1.19.x", "1.19")]
        {
            assert_eq!(parsed(text).as_deref(), Some(expected));
        }
        for text in ["", "*", "1.x", ">=1.11.0", "^1.19.0", "1.19.0 - 1.20.0", "1.19.x||1.20.x"] {
            assert_eq!(parsed(text), None, "{text}");
        }
    }
}
