//! The flags that become [`Settings`].

use std::str::FromStr;

use super::{FAMILIES, Family, cosi, offering};
use crate::{
    policy::Forced,
    settings::{OwnNamespace, ProtectedNamespaces, ROOK_NAMESPACE, Settings},
    syntax::names,
};

#[derive(clap::Args)]
pub struct Flags {
    /// Where Stowgate runs and keeps its Lease [default: $POD_NAMESPACE, else stowgate-system]
    #[arg(long, env = "STOWGATE_NAMESPACE", value_parser = names::parse_namespace)]
    namespace: Option<String>,

    /// The namespaces of Rook's operator and its clusters
    #[arg(long, env = "STOWGATE_PROTECTED_NAMESPACES", value_name = "NAMESPACE,...")]
    #[arg(value_delimiter = ',', default_value = ROOK_NAMESPACE)]
    protected_namespaces: Vec<String>,

    #[command(flatten)]
    cosi: cosi::Options,

    #[command(flatten)]
    offering: offering::Options,
}

impl Flags {
    /// Takes the pod's namespace where no flag names one.
    pub fn in_pod(mut self) -> Self {
        let of_pod = || std::env::var("POD_NAMESPACE").ok().filter(|namespace| !namespace.is_empty());
        self.namespace = self.namespace.or_else(of_pod);
        self
    }
}

impl From<Flags> for Settings {
    fn from(Flags { namespace, protected_namespaces, cosi, offering }: Flags) -> Self {
        let settings =
            Self::default().with(ProtectedNamespaces(protected_namespaces)).with(cosi).with(offering);
        namespace.map(OwnNamespace).into_iter().fold(settings, Self::with)
    }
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

    pub fn forced(&self) -> Forced {
        let Self::Only(chosen) = self else { return Forced(Vec::new()) };
        Forced(chosen.iter().flat_map(|family| family.reconcilers).map(|one| one.subjects.resource).collect())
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
