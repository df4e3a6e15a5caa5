//! A rule's identity and its documentation.

use std::fmt;

use crate::object::WatchSpec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Deny,
    Warn,
}

impl Severity {
    pub fn denying_if(is_certain: bool) -> Self {
        if is_certain { Self::Deny } else { Self::Warn }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::Warn => "warn",
        }
    }
}

/// What a rule rests on besides the object, which decides how far it can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Object,
    /// The time of writing.
    Clock,
    /// Other objects, or whose CRD is installed.
    Cluster,
    /// The requester's rights. Never ratcheted, waived or disabled.
    Authorisation,
}

/// Whose data a rule keeps from being lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guards {
    /// That of the object's own namespace, which can declare it disposable.
    OwnData,
    OthersData,
}

pub struct Rule {
    pub id: &'static str,
    /// The worst that it reports.
    pub severity: Severity,
    pub basis: Basis,
    /// The other objects that it reads. They are watched, and read afresh before it denies.
    pub reads: &'static [&'static WatchSpec],
    /// Such a rule denies on evidence, and otherwise warns. `--protect-data` makes it deny in any case.
    pub guards: Option<Guards>,
    /// Its denials protect someone else, so the object's own waiver does not lift them.
    pub is_binding: bool,
    pub doc: &'static [&'static str],
}

impl Rule {
    /// The summary, then the explanation, each paragraph on one line.
    pub fn paragraphs(&self) -> impl Iterator<Item = String> {
        let paragraphs = self.doc.split(|line| line.is_empty());
        paragraphs.map(|lines| lines.concat().trim().to_owned())
    }

    /// What any of `rules` reads, each once.
    pub fn reads_of(rules: impl IntoIterator<Item = &'static Self>) -> Vec<&'static WatchSpec> {
        WatchSpec::distinct(rules.into_iter().flat_map(|rule| rule.reads).copied())
    }

    pub fn summary(&self) -> String {
        self.paragraphs().next().unwrap_or_default()
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}

/// Declares rules, and `RULES` as the list of them. The doc comments are what users read in
/// `stowgate rules` and the manual.
macro_rules! rules {
    (@basis) => { $crate::policy::Basis::Object };
    (@basis $basis:ident) => { $crate::policy::Basis::$basis };
    (@guards) => { None };
    (@guards $whose:ident) => { Some($crate::policy::Guards::$whose) };
    (@binding) => { false };
    (@binding waiver) => { true };
    (@reads) => { &[] };
    (@reads $reads:expr) => { &$reads };
    ($($(#[doc = $doc:literal])+ $name:ident = $severity:ident $id:literal $(on $basis:ident)? $(, guards $data:ident)? $(, ignores $waiver:ident)? $(, reads $reads:expr)?;)+) => {
        $(
            $(#[doc = $doc])+
            pub static $name: $crate::policy::Rule = $crate::policy::Rule {
                id: $id,
                severity: $crate::policy::Severity::$severity,
                basis: $crate::policy::rules!(@basis $($basis)?),
                reads: $crate::policy::rules!(@reads $($reads)?),
                guards: $crate::policy::rules!(@guards $($data)?),
                is_binding: $crate::policy::rules!(@binding $($waiver)?),
                doc: &[$($doc),+],
            };
        )+
        pub static RULES: &[&$crate::policy::Rule] = &[$(&$name),+];
    };
}
pub(crate) use rules;
