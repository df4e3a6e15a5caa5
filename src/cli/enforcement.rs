//! The flags that say how strictly rules apply.

use crate::{
    kinds,
    policy::{Basis, Enforcement, Rule},
};

#[derive(clap::Args)]
pub struct EnforcementFlags {
    /// With `warn`, every denial is a warning, except those of authorisation
    #[arg(long, env = "STOWGATE_ENFORCEMENT", value_name = "MODE", value_enum, default_value_t = Mode::Deny)]
    enforcement: Mode,

    /// Drop a rule altogether. May be repeated
    #[arg(long, env = "STOWGATE_DISABLE_RULE", value_name = "ID", value_delimiter = ',', value_parser = disablable)]
    disable_rule: Vec<&'static Rule>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Mode {
    Deny,
    Warn,
}

impl From<EnforcementFlags> for Enforcement {
    fn from(flags: EnforcementFlags) -> Self {
        Self {
            warn_only: flags.enforcement == Mode::Warn,
            disabled: flags.disable_rule,
            catalogue: catalogue(),
        }
    }
}

fn catalogue() -> Vec<&'static Rule> {
    kinds::catalogue().map(|(_, rule)| rule).collect()
}

pub fn rule(id: &str) -> Result<&'static Rule, String> {
    let catalogue = catalogue();
    catalogue
        .iter()
        .copied()
        .find(|rule| rule.id == id.trim())
        .ok_or_else(|| Enforcement::no_such_rule(id, &catalogue).to_string())
}

fn disablable(id: &str) -> Result<&'static Rule, String> {
    match rule(id)? {
        rule if rule.basis == Basis::Authorisation => {
            Err("a rule of authorisation cannot be disabled".to_owned())
        }
        rule => Ok(rule),
    }
}
