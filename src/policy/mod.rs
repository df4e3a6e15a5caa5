//! From an object to a verdict. Knows no kind and does no I/O.
//!
//! A kind declares a [`Policy`]: its defaults and its checks. The webhook, the reconciler and the
//! command line all see it as a [`DynPolicy`], and turn its [`Findings`] into a [`Verdict`].

mod access;
mod calls;
mod cascade;
mod disposable;
mod draft;
mod facts;
mod finding;
mod kind;
mod operator;
mod rule;
mod verdict;
mod waiver;

pub use access::{Access, Right};
pub use calls::Calls;
pub use cascade::{Container, Holding, Stake};
pub use disposable::NAMESPACE;
pub use draft::{Defaulted, Draft};
pub use facts::{Facts, Request};
pub use finding::{Finding, Findings};
pub use kind::{Check, Decoding, DynPolicy, Foreign, Policy, Root, RuleContext};
pub use operator::{Operator, Reconciled, Upstream};
pub(crate) use rule::rules;
pub use rule::{Basis, Guards, Rule, Severity};
pub use verdict::{Enforcement, Level, Verdict};
pub use waiver::{ALLOW, Waiver};

/// What nearly every file of rules needs.
pub mod prelude {
    pub(crate) use super::{
        Calls, Check, Facts, Finding, Findings, Policy, Root, Rule, RuleContext, Severity, rules,
    };
    pub use crate::{
        object::Path,
        text::{Message, cannot_tell, closest, count, fix, list, quote, suggest},
    };
}

/// Rules that hold for every kind.
pub mod general {
    super::rules! {
        /// A field holds a value of the wrong type.
        ///
        /// Correct the value, for example by adding or removing quotes. No other rule runs until the spec can
        /// be read. For kinds that Stowgate admits but never reconciles, such as a CephBlockPool, this is a
        /// warning and the other rules still run, since the cluster's CRD may be newer than Stowgate. In files and
        /// in a Fleet's values, it is denied where each version of Rook that may get it refuses the type.
        FIELD_TYPE = Deny "field-type";

        /// A manifest lacks a field that the schema requires.
        ///
        /// The API server would refuse it, so add the field. Only `stowgate check` reports this, and not for
        /// a field that a default fills in.
        FIELD_REQUIRED = Deny "field-required";

        /// A manifest has a field that the schema does not.
        ///
        /// kubectl refuses such a field, and other clients drop it. Correct its spelling or indentation, or
        /// remove it. A name that is close to that of an unset field is denied as a typo. Any other name only
        /// warns, since the cluster's CRD may be newer than Stowgate, unless `--crds` supplies that CRD. So does a
        /// field that your version of Rook has dropped, or does not have yet. A Fleet's values get this too, and
        /// otherwise only `stowgate check` reports it.
        FIELD_UNKNOWN = Deny "field-unknown";

        /// A field of one of Rook's kinds is misspelt, or at the wrong level.
        ///
        /// Helm and Argo CD silently drop such a field, and kubectl refuses it. Rename or move it as the
        /// message says. A Fleet's values get this too, and otherwise only `stowgate check` reports it.
        FIELD_MISPLACED = Warn "field-misplaced";

        /// A value is outside the range or the pattern that its CRD allows.
        ///
        /// The API server would refuse it. Only `stowgate check --crds` reports this.
        FIELD_VALUE = Deny "field-value";

        /// A manifest sets a field twice.
        ///
        /// kubectl silently keeps the last value. Remove the one that you do not mean. Only `stowgate check`
        /// reports this.
        FIELD_REPEATED = Warn "field-repeated";

        /// A manifest's `apiVersion` or `kind` looks like a misspelling of one that Stowgate serves.
        ///
        /// The object is not checked any further until that is corrected. Only `stowgate check` reports this.
        KIND_UNKNOWN = Warn "kind-unknown";

        /// The `stowgate.dev/allow` annotation names a rule that does not exist or cannot be waived.
        ///
        /// The id is misspelt, or the rule checks the requester's rights. The entry has no effect, so correct
        /// or remove it. `stowgate rules` lists the ids.
        WAIVER_UNKNOWN = Warn "waiver-unknown";

        /// The `stowgate.dev/allow` annotation names a rule by an id that it no longer has.
        ///
        /// The waiver still holds. Write the id that the message gives.
        WAIVER_RENAMED = Warn "waiver-renamed";

        /// The end of a waiver is not a date.
        ///
        /// Nothing is waived while it cannot be read. Write a date such as `2030-01-31`, or a time as in RFC
        /// 3339.
        WAIVER_DATE = Deny "waiver-date";

        /// A waiver has expired, or names a rule that the stored object does not break.
        ///
        /// A waiver that is left over from one edit would also let the next edit or a deletion through.
        /// Remove it, or renew it if it has expired and is still needed. Only an audit reports this.
        WAIVER_STALE = Warn "waiver-stale";

        /// An object has been deleted, and only its finalizers keep it.
        ///
        /// Kubernetes cannot take a deletion back, and Rook no longer repairs a cluster in this state. If the
        /// deletion was a mistake, keep whatever depends on the object, and restore it. Only an audit reports
        /// this.
        TERMINATING = Warn "object-terminating";

        /// A Namespace that holds storage is being deleted.
        ///
        /// Kubernetes deletes everything in it. Move the data, and delete those objects first. This is denied
        /// if the deletion of one of Rook's objects in it would be, if it holds a driver that volumes use, or
        /// if it holds a connected offering, a Fleet's releases or monitors that are over a day old.
        NAMESPACE_DELETION = Deny "namespace-deletion", guards OwnData;

        /// A CRD whose objects hold storage is being deleted.
        ///
        /// The API server deletes every object of that kind, without asking any webhook about them. Move the
        /// data, and delete those objects first. This is denied for the same objects as the deletion of a
        /// Namespace, and for bucket claims and snapshots of Ceph's volumes. Objects in a disposable namespace
        /// do not count.
        CRD_DELETION = Deny "crd-deletion", guards OthersData;

        /// A Namespace's label `stowgate.dev/disposable` is neither `true` nor `false`.
        ///
        /// Such a value leaves the namespace's data protected. Write `true` to give that up.
        DISPOSABLE_VALUE = Deny "disposable-value";
    }
}
