//! Who reconciles a kind: Stowgate, or the operator that the kind comes from.

use super::Facts;
use crate::{object::Resource, settings::Settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Stowgate,
    Upstream,
    /// The CRD has not been read yet.
    Unknown,
}

/// The kinds that `--reconcile` names, which Stowgate reconciles under anyone's CRD.
#[derive(Clone)]
pub struct Forced(pub Vec<&'static Resource>);

impl Forced {
    pub fn includes(settings: &Settings, resource: &Resource) -> bool {
        settings.get::<Self>().is_some_and(|forced| forced.0.contains(&resource))
    }
}

impl Facts<'_> {
    pub fn operator_of(&self, resource: &Resource) -> Operator {
        if !self.connected || Forced::includes(self.settings, resource) {
            return Operator::Stowgate;
        }
        match self.objects.definition(resource) {
            Some(definition) if definition.ours => Operator::Stowgate,
            Some(_) => Operator::Upstream,
            None => Operator::Unknown,
        }
    }
}
