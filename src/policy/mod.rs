//! From an object to a verdict. Knows no kind and does no I/O.
//!
//! A kind declares a [`Policy`]: its defaults and its checks. The webhook, the reconciler and the
//! command line all see it as a [`Guard`], and turn its [`Findings`] into a [`Verdict`].

mod draft;
mod facts;
mod finding;
mod guard;
mod rule;
mod verdict;

pub use draft::{Defaulted, Draft};
pub use facts::{Facts, Operator};
pub use finding::{Finding, Findings};
pub use guard::{Access, Case, Check, Guard, Policy};
pub(crate) use rule::rules;
pub use rule::{Basis, Rule, Severity};
pub use verdict::{Enforcement, Verdict};

/// Rules that hold for every kind.
pub mod general {
    super::rules! {
        /// A field holds a value of the wrong type.
        ///
        /// Nothing else can be judged until the spec can be read. For kinds that Stowgate only
        /// guards this is a warning, since their CRD may be newer than Stowgate.
        FIELD_TYPE = Deny "field-type";

        /// The `stowgate.dev/allow` annotation names a rule that it cannot waive.
        ///
        /// The id is misspelt, or the rule is one of authorisation. The entry has no effect.
        WAIVER_UNKNOWN = Warn "waiver-unknown";
    }
}
