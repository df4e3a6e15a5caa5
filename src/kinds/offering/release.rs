//! The client operator's release.

use std::fmt;

use crate::syntax::version::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    major: u16,
    minor: u16,
}

impl Release {
    /// The first with a client operator, the only one that the upstream agent installs, and what a stored
    /// offering without a release runs.
    pub const FIRST: Self = Self { major: 4, minor: 12 };
    /// Written into a new offering. Raising it upgrades nobody.
    pub const DEFAULT: Self = Self { major: 4, minor: 22 };
    /// From here on the StorageClient is cluster-scoped.
    pub const CLUSTER_SCOPED: Self = Self { major: 4, minor: 16 };
    /// From here on the provider refuses a ticket without a role.
    pub const NEEDS_ROLE: Self = Self { major: 4, minor: 18 };

    /// Takes the major and minor of any version, such as `4.14.3`. Empty means the first.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if text.is_empty() {
            return Some(Self::FIRST);
        }
        let version = Version::parse(text)?;
        Some(Self { major: version.major.try_into().ok()?, minor: version.minor?.try_into().ok()? })
    }

    /// Whether one upgrade gets from `earlier` to here.
    pub fn directly_follows(self, earlier: Self) -> bool {
        self == earlier.next() || (self.major.checked_sub(1), self.minor) == (Some(earlier.major), 0)
    }

    pub fn next(self) -> Self {
        Self { minor: self.minor.saturating_add(1), ..self }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_major_and_minor() {
        for text in ["", "4.12", " v4.12.3", "4.12.0-rc.1"] {
            assert_eq!(Release::parse(text), Some(Release::FIRST), "{text}");
        }
        for text in ["4", "latest", "4.x", "stable-4.12", "4.99999"] {
            assert_eq!(Release::parse(text), None, "{text}");
        }
    }
}
