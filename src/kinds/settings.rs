//! The flags that defaults, rules and plans depend on.

use std::str::FromStr;

use super::{FAMILIES, Family, cosi, offering};
use crate::{object::Resource, syntax::names, text};

#[derive(Clone, Default, clap::Args)]
pub struct Settings {
    /// Where Stowgate runs and keeps its Lease [default: $POD_NAMESPACE, else stowgate-system]
    #[arg(long, env = "STOWGATE_NAMESPACE", value_parser = namespace)]
    namespace: Option<String>,

    #[command(flatten)]
    pub(super) cosi: cosi::Options,

    #[command(flatten)]
    pub(super) offering: offering::Options,

    #[arg(skip)]
    pub reconcile: Selection,
}

impl Settings {
    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("stowgate-system")
    }

    pub fn with_namespace(self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), ..self }
    }

    /// Takes the pod's namespace where no flag names one.
    pub fn in_pod(mut self) -> Self {
        let of_pod = || std::env::var("POD_NAMESPACE").ok().filter(|namespace| !namespace.is_empty());
        self.namespace = self.namespace.or_else(of_pod);
        self
    }
}

pub(super) fn namespace(name: &str) -> Result<String, String> {
    let problem = || format!("{} is not a namespace's name", text::quote(name));
    names::is_dns_label(name).then(|| name.to_owned()).ok_or_else(problem)
}

/// The value of `--reconcile`.
#[derive(Clone, Default)]
pub enum Selection {
    /// The kinds whose CRD is ours.
    #[default]
    Auto,
    /// These, whoever's CRD they have.
    Only(Vec<&'static Family>),
}

impl Selection {
    pub fn may_include(&self, family: &Family) -> bool {
        match self {
            Self::Auto => true,
            Self::Only(chosen) => chosen.iter().any(|one| one.name == family.name),
        }
    }

    pub fn is_forced(&self, resource: &Resource) -> bool {
        let Self::Only(chosen) = self else { return false };
        chosen.iter().flat_map(|family| family.reconcilers).any(|one| one.subjects.resource == resource)
    }
}

impl FromStr for Selection {
    type Err = String;

    fn from_str(value: &str) -> Result<Self, String> {
        match value {
            "auto" => Ok(Self::Auto),
            "all" => Ok(Self::Only(FAMILIES.to_vec())),
            "none" => Ok(Self::Only(Vec::new())),
            names => {
                names.split(',').map(str::trim).map(Family::named).collect::<Result<_, _>>().map(Self::Only)
            }
        }
    }
}
