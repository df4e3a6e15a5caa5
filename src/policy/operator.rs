//! Who reconciles a kind: Stowgate, or the operator that the kind comes from.

use super::Facts;
use crate::{
    object::{Meta, Resource, WatchSpec},
    settings::Settings,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Stowgate,
    Upstream,
    /// The CRD, or the upstream operator's Deployment, has not been read yet.
    Unknown,
}

/// The operator that a kind comes from, and how to tell that it is in the cluster.
pub struct Upstream {
    /// The family that does its job in Stowgate.
    pub family: &'static str,
    /// What messages call it.
    pub name: &'static str,
    /// Those that are in charge are indexed under [`Self::ACTIVE`].
    pub deployments: &'static WatchSpec,
    /// False where its Deployment proves nothing unless its own CRD is there too.
    pub acts_under_our_crd: bool,
}

impl Upstream {
    pub const ACTIVE: &str = "active";

    /// The Deployment that is in charge, if one is known.
    pub fn active<'a>(&self, facts: &'a Facts<'_>) -> Option<&'a Meta> {
        facts.objects.all(self.deployments).indexed(Self::ACTIVE).next().map(|deployment| &deployment.meta)
    }

    /// How to have Stowgate do its job.
    pub fn how_to_reconcile(&self) -> String {
        format!("add {0} to the chart's value reconcile (--reconcile={0})", self.family)
    }
}

/// What `--reconcile` chose. Settings without it reconcile nothing.
#[derive(Clone)]
pub enum Reconciled {
    /// The kinds whose CRD is ours.
    Auto,
    /// These kinds under anyone's CRD, but not beside their upstream operators.
    Named(Vec<(&'static Resource, &'static Upstream)>),
}

impl Reconciled {
    pub fn may_include(settings: &Settings, resource: &Resource) -> bool {
        matches!(settings.get(), Some(Self::Auto)) || Self::names(settings, resource)
    }

    pub fn names(settings: &Settings, resource: &Resource) -> bool {
        Self::upstream_of_named(settings, resource).is_some()
    }

    fn upstream_of_named(settings: &Settings, resource: &Resource) -> Option<&'static Upstream> {
        let Self::Named(named) = settings.get()? else { return None };
        named.iter().find(|(named, _)| *named == resource).map(|(_, upstream)| *upstream)
    }
}

impl Facts<'_> {
    /// Whether this Stowgate acts on the kind, or may turn out to.
    pub fn may_reconcile(&self, resource: &Resource) -> bool {
        self.connected
            && Reconciled::may_include(self.settings, resource)
            && self.operator_of(resource) != Operator::Upstream
    }

    /// Whose behaviour an object of this kind will meet, provided that anyone reconciles it.
    pub fn operator_of(&self, resource: &Resource) -> Operator {
        if !self.connected {
            return Operator::Stowgate;
        }
        let Some(definition) = self.objects.definition(resource) else { return Operator::Unknown };
        let Some(upstream) = Reconciled::upstream_of_named(self.settings, resource) else {
            return if definition.ours { Operator::Stowgate } else { Operator::Upstream };
        };
        if definition.ours && !upstream.acts_under_our_crd {
            Operator::Stowgate
        } else if self.objects.known(upstream.deployments).is_none() {
            Operator::Unknown
        } else if upstream.active(self).is_some() {
            Operator::Upstream
        } else {
            Operator::Stowgate
        }
    }
}
