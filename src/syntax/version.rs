//! A version such as `v19.2.3-20250717`, of Ceph, Rook or an operator.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub major: u32,
    /// `None` where it is left out, or is a wildcard.
    pub minor: Option<u32>,
    pub patch: Option<u32>,
}

impl Version {
    /// Ignores what follows the patch number, a `-` or a `+`.
    pub fn parse(text: &str) -> Option<Self> {
        let core = text.strip_prefix('v').unwrap_or(text).split(['-', '+']).next()?;
        let mut parts = core.split('.');
        let major = parts.next()?.parse().ok()?;
        let mut next = || match parts.next() {
            None | Some("x" | "X" | "*") => Some(None),
            Some(number) => number.parse().ok().map(Some),
        };
        Some(Self { major, minor: next()?, patch: next()? })
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.major)?;
        self.minor.iter().chain(&self.patch).try_for_each(|number| write!(f, ".{number}"))
    }
}
