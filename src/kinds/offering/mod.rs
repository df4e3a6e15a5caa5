//! The Managed Fusion agent's offering: connects a cluster to a Data Foundation provider.

mod api;
mod children;
mod config;
mod defaults;
mod plan;
mod release;
mod rules;
mod teardown;
mod ticket;

#[cfg(any(test, fuzzing))]
pub use self::{
    config::{Config, assert_both_readings_agree},
    ticket::Ticket,
};
use super::Family;
use crate::{
    policy::Policy,
    reconcile::{Reconciler, Trigger, Watch},
};

pub static FAMILY: Family = Family {
    name: "offering",
    policies: &[&POLICY],
    reconcilers: &[&RECONCILER],
    crds: &[&api::CRD],
    rules: &[rules::lifecycle::RULES, rules::connection::RULES],
};

static POLICY: Policy<api::Spec> = Policy {
    cluster_rules: &[&rules::lifecycle::SINGLETON],
    defaults: Some(defaults::apply),
    checks: rules::CHECKS,
    deletion_checks: &[rules::lifecycle::deletion],
    ..Policy::of(&api::OFFERING)
};

static RECONCILER: Reconciler = Reconciler {
    subjects: &api::OFFERINGS,
    policy: &POLICY,
    watches: &[
        Watch(&api::OFFERINGS, Trigger::All),
        Watch(&children::OPERATOR_GROUPS, Trigger::SameNamespace),
        Watch(&children::CATALOGS, Trigger::SameNamespace),
        Watch(&children::SUBSCRIPTIONS, Trigger::SameNamespace),
        Watch(&children::CSVS, Trigger::SameNamespace),
        Watch(&children::CLIENTS, Trigger::All),
        Watch(&children::CLAIMS, Trigger::All),
        Watch(&children::KMS_CONFIGS, Trigger::SameNamespace),
        Watch(&children::ANCHORS, Trigger::SameNamespace),
        Watch(&teardown::VOLUMES, Trigger::Where(|offering, _| offering.meta.is_deleting())),
    ],
    plan: plan::connect,
    teardown: Some(teardown::disconnect),
    singleton: None,
};

#[derive(Clone, Default, clap::Args)]
#[group(id = "offering")]
pub struct Options {
    /// The provider's RSA public key, in PEM. With it, tickets' signatures are verified too
    #[arg(long, env = "STOWGATE_TICKET_PUBLIC_KEY", value_name = "FILE", value_parser = read_key)]
    ticket_public_key: Option<ticket::PublicKey>,
}

fn read_key(path: &str) -> anyhow::Result<ticket::PublicKey> {
    Ok(ticket::PublicKey::parse(&std::fs::read_to_string(path)?)?)
}
