//! The flags that say how strictly rules apply.

use crate::{
    kinds,
    policy::{Basis, Enforcement, Level, Rule},
};

#[derive(clap::Args)]
pub struct EnforcementFlags {
    /// With `warn`, every denial is a warning, except those of authorisation [default: deny]
    #[arg(long, env = "STOWGATE_ENFORCEMENT", value_name = "MODE", value_enum)]
    pub enforcement: Option<Mode>,

    /// Removed. It is declared so that its variable is an error too, and not ignored
    #[arg(long, env = "STOWGATE_DISABLE_RULE", value_name = "ID", hide = true, value_parser = removed)]
    disable_rule: Option<String>,

    /// Set one rule to deny, warn or off, whatever the other flags say. May be repeated
    #[arg(id = "level", long = "rule", env = "STOWGATE_RULE", value_name = "ID=LEVEL", value_delimiter = ',', value_parser = level)]
    levels: Vec<(&'static Rule, Level)>,

    /// Deny the deletions and edits that may endanger data, even without evidence that they do
    #[arg(long, env = "STOWGATE_PROTECT_DATA", value_parser = clap::builder::BoolishValueParser::new())]
    protect_data: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Deny,
    Warn,
}

impl From<EnforcementFlags> for Enforcement {
    fn from(flags: EnforcementFlags) -> Self {
        Self {
            warn_only: flags.enforcement == Some(Mode::Warn),
            protects_data: flags.protect_data,
            levels: flags.levels,
            catalogue: catalogue(),
        }
    }
}

fn removed(_: &str) -> Result<String, &'static str> {
    Err("it has been removed; use --rule ID=off, or STOWGATE_RULE")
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

pub fn level(setting: &str) -> Result<(&'static Rule, Level), String> {
    let (id, level) = setting.split_once('=').ok_or("write it as ID=deny, ID=warn or ID=off")?;
    match level.trim() {
        "deny" => Ok((rule(id)?, Level::Deny)),
        "warn" => Ok((disablable(id)?, Level::Warn)),
        "off" => Ok((disablable(id)?, Level::Off)),
        other => Err(format!("{} is none of deny, warn and off", crate::text::quote(other))),
    }
}

fn disablable(id: &str) -> Result<&'static Rule, String> {
    match rule(id)? {
        rule if rule.basis == Basis::Authorisation => {
            Err("a rule of authorisation cannot be disabled".to_owned())
        }
        rule => Ok(rule),
    }
}
