//! `stowgate crds`

use std::{
    io::{Write, stdout},
    process::ExitCode,
};

use super::connection::Connection;
use crate::{
    crd::{self, Blueprint, Installed},
    kinds::Family,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  stowgate crds offering > offering-crd.yaml\n  stowgate crds --install")]
pub struct Crds {
    /// The families whose CRDs to take [default: all]
    #[arg(value_name = "NAME", value_delimiter = ',', value_parser = Family::named)]
    families: Vec<&'static Family>,

    /// Create the absent ones and upgrade Stowgate's own. Anyone else's are skipped
    #[arg(long)]
    install: bool,

    #[command(flatten)]
    connection: Connection,
}

impl Crds {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let blueprints: Vec<_> =
            Family::among(&self.families).flat_map(|family| family.crds).copied().collect();
        if self.install {
            super::block_on(self.install(&blueprints))?;
        } else {
            for blueprint in blueprints {
                write!(stdout(), "---\n{}", serde_saphyr::to_string(&blueprint.manifest())?)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn install(&self, blueprints: &[&Blueprint]) -> anyhow::Result<()> {
        let api = self.connection.api().await?;
        let installs = blueprints.iter().map(|blueprint| crd::install(&api, blueprint));
        for (blueprint, installed) in blueprints.iter().zip(futures::future::join_all(installs).await) {
            let outcome = match installed? {
                Installed::Created => "created",
                Installed::Updated => "updated",
                Installed::Unchanged => "unchanged",
                Installed::Skipped => "skipped: it is another project's, so Stowgate only admits this kind",
            };
            writeln!(stdout(), "{} {outcome}", blueprint.resource)?;
        }
        Ok(())
    }
}
