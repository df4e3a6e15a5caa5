//! The resource, as the Managed Fusion agent defines it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    crd::{Column, Crd, schema_of},
    object::{Meta, Resource, Snapshot, Stored, WatchSpec},
    reconcile::Anchor,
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
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["config", "kind", "release"]))]
pub struct Spec {
    /// `DFC` is a client. `DF` is a provider, which Stowgate admits and does not reconcile.
    pub kind: Role,
    /// The client operator's version, such as "4.22". A provider takes only clients of its own version.
    pub release: String,
    /// A YAML mapping with the keys `onboardingTicket` and `providerEndpoint`.
    pub config: String,
    /// Takes the ticket from the key `onboardingTicket` of the Secret `managed-fusion-offering-ticket`.
    pub ticket_from_secret: bool,
    /// With `Manual`, OLM installs and upgrades the client operator only once you approve its plan.
    pub install_plan_approval: Approval,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
pub enum Approval {
    #[default]
    Automatic,
    Manual,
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

    /// The offering that would write objects of the same names, and comes first: one that is in force
    /// already, or else an older one. Of several, it is one that stays.
    pub fn rival<'a>(self, offering: &'a Meta, is_new: bool, objects: &'a Snapshot) -> Option<&'a Meta> {
        let claims = self.claims(offering);
        let rank = |offering: &'a Meta| (!Anchor::is_recorded_on(offering), offering.seniority());
        let rivals = || {
            let others = claims.iter().flat_map(|claim| objects.all(&OFFERINGS).indexed(claim));
            others.filter(|other| {
                !other.meta.is_same_object(offering) && (is_new || rank(&other.meta) < rank(offering))
            })
        };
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
