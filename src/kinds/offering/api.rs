//! The resource, as the Managed Fusion agent defines it.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    crd::{Column, Crd, schema_of},
    object::{Meta, Resource, Snapshot, Stored, WatchSpec},
};

pub static OFFERING: Resource =
    Resource::custom("misf.ibm.com", "v1alpha1", "ManagedFusionOffering", "managedfusionofferings");
pub static OFFERINGS: WatchSpec =
    WatchSpec::all(&OFFERING).indexed_by(|offering| Role::of(offering).claims(&offering.meta));

pub const FINALIZER: &str = "misf.ibm.com/finalizer";

pub static CRD: Crd = Crd {
    resource: &OFFERING,
    description: "Connects this cluster, as a client, to a Data Foundation storage provider.",
    short_names: &[],
    categories: &[],
    spec: schema_of::<Spec>,
    spec_is_required: false,
    status: None,
    columns: &[
        Column::text("Kind", ".spec.kind"),
        Column::text("Release", ".spec.release"),
        Column::READY,
        Column::REASON,
    ],
};

// Has no `Debug`: its config holds a credential.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["config", "kind", "release"]))]
pub struct Spec {
    /// `DFC` is a client. `DF` is a provider, which Stowgate admits and does not reconcile.
    pub kind: Role,
    /// The client operator's version, such as "4.12".
    pub release: String,
    /// A YAML mapping with the keys `onboardingTicket` and `providerEndpoint`.
    pub config: String,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Eq)]
pub enum Role {
    #[serde(rename = "DF")]
    Provider,
    #[default]
    #[serde(rename = "DFC")]
    Client,
}

impl Role {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Provider => "DF",
            Self::Client => "DFC",
        }
    }

    /// The older offering that would write objects of the same names. One that stays comes first.
    pub fn older_rival<'a>(
        self,
        offering: &'a Meta,
        is_new: bool,
        objects: &'a Snapshot,
    ) -> Option<&'a Meta> {
        let claims = self.claims(offering);
        let rivals =
            || claims.iter().flat_map(|claim| objects.all(&OFFERINGS).older(claim, offering, is_new));
        rivals().find(|rival| !rival.meta.is_deleting()).or_else(|| rivals().next()).map(|rival| &rival.meta)
    }

    /// What only one offering can have: its namespace, and being the cluster's client.
    fn claims(self, offering: &Meta) -> Vec<String> {
        let client = (self == Self::Client).then(|| "client".to_owned());
        client.into_iter().chain([format!("namespace/{}", offering.namespace)]).collect()
    }

    /// Reads nothing else of the spec, so it holds for one that is otherwise broken.
    pub fn of(offering: &Stored) -> Self {
        serde_json::from_value(offering.value("spec.kind")).unwrap_or_default()
    }
}
